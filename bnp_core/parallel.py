"""Threads for independent pieces of work. Kernels release the GIL."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _BlasLimit:
    """Reference-counted, process-wide BLAS limit: set on first entry, restored on last exit."""

    lock, reference_count, exit_stack = threading.Lock(), 0, ExitStack()


@lru_cache(maxsize=1)
def _find_thread_pools(module_count: int) -> ThreadpoolController:
    """Cached by `module_count`: the search takes milliseconds, and only an import adds a pool."""
    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """BLAS threads would compete with ours for cores, and change the order of summation."""
    with _BlasLimit.lock:
        if not _BlasLimit.reference_count:
            _BlasLimit.exit_stack.enter_context(
                _find_thread_pools(len(sys.modules)).limit(limits=1)
            )
        _BlasLimit.reference_count += 1
    try:
        yield
    finally:
        with _BlasLimit.lock:
            _BlasLimit.reference_count -= 1
            if not _BlasLimit.reference_count:
                _BlasLimit.exit_stack.close()


@limit_blas_threads()
def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    on_failure: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Results in the items' order. Give each item its own generator: a shared one races.

    After an error or Ctrl-C, `on_failure` can tell the work that is under way to stop.
    """
    if threads == 1:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(function, items))
    except BaseException:
        on_failure()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
