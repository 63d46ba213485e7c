import pytest

from bnp_apps.common.runner import checkpoints
from bnp_apps.common.runner.checkpoints import Checkpoint, run_with_checkpoints
from bnp_core.inference.chains import Sampler, Schedule


class Walk(Sampler):
    def __init__(self, dies_at=None):
        self.dies_at, self.sweeps = dies_at, 0

    def start(self, rng):
        return rng.normal(size=2)

    def step(self, state, rng):
        state += rng.normal(size=2)
        self.sweeps += 1
        if self.sweeps == self.dies_at:
            raise KeyboardInterrupt
        return state

    def trace(self, state):
        return {"first": state[0]}

    def keep(self, state, kept):
        return [*(kept or []), state.tolist()]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints.Checkpoint, "postpone", lambda *_: None)

    def run(sampler, sweeps=10, key="same", file="chain.npz"):
        checkpoint = Checkpoint(tmp_path / file, key, 0)
        (chain,) = run_with_checkpoints(sampler, Schedule(4, sweeps, 3), 5, [checkpoint], 1)
        return chain.draws, chain.traces

    return run


@pytest.mark.parametrize("dies_at", [3, 9])
def test_a_killed_chain_resumes_to_the_uninterrupted_result(run, dies_at):
    with pytest.raises(KeyboardInterrupt):
        run(Walk(dies_at))
    resumed = Walk()
    assert run(resumed) == run(Walk(), file="unbroken.npz")
    assert resumed.sweeps == 15 - dies_at


def test_more_sweeps_extend_a_finished_chain(run):
    run(Walk())
    extended = Walk()
    assert run(extended, sweeps=16) == run(Walk(), sweeps=16, file="unbroken.npz")
    assert extended.sweeps == 6


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_not_used(run, tmp_path):
    run(Walk())
    other = Walk()
    run(other, sweeps=16, key="other")
    (tmp_path / "chain.npz").write_bytes((tmp_path / "chain.npz").read_bytes()[:200])
    after_damage = Walk()
    run(after_damage, sweeps=20, key="other")
    assert (other.sweeps, after_damage.sweeps) == (20, 24)
