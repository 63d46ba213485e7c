"""The judges of the paper's claims, and the maximum likelihood that they rest on."""

import numpy as np
import pytest

from bnp_apps.common.claims.claim import MissingEvidence
from bnp_apps.parsing import results
from bnp_apps.parsing.claims import CLAIMS
from bnp_apps.parsing.em import MaximumLikelihood
from bnp_core.models.hdp_pcfg.definition import binarize_treebank
from bnp_core.models.hdp_pcfg.expectations import build_batches
from core.models.hdp_pcfg.reference_implementation import read_bundled

JUDGES = {claim.name: claim.judge for claim in CLAIMS}
RULES = {"symbol": "S", "expansions": {f"X_{x} X_{x}": 0.25 for x in range(4)}}
WORDS = [{"symbol": "X", "expansions": {f"{a}{x}": 0.25 for a in "abcd"}} for x in range(1, 5)]
TRUE = [RULES, *WORDS]


def build_synthetic_metrics(grammar):
    trials = [
        {"method": method, "truncation": 20, "subsymbols": size, "grammar": subsymbols}
        for method, size, subsymbols in (
            (results.FLAT_MEAN_FIELD, len(grammar), grammar),
            (results.MAXIMUM_LIKELIHOOD, 40, []),
        )
    ]
    return {"by_truncation": trials, "grammar": TRUE, "headline": {"subsymbols": 5}}


@pytest.mark.parametrize(
    "incorrect",
    [
        [*TRUE, WORDS[0]],
        [*TRUE[:-1], WORDS[0]],
        [{"symbol": "S", "expansions": {f"X_{x} X_{3 - x}": 0.25 for x in range(4)}}, *WORDS],
    ],
    ids=["a spare subsymbol", "a missing class", "other rules"],
)
def test_recovery_needs_the_true_grammar_on_nine_seeds_of_ten(incorrect):
    assert JUDGES["mean_field"](
        [build_synthetic_metrics(TRUE)] * 9 + [build_synthetic_metrics(incorrect)]
    ).held
    finding = JUDGES["mean_field"](
        [build_synthetic_metrics(TRUE)] * 8 + [build_synthetic_metrics(incorrect)] * 2
    )
    assert not finding.held and "on 8 of 10 seeds" in finding.remark
    assert JUDGES["synthetic"]([build_synthetic_metrics(incorrect)]).held
    assert not JUDGES["synthetic"]([{**build_synthetic_metrics(TRUE), "grammar": incorrect}]).held


def build_treebank_metrics(mean_field, likelihood):
    curves = dict.fromkeys([results.GIBBS, results.PLAIN_EM, results.SMOOTHED_EM], (80, 83, 85))
    curves |= {results.FLAT_MEAN_FIELD: mean_field, results.MAXIMUM_LIKELIHOOD: likelihood}
    trials = [
        {"method": method, "truncation": size, "f1": f1}
        for method, curve in curves.items()
        for size, f1 in zip((4, 8, 20), curve)
    ]
    return {"by_truncation": trials}


@pytest.mark.parametrize(
    ("mean_field", "likelihood", "verdicts"),
    [
        ((78, 80, 79), (76, 75, 65), (True, True)),
        ((78, 80, 78), (76, 75, 65), (False, True)),
        ((78, 80, 81), (76, 75, 75), (True, False)),
        ((70, 70, 70), (76, 80, 75), (True, False)),
    ],
)
def test_overfitting_is_a_loss_from_the_best_truncation(mean_field, likelihood, verdicts):
    experiments = [build_treebank_metrics(mean_field, likelihood)] * 2
    assert (
        tuple(JUDGES[name](experiments).held for name in ("truncation", "likelihood")) == verdicts
    )


@pytest.mark.parametrize("name", JUDGES)
def test_missing_trials_are_named(name):
    with pytest.raises(MissingEvidence, match="paper_truncations"):
        JUDGES[name]([{}])


def test_maximum_likelihood_starts_flat_and_never_loses_likelihood():
    binarized, rng = binarize_treebank(read_bundled("sinica.train")[:200]), np.random.default_rng(0)
    batches = build_batches(binarized.structure.layout, binarized.nodes)
    learner = MaximumLikelihood(binarized.structure, batches, 3)
    state = learner.split_subsymbols(learner.start(rng), rng, 3)
    node_counts = state.counts.outcomes[binarized.structure.layout.symbol > 0].sum(axis=0)[:3]
    assert node_counts == pytest.approx(node_counts.mean(), rel=0.1)
    log_likelihoods = [(state := learner.step(state, rng)).log_normalizer for _ in range(15)]
    assert (np.diff(log_likelihoods) > 0).all()
    # Rare words of one tag and class differ only in how often they were seen.
    weights = learner.compute_weights(state).outcomes[learner.rare] / learner.rare_shares[:, None]
    same_class = weights[learner.rare_groups == np.bincount(learner.rare_groups).argmax()]
    assert np.allclose(same_class, same_class[0], atol=1e-5)
