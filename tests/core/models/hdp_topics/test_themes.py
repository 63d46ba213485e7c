import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from bnp_core import HDPTopicModel
from bnp_core.corpus import Corpus
from bnp_core.models.hdp_topics import themes
from bnp_core.models.hdp_topics.coherence import compute_npmi, find_largest

COMMON_WORD_COUNT = 10


def simulate_counts(theme_count, document_count=240):
    """Each theme has 60 words of its own, and half of all tokens are common words."""
    rng, labels = np.random.default_rng(0), np.arange(document_count) % theme_count
    theme_rates = np.kron(np.eye(theme_count), np.full(60, 0.3))[labels]
    rates = np.hstack([np.full((document_count, COMMON_WORD_COUNT), 1.8), theme_rates])
    return rng.poisson(rates), labels


@pytest.mark.parametrize(("theme_count", "max_graph_size"), [(1, 5000), (3, 100), (8, 5000)])
def test_the_number_of_themes_is_inferred(theme_count, max_graph_size, monkeypatch):
    monkeypatch.setattr(themes, "_MAX_GRAPH_SIZE", max_graph_size)
    counts, labels = simulate_counts(theme_count, 320)
    model = HDPTopicModel(burn_in=60, sweeps=20, random_state=0).fit(counts[:240])
    assert model.theme_probabilities_.shape == (240, theme_count)
    new_probabilities = model.predict_theme_proba(counts[240:])
    actual = np.vstack([model.theme_probabilities_, new_probabilities]).argmax(axis=1)
    assert adjusted_rand_score(labels, actual) == 1
    traces = [chain["topics"] for chain in model.traces_]
    assert model.n_topics_ == pytest.approx(np.median(traces), abs=1)
    if theme_count > 1:
        fitted = model.overview_.themes
        assert find_largest(fitted.compute_word_scores(), 10).min() >= COMMON_WORD_COUNT
        assert find_largest(fitted.compute_common_word_scores()[None], 10).max() < COMMON_WORD_COUNT


@pytest.mark.parametrize("counts", [[[3]], [[1, 1], [0, 0]], [[1, 2]] * 40])
def test_a_degenerate_corpus_has_one_theme(counts):
    model = HDPTopicModel(burn_in=5, sweeps=2, random_state=0).fit(np.array(counts))
    assert model.theme_probabilities_.tolist() == [[1]] * len(counts)


def test_held_out_scores_equal_those_from_counts_without_the_document():
    rng = np.random.default_rng(0)
    presence = Corpus.from_ids(rng.integers(9, size=(6, 5)), 9).to_presence()
    responsibilities = rng.dirichlet([3, 3], 6)
    counts = presence.T @ responsibilities + 0.5
    layout = presence.indptr, presence.indices
    actual = themes._score_held_out(*layout, responsibilities, counts, np.log(counts))
    for row, shares, scores in zip(presence.toarray(), responsibilities, actual):
        remaining = counts - np.outer(row, shares)
        assert scores == pytest.approx(row @ np.log(remaining / remaining.sum(axis=0)))


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ([[0, 1, 1], [0, 1], []], 1),
        ([[0], [1]], -1),
        ([[0, 1], [0], [1], []], 0),
        ([[0, 1], [0], [], []], 0.5),
    ],
)
def test_npmi_of_a_pair(documents, expected):
    assert compute_npmi(np.ones((1, 2)), Corpus.from_ids(documents, 2)) == pytest.approx([expected])
