"""A Geweke test of a `Family`: its draws, likelihood and evidence must describe one model."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family
from bnp_core.testing.geweke import check_geweke

_COMPONENT_COUNT, _MAX_ROWS = 2, 5


class _JointSample(NamedTuple):
    parameters: Any
    labels: Ints
    rows: Floats


def check_family(
    family: Family[Any], data: ArrayLike, chains: int = 150, steps: int = 8, seed: int = 0
) -> None:
    """Run Geweke's test on a two-component mixture of `family`.

    Parameters
    ----------
    family : Family
        A likelihood for exchangeable rows.
    data : array-like of shape (n_rows, n_columns)
        Example data, passed to `adapt_to_data`. The simulated data have the missing-value pattern
        of its first five rows.
    chains, steps : int
        Number and length of the chains. More chains detect smaller errors.
    seed : int
        Seed of the simulation.

    Raises
    ------
    WrongDistribution
        If the family's methods contradict each other. A correct family fails once in 10,000 seeds.
    """
    example = np.asarray(data, float)
    family, is_missing = family.adapt_to_data(example), np.isnan(example[:_MAX_ROWS])
    no_rows, groups = family.prepare_rows(example)[:0], np.zeros(len(is_missing), np.int64)
    log_weights = np.zeros((1, _COMPONENT_COUNT))

    def draw_data(rng: Generator, parameters: Any, labels: Ints) -> _JointSample:
        simulated = np.where(is_missing, np.nan, family.draw_observations(rng, parameters, labels))
        return _JointSample(parameters, labels, family.prepare_rows(simulated))

    def draw_joint(rng: Generator) -> _JointSample:
        parameters = family.draw_parameters(rng, no_rows, groups[:0], _COMPONENT_COUNT, None)
        return draw_data(rng, parameters, rng.integers(_COMPONENT_COUNT, size=len(groups)))

    def advance(sample: _JointSample, rng: Generator) -> _JointSample:
        # Data first: an invalid move then leaves parameters that do not fit the rows.
        parameters, _, rows = sample = draw_data(rng, sample.parameters, sample.labels)
        labels = family.draw_labels(rng, rows, parameters, log_weights, groups).labels
        parameters = family.draw_parameters(rng, rows, labels, _COMPONENT_COUNT, parameters)
        if conditioned := family.condition(rng, rows, labels, parameters):
            conjugate, rows = conditioned
            # Collapsed Gibbs on the first row, which tests the evidence.
            options = [np.append(label, labels[1:]) for label in range(_COMPONENT_COUNT)]
            statistics = [
                conjugate.compute_statistics(rows, option, _COMPONENT_COUNT) for option in options
            ]
            evidence = [conjugate.compute_log_evidence(totals).sum() for totals in statistics]
            labels = options[np.argmax(evidence + rng.gumbel(size=_COMPONENT_COUNT))]
            parameters = conjugate.draw_parameters(rng, rows, labels, _COMPONENT_COUNT, None)
        return _JointSample(parameters, labels, sample.rows)

    def compute_test_statistics(sample: _JointSample) -> dict[str, float]:
        parameters, labels, rows = sample
        log_likelihoods = family.compute_log_likelihoods(rows, parameters)
        values = {
            "log likelihood": log_likelihoods[np.arange(len(rows)), labels].sum(),
            "log likelihood in component 0": log_likelihoods[:, 0].sum(),
            "log odds of the first label": np.diff(log_likelihoods[0])[0] * (2 * labels[0] - 1),
            "rows in the first row's component": np.sum(labels == labels[0]),
            "rows in the last row's component": np.sum(labels == labels[-1]),
        }
        for name, array in family.describe_components(parameters).items():
            values |= {f"first of {name}": array.flat[0], f"last of {name}": array.flat[-1]}
        return values

    check_geweke(draw_joint, advance, compute_test_statistics, chains, steps, seed)
