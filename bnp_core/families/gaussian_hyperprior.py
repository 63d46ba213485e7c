"""The hyperprior of Gaussian components that have separate covariance matrices.

    Ψ ~ Wishart(size + 1, I / (size + 1)),  κ ~ Gamma(1, 1),  log m ~ N(log size, 1.5²)
    covariance_k ~ InverseWishart(size + 1 + m, mΨ), whose mean is Ψ
    mean_k ~ N(0, covariance_k / κ)

The pooling m shrinks the covariances towards each other; as it grows they become tied. The columns
form independent blocks of `size`: one for a full covariance, or one per column for a diagonal one.
"""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats
from bnp_core.families.normal_wishart import (
    GaussianPrior,
    compute_log_multigamma,
    draw_precision_factors,
)
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.random.slice import slice_sample

_STRENGTH_PRIOR, _LOG_POOLING_SD = GammaPrior(1.0, 1.0), 1.5


def build_block_prior(strength: float, scales: Floats) -> GaussianPrior:
    """Return the zero-centred prior whose mean covariances are `scales`, one for each block."""
    return GaussianPrior(np.zeros(scales.shape[1]), strength, scales.shape[1] + 2.0, scales)


def resample_prior(rng: Generator, means: Floats, factors: Floats, pooling: float) -> GaussianPrior:
    """Draw κ, then move m from `pooling` with Ψ integrated out, then draw Ψ."""
    component_count, block_count, size = factors.shape[:3]
    whitened_means = means.reshape(-1, block_count, 1, size) @ factors
    strength = GammaPrior(
        _STRENGTH_PRIOR.shape + means.size / 2, _STRENGTH_PRIOR.rate + (whitened_means**2).sum() / 2
    ).draw(rng)
    precisions = (factors @ factors.mT).sum(axis=0)
    eigenvalues, log_determinant = (
        np.linalg.eigvalsh(precisions),
        np.linalg.slogdet(factors)[1].sum(),
    )

    def compute_log_posterior(log_pooling: float) -> float:
        pooling = math.exp(log_pooling)
        degrees = size + 1 + pooling
        total_degrees = size + 1 + component_count * degrees
        log_density = compute_log_multigamma(total_degrees, size)
        log_density -= component_count * compute_log_multigamma(degrees, size)
        log_density += component_count * degrees * size / 2 * log_pooling
        log_density = block_count * log_density + pooling * log_determinant
        log_density -= total_degrees / 2 * np.log(size + 1 + pooling * eigenvalues).sum()
        return float(log_density - ((log_pooling - math.log(size)) / _LOG_POOLING_SD) ** 2 / 2)

    if component_count:
        pooling = math.exp(slice_sample(rng, compute_log_posterior, math.log(pooling)))
    else:
        pooling = rng.lognormal(math.log(size), _LOG_POOLING_SD)
    degrees = np.full(block_count, size + 1 + component_count * (size + 1 + pooling))
    roots = draw_precision_factors(rng, degrees, (size + 1) * np.eye(size) + pooling * precisions)
    return GaussianPrior(np.zeros(size), strength, size + 1 + pooling, pooling * roots @ roots.mT)
