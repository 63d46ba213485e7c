"""FASTA files, and a map for each position in them."""

import io
import re
from pathlib import Path

import numpy as np

from bnp_apps.common.io.csv_output import write_table
from bnp_apps.common.io.serialization import write_arrays
from bnp_apps.common.io.text import read_text
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.ramachandran.amino_acids import UNKNOWN, build_sequence_contexts
from bnp_apps.ramachandran.export import CELLS, get_cell_centres
from bnp_core.arrays import Array
from bnp_core.models.hdp_mixture.maps import NeighbourMaps

# At 20 kB a map, this is a gigabyte.
MAX_POSITIONS = 50_000
_NOT_RESIDUES = re.compile(r"[\s\d.-]|\*\s*$")
_MIN_DNA_LENGTH = 30
# In kJ/(mol K).
_GAS_CONSTANT = 0.008314462618


def read_sequences(path: Path, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Each record's id and letters, without gaps, numbering or a closing `*`."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    lines = (line.strip() for line in read_text(path, encoding).split("\n"))
    text = "\n".join(line for line in lines if not line.startswith(";"))
    sequences = []
    for title, raw in SimpleFastaParser(io.StringIO(text)):
        name, letters = (title.split() or [""])[0], _NOT_RESIDUES.sub("", raw)
        location = f"{path}, sequence {name[:40]!r}"
        if not letters:
            raise InputError(location, "it is empty", "Complete or remove it.")
        if invalid := re.search(r"[^A-Za-z]", letters):
            cause = f"position {invalid.start() + 1} is {invalid[0]!r}"
            raise InputError(location, cause, "Write amino acids as single letters.")
        if len(letters) >= _MIN_DNA_LENGTH and re.fullmatch(
            r"(?=.*C)(?=.*G)[ACGTUN]+", letters, re.I
        ):
            raise InputError(location, "it looks like DNA or RNA", "Translate it first.")
        sequences.append((name, letters.upper()))
    if not sequences:
        raise InputError(path, "it holds no sequence", "Start each with a line such as >name.")
    if sum(len(letters) for _, letters in sequences) > MAX_POSITIONS:
        raise InputError(path, f"it has more than {MAX_POSITIONS:,} positions", "Split it.")
    return sequences


def write_position_maps(
    maps: NeighbourMaps, sequences: list[tuple[str, str]], stem: Path, temperature: float
) -> None:
    """STEM.maps.npz and STEM.cmap.npz have a map for each row of STEM.positions.csv."""
    contexts = np.vstack([build_sequence_contexts(letters) for _, letters in sequences])
    if unknown := np.sum(contexts[:, 0] == UNKNOWN):
        log_note(f"{stem.name}: {unknown:,} non-standard positions get the pooled map.")
    probability, centres = (
        maps.compute_cell_probabilities(maps.encode(contexts), CELLS),
        get_cell_centres(),
    )
    modes = np.divmod(probability.reshape(len(contexts), -1).argmax(axis=1), CELLS)
    columns = {
        "sequence": [title for title, letters in sequences for _ in letters],
        "position": [index + 1 for _, letters in sequences for index in range(len(letters))],
        **dict(zip(("res", "left", "right"), contexts.T)),
        "likeliest_phi": centres[modes[0]],
        "likeliest_psi": centres[modes[1]],
    }
    write_table(Path(f"{stem}.positions.csv"), columns)
    arrays = {"probability": probability, "phi": centres, "psi": centres}
    write_arrays(Path(f"{stem}.maps.npz"), arrays)
    write_arrays(Path(f"{stem}.cmap.npz"), _build_cmaps(maps, contexts, temperature))


def _build_cmaps(maps: NeighbourMaps, contexts: Array, temperature: float) -> dict[str, Array]:
    """Return each distinct context's energies in kJ/mol, in the layout of OpenMM's `addMap`."""
    codes, map_indices = np.unique(maps.encode(contexts), axis=0, return_inverse=True)
    # There angles start at 0, and φ varies fastest.
    log_densities = np.roll(maps.evaluate_grid(codes, CELLS), CELLS // 2, axis=(1, 2)).mT
    energies = -_GAS_CONSTANT * temperature * log_densities.reshape(len(codes), -1)
    energies -= energies.min(axis=1, keepdims=True)
    return {"size": np.array(CELLS), "energy": energies, "map_index": map_indices.ravel()}
