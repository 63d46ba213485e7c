"""The one downloader. Every failure is an OSError that names its cause."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from filelock import FileLock

from bnp_apps.common.io.publish import write_atomically
from bnp_apps.datasets.package_index import build_pip_environment
from bnp_apps.datasets.registry import WHOLE_REPOSITORY, Original
from bnp_core.compilation.source_hash import get_cache_directory

_READ_TIMEOUT_SECONDS, _PIP_TIMEOUT_SECONDS = 60, 900


class ChecksumError(OSError):
    """A file arrived whole, but is not the expected one: a retry is unlikely to help."""


def compute_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def check_sha256(actual: str | None, expected: str | None, subject: object) -> None:
    if expected not in (None, actual):
        raise ChecksumError(
            f"checksum mismatch for {subject}: expected SHA-256 {expected}, got {actual}"
        )


def download_file(url: str, destination: Path, sha256: str | None = None) -> None:
    """`destination` is written only if the download is complete and has the checksum `sha256`."""
    with write_atomically(destination) as temporary_path:
        try:
            with (
                urlopen(url, timeout=_READ_TIMEOUT_SECONDS) as response,
                temporary_path.open("wb") as stream,
            ):
                shutil.copyfileobj(response, stream)
                if missing_bytes := getattr(response, "length", None):
                    raise OSError(f"truncated by {missing_bytes} bytes")
        except (OSError, HTTPException, ValueError) as error:
            raise OSError(f"{url} could not be downloaded ({error})") from error
        check_sha256(compute_sha256(temporary_path), sha256, url)


def fetch_wheel(requirement: str, sha256: str, directory: Path) -> Path:
    """Download NAME==VERSION into an empty directory, from the user's index. Nothing is run."""
    options = ["--no-deps", "--only-binary=:all:", "--no-input", "--disable-pip-version-check"]
    # Checksums are those of one build, whatever this machine is.
    options += ["--platform=manylinux_2_28_x86_64", "--python-version=3.11"]
    command = [
        sys.executable,
        "-P",
        "-m",
        "pip",
        "download",
        *options,
        "-d",
        str(directory),
        requirement,
    ]
    try:
        result = subprocess.run(
            command,
            capture_output=True,
            text=True,
            timeout=_PIP_TIMEOUT_SECONDS,
            env=build_pip_environment(),
        )
    except subprocess.TimeoutExpired:
        raise OSError(f"pip timed out after {_PIP_TIMEOUT_SECONDS} s on {requirement}") from None
    if result.returncode:
        errors = [line for line in result.stderr.splitlines() if line.startswith("ERROR")]
        reason = (errors or result.stderr.splitlines() or [""])[-1].partition(". ")[0]
        raise OSError(f"pip could not download {requirement} ({reason.removeprefix('ERROR: ')})")
    wheel = next(directory.glob("*.whl"))
    check_sha256(compute_sha256(wheel), sha256, wheel.name)
    return wheel


def download_original(original: Original) -> Path:
    """The cached copy of a registry entry's source file, downloaded on first use."""
    key = hashlib.sha256(repr(original).encode()).hexdigest()[:16]
    path = get_cache_directory() / "originals" / f"{key}-{Path(original.path).name}"
    with FileLock(path.with_name(f".{key}.lock")):
        if path.is_file() and original.sha256 in (None, compute_sha256(path)):
            return path
        print(f"Downloading {original.path} of {original.project}", file=sys.stderr)
        if original.commit:
            download_file(build_url(original), path, original.sha256)
        else:
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
                fetch_wheel(original.project, str(original.sha256), Path(scratch)).replace(path)
    return path


def build_url(original: Original) -> str:
    site = (os.environ.get("BNP_GITHUB") or "https://github.com").rstrip("/")
    if original.path == WHOLE_REPOSITORY:
        return f"{site}/{original.project}/archive/{original.commit}.tar.gz"
    return f"{site}/{original.project}/raw/{original.commit}/{quote(original.path)}"
