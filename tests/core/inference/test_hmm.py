import itertools

import numpy as np
from scipy.special import logsumexp

from bnp_core.inference import hmm
from harness import check_enumeration, expect_mutation_detected

RNG = np.random.default_rng(0)
PROBLEM = RNG.normal(size=(4, 3)), RNG.dirichlet(np.ones(3)), RNG.dirichlet(np.ones(3), 3)


def enumerate_paths(log_likelihoods, initial, transitions):
    steps, states = log_likelihoods.shape
    with np.errstate(divide="ignore"):
        return {
            path: np.log(initial[path[0]])
            + np.log(transitions[path[:-1], path[1:]]).sum()
            + log_likelihoods[range(steps), path].sum()
            for path in itertools.product(range(states), repeat=steps)
        }


def test_evidence_and_marginals_match_enumeration():
    paths = enumerate_paths(*PROBLEM)
    filtered, log_evidence = hmm.filter_forward(*PROBLEM)
    assert np.isclose(log_evidence, logsumexp(list(paths.values())))
    marginals = np.zeros((4, 3))
    for path, log_joint in paths.items():
        marginals[range(4), path] += np.exp(log_joint - log_evidence)
    assert np.allclose(hmm.smooth_backward(filtered, PROBLEM[2]), marginals)


def test_a_best_fitting_state_that_cannot_be_reached_does_not_underflow():
    problem = np.array([[0.0, 0.0], [-5000.0, 0.0]]), np.array([1.0, 0.0]), np.eye(2)
    filtered, log_evidence = hmm.filter_forward(*problem)
    assert np.isclose(log_evidence, -5000) and np.allclose(filtered, [[1, 0], [1, 0]])


def check_paths():
    filtered, _ = hmm.filter_forward(*PROBLEM)
    check_enumeration(
        enumerate_paths(*PROBLEM),
        lambda rng: tuple(hmm.sample_backward(rng, filtered, PROBLEM[2])),
        8000,
    )


def test_sampled_paths():
    check_paths()
    with expect_mutation_detected(
        hmm.sample_backward, "[state, path[step + 1]]", "[path[step + 1], state]"
    ):
        check_paths()


def test_paths_drawn_in_tiles_are_those_of_whole_sequences():
    rng = np.random.default_rng(0)
    scores, bounds = rng.normal(size=(900, 3)), np.array([0, 600, 900])
    initial, transitions = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3)
    parts = [hmm.filter_forward(part, initial, transitions) for part in np.split(scores, [600])]
    reference_rng = np.random.default_rng(1)
    expected = np.concatenate(
        [hmm.sample_backward(reference_rng, part[0], transitions) for part in parts]
    )
    path, evidence = hmm.sample_paths(
        np.random.default_rng(1), scores, bounds, initial, transitions
    )
    assert np.array_equal(path, expected) and np.isclose(evidence, parts[0][1] + parts[1][1])


def test_the_most_likely_path_matches_enumeration():
    rng = np.random.default_rng(1)
    for _ in range(20):
        problem = rng.normal(size=(5, 3)), np.array([0, 0.4, 0.6]), rng.dirichlet(np.ones(3), 3)
        paths = enumerate_paths(*problem)
        assert tuple(hmm.find_most_likely_path(*problem)) == max(paths, key=paths.get)


def test_simulated_paths_follow_the_chain():
    check_enumeration(
        enumerate_paths(np.zeros((3, 3)), *PROBLEM[1:]),
        lambda rng: tuple(hmm.simulate_paths(rng.random((1, 3)), *PROBLEM[1:])[0]),
        4000,
    )
