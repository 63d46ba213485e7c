"""Diarize new recordings, recognising the model's speakers and numbering new ones after them."""

from functools import partial
from pathlib import Path
from typing import Any

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.results import Fit
from bnp_apps.common.runner.process_pool import map_in_processes, should_show_progress
from bnp_apps.common.settings import ChainSettings
from bnp_apps.diarization import prepare, sample
from bnp_apps.diarization.finish import (
    Diarization,
    RecordingFit,
    enrol_speakers,
    link_and_write,
    summarize_fit,
)
from bnp_apps.diarization.recording import DiarizationModel, Recording
from bnp_apps.diarization.settings import ApplySettings
from bnp_core.inference.chains import Sampler, Schedule, run_chains
from bnp_core.models.hdp_hmm.sampler import HmmState


def apply_model(
    model: DiarizationModel,
    inputs: list[Input],
    settings: ApplySettings,
    directory: Path,
    threads: int,
) -> None:
    # Threads go to whole recordings first.
    diarize = partial(diarize_input, settings, max(1, threads // len(inputs)))
    known_speakers = enrol_speakers(model.speakers, settings, threads)
    link_and_write(map_in_processes(diarize, inputs, threads), known_speakers, settings, directory)


def run_sampler(
    recording: Recording,
    sampler: Sampler[Any, list[HmmState]],
    settings: ChainSettings,
    threads: int,
) -> RecordingFit:
    schedule = Schedule(settings.burn_in, settings.sweeps, settings.thin)
    options = threads, should_show_progress(), settings.extra_sweeps
    return Fit(recording, run_chains(sampler, schedule, settings.chains, settings.seed, *options))


def diarize_input(settings: ApplySettings, threads: int, source: Input) -> Diarization:
    recording = prepare.prepare_recording([source], settings, threads)
    sampler = sample.build_sampler(recording, settings)
    return summarize_fit(run_sampler(recording, sampler, settings, threads), settings)
