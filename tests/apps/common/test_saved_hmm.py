import numpy as np
import pandas as pd
import pytest

from bnp_apps import load_model, save_model
from bnp_core import StickyHDPHMM
from bnp_core.families.offsets import OffsetFamily
from bnp_core.families.student_t import StudentTFamily
from bnp_core.models.hdp_hmm.correlated_noise import CorrelatedNoiseFamily
from harness.interfaces import SAVED_MODELS, run_bnp

RATES = np.repeat([[1, 9], [9, 1]], 30, axis=0)
FRAME = pd.DataFrame(np.random.default_rng(0).poisson(RATES), columns=["a", "b"])
QUICK = {"chains": 1, "burn_in": 1, "sweeps": 2, "thin": 1, "random_state": 0}


@pytest.mark.parametrize(
    "emissions",
    [
        *("auto", "student_t", "autoregressive", "negative_binomial", "categorical"),
        CorrelatedNoiseFamily(StudentTFamily(), np.array([0.3, 0.1])),
        OffsetFamily(np.ones(1), np.zeros(1, int)),
    ],
)
def test_a_saved_hmm_gives_the_same_results(tmp_path, emissions):
    model = StickyHDPHMM(emissions, sticky=(20.0, 1.0), **QUICK).fit([FRAME, FRAME[:9]])
    save_model(model, tmp_path)
    loaded = load_model(tmp_path)
    assert np.array_equal(loaded.score_samples(FRAME), model.score_samples(FRAME))
    assert np.array_equal(loaded.forecast(FRAME).upper, model.forecast(FRAME).upper)
    assert np.array_equal(loaded.labels_[1], model.labels_[1])
    assert (loaded.emissions_, loaded.model_checks_) == (model.emissions_, model.model_checks_)
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(FRAME[["b", "a"]])
    assert np.array_equal(loaded.fit([FRAME, FRAME[:9]]).labels_[0], model.labels_[0])


def test_the_format_1_model_opens_in_python_only(tmp_path, capsys):
    assert load_model(SAVED_MODELS / "hmm").decode(FRAME).tolist() == [0] * 30 + [1] * 30
    FRAME.to_csv(path := tmp_path / "t.csv", index=False)
    assert run_bnp("mixture", "apply", SAVED_MODELS / "hmm", path, "--out", tmp_path) == 2
    assert "load_model" in capsys.readouterr().err
