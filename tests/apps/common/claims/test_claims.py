import json

import pytest

from bnp_apps.common.claims import evidence, verdicts
from bnp_apps.common.claims.claim import Claim, Finding, MissingEvidence, Score, is_strictly_below
from bnp_apps.common.messages import InputError
from bnp_apps.common.report.index import write_index
from bnp_apps.common.workflow.config import load_experiments
from bnp_apps.common.workflow.plan import Plan

CONFIG = """
mixture:
  a:
    inputs: rows.csv
    vary: {seed: [1, 2]}
    evidence: {claims: [lower], data: some <b>rows</b>, stand_in: true}
"""


def judge_runs(runs):
    if any("error" not in run for run in runs):
        raise MissingEvidence("Give it test files.")
    errors = [run["error"] for run in runs]
    return Finding(
        "error", [Score("ours", errors)], [Score("theirs", [3.0])], is_strictly_below(errors, [3])
    )


@pytest.fixture(autouse=True)
def one_claim(monkeypatch):
    claims = {
        "lower": Claim("lower", "Ours is lower", "1 against 2", "A paper", "Each seed.", judge_runs)
    }
    for module in (evidence, verdicts):
        monkeypatch.setattr(module, "get_claims", lambda pipeline: claims)


def render_index(directory, measured, *configs):
    (directory / "rows.csv").write_text("x\n1\n2\n")
    paths = [directory / f"{number}.yaml" for number in range(len(configs))]
    for path, config in zip(paths, configs):
        path.write_text(config)
    results = directory / "results"
    results.mkdir()
    (results / verdicts.EVIDENCE_FILE).write_text(Plan(load_experiments(paths, {}), "").evidence)
    for name, metrics in measured.items():
        (results / "mixture" / name).mkdir(parents=True)
        (results / "mixture" / name / "metrics.json").write_text(json.dumps(metrics))
    write_index(results)
    return (results / "index.html").read_text()


@pytest.mark.parametrize(
    ("second", "expected_texts"),
    [
        ({"error": 2.0}, ["1 of 1 published", "<strong>1.50</strong> (1.00 to 2.00)", ">yes<"]),
        ({"error": 4.0}, ["0 of 1 published", ">no<"]),
        ({}, ["not judged", "Give it test files."]),
        (None, ["not judged", "1 of its 2 experiments have finished."]),
    ],
)
def test_a_claim_is_judged_on_the_configured_seeds_alone(tmp_path, second, expected_texts):
    measured = {"a_seed=1": {"error": 1.0}, "a_seed=9": {"error": 99.0}}
    page = render_index(
        tmp_path, measured | ({} if second is None else {"a_seed=2": second}), CONFIG
    )
    for text in [*expected_texts, "1 against 2", "A paper", "stand-in", "some &lt;b&gt;rows"]:
        assert text in page


@pytest.mark.parametrize("role", ["inputs", "test"])
def test_replaced_files_are_described_as_such(tmp_path, role):
    page = render_index(tmp_path, {}, CONFIG, f"mixture: {{a: {{{role}: ./rows.csv}}}}")
    assert "your own files, in place of some" in page and "stand-in" not in page


def test_the_papers_own_data_give_the_main_row(tmp_path):
    licensed = "{inputs: rows.csv, evidence: {claims: [lower], data: licensed, stand_in: false}}"
    page = render_index(tmp_path, {}, CONFIG, f"mixture: {{b: {licensed}}}")
    assert page.index("licensed") < page.index("on other data") < page.index("some &lt;b")


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ("[lower]", "[lowr]", "Did you mean lower"),
        ("stand_in", "standin", "Did you mean stand_in"),
        ("true", "perhaps", "true or false"),
    ],
)
def test_mistyped_evidence_is_refused(tmp_path, original, replacement, message):
    with pytest.raises(InputError, match=message):
        render_index(tmp_path, {}, CONFIG.replace(original, replacement))
