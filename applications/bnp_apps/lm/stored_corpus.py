"""A tokenized corpus on disk, for text that may exceed `memory_limit_mb`."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from bnp_apps.lm.spool import Spool
from bnp_core.arrays import Bools, Ints
from bnp_core.models.pitman_yor_lm.corpus import Corpus, create_vocabulary, rank_words
from bnp_core.models.pitman_yor_lm.counting import add_frequencies
from bnp_core.models.pitman_yor_lm.held_out import Lines, thin_repeated_lines
from bnp_core.models.pitman_yor_lm.vocabulary import remap_ids

# Passages of a sample are much longer than the gaps that the dispersion features measure.
_PASSAGE_TOKENS = 50_000


class StoredCorpus:
    """What `build_corpus` makes of the same arguments, with the tokens in `spool`."""

    def __init__(
        self,
        spool: Spool,
        texts: Iterable[str],
        validation: Iterable[str],
        fixed: Iterable[str] | None,
        max_words: int | None,
        inherited: Sequence[str],
        threads: int,
    ) -> None:
        vocabulary, sizes = create_vocabulary(inherited, fixed), [0, 0]
        self._blocks: list[Callable[[], Ints]] = []
        for index, part in enumerate((texts, validation)):
            for text in part:
                tokens = vocabulary.encode(text, fixed is None, threads)
                self._blocks.append(spool.store_value(tokens))
                sizes[index] += len(tokens)
        counts = np.zeros(len(vocabulary) + 1, np.int32)
        for load_block in self._blocks:
            add_frequencies(load_block(), counts)
        self.token_count, self.validation_size = sum(sizes), sizes[1]
        # `header` is the corpus without its tokens.
        self.header: Corpus
        self.header, self._new_ids = rank_words(
            vocabulary, counts, self.token_count, len(inherited), max_words
        )
        self._kept_lines: Bools | None = None

    def iterate_blocks(self) -> Iterator[tuple[int, Ints]]:
        """Blocks of whole lines, each with the position of its first token."""
        offset = line = 0
        for load_block in self._blocks:
            remap_ids(tokens := load_block(), self._new_ids)
            if self._kept_lines is not None:
                lengths = Lines.from_tokens(tokens).lengths
                tokens = tokens[np.repeat(self._kept_lines[line : line + len(lengths)], lengths)]
                line += len(lengths)
            yield offset, tokens
            offset += len(tokens)

    def hash_lines(self) -> Lines:
        parts = [Lines.from_tokens(tokens) for _, tokens in self.iterate_blocks()]
        return Lines(*map(np.concatenate, zip(*parts)))

    def thin_repeats(self) -> int:
        """Apply `thin_repeated_lines`, and return the new token count."""
        lines = self.hash_lines()
        if (is_kept := thin_repeated_lines(lines)) is not None:
            is_validation = np.cumsum(lines.lengths) > self.token_count - self.validation_size
            self.validation_size = int(lines.lengths[is_kept & is_validation].sum())
            self.token_count, self._kept_lines = int(lines.lengths[is_kept].sum()), is_kept
        return self.token_count

    def sample_tokens(self, size: int) -> Ints:
        """At most about `size` tokens, as evenly spaced passages."""
        period = _PASSAGE_TOKENS * self.token_count // min(size, self.token_count)
        parts = [
            tokens[np.arange(offset, offset + len(tokens)) % period < _PASSAGE_TOKENS]
            for offset, tokens in self.iterate_blocks()
        ]
        return np.concatenate(parts)
