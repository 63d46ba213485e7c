"""The benchmark's figures as Markdown tables. A figure that was not measured is a dash."""

import math
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any

from benchmarks.parts import SIZES

# By pipeline, then by part.
Figures = dict[str, dict[str, Any]]
_FIT_STAGES = ("read", "features", "sample", "score", "write")


def format_tables(figures: Figures, machine: dict[str, Any] | None) -> dict[str, str]:
    blocks = {
        "summary": _format_summary(figures),
        "ways in": _format_interfaces(figures),
        "stages": _format_stages(figures),
        "peers": _format_peers(figures),
        "comparisons": _format_comparisons(figures),
        "kernels": _format_kernels(figures),
    }
    return {"machine": _format_machine(machine), **blocks} if machine else blocks


def _format_machine(machine: dict[str, Any]) -> str:
    single, double = (machine["operations"][bits] / 1e9 for bits in ("32", "64"))
    return (
        f"{machine['processor']}, {machine['cores']} cores, {machine['gigabytes']:.0f} GiB; "
        f"{machine['software']}.\nOne core does {double:.0f} billion operations a second on "
        f"doubles and {single:.0f} on singles, streams {machine['bytes'] / 1e9:.0f} GB a second "
        f"from\nmemory, and makes {machine['scattered'] / 1e6:.0f} million scattered reads."
    )


def _format_summary(figures: Figures) -> str:
    header = ["pipeline", "compile, s", "warm `apply`, s", "two threads, ×"]
    header += ["time at 10×, ×", "memory at 10×, ×"]
    rows = []
    for name, parts in figures.items():
        usual, large = _get_nested(parts, "usual", "fit"), _get_nested(parts, "large", "fit")
        rows.append(
            [
                name,
                _get_nested(parts, "cold", "seconds"),
                _get_nested(parts, "tiny", "apply", "seconds"),
                _compute_ratio(
                    _get_nested(large, "seconds"), _get_nested(parts, "threads", "seconds")
                ),
                *(
                    _compute_ratio(_get_nested(large, key), _get_nested(usual, key))
                    for key in ("seconds", "megabytes")
                ),
            ]
        )
    return _format_table(header, rows)


def _format_interfaces(figures: Figures) -> str:
    header = ["pipeline", "input", "estimator", "`bnp fit`", "`bnp apply`", "Snakemake"]
    interfaces = ("estimator", "fit", "apply", "workflow")
    return _format_table(
        header,
        (
            [*labels, *(_format_time_and_memory(run[interface]) for interface in interfaces)]
            for labels, run in _iterate_runs(figures)
        ),
    )


def _format_time_and_memory(run: dict[str, Any]) -> str:
    return f"{_format_cell(run['seconds'])} s, {run['megabytes']:,.0f} MB"


def _format_stages(figures: Figures) -> str:
    header = ["pipeline", "input", "start-up", *_FIT_STAGES, "baselines", "report"]
    header += ["ESS/s, least", "ESS/s, median"]
    rows = []
    for labels, run in _iterate_runs(figures):
        fit = [run["fit"]["stages"].get(stage, 0.0) for stage in _FIT_STAGES]
        later = [run["workflow"]["stages"].get(stage, 0.0) for stage in ("baselines", "report")]
        rates = [
            size / run["fit"]["stages"]["sample"] for size in run["effective_samples"].values()
        ]
        rates = [min(rates), median(rates)] if rates else [None, None]
        rows.append([*labels, run["fit"]["seconds"] - sum(fit), *fit, *later, *rates])
    return _format_table(header, rows)


def _format_peers(figures: Figures) -> str:
    return _format_table(
        ["pipeline", "input", "`bnp fit`, s", "peer", "its fit, s"],
        (
            [*labels, run["fit"]["seconds"], peer, seconds]
            for labels, run in _iterate_runs(figures)
            for peer, seconds in run["peers"].items()
        ),
    )


def _format_comparisons(figures: Figures) -> str:
    results = {
        name: parts["comparisons"] for name, parts in figures.items() if "comparisons" in parts
    }
    rows = [
        [name, row["task"], row["unit"], row["value"], row["peer_name"], row["peer"]]
        for name, result in results.items()
        for row in result["rows"]
    ]
    skipped = [
        f"Left out: {name}, {reason}"
        for name, result in results.items()
        for reason in result["left_out"]
    ]
    table = _format_table(["pipeline", "task", "unit", "ours", "peer", "its figure"], rows)
    return "\n\n".join([table, *skipped])


def _format_kernels(figures: Figures) -> str:
    rows = []
    for name, parts in figures.items():
        for cost in parts.get("kernels", []):
            limit, min_seconds = max(cost["least_seconds"].items(), key=lambda item: item[1])
            times = [1e3 * cost["seconds"], limit, 1e3 * min_seconds, cost["seconds"] / min_seconds]
            rows.append([name, cost["name"], *times])
    header = ["pipeline", "kernel", "ms", "limit", "ms at the limit", "times the limit"]
    return _format_table(header, rows)


def _iterate_runs(figures: Figures) -> Iterator[tuple[list[str], dict[str, Any]]]:
    for name, parts in figures.items():
        for run in (parts[size] for size in SIZES if size in parts):
            yield [name, f"{run['count']:,} {run['unit']}"], run


def _get_nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if value else None
    return value


def _compute_ratio(numerator: float | None, denominator: float | None) -> float | None:
    return numerator / denominator if numerator and denominator else None


def _format_table(header: list[str], rows: Iterable[list[Any]]) -> str:
    lines = [
        header,
        ["---"] * len(header),
        *([_format_cell(value) for value in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _format_cell(value: Any) -> str:
    """Numbers get two or three significant digits."""
    if value is None or isinstance(value, str):
        return value or "–"
    if not 0 < abs(value) < 0.1:
        return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"
    return f"{value:.{min(4, 1 - math.floor(math.log10(abs(value))))}f}"
