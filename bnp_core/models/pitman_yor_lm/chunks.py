"""Long arrays cut into chunks that fit the CPU cache and are distributed over threads."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from bnp_core.arrays import Array, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.models.pitman_yor_lm.ngrams import Level
from bnp_core.parallel import parallel_map

_CHUNK_ROWS = 2**15

Result = TypeVar("Result")


def split_evenly(size: int, threads: int) -> list[slice]:
    """One slice per thread, or fewer if short. Only for work that is independent of the cuts."""
    count = min(threads, 1 + size // _CHUNK_ROWS)
    return [slice(size * part // count, size * (part + 1) // count) for part in range(count)]


def split_contexts(starts: Ints) -> list[tuple[int, int]]:
    """Ranges of contexts with similar row counts, given the first row of each context."""
    boundaries = np.searchsorted(starts, np.arange(0, starts[-1], _CHUNK_ROWS, dtype=starts.dtype))
    return list(pairwise(sorted({0, *boundaries.tolist(), len(starts) - 1}))) or [(0, 0)]


class Chunk(NamedTuple):
    """Consecutive contexts of a level, with their n-grams."""

    contexts: slice
    rows: slice
    # Where each context's n-grams start, and each n-gram's context, both counted within the chunk.
    starts: Ints
    context_ids: Ints

    @staticmethod
    def from_level(level: Level, first: int = 0, last: int | None = None) -> "Chunk":
        """The contexts `first:last`; by default, all."""
        last = len(level.starts) - 1 if last is None else last
        rows = slice(int(level.starts[first]), int(level.starts[last]))
        part = Level(level.starts[first : last + 1] - level.starts[first], level.words[rows])
        return Chunk(slice(first, last), rows, part.starts, part.compute_context_rows())

    def sum_by_context(self, values: Array) -> Floats:
        """The sum of float32 `values` over each context's n-grams."""
        return sum_by_context(self.context_ids, values, len(self.starts) - 1)


def map_chunks(function: Callable[[Chunk], Result], level: Level, threads: int) -> list[Result]:
    return parallel_map(
        lambda bounds: function(Chunk.from_level(level, *bounds)),
        split_contexts(level.starts),
        threads,
    )


@kernel
def sum_by_context(context_ids: Ints, values: Array, size: int) -> Floats:
    # Most contexts have one or two n-grams, so an inner loop would be mispredicted.
    totals = np.zeros(size)
    for row in range(len(context_ids)):
        totals[np.uint32(context_ids[row])] += values[row]
    return totals


@kernel
def gather_rows(values: Array, rows: Ints) -> Array:
    """`values[rows]`, in half of NumPy's time."""
    gathered = np.empty(len(rows), values.dtype)
    for index in range(len(rows)):
        gathered[index] = values[np.uint32(rows[index])]
    return gathered
