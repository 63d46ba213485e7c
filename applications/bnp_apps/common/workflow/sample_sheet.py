"""A sample sheet: a row for each input, with `path` and any of name, reference, split and group."""

import re
from pathlib import Path

from bnp_apps.common.io.inputs import Input, assign_unique_names, find_inputs
from bnp_apps.common.io.tables import read_table
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline import AnyPipeline

_ROLE_OF_SPLIT = {"": "inputs", "train": "inputs", "test": "test"}


def read_sample_sheet(sheet: Path, encoding: str, pipeline: AnyPipeline) -> dict[str, list[Input]]:
    """The files of each role. A reference takes the name of its row's input."""
    table = read_table(sheet, encoding, ["path"])
    names, references, splits, groups = (
        table.get_text(column) if column in table else [""] * len(table)
        for column in ("name", "reference", "split", "group")
    )

    def resolve_file(row: int, entry: str) -> Path:
        try:
            matches = find_inputs([entry], sheet.parent, pipeline.suffixes, pipeline.remote_pattern)
        except InputError:
            matches = []
        if len(matches) != 1:
            raise InputError(table.locate_row(row), f"{entry!r} is not one file", "Check the path.")
        return matches[0].path

    paths = [resolve_file(row, entry) for row, entry in enumerate(table.get_text("path"))]
    files: dict[str, list[Input]] = {"inputs": [], "test": [], "references": []}
    seen: set[str | Path] = set()
    for row, (default_name, path, _) in enumerate(assign_unique_names(paths, pipeline.suffixes)):
        name, split = names[row] or default_name, splits[row].lower()
        if split not in _ROLE_OF_SPLIT:
            raise InputError(table.locate_row(row), f"split is {split!r}", "Write train or test.")
        if path in seen:
            raise InputError(
                table.locate_row(row), f"{path.name} is listed twice", "Remove one row."
            )
        if name.casefold() in seen or re.search(r"^\.|[/\\\n]", name):
            remedy = "Give each row a name of its own, with no slash and no leading dot."
            raise InputError(table.locate_row(row), f"the name {name!r} cannot be used", remedy)
        seen |= {name.casefold(), path}
        files[_ROLE_OF_SPLIT[split]].append(Input(name, path, groups[row]))
        if references[row]:
            files["references"].append(Input(name, resolve_file(row, references[row])))
    return files
