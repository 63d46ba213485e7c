"""What one core of this machine can do at best, and so the least time that a kernel could take."""

import os
import platform
import re
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from benchmarks.workload import KernelCost, measure_cpu_seconds
from bnp_core.compilation.simd import LANES, load_vector, sum_lanes

_UNCACHED_BYTES = 2**29
_READS, _ITERATIONS = 2**22, 10**7


@cache
def measure_operation_rate(bits: int) -> float:
    """The rate of fused multiply-adds on numbers that stay in registers."""
    values = np.linspace(0, 0.5, 13 * LANES, dtype=f"float{bits}")
    return 2 * 12 * LANES * _ITERATIONS / measure_cpu_seconds(lambda: _multiply_and_add(values), 5)


@cache
def measure_bandwidth(size: int) -> float:
    """Reading an array of `size` bytes in order, again and again."""
    values, passes = np.ones(size // 8 + 1, np.int64), max(1, _UNCACHED_BYTES // size)
    return passes * values.nbytes / measure_cpu_seconds(lambda: _read_in_order(values, passes))


@cache
def measure_random_read_rate(size: int) -> float:
    """Independent reads at random indices."""
    values = np.ones(size // 8 + 1, np.int64)
    indices = np.random.default_rng(0).integers(len(values), size=_READS, dtype=np.uint32)
    return _READS / measure_cpu_seconds(lambda: _read_indices(values, indices))


def compute_min_seconds(cost: KernelCost) -> dict[str, float]:
    """The time that each limit alone would impose."""
    reused = int(min(cost.working_set or cost.streamed, _UNCACHED_BYTES)) or 1
    memory = cost.streamed / measure_bandwidth(max(reused, 2**14))
    if cost.scattered:
        memory += cost.scattered / measure_random_read_rate(reused)
    return {
        "arithmetic": cost.operations / measure_operation_rate(max(cost.bits, 32)),
        "memory": memory,
    }


def describe_machine() -> dict[str, Any]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "gigabytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30,
        "software": f"Python {platform.python_version()}, NumPy {np.__version__} and "
        f"numba {numba.__version__}",
        "operations": {bits: measure_operation_rate(bits) for bits in (32, 64)},
        "bytes": measure_bandwidth(_UNCACHED_BYTES),
        "scattered": measure_random_read_rate(_UNCACHED_BYTES),
    }


@numba.njit
def _multiply_and_add(values: np.ndarray) -> float:
    """Twelve sums, so that none waits for its own last result."""
    a, b, c = load_vector(values, 0), load_vector(values, LANES), load_vector(values, 2 * LANES)
    d, e, f = (
        load_vector(values, 3 * LANES),
        load_vector(values, 4 * LANES),
        load_vector(values, 5 * LANES),
    )
    g, h, i = (
        load_vector(values, 6 * LANES),
        load_vector(values, 7 * LANES),
        load_vector(values, 8 * LANES),
    )
    j, k, m = (
        load_vector(values, 9 * LANES),
        load_vector(values, 10 * LANES),
        load_vector(values, 11 * LANES),
    )
    x = load_vector(values, 12 * LANES)
    for _ in range(_ITERATIONS):
        a, b, c, d, e, f = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x, f * x + x
        g, h, i, j, k, m = g * x + x, h * x + x, i * x + x, j * x + x, k * x + x, m * x + x
    return sum_lanes(a + b + c + d + e + f + g + h + i + j + k + m)


@numba.njit
def _read_in_order(values: np.ndarray, passes: int) -> int:
    total = 0
    for iteration in range(passes):
        for index in range(len(values)):
            total += values[index] ^ iteration
    return total


@numba.njit
def _read_indices(values: np.ndarray, indices: np.ndarray) -> int:
    total = 0
    for index in indices:
        total += values[index]
    return total
