"""Top words, and their NPMI coherence (Bouma 2009; Lau, Newman and Baldwin 2014)."""

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.corpus import Corpus

_COHERENCE_WORD_COUNT = 10


def find_largest(scores: Floats, count: int) -> Ints:
    """For each row, `count` column indices in decreasing order of score; ties go to the first."""
    count, indices = min(count, scores.shape[1]), []
    for row in scores:
        candidates = np.flatnonzero(row >= np.partition(row, -count)[-count])
        indices.append(candidates[np.argsort(-row[candidates], kind="stable")[:count]])
    return np.array(indices)


def compute_npmi(word_scores: Floats, corpus: Corpus) -> Floats:
    """For each row of `word_scores`, the mean NPMI over the pairs of its ten top words.

    Probabilities are document frequencies in `corpus`. A pair that never co-occurs scores -1.
    """
    presence, document_count = corpus.to_presence().tocsc(), len(corpus.lengths)
    coherences = np.zeros(len(word_scores))
    for index, words in enumerate(find_largest(word_scores, _COHERENCE_WORD_COUNT)):
        columns = presence[:, words]
        joint = (columns.T @ columns).toarray() / document_count
        first, second = np.triu_indices(len(words), 1)
        pairs, independent = joint[first, second], joint[first, first] * joint[second, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.log(pairs / independent) / -np.log(pairs)
        values = np.select([pairs == 0, pairs == 1], [-1.0, 1.0], values)
        coherences[index] = values.sum() / max(len(values), 1)
    return coherences
