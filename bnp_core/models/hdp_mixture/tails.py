"""A heuristic that makes a density's tails slope towards its bulk.

Far from the data a mixture is nearly flat, so as an energy it exerts no force where one is most
needed. Outside an outer contour, the log density is replaced by a linear function of the distance
to that contour. The slope is chosen to preserve the mass outside it.
"""

import numpy as np
from scipy.ndimage import distance_transform_edt

from bnp_core.arrays import Floats
from bnp_core.models.hdp_mixture.splines import TURN

_TAIL_MASS = 0.001
# The contour lies at least this factor above the lowest density, clear of a uniform component.
_MIN_CONTRAST = 4.0
# Candidate slopes, in nats per radian.
_SLOPES = np.geomspace(2.0, 10.0, 24)


def replace_tails(density: Floats) -> Floats:
    """Return the log of a points × points `density`, with its tails replaced."""
    ordered = np.sort(density, axis=None)
    level = ordered[np.searchsorted(ordered.cumsum(dtype=float), _TAIL_MASS * ordered.sum())]
    level = max(level, _MIN_CONTRAST * ordered[0])
    is_tail, log_density = density < level, np.log(density)
    if not is_tail.all():
        margin = len(density) // 2
        steps = distance_transform_edt(np.pad(is_tail, margin, mode="wrap"))
        # The contour passes about half a step from the last point inside it.
        distances = (steps[margin:-margin, margin:-margin][is_tail] - 0.5) * TURN / len(density)
        masses = level * np.exp(-_SLOPES[:, None] * distances).sum(axis=1)
        slope = _SLOPES[np.abs(masses - density[is_tail].sum()).argmin()]
        log_density[is_tail] = np.log(level) - slope * distances
    return log_density
