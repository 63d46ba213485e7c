"""Time the pipelines beside their peers. Run it on an idle machine."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.commands import CHECKOUT, run_task
from benchmarks.parts import PARTS, Bench
from benchmarks.tables import format_tables
from bnp_apps.common.pipeline_registry import PIPELINE_NAMES
from bnp_apps.common.settings_reference import replace_generated_blocks

FIGURES = CHECKOUT / "results/bench"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.run", description=__doc__)
    parser.add_argument("pipelines", nargs="*", help="by default, all")
    parser.add_argument("--parts", default=",".join(PARTS), help="by default: %(default)s")
    parser.add_argument("--cores", type=int, default=2, help="for Snakemake and a large estimator")
    parser.add_argument("--docs", action="store_true", help="put the figures in performance.md")
    options = parser.parse_args()
    names, parts = options.pipelines or PIPELINE_NAMES, options.parts.split(",")
    if unknown := [*set(names) - set(PIPELINE_NAMES), *set(parts) - {"", *PARTS}]:
        parser.error(f"{unknown[0]} is neither a pipeline nor a part")
    FIGURES.mkdir(parents=True, exist_ok=True)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(name, Path(scratch), options.cores)
            for part in filter(parts.__contains__, PARTS):
                print(f"{name}: {part}", flush=True)
                (FIGURES / f"{name}.{part}.json").write_text(json.dumps(bench.measure(part)))
    figures = {name: _load_figures(name) for name in (PIPELINE_NAMES if options.docs else names)}
    is_full_run = options.docs or not options.pipelines
    blocks = format_tables(
        figures, run_task("measure_machine", directory=FIGURES)[0] if is_full_run else None
    )
    print("", *blocks.values(), sep="\n\n")
    if options.docs:
        page = CHECKOUT / "docs/performance.md"
        page.write_text(replace_generated_blocks(page.read_text("utf-8"), blocks), "utf-8")


def _load_figures(name: str) -> dict[str, object]:
    """The latest figures of each part, from this run or an earlier one."""
    paths = {part: FIGURES / f"{name}.{part}.json" for part in PARTS}
    return {part: json.loads(path.read_bytes()) for part, path in paths.items() if path.exists()}


if __name__ == "__main__":
    main()
