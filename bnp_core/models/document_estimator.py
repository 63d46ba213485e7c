"""Input validation for the estimators whose samples are documents."""

from collections.abc import Sequence
from typing import Any

from scipy import sparse
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from bnp_core.corpus import Corpus
from bnp_core.models.estimator import ChainEstimator


class DocumentEstimator(ChainEstimator):
    """Takes lists of words, or a count matrix of shape (n_documents, n_words).

    A model from `bnp_apps.load_model` has a `tokenizer_`, and so takes raw strings too.
    """

    vocabulary_: list[str]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _validate_documents(self, X: Any, reset: bool) -> Any:
        """`X` as a `csr_array` of counts. With `reset`, set `vocabulary_` and the feature names."""
        if reset:
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
            self.vocabulary_ = []
        else:
            check_is_fitted(self)
        if (documents := self._extract_word_lists(X)) is not None:
            if reset:
                self.vocabulary_ = sorted({word for words in documents for word in words})
            elif not self.vocabulary_:
                raise ValueError("X must be a count matrix, as in fit; got lists of words.")
            return Corpus.from_words(documents, self.vocabulary_).to_counts()
        if self.vocabulary_ and all(isinstance(name, str) for name in getattr(X, "columns", [0])):
            X = X.reindex(columns=self.vocabulary_, fill_value=0).to_numpy()
        counts = sparse.csr_array(validate_data(self, X, reset=reset, accept_sparse="csr"))
        check_non_negative(counts, type(self).__name__)
        if self.vocabulary_ and counts.shape[1] != len(self.vocabulary_):
            raise ValueError(
                f"X must have a column for each of the {len(self.vocabulary_)} words of "
                f"vocabulary_; got {counts.shape[1]}."
            )
        return counts

    def _extract_word_lists(self, X: Any) -> Sequence[Sequence[str]] | None:
        """None if `X` is a matrix."""
        documents = list(X) if getattr(X, "ndim", None) == 1 and not sparse.issparse(X) else X
        if not isinstance(documents, Sequence) or not documents:
            return None
        if any(isinstance(document, str) for document in documents):
            if not hasattr(self, "tokenizer_") or isinstance(documents, str):
                raise ValueError("X must hold a list of words for each document; got a string.")
            return list(map(self.tokenizer_, documents))
        has_words = all(
            hasattr(words, "__len__") and all(isinstance(word, str) for word in words[:1])
            for words in documents
        )
        return documents if has_words else None
