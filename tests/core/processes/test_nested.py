import itertools

import numpy as np
import pytest

from bnp_core.processes import simulate
from harness import check_enumeration, expect_mutation_detected

STRENGTHS = [0.8, 2.5]


def canonicalize_paths(paths):
    """For each level and customer, the first customer with the same path so far."""
    prefixes = [[tuple(path[:depth]) for path in paths] for depth in (1, 2)]
    return tuple(tuple(map(level.index, level)) for level in prefixes)


def check_nested_restaurant():
    all_paths = itertools.product(itertools.product(range(3), repeat=2), repeat=3)
    exact = {
        tree: simulate.nested_chinese_restaurant_log_probability(np.transpose(tree), STRENGTHS)
        for tree in sorted(set(map(canonicalize_paths, all_paths)))
    }
    assert len(exact) == 12 and np.exp(list(exact.values())).sum() == pytest.approx(1)
    check_enumeration(
        exact,
        lambda rng: canonicalize_paths(simulate.nested_chinese_restaurant(rng, 3, STRENGTHS)),
        4000,
    )


def test_draws_follow_the_exact_distribution():
    check_nested_restaurant()
    with expect_mutation_detected(simulate.nested_chinese_restaurant, "), strength)", "), 1.0)"):
        check_nested_restaurant()
