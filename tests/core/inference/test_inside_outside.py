"""The chart, the forest and the refined pass against a list of every tree."""

from collections import Counter

import numpy as np
import pytest

from bnp_core.inference.chains import Schedule
from bnp_core.inference.chart import build_chart_grammar, build_pruned_forest
from bnp_core.inference.forest import LEAF, find_best_tree, prune_forest
from bnp_core.inference.inside_outside import run_inside_outside
from bnp_core.models.hdp_pcfg.definition import (
    binarize_treebank,
    build_grammar_sampler,
    fit_grammar,
)
from bnp_core.models.hdp_pcfg.grammar import assemble_rules, build_refined_grammar
from core.models.hdp_pcfg.reference_implementation import (
    enumerate_derivations,
    list_anchored_rules,
    parse_tree,
)

TREEBANK = binarize_treebank(
    [
        parse_tree("(S (NP (N a)) (VP (V b) (NP (N a) (N c)) (NP (N b))))"),
        parse_tree("(S (VP (V a) (NP (NP (N c)) (VP (V b)))))"),
        parse_tree("(S (NP (N a) (N a) (N c)) (VP (V c)))"),
    ]
)
BACKBONE, LAYOUT = TREEBANK.structure.backbone, TREEBANK.structure.layout
PROBABILITIES = BACKBONE.outcome_probabilities[: len(BACKBONE.rules)]
CHART = build_chart_grammar(
    BACKBONE.rules, PROBABILITIES, BACKBONE.num_phrases, len(BACKBONE.labels)
)
SCORES = np.random.default_rng(0).random((5, BACKBONE.num_tags))
TREES = list(enumerate_derivations(BACKBONE, SCORES, 0, 0, len(SCORES)))
ROOT = np.zeros(1, np.int64)


def list_anchored_edges(forest):
    items = np.repeat(np.arange(len(forest.symbol)), np.diff(forest.first_edge))
    return list(zip(forest.rule, forest.start[items], forest.end[items], forest.end[forest.left]))


def compute_exact_posteriors(compute_weight):
    weights = np.array([compute_weight(derivation) for derivation in TREES])
    actual = Counter()
    for derivation, weight in zip(TREES, weights / weights.sum()):
        actual.update(dict.fromkeys(list_anchored_rules(derivation), weight))
    return actual, weights.sum()


def compute_unrefined_weight(derivation):
    symbol, start, _, rule, children = derivation
    if not children:
        return SCORES[start, symbol - BACKBONE.num_phrases]
    return PROBABILITIES[rule] * np.prod([compute_unrefined_weight(child) for child in children])


def test_the_chart_keeps_every_edge_and_then_only_likely_ones():
    exact, _ = compute_exact_posteriors(compute_unrefined_weight)
    assert len(TREES) > 40
    assert {
        key for key in list_anchored_edges(build_pruned_forest(CHART, SCORES, 0.0)) if key[0] >= 0
    } == set(exact)
    kept = {
        key for key in list_anchored_edges(build_pruned_forest(CHART, SCORES, 0.01)) if key[0] >= 0
    }
    assert {key for key, probability in exact.items() if probability > 0.05} <= kept < set(exact)


def test_the_chart_obeys_forbidden_spans_and_returns_none_without_a_parse():
    allowed = np.ones((6, 6), bool)
    allowed[1, 4] = False
    forest = build_pruned_forest(CHART, SCORES, 0.0, allowed)
    assert (1, 4) not in set(zip(forest.start, forest.end))
    assert build_pruned_forest(CHART, SCORES * [1, 0], 0.0) is None  # no verb


@pytest.mark.parametrize("size", [3, 20])
def test_refined_posteriors_are_those_of_every_tree_summed(size):
    rng, width = np.random.default_rng(1), 16 if size < 16 else 32
    sizes = np.array([1] + [size] * (len(BACKBONE.labels) - 1), np.int32)
    is_active = np.arange(width) < sizes[:, None]
    parents = is_active[BACKBONE.rules[:, 0]]
    smooth = rng.random(parents.shape) * parents
    children = rng.random((len(LAYOUT.context_child), width, width)) ** 4 * is_active[1][:, None]
    pairs = rng.random((len(parents), width, width, width)) ** 8 * parents[:, None, None]
    stored = np.outer(is_active[1], is_active[1]) & (rng.random(pairs.shape[:3]) < 0.3)
    stored[BACKBONE.rules[:, 2] < 0] = False
    rules = assemble_rules(LAYOUT, sizes, smooth, children, np.flatnonzero(stored), pairs[stored])
    pairs[~stored] = 0
    emissions = (rng.random((*SCORES.shape, width)) * is_active[1]).astype(np.float32)

    def compute_inside(derivation):
        symbol, start, _, rule, subtrees = derivation
        if not subtrees:
            return emissions[start, symbol - BACKBONE.num_phrases].astype(float)
        vectors = [compute_inside(child) for child in subtrees]
        sides = [item @ children[context] for item, context in zip(vectors, LAYOUT.contexts[rule])]
        seated = np.einsum("y,z,yzx", vectors[0], vectors[-1], pairs[rule])
        return smooth[rule] * np.prod(sides, axis=0) + seated

    exact, likelihood = compute_exact_posteriors(lambda item: compute_inside(item)[0])
    forest = build_pruned_forest(CHART, SCORES, 0.0)
    leaves = np.flatnonzero(forest.rule[forest.first_edge[:-1]] == LEAF)
    leaves = emissions[forest.start[leaves], forest.symbol[leaves] - BACKBONE.num_phrases]
    messages = run_inside_outside(forest, rules, leaves, ROOT)
    actual = {
        key: p for key, p in zip(list_anchored_edges(forest), messages.posteriors) if key[0] >= 0
    }
    assert actual == pytest.approx(exact, abs=1e-5)
    assert messages.log_scales[0] == pytest.approx(np.log(likelihood), abs=1e-4)


def test_the_best_tree_is_the_best_of_all_and_pruning_leaves_one():
    forest = build_pruned_forest(CHART, SCORES, 0.0)
    scores = np.random.default_rng(2).normal(size=len(forest.rule)) * (forest.rule >= 0)
    by_rule = dict(zip(list_anchored_edges(forest), scores))
    highest = max(sum(by_rule[key] for key in list_anchored_rules(tree)) for tree in TREES)
    best, kept = find_best_tree(forest, scores)
    assert scores[kept].sum() == pytest.approx(highest)
    for tree in (best, prune_forest(forest, scores, 99.0)[0]):
        assert sorted(tree.start[tree.rule == LEAF]) == list(range(len(SCORES)))


@pytest.mark.parametrize("method", ["gibbs", "mean-field"])
def test_a_fitted_subsymbols_rules_sum_to_one(method):
    grammar = fit_grammar(build_grammar_sampler(TREEBANK, 3, method), Schedule(6, 30), 0)
    (sizes, row_ranges, _, weights), _ = build_refined_grammar(BACKBONE, LAYOUT, grammar, 0.1)
    totals = np.zeros((len(sizes), weights.shape[1]))
    for rule, ranges in enumerate(row_ranges):
        left, right, pairs = (
            weights[start_row : start_row + size].sum(axis=0)
            for start_row, size in ranges.reshape(3, 2)
        )
        totals[BACKBONE.rules[rule, 0]] += (
            weights[rule] * left * (right if ranges[3] else 1) + pairs
        )
    for symbol in set(BACKBONE.rules[:, 0]):
        assert totals[symbol, : sizes[symbol]] == pytest.approx(1, abs=1e-3)
