"""What Fox, Hughes, Sudderth and Jordan (2014) claim for the BP-AR-HMM."""

from collections.abc import Sequence

from bnp_apps.common.claims.claim import (
    Claim,
    Finding,
    Metrics,
    MissingEvidence,
    Score,
    is_strictly_below,
)
from bnp_apps.mocap.methods import ANNEALED, BP_AR_HMM, FROM_PRIOR, HDP, HMM, MIXTURE, SPLIT_MERGE

_SOURCE = (
    "Fox, Hughes, Sudderth and Jordan (2014), Annals of Applied Statistics 8(3). The figures are "
    "approximate, and were not checked against the paper."
)
_MEASURE = "Hamming distance, pooled and in-sample; lower is better"


def _select_preset(experiments: Sequence[Metrics], preset: str) -> list[Metrics]:
    matches = [metrics for metrics in experiments if metrics["settings"]["preset"] == preset]
    if any("hamming" not in metrics for metrics in matches):
        raise MissingEvidence("It needs `references`.")
    if preset == "paper" and not matches:
        raise MissingEvidence("It needs an experiment with `preset: paper`.")
    return matches


def _judge_baselines(experiments: Sequence[Metrics]) -> Finding:
    def collect_distances(label: str, method: str, runs: Sequence[Metrics]) -> Score:
        return Score(label, [metrics["hamming"][method]["pooled"] for metrics in runs], 3)

    paper = _select_preset(experiments, "paper")
    model_scores = [collect_distances("the paper's model", BP_AR_HMM, paper)]
    if default := _select_preset(experiments, "default"):
        model_scores.append(collect_distances("our default", BP_AR_HMM, default))
    baseline_scores = [collect_distances(method, method, paper) for method in (MIXTURE, HMM)]
    held = all(
        is_strictly_below(model_scores[0].values, baseline.values) for baseline in baseline_scores
    )
    remark = (
        "Our labels are a smoothed consensus of chains that start from a search. The "
        f"{HDP} has all that too, and shows how much is due to the beta process; it is no part "
        "of the claim."
    )
    return Finding(
        _MEASURE, model_scores, [*baseline_scores, collect_distances(HDP, HDP, paper)], held, remark
    )


def _judge_prior_proposals(experiments: Sequence[Metrics]) -> Finding:
    runs = [
        metrics["proposals"]
        for metrics in _select_preset(experiments, "paper")
        if "proposals" in metrics
    ]
    if not runs:
        raise MissingEvidence("It needs `proposal_sweeps` above 0.")

    def collect_scores(key: str, digits: int) -> list[Score]:
        samplers = (SPLIT_MERGE, ANNEALED, FROM_PRIOR)
        return [Score(name, [run[name][key] for run in runs], digits) for name in samplers]

    exact, annealed, prior = collect_scores("hamming", 3)
    joints, counts, sweeps = (
        collect_scores("log_joint", 0),
        collect_scores("behaviours", 0),
        collect_scores("sweeps", 0),
    )
    held = is_strictly_below(exact.values, prior.values) and is_strictly_below(
        joints[2].values, joints[0].values
    )
    remark = "Last draws, from one behaviour. Mean log joint probability: " + "; ".join(
        f"{joint.label} {joint.mean:,.0f} ({count.mean:.1f} behaviours, {length.mean:,.0f} sweeps)"
        for joint, count, length in zip(joints, counts, sweeps)
    )
    return Finding(_MEASURE, [exact, annealed], [prior], held, remark + ".")


CLAIMS = [
    Claim(
        "baselines",
        "The BP-AR-HMM beats Gaussian mixtures and HMMs on mocap6.",
        "Hamming distance about 0.20 at best, and 0.23 for the most probable draw, on mocap6.",
        _SOURCE,
        "With the paper's preset, every seed's Hamming distance is below every seed's of both "
        "baselines, which are told the true number of behaviours.",
        _judge_baselines,
    ),
    Claim(
        "split_merge",
        "Split-merge with data-driven births beats proposals from the prior.",
        "Hamming distance about 0.20 to 0.23, against 0.40 to 0.47, on mocap6 after ten hours.",
        _SOURCE,
        "With the paper's preset, both exact samplers start from one behaviour, with no search or "
        "annealing, and the one with prior proposals gets more work. Every seed's last "
        "split-merge draw has a lower Hamming distance and a higher joint probability than every "
        "seed's last draw of the other.",
        _judge_prior_proposals,
    ),
]
