"""What a module of `benchmarks/speed/` declares, as `WORKLOAD`."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


class Comparison(NamedTuple):
    """One figure of ours, and a peer's on the same task in the same run."""

    task: str
    unit: str
    value: float
    peer_name: str = ""
    peer: float | None = None


class KernelCost(NamedTuple):
    """One call of a kernel on one thread, with the least work that its algorithm needs."""

    name: str
    seconds: float
    # Floating-point operations, in numbers of `bits` bits.
    operations: float
    bits: int
    # Bytes read or written in order, and reads at random offsets in `working_set` bytes.
    streamed: float
    scattered: float = 0.0
    working_set: float = 0.0


@dataclass(frozen=True)
class Workload:
    """A pipeline's generated inputs, fixed tasks and kernels."""

    # What the sizes count. The large input is ten times the usual one.
    unit: str
    tiny: int
    usual: int
    # Writes seeded inputs of a size into a directory, and returns an experiment as a config has it,
    # with `inputs`, `test` and perhaps `references` as lists of paths.
    write: Callable[[Path, int], dict[str, Any]]
    # Given that experiment and a thread count, loads the data and returns a call that fits the
    # estimator. Only that call is timed.
    estimator: Callable[[dict[str, Any], int], Callable[[], object]]
    # Given that experiment, each installable peer's call on the same data, on one thread.
    peers: Callable[[dict[str, Any]], dict[str, Callable[[], object]]] = lambda experiment: {}
    # Each of these yields figures on fixed tasks. One that lacks its peer or data is left out.
    comparisons: tuple[Callable[[], Iterable[Comparison]], ...] = ()
    kernels: Callable[[], Iterable[KernelCost]] = lambda: ()


def measure_cpu_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several calls, so that compilation does not count."""

    def time_call() -> float:
        started = time.process_time()
        call()
        return time.process_time() - started

    return min(time_call() for _ in range(repeats))
