"""Column standardization, which makes results independent of the units of measurement."""

from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats

# The jitter's standard deviation: a floor in standardized units, and a multiple of the step.
_MIN_JITTER, _JITTER_PER_STEP, _JITTER_SEED = 1e-3, 0.45, 1995


class Standardizer(NamedTuple):
    """Each column's mean and standard deviation; a constant column has scale 1.

    A column with a positive entry c in `log_thresholds` is first mapped to asinh(x / c), which is
    logarithmic above c and defined for every x.
    """

    means: Floats
    scales: Floats
    log_thresholds: Floats | None = None

    @staticmethod
    def from_data(data: Floats, log_thresholds: Floats | None = None) -> "Standardizer":
        """Estimate from an (n_rows, n_columns) array, ignoring NaN."""
        if (is_empty := np.isnan(data).all(axis=0)).any():
            raise ValueError(f"Column {is_empty.argmax()} of X is all NaN; remove it.")
        columns = (column[~np.isnan(column)] for column in apply_log_scale(data, log_thresholds).T)
        moments = [(values.mean(), values.std() if np.ptp(values) else 1.0) for values in columns]
        means, scales = np.array(moments).T.copy()
        return Standardizer(means, scales, log_thresholds)

    def standardize(self, data: Floats) -> Floats:
        """Return a C-ordered standardized copy of `data`."""
        values = apply_log_scale(data, self.log_thresholds)
        return np.ascontiguousarray((values - self.means) / self.scales)

    def restore_units(self, rows: Floats) -> Floats:
        """Invert `standardize`."""
        data = rows * self.scales + self.means
        if self.log_thresholds is not None:
            is_log = self.log_thresholds > 0
            data[:, is_log] = np.sinh(data[:, is_log].clip(-500, 500)) * self.log_thresholds[is_log]
        return data

    def dequantize(self, data: Floats) -> Floats:
        """Standardize, with fixed-seed jitter in proportion to each column's rounding step.

        Tied values, or a column that is a sum of others, would give singular covariances.
        """
        rng, steps = np.random.default_rng(_JITTER_SEED), np.zeros(data.shape[1])
        for index, column in enumerate(data.T):
            distinct = np.unique(observed := column[~np.isnan(column)])
            if 1 < len(distinct) < 0.5 * len(observed):
                steps[index] = np.diff(distinct).min()
        noise = rng.standard_normal(data.shape[::-1]).T
        rows = self.standardize(data + _JITTER_PER_STEP * steps * noise if steps.any() else data)
        rows += _MIN_JITTER * noise
        return rows

    def compute_log_jacobians(self, rows: Floats) -> Floats:
        """Return what converts each row's log density to the original units; shape (n_rows,)."""
        log_jacobians: Floats = ~np.isnan(rows) @ -np.log(self.scales)
        if self.log_thresholds is not None:
            is_log = self.log_thresholds > 0
            values = np.abs(rows[:, is_log] * self.scales[is_log] + self.means[is_log])
            log_cosh = values + np.log1p(np.exp(-2 * values)) - np.log(2)
            log_jacobians -= np.nansum(log_cosh + np.log(self.log_thresholds[is_log]), axis=1)
        return log_jacobians


def apply_log_scale(data: Floats, thresholds: Floats | None) -> Floats:
    """Return `data` with asinh(x / c) in each column whose threshold c is positive."""
    if thresholds is None:
        return data
    return np.where(
        thresholds > 0, np.arcsinh(data / np.where(thresholds > 0, thresholds, 1)), data
    )
