import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from bnp_core import HDPTopicModel

THEMES = [
    ["apple", "pear", "plum", "fig"],
    ["goal", "team", "match", "coach"],
    ["tax", "bank", "loan", "debt"],
]
RNG = np.random.default_rng(0)
DOCUMENTS = [RNG.choice(THEMES[number % 3], 30).tolist() for number in range(60)]
TEXTS = [" ".join(words) for words in DOCUMENTS]


def test_the_estimator_finds_the_themes_at_any_thread_count():
    model, threaded_model = (
        HDPTopicModel(smoothing=0.1, threads=threads, random_state=0).fit(DOCUMENTS)
        for threads in (1, 2)
    )
    assert np.array_equal(model.word_probabilities_, threaded_model.word_probabilities_)
    assert model.weights_[:3].sum() > 0.9
    top_words = [
        {model.vocabulary_[index] for index in row.argsort()[-4:]}
        for row in model.word_probabilities_
    ]
    assert [top_words[topic] for topic in model.predict(THEMES)] == list(map(set, THEMES))
    pure, mixed = model.score_samples([THEMES[0] * 3, THEMES[0] + THEMES[1] + THEMES[2]])
    assert pure > mixed


def test_the_estimator_takes_counts_and_refuses_what_is_not():
    counts = RNG.poisson(1, (10, 6))
    model = HDPTopicModel(num_topics=2, burn_in=5, sweeps=5).fit(counts)
    assert model.word_probabilities_.shape == (2, 6)
    assert np.allclose(model.transform(counts).sum(axis=1), 1)
    for invalid_input in (counts / 3, -counts, counts[:, :5], TEXTS):
        with pytest.raises(ValueError):
            model.transform(invalid_input)


def test_scikit_learns_checks_pass():
    check_estimator(HDPTopicModel(burn_in=3, sweeps=2, random_state=0))


def test_grid_search_rejects_excessive_smoothing():
    model = HDPTopicModel(burn_in=50, sweeps=10, random_state=0)
    search = GridSearchCV(model, {"smoothing": [100.0, 0.1]}, cv=2).fit(DOCUMENTS)
    assert search.best_params_ == {"smoothing": 0.1}
    assert np.exp(-search.best_score_) == pytest.approx(len(THEMES[0]), rel=0.15)


def test_reordered_columns_are_rejected():
    frame = pd.DataFrame(RNG.poisson(2, (10, 3)), columns=["fig", "goal", "tax"])
    model = HDPTopicModel(burn_in=3, sweeps=2).fit(frame)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(frame[["tax", "goal", "fig"]])
