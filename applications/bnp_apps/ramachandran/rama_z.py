"""Rama-Z (Hooft, Sander and Vriend 1997; Sobolev et al. 2020), on the reference's own tables.

A residue's score is the density at its angles, for its type and secondary structure, standardised
by the mean and deviation of that density over the reference residues. Rama-Z is the mean score,
standardised again by its distribution over the reference chains.
"""

import numpy as np

from bnp_apps.ramachandran.amino_acids import CIS_PROLINE, TYPES, UNKNOWN
from bnp_apps.ramachandran.residues import Residues
from bnp_apps.ramachandran.verdicts import CLASSES
from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.models.hdp_mixture import splines

LOOP, HELIX, STRAND = STATES = range(3)
# Each state has a table for each type, and then one for any residue before proline.
TABLES_PER_STATE, POINTS = len(TYPES) + 1, 90
_MIN_RUN_LENGTH = 4


def assign_tables(residues: Residues, classes: Ints, is_consecutive: Bools) -> Ints:
    """Return each row's table, or -1. `is_consecutive` marks rows bonded to the previous row.

    Secondary structure is a heuristic: a run of helical, or of extended, angles.
    """
    phi, psi = np.degrees(residues.angles).T
    is_helical = (phi > -110) & (phi < -25) & (psi > -85) & (psi < 15)
    is_extended = (phi < -75) & ((psi > 90) | (psi < -160))
    states = HELIX * is_helical + STRAND * is_extended
    runs = ((np.diff(states, prepend=-1) != 0) | ~is_consecutive).cumsum()
    types = residues.contexts[:, 0]
    states[(np.bincount(runs)[runs] < _MIN_RUN_LENGTH) | (types == CIS_PROLINE)] = LOOP
    order = np.argsort(TYPES)
    indices = order[np.searchsorted(TYPES, types, sorter=order)]
    indices[classes == CLASSES.index("pre-proline")] = len(TYPES)
    return np.where((types != UNKNOWN) & residues.measured, states * TABLES_PER_STATE + indices, -1)


def score_residues(z_scores: Floats, tables: Ints, angles: Floats) -> Floats:
    """Return each row's standardised score, or NaN if it has no table."""
    corners = splines.find_corners(np.nan_to_num(angles), POINTS)
    return np.where(tables < 0, np.nan, splines.interpolate_bilinear(z_scores, tables, corners))


def find_consecutive(residues: Residues) -> Bools:
    """Whether each row follows the previous one in its chain, by its identifiers."""
    is_consecutive = np.zeros(len(residues), bool)
    numbers = residues.resnum
    if numbers.dtype == object:  # a table's are text
        numbers = np.array(
            [int(n) if str(n).removeprefix("-").isdecimal() else np.nan for n in numbers], float
        )
    is_consecutive[1:] = np.abs(np.diff(numbers)) <= 1
    for column in (residues.entry, residues.model, residues.chain):
        is_consecutive[1:] &= column[1:] == column[:-1]
    return is_consecutive
