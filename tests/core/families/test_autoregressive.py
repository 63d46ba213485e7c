import numpy as np
import pytest
from scipy import stats

from bnp_core.families import autoregressive as family
from bnp_core.families.autoregressive_family import AutoregressiveFamily
from harness import check_geweke, expect_mutation_detected

MEAN = np.array([[0.5, 0.1, -0.2], [0.0, 0.3, 0.4]])
PRECISION = np.array([[2.0, 0.3, 0.0], [0.3, 1.0, 0.2], [0.0, 0.2, 1.5]])
DEGREES, SCALE = 4.0, np.array([[1.0, 0.4], [0.4, 2.0]])
PRIOR = family.build_autoregressive_prior(MEAN, PRECISION, DEGREES, SCALE)
ROWS = np.random.default_rng(0).normal(size=(7, 5))


def test_evidence_is_the_product_of_student_predictives():
    mean, precision, degrees, scale, total = MEAN, PRECISION, DEGREES, SCALE, 0.0
    for x, y in zip(ROWS[:, :3], ROWS[:, 3:]):
        inflation, error = 1 + x @ np.linalg.solve(precision, x), y - mean @ x
        shape = scale * inflation / (degrees - 1)
        total += stats.multivariate_t(mean @ x, shape, degrees - 1).logpdf(y)
        precision, degrees = precision + np.outer(x, x), degrees + 1
        mean = mean + np.outer(error, np.linalg.solve(precision, x))
        scale = scale + np.outer(error, error) / inflation
    compute_test_statistics = family.compute_statistics(ROWS, np.zeros(7, int), 2)
    assert family.compute_log_evidences(PRIOR, compute_test_statistics) == pytest.approx(
        [total, 0.0]
    )


def test_likelihoods_are_gaussian_densities_at_the_posterior_mean():
    whiteners = family.compute_mean_whiteners(
        PRIOR, family.compute_statistics(ROWS, np.zeros(7, int), 1)
    )
    (coefficients,), (covariance,) = family.compute_coefficients_and_covariances(whiteners)
    x, y = ROWS[:, :3], ROWS[:, 3:]
    assert np.allclose(coefficients @ (PRECISION + x.T @ x), MEAN @ PRECISION + y.T @ x)
    expected = stats.multivariate_normal(cov=covariance).logpdf(y - x @ coefficients.T)
    assert np.allclose(family.compute_log_likelihoods(ROWS, whiteners, 0.5)[:, 0], 0.5 * expected)


def test_a_row_of_weight_two_is_two_rows():
    duplicated = family.compute_statistics(np.vstack([ROWS, ROWS]), np.zeros(14, int), 1)
    assert np.allclose(family.compute_statistics(ROWS, np.zeros(7, int), 1, 2.0), duplicated)


def check_draws():
    def simulate_data(rng, coefficients, covariance):
        noise = rng.normal(size=(4, 2)) @ np.linalg.cholesky(covariance).T
        return coefficients, covariance, np.hstack([x := ROWS[:4, :3], x @ coefficients.T + noise])

    def draw_joint(rng):
        normals = rng.normal(size=(int(DEGREES), 2)) @ np.linalg.inv(np.linalg.cholesky(SCALE))
        covariance = np.linalg.inv(normals.T @ normals)
        deviation = rng.normal(size=(2, 3)) @ np.linalg.inv(np.linalg.cholesky(PRECISION))
        return simulate_data(rng, MEAN + np.linalg.cholesky(covariance) @ deviation, covariance)

    def advance(sample, rng):
        whiteners = AutoregressiveFamily(prior=PRIOR).draw_parameters(
            rng, sample[2], np.zeros(4, int), 1, None
        )
        return simulate_data(
            rng, *(array[0] for array in family.compute_coefficients_and_covariances(whiteners))
        )

    def compute_test_statistics(sample):
        return dict(enumerate([*sample[0].ravel(), *sample[1].ravel()]))

    check_geweke(draw_joint, advance, compute_test_statistics, steps=8)


def test_draws_keep_the_joint_law():
    check_draws()
    with expect_mutation_detected(family.draw_whiteners, "(dimension - 1 - row)", "row"):
        check_draws()
