"""Settings of the diarization pipeline."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from bnp_apps.common.settings import ChainSettings, EncodingSettings, Settings
from bnp_core.inference.schedule import DefaultSchedule

MAX_SPEAKERS = 100
INPUT_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".sph", ".npz"),
    *(".m4a", ".aac", ".wma", ".amr", ".mp4", ".mov", ".mkv", ".webm", ".avi"),
)


class FrontEndSettings(Settings):
    front_end: Literal["neural", "mfcc"] = Field(
        default="neural",
        description="neural downloads two small networks once; mfcc needs none, but finds no "
        "overlapping speech. Inputs that are ready-made embeddings need neither.",
    )
    channels: Literal["auto", "mix", "separate"] = Field(
        default="auto",
        description="separate treats each channel as different people; mix averages them; auto "
        "separates them if one channel dominates most of the speech.",
    )
    embedding: str = Field(
        default="ge2e",
        min_length=1,
        description="The neural front end's speaker encoder: ge2e, or a WeSpeaker-style ONNX "
        "model on Hugging Face, as OWNER/NAME[/FILE.onnx][@REVISION].",
    )
    embedding_file: Path | None = Field(
        default=None, description="A WeSpeaker-style ONNX file, to use in place of `embedding`."
    )
    model_folder: Path | None = Field(
        default=None,
        description="A directory that holds the networks, so that nothing is downloaded.",
    )

    @model_validator(mode="before")
    @classmethod
    def _move_embedding_path(cls, values: dict[str, object]) -> dict[str, object]:
        name = str(values.get("embedding", ""))
        if name.endswith(".onnx") and Path(name).expanduser().is_file():
            return {**values, "embedding": "ge2e", "embedding_file": name}
        return values


class ModelSettings(Settings):
    preset: Literal["default", "paper"] = Field(
        default="default", description="paper is the recipe of Fox et al. (2011)."
    )
    emissions: Literal["offsets", "mixtures"] = Field(
        default="offsets",
        description="A speaker is an offset from the recording's average voice, or a Dirichlet "
        "process mixture over MFCCs.",
    )
    sticky: bool = Field(default=True, description="False gives the plain HDP-HMM.")
    speakers: int | None = Field(
        default=None, ge=1, le=MAX_SPEAKERS, description="Speakers in each recording, if known."
    )
    min_speakers: int = Field(
        default=1,
        ge=1,
        le=MAX_SPEAKERS,
        description="The minimum number of speakers in each recording.",
    )
    max_speakers: int = Field(
        default=MAX_SPEAKERS,
        ge=1,
        le=MAX_SPEAKERS,
        description="The maximum number of speakers in each recording.",
    )

    @model_validator(mode="after")
    def _check_speaker_counts(self) -> Self:
        if not self.min_speakers <= self.min_count <= self.max_count <= self.max_speakers:
            raise ValueError("min_speakers ≤ speakers ≤ max_speakers does not hold")
        return self

    @property
    def min_count(self) -> int:
        return self.speakers or self.min_speakers

    @property
    def max_count(self) -> int:
        return self.speakers or self.max_speakers


class TurnSettings(ModelSettings):
    shortest_pause: float = Field(
        default=0.65, ge=0, le=60, description="A turn continues through pauses of fewer seconds."
    )


class FinishSettings(TurnSettings, FrontEndSettings, EncodingSettings):
    enrolment: Path | None = Field(
        default=None,
        description="A directory with an audio file for each known person, such as PERSON.flac.",
    )
    transcripts: Path | list[Path] | None = Field(
        default=None,
        description="Whisper JSON, SRT or VTT files, or a directory of them, matched to the "
        "recordings by name.",
    )
    link_distance: float | None = Field(
        default=None,
        ge=0,
        description="Voices in different recordings are one speaker if nearer than this; 0 links "
        "none. By default GE2E has a fitted rule, and other front ends a distance each.",
    )


class ApplySettings(FinishSettings, ChainSettings):
    """New audio has chains of its own."""


class BaselineSettings(TurnSettings, ChainSettings, EncodingSettings):
    baseline_sweeps: int = Field(
        default=200,
        ge=2,
        description="Sweeps of the baselines that follow Fox et al. (2011). Beside the paper's "
        "own model they run as long as it does.",
    )


class ReportSettings(EncodingSettings):
    audio_minutes: float = Field(
        default=10.0,
        ge=0,
        description="The maximum duration of audio embedded in the report. Its player links to "
        "the other recordings' files.",
    )


DEFAULT_SCHEDULE = DefaultSchedule(chains=4, burn_in=30, sweeps=60, thin=3)
