"""Conversion between saved models and fitted estimators."""

from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, cast

from sklearn.utils.validation import check_is_fitted

from bnp_apps.common.io import saved_hmm
from bnp_apps.common.io.publish import publish_outputs
from bnp_apps.common.io.saved_model import read_model_files, write_model_files
from bnp_apps.common.pipeline import AnyPipeline
from bnp_apps.common.pipeline_registry import PIPELINE_NAMES, get_pipeline
from bnp_apps.common.runner.stages import open_model, write_model
from bnp_core.inference.schedule import DefaultSchedule
from bnp_core.models.hdp_hmm.estimator import StickyHDPHMM


def load_estimator(directory: str | PathLike[str]) -> Any:
    if Path(directory).is_file():  # only a language model can be one file, in ARPA format
        pipeline = get_pipeline("lm")
        saved = open_model(pipeline, Path(directory))
    else:
        pipeline, saved = read_model_files(Path(directory))
    if pipeline.name == saved_hmm.HmmFormat.name:
        return saved_hmm.convert_to_estimator(*saved)
    defaults = pipeline.resolve_settings({}, Path(), pipeline.name)
    values = defaults | saved.settings
    estimator = pipeline.to_estimator(saved.model, values)
    schedule = {key: values[key] for key in DefaultSchedule._fields}
    return estimator.set_params(**schedule, random_state=values["seed"])


def save_estimator(estimator: Any, directory: str | PathLike[str]) -> None:
    if isinstance(estimator, StickyHDPHMM):
        check_is_fitted(estimator, "posterior_")
        saved = saved_hmm.convert_from_estimator(estimator)
        with publish_outputs(Path(directory), "fit") as scratch:
            write_model_files(scratch, cast(AnyPipeline, saved_hmm.HmmFormat()), saved, {})
        return
    pipeline = _find_pipeline(type(estimator))
    check_is_fitted(estimator)
    model, settings = pipeline.from_estimator(estimator)
    schedule = {key: getattr(estimator, key) for key in DefaultSchedule._fields}
    if isinstance(estimator.random_state, Integral):
        schedule["seed"] = int(estimator.random_state)
    # `settings` are not resolved: the files that they name need not exist any more.
    values = pipeline.resolve_settings(schedule, Path(), type(estimator).__name__) | settings
    with publish_outputs(Path(directory), "fit") as scratch:
        write_model(pipeline, values, model, {"notes": []}, scratch, threads=1)


def _find_pipeline(estimator_type: type) -> AnyPipeline:
    pipelines = {
        name: pipeline
        for pipeline in map(get_pipeline, PIPELINE_NAMES)
        for name in pipeline.estimator_names
    }
    for base in estimator_type.__mro__:
        if base.__name__ in pipelines:
            return pipelines[base.__name__]
    names = sorted([*pipelines, StickyHDPHMM.__name__])
    raise TypeError(f"estimator must be one of {', '.join(names)}; got {estimator_type.__name__}.")
