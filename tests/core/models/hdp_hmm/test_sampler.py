"""Every move of the HDP-HMM leaves its posterior invariant."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from bnp_core.families.categorical import CategoricalFamily
from bnp_core.families.gaussian import GaussianFamily, build_block_prior
from bnp_core.families.standardizer import Standardizer
from bnp_core.families.student_t import StudentTFamily
from bnp_core.models.hdp_hmm.correlated_noise import CorrelatedNoiseFamily
from bnp_core.models.hdp_hmm.sampler import HdpHmmSampler, HmmState
from bnp_core.models.hdp_hmm.split_merge import SplitMerge
from bnp_core.processes import sticky
from bnp_core.processes.dirichlet import GammaPrior
from harness import check_enumeration, check_geweke, expect_mutation_detected

BOUNDS, STATES = np.array([0, 7, 10]), 3
FAMILY = CategoricalFamily((0, 1))
STUDENT_T = StudentTFamily(
    prior=build_block_prior(0.5, np.ones((1, 1, 1))),
    standardizer=Standardizer(np.zeros(1), np.ones(1)),
)
CORRELATED = CorrelatedNoiseFamily(STUDENT_T, np.array([0.7]))


def draw_dirichlet(rng, shapes):
    logs = np.log(rng.gamma(shapes + 1)) + np.log(rng.random(shapes.shape)) / shapes
    return np.maximum(np.exp(logs - logsumexp(logs, axis=-1, keepdims=True)), 1e-200)


def check_sweep(stickiness=(2.0, 2.0), proposals=0, family=FAMILY, chains=300):
    prior = sticky.StickyPrior(GammaPrior(4.0, 1.0), GammaPrior(3.0, 1.0), stickiness)

    def draw_rows(rng, state):
        paths = np.split(state.labels, BOUNDS[1:-1])
        sequences = [family.draw_observations(rng, state.parameters, path) for path in paths]
        return np.concatenate(list(map(family.prepare_rows, sequences)))

    def draw_joint(rng):
        concentration, top_concentration = (
            prior.concentration.draw(rng),
            prior.top_concentration.draw(rng),
        )
        rho = rng.beta(*stickiness) if stickiness else 0.0
        weights = draw_dirichlet(rng, np.full(STATES, top_concentration / STATES))
        rows = draw_dirichlet(rng, concentration * ((1 - rho) * weights + rho * np.eye(STATES)))
        labels = []
        for step in (step for length in np.diff(BOUNDS) for step in range(length)):
            probabilities = rows[labels[-1]] if step else weights
            labels.append(np.searchsorted(probabilities.cumsum(), rng.random()))
        dynamics = sticky.Dynamics(concentration, top_concentration, rho, weights, rows)
        no_rows = family.prepare_rows(np.zeros((1, 1)))[:0]
        parameters = family.draw_parameters(rng, no_rows, np.zeros(0, int), STATES, None)
        state = HmmState(np.array(labels), dynamics, parameters)
        return state, draw_rows(rng, state)

    def advance(joint, rng):
        sampler = HdpHmmSampler(family, joint[1], BOUNDS, prior, STATES, proposals=proposals)
        state = sampler.step(joint[0], rng)
        return state, draw_rows(rng, state)

    def compute_statistics(joint):
        (state, rows), dynamics = joint, joint[0].dynamics
        log_likelihoods = family.compute_log_likelihoods(rows, state.parameters)
        return {
            "concentration": dynamics.concentration,
            "top concentration": dynamics.top_concentration,
            "first's weight": dynamics.weights[state.labels[0]],
            "last's weight": dynamics.weights[state.labels[6]],
            "staying": dynamics.transitions.trace(),
            "states": len(set(state.labels)),
            "switches": np.count_nonzero(np.diff(state.labels)),
            "fit": log_likelihoods[range(len(rows)), state.labels].mean(),
            **({"stickiness": dynamics.stickiness} if stickiness else {}),
        }

    check_geweke(draw_joint, advance, compute_statistics, chains=chains, steps=12)


def test_the_plain_sweep():
    check_sweep(stickiness=None)


def test_the_sticky_sweep_with_splits_and_merges():
    check_sweep(proposals=1)


def test_the_sweep_with_correlated_student_t_noise():
    check_sweep(proposals=1, family=CORRELATED, chains=60)
    with expect_mutation_detected(
        CorrelatedNoiseFamily._append_shifts, "-np.log1p(-phi)", "np.log1p(-phi)"
    ):
        check_sweep(family=CORRELATED, chains=60)


@pytest.mark.parametrize(
    ("original", "mutated"),
    [
        ("+= not overridden", "+= 1"),
        ("+ table_count - overrides)", "+ table_count)"),
        ("leaving, table_count,", "leaving, overrides,"),
    ],
)
def test_a_wrong_table_count_is_detected(original, mutated):
    with expect_mutation_detected(sticky._resample_dynamics, original, mutated):
        check_sweep()


def test_an_omitted_prior_is_detected():
    with expect_mutation_detected(
        sticky._update_hyperparameters, "= priors[2, 0] * math", "= 0 * math"
    ):
        check_sweep()


def test_without_stickiness_redundant_states_switch_fast():
    """The three-state example of Fox et al. (2011), after 40 sweeps."""
    rng, vague = np.random.default_rng(0), GammaPrior(1.0, 0.01)
    expected = np.cumsum((rng.random(1000) > 0.97) * rng.integers(1, 3, 1000)) % 3
    data = rng.normal(50 - 50 * expected, np.sqrt([50, 10, 50])[expected])[:, None]
    family = GaussianFamily(prior=build_block_prior(0.01, np.full((1, 1, 1), 0.75)))
    family, bounds = family.adapt_to_data(data), np.array([0, 1000])

    def compute_switch_ratio(stickiness):
        sampler = HdpHmmSampler(
            family, family.prepare_rows(data), bounds, sticky.StickyPrior(vague, vague, stickiness)
        )
        state = sampler.create_state(rng, rng.integers(20, size=1000))
        for _ in range(40):
            state = sampler.step(state, rng)
        return np.count_nonzero(np.diff(state.labels)) / np.count_nonzero(np.diff(expected))

    assert np.median([compute_switch_ratio((10.0, 1.0)) for _ in range(15)]) < 1.2
    assert np.median([compute_switch_ratio(None) for _ in range(15)]) > 2


def check_splits_and_merges(family=FAMILY, rows=None, compute_log_evidence=None, draws=12_000):
    """These moves alone, against the posterior over partitions with β integrated numerically."""
    symbols, bounds = np.array([0, 0, 1, 0]), np.array([0, 3, 4])
    concentration, top_concentration, rho = 3.0, 2.4, 0.4
    weight_draws = np.random.default_rng(1).dirichlet(
        np.full(STATES, top_concentration / STATES), 100_000
    )
    exact = {}
    for path in itertools.product(range(STATES), repeat=4):
        probability, transitions, emitted = (
            weight_draws[:, path[0]] * weight_draws[:, path[3]],
            [],
            [],
        )
        for move in itertools.pairwise(path[:3]):
            shape = concentration * (
                (1 - rho) * weight_draws[:, move[1]] + rho * (move[0] == move[1])
            )
            probability *= (shape + transitions.count(move)) / (
                concentration + sum(a == move[0] for a, _ in transitions)
            )
            transitions.append(move)
        probability = probability.mean()
        for pair in () if compute_log_evidence else zip(path, symbols):
            probability *= (0.5 + emitted.count(pair)) / (1 + sum(k == pair[0] for k, _ in emitted))
            emitted.append(pair)
        probability *= np.exp(compute_log_evidence(np.array(path))) if compute_log_evidence else 1
        partition = tuple(map(path.index, path))
        exact[partition] = np.logaddexp(exact.get(partition, -np.inf), np.log(probability))

    moves = SplitMerge(family, symbols[:, None] * 1.0 if rows is None else rows, bounds)
    joint = [
        np.zeros(4, int),
        sticky.Dynamics(concentration, top_concentration, rho, weight_draws[0], np.eye(STATES)),
    ]

    def draw(rng):
        joint[:] = moves.propose_move(rng, *joint)
        return tuple(map(joint[0].tolist().index, joint[0]))

    check_enumeration(exact, draw, draws)


def test_splits_and_merges():
    check_splits_and_merges()


def test_a_missing_hastings_term_is_detected():
    with expect_mutation_detected(SplitMerge.propose_move, "log_margin -= log_proposal", "pass"):
        check_splits_and_merges()


def check_correlated_splits_and_merges():
    sequences = [np.array([[0.3], [1.0], [1.2]]), np.array([[-0.5]])]
    rows = np.concatenate(list(map(CORRELATED.prepare_rows, sequences)))
    family, rows = CORRELATED.condition(np.random.default_rng(0), rows, np.zeros(4, int), None)
    values = np.concatenate(sequences)[:, 0]

    def compute_log_evidence(path):
        stays = np.array([False, path[1] == path[0], path[2] == path[1], False])
        shifted = np.where(stays, (values - 0.7 * np.roll(values, 1)) / 0.3, values)
        total = -stays.sum() * np.log(0.3)
        for label in set(path):
            variances = np.where(stays, 1, 0.3 / 1.7)[path == label]
            marginal = stats.multivariate_t(shape=(np.diag(variances) + 1 / 0.5) / 3, df=3)
            total += marginal.logpdf(shifted[path == label])
        return total

    check_splits_and_merges(family, rows, compute_log_evidence, draws=4000)


def test_splits_and_merges_with_correlated_noise():
    check_correlated_splits_and_merges()
    with expect_mutation_detected(SplitMerge.propose_move, "0 * sides, 1)[0]", "sides, 2).sum(0)"):
        check_correlated_splits_and_merges()
