"""A small discriminative model of tags and brackets, which multiplies the grammars when parsing.

A PCFG sees a word only through its tag's subsymbol. This network sees the words around a position:
summed feature embeddings, dilated convolutions, and one hidden layer for each span. It is a point
estimate, fitted apart from the HDP.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.models.hdp_pcfg.spelling import SpellingModel, WordFeatureExtractor

DILATIONS = (1, 2, 4)
# Span lengths share an embedding between these bounds.
LENGTH_BOUNDS = np.array([1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 50])
# The first two span outputs: any label, and any label outside `SpanNetwork.labels`.
ANY_LABEL, OTHER_LABEL = range(2)


class Layer(NamedTuple):
    """An affine map; `weights` is inputs × outputs."""

    weights: Floats
    biases: Floats


@dataclass(frozen=True)
class SpanNetwork:
    """The network's float32 parameters. Output `2 + i` of a span is the logit of `labels[i]`."""

    labels: list[str]
    embeddings: SpellingModel
    convolutions: list[Layer]
    # From a word's state to its terms as a span's first and as its last word, then its tag logits.
    projection: Layer
    length_embeddings: Floats
    output: Layer

    def embed_word(self, extractor: WordFeatureExtractor, word: str) -> Floats:
        """Return the sum of the embeddings of the features of `word`."""
        rows = self.embeddings.encode_features(list_word_features(extractor, word))
        return np.asarray(self.embeddings.weights[rows].sum(axis=0))

    def compute_span_states(self, projections: Floats, starts: Ints, ends: Ints) -> Floats:
        """Return spans × hidden units, given each word's row of `projections`."""
        size = self.length_embeddings.shape[1]
        states = self.length_embeddings[np.searchsorted(LENGTH_BOUNDS, ends - starts)]
        states += projections[starts, :size]
        states += projections[ends - 1, size : 2 * size]
        return np.maximum(states, 0, out=states)

    def compute_logits(self, states: Floats) -> tuple[Floats, Floats]:
        """From one sentence's word vectors: words × tags, and starts × last words × outputs."""
        length, size = len(states), self.length_embeddings.shape[1]
        padded = np.zeros((length + 2 * max(DILATIONS), states.shape[1]), np.float32)
        words = slice(max(DILATIONS), max(DILATIONS) + length)
        for shift, (weights, biases) in zip(DILATIONS, self.convolutions):
            padded[words] = states
            windows = [padded[words.start + offset :][:length] for offset in (-shift, 0, shift)]
            states = states + np.maximum(np.hstack(windows) @ weights + biases, 0)
        projections = states @ self.projection.weights + self.projection.biases
        starts, lasts = np.nonzero(np.tri(length, dtype=bool).T)
        logits = np.full((length, length, len(self.output.biases)), -np.inf, np.float32)
        span_states = self.compute_span_states(projections, starts, lasts + 1)
        logits[starts, lasts] = span_states @ self.output.weights + self.output.biases
        return projections[:, 2 * size :], logits


def list_word_features(extractor: WordFeatureExtractor, word: str) -> list[str]:
    """Return the spelling features of `word`, and its identity."""
    return [*extractor.extract_features(word), f"word {word.lower()}"]
