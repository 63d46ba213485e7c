"""One long meeting, spliced from the bundled speakers' words at varying speeds."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.workload import Comparison, KernelCost, Workload, measure_cpu_seconds
from bnp_apps.diarization import features, networks, spectra, speech
from bnp_apps.diarization.analysis import run_analyses
from bnp_apps.diarization.audio import SAMPLE_RATE, AudioReader
from bnp_apps.diarization.references import read_rttm
from bnp_apps.diarization.settings import FrontEndSettings
from bnp_core import StickyHDPHMM
from bnp_core.families.gaussian import GaussianFamily
from bnp_core.inference.hmm import sample_paths
from bnp_core.models.hdp_hmm.sampler import HdpHmmSampler

BUNDLED = Path(__file__).parents[2] / "data/diarization"
STEPS, DIMENSIONS, STATES = 100_000, 19, 20


def iterate_speaker_audio():
    """All that each talkative person in the bundled meetings says alone."""
    for path in sorted(BUNDLED.glob("*.flac")):
        samples = np.concatenate(list(AudioReader(path)))
        (spans,) = read_rttm(path.with_suffix(".rttm")).values()
        active = {span.speaker: np.zeros(len(samples), bool) for span in spans}
        for start, end, speaker in spans:
            active[speaker][int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)] = True
        is_single = sum(active.values()) == 1
        for is_active in active.values():
            if (is_active & is_single).sum() > 5 * SAMPLE_RATE:
                yield samples[is_active & is_single] / samples[is_active & is_single].std() * 0.03


def write_meeting(path, seconds, seed):
    """No two turns have the same speed, so none is taken for a repeat."""
    rng, speakers, lines = np.random.default_rng(seed), list(iterate_speaker_audio()), []
    sound = 3e-4 * rng.standard_normal(seconds * SAMPLE_RATE, np.float32)
    start = 0
    while start < len(sound) - SAMPLE_RATE:
        speaker = rng.integers(len(speakers))
        # Pieces of under a second, from anywhere in that person's speech.
        starts = rng.integers(len(speakers[speaker]) - SAMPLE_RATE, size=rng.integers(2, 16))
        pieces = [speakers[speaker][first : first + rng.integers(4000, 9000)] for first in starts]
        turn = soxr.resample(
            np.concatenate(pieces), SAMPLE_RATE * rng.uniform(0.96, 1.04), SAMPLE_RATE, "LQ"
        )
        turn = turn[: len(sound) - start]
        sound[start : start + len(turn)] += turn
        times = f"{start / SAMPLE_RATE:.2f} {len(turn) / SAMPLE_RATE:.2f}"
        lines.append(f"SPEAKER {path.stem} 1 {times} <NA> <NA> {speaker} <NA> <NA>\n")
        start += len(turn) + int(rng.uniform(-0.3, 1.2) * SAMPLE_RATE)
    soundfile.write(path, sound.clip(-1, 1), SAMPLE_RATE)
    path.with_suffix(".rttm").write_text("".join(lines))


def write_workload(directory, seconds):
    paths = [directory / "meeting.flac", directory / "next.flac"]
    write_meeting(paths[0], seconds, 0)
    write_meeting(paths[1], max(20, seconds // 5), 1)
    references = [path.with_suffix(".rttm") for path in paths]
    return {"inputs": paths[:1], "test": paths[1:], "references": references}


def compute_block_mfccs(experiment):
    audio = AudioReader(Path(experiment["inputs"][0]))
    power, periodicity = run_analyses(
        audio, [spectra.build_mel_analysis(), spectra.build_periodicity_analysis()], 1
    )
    steps = speech.find_steps(speech.detect_speech_frames(power, periodicity))
    return features.compute_mean_cepstra(steps, spectra.compute_cepstra(power))


def build_estimator_task(experiment, threads):
    rows = compute_block_mfccs(experiment)
    return lambda: StickyHDPHMM(threads=threads, random_state=0).fit(rows)


def build_peer_tasks(experiment):
    from hmmlearn.hmm import GaussianHMM

    rows = compute_block_mfccs(experiment)
    peer = GaussianHMM(12, "full", n_iter=100, implementation="scaling", random_state=0)
    return {"hmmlearn, 12 states, at most 100 rounds of EM": lambda: peer.fit(rows)}


def build_gaussian_chain():
    rng = np.random.default_rng(0)
    labels = np.repeat(rng.integers(STATES, size=STEPS // 50), 50)
    data = rng.normal(size=(STATES, DIMENSIONS))[labels] + rng.normal(size=(STEPS, DIMENSIONS))
    family = GaussianFamily().adapt_to_data(data, bounds := np.array([0, STEPS]))
    sampler = HdpHmmSampler(family, family.prepare_rows(data), bounds, truncation=STATES)
    return rng, sampler.rows, sampler, sampler.create_state(rng, labels)


def compare_sweep():
    from hmmlearn.hmm import GaussianHMM

    rng, data, sampler, state = build_gaussian_chain()
    peer = GaussianHMM(STATES, "full", implementation="scaling")
    peer.startprob_, peer.transmat_ = state.dynamics.weights, state.dynamics.transitions
    peer.means_, factors = state.parameters.means, state.parameters.factors[:, 0]
    peer.covars_ = np.linalg.inv(factors @ factors.mT)
    yield Comparison(
        "a whole Gibbs sweep: 100,000 steps, 19 dimensions, 20 states, full covariance",
        "CPU s",
        measure_cpu_seconds(lambda: sampler.step(state, rng), 10),
        "hmmlearn's forward-backward",
        measure_cpu_seconds(lambda: peer.score_samples(data), 4),
    )


def measure_one_hour():
    with tempfile.TemporaryDirectory() as directory:
        write_meeting(Path(directory, "hour.flac"), 3600, 2)
        arguments = ["fit", f"{directory}/hour.flac", "--out", f"{directory}/out", "--threads", "1"]
        command = [sys.executable, "-m", "bnp_apps", "diarization", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    yield Comparison("an hour of audio, file to RTTM", "CPU s", usage.ru_utime + usage.ru_stime)
    yield Comparison("the same, peak memory", "GB", usage.ru_maxrss / 1e6)


def measure_kernels():
    rng, data, sampler, state = build_gaussian_chain()
    scores = sampler.family.compute_log_likelihoods(data, state.parameters)
    *_, initial, transitions = state.dynamics
    # A product for each quadratic term, and a multiply-add for each term and state.
    terms = (DIMENSIONS + 1) * (DIMENSIONS + 2) // 2
    seconds = measure_cpu_seconds(
        lambda: sampler.family.compute_log_likelihoods(data, state.parameters), 5
    )
    operations = STEPS * terms * (2 * STATES + 1)
    yield KernelCost("Gaussian likelihoods", seconds, operations, 64, data.nbytes + scores.nbytes)
    # A multiply-add for each move, and about 30 operations for each exponential. The likelihoods
    # are read, and the messages written and read.
    copies = [scores.copy() for _ in range(3)]
    given = sampler.bounds, initial, transitions
    seconds = measure_cpu_seconds(lambda: sample_paths(rng, copies.pop(), *given))
    operations = STEPS * STATES * (2 * STATES + 30)
    yield KernelCost("filter and sample a path", seconds, operations, 64, 3 * scores.nbytes)
    # A multiply-add for each weight of the three LSTM layers, at each frame.
    clips, weights = list(rng.random((96, 100, 40), np.float32)), 1024 * (296 + 2 * 512)
    encoder = networks.load_encoder(FrontEndSettings())
    seconds = measure_cpu_seconds(lambda: encoder.embed(clips))
    yield KernelCost("GE2E speaker encoder", seconds, 2 * weights * 96 * 100, 32, 4 * weights)


WORKLOAD = Workload(
    "seconds of audio",
    20,
    240,
    write_workload,
    build_estimator_task,
    build_peer_tasks,
    (compare_sweep, measure_one_hour),
    measure_kernels,
)
