"""The mixture's definition, shared by its estimators and its pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bnp_core.arrays import Floats
from bnp_core.inference.chains import Chain
from bnp_core.inference.mixture.family_selection import FamilyOptions
from bnp_core.inference.mixture.posterior import MixtureSummary, summarize_draws
from bnp_core.inference.mixture.sampler import MixtureSampler
from bnp_core.models.definition import ModelDefinition
from bnp_core.processes.partitions import PartitionPrior


@dataclass(frozen=True)
class MixtureDefinition(ModelDefinition[Floats, MixtureSummary]):
    """A mixture for data of shape (n_rows, n_columns)."""

    options: FamilyOptions
    prior: PartitionPrior

    def build_sampler(self, data: Floats, threads: int = 1) -> MixtureSampler:
        family = self.options.build_family(data)
        return MixtureSampler(family, family.prepare_training_rows(data), self.prior)

    def summarize_chains(
        self, data: Floats, chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> MixtureSummary:
        draws = [draw for chain in chains for draw in chain.draws]
        return summarize_draws(chains[0].state.family, data, draws, threads)
