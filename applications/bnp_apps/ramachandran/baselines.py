"""Score the test residues under each baseline, tuned on the training data alone."""

from dataclasses import dataclass, replace

import numpy as np

from bnp_apps.common.messages import log_note
from bnp_apps.common.results import Sources
from bnp_apps.ramachandran.finite_mixtures import score_finite_mixtures
from bnp_apps.ramachandran.kernel_estimates import (
    BaselineScores,
    Split,
    score_histogram,
    score_kernel_estimates,
)
from bnp_apps.ramachandran.metrics import FINITE_MIXTURES, RIGHT_KERNEL
from bnp_apps.ramachandran.prepare import TrainingData, select_residues
from bnp_apps.ramachandran.read import format_counts, is_sequence_file, read_files
from bnp_apps.ramachandran.settings import Baselines
from bnp_core.arrays import Array, Ints
from bnp_core.models.hdp_mixture.maps import encode_contexts
from bnp_core.models.hdp_mixture.neighbours import Observations

_FOLD_COUNT = 5


@dataclass(frozen=True)
class Comparison:
    """The test residues that pass the training filters, and each baseline's scores for them."""

    test: Observations
    entries: Ints
    scores: dict[str, BaselineScores]


def run_baselines(
    data: TrainingData, sources: Sources, settings: Baselines, threads: int
) -> Comparison | None:
    inputs = [file for file in sources.test if not is_sequence_file(file.path)]
    if not inputs:
        return None
    selection = select_residues(read_files(inputs, settings, threads), settings)
    if selection.excluded:
        log_note(
            f"Comparing on the {len(selection.residues):,} test residues that pass the "
            f"filters. Left out {selection.excluded.total():,} "
            f"({format_counts(selection.excluded)})."
        )
    if not len(selection.residues):
        return None
    train = data.observations
    codes = encode_contexts(selection.residues.contexts, train.labels, train.neighbours)
    test = replace(train, angles=selection.residues.angles, codes=codes)
    return Comparison(test, selection.entries, score_baselines(data, test, settings.seed))


def score_baselines(data: TrainingData, test: Observations, seed: int) -> dict[str, BaselineScores]:
    validation, final = _split_for_validation(data, seed), Split(data.observations, test)
    kernels = score_kernel_estimates(validation, final)
    return {
        "histogram by type": score_histogram(validation, final),
        "kernel by type": kernels["type"],
        "kernel by left neighbour": kernels["left"],
        RIGHT_KERNEL: kernels["right"],
        "kernel, left × right ÷ type": kernels["both"],
        FINITE_MIXTURES: score_finite_mixtures(validation, final, seed),
    }


def _split_for_validation(data: TrainingData, seed: int) -> Split:
    """A fifth of the structures is held out; with fewer than five, a fifth of the residues."""
    entries = np.unique(data.entries, return_inverse=True)[1]
    if entries.max() + 1 < _FOLD_COUNT:
        entries = np.arange(len(entries))
    order = np.random.default_rng(seed).permutation(entries.max() + 1)
    held_out = order[entries] % _FOLD_COUNT == 0

    def select_rows(rows: Array) -> Observations:
        observations = data.observations
        return replace(
            observations, angles=observations.angles[rows], codes=observations.codes[rows]
        )

    return Split(select_rows(~held_out), select_rows(held_out))
