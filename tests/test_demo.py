"""The whole workflow on the bundled data, with short chains."""

import json
import re
import subprocess
import sys

from bnp_apps.common.workflow.config import list_demo_configs, load_experiments
from harness.interfaces import ROOT

SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile"]
DATA = ROOT / "data"
SHORT = {"chains": 1, "burn_in": 4, "sweeps": 8, "extra_sweeps": 0}
SMALLER = {
    "lm": {"inputs": str(DATA / "lm/train/201*.txt"), "test": str(DATA / "lm/test/2012*.txt")},
    "ramachandran": {
        "inputs": str(DATA / "ramachandran/test.csv.gz"),
        "test": str(DATA / "ramachandran/structures"),
    },
}
RELEASED = json.loads((ROOT / "tests/released/interface.json").read_bytes())["demo"]


def assert_released_outputs(directory, metrics):
    """Every file, column and metric of version 0.1.0 is there; new columns come last."""
    expected = RELEASED.get("/".join(directory.parts[-2:]), {"metrics": "", "files": {}})
    assert set(expected["metrics"].split()) <= metrics.keys(), directory
    for pattern, header in expected["files"].items():
        paths = list(directory.glob(pattern))
        assert paths, directory / pattern
        assert paths[0].read_bytes().startswith(header.encode()), paths[0]


def test_every_pipeline_gets_a_complete_report_and_a_second_run_does_nothing(tmp_path):
    def run_snakemake(*flags):
        result = subprocess.run(
            [*SNAKEMAKE, "--cores", "2", *flags], cwd=tmp_path, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr[-3000:]
        return result.stderr

    overrides = {}
    for experiment in load_experiments(list_demo_configs(), {}):
        name = experiment.pipeline.name
        overrides.setdefault(name, {})[experiment.name] = SHORT | SMALLER.get(name, {})
    config = ["--config", *(f"{name}={json.dumps(value)}" for name, value in overrides.items())]
    run_snakemake(*config)

    index = (tmp_path / "results/index.html").read_text()
    for pipeline, experiments in overrides.items():
        for name in experiments:
            directory = tmp_path / "results" / pipeline / name
            report, metrics = (
                (directory / "report.html").read_text(),
                json.loads((directory / "metrics.json").read_text()),
            )
            assert f"{pipeline}/{name}/report.html" in index
            assert "<img" in report and "Do the chains agree?" in report
            assert not re.search(r'src="(?!data:)', report), "the report needs another file"
            assert metrics["headline"] and None not in metrics["headline"].values()
            assert metrics["settings"]["sweeps"] == 8
            assert {"max_r_hat", "min_ess", "converged"} <= metrics["diagnostics"].keys()
            assert_released_outputs(directory, metrics)
    assert "Nothing to be done" in run_snakemake(*config)
    run_snakemake("--report", "all.html", *config)
    assert "addresses" in (tmp_path / "all.html").read_text()
