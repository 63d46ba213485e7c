"""Validation against the built-in reference: verdicts, summaries, pages and energies."""

import csv
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import ndimage

from apps.ramachandran.peptides import DATA, build_backbone, format_atoms, write_lines
from bnp_apps.ramachandran import rama_z
from bnp_apps.ramachandran.model import Model
from bnp_apps.ramachandran.read import measure
from bnp_apps.ramachandran.reference import PATH, load_reference
from harness.interfaces import ROOT, run_bnp

HELIX, OUTLIER = (-63, -42), (20, -150)
SVG = "{http://www.w3.org/2000/svg}"


def apply_model(directory, *inputs, model="builtin:reference", **settings):
    assert run_bnp("ramachandran", "apply", model, *inputs, "--out", directory, **settings) == 0
    return {
        path.stem: list(csv.DictReader(path.read_text("utf-8").splitlines()))
        for path in directory.glob("*.csv")
    }


def format_peptide(angles, **options):
    return format_atoms(build_backbone(angles), ["ALA"] * len(angles), **options)


def test_the_reference_is_small_normalised_and_calibrated():
    reference, residues = load_reference(), measure(DATA / "test.csv.gz")[::10]
    maps, codes = reference.maps, reference.maps.encode(residues.contexts)
    assert PATH.stat().st_size < 5e6
    integrals = np.exp(maps.evaluate_grid(codes[:20], 250, 0.3)).mean(axis=(1, 2)) * 4 * np.pi**2
    assert integrals == pytest.approx(1, abs=1e-3)
    scores = Model.load("builtin:reference").judge(residues)
    assert 0.96 < np.mean(scores["verdict"] == "favoured") < 0.99
    exact = maps.compute_percentiles(residues.angles, codes)
    assert np.abs(scores["neighbour_percentile"] - exact).mean() < 0.5
    assert np.mean((scores["neighbour_percentile"] < 2) == (exact < 2)) > 0.998


def test_one_structure_loads_no_compiler_or_table_reader(tmp_path):
    arguments = ["ramachandran", "apply", "builtin:reference", str(DATA / "structures/1A8O.pdb.gz")]
    code = (
        f"import sys; from bnp_apps.cli import main; main({[*arguments, '--out', str(tmp_path)]})"
    )
    code += "; sys.exit(bool({'numba', 'pyarrow', 'scipy', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert (tmp_path / "1A8O.html").is_file()


def test_a_model_fitted_to_a_poor_structure_still_finds_its_outliers(tmp_path):
    path = write_lines(tmp_path / "poor.pdb", format_peptide([HELIX, HELIX, OUTLIER] * 14))
    model, settings = tmp_path / "model", {"burn_in": 20, "sweeps": 8, "extra_sweeps": 0}
    assert run_bnp("ramachandran", "fit", path, "--out", model, grid_points=72, **settings) == 0
    assert apply_model(tmp_path / "a", path, model=model)["summary"][0]["outlier"] == "13"
    fitted = apply_model(tmp_path / "b", path, model=model, contours="fitted")
    assert fitted["summary"][0]["outlier"] == "0"
    # The prior supplies the types and the regions that the structure lacks.
    residues = measure(DATA / "structures/1GBT.cif.gz")
    actual, expected = (
        Model.load(source).judge(residues)["log_density"].mean()
        for source in (model, "builtin:reference")
    )
    assert expected - 1 < actual < expected


def test_an_outlier_in_a_later_alternate_location_is_counted(tmp_path):
    lines = format_peptide([HELIX] * 5, altloc="A", occupancy=0.3)
    lines += format_peptide([HELIX, HELIX, OUTLIER, HELIX, HELIX], altloc="B", occupancy=0.7)
    tables = apply_model(tmp_path / "out", write_lines(tmp_path / "x.pdb", lines))
    outliers = [row for row in tables["residues"] if row["verdict"] == "outlier"]
    assert [(row["resnum"], row["altloc"]) for row in outliers] == [("3", "B")]
    assert [tables["summary"][0][key] for key in ("residues", "outlier")] == ["3", "1"]


def test_peptides_plddt_and_chains_are_reported(tmp_path):
    angles = [HELIX, HELIX, (*HELIX, 10), (*HELIX, 120), OUTLIER, (*HELIX, -20)]
    lines = ["TITLE     ALPHAFOLD", *format_peptide(angles, b=np.arange(30, 36)[:, None])]
    lines += format_atoms(build_backbone([HELIX] * 4) + 50, ["GLY"] * 4, chain="<", b=90)
    tables = apply_model(tmp_path / "out", write_lines(tmp_path / "<b>.pdb", lines))
    rows = [(row["peptide"], row["plddt"]) for row in tables["residues"][:4]]
    assert rows == [("trans", "31"), ("cis", "32"), ("twisted", "33"), ("trans", "34")]
    assert tables["left_out"][1]["peptide"] == "cis"
    keys = "chain", "residues", "outlier", "cis_non_proline", "twisted"
    assert [[row[key] for key in keys] for row in tables["chains"]] == [
        list("A4111"),
        list("<2000"),
    ]
    page = (tmp_path / "out/<b>.html").read_text("utf-8")
    assert "<b>" not in page and "<title>&lt; GLY 2</title>" in page
    assert re.search("<td>A ALA 5</td>.*>34.0<", page)


def test_rama_z_is_near_zero_for_good_structures_and_falls_with_noise(tmp_path):
    summary = apply_model(tmp_path / "a", DATA / "structures", max_pages=1)["summary"]
    assert len(list(tmp_path.glob("a/*.html"))) == 1 < len(list(tmp_path.glob("a/*.svg")))
    assert all(0.3 < float(row["rama_z_error"]) < 1.5 for row in summary)
    chains = apply_model(tmp_path / "b", DATA / "test.csv.gz")["chains"]
    values = np.array([row["rama_z"] for row in chains], float)
    assert abs(np.median(values)) < 0.7 and 0.7 < values.std() < 2
    residues, rng = measure(DATA / "structures/4CUP.cif.gz"), np.random.default_rng(0)
    angles = np.degrees(residues.angles) + rng.normal(0, 15, (len(residues), 2))
    lines = format_atoms(build_backbone(angles), residues.res)
    (noisy,) = apply_model(tmp_path / "c", write_lines(tmp_path / "x.pdb", lines))["summary"]
    assert float(noisy["rama_z"]) < min(-4, float(summary[2]["rama_z"]) - 2)


def test_secondary_structure_needs_an_unbroken_run(tmp_path):
    angles = [HELIX] * 5 + [(-120, 130)] * 4 + [HELIX] * 6
    residues = measure(write_lines(tmp_path / "x.pdb", format_peptide(angles)))
    residues = residues[residues.resnum != 12]
    tables = rama_z.assign_tables(residues, np.zeros(12), rama_z.find_consecutive(residues))
    expected = np.repeat([rama_z.HELIX, rama_z.STRAND, rama_z.LOOP], 4)
    assert np.array_equal(tables // rama_z.TABLES_PER_STATE, expected)


def test_labels_cover_no_point(tmp_path):
    angles = np.random.default_rng(0).normal([40, -100], 25, (60, 2))
    apply_model(tmp_path, write_lines(tmp_path / "x.pdb", format_peptide(angles)))
    panel = ElementTree.parse(tmp_path / "x.svg").getroot().find(f"{SVG}g")
    x, y = np.array(
        [[point.get("cx"), point.get("cy")] for point in panel.iter(f"{SVG}circle")], float
    ).T
    labels = [text for text in panel.iter(f"{SVG}text") if text.get("class") == "name"]
    assert len(labels) == 20
    for label in labels:
        left, baseline = float(label.get("x")), float(label.get("y"))
        is_beside = (x > left - 4) & (x < left + 7.3 * len(label.text) + 4)
        assert not (is_beside & (y > baseline - 14) & (y < baseline + 5)).any()


@pytest.mark.parametrize("name", ["ALA", "GLY", "PRO", "VAL"])
def test_the_energy_slopes_towards_the_populated_regions(name):
    model = Model.load("builtin:reference")
    energy = -model.maps.evaluate_grid(model.encode(name, "ALA", "ALA"), 72)[0]
    assert np.mean(energy > energy.max() - 1) < 0.05
    minima = energy[energy == ndimage.minimum_filter(energy, 3, mode="wrap")]
    assert minima.max() < 11


def test_the_documented_openmm_example_has_the_models_energy(tmp_path, monkeypatch):
    openmm = pytest.importorskip("openmm")
    angles = [HELIX, (-65, -40), (80, 10), (-120, 135), (-150, 160), HELIX]
    names = ["ALA", "VAL", "GLY", "SER", "ALA", "ALA"]
    path = write_lines(tmp_path / "peptide.pdb", format_atoms(build_backbone(angles), names))
    apply_model(tmp_path / "energies", write_lines(tmp_path / "peptide.fasta", [">p", "AVGSAA"]))
    page = (ROOT / "docs/ramachandran.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    example = {}
    exec(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], example)
    system = openmm.System()
    for _ in example["pdb"].positions:
        system.addParticle(12)
    system.addForce(example["force"])
    platform = openmm.Platform.getPlatformByName("Reference")
    context = openmm.Context(system, openmm.VerletIntegrator(0.001), platform)
    context.setPositions(example["pdb"].positions)
    actual = context.getState(getEnergy=True).getPotentialEnergy()._value
    residues, maps = measure(path), load_reference().maps
    codes = maps.encode(residues.contexts)
    nats = maps.evaluate_grid(codes, 72).max(axis=(1, 2)) - maps.log_density(residues.angles, codes)
    assert actual == pytest.approx(2.4943 * nats.sum(), abs=0.1) and actual > 5
