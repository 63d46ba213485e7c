"""The hierarchical beta process classifier as an estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_X_y

from bnp_core.arrays import Array, Floats
from bnp_core.corpus import Corpus
from bnp_core.models.beta_classifier import DEFAULT_SCHEDULE
from bnp_core.models.beta_classifier.definition import ClassifierDefinition
from bnp_core.models.document_estimator import DocumentEstimator
from bnp_core.models.estimator import RandomState


class BetaProcessClassifier(ClassifierMixin, DocumentEstimator):  # type: ignore[misc]
    """Classifies documents by which words they contain.

    In every method, `X` is a list of n_documents lists of words, or a non-negative matrix of shape
    (n_documents, n_words). Words that `fit` did not see are ignored.

    Parameters
    ----------
    calibrated : bool
        Whether to use the leave-one-out calibrated rule, not the model's own posterior.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    rates_ : WordRates
    seen_ : ndarray of shape (n_seen_words,)
        The indices of the words that occur in training.
    vocabulary_ : list of str
        Empty if `X` was a matrix.
    """

    def __init__(
        self,
        calibrated: bool = True,
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        self.calibrated, self.extra_sweeps = calibrated, extra_sweeps
        self.chains, self.burn_in, self.sweeps, self.thin = chains, burn_in, sweeps, thin
        self.threads, self.progress, self.random_state = threads, progress, random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to the documents `X` and their classes `y` of shape (n_documents,); return self."""
        counts = self._validate_documents(X, reset=True)
        counts, y = check_X_y(counts, y, accept_sparse=True, estimator=self)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.seen_ = np.flatnonzero(np.bincount((counts > 0).indices))
        if len(self.classes_) < 2 or not len(self.seen_):
            raise ValueError(
                "y must have at least 2 classes and X at least 1 word; "
                f"got {len(self.classes_)} class(es) and {len(self.seen_)} word(s)."
            )
        data = self._build_corpus(counts), labels
        self.rates_ = self._fit_definition(ClassifierDefinition(), data)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the class probabilities, of shape (n_documents, n_classes)."""
        corpus = self._build_corpus(self._validate_documents(X, reset=False))
        return self.rates_.compute_probabilities(corpus, self.calibrated, self.threads)

    def predict(self, X: Any) -> Array:
        """Return each document's most probable class, of shape (n_documents,)."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[class_indices])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # continuous features are reduced to presence
        return tags

    def _build_corpus(self, counts: Any) -> Corpus:
        return Corpus.from_counts((counts > 0)[:, self.seen_])
