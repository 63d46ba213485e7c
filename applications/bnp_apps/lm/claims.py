"""Teh's (2006) comparison with Kneser-Ney, judged on the plain posterior of trigrams."""

from collections.abc import Sequence

from bnp_apps.common.claims.claim import (
    Claim,
    Finding,
    Metrics,
    MissingEvidence,
    Score,
    is_strictly_below,
)
from bnp_apps.lm import methods

_ORDER = 3
# The paper calls its model comparable where it is up to about this much worse.
_TOLERANCE = 0.015
_MEASURE = "test perplexity of trigrams (lower is better)"
_SOURCE = (
    "Teh (2006), A hierarchical Bayesian language model based on Pitman-Yor processes, Table 1. "
    "The statement is the abstract's. The figures were not checked against the paper."
)


def _get_score(experiments: Sequence[Metrics], method: str) -> Score:
    trigram_experiments = [
        metrics for metrics in experiments if metrics["settings"]["order"] == _ORDER
    ]
    if not trigram_experiments or any(
        metrics.get("scored_on") != "test files" for metrics in trigram_experiments
    ):
        raise MissingEvidence(f"It needs experiments with `order: {_ORDER}` and `test` files.")
    if any(method not in metrics["perplexity"] for metrics in trigram_experiments):
        raise MissingEvidence(f"It needs enough text, and `calibrate: true`, to score: {method}.")
    return Score(
        method,
        [metrics["perplexity"][method]["without_unknown"] for metrics in trigram_experiments],
        1,
    )


def _build_finding(model_scores: list[Score], baselines: list[Score], held: bool) -> Finding:
    change = model_scores[0].mean / baselines[0].mean - 1
    remark = (
        f"The plain posterior is {abs(change):.1%} {'lower' if change < 0 else 'higher'}. Tuned "
        "methods choose their discounts on held-out text, which is then counted. The calibrated "
        "model is our default, and is not the paper's."
    )
    return Finding(_MEASURE, model_scores, baselines, held, remark)


def _get_model_scores(experiments: Sequence[Metrics]) -> list[Score]:
    return [_get_score(experiments, method) for method in (methods.POSTERIOR, methods.CALIBRATED)]


def _judge_interpolated(experiments: Sequence[Metrics]) -> Finding:
    model_scores, baseline = (
        _get_model_scores(experiments),
        _get_score(experiments, methods.INTERPOLATED),
    )
    return _build_finding(
        model_scores, [baseline], is_strictly_below(model_scores[0].values, baseline.values)
    )


def _judge_modified(experiments: Sequence[Metrics]) -> Finding:
    model_scores = _get_model_scores(experiments)
    names = (methods.TUNED_KNESER_NEY, methods.KNESER_NEY, methods.CALIBRATED_KNESER_NEY)
    baselines = [_get_score(experiments, method) for method in names]
    return _build_finding(
        model_scores, baselines, max(model_scores[0].values) <= (1 + _TOLERANCE) * baselines[0].mean
    )


CLAIMS = [
    Claim(
        "interpolated",
        "The Pitman-Yor language model beats interpolated Kneser-Ney.",
        "Trigram perplexity 114.3 against 116.7, on 14 million words of APNews.",
        _SOURCE,
        "At order 3, the plain posterior's test perplexity is lower on every seed than that of "
        "interpolated Kneser-Ney with discounts tuned on held-out text.",
        _judge_interpolated,
    ),
    Claim(
        "modified",
        "The Pitman-Yor language model matches modified Kneser-Ney.",
        "Trigram perplexity 114.3 against 113.6, on 14 million words of APNews; "
        "145.7 against 144.1 on 2 million.",
        _SOURCE,
        f"At order 3, the plain posterior's test perplexity is on no seed more than "
        f"{_TOLERANCE:.1%} above that of modified Kneser-Ney, tuned on held-out text.",
        _judge_modified,
    ),
]
