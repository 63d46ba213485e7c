"""Run a pipeline through each of its interfaces, and compare the results."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from bnp_apps import save_model
from bnp_apps.cli import main

ROOT = Path(__file__).parents[2]
SAVED_MODELS = ROOT / "tests/saved_models"


def run_bnp(*arguments, **settings):
    """Run the `bnp` command in this process, with `settings` as --set. Returns the exit status."""
    flags = []
    for key, value in settings.items():
        text = f"[{','.join(map(str, value))}]" if isinstance(value, list) else value
        flags += ["--set", f"{key}={'null' if value is None else text}"]
    return main([*map(str, arguments), *flags])


def assert_same_model(actual_directory, expected_directory):
    directories = [Path(actual_directory), Path(expected_directory)]
    actual, expected = (json.loads((path / "model.json").read_bytes()) for path in directories)
    assert actual["model"] == expected["model"]
    with (
        np.load(directories[0] / "model.npz") as actual_arrays,
        np.load(directories[1] / "model.npz") as expected_arrays,
    ):
        for key, array in expected_arrays.items():
            np.testing.assert_array_equal(actual_arrays[key], array, err_msg=key)


def fit_with_command_and_workflow(pipeline, inputs, directory, **settings):
    """Assert that `bnp fit` and the workflow save the same model, and return its directory."""
    assert (
        run_bnp(pipeline, "fit", *inputs, "--out", directory / "fit", "--threads", 1, **settings)
        == 0
    )
    experiment = {"inputs": list(map(str, inputs)), **settings}
    (directory / "bnp.yaml").write_text(json.dumps({pipeline: {"parity": experiment}}))
    target = f"results/{pipeline}/parity/model.json"
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", target, "--cores", "1"]
    command += ["--configfile", "bnp.yaml"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    assert_same_model((directory / target).parent, directory / "fit")
    return directory / "fit"


def assert_interfaces_agree(pipeline, inputs, fitted_estimator, directory, **settings):
    """The estimator, `bnp fit` and the workflow must save the same model."""
    expected_directory = fit_with_command_and_workflow(pipeline, inputs, directory, **settings)
    save_model(fitted_estimator, directory / "estimator")
    assert_same_model(directory / "estimator", expected_directory)
