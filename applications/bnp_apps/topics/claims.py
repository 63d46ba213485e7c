"""What Teh, Jordan, Beal and Blei (2006) claim for the HDP topic model."""

from collections.abc import Sequence

from bnp_apps.common.claims.claim import Claim, Finding, Metrics, MissingEvidence, Score

_TOLERANCE = 0.02


def _compare_with_lda(experiments: Sequence[Metrics]) -> Finding:
    runs = [experiment.get("perplexity", {}) for experiment in experiments]
    sizes = sorted(set.intersection(*(set(run.get("lda", ())) for run in runs)), key=int)
    if not sizes:
        raise MissingEvidence("It needs `test` files, and `lda_sizes` in common.")
    hdp = Score("HDP", [run["hdp"] for run in runs], 0)
    lda = [Score(f"LDA, {size} topics", [run["lda"][size] for run in runs], 0) for size in sizes]
    best = min(lda, key=lambda score: score.mean)
    count = Score("topics", [experiment["topics"] for experiment in experiments]).mean
    remark = (
        f"The HDP found about {count:,.0f} topics. Its perplexity is "
        f"{abs(hdp.mean / best.mean - 1):.1%} {'above' if hdp.mean > best.mean else 'below'} "
        f"the best LDA's, which has {sizes[lda.index(best)]}."
    )
    if best in (lda[0], lda[-1]):
        remark += " That is an end of the range tried, so LDA's best size is not bracketed."
    held = hdp.mean <= (1 + _TOLERANCE) * best.mean
    return Finding("document-completion perplexity; lower is better", [hdp], lda, held, remark)


CLAIMS = [
    Claim(
        "best_lda",
        "The HDP topic model matches the best LDA without being told the number of topics.",
        "On nematode biology abstracts, its held-out perplexity is level with that of the best "
        "LDA of 10 to 120 topics.",
        "Teh, Jordan, Beal and Blei (2006), Journal of the American Statistical Association "
        "101(476). The figures were not checked against the paper.",
        f"The HDP's mean perplexity over seeds is at most {_TOLERANCE:.0%} above the best LDA's. "
        "LDA's size is chosen on the test documents themselves, which favours it.",
        _compare_with_lda,
    )
]
