"""The HMM's count of states under misspecified noise: `python -m benchmarks.accuracy.hmm`."""

import argparse
import logging
import time
import warnings

import numpy as np
from scipy import signal
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from bnp_core import StickyHDPHMM
from bnp_core.inference.diagnostics import find_unconverged_quantities
from bnp_core.inference.model_checks import list_failed_checks

# Each has mean 0 and variance 1. The gamma's skewness is 0.7.
NOISES = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "t5": lambda rng, shape: rng.standard_t(5, shape) * 0.6**0.5,
    "skewed": lambda rng, shape: (rng.gamma(8, size=shape) - 8) / 8**0.5,
    "ar": lambda rng, shape: signal.lfilter([0.75**0.5], [1, -0.5], rng.standard_normal(shape), 0),
}


def simulate_states(rng, state_count, step_count):
    """A sticky chain in which every state has at least 30 steps."""
    stay = rng.choice([0.9, 0.95, 0.98])
    while True:
        jumps = (rng.random(step_count) > stay) * rng.integers(1, state_count, step_count)
        states = jumps.cumsum() % state_count
        if np.bincount(states, minlength=state_count).min() >= 30:
            return states


def simulate_sequence(seed, noise, step_count):
    """2 to 6 states in 1 to 3 channels; the nearest two are 3 to 6 standard deviations apart."""
    rng = np.random.default_rng([seed, step_count])
    state_count, channel_count = rng.integers(2, 7), rng.integers(1, 4)
    states = simulate_states(rng, state_count, step_count)
    means = rng.normal(0, 0.3, (state_count, channel_count))
    means += np.argsort(rng.random(means.shape), axis=0) * (1 + 2 * (channel_count == 1))
    means *= rng.uniform(3, 6) / pdist(means).min()
    scales = rng.uniform(0.8, 1.25, means.shape)
    return means[states] + scales[states] * NOISES[noise](rng, (step_count, channel_count)), states


def evaluate_counts(emissions, noise, step_count, seeds):
    results = []
    for seed in seeds:
        data, states = simulate_sequence(seed, noise, step_count)
        start = time.process_time()
        model = StickyHDPHMM(emissions, random_state=seed).fit(data)
        seconds, expected = time.process_time() - start, states.max() + 1
        probabilities = np.append(model.state_count_probabilities_, np.zeros(expected))
        results.append(
            {
                "right": model.n_states_ == expected,
                "in the 90% set": probabilities[probabilities > probabilities[expected]].sum()
                < 0.9,
                "a check failed": bool(list_failed_checks(model.model_checks_)),
                "R-hat > 1.1": bool(find_unconverged_quantities(model.diagnostics_)),
                "ARI": adjusted_rand_score(states, model.labels_),
                "CPU s": seconds,
            }
        )
    means = ", ".join(f"{key} {np.mean([row[key] for row in results]):.2f}" for key in results[0])
    print(f"{emissions}, {noise} noise, {step_count} steps: {means}", flush=True)


def fit_hmmlearn_by_bic(counts, seed):
    """The best of 1 to 8 states, from 3 starts each."""
    from hmmlearn.hmm import PoissonHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    models = [
        PoissonHMM(state_count, n_iter=100, implementation="scaling", random_state=3 * seed + start)
        for state_count in range(1, 9)
        for start in range(3)
    ]
    scores = []
    for model in models:
        try:
            scores.append(model.fit(counts).bic(counts))
        except ValueError:  # a state lost all its steps
            scores.append(np.inf)
    return models[np.nanargmin(scores)].predict(counts)


def evaluate_poisson(step_count, seeds):
    methods = {
        "poisson": lambda counts, seed: StickyHDPHMM("poisson", random_state=seed).fit_predict(
            counts
        ),
        "auto": lambda counts, seed: StickyHDPHMM(random_state=seed).fit_predict(counts),
        "hmmlearn with BIC": fit_hmmlearn_by_bic,
    }
    for name, fit_labels in methods.items():
        results = []
        for seed in seeds:
            rng = np.random.default_rng(seed)
            states = simulate_states(rng, rng.integers(3, 6), step_count)
            counts = rng.poisson(rng.gamma(1, 3, (5, 6))[states])
            start = time.process_time()
            labels = fit_labels(counts, seed)
            seconds = time.process_time() - start
            results.append((adjusted_rand_score(states, labels), seconds))
        ari, seconds = np.mean(results, axis=0)
        print(f"Poisson counts, {step_count} steps, {name}: ARI {ari:.3f}, CPU s {seconds:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emissions", default="auto")
    parser.add_argument("--noises", nargs="+", default=[*NOISES, "poisson"])
    parser.add_argument("--steps", nargs="+", type=int, default=[800, 8000])
    # Seeds below 100 were used in development.
    parser.add_argument("--seeds", nargs=2, type=int, default=[100, 120], help="first and end")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in ("auto", "poisson"):  # load the kernels before timing
        StickyHDPHMM(name, burn_in=1, sweeps=1).fit(np.arange(50) % 7)
    for noise in options.noises:
        for step_count in options.steps:
            if noise == "poisson":
                evaluate_poisson(step_count, range(*options.seeds))
            else:
                evaluate_counts(options.emissions, noise, step_count, range(*options.seeds))


if __name__ == "__main__":
    main()
