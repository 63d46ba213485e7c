"""Baseline: a finite mixture for each type and right neighbour, fitted by EM to that group alone.

Its components are of our own family, with the same uniform one, so all that it lacks is sharing.
Each group's number of components is chosen by penalised likelihood, and the penalty and the
covariances' prior on a validation split.
"""

import math

import numpy as np

from bnp_apps.ramachandran.kernel_estimates import BaselineScores, Split
from bnp_core.arrays import Floats
from bnp_core.compilation.kernel import kernel
from bnp_core.families import torus

_SIZES = (1, 2, 3, 5, 8, 13, 21)
# In nats for each component.
_PENALTIES = (0.0, 1.0, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0)
_DEVIATIONS = (10.0, 15.0, 22.0, 32.0)
_ITERATIONS = 20
# Pseudo-counts: of each covariance's prior, and of the uniform component.
_COVARIANCE_PRIOR, _UNIFORM_PRIOR = 3.0, 1.0


def score_finite_mixtures(validation: Split, test: Split, seed: int) -> BaselineScores:
    trials = {deviation: _score_split(validation, deviation, seed) for deviation in _DEVIATIONS}
    deviation = max(trials, key=lambda candidate: trials[candidate].mean(axis=1).max())
    penalty = trials[deviation].mean(axis=1).argmax()
    tuning = f"{_PENALTIES[penalty]:g} nats per component; {deviation:g}° prior deviation"
    return BaselineScores(_score_split(test, deviation, seed)[penalty], tuning)


def _score_split(split: Split, deviation: float, seed: int) -> Floats:
    """Penalties × held-out residues: log densities. A group without data has the uniform's."""
    rng = np.random.default_rng(seed)
    train_groups, held_out_groups = (
        split.train.get_pair_indices(1),
        split.held_out.get_pair_indices(1),
    )
    scores = np.full((len(_PENALTIES), len(held_out_groups)), -2 * math.log(torus.TURN))
    for group in np.intersect1d(train_groups, held_out_groups):
        rows = held_out_groups == group
        points = split.train.angles[train_groups == group]
        training_columns, held_out_columns = (
            _split_columns(points),
            _split_columns(split.held_out.angles[rows]),
        )
        sizes = [size for size in _SIZES if size <= len(points)]
        seeds = torus.draw_initial_means(rng, points, sizes[-1] + 1)
        fits = [
            _fit_mixture(*training_columns, seeds[: size + 1].copy(), math.radians(deviation))
            for size in sizes
        ]
        penalised = [fit[2] for fit in fits] - np.outer(_PENALTIES, sizes)
        held_out = np.log(
            [
                weights @ torus.compute_densities(*held_out_columns, terms)
                for weights, terms, _ in fits
            ]
        )
        scores[:, rows] = held_out[penalised.argmax(axis=1)]
    return scores


def _split_columns(angles: Floats) -> tuple[Floats, Floats]:
    return angles[:, 0].astype(np.float32), angles[:, 1].astype(np.float32)


@kernel(fastmath=True)
def _fit_mixture(
    first: Floats, second: Floats, means: Floats, deviation: float
) -> tuple[Floats, Floats, float]:
    """The weights, the components' `torus.compute_log_density_terms`, and the log likelihood."""
    size, prior = len(means), _COVARIANCE_PRIOR * deviation**2
    weights, covariances = np.full(size, 1 / size), np.zeros((size, 3))
    for label in range(size):
        covariances[label, 0] = covariances[label, 2] = deviation**2
    for iteration in range(_ITERATIONS + 1):
        terms = torus.compute_log_density_terms(torus.Components(means, covariances), 1)
        densities, totals = torus.compute_densities(first, second, terms), np.zeros(len(first))
        for label in range(size):
            for point in range(len(first)):
                totals[point] += weights[label] * densities[label, point]
        if iteration == _ITERATIONS:
            break
        for label in range(size):
            count, x, y, xx, xy, yy = 1e-9, 0.0, 0.0, 0.0, 0.0, 0.0
            weight, first_mean, second_mean = weights[label], means[label, 0], means[label, 1]
            for point in range(len(first)):
                responsibility = weight * densities[label, point] / totals[point]
                u, v = (
                    torus.wrap_angle(first[point] - first_mean),
                    torus.wrap_angle(second[point] - second_mean),
                )
                count, x, y = count + responsibility, x + responsibility * u, y + responsibility * v
                xx, xy, yy = (
                    xx + responsibility * u * u,
                    xy + responsibility * u * v,
                    yy + responsibility * v * v,
                )
            weights[label] = (count + _UNIFORM_PRIOR * (label == 0)) / (len(first) + _UNIFORM_PRIOR)
            means[label, 0], means[label, 1] = first_mean + x / count, second_mean + y / count
            xx, xy, yy = xx - x * x / count + prior, xy - x * y / count, yy - y * y / count + prior
            divisor = max(count + _COVARIANCE_PRIOR, max(xx, yy) / torus.MAX_DEVIATION**2)
            covariances[label, 0], covariances[label, 2] = xx / divisor, yy / divisor
            covariances[label, 1] = xy / divisor
    log_likelihood = 0.0
    for total in totals:
        log_likelihood += math.log(total)
    return weights, terms, log_likelihood
