"""The baselines with latent subsymbols, fitted by EM.

`ExpectationMaximization` shrinks each word towards its spelling class, and may also pull each
subsymbol's probabilities towards its symbol's mean, as in Petrov et al. (2006).
`MaximumLikelihood` does neither.
"""

from collections.abc import Sequence

import numpy as np

from bnp_core.arrays import Floats
from bnp_core.models.hdp_pcfg.expectations import Batch, ExpectationLearner, LearnerState, Tables
from bnp_core.models.hdp_pcfg.grammar import Grammar, sum_rows
from bnp_core.models.hdp_pcfg.layout import GrammarStructure

# Tuned on held-out trees.
_SMOOTHING, _WORD_PSEUDO_COUNT = 0.01, 1.0
_EPSILON = 1e-8
_MIN_WORD_COUNT = 5


class ExpectationMaximization(ExpectationLearner):
    """EM with a shrunk lexicon and, if `smoothed`, linear smoothing over subsymbols."""

    def __init__(
        self, structure: GrammarStructure, batches: Sequence[Batch], truncation: int, smoothed: bool
    ) -> None:
        super().__init__(structure, batches, truncation)
        self.smoothing = _SMOOTHING if smoothed else 0.0

    def _smooth_counts(self, state: LearnerState) -> Tables:
        """Counts whose relative frequencies are the smoothed probabilities."""
        if not self.smoothing:
            return state.counts
        layout, mask = self.layout, self.get_active_mask(state)
        node_counts = sum_rows(layout.symbol, state.counts.outcomes, len(mask))
        shares = (node_counts / node_counts.sum(axis=1, keepdims=True)).astype(np.float32)
        parents = np.zeros(len(layout.context_child), np.int64)
        parents[layout.contexts[:, 0]] = layout.symbol[: self.num_rules]
        row_symbols = (layout.symbol, parents[:, None], layout.symbol[state.rows // self.width**2])
        return Tables(
            *(
                (1 - self.smoothing) * table
                + self.smoothing * table.sum(axis=-1, keepdims=True) * shares[symbols]
                for table, symbols in zip(state.counts, row_symbols)
            )
        )

    def _compute_pseudo_counts(self, state: LearnerState) -> tuple[Floats, Floats]:
        """For groups and for symbols: each word adds the subsymbol shares of its class's types."""
        layout, mask, counts = self.layout, self.get_active_mask(state), state.counts.outcomes
        types = counts / (counts.sum(axis=1, keepdims=True) + _EPSILON)
        types[: self.num_rules] = 0
        by_symbol = _WORD_PSEUDO_COUNT * sum_rows(layout.symbol, types, len(mask)) + _EPSILON * mask
        by_group = _WORD_PSEUDO_COUNT * sum_rows(layout.group, types, len(layout.group_symbol))
        by_group = (
            0.9 * by_group / layout.group_mass[:, None] + 0.1 * by_symbol[layout.group_symbol]
        )
        return by_group.astype(np.float32), by_symbol.astype(np.float32)

    def compute_weights(self, state: LearnerState) -> Tables:
        layout, (outcomes, children, pairs) = self.layout, self._smooth_counts(state)
        outcomes = (
            outcomes + self._compute_pseudo_counts(state)[0][layout.group] * layout.base[:, None]
        )
        totals = sum_rows(layout.symbol, outcomes, len(state.weights))[layout.symbol]
        return Tables(
            outcomes / (totals + _EPSILON),
            children / (children.sum(axis=1, keepdims=True) + _EPSILON),
            pairs / (self.sum_pairs_by_rule(state, pairs) + _EPSILON),
        )

    def build_grammar(self, state: LearnerState) -> Grammar:
        return Grammar(
            self.get_sizes(state),
            self.get_active_mask(state) / np.float32(state.size),
            *self._compute_pseudo_counts(state),
            np.full(2, _EPSILON, np.float32),
            *self.to_sparse(state, self._smooth_counts(state)),
        )


class MaximumLikelihood(ExpectationMaximization):
    """Relative frequencies. Rare and unseen words are replaced by their spelling class."""

    def __init__(
        self, structure: GrammarStructure, batches: Sequence[Batch], truncation: int
    ) -> None:
        super().__init__(structure, batches, truncation, smoothed=False)
        words, counts = self.backbone.entries[:, 1], self.backbone.outcome_counts
        is_rare = np.bincount(words, counts[self.num_rules :])[words] < _MIN_WORD_COUNT
        self.rare = self.num_rules + np.flatnonzero(is_rare)
        self.rare_groups = self.layout.group[self.rare]
        rare_counts = counts[self.rare]
        self.rare_shares = (
            rare_counts / np.bincount(self.rare_groups, rare_counts)[self.rare_groups]
        )

    def _sum_by_class(self, state: LearnerState) -> Floats:
        rows = state.counts.outcomes[self.rare]
        return sum_rows(self.rare_groups, rows, len(self.layout.group_symbol))

    def _smooth_counts(self, state: LearnerState) -> Tables:
        outcomes = state.counts.outcomes.copy()
        outcomes[self.rare] = (
            self._sum_by_class(state)[self.rare_groups] * self.rare_shares[:, None]
        )
        return state.counts._replace(outcomes=outcomes)

    def _compute_pseudo_counts(self, state: LearnerState) -> tuple[Floats, Floats]:
        """Negligible pseudo-counts, whose proportions define the emissions of unseen words."""
        layout, by_class = self.layout, self._sum_by_class(state)
        node_counts = sum_rows(layout.symbol, state.counts.outcomes, len(state.weights))
        by_symbol = sum_rows(layout.group_symbol, by_class, len(node_counts))
        by_symbol = np.where(by_symbol.any(axis=1, keepdims=True), by_symbol, node_counts)
        by_class = np.where(
            by_class.any(axis=1, keepdims=True), by_class, by_symbol[layout.group_symbol]
        )
        return (_EPSILON * by_class).astype(np.float32), (_EPSILON * by_symbol).astype(np.float32)
