"""How long chains run. Imports nothing slow, so that settings can take their defaults from it."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Schedule:
    """`burn_in` sweeps, then `sweeps` more, of which the first and every `thin`-th is kept."""

    burn_in: int
    sweeps: int
    thin: int = 1

    def __post_init__(self) -> None:
        if self.burn_in < 0 or self.sweeps < 1 or self.thin < 1:
            raise ValueError(f"burn_in must be >= 0, and sweeps and thin >= 1; got {self}.")


class DefaultSchedule(NamedTuple):
    """A model's default chain settings, shared by its estimator and its pipeline."""

    chains: int
    burn_in: int
    sweeps: int
    thin: int = 1
    extra_sweeps: int = 0
