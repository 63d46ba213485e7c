"""Judge each claim on each data set, from the finished experiments."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from bnp_apps.common.claims.claim import Claim, Finding, MissingEvidence
from bnp_apps.common.claims.evidence import Evidence, get_claims

# Written by the workflow: each experiment's pipeline, name, evidence, and why it was left out.
EVIDENCE_FILE = ".evidence.json"


class Verdict(NamedTuple):
    """A claim's outcome on one data set."""

    pipeline: str
    claim: Claim
    evidence: Evidence
    experiments: list[str]
    # Or why there is none.
    finding: Finding | str


def judge_claims(results: Path) -> list[list[Verdict]]:
    """For each claim, a verdict on each data set: the paper's own first, then as configured."""
    if not (results / EVIDENCE_FILE).exists():
        return []
    groups: dict[tuple[str, str], dict[str, list[tuple[str, Evidence]]]] = defaultdict(dict)
    skip_reasons: dict[tuple[str, str], str] = {}
    for pipeline, name, fields, reason in json.loads((results / EVIDENCE_FILE).read_bytes()):
        evidence, skip_reasons[pipeline, name] = Evidence(*fields), reason
        for claim in evidence.claims:
            groups[pipeline, claim].setdefault(evidence.data, []).append((name, evidence))
    pipelines = list(dict.fromkeys(pipeline for pipeline, _ in groups))
    return [
        sorted(
            (
                _judge_claim(results, pipeline, claim, group, skip_reasons)
                for group in groups[pipeline, name].values()
            ),
            key=lambda verdict: verdict.evidence.stand_in is not False,
        )
        for pipeline in pipelines
        for name, claim in get_claims(pipeline).items()
        if (pipeline, name) in groups
    ]


def _judge_claim(
    results: Path,
    pipeline: str,
    claim: Claim,
    group: list[tuple[str, Evidence]],
    skip_reasons: dict[tuple[str, str], str],
) -> Verdict:
    names = [name for name, _ in group]
    if reasons := [skip_reasons[pipeline, name] for name in names if skip_reasons[pipeline, name]]:
        return Verdict(pipeline, claim, group[0][1], [], reasons[0])
    paths = [results / pipeline / name / "metrics.json" for name in names]
    finished = [json.loads(path.read_bytes()) for path in paths if path.exists()]
    finding: Finding | str = f"{len(finished)} of its {len(paths)} experiments have finished."
    if len(finished) == len(paths):
        try:
            finding = claim.judge(finished)
        except MissingEvidence as error:
            finding = str(error)
    return Verdict(pipeline, claim, group[0][1], names, finding)
