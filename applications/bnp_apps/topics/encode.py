"""New files as a corpus over a fitted vocabulary."""

import numpy as np

from bnp_apps.common.io.inputs import Input, find_inputs
from bnp_apps.common.io.records import RecordIndex
from bnp_apps.common.io.text import format_lines
from bnp_apps.common.io.word_ids import encode_corpus
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.topics.read import has_plain_text, is_ldac, read_documents, read_ldac_files
from bnp_apps.topics.records import Encoding, iterate_inputs
from bnp_apps.topics.settings import SUFFIXES, DocumentSettings, ScoringSettings
from bnp_core.corpus import Corpus
from bnp_core.models.hdp_topics.fold_in import split_in_halves


def encode_inputs(
    inputs: list[Input], encoding: Encoding, settings: DocumentSettings
) -> tuple[Corpus, dict[str, RecordIndex]]:
    """The corpus, and each input's records."""
    size = len(encoding.vocabulary)
    if is_ldac(inputs):
        if not encoding.is_ldac:
            cause = "this is LDA-C, and the model was fitted to text"
            raise InputError(inputs[0].path, cause, "Give the documents' text.")
        documents, records = read_ldac_files(inputs, settings.encoding)
        token_count = sum(map(len, documents))
        corpus = Corpus.from_ids([ids[ids < size] for ids in documents], size)
    else:
        unit = encoding.document_unit if settings.document == "auto" else settings.document
        note_document_unit(inputs, unit, settings)
        texts, records = read_documents(inputs, unit, settings)
        all_words, full_corpus = encode_corpus(texts)
        token_count = len(full_corpus.words)
        corpus = restrict_vocabulary(full_corpus, all_words, encoding.vocabulary)
    if not len(corpus.words):
        cause = "none of the words is in the model's vocabulary"
        raise InputError(inputs[0].path, cause, "Give documents like those it was fitted to.")
    if unknown := token_count - len(corpus.words):
        log_note(
            f"New documents: {unknown:,} of {token_count:,} tokens are outside the vocabulary."
        )
    note_empty_documents(corpus, records)
    return corpus, records


def restrict_vocabulary(corpus: Corpus, all_words: list[str], vocabulary: list[str]) -> Corpus:
    """Map ids in `all_words` to ids in `vocabulary`, dropping the words that it lacks."""
    ids = {word: index for index, word in enumerate(vocabulary)}
    words = np.array([ids.get(word, -1) for word in all_words], np.int64)[corpus.words]
    corpus = Corpus(words, corpus.starts, len(vocabulary)).select_tokens(words >= 0)
    keys = np.sort(corpus.get_document_indices() << 32 | corpus.words)
    return corpus._replace(words=keys.astype(np.uint32))


def build_completion_task(
    test: list[Input], encoding: Encoding, settings: ScoringSettings
) -> tuple[Corpus, Corpus]:
    """The part of each test document that is folded in, and the part that is scored."""
    corpus = encode_inputs(test, encoding, settings)[0]
    if not (path := settings.completions):
        return split_in_halves(corpus)
    scored = encode_inputs(find_inputs([path], path.parent, SUFFIXES), encoding, settings)[0]
    if len(scored.lengths) != len(corpus.lengths):
        cause = f"it has {len(scored.lengths):,} documents, and `test` has {len(corpus.lengths):,}"
        raise InputError(path, cause, "Give one for each test document, in the same order.")
    return corpus, scored


def note_document_unit(inputs: list[Input], unit: str, settings: DocumentSettings) -> None:
    if settings.document == "auto" and has_plain_text(inputs):
        log_note(f"Each {unit} of text is one document; the setting `document` changes that.")


def note_empty_documents(corpus: Corpus, records: dict[str, RecordIndex]) -> None:
    for name, index, is_empty in iterate_inputs(records, corpus.lengths == 0):
        if is_empty.any():
            log_note(
                f"{name}: {is_empty.sum():,} documents have no word of the vocabulary, and get the "
                f"topics' weights ({format_lines(index.result_lines[is_empty])})."
            )
