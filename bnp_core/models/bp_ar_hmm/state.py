"""The data and priors that define the posterior, and the state of a chain."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.models.bp_ar_hmm.likelihood import Likelihood
from bnp_core.models.bp_ar_hmm.transitions import TransitionPrior
from bnp_core.processes.beta import Buffet
from bnp_core.processes.dirichlet import GammaPrior


class Hyperpriors(NamedTuple):
    """The priors of γ, c, α and κ."""

    mass: GammaPrior = GammaPrior(1.0, 1.0)
    concentration: GammaPrior = GammaPrior(1.0, 1.0)
    alpha: GammaPrior = GammaPrior(1.0, 1.0)
    stickiness: GammaPrior = GammaPrior(100.0, 1.0)

    def compute_means(self) -> list[float]:
        """The prior means, in field order."""
        return [prior.shape / prior.rate for prior in self]


@dataclass(frozen=True)
class Problem:
    """Recording i has the rows from `bounds[i]` to `bounds[i + 1]`, and at least one."""

    rows: Floats
    bounds: Ints
    likelihood: Likelihood
    hyperpriors: Hyperpriors
    # The length in steps of the windows that seed proposals. The posterior does not depend on it.
    window: int

    @property
    def recording_count(self) -> int:
        """The number of recordings."""
        return len(self.bounds) - 1

    @property
    def change_penalty(self) -> float:
        """The approximate negative log prior probability of one change of behaviour."""
        alpha, stickiness = self.hyperpriors.compute_means()[2:]
        return math.log1p(stickiness / alpha) + 1.0

    @property
    def min_run_length(self) -> int:
        """The minimum length of a reported segment, in steps."""
        return max(1, round(self.window / 5), min(3, self.window // 2))

    def get_row_slice(self, recording: int) -> slice:
        """The rows of one recording."""
        return slice(self.bounds[recording], self.bounds[recording + 1])


@dataclass
class State:
    """Dynamics and transition weights are integrated out, and drawn afresh where a move needs them.

    `owned` is recordings × behaviours, `owners` its column sums, and `statistics` those of each
    behaviour's rows. Within a sweep, a behaviour that dies leaves an empty column.
    """

    labels: Ints
    owned: Bools
    owners: Ints
    statistics: Floats
    buffet: Buffet
    transition_prior: TransitionPrior

    def reserve_empty_columns(self, count: int) -> None:
        """Append columns until at least `count` have no owner."""
        if (missing_count := count - np.count_nonzero(self.owners == 0)) > 0:
            self.owned = np.hstack([self.owned, np.zeros((len(self.owned), missing_count), bool)])
            self.owners = np.append(self.owners, [0] * missing_count)
            zeros = np.zeros((missing_count, self.statistics.shape[1]))
            self.statistics = np.vstack([self.statistics, zeros])

    def drop_empty_columns(self) -> None:
        """Remove the behaviours that have no owner, and renumber the labels."""
        is_owned = self.owners > 0
        if not is_owned.all():
            self.labels = (np.cumsum(is_owned) - 1)[self.labels]
            self.owned = np.ascontiguousarray(self.owned[:, is_owned])
            self.owners, self.statistics = self.owners[is_owned], self.statistics[is_owned]


def build_state(
    problem: Problem, labels: Ints, buffet: Buffet, transition_prior: TransitionPrior
) -> State:
    """The state in which each recording owns exactly the behaviours that it uses."""
    labels = np.unique(labels, return_inverse=True)[1]
    owned = np.zeros((problem.recording_count, labels.max() + 1), bool)
    owned[np.repeat(np.arange(len(owned)), np.diff(problem.bounds)), labels] = True
    statistics = problem.likelihood.compute_statistics(problem.rows, labels, owned.shape[1])
    return State(labels, owned, owned.sum(axis=0), statistics, buffet, transition_prior)
