"""The claims of Liang, Petrov, Jordan and Klein (2007)."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bnp_apps.common.claims.claim import (
    Claim,
    Finding,
    Metrics,
    MissingEvidence,
    Score,
    is_strictly_below,
)
from bnp_apps.parsing.results import (
    FLAT_MEAN_FIELD,
    GIBBS,
    MAXIMUM_LIKELIHOOD,
    PLAIN_EM,
    SMOOTHED_EM,
)

_SOURCE = (
    "Liang, Petrov, Jordan and Klein (2007), The infinite PCFG using hierarchical Dirichlet "
    "processes, EMNLP-CoNLL. The figures and the method were not checked against the paper."
)
_WORD_CLASSES = {frozenset(f"{letter}{number}" for letter in "abcd") for number in range(1, 5)}
# An expansion belongs to a subsymbol if it has this share of the subsymbol's nodes.
_MIN_SHARE = 0.05
_RECOVERED_SHARE = 0.9
# The paper's own HDP-PCFG loses 1.4 F1 from truncation 8 to 20.
_MAX_F1_LOSS = 1.5


def _get_trials(experiment: Metrics, method: str) -> dict[int, dict[str, Any]]:
    trials = [trial for trial in experiment.get("by_truncation", []) if trial["method"] == method]
    if not trials:
        raise MissingEvidence(f"No trial of {method}: give `test` trees and `paper_truncations`.")
    return {trial["truncation"]: trial for trial in trials}


def _get_largest_trial(experiment: Metrics, method: str) -> dict[str, Any]:
    trials = _get_trials(experiment, method)
    return trials[max(trials)]


def _is_true_grammar(subsymbols: list[dict[str, Any]]) -> bool:
    by_symbol = defaultdict(list)
    for subsymbol in subsymbols:
        shares = subsymbol["expansions"]
        expansions = frozenset(text for text in shares if shares[text] >= _MIN_SHARE)
        by_symbol[subsymbol["symbol"]].append(expansions)
    if len(subsymbols) != 5 or len(by_symbol["S"]) != 1 or set(by_symbol["X"]) != _WORD_CLASSES:
        return False
    (rules,) = by_symbol["S"]
    return len(rules) == 4 and all(len(set(rule.split())) == 1 for rule in rules)


def _judge_recovery(
    experiments: Sequence[Metrics], label: str, fits: list[Metrics], remark: str
) -> Finding:
    unsmoothed = [_get_largest_trial(metrics, MAXIMUM_LIKELIHOOD) for metrics in experiments]
    recovered_count, baseline_count = (
        sum(_is_true_grammar(metrics["grammar"]) for metrics in method_fits)
        for method_fits in (fits, unsmoothed)
    )
    return Finding(
        "subsymbols in use; the true grammar has 5",
        [Score(label, [metrics["subsymbols"] for metrics in fits], 1)],
        [Score(MAXIMUM_LIKELIHOOD, [metrics["subsymbols"] for metrics in unsmoothed], 1)],
        recovered_count >= _RECOVERED_SHARE * len(fits),
        f"It finds the true rules and word classes on {recovered_count} of {len(fits)} seeds, "
        f"and maximum likelihood on {baseline_count}. {remark}",
    )


def _judge_gibbs_recovery(experiments: Sequence[Metrics]) -> Finding:
    fits = [metrics | metrics.get("headline", {}) for metrics in experiments]
    remark = "This is our default sampler; the paper used mean-field."
    return _judge_recovery(experiments, "HDP-PCFG, Gibbs sampling", fits, remark)


def _judge_mean_field_recovery(experiments: Sequence[Metrics]) -> Finding:
    fits = [_get_largest_trial(metrics, FLAT_MEAN_FIELD) for metrics in experiments]
    remark = "Ours extends the paper's method with greedy merges, accepted by the ELBO."
    return _judge_recovery(experiments, "HDP-PCFG, mean-field", fits, remark)


def _select_best_and_last(experiments: Sequence[Metrics], method: str) -> list[Score]:
    """F1 at the truncation that is best on average, if it is not the largest; then at that."""
    trials = [_get_trials(run, method) for run in experiments]
    if any(len(run) < 2 or run.keys() != trials[0].keys() for run in trials):
        raise MissingEvidence(
            f"Every experiment needs {method} at the same two truncations or more."
        )
    scores = [
        Score(f"{method}, truncation {truncation}", [run[truncation]["f1"] for run in trials], 1)
        for truncation in sorted(trials[0])
    ]
    best = max(scores, key=lambda score: score.mean)
    return [best] if best is scores[-1] else [best, scores[-1]]


def _compute_f1_loss(scores: list[Score]) -> float:
    return scores[0].mean - scores[-1].mean


def _judge_no_overfitting(experiments: Sequence[Metrics]) -> Finding:
    mean_field, gibbs, unsmoothed = (
        _select_best_and_last(experiments, method)
        for method in (FLAT_MEAN_FIELD, GIBBS, MAXIMUM_LIKELIHOOD)
    )
    return Finding(
        "labelled F1 of one grammar; higher is better",
        [*mean_field, *gibbs],
        [unsmoothed[-1], _select_best_and_last(experiments, SMOOTHED_EM)[-1]],
        _compute_f1_loss(mean_field) <= _MAX_F1_LOSS,
        f"From its best truncation to the largest, mean-field loses "
        f"{_compute_f1_loss(mean_field):.1f} F1, and our default, Gibbs sampling, "
        f"{_compute_f1_loss(gibbs):.1f}.",
    )


def _judge_overfitting(experiments: Sequence[Metrics]) -> Finding:
    mean_field, unsmoothed, staged_em = (
        _select_best_and_last(experiments, method)
        for method in (FLAT_MEAN_FIELD, MAXIMUM_LIKELIHOOD, PLAIN_EM)
    )
    return Finding(
        "labelled F1 of one grammar; higher is better",
        [mean_field[-1]],
        [*unsmoothed, staged_em[-1]],
        _compute_f1_loss(unsmoothed) > _MAX_F1_LOSS
        and is_strictly_below(unsmoothed[-1].values, mean_field[-1].values),
        f"Maximum likelihood loses {_compute_f1_loss(unsmoothed):.1f} F1 from its best truncation "
        f"to the largest. Plain EM, which splits by stages, stops early and shrinks its lexicon, "
        f"loses {_compute_f1_loss(staged_em):.1f}.",
    )


_RECOVERY = "From 2,000 trees at truncation 20, it uses just the true grammar's one S and four X."
_RECOVERY_RULE = (
    "On nine seeds in ten, just one S and four X have 1% of their symbol's nodes, and these have "
    "the true rules and word classes."
)

CLAIMS = [
    Claim(
        "synthetic",
        "The HDP-PCFG recovers the synthetic grammar.",
        _RECOVERY,
        _SOURCE,
        _RECOVERY_RULE,
        _judge_gibbs_recovery,
    ),
    Claim(
        "mean_field",
        "The HDP-PCFG recovers the synthetic grammar under the paper's mean-field, with merges.",
        _RECOVERY,
        _SOURCE,
        _RECOVERY_RULE,
        _judge_mean_field_recovery,
    ),
    Claim(
        "truncation",
        "The HDP-PCFG does not overfit as the truncation grows.",
        "Trained on WSJ section 2, F1 is 79.2, 78.9, 78.2, 77.8 at truncations 8, 12, 16, 20.",
        _SOURCE,
        f"The paper's model under mean-field, begun with all its subsymbols, loses at most "
        f"{_MAX_F1_LOSS} of mean F1 from its best truncation to the largest; the paper's, 1.4.",
        _judge_no_overfitting,
    ),
    Claim(
        "likelihood",
        "Maximum likelihood overfits as the truncation grows.",
        "Trained on WSJ section 2, F1 is 74.3, 71.0, 67.0, 64.4 at truncations 8, 12, 16, 20.",
        _SOURCE,
        f"Unsmoothed EM, begun and run as mean-field is, loses more than {_MAX_F1_LOSS} of mean F1 "
        "from its best truncation to the largest, where its every seed is below mean-field's.",
        _judge_overfitting,
    ),
]
