"""Whether chains agree: rank-normalised split R-hat and bulk ESS (Vehtari et al. 2021).

ArviZ has both, and the tests compare with it, but importing it would add a second to every fit.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats

# Above this R-hat, chains are said to disagree.
RHAT_LIMIT = 1.1
_MIN_DRAW_COUNT = 4


class Diagnostic(NamedTuple):
    """One traced quantity. `rhat` and `ess` are NaN where it never varied or draws are too few."""

    mean: float
    rhat: float
    ess: float


class Convergence(NamedTuple):
    """A run's diagnostics in brief. `converged` is False if there are too few draws to tell."""

    max_r_hat: float
    min_ess: float
    converged: bool
    unconverged_quantities: list[str]


def diagnose_traces(traces: Sequence[Mapping[str, Floats]]) -> dict[str, Diagnostic]:
    """Summarise each quantity, given every chain's traces after burn-in."""
    return {
        name: _diagnose_quantity(np.stack([chain[name] for chain in traces])) for name in traces[0]
    }


def find_unconverged_quantities(diagnostics: Mapping[str, Diagnostic]) -> list[str]:
    """The quantities whose R-hat exceeds `RHAT_LIMIT`."""
    return [name for name, diagnostic in diagnostics.items() if diagnostic.rhat > RHAT_LIMIT]


def summarize_diagnostics(traces_by_fit: Sequence[Sequence[Mapping[str, Floats]]]) -> Convergence:
    """The worst values over all quantities and fits, from each chain's traces after burn-in."""
    fits = [diagnose_traces(traces) for traces in traces_by_fit]
    values = [value for fit in fits for value in fit.values() if not math.isnan(value.rhat)]
    names = sorted({name for fit in fits for name in find_unconverged_quantities(fit)})
    lengths = (len(trace) for traces in traces_by_fit for trace in traces[0].values())
    return Convergence(
        max((value.rhat for value in values), default=math.nan),
        min((value.ess for value in values), default=math.nan),
        not names and min(lengths, default=0) >= _MIN_DRAW_COUNT,
        names,
    )


def _diagnose_quantity(draws: Floats) -> Diagnostic:
    mean = float(draws.mean())
    if draws.shape[1] < _MIN_DRAW_COUNT or np.ptp(draws) == 0:
        return Diagnostic(mean, math.nan, math.nan)
    if not np.ptp(draws, axis=1).any():  # each chain is constant, at different values
        return Diagnostic(mean, math.inf, float(len(draws)))
    # R-hat needs two chains, so a single chain is compared with its own second half.
    compared = _split_chains(draws if len(draws) > 1 else _split_chains(draws))
    with np.errstate(divide="ignore", invalid="ignore"):
        rhat = np.fmax(
            _compute_rhat(compared), _compute_rhat(np.abs(compared - np.median(compared)))
        )
        return Diagnostic(
            mean, float(rhat), _compute_ess(_compute_normal_scores(_split_chains(draws)))
        )


def _split_chains(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _compute_normal_scores(draws: Floats) -> Floats:
    """Blom's scores, with tied draws at their mean rank."""
    _, inverse, counts = np.unique(draws, return_inverse=True, return_counts=True)
    levels = (counts.cumsum() - (counts - 1) / 2 - 3 / 8) / (draws.size + 1 / 4)
    return np.asarray(np.vectorize(NormalDist().inv_cdf)(levels)[inverse])


def _compute_variances(scores: Floats) -> tuple[float, float]:
    """The variance within chains, and an overestimate of the posterior's."""
    length = scores.shape[1]
    within = scores.var(axis=1).mean() * length / np.float64(length - 1)
    return within, scores.var(axis=1).mean() + scores.mean(axis=1).var(ddof=1)


def _compute_rhat(draws: Floats) -> float:
    within, overall = _compute_variances(_compute_normal_scores(draws))
    return float(np.sqrt(overall / within))


def _compute_ess(scores: Floats) -> float:
    """Geyer's initial monotone sequence estimator, on rank-normalised draws."""
    length, (within, overall) = scores.shape[1], _compute_variances(scores)
    spectra = np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * length)
    covariances = np.fft.irfft(np.abs(spectra) ** 2)[:, :length].mean(axis=0) / length
    correlations = np.append(1.0, 1 - (within - covariances[1:]) / overall)
    pairs = correlations[: length - length % 2].reshape(-1, 2).sum(axis=1)
    autocorrelation_time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(scores.size / max(autocorrelation_time, 1 / math.log10(scores.size)))
