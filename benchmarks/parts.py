"""The parts of one pipeline's benchmark. Each returns its figures."""

import json
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.commands import measure_command, run_task
from bnp_core.compilation.source_hash import get_cache_directory

SIZES = ("tiny", "usual", "large")
PARTS = ("cold", *SIZES, "threads", "comparisons", "kernels")
_ROLES = ("inputs", "test", "references")


class Bench:
    """One pipeline's measurements, made in the directory `scratch`."""

    def __init__(self, name: str, scratch: Path, cores: int) -> None:
        self.name, self.scratch, self.cores = name, scratch, cores
        self._inputs = cache(self._write_inputs)
        self._compiled = cache(lambda: self._measure_workflow("usual", self.cores))

    def measure(self, part: str) -> Any:
        if part in SIZES:
            return self._measure_interfaces(part)
        if task := {"comparisons": "run_comparisons", "kernels": "time_kernels"}.get(part):
            return run_task(task, self.name, directory=self.scratch)[0]
        return self._measure_compilation() if part == "cold" else self._measure_two_threads()

    def _measure_compilation(self) -> dict[str, float]:
        """The whole workflow with no compiled code, less the same again."""
        empty = self.scratch / "cache"
        empty.mkdir()
        for entry in get_cache_directory().glob("*"):
            if entry.name != "kernels":
                (empty / entry.name).symlink_to(entry)
        cold, warm = (self._measure_workflow("usual", 1, BNP_CACHE=empty) for _ in range(2))
        return {"seconds": max(0.0, cold["cpu_seconds"] - warm["cpu_seconds"])}

    def _measure_interfaces(self, size: str) -> dict[str, Any]:
        self._compiled()
        inputs, directory = self._inputs(size), self.scratch / size
        # The first run on a tiny input may compile what only tiny inputs need.
        repeats = 3 if size == "tiny" else 1
        fit = _select_fastest([self._measure_fit(size, 1) for _ in range(repeats)])
        test = inputs["experiment"]["test"]
        apply = ("bnp_apps", self.name, "apply", "model", *test, "--out", "applied", "--threads", 1)
        threads = self.cores if size == "large" else 1
        seconds, megabytes = run_task("time_estimator", self.name, threads, directory=directory)
        return {
            "count": inputs["count"],
            "unit": inputs["unit"],
            "fit": fit,
            "apply": _select_fastest(
                [measure_command(*apply, directory=directory) for _ in range(repeats)]
            ),
            "estimator": {"seconds": seconds, "megabytes": megabytes, "threads": threads},
            "workflow": self._measure_workflow(size, self.cores),
            "effective_samples": run_task(
                "compute_effective_samples", self.name, size, directory=directory
            )[0],
            "peers": run_task("time_peers", self.name, directory=directory)[0],
        }

    def _measure_two_threads(self) -> dict[str, Any]:
        self._compiled()
        return self._measure_fit("large", 2)

    def _write_inputs(self, size: str) -> dict[str, Any]:
        (self.scratch / size).mkdir()
        return run_task("write_inputs", self.name, size, directory=self.scratch / size)[0]

    def _measure_fit(self, size: str, threads: int) -> dict[str, Any]:
        experiment, directory = self._inputs(size)["experiment"], self.scratch / size
        shutil.rmtree(directory / "model", ignore_errors=True)
        arguments = [*experiment["inputs"], "--out", "model", "--threads", threads]
        for key in experiment.keys() - _ROLES:
            arguments += ["--set", f"{key}={json.dumps(experiment[key])}".replace('"', "")]
        return measure_command("bnp_apps", self.name, "fit", *arguments, directory=directory)

    def _measure_workflow(self, size: str, cores: int, **variables: object) -> dict[str, Any]:
        self._inputs(size)
        directory = self.scratch / size
        shutil.rmtree(directory / "results", ignore_errors=True)
        return measure_command(
            "bnp_apps", "run", "--cores", cores, directory=directory, **variables
        )


def _select_fastest(runs: list[dict[str, Any]]) -> dict[str, Any]:
    return min(runs, key=lambda run: run["seconds"])
