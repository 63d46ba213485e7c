"""The networks' files: from the user's directory, or downloaded once and checked against a hash."""

import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from bnp_apps.common.io.publish import write_atomically
from bnp_apps.common.messages import InputError
from bnp_apps.datasets.download import check_sha256, compute_sha256, fetch_wheel
from bnp_core.compilation.source_hash import get_cache_directory

_MFCC_REMEDY = "Or set `front_end: mfcc`, which needs no download."
_WHEEL = "Resemblyzer==0.1.4"
_WHEEL_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"


class PinnedModel(NamedTuple):
    """`fetch` is given a scratch directory, and returns the path of the file."""

    name: str
    sha256: str
    fetch: Callable[[Path], Path]


def _fetch_segmentation(scratch: Path) -> Path:
    from huggingface_hub import hf_hub_download

    repository = "onnx-community/pyannote-segmentation-3.0"
    revision = "733a93b6473d019a773298e08cefa686894b1854"
    return Path(hf_hub_download(repository, "onnx/model.onnx", revision=revision))


def _fetch_ge2e(scratch: Path) -> Path:
    """Only the wheel, from the user's own index: installing it would bring PyTorch."""
    with zipfile.ZipFile(fetch_wheel(_WHEEL, _WHEEL_SHA256, scratch)) as wheel:
        return Path(wheel.extract("resemblyzer/pretrained.pt", scratch))


SEGMENTATION = PinnedModel(
    "segmentation-3.0.onnx",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
    _fetch_segmentation,
)
GE2E = PinnedModel(
    "ge2e.pt", "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e", _fetch_ge2e
)


def obtain_model(pinned: PinnedModel, directory: Path | None) -> Path:
    """In the user's `directory`, the file may have its own name, or any other with its hash."""
    if directory:
        return _find_in_directory(pinned, directory)
    path = get_cache_directory() / "models" / pinned.name
    if _matches_checksum(path, pinned):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory() as scratch:
            if not _matches_checksum(path, pinned):  # another job may have been first
                print(f"Downloading {pinned.name}; later runs skip this step.", file=sys.stderr)
                fetched = pinned.fetch(Path(scratch))
                check_sha256(compute_sha256(fetched), pinned.sha256, pinned.name)
                with write_atomically(path) as partial:
                    shutil.copyfile(fetched, partial)
    except Exception as error:  # the hub's client raises many exception types
        raise _build_download_error(pinned.name, error) from None
    return path


def download_from_hub(name: str) -> Path:
    """The ONNX file that OWNER/NAME[/FILE.onnx][@REVISION] stands for."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    address, _, revision = name.partition("@")
    parts = address.split("/", 2)
    if len(parts) < 2 or not parts[0].strip(".~"):
        cause = "this embedding is neither ge2e, an existing file, nor OWNER/NAME"
        raise InputError(name, cause, "Check it; a file's path goes in `embedding_file`.")
    repository, files = "/".join(parts[:2]), parts[2:]
    try:
        if not files:
            listed = _list_hub_files(repository, revision or "main")
            # The shortest name is that of the model before any quantisation.
            files = sorted((file for file in listed if file.endswith(".onnx")), key=len)
        if not files:
            raise OSError("the repository holds no .onnx file")
        cached = try_to_load_from_cache(repository, files[0], revision=revision or None)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, files[0], revision=revision or None))
    except Exception as error:
        raise _build_download_error(name, error, "embedding_file") from None


def _list_hub_files(repository: str, revision: str) -> list[str]:
    """The repository's files on the hub, or without a connection, those in the hub's cache."""
    import huggingface_hub

    try:
        return huggingface_hub.list_repo_files(repository, revision=revision)
    except Exception as error:
        try:
            cached_repositories = huggingface_hub.scan_cache_dir().repos
        except huggingface_hub.errors.CacheNotFound:
            raise error from None
        for cached in cached_repositories:
            for snapshot in cached.revisions if cached.repo_id == repository else ():
                if revision in (snapshot.commit_hash, *snapshot.refs):
                    paths = (file.file_path for file in snapshot.files)
                    return [path.relative_to(snapshot.snapshot_path).as_posix() for path in paths]
        raise


def _matches_checksum(path: Path, pinned: PinnedModel) -> bool:
    return path.is_file() and compute_sha256(path) == pinned.sha256


def _find_in_directory(pinned: PinnedModel, directory: Path) -> Path:
    if (directory / pinned.name).is_file():
        return directory / pinned.name
    for path in sorted(directory.rglob(f"*{Path(pinned.name).suffix}")):
        if _matches_checksum(path, pinned):
            return path
    remedy = f"Copy it from the `models` directory of another machine's cache. {_MFCC_REMEDY}"
    raise InputError(directory, f"model_folder holds no {pinned.name}", remedy)


def _build_download_error(name: str, error: Exception, setting: str = "model_folder") -> InputError:
    reason = "".join(str(error).strip().splitlines()[:1])[:200] or type(error).__name__
    remedy = f"Try again with a connection, or name a copy in `{setting}`. {_MFCC_REMEDY}"
    return InputError(name, f"this network could not be downloaded ({reason})", remedy)
