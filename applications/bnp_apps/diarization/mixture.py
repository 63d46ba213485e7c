"""Diagonal Gaussian mixtures by EM, on rows of about unit variance.

scikit-learn's takes longer to import than these take to fit.
"""

from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats

# Pseudo-observations that shrink each variance towards 1.
_SHRINKAGE = 5.0


class DiagonalMixture(NamedTuple):
    """`means` and `variances` are components × dimensions."""

    weights: Floats
    means: Floats
    variances: Floats


def initialize_mixture(rows: Floats, component_count: int) -> DiagonalMixture:
    """Centred on rows at even intervals."""
    means = rows[(2 * np.arange(component_count) + 1) * len(rows) // (2 * component_count)]
    return DiagonalMixture(
        np.full(component_count, 1 / component_count), means, np.ones_like(means)
    )


def expand_quadratic(rows: Floats) -> Floats:
    """Terms × rows: the values, their squares and a 1."""
    return np.array([*rows.T, *rows.T**2, np.ones(len(rows))], np.float32)


def compute_responsibilities(terms: Floats, mixture: DiagonalMixture) -> tuple[Floats, Floats]:
    """Components × rows, and each row's log density less a constant."""
    weights, means, variances = mixture
    constants = np.log(weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
    slopes = np.column_stack([means / variances, -0.5 / variances, constants])
    responsibilities = slopes.astype(np.float32) @ terms
    maxima = responsibilities.max(axis=0)
    # The floor keeps out denormal numbers, which are slow.
    np.exp(np.maximum(responsibilities - maxima, -60), out=responsibilities)
    totals = responsibilities.sum(axis=0)
    responsibilities /= totals
    return responsibilities, maxima + np.log(totals, dtype=float)


def fit_mixture(terms: Floats, mixture: DiagonalMixture, iterations: int) -> DiagonalMixture:
    dimension = mixture.means.shape[1]
    for _ in range(iterations):
        moments = (terms @ compute_responsibilities(terms, mixture)[0].T).T.astype(float)
        counts = moments[:, -1:] + 1e-3
        means = moments[:, :dimension] / counts
        scatter = np.maximum(moments[:, dimension:-1] - counts * means**2, 0)
        variances = (scatter + _SHRINKAGE) / (counts + _SHRINKAGE)
        mixture = DiagonalMixture(counts[:, 0] / counts.sum(), means, variances)
    return mixture
