import itertools
import math

import numpy as np
import pytest
from scipy.special import gammaln

from bnp_core.corpus import Corpus
from bnp_core.models.hdp_topics import assignments, fold_in, sampler
from bnp_core.processes.dirichlet import GammaPrior
from harness import check_enumeration, check_geweke, expect_mutation_detected

PRIOR = sampler.TopicPrior(GammaPrior(3.0, 2.0), GammaPrior(3.0, 1.5), GammaPrior(2.0, 4.0))
STARTS, WORDS = np.array([0, 4, 4, 7, 10]), 3


def redraw_words(rng, labels, weights, hyperparameters, fixed_size):
    topics = rng.dirichlet(np.full(WORDS, hyperparameters[2]), len(weights))
    words = rng.multinomial(1, topics[labels]).argmax(axis=1).astype(np.uint32)
    model = sampler.TopicSampler(Corpus(words, STARTS, WORDS), 3, fixed_size, prior=PRIOR)
    return model, model.build_state(labels, weights, *hyperparameters)


def check_sweep(fixed_size):
    def draw_joint(rng):
        hyperparameters = top, concentration, _ = [prior.draw(rng) for prior in PRIOR]
        # 200 sticks leave a remainder far below Monte Carlo error.
        stick_fractions = 1 / np.arange(3, 0, -1) if fixed_size else rng.beta(1, top, 200)
        sticks = stick_fractions * np.cumprod([1, *(1 - stick_fractions[:-1])])
        labels = []
        for length in np.diff(STARTS):
            for seated in range(length):
                new = rng.random() < concentration / (concentration + seated)
                new_label = rng.multinomial(1, sticks / sticks.sum()).argmax()
                labels.append(new_label if new else labels[-1 - rng.integers(seated)])
        if fixed_size:
            weights = np.append(sticks, 0.0)
        else:
            used, labels = np.unique(labels, return_inverse=True)
            weights = np.append(sticks[used], np.delete(sticks, used).sum())
        return redraw_words(rng, np.array(labels), weights, hyperparameters, fixed_size)

    def advance(joint_state, rng):
        state = joint_state[0].step(joint_state[1], rng)
        hyperparameters = state.top_concentration, state.concentration, state.smoothing
        return redraw_words(rng, state.assignments, state.weights, hyperparameters, fixed_size)

    def compute_statistics(joint_state):
        labels, state = joint_state[1].assignments, joint_state[1]
        shared = {
            "α": state.concentration,
            "η": state.smoothing,
            "topics": len(set(labels)),
            "same in a document": labels[0] == labels[1],
            "same across documents": labels[0] == labels[-1],
            "pairs": state.word_topics.lengths.sum(),
        }
        weights = {"γ": state.top_concentration, "β": state.weights[labels[0]]}
        return shared if fixed_size else shared | weights

    check_geweke(draw_joint, advance, compute_statistics, chains=250, steps=12)


@pytest.mark.parametrize("fixed_size", [False, True], ids=["hdp", "lda"])
def test_the_sweep_keeps_the_joint_distribution(fixed_size):
    check_sweep(fixed_size)


@pytest.mark.parametrize(
    ("function", "original", "mutated"),
    [
        (assignments.resample_assignments, "prior_remainder / vocabulary_size", "prior_remainder"),
        (assignments.resample_assignments, "+= draw_table_count(", "+= 1 + 0 * draw_table_count("),
        (assignments.compute_log_word_evidence, "len(sizes) * math", "(len(sizes) - 1) * math"),
    ],
)
def test_a_expect_mutation_detected(function, original, mutated):
    with expect_mutation_detected(function, original, mutated):
        check_sweep(fixed_size=False)


def test_sparse_counts_match_the_assignments_as_topics_change():
    rng = np.random.default_rng(0)
    corpus = Corpus.from_ids(rng.integers(12, size=(20, 15)), 12)
    model = sampler.TopicSampler(corpus)
    state = model.start(rng)
    for _ in range(40):
        model.step(state, rng)
    assert state.next_serial > max(len(state.sizes), model.num_topics)
    assert state.sizes.tolist() == np.bincount(state.assignments).tolist()
    topics, counts, starts, used = state.word_topics
    for word in range(12):
        word_slice = slice(starts[word], starts[word] + used[word])
        expected = np.unique(state.assignments[corpus.words == word], return_counts=True)
        assert dict(zip(topics[word_slice], counts[word_slice])) == dict(zip(*expected))


def check_fold_in():
    # Two used topics that lie in different blocks of the search.
    likelihoods, prior = np.zeros((2, 40), np.float32), np.full(40, 0.5)
    likelihoods[:, [3, 35]] = [[0.7, 0.2], [0.3, 0.8]]
    words, exact = np.array([0, 0, 1], np.uint32), {}
    for labels in itertools.product([3, 35], repeat=3):
        weight = likelihoods[words, labels].prod()
        weight *= np.exp(gammaln(np.bincount(labels, minlength=40) + prior).sum())
        exact[labels.count(3)] = exact.get(labels.count(3), 0) + weight

    def draw(rng):
        proportions = fold_in.fold_in_document(rng, words, likelihoods, prior, 6, 1)
        return round(proportions[3] * (3 + prior.sum()) - 0.5)

    check_enumeration({count: math.log(weight) for count, weight in exact.items()}, draw, 2000)


def test_fold_in():
    check_fold_in()
    with expect_mutation_detected(fold_in.fold_in_document, "-= 1.0", "-= 0.0"):
        check_fold_in()
