"""Posterior predictive checks (Gelman, Meng and Stern 1996) that each label is one component.

Noise that the family cannot describe is absorbed by extra components, which inflates their number.
The checks compare each label's residuals with those of data replicated from the family.
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family

_SIGNIFICANCE = 0.01
LABEL_DRAWS, _REFIT_SWEEPS, _REPLICATES_PER_DRAW = 3, 10, 10
_MAX_ROWS, _MIN_LABEL_ROWS = 4000, 10


class ModelCheckWarning(UserWarning):
    """The data differ from replicates, so the number of states or clusters may be inflated."""


class ModelCheck(NamedTuple):
    """The worst column's statistic, in standard deviations of its replicates, and its p-value.

    A positive `z_score` is more autocorrelation, heavier tails or more skew than the model has.
    `p_value` assumes normal replicates, and is Bonferroni-corrected for the number of columns.
    """

    z_score: float
    p_value: float

    @property
    def passed(self) -> bool:
        """Whether `p_value` is at least 0.01."""
        return self.p_value >= _SIGNIFICANCE


def list_failed_checks(checks: Mapping[str, ModelCheck]) -> list[str]:
    """The names of the checks that did not pass."""
    return [name for name, check in checks.items() if not check.passed]


def warn_of_failed_checks(checks: Mapping[str, ModelCheck], count_description: str) -> None:
    """Warn from an estimator's `fit`; `count_description` is such as "8 gaussian states"."""
    if names := list_failed_checks(checks):
        message = (
            f"Found {count_description}, but these model checks failed: {', '.join(names)}. "
            "Noise that the family cannot describe may inflate the count; see model_checks_."
        )
        warnings.warn(message, ModelCheckWarning, stacklevel=3)


def run_model_checks(
    rng: Generator,
    family: Family[Any],
    data: Floats,
    label_draws: Sequence[Ints],
    sequence_bounds: Ints | None = None,
) -> dict[str, ModelCheck]:
    """Check "tails" and "skew", and for sequences "autocorrelation".

    `data` is (n_rows, n_columns), with NaN for missing values, and `family` is adapted to it.
    `label_draws` are posterior draws of each row's state or cluster, in any numbering. A point
    estimate would not do, since it truncates the tails where components overlap.
    """
    from scipy.special import stdtr  # slow to import

    if sequence_bounds is None:
        selected = np.sort(rng.permutation(len(data))[:_MAX_ROWS])
        rows = family.prepare_training_rows(data := data[selected])
    else:
        selected = np.arange(min(len(data), _MAX_ROWS))
        starts = sequence_bounds[sequence_bounds < len(selected)]
        sequences = np.split(data := data[selected], starts[1:])
        rows = np.concatenate(list(map(family.prepare_rows, sequences)))

    observed, replicated = [], []
    for index in np.linspace(0, len(label_draws) - 1, LABEL_DRAWS).astype(int):
        used, labels = np.unique(label_draws[index][selected], return_inverse=True)
        observed.append(_compute_statistics(data, labels))
        parameters = None
        for sweep in range(_REFIT_SWEEPS + _REPLICATES_PER_DRAW):
            parameters = family.draw_parameters(rng, rows, labels, len(used), parameters)
            if sweep >= _REFIT_SWEEPS:
                replicate = family.draw_observations(rng, parameters, labels) + 0 * data
                replicated.append(_compute_statistics(replicate, labels))

    differences = np.mean(observed, axis=0) - np.mean(replicated, axis=0)
    z_scores = differences / (np.std(replicated, axis=0, ddof=1) + 1e-9)
    # Too little skew is no fault, since that statistic is a magnitude.
    z_scores[1] = z_scores[1].clip(0)
    checks = {}
    for name, scores in zip(("tails", "skew", "autocorrelation"), z_scores):
        worst = float(scores[np.abs(scores).argmax()])
        p_value = 2 * len(scores) * stdtr(len(replicated) - 1, -abs(worst))
        checks[name] = ModelCheck(worst, min(1.0, float(p_value)))
    if sequence_bounds is None:
        del checks["autocorrelation"]
    return checks


def _compute_statistics(data: Floats, labels: Ints) -> Floats:
    """3 × columns. Bounded functions of the residuals keep them stable under heavy tails."""
    statistics = np.zeros((3, data.shape[1]))
    for column, values in enumerate(data.T):
        is_observed = np.isfinite(values)
        counts = np.bincount(labels, is_observed)
        values, sizes = np.where(is_observed, values, 0), counts.clip(1)
        residuals = (values - (np.bincount(labels, values) / sizes)[labels]) * is_observed
        deviations = np.sqrt(np.bincount(labels, residuals**2) / sizes)
        factors = ((counts >= _MIN_LABEL_ROWS) & (deviations > 0)) / (deviations + 1e-300)
        scores = residuals * factors[labels]
        # The scores have mean 0, so a bounded odd function of them has mean 0 only if symmetric.
        bounded = np.tanh(scores)
        skew = np.linalg.norm(np.bincount(labels, bounded) / np.sqrt(sizes))
        statistics[:, column] = -(bounded @ bounded), skew, bounded[1:] @ bounded[:-1]
    return statistics
