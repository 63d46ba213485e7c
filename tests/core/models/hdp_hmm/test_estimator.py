import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from bnp_core.families.offsets import OffsetFamily, OffsetStatistics
from bnp_core.inference.consensus import compute_hamming_distance
from bnp_core.inference.model_checks import ModelCheckWarning
from bnp_core.models.hdp_hmm.estimator import StickyHDPHMM

QUICK = {"chains": 1, "burn_in": 20, "sweeps": 30, "thin": 3, "random_state": 0}
STATES = np.repeat([0, 1, 2, 1, 0, 2], 60)


def simulate_sequence(family, rng):
    if family == "categorical":
        return 2 * STATES + rng.integers(2, size=len(STATES))
    values = rng.normal(size=(len(STATES), 2))
    if family == "gaussian":
        return values + 6 * STATES[:, None]
    for step in range(1, len(STATES)):
        values[step] *= [1, 1, 6][STATES[step]]
        values[step] += [0.9, -0.9, 0][STATES[step]] * values[step - 1]
    return values


@pytest.mark.parametrize("family", ["gaussian", "categorical", "autoregressive"])
def test_each_family_finds_the_states_and_labels_new_data(family):
    rng = np.random.default_rng(0)
    model = StickyHDPHMM(family, **QUICK).fit(
        [simulate_sequence(family, rng), simulate_sequence(family, rng)]
    )
    assert compute_hamming_distance(model.labels_[0], STATES) < 0.05
    new_sequence = simulate_sequence(family, rng)
    assert np.mean(model.predict(new_sequence) == model.labels_[0]) > 0.9
    assert model.predict_proba(new_sequence).sum(axis=1).max() < 1 + 1e-9
    assert model.score(new_sequence) > model.score(rng.permutation(new_sequence))


def test_scores_are_densities_in_the_data_s_own_units():
    values = np.random.default_rng(0).normal(1e6, 300, 1000)
    model = StickyHDPHMM(**QUICK).fit(values)
    assert model.state_count_probabilities_.argmax() == model.n_states_ == 1
    assert model.score(values) == pytest.approx(
        stats.norm(1e6, 300).logpdf(values).mean(), abs=0.02
    )


def test_the_truncation_grows_when_it_binds():
    states = np.repeat(np.arange(7), 40)
    values = 10 * states + np.random.default_rng(0).normal(size=len(states))
    assert StickyHDPHMM("gaussian", truncation=2, **QUICK).fit(values).n_states_ == 7
    assert StickyHDPHMM("gaussian", max_states=3, **QUICK).fit(values).n_states_ == 3


def test_one_seed_gives_one_result_at_any_thread_count():
    values = simulate_sequence("gaussian", np.random.default_rng(0))
    model = StickyHDPHMM(burn_in=5, sweeps=5, random_state=3)
    first, second = clone(model).fit(values), model.set_params(threads=2).fit(values)
    assert np.array_equal(first.score_samples(values), second.score_samples(values))


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, [], "0 sample"),
        ({}, [1.0, np.inf], "infinity"),
        ({}, [np.nan] * 3, "all NaN"),
        ({}, np.full((9, 2), 0.5), "constant"),
        ({"emissions": "gaussian"}, np.ones((9, 2)), "constant"),
        ({}, [np.eye(2), np.eye(3)], "expecting 2 features"),
        ({"emissions": "categorical"}, [0.5, 1], "whole numbers"),
        ({"emissions": "laplace"}, [0, 1], "emissions"),
        ({"truncation": 0}, [0, 1], "truncation"),
    ],
)
def test_bad_arguments_are_rejected(options, data, message):
    with pytest.raises(ValueError, match=message):
        StickyHDPHMM(**options).fit(data)


def test_reordered_columns_are_rejected():
    frame = pd.DataFrame(
        simulate_sequence("gaussian", np.random.default_rng(0)), columns=["a", "b"]
    )
    model = StickyHDPHMM(chains=1, burn_in=2, sweeps=1).fit([frame, frame])
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match="feature names"):
        model.fit([frame, frame[["b", "a"]]])


@parametrize_with_checks(
    [StickyHDPHMM(chains=1, burn_in=2, sweeps=2, truncation=3, max_states=3)],
    expected_failed_checks=lambda estimator: {
        "check_methods_sample_order_invariance": "steps are not exchangeable",
        "check_methods_subset_invariance": "steps are not independent",
        "check_fit1d": "a one-dimensional array is a sequence of one channel",
        "check_fit2d_predict1d": "a one-dimensional array is a sequence of one channel",
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


LONG_STATES = np.tile(STATES, 5)
NOISES = {
    "gaussian": lambda rng, size: rng.normal(size=size),
    "student_t": lambda rng, size: rng.standard_t(3, size) / 2,
    "correlated_student_t": lambda rng, size: signal.lfilter(
        [0.7], [1, -0.7], rng.normal(size=size)
    ),
}


def simulate_noisy_sequence(noise):
    return 6 * LONG_STATES + NOISES[noise](np.random.default_rng(0), len(LONG_STATES))


@pytest.mark.parametrize("noise", NOISES)
def test_the_default_finds_the_family_and_the_count_despite_missing_steps(noise):
    values = simulate_noisy_sequence(noise)
    values[[0, 100, 101, 320]] = np.nan
    model = StickyHDPHMM(**QUICK).fit(values)
    assert (model.emissions_, model.n_states_) == (noise, 3)
    assert all(check.passed for check in model.model_checks_.values())
    assert compute_hamming_distance(model.decode(values), LONG_STATES) < 0.01
    assert np.allclose(model.state_parameters_["means"][:, 0], [0, 6, 12], atol=0.3)
    assert model.score_samples(values)[100] == pytest.approx(0, abs=1e-9)


def test_gaussian_emissions_warn_of_correlated_noise():
    with pytest.warns(ModelCheckWarning, match="gaussian states.*autocorrelation"):
        StickyHDPHMM("gaussian", **QUICK).fit(simulate_noisy_sequence("correlated_student_t"))


def test_the_components_of_a_skewed_state_are_grouped():
    values = 12 * LONG_STATES + np.random.default_rng(0).lognormal(0, 0.5, size=len(LONG_STATES))
    with pytest.warns(ModelCheckWarning, match="skew"):
        model = StickyHDPHMM(**QUICK | {"burn_in": 100}).fit(values)
    component_counts = [np.count_nonzero(draw.mapping >= 0) for draw in model.posterior_.draws]
    assert model.n_states_ == 3 < min(component_counts)
    assert model.diagnostics_["states"].mean == 3
    assert compute_hamming_distance(model.predict(values), LONG_STATES) < 0.01


def test_persistent_states_that_overlap_are_not_grouped():
    states = np.repeat([0, 1, 0, 1], 250)
    values = np.random.default_rng(0).normal(0, 1 + states)
    assert StickyHDPHMM(**QUICK).fit(values).n_states_ == 2


def test_a_cycle_of_brief_states_is_found_and_forecast():
    values = np.random.default_rng(0).normal(100 * np.tile(np.arange(12), 30))
    model = StickyHDPHMM(**QUICK).fit(values)
    assert model.n_states_ == 12
    forecast = model.forecast(values[:-2], horizon=4, level=0.5)
    assert forecast.state_probabilities.argmax(axis=1).tolist() == [10, 11, 0, 1]
    assert np.allclose([forecast.lower[:, 0], forecast.upper[:, 0]], [1000, 1100, 0, 100], atol=5)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "bernoulli", "categorical"])
def test_the_default_finds_the_family_of_discrete_data(family):
    rng, rates = np.random.default_rng(0), (0.3 + 9 * np.eye(3))[STATES]
    data = {
        "poisson": rng.poisson(rates),
        "negative_binomial": rng.poisson(rng.exponential(5 * rates)),
        "bernoulli": rng.random(rates.shape) < rates / 10,
        "categorical": np.array([[0, 5], [1, 4], [2, 3]])[
            STATES, rng.integers(2, size=len(STATES))
        ],
    }[family]
    model = StickyHDPHMM(**QUICK).fit(data)
    assert (model.emissions_, model.n_states_) == (family, 3)
    assert compute_hamming_distance(model.labels_, STATES) < 0.02
    assert np.isfinite(model.score(data * (1 if family == "bernoulli" else 2)))


@pytest.mark.parametrize("emissions", ["auto", "autoregressive"])
def test_forecasts_and_samples_follow_an_autoregression(emissions):
    values = 50 + signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=3000))
    values[5] = np.nan
    model = StickyHDPHMM(emissions, **QUICK).fit(values)
    assert model.n_states_ == 1
    forecast, steps = model.forecast(np.array([52.0, 53.0]), horizon=5), np.arange(1, 6)
    expected = stats.norm(50 + 3 * 0.8**steps, np.sqrt((1 - 0.64**steps) / 0.36))
    assert np.allclose(forecast.mean[:, 0], expected.mean(), atol=0.2)
    assert np.allclose(
        [forecast.lower[:, 0], forecast.upper[:, 0]], expected.interval(0.9), atol=0.3
    )
    sample, states = model.sample(3000, random_state=1)
    assert np.corrcoef(sample[1:, 0], sample[:-1, 0])[0, 1] == pytest.approx(0.8, abs=0.05)
    assert not states.any() and np.array_equal(sample, model.sample(3000, random_state=1)[0])


def test_samples_have_the_fitted_states():
    model = StickyHDPHMM(**QUICK).fit(simulate_noisy_sequence("gaussian"))
    sample, states = model.sample(5000)
    assert np.allclose(
        np.bincount(states, sample[:, 0]) / np.bincount(states), [0, 6, 12], atol=0.3
    )
    assert np.mean(np.diff(states) != 0) == pytest.approx(1 / 60, abs=0.01)


def test_rounded_values_do_not_become_states():
    assert (
        StickyHDPHMM("gaussian", **QUICK).fit(simulate_noisy_sequence("gaussian").round()).n_states_
        == 3
    )


def test_the_estimator_runs_the_diarization_model():
    sums = np.random.default_rng(0).normal(4 * np.eye(3)[STATES])
    rows = OffsetStatistics(np.ones((len(STATES), 1)), sums).stack_rows()
    family = OffsetFamily(np.full(3, 4.0), np.zeros(3, int))
    model = StickyHDPHMM(family, sticky=(50.0, 1.0), proposals=2, **QUICK).fit(rows)
    assert compute_hamming_distance(model.labels_, STATES) < 0.01
