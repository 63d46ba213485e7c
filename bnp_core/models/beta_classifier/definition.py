"""The beta process classifier, as the estimator and the pipeline both run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bnp_core.arrays import Ints
from bnp_core.corpus import Corpus
from bnp_core.inference.chains import Chain
from bnp_core.models.beta_classifier.fitting import count_by_class, fit_rates
from bnp_core.models.beta_classifier.sampler import BetaProcessSampler
from bnp_core.models.beta_classifier.scoring import WordRates
from bnp_core.models.definition import ModelDefinition


@dataclass(frozen=True)
class ClassifierDefinition(ModelDefinition[tuple[Corpus, Ints], WordRates]):
    """The data are a corpus in which every word occurs, and each document's class index."""

    def build_sampler(self, data: tuple[Corpus, Ints], threads: int = 1) -> BetaProcessSampler:
        return BetaProcessSampler(*count_by_class(*data))

    def summarize_chains(
        self, data: tuple[Corpus, Ints], chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> WordRates:
        return fit_rates(*data, [draw for chain in chains for draw in chain.draws], threads)
