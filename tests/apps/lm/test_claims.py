import pytest

from bnp_apps.common.claims.claim import MissingEvidence
from bnp_apps.lm import methods
from bnp_apps.lm.claims import CLAIMS

BASELINES = {
    methods.INTERPOLATED: 103.0,
    methods.TUNED_KNESER_NEY: 100.0,
    methods.KNESER_NEY: 110.0,
    methods.CALIBRATED_KNESER_NEY: 91.0,
    methods.CALIBRATED: 90.0,
}


def build_metrics(posterior, order=3):
    perplexities = BASELINES | {methods.POSTERIOR: posterior}
    perplexity = {name: {"without_unknown": value} for name, value in perplexities.items()}
    return {"settings": {"order": order}, "scored_on": "test files", "perplexity": perplexity}


@pytest.mark.parametrize(
    ("worst", "held"), [(101.4, [True, True]), (101.6, [True, False]), (103.0, [False, False])]
)
def test_the_plain_posteriors_worst_seed_decides(worst, held):
    experiments = [build_metrics(99.0), build_metrics(worst), build_metrics(200.0, order=5)]
    assert [claim.judge(experiments).held for claim in CLAIMS] == held


@pytest.mark.parametrize(
    "change", [{"settings": {"order": 5}}, {"scored_on": ""}, {"perplexity": {}}]
)
def test_other_experiments_are_no_evidence(change):
    with pytest.raises(MissingEvidence):
        CLAIMS[0].judge([build_metrics(99.0) | change])
