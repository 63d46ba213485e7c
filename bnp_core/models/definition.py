"""The contract through which an estimator, `bnp fit` and the workflow all run a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from bnp_core.inference.chains import Chain, Sampler

Data = TypeVar("Data")
Summary = TypeVar("Summary")


class ModelDefinition(ABC, Generic[Data, Summary]):
    """A frozen dataclass of a model's options. Its package's `DEFAULT_SCHEDULE` goes with it."""

    @abstractmethod
    def build_sampler(self, data: Data, threads: int = 1) -> Sampler[Any, Any]:
        """Bind the model to `data`. `threads` is the number that one chain may use."""

    @abstractmethod
    def summarize_chains(
        self, data: Data, chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> Summary:
        """Pool the finished chains into the fitted model."""
