import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from bnp_core.processes import laws, simulate
from harness import check_enumeration, expect_mutation_detected


def assert_mean(draw, expected, draws=2000):
    rng = np.random.default_rng(0)
    values = np.array([draw(rng) for _ in range(draws)], float)
    error = values.std(axis=0) / math.sqrt(draws)
    assert (np.abs(values.mean(axis=0) - expected) <= 4.5 * error).all()


def normal(rng, size):
    return rng.normal(size=size)


def check_restaurant(strength, discount):
    exact = {
        labels: simulate.chinese_restaurant_log_probability(labels, strength, discount)
        for labels in itertools.product(range(4), repeat=4)
        if all(label <= max(labels[:index], default=-1) + 1 for index, label in enumerate(labels))
    }
    assert special.logsumexp(list(exact.values())) == pytest.approx(0, abs=1e-9)
    check_enumeration(
        exact, lambda rng: tuple(simulate.chinese_restaurant(rng, 4, strength, discount)), 8000
    )


def test_the_restaurant_follows_its_own_probabilities():
    for strength, discount in ((1.5, 0.0), (0.7, 0.4), (-0.2, 0.6)):
        check_restaurant(strength, discount)
    with expect_mutation_detected(simulate.chinese_restaurant, " / (1 - discount)", ""):
        check_restaurant(0.7, 0.4)


def test_tables_grow_as_a_logarithm_or_as_a_power():
    assert laws.expected_tables(50, 2.0)[-1] == pytest.approx(sum(2 / (2 + i) for i in range(50)))
    power_law = math.gamma(2.0) / (0.6 * math.gamma(1.6)) * 100_000**0.6
    assert laws.expected_tables(100_000, 1.0, 0.6)[-1] == pytest.approx(power_law, rel=0.01)
    for discount in (0.0, 0.6):
        assert_mean(
            lambda rng, discount=discount: len(
                set(simulate.polya_urn(rng, 50, normal, 2.0, discount))
            ),
            laws.expected_tables(50, 2.0, discount)[-1],
        )


def test_sticks_have_their_means_and_a_density_that_integrates_to_one():
    assert_mean(
        lambda rng: simulate.stick_breaking(rng, 5, 2.0, 0.3), laws.expected_sticks(5, 2.0, 0.3)
    )
    second = integrate.quad(
        lambda x: math.exp(simulate.stick_breaking_log_density([0.3, x], 2.0, 0.2)), 0, 0.7
    )
    assert second[0] == pytest.approx(stats.beta.pdf(0.3, 0.8, 2.2))


@pytest.mark.parametrize(("observed", "below", "above"), [((), 1, 1), ((-1, -1, -2, 3), 4, 2)])
def test_the_dirichlet_process_gives_a_set_a_beta_mass(observed, below, above):
    rng = np.random.default_rng(0)
    measures = [simulate.dirichlet_process(rng, 2.0, normal, observed) for _ in range(1500)]
    masses = [weights[atoms < 0].sum() for atoms, weights in measures]
    assert stats.kstest(masses, stats.beta(below, above).cdf).pvalue > 1e-3


def test_both_forms_of_the_hdp_share_dishes_as_theory_says():
    def draw_franchise(rng):
        first, second = simulate.chinese_restaurant_franchise(rng, [3, 2], 2.0, 1.5)
        return first[0] == first[2], first[1] == second[1]

    def draw_sticks(rng):
        first, second = simulate.hdp_stick_breaking(rng, 2, 60, 2.0, 1.5)[1]
        return first @ first, first @ second

    for draw in (draw_franchise, draw_sticks):
        assert_mean(draw, laws.chance_of_sharing(2.0, 1.5))


@pytest.mark.parametrize("concentration", [1.0, 0.4])
def test_the_buffet_follows_its_own_probabilities(concentration):
    columns = [(1, 0), (0, 1), (1, 1)]
    exact = {
        counts: simulate.indian_buffet_log_probability(
            np.repeat(columns, counts, axis=0).T, 0.8, concentration
        )
        for counts in itertools.product(range(9), repeat=3)
    }
    assert special.logsumexp(list(exact.values())) == pytest.approx(0, abs=1e-5)

    def draw(rng):
        taken = simulate.indian_buffet(rng, 2, 0.8, concentration).T.tolist()
        return tuple(taken.count(list(column)) for column in columns)

    check_enumeration(exact, draw, 6000)


@pytest.mark.parametrize("concentration", [0.3, 1.0, 4.0])
def test_the_buffet_and_both_beta_processes_serve_as_many_dishes(concentration):
    assert laws.expected_dishes(3, 2.0)[-1] == pytest.approx(2 * (1 + 1 / 2 + 1 / 3))

    def draw(rng):
        weights = (
            simulate.beta_process(rng, 2.0, concentration),
            simulate.beta_process_sticks(rng, 2.0, concentration),
        )
        taken = [simulate.bernoulli_process(rng, draw, 10) for draw in weights]
        taken.append(simulate.indian_buffet(rng, 10, 2.0, concentration))
        return [[draw[-1].sum(), draw.any(axis=0).sum()] for draw in taken]

    assert_mean(draw, [2.0, laws.expected_dishes(10, 2.0, concentration)[-1]], 1500)


def test_groups_of_a_beta_process_share_atoms_as_theory_says():
    def draw(rng):
        first, second = simulate.hierarchical_beta_process(rng, 2, 3.0, 2.0, 0.5)[1]
        return first.sum(), first @ second, first @ first

    assert_mean(draw, [3.0, 1.0, (3.0 + 0.5 * 1.0) / 1.5])


def test_the_gamma_process_has_a_gamma_total_and_normalises_to_a_dirichlet_process():
    rng = np.random.default_rng(0)
    draws = [simulate.gamma_process(rng, 2.5) for _ in range(1500)]
    assert stats.kstest([jumps.sum() for jumps in draws], stats.gamma(2.5).cdf).pvalue > 1e-3
    picked = [rng.choice(jumps, p=jumps / jumps.sum()) / jumps.sum() for jumps in draws]
    assert stats.kstest(picked, stats.beta(1, 2.5).cdf).pvalue > 1e-3


def test_parameters_out_of_range_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="discount"):
        simulate.chinese_restaurant(rng, 5, 1.0, 1.0)
    with pytest.raises(ValueError, match="mass"):
        simulate.indian_buffet(rng, 5, math.nan)
