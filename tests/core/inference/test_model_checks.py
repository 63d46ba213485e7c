import numpy as np
import pytest
from scipy import signal

from bnp_core.families.gaussian import GaussianFamily
from bnp_core.families.student_t import StudentTFamily
from bnp_core.inference import model_checks

LABELS, BOUNDS = np.repeat([0, 5, 0, 2], 250), np.array([0, 400, 1000])


def list_failures(noise, family, bounds=BOUNDS, seed=0):
    data = 10.0 * LABELS[:, None] + noise
    data[::7, 0] = np.nan
    family, rng = family.adapt_to_data(data, bounds), np.random.default_rng(seed)
    checks = model_checks.run_model_checks(rng, family, data, [LABELS], bounds)
    assert ("autocorrelation" in checks) == (bounds is not None)
    return model_checks.list_failed_checks(checks)


def test_each_misspecification_fails_its_own_check():
    rng, shape, family = np.random.default_rng(0), (len(LABELS), 2), GaussianFamily()
    assert "tails" in list_failures(heavy := rng.standard_t(5, shape), family, None)
    assert list_failures(heavy, StudentTFamily(covariance="diagonal"), None) == []
    assert list_failures(rng.gamma(8, 0.3, shape), family) == ["skew"]
    correlated = signal.lfilter([1], [1, -0.3], rng.normal(size=shape), axis=0)
    assert list_failures(correlated, family) == ["autocorrelation"]


def test_well_specified_data_seldom_fail():
    noises = np.random.default_rng(1).normal(size=(20, len(LABELS), 2))
    failures = [list_failures(noise, GaussianFamily(), seed=i) for i, noise in enumerate(noises)]
    assert sum(map(bool, failures)) <= 2


def test_the_warning_gives_the_count_and_the_failed_checks():
    checks = {"tails": model_checks.ModelCheck(6.0, 0.0), "skew": model_checks.ModelCheck(0.0, 1.0)}
    with pytest.warns(model_checks.ModelCheckWarning, match=r"8 states.*failed: tails\."):
        model_checks.warn_of_failed_checks(checks, "8 states")
