"""Every n-gram of a text, as a trie of flat arrays with one level for each length."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Ints
from bnp_core.compilation.kernel import kernel

ABSENT = -1
MAX_DISPERSION = 255


class Level(NamedTuple):
    """The n-grams of one length, sorted by context and then by last word.

    Contexts are the n-grams of the level before; the first level has one context, the empty
    one, and lists the whole vocabulary. Context u owns the rows `starts[u]:starts[u + 1]`.
    """

    starts: Ints
    words: Ints

    @staticmethod
    def from_keys(keys: Ints, context_count: int) -> "Level":
        """The level of sorted, distinct `keys`, each 2³² × context row + word."""
        starts = np.zeros(context_count + 1, np.int32)
        np.cumsum(np.bincount(keys >> 32, minlength=context_count), out=starts[1:])
        return Level(starts, keys.astype(np.int32))

    def compute_context_rows(self) -> Ints:
        """Each n-gram's row in the level before, once its last word is dropped."""
        return find_context_rows(self.starts, 0, int(self.starts[-1]), 0)


class Counts(NamedTuple):
    """The counts of one level's n-grams in a text."""

    level: Level
    # Each n-gram's row in the level before, once its first word is dropped.
    suffixes: Ints
    occurrences: Ints
    # Mean gap between repeats on two scales: 0 for one burst, up to MAX_DISPERSION.
    dispersion: Array


class Contexts(NamedTuple):
    """One level's contexts: the last word of each, and its row without its first word."""

    last_words: Ints
    suffixes: Ints


def list_contexts(trie: Sequence[Counts]) -> list[Contexts]:
    """The contexts of each level, which are the n-grams of the level before."""
    root = Contexts(*np.zeros((2, 1), np.int32))
    return [root, *(Contexts(counts.level.words, counts.suffixes) for counts in trie[:-1])]


@kernel
def find_context_rows(starts: Ints, first: int, last: int, context: int) -> Ints:
    """The context row of each of the rows `first:last`, searching from row `context` on."""
    context_ids = np.zeros(last - first + 1, np.int32)
    for next_context in range(context + 1, len(starts)):
        if starts[next_context] >= last:
            break
        context_ids[np.uint32(max(starts[next_context] - first, 0))] += 1
    for row in range(last - first):
        context += context_ids[row]
        context_ids[row] = context
    return context_ids[:-1]


@kernel
def find_rows(starts: Ints, words: Ints, contexts: Ints, query_words: Ints) -> Ints:
    """The row of each (context, query word) in a level, or ABSENT.

    The binary searches are interleaved and branchless, so that their memory reads overlap.
    """
    rows = np.full(len(contexts), ABSENT, np.int32)
    # The active searches: the query of each, and the length of its range from `rows` on.
    queries, sizes = np.empty(len(contexts), np.uint32), np.empty(len(contexts), np.uint32)
    query_count = 0
    for index in range(len(contexts)):
        queries[query_count] = index
        query_count += contexts[index] != ABSENT
    active_count = 0
    for search in range(query_count):
        query = queries[search]
        context = np.uint32(contexts[query])
        size = starts[context + 1] - starts[context]
        rows[query] = starts[context] if size else ABSENT
        queries[active_count], sizes[active_count] = query, size
        active_count += size > 0
    started = queries[:active_count].copy()
    while active_count:
        remaining_count = 0
        for search in range(active_count):
            query, half = queries[search], sizes[search] >> 1
            size, row = sizes[search] - half, rows[query]
            rows[query] = row + half * (words[np.uint32(row + half)] <= query_words[query])
            queries[np.uint32(remaining_count)], sizes[np.uint32(remaining_count)] = query, size
            remaining_count += size > 1
        active_count = remaining_count
    for query in started:
        rows[query] |= -np.int32(words[np.uint32(rows[query])] != query_words[query])
    return rows


def match_ngrams(levels: Sequence[Level], tokens: Ints) -> list[tuple[Ints, Ints]]:
    """For each level, the rows of every token's context and of the n-gram that it ends."""
    matches: list[tuple[Ints, Ints]] = [(np.zeros(len(tokens), np.int32), tokens)]
    for level in levels[1:]:
        contexts = np.empty(len(tokens), np.int32)
        contexts[:1], contexts[1:] = ABSENT, matches[-1][1][:-1]
        # An n-gram is listed only if its suffix is, and ABSENT has every bit set.
        matches.append((contexts, find_rows(*level, contexts | matches[-1][1] >> 31, tokens)))
    return matches


def find_suffixes(levels: Sequence[Level]) -> list[Ints]:
    """`Counts.suffixes` for each level of a trie that holds the suffix of each of its n-grams."""
    suffixes: list[Ints] = [np.zeros(len(levels[0].words), np.int32)]
    for shorter, level in pairwise(levels):
        suffixes.append(
            find_rows(*shorter, suffixes[-1][level.compute_context_rows()], level.words)
        )
    return suffixes
