"""States as groups of components. This is a heuristic, applied to each draw after sampling.

Noise that the family cannot describe makes the sampler cover one state with several components.
Those overlap, and which of them emits a step is independent of the neighbouring steps, so together
they are one state with a mixture for its emissions. Distinct states show temporal structure.
"""

from functools import cache
from itertools import combinations

import numpy as np

from bnp_core.arrays import Floats, Ints

# The fraction of the label's variance that a step's value explains. Two equally frequent
# Gaussians reach this at 2.8 standard deviations apart.
_MAX_SEPARATION = 0.75
# A component of very few steps holds outliers, unless it is far from every other.
_MIN_STATE_STEPS, _MAX_RARE_SEPARATION = 8, 0.995
# Temporal structure must pass this χ² on one degree of freedom, and this lag-1 persistence.
_MIN_CHI_SQUARE, _MIN_PERSISTENCE = 16.0, 0.15
# The sticky prior itself correlates neighbouring labels a little: up to this fraction of variance.
_MIN_NEIGHBOUR_EFFECT = 0.04
_WINDOWS = (1, 4, 16, 64)


def group_components(labels: Ints, log_likelihoods: Floats) -> Ints:
    """Each component's group, numbered by its first member. Likelihoods are steps × components."""
    sizes = np.bincount(labels, minlength=log_likelihoods.shape[1])
    steps_by_label = np.split(labels.argsort(kind="stable"), sizes.cumsum())
    groups: list[tuple[int, ...]] = [(int(component),) for component in np.flatnonzero(sizes)]

    @cache
    def measure_separation(pair: tuple[tuple[int, ...], tuple[int, ...]]) -> float:
        """Infinite if the two groups are distinct states."""
        members = [*pair[0], *pair[1]]
        steps = np.sort(
            np.concatenate([steps_by_label[member] for member in members]), kind="stable"
        )
        scores = log_likelihoods.T[members].take(steps, axis=1)
        weights = np.exp(scores - scores.max(axis=0)) * sizes[members, None]
        memberships = weights[: len(pair[0])].sum(axis=0) / weights.sum(axis=0)
        frequency = sizes[list(pair[0])].sum() / len(steps)
        variance = frequency * (1 - frequency)
        separation = max(0.0, 1 - float(np.mean(memberships * (1 - memberships))) / variance)
        is_rare = min(frequency, 1 - frequency) * len(steps) < _MIN_STATE_STEPS
        if separation > (_MAX_RARE_SEPARATION if is_rare else _MAX_SEPARATION):
            return np.inf
        serial_limit = max(_MIN_CHI_SQUARE, len(steps) * (_MIN_PERSISTENCE * separation) ** 2)
        if _test_serial_dependence(memberships) > serial_limit:
            return np.inf
        outside = np.where(np.isin(np.arange(len(sizes)), members), 0, np.arange(len(sizes)) + 1)
        neighbours = [outside[labels.take(steps + lag, mode="clip")] for lag in (-1, 1)]
        limit = max(_MIN_CHI_SQUARE, len(steps) * _MIN_NEIGHBOUR_EFFECT)
        return np.inf if _test_neighbour_dependence(memberships, neighbours) > limit else separation

    while len(groups) > 1:
        pair = min(combinations(groups, 2), key=measure_separation)
        if measure_separation(pair) == np.inf:
            break
        groups = [*(group for group in groups if group not in pair), pair[0] + pair[1]]
    mapping = np.arange(len(sizes))
    for group in groups:
        mapping[list(group)] = min(group)
    return mapping


def _test_serial_dependence(values: Floats) -> float:
    """The largest χ² for correlation with the sum of a window of earlier values."""
    if not (deviation := values.std()):
        return 0.0
    scores = (values - values.mean()) / deviation
    sums = np.cumsum(scores) - scores
    statistics = []
    for window in _WINDOWS:
        earlier = np.concatenate([sums[:window], sums[window:] - sums[:-window]])
        statistics.append((scores @ earlier) ** 2 / (earlier @ earlier + 1e-300))
    return float(max(statistics))


def _test_neighbour_dependence(values: Floats, neighbours: list[Ints]) -> float:
    """The largest χ² for the mean rank of the values that are next to one label."""
    ranks = (values.argsort().argsort() - (len(values) - 1) / 2) * 12**0.5 / len(values)
    statistics = [
        np.bincount(labels, ranks) ** 2 / np.bincount(labels).clip(1) for labels in neighbours
    ]
    return float(np.concatenate(statistics).max())
