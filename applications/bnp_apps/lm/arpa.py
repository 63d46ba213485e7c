"""A model as an ARPA file, which KenLM, SRILM and the decoders built on them load."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bnp_apps.common.io.serialization import release_mapped_pages
from bnp_apps.common.timing import time_stage
from bnp_core.arrays import Array, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.models.pitman_yor_lm.backoff import Layer
from bnp_core.models.pitman_yor_lm.language_model import LanguageModel
from bnp_core.models.pitman_yor_lm.ngrams import Level, find_context_rows
from bnp_core.models.pitman_yor_lm.vocabulary import PADDING, encode_padded, view_uint64_windows
from bnp_core.parallel import parallel_map

_CHUNK_ROWS = 2**15
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
# Bytes in a line for two numbers, their tabs and the newline.
_NUMBER_BYTES = 26
# The text of each number from 000 to 999, as the low bytes of one integer.
_DIGITS = np.array([int.from_bytes(b"%03d" % number, "little") for number in range(1000)])


@time_stage("write")
def write_arpa(path: Path | str, model: LanguageModel, threads: int = 1) -> None:
    """Logarithms get six decimals. Orders that have no n-gram are left out."""
    layers = [layer for layer in model.layers if len(layer.log_probabilities)]
    spellings = encode_padded(" ".join(model.words) + " ")
    starts = np.append(0, np.flatnonzero(spellings == _SPACE) + 1)

    def format_lines(depth: int, first: int) -> Array:
        if first % (16 * _CHUNK_ROWS) == 0:
            release_mapped_pages(array for level, *logs in layers for array in (*level, *logs))
        last = min(first + _CHUNK_ROWS, len(layers[depth].log_probabilities))
        logs = layers[depth].log_probabilities[first:last]
        is_top = depth + 1 == len(layers)
        backoffs = np.zeros_like(logs) if is_top else layers[depth + 1].log_backoffs[first:last]
        ngrams = _gather_ngrams(layers[: depth + 1], first, last)
        text = np.empty(_compute_buffer_size(ngrams, starts), np.uint8)
        words = (view_uint64_windows(spellings), starts)
        return text[: _format_entries(ngrams, logs, backoffs, *words, view_uint64_windows(text))]

    # KenLM loads no model without a section of bigrams, even an empty one.
    sizes = [*model.ngram_counts, 0][: max(len(layers), 2)]
    with Path(path).open("wb") as stream:
        header = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
        stream.write(f"\\data\\\n{header}".encode())
        for depth, size in enumerate(sizes):
            stream.write(f"\n\\{depth + 1}-grams:\n".encode())
            _write_in_order(
                stream, partial(format_lines, depth), range(0, size, _CHUNK_ROWS), threads
            )
        stream.write(b"\n\\end\\\n")


def _write_in_order(
    stream: BinaryIO, format_chunk: Callable[[int], Array], first_rows: range, threads: int
) -> None:
    """Format chunks concurrently, and write them in order."""
    ready_events = [threading.Event() for _ in range(len(first_rows) + 1)]
    ready_events[0].set()

    def write_chunk(index: int) -> None:
        try:
            text = format_chunk(first_rows[index])
            ready_events[index].wait()
            stream.write(text.data)
        finally:
            ready_events[index + 1].set()

    parallel_map(write_chunk, range(len(first_rows)), threads)


def _gather_ngrams(layers: Sequence[Layer], first: int, last: int) -> Ints:
    """The word ids, of shape (order, rows), of the last layer's rows `first:last`."""
    ngrams = np.empty((len(layers), last - first), np.int32)
    rows = np.arange(first, last, dtype=np.int32)
    for layer, words in zip(layers[::-1], ngrams[::-1]):
        context = int(np.searchsorted(layer.level.starts, rows[0], "right")) - 1
        _step_to_contexts(layer.level, context, rows, words)
    return ngrams


@kernel
def _step_to_contexts(level: Level, context: int, rows: Ints, words: Ints) -> None:
    """Note the last word of each of some ascending rows, and replace the row by its context."""
    first = rows[0]
    context_ids = find_context_rows(level.starts, first, rows[-1] + 1, context)
    for index in range(len(rows)):
        words[index] = level.words[np.uint32(rows[index])]
        rows[index] = context_ids[np.uint32(rows[index] - first)]


@kernel
def _compute_buffer_size(ngrams: Ints, starts: Ints) -> int:
    size: int = _NUMBER_BYTES * ngrams.shape[1] + PADDING
    for word in ngrams.reshape(-1):
        size += starts[np.uint32(word + 1)] - starts[np.uint32(word)]
    return size


@kernel
def _format_entries(
    ngrams: Ints, logs: Floats, backoffs: Floats, spellings: Ints, starts: Ints, text: Ints
) -> int:
    """Returns the length of the lines. Bytes go eight at a time, and the surplus is overwritten."""
    end = 0
    for row in range(len(logs)):
        end = _write_number(text, end, logs[row])
        text[np.uint64(end)] = _TAB
        end += 1
        for position in range(len(ngrams)):
            word = np.uint32(ngrams[position, row])
            start, length = starts[word], starts[word + 1] - starts[word]
            text[np.uint64(end)] = spellings[np.uint64(start)]
            text[np.uint64(end + 8)] = spellings[np.uint64(start + 8)]
            if length > PADDING:
                for offset in range(PADDING, length, 8):
                    text[end + offset] = spellings[start + offset]
            end += length
        end -= 1
        if backoffs[row] != 0.0:
            text[np.uint64(end)] = _TAB
            end = _write_number(text, end + 1, backoffs[row])
        text[np.uint64(end)] = _NEWLINE
        end += 1
    return end


@kernel(inline=True)
def _write_number(text: Ints, end: int, value: float) -> int:
    """Write a number between -1000 and 1000 at `end`, and return the new end."""
    integer_part, millionths = divmod(np.uint64(np.int64(abs(value) * 1e6 + 0.5)), np.uint64(10**6))
    text[np.uint64(end)] = _MINUS
    end += value < 0.0
    units = np.int64(integer_part)
    if units >= 10:
        if units >= 100:
            text[np.uint64(end)] = _ZERO + units // 100
            end, units = end + 1, units % 100
        text[np.uint64(end)] = _ZERO + units // 10
        end, units = end + 1, units % 10
    high, low = _DIGITS[millionths // np.uint64(1000)], _DIGITS[millionths % np.uint64(1000)]
    text[np.uint64(end)] = _ZERO + units | _POINT << 8 | high << 16 | low << 40
    return end + 8
