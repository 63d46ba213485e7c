"""A checked copy of a registry file: from `BNP_DATA`, the cache, or its public source."""

import gzip
import os
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from bnp_apps.common.io.publish import write_atomically
from bnp_apps.common.messages import InputError
from bnp_apps.datasets.checksums import compute_content_checksum
from bnp_apps.datasets.registry import PREFIX, DataFile, Original, get_entry
from bnp_core.compilation.source_hash import get_cache_directory

_MISMATCH_REMEDY = "The source or the registry entry is wrong: check BNP_GITHUB, or report it."


class UnavailableError(InputError):
    """The file is not on this machine, and could not be downloaded."""

    def __init__(self, file: DataFile, cause: str, remedy: str) -> None:
        alternative = f"Or put a copy at {file.name} in a directory that BNP_DATA names."
        super().__init__(PREFIX + file.name, cause, f"{remedy} {alternative}")


def obtain(name: str) -> Path:
    file = get_entry(name)
    for companion in file.companions:
        obtain(companion)
    if user_copy := _find_in_data_directory(file):
        if not _matches_checksum(user_copy, file):
            cause = f"this is not the registry's {file.name} (its checksum differs)"
            remedy = "Replace or remove it. To use it as it is, name it by its path."
            raise InputError(user_copy, cause, remedy)
        return user_copy
    cache_path = _get_cache_path(file)
    if not _matches_checksum(cache_path, file):
        if not file.made_from:
            raise UnavailableError(file, "the registry has no download for it", "Use other data.")
        with FileLock(cache_path.with_name(f".{cache_path.name}.lock")):
            if not _matches_checksum(cache_path, file):  # another job may have built it meanwhile
                _build_file(file, cache_path)
    return cache_path


def find_local_copy(file: DataFile) -> Path | None:
    """The copy that `obtain` would start from, unchecked."""
    return _find_in_data_directory(file) or (
        _get_cache_path(file) if _get_cache_path(file).is_file() else None
    )


def is_available(file: DataFile) -> bool:
    """Whether it is here or has a public source. Nothing is downloaded or checked."""
    parents = (get_entry(source) for source in file.made_from if isinstance(source, str))
    return bool(find_local_copy(file) or (file.made_from and all(map(is_available, parents))))


def _find_in_data_directory(file: DataFile) -> Path | None:
    if not (variable := os.environ.get("BNP_DATA")):
        return None
    directory = Path(variable).expanduser().absolute()
    if not directory.is_dir():
        raise InputError("BNP_DATA", f"{directory} is not a directory", "Correct it, or unset it.")
    return directory / file.name if (directory / file.name).is_file() else None


def _get_cache_path(file: DataFile) -> Path:
    return get_cache_directory().absolute() / "datasets" / file.name


def _matches_checksum(path: Path, file: DataFile) -> bool:
    return path.is_file() and compute_content_checksum(path, Path(file.name).suffix) == file.sha256


def _build_file(file: DataFile, cache_path: Path) -> None:
    from bnp_apps.datasets.download import ChecksumError, check_sha256, download_original

    paths: list[Path] = []
    try:
        for source in file.made_from:
            paths.append(obtain(source) if isinstance(source, str) else download_original(source))
    except OSError as error:
        remedy = _MISMATCH_REMEDY if isinstance(error, ChecksumError) else "Check the connection."
        raise UnavailableError(file, str(error), remedy) from None
    with write_atomically(cache_path) as temporary_path:
        try:
            content = _convert_sources(file, paths)
        except Exception as error:  # an original without a checksum may hold anything
            cause = f"its original could not be converted ({type(error).__name__}: {error})"
        else:
            temporary_path.write_bytes(content)
            actual = compute_content_checksum(temporary_path, Path(file.name).suffix)
            try:
                return check_sha256(actual, file.sha256, "the converted file")
            except ChecksumError as error:
                cause = str(error)
        for source, path in zip(file.made_from, paths):
            if isinstance(source, Original) and not source.sha256:
                path.unlink(missing_ok=True)  # or a bad download would never be replaced
        raise UnavailableError(file, cause, _MISMATCH_REMEDY)


def _convert_sources(file: DataFile, paths: list[Path]) -> bytes:
    """The file's bytes, from those that it is made from."""
    if file.conversion:
        module, function = file.conversion.split(".")
        convert = getattr(import_module(f"bnp_apps.datasets.convert.{module}"), function)
        content: bytes = convert(*paths, **file.options)
    else:
        content = paths[0].read_bytes()
    return gzip.compress(content, 6, mtime=0) if file.name.endswith(".gz") else content
