"""Angle tables and FASTA files."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.ramachandran.peptides import write_lines
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.io.tables import parse_table
from bnp_apps.common.messages import InputError, collect_notes
from bnp_apps.ramachandran import prepare
from bnp_apps.ramachandran.amino_acids import BY_LETTER
from bnp_apps.ramachandran.angle_tables import REQUIRED, measure_table
from bnp_apps.ramachandran.read import read_files
from bnp_apps.ramachandran.sequences import read_sequences
from bnp_apps.ramachandran.settings import Prepare

HEADER = "res,left,right,phi,psi"
LETTERS = st.sampled_from(sorted(BY_LETTER))
ANGLES = st.integers(-1790, 1790).map(lambda tenths: tenths / 10)


def parse_rows(*lines, unit="auto"):
    return measure_table(parse_table("\n".join(lines), Path("x.csv"), REQUIRED), unit).residues


@given(
    st.lists(st.tuples(LETTERS, LETTERS, LETTERS, ANGLES, ANGLES), min_size=1, max_size=6),
    st.sampled_from([str, BY_LETTER.get, lambda letter: f" {BY_LETTER[letter].title()} "]),
    st.sampled_from([(",", "."), ("\t", "."), (";", ",")]),
    st.booleans(),
)
def test_any_spelling_gives_the_same_residues(rows, spell, marks, from_zero):
    separator, point = marks
    lines = [["Res", " LEFT", "right", "Phi", "psi"]]
    for *letters, phi, psi in rows:
        numbers = (
            f"{value % 360 if from_zero else value:.1f}".replace(".", point) for value in (phi, psi)
        )
        lines.append([*map(spell, letters), *numbers])
    residues = parse_rows("My angles", *map(separator.join, lines), unit="degrees")
    assert residues.contexts.tolist() == [[BY_LETTER[value] for value in row[:3]] for row in rows]
    assert np.degrees(residues.angles) == pytest.approx(np.array([row[3:] for row in rows]))


def test_cis_proline_comes_from_omega_or_its_name():
    rows = [
        "PRO,A,A,-70,150,3",
        "PRO,A,A,-70,150,355",
        "PRO,A,A,-70,150,-175",
        "CPR,A,CPR,-70,150,",
    ]
    contexts = parse_rows(f"{HEADER},omega", *rows).contexts
    assert contexts[:, 0].tolist() == ["CPR", "CPR", "PRO", "CPR"] and contexts[3, 2] == "PRO"


def test_missing_angles_keep_their_rows_and_strange_names_are_noted():
    with collect_notes() as notes:
        residues = parse_rows(HEADER, "MET,,ALA,,150", "ALA,MET,ALQ,-60,-40", "GLY,UNK,-,-80,360")
    assert residues.measured.tolist() == [False, True, False]
    assert len(notes) == 1 and "ALQ" in notes[0]


def test_radians_are_never_taken_for_degrees():
    with pytest.raises(InputError, match="radians"):
        parse_rows(HEADER, "ALA,A,A,-1.05,-0.7")
    assert parse_rows(HEADER, "ALA,A,A,-1.05,-0.7", unit="radians").angles[0] == pytest.approx(
        [-1.05, -0.7]
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("ALA,A,A,inf,3", "line 2"),
        ("ALA,A,A,9999,30", "full turn"),
        ("ALA,A,A,,", "no row has"),
        ("17,16,18,-60,-40", "no row names"),
    ],
)
def test_unusable_tables_are_refused(row, message):
    with pytest.raises(InputError, match=message):
        parse_rows(HEADER, row)


def test_quality_columns_filter_and_every_row_is_accounted_for(tmp_path):
    rows = ["20,0,C", "20,0,G", "20,0,H", "20,0,E", "41,0,T", "20,1,S"]
    lines = [f"{HEADER},bmax,partial,ss", *(f"ALA,A,A,-60,-40,{row}" for row in rows)]
    inputs, settings = (
        [Input("x", write_lines(tmp_path / "x.csv", lines))],
        Prepare(residues="loop"),
    )
    selected = prepare.select_residues(read_files(inputs, settings, 1), settings)
    assert len(selected.residues) == 2 and sorted(selected.excluded.values()) == [1, 1, 2]
    with pytest.raises(InputError, match="at least 20"):
        prepare.prepare_residues(inputs, settings, 1)
    write_lines(tmp_path / "x.csv", [HEADER, "ALA,A,A,-60,-40"])
    with pytest.raises(InputError, match="no `ss` column"):
        prepare.prepare_residues(inputs, settings, 1)


@given(
    st.lists(st.text(LETTERS, min_size=1, max_size=25), min_size=1, max_size=3), st.integers(1, 9)
)
def test_sequences_survive_wrapping_case_and_stop_marks(tmp_path_factory, sequences, width):
    lines = ["; a comment", ""]
    for number, letters in enumerate(sequences):
        typed = letters.lower() + "*"
        lines += [
            f" >s{number} more",
            *(typed[index : index + width] for index in range(0, len(typed), width)),
        ]
    path = write_lines(tmp_path_factory.getbasetemp() / "x.fasta", lines)
    assert read_sequences(path) == [
        (f"s{index}", letters) for index, letters in enumerate(sequences)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("MKV", "no sequence"),
        (">a\n>b\nMK", "empty"),
        (">a\nMK*V", "3"),
        (">a\n" + "ACGT" * 9, "DNA"),
    ],
)
def test_unusable_sequences_are_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_sequences(write_lines(tmp_path / "x.fasta", [text]))
