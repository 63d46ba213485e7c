"""The chain runner: seeds, burn-in, thinning, traces, progress and resumption for every sampler."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from bnp_core.arrays import Floats
from bnp_core.inference.diagnostics import Diagnostic, diagnose_traces, find_unconverged_quantities
from bnp_core.inference.schedule import Schedule as Schedule
from bnp_core.parallel import parallel_map

State = TypeVar("State")
Kept = TypeVar("Kept")


class Sampler(ABC, Generic[State, Kept]):
    """A model bound to its data.

    All that changes lives in `State`, so that threads can share one sampler. `Kept` is whatever
    summarises the draws: a list of them, or running sums.
    """

    @abstractmethod
    def start(self, rng: Generator) -> State:
        """A first state; it may be found by search."""

    @abstractmethod
    def step(self, state: State, rng: Generator) -> State:
        """One sweep that leaves the posterior invariant. It may update `state` in place."""

    def warm_up(self, state: State, rng: Generator, fraction: float) -> State:
        """One sweep of burn-in, `fraction` of the way through. It need not be a valid move."""
        return self.step(state, rng)

    @abstractmethod
    def trace(self, state: State) -> dict[str, float]:
        """A few numbers that do not depend on how components are labelled."""

    @abstractmethod
    def keep(self, state: State, kept: Kept | None) -> Kept:
        """Add this draw to `kept`, which is None the first time. Copy what `step` overwrites."""


@dataclass
class Chain(Generic[State, Kept]):
    """A chain's draws and traces, and the state needed to resume it exactly."""

    state: State
    kept: Kept | None
    traces: dict[str, list[float]]
    burn_in: int
    done: int
    rng_state: dict[str, Any]

    @property
    def draws(self) -> Kept:
        if self.kept is None:
            raise ValueError("the chain is still in burn-in")
        return self.kept

    def get_traces_after_burn_in(self) -> dict[str, Floats]:
        return {name: np.array(values[self.burn_in :]) for name, values in self.traces.items()}


def start_chain(
    sampler: Sampler[State, Kept], schedule: Schedule, seed: int, index: int
) -> Chain[State, Kept]:
    """Chain number `index` of `seed`; it is the same however many others there are."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
    state = sampler.start(rng)
    return Chain(state, None, {}, schedule.burn_in, 0, dict(rng.bit_generator.state))


def advance_chain(
    sampler: Sampler[State, Kept],
    chain: Chain[State, Kept],
    schedule: Schedule,
    after_sweep: Callable[[], object] = lambda: None,
) -> None:
    """Run `chain` to the end of `schedule`. It can be checkpointed in `after_sweep`."""
    rng = np.random.default_rng()
    rng.bit_generator.state = chain.rng_state
    while chain.done < schedule.burn_in + schedule.sweeps:
        if chain.done < schedule.burn_in:
            chain.state = sampler.warm_up(chain.state, rng, chain.done / schedule.burn_in)
        else:
            chain.state = sampler.step(chain.state, rng)
            if (chain.done - schedule.burn_in) % schedule.thin == 0:
                chain.kept = sampler.keep(chain.state, chain.kept)
        for name, value in sampler.trace(chain.state).items():
            chain.traces.setdefault(name, []).append(float(value))
        chain.done += 1
        chain.rng_state = dict(rng.bit_generator.state)
        after_sweep()


def advance_chains(
    sampler: Sampler[State, Kept],
    chains: Sequence[Chain[State, Kept]],
    schedule: Schedule,
    threads: int = 1,
    progress: bool = False,
    after_sweep: Callable[[int], object] = lambda index: None,
) -> None:
    """Advance chains side by side; `after_sweep` gets the chain's index in `chains`."""
    remaining_sweeps = sum(schedule.burn_in + schedule.sweeps - chain.done for chain in chains)
    stop = threading.Event()

    def advance(index: int) -> None:
        def report_sweep() -> None:
            if stop.is_set():
                raise KeyboardInterrupt
            progress_bar.update()
            after_sweep(index)

        advance_chain(sampler, chains[index], schedule, report_sweep)

    with tqdm(
        total=remaining_sweeps, unit="sweep", delay=2, leave=False, disable=not progress
    ) as progress_bar:
        parallel_map(advance, range(len(chains)), threads, on_failure=stop.set)


def extend_unconverged_chains(
    chains: Sequence[Chain[State, Kept]],
    schedule: Schedule,
    extra_sweeps: int,
    advance: Callable[[Schedule], object],
) -> None:
    """Double `schedule.sweeps` while any R-hat exceeds 1.1, adding at most `extra_sweeps`."""
    max_sweeps = schedule.sweeps + extra_sweeps
    while schedule.sweeps < max_sweeps and find_unconverged_quantities(diagnose_chains(chains)):
        schedule = replace(schedule, sweeps=min(2 * schedule.sweeps, max_sweeps))
        advance(schedule)


def run_chains(
    sampler: Sampler[State, Kept],
    schedule: Schedule,
    num_chains: int,
    seed: int | None,
    threads: int = 1,
    progress: bool = False,
    extra_sweeps: int = 0,
) -> list[Chain[State, Kept]]:
    """Several chains from one seed (None draws one). The result does not depend on `threads`."""
    if num_chains < 1 or threads < 1:
        raise ValueError(f"chains and threads must be >= 1; got {num_chains} and {threads}.")
    entropy = int(np.random.default_rng().integers(2**63)) if seed is None else seed
    chains = parallel_map(
        lambda index: start_chain(sampler, schedule, entropy, index), range(num_chains), threads
    )
    advance = partial(advance_chains, sampler, chains, threads=threads, progress=progress)
    advance(schedule)
    extend_unconverged_chains(chains, schedule, extra_sweeps, advance)
    return chains


def diagnose_chains(chains: Sequence[Chain[State, Kept]]) -> dict[str, Diagnostic]:
    """R-hat and ESS of each traced quantity."""
    return diagnose_traces([chain.get_traces_after_burn_in() for chain in chains])
