"""From text to word ids, without making a Python object for each word."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from bnp_core.arrays import Array, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.parallel import parallel_map

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
# What a closed vocabulary gives for a word that it lacks.
MISSING = -1

_CHUNK_SIZE = 2**17
_NEWLINE, _SPACE = 10, 32
# Words of up to this many bytes are told apart by their keys alone.
_EXACT_BYTES = 11
# The masks of a number's first 0 to 8 bytes.
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64).view(np.int64)
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
# Bytes after a text, so that eight can be read from any offset, and eight more.
PADDING = 16


def view_uint64_windows(text: Array) -> Ints:
    """A view of bytes whose item i is the eight from i on, the first being the lowest."""
    return np.ndarray((len(text) - 7,), "<i8", text, strides=(1,))


def encode_padded(text: str) -> Array:
    return np.frombuffer(text.encode() + bytes(PADDING), np.uint8)


class Vocabulary:
    """Assigns ids to words in order of appearance, after the three markers."""

    def __init__(self, words: Sequence[str] = MARKERS) -> None:
        self.skipped_markers, self._size = 0, 0
        self._rebuild_table(" ".join(words) + " ", len(words), 0)

    def __len__(self) -> int:
        return self._size

    @property
    def words(self) -> list[str]:
        return self._join_words().split(" ")[:-1]

    def encode(self, text: str, grow: bool = False, threads: int = 1) -> Ints:
        """Each line as START, its words, END. Words end at ASCII white space, as in KenLM.

        New words are added if `grow`, and are otherwise MISSING. A literal <s> or </s> is skipped.
        """
        spans = list(_iterate_line_chunks(text))
        count = max(1, min(threads, len(spans) // 4))
        edges = [len(spans) * part // count for part in range(count + 1)]
        shards = [spans[first:last] for first, last in pairwise(edges)]
        # Each later shard has a separate vocabulary; they are merged in order.
        readers = [self, *(Vocabulary() if grow else self for _ in shards[1:])]
        results = parallel_map(
            lambda part: [readers[part]._scan_lines(text[span], grow) for span in shards[part]],
            range(count),
            count,
        )
        id_maps = [None if reader is self else self._merge_vocabulary(reader) for reader in readers]
        ends = np.cumsum([0, *(sum(len(tokens) for tokens, _ in chunks) for chunks in results)])
        tokens = np.empty(ends[-1], np.int32)
        self.skipped_markers += sum(skipped for chunks in results for _, skipped in chunks)

        def collect_shard(part: int) -> None:
            target = tokens[ends[part] : ends[part + 1]]
            np.concatenate([tokens[:0], *(chunk for chunk, _ in results[part])], out=target)
            if (new_ids := id_maps[part]) is not None:
                remap_ids(target, new_ids)

        parallel_map(collect_shard, range(count), count)
        return tokens

    def look_up(self, words: bytes, grow: bool) -> Ints:
        """The id of each of the UTF-8 `words`, markers included. Each is followed by a space."""
        return (
            self._scan_bytes(words, grow, keep_markers=True)[0][1:]
            if words
            else np.empty(0, np.int32)
        )

    def _merge_vocabulary(self, other: "Vocabulary") -> Ints:
        """Add the words of `other`, and return their ids here."""
        added, _ = self._scan_lines(other._join_words(), True)  # START and <unk>, and then the rest
        return np.concatenate((np.arange(END + 1, dtype=np.int32), added[2:]))

    def _join_words(self) -> str:
        return self._spellings[: self._starts[self._size]].tobytes().decode()

    def _scan_lines(self, lines: str, grow: bool) -> tuple[Ints, int]:
        """The tokens, and how many markers were skipped."""
        return self._scan_bytes(
            (lines if lines.endswith("\n") else lines + "\n").encode(), grow, False
        )

    def _scan_bytes(self, encoded: bytes, grow: bool, keep_markers: bool) -> tuple[Ints, int]:
        text = np.frombuffer(encoded + bytes(PADDING), np.uint8)
        while True:
            table = (self._slots, self._spellings, self._starts, self._size)
            tokens, skipped, self._size = _scan_words(
                text, view_uint64_windows(text), grow, keep_markers, *table
            )
            if skipped >= 0:
                return tokens, skipped
            self._rebuild_table(self._join_words(), 3 * self._size, len(text))

    def _rebuild_table(self, spellings: str, word_capacity: int, spare_bytes: int) -> None:
        capacity = 1 << word_capacity.bit_length()
        self._slots = np.zeros((2 * capacity, 2), np.int64)
        self._starts = np.zeros(capacity + 1, np.int64)
        self._spellings = np.empty(4 * (len(spellings) + spare_bytes), np.uint8)
        self._size = 0
        self._scan_lines(spellings, True)


def _iterate_line_chunks(text: str) -> Iterator[slice]:
    start = 0
    while start < len(text):
        stop = text.find("\n", start + _CHUNK_SIZE) + 1 or len(text)
        yield slice(start, stop)
        start = stop


@kernel
def remap_ids(tokens: Ints, new_ids: Ints) -> None:
    for index in range(len(tokens)):
        tokens[index] = new_ids[tokens[index]]


@kernel
def _scan_words(
    text: Array,
    windows: Ints,
    grow: bool,
    keep_markers: bool,
    slots: Ints,
    spellings: Array,
    starts: Ints,
    size: int,
) -> tuple[Ints, int, int]:
    """Returns the tokens, the markers skipped (-1 if the table is full) and the new size.

    `slots` is an open-addressed table. A slot has a word's first eight bytes; and its next three,
    its length and its id.
    """
    # Separators are found first, without branches: word ends are unpredictable.
    separators, separator_count = np.empty(len(text), np.uint32), 0
    for position in range(len(text) - PADDING):
        separators[np.uint64(separator_count)] = position
        separator_count += (text[position] == _SPACE) | (np.uint8(text[position] - 9) <= 4)
    tokens, mask = np.empty(3 * separator_count + 1, np.int32), len(slots) - 1
    tokens[0] = START
    filled, skipped, first = 1, 0, 0
    for separator in separators[:separator_count]:
        length = separator - first
        if length:
            head = windows[np.uint64(first)] & _FIRST_BYTES[np.uint64(min(length, 8))]
            tail = (
                windows[np.uint64(first + 8)] & _FIRST_BYTES[np.uint64(min(max(length - 8, 0), 3))]
            )
            tail |= min(length, 127) << 24
            word_hash = head * _HASH_MULTIPLIER + tail
            if length > _EXACT_BYTES:
                for offset in range(first + _EXACT_BYTES, separator):
                    word_hash = word_hash * 257 + text[np.uint64(offset)]
            slot = np.uint64((word_hash ^ word_hash >> 32) * _HASH_MULTIPLIER >> 32 & mask)
            word = MISSING
            while slots[slot, 1]:
                if (slots[slot, 0] == head) & (slots[slot, 1] >> 32 == tail):
                    word_id, differences = slots[slot, 1] & 0xFFFFFFFF, 0
                    if length > _EXACT_BYTES:
                        differences = starts[word_id + 1] - starts[word_id] - length - 1
                        for offset in range(_EXACT_BYTES, 0 if differences else length):
                            differences |= (
                                spellings[starts[word_id] + offset] ^ text[first + offset]
                            )
                    if not differences:
                        word = word_id
                        break
                slot = np.uint64(np.int64(slot) + 1 & mask)
            if word == MISSING and grow:
                if size + 1 == len(starts) or starts[size] + length >= len(spellings):
                    return tokens, -1, size
                for offset in range(length):
                    spellings[starts[size] + offset] = text[first + offset]
                spellings[starts[size] + length] = _SPACE
                starts[size + 1] = starts[size] + length + 1
                slots[slot, 0], slots[slot, 1], word = head, tail << 32 | size, size
                size += 1
            tokens[np.uint64(filled)] = word
            is_marker = ((word == START) | (word == END)) & (not keep_markers)
            skipped, filled = skipped + is_marker, filled + 1 - is_marker
        if text[separator] == _NEWLINE:
            tokens[filled], tokens[filled + 1] = END, START
            filled += 2
        first = separator + 1
    return tokens[: filled - 1 + keep_markers].copy(), skipped, size
