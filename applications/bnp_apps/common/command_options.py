"""Command-line options that the pipelines' subcommands share."""

import argparse
import os
import re
from collections.abc import Sequence
from pathlib import Path

from bnp_apps.common.io.inputs import Input, find_inputs
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline import AnyPipeline, Stage, Values
from bnp_apps.datasets.entries import resolve_dataset_inputs, resolve_dataset_settings
from bnp_apps.datasets.obtain import obtain

# An item of [a, list] is double-quoted, single-quoted, or the text up to the next comma.
_LIST_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,\s][^,]*?))\s*(?:,|$)""")


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    """Add --out, --threads and --set."""
    # A cluster job may use only some of the machine's cores.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--threads", type=_parse_count, default=cores or 1, metavar="N", help="default: every core"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting; `bnp PIPELINE settings` lists them",
    )


def parse_settings(pipeline: AnyPipeline, assignments: Sequence[str]) -> Values:
    """Every setting's value, given the arguments of --set."""
    given = resolve_dataset_settings(pipeline, split_assignments(assignments), obtain)
    return pipeline.resolve_settings(given, Path.cwd(), "--set")


def parse_stage_settings(pipeline: AnyPipeline, stage: Stage, assignments: Sequence[str]) -> Values:
    """Only the values that --set gives, each of which must belong to `stage`."""
    values, allowed = parse_settings(pipeline, assignments), pipeline.get_settings_class(stage)
    given = split_assignments(assignments)
    for key in given.keys() - allowed.model_fields.keys():
        remedy = f"It takes: {', '.join(allowed.model_fields) or 'no settings'}."
        raise InputError("--set", f"{key} has no effect on this command", remedy)
    return {key: values[key] for key in given}


def expand_inputs(
    entries: Sequence[str], suffixes: tuple[str, ...], remote_pattern: str | None = None
) -> list[Input]:
    """The files that paths, directories, globs and `dataset:` names stand for."""
    located = resolve_dataset_inputs(list(entries), suffixes, obtain)
    return find_inputs(located, Path.cwd(), suffixes, remote_pattern)


def _parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer >= 1; got {text!r}")
    return int(text)


def split_assignments(assignments: Sequence[str]) -> dict[str, object]:
    """Values stay strings for pydantic to convert, except null and [a, list]."""
    given: dict[str, object] = {}
    for assignment in assignments:
        key, equals, value = map(str.strip, assignment.partition("="))
        if not equals:
            raise InputError("--set", f"{assignment!r} has no value", "Write KEY=VALUE.")
        if value.startswith("[") and value.endswith("]"):
            given[key] = [match[match.lastindex or 0] for match in _LIST_ITEM.finditer(value[1:-1])]
        else:
            given[key] = None if value == "null" else value
    return given
