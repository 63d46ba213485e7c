"""Documents as word ids. `split_words` runs once for each distinct space-delimited chunk."""

from collections.abc import Sequence

import numpy as np

from bnp_apps.common.io.documents import split_words
from bnp_core.arrays import Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.corpus import Corpus
from bnp_core.models.pitman_yor_lm.vocabulary import START, UNKNOWN, Vocabulary
from bnp_core.parallel import parallel_map

_DOCUMENTS_PER_BLOCK = 512


def encode_corpus(
    texts: Sequence[str], vocabulary: list[str] | None = None, threads: int = 1
) -> tuple[list[str], Corpus]:
    """Words outside `vocabulary` are left out. By default it is all the words, sorted."""
    chunks = Vocabulary()
    lines = "\n".join([*(text.replace("\n", " ") for text in texts), ""])
    tokens = chunks.encode(lines, grow=True, threads=threads)
    chunk_words = list(map(split_words, chunks.words))
    if vocabulary is None:
        observed = chunk_words if (tokens == UNKNOWN).any() else chunk_words[UNKNOWN + 1 :]
        vocabulary = sorted({word for words in observed for word in words})
    ids = dict(zip(vocabulary, range(len(vocabulary))))
    word_ids = np.array([ids.get(word, -1) for words in chunk_words for word in words], np.int64)
    offsets = np.cumsum([0, *map(len, chunk_words)])
    block_starts = [*np.flatnonzero(tokens == START)[::_DOCUMENTS_PER_BLOCK].tolist(), len(tokens)]

    def encode_block(block_index: int) -> tuple[Ints, Ints]:
        keys, lengths = _expand_tokens(
            tokens[block_starts[block_index] : block_starts[block_index + 1]], offsets, word_ids
        )
        keys.sort()
        return keys.astype(np.uint32), lengths

    blocks = parallel_map(encode_block, range(len(block_starts) - 1), threads)
    words = np.concatenate([np.zeros(0, np.uint32), *(words for words, _ in blocks)])
    starts = np.cumsum(np.concatenate([np.zeros(1, np.int64), *(lengths for _, lengths in blocks)]))
    return vocabulary, Corpus(words, starts, len(vocabulary))


@kernel
def _expand_tokens(tokens: Ints, offsets: Ints, word_ids: Ints) -> tuple[Ints, Ints]:
    """2³² × document + word for each word, and each document's length.

    A token stands for `word_ids[offsets[token] : offsets[token + 1]]`, except negative ids.
    """
    capacity, document_count = 0, 0
    for token in tokens:
        capacity += offsets[token + 1] - offsets[token]
        document_count += token == START
    keys, lengths = np.empty(capacity, np.int64), np.zeros(document_count, np.int64)
    key_count, document = 0, -1
    for token in tokens:
        document += token == START
        for index in range(offsets[token], offsets[token + 1]):
            if word_ids[index] >= 0:
                keys[key_count] = document << 32 | word_ids[index]
                key_count += 1
                lengths[document] += 1
    return keys[:key_count], lengths
