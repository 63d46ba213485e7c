"""Several analyses of one signal, in a single pass that threads share."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Floats
from bnp_core.parallel import parallel_map


class FrameAnalysis(NamedTuple):
    """`transform` maps `batch_size` windows at a time to one row each.

    The signal is preceded by `padding` zeros. The last window, which is the first to reach the end
    of the signal, is zero-padded.
    """

    transform: Callable[[Floats], Floats]
    width: int
    hop: int
    batch_size: int
    padding: int = 0


def run_analyses(
    blocks: Iterable[Floats], analyses: Sequence[FrameAnalysis], threads: int
) -> list[Floats]:
    """The rows of each analysis. Threads read blocks on demand, which bounds memory use."""
    tasks = enumerate(_iterate_batches(blocks, analyses))
    read_lock, failed = threading.Lock(), threading.Event()
    results: dict[int, list[list[Floats]]] = {}

    def run_tasks(_: int) -> None:
        while not failed.is_set():
            with read_lock:
                if (task := next(tasks, None)) is None:
                    return
            task_index, batches = task
            try:
                results[task_index] = [
                    list(map(analysis.transform, window_batches))
                    for analysis, window_batches in zip(analyses, batches)
                ]
            except BaseException:
                failed.set()
                raise

    parallel_map(run_tasks, range(threads), threads, failed.set)
    return [
        np.concatenate(
            [rows for task_index in sorted(results) for rows in results[task_index][index]]
        )
        for index in range(len(analyses))
    ]


def _iterate_batches(
    blocks: Iterable[Floats], analyses: Sequence[FrameAnalysis]
) -> Iterator[list[list[Floats]]]:
    """For each block and then for the end, each analysis's batches of windows."""
    buffers = [np.zeros(analysis.padding, np.float32) for analysis in analyses]
    # The number of buffered samples that an earlier window included.
    overlaps = [0] * len(analyses)
    for block in blocks:
        batches: list[list[Floats]] = [[] for _ in analyses]
        for index, (_, width, hop, batch_size, _) in enumerate(analyses):
            samples, span = np.concatenate([buffers[index], block]), width + (batch_size - 1) * hop
            while len(samples) >= span:
                batches[index].append(_split_into_windows(samples[:span], width, hop))
                samples, overlaps[index] = samples[batch_size * hop :], width - hop
            buffers[index] = samples
        yield batches
    yield [
        [_split_into_windows(remainder, analysis.width, analysis.hop)]
        if len(remainder) > overlap
        else []
        for analysis, remainder, overlap in zip(analyses, buffers, overlaps)
    ]


def _split_into_windows(samples: Floats, width: int, hop: int) -> Floats:
    if shortfall := max(width - len(samples), (width - len(samples)) % hop):
        samples = np.pad(samples, (0, shortfall))
    return np.lib.stride_tricks.sliding_window_view(samples, width)[::hop]
