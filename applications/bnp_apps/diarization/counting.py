"""The number of speakers: those that the model separates, and those that it cannot detect.

People who say only a word or two, or speak only over others, get no state. Their number is
geometric, with a mean fitted by regression. A given count conditions the sum of the two.
"""

import numpy as np

from bnp_apps.diarization.parameters import predict_log_odds
from bnp_apps.diarization.recording import Recording
from bnp_apps.diarization.settings import ModelSettings
from bnp_core.arrays import Floats

_MAX_UNDETECTED, _MAX_MEAN = 8, 1.5
_BRIEF_TRACK_SECONDS = 1.5
# For separate channels, and for front ends without fitted parameters.
_DEFAULT_MEAN = 0.08


def compute_undetected_features(recording: Recording, speaker_count: int) -> Floats:
    """Logs of the speech duration, the count and the fraction of brief tracks; and the band."""
    steps = recording.steps
    tracks = np.unique(steps.track, return_inverse=True)[1]
    is_brief = np.bincount(tracks, steps.durations * steps.is_single) < _BRIEF_TRACK_SECONDS
    sizes = steps.durations.sum().clip(20, 300) / 100, min(speaker_count, 8) / 3
    return np.array([*np.log([*sizes, is_brief.mean() + 0.05]), recording.space.name != "ge2e"])


def compute_joint_counts(recording: Recording, detected: Floats, settings: ModelSettings) -> Floats:
    """Probabilities, detected count × total count, given the settings' bounds on the total.

    `detected[n]` is the probability that n speakers are separated.
    """
    joint = np.zeros((len(detected), max(len(detected) + _MAX_UNDETECTED, settings.min_count + 1)))
    is_fitted = recording.space.name.startswith("ge2e") and recording.channel_seconds == np.inf
    for count in range(1, len(detected)):
        mean = _DEFAULT_MEAN
        if is_fitted:
            features = compute_undetected_features(recording, count)
            mean = min(float(np.exp(predict_log_odds("undetected", features))), _MAX_MEAN)
        geometric = (mean / (1 + mean)) ** np.arange(joint.shape[1] - count) / (1 + mean)
        joint[count, count:] = max(detected[count], 1e-30) * np.maximum(geometric, 1e-200)
    joint[:, : settings.min_count] = joint[:, settings.max_count + 1 :] = 0
    return np.asarray(joint / joint.sum())
