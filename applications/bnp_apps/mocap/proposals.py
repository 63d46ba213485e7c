"""Split-merge against proposals from the prior: single chains that start from one behaviour."""

import numpy as np
from numpy.random import Generator

from bnp_apps.mocap.data import FinalDraw
from bnp_apps.mocap.methods import ANNEALED, FROM_PRIOR, SPLIT_MERGE
from bnp_core.inference.chains import Schedule, run_chains
from bnp_core.models.bp_ar_hmm.prior_proposals import PriorProposalSampler
from bnp_core.models.bp_ar_hmm.sampler import BpArHmmSampler
from bnp_core.models.bp_ar_hmm.state import Problem, State
from bnp_core.parallel import parallel_map

# A sweep with prior proposals is cheaper, but by less than this, so that sampler gets more work.
_PRIOR_SWEEP_RATIO = 8


class _FromOneBehaviour(BpArHmmSampler):
    def start(self, rng: Generator) -> State:
        return self.build_initial_state(np.zeros(len(self.problem.rows), np.int64))


class _FromPrior(_FromOneBehaviour, PriorProposalSampler):
    pass


def compare_proposals(
    problem: Problem, sweeps: int, seed: int, threads: int
) -> dict[str, FinalDraw]:
    """Where each sampler's chain ends. There is no search, consensus or smoothing."""
    longer = _PRIOR_SWEEP_RATIO * sweeps
    # Only burn-in is annealed.
    runs = {
        FROM_PRIOR: (_FromPrior(problem), Schedule(0, longer, longer)),
        SPLIT_MERGE: (_FromOneBehaviour(problem), Schedule(0, sweeps, sweeps)),
        ANNEALED: (_FromOneBehaviour(problem), Schedule(sweeps - 1, 1)),
    }

    def run_to_final_draw(name: str) -> FinalDraw:
        sampler, schedule = runs[name]
        (chain,) = run_chains(sampler, schedule, 1, seed)
        return FinalDraw(chain.state.labels, sampler.compute_log_joint(chain.state), chain.done)

    return dict(zip(runs, parallel_map(run_to_final_draw, runs, threads)))
