import contextlib
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, homogeneity_score

from bnp_apps import load_model, save_model
from bnp_core import HDPGaussianMixture, HDPMixture, InfiniteGaussianMixture, InfiniteMixture
from bnp_core.families.poisson import PoissonFamily
from harness.interfaces import ROOT, SAVED_MODELS, assert_interfaces_agree, run_bnp

PENGUINS = ROOT / "data/mixture/penguins.train.csv"
SHORT_SCHEDULE = {"chains": 1, "burn_in": 2, "sweeps": 8, "extra_sweeps": 0}


def simulate_table(row_count):
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [9, 0], [0, 9]])[rng.integers(3, size=row_count)]
    return pd.DataFrame(rng.normal(centres).round(3), columns=["x", "y"])


def test_fit_selects_the_measurements_and_apply_agrees_with_it(tmp_path, capsys):
    fit, applied = tmp_path / "fit", tmp_path / "applied"
    assert run_bnp("mixture", "fit", PENGUINS, "--out", fit, sweeps=15, co_cluster=[1, 2, 150]) == 0
    assert "species, island, sex, year: categorical" in capsys.readouterr().err
    assert run_bnp("mixture", "apply", fit, PENGUINS, "--out", applied) == 0
    rows = pd.read_csv(fit / "penguins.train.rows.csv")
    assert rows.equals(pd.read_csv(applied / "penguins.train.rows.csv"))
    assert homogeneity_score(pd.read_csv(PENGUINS).species, rows.cluster) > 0.9
    assert rows.cluster.nunique() <= 7 and rows.groupby("component").cluster.nunique().max() == 1
    assert pd.read_csv(fit / "co_clustering.csv")["1"].round().tolist() == [1, 1, 0]


def test_the_format_1_model_opens(tmp_path):
    assert run_bnp("mixture", "apply", SAVED_MODELS / "mixture", PENGUINS, "--out", tmp_path) == 0
    rows, table = pd.read_csv(tmp_path / "penguins.train.rows.csv"), pd.read_csv(PENGUINS)
    assert adjusted_rand_score(table.species, rows.cluster) > 0.8
    assert rows.log_density.mean() == pytest.approx(-14.9, abs=0.2)
    estimator = load_model(SAVED_MODELS / "mixture")
    assert estimator.predict(table[estimator.feature_names_in_]).tolist() == rows.cluster.tolist()


def test_the_estimator_the_command_and_the_workflow_agree(tmp_path):
    table, schedule = simulate_table(60), {"burn_in": 2, "sweeps": 4, "extra_sweeps": 4}
    table["side"] = np.where(table.x > 4, "east", "west")
    table.to_csv(tmp_path / "t.csv", index=False)
    estimator = InfiniteMixture(**schedule, random_state=3).fit(table)
    assert_interfaces_agree(
        "mixture", [tmp_path / "t.csv"], estimator, tmp_path, **schedule, seed=3
    )


@pytest.mark.parametrize(
    "estimator",
    [
        InfiniteGaussianMixture("finite", "diagonal", 4),
        *map(InfiniteMixture, ["student_t", "poisson", "negative_binomial", "categorical"]),
        InfiniteGaussianMixture(covariance="low_rank"),
        HDPGaussianMixture(),
        HDPMixture("poisson"),
    ],
)
def test_a_saved_estimator_loads_and_applies(tmp_path, estimator):
    table = (simulate_table(60) + 5).round()
    groups = [np.tile(["a", "b"], 30)] if isinstance(estimator, HDPMixture) else []
    estimator.set_params(**SHORT_SCHEDULE, random_state=0).fit(table, *groups)
    save_model(estimator, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert type(loaded) is type(estimator)
    np.testing.assert_allclose(
        loaded.score_samples(table, *groups), estimator.score_samples(table, *groups)
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    output = tmp_path / "output"
    assert run_bnp("mixture", "apply", tmp_path / "model", tmp_path / "t.csv", "--out", output) == 0
    assert pd.read_csv(output / "t.rows.csv").cluster.tolist() == estimator.predict(table).tolist()


def test_saving_a_user_defined_family_names_the_alternative(tmp_path):
    @dataclass(frozen=True)
    class CustomFamily(PoissonFamily):
        pass

    estimator = InfiniteMixture(CustomFamily(), **SHORT_SCHEDULE).fit([[1], [2], [9]])
    with pytest.raises(TypeError, match=r"CustomFamily.*pickle"):
        save_model(estimator, tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\nann\nbo\n", "no column can be modelled"),
        ("x,y\n1,2\n", "x (constant)"),
        ("x,y\n1,2\n2,inf\n3,1\n", "line 3"),
        ("x,y\n1,2\n2,oops\n3,1\n", "'oops'"),
        ("x,y\n1,2\n2,1e200\n3,1\n", "magnitudes must be within"),
    ],
)
def test_invalid_tables_are_rejected_with_the_cause(tmp_path, capsys, text, message):
    (tmp_path / "t.csv").write_text(text)
    assert run_bnp("mixture", "fit", tmp_path / "t.csv", "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err


def test_identifiers_are_excluded_and_a_missing_value_code_is_rejected(tmp_path, capsys):
    table = simulate_table(40)
    table["bird"] = np.random.default_rng(0).permutation(43)[:40]
    table["SampleID"] = 7 * table.index**2
    table.loc[[5, 9, 20], "y"] = 999999
    table.to_csv(tmp_path / "t.csv", index=False)
    assert run_bnp("mixture", "fit", tmp_path / "t.csv", "--out", tmp_path / "out") == 2
    stderr = capsys.readouterr().err
    assert (
        "bird (identifier" in stderr
        and "SampleID (identifier" in stderr
        and "line 7: y is 999999" in stderr
    )


def test_every_record_has_an_output_row_with_its_line_and_identifier(tmp_path):
    table = simulate_table(40).rename(columns={"x": 2019, "y": 2020})
    table["class"] = np.where(table[2019] > 4, "east", np.where(table[2020] > 4, "north", "origin"))
    table.loc[::7, "class"] = "NA"
    table["id"] = [f"s{index}" for index in range(40)]
    lines = table.to_csv(index=False, sep=";", decimal=",").splitlines()
    (tmp_path / "t.csv").write_text("\n".join([*lines[:3], ";;;", *lines[3:]]))
    settings = {"columns": [2019, 2020], "label_column": "class", **SHORT_SCHEDULE}
    metrics = run_experiment(tmp_path, "t.csv", settings)
    rows = pd.read_csv(tmp_path / "results/mixture/t/t.rows.csv")
    assert rows.line.tolist() == list(range(2, 43))
    assert rows.id.dropna().tolist() == table.id.tolist()
    assert rows.cluster.isna().tolist() == [index == 2 for index in range(41)]
    assert metrics["scores"]["ours"]["adjusted Rand index"] == 1


def run_experiment(directory, file_name, settings):
    configuration = {"mixture": {"t": {"inputs": [file_name], **settings}}}
    (directory / "bnp.yaml").write_text(json.dumps(configuration))
    with contextlib.chdir(directory):
        assert run_bnp("run", "bnp.yaml", "--cores", 1) == 0
    return json.loads((directory / "results/mixture/t/metrics.json").read_bytes())


def test_a_value_outside_the_family_is_an_input_error(tmp_path, capsys):
    simulate_table(30).to_csv(tmp_path / "t.csv", index=False)
    assert (
        run_bnp("mixture", "fit", tmp_path / "t.csv", "--out", tmp_path / "o", family="poisson")
        == 2
    )
    assert "another `family`" in capsys.readouterr().err


def test_the_format_2_model_opens(tmp_path):
    saved = SAVED_MODELS / "mixture-format2"
    assert run_bnp("mixture", "apply", saved, PENGUINS, "--out", tmp_path) == 0
    rows, table = pd.read_csv(tmp_path / "penguins.train.rows.csv"), pd.read_csv(PENGUINS)
    assert homogeneity_score(table.species, rows.cluster) > 0.8
    estimator = load_model(saved)
    assert estimator.predict(table[estimator.feature_names_in_]).tolist() == rows.cluster.tolist()
