"""The judges of the claims about finite mixtures."""

import pytest

from bnp_apps.common.claims.claim import MissingEvidence
from bnp_apps.ramachandran.claims import CLAIMS
from bnp_apps.ramachandran.metrics import BOTH, FINITE_MIXTURES, RIGHT, RIGHT_KERNEL

JUDGES = {claim.name: claim.judge for claim in CLAIMS}
PAPER, DEFAULT = {"power": 1.0, "correction": 0.0}, {"power": 0.2, "correction": 1.0}


def build_experiment(settings=PAPER, right=-1.2, gains=(0.5, 0.2, 0.1)):
    groups = [
        {"training_residues": size, "test_residues": size // 5, "gain": {"mean": gain}}
        for size, gain in zip((10, 100, 1000), gains)
    ]
    return {
        "settings": settings,
        "mean_log_density": {RIGHT: right, BOTH: -1.0, FINITE_MIXTURES: -1.3, RIGHT_KERNEL: -1.25},
        "gain_over_finite_mixtures": groups[::-1],
    }


def test_only_the_papers_model_is_judged_and_on_every_seed():
    finding = JUDGES["mixtures"]([build_experiment(), build_experiment(DEFAULT, -1.4)])
    assert finding.held and [score.mean for score in finding.model_scores] == [-1.2, -1.4, -1.0]
    assert not JUDGES["mixtures"](
        [build_experiment(), build_experiment(right=-1.31), build_experiment(DEFAULT)]
    ).held


@pytest.mark.parametrize(
    ("gains", "held"),
    [((0.5, 0.2, 0.1), True), ((0.5, 0.6, 0.1), False), ((-0.1, -0.2, -0.3), False)],
)
def test_the_smallest_groups_must_gain_most(gains, held):
    finding = JUDGES["scarcity"]([build_experiment(gains=gains)])
    assert finding.held == held
    assert [score.mean for score in finding.model_scores] == pytest.approx(gains)


@pytest.mark.parametrize("name", JUDGES)
@pytest.mark.parametrize("given", [build_experiment(DEFAULT), {"settings": PAPER}])
def test_what_is_missing_is_named(name, given):
    with pytest.raises(MissingEvidence):
        JUDGES[name]([given])
