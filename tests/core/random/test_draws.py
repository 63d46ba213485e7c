import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import digamma, polygamma

from bnp_core.processes import dirichlet
from bnp_core.random import draws, tables
from bnp_core.random import slice as slicing
from harness import check_enumeration, check_geweke, expect_mutation_detected


def test_categorical_follows_its_weights_and_skips_zeros():
    weights = np.array([0.0, 3.0, 0.0, 1.0, 2.0, 0.0])
    exact = {index: math.log(weight) for index, weight in enumerate(weights) if weight}
    check_enumeration(
        exact, lambda rng: draws.search_cumulative_weights(weights, rng.uniform(0, 6)), 4000
    )
    assert draws.search_cumulative_weights(weights, 6.0) == 4


@pytest.mark.parametrize("shape", [1e-4, 0.3, 5.0])
def test_log_gamma_has_the_right_mean_even_for_tiny_shapes(shape):
    rng = np.random.default_rng(0)
    values = [draws.draw_log_gamma(rng, shape) for _ in range(4000)]
    assert abs(np.mean(values) - digamma(shape)) < 4 * math.sqrt(polygamma(1, shape) / 4000)


def test_dirichlet_marginals_are_beta():
    concentrations = np.tile([0.2, 0.0, 1.5, 3.0], (3000, 1))
    rows = draws.draw_dirichlet_rows(np.random.default_rng(0), concentrations)
    assert np.allclose(rows.sum(axis=1), 1) and not rows[:, 1].any()
    assert stats.kstest(rows[:, 0], stats.beta(0.2, 4.5).cdf).pvalue > 1e-3


def check_table_counts():
    stirling_numbers = {1: 24, 2: 50, 3: 35, 4: 10, 5: 1}
    exact = {count: math.log(ways * 1.7**count) for count, ways in stirling_numbers.items()}
    check_enumeration(exact, lambda rng: tables.draw_table_count(rng, 5, 1.7), 4000)


def test_table_counts():
    check_table_counts()
    with expect_mutation_detected(tables.draw_table_count, "+ seated)", "+ seated + 1)"):
        check_table_counts()


def check_slice_sampler():
    prior = dirichlet.GammaPrior(2.0, 3.0)
    check_geweke(
        prior.draw,
        lambda value, rng: slicing.slice_sample_positive(rng, prior.log_density, value),
        lambda value: {"value": value},
    )


def test_slice_sampler():
    check_slice_sampler()
    with expect_mutation_detected(slicing.slice_sample_positive, " + log_value", ""):
        check_slice_sampler()


def check_top_level():
    prior = dirichlet.GammaPrior(2.0, 1.0)

    def draw_joint(rng):
        concentration = prior.draw(rng)
        weights = rng.dirichlet(np.full(4, concentration / 4))
        return concentration, weights, rng.multinomial(8, weights)

    def advance(world, rng):
        concentration, weights = dirichlet.resample_top_level(rng, world[0], world[2], prior)
        return concentration, weights, rng.multinomial(8, weights)

    def statistics(world):
        return {"concentration": world[0], "largest": world[1].max(), "used": (world[2] > 0).sum()}

    check_geweke(draw_joint, advance, statistics)


def test_concentration_moves():
    check_top_level()
    with expect_mutation_detected(dirichlet.resample_concentration, "shape -= 1.0", "pass"):
        check_top_level()
