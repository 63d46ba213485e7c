"""The Gibbs sampler of the HDP topic model, and of LDA as its fixed-size case."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.corpus import Corpus
from bnp_core.inference.chains import Sampler
from bnp_core.models.hdp_topics.assignments import (
    WordTopics,
    compute_count_histogram,
    compute_log_word_evidence,
    count_word_topics,
    relabel_topics,
    resample_assignments,
)
from bnp_core.models.hdp_topics.merging import find_merges
from bnp_core.models.hdp_topics.posterior import LOG_LIKELIHOOD_TRACE, TopicTotals, add_draw
from bnp_core.processes.dirichlet import GammaPrior, resample_concentration
from bnp_core.random.draws import draw_dirichlet
from bnp_core.random.slice import slice_sample_positive

TOPIC_COUNT_TRACE = "topics"
# The fractions of burn-in at which merges are searched for.
_MERGE_TIMES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


class TopicPrior(NamedTuple):
    """The priors of γ, α and η."""

    top_concentration: GammaPrior = GammaPrior(1.0, 0.01)
    concentration: GammaPrior = GammaPrior(1.0, 0.1)
    smoothing: GammaPrior = GammaPrior(1.0, 10.0)


@dataclass
class TopicState:
    """One chain's assignments, sparse counts and hyperparameters."""

    assignments: Ints
    word_topics: WordTopics
    sizes: Ints
    # β, with the rest of the stick last.
    weights: Floats
    # A number for each topic that no other topic of the chain ever has.
    serials: Ints
    next_serial: int
    top_concentration: float
    concentration: float
    smoothing: float
    log_likelihood: float = 0.0
    merge_rounds: int = 0


class TopicSampler(Sampler[TopicState, TopicTotals]):
    """Starts from `num_topics` topics; with `fixed_size` it keeps just those, which is LDA.

    A `smoothing` of None is sampled.
    """

    def __init__(
        self,
        corpus: Corpus,
        num_topics: int | None = None,
        fixed_size: bool = False,
        smoothing: float | None = None,
        prior: TopicPrior | None = None,
    ) -> None:
        self.corpus, self.fixed_size, self.prior = corpus, fixed_size, prior or TopicPrior()
        self.smoothing = smoothing
        # Surplus topics empty quickly, whereas missing ones are created very slowly.
        self.num_topics = num_topics or min(1000, 2 + int(2 * len(corpus.words) ** 0.5))
        self._max_word_count = int(np.bincount(corpus.words).max())

    def start(self, rng: Generator) -> TopicState:
        assignments = rng.integers(self.num_topics, size=len(self.corpus.words))
        weights = np.append(np.full(self.num_topics, 1 / self.num_topics), 0.0)
        # Beside a short document, a large concentration would hide which words go together.
        concentration = min(10.0, float(self.corpus.lengths.mean()) / 10)
        return self.build_state(assignments, weights, 1.0, concentration, self.smoothing or 0.01)

    def build_state(
        self,
        assignments: Ints,
        weights: Floats,
        top_concentration: float,
        concentration: float,
        smoothing: float,
    ) -> TopicState:
        assignments, num_topics = assignments.astype(np.uint32), len(weights) - 1
        return TopicState(
            assignments,
            count_word_topics(self.corpus, assignments),
            np.bincount(assignments, minlength=num_topics),
            weights,
            np.arange(num_topics),
            num_topics,
            top_concentration,
            concentration,
            smoothing,
        )

    def warm_up(self, state: TopicState, rng: Generator, fraction: float) -> TopicState:
        next_merge = _MERGE_TIMES[state.merge_rounds : state.merge_rounds + 1]
        if next_merge and fraction >= next_merge[0] and not self.fixed_size:
            prior = state.concentration * state.weights[:-1]
            targets = find_merges(self.corpus, state.assignments, prior, state.smoothing)
            state.assignments = targets[state.assignments].astype(np.uint32)
            state.word_topics = count_word_topics(self.corpus, state.assignments)
            state.sizes = np.bincount(state.assignments, minlength=len(targets))
            state.weights[:-1] = np.bincount(targets, state.weights[:-1], len(targets))
            state.merge_rounds += 1
        return self.step(state, rng)

    def step(self, state: TopicState, rng: Generator) -> TopicState:
        state.sizes, tables = resample_assignments(
            rng,
            self.corpus,
            state.assignments,
            state.word_topics,
            state.sizes,
            state.weights,
            state.concentration,
            state.top_concentration,
            state.smoothing,
        )
        state.concentration = resample_concentration(
            rng, state.concentration, self.corpus.lengths, tables.sum(), self.prior.concentration
        )
        if not self.fixed_size:
            tables = _drop_empty_topics(state, tables)
            state.top_concentration = resample_concentration(
                rng,
                state.top_concentration,
                tables.sum(keepdims=True),
                len(tables),
                self.prior.top_concentration,
            )
            state.weights = draw_dirichlet(rng, np.append(tables, state.top_concentration))
        self._resample_smoothing(state, rng)
        return state

    def _resample_smoothing(self, state: TopicState, rng: Generator) -> None:
        frequencies = compute_count_histogram(state.word_topics, self._max_word_count)
        counts = np.flatnonzero(frequencies)
        summary = counts, frequencies[counts], state.sizes, self.corpus.vocabulary_size

        def compute_log_density(smoothing: float) -> float:
            return compute_log_word_evidence(
                *summary, smoothing
            ) + self.prior.smoothing.log_density(smoothing)

        if self.smoothing is None:
            state.smoothing = slice_sample_positive(rng, compute_log_density, state.smoothing)
        state.log_likelihood = compute_log_word_evidence(*summary, state.smoothing)

    def trace(self, state: TopicState) -> dict[str, float]:
        shares = np.sort(state.sizes)[::-1] / len(self.corpus.words)
        return {
            TOPIC_COUNT_TRACE: int(np.count_nonzero(state.sizes)),
            "topics with 90% of the tokens": int(np.searchsorted(shares.cumsum(), 0.9)) + 1,
            LOG_LIKELIHOOD_TRACE: state.log_likelihood / len(self.corpus.words),
            "probability that two tokens share a topic": float(shares @ shares),
        } | ({} if self.smoothing else {"word smoothing": state.smoothing})

    def keep(self, state: TopicState, kept: TopicTotals | None) -> TopicTotals:
        serials = state.serials[state.assignments]
        return add_draw(
            kept,
            self.corpus,
            serials,
            state.serials,
            state.weights[:-1],
            state.concentration,
            state.smoothing,
        )


def _drop_empty_topics(state: TopicState, tables: Ints) -> Ints:
    """Give new topics their serials, and relabel to remove the empty ones."""
    new_topic_count = len(state.sizes) - len(state.serials)
    state.serials = np.append(state.serials, state.next_serial + np.arange(new_topic_count))
    state.next_serial += new_topic_count
    is_occupied = state.sizes > 0
    if not is_occupied.all():
        relabel_topics(state.word_topics, state.assignments, np.cumsum(is_occupied) - 1)
        state.sizes, state.serials = state.sizes[is_occupied], state.serials[is_occupied]
    return tables[is_occupied]
