"""Inputs for the pipelines that read tables."""

from pathlib import Path
from typing import Any

import numpy as np


def write_split(directory: Path, rows: np.ndarray, training: int) -> dict[str, Any]:
    """An experiment that fits the first rows and tests on the rest."""
    header = ",".join(f"x{column}" for column in range(rows.shape[1]))
    for name, part in (("train", rows[:training]), ("test", rows[training:])):
        np.savetxt(directory / f"{name}.csv", part, "%.8g", ",", header=header, comments="")
    return {"inputs": [directory / "train.csv"], "test": [directory / "test.csv"]}
