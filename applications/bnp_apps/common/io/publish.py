"""Outputs appear whole or not at all, and never replace a file that we did not write."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from xxhash import xxh3_128

from bnp_apps.common.messages import LOGGER, InputError

# The files that bnp wrote in a directory, with their hashes.
_MANIFEST = ".bnp-files.json"
# For each command, the files that its last run wrote there.
_RUNS = ".bnp-runs.json"


def compute_file_hash(path: Path) -> str:
    """A non-cryptographic hash for change detection, several times faster than SHA-256."""
    digest = xxh3_128()
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(2**18):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """A temporary path that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8", "backslashreplace")


@contextmanager
def publish_outputs(
    directory: Path, command: str = "", keep: Iterable[Path] = ()
) -> Iterator[Path]:
    """An empty scratch directory, whose files move to `directory` if the block succeeds.

    Files that an earlier run of the same `command` wrote there are then deleted, unless they were
    edited or are in `keep`, this run's inputs.
    """
    new_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    directory.mkdir(parents=True, exist_ok=True)
    # A killed run leaves its staging directory, with the lock released.
    for lock in directory.glob(".bnp-partial-*/lock"):
        with suppress(OSError), FileLock(lock, timeout=0):
            shutil.rmtree(lock.parent)
    staging_directory = Path(tempfile.mkdtemp(prefix=".bnp-partial-", dir=directory))
    try:
        with FileLock(staging_directory / "lock"):
            (staging_directory / "files").mkdir()
            yield staging_directory / "files"
            written = _move_outputs(staging_directory / "files", directory)
            _remove_stale_outputs(directory, command, written, keep)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
        with suppress(OSError):  # only empty directories are removed
            for path in new_directories:
                path.rmdir()


def check_overwrite(directory: Path, names: list[str]) -> None:
    """Raise if any of `names` exists and is not an unmodified output of bnp."""
    manifest = _read_manifest(directory)
    for name in names:
        if os.path.lexists(directory / name) and not _is_unmodified(
            directory / name, manifest.get(name, [])
        ):
            cause = "this file would be overwritten, and it is not as bnp wrote it"
            raise InputError(directory / name, cause, "Move it away, or choose another directory.")


def list_published_files(directory: Path) -> set[Path]:
    """The files that bnp wrote in `directory` and below it."""
    return {
        manifest.parent / name
        for manifest in directory.rglob(_MANIFEST)
        for name in _read_manifest(manifest.parent)
    }


def _read_manifest(directory: Path, file_name: str = _MANIFEST) -> dict[str, list[str]]:
    try:
        return dict(json.loads((directory / file_name).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}


def _is_unmodified(path: Path, hashes: list[str]) -> bool:
    return path.is_file() and not path.is_symlink() and compute_file_hash(path) in hashes


def _move_outputs(scratch: Path, directory: Path) -> list[str]:
    files = sorted(path for path in scratch.rglob("*") if path.is_file())
    written = {path.relative_to(scratch).as_posix(): [compute_file_hash(path)] for path in files}
    check_overwrite(directory, list(written))
    manifest = _read_manifest(directory)
    # If the moves are interrupted, a file may have its old or its new hash.
    both_hashes = {name: manifest.get(name, []) + hashes for name, hashes in written.items()}
    write_text(directory / _MANIFEST, json.dumps(manifest | both_hashes))
    for name in written:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).replace(directory / name)
    write_text(directory / _MANIFEST, json.dumps(manifest | written))
    return list(written)


def _remove_stale_outputs(
    directory: Path, command: str, written: list[str], keep: Iterable[Path]
) -> None:
    manifest, runs = _read_manifest(directory), _read_manifest(directory, _RUNS)
    kept_paths, removed = {path.resolve() for path in keep}, []
    for name in sorted(set(runs.get(command, [])) - set(written)):
        path = directory / name
        is_removable = (
            path.resolve().is_relative_to(directory.resolve()) and path.resolve() not in kept_paths
        )
        if is_removable and _is_unmodified(path, manifest.get(name, [])):
            path.unlink()
            removed.append(name)
    if removed:
        LOGGER.info(
            "Removed %d file(s) of the previous run from %s, such as %s.",
            len(removed),
            directory,
            removed[0],
        )
    runs = {other: sorted(set(names) - set(written)) for other, names in runs.items()}
    write_text(directory / _RUNS, json.dumps(runs | {command: written}))
