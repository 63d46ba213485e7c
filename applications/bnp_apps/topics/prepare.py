"""Choose the vocabulary, and convert the documents to word ids."""

from pathlib import Path

import numpy as np

from bnp_apps.common.io.documents import normalize_text, read_numbered_lines
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.word_ids import encode_corpus
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.topics.encode import note_document_unit, note_empty_documents, restrict_vocabulary
from bnp_apps.topics.read import has_plain_text, is_ldac, read_documents, read_ldac_files
from bnp_apps.topics.records import Collection, Encoding
from bnp_apps.topics.settings import PrepareSettings
from bnp_core.corpus import Corpus

_MIN_FILES_AS_DOCUMENTS, _EXCERPT_LENGTH = 20, 280
_CONTRACTIONS = ("n't", "'ve", "'re", "'ll", "'d", "'m")


def prepare_documents(inputs: list[Input], settings: PrepareSettings) -> Collection:
    path = settings.vocabulary
    words = list(read_numbered_lines(path, settings.encoding).values()) if path else []
    collection = (_prepare_ldac if is_ldac(inputs) else _prepare_text)(inputs, words, settings)
    if not len(collection.corpus.words):
        remedy = "Give more documents, or relax `min_documents`, `max_share` and `stop_words`."
        raise InputError(inputs[0].path, "no words are left to model", remedy)
    note_empty_documents(collection.corpus, collection.records)
    return collection


def read_english_stop_words() -> set[str]:
    text = Path(__file__).with_name("english_stop_words.txt").read_text("utf-8")
    return set(text.partition("\n")[2].split())


def _prepare_ldac(inputs: list[Input], words: list[str], settings: PrepareSettings) -> Collection:
    documents, records = read_ldac_files(inputs, settings.encoding)
    size = 1 + max(int(ids.max(initial=0)) for ids in documents)
    if words and len(words) < size:
        cause = f"it has {len(words):,} words, and the documents use {size:,} ids"
        raise InputError(settings.vocabulary, cause, "Give the vocabulary of these documents.")
    words = words or list(map(str, range(size)))
    encoding = Encoding(words, "line", is_ldac=True)
    return Collection(
        Corpus.from_ids(documents, len(words)), encoding, records, [""] * len(documents)
    )


def _prepare_text(inputs: list[Input], words: list[str], settings: PrepareSettings) -> Collection:
    unit: str = settings.document
    if unit == "auto":
        # For a model fitted to tables, a text file is one new document.
        is_by_line = has_plain_text(inputs) and len(inputs) < _MIN_FILES_AS_DOCUMENTS
        unit = "line" if is_by_line else "file"
    note_document_unit(inputs, unit, settings)
    texts, records = read_documents(inputs, unit, settings)
    all_words, full_corpus = encode_corpus(texts)
    vocabulary = list(dict.fromkeys(map(normalize_text, words)))
    vocabulary = vocabulary or _select_words(all_words, full_corpus, settings)
    corpus = restrict_vocabulary(full_corpus, all_words, vocabulary)
    if dropped_count := len(full_corpus.words) - len(corpus.words):
        reason = "not in `vocabulary`" if words else "stop words, too rare or too common"
        log_note(
            f"{dropped_count:,} of {len(full_corpus.words):,} tokens are left out as {reason}."
        )
    excerpts = [
        " ".join(text[:_EXCERPT_LENGTH].split()) + "…" * (len(text) > _EXCERPT_LENGTH)
        for text in texts
    ]
    return Collection(corpus, Encoding(vocabulary, unit, is_ldac=False), records, excerpts)


def _select_words(all_words: list[str], corpus: Corpus, settings: PrepareSettings) -> list[str]:
    is_first = np.diff(corpus.get_document_indices() << 32 | corpus.words, prepend=-1) > 0
    frequencies = np.bincount(corpus.words[is_first], minlength=len(all_words)).tolist()
    min_count = settings.min_documents
    max_count = max(settings.max_share * len(corpus.lengths), min_count)
    words = {word for word, count in zip(all_words, frequencies) if min_count <= count <= max_count}
    if settings.stop_words == "english":
        words -= read_english_stop_words()
        words = {word for word in words if not word.endswith(_CONTRACTIONS)}
    return sorted(words)
