import pytest

from bnp_apps.common.claims.claim import MissingEvidence
from bnp_apps.mocap.claims import CLAIMS
from bnp_apps.mocap.methods import ANNEALED, BP_AR_HMM, FROM_PRIOR, HDP, HMM, MIXTURE, SPLIT_MERGE

BASELINES, PROPOSALS = (claim.judge for claim in CLAIMS)


def build_metrics(distance=0.2, preset="paper", split_merge=(0.3, -50)):
    distances = {BP_AR_HMM: distance, HDP: 0.1, MIXTURE: 0.5, HMM: 0.4}
    draws = {SPLIT_MERGE: split_merge, ANNEALED: (0.1, -10), FROM_PRIOR: (0.8, -60)}
    return {
        "settings": {"preset": preset},
        "hamming": {name: {"pooled": value} for name, value in distances.items()},
        "proposals": {
            name: {"hamming": hamming, "log_joint": joint, "behaviours": 3, "sweeps": 10}
            for name, (hamming, joint) in draws.items()
        },
    }


def test_the_papers_model_must_beat_both_baselines_on_every_seed():
    finding = BASELINES([build_metrics(), build_metrics(0.9, "default")])
    assert finding.held and [score.values for score in finding.model_scores] == [[0.2], [0.9]]
    assert not BASELINES([build_metrics(), build_metrics(0.45), build_metrics(0.1, "default")]).held


def test_exact_split_merge_must_win_on_distance_and_on_probability():
    assert PROPOSALS([build_metrics()]).held
    for worse in ((0.9, -50), (0.3, -70)):
        assert not PROPOSALS([build_metrics(), build_metrics(split_merge=worse)]).held


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        (build_metrics(preset="default"), "preset: paper"),
        ({"settings": {"preset": "paper"}}, "references"),
        ({"settings": {"preset": "paper"}, "hamming": {}}, "proposal_sweeps"),
    ],
)
def test_missing_evidence_is_named(metrics, message):
    with pytest.raises(MissingEvidence, match=message):
        PROPOSALS([metrics])
