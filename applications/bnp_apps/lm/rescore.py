"""Rank each utterance's hypotheses by acoustic score plus weighted language-model score."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.inputs import Input
from bnp_apps.lm.nbest import Hypotheses, read_nbest
from bnp_apps.lm.read import Tokenizer
from bnp_apps.lm.saved_format import Model
from bnp_apps.lm.settings import Rescore
from bnp_core.arrays import Array
from bnp_core.models.pitman_yor_lm.vocabulary import END, START

# The cache is recomputed for each hypothesis, from this many tokens of the chosen ones.
_HISTORY_TOKENS = 2**13


def rescore_lists(
    model: Model, inputs: Sequence[Input], settings: Rescore, directory: Path, threads: int
) -> None:
    for input_file in inputs:
        columns = _rank_hypotheses(model, read_nbest(input_file.path, settings), settings, threads)
        write_table(directory / f"{input_file.name}.rescored.csv", columns)
        best = {name: values[columns["rank"] == 1] for name, values in columns.items()}
        del best["rank"]
        write_table(directory / f"{input_file.name}.best.csv", best)


def _rank_hypotheses(
    model: Model, hypotheses: Hypotheses, settings: Rescore, threads: int
) -> dict[str, Array]:
    language_model = model.language_model
    tokenization = settings.resolve_tokenization(model.tokenization)
    # A blank line keeps prose from joining two hypotheses into one sentence.
    stride = 2 if tokenization == "prose" else 1
    sentences = Tokenizer(tokenization)(
        "".join(text.replace("\n", " ") + "\n" * stride for text in hypotheses.texts)
    )
    tokens = language_model.vocabulary.encode(sentences.text, threads=threads)
    sentence_starts = np.append(np.flatnonzero(tokens == START), len(tokens))
    edges = np.searchsorted(sentences.lines, stride * np.arange(len(hypotheses.texts) + 1))
    empty_sentence = np.array([START, END], np.int32)
    parts = [
        part if len(part) else empty_sentence
        for part in np.split(tokens, sentence_starts[edges[1:-1]])
    ]
    tokens, starts = np.concatenate(parts), np.cumsum([0, *map(len, parts[:-1])])
    scores = language_model.score_tokens(tokens, threads=threads)
    is_word = (tokens != START) & (tokens != END)
    logs = np.add.reduceat(scores.log10_probabilities, starts, dtype=np.float64)
    word_counts = np.add.reduceat(is_word, starts, dtype=np.int64)
    base_scores = hypotheses.acoustic_scores + settings.word_bonus * word_counts

    groups: dict[str, list[int]] = defaultdict(list)
    for index, utterance in enumerate(hypotheses.utterances):
        groups[utterance].append(index)
    totals, ranks = np.empty(len(parts)), np.empty(len(parts), np.int64)
    history = np.empty(0, np.int32)
    for indices in map(np.array, groups.values()):
        for index in indices if settings.cache else ():
            cached = language_model.score_tokens(np.append(history, parts[index]), cache=True)
            logs[index] = cached.log10_probabilities[len(history) :].sum(dtype=np.float64)
        totals[indices] = base_scores[indices] + settings.lm_weight * math.log(10) * logs[indices]
        ranked = indices[np.argsort(-totals[indices], kind="stable")]
        ranks[ranked] = np.arange(len(ranked)) + 1
        if settings.cache:
            history = np.append(history, parts[ranked[0]])[-_HISTORY_TOKENS:]
    return {
        "utterance": np.array(hypotheses.utterances, object),
        "hypothesis": np.array(hypotheses.texts, object),
        "acoustic_score": hypotheses.acoustic_scores,
        "log10_probability": logs,
        "words": word_counts,
        "oov": np.add.reduceat(scores.unknown, starts, dtype=np.int64),
        "total_score": totals,
        "rank": ranks,
        "line": np.array(hypotheses.lines),
    }
