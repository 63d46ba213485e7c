"""Run a command as a user would, and measure it from outside."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).parents[1]


def measure_command(
    module: str, *arguments: object, directory: Path, **variables: object
) -> dict[str, Any]:
    """Wall and CPU seconds, the largest process's peak memory, and seconds by stage."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with tempfile.NamedTemporaryFile() as timings, tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=directory,
            env=_build_environment({"BNP_TIMINGS": timings.name, **variables}),
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{output.read().decode()[-3000:]}")
        stages: Counter[str] = Counter()
        for line in map(json.loads, timings):
            stages[line["stage"]] += line["seconds"]
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss / 1024,
        "stages": dict(stages),
    }


def run_task(task: str, *arguments: object, directory: Path) -> tuple[Any, float]:
    """The answer of a function in `tasks.py`, and its peak memory.

    A child's peak is at least its parent's, so this process must never hold the data.
    """
    with tempfile.NamedTemporaryFile() as answer:
        run = measure_command(
            "benchmarks.tasks",
            answer.name,
            task,
            *arguments,
            directory=directory,
            PYTHONPATH=CHECKOUT,
        )
        return json.load(answer), run["megabytes"]


def _build_environment(variables: Mapping[str, object]) -> dict[str, str]:
    # An installed package has its bytecode, so compiling it each time would be no fair timing.
    inherited = {key: os.environ[key] for key in os.environ.keys() - {"PYTHONDONTWRITEBYTECODE"}}
    if "BNP_DATA" in inherited:
        inherited["BNP_DATA"] = str(Path(inherited["BNP_DATA"]).absolute())
    return inherited | {key: str(value) for key, value in variables.items()}
