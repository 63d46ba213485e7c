"""`bnp mocap edit`: merge and name the behaviours of a saved model, with no refit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bnp_apps.common.io.publish import publish_outputs
from bnp_apps.common.io.saved_model import read_model_files, write_model_files
from bnp_apps.common.messages import InputError


def edit_model(source: Path, merges: Sequence[str], names: Sequence[str], directory: Path) -> None:
    """`merges` are like "2,5", and `names` like "2=walk". A merge takes its lowest number."""
    pipeline, saved = read_model_files(source, "mocap")
    library = saved.model.library
    count = len(library.whiteners)

    def parse_behaviour(text: str, option: str) -> int:
        if not (text.strip().isdecimal() and int(text) < count):
            cause = f"{text!r} is not a behaviour of this model"
            raise InputError(option, cause, f"Give a number from 0 to {count - 1}.")
        return int(text)

    # The final -1 maps the labels that have no counterpart in the library.
    targets = np.append(np.arange(count), -1)
    for merge in merges:
        members = targets[[parse_behaviour(text, "--merge") for text in merge.split(",")]]
        targets[np.isin(targets, members)] = members.min()
    behaviour_names = list(saved.model.behaviour_names or [""] * count)
    for assignment in names:
        number, separator, name = assignment.partition("=")
        if not separator:
            raise InputError("--name", f"{assignment!r} has no =", "Write it like 2=walk.")
        behaviour_names[targets[parse_behaviour(number, "--name")]] = name.strip()
    summaries = [
        replace(summary, behaviours=targets[summary.behaviours])
        for summary in library.chain_summaries
    ]
    model = replace(
        saved.model,
        library=replace(library, chain_summaries=summaries),
        behaviour_names=behaviour_names if any(behaviour_names) else None,
    )
    with publish_outputs(directory) as scratch:
        write_model_files(scratch, pipeline, saved._replace(model=model), {"notes": []})
