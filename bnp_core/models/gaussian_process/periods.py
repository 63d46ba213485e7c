"""Candidate periods of a series, from the peaks of its periodogram. This is a heuristic search."""

import numpy as np

from bnp_core.arrays import Floats

MIN_CYCLES, _MAX_CANDIDATES, _HARMONICS = 3, 4, 6
# Frequencies per cycle over the span; the background is a running median over so many cycles.
_OVERSAMPLING, _BACKGROUND_CYCLES = 4, 32


def find_periods(x: Floats, residuals: Floats) -> list[tuple[float, float]]:
    """List (cycles, variance explained), strongest first. `x` spans a unit interval.

    A peak must stand out from its own part of the spectrum, so that slow noise hides no fast cycle.
    """
    unique_x, x = np.unique(x), x - x.min()
    if len(unique_x) < 8 * MIN_CYCLES:
        return []
    max_cycles = min(0.45 / float(np.median(np.diff(unique_x))), len(x))
    candidates: list[tuple[float, float]] = []
    while len(candidates) < _MAX_CANDIDATES and (peak := _find_peak(x, residuals, max_cycles)):
        for half_width in (0.3, 0.02):
            cycles = np.linspace(peak - half_width, peak + half_width, 31)
            peak = float(cycles[compute_periodogram(x, residuals, cycles).argmax()])
        phases = 2 * np.pi * peak * np.outer(x, range(1, 1 + min(_HARMONICS, len(x) // 24)))
        waves = np.hstack([np.sin(phases), np.cos(phases)])
        fitted = waves @ np.linalg.lstsq(waves, residuals, rcond=1e-3)[0]
        candidates.append((peak, float(fitted.var())))
        residuals = residuals - fitted
    return candidates


def _find_peak(x: Floats, values: Floats, max_cycles: float) -> float | None:
    """The frequency of the highest significant peak, by an FFT of the values on a fine grid."""
    grid_size = 1 << int(8 * max_cycles + 8).bit_length()
    gridded = np.bincount(np.rint(x * grid_size).astype(int), values)
    count = int(_OVERSAMPLING * max_cycles) + 1
    powers = np.abs(np.fft.rfft(gridded, _OVERSAMPLING * grid_size)[:count]) ** 2
    window = min(_BACKGROUND_CYCLES, int(max_cycles)) | 1
    independent = np.pad(powers[::_OVERSAMPLING], window // 2, "reflect")
    medians = np.median(np.lib.stride_tricks.sliding_window_view(independent, window), axis=1)
    # Noise powers are exponential, so the largest of n is about log₂ n times their median.
    thresholds = (np.log2(count + 1) + 3) * medians.repeat(_OVERSAMPLING)[:count]
    powers[powers <= thresholds] = powers[: _OVERSAMPLING * MIN_CYCLES - 1] = 0
    return int(powers.argmax()) / _OVERSAMPLING if powers.any() else None


def compute_periodogram(x: Floats, values: Floats, cycles: Floats) -> Floats:
    """Lomb and Scargle's: what a sine wave explains, at each of these evenly spaced frequencies."""
    waves = np.empty((len(cycles), len(x)), complex)
    waves[0], waves[1:] = (
        np.exp(2j * np.pi * x * frequency) for frequency in (cycles[0], np.diff(cycles).mean())
    )
    np.cumprod(waves, axis=0, out=waves)
    fits, overlaps = waves @ values, np.einsum("fn,fn->f", waves, waves) / len(x)
    explained = np.abs(fits) ** 2 - (overlaps.conj() * fits**2).real
    return np.asarray(explained / (len(x) * np.maximum(1 - np.abs(overlaps) ** 2, 1e-9)))
