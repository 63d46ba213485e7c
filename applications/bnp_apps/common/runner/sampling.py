"""Runs a pipeline's chains, with checkpoints, in threads or worker processes."""

import hashlib
import json
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from bnp_apps.common.pipeline import AnyPipeline, Values
from bnp_apps.common.runner.checkpoints import Checkpoint, run_with_checkpoints
from bnp_apps.common.runner.process_pool import map_in_processes, should_show_progress
from bnp_apps.common.timing import time_stage
from bnp_core.compilation.source_hash import compute_source_hash
from bnp_core.inference.chains import (
    Chain,
    Sampler,
    Schedule,
    advance_chain,
    advance_chains,
    extend_unconverged_chains,
)


def get_schedule(values: Values) -> Schedule:
    return Schedule(values["burn_in"], values["sweeps"], values["thin"])


def compute_checkpoint_key(pipeline: AnyPipeline, values: Values, data_identity: object) -> str:
    """A hash of all that determines a chain's draws, except its length, which may be extended."""
    identity = [
        data_identity,
        pipeline.select_settings("sample", values).model_dump(mode="json"),
        [values[key] for key in ("seed", "burn_in", "thin")],
        pipeline.compute_stage_hash("sample"),
        compute_source_hash(__name__),
    ]
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()


@time_stage("sample")
def sample_chains(
    pipeline: AnyPipeline,
    values: Values,
    sampler: Sampler[Any, Any],
    checkpoints: list[Checkpoint],
    threads: int,
) -> list[Chain[Any, Any]]:
    run = partial(run_with_checkpoints, sampler, get_schedule(values), values["seed"])
    if pipeline.chains_in_processes and threads > 1:
        return map_in_processes(lambda checkpoint: run([checkpoint], 1)[0], checkpoints, threads)
    return run(checkpoints, threads)


@time_stage("sample")
def extend_chains(
    pipeline: AnyPipeline,
    values: Values,
    create_sampler: Callable[[], Sampler[Any, Any]],
    chains: list[Chain[Any, Any]],
    threads: int,
) -> None:
    """Lengthen `chains` in place until they converge. The sampler is built only if needed."""
    create_sampler = cache(create_sampler)

    def advance_all(schedule: Schedule) -> None:
        sampler = create_sampler()

        def extend_chain(chain: Chain[Any, Any]) -> Chain[Any, Any]:
            advance_chain(sampler, chain, schedule)
            return chain

        if pipeline.chains_in_processes and threads > 1:
            chains[:] = map_in_processes(extend_chain, chains, threads)
        else:
            advance_chains(sampler, chains, schedule, threads, should_show_progress())

    extend_unconverged_chains(chains, get_schedule(values), values["extra_sweeps"], advance_all)
