"""A fitted HDP-HMM, and what it says of a sequence of shape (n_steps, n_columns)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families.base import Family
from bnp_core.inference import hmm
from bnp_core.inference.model_checks import ModelCheck
from bnp_core.models.hdp_hmm.correlated_noise import expand_chain

_FORECAST_PATHS = 4000


class HmmDraw(NamedTuple):
    """One draw's HMM. `mapping` gives each of its components' consensus state, or -1."""

    initial: Floats
    transitions: Floats
    parameters: Any
    mapping: Ints


class Forecast(NamedTuple):
    """Predictive means and limits, (horizon, n_features), and probabilities of the states."""

    mean: Floats
    lower: Floats
    upper: Floats
    state_probabilities: Floats


@dataclass(frozen=True)
class HmmPosterior:
    """The draws, with the training steps' consensus `labels` and each one's probability."""

    family: Family[Any]
    draws: list[HmmDraw]
    bounds: Ints
    labels: Ints
    label_probabilities: Floats
    # Entry n is the posterior probability of n states.
    count_probabilities: Floats
    # The draw with the highest likelihood, of those that have the most consensus states.
    best_draw_index: int
    state_parameters: dict[str, Floats]
    model_checks: dict[str, ModelCheck]

    @property
    def state_count(self) -> int:
        """The number of consensus states."""
        return int(self.labels.max()) + 1

    def compute_state_probabilities(self, sequence: Floats) -> Floats:
        """Steps × consensus states: the smoothed probabilities, averaged over the draws."""
        rows, total = (
            self.family.prepare_rows(sequence),
            np.zeros((len(sequence), self.state_count)),
        )
        for draw in self.draws:
            log_likelihoods, initial, transitions = self._build_problem(rows, draw)
            filtered, _ = hmm.filter_forward(log_likelihoods, initial, transitions)
            membership = np.resize(draw.mapping, (len(initial)))[:, None] == range(self.state_count)
            total += hmm.smooth_backward(filtered, transitions) @ membership.astype(float)
        return total / len(self.draws)

    def compute_log_densities(self, sequence: Floats) -> Floats:
        """Each step's log predictive density, given the steps before it."""
        from scipy.special import logsumexp  # slow to import

        rows, cumulative = self.family.prepare_rows(sequence), []
        for draw in self.draws:
            log_likelihoods, initial, transitions = self._build_problem(rows, draw)
            filtered, _ = hmm.filter_forward(log_likelihoods, initial, transitions)
            predicted = np.vstack([initial, filtered[:-1] @ transitions])
            with np.errstate(divide="ignore"):
                cumulative.append(logsumexp(log_likelihoods + np.log(predicted), axis=1).cumsum())
        return np.asarray(np.diff(logsumexp(cumulative, axis=0), prepend=np.log(len(cumulative))))

    def find_most_likely_path(self, sequence: Floats) -> Ints:
        """The consensus states along the Viterbi path of the best draw."""
        draw = _restrict_draw(self.draws[self.best_draw_index])
        problem = self._build_problem(self.family.prepare_rows(sequence), draw)
        return draw.mapping.take(hmm.find_most_likely_path(*problem), mode="wrap")

    def draw_sequence(self, rng: Generator, step_count: int) -> tuple[Floats, Ints]:
        """A new sequence and its states, from one draw taken at random."""
        draw = _restrict_draw(self.draws[rng.integers(len(self.draws))])
        (path,) = hmm.simulate_paths(rng.random((1, step_count)), draw.initial, draw.transitions)
        return self.family.draw_observations(rng, draw.parameters, path), draw.mapping[path]

    def forecast_steps(
        self, rng: Generator, history: Floats, horizon: int, level: float
    ) -> Forecast:
        """Summarize simulated continuations of `history`, equally many from each draw."""
        rows, values, states = self.family.prepare_rows(history), [], []
        shape = (-(-_FORECAST_PATHS // len(self.draws)), 1 + horizon)
        for draw in map(_restrict_draw, self.draws):
            filtered, _ = hmm.filter_forward(*self._build_problem(rows, draw))
            current = filtered[-1].reshape(-1, len(draw.initial)).sum(axis=0)
            paths = hmm.simulate_paths(rng.random(shape), current, draw.transitions)
            if continue_sequence := getattr(self.family, "draw_continuations", None):
                drawn = continue_sequence(rng, draw.parameters, paths, history)
            else:
                drawn = self.family.draw_observations(rng, draw.parameters, paths[:, 1:].ravel())
            values.append(drawn.reshape(len(paths), horizon, -1))
            states.append(draw.mapping[paths[:, 1:]])
        samples, tail = np.concatenate(values), (1 - level) / 2
        lower, upper = np.quantile(samples, [tail, 1 - tail], axis=0, method="inverted_cdf")
        membership = np.concatenate(states)[..., None] == np.arange(self.state_count)
        return Forecast(samples.mean(axis=0), lower, upper, membership.mean(axis=0))

    def _build_problem(self, rows: Floats, draw: HmmDraw) -> tuple[Floats, Floats, Floats]:
        """The arguments of the functions in `inference.hmm`."""
        log_likelihoods = self.family.compute_log_likelihoods(rows, draw.parameters)
        chain = expand_chain(draw.initial, draw.transitions, log_likelihoods.shape[1])
        return log_likelihoods, *chain


def _restrict_draw(draw: HmmDraw) -> HmmDraw:
    """Condition each transition on its leading to a consensus state."""
    initial, transitions = (weights * (draw.mapping >= 0) for weights in draw[:2])
    transitions /= transitions.sum(axis=1, keepdims=True)
    return draw._replace(initial=initial / initial.sum(), transitions=transitions)
