"""Worker processes, for work whose kernel calls are so short that threads contend for the GIL.

Workers are spawned, never forked, so functions, items and results must pickle (closures may).
"""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from typing import TypeVar

from tqdm import tqdm

from bnp_apps.common.messages import InputError, collect_notes, record_notes
from bnp_apps.common.runner.watchdog import call_on_parent_exit

Item = TypeVar("Item")
Result = TypeVar("Result")
_is_worker = False


def map_in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], worker_count: int
) -> list[Result]:
    """The results in the items' order, or the error of the first item that raises one."""
    if (worker_count := min(worker_count, len(items))) <= 1:
        return list(map(function, items))
    from joblib.externals.loky import get_reusable_executor

    # Workers are reused until one of these arguments changes.
    executor = get_reusable_executor(
        worker_count,
        initializer=_initialize_worker,
        initargs=(os.getpid(), os.getcwd()),  # noqa: PTH109
        # PYTHONSAFEPATH keeps the user's files from shadowing modules.
        env={**os.environ, "PYTHONSAFEPATH": "1"},
    )
    futures = [executor.submit(_call_with_notes, function, item) for item in items]
    results = []
    try:
        for future in tqdm(futures, delay=2, leave=False, disable=not should_show_progress()):
            result, notes = future.result()
            record_notes(notes)
            results.append(result)
    except BaseException as error:
        executor.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            cause = "a worker process died, most likely for lack of memory"
            raise InputError("--threads", cause, "Use fewer, or a larger machine.") from error
        raise
    return results


def should_show_progress() -> bool:
    """Only the parent draws progress bars; workers would overwrite each other's."""
    return sys.stderr.isatty() and not _is_worker


def _initialize_worker(parent_pid: int, working_directory: str) -> None:
    global _is_worker
    _is_worker = True
    os.chdir(working_directory)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    call_on_parent_exit(parent_pid, lambda: os._exit(1))


def _call_with_notes(function: Callable[[Item], Result], item: Item) -> tuple[Result, list[str]]:
    with collect_notes() as notes:
        return function(item), notes
