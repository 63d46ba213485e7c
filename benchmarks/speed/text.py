"""Any amount of English-like text, made from the bundled addresses."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Ints

_ADDRESSES = Path(__file__).parents[2] / "data" / "lm" / "train"
# After each word, the probability of jumping to another occurrence of that word.
_JUMP_PROBABILITY = 0.6
# Words of at least this rank come in many forms, so that the vocabulary keeps growing.
_RARE_RANK, _ZIPF_EXPONENT = 300, 2.0
_BATCH_SIZE = 1000


class _Source(NamedTuple):
    words: Array
    tokens: Ints
    # Positions in `tokens`, sorted by word and then by position, and each word's first.
    positions: Ints
    starts: Ints


@cache
def _load_source() -> _Source:
    text = " ".join(path.read_text("utf-8") for path in sorted(_ADDRESSES.glob("*.txt")))
    all_words = text.lower().replace(",", " ,").replace(".", " .").split()
    words, tokens, counts = np.unique(all_words, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    tokens, starts = np.argsort(order)[tokens], np.concatenate(([0], np.cumsum(counts[order])))
    return _Source(words[order].astype(object), tokens, np.argsort(tokens, kind="stable"), starts)


def generate_documents(rng: np.random.Generator, topics: Array, length: int) -> Iterator[str]:
    """For each topic from 0 to 1, `length` words that lean towards that part of the addresses.

    Each is a walk through them that often jumps to another use of its last word. A rare word has
    one form within a document, so that words come in bursts.
    """
    words, tokens, positions, starts = _load_source()
    suffixes = np.array(["", *(a + b for a in "bcdfglmnprstvz" for b in "aeiouy")], object)
    suffixes = (suffixes[:, None] + suffixes).ravel()
    forms = np.minimum(rng.zipf(_ZIPF_EXPONENT, 2**20), len(suffixes)) - 1
    for first in range(0, len(topics), _BATCH_SIZE):
        batch = topics[first : first + _BATCH_SIZE]
        cursors, word_ids = (batch * len(tokens)).astype(int), np.empty((length, len(batch)), int)
        for row in word_ids:
            row[:] = tokens[cursors % len(tokens)]
            quantiles = (batch + 0.2 * rng.standard_cauchy(len(batch)) * rng.random(len(batch))) % 1
            occurrences = starts[row] + (quantiles * (starts[row + 1] - starts[row] - 1e-6)).astype(
                int
            )
            cursors = (
                np.quantiles(
                    rng.random(len(batch)) < _JUMP_PROBABILITY, positions[occurrences], cursors
                )
                + 1
            )
        form = forms[(word_ids + rng.integers(len(forms), size=len(batch))) % len(forms)]
        spelled, varied = words[word_ids], (word_ids >= _RARE_RANK) & (form > 0)
        spelled[varied] += suffixes[form[varied]]
        yield from map(" ".join, spelled.T.tolist())
