import json
from pathlib import Path

import pytest
import yaml

from bnp_apps.cli import main
from bnp_apps.common.messages import InputError
from bnp_apps.common.pipeline_registry import PIPELINE_NAMES
from bnp_apps.common.workflow.config import list_demo_configs, load_experiments
from harness.interfaces import SAVED_MODELS


@pytest.fixture
def load(tmp_path):
    for name in ("a.csv", "b.csv", "truth.rttm", "one.wav", "two.wav"):
        (tmp_path / name).touch()

    def load(text, overrides=None):
        (tmp_path / "c.yaml").write_bytes(text.encode())
        return load_experiments([tmp_path / "c.yaml"], overrides or {})

    return load


def test_paths_are_relative_to_the_config_and_overrides_win(load, tmp_path):
    text = "\ufeffmixture:\r\n  one:\r\n    inputs: '*.csv'\r\n    sweeps: 7\r\n    seed: 2"
    (experiment,) = load(text, {"mixture": {"one": {"sweeps": "9"}}})
    assert experiment.files["inputs"] == [
        ("a", tmp_path / "a.csv", ""),
        ("b", tmp_path / "b.csv", ""),
    ]
    assert (experiment.values["sweeps"], experiment.values["seed"]) == (9, 2)


def test_vary_makes_an_experiment_of_each_combination(load):
    results = load("mixture: {x: {inputs: a.csv, vary: {seed: [1, 2], prior: [finite]}}}")
    assert [experiment.name for experiment in results] == [
        "x_seed=1_prior=finite",
        "x_seed=2_prior=finite",
    ]
    assert [experiment.values["seed"] for experiment in results] == [1, 2]


def test_a_sample_sheet_gives_names_references_and_splits(load, tmp_path):
    sheet = "Calls\r\nPath;Name;Reference;Split;Group\r\n"
    sheet += "one.wav;first call;truth.rttm;;control\r\ntwo.wav;;;TEST;treated"
    (tmp_path / "sheet.csv").write_bytes(sheet.encode())
    (experiment,) = load("diarization: {x: {samples: sheet.csv}}")
    assert experiment.files == {
        "inputs": [("first call", tmp_path / "one.wav", "control")],
        "test": [("two", tmp_path / "two.wav", "treated")],
        "references": [("first call", tmp_path / "truth.rttm", "")],
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.csv,x\nb.csv,X", "line 3: the name 'X'"),
        ("a.csv,../x", "cannot be used"),
        ("a.csv,x\na.csv,y", "listed twice"),
        ("gone.csv,x", "line 2: 'gone.csv' is not one file"),
    ],
)
def test_a_bad_sample_sheet_is_refused_by_line(load, tmp_path, rows, message):
    (tmp_path / "sheet.csv").write_text(f"path,name\n{rows}")
    with pytest.raises(InputError, match=message):
        load("mixture: {x: {samples: sheet.csv}}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no experiment"),
        ("mixtures: {x: {inputs: a.csv}}", "Did you mean mixture"),
        ("mixture: {inputs: a.csv}", "named experiments"),
        ("mixture: {x: {inputs: a.csv, sweps: 3}}", "Did you mean sweeps"),
        ("mixture: {x: {inputs: a.csv, chains: 0}}", "at least 1 and at most 256"),
        ("mixture: {x: {inputs: a.csv, prior: flat}}", "'pitman_yor' or 'finite'"),
        ("mixture: {x: {inputs: a.csv, encoding: klingon}}", "encoding that Python knows"),
        ("mixture: {x: {inputs: a.csv, vary: {sed: [1]}}}", "Did you mean seed"),
        ("mixture: {x: {inputs: a.csv, vary: {seed: [1, 1]}}}", "two experiments"),
        ("mixture: {x: {inputs: gone.csv}}", "no such file"),
        ("mixture: {x: {seed: 1}}", "no inputs"),
        ("mixture: {../x: {inputs: a.csv}}", "cannot name a directory"),
        ("mixture:\n  x: {inputs: a.csv}\n  x: {inputs: b.csv}", "line 3.*x is given twice"),
        ("mixture:\n  x:\n    inputs: *.csv", "line 3.*quote"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_init_writes_a_config_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name = "#1: 'é' \"{x}\".csv"
    Path(name).touch()
    assert main(["init", "mixture", name]) == 0
    assert yaml.safe_load(Path("bnp.yaml").read_bytes())["mixture"]["mine"]["inputs"] == [name]
    assert main(["init", "mixture", name]) == 2
    assert "already exists" in capsys.readouterr().err


def test_every_pipeline_has_a_demo_and_a_saved_model():
    assert sorted(
        {experiment.pipeline.name for experiment in load_experiments(list_demo_configs(), {})}
    ) == sorted(PIPELINE_NAMES)
    saved = SAVED_MODELS.rglob("model.json")
    assert {json.loads(path.read_bytes())["pipeline"] for path in saved} >= set(PIPELINE_NAMES)
