"""The entries of `sets/*.yaml`. docs/datasets.md describes their keys."""

import difflib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from bnp_apps.common.messages import InputError

# Marks a registry name where a path is expected.
PREFIX = "dataset:"
# In place of a path: the archive of a repository at its commit.
WHOLE_REPOSITORY = "(archive)"
_SETS = Path(__file__).parent / "sets"


class Original(NamedTuple):
    """A file in a GitHub repository at a commit, or a wheel (`project` is then NAME==VERSION)."""

    project: str
    commit: str | None
    path: str
    # None where only the commit and the converted file's checksum vouch for it.
    sha256: str | None


class DataFile(NamedTuple):
    """A registry entry."""

    name: str
    # See `checksums.compute_content_checksum`.
    sha256: str
    # Bytes on disk, roughly: it sizes the jobs before the file is there.
    size: int
    # MODULE.FUNCTION in `convert`; None for an unchanged copy.
    conversion: str | None
    # Originals, or the names of other entries. Empty if it cannot be downloaded.
    made_from: tuple[Original | str, ...]
    options: Mapping[str, Any]
    # Entries that its reader looks for in the same directory.
    companions: tuple[str, ...]


@cache
def load_registry() -> dict[str, DataFile]:
    import yaml  # every `bnp` command imports this module

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    data_sets = [yaml.load(path.read_bytes(), loader) for path in _SETS.glob("*.yaml")]
    files = [file for data_set in data_sets for file in _parse_data_set(data_set)]
    return {file.name: file for file in sorted(files, key=lambda file: file.name)}


def _parse_data_set(data_set: Mapping[str, Any]) -> list[DataFile]:
    originals = {
        path: Original(source.get("github") or source["wheel"], source.get("commit"), path, sha256)
        for source in data_set.get("sources", [])
        for path, sha256 in source["originals"].items()
    }
    return [
        DataFile(
            name,
            entry["sha256"],
            entry["size"],
            entry.get("convert"),
            tuple(
                source.removeprefix(PREFIX) if source.startswith(PREFIX) else originals[source]
                for source in entry.get("from", [])
            ),
            entry.get("with", {}),
            tuple(entry.get("beside", [])),
        )
        for name, entry in data_set["files"].items()
    ]


def find_matching_files(pattern: str) -> list[DataFile]:
    """The files of this name, in this directory or matching this glob, in order of name."""
    pattern_parts = PurePosixPath(pattern.removeprefix(PREFIX).strip()).parts
    matches = [
        file
        for file in load_registry().values()
        if _matches_pattern(file.name.split("/"), pattern_parts)
    ]
    if not pattern_parts or not matches:
        closest = difflib.get_close_matches(pattern, load_registry(), 1)
        remedy = f"Did you mean {closest[0]}?" if closest else "`bnp data` lists the names."
        raise InputError(PREFIX + pattern, "the registry has no such file", remedy)
    return matches


def get_entry(name: str) -> DataFile:
    """The one file that `name` stands for."""
    first, *others = find_matching_files(name)
    if others:
        cause = f"this names {1 + len(others)} files, where one is needed"
        raise InputError(PREFIX + name, cause, f"Name one, such as {first.name}.")
    return first


def _matches_pattern(parts: list[str], pattern_parts: tuple[str, ...]) -> bool:
    """As in a shell, * stops at a slash. Only a plain name may stand for a directory."""
    is_glob = any(character in "".join(pattern_parts) for character in "*?[")
    has_depth = len(parts) == len(pattern_parts) if is_glob else len(parts) >= len(pattern_parts)
    return has_depth and all(map(fnmatchcase, parts, pattern_parts))
