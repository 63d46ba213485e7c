"""One covariance matrix Σ for all components, for tables that have few rows per column.

mean_k ~ N(0, Σ / κ),  κ ~ Gamma(1, 1)
tied:      Σ ~ InverseWishart(size + 2, diag(ψ)),  ψ_j ~ Gamma(1, 1)
low_rank:  Σ = ΛΛ' + diag(ψ),  1 / ψ_j ~ Gamma(1, 0.01),
           Λ_jl ~ N(0, 1 / λ_l),  λ_l ~ Gamma(1, 0.01), which shrinks unused factors to zero
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats
from bnp_core.families.normal_wishart import compute_precision_factors, draw_precision_factors

MAX_RANK = 10
_PRECISION_RATE = 0.01


class TiedCovariance(NamedTuple):
    """κ, a factor F of the precision matrix `F @ F.T`, ψ, and Λ (None unless it is low-rank)."""

    strength: float
    factor: Floats
    diagonal: Floats
    loadings: Floats | None


def initialize_tied_covariance(rng: Generator, rows: Floats, is_low_rank: bool) -> TiedCovariance:
    """Return a starting value, or a draw from the prior if there are no rows."""
    size = rows.shape[1]
    loadings = np.zeros((size, min(MAX_RANK, size // 2))) if is_low_rank else None
    initial = TiedCovariance(1.0, math.sqrt(2) * np.eye(size), np.full(size, 0.5), loadings)
    if len(rows):
        if loadings is not None:  # zero loadings would take many sweeps to grow
            variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
            loadings += (axes * np.sqrt(variances.clip(0)))[:, size - loadings.shape[1] :]
        return initial
    if loadings is not None:
        precisions = rng.exponential(1 / _PRECISION_RATE, loadings.shape[1])
        loadings = rng.standard_normal(loadings.shape) / np.sqrt(precisions)
    initial = TiedCovariance(1.0, initial.factor, rng.exponential(np.ones(size)), loadings)
    return resample_tied_covariance(rng, initial, rows, rows)


def resample_tied_covariance(
    rng: Generator, previous: TiedCovariance, residuals: Floats, means: Floats
) -> TiedCovariance:
    """Apply a Gibbs sweep, given the rows' `residuals` and the occupied components' `means`."""
    rate = 1 + ((means @ previous.factor) ** 2).sum() / 2
    strength = rng.standard_gamma(1 + means.size / 2) / rate
    # Each of these is N(0, Σ).
    samples, size = np.concatenate([residuals, math.sqrt(strength) * means]), means.shape[1]
    if previous.loadings is None:
        scale = np.diag(previous.diagonal) + samples.T @ samples
        factor = draw_precision_factors(rng, np.array(size + 2.0 + len(samples)), scale)
        diagonal = rng.standard_gamma(2 + size / 2, size) / (1 + (factor**2).sum(axis=1) / 2)
        return TiedCovariance(strength, factor, diagonal, None)
    loadings, diagonal = _resample_factor_model(rng, samples, previous.loadings, previous.diagonal)
    factor = compute_precision_factors(loadings @ loadings.T + np.diag(diagonal))
    return TiedCovariance(strength, np.ascontiguousarray(factor), diagonal, loadings)


def _resample_factor_model(
    rng: Generator, samples: Floats, loadings: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """Draw λ, the latent scores, Λ and ψ in turn."""
    size, rank = loadings.shape
    rates = _PRECISION_RATE + (loadings**2).sum(axis=0) / 2
    prior_precisions = rng.standard_gamma(1 + size / 2, rank) / rates
    scaled = loadings / variances[:, None]
    root = compute_precision_factors(np.eye(rank) + loadings.T @ scaled)
    scores = (samples @ scaled @ root + rng.standard_normal((len(samples), rank))) @ root.T
    precisions = np.diag(prior_precisions) + scores.T @ scores / variances[:, None, None]
    roots, products = compute_precision_factors(precisions), samples.T @ scores / variances[:, None]
    whitened = products[:, None] @ roots + rng.standard_normal((size, 1, rank))
    loadings = (whitened @ roots.mT)[:, 0]
    rates = _PRECISION_RATE + ((samples - scores @ loadings.T) ** 2).sum(axis=0) / 2
    return loadings, rates / rng.standard_gamma(1 + len(samples) / 2, size)
