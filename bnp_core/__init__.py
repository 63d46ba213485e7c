"""Bayesian nonparametric models on one compiled sampler core: mathematics only, no files.

The estimators are imported when first asked for, since scikit-learn is slow to load.
"""

from importlib import import_module
from typing import Any

_MODEL_OF = {
    "BayesianGPRegressor": "gaussian_process",
    "BetaProcessARHMM": "bp_ar_hmm",
    "BetaProcessClassifier": "beta_classifier",
    "HDPGaussianMixture": "grouped_mixture",
    "HDPMixture": "grouped_mixture",
    "HDPPCFGParser": "hdp_pcfg",
    "HDPTopicModel": "hdp_topics",
    "IndianBuffetFeatures": "latent_features",
    "InfiniteGaussianMixture": "mixture",
    "InfiniteICA": "latent_features",
    "InfiniteMixture": "mixture",
    "PitmanYorLanguageModel": "pitman_yor_lm",
    "StickyHDPHMM": "hdp_hmm",
    "TorusHDPMixture": "hdp_mixture",
}
__all__ = list(_MODEL_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODEL_OF:
        raise AttributeError(f"module 'bnp_core' has no attribute {name!r}")
    return getattr(import_module(f"bnp_core.models.{_MODEL_OF[name]}.estimator"), name)


def __dir__() -> list[str]:
    return __all__
