"""The claims made for the maps of Ting et al. (2010)."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from bnp_apps.common.claims.claim import (
    Claim,
    Finding,
    Metrics,
    MissingEvidence,
    Score,
    is_strictly_below,
)
from bnp_apps.ramachandran.metrics import BOTH, FINITE_MIXTURES, RIGHT, RIGHT_KERNEL

_PUBLISHED = "No figure is quoted. The paper's maps are of loop residues, given one neighbour."
_SOURCE = (
    "Ting, Wang, Shapovalov, Mitra, Jordan and Dunbrack (2010), PLoS Computational Biology 6(4): "
    "e1000763. Its abstract does not mention finite mixtures, and the claim was not checked "
    "against the rest."
)


def _split_by_model(experiments: Sequence[Metrics]) -> tuple[list[Metrics], list[Metrics]]:
    """The paper's model is the HDP alone, with no power and no correction."""
    if any("mean_log_density" not in experiment for experiment in experiments):
        raise MissingEvidence("Every experiment needs `test` residues.")
    plain: list[Metrics] = []
    corrected: list[Metrics] = []
    for experiment in experiments:
        is_plain = (experiment["settings"]["power"], experiment["settings"]["correction"]) == (1, 0)
        (plain if is_plain else corrected).append(experiment)
    if not plain:
        raise MissingEvidence("No experiment has `power: 1` and `correction: 0`.")
    return plain, corrected


def _judge_advantage(experiments: Sequence[Metrics]) -> Finding:
    def collect_scores(label: str, method: str, subset: list[Metrics]) -> Score:
        return Score(label, [experiment["mean_log_density"][method] for experiment in subset], 3)

    plain, corrected = _split_by_model(experiments)
    model_scores = [collect_scores(RIGHT, RIGHT, plain)]
    if corrected:
        model_scores += [
            collect_scores("our default, right neighbour", RIGHT, corrected),
            collect_scores("our default, both neighbours", BOTH, corrected),
        ]
    baselines = [
        collect_scores(method, method, plain) for method in (FINITE_MIXTURES, RIGHT_KERNEL)
    ]
    return Finding(
        "mean test log density, nats; higher is better",
        model_scores,
        baselines,
        is_strictly_below(baselines[0].values, model_scores[0].values),
        "The finite mixtures have the HDP's components, and each group's number of them is tuned.",
    )


def _split_into_terciles(experiment: Metrics) -> list[list[dict[str, Any]]]:
    """The groups of type and right neighbour, from those with the fewest training residues."""
    groups = sorted(
        experiment["gain_over_finite_mixtures"], key=lambda group: group["training_residues"]
    )
    if len(groups) < 3:
        raise MissingEvidence("The residues need three groups of type and right neighbour or more.")
    return [
        groups[tercile * len(groups) // 3 : (tercile + 1) * len(groups) // 3]
        for tercile in range(3)
    ]


def _compute_gains(experiments: list[Metrics], prefix: str = "") -> list[Score]:
    scores = []
    for by_seed in zip(*map(_split_into_terciles, experiments)):
        low, high = (by_seed[0][index]["training_residues"] for index in (0, -1))
        gains = [
            fmean(
                [group["gain"]["mean"] for group in groups],
                [group["test_residues"] for group in groups],
            )
            for groups in by_seed
        ]
        scores.append(Score(f"{prefix}groups of {low:,} to {high:,} residues", gains, 3))
    return scores


def _judge_scarcity(experiments: Sequence[Metrics]) -> Finding:
    plain, corrected = _split_by_model(experiments)
    small, medium, large = _compute_gains(plain)
    return Finding(
        "the HDP's gain over finite mixtures, nats a test residue",
        [small, medium, large, *_compute_gains(corrected, "our default, ")[::2]],
        [],
        min(small.values) > 0 and is_strictly_below([*medium.values, *large.values], small.values),
        "A group is a residue type with its right neighbour; its size is in the training data.",
    )


CLAIMS = [
    Claim(
        "mixtures",
        "The HDP beats finite mixtures on Ramachandran maps.",
        _PUBLISHED,
        _SOURCE,
        "Given the right neighbour alone, and with no correction, the HDP's every seed has a "
        "higher test log density than every seed of the finite mixtures.",
        _judge_advantage,
    ),
    Claim(
        "scarcity",
        "The HDP gains most over finite mixtures where data are few.",
        _PUBLISHED,
        _SOURCE,
        "With the groups sorted by size into thirds, the smallest third gains on every seed, and "
        "more than either other third does on any.",
        _judge_scarcity,
    ),
]
