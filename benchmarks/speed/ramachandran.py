"""The bundled residues, drawn with replacement and each moved by a few degrees."""

import gzip
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from Bio.PDB import PDBParser, PPBuilder

from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_apps.datasets.obtain import obtain
from bnp_apps.datasets.registry import find_matching_files
from bnp_apps.ramachandran.amino_acids import TRAITS
from bnp_apps.ramachandran.read import measure
from bnp_apps.ramachandran.residues import Residues
from bnp_core import TorusHDPMixture
from bnp_core.models.hdp_mixture.maps import NeighbourMaps
from bnp_core.models.hdp_mixture.neighbours import NeighbourSampler, Observations

_BUNDLED = Path(__file__).parents[2] / "data" / "ramachandran"
_DEGREES_MOVED, _RESIDUES_AN_ENTRY = 2.0, 150


def simulate_table(size: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    columns = ["res", "left", "right", "phi", "psi", "omega"]
    rows = pd.read_csv(_BUNDLED / "train.csv.gz", usecols=columns)
    rows = rows.sample(size, replace=True, random_state=rng)
    moved = rows[["phi", "psi"]] + rng.normal(0, _DEGREES_MOVED, (size, 2))
    rows[["phi", "psi"]] = ((moved + 180) % 360 - 180).round(2)
    return rows.assign(pdb=[f"entry{row // _RESIDUES_AN_ENTRY}" for row in range(size)])


def write_inputs(directory: Path, size: int) -> dict[str, Any]:
    simulate_table(size, seed=1).to_csv(directory / "train.csv", index=False)
    simulate_table(size // 5, seed=2).to_csv(directory / "test.csv", index=False)
    structure = _BUNDLED / "structures" / "1GBT.cif.gz"
    return {"inputs": [directory / "train.csv"], "test": [directory / "test.csv", structure]}


def _fit(residues: Residues, threads: int = 1, **schedule: int) -> NeighbourMaps:
    model = TorusHDPMixture(TRAITS, threads=threads, random_state=0, **schedule)
    return model.fit(residues.angles, residues.contexts).maps_


def prepare_estimator(experiment: dict[str, Any], threads: int) -> Callable[[], object]:
    residues = measure(experiment["inputs"][0])
    return lambda: _fit(residues, threads)


def _measure_with_biopython(path: Path) -> object:
    with gzip.open(path, "rt") as stream:
        structure = PDBParser(QUIET=True).get_structure("", stream)
    return [peptide.get_phi_psi_list() for peptide in PPBuilder().build_peptides(structure)]


def time_reading() -> Iterator[Comparison]:
    paths = [
        obtain(item.name) for item in find_matching_files("ramachandran/structures/*.pdb.gz")[::4]
    ]
    seconds, peer_seconds = (
        1e3 * measure_cpu_seconds(lambda read=read: list(map(read, paths)), repeats) / len(paths)
        for read, repeats in ((measure, 5), (_measure_with_biopython, 2))
    )
    yield Comparison("read and measure a gzipped PDB entry", "ms", seconds, "Bio.PDB", peer_seconds)


def time_fitting() -> Iterator[Comparison]:
    residues, fitted = measure(obtain("ramachandran/loop.train.csv")), []
    _fit(residues[:50], burn_in=1, sweeps=1, grid_points=36)  # so that compilation is not timed
    seconds = measure_cpu_seconds(lambda: fitted.append(_fit(residues)), 1)
    yield Comparison("fit 78,155 loop residues", "CPU s", seconds)
    maps, test = fitted[0], measure(obtain("ramachandran/loop.test.csv"))
    rows = np.random.default_rng(0).integers(len(test), size=10**6)
    angles, codes = test.angles[rows], maps.encode(test.contexts)[rows]
    for size in (10**6, 300):
        batches = [
            (angles[start : start + size], codes[start : start + size])
            for start in range(0, 10**6, size)
        ]
        seconds = measure_cpu_seconds(
            lambda batches=batches: [maps.log_density_and_gradient(*item) for item in batches], 5
        )
        task = f"log density and gradient, {size:,} a call"
        yield Comparison(task, "million residues a second", 1 / seconds)


def measure_kernels() -> Iterator[KernelCost]:
    residues, rng = measure(_BUNDLED / "train.csv.gz"), np.random.default_rng(0)
    data = Observations.encode(residues.angles, residues.contexts)
    sampler = NeighbourSampler(data, 400).sides[0]
    state = sampler.step(sampler.start(rng), rng)
    log_weights = np.log(state.tree.weights[-1])
    arguments = rng, sampler.rows, state.parameters, log_weights, sampler.groups
    pairs = len(residues) * sampler.initial_count
    # For each residue and component: 10 to wrap, 8 for the quadratic form, 18 for the exponential,
    # and 3 to add it up and choose.
    yield KernelCost(
        f"torus labels, {len(residues):,} residues × {sampler.initial_count} components",
        measure_cpu_seconds(lambda: sampler.family.draw_labels(*arguments), 10),
        39 * pairs,
        32,
        streamed=24 * len(residues) + 12 * log_weights.size,
    )


WORKLOAD = Workload(
    "residues",
    100,
    8000,
    write_inputs,
    prepare_estimator,
    comparisons=(time_reading, time_fitting),
    kernels=measure_kernels,
)
