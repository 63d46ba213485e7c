"""The discrete families against SciPy, and their moves against the prior."""

import numpy as np
import pytest
from scipy import stats

from bnp_core.families.bernoulli import BernoulliFamily
from bnp_core.families.categorical import CategoricalFamily
from bnp_core.families.negative_binomial import NegativeBinomialFamily
from bnp_core.families.poisson import PoissonFamily
from harness import check_geweke, expect_mutation_detected

DATA = np.array([[0, 1], [1, np.nan], [1, 1], [np.nan, np.nan], [0, 0.0]])
LABELS = np.array([0, 0, 0, 1, 1])
FAMILIES = {
    "poisson": PoissonFamily(np.array([0.5, 30.0]), shape=2.0),
    "negative_binomial": NegativeBinomialFamily(np.array([2.0, 60.0]), shape=3.0),
    "categorical": CategoricalFamily([(0, 1, 5), (0, 1)]),
    "bernoulli": BernoulliFamily().adapt_to_data(DATA),
}
REFERENCES = {
    "poisson": lambda data, rates: stats.poisson.logpmf(data, rates),
    "negative_binomial": lambda data, means, r: stats.nbinom.logpmf(data, r, r / (r + means)),
    "categorical": lambda data, p: np.log(np.where(data == 0, p[[0, 3]], p[[1, 4]])) + 0 * data,
    "bernoulli": lambda data, p: stats.bernoulli.logpmf(data, p),
}


def draw_from_prior(rng, family, component_count):
    return family.draw_parameters(
        rng, family.prepare_rows(DATA[:0]), LABELS[:0], component_count, None
    )


def check_family(family):
    def add_rows(rng, parameters):
        data = family.draw_observations(rng, parameters, LABELS)
        return parameters, family.prepare_rows(np.where(np.isnan(DATA), np.nan, data))

    def compute_statistics(state):
        arrays = family.describe_components(state[0])
        values = np.concatenate([array[0] for array in arrays.values()])
        return {
            "fit": family.compute_log_likelihoods(*state[::-1])[0, 0],
            **dict(enumerate(values)),
        }

    check_geweke(
        lambda rng: add_rows(rng, draw_from_prior(rng, family, 2)),
        lambda state, rng: add_rows(
            rng, family.draw_parameters(rng, state[1], LABELS, 2, state[0])
        ),
        compute_statistics,
        chains=150,
        steps=8,
    )


@pytest.mark.parametrize("name", FAMILIES)
def test_the_posterior_is_invariant(name):
    check_family(FAMILIES[name])


@pytest.mark.parametrize(
    ("name", "method", "original", "mutated"),
    [
        ("poisson", PoissonFamily._compute_posterior, "+ sizes", "+ sizes.max()"),
        ("negative_binomial", NegativeBinomialFamily.condition, " - scores**2 / 2", ""),
        ("categorical", CategoricalFamily.draw_parameters, "+ self.pseudocount", "* 9 + 0.5"),
        ("bernoulli", CategoricalFamily.draw_parameters, "+ self.pseudocount", "* 9 + 0.5"),
    ],
)
def test_a_mutation_is_detected(name, method, original, mutated):
    with expect_mutation_detected(method, original, mutated):
        check_family(FAMILIES[name])


@pytest.mark.parametrize("name", FAMILIES)
def test_likelihoods_match_scipy_and_omit_missing_values(name):
    family = FAMILIES[name]
    data = DATA * [1, 100] if name in ("poisson", "negative_binomial") else DATA
    parameters = draw_from_prior(np.random.default_rng(0), family, 2)
    second = [array[1] for array in family.describe_components(parameters).values()]
    actual = family.compute_log_likelihoods(family.prepare_rows(data), parameters)
    assert np.allclose(actual[:, 1], np.nansum(REFERENCES[name](data, *second), axis=1))


@pytest.mark.parametrize("name", FAMILIES)
def test_the_evidence_of_a_split_matches_monte_carlo(name):
    rng, family = np.random.default_rng(0), FAMILIES[name]
    data = DATA * [1, 5] + [0, 25] if name in ("poisson", "negative_binomial") else DATA
    rows = family.prepare_rows(data)
    family, rows = family.condition(rng, rows, LABELS, draw_from_prior(rng, family, 2))
    likelihoods = np.exp(family.compute_log_likelihoods(rows, draw_from_prior(rng, family, 10**5)))
    first, second = likelihoods[:3].prod(axis=0), likelihoods[3:].prod(axis=0)
    statistics = family.compute_statistics(rows, LABELS, 3)
    statistics[2] = statistics.sum(axis=0)
    expected = np.log(first.mean() * second.mean() / (first * second).mean())
    assert family.compute_log_evidence(statistics) @ [1, 1, -1] == pytest.approx(expected, abs=0.04)


def test_an_unseen_symbol_has_the_remaining_probability():
    family = CategoricalFamily().adapt_to_data(data := np.array([[3.0], [7.0], [3.0]]))
    parameters = family.draw_parameters(
        np.random.default_rng(0), family.prepare_rows(data), np.zeros(3, int), 1, None
    )
    rows = family.prepare_rows(np.array([[3.0], [7.0], [5.0]]))
    probabilities = np.exp(family.compute_log_likelihoods(rows, parameters))[:, 0]
    assert probabilities.sum() == pytest.approx(1) and probabilities[2] == pytest.approx(1 / 4)


@pytest.mark.parametrize(
    ("family", "value", "message"),
    [
        (PoissonFamily(), -1, "whole numbers from 0"),
        (NegativeBinomialFamily(), 0.5, "whole numbers from 0"),
        (CategoricalFamily(), 0.5, "whole numbers"),
        (CategoricalFamily(range(3)), 3, "not in the alphabet"),
        (BernoulliFamily(), 2, "not in the alphabet"),
    ],
)
def test_impossible_values_are_rejected(family, value, message):
    data = np.array([[0, 1], [1, value]], float)
    with pytest.raises(ValueError, match=message):
        family.adapt_to_data(data).prepare_rows(data)
