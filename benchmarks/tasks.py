"""Measurements made from inside Python: `python -m benchmarks.tasks ANSWER TASK ARGUMENT...`."""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.workload import Workload

_MAX_REPEATED_SECONDS = 2.0


def write_inputs(name: str, size: str) -> dict[str, Any]:
    workload = _get_workload(name)
    count = {"tiny": workload.tiny, "usual": workload.usual, "large": 10 * workload.usual}[size]
    directory = Path("inputs").absolute()
    directory.mkdir()
    experiment = workload.write(directory, count)
    Path("bnp.yaml").write_text(json.dumps({name: {size: experiment}}, default=str))
    return {"count": count, "unit": workload.unit, "experiment": experiment}


def time_estimator(name: str, threads: str) -> float:
    return _measure_seconds(_get_workload(name).estimator(_read_experiment(), int(threads)))


def time_peers(name: str) -> dict[str, float]:
    try:
        calls = _get_workload(name).peers(_read_experiment())
        with threadpool_limits(1):
            return {peer: _measure_seconds(call) for peer, call in calls.items()}
    except (ImportError, FileNotFoundError):
        return {}


def compute_effective_samples(name: str, size: str) -> dict[str, float]:
    """For each traced quantity that varies, the median over inputs that are fitted apart."""
    import numpy as np

    from bnp_apps.common.io.serialization import load_work_file
    from bnp_core.inference.diagnostics import diagnose_traces

    directory = Path("results", name, size)
    burn_in = json.loads((directory / "metrics.json").read_bytes())["settings"]["burn_in"]
    sizes: dict[str, list[float]] = {}
    for chains in load_work_file(directory / "work/traces.npz")[0]:
        kept = [
            {key: np.array(trace[burn_in:]) for key, trace in chain.items()} for chain in chains
        ]
        for key, diagnostic in diagnose_traces(kept).items():
            if np.isfinite(diagnostic.ess):
                sizes.setdefault(key, []).append(diagnostic.ess)
    return {key: statistics.median(values) for key, values in sizes.items()}


def run_comparisons(name: str) -> dict[str, list[Any]]:
    from bnp_apps.datasets.obtain import UnavailableError

    rows, skipped = [], []
    for compare in _get_workload(name).comparisons:
        try:
            with threadpool_limits(1):
                rows += [row._asdict() for row in compare()]
        except (ImportError, FileNotFoundError, UnavailableError) as error:
            skipped.append(f"{compare.__name__}: {error}")
    return {"rows": rows, "left_out": skipped}


def time_kernels(name: str) -> list[dict[str, Any]]:
    from benchmarks.limits import compute_min_seconds

    costs = _get_workload(name).kernels
    with threadpool_limits(1):
        return [{**cost._asdict(), "least_seconds": compute_min_seconds(cost)} for cost in costs()]


def measure_machine() -> dict[str, Any]:
    from benchmarks.limits import describe_machine

    with threadpool_limits(1):
        return describe_machine()


def _get_workload(name: str) -> Workload:
    return import_module(f"benchmarks.speed.{name}").WORKLOAD


def _read_experiment() -> dict[str, Any]:
    (experiments,) = json.loads(Path("bnp.yaml").read_bytes()).values()
    (experiment,) = experiments.values()
    return experiment


def _measure_seconds(call: Callable[[], object]) -> float:
    """A short call is timed twice, since the first also loads code."""
    for _ in range(2):
        started = time.perf_counter()
        call()
        if (seconds := time.perf_counter() - started) > _MAX_REPEATED_SECONDS:
            break
    return seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' complaints about convergence
    answer, task, *arguments = sys.argv[1:]
    result = globals()[task](*arguments)
    Path(answer).write_text(
        json.dumps(
            result, default=lambda value: value.item() if hasattr(value, "item") else str(value)
        )
    )
