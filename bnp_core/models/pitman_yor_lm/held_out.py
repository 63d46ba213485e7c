"""Which lines are counted, and which are held out for calibration. These are heuristics.

They see only each line's hash and length, so the text itself need not be in memory.
"""

from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Bools, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.models.pitman_yor_lm.vocabulary import START

_MAX_HELD_OUT, MIN_HELD_OUT = 200_000, 1_000
# Passages must be long, or the rest of their documents would leak into the counts.
_HELD_OUT_SHARE, _PASSAGE_COUNT = 0.1, 10
# Lines with fewer tokens recur by chance.
_LONG_LINE_TOKENS = 10
_MAX_MEAN_REPEATS = 8
# A copy of a held-out line is neither counted nor held out.
TRAINING, HELD_OUT, COPY = range(3)


class Lines(NamedTuple):
    """Each line's hash, and its number of tokens with START and END."""

    hashes: Array
    lengths: Ints

    @staticmethod
    def from_tokens(tokens: Ints) -> "Lines":
        """An excerpt may start within a line."""
        starts = np.append(0, 1 + np.flatnonzero(tokens[1:] == START))[: len(tokens)]
        return Lines(_hash_lines(tokens, len(starts)), np.diff(starts, append=len(tokens)))


class Split(NamedTuple):
    """Tokens `bounds[i]:bounds[i + 1]` have the label `labels[i]`: TRAINING, HELD_OUT or COPY."""

    bounds: Ints
    labels: Array
    on_validation: bool

    def select_tokens(self, tokens: Ints, label: int, offset: int = 0) -> Ints:
        """Those with `label` of `tokens`, which start at position `offset` of the text."""
        sizes: Array = np.diff(np.clip(self.bounds, offset, offset + len(tokens)))
        return np.asarray(tokens[np.repeat(self.labels == label, sizes)])


def thin_repeated_lines(lines: Lines) -> Bools | None:
    """A mask that keeps one in m occurrences of each line, or None if m is 1, as in ordinary text.

    A few lines repeated thousands of times leave no probability for new combinations of their
    words. m is the median count of the distinct lines, or more if the mean count would still exceed
    _MAX_MEAN_REPEATS. The lines keep their relative frequencies.
    """
    sources = _find_first_occurrences(lines.hashes)
    # Empty lines are no evidence of repetition.
    counts = np.bincount(sources[lines.lengths > 2])
    counts = counts[counts > 0]
    if not len(counts):
        return None
    median = np.quantile(counts, 0.5, method="lower")
    if (divisor := int(max(median, counts.mean() / _MAX_MEAN_REPEATS))) <= 1:
        return None
    by_source = np.argsort(sources, kind="stable")
    grouped, is_kept = sources[by_source], np.empty(len(sources), bool)
    is_kept[by_source] = (
        np.arange(len(sources)) - np.searchsorted(grouped, grouped)
    ) % divisor == 0
    return is_kept


def split_text(lines: Lines, validation_size: int) -> Split | None:
    """Hold out the last `validation_size` tokens if enough are new, else evenly spaced passages.

    Returns None if the text is too short.
    """
    sources, ends = _find_source_lines(lines), np.cumsum(lines.lengths)
    starts, is_original = ends - lines.lengths, sources == np.arange(len(ends))
    validation_start = int(ends[-1]) - validation_size
    new_count = int(lines.lengths[is_original & (starts >= validation_start)].sum())
    cuts = np.array([validation_start])
    if not (on_validation := min(new_count, validation_start) >= MIN_HELD_OUT):
        # Passages are placed as if the copied lines were absent.
        original_ends = np.cumsum(lines.lengths * is_original)
        total = int(original_ends[-1])
        if (size := min(int(_HELD_OUT_SHARE * total), _MAX_HELD_OUT)) < MIN_HELD_OUT:
            return None
        firsts = (total * (2 * np.arange(_PASSAGE_COUNT) + 1) - size) // (2 * _PASSAGE_COUNT)
        offsets = np.column_stack((firsts, firsts + size // _PASSAGE_COUNT)).ravel()
        cut_lines = np.searchsorted(original_ends, offsets, "right")
        cuts = ends[cut_lines] - (original_ends[cut_lines] - offsets)
    # A run is a line, or the part of one after a cut.
    cut_lines = np.searchsorted(ends, cuts, "right")
    bounds = np.insert(starts, cut_lines + 1, cuts)
    run_lines = np.insert(np.arange(len(ends)), cut_lines + 1, cut_lines)
    is_held_out = (np.searchsorted(cuts, bounds, "right") % 2 == 1) & is_original[run_lines]
    is_line_held_out = np.zeros(len(ends), bool)
    is_line_held_out[run_lines[is_held_out]] = True
    labels = np.where(is_held_out, np.int8(HELD_OUT), np.int8(TRAINING))
    labels[(~is_original & is_line_held_out[sources])[run_lines]] = COPY
    changes = np.flatnonzero(np.diff(labels, prepend=np.int8(-1)))
    return Split(np.append(bounds[changes], ends[-1]), labels[changes], on_validation)


def _find_source_lines(lines: Lines) -> Ints:
    """For each line, the one that it was copied from, or itself.

    Lines recur in any text, and will in new text. But a whole run recurs only if it was pasted,
    and long lines that all recur were duplicated.
    """
    (line_hashes, lengths), originals = lines, np.arange(len(lines.hashes))
    window_hashes = line_hashes[:-2] + 3 * line_hashes[1:-1] + 9 * line_hashes[2:]
    sources = _find_first_occurrences(window_hashes)
    long_enough = lengths[:-2] + lengths[1:-1] + lengths[2:] >= 3 * _LONG_LINE_TOKENS
    pasted = np.flatnonzero((sources != originals[:-2]) & long_enough)
    for offset in range(3):
        originals[pasted + offset] = sources[pasted] + offset

    long_lines = np.flatnonzero(lengths >= _LONG_LINE_TOKENS)
    first_indices = _find_first_occurrences(line_hashes[long_lines])
    count_histogram = np.bincount(np.bincount(first_indices), minlength=2)[1:]
    if count_histogram.argmax() > 0:
        originals[long_lines] = long_lines[first_indices]
    return originals[originals]


@kernel
def _hash_lines(tokens: Ints, line_count: int) -> Array:
    hashes, line, state = np.zeros(line_count + 1, np.uint64), 0, np.uint64(0)
    for token in tokens:
        line += (token == START) | (line == 0)
        state = state * np.uint64(token != START) + np.uint64(token + 1)
        state *= np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
        hashes[np.uint64(line)] = state
    return hashes[1:]


@kernel
def _find_first_occurrences(hashes: Array) -> Ints:
    """The index of the first occurrence of each hash."""
    size = 2 * len(hashes) + 1
    slots, first_indices = np.full(size, -1, np.int32), np.empty(len(hashes), np.int64)
    for index in range(len(hashes)):
        slot = np.int64(hashes[index] % np.uint64(size))
        while slots[slot] >= 0 and hashes[slots[slot]] != hashes[index]:
            slot = (slot + 1) % size
        if slots[slot] < 0:
            slots[slot] = index
        first_indices[index] = slots[slot]
    return first_indices
