"""Agreement with reference segmentations, as in the Berkeley benchmark (Arbeláez et al. 2011)."""

from collections.abc import Iterable

import numpy as np

from bnp_apps.common.io.inputs import Input
from bnp_apps.common.messages import InputError, log_note
from bnp_apps.common.results import Scores
from bnp_apps.images.read import read_labels, read_references
from bnp_core.arrays import Floats, Ints
from bnp_core.inference.consensus import count_label_overlaps

METRICS = ("Rand index", "variation of information", "covering")


def score_files(outputs: list[Input], references: list[Input]) -> Scores:
    """Score label images named NAME.segments.png or NAME.png."""
    scores = {}
    for output in outputs:
        name, labels = output.name.removesuffix(".segments"), read_labels(output.path)[0]
        if matches := read_references(name, labels.shape, references):
            scores[name] = score_segmentation(labels, matches)
        else:
            log_note(f"{name} has no reference, and is not scored.")
    if not scores:
        remedy = "Name each reference NAME or NAME.something, for the output NAME.segments.png."
        raise InputError(outputs[0].path, "no output has a reference", remedy)
    table = np.array(list(scores.values()))
    means = dict(zip(METRICS, table.mean(axis=0)))
    answer = f"The mean covering of {len(scores)} images is {means['covering']:.3f}."
    columns = {"file": list(scores), **dict(zip(METRICS, table.T.tolist()))}
    return Scores(answer, {"scores": {"ours": means}}, columns)


def score_segmentation(segments: Ints, references: Iterable[Ints]) -> Floats:
    """Return the METRICS, averaged over the references. Information is in bits."""
    scores = [
        _score_contingency_table(
            count_label_overlaps(segments.ravel(), reference.ravel().astype(int))
        )
        for reference in references
    ]
    return np.asarray(np.mean(scores, axis=0))


def _score_contingency_table(counts: Ints) -> Floats:
    """`counts` is the segments × reference segments contingency table of pixels."""
    total, joint = counts.sum(), counts / counts.sum()
    hypothesis, reference = joint.sum(axis=1), joint.sum(axis=0)
    discordance = (
        (hypothesis @ hypothesis + reference @ reference - 2 * (joint**2).sum())
        * total
        / max(total - 1, 1)
    )
    information = (
        2 * _compute_entropy(joint) - _compute_entropy(hypothesis) - _compute_entropy(reference)
    )
    best_overlaps = (joint / np.maximum(hypothesis[:, None] + reference - joint, 1e-300)).max(
        axis=0
    )
    return np.array([1 - discordance, information, reference @ best_overlaps])


def _compute_entropy(probabilities: Floats) -> float:
    return float(
        -(probabilities[probabilities > 0] * np.log2(probabilities[probabilities > 0])).sum()
    )
