"""What every estimator shares: scikit-learn's parameter handling, and the chain runner."""

import warnings
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from bnp_core.arrays import Floats
from bnp_core.inference.chains import Chain, Kept, Sampler, Schedule, State, run_chains
from bnp_core.inference.diagnostics import (
    RHAT_LIMIT,
    Diagnostic,
    diagnose_traces,
    find_unconverged_quantities,
)
from bnp_core.models.definition import Data, ModelDefinition, Summary

if TYPE_CHECKING:
    from xarray import DataTree

RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None


class ChainEstimator(BaseEstimator):  # type: ignore[misc]
    """Base class of the estimators. Subclasses take these parameters beside their own.

    Parameters
    ----------
    chains : int
        Number of independent Markov chains.
    burn_in, sweeps : int
        Sweeps of each chain before any draw is kept, and after.
    thin : int
        One sweep in this many is kept.
    extra_sweeps : int
        Maximum number of sweeps added to each chain while any R-hat exceeds 1.1.
    threads : int
        Number of threads. Results do not depend on it.
    progress : bool
        Whether to show a progress bar.
    random_state : int, Generator, RandomState or None
        An integer gives the same draws as that `seed` in the model's pipeline.

    Attributes
    ----------
    traces_ : list of dict of str to ndarray of shape (n_sweeps,)
        For each chain, each traced quantity after burn-in.
    """

    chains: int
    burn_in: int
    sweeps: int
    thin: int
    extra_sweeps: int
    threads: int
    progress: bool
    random_state: RandomState

    def _fit_definition(self, definition: ModelDefinition[Data, Summary], data: Data) -> Summary:
        sampler = definition.build_sampler(data, max(1, self.threads // max(1, self.chains)))
        return definition.summarize_chains(data, self._run_chains(sampler), self.threads)

    def _run_chains(self, sampler: Sampler[State, Kept]) -> list[Chain[State, Kept]]:
        schedule = Schedule(self.burn_in, self.sweeps, self.thin)
        seed: Any = self.random_state
        if isinstance(seed, np.random.Generator | np.random.RandomState):
            seed = int.from_bytes(seed.bytes(8))
        chains = run_chains(
            sampler, schedule, self.chains, seed, self.threads, self.progress, self.extra_sweeps
        )
        self.traces_: list[dict[str, Floats]] = [
            chain.get_traces_after_burn_in() for chain in chains
        ]
        if names := find_unconverged_quantities(self.diagnostics_):
            message = (
                f"R-hat exceeds {RHAT_LIMIT} for: {', '.join(names)}. "
                "Increase burn_in, sweeps or extra_sweeps; diagnostics_ has the values."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return chains

    @property
    def diagnostics_(self) -> dict[str, Diagnostic]:
        """The mean, R-hat and effective sample size of each traced quantity."""
        return diagnose_traces(self.traces_)

    def to_inference_data(self) -> "DataTree":
        """Return the traces for ArviZ.

        Returns
        -------
        xarray.DataTree
            Its `posterior` group has one variable of shape (chain, draw) per traced quantity.
        """
        from xarray import Dataset, DataTree

        check_is_fitted(self, "traces_", msg="%(name)s has no traces_; call fit first.")
        variables = {
            name: (("chain", "draw"), np.stack([chain[name] for chain in self.traces_]))
            for name in self.traces_[0]
        }
        posterior = Dataset(variables)
        coordinates = {name: np.arange(size) for name, size in posterior.sizes.items()}
        return DataTree.from_dict({"posterior": posterior.assign_coords(coordinates)})
