"""`dataset:` in configs and on the command line."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bnp_apps.cli import main
from bnp_apps.common.messages import InputError
from bnp_apps.common.workflow.config import load_experiments
from bnp_apps.common.workflow.session import create_plan
from harness.interfaces import ROOT

PENGUINS = ROOT / "data/mixture"
TRAIN, TEST = ((PENGUINS / f"penguins.{part}.csv").read_bytes() for part in ("train", "test"))


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(config, name="bnp.yaml"):
        (tmp_path / name).write_text(yaml.safe_dump(config))
        return tmp_path / name

    return write


def run(*flags):
    command = [sys.executable, "-m", "bnp_apps", "run", *flags, "--cores", "1"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return result.returncode, result.stdout


def test_a_workflow_fetches_what_it_needs_once(site, configure, tmp_path):
    train, test = site.publish("birds/train.csv", TRAIN), site.publish("birds/test.csv", TEST)
    site.publish("text/a.txt", b"some words\n")
    site.register("birds/private.csv", TEST)
    birds = {"inputs": "dataset:birds/train.csv", "test": ["dataset:birds/te*"]}
    mixtures = {
        "birds": {**birds, "burn_in": 2, "sweeps": 6, "chains": 1},
        "private": {"inputs": "dataset:birds/private.csv"},
    }
    configure({"mixture": mixtures, "lm": {"text": {"inputs": "dataset:text"}}})
    status, expected_texts = run("--dry-run")
    assert status == 0 and len(re.findall("rule fetch:", expected_texts)) == 3 and not site.requests
    assert "Left out mixture/private: birds/private.csv cannot be downloaded" in expected_texts

    site.truncate_at = 100
    status, expected_texts = run("mixture")
    assert (
        status == 2 and "truncated" in expected_texts[-600:] and "Traceback" not in expected_texts
    )

    site.truncate_at = None
    site.requests.clear()
    status, expected_texts = run("mixture")
    assert status == 0, expected_texts
    assert sorted(site.requests) == [test, train]
    assert "Nothing to be done" in run("mixture")[1]

    settings = ["--set=burn_in=2", "--set=sweeps=6", "--set=chains=1"]
    assert main(["mixture", "fit", "dataset:birds/train.csv", "--out", "fit", *settings]) == 0
    for name in ("model.npz", "train.rows.csv"):
        assert Path("fit", name).read_bytes() == Path("results/mixture/birds", name).read_bytes()

    site.publish("birds/test.csv", TEST[: TEST.rindex(b"Chinstrap")])
    planned = re.findall(r"rule (\w+):", run("mixture", "--dry-run")[1])
    assert {"fetch", "apply"} <= set(planned) and "chain" not in planned


def test_settings_directories_and_user_files_mix(site, configure, tmp_path):
    for name in ("text/a.txt", "text/b.txt.gz", "text/notes.bin", "valid.txt"):
        site.publish(name, b"some words\n")
    (tmp_path / "a.txt").write_text("my words\n")
    inputs = ["dataset:text", "a.txt", "dataset:text/a.txt"]
    config = configure({"lm": {"x": {"inputs": inputs, "validation": "dataset:valid.txt"}}})
    (experiment,) = load_experiments([config], {})
    assert [item.name for item in experiment.files["inputs"]] == [
        "text_a",
        "b",
        f"{tmp_path.name}_a",
    ]
    assert experiment.values["validation"] == str(tmp_path / "results/.datasets/valid.txt")
    assert not site.requests and not experiment.skip_reason
    with pytest.raises(InputError, match="where one is needed"):
        load_experiments([config], {"lm": {"x": {"validation": "dataset:text"}}})
    with pytest.raises(InputError, match="no file ending in"):
        load_experiments([config], {"mocap": {"x": {"inputs": "dataset:text/"}}})


def test_a_later_config_replaces_entries_that_are_unavailable(site, configure, tmp_path, capsys):
    site.register("private.txt", b"some words\n")
    evidence = {"claims": ["modified"], "data": "private words"}
    public = configure({"lm": {"x": {"inputs": "dataset:private.txt", "evidence": evidence}}})
    with pytest.raises(SystemExit):
        create_plan([public], {})
    assert "no experiment can run: private.txt cannot be downloaded" in capsys.readouterr().err

    (tmp_path / "licensed.txt").write_text("my words\n")
    plan = create_plan([public], {"lm": {"y": {"inputs": "licensed.txt"}}})
    assert plan.list_reports() == ["results/lm/y/report.html"]
    assert "private.txt cannot be downloaded" in json.loads(plan.evidence)[0][3]

    mine = configure({"lm": {"x": {"inputs": "licensed.txt"}}}, "mine.yaml")
    (experiment,) = load_experiments([public, mine], {})
    assert [item.path for item in experiment.files["inputs"]] == [tmp_path / "licensed.txt"]
    assert not experiment.skip_reason

    site.copy_to_data_directory("private.txt", b"some words\n")
    assert create_plan([public], {}).list_reports() == ["results/lm/x/report.html"]


def test_a_later_setting_replaces_its_entry_under_vary(site, configure):
    site.publish("a.txt", b"some words\n")
    vary = {"order": [3, 5], "seed": [1, 2]}
    config = configure({"lm": {"x": {"inputs": "dataset:a.txt", "vary": vary}}})
    experiments = load_experiments([config], {"lm": {"x": {"order": 4}}})
    assert {item.name: item.values["order"] for item in experiments} == {
        "x_seed=1": 4,
        "x_seed=2": 4,
    }
