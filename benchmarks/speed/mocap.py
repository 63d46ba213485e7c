"""Simulated exercise routines at 60 frames a second, and the bundled mocap6."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks.accuracy.mocap import (
    SERIES,
    build_settings,
    find_files,
    fit_hmmlearn,
    fit_inputs,
    prepare_inputs,
    write_switching_recordings,
)
from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_apps.common.io.inputs import find_inputs
from bnp_apps.common.runner import stages
from bnp_apps.mocap.pipeline import PIPELINE
from bnp_core import BetaProcessARHMM
from bnp_core.families.autoregressive import compute_log_evidences, compute_log_likelihoods
from bnp_core.inference.chains import Schedule, run_chains

RATE, CHANNELS, BEHAVIOURS, SECONDS_PER_RECORDING = 60, 24, 12, 40


def simulate(seed, seconds):
    """Joint angles and labels. A behaviour is a posture and a cycle, never done twice alike."""
    rng = np.random.default_rng(0)
    postures, frequencies = (
        rng.normal(0, 12, (BEHAVIOURS, CHANNELS)),
        rng.uniform(0.4, 1.4, BEHAVIOURS),
    )
    cycles = rng.normal(size=(BEHAVIOURS, 4, CHANNELS)) * np.array([[14], [14], [4], [4]])
    rng, frames = np.random.default_rng(seed), seconds * RATE
    owned = rng.choice(BEHAVIOURS, rng.integers(3, 7), replace=False)
    lengths = (rng.uniform(3, 9, seconds) * RATE).astype(int)
    labels = rng.choice(owned, seconds).repeat(lengths)[:frames]
    drift = gaussian_filter1d(rng.normal(size=(frames, 1 + CHANNELS)), RATE / 6, axis=0)
    phases = np.cumsum(2 * np.pi * frequencies[labels] * (1 + drift[:, 0]) / RATE)
    waves = np.column_stack([wave(n * phases) for n in (1, 2) for wave in (np.sin, np.cos)])
    angles = postures[labels] + np.einsum("tw,twc->tc", waves, cycles[labels]) + 15 * drift[:, 1:]
    return gaussian_filter1d(angles, 3, axis=0) + rng.normal(0, 0.3, angles.shape), labels


def write_inputs(directory, size):
    experiment = {"inputs": [], "test": [], "references": [], "rate": RATE}
    header = ",".join(f"angle_{channel}" for channel in range(CHANNELS))
    for part, seconds in (("inputs", size), ("test", max(10, size // 4))):
        for first in range(0, seconds, SECONDS_PER_RECORDING):
            number = 1 + len(experiment["references"])
            angles, labels = simulate(number, min(SECONDS_PER_RECORDING, seconds - first))
            path, truth = directory / f"take{number}.csv", directory / f"take{number}_labels.csv"
            np.savetxt(path, angles, "%.3f", ",", header=header, comments="")
            np.savetxt(truth, labels, "%d", header="label", comments="")
            experiment[part].append(path)
            experiment["references"].append(truth)
    return experiment


def prepare_experiment(experiment):
    inputs = find_inputs(list(map(str, experiment["inputs"])), Path(), PIPELINE.suffixes)
    return prepare_inputs(inputs, build_settings(rate=RATE))


def build_estimator_task(experiment, threads):
    steps = [track.values for track in prepare_experiment(experiment).tracks]
    return partial(BetaProcessARHMM(threads=threads, random_state=0).fit, steps)


def build_peer_tasks(experiment):
    labels = partial(fit_hmmlearn, prepare_experiment(experiment), BEHAVIOURS, 0)
    return {"hmmlearn, one start of a Gaussian HMM": labels}


def run_mocap6_burn_in(preset):
    values = build_settings(rate=10, preset=preset)
    sampler = stages.build_sampler(PIPELINE, values, prepare_inputs(find_files(SERIES), values))
    return sampler, [chain.state for chain in run_chains(sampler, Schedule(50, 1), 4, seed=0)]


def measure_sweep_seconds(preset):
    (sampler, states), rng = run_mocap6_burn_in(preset), np.random.default_rng(0)
    turns = states * 20
    return measure_cpu_seconds(lambda: [sampler.step(state, rng) for state in turns]) / len(turns)


def measure_fit_seconds(preset):
    with tempfile.TemporaryDirectory() as directory:
        return fit_inputs(
            find_files(SERIES), build_settings(rate=10, preset=preset), Path(directory)
        )[1]


def compare_on_mocap6():
    for preset in ("default", "paper"):
        task = f"mocap6, {preset} preset"
        yield Comparison(f"{task}: a whole sweep", "CPU ms", 1000 * measure_sweep_seconds(preset))
        yield Comparison(f"{task}: a fit", "CPU s", measure_fit_seconds(preset))


def compare_on_124_recordings():
    with tempfile.TemporaryDirectory() as directory:
        inputs, _ = write_switching_recordings(Path(directory, "data"), 124)
        _, _, wall = fit_inputs(inputs, build_settings(rate=10), Path(directory, "out"), threads=2)
    yield Comparison("124 recordings of about 400 steps: a fit on two threads", "s", wall)


def measure_kernels():
    sampler, (state, *_) = run_mocap6_burn_in("default")
    rows, likelihood = sampler.problem.rows, sampler.problem.likelihood
    whiteners = likelihood.compute_means(state.statistics)[0]
    labels, dimension, width = whiteners.shape
    # A multiply and an add for each row and each entry of a whitener, bar its triangle of zeros.
    entries = dimension * width - dimension * (dimension - 1) // 2
    yield KernelCost(
        "autoregressive likelihoods",
        measure_cpu_seconds(partial(compute_log_likelihoods, rows, whiteners), 20),
        operations=2 * len(rows) * labels * (entries + dimension),
        bits=64,
        streamed=rows.nbytes + 8 * len(rows) * labels,
    )
    # A Cholesky factor takes a third of the width cubed.
    statistics = np.tile(state.statistics, (10, 1))
    yield KernelCost(
        "marginal likelihoods",
        measure_cpu_seconds(partial(compute_log_evidences, likelihood.prior, statistics), 20),
        operations=len(statistics) * width**3 / 3,
        bits=64,
        streamed=statistics.nbytes,
    )


WORKLOAD = Workload(
    "seconds of motion",
    20,
    280,
    write_inputs,
    build_estimator_task,
    build_peer_tasks,
    (compare_on_mocap6, compare_on_124_recordings),
    measure_kernels,
)
