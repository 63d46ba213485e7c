"""The mixture beside scikit-learn: `python -m benchmarks.accuracy.mixture`."""

import warnings

import numpy as np
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture

from bnp_apps.datasets.obtain import obtain
from bnp_core.models.mixture.estimator import InfiniteGaussianMixture


def simulate_clusters(seed, rows=100_000, size=10, clusters=20):
    """The rows, their labels, and the ARI that the true parameters reach."""
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.full(clusters, 2.0))
    covariances = stats.wishart(20, np.eye(size) / 20).rvs(clusters, rng)
    distributions = [
        stats.multivariate_normal(2 * rng.normal(size=size), covariance)
        for covariance in covariances
    ]
    labels, data = rng.choice(clusters, rows, p=weights), np.empty((rows, size))
    for label, distribution in enumerate(distributions):
        data[labels == label] = distribution.rvs((labels == label).sum(), rng)
    best = np.argmax(
        [np.log(w) + distribution.logpdf(data) for w, distribution in zip(weights, distributions)],
        axis=0,
    )
    return data, labels, adjusted_rand_score(labels, best)


def print_simulation_score(name, model, seed):
    data, labels, oracle_score = simulate_clusters(seed)
    predicted = model.fit_predict(data)
    clusters = (np.bincount(predicted) > 0.001 * len(data)).sum()
    score = adjusted_rand_score(labels, predicted)
    print(f"{name}, seed {seed}: {clusters} clusters, ARI {score:.4f} of {oracle_score:.4f}")


def create_peer(components, **options):
    return BayesianGaussianMixture(n_components=components, random_state=0, **options)


def print_accuracy():
    velocities = np.loadtxt(obtain("mixtures/galaxies.csv"), skiprows=1)
    data, folds = velocities[:, None] / 1000, np.arange(len(velocities)) % 10
    models = {
        "bnp-suite": InfiniteGaussianMixture(random_state=0),
        "scikit-learn": create_peer(10, max_iter=1000),
    }
    for name, model in models.items():
        scores = [model.fit(data[folds != n]).score_samples(data[folds == n]) for n in range(10)]
        print(f"{name}, galaxies: mean log density {np.concatenate(scores).mean():.3f}")
    for seed in range(1, 11):
        print_simulation_score("bnp-suite", InfiniteGaussianMixture(random_state=seed), seed)
    print_simulation_score("scikit-learn", create_peer(40), 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_accuracy()
