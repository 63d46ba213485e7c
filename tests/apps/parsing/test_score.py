"""EVALB scoring, and `bnp parsing score`."""

import json

import pandas as pd
import pytest

from bnp_apps.parsing.evalb import Score, find_unmatched, score_by_label, score_tree
from core.models.hdp_pcfg.reference_implementation import parse_tree
from harness.interfaces import run_bnp

TREE = "(ROOT (S (NP (N cats)) (VP (V sleep)) (. .)))\n"


def test_scoring_follows_evalb():
    reference = parse_tree("( (S (NP (NP (N a))) (VP (V b) (PRT (R c)) (, ,)) (X (: ;)) (. .)))")
    hypothesis = parse_tree("(ROOT (S (NP (N a)) (VP (N b) (ADVP (R c))) (, ,) (NP (: ;)) (. .)))")
    # The doubled NP counts twice, PRT is ADVP, and punctuation is neither in spans nor tagged.
    assert score_tree(hypothesis, reference) == Score(4, 5, 4, 2, 3)
    assert find_unmatched(reference, hypothesis, reference) == [
        False,
        True,
        False,
        False,
        False,
        False,
    ]
    assert score_by_label([hypothesis], [reference])["NP"].recall == 50


def run_score(directory, output):
    (directory / "gold.mrg").write_text(2 * TREE)
    (directory / "other.mrg").write_text(output)
    arguments = directory / "other.mrg", "--references", directory / "gold.mrg"
    return run_bnp("parsing", "score", *arguments, "--out", directory / "out")


def test_a_failed_parse_lowers_recall(tmp_path):
    assert run_score(tmp_path, "(())\n" + TREE) == 0
    (row,) = pd.read_csv(tmp_path / "out/scores.csv").itertuples()
    assert (row.file, row.precision, row.recall, row.tagging) == ("other", 100, 50, 50)
    metrics = json.loads((tmp_path / "out/metrics.json").read_bytes())
    assert metrics["headline"]["F1"] == metrics["f1_by_label"]["NP"] == pytest.approx(200 / 3)


@pytest.mark.parametrize(
    ("output", "message"),
    [(TREE, "it has 1 trees"), (TREE + "(S (N dogs) (V bark))", "line 2: the words differ")],
)
def test_misaligned_outputs_are_rejected(tmp_path, capsys, output, message):
    assert run_score(tmp_path, output) == 2
    assert message in capsys.readouterr().err
