"""From the posterior word rates to a document's class.

The model's own posterior multiplies over every word, present or not, and is overconfident.
The calibrated rule is not a posterior but a logistic regression, fitted to leave-one-out scores, on
three numbers for each class: the log likelihood of the words given how many there are, the log of
the words' mean likelihood ratio, and the log size of the class.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from bnp_core.arrays import Floats, Ints
from bnp_core.corpus import Corpus
from bnp_core.parallel import parallel_map

# Documents × classes scored at a time.
_CELLS_PER_BLOCK = 2**18


@dataclass(frozen=True)
class WordRates:
    """`counts` is words × classes: in how many of a class's documents a word occurs."""

    counts: Ints
    sizes: Ints
    overall: Floats
    concentration: float
    weights: Floats

    def compute_class_rates(self) -> Floats:
        """Words × classes of posterior mean rates."""
        return np.asarray(self._pseudo_counts / (self.concentration + self.sizes))

    def compute_probabilities(
        self, corpus: Corpus, calibrated: bool = True, threads: int = 1
    ) -> Floats:
        """Documents × classes."""
        if not calibrated:
            rates = np.minimum(self.compute_class_rates(), 1 - 1e-12)
            log_odds = np.log(rates / (1 - rates))
            empty_log_weights = np.log1p(-rates).sum(axis=0) + np.log(self.sizes)
        probabilities = np.empty((len(corpus.lengths), len(self.sizes)))

        def fill_block(start: int) -> None:
            present = corpus.to_presence(start, start + block_size)
            logs = (
                self.compute_scores(present) @ self.weights
                if calibrated
                else present @ log_odds + empty_log_weights
            )
            probabilities[start : start + block_size] = softmax(logs, axis=1)

        block_size = 1 + _CELLS_PER_BLOCK // len(self.sizes)
        parallel_map(fill_block, range(0, len(probabilities), block_size), threads)
        return probabilities

    def compute_scores(self, present: Any, held_out_labels: Ints | None = None) -> Floats:
        """Documents × classes × 3. With `held_out_labels`, leave-one-out scores."""
        pseudo_counts, overall = self._pseudo_counts, self.overall / self.overall.sum()
        word_logs, word_ratios, class_totals = self._rate_ratios
        totals = np.tile(class_totals, (present.shape[0], 1))
        if held_out_labels is not None:
            totals[np.arange(len(held_out_labels)), held_out_labels] -= present.sum(axis=1)
            # A word of this document alone would never have been seen.
            present = sparse.csr_array(present * (self.counts.sum(axis=1) > 1))
            present.eliminate_zeros()
        logs, ratios = present @ word_logs, present @ word_ratios
        sizes, lengths = np.tile(self.sizes, (len(totals), 1)), present.sum(axis=1)[:, None]
        if held_out_labels is not None:
            rows, words = present.nonzero()
            np.add.at(
                logs,
                (rows, held_out_labels[rows]),
                np.log1p(-1 / pseudo_counts[words, held_out_labels[rows]]),
            )
            np.subtract.at(ratios, (rows, held_out_labels[rows]), 1 / overall[words])
            sizes[np.arange(len(held_out_labels)), held_out_labels] -= 1
        # The square root limits the growth of confidence with document length.
        likelihood = (logs - lengths * np.log(totals)) / np.sqrt(lengths + 1)
        mean_ratio = (np.maximum(ratios, 0) / totals + 1) / (lengths + 1)
        return np.stack([likelihood, np.log(mean_ratio), np.log(sizes + 0.5)], axis=2)

    @cached_property
    def _pseudo_counts(self) -> Floats:
        return np.asarray(self.concentration * self.overall[:, None] + self.counts)

    @cached_property
    def _rate_ratios(self) -> tuple[Floats, Floats, Floats]:
        """Pseudo-counts over each word's overall share, as logs and plain; and their totals."""
        ratios = self._pseudo_counts * (self.overall.sum() / self.overall[:, None])
        return np.log(ratios), ratios, self._pseudo_counts.sum(axis=0)
