"""Documents as flat arrays of tokens."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Bools, Ints


class Corpus(NamedTuple):
    """Document d is `words[starts[d] : starts[d + 1]]`, in order of word id."""

    words: Ints
    starts: Ints
    vocabulary_size: int

    @staticmethod
    def from_counts(counts: Any) -> "Corpus":
        """From a documents × words `scipy.sparse.csr_array` of whole numbers."""
        counts = counts.sorted_indices()
        repeats = counts.data.astype(np.int64)
        starts = np.concatenate([[0], np.cumsum(repeats)])[counts.indptr]
        return Corpus(np.repeat(counts.indices, repeats).astype(np.uint32), starts, counts.shape[1])

    @staticmethod
    def from_ids(documents: Sequence[Sequence[int] | Ints], vocabulary_size: int) -> "Corpus":
        """From each document's word ids."""
        ordered = [np.sort(np.asarray(ids, np.uint32)) for ids in documents]
        starts = np.cumsum([0, *map(len, ordered)])
        return Corpus(np.concatenate([np.zeros(0, np.uint32), *ordered]), starts, vocabulary_size)

    @staticmethod
    def from_words(documents: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> "Corpus":
        """Words outside the vocabulary are left out."""
        ids = {word: index for index, word in enumerate(vocabulary)}
        known = [[ids[word] for word in words if word in ids] for words in documents]
        return Corpus.from_ids(known, len(vocabulary))

    def select_tokens(self, is_selected: Bools) -> "Corpus":
        """The same documents with only the selected tokens."""
        indices = np.flatnonzero(is_selected)
        return self._replace(words=self.words[indices], starts=indices.searchsorted(self.starts))

    @property
    def lengths(self) -> Ints:
        """Each document's token count."""
        return np.diff(self.starts)

    def get_document_indices(self) -> Ints:
        """The document of each token."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def to_counts(self) -> Any:
        """A documents × words `scipy.sparse.csr_array`."""
        from scipy import sparse  # slow to import

        coordinates = self.get_document_indices().astype(np.int32), self.words.astype(np.int32)
        shape = len(self.lengths), self.vocabulary_size
        return sparse.csr_array((np.ones(len(self.words)), coordinates), shape)

    def to_presence(self, start: int = 0, stop: int | None = None) -> Any:
        """As `to_counts` with every count 1, for the documents `start:stop`."""
        from scipy import sparse  # slow to import

        starts = self.starts[start : None if stop is None else stop + 1]
        words = self.words[starts[0] : starts[-1]].astype(np.int32)
        layout = (np.ones(len(words)), words, starts - starts[0])
        presence = sparse.csr_array(layout, (len(starts) - 1, self.vocabulary_size))
        presence.sum_duplicates()
        presence.data[:] = 1
        return presence
