"""Fitted parameters. `python -m benchmarks.accuracy.diarization_training` refits them.

They were fitted on LibriSpeech (Panayotov et al. 2015) and AMI (Carletta et al. 2005), both
CC BY 4.0, and on the other recordings that docs/diarization.md lists.
"""

from functools import cache
from pathlib import Path

import numpy as np

from bnp_core.arrays import Floats

PARAMETERS_PATH = Path(__file__).with_name("parameters.npz")


@cache
def load_parameters() -> dict[str, Floats]:
    with np.load(PARAMETERS_PATH) as arrays:
        return dict(arrays)


def predict_log_odds(name: str, features: Floats) -> Floats:
    """The linear predictor of regression `name`, whose last coefficient is the intercept."""
    coefficients = load_parameters()[name]
    return np.asarray(features @ coefficients[:-1] + coefficients[-1])
