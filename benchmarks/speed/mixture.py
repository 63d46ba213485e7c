"""Twenty Gaussian clusters in ten dimensions."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.mixture import BayesianGaussianMixture

from benchmarks.accuracy.mixture import simulate_clusters
from benchmarks.speed.tables import write_split
from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_core import InfiniteGaussianMixture
from bnp_core.families import normal_wishart
from bnp_core.families.gaussian_density import compute_gaussian_log_densities

_MAX_PEER_ROWS = 10_000


def write_inputs(directory: Path, size: int) -> dict[str, Any]:
    return write_split(directory, simulate_clusters(seed=101, rows=size + size // 10)[0], size)


def build_estimator_task(experiment: dict[str, Any], threads: int) -> Callable[[], object]:
    rows = pd.read_csv(experiment["inputs"][0]).to_numpy()
    return lambda: InfiniteGaussianMixture(threads=threads, random_state=0).fit(rows)


def build_peer_tasks(experiment: dict[str, Any]) -> dict[str, Callable[[], object]]:
    rows = pd.read_csv(experiment["inputs"][0]).to_numpy()
    # It takes minutes on more; `compare_with_scikit_learn` runs it on 100,000.
    tasks = {"scikit-learn, 40 components": lambda: _create_peer().fit(rows)}
    return tasks if len(rows) <= _MAX_PEER_ROWS else {}


def _create_peer() -> BayesianGaussianMixture:
    return BayesianGaussianMixture(n_components=40, random_state=0)


def compare_with_scikit_learn() -> Iterator[Comparison]:
    rows = simulate_clusters(seed=0)[0]
    cpu_seconds = measure_cpu_seconds(
        lambda: InfiniteGaussianMixture(random_state=0).fit_predict(rows), 2
    )
    peer_cpu_seconds = measure_cpu_seconds(lambda: _create_peer().fit_predict(rows), 1)
    yield Comparison(
        "fit and label 100,000 rows", "CPU s", cpu_seconds, "scikit-learn", peer_cpu_seconds
    )


def measure_kernels() -> Iterator[KernelCost]:
    rows, labels = simulate_clusters(seed=0, rows=25_000)[:2]
    moments = normal_wishart.compute_moments(rows, labels, 20)
    clusters = normal_wishart.compute_point_estimate(normal_wishart.build_weak_prior(rows), moments)
    # A multiplication and an addition for each row, cluster and distinct quadratic term.
    operations = 2 * len(rows) * 20 * 66
    yield KernelCost(
        "Gaussian likelihoods, 25,000 × 10, 20 clusters",
        measure_cpu_seconds(lambda: compute_gaussian_log_densities(rows, *clusters), 10),
        operations,
        64,
        streamed=8 * len(rows) * (10 + 20),
    )


WORKLOAD = Workload(
    "rows",
    200,
    60_000,
    write_inputs,
    build_estimator_task,
    build_peer_tasks,
    (compare_with_scikit_learn,),
    measure_kernels,
)
