"""Registry files in the workflow: a job copies each, checked, to where the other jobs read it.

The job is `python -m bnp_apps.common.workflow.staging NAME LOG`.
"""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from bnp_apps.common.io.publish import write_atomically
from bnp_apps.common.runner.program import run_as_program
from bnp_apps.datasets.obtain import is_available, obtain
from bnp_apps.datasets.registry import DataFile, load_registry

# Snakemake deletes a job's outputs, so these cannot be the user's own files or the shared cache.
_STAGED = Path("results/.datasets")


def get_staged_path(name: str) -> Path:
    return (_STAGED / name).absolute()


def find_staged_file(path: Path) -> DataFile | None:
    """The registry's entry, if this is where one is staged."""
    directory = _STAGED.absolute()
    is_staged = path.is_relative_to(directory)
    return load_registry().get(path.relative_to(directory).as_posix()) if is_staged else None


def list_required_paths(path: Path) -> list[Path]:
    """What a job that reads `path` asks of Snakemake, which matches rules by relative path."""
    file = find_staged_file(path)
    return [_STAGED / name for name in (file.name, *file.companions)] if file else [path]


def get_skip_reason(paths: Iterable[Path]) -> str:
    """Empty if every registry file among these is local or can be downloaded."""
    for path in paths:
        if (file := find_staged_file(path)) and not path.exists() and not is_available(file):
            return f"{file.name} cannot be downloaded, and is not in BNP_DATA."
    return ""


def _stage_file(name: str) -> None:
    source = obtain(name)
    with write_atomically(get_staged_path(name)) as temporary_path:
        shutil.copyfile(source, temporary_path)


if __name__ == "__main__":
    name, log = sys.argv[1:]
    sys.exit(run_as_program(lambda: _stage_file(name), log))
