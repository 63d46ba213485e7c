"""Segmentation of a sequence into runs of one label."""

import math

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel


def find_run_bounds(labels: Ints) -> Ints:
    """The start index of each run of equal labels, and then the sequence's length."""
    return np.concatenate([[0], np.flatnonzero(np.diff(labels)) + 1, [len(labels)]])


@kernel
def find_best_segmentation(
    scores: Floats, penalty: float, min_run_length: int
) -> tuple[Ints, float]:
    """The labels with the largest total score, less `penalty` for each change, and that total.

    `scores` is steps × labels, and finite. No run is shorter than `min_run_length`, unless it is
    the whole sequence.
    """
    step_count, label_count = scores.shape
    min_run_length = min(min_run_length, step_count)
    # The best way to label the steps before each index: its total, and its last run.
    totals = np.full(step_count + 1, -math.inf)
    last_label, last_start = np.zeros(step_count + 1, np.int64), np.zeros(step_count + 1, np.int64)
    totals[0] = penalty
    # The same for each last label, up to the current step.
    run_totals, starts = np.full(label_count, -math.inf), np.zeros(label_count, np.int64)
    window_totals = np.zeros(label_count)
    for step in range(step_count):
        start = step + 1 - min_run_length
        for label in range(label_count):
            run_totals[label] += scores[step, label]
            window_totals[label] += scores[step, label] - (
                scores[start - 1, label] if start > 0 else 0.0
            )
            if start >= 0 and totals[start] - penalty + window_totals[label] > run_totals[label]:
                run_totals[label], starts[label] = (
                    totals[start] - penalty + window_totals[label],
                    start,
                )
            if run_totals[label] > totals[step + 1]:
                totals[step + 1] = run_totals[label]
                last_label[step + 1], last_start[step + 1] = label, starts[label]
    labels, end = np.empty(step_count, np.int64), step_count
    while end > 0:
        for step in range(last_start[end], end):
            labels[step] = last_label[end]
        end = last_start[end]
    return labels, float(totals[step_count])
