"""Any input as residues with angles."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gemmi
import numpy as np

from bnp_apps.common.io.inputs import Input, get_format_suffix
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.common.timing import time_stage
from bnp_apps.ramachandran import structure_files
from bnp_apps.ramachandran.residues import MeasuredFile, NoBackboneError, Residues
from bnp_apps.ramachandran.settings import (
    REMOTE_PATTERN,
    SEQUENCE_SUFFIXES,
    STRUCTURE_SUFFIXES,
    TABLE_SUFFIXES,
    TRAJECTORY_SUFFIXES,
    Prepare,
    Read,
)
from bnp_apps.ramachandran.structures import measure_structure
from bnp_core.parallel import parallel_map

_ATOM_RECORD = re.compile(r"^(?:ATOM  |HETATM|_atom_site\.)", re.MULTILINE)


def measure(source: Any, **settings: Any) -> Residues:
    """Measure the residues of a file, a PDB id, or a gemmi or Bio.PDB structure.

    `settings` are the pipeline's, such as `encoding`. Each residue is in its first alternate
    location, and nothing is filtered by quality.
    """
    options = Prepare(**settings)
    if isinstance(source, str | Path):
        is_id = re.fullmatch(REMOTE_PATTERN, str(source)) and not Path(source).exists()
        measured = read_file(Path(source) if is_id else Path(source).absolute(), options)
    else:
        if not isinstance(source, gemmi.Structure):
            source = structure_files.convert_biopython(source)
        with_dssp = options.residues == "loop"
        measured = measure_structure(source, "the structure", options.b_column, with_dssp)
    return measured.residues[~measured.residues.later_conformer]


def is_sequence_file(path: Path) -> bool:
    return get_format_suffix(path) in SEQUENCE_SUFFIXES


def read_file(path: Path, settings: Read) -> MeasuredFile:
    """A relative `path` is a PDB id. `Prepare` settings also get what selection needs."""
    with_dssp = isinstance(settings, Prepare) and settings.residues == "loop"
    if is_sequence_file(path):
        raise NoBackboneError(path, "a sequence has no angles", "Give structures or tables.")
    local = path
    if not path.is_absolute():
        local = structure_files.fetch_entry(str(path), settings.pdb_server)
    suffix = get_format_suffix(local)
    if suffix in TRAJECTORY_SUFFIXES:
        from bnp_apps.ramachandran.trajectories import Trajectory

        if with_dssp:
            cause = "`residues` is loop, which is not available for a trajectory"
            raise InputError(path, cause, "Save its frames as PDB, or set `residues` to all.")
        trajectory = Trajectory(path, settings.topology)
        return trajectory.build_models(np.concatenate(list(trajectory.iterate_torsions()), axis=1))
    if suffix == ".bcif":
        structure = structure_files.read_binary_cif(local)
        return measure_structure(structure, path, settings.b_column, with_dssp)
    if suffix not in (*TABLE_SUFFIXES, ".xls", ".xlsm", ".ods"):
        text = read_text(local, settings.encoding)
        if suffix in STRUCTURE_SUFFIXES or _ATOM_RECORD.search(text):
            structure = structure_files.parse_text(text, path)
            return measure_structure(structure, path, settings.b_column, with_dssp)
        if text.startswith(">"):
            raise InputError(path, "it looks like FASTA", "End its name in .fasta.")
    from bnp_apps.common.io.tables import read_table
    from bnp_apps.ramachandran.angle_tables import REQUIRED, measure_table

    return measure_table(read_table(path, settings, REQUIRED), settings.angle_unit, with_dssp)


@time_stage("read")
def read_files(inputs: Sequence[Input], settings: Read, threads: int) -> dict[Input, MeasuredFile]:
    """The inputs that have angles. If none has, the first one's error is raised."""

    def try_read(file: Input) -> MeasuredFile | NoBackboneError:
        try:
            return read_file(file.path, settings)
        except NoBackboneError as error:
            return error

    results = dict(zip(inputs, parallel_map(try_read, inputs, threads)))
    errors = [result for result in results.values() if isinstance(result, NoBackboneError)]
    if errors and len(errors) == len(inputs):
        raise errors[0]
    for error in errors:
        log_note(f"Skipped {error}")
    return {file: result for file, result in results.items() if isinstance(result, MeasuredFile)}


def count_unmeasured(files: Mapping[Input, MeasuredFile]) -> Counter[str]:
    """How many residues have no angles, by reason."""
    reasons: Counter[str] = Counter()
    for measured in files.values():
        reasons.update(measured.excluded.get("reason", []))
        reasons["not an amino acid"] += measured.non_amino_acid_count
        reasons["no phi or psi"] += int((~measured.residues.measured).sum())
    return +reasons


def format_counts(reasons: Counter[str]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
