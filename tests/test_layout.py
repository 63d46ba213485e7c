"""The import rules of docs/architecture.md, and what the commands may need of the platform."""

import ast
import subprocess
import sys

import pytest

from bnp_apps.common.pipeline_registry import PIPELINE_NAMES
from harness.interfaces import ROOT

SOURCES = [*(ROOT / "bnp_core").rglob("*.py"), *(ROOT / "applications").rglob("*.py")]
MODELS = [path.parent.name for path in (ROOT / "bnp_core/models").glob("*/__init__.py")]


def list_imports(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    from_imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    return names + [f"{node.module}.{alias.name}" for node in from_imports for alias in node.names]


def list_forbidden_packages(path):
    parts = path.relative_to(ROOT).parts
    if parts[0] == "applications":
        return [f"bnp_apps.{name}" for name in PIPELINE_NAMES if name != parts[2]]
    if parts[1] != "models":
        return ["bnp_apps", "matplotlib", *["bnp_core.models"] * (parts[1] != "testing")]
    return [
        "bnp_apps",
        "matplotlib",
        *(f"bnp_core.models.{name}" for name in MODELS if name != parts[2]),
    ]


def test_imports_point_one_way():
    violations = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in SOURCES
        for name in list_imports(path)
        for package in list_forbidden_packages(path)
        if f"{name}.".startswith(f"{package}.")
    ]
    assert not violations


@pytest.mark.parametrize("pipeline", ["mixture", "features"])
def test_a_fit_needs_neither_fork_nor_the_resource_module(pipeline, tmp_path):
    program = (
        "import os, sys; del os.fork; sys.modules['resource'] = None;"
        "from bnp_apps.cli import main; sys.exit(main())"
    )
    arguments = [pipeline, "fit", ROOT / "data/mixture/penguins.test.csv", "--out", tmp_path]
    arguments += ["--threads=2", "--set=burn_in=2", "--set=sweeps=4", "--set=extra_sweeps=0"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    assert (tmp_path / "model.json").exists()
