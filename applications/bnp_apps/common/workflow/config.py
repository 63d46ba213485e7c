"""From a config to checked experiments, before any job starts."""

import itertools
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from bnp_apps.common.claims.evidence import Evidence, drop_data_description, validate_evidence
from bnp_apps.common.io.inputs import Input, find_inputs
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline import AnyPipeline, Values
from bnp_apps.common.pipeline_registry import PIPELINE_NAMES, get_pipeline, get_workflow_root
from bnp_apps.common.settings import reject_unknown_keys
from bnp_apps.common.workflow.staging import get_skip_reason, get_staged_path
from bnp_apps.datasets.entries import resolve_dataset_inputs, resolve_dataset_settings

ROLES = ("inputs", "test", "references")
_NAME = re.compile(r"\w[\w.=+ -]*")


@dataclass(frozen=True)
class Experiment:
    """One entry of a config, validated, with its files found."""

    pipeline: AnyPipeline
    name: str
    # The files of each role.
    files: dict[str, list[Input]]
    values: Values
    evidence: Evidence | None
    # Why it cannot run here; empty if it can.
    skip_reason: str


class _StrictLoader(yaml.SafeLoader):
    """PyYAML would silently keep only the last of two equal keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = yaml.load(read_text(path), _StrictLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        location = f"{path}, line {mark.line + 1}" if mark else path
        remedy = "Indent with spaces, and quote any path that starts with * or holds a colon."
        raise InputError(
            location, f"bad YAML ({getattr(error, 'problem', error)})", remedy
        ) from None
    if not config or not isinstance(config, dict):
        raise InputError(path, "it names no experiment", "`bnp init` writes an example.")
    return config


def list_demo_configs() -> list[Path]:
    return sorted((get_workflow_root() / "workflows/config/demo").glob("*.yaml"))


def load_experiments(files: Sequence[Path], overrides: Mapping[str, Any]) -> list[Experiment]:
    """The experiments of these config files. Paths are relative to the file that names them.

    A later file, and then `overrides`, change an earlier experiment of the same name key by key.
    """
    merged: dict[tuple[str, str], dict[str, tuple[Any, Path]]] = {}
    origins: dict[tuple[str, str], object] = {}
    layers = [(path, path.absolute().parent, read_config(path)) for path in files]
    for origin, base, config in [*layers, (Path("--config"), Path.cwd(), overrides)]:
        for identifier, given in _iterate_entries(config, origin):
            origins.setdefault(identifier, origin)
            keys = merged.setdefault(identifier, {})
            if "evidence" in keys and given.keys() & {*ROLES, "samples"}:
                keys["evidence"] = (drop_data_description(keys["evidence"][0]), base)
            vary, vary_base = keys.get("vary", (None, base))
            if isinstance(vary, Mapping):  # or it would silently undo the later setting
                keys["vary"] = ({key: vary[key] for key in vary if key not in given}, vary_base)
            keys.update({key: (given[key], base) for key in given})
    experiments = [
        experiment
        for (pipeline, name), given in merged.items()
        for experiment in _expand_variations(
            get_pipeline(pipeline), name, given, f"{origins[pipeline, name]}, {pipeline}: {name}"
        )
    ]
    seen = set()
    for experiment in experiments:
        if (identifier := (experiment.pipeline.name, experiment.name.casefold())) in seen:
            raise InputError(experiment.name, "two experiments have this name", "Rename one.")
        seen.add(identifier)
    return experiments


def _iterate_entries(
    config: Mapping[str, Any], origin: Path
) -> Iterator[tuple[tuple[str, str], Mapping[str, Any]]]:
    reject_unknown_keys(config, PIPELINE_NAMES, origin)
    for pipeline, named in config.items():
        is_valid = isinstance(named, Mapping) and all(
            isinstance(v, Mapping) for v in named.values()
        )
        if not is_valid or not named:
            remedy = f"Write `{pipeline}:`, under it a name, and under that `inputs:` and settings."
            raise InputError(origin, f"{pipeline} should hold named experiments", remedy)
        for name, given in named.items():
            if not _NAME.fullmatch(str(name)):
                remedy = "Use letters, digits, spaces, dots, - and _, and start with a letter."
                raise InputError(origin, f"{name!r} cannot name a directory", remedy)
            yield (pipeline, str(name)), given


def _expand_variations(
    pipeline: AnyPipeline, name: str, given: dict[str, tuple[Any, Path]], location: str
) -> Iterator[Experiment]:
    """One experiment, or one for each combination under `vary`."""
    reject_unknown_keys(
        given, [*ROLES, "samples", "vary", "evidence", *pipeline.get_settings_classes()], location
    )
    files = _find_files(pipeline, given, location)
    vary, vary_base = given.get("vary", ({}, Path()))
    if not isinstance(vary, Mapping) or not all(isinstance(v, list) and v for v in vary.values()):
        raise InputError(location, "vary should hold lists", "Write, say, vary: {seed: [1, 2, 3]}.")
    evidence = None
    if "evidence" in given:
        evidence = validate_evidence(given["evidence"][0], pipeline.name, location)
    settings = {key: given[key] for key in given if key in pipeline.get_settings_classes()}
    for combination in itertools.product(*vary.values()):
        varied = dict(zip(vary, combination))
        merged = settings | {key: (value, vary_base) for key, value in varied.items()}
        located = resolve_dataset_settings(
            pipeline, {key: value for key, (value, _) in merged.items()}, get_staged_path
        )
        values = pipeline.resolve_settings(
            located, {key: base for key, (_, base) in merged.items()}, location
        )
        paths = [file.path for role in files.values() for file in role]
        paths += [value for value in located.values() if isinstance(value, Path)]
        label = "".join(f"_{key}={value}" for key, value in varied.items())
        label = re.sub(r"[^\w.=+-]+", "-", label)
        yield Experiment(pipeline, name + label, files, values, evidence, get_skip_reason(paths))


def _find_files(
    pipeline: AnyPipeline, given: dict[str, tuple[Any, Path]], location: str
) -> dict[str, list[Input]]:
    sheet: dict[str, list[Input]] = {role: [] for role in ROLES}
    if "samples" in given:
        from bnp_apps.common.workflow.sample_sheet import read_sample_sheet  # brings in NumPy

        path, base = given["samples"]
        encoding = pipeline.resolve_settings(
            {"encoding": given["encoding"][0]} if "encoding" in given else {}, base, location
        ).get("encoding", "utf-8")
        sheet = read_sample_sheet(base / str(path), encoding, pipeline)
    files = {}
    for role in ROLES:
        entries, base = given.get(role, (None, Path()))
        entries = [] if entries is None else entries if isinstance(entries, list) else [entries]
        if entries and sheet[role]:
            raise InputError(location, f"both samples and {role} give {role}", "Keep one of them.")
        if entries and role == "references" and not pipeline.reference_suffixes:
            remedy = "Put held-out files under test."
            raise InputError(location, f"{pipeline.name} takes no references", remedy)
        suffixes = pipeline.reference_suffixes if role == "references" else pipeline.suffixes
        located = resolve_dataset_inputs(map(str, entries), suffixes, get_staged_path)
        matches = find_inputs(located, base, suffixes, pipeline.remote_pattern)
        files[role] = sheet[role] or matches
    if not files["inputs"]:
        raise InputError(location, "there are no inputs", "List files or directories under inputs.")
    return files
