"""The normal-inverse-Wishart prior of a Gaussian's mean and covariance.

    covariance ~ InverseWishart(degrees, scale)
    mean ~ N(centre, covariance / strength)

Centre the data first: moments are sums of raw products. Leading axes (components, and independent
blocks of columns) broadcast.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel

# Rows are buffered, so that BLAS accumulates this many outer products in one call.
_BUFFER_ROWS = 128


class GaussianPrior(NamedTuple):
    """(μ₀, κ₀, ν₀, Ψ₀). `scale` has shape (size, size), or (n_blocks, size, size)."""

    centre: Floats
    strength: float
    degrees: float
    scale: Floats


class Gaussians(NamedTuple):
    """Each precision matrix is `factor @ factor.T`."""

    means: Floats
    factors: Floats


def build_weak_prior(data: Floats) -> GaussianPrior:
    """Return a prior on the scale of `data` that expects components narrower than the data."""
    covariance = np.atleast_2d(np.cov(data, rowvar=False, bias=True))
    variances = np.where(covariance.diagonal() > 0, covariance.diagonal(), 1.0)
    scale = 0.75 * covariance + 1e-6 * np.diag(variances)
    return GaussianPrior(data.mean(axis=0), 0.01, data.shape[1] + 2.0, scale)


def compute_moments(
    data: Floats, labels: Ints, component_count: int, weights: Floats | None = None
) -> Floats:
    """Sum the weighted outer products of each component's rows, with a 1 prepended to each row.

    In each matrix, [0, 0] is the total weight, [0, 1:] the sum, and [1:, 1:] the sum of squares.
    """
    roots = np.ones(0) if weights is None else np.sqrt(weights)
    return _sum_outer_products(np.ascontiguousarray(data), labels, component_count, roots)


@kernel
def _sum_outer_products(data: Floats, labels: Ints, component_count: int, roots: Floats) -> Floats:
    size = data.shape[1] + 1
    moments = np.zeros((component_count, size, size))
    buffers = np.empty((component_count, min(_BUFFER_ROWS, len(data)), size))
    buffered_counts = np.zeros(component_count, np.int64)
    for row, label in enumerate(labels):
        root = roots[row] if len(roots) else 1.0
        buffers[label, buffered_counts[label], 0] = root
        for column in range(size - 1):
            buffers[label, buffered_counts[label], column + 1] = root * data[row, column]
        buffered_counts[label] += 1
        if buffered_counts[label] == _BUFFER_ROWS:
            _add_products(moments[label], buffers[label])
            buffered_counts[label] = 0
    for label in range(component_count):
        if buffered_counts[label]:
            _add_products(moments[label], buffers[label, : buffered_counts[label]])
    return moments


@kernel
def _add_products(total: Floats, rows: Floats) -> None:
    products = np.dot(rows.T, rows)
    for first in range(len(total)):
        for second in range(len(total)):
            total[first, second] += products[first, second]


@kernel
def compute_column_moments(
    data: Floats, labels: Ints, component_count: int, weights: Floats
) -> Floats:
    """`compute_moments` of each column alone; shape (n_components, n_columns, 2, 2)."""
    moments = np.zeros((component_count, data.shape[1], 2, 2))
    for row, label in enumerate(labels):
        for column in range(data.shape[1]):
            weighted_value = weights[row] * data[row, column]
            moments[label, column, 0, 0] += weights[row]
            moments[label, column, 0, 1] += weighted_value
            moments[label, column, 1, 0] += weighted_value
            moments[label, column, 1, 1] += weighted_value * data[row, column]
    return moments


@kernel
def compute_log_multigamma(degrees: float, size: int) -> float:
    """Return log Γ_size(degrees / 2), less the term in π."""
    total = 0.0
    for index in range(size):
        total += math.lgamma((degrees - index) / 2)
    return total


def compute_log_evidence(
    prior: GaussianPrior, moments: Floats, counts: Floats | None = None
) -> Floats:
    """Return the log marginal likelihoods. `counts` is required if the moments are weighted."""
    _, strengths, degrees, scales = _update_prior(prior, moments, counts)
    size = len(prior.centre)
    log_gammas = np.reshape(
        [compute_log_multigamma(nu, size) for nu in degrees.ravel().tolist()], degrees.shape
    )
    log_volumes = np.log(prior.strength / strengths) - (degrees - prior.degrees) * math.log(math.pi)
    log_evidence: Floats = log_gammas - compute_log_multigamma(prior.degrees, size)
    return log_evidence + 0.5 * (  # type: ignore[no-any-return]
        size * log_volumes
        + prior.degrees * np.linalg.slogdet(prior.scale)[1]
        - degrees * np.linalg.slogdet(scales)[1]
    )


def draw_gaussians(
    rng: Generator, prior: GaussianPrior, moments: Floats, counts: Floats | None = None
) -> Gaussians:
    """Draw each component's mean and precision from their posterior."""
    centres, strengths, degrees, scales = _update_prior(prior, moments, counts)
    factors = draw_precision_factors(rng, degrees, scales)
    noise = np.linalg.solve(factors.mT, rng.standard_normal((*centres.shape, 1)))[..., 0]
    return Gaussians(centres + noise / np.sqrt(strengths)[..., None], factors)


def compute_point_estimate(
    prior: GaussianPrior, moments: Floats, counts: Floats | None = None
) -> Gaussians:
    """Return the posterior means of each component's mean and precision."""
    centres, _, degrees, scales = _update_prior(prior, moments, counts)
    return Gaussians(centres, compute_precision_factors(scales / degrees[..., None, None]))


def draw_precision_factors(rng: Generator, degrees: Floats, scales: Floats) -> Floats:
    """Draw factors of the inverses of inverse-Wishart matrices, by Bartlett's decomposition."""
    triangles = np.tril(rng.standard_normal(scales.shape), -1)
    diagonal = np.arange(scales.shape[-1])
    chi_squares = rng.chisquare(degrees[..., None] - diagonal, scales.shape[:-1])
    triangles[..., diagonal, diagonal] = np.sqrt(chi_squares)
    return compute_precision_factors(scales) @ triangles


def compute_precision_factors(covariances: Floats) -> Floats:
    """Return F such that `F @ F.T` is the inverse of each covariance matrix."""
    return np.linalg.inv(np.linalg.cholesky(covariances)).mT


def _update_prior(
    prior: GaussianPrior, moments: Floats, counts: Floats | None
) -> tuple[Floats, Floats, Floats, Floats]:
    strengths = prior.strength + moments[..., 0, 0]
    centres = (prior.strength * prior.centre + moments[..., 0, 1:]) / strengths[..., None]
    scales = (
        prior.scale
        + moments[..., 1:, 1:]
        + prior.strength * np.outer(prior.centre, prior.centre)
        - strengths[..., None, None] * centres[..., :, None] * centres[..., None, :]
    )
    degrees = prior.degrees + (moments[..., 0, 0] if counts is None else counts)
    return centres, strengths, degrees, scales
