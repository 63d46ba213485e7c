"""The default family for a table: a heuristic based on column types and a short pilot run."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family
from bnp_core.families.gaussian import Covariance, GaussianFamily
from bnp_core.families.registry import FAMILY_CLASS_NAMES, resolve_family
from bnp_core.families.standardizer import Standardizer, apply_log_scale
from bnp_core.families.student_t import StudentTFamily
from bnp_core.inference.mixture.sampler import MAX_COLLAPSED_ROWS, MixtureSampler
from bnp_core.processes.partitions import PartitionPrior

# A column is categorical if it has at most this many values, each repeated on average.
_MAX_LEVELS, _MIN_REPEATS = 6, 4
# Larger counts are close enough to continuous, and can then be correlated.
_MAX_MEDIAN_COUNT = 5
# The prior mean of the degrees of freedom is 21, so a pilot below this is evidence of heavy tails.
_MAX_STUDENT_DEGREES = 15.0
_PILOT_SEED, _MIN_PILOT_COMPONENT_ROWS, _MIN_LOG_SCALE_GAIN_PER_ROW = 2017, 5, 0.01


class FamilyOptions(NamedTuple):
    """A family instance, a built-in family's name, or "auto"; and options for the last two."""

    family: str | Family[Any] = "auto"
    covariance: Covariance = "auto"
    # Under "auto", the columns that are categorical whatever their number of values.
    categorical_columns: Collection[int] = ()

    def build_family(self, data: Floats) -> Family[Any]:
        """Return the family, adapted to `data`. The result is deterministic."""
        if (is_empty := np.isnan(data).all(axis=0)).any():
            raise ValueError(f"Column {is_empty.argmax()} of X is all NaN; remove it.")
        if isinstance(self.family, str) and self.family == "auto":
            return _select_family(data, self.covariance, self.categorical_columns)
        family = resolve_family(self.family)
        if isinstance(self.family, str) and isinstance(family, GaussianFamily):
            family = replace(family, covariance=self.covariance)
        return family.adapt_to_data(data)


def _select_family(
    data: Floats, covariance: Covariance, categorical_columns: Collection[int]
) -> Family[Any]:
    types = [
        "categorical" if index in categorical_columns else infer_column_type(column)
        for index, column in enumerate(data.T)
    ]
    if set(types) == {"continuous"}:
        return _select_continuous_family(data, covariance)
    # These import scipy.special, which is slow.
    from bnp_core.families.categorical import CategoricalFamily
    from bnp_core.families.negative_binomial import NegativeBinomialFamily
    from bnp_core.families.product import ProductFamily

    families: list[Family[Any]] = []
    columns = {name: np.flatnonzero(np.equal(types, name)).tolist() for name in sorted(set(types))}
    for name, indices in columns.items():
        if name == "continuous":
            families.append(_select_continuous_family(data[:, indices], covariance))
        elif name == "count":
            families.append(NegativeBinomialFamily())
        else:
            alphabets = [
                np.unique(column[~np.isnan(column)]).tolist() for column in data.T[indices]
            ]
            families.append(CategoricalFamily(alphabets, unseen_probability=1 / (len(data) + 1)))
    return ProductFamily(families, list(columns.values())).adapt_to_data(data)


def infer_column_type(column: Floats) -> str:
    """Return "categorical", "count" or "continuous"."""
    observed = column[~np.isnan(column)]
    if len(np.unique(observed[:1000])) > 200:
        return "continuous"
    levels = np.unique(observed)
    if len(levels) <= _MAX_LEVELS and len(observed) >= _MIN_REPEATS * len(levels):
        return "categorical"
    is_count = levels[0] == 0 and not (levels % 1).any() and len(observed) >= 2 * len(levels)
    return "count" if is_count and np.median(observed) <= _MAX_MEDIAN_COUNT else "continuous"


def _select_continuous_family(data: Floats, covariance: Covariance) -> GaussianFamily:
    family = StudentTFamily(covariance).adapt_to_data(data)
    indices = np.random.default_rng(_PILOT_SEED).permutation(len(data))[:MAX_COLLAPSED_ROWS]
    labels, degrees_of_freedom = _run_pilot(family, data[indices])
    thresholds = np.array([_select_log_threshold(column, indices, labels) for column in data.T])
    if thresholds.any():
        family = StudentTFamily(family.covariance, None, Standardizer.from_data(data, thresholds))
        degrees_of_freedom = _run_pilot(family, data[indices])[1]
    if degrees_of_freedom < _MAX_STUDENT_DEGREES:
        return family
    return GaussianFamily(family.covariance, None, family.standardizer)


def _run_pilot(family: StudentTFamily, data: Floats) -> tuple[Ints, float]:
    """Return a partition of the rows, and the median degrees of freedom of a few passes."""
    rng = np.random.default_rng(_PILOT_SEED)
    sampler = MixtureSampler(family, family.prepare_training_rows(data), PartitionPrior())
    state, degrees = sampler.start(rng), []
    for _ in range(9):
        sampler.run_pass(state, rng)
        degrees.append(state.parameters.degrees_of_freedom)
    return state.labels, float(np.median(degrees))


def _select_log_threshold(column: Floats, indices: Ints, labels: Ints) -> float:
    """Return c if asinh(x / c) is more Gaussian within the pilot's components than x, or else 0."""
    if not np.nanmin(column) >= 0 or np.nanmin(column) == np.nanmax(column):
        return 0.0
    # With c among the smallest positive values, zeros are not far from the others.
    threshold = float(np.quantile(column[column > 0], min(0.5, np.mean(column == 0))))
    gain, sample = 0.0, column[indices]
    for label in range(labels.max() + 1):
        values = sample[(labels == label) & ~np.isnan(sample)]
        transformed = apply_log_scale(values, np.array(threshold))
        if len(values) >= _MIN_PILOT_COMPONENT_ROWS and np.ptp(transformed):
            gain += len(values) * math.log(values.std() / transformed.std())
            gain -= np.log(np.hypot(values, threshold)).sum()
    min_gain = max(math.log(len(labels)), _MIN_LOG_SCALE_GAIN_PER_ROW * len(labels))
    return threshold if gain > min_gain else 0.0


def describe_family(family: Family[Any], column_names: Sequence[str]) -> str:
    """Name the family, as in "student_t (full covariance; log scale for mass)"."""
    if hasattr(family, "families") and hasattr(family, "columns"):  # a product
        names = [[column_names[index] for index in indices] for indices in family.columns]
        parts = zip(family.families, names)
        return "; ".join(
            f"{', '.join(columns)}: {describe_family(part, columns)}" for part, columns in parts
        )
    names_by_class = {class_name: name for name, class_name in FAMILY_CLASS_NAMES.items()}
    name = names_by_class.get(type(family).__name__, type(family).__name__)
    if not isinstance(family, GaussianFamily):
        return name
    details = f"{family.covariance} covariance"
    if (thresholds := family.get_standardizer().log_thresholds) is not None:
        details += f"; log scale for {', '.join(np.array(column_names)[thresholds > 0])}"
    return f"{name} ({details})"
