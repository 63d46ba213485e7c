"""The accuracy of the maps and verdicts: python -m benchmarks.accuracy.ramachandran"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.results import Sources
from bnp_apps.datasets.obtain import obtain
from bnp_apps.ramachandran import baselines, metrics, prepare
from bnp_apps.ramachandran.metrics import BOTH
from bnp_apps.ramachandran.model import Model
from bnp_apps.ramachandran.settings import Baselines, Prepare

# Each training subset, and the one that it is tested on.
SUBSETS = {"loop": "loop", "all": "all", "small": "loop"}
KEYS = ["file", "model", "chain", "resnum", "icode"]


def run_command(*arguments):
    command = [sys.executable, "-m", "bnp_apps", "ramachandran", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def measure_accuracy(scratch, options):
    for name in options.subsets:
        train = obtain(f"ramachandran/{name}.train.csv")
        test = obtain(f"ramachandran/{SUBSETS[name]}.test.csv")
        changes = [part for change in options.set for part in ("--set", change)]
        run_command("fit", train, "--out", scratch / name, *changes)
        maps = Model.load(scratch / name).maps
        data = prepare.prepare_residues([Input("train", train)], Prepare(prior="none"), 1)
        comparison = baselines.run_baselines(
            data, Sources([], [Input("test", test)], []), Baselines(), 1
        )
        print(f"\n{name}: {len(data.entries):,} residues fitted")
        scores = metrics.score_model(maps, comparison.test)
        scores |= {method: baseline.log_densities for method, baseline in comparison.scores.items()}
        for method, values in scores.items():
            gain = metrics.compute_paired_gain(scores[BOTH] - values, comparison.entries)
            tuning = comparison.scores[method].tuning if method in comparison.scores else ""
            print(
                f"  {method:36}{values.mean():8.4f}  behind {gain[0]:.3f} ± {gain[1]:.3f} {tuning}"
            )
        print(f"  largest error of any map's integral: {compute_max_integral_error(maps):.1e}")
    compare_with_ramalyze("builtin:reference", scratch / "applied")


def compute_max_integral_error(maps, points=250):
    """On a grid that shares no point with the one that normalised the maps."""
    codes = np.argwhere(np.ones(maps.shape))
    means = [
        np.exp(maps.evaluate_grid(part, points, 0.37)).mean(axis=(1, 2), dtype=float)
        for part in np.array_split(codes, len(codes) // 20)
    ]
    return np.abs(np.concatenate(means) * 4 * np.pi**2 - 1).max()


def compare_with_ramalyze(model, out):
    """Compare first alternate locations, on the files that the reference was not fitted to."""
    path = obtain("ramachandran/ramalyze.tsv.gz")
    reference = pd.read_csv(path, sep="\t", keep_default_na=False, dtype=str)
    reference = reference.sort_values("altloc", kind="stable")
    angles = pd.read_csv(obtain("ramachandran/angles.tsv.gz"), sep="\t", dtype=str)
    entries = reference.file.str.split("/").str[1].str[:4].str.lower()
    reference = reference[~entries.isin(angles.pdb[angles.split == "train"])]
    files = [obtain(f"ramachandran/{name}") for name in reference.file.unique()]
    run_command("apply", model, *files, "--out", out)
    reference = reference.assign(
        file=reference.file.str.split("/").str[1], model=reference.model.replace("", "1")
    )
    reference = reference.drop_duplicates(KEYS)
    hypothesis = pd.read_csv(out / "residues.csv", keep_default_na=False, dtype=str)
    merged = reference.merge(hypothesis.drop_duplicates(KEYS), on=KEYS, suffixes=("", "_ours"))
    gaps = (
        merged[["phi", "psi"]].astype(float).values
        - merged[["phi_ours", "psi_ours"]].astype(float).values
    )
    verdict = merged.verdict.str.lower().replace("favored", "favoured")
    agree, is_outlier = verdict == merged.verdict_ours, merged.verdict_ours == "outlier"
    print(f"  ramalyze: {len(merged):,} of its {len(reference):,} residues measured")
    print(f"    largest difference in angle: {np.abs((gaps + 180) % 360 - 180).max():.4f}°")
    print(f"    verdicts that agree: {agree.mean():.2%} (always favoured: ", end="")
    print(f"{(verdict == 'favoured').mean():.2%})")
    print(
        f"    its outliers found: {(agree & is_outlier).sum()}/{(verdict == 'outlier').sum()}",
        end="",
    )
    print(f"; we call {is_outlier.sum()} outliers")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subsets", nargs="*", choices=SUBSETS, default=SUBSETS)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure_accuracy(Path(temporary), arguments)
