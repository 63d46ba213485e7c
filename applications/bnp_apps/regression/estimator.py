"""Conversion between the saved model and the estimator."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bnp_apps.common.io.table import Table
from bnp_apps.regression.read import read_values
from bnp_apps.regression.saved_format import Observations, Regression
from bnp_core.arrays import Floats
from bnp_core.models.gaussian_process.estimator import BayesianGPRegressor
from bnp_core.models.gaussian_process.kernels import format_kernel


class TableRegressor(BayesianGPRegressor):
    """A loaded model. It selects its columns from a DataFrame, and converts dates to years."""

    date_columns_: list[str]
    date_format_: str | None

    def _preprocess_inputs(self, X: Any) -> Any:
        if not isinstance(X, pd.DataFrame) or not hasattr(self, "date_columns_"):
            return X
        frame = X.rename(columns=str)
        if set(columns := list(getattr(self, "feature_names_in_", []))) <= set(frame):
            frame = frame[columns or frame.columns]
        return frame.assign(
            **{name: self._convert_dates(frame[name]) for name in self.date_columns_}
        )

    def _convert_dates(self, column: Any) -> Floats:
        names, rows = [column.name], [(line, [str(cell)]) for line, cell in enumerate(column, 1)]
        table = Table.from_rows(Path("X"), names, rows)
        return read_values(table, names, names, self.date_format_)[:, 0]


def build_estimator(model: Regression, values: dict[str, Any]) -> TableRegressor:
    """Return the fitted estimator of a saved model."""
    data, estimator = model.data, TableRegressor(values["kernel"])
    estimator.inputs_, estimator.targets_ = data.inputs, data.targets
    estimator.definition_, estimator.kernel_ = data.definition, data.build_kernel()
    estimator.thetas_, estimator.target_name_ = model.thetas, data.target
    estimator.date_columns_, estimator.date_format_ = data.dates, values["date_format"]
    estimator.n_features_in_ = len(data.columns)
    if data.columns != _list_default_columns(estimator):
        estimator.feature_names_in_ = np.array(data.columns, object)
    return estimator


def extract_model(estimator: BayesianGPRegressor) -> tuple[Regression, dict[str, Any]]:
    """Return the model and its settings. Unnamed columns are numbered, as in a headerless table."""
    columns = list(getattr(estimator, "feature_names_in_", _list_default_columns(estimator)))
    target = str(estimator.target_name_ or len(columns) + 1)
    kernel, dates = estimator.definition_.kernel, getattr(estimator, "date_columns_", [])
    text = kernel if isinstance(kernel, str) else format_kernel(kernel)
    data = Observations(columns, dates, target, estimator.inputs_, estimator.targets_, text)
    date_format = getattr(estimator, "date_format_", None)
    values = {"kernel": estimator.kernel and text, "date_format": date_format}
    return Regression(data, estimator.thetas_), values


def _list_default_columns(estimator: BayesianGPRegressor) -> list[str]:
    return [str(index + 1) for index in range(estimator.n_features_in_)]
