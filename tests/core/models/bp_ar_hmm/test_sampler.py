"""Every move of the BP-AR-HMM against an exact posterior and against its joint law."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import betaln, logsumexp

from bnp_core.families import autoregressive
from bnp_core.inference.consensus import relabel_by_first_occurrence
from bnp_core.inference.hmm import filter_forward
from bnp_core.models.bp_ar_hmm import births, flips, prior_proposals, split_merge, transitions
from bnp_core.models.bp_ar_hmm.likelihood import Likelihood, PostureModel
from bnp_core.models.bp_ar_hmm.sampler import BpArHmmSampler
from bnp_core.models.bp_ar_hmm.state import Hyperpriors, Problem, State, build_state
from bnp_core.models.bp_ar_hmm.transitions import TransitionPrior
from bnp_core.processes import beta
from bnp_core.processes.dirichlet import GammaPrior
from harness import check_enumeration, check_geweke, expect_mutation_detected

PRIOR = autoregressive.build_autoregressive_prior(
    np.zeros((1, 1)), np.eye(1) * 2, 4.0, np.eye(1) * 2
)
ROWS = np.array([[0.3, 1.4], [1.4, 1.1], [1.1, -1.6], [-0.5, 0.2], [0.2, -0.1]])
POSTURE_PRIOR = autoregressive.build_autoregressive_prior(
    np.zeros((1, 0)), np.eye(0), 3.0, np.eye(1)
)
LIKELIHOOD = Likelihood(PRIOR, 0.8, PostureModel(POSTURE_PRIOR, np.array([1]), 0.5))
PROBLEM = Problem(ROWS, np.array([0, 3, 5]), LIKELIHOOD, Hyperpriors(), window=2)
BUFFET, SWITCHING = beta.Buffet(1.2, 1.5, 2), TransitionPrior(0.6, 0.7)
MAX_OWNED_COUNT = 3


def compute_urn_log_probability(path, owned_counts):
    alpha, stickiness = SWITCHING
    total, seen = -math.log(owned_counts), []
    for move in pairwise(path):
        weight = alpha + stickiness * (move[0] == move[1]) + seen.count(move)
        leaving = sum(earlier[0] == move[0] for earlier in seen)
        total += math.log(weight / (owned_counts * alpha + stickiness + leaving))
        seen.append(move)
    return total


@cache
def enumerate_posterior():
    """Over the partition of the steps, and how many behaviours each recording owns."""
    mass, concentration, _ = BUFFET
    rate = {m: math.log(mass * concentration) + betaln(m, 2 - m + concentration) for m in (1, 2)}
    # Behaviours that no step uses come in three Poisson counts.
    unused = defaultdict(list)
    for first, second, both in product(range(8), repeat=3):
        orderings = sum(math.lgamma(count + 1) for count in (first, second, both))
        weight = (first + second) * rate[1] + both * rate[2] - orderings
        unused[first + both, second + both].append(weight)
    unused = {extra: logsumexp(weights) for extra, weights in unused.items()}
    terms = defaultdict(list)
    for labels in {
        tuple(relabel_by_first_occurrence(np.array(z))) for z in product(range(5), repeat=5)
    }:
        size, paths = max(labels) + 1, np.split(np.array(labels), [3])
        evidence = sum(
            autoregressive.compute_log_evidences(
                prior, autoregressive.compute_statistics(rows, np.array(labels), size, power)
            ).sum()
            for prior, rows, power in [(PRIOR, ROWS, 0.8), (POSTURE_PRIOR, ROWS[:, 1:].copy(), 0.4)]
        )
        urns = [{n: compute_urn_log_probability(path, n) for n in range(1, 21)} for path in paths]
        users = [tuple(label in path for path in paths) for label in range(size)]
        for owned in product(*({used, (True, True)} for used in users)):
            base, counts = (
                evidence + sum(rate[sum(column)] for column in owned),
                np.sum(owned, 0).tolist(),
            )
            for extra, weight in unused.items():
                first, second = counts[0] + extra[0], counts[1] + extra[1]
                outcome = (labels, min(first, MAX_OWNED_COUNT), min(second, MAX_OWNED_COUNT))
                terms[outcome].append(base + weight + urns[0][first] + urns[1][second])
    return {outcome: logsumexp(weights) for outcome, weights in terms.items()}


def check_moves(move, draws):
    """`move` alternates with flips and paths, since neither reaches every state alone."""
    sampler, state = (
        BpArHmmSampler(PROBLEM),
        build_state(PROBLEM, np.zeros(5, int), BUFFET, SWITCHING),
    )

    def coarsen_outcome(labels, first, second):
        return max(labels), labels[0] == labels[1], labels[2] == labels[3], first, second

    def draw(rng):
        sampler.resample_paths(state, rng, LIKELIHOOD.draw_parameters(rng, state.statistics))
        move(rng, state)
        state.drop_empty_columns()
        labels = relabel_by_first_occurrence(state.labels).tolist()
        return coarsen_outcome(labels, *state.owned.sum(axis=1).clip(max=MAX_OWNED_COUNT).tolist())

    exact = defaultdict(list)
    for outcome, weight in enumerate_posterior().items():
        exact[coarsen_outcome(*outcome)].append(weight)
    check_enumeration({key: logsumexp(weights) for key, weights in exact.items()}, draw, draws)


def run_births(rng, state):
    births.propose_births_and_deaths(rng, PROBLEM, state)


def run_splits(rng, state):
    for _ in range(3):
        split_merge.propose_split_or_merge(rng, PROBLEM, state)
        state.drop_empty_columns()


def run_prior_jumps(rng, state):
    parameters = LIKELIHOOD.draw_parameters(rng, state.statistics)
    for recording in (0, 1, 0, 1):
        parameters = prior_proposals.propose_jump_from_prior(
            rng, PROBLEM, state, recording, parameters
        )
    state.statistics = LIKELIHOOD.compute_statistics(ROWS, state.labels, len(state.owners))


@pytest.mark.parametrize("move", [run_births, run_splits, run_prior_jumps])
def test_moves_keep_the_exact_posterior(move):
    check_moves(move, 12_000)


@pytest.mark.parametrize(
    ("move", "function", "right", "wrong"),
    [
        (
            run_births,
            births._propose_jumps,
            "+ sign * compute_feature_log_weight(buffet, _ONE_OWNER)",
            "+ sign",
        ),
        (run_births, births._compute_log_choice_ratio, " / (unique_count + 1)", ""),
        (
            run_births,
            births._compute_log_choice_ratio,
            "death / _get_birth_probability(unique_count)",
            "death / 0.5",
        ),
        (run_births, births._propose_jumps, "hastings_exponent * log_reverse", "0.0"),
        (
            run_births,
            flips.flip_and_draw_paths,
            "compute_sharing_log_odds(buffet, other_owners)",
            "1.0",
        ),
        (
            run_splits,
            split_merge._propose_merge,
            "hastings_exponent * _allocate_split",
            "0 * _allocate_split",
        ),
        (
            run_splits,
            split_merge._compute_log_selection_ratio,
            " / split.sides.sum()) + log_partner",
            ")",
        ),
        (run_prior_jumps, prior_proposals.propose_jump_from_prior, " + jump.log_choice_ratio", ""),
    ],
    ids=[
        *("rate", "choice", "boundary", "reverse path", "odds", "reverse split", "selection"),
        "choice from the prior",
    ],
)
def test_enumeration_catches_planted_errors(move, function, right, wrong):
    with expect_mutation_detected(function, right, wrong):
        check_moves(move, 3200)


HYPERPRIORS = Hyperpriors(*(GammaPrior(3.0, rate) for rate in (2.0, 2.0, 4.0, 3.0)))
BOUNDS = np.array([0, 5, 9, 12])


def draw_ownership(rng):
    """The buffet, given that every recording owns a behaviour."""
    while True:
        buffet = beta.Buffet(HYPERPRIORS.mass.draw(rng), HYPERPRIORS.concentration.draw(rng), 3)
        owned = np.zeros((3, 0), bool)
        for earlier in range(3):
            denominator = buffet.concentration + earlier
            owned[earlier] = rng.random(owned.shape[1]) < owned.sum(axis=0) / denominator
            new = np.zeros((3, rng.poisson(buffet.mass * buffet.concentration / denominator)), bool)
            new[earlier] = True
            owned = np.hstack([owned, new])
        if owned.any(axis=1).all():
            return buffet, owned


def resimulate_data(rng, state):
    size = len(state.owners)
    variances = 2.0 / rng.chisquare(4.0, size)
    slopes = rng.normal(0.0, np.sqrt(variances / 2.0))
    rows = np.empty((BOUNDS[-1], 2))
    for step, label in enumerate(state.labels):
        lag = 1.0 if step in BOUNDS else rows[step - 1, 1]
        rows[step] = lag, rng.normal(slopes[label] * lag, math.sqrt(variances[label]))
    problem = Problem(rows, BOUNDS, Likelihood(PRIOR, 1.0), HYPERPRIORS, window=2)
    return problem, replace(
        state, statistics=problem.likelihood.compute_statistics(rows, state.labels, size)
    )


def draw_joint(rng):
    buffet, owned = draw_ownership(rng)
    transition_prior = TransitionPrior(
        HYPERPRIORS.alpha.draw(rng), HYPERPRIORS.stickiness.draw(rng)
    )
    labels = []
    for row, length in zip(owned, np.diff(BOUNDS)):
        members = np.flatnonzero(row)
        weights = (
            rng.gamma(transition_prior.alpha + transition_prior.stickiness * np.eye(len(members)))
            + 1e-300
        )
        totals, index = weights.cumsum(axis=1), rng.integers(len(members))
        for _ in range(length):
            labels.append(members[index])
            index = totals[index].searchsorted(rng.random() * totals[index, -1])
    state = State(np.array(labels), owned, owned.sum(axis=0), np.empty(0), buffet, transition_prior)
    return resimulate_data(rng, state)


def check_sweep(chains, steps, sampler=BpArHmmSampler):
    def advance(sample, rng):
        return resimulate_data(rng, sampler(sample[0]).step(sample[1], rng))

    def compute_test_statistics(sample):
        problem, state = sample
        return {
            "log joint": BpArHmmSampler(problem).compute_log_joint(state),
            "behaviours": len(np.unique(state.labels)),
            "mass": state.buffet.mass,
            "concentration": state.buffet.concentration,
            **state.transition_prior._asdict(),
            "features": len(state.owners),
            "owned": state.owned.sum(),
            "shared": (state.owners > 1).sum(),
            "changes": np.count_nonzero(np.diff(state.labels)),
        }

    check_geweke(draw_joint, advance, compute_test_statistics, chains, steps)


def test_the_whole_sweep_keeps_the_joint_law():
    check_sweep(400, 12)


def test_the_sweep_with_prior_proposals_keeps_the_joint_law():
    check_sweep(300, 8, prior_proposals.PriorProposalSampler)


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        (beta.resample_buffet, "mass_prior.rate + compute_features_per_unit_mass(buffet)", "3.0"),
        (beta.resample_buffet, "concentration_prior.log_density(concentration)", "-concentration"),
        (transitions.resample_transition_prior, "alpha_prior.log_density(alpha)", "-alpha"),
        (
            transitions.resample_transition_prior,
            "stickiness_prior.log_density(stickiness)",
            "-stickiness/4",
        ),
    ],
    ids=["mass", "concentration", "alpha", "stickiness"],
)
def test_geweke_catches_planted_errors_in_hyperparameter_moves(function, right, wrong):
    with expect_mutation_detected(function, right, wrong):
        check_sweep(100, 5)


def check_weights():
    owned = np.array([True, False, True])

    def simulate_path(rng, weights):
        path = [0]
        for _ in range(6):
            row = weights[path[-1]]
            path.append(0 if rng.random() * (row[0] + row[2]) < row[0] else 2)
        return weights, np.array(path)

    check_geweke(
        lambda rng: simulate_path(
            rng, rng.gamma(SWITCHING.alpha + SWITCHING.stickiness * np.eye(3))
        ),
        lambda sample, rng: simulate_path(
            rng, transitions.draw_transition_weights(rng, sample[1], owned, SWITCHING)
        ),
        lambda sample: {str(index): sample[0][index] for index in [(0, 0), (0, 1), (2, 0), (1, 1)]},
        steps=5,
    )


def test_weights_are_a_dirichlet_posterior_times_a_prior_scale():
    check_weights()
    with expect_mutation_detected(
        transitions.draw_transition_weights, "gamma(prior_total)", "gamma(posterior.sum())"
    ):
        check_weights()


def test_dynamics_must_belong_to_the_labels_that_the_collapsed_moves_leave():
    with expect_mutation_detected(
        BpArHmmSampler.step, "state.statistics)", "np.roll(state.statistics, 1, axis=0))"
    ):
        check_sweep(400, 6)


@pytest.mark.parametrize("spread", [1.0, 30.0, 2000.0])
def test_the_bounded_evidence_pass_agrees_with_the_general_one(spread):
    rng = np.random.default_rng(0)
    scores, weights = spread * rng.normal(size=(40, 7)), rng.gamma(0.3, size=(7, 7))
    likelihoods = flips.compute_relative_likelihoods(scores)
    for owned in np.tri(7, dtype=bool):
        owned_weights, size = weights[owned][:, owned], owned.sum()
        transition_matrix = owned_weights / owned_weights.sum(axis=1, keepdims=True)
        exact = filter_forward(scores[:, owned].copy(), np.full(size, 1 / size), transition_matrix)[
            1
        ]
        bounded = flips.compute_bounded_log_evidence(exact - 1, likelihoods, scores, weights, owned)
        assert bounded == pytest.approx(exact)
        assert (
            flips.compute_bounded_log_evidence(exact + 1, likelihoods, scores, weights, owned)
            < exact + 1
        )
    assert (
        flips.compute_bounded_log_evidence(-np.inf, likelihoods, scores, weights, ~owned) == -np.inf
    )


def test_paths_use_dynamics_drawn_for_the_labels_as_they_then_stand(monkeypatch):
    """Dynamics that are one collapsed move old bias too little for the checks above to see."""
    sampler, state = (
        BpArHmmSampler(PROBLEM),
        build_state(PROBLEM, np.zeros(5, int), BUFFET, SWITCHING),
    )
    rng, visited = np.random.default_rng(0), set()

    def check(state, rng, given):
        assert np.allclose(
            given, LIKELIHOOD.compute_statistics(ROWS, state.labels, len(state.owners))
        )
        visited.add(tuple(state.labels))

    monkeypatch.setattr(
        Likelihood,
        "draw_parameters",
        lambda self, rng, compute_test_statistics: compute_test_statistics.copy(),
    )
    monkeypatch.setattr(sampler, "resample_paths", check)
    for _ in range(300):
        sampler.step(state, rng)
    assert len(visited) > 10
