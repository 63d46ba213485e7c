"""The six exercise routines, from `mocap6.mat`."""

from pathlib import Path
from typing import Any

from scipy.io import loadmat

from bnp_apps.datasets.convert import as_lines


def convert_series(mat: Path, trial: str) -> bytes:
    """The file holds each trial's first step only as the first lag."""
    contents, sequence = _read_trial(mat, trial)
    rows = [sequence["Xprev"][0].tolist(), *sequence["X"].tolist()]
    return as_lines(",".join(map(str, row)) for row in [contents["ChannelNames"], *rows])


def convert_labels(mat: Path, trial: str) -> bytes:
    """In every trial the first step has the label of the second."""
    contents, sequence = _read_trial(mat, trial)
    numbers = map(int, [sequence["TrueZ"][0], *sequence["TrueZ"]])
    return as_lines(["label_id,label", *(f"{n},{contents['ActionNames'][n - 1]}" for n in numbers)])


def _read_trial(mat: Path, trial: str) -> tuple[dict[str, Any], dict[str, Any]]:
    contents = loadmat(mat, simplify_cells=True)
    (sequence,) = (entry for entry in contents["DataBySeq"] if entry["filename"] == trial)
    return contents, sequence
