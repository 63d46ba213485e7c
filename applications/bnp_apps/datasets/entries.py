"""`dataset:NAME` among inputs and settings. `locate` gives the path of a registry file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from bnp_apps.common.io.inputs import get_format_suffix
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline import AnyPipeline
from bnp_apps.datasets.registry import PREFIX, find_matching_files, get_entry

Locate = Callable[[str], Path]


def resolve_dataset_inputs(
    entries: Iterable[str], suffixes: Sequence[str], locate: Locate
) -> list[str | Path]:
    """Other entries are passed on. A directory gives only the files with the right suffixes."""
    located: list[str | Path] = []
    for given in entries:
        located += (
            map(locate, _expand_pattern(given, suffixes)) if given.startswith(PREFIX) else [given]
        )
    return located


def resolve_dataset_settings(
    pipeline: AnyPipeline, given: Mapping[str, Any], locate: Locate
) -> dict[str, Any]:
    located, owners = dict(given), pipeline.get_settings_classes()
    for key, value in given.items():
        if key in owners and isinstance(value, str) and value.startswith(PREFIX):
            annotation = owners[key].model_fields[key].annotation
            if Path in (annotation, *get_args(annotation)):
                located[key] = locate(get_entry(value.removeprefix(PREFIX)).name)
    return located


def _expand_pattern(given: str, suffixes: Sequence[str]) -> list[str]:
    pattern = given.removeprefix(PREFIX).strip()
    names = [file.name for file in find_matching_files(pattern)]
    if names[0].startswith(pattern.rstrip("/") + "/"):
        names = [name for name in names if get_format_suffix(Path(name)) in suffixes]
    if not names:
        cause = f"the directory has no file ending in {', '.join(suffixes)}"
        raise InputError(given, cause, f"`bnp data {pattern}` lists its files.")
    return names
