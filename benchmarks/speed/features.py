"""Noisy images made of four blocks."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.accuracy.features import simulate_block_images
from benchmarks.speed.tables import write_split
from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_core import IndianBuffetFeatures
from bnp_core.models.latent_features.binary import BinarySampler


def write_inputs(directory: Path, size: int) -> dict[str, Any]:
    return write_split(directory, simulate_block_images(seed=101, rows=size + size // 10)[0], size)


def build_fit_function(experiment: dict[str, Any], threads: int) -> Callable[[], object]:
    rows = pd.read_csv(experiment["inputs"][0]).to_numpy()
    return lambda: IndianBuffetFeatures(threads=threads, random_state=0).fit(rows)


def _time_sweep(rows: int) -> tuple[float, int]:
    """The seconds of a sweep, and the features that it goes over."""
    sampler, rng = BinarySampler(simulate_block_images(0, rows)[0]), np.random.default_rng(0)
    state = sampler.start(rng)
    return measure_cpu_seconds(lambda: sampler.step(state, rng), 50), state.codes.shape[1]


def compare_sweep_time() -> Iterator[Comparison]:
    yield Comparison("a sweep, 1,000 block images", "ms", 1e3 * _time_sweep(1000)[0])


def measure_kernels() -> Iterator[KernelCost]:
    seconds, features = _time_sweep(rows := 10_000)
    # For each row and feature: a trial flip (3 for each column) and two rank-one updates (2 each).
    operations = rows * features * (3 * 36 + 2 * 2 * (36 + features))
    name = "collapsed Gibbs, 10,000 × 36"
    yield KernelCost(name, seconds, operations, 64, streamed=8 * rows * (36 + features))


WORKLOAD = Workload(
    "rows",
    100,
    2500,
    write_inputs,
    build_fit_function,
    comparisons=(compare_sweep_time,),
    kernels=measure_kernels,
)
