from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from bnp_core.corpus import Corpus
from bnp_core.models.beta_classifier import sampler, scoring
from bnp_core.models.beta_classifier.estimator import BetaProcessClassifier
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.processes.simulate import hierarchical_beta_process
from harness import check_geweke, expect_mutation_detected

PRIOR = sampler.ConcentrationPrior(GammaPrior(4.0, 1.0), GammaPrior(4.0, 2.0), GammaPrior(3.0, 1.0))
SIZES = np.array([5, 3])
THEMES = {"=fruit": ["apple", "pear", "plum", "fig"], "sport": ["goal", "team", "match", "coach"]}
RNG = np.random.default_rng(0)
LABELS = ["=fruit"] * 20 + ["sport"] * 3
DOCUMENTS = [
    [*RNG.choice(THEMES[label], 3), *RNG.choice(["the", "of", "and"], 2)] for label in LABELS
]


def check_sweep():
    def advance(state, rng):
        counts = rng.binomial(SIZES, hierarchical_beta_process(rng, 2, *state)[1].T)
        counts = counts[counts.any(axis=1)]
        return sampler.BetaProcessSampler(counts, SIZES, PRIOR).step(state, rng)

    check_geweke(
        lambda rng: sampler.Concentrations(*(prior.draw(rng) for prior in PRIOR)),
        advance,
        lambda state: state._asdict(),
        chains=150,
        steps=5,
    )


def test_the_sweep_keeps_the_joint_distribution():
    check_sweep()
    with expect_mutation_detected(
        sampler.compute_levy_weights, "(1 - RATES) ** top", "(1 - RATES) ** (top / 2)"
    ):
        check_sweep()


def test_a_small_class_is_learnt_and_leaving_one_out_is_exact():
    model = BetaProcessClassifier(random_state=0).fit(DOCUMENTS, LABELS)
    for calibrated in (False, True):
        model.set_params(calibrated=calibrated)
        assert model.predict([["fig", "the"], ["goal", "match", "team", "new"]]).tolist() == list(
            THEMES
        )
    assert np.isfinite(model.predict_proba([[], ["the"]])).all()

    rates = model.rates_
    present = (Corpus.from_words(DOCUMENTS[:1], model.vocabulary_).to_counts() > 0).astype(float)
    counts = rates.counts - np.outer(present.toarray(), [1, 0])
    reduced_rates = replace(rates, counts=counts, sizes=rates.sizes - [1, 0])
    assert np.allclose(
        rates.compute_scores(present, np.array([0])), reduced_rates.compute_scores(present)
    )


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_matrix_chunks_and_threads_change_nothing(calibrated, monkeypatch):
    model = BetaProcessClassifier(calibrated, random_state=0).fit(DOCUMENTS, LABELS)
    expected = model.predict_proba(DOCUMENTS)
    monkeypatch.setattr(scoring, "_CELLS_PER_BLOCK", 5)
    monkeypatch.setattr(sampler, "_PATTERNS_PER_BLOCK", 3)
    counts = Corpus.from_words(DOCUMENTS, ["", *model.vocabulary_]).to_counts().toarray()
    matrix_model = BetaProcessClassifier(calibrated, threads=2, random_state=0).fit(counts, LABELS)
    assert matrix_model.predict_proba(counts) == pytest.approx(expected)


def test_scikit_learns_checks_pass():
    check_estimator(BetaProcessClassifier(burn_in=1, sweeps=2, extra_sweeps=0, random_state=0))
