"""`bnp init`: a short commented config for the user's files."""

import json
from pathlib import Path

from bnp_apps.common.io.inputs import find_inputs
from bnp_apps.common.io.publish import write_text
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline import AnyPipeline
from bnp_apps.common.workflow.staging import get_staged_path
from bnp_apps.datasets.entries import resolve_dataset_inputs


def write_starter_config(pipeline: AnyPipeline, entries: list[str], path: Path) -> None:
    if path.exists():
        raise InputError(path, "it already exists", "Add to it by hand, or move it away.")
    located = resolve_dataset_inputs(entries, pipeline.suffixes, get_staged_path)
    find_inputs(located, path.parent, pipeline.suffixes, pipeline.remote_pattern)
    lines = [
        "# `bnp run` runs this. Paths are relative to this file, and may be directories, globs.",
        f"# `bnp {pipeline.name} settings` lists the settings that can stand beside `seed`.",
        f"{pipeline.name}:",
        f"  mine:  # lands in results/{pipeline.name}/mine/",
        "    inputs:",
        *(f"      - {json.dumps(entry, ensure_ascii=False)}" for entry in entries),
        "    seed: 0",
        "    # test: []  # held-out files, to which the fitted model is applied",
    ]
    if pipeline.reference_suffixes:
        suffixes = ", ".join(pipeline.reference_suffixes)
        lines.append(f"    # references: []  # true labels ({suffixes}), for scores")
    lines.append("    # vary: {seed: [1, 2, 3]}  # an experiment for each value")
    write_text(path, "\n".join(lines) + "\n")
