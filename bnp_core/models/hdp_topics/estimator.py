"""The HDP topic model as an estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from bnp_core.arrays import Floats, Ints
from bnp_core.corpus import Corpus
from bnp_core.models.document_estimator import DocumentEstimator
from bnp_core.models.estimator import RandomState
from bnp_core.models.hdp_topics import DEFAULT_SCHEDULE, DEFAULT_SMOOTHING
from bnp_core.models.hdp_topics.definition import TopicDefinition
from bnp_core.models.hdp_topics.fold_in import compute_log_probabilities, fold_in, split_in_halves
from bnp_core.models.hdp_topics.posterior import Topics


class HDPTopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DocumentEstimator):  # type: ignore[misc]
    """Topics of a corpus, with their number inferred.

    In every method, `X` is a list of n_documents lists of words, or an integer count matrix of
    shape (n_documents, n_words). Words outside `vocabulary_` are ignored.

    Parameters
    ----------
    num_topics : int or None
        A fixed number of topics, which gives latent Dirichlet allocation.
    smoothing : float or None
        η: less gives more and narrower topics. None samples it.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`.

    Attributes
    ----------
    word_probabilities_ : ndarray of shape (n_topics, n_words)
    weights_ : ndarray of shape (n_topics,)
        In decreasing order.
    concentration_ : float
        The posterior mean of α.
    proportions_ : ndarray of shape (n_documents, n_topics)
        Of the training documents.
    n_topics_ : int
        The posterior median of the number of topics. The rows of `word_probabilities_` are the
        topics of any draw, so there may be more of them.
    overview_ : Overview
        The `themes`, the `topic_count_quantiles`, and the NPMI of topics and themes.
    theme_probabilities_ : ndarray of shape (n_documents, n_themes)
        Of the training documents.
    vocabulary_ : list of str
        Empty if `X` was a matrix.
    """

    def __init__(
        self,
        num_topics: int | None = None,
        smoothing: float | None = DEFAULT_SMOOTHING,
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        self.num_topics, self.smoothing, self.extra_sweeps = num_topics, smoothing, extra_sweeps
        self.chains, self.burn_in, self.sweeps, self.thin = chains, burn_in, sweeps, thin
        self.threads, self.progress, self.random_state = threads, progress, random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Sample the topics of the n_documents in `X`, and return self. `y` is ignored."""
        for name in ("num_topics", "smoothing"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} must be positive or None; got {value}.")
        corpus = self._build_corpus(X, reset=True)
        if not len(corpus.words):
            raise ValueError("X must contain at least one word; got 0.")
        definition = TopicDefinition(self.smoothing, self.num_topics)
        summary = self._fit_definition(definition, corpus)
        topics, self.overview_, self.proportions_, self.theme_probabilities_ = summary
        self.word_probabilities_, self.weights_, self.concentration_ = topics
        return self

    def transform(self, X: Any) -> Floats:
        """Return each document's topic proportions, of shape (n_documents, n_topics)."""
        corpus = self._build_corpus(X, reset=False)
        return fold_in(self.topics_, corpus, threads=self.threads)

    def predict(self, X: Any) -> Ints:
        """Return each document's main topic, of shape (n_documents,)."""
        return np.asarray(self.transform(X).argmax(axis=1))

    def predict_theme_proba(self, X: Any) -> Floats:
        """Return each document's theme probabilities, of shape (n_documents, n_themes)."""
        corpus = self._build_corpus(X, reset=False)
        return self.overview_.themes.compute_probabilities(corpus)

    def score_samples(self, X: Any) -> Floats:
        """Return log p(a random half | the other half) of each document: (n_documents,)."""
        return self._score_halves(X)[0]

    def score(self, X: Any, y: None = None) -> float:
        """Return the sum of `score_samples` per scored token, which is -log(perplexity)."""
        log_probabilities, token_count = self._score_halves(X)
        return float(log_probabilities.sum() / max(token_count, 1))

    @property
    def n_topics_(self) -> int:
        """The posterior median of the number of topics."""
        return self.overview_.topic_count_quantiles[1]

    @property
    def topics_(self) -> Topics:
        """`word_probabilities_`, `weights_` and `concentration_` as one record."""
        return Topics(self.word_probabilities_, self.weights_, self.concentration_)

    @property
    def _n_features_out(self) -> int:
        return len(self.weights_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True  # scikit-learn's tag for integer-valued input
        return tags

    def _score_halves(self, X: Any) -> tuple[Floats, int]:
        observed, scored = split_in_halves(self._build_corpus(X, reset=False), order_invariant=True)
        proportions = fold_in(self.topics_, observed, threads=self.threads)
        return compute_log_probabilities(self.topics_, proportions, scored), len(scored.words)

    def _build_corpus(self, X: Any, reset: bool) -> Corpus:
        counts = self._validate_documents(X, reset)
        if len(fractions := counts.data[counts.data % 1 != 0]):
            raise ValueError(f"X must hold integer counts; got {fractions[0]}.")
        return Corpus.from_counts(counts)
