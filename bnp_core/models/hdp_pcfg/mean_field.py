"""Structured mean-field inference for the HDP-PCFG, as in Liang et al. (2007, section 2.5).

It fits the paper's own model: φ ~ DP(α, β[B] ⊗ β[C]) with no λ between, and fixed concentrations.
q(subsymbols) is a PCFG with weights exp E[log φ], q(φ) is Dirichlet, and β is a point estimate.
The greedy merges of subsymbols at the end are an addition to the paper's method.
"""

from itertools import combinations

import numpy as np
from scipy.special import digamma, gammaln

from bnp_core.arrays import Floats
from bnp_core.models.hdp_pcfg.expectations import ExpectationLearner, LearnerState, Tables
from bnp_core.models.hdp_pcfg.grammar import Grammar, sum_rows

# For each rule or word of a subsymbol, and α; both are tuned on held-out trees.
_PSEUDO_COUNT, _CONCENTRATION = 0.3, 6.0
# Keeps float32 products of weights above zero.
_MIN_WEIGHT = 1e-9
# A merge is judged after this many iterations. The trials visit at most this many nodes in total.
_TRIAL_ITERATIONS, _TRIAL_NODE_BUDGET = 2, 1_000_000


class MeanField(ExpectationLearner):
    """Coordinate ascent on the evidence lower bound (ELBO)."""

    def compute_weights(self, state: LearnerState) -> Tables:
        layout, (outcomes, children, pairs) = self.layout, state.counts
        state.weights = self._optimize_top_level_weights(state)
        mask, alpha = self.get_active_mask(state), _CONCENTRATION
        outcomes = outcomes + _PSEUDO_COUNT
        totals = sum_rows(layout.symbol, outcomes, len(mask))[layout.symbol]
        child_priors, pair_priors = self._compute_priors(state)
        return Tables(
            _compute_exp_expected_log(outcomes, totals) * mask[layout.symbol],
            _compute_exp_expected_log(
                children + child_priors, children.sum(axis=1, keepdims=True) + alpha
            ),
            _compute_exp_expected_log(
                pairs + pair_priors, self.sum_pairs_by_rule(state, pairs) + alpha
            ),
        )

    def _compute_priors(self, state: LearnerState) -> tuple[Floats, Floats]:
        """αβ for unary rules' children, and αβ ⊗ β for the rows of pairs."""
        rule, y, z = np.unravel_index(state.rows, (self.num_rules, self.width, self.width))
        (_, left, right), weights = self.backbone.rules[rule].T, state.weights
        child_priors = _CONCENTRATION * weights[self.layout.context_child][:, :, None]
        return child_priors, _CONCENTRATION * (weights[left, y] * weights[right, z])[:, None]

    def _optimize_top_level_weights(self, state: LearnerState) -> Floats:
        """A fixed-point step on the bound: under GEM(1), β is the share of expected tables."""
        _, children, pairs = state.counts
        tables = np.zeros(state.weights.shape)
        child_priors, pair_priors = self._compute_priors(state)
        child_tables = _compute_expected_tables(children, child_priors).sum(axis=2)
        np.add.at(tables, self.layout.context_child, child_tables)
        rule, y, z = np.unravel_index(state.rows, (self.num_rules, self.width, self.width))
        pair_tables = _compute_expected_tables(pairs, pair_priors).sum(axis=1)
        for symbols, subsymbols in zip(self.backbone.rules[rule, 1:].T, (y, z)):
            np.add.at(tables, (symbols, subsymbols), pair_tables)
        tables = (tables + 1e-6) * self.get_active_mask(state)
        weights: Floats = (tables / tables.sum(axis=1, keepdims=True)).astype(np.float32)
        return weights

    def iterate_with_elbo(self, state: LearnerState) -> tuple[LearnerState, float]:
        """Return the next state, and the ELBO of the q(φ) of `state` under its optimal q(trees)."""
        weights, (outcomes, children, pairs) = self.compute_weights(state), state.counts
        symbols, rules = self.layout.symbol, state.rows // self.width**2
        outcome_totals = sum_rows(symbols, outcomes, len(state.weights))
        # -KL(q(φ) ‖ p(φ)) is the Dirichlet-multinomial evidence less the counts' log weights.
        elbo = -_sum_log_rising(outcome_totals, _PSEUDO_COUNT * np.bincount(symbols)[:, None])
        for totals in (children.sum(axis=1), sum_rows(rules, pairs, self.num_rules)):
            elbo -= _sum_log_rising(totals, _CONCENTRATION)
        priors: list[Floats | float] = [_PSEUDO_COUNT, *self._compute_priors(state)]
        for counts, prior, weight in zip(state.counts, priors, weights):
            log_weights = np.log(np.maximum(weight, _MIN_WEIGHT), dtype=float)
            elbo += _sum_log_rising(counts, prior) - float((counts * log_weights).sum())
        state = self.compute_expectations(state, weights)
        return state, elbo + state.log_normalizer

    def merge_subsymbols(self, state: LearnerState) -> LearnerState:
        """Greedily merge pairs of subsymbols, most similar first, where that raises the ELBO.

        Coordinate ascent alone stays in local optima that split one true subsymbol in two.
        """

        def run_trial(state: LearnerState) -> tuple[LearnerState, float]:
            for _ in range(_TRIAL_ITERATIONS - 1):
                state = self.compute_expectations(state, self.compute_weights(state))
            return self.iterate_with_elbo(state)

        rejected: set[tuple[int, int, int]] = set()
        state, elbo = run_trial(state)
        for _ in range(_TRIAL_NODE_BUDGET // int(self.backbone.outcome_counts.sum())):
            candidates = [pair for pair in self._rank_merges(state) if pair not in rejected]
            if not candidates:
                break
            merged, merged_elbo = run_trial(self._merge_pair(state, *candidates[0]))
            # The unmerged state gets as many iterations, so that only the merge is credited.
            if merged_elbo > elbo:
                state, elbo = run_trial(state)
            if merged_elbo > elbo:
                state, elbo = merged, merged_elbo
                rejected.clear()
            else:
                rejected.add(candidates[0])
        return state

    def _rank_merges(self, state: LearnerState) -> list[tuple[int, int, int]]:
        """List (symbol, x, y) by descending Bhattacharyya coefficient of their outcomes."""
        similarities = {}
        for symbol in range(1, len(state.weights)):
            counts = state.counts.outcomes[self.layout.symbol == symbol]
            totals = counts.sum(axis=0)
            roots = np.sqrt(counts / np.maximum(totals, 1))
            gram = roots.T @ roots
            for x, y in combinations(np.flatnonzero(totals >= 1).tolist(), 2):
                similarities[symbol, x, y] = gram[x, y]
        return sorted(similarities, key=similarities.__getitem__, reverse=True)

    def _merge_pair(self, state: LearnerState, symbol: int, x: int, y: int) -> LearnerState:
        """Move the counts of the subsymbol y of `symbol` to x."""
        layout, shape = self.layout, (self.num_rules, self.width, self.width)
        rules, *child_labels = np.unravel_index(state.rows, shape)
        for child_symbols, labels in zip(self.backbone.rules[rules, 1:].T, child_labels):
            labels[(child_symbols == symbol) & (labels == y)] = x
        rows, row_ids = np.unique(
            np.ravel_multi_index((rules, *child_labels), shape), return_inverse=True
        )
        pairs = sum_rows(row_ids, state.counts.pairs, len(rows)).astype(np.float32)
        outcomes, children = state.counts.outcomes.copy(), state.counts.children.copy()
        weights, is_parent = state.weights.copy(), layout.symbol == symbol
        for table, selection in (
            (outcomes, is_parent),
            (pairs, is_parent[rows // self.width**2]),
            (children, np.unique(layout.contexts[is_parent[: self.num_rules], 0])),
            (children.swapaxes(1, 2), layout.context_child == symbol),
            (weights, [symbol]),
        ):
            table[selection, ..., x] += table[selection, ..., y]
            table[selection, ..., y] = 0
        return LearnerState(state.size, Tables(outcomes, children, pairs), rows, weights)

    def build_grammar(self, state: LearnerState) -> Grammar:
        """The mean of q(φ), which parses better than the weights do."""
        layout, mask = self.layout, self.get_active_mask(state)
        # `Grammar` spreads a pseudo-count over a symbol's outcomes.
        strengths = (_PSEUDO_COUNT * np.bincount(layout.symbol)[:, None] * mask).astype(np.float32)
        concentrations = np.full(2, _CONCENTRATION, np.float32)
        return Grammar(
            self.get_sizes(state),
            state.weights,
            strengths[layout.group_symbol],
            strengths,
            concentrations,
            *self.to_sparse(state, state.counts),
        )


def _sum_log_rising(counts: Floats, priors: Floats | float) -> float:
    """Sum log Γ(prior + count) / Γ(prior) over the nonzero counts."""
    is_nonzero = counts > 0
    starts = np.broadcast_to(priors, counts.shape)[is_nonzero].astype(float) + 1e-30
    return float((gammaln(starts + counts[is_nonzero]) - gammaln(starts)).sum())


def _compute_exp_expected_log(parameters: Floats, totals: Floats) -> Floats:
    weights = np.full(parameters.shape, _MIN_WEIGHT, np.float32)
    is_large = parameters > 0.04  # below this, exp(digamma) is under `_MIN_WEIGHT`
    weights[is_large] = np.exp(
        digamma(parameters[is_large]) - digamma(np.broadcast_to(totals, is_large.shape)[is_large])
    )
    return np.maximum(weights, _MIN_WEIGHT)


def _compute_expected_tables(counts: Floats, priors: Floats) -> Floats:
    tables, observed = np.zeros(counts.shape), counts > 1e-3
    prior = np.broadcast_to(priors, counts.shape)[observed].astype(float) + 1e-12
    # The expected table count cannot exceed the expected customer count.
    tables[observed] = np.minimum(
        prior * (digamma(counts[observed] + prior) - digamma(prior)), counts[observed]
    )
    return tables
