"""Keeps child processes from outliving the command that started them."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_POLL_SECONDS = 0.2


def call_on_parent_exit(parent_pid: int, callback: Callable[[], object]) -> None:
    """Call `callback` from a daemon thread once the parent has exited, even by SIGKILL."""

    def watch_parent() -> None:
        if os.name == "nt":  # Windows does not reparent orphans
            import psutil

            with suppress(psutil.NoSuchProcess):
                psutil.Process(parent_pid).wait()
        else:
            while os.getppid() == parent_pid:
                time.sleep(_POLL_SECONDS)
        callback()

    threading.Thread(target=watch_parent, daemon=True).start()
