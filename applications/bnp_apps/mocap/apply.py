"""Label new recordings with a fitted library."""

from collections.abc import Mapping
from pathlib import Path

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError
from bnp_apps.mocap.data import Model
from bnp_apps.mocap.outputs import write_outputs
from bnp_apps.mocap.read.formats import read_recordings
from bnp_apps.mocap.recording import Recording
from bnp_apps.mocap.settings import ReadSettings
from bnp_apps.mocap.steps import Reduction, Track
from bnp_core.parallel import parallel_map


def apply_model(
    model: Model, inputs: list[Input], settings: ReadSettings, directory: Path, threads: int
) -> None:
    """Write the labels of `inputs` to `directory`."""
    tracks = build_tracks(model.reduction, read_recordings(inputs, settings, threads), settings)
    recordings = [track.values for track in tracks]
    labellings = parallel_map(model.library.label_recording, recordings, threads)
    if all((labelling.behaviours < 0).all() for labelling in labellings):
        cause = f"too short: a label needs {model.library.design.order + 1} steps without a gap"
        raise InputError(inputs[0].path, cause, "Give a longer or more complete recording.")
    write_outputs(directory, tracks, labellings, model.behaviour_names)


def build_tracks(
    reduction: Reduction, recordings: Mapping[str, Recording], settings: ReadSettings
) -> list[Track]:
    """Apply a fitted model's preprocessing to `recordings`."""
    compute_frames = reduction.features.compute_frames
    return [
        reduction.build_track(name, recording, compute_frames(recording, settings.longest_gap))
        for name, recording in recordings.items()
    ]
