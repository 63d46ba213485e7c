"""fit, apply, the exports, the baselines and the report, on part of the bundled data."""

import csv
import gzip
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from apps.ramachandran.peptides import DATA, SAVED, build_backbone, format_atoms, write_lines
from bnp_apps import load_model
from bnp_apps.common.io.inputs import Input
from bnp_apps.common.results import Outcome, Sources
from bnp_apps.ramachandran import baselines, export, metrics, prepare, report, verdicts
from bnp_apps.ramachandran.amino_acids import TRAITS
from bnp_apps.ramachandran.model import Model
from bnp_apps.ramachandran.pipeline import PIPELINE
from bnp_apps.ramachandran.read import measure
from bnp_apps.ramachandran.reference import load_reference
from bnp_apps.ramachandran.settings import Baselines, Finish, Prepare
from bnp_core.models.hdp_mixture import splines
from bnp_core.models.hdp_mixture.estimator import TorusHDPMixture
from harness.interfaces import assert_interfaces_agree, run_bnp

SHORT_RUN = ["burn_in=30", "sweeps=20", "thin=4", "extra_sweeps=0", "grid_points=72", "prior=none"]


def run_command(*arguments):
    return run_bnp("ramachandran", *arguments, "--threads", 1)


def read_rows(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ramachandran")
    for name, rows in (("train", 15_000), ("test", 4000)):
        with gzip.open(DATA / f"{name}.csv.gz", "rt") as stream:
            write_lines(directory / f"{name}.csv", stream.read().splitlines()[: rows + 1])
    settings = [part for setting in SHORT_RUN for part in ("--set", setting)]
    assert run_command("fit", directory / "train.csv", "--out", directory / "model", *settings) == 0
    return directory


@pytest.fixture(scope="module")
def model(directory):
    return Model.load(directory / "model")


def test_a_table_gets_a_score_for_each_row_in_order(directory, model, tmp_path):
    lines = ["res,left,right,phi,psi", "ALA,ALA,ALA,-63,-42", "GLY,,ALA,,10", "ALA,ALA,ALA,0,0"]
    lines += ["ALA,ALA,PRO,-63,-20", "=CMD(),ALA,ALA,-63,-42"]
    assert (
        run_command(
            "apply", directory / "model", write_lines(tmp_path / "x.csv", lines), "--out", tmp_path
        )
        == 0
    )
    rows = read_rows(tmp_path / "residues.csv")
    promised = "file,model,chain,resnum,icode,res,phi,psi,log_density,percentile,verdict"
    assert list(rows[0])[:11] == promised.split(",")
    assert [row["verdict"] for row in rows[:3]] == ["favoured", "", "outlier"]
    assert rows[3]["class"] == "pre-proline" and float(rows[3]["neighbour_percentile"]) < 10
    assert rows[4]["res"] == "'=CMD()" and rows[4]["verdict"] == "favoured"
    direct = model.maps.log_density(np.radians([[-63, -42]]), model.encode("a", "Ala", "ALA"))
    assert float(rows[0]["log_density"]) == pytest.approx(direct[0])


def test_structures_get_a_summary_and_a_plot_that_names_outliers(directory, tmp_path):
    angles = [(-63, -42), (-63, -42), (10, -130), (-63, -42), (-63, -42)]
    odd = write_lines(tmp_path / "<odd> & é.pdb", format_atoms(build_backbone(angles), ["LEU"] * 5))
    alphas = write_lines(
        tmp_path / "alphas.pdb", format_atoms(build_backbone(angles), ["LEU"] * 5)[1::4]
    )
    out = tmp_path / "out"
    assert (
        run_command("apply", directory / "model", odd, alphas, DATA / "structures", "--out", out)
        == 0
    )
    summary = read_rows(out / "summary.csv")
    assert [row["residues"] for row in summary] == ["3", "68", "221", "113"]
    assert summary[0]["outlier"] == "1" and float(summary[2]["percent_favoured"]) > 90
    assert len(read_rows(out / "left_out.csv")) == 8
    message = list(ElementTree.parse(out / "<odd> & é.svg").getroot().itertext())
    assert "A LEU 3" in message and any(text.startswith("<odd> & é.pdb") for text in message)
    assert run_command("apply", directory / "model", alphas, "--out", tmp_path / "none") == 2
    assert not (tmp_path / "none").exists()


def test_a_plot_has_room_for_many_outliers_at_one_point(directory, tmp_path):
    path = write_lines(
        tmp_path / "x.pdb", format_atoms(build_backbone([(20, -150)] * 60), ["ALA"] * 60)
    )
    assert run_command("apply", directory / "model", path, "--out", tmp_path) == 0
    assert (tmp_path / "x.svg").read_text("utf-8").count('class="name"') == 20


def test_percentiles_of_held_out_residues_are_calibrated(directory, model):
    scores = model.judge(measure(directory / "test.csv"), "fitted")
    for column in ("percentile", "neighbour_percentile"):
        for level in (2, 20, 50):
            assert 100 * np.mean(scores[column] < level) == pytest.approx(level, rel=0.4)


def test_classes_and_cut_offs_are_molprobitys():
    residue_names = np.array(["ALA", "GLY", "VAL", "VAL", "PRO", "CPR", "THR"])
    classes = verdicts.classify_residues(
        residue_names, np.array(["ALA", "PRO", "ALA", "PRO", "PRO", "PRO", ""])
    )
    assert classes.tolist() == [0, 1, 2, 3, 4, 5, 0]
    assigned = verdicts.assign_verdicts(np.array([0.07, 0.07, 0.15, 1.9, 2, 0.15, 0.04]), classes)
    assert [word[0] for word in assigned] == list("aoaafoo")


def test_a_sequence_gets_a_map_for_each_position(directory, model, tmp_path):
    path = write_lines(tmp_path / "s.fasta", [">one", "MAPX", ">two", "G"])
    assert run_command("apply", directory / "model", path, "--out", tmp_path) == 0
    rows, maps = read_rows(tmp_path / "s.positions.csv"), np.load(tmp_path / "s.maps.npz")
    assert [row["right"] for row in rows] == ["ALA", "PRO", "", "", ""]
    assert maps["probability"].sum(axis=(1, 2)) == pytest.approx(np.ones(5), abs=1e-5)
    expected = model.maps.compute_cell_probabilities(model.encode("ALA", "MET", "PRO"), 72)
    assert maps["probability"][1] == pytest.approx(expected[0], rel=1e-3)


def test_the_exports_hold_the_models_densities(directory, model, tmp_path):
    export.write_ndrd(model.maps, tmp_path / "ndrd.txt", ["CPR"])
    lines = [
        line.split() for line in (tmp_path / "ndrd.txt").read_text().splitlines() if line[0] != "#"
    ]
    assert len(lines) == 2 * 21 * 72 * 72 and lines[0][:5] == ["CPR", "left", "ALL", "-180", "-180"]
    selected = np.array([line[3:] for line in lines if line[1:3] == ["right", "GLY"]], float)
    angles, (probability, energy, cumulative) = np.radians(selected[:, :2]), selected[:, 2:].T
    assert energy == pytest.approx(-np.log(probability), abs=1e-4) and cumulative[-1] == 1
    assert cumulative == pytest.approx(probability.cumsum(), abs=1e-5)
    density = np.exp(model.maps.log_density(angles, model.encode("CPR", None, "GLY")))
    assert np.abs(probability - density * np.radians(5) ** 2).sum() < 0.03
    grids = np.load(directory / "model" / "maps.npz")
    index = list(grids["res"]).index("CPR"), list(grids["neighbour"]).index("GLY")
    assert grids["right"][index].ravel() == pytest.approx(probability, rel=1e-3)


def test_the_report_compares_with_every_baseline(directory, model):
    inputs = [Input("train", directory / "train.csv")]
    test = [Input("test", directory / "test.csv"), Input("1A8O", DATA / "structures/1A8O.pdb.gz")]
    data, sources = (
        prepare.prepare_residues(inputs, Prepare(prior="none"), 1),
        Sources(inputs, test, []),
    )
    assert (
        run_command(
            "apply", directory / "model", *(file.path for file in test), "--out", directory / "test"
        )
        == 0
    )
    comparison = baselines.run_baselines(data, sources, Baselines(), 1)
    outcome = Outcome(sources, [data], model, [comparison], directory / "model", directory / "test")
    content = report.build_report(outcome, Finish(prior="none"))
    means = content.metrics["mean_log_density"]
    assert max(means, key=means.get) == metrics.BOTH and "better" in content.answer
    assert len(means) == 10 and min(means.values()) > -1.5
    alone = replace(outcome, sources=Sources(inputs, [], []), baselines=[None])
    assert len(report.build_report(alone, Finish()).sections) == 2 < len(content.sections)


def test_the_baselines_are_densities(directory):
    data = prepare.prepare_residues(
        [Input("test", directory / "test.csv")], Prepare(prior="none"), 1
    )
    axis = splines.get_grid_axis(180) + 0.01
    angles = np.column_stack([np.repeat(axis, 180), np.tile(axis, 180)])
    codes = np.tile(data.observations.codes[5], (len(angles), 1))
    everywhere = replace(data.observations, angles=angles, codes=codes)
    for name, scored in baselines.score_baselines(data, everywhere, 0).items():
        assert np.exp(scored.log_densities).mean() * 4 * np.pi**2 == pytest.approx(1, abs=0.01), (
            name
        )


def test_the_pipeline_and_the_estimator_have_the_same_defaults():
    settings, parameters = PIPELINE.resolve_settings({}, DATA, ""), TorusHDPMixture().get_params()
    shared = settings.keys() & parameters.keys() - {"prior"}
    assert len(shared) == 9 and all(settings[key] == parameters[key] for key in shared)


def test_the_interfaces_agree(tmp_path):
    path = DATA / "structures/1A8O.pdb.gz"
    residues = measure(path)
    settings = {"burn_in": 3, "sweeps": 4, "extra_sweeps": 0, "grid_points": 36}
    estimator = TorusHDPMixture(TRAITS, random_state=0, prior=load_reference().maps, **settings)
    estimator.fit(residues.angles, residues.contexts)
    selection = {"max_b_factor": None, "keep_partial": True}
    assert_interfaces_agree("ramachandran", [path], estimator, tmp_path, **settings, **selection)
    expected = estimator.score(residues.angles, residues.contexts)
    assert load_model(tmp_path / "fit").score(residues.angles, residues.contexts) == expected
    assert run_command("apply", tmp_path / "estimator", path, "--out", tmp_path / "applied") == 0
    assert load_model(SAVED).predict([["ALA", "ALA", "ALA"]])[0] == pytest.approx(
        [-1.1, -0.7], abs=0.2
    )


def test_standard_errors_count_structures_not_residues():
    differences = np.array([1.0, 2.0, 6.0])
    expected = (3, differences.std(ddof=1) / 3**0.5)
    assert metrics.compute_paired_gain(
        differences.repeat(50), np.arange(3).repeat(50)
    ) == pytest.approx(expected)


def test_the_saved_model_still_opens(tmp_path):
    lines = ["res,left,right,phi,psi", "ALA,ALA,GLY,-63,-42", "GLY,ALA,TRP,80,10", "TRP,,,0,0"]
    fitted = "--set", "contours=fitted"
    assert (
        run_command(
            "apply", SAVED, write_lines(tmp_path / "x.csv", lines), "--out", tmp_path, *fitted
        )
        == 0
    )
    rows = read_rows(tmp_path / "residues.csv")
    scores = [float(row[key]) for key in ("log_density", "percentile") for row in rows]
    assert scores == pytest.approx([1.584, -0.413, -6.297, 83.045, 82.988, 0], abs=2e-3)
    assert [row["verdict"] for row in rows] == ["favoured", "favoured", "outlier"]


def test_every_record_has_a_row_with_its_line_and_identifier(tmp_path):
    lines = ["id,res,left,right,phi,psi", "a,ALA,ALA,ALA,-63,-42", ",,,,,", "c,GLY,A,A,80,10"]
    inputs = write_lines(tmp_path / "x.csv", lines), DATA / "structures/1A8O.pdb.gz"
    assert run_command("apply", SAVED, *inputs, "--out", tmp_path / "out") == 0
    rows = read_rows(tmp_path / "out/residues.csv")[:4]
    expected = [("2", "a", "-63"), ("3", "", ""), ("4", "c", "80")]
    assert [(row["line"], row["id"], row["phi"]) for row in rows[:3]] == expected
    assert rows[1]["file"] == "x.csv" and rows[3]["line"] == rows[3]["id"] == ""
