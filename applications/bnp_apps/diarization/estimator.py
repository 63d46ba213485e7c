"""The diarization pipeline as an estimator."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from bnp_apps.common.io.inputs import find_inputs
from bnp_apps.common.results import Fit
from bnp_apps.diarization.finish import enrol_speakers, link_recording, summarize_fit
from bnp_apps.diarization.pipeline import PIPELINE
from bnp_apps.diarization.prepare import prepare_recording
from bnp_apps.diarization.recording import DiarizationModel, Speaker
from bnp_apps.diarization.sample import build_sampler
from bnp_apps.diarization.settings import DEFAULT_SCHEDULE
from bnp_core.models.estimator import ChainEstimator, RandomState


class SpeakerDiarizer(ChainEstimator):
    """Finds the speakers of recordings, and recognises them in others.

    Parameters
    ----------
    settings : dict, optional
        Settings of `bnp diarization`, such as ``{"front_end": "mfcc"}``. `predict` ignores the
        speaker counts and `enrolment`, whose voices are in `model_`.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`. Each recording has its own chains.

    Attributes
    ----------
    model_ : DiarizationModel
        Each speaker's mean embedding, and each recording's speaker count probabilities.
    turns_ : list of DataFrame of shape (n_turns, 4)
        For each recording, `start`, `end`, `speaker` and `probability`. Not saved.
    traces_ : list of dict
        The traces of the last recording's chains.
    """

    def __init__(
        self,
        settings: dict[str, Any] | None = None,
        *,
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        self.settings, self.chains, self.burn_in, self.sweeps = settings, chains, burn_in, sweeps
        self.thin, self.threads, self.progress = thin, threads, progress
        self.random_state, self.extra_sweeps = random_state, extra_sweeps

    def fit(self, paths: Sequence[str | PathLike[str]], y: None = None) -> Self:
        """Diarize the recordings, and link their speakers.

        Parameters
        ----------
        paths : sequence of path-like
            Audio or `.npz` files, directories or globs.
        y : None
            Ignored.
        """
        self.model_ = self._diarize(paths, [], self.settings or {})
        return self

    def predict(self, paths: Sequence[str | PathLike[str]]) -> list[pd.DataFrame]:
        """Diarize new recordings. Speakers who are not in `model_` are numbered after those.

        Parameters
        ----------
        paths : sequence of path-like
            Audio or `.npz` files, directories or globs.

        Returns
        -------
        list of DataFrame of shape (n_turns, 4)
            Each recording's turns.
        """
        check_is_fitted(self, "model_")
        settings = {
            k: v for k, v in (self.settings or {}).items() if k not in PIPELINE.not_inherited
        }
        predictor = type(self)(**self.get_params())
        predictor._diarize(paths, list(self.model_.speakers), settings)
        return predictor.turns_

    def _diarize(
        self, paths: Sequence[str | PathLike[str]], speakers: list[Speaker], given: dict[str, Any]
    ) -> DiarizationModel:
        settings = PIPELINE.select_settings(
            "apply", PIPELINE.resolve_settings(given, Path(), "settings")
        )
        entries = [paths] if isinstance(paths, str | PathLike) else paths
        speakers = enrol_speakers(speakers, settings, self.threads)
        summaries, self.turns_ = [], []
        for source in find_inputs(map(str, entries), Path(), PIPELINE.suffixes):
            recording = prepare_recording([source], settings, self.threads)
            fit = Fit(recording, self._run_chains(build_sampler(recording, settings)))
            summary, tables = link_recording(summarize_fit(fit, settings), speakers, settings)
            summaries.append(summary)
            self.turns_.append(pd.DataFrame(tables.turns))
        return DiarizationModel(speakers, summaries)
