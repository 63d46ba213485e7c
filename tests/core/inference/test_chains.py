import copy
import math

import numpy as np
import pytest

from bnp_core.inference.chains import (
    Sampler,
    Schedule,
    advance_chain,
    diagnose_chains,
    run_chains,
    start_chain,
)
from bnp_core.inference.diagnostics import diagnose_traces, find_unconverged_quantities


class Autoregression(Sampler):
    def __init__(self, memory):
        self.memory = memory

    def start(self, rng):
        return rng.normal()

    def step(self, state, rng):
        return self.memory * state + math.sqrt(1 - self.memory**2) * rng.normal()

    def trace(self, state):
        return {"value": state}

    def keep(self, state, kept):
        return [*(kept or []), state]


def test_burn_in_and_thinning():
    (chain,) = run_chains(Autoregression(0.5), Schedule(5, 10, 3), 1, seed=0)
    assert len(chain.traces["value"]) == 15
    assert chain.draws == chain.traces["value"][5::3]


def test_a_seed_fixes_each_chain_whatever_the_threads_and_the_other_chains():
    sampler, schedule = Autoregression(0.5), Schedule(5, 20)
    three = run_chains(sampler, schedule, 3, seed=7, threads=2)
    assert three[:2] == run_chains(sampler, schedule, 2, seed=7)
    assert three[0].draws != three[1].draws


def test_a_chain_resumed_from_any_sweep_ends_as_an_uninterrupted_one():
    sampler, schedule = Autoregression(0.5), Schedule(3, 5, 2)
    chain, copies = start_chain(sampler, schedule, 0, 0), []
    advance_chain(sampler, chain, schedule, lambda: copies.append(copy.deepcopy(chain)))
    assert len(copies) == 8
    for resumed in copies:
        advance_chain(sampler, resumed, schedule)
        assert resumed == chain


def test_effective_sample_size_matches_theory():
    chains = run_chains(Autoregression(0.5), Schedule(0, 3000, 3000), 4, seed=0)
    diagnostic = diagnose_chains(chains)["value"]
    assert diagnostic.rhat < 1.01
    assert diagnostic.ess == pytest.approx(12_000 / 3, rel=0.15)


def test_only_disagreeing_chains_run_longer_and_within_the_budget():
    for memory, sweeps in ((0.0, 100), (0.99999, 350)):
        chains = run_chains(Autoregression(memory), Schedule(0, 100), 3, 0, extra_sweeps=250)
        assert [chain.done for chain in chains] == [sweeps] * 3


def test_stuck_or_drifting_chains_disagree_and_a_constant_does_not():
    traces = [{"stuck": np.full(50, value), "constant": np.ones(50)} for value in (1.0, 2.0)]
    assert find_unconverged_quantities(diagnose_traces(traces)) == ["stuck"]
    assert find_unconverged_quantities(diagnose_traces([{"drifting": np.arange(50.0)}])) == [
        "drifting"
    ]
