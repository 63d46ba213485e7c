"""The list of pipelines, and the location of the workflow's files. Imports nothing slow."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bnp_apps.common.pipeline import AnyPipeline

_PACKAGE = Path(__file__).parents[1]
PIPELINE_NAMES = (
    *("classify", "diarization", "features", "images", "lm", "mixture"),
    *("mocap", "parsing", "ramachandran", "regression", "topics"),
)


def get_pipeline(name: str) -> "AnyPipeline":
    """The `PIPELINE` of `bnp_apps.NAME.pipeline`."""
    pipeline: AnyPipeline = import_module(f"bnp_apps.{name}.pipeline").PIPELINE
    return pipeline


def get_pipeline_summary(name: str) -> str:
    """The first line of the pipeline's docstring."""
    return str(import_module(f"bnp_apps.{name}").__doc__).splitlines()[0]


def get_workflow_root() -> Path:
    """The directory with `Snakefile`, `workflows` and `data`: the checkout, or the wheel's copy."""
    bundled = _PACKAGE / "_bundled"
    return bundled if bundled.is_dir() else _PACKAGE.parents[1]
