"""Training text as word ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Ints
from bnp_core.models.pitman_yor_lm.chunks import split_evenly
from bnp_core.models.pitman_yor_lm.counting import add_frequencies
from bnp_core.models.pitman_yor_lm.held_out import (
    HELD_OUT,
    TRAINING,
    Lines,
    split_text,
    thin_repeated_lines,
)
from bnp_core.models.pitman_yor_lm.vocabulary import (
    MARKERS,
    MISSING,
    START,
    UNKNOWN,
    Vocabulary,
    remap_ids,
)
from bnp_core.parallel import parallel_map


@dataclass
class Corpus:
    """Tokenized training text and its vocabulary."""

    words: list[str]
    # The validation text, if any, comes last.
    tokens: Ints
    validation_size: int
    # Whether the text has a literal <unk>, which then counts as a word.
    unknown_is_word: bool
    # Words that became <unk>, and literal <s> and </s> that were skipped.
    replaced: int
    skipped_markers: int

    def replace_tokens(self, tokens: Ints) -> "Corpus":
        """Another text with the same vocabulary, and none set apart for validation."""
        return replace(self, tokens=tokens, validation_size=0)


def build_corpus(
    texts: Iterable[str],
    validation: Iterable[str] = (),
    fixed: Iterable[str] | None = None,
    max_words: int | None = None,
    inherited: Sequence[str] = MARKERS,
    threads: int = 1,
) -> Corpus:
    """Assign ids to the words of texts that have a sentence on each line, the most frequent first.

    Words outside `fixed`, or beyond the `max_words` most frequent, become <unk>. The `inherited`
    words, those of a model that is being adapted, keep their ids and are never dropped.
    """
    vocabulary = create_vocabulary(inherited, fixed)
    training_blocks, validation_blocks = (
        [vocabulary.encode(text, fixed is None, threads) for text in part]
        for part in (texts, validation)
    )
    tokens = np.concatenate([np.empty(0, np.int32), *training_blocks, *validation_blocks])
    parts = [tokens[part] for part in split_evenly(len(tokens), threads)]
    counts = np.zeros((len(parts), len(vocabulary) + 1), np.int32)
    parallel_map(lambda pair: add_frequencies(*pair), zip(parts, counts), threads)
    header, new_ids = rank_words(
        vocabulary, counts.sum(axis=0), len(tokens), len(inherited), max_words
    )
    parallel_map(lambda part: remap_ids(part, new_ids), parts, threads)
    return replace(header, tokens=tokens, validation_size=sum(map(len, validation_blocks)))


def create_vocabulary(inherited: Sequence[str], fixed: Iterable[str] | None) -> Vocabulary:
    vocabulary = Vocabulary(inherited)
    vocabulary.encode(" ".join(fixed or ()), grow=True)
    vocabulary.skipped_markers = 0
    return vocabulary


def rank_words(
    vocabulary: Vocabulary,
    counts: Ints,
    token_count: int,
    inherited_count: int,
    max_words: int | None,
) -> tuple[Corpus, Ints]:
    """The corpus without its tokens, and each word's new id. The last entries are for MISSING."""
    if token_count >= 2**31:
        raise ValueError(f"the text must have fewer than 2**31 tokens; got {token_count:,}")
    if token_count == 2 * counts[START]:
        raise ValueError("the text has no words")
    by_frequency = inherited_count + np.argsort(-counts[inherited_count:MISSING], kind="stable")
    kept = np.concatenate((np.arange(inherited_count), by_frequency[:max_words]))
    new_ids = np.full(len(counts), UNKNOWN, np.int32)
    new_ids[kept] = np.arange(len(kept))
    words = [*map(vocabulary.words.__getitem__, kept.tolist())]
    replaced, tokens = int(counts.sum() - counts[kept].sum()), np.empty(0, np.int32)
    return Corpus(
        words, tokens, 0, bool(counts[UNKNOWN]), replaced, vocabulary.skipped_markers
    ), new_ids


def thin_corpus(corpus: Corpus) -> Corpus:
    """The lines that `thin_repeated_lines` keeps."""
    lines = Lines.from_tokens(corpus.tokens)
    if (kept_lines := thin_repeated_lines(lines)) is None:
        return corpus
    is_kept = np.repeat(kept_lines, lines.lengths)
    validation_size = int(is_kept[len(is_kept) - corpus.validation_size :].sum())
    return replace(corpus, tokens=corpus.tokens[is_kept], validation_size=validation_size)


class SplitCorpus(NamedTuple):
    """The tokens that are counted for tuning, and those that are held out."""

    training: Ints
    held_out: Ints
    on_validation: bool


def split_corpus(corpus: Corpus) -> SplitCorpus | None:
    """The tokens of `split_text`, or None if the text is too short."""
    if (split := split_text(Lines.from_tokens(corpus.tokens), corpus.validation_size)) is None:
        return None
    training, held_out = (
        split.select_tokens(corpus.tokens, label) for label in (TRAINING, HELD_OUT)
    )
    return SplitCorpus(training, held_out, split.on_validation)
