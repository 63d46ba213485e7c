"""Binary columns: the categorical family on the alphabet 0, 1.

probability[d] ~ Beta(pseudocount, pseudocount)
value[d] ~ Bernoulli(probability[d])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bnp_core.arrays import Floats
from bnp_core.families.categorical import CategoricalFamily


@dataclass(frozen=True)
class BernoulliFamily(CategoricalFamily):
    """Independent columns of 0 and 1. See `CategoricalFamily` for the parameters."""

    alphabet: Sequence[Any] | None = (0, 1)

    def describe_components(self, parameters: Floats) -> dict[str, Floats]:
        """`probabilities`, of shape (n_components, n_columns), are those of a 1."""
        return {"probabilities": parameters[:, 1::2]}
