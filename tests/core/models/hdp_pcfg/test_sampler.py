"""The Gibbs sampler against exact enumeration and Geweke's test."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln

from bnp_core.compilation.simd import pad_to_lanes
from bnp_core.models.hdp_pcfg import franchise, gibbs, hyperparameters
from bnp_core.models.hdp_pcfg.definition import binarize_treebank
from bnp_core.models.hdp_pcfg.layout import build_layout
from bnp_core.models.hdp_pcfg.sampler import GrammarSampler, SamplerState
from bnp_core.models.hdp_pcfg.treebank import Nodes
from core.models.hdp_pcfg.reference_implementation import parse_tree
from harness import check_enumeration, check_geweke, expect_mutation_detected


def compute_log_rising_factorial(start, steps):
    return gammaln(start + steps) - gammaln(start)


def compute_log_franchise(customers, concentration, log_base):
    """`customers` counts (restaurant, dish); `log_base` is given the same."""
    totals = Counter(restaurant for restaurant, _ in customers.elements())
    return sum(
        compute_log_rising_factorial(concentration(key[0]) * math.exp(log_base(*key)), count)
        for key, count in customers.items()
    ) - sum(
        compute_log_rising_factorial(concentration(restaurant), count)
        for restaurant, count in totals.items()
    )


def compute_stirling_number(customers, tables):
    return np.poly(-np.arange(customers))[::-1][tables]


def compute_log_joint(layout, nodes, prior, labels):
    """The log probability of labelled trees, for each total number of tables."""
    outcomes, pairs, unary = Counter(), Counter(), Counter()
    for node, (outcome, left, right) in enumerate(zip(*nodes[1:])):
        outcomes[(layout.symbol[outcome], labels[node]), outcome] += 1
        if right >= 0:
            pairs[outcome, labels[node], labels[left], labels[right]] += 1
        elif left >= 0:
            unary[(layout.contexts[outcome, 0], labels[node]), labels[left]] += 1

    def compute_log_outcome(owner, outcome):
        pseudo_counts = prior.pseudo_counts[layout.group[outcome], owner[1]] * layout.base[outcome]
        return math.log(pseudo_counts / prior.pseudo_totals[owner])

    def compute_log_child(owner, child):
        return math.log(prior.weights[layout.context_child[owner[0]], child])

    rule_counts = Counter(key[:2] for key in pairs.elements())
    fixed = compute_log_franchise(outcomes, prior.pseudo_totals.__getitem__, compute_log_outcome)
    fixed -= sum(
        compute_log_rising_factorial(prior.pair_concentration, count)
        for count in rule_counts.values()
    )
    terms = {}
    for tables in itertools.product(*(range(1, count + 1) for count in pairs.values())):
        children, term = unary.copy(), fixed
        for ((rule, x, *pair), count), table_count in zip(pairs.items(), tables):
            term += math.log(
                compute_stirling_number(count, table_count) * prior.pair_concentration**table_count
            )
            for context, child in zip(layout.contexts[rule], pair):
                children[(context, x), child] += table_count
        term += compute_log_franchise(
            children, lambda _: prior.child_concentration, compute_log_child
        )
        terms[sum(tables)] = np.logaddexp(term, terms.get(sum(tables), -np.inf))
    return terms


def check_trees(draws, active=(0, 1)):
    treebank = binarize_treebank(
        [parse_tree("(S (S (T a) (T a)) (T b))"), parse_tree("( (S (T a) (T a)))")]
    )
    layout, nodes = treebank.structure.layout, treebank.nodes
    width = pad_to_lanes(active[-1] + 1)
    hyper = hyperparameters.initialize_hyperparameters(layout, width)
    hyper.sizes[1:], hyper.concentrations[:] = active[-1] + 1, [0.9, 0.7]
    hyper.strengths[:, active] = [0.8, 2.0]
    prior = hyperparameters.build_prior(layout, hyper)
    prior.weights[1:] = 0  # only the `active` subsymbols are possible
    prior.weights[1:, active] = [0.6, 0.4]
    choices = [active if symbol else [0] for symbol in layout.symbol[nodes.outcome]]
    exact = {
        (labelling, tables): term
        for labelling in itertools.product(*choices)
        for tables, term in compute_log_joint(layout, nodes, prior, labelling).items()
    }
    counts, buffers = (
        franchise.allocate_counts(layout, nodes, width),
        gibbs.allocate_buffers(nodes, width),
    )
    labels, seats = (
        np.array([choice[0] for choice in choices], np.uint8),
        np.full(len(choices), -1, np.int32),
    )

    def draw(rng):
        franchise.clear_counts(counts, seats)
        franchise.count_nodes(rng, layout, nodes, prior, counts, labels, seats, 0, len(labels), 1)
        gibbs.resample_trees(rng, layout, nodes, prior, counts, labels, seats, buffers, True)
        seats[:] = franchise.renumber_seats(counts, seats)
        return tuple(labels.tolist()), int(seats.max()) + 1

    check_enumeration(exact, draw, draws)


def test_labels_follow_the_exact_posterior():
    check_trees(40_000)


def test_labels_follow_the_exact_posterior_across_simd_blocks():
    check_trees(40_000, active=(3, 17))
    original = "load_vector(prior.weights, child_symbol * width + lane)"
    with expect_mutation_detected(gibbs._compute_inside, original, original.replace(" + lane", "")):
        check_trees(4_000, active=(3, 17))


@pytest.mark.parametrize(
    ("function", "original", "mutated"),
    [
        (
            gibbs.resample_trees,
            "new_log_ratio - old_log_ratio > -rng.standard_exponential()",
            "True",
        ),
        (
            franchise.count_nodes,
            "rng.random() * (seated_count + new_table_weight)",
            "seated_count + new_table_weight",
        ),
    ],
)
def test_a_missing_test_or_a_wrong_seating_is_caught(function, original, mutated):
    with expect_mutation_detected(function, original, mutated):
        check_trees(12_000)


# ROOT → S; S → T T or T; T → a, b or c, which fall into two spelling classes.
BACKBONE = binarize_treebank(
    [parse_tree("(S (T a) (T b))"), parse_tree("( (T c))"), parse_tree("(S (T c) (U c))")]
).structure.backbone
LAYOUT = build_layout(BACKBONE, ["one", "one", "two"])
TREES = 6


def draw_hyperparameters(rng):
    hyper = hyperparameters.initialize_hyperparameters(LAYOUT, 16)
    hyper.sizes[1:] = 3
    for symbol, size in enumerate(hyper.sizes):
        hyper.stick_concentrations[symbol] = hyperparameters.STICK_PRIOR.draw(rng)
        sticks = np.append(rng.beta(1, hyper.stick_concentrations[symbol], size - 1), 1)
        hyper.weights[symbol, :size] = sticks * np.cumprod(np.append(1, 1 - sticks[:-1]))
        hyper.strength_rates[symbol] = hyperparameters.RATE_PRIOR.draw(rng)
        hyper.strengths[symbol] = rng.exponential(1 / hyper.strength_rates[symbol], 16)
    hyper.affinities[:] = rng.exponential(1, hyper.affinities.shape)
    hyper.concentrations[:] = [hyperparameters.CONCENTRATION_PRIOR.draw(rng) for _ in range(2)]
    return hyper


def draw_trees(rng, hyper):
    """The generative process as Chinese restaurants. Returns nodes, and their state."""
    served, rows, num_tables = {}, [], itertools.count()

    def draw_dish(restaurant, concentration, draw_new_dish):
        earlier = served.setdefault(restaurant, [])
        position = rng.random() * (len(earlier) + concentration)
        earlier.append(earlier[int(position)] if position < len(earlier) else draw_new_dish())
        return earlier[-1]

    def draw_index(weights):
        return int(np.searchsorted(np.cumsum(weights), rng.random() * weights.sum()))

    def draw_child(context, x):
        weights = hyper.weights[LAYOUT.context_child[context]]
        return draw_dish(("λ", context, x), hyper.concentrations[0], lambda: draw_index(weights))

    def draw_subtree(symbol, x):
        pseudo_counts = hyper.strengths[symbol, x] * hyper.affinities[LAYOUT.group, x] * LAYOUT.base
        pseudo_counts *= LAYOUT.symbol == symbol
        outcome = draw_dish(
            ("π", symbol, x), pseudo_counts.sum(), lambda: draw_index(pseudo_counts)
        )
        rows.append(row := [outcome, -1, -1, x, -1])
        if outcome < len(BACKBONE.rules):
            left, right = LAYOUT.contexts[outcome]
            if right < 0:
                child_labels = [draw_child(left, x)]
            else:
                *child_labels, row[4] = draw_dish(
                    ("φ", outcome, x),
                    hyper.concentrations[1],
                    lambda: (draw_child(left, x), draw_child(right, x), next(num_tables)),
                )
            for side, y in enumerate(child_labels, 1):
                row[side] = len(rows)
                draw_subtree(BACKBONE.rules[outcome, side], y)

    offsets = [0]
    for _ in range(TREES):
        draw_subtree(0, 0)
        offsets.append(len(rows))
    *columns, labels, seats = np.array(rows, np.int32).T.copy()
    nodes = Nodes(np.array(offsets, np.int32), *columns)
    return nodes, SamplerState(labels.astype(np.uint8), seats, hyper, rounds=99)  # no search


def check_whole_sweep(chains, steps):
    def advance(joint_draw, rng):
        nodes, state = joint_draw
        GrammarSampler(LAYOUT, nodes, 3).step(state, rng)
        return draw_trees(rng, state.hyper)

    def compute_statistics(joint_draw):
        nodes, state = joint_draw
        hyper, tag = state.hyper, BACKBONE.num_phrases
        return {
            "α_child": hyper.concentrations[0],
            "α_pair": hyper.concentrations[1],
            "γ": hyper.stick_concentrations[tag],
            "first β": hyper.weights[tag, 0],
            "last β": hyper.weights[tag, 2],
            "m": hyper.strengths[tag, 2],
            "rate of m": hyper.strength_rates[tag],
            "g": hyper.affinities[LAYOUT.group[-1], 2],
            "words": len(set(nodes.outcome)),
            "labels": len(set(state.labels)),
        }

    check_geweke(
        lambda rng: draw_trees(rng, draw_hyperparameters(rng)),
        advance,
        compute_statistics,
        chains,
        steps,
    )


def test_the_whole_sweep_keeps_the_joint_distribution():
    check_whole_sweep(300, 15)


@pytest.mark.parametrize(
    ("function", "original", "mutated"),
    [
        (hyperparameters._resample_sticks, "tail_count -= tables[symbol, x]", "pass"),
        (hyperparameters._resample_pseudo_counts, "1.0 + tables[group, x]", "1.0"),
        (hyperparameters._resample_pseudo_counts, "RATE_PRIOR.shape + size", "RATE_PRIOR.shape"),
        (hyperparameters.resample_hyperparameters, "int(tables)", "len(customers)"),
    ],
)
def test_a_wrong_hyperparameter_move_is_caught(function, original, mutated):
    with expect_mutation_detected(function, original, mutated):
        check_whole_sweep(100, 10)
