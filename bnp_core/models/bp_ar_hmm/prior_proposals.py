"""The earlier sampler (Fox, Sudderth, Jordan and Willsky 2009), kept as a baseline.

It has no split or merge, and a new behaviour's dynamics and transition weights are drawn from
their priors. It is exact, but in many dimensions such a draw seldom fits any data.
"""

import math

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats
from bnp_core.families.autoregressive import allocate_statistics
from bnp_core.models.bp_ar_hmm.births import apply_jump, choose_jump
from bnp_core.models.bp_ar_hmm.flips import (
    compute_bounded_log_evidence,
    compute_relative_likelihoods,
    draw_path,
)
from bnp_core.models.bp_ar_hmm.sampler import BpArHmmSampler
from bnp_core.models.bp_ar_hmm.state import Problem, State
from bnp_core.models.bp_ar_hmm.transitions import draw_transition_weights
from bnp_core.processes.beta import compute_feature_log_weight


class PriorProposalSampler(BpArHmmSampler):
    """Nothing in it is annealed, so `hastings_exponent` has no effect."""

    def step(self, state: State, rng: Generator, hastings_exponent: float = 1.0) -> State:
        self.resample_hyperparameters(state, rng)
        parameters = self.problem.likelihood.draw_parameters(rng, state.statistics)
        for recording in range(self.problem.recording_count):
            parameters = propose_jump_from_prior(rng, self.problem, state, recording, parameters)
        parameters = [factor[state.owners.nonzero()] for factor in parameters]
        state.drop_empty_columns()
        self.resample_paths(state, rng, parameters)
        return state


def propose_jump_from_prior(
    rng: Generator, problem: Problem, state: State, recording: int, parameters: list[Floats]
) -> list[Floats]:
    """A birth or death given the dynamics, with the path summed out and then redrawn.

    Returns `parameters` with any new behaviour's. `resample_paths` updates the statistics.
    """
    state.reserve_empty_columns(1)
    likelihood, steps = problem.likelihood, problem.get_row_slice(recording)
    ownership = state.labels[steps], state.owned[recording], state.owners
    jump = choose_jump(rng, *ownership)
    if not jump.sign:
        return parameters
    proposed, last = parameters, jump.behaviours[-1]
    if jump.sign > 0:
        new_parameters = likelihood.draw_parameters(rng, allocate_statistics(likelihood.prior, 1))
        proposed = [
            np.concatenate([old[:last], new, old[last + 1 :]])
            for old, new in zip(parameters, new_parameters)
        ]
    scores = likelihood.compute_log_likelihoods(
        problem.rows[steps], [factor[jump.behaviours] for factor in proposed]
    )
    before, after = np.ones((2, len(jump.behaviours)), bool)
    before[-1], after[-1] = jump.sign < 0, jump.sign > 0
    weights = draw_transition_weights(rng, jump.path, before, state.transition_prior)
    filter_arguments = compute_relative_likelihoods(scores), scores, weights

    # The new behaviour's prior density cancels that of its proposal.
    log_odds = jump.sign * compute_feature_log_weight(state.buffet, 1) + jump.log_choice_ratio
    threshold = (
        compute_bounded_log_evidence(-math.inf, *filter_arguments, before)
        - log_odds
        - rng.standard_exponential()
    )
    if compute_bounded_log_evidence(threshold, *filter_arguments, after) <= threshold:
        return parameters
    path = np.empty_like(jump.path)
    draw_path(rng, scores, weights, after, path)
    apply_jump(jump, path, *ownership)
    return proposed
