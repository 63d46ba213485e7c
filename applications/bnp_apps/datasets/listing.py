"""`bnp data`: what the registry holds, and fetching ahead of time."""

from collections.abc import Sequence

from bnp_apps.datasets.obtain import find_local_copy, is_available, obtain
from bnp_apps.datasets.registry import find_matching_files, load_registry


def list_files(patterns: Sequence[str], fetch: bool) -> None:
    selected = [file for pattern in patterns for file in find_matching_files(pattern)]
    lines = []
    for file in selected or load_registry().values():
        # A file that has no download stops the rest only if it was asked for by name.
        should_fetch = fetch and (is_available(file) or file.name in patterns)
        path = obtain(file.name) if should_fetch else find_local_copy(file)
        state = "not fetched" if file.made_from else "no download: put it in BNP_DATA"
        lines.append(f"{file.name:<48} {file.size / 1e6:6.2f} MB  {path or state}\n")
    print("".join(lines), end="")
