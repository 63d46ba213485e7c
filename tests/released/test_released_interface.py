"""What the manual of version 0.1.0 showed users must keep working. Never edit these fixtures."""

import inspect
import json
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from bnp_apps import load_model, save_model
from bnp_apps.cli import main
from bnp_apps.common.pipeline_registry import get_pipeline
from bnp_apps.datasets.obtain import obtain
from harness.interfaces import ROOT, SAVED_MODELS, assert_same_model

EXAMPLES = Path(__file__).parent / "examples"
INTERFACE = json.loads(EXAMPLES.with_name("interface.json").read_bytes())
SHORT_CHAINS = ["chains=1", "burn_in=4", "sweeps=8", "extra_sweeps=0"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.txt")), ids=lambda path: path.stem)
def test_the_python_examples_run(path, capsys):
    exec(path.read_text("utf-8"), {"__name__": "example"})
    output = capsys.readouterr().out
    assert output and "nan" not in output.split()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.commands")), ids=lambda path: path.stem)
def test_the_commands_run(path):
    Path("prompts.txt").write_text("The state of the\n")
    Path("sentences.txt").write_text("我 們 看 書\n", "utf-8")
    # The default front end would download its networks.
    settings = SHORT_CHAINS + ["front_end=mfcc"] * (path.stem == "diarization")
    for line in path.read_text().splitlines():
        arguments = shlex.split(line, comments=True)[1:]
        if arguments[1] == "fit":
            arguments += [f"--set={setting}" for setting in settings]
        assert main([*arguments, "--threads=1"]) == 0, line


@pytest.mark.parametrize(("name", "keys"), INTERFACE["settings"].items())
def test_every_setting_is_accepted(name, keys):
    assert set(keys.split()) <= set(get_pipeline(name).get_settings_classes())


@pytest.mark.parametrize(("name", "expected"), INTERFACE["estimators"].items())
def test_estimators_keep_their_parameter_order_and_methods(name, expected):
    module, class_name = name.split(":")
    estimator_class = getattr(import_module(module), class_name)
    parameters = expected["parameters"].split()
    assert list(inspect.signature(estimator_class).parameters)[: len(parameters)] == parameters
    assert set(expected["methods"].split()) <= set(dir(estimator_class))


def test_the_functions_named_in_prose_exist():
    from bnp_apps.ramachandran import export
    from bnp_apps.ramachandran.model import Model
    from bnp_core.processes import laws, simulate

    saved = Model.load(SAVED_MODELS / "ramachandran")
    functions = [saved.encode, saved.judge, saved.maps.draw, saved.maps.log_density_and_gradient]
    functions += [export.write_ndrd, export.write_grids, obtain, laws.expected_tables]
    functions += [getattr(simulate, name) for name in INTERFACE["processes"].split()]
    assert all(map(callable, functions))


@pytest.mark.parametrize("name", INTERFACE["settings"])
def test_format_1_models_load_as_estimators_and_save_again(name):
    save_model(load_model(SAVED_MODELS / name), "first")
    save_model(load_model("first"), "second")
    assert_same_model("second", "first")
    if get_pipeline(name).format_version == 1:
        assert_same_model("first", SAVED_MODELS / name)
