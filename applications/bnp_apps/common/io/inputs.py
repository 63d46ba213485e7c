"""From what users type (files, directories, globs) to a list of files with distinct names."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bnp_apps.common.io.publish import list_published_files
from bnp_apps.common.messages import InputError, log_note

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")


class Input(NamedTuple):
    """`name` is the NAME in output files' names; no two inputs share one."""

    name: str
    path: Path
    # From the sample sheet's `group` column.
    group: str = ""


def get_format_suffix(path: Path) -> str:
    """The lower-case suffix that gives the format: `.csv` for `walk.CSV.gz`."""
    return _strip_compression_suffix(path).suffix.lower()


def find_inputs(
    entries: Iterable[str | Path],
    base: Path,
    suffixes: Sequence[str],
    remote_pattern: str | None = None,
) -> list[Input]:
    """Expand the entries in order. A file that is named twice counts once.

    A `Path` is taken as it is, since a data set's file may not be fetched yet.
    """
    paths_by_target: dict[Path, Path] = {}
    for entry in entries:
        paths = (
            [entry]
            if isinstance(entry, Path)
            else _expand_entry(entry, base, suffixes, remote_pattern)
        )
        for path in paths:
            paths_by_target.setdefault(path.resolve(), path)
    return assign_unique_names(list(paths_by_target.values()), suffixes)


def _strip_compression_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path


def _expand_entry(
    entry: str, base: Path, suffixes: Sequence[str], remote_pattern: str | None
) -> list[Path]:
    if not entry.strip():
        raise InputError("inputs", "one entry is empty", "Name a file, a directory or a pattern.")
    path = (base / Path(entry).expanduser()).absolute()
    if path.is_dir():
        return _list_directory(path, suffixes)
    if path.exists():
        return [path]
    if remote_pattern and re.fullmatch(remote_pattern, entry):
        return [Path(entry)]  # the only paths left relative
    pattern = str(Path(entry).expanduser())
    names = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207 (it may be absolute)
    matches = [(base / match).absolute() for match in names]
    if files := sorted(match for match in matches if match.is_file()):
        return files
    raise InputError(path, "there is no such file or directory", "Check the path.")


def _list_directory(directory: Path, suffixes: Sequence[str]) -> list[Path]:
    files = sorted(
        path
        for path in directory.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(directory).parts)
    )
    # Results that were written among the data are not data, unless the directory has nothing else.
    published = list_published_files(directory)
    if any(get_format_suffix(path) in suffixes and path not in published for path in files):
        files = [
            path for path in files if path not in published and not _is_in_results(path, directory)
        ]
    matching = [path for path in files if get_format_suffix(path) in suffixes]
    if not matching:
        cause = f"the directory has no file ending in {', '.join(suffixes)}"
        raise InputError(directory, cause, "Name the files themselves.")
    skipped_counts = Counter(
        get_format_suffix(path) or "none" for path in set(files) - set(matching)
    )
    if skipped_counts:
        counts = ", ".join(
            f"{count} × {suffix}" for suffix, count in sorted(skipped_counts.items())
        )
        log_note(f"{directory}: skipped files with other suffixes ({counts}).")
    return matching


def _is_in_results(path: Path, directory: Path) -> bool:
    """Whether the file is in a workflow's results directory below `directory`."""
    top_directory = directory / path.relative_to(directory).parts[0]
    return top_directory.name == "results" and (top_directory / ".lock").exists()


def assign_unique_names(paths: list[Path], suffixes: Sequence[str]) -> list[Input]:
    """Where names clash, even by letter case, add the directory's name, and then a number."""
    stripped = [_strip_compression_suffix(path) for path in paths]
    names = [path.stem if path.suffix.lower() in suffixes else path.name for path in stripped]
    name_counts = Counter(name.casefold() for name in names)
    used_names = {name for name, count in name_counts.items() if count == 1}
    inputs = []
    for name, path in zip(names, paths):
        if name_counts[name.casefold()] > 1:
            name = stem = f"{path.parent.name}_{name}"
            number = 1
            while name.casefold() in used_names:
                number += 1
                name = f"{stem}_{number}"
            used_names.add(name.casefold())
        inputs.append(Input(name, path))
    return inputs
