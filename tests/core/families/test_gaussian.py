import numpy as np
import pytest
from scipy import stats

from bnp_core.families import gaussian_density, normal_wishart, student_t, tied_covariance
from bnp_core.families.gaussian import GaussianFamily
from bnp_core.families.product import ProductFamily
from bnp_core.families.registry import resolve_family
from bnp_core.families.standardizer import Standardizer
from bnp_core.families.student_t import StudentTFamily
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.testing import check_family
from harness import expect_mutation_detected

DATA = np.random.default_rng(0).normal([5, -2, 0], [0.1, 3, 1], size=(40, 3))
DATA[0, 1] = DATA[2, :2] = DATA[6, 2] = DATA[7] = np.nan
FAMILIES = [
    family_class(covariance)
    for family_class in (GaussianFamily, StudentTFamily)
    for covariance in ("full", "diagonal", "tied", "low_rank")
]


@pytest.fixture(autouse=True)
def use_heavy_tails(monkeypatch):
    """Under the default prior, most simulated tails are too light to reveal an error."""
    monkeypatch.setattr(student_t, "_EXCESS_DEGREES_PRIOR", GammaPrior(2.0, 2.0))


def draw_parameters(family):
    family, rng = family.adapt_to_data(DATA), np.random.default_rng(1)
    return family, family.draw_parameters(
        rng, family.prepare_rows(DATA), np.arange(40) % 3, 3, None
    )


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("first_row", [0, 8])
def test_log_likelihoods_match_scipy_with_and_without_missing_values(family, first_row):
    (family, parameters), data = draw_parameters(family), DATA[first_row:]
    means, matrices, *degrees = family.describe_components(parameters).values()
    expected = np.zeros((len(data), 3))
    for row, component in np.ndindex(expected.shape):
        if (observed := ~np.isnan(data[row])).any():
            moments = means[component, observed], matrices[component][np.ix_(observed, observed)]
            law = (
                stats.multivariate_t(*moments, degrees[0][0])
                if degrees
                else stats.multivariate_normal(*moments)
            )
            expected[row, component] = law.logpdf(data[row, observed])
    actual = family.compute_log_likelihoods(family.prepare_rows(data), parameters)
    np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_family_passes_the_geweke_test(family):
    check_family(family, DATA)


@pytest.mark.parametrize(
    ("family", "function", "original", "mutation"),
    [
        (GaussianFamily(), gaussian_density.impute_missing_values, "= rng.", "= 5 * rng."),
        (GaussianFamily(), normal_wishart.compute_log_evidence, "- degrees * np", "+ degrees * np"),
        (StudentTFamily(), student_t.StudentTFamily._draw_auxiliaries, "(nu + sizes)", "nu"),
        (GaussianFamily("tied"), tied_covariance.resample_tied_covariance, " + len(samples)", ""),
        (
            GaussianFamily("low_rank"),
            tied_covariance._resample_factor_model,
            "len(samples) / 2",
            "len(samples)",
        ),
    ],
)
def test_a_mutation_is_detected(family, function, original, mutation):
    with expect_mutation_detected(function, original, mutation):
        check_family(family, DATA)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_the_weighted_collapsed_kernel_matches_the_evidence(covariance):
    family, parameters = draw_parameters(StudentTFamily(covariance))
    rng, sides = np.random.default_rng(2), np.arange(40) % 2
    conjugate, rows = family.condition(rng, family.prepare_rows(DATA), sides, parameters)
    expected = 0.0
    for row in range(2, 40):
        options = [np.append(sides[:row], side) for side in range(2)]
        statistics = [
            conjugate.compute_statistics(rows[: row + 1], option, 2) for option in options
        ]
        scores = [conjugate.compute_log_evidence(totals).sum() for totals in statistics]
        scores += np.log(np.bincount(sides[:row]))
        expected += scores[sides[row]] - np.logaddexp(*scores)
    assert conjugate.allocate_rows(rng, rows, sides, False) == pytest.approx(expected)


def test_a_sequence_prior_is_set_from_first_differences():
    rng = np.random.default_rng(0)
    data = rng.normal(np.repeat([0, 50], 2000))[:, None]
    family = GaussianFamily().adapt_to_data(data, np.array([0, 2000, 4000]))
    assert family.prior.scale.item() * data.var() == pytest.approx(1, rel=0.2)


def test_invalid_options_are_named():
    with pytest.raises(ValueError, match=r"family must be .* got 'normal'"):
        resolve_family("normal")
    with pytest.raises(ValueError, match=r"covariance must be .* got 'round'"):
        GaussianFamily("round").adapt_to_data(DATA)
    with pytest.raises(ValueError, match="Column 0 of X is all NaN"):
        GaussianFamily().adapt_to_data(DATA[2:3])


def test_a_product_passes_the_geweke_test():
    data = np.column_stack([DATA[:, :2], np.arange(40) % 3])
    check_family(ProductFamily(["categorical", "gaussian"], [[2], [1, 0]]), data)
    with pytest.raises(ValueError, match="each of the 3 columns once"):
        ProductFamily(["gaussian"], [[0, 1]]).adapt_to_data(data)


def test_a_log_scale_density_integrates_to_one_and_matches_its_draws():
    rng = np.random.default_rng(0)
    data = rng.lognormal(size=(200, 1))
    family = GaussianFamily(standardizer=Standardizer.from_data(data, np.array([0.1])))
    parameters = family.draw_parameters(rng, family.prepare_rows(data), np.zeros(200, int), 1, None)
    grid = np.linspace(-10, 200, 100_001)[:, None]
    densities = np.exp(family.compute_log_likelihoods(family.prepare_rows(grid), parameters))
    masses = densities[:, 0] * (grid[1, 0] - grid[0, 0])
    assert masses.sum() == pytest.approx(1, abs=1e-3)
    draws = family.draw_observations(rng, parameters, np.zeros(10_000, int))
    assert np.mean(draws < 2) == pytest.approx(masses[grid[:, 0] < 2].sum(), abs=0.02)
