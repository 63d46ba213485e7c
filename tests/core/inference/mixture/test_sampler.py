import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from bnp_core.families import collapsed_gaussian, gaussian_hyperprior
from bnp_core.families.base import Family
from bnp_core.families.gaussian import GaussianFamily, build_block_prior
from bnp_core.families.poisson import PoissonFamily
from bnp_core.families.standardizer import Standardizer
from bnp_core.families.student_t import StudentTFamily
from bnp_core.inference.consensus import relabel_by_first_occurrence
from bnp_core.inference.mixture import label_moves, sampler, split_merge
from bnp_core.processes import partitions
from harness import check_enumeration, check_geweke, expect_mutation_detected

DATA = np.array([[-0.9, -0.6], [-0.5, -1.0], [0.2, 0.3], [1.1, 0.4], [0.7, 1.2]])
COUNTS = np.array([[0.0], [1], [3], [6], [8]])
IDENTITY = Standardizer(np.zeros(2), np.ones(2))
PRIORS = {
    "full": build_block_prior(0.3, np.array([[[0.5, 0.2], [0.2, 0.8]]])),
    "diagonal": build_block_prior(0.3, np.array([[[0.5]], [[0.8]]])),
}


@dataclass(frozen=True)
class MetropolisFamily(Family):
    """Unit-variance Gaussians with N(0, 1) means, moved by Metropolis steps: not conjugate."""

    def draw_parameters(self, rng, rows, labels, component_count, previous):
        proposal = rng.normal(size=(component_count, rows.shape[1]))
        if previous is None:
            return proposal
        ratios = self.compute_log_likelihoods(rows, proposal)
        ratios -= self.compute_log_likelihoods(rows, previous)
        log_ratios = np.bincount(labels, ratios[np.arange(len(rows)), labels], component_count)
        is_accepted = log_ratios >= -rng.exponential(size=component_count)
        return np.where(is_accepted[:, None], proposal, previous)

    def compute_log_likelihoods(self, rows, parameters):
        return -0.5 * np.nansum((rows[:, None] - parameters) ** 2, axis=2)

    def draw_observations(self, rng, parameters, labels):
        return rng.normal(parameters[labels])


def enumerate_partitions(size):
    if not size:
        return [()]
    prefixes = enumerate_partitions(size - 1)
    return [(*prefix, label) for prefix in prefixes for label in range(len(set(prefix)) + 1)]


def compute_reference_predictive(family_name, row, members):
    if family_name == "poisson":
        rate = 1 / 3 + len(members)
        return stats.nbinom.logpmf(COUNTS[row, 0], 1 + COUNTS[members].sum(), rate / (rate + 1))
    prior, total = PRIORS[family_name], 0.0
    for block, scale in zip(np.split(DATA, len(prior.scale), axis=1), prior.scale):
        values, kappa, degrees = block[members], prior.strength + len(members), 3 + len(members)
        mean = values.sum(axis=0) / kappa
        scatter = scale + values.T @ values - kappa * np.outer(mean, mean)
        shape = scatter * (kappa + 1) / (kappa * degrees)
        total += stats.multivariate_t.logpdf(block[row], mean, shape, degrees)
    return total


def compute_exact_posterior(family_name, discount, strength):
    """Row by row, from the restaurant's rule and scipy's predictive distributions."""
    log_weights = {}
    for labels in enumerate_partitions(len(DATA)):
        total = 0.0
        for row, label in enumerate(labels):
            members = [other for other in range(row) if labels[other] == label]
            new_weight = strength + discount * len(set(labels[:row]))
            weight = len(members) - discount if members else new_weight
            total += math.log(weight) if weight > 1e-9 else -math.inf
            total += compute_reference_predictive(family_name, row, members)
        log_weights[labels] = total
    return log_weights


def check_move(move, family_name="full", discount=0.3, strength=0.8):
    if family_name == "poisson":
        family, data = PoissonFamily(mean=3.0, shape=1.0), COUNTS
    else:
        family, data = GaussianFamily(family_name, PRIORS[family_name], IDENTITY), DATA
    model = sampler.MixtureSampler(family, family.prepare_rows(data), partitions.PartitionPrior())
    model.blocked = True
    initial_rng = np.random.default_rng(1)
    state, rows = model.create_state(initial_rng, np.arange(5) % 2, None, discount, strength)

    def draw_partition(rng):
        if move == "collapsed":
            model._reseat_collapsed(state, rng, rows, 5)
        elif move == "blocked pass":
            model.run_pass(state, rng)
        elif move == "split-merge":
            model._split_or_merge(state, rng, rows, rng.permutation(5)[:2])
        else:
            (model._redraw_labels if move == "blocked" else model._reseat_with_auxiliaries)(
                state, rng
            )
            model._draw_parameters(state, rng, model._condition_family(state, rng, None))
        return tuple(relabel_by_first_occurrence(state.labels).tolist())

    exact = compute_exact_posterior(family_name, discount, strength)
    if move == "blocked":  # it conditions on the number of components
        exact = {labels: value for labels, value in exact.items() if max(labels) == 1}
    check_enumeration(exact, draw_partition, 4000)


@pytest.mark.parametrize(
    ("move", "family_name", "discount"),
    [
        ("collapsed", "full", 0.3),
        ("collapsed", "diagonal", -0.8 / 3),
        ("split-merge", "full", 0.3),
        ("split-merge", "diagonal", -0.8 / 3),
        ("split-merge", "poisson", 0.3),
        ("auxiliary", "poisson", 0.3),
        ("auxiliary", "poisson", -0.8 / 3),
        ("blocked", "full", 0.5),
    ],
)
def test_each_move_matches_enumeration(move, family_name, discount):
    check_move(move, family_name, discount)


@pytest.mark.parametrize(
    ("arguments", "function", "original", "mutation"),
    [
        (["collapsed"], collapsed_gaussian.reseat_rows, "sizes[slot] - discount", "sizes[slot]"),
        (["split-merge"], split_merge.split_or_merge, " + allocate_members()[2]", ""),
        (["split-merge", "poisson"], split_merge._allocate_from_launch, "-float(", "0 * float("),
        (["auxiliary", "poisson"], label_moves.reseat_with_auxiliaries, "size - discount", "size"),
        (
            ["blocked", "full", 0.5],
            sampler.MixtureSampler._draw_parameters,
            "state.sizes - state.discount",
            "state.sizes + 1",
        ),
    ],
)
def test_a_mutation_of_a_move_is_detected(arguments, function, original, mutation):
    with expect_mutation_detected(function, original, mutation):
        check_move(*arguments)


def check_pass(family, kind="dirichlet_process", blocked=False):
    prior, row_count = partitions.PartitionPrior(kind, 3), 6

    def draw_rows(rng, labels, parameters):
        rows = family.draw_observations(rng, parameters, labels)
        rows[0, 1] = np.nan
        return rows

    def draw_joint(rng):
        strength = prior.strength.draw(rng)
        discount, labels = prior.compute_discount(strength, rng.random()), np.zeros(1, int)
        for _ in range(row_count - 1):
            sizes = np.bincount(labels)
            weights = np.append(sizes - discount, max(strength + discount * len(sizes), 0))
            labels = np.append(labels, rng.multinomial(1, weights / weights.sum()).argmax())
        parameters = family.draw_parameters(rng, DATA[:0], labels[:0], labels.max() + 1, None)
        return draw_rows(rng, labels, parameters), labels, parameters, discount, strength

    def advance(sample, rng):
        model = sampler.MixtureSampler(family, draw_rows(rng, *sample[1:3]), prior, blocked)
        state, _ = model.create_state(rng, *sample[1:])
        model.run_pass(state, rng)
        return model.rows, state.labels, state.parameters, state.discount, state.strength

    def compute_statistics(sample):
        rows, labels, parameters, discount, strength = sample
        values = {
            "components": len(set(labels)),
            "largest size": np.bincount(labels).max(),
            "first two together": labels[0] == labels[1],
            "strength": strength,
            "difference": abs(rows[0, 0] - rows[1, 0]),
            "second column": abs(rows[1, 1]),
            "difference if together": abs(rows[0, 0] - rows[1, 0]) * (labels[0] == labels[1]),
            "log likelihood": family.compute_log_likelihoods(rows, parameters)[
                range(6), labels
            ].sum(),
        } | ({"discount": discount} if discount else {})
        if isinstance(family, GaussianFamily):
            scale = parameters.prior.scale
            values |= {"κ": parameters.prior.strength, "Ψ": scale.flat[0], "Ψ'": scale.flat[1]}
            values["degrees"] = parameters.prior.degrees
        return values

    check_geweke(draw_joint, advance, compute_statistics, chains=150, steps=8)


GAUSSIAN = GaussianFamily(standardizer=IDENTITY)


@pytest.mark.parametrize(
    ("family", "kind", "blocked"),
    [
        (GAUSSIAN, "dirichlet_process", False),
        (GaussianFamily("diagonal", standardizer=IDENTITY), "pitman_yor", True),
        (GAUSSIAN, "finite", True),
        (StudentTFamily(standardizer=IDENTITY), "dirichlet_process", True),
        (MetropolisFamily(), "pitman_yor", False),
    ],
)
def test_a_pass_preserves_the_joint_distribution(family, kind, blocked):
    check_pass(family, kind, blocked)


@pytest.mark.parametrize(
    ("function", "original", "mutation"),
    [
        (gaussian_hyperprior.resample_prior, "means.size / 2", "means.size"),
        (gaussian_hyperprior.resample_prior, "+ pooling * log_determinant", "- 3 * log_pooling"),
        (partitions.PartitionPrior.resample, " + self.strength.log_density(value)", " - value / 4"),
    ],
)
def test_a_mutation_of_a_pass_is_detected(function, original, mutation):
    with expect_mutation_detected(function, original, mutation):
        check_pass(GAUSSIAN)


def test_the_large_table_path_matches_enumeration(monkeypatch):
    """Five rows take the path of 100,000: random subsets, chunks and running statistics."""
    for name, value in {"_MIN_BLOCKED_ROWS": 3, "_COLLAPSED_ROWS": 1, "_CHUNK_ROWS": 2}.items():
        monkeypatch.setattr(sampler, name, value)
    monkeypatch.setattr(sampler, "_SPLIT_MERGE_PROPOSALS", 1)
    monkeypatch.setattr(partitions.PartitionPrior, "resample", lambda *arguments: arguments[3:])
    check_move("blocked pass")
    with expect_mutation_detected(label_moves.redraw_labels, "[position]", "[0] * 0"):
        check_move("blocked pass")


def test_running_statistics_equal_recomputed_ones_above_the_collapsed_limit():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(3 * sampler.MAX_COLLAPSED_ROWS, 2)) * 0.3
    rows += rng.integers(-1, 2, size=(len(rows), 1))
    model = sampler.MixtureSampler(GAUSSIAN, rows, partitions.PartitionPrior())
    state = model.start(rng)
    for _ in range(20):
        model.step(state, rng)
    expected = state.conjugate_family.compute_statistics(rows, state.labels, len(state.sizes))
    np.testing.assert_allclose(state.statistics, expected, atol=1e-8)
    np.testing.assert_array_equal(state.sizes, np.bincount(state.labels))
    assert (state.sizes > 600).sum() == 3
