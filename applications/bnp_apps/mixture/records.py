"""The records that pass between the mixture pipeline's stages."""

from dataclasses import dataclass, field

from bnp_apps.common.io.numeric import Rows
from bnp_core.arrays import Floats, Ints
from bnp_core.inference.mixture.posterior import MixturePosterior
from bnp_core.inference.model_checks import ModelCheck


@dataclass(frozen=True)
class EncodedRows(Rows):
    """Rows whose text columns hold indices into `levels[column]`."""

    levels: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class GroupWeights:
    """A grouped mixture's group labels, and each draw's (n_groups, n_components + 1) weights."""

    labels: list[str | int | float]
    draws: list[Floats]


@dataclass(frozen=True)
class Mixture:
    """The saved model. `apply` ignores `groups`, and so uses the weights of an unseen group."""

    columns: list[str]
    posterior: MixturePosterior
    groups: GroupWeights | None = None
    # The values of each text column; the model sees their indices.
    levels: dict[str, list[str]] = field(default_factory=dict)
    model_checks: dict[str, ModelCheck] = field(default_factory=dict)


@dataclass(frozen=True)
class Clustering:
    """One method's clusters of the training rows, and its log densities of the test rows."""

    name: str
    labels: Ints
    test_log_densities: Floats
