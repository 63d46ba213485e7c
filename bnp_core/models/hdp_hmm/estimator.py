"""The sticky HDP-HMM as a scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from bnp_core.arrays import Floats, Ints
from bnp_core.families.autoregressive_family import AutoregressiveFamily
from bnp_core.families.base import Family
from bnp_core.families.gaussian import GaussianFamily
from bnp_core.inference.model_checks import warn_of_failed_checks
from bnp_core.models.estimator import ChainEstimator, RandomState
from bnp_core.models.hdp_hmm import DEFAULT_SCHEDULE
from bnp_core.models.hdp_hmm.definition import HdpHmmDefinition
from bnp_core.models.hdp_hmm.posterior import HmmPosterior
from bnp_core.models.hdp_hmm.selection import adapt_family, get_family_name, select_family
from bnp_core.processes.sticky import StickyPrior, count_transitions

_MAX_MAGNITUDE = 1e100


class StickyHDPHMM(ChainEstimator):
    """A hidden Markov model that infers its number of states, and how long they last.

    In every method `X` is one sequence, of shape (n_steps, n_features) or (n_steps,), or a list of
    arrays or DataFrames. Results that have a row for each step are then lists too. NaN marks a
    missing value.

    Parameters
    ----------
    emissions : str or Family
        The likelihood of a step: a name in `bnp_core.families.registry`, or an instance.
        "auto" takes the best of several families in short pilot chains, and reports overlapping
        components with no temporal structure between them as one state. Both are heuristics.
    sticky : bool or tuple of float
        Whether self-transitions have extra prior mass, or the two shapes of its beta prior.
    order : int
        The number of lags, if `emissions` is "autoregressive".
    truncation, max_states : int
        The number of available states at the start, and the limit of its growth in burn-in.
    proposals : int
        Splits or merges that each sweep tries, if the family is conditionally conjugate.
    chains, burn_in, sweeps, thin, threads, progress, random_state, extra_sweeps
        See `ChainEstimator`.

    Attributes
    ----------
    labels_, probabilities_ : ndarray of shape (n_steps,)
        Each training step's consensus state, and the fraction of the draws that agree.
    n_states_ : int
        The number of states in `labels_`.
    state_count_probabilities_ : ndarray
        Entry n is the posterior probability that n states are in use.
    transitions_ : ndarray of shape (n_states_, n_states_)
        The transition frequencies of `labels_`.
    emissions_ : str
        The name of the family that was used.
    state_parameters_ : dict of str to ndarray of shape (n_states_, ...)
        Posterior means, such as "means" and "covariances" or "rates", in the units of `X`.
    model_checks_ : dict of str to ModelCheck
        Posterior predictive checks of "tails", "skew" and "autocorrelation" within the states.
    """

    def __init__(
        self,
        emissions: str | Family[Any] = "auto",
        sticky: bool | tuple[float, float] = True,
        order: int = 1,
        truncation: int = HdpHmmDefinition.truncation,
        max_states: int = HdpHmmDefinition.max_states,
        proposals: int = 1,
        chains: int = DEFAULT_SCHEDULE.chains,
        burn_in: int = DEFAULT_SCHEDULE.burn_in,
        sweeps: int = DEFAULT_SCHEDULE.sweeps,
        thin: int = DEFAULT_SCHEDULE.thin,
        threads: int = 1,
        progress: bool = False,
        random_state: RandomState = None,
        extra_sweeps: int = DEFAULT_SCHEDULE.extra_sweeps,
    ) -> None:
        self.emissions, self.sticky, self.order = emissions, sticky, order
        self.truncation, self.max_states, self.proposals = truncation, max_states, proposals
        self.chains, self.burn_in, self.sweeps, self.thin = chains, burn_in, sweeps, thin
        self.threads, self.progress, self.random_state = threads, progress, random_state
        self.extra_sweeps = extra_sweeps

    def fit(self, X: Any, y: None = None) -> Self:
        """Sample the posterior given the sequences `X`, and return self. `y` is ignored."""
        for name, minimum in (("order", 1), ("truncation", 1), ("max_states", 1), ("proposals", 0)):
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not minimum <= value <= 1000:
                raise ValueError(f"{name} must be an integer, {minimum} to 1000; got {value!r}.")
        sequences = self._validate_sequences(X, reset=True)
        prior = StickyPrior()
        if np.ndim(self.sticky) or not self.sticky:
            prior = StickyPrior(stickiness=self.sticky or None)  # type: ignore[arg-type]
        limits = self.truncation, self.max_states, self.proposals
        if self.emissions == "auto":
            definition = HdpHmmDefinition(GaussianFamily(), prior, *limits, group_states=True)
            family = select_family(self._create_rng(None), definition, sequences)
            definition = replace(definition, family=family)
        else:
            is_autoregressive = self.emissions == "autoregressive"
            emissions = AutoregressiveFamily(self.order) if is_autoregressive else self.emissions
            definition = HdpHmmDefinition(adapt_family(emissions, sequences), prior, *limits)
        self._set_posterior(self._fit_definition(definition, sequences), _is_sequence_list(X))
        warn_of_failed_checks(self.model_checks_, f"{self.n_states_} {self.emissions_} states")
        return self

    def _create_rng(self, random_state: RandomState) -> np.random.Generator:
        seed = self.random_state if random_state is None else random_state
        if isinstance(seed, np.random.RandomState):
            seed = int.from_bytes(seed.bytes(8))
        return np.random.default_rng(seed)

    def _set_posterior(self, posterior: HmmPosterior, as_lists: bool) -> Self:
        self.posterior_, self.n_states_ = posterior, posterior.state_count
        self.labels_, self.probabilities_ = (
            np.split(values, posterior.bounds[1:-1]) if as_lists else values
            for values in (posterior.labels, posterior.label_probabilities)
        )
        self.state_count_probabilities_ = posterior.count_probabilities
        self.emissions_ = get_family_name(posterior.family)
        self.state_parameters_, self.model_checks_ = (
            posterior.state_parameters,
            posterior.model_checks,
        )
        counts = count_transitions(posterior.labels, posterior.bounds, self.n_states_).moves + 1e-12
        self.transitions_ = counts / counts.sum(axis=1, keepdims=True)
        return self

    def fit_predict(self, X: Any, y: None = None) -> Any:
        """Fit, and return `labels_`, of shape (n_steps,)."""
        return self.fit(X).labels_

    def predict(self, X: Any) -> Any:
        """Return each step's most probable state, numbered as in `labels_`; shape (n_steps,)."""
        return self._map_sequences(
            X, lambda posterior, sequence: posterior.compute_state_probabilities(sequence).argmax(1)
        )

    def predict_proba(self, X: Any) -> Any:
        """Return the smoothed state probabilities, of shape (n_steps, n_states_).

        A row sums to 1 less the probability of a state that is not in `labels_`.
        """
        return self._map_sequences(X, HmmPosterior.compute_state_probabilities)

    def decode(self, X: Any) -> Any:
        """Return the most likely path (Viterbi) under the best draw; shape (n_steps,).

        Unlike `predict`, it never takes a transition that the model rules out.
        """
        return self._map_sequences(X, HmmPosterior.find_most_likely_path)

    def sample(self, n_samples: int = 1, random_state: RandomState = None) -> tuple[Floats, Ints]:
        """Draw a sequence of `n_samples` steps from the posterior predictive distribution.

        Returns
        -------
        X : ndarray of shape (n_samples, n_features)
        states : ndarray of shape (n_samples,)
            Numbered as in `labels_`.
        """
        check_is_fitted(self, "posterior_")
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        return self.posterior_.draw_sequence(self._create_rng(random_state), n_samples)

    def forecast(
        self, X: Any, horizon: int = 1, level: float = 0.9, random_state: RandomState = None
    ) -> Any:
        """Forecast the `horizon` steps after `X`, from 4,000 simulated continuations.

        Returns
        -------
        Forecast
            `mean`, and the central interval of probability `level` from `lower` to `upper`, each of
            shape (horizon, n_features); and `state_probabilities`, of shape (horizon, n_states_).
        """
        check_scalar(horizon, "horizon", Integral, min_val=1)
        check_scalar(level, "level", Real, min_val=0, max_val=1, include_boundaries="neither")
        rng = self._create_rng(random_state)
        return self._map_sequences(
            X, lambda posterior, history: posterior.forecast_steps(rng, history, horizon, level)
        )

    def score_samples(self, X: Any) -> Any:
        """Return each step's log predictive density given the earlier steps; shape (n_steps,)."""
        return self._map_sequences(X, HmmPosterior.compute_log_densities)

    def score(self, X: Any, y: None = None) -> float:
        """Return the mean of `score_samples` over all steps. `y` is ignored."""
        scores = self.score_samples(X)
        return float(np.mean(np.concatenate(scores) if isinstance(scores, list) else scores))

    def _map_sequences(self, X: Any, function: Callable[[HmmPosterior, Floats], object]) -> Any:
        check_is_fitted(self, "posterior_")
        sequences = self._validate_sequences(X, reset=False)
        results = [function(self.posterior_, sequence) for sequence in sequences]
        return results if _is_sequence_list(X) else results[0]

    def _validate_sequences(self, X: Any, reset: bool) -> list[Floats]:
        sequences: list[Floats] = []
        for sequence in X if _is_sequence_list(X) else [X]:
            table = np.asarray(sequence)[:, None] if _count_axes(sequence) == 1 else sequence
            is_first = reset and not sequences
            values = validate_data(
                self,
                table,
                reset=is_first,
                dtype=np.float64,
                order="C",
                ensure_all_finite="allow-nan",
            )
            if (is_huge := np.abs(values) >= _MAX_MAGNITUDE).any():
                raise ValueError(f"X must have abs(X) < 1e100; got {values[is_huge][0]:g}.")
            sequences.append(values)
        return sequences

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _count_axes(values: Any) -> int:
    return int(values.ndim if hasattr(values, "ndim") else np.asarray(values).ndim)


def _is_sequence_list(X: Any) -> bool:
    """A list of arrays is several sequences; a list of numbers or of lists of them is one."""
    if not isinstance(X, list | tuple) or not X:
        return getattr(X, "ndim", 0) == 3
    return _count_axes(X[0]) >= (2 if isinstance(X[0], list | tuple) else 1)
