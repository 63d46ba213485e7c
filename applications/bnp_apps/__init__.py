"""The pipelines: files in, files and reports out."""

from os import PathLike
from typing import Any

__version__ = "0.1.0"


def load_model(directory: str | PathLike[str]) -> Any:
    """Return the fitted estimator that `bnp PIPELINE fit` or `save_model` wrote to `directory`.

    The pipeline's preprocessing, such as its columns or vocabulary, is part of the estimator.
    """
    from bnp_apps.common.runner.estimators import load_estimator

    return load_estimator(directory)


def save_model(estimator: Any, directory: str | PathLike[str]) -> None:
    """Write a fitted estimator to `directory`, for `load_model` and `bnp PIPELINE apply`."""
    from bnp_apps.common.runner.estimators import save_estimator

    save_estimator(estimator, directory)
