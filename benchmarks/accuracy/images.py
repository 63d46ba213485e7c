"""Segmenting 24 Berkeley images: `python -m benchmarks.accuracy.images accuracy|weights`.

`weights` refits the boundary model of `bnp_apps.images.merging`, on the pairs that its own merging
meets.
"""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from bnp_apps.datasets.obtain import obtain
from bnp_apps.datasets.registry import find_matching_files
from bnp_apps.images import merging
from bnp_apps.images.estimator import PitmanYorSegmenter
from bnp_apps.images.metrics import METRICS, score_segmentation
from bnp_apps.images.read import read_image, read_labels
from bnp_apps.images.scenes import build_scene
from bnp_apps.images.superpixels import compute_superpixels
from bnp_core.inference.consensus import count_label_overlaps


def load_images():
    names = [file.name.removesuffix(".jpg") for file in find_matching_files("images/*.jpg")]
    images = [read_image(obtain(f"{name}.jpg")).pixels for name in names]
    return images, [read_labels(obtain(f"{name}.human.npz")) for name in names]


def measure_accuracy():
    images, references = load_images()
    searched = [scene.expand_labels(scene.graph.start) for scene in map(build_scene, images)]
    sampled = PitmanYorSegmenter(random_state=0).fit(images).labels_
    print(METRICS)
    for name, labels in (("the search alone", searched), ("the model", sampled)):
        print(name, np.mean(list(map(score_segmentation, labels, references)), axis=0).round(3))


def collect_examples(pixels, references):
    """Rows of cues, the references' separation of the two regions, and a sample weight."""
    image, rows = compute_superpixels(pixels / 255), []
    overlaps = np.hstack(
        [count_label_overlaps(image.labels.ravel(), reference.ravel()) for reference in references]
    )

    regions, previous_log_odds = merging.initialize_regions(image), np.inf
    while (remaining := np.isfinite(regions.log_odds)).any():
        changed = remaining & (regions.log_odds != previous_log_odds)
        counts = (regions.pairs[changed, :, None] == regions.owners).astype(float) @ overlaps
        units = counts / np.linalg.norm(counts, axis=2, keepdims=True)
        smaller = counts.sum(axis=2).min(axis=1) / len(references)
        separation = 1 - (units[:, 0] * units[:, 1]).sum(axis=1)
        rows.append(np.c_[regions.cues[changed, 1:], separation, smaller**0.5])
        previous_log_odds = regions.log_odds.copy()
        merging.merge_regions(regions, float(image.labels.size), np.inf, 1)
    return np.vstack(rows)


def fit_weights():
    rows = np.vstack(list(map(collect_examples, *load_images())))
    cues, separation, weight = rows[:, :-2], rows[:, -2].clip(0, 1), rows[:, -1]
    classes, sample_weights = (
        np.repeat([1, 0], len(rows)),
        np.r_[weight * separation, weight * (1 - separation)],
    )
    model = LogisticRegression(max_iter=500).fit(np.r_[cues, cues], classes, sample_weights)
    print(np.r_[model.intercept_, model.coef_[0]].round(2).tolist())


if __name__ == "__main__":
    with threadpool_limits(1):
        {"accuracy": measure_accuracy, "weights": fit_weights}[sys.argv[1]]()
