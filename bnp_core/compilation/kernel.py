"""The `@kernel` decorator: numba compilation with a cache that cannot go stale.

numba checks only a function's own file, so a caller would keep the old code of an edited callee.
Here each module's cache directory is named by a hash of all the source that it imports.
"""

import logging
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.cpython import hashing  # noqa: F401 (defines symbols that cached code may link to)

from bnp_core.compilation.source_hash import compute_source_hash, get_cache_directory

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums; full fastmath would assume away -inf and NaN.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_MAX_UNUSED_SECONDS = 30 * 24 * 3600


@cache
def _prepare_first_compilation(root_directory: Path) -> None:
    """Log once that compilation starts, and delete cache directories that are no longer used."""
    logging.getLogger("bnp").info("Compiling for this machine; later runs skip this step.")
    with suppress(OSError):  # another process may be pruning too
        for directory in list(root_directory.iterdir()):
            if time.time() - directory.stat().st_mtime > _MAX_UNUSED_SECONDS:
                shutil.rmtree(directory)


class _LockedCache(FunctionCache):  # type: ignore[misc]
    """Without the lock, concurrent jobs could give two signatures one file name."""

    def _create_lock(self) -> FileLock:
        return FileLock(Path(self.cache_path) / "lock")

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own method first imports all that compiling needs, which takes a quarter second.
        rtsys.initialize(context)
        directory = Path(self.cache_path).parent
        with self._create_lock():
            with suppress(OSError):
                os.utime(directory)  # the time of last use, for pruning
            try:
                compiled = self._load_overload(signature, context)
            except Exception:  # unpickling a corrupt file can raise any type
                self.flush()
                compiled = None
        if compiled is None:
            _prepare_first_compilation(directory.parent)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._create_lock():
            super().save_overload(signature, compiled)


def _create_cache(function: Callable[..., Any]) -> _LockedCache | None:
    directory = get_cache_directory() / "kernels" / compute_source_hash(function.__module__)
    previous_directory, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(directory)
    try:
        function_cache = _LockedCache(function)
    except RuntimeError:  # no directory is writable
        return None
    finally:
        numba.config.CACHE_DIR = previous_directory
    # If `directory` is read-only, numba falls back to one that is not keyed by the source hash.
    return function_cache if Path(function_cache.cache_path).is_relative_to(directory) else None


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, fastmath: bool = False, inline: bool = False) -> Any:
    """Compile a function on first use, release the GIL, and cache the machine code.

    `fastmath` lets sums be reordered but keeps infinities and NaN. `inline` is for small
    helpers that take arrays in hot loops, where a call would cost reference counting.
    """

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(
            function,
            nogil=True,
            error_model="numpy",
            fastmath=_FAST_MATH if fastmath else False,
            inline="always" if inline else "never",
            no_cfunc_wrapper=True,
        )
        if not numba.config.DISABLE_JIT and (function_cache := _create_cache(function)):
            compiled._cache = function_cache
        return cast(Function, compiled)

    return compile_lazily(function) if function else compile_lazily
