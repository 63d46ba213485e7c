"""Reading and measuring structures, with Biopython as a second opinion."""

import contextlib
import gzip
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import gemmi
import msgpack
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser, PPBuilder
from hypothesis import given
from hypothesis import strategies as st

from apps.ramachandran.peptides import DATA, build_backbone, format_atoms, write_lines
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError
from bnp_apps.datasets.convert import proteins
from bnp_apps.ramachandran import prepare, structure_files
from bnp_apps.ramachandran.read import measure, read_file, read_files
from bnp_apps.ramachandran.settings import Prepare
from bnp_apps.ramachandran.structures import measure_structure

STRUCTURES = DATA / "structures"
ANGLES = [(-70 - 5 * row, 120 + 4 * row) for row in range(8)]
NAMES = ["ALA", "GLY", "SER", "VAL", "LEU", "HIS", "LYS", "ASP"]
CHAIN = build_backbone(ANGLES)


def measure_lines(lines, **options):
    return measure_structure(
        structure_files.parse_text("\n".join(lines), "test"), "test", **options
    )


def get_degrees(residues):
    return np.column_stack([residues.phi, residues.psi])


def assert_angles(residues, expected):
    assert np.abs((get_degrees(residues) - expected + 180) % 360 - 180).max() < 0.25


def parse_with_biopython(name):
    parser = PDBParser if ".pdb" in name else MMCIFParser
    with gzip.open(STRUCTURES / name, "rt") as stream:
        return parser(QUIET=True).get_structure(name[:4], stream)


@pytest.mark.filterwarnings("ignore:Assuming residue CA")
@pytest.mark.parametrize("name", ["1A8O.pdb.gz", "1GBT.cif.gz", "4CUP.cif.gz"])
def test_entries_agree_with_biopython(name):
    structure = parse_with_biopython(name)
    for residue in structure.get_residues():
        for atom in residue:
            if atom.is_disordered():
                atom.disordered_select(min(atom.disordered_get_id_list()))
    expected = {
        (residue.id[1], residue.id[2].strip()): np.degrees(pair)
        for peptide in PPBuilder().build_peptides(structure, aa_only=False)
        for residue, pair in zip(peptide, peptide.get_phi_psi_list())
        if None not in pair
    }
    for actual in (measure(STRUCTURES / name), measure(structure)):
        assert list(zip(actual.resnum, actual.icode)) == list(expected)
        assert get_degrees(actual) == pytest.approx(np.array(list(expected.values())), abs=0.01)
        assert "" not in actual.contexts and np.isfinite(actual.b_factor).all()


def encode_binary_cif(block):
    """Every column as strings, with the masks that BinaryCIF gives absent values."""
    integers = [{"kind": "ByteArray", "type": 3}]

    def encode_column(name, cells):
        present = sorted({cell for cell in cells if cell})
        encoding = {
            "kind": "StringArray",
            "stringData": "".join(present),
            "offsets": np.cumsum([0, *map(len, present)], dtype="<i4").tobytes(),
            "offsetEncoding": integers,
            "dataEncoding": integers,
        }
        indices = {cell: index for index, cell in enumerate(present)}
        data = np.array([indices.get(cell, -1) for cell in cells], "<i4")
        mask = {"data": (data < 0).astype("<i4").tobytes(), "encoding": integers}
        packed = {"data": data.tobytes(), "encoding": [encoding]}
        return {"name": name, "data": packed, "mask": mask if data.min() < 0 else None}

    columns = [encode_column(*item) for item in block.get_mmcif_category("_atom_site").items()]
    return msgpack.packb(
        {"dataBlocks": [{"categories": [{"name": "_atom_site", "columns": columns}]}]}
    )


@pytest.mark.parametrize("name", ["1GBT", "4CUP"])
def test_binary_cif_gives_what_mmcif_does(name, tmp_path):
    source = STRUCTURES / f"{name}.cif.gz"
    packed = encode_binary_cif(gemmi.cif.read(str(source))[0])
    (tmp_path / "x.bcif.gz").write_bytes(gzip.compress(packed))
    actual, expected = measure(tmp_path / "x.bcif.gz"), measure(source)
    for column in ("chain", "resnum", "icode", "contexts", "phi", "psi", "b_factor", "partial"):
        assert np.array_equal(getattr(actual, column), getattr(expected, column))
    (tmp_path / "cut.bcif").write_bytes(packed[:5000])
    with pytest.raises(InputError, match="BinaryCIF"):
        measure(tmp_path / "cut.bcif")


@given(st.lists(st.tuples(st.floats(-180, 180), st.floats(-180, 180)), min_size=3, max_size=9))
def test_any_angles_round_trip(angles):
    residues = measure_lines(
        format_atoms(build_backbone(angles), ["ALA"] * len(angles), first=-3)
    ).residues
    assert_angles(residues, angles[1:-1])


@given(
    st.sampled_from(["pdb", "cif"]), st.integers(0, 3000), st.integers(0, 90), st.text(max_size=4)
)
def test_damaged_files_are_measured_or_refused(file_format, start, length, insertion):
    text = "\n".join(format_atoms(CHAIN, NAMES, chain=" ", segment="PROA"))
    if file_format == "cif":
        text = gemmi.read_pdb_string(text).make_mmcif_document().as_string()
    with contextlib.suppress(InputError):
        structure = structure_files.parse_text(
            text[:start] + insertion + text[start + length :], "x"
        )
        assert np.isfinite(measure_structure(structure, "x").residues.angles).all()


def test_no_angle_crosses_a_break_whatever_the_numbering():
    moved = CHAIN + np.where(np.arange(8) >= 4, 9.0, 0)[:, None, None]
    broken = measure_lines(format_atoms(moved, NAMES))
    assert broken.residues.resnum.tolist() == [2, 3, 6, 7]
    assert broken.excluded["reason"].tolist() == ["chain end", *["chain break"] * 2, "chain end"]
    jumping = format_atoms(CHAIN[:4], NAMES[:4]) + format_atoms(CHAIN[4:], NAMES[4:], first=50)
    assert_angles(measure_lines(jumping).residues, ANGLES[1:-1])


def test_a_residue_without_its_alpha_carbon_costs_only_itself():
    result = measure_lines([line for line in format_atoms(CHAIN, NAMES) if " CA  VAL" not in line])
    assert result.residues.resnum.tolist() == [2, 3, 5, 6, 7]
    assert result.excluded["reason"][1] == "backbone atoms missing"


def test_every_alternate_location_is_measured_in_order_of_name():
    other = format_atoms(CHAIN[3:4] + 0.2, ["THR"], first=4, altloc="B", occupancy=0.6)
    first = format_atoms(CHAIN[3:4], ["VAL"], first=4, altloc="A", occupancy=0.4)
    lines = format_atoms(CHAIN, NAMES)
    residues = measure_lines(lines[:12] + other + first + lines[16:]).residues
    assert residues.altloc.tolist() == ["", *"ABABAB", "", ""]
    primary = residues[~residues.later_conformer]
    assert_angles(primary, ANGLES[1:-1])
    assert primary.res[2] == "VAL" and primary.partial.tolist() == [0, 0, 1, 0, 0, 0]
    moved = CHAIN.copy()
    moved[3] += 0.2
    expected = measure_lines(format_atoms(moved, NAMES)).residues[1:4]
    assert_angles(residues[residues.later_conformer], get_degrees(expected))
    assert residues.contexts[4, 0] == "THR"


@pytest.mark.parametrize("cell", [(20, 21, 22, 90, 90, 90), (20, 20, 20, 60, 60, 90)])
def test_a_chain_is_followed_across_periodic_boundaries(cell):
    box = np.array(gemmi.UnitCell(*cell).orth.mat.tolist()).T
    wrapped = (CHAIN @ np.linalg.inv(box) % 1) @ box
    header = "CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1".format(*cell)
    assert_angles(measure_lines([header, *format_atoms(wrapped, NAMES)]).residues, ANGLES[1:-1])


def test_a_chain_listed_out_of_order_is_linked():
    lines = format_atoms(CHAIN, NAMES)
    residues = measure_lines(lines[16:] + lines[:16]).residues
    assert_angles(residues[np.argsort(residues.resnum)], ANGLES[1:-1])


def test_modified_and_simulation_names_have_their_parents_types():
    names = ["ALA", "MSE", "HSD", "HIE", "CYX", "SEP", "XQZ", "DAL"]
    residues = measure_lines(format_atoms(CHAIN, names, occupancy=0, b=0)).residues
    assert residues.contexts[:, 0].tolist() == ["MET", "HIS", "HIS", "CYS", "SER", ""]
    assert residues.contexts[-1].tolist() == ["", "SER", ""] and not residues.partial.any()
    declared = ["MODRES 1ABC XQZ A    7  TYR  MODIFIED", *format_atoms(CHAIN, names)]
    assert measure_lines(declared).residues.contexts[-1, 0] == "TYR"


def test_d_amino_acids_are_reflected_and_cis_proline_is_told_apart():
    angles = [(-60, 140), (60, 40), (-60, 140), (-75, 160, 5), (-60, 150), (-60, 140)]
    names = ["ALA", "DAL", "ALA", "PRO", "PRO", "ALA"]
    residues = measure_lines(format_atoms(build_backbone(angles), names)).residues
    assert np.degrees(residues.angles[0]) == pytest.approx([-60, -40], abs=0.2)
    assert residues.contexts[2:].tolist() == [["CPR", "ALA", "PRO"], ["PRO", "PRO", "ALA"]]


def test_caps_give_the_end_residues_their_angles():
    lines = format_atoms(CHAIN, ["ACE", *NAMES[1:-1], "NME"])
    capped = [line.replace(" CA  ACE", " CH3 ACE") for line in lines[1:-3]]
    result = measure_lines(capped)
    assert_angles(result.residues, ANGLES[1:-1])
    assert result.non_amino_acid_count == 2 and not len(result.excluded["reason"])
    assert abs(result.residues.omega[0]) == pytest.approx(180, abs=0.3)


@pytest.mark.parametrize("segments", [("", ""), ("PROA", "PROB")])
def test_chains_without_ids_that_reuse_numbers_stay_apart(segments):
    helix_angles = [(-60, -45)] * 8
    lines = format_atoms(CHAIN, NAMES, chain=" ", segment=segments[0])
    lines += format_atoms(
        build_backbone(helix_angles) + 40,
        [*NAMES[:4], *["GLU"] * 4],
        chain=" ",
        segment=segments[1],
    )
    residues = measure_lines(lines).residues
    assert_angles(residues[residues.psi > 0], ANGLES[1:-1])
    assert_angles(residues[residues.psi < 0], helix_angles[1:-1])
    assert set(residues.chain) == set(segments)


@pytest.mark.parametrize("ending", ["ENDMDL", "END"])
def test_every_model_is_measured_and_the_first_is_fitted(ending, tmp_path):
    lines = []
    for number in (1, 2, 3):
        lines += [f"MODEL     {number:4}"] * (ending == "ENDMDL")
        lines += [*format_atoms(CHAIN, NAMES), ending]
    files = read_files([Input("x", write_lines(tmp_path / "x.pdb", lines))], Prepare(), 1)
    selected = prepare.select_residues(files, Prepare())
    assert len(selected.residues) == 6
    assert selected.excluded == {"not in the first model (`models`)": 12, "chain end": 6}
    assert prepare.select_residues(files, Prepare(models="all")).residues.model.tolist()[::6] == [
        1,
        2,
        3,
    ]


CONFIDENCE = np.array([50, 60, 65, 90, 95, 95, 90, 80.0])[:, None]
RISING, FALLING = CONFIDENCE + np.array([0, 0, 1, 3]), CONFIDENCE - np.array([0, 0, 1, 3])


@pytest.mark.parametrize(
    ("header", "column", "is_plddt"),
    [
        ("TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION", RISING, True),
        ("", CONFIDENCE, True),
        ("", FALLING / 100, True),
        ("", RISING, False),
        ("EXPDTA    X-RAY DIFFRACTION\nREMARK 200 STARTING MODEL: ALPHAFOLD", CONFIDENCE, False),
    ],
)
def test_plddt_is_not_filtered_as_a_b_factor(header, column, is_plddt, tmp_path):
    path = write_lines(tmp_path / "x.pdb", [header, *format_atoms(CHAIN, NAMES, b=column)])
    selected = prepare.select_residues(read_files([Input("x", path)], Prepare(), 1), Prepare())
    assert selected.residues.resnum.tolist() == ([4, 5, 6, 7] if is_plddt else [])


def test_loops_are_what_the_entrys_own_helices_are_not():
    path = STRUCTURES / "1A8O.pdb.gz"
    residues = measure(path, residues="loop")
    recorded = np.zeros(len(residues), bool)
    for helix in gemmi.read_structure(str(path)).helices:
        first, last = helix.start.res_id.seqid.num, helix.end.res_id.seqid.num
        recorded |= (first <= residues.resnum) & (residues.resnum <= last)
    assert residues.helix_or_strand.sum() > 30 and recorded[residues.helix_or_strand].mean() > 0.9
    assert not residues.helix_or_strand[:6].any()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "no atoms"),
        (["<html>Not found</html>"], "no atoms"),
        (format_atoms(CHAIN, NAMES)[1::4], "Cα atoms only"),
        (format_atoms(CHAIN, ["HOH"] * 8)[3::4], "no protein"),
        (format_atoms(CHAIN / 10, NAMES), "ångströms"),
        ([format_atoms(CHAIN, NAMES)[0][:40]], "cannot be parsed"),
        (["data_x", "loop_", "_atom_site.id", "_atom_site.Cartn_x", "1"], "cannot be parsed"),
    ],
)
def test_files_without_angles_are_refused_with_the_cause(lines, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_file(write_lines(tmp_path / "x.pdb", lines), Prepare())


def test_a_byte_order_mark_line_ends_and_pasted_spaces_change_nothing(tmp_path):
    text = "\r\n".join(format_atoms(CHAIN, NAMES)).replace(" A ", "\xa0A ")
    (tmp_path / "x.txt").write_bytes(text.encode("utf-8-sig"))
    assert_angles(measure(tmp_path / "x.txt"), ANGLES[1:-1])


def test_ids_are_fetched_once_and_failures_leave_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(structure_files, "get_cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    directory = tmp_path / "pub/pdb/data/structures/divided/mmCIF/gb"
    directory.mkdir(parents=True)
    entry = (STRUCTURES / "1GBT.cif.gz").read_bytes()
    (directory / "1gbt.cif.gz").write_bytes(entry)
    (directory / "2gbt.cif.gz").write_bytes(entry[:999])
    extended = tmp_path / "pub/wwpdb/pdb/data/entries/xy/pdb_1000axyz/structures"
    extended.mkdir(parents=True)
    (extended / "pdb_1000axyz.cif.gz").write_bytes(entry)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        fetch = partial(measure, pdb_server=f"http://127.0.0.1:{server.server_port}")
        try:
            assert len(fetch("1GBT")) == 221
            (directory / "1gbt.cif.gz").unlink()
            assert len(fetch("pdb_00001gbt")) == len(fetch("PDB_1000AXYZ")) == 221
            for missing in ("2gbt", "3gbt", "pdb_10001gbt"):
                with pytest.raises(InputError, match="did not supply"):
                    fetch(missing)
        finally:
            server.shutdown()
    assert {path.name for path in (tmp_path / "cache/pdb").iterdir()} == {
        "pdb_00001gbt.cif.gz",
        "pdb_1000axyz.cif.gz",
    }


def test_the_registry_table_ignores_ligands_with_backbone_atoms():
    ligand = format_atoms(CHAIN + 30, NAMES, first=101)
    lines = [
        *format_atoms(CHAIN, NAMES),
        "TER",
        *(line.replace("ATOM  ", "HETATM") for line in ligand),
    ]
    rows = proteins._build_rows("\n".join(lines).encode(), "A")
    assert [row[0] for row in rows] == list("234567")
