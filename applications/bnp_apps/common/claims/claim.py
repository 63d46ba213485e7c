"""The records of a published claim, which a pipeline returns from `list_claims`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeAlias

# One experiment's metrics.json; its settings are under "settings".
Metrics: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Score:
    """One method's figure, with a value for each seed."""

    label: str
    values: Sequence[float]
    digits: int = 2

    @property
    def mean(self) -> float:
        """The mean over seeds."""
        return fmean(self.values)


@dataclass(frozen=True)
class Finding:
    """What the experiments on one data set say of a claim."""

    # What the scores are, and which way is better.
    measure: str
    model_scores: Sequence[Score]
    baselines: Sequence[Score]
    held: bool
    # What a reader needs to weigh it, in a sentence or two.
    remark: str = ""


class MissingEvidence(ValueError):
    """The experiments lack something that the claim needs; the message says what."""


@dataclass(frozen=True)
class Claim:
    """A paper's claim, and the rule by which experiments test it."""

    # What a config's `evidence` calls it.
    name: str
    statement: str
    # The paper's figures and data, and where they stand.
    published: str
    source: str
    # When the claim is said to hold, in words.
    rule: str
    # Gets every experiment on one data set that is evidence for this claim.
    judge: Callable[[Sequence[Metrics]], Finding]


def is_strictly_below(lower: Sequence[float], higher: Sequence[float]) -> bool:
    """Whether every seed's value in `lower` is below every one in `higher`."""
    return max(lower) < min(higher)
