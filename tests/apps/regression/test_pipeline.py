"""`bnp regression`, its date columns and its saved model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bnp_apps import load_model, save_model
from bnp_apps.common.io.dates import is_date_column
from bnp_apps.common.io.tables import parse_table
from bnp_apps.common.messages import InputError
from bnp_apps.regression.read import read_values
from bnp_core.models.gaussian_process.estimator import BayesianGPRegressor
from bnp_core.models.gaussian_process.kernels import parse_kernel
from harness.interfaces import SAVED_MODELS, assert_interfaces_agree, run_bnp

SHORT = {"burn_in": 0, "sweeps": 4, "extra_sweeps": 0}


@pytest.mark.parametrize(
    ("cell", "date_format"),
    [
        ("2001-07-02", None),
        ("20010702", None),
        ("2001/7/2", None),
        ("2 Jul 2001", None),
        ("2001-07-02T00:00Z", None),
        ("02.07.2001", "%d.%m.%Y"),
    ],
)
def test_dates_become_years(cell, date_format):
    table = parse_table(f"day,y\n{cell},1\n", Path("t.csv"))
    assert is_date_column(table, "day", date_format) and not is_date_column(table, "y", date_format)
    assert read_values(table, ["day"], ["day"], date_format)[0, 0] == pytest.approx(
        2001.5, abs=0.002
    )


def test_an_ambiguous_date_is_refused():
    table = parse_table("day,y\n01/02/2024,1\n", Path("t.csv"))
    assert is_date_column(table, "day", None)
    with pytest.raises(InputError, match=r"line 2.*date_format"):
        read_values(table, ["day"], ["day"], None)


def test_the_saved_model_opens(tmp_path, capsys):
    (tmp_path / "new.csv").write_text("note,Month\na,2005-04\nb,\n")
    saved = SAVED_MODELS / "regression"
    assert run_bnp("regression", "apply", saved, tmp_path / "new.csv", "--out", tmp_path) == 0
    output = pd.read_csv(tmp_path / "new.predictions.csv")
    assert list(output)[:4] == ["mean", "lower", "upper", "line"]
    assert output.line.tolist() == [2, 3] and output.note.tolist() == ["a", "b"]
    assert "line 3" in capsys.readouterr().err
    (mean, lower, upper), blank = output.iloc[:, :3].to_numpy()
    assert lower < mean < upper < lower + 1 and np.isnan(blank).all()
    assert mean == pytest.approx(0.05 * 63 + 1, abs=0.25)
    frame = pd.DataFrame({"note": ["a"], "month": ["2005-04"]})
    assert load_model(saved).predict(frame) == pytest.approx([mean], abs=1e-4)


@pytest.fixture
def frame(tmp_path):
    inputs = np.random.default_rng(0).integers(20, size=(30, 2))
    frame = pd.DataFrame({"a": inputs[:, 0], "b": inputs[:, 1], "y": inputs.prod(axis=1) / 4})
    frame.to_csv(tmp_path / "train.csv", index=False)
    return frame


def test_the_interfaces_agree(frame, tmp_path):
    estimator = BayesianGPRegressor(**SHORT, random_state=0).fit(frame[["a", "b"]], frame.y)
    assert_interfaces_agree("regression", [tmp_path / "train.csv"], estimator, tmp_path, **SHORT)
    with pytest.raises(ValueError, match="feature names"):
        estimator.predict(frame[["b", "a"]])


def test_a_kernel_object_and_unnamed_columns_survive_saving(frame, tmp_path):
    kernel = parse_kernel("0.123456789 * RBF([1, 2], 'fixed') + Matern(3, nu=1e999) ** 2")
    inputs = frame[["a", "b"]].to_numpy()
    estimator = BayesianGPRegressor(kernel, **SHORT).fit(inputs, frame.y.to_numpy())
    save_model(estimator, tmp_path / "model")
    assert load_model(tmp_path / "model").predict(inputs) == pytest.approx(
        estimator.predict(inputs)
    )


def fit_table(frame, directory, suffix="csv", **settings):
    path = directory / f"table.{suffix}"
    getattr(frame, f"to_{suffix}")(path, index=False)
    return run_bnp(
        "regression", "fit", path, "--out", directory / "model", "--threads", 1, **SHORT, **settings
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_identifiers_are_named_and_a_mostly_missing_target_is_kept(frame, tmp_path, capsys, suffix):
    frame.insert(0, "year", range(1990, 2020))
    frame["customer_number"] = np.arange(30) * 7 + 1000
    frame.loc[:23, "y"] = None
    assert fit_table(frame, tmp_path, suffix) == 0
    estimator = load_model(tmp_path / "model")
    assert list(estimator.feature_names_in_) == ["year", "a", "b"]
    assert estimator.target_name_ == "y" and len(estimator.targets_) == 6
    assert "customer_number (identifier)" in capsys.readouterr().err


@pytest.mark.parametrize("code", ["-999", "?"])
def test_a_missing_value_code_must_be_declared(frame, tmp_path, capsys, code):
    frame["y"] = [code, code, *frame.y[2:]]
    assert fit_table(frame, tmp_path) == 2
    assert "missing_values" in capsys.readouterr().err
    assert fit_table(frame, tmp_path, missing_values=[code]) == 0
    assert len(load_model(tmp_path / "model").targets_) == 28
