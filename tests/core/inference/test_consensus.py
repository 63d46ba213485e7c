from itertools import permutations, product

import numpy as np
import pytest

from bnp_core.inference.consensus import (
    compute_hamming_distance,
    find_best_matching,
    find_consensus,
)
from bnp_core.inference.segments import find_best_segmentation, find_run_bounds


def test_hamming_distance_is_the_best_over_all_renamings():
    rng = np.random.default_rng(0)
    for _ in range(20):
        labels, reference = rng.integers(4, size=30), rng.integers(3, size=30)
        expected = min(
            (np.array(order)[labels] != reference).mean() for order in permutations(range(4))
        )
        assert compute_hamming_distance(labels, reference) == pytest.approx(expected)


def test_unlabelled_steps_are_errors_unless_the_reference_lacks_them_too():
    assert compute_hamming_distance(np.array([5, 5, -1, 2, 2]), np.array([0, 0, 0, 1, -1])) == 0.25


def test_labels_that_never_overlap_are_not_matched():
    assert find_best_matching(np.array([[3, 0], [1, 0], [0, 0]])).tolist() == [0, -1, -1]


def test_consensus_undoes_renumbering_and_noise():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2, 0, 3], 40)
    noisy = np.where(rng.random((60, 200)) < 0.2, rng.integers(6, size=(60, 200)), truth)
    draws = [rng.permutation(9)[draw] for draw in noisy]
    result = find_consensus(draws)
    assert (result.labels == truth).all()
    assert result.probabilities[np.arange(200), truth].mean() == pytest.approx(0.833, abs=0.02)
    assert (result.label_mappings[7][draws[7]] == np.where(noisy[7] < 4, noisy[7], -1)).all()


def test_consensus_can_have_more_labels_than_its_starts():
    fine, coarse = np.repeat([0, 1, 2], 5), np.repeat([0, 0, 1], 5)
    draws = [coarse if index % 3 == 0 else fine for index in range(10)]
    assert (find_consensus(draws).labels == fine).all()


@pytest.mark.parametrize("min_run_length", [1, 2, 3, 9])
def test_best_segmentation_beats_every_allowed_labelling(min_run_length):
    scores = np.random.default_rng(min_run_length).normal(size=(7, 3))

    def compute_total(labels):
        lengths = np.diff(find_run_bounds(labels))
        allowed = lengths.min() >= min(min_run_length, 7)
        return scores[range(7), labels].sum() - 0.4 * (len(lengths) - 1) if allowed else -np.inf

    labels, result = find_best_segmentation(scores, 0.4, min_run_length)
    best = max(map(compute_total, np.array(list(product(range(3), repeat=7)))))
    assert result == pytest.approx(best) and compute_total(labels) == pytest.approx(best)
