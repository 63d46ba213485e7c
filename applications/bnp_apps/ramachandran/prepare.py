"""Read structures and tables, and choose the residues to fit."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.ramachandran.amino_acids import UNKNOWN
from bnp_apps.ramachandran.read import count_unmeasured, format_counts, read_files
from bnp_apps.ramachandran.reference import get_prior
from bnp_apps.ramachandran.residues import MeasuredFile, Residues, concatenate_residues
from bnp_apps.ramachandran.settings import Prepare
from bnp_core.arrays import Bools, Ints
from bnp_core.models.hdp_mixture.neighbours import Observations

MIN_RESIDUES = 20
# A table that names no entries is cut into runs of about one protein's length.
_ROWS_PER_ENTRY = 200


@dataclass(frozen=True)
class Selection:
    """The selected residues, each one's entry index, and the exclusion counts by reason."""

    residues: Residues
    entries: Ints
    excluded: Counter[str]


@dataclass(frozen=True)
class TrainingData:
    """The selected residues, each one's entry, the `residues` setting and the exclusion counts."""

    observations: Observations
    entries: Ints
    subset: str
    excluded: dict[str, int]


def prepare_residues(inputs: list[Input], settings: Prepare, threads: int) -> TrainingData:
    selection = select_residues(read_files(inputs, settings, threads), settings)
    residues, excluded = selection.residues, selection.excluded
    if len(residues) < MIN_RESIDUES:
        cause = f"{len(residues)} residues can be fitted, and at least {MIN_RESIDUES} are needed"
        raise InputError(
            inputs[0].path if len(inputs) == 1 else f"the {len(inputs)} inputs",
            f"{cause} (left out, {format_counts(excluded)})" if excluded else cause,
            "Add structures, or relax the settings named." if excluded else "Add more.",
        )
    if excluded:
        total = excluded.total()
        log_note(
            f"Fitting {len(residues):,} residues. Left out {total:,} ({format_counts(excluded)})."
        )
    if predicted := np.isfinite(residues.plddt).sum():
        log_note(
            f"{predicted:,} of the fitted residues are predictions, with pLDDT for a B-factor."
        )
    observations = Observations.encode(
        residues.angles, residues.contexts, get_prior(settings.prior)
    )
    return TrainingData(observations, selection.entries, settings.residues, dict(excluded))


def select_residues(files: Mapping[Input, MeasuredFile], settings: Prepare) -> Selection:
    """Each residue that is left out is counted once, under the first reason that applies."""
    residues = concatenate_residues([measured.residues for measured in files.values()])
    keep, excluded = residues.measured, count_unmeasured(files)
    for reason, applies in _find_exclusions(residues, settings).items():
        excluded[reason] += int((keep & applies).sum())
        keep = keep & ~applies
    entries, offset = [], 0
    for measured in files.values():
        entries.append(offset + _number_entries(measured))
        offset = entries[-1].max() + 1
    return Selection(residues[keep], np.concatenate(entries)[keep], +excluded)


def _find_exclusions(residues: Residues, settings: Prepare) -> dict[str, Bools]:
    max_b_factor = settings.max_b_factor or np.inf
    return {
        "not in the first model (`models`)": residues.later_model & (settings.models == "first"),
        "not the first alternate location": residues.later_conformer,
        "not a known L-amino acid": (residues.contexts[:, 0] == UNKNOWN) | residues.mirrored,
        "helix or strand (`residues`)": residues.helix_or_strand,
        "partial occupancy (`keep_partial`)": residues.partial & (not settings.keep_partial),
        f"B-factor above {max_b_factor:g} (`max_b_factor`)": residues.b_factor > max_b_factor,
        f"pLDDT below {settings.min_plddt:g} (`min_plddt`)": residues.plddt < settings.min_plddt,
    }


def _number_entries(measured: MeasuredFile) -> Ints:
    names, numbers = np.unique(measured.residues.entry, return_inverse=True)
    if measured.is_structure or len(names) > 1:
        return numbers
    return np.arange(len(numbers)) // _ROWS_PER_ENTRY
