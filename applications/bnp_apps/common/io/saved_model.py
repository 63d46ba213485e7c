"""A saved model: `model.json` and `model.npz`, with a format version, the settings and the seed."""

import json
import zipfile
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from bnp_apps import __version__
from bnp_apps.common.io.json_output import convert_to_json_types
from bnp_apps.common.io.serialization import (
    deserialize_value,
    read_arrays,
    serialize_value,
    write_arrays,
)
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline import AnyPipeline
from bnp_apps.common.pipeline_registry import PIPELINE_NAMES, get_pipeline
from bnp_apps.common.timing import time_stage
from bnp_core.arrays import Array


class SavedModel(NamedTuple):
    """A pipeline's model, and the settings that it was fitted with."""

    model: Any
    settings: dict[str, Any]


@time_stage("write")
def write_model_files(
    directory: Path, pipeline: AnyPipeline, saved: SavedModel, record: dict[str, Any]
) -> None:
    arrays: dict[str, Array] = {}
    structure = serialize_value(saved.model, arrays, pipeline.model_type[1])
    write_arrays(directory / "model.npz", arrays)
    description = {
        "format_version": pipeline.format_version,
        "pipeline": pipeline.name,
        "written_by": f"bnp-suite {__version__}",
        "settings": saved.settings,
        **convert_to_json_types(record),
        "arrays_checksum": _compute_checksum(directory / "model.npz"),
        "model": structure,
    }
    (directory / "model.json").write_text(json.dumps(description) + "\n", "utf-8")


@time_stage("read")
def read_model_files(
    directory: Path, expected: str | None = None
) -> tuple[AnyPipeline, SavedModel]:
    """Open the model in `directory`, which must belong to the pipeline `expected`, if given."""
    if not (directory / "model.json").is_file():
        raise InputError(directory, "it has no model.json", "Name the directory that `fit` wrote.")
    try:
        description = json.loads((directory / "model.json").read_bytes())
        name, version = description["pipeline"], description["format_version"]
        if expected not in (None, name):
            usage = "bnp_apps.load_model" if name == "hmm" else f"bnp {name} apply"
            raise InputError(directory, f"this is a {name} model", f"Use `{usage}`.")
        if name == "hmm":
            pipeline: AnyPipeline = import_module("bnp_apps.common.io.saved_hmm").HmmFormat()
        elif name in PIPELINE_NAMES:
            pipeline = get_pipeline(name)
        else:
            raise InputError(directory, f"the pipeline {name!r} is unknown", "Upgrade bnp-suite.")
        if version > pipeline.format_version:
            cause = f"the model has format version {version}, newer than {pipeline.format_version}"
            raise InputError(directory, cause, "Upgrade bnp-suite.")
        if description["arrays_checksum"] != _compute_checksum(directory / "model.npz"):
            raise ValueError("the checksum of model.npz does not match model.json")
        arrays = read_arrays(directory / "model.npz")
        if version < pipeline.format_version:
            pipeline.migrate_model(description, arrays)
        with time_stage("start-up"):
            model_class, fields = pipeline.model_type
        model = deserialize_value(description["model"], arrays, model_class, fields)
        return pipeline, SavedModel(model, description["settings"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, OSError, zipfile.BadZipFile) as error:
        cause = f"the model is damaged ({error})"
        raise InputError(directory, cause, "Copy it again, or fit it again.") from None


def _compute_checksum(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return zlib.crc32(str([member.CRC for member in archive.infolist()]).encode())
