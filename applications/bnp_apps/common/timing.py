"""Where a command's time goes. If `BNP_TIMINGS` names a file, each stage adds a line to it."""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

TimedStage = Literal[
    "start-up", "read", "features", "sample", "baselines", "score", "write", "report"
]
_thread_state = threading.local()


@contextmanager
def time_stage(stage: TimedStage) -> Iterator[None]:
    """Count a block, or a decorated function, towards `stage`, less the timed blocks inside it."""
    if not (path := os.environ.get("BNP_TIMINGS")):
        yield
        return
    outer_seconds, _thread_state.nested_seconds = getattr(_thread_state, "nested_seconds", 0.0), 0.0
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds = time.perf_counter() - started
        line = json.dumps(
            {"stage": stage, "seconds": round(seconds - _thread_state.nested_seconds, 6)}
        )
        _thread_state.nested_seconds = outer_seconds + seconds
        with Path(path).open("a", encoding="utf-8") as stream:
            stream.write(line + "\n")
