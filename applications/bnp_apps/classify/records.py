"""The records that pass between the stages."""

from dataclasses import dataclass

from bnp_core.arrays import Ints
from bnp_core.corpus import Corpus
from bnp_core.models.beta_classifier.scoring import WordRates


@dataclass(frozen=True)
class Examples:
    """The training documents. `labels` holds indices into `classes`."""

    vocabulary: list[str]
    classes: list[str]
    corpus: Corpus
    labels: Ints


@dataclass(frozen=True)
class Classifier:
    """The saved model."""

    vocabulary: list[str]
    classes: list[str]
    rates: WordRates
