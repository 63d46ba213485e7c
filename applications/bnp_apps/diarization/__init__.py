"""Who spoke when, in recordings of any number of speakers."""

from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from bnp_apps.diarization.api import DiarizationResult


def diarize(
    audio: "str | PathLike[str] | ArrayLike", sample_rate: int | None = None, **settings: Any
) -> "DiarizationResult":
    """Find who spoke when in one recording.

    Parameters
    ----------
    audio : path-like, or array of shape (n_samples,) or (n_samples, n_channels)
        A file that `bnp diarization fit` reads, or samples. Channels may also be the first axis.
    sample_rate : int, optional
        In Hz. Required for an array.
    **settings
        Settings of `bnp diarization`, such as `speakers`, `enrolment` and `transcripts`, and
        `threads`.

    Returns
    -------
    DiarizationResult
        With `turns`, `speakers`, `speaker_count` and `transcript`.
    """
    from bnp_apps.diarization.api import diarize_audio

    return diarize_audio(audio, sample_rate, settings)
