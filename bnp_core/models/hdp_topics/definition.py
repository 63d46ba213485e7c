"""The HDP topic model, as the estimator and the pipeline both run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Floats
from bnp_core.corpus import Corpus
from bnp_core.inference.chains import Chain
from bnp_core.models.definition import ModelDefinition
from bnp_core.models.hdp_topics import DEFAULT_SMOOTHING
from bnp_core.models.hdp_topics.coherence import compute_npmi
from bnp_core.models.hdp_topics.posterior import Topics, average_topics, select_best_chain
from bnp_core.models.hdp_topics.sampler import TOPIC_COUNT_TRACE, TopicSampler
from bnp_core.models.hdp_topics.themes import Overview, fit_themes


class TopicSummary(NamedTuple):
    """The fitted model, and the training documents' rows of topics and of themes."""

    topics: Topics
    overview: Overview
    proportions: Floats
    theme_probabilities: Floats


@dataclass(frozen=True)
class TopicDefinition(ModelDefinition[Corpus, TopicSummary]):
    """`smoothing` is η, sampled if None. A `topic_count` gives LDA."""

    smoothing: float | None = DEFAULT_SMOOTHING
    topic_count: int | None = None

    def build_sampler(self, data: Corpus, threads: int = 1) -> TopicSampler:
        return TopicSampler(data, self.topic_count, bool(self.topic_count), self.smoothing)

    def summarize_chains(
        self, data: Corpus, chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> TopicSummary:
        """Average the best chain's topics, and group the documents into themes."""
        topics, proportions = average_topics(select_best_chain(chains), data)
        themes, theme_probabilities = fit_themes(data, proportions)
        counts = [chain.get_traces_after_burn_in()[TOPIC_COUNT_TRACE] for chain in chains]
        quantiles = np.quantile(np.concatenate(counts), [0.05, 0.5, 0.95], method="inverted_cdf")
        overview = Overview(
            themes,
            quantiles.astype(int).tolist(),
            compute_npmi(topics.word_probabilities, data),
            compute_npmi(themes.compute_word_scores(), data),
        )
        return TopicSummary(topics, overview, proportions, theme_probabilities)
