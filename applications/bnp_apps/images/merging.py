"""The search that starts the chains: greedy merging of neighbouring regions.

A logistic model gives the odds that an annotator draws a boundary between two regions. Its weights
were fitted to the human segmentations of 24 Berkeley images; `benchmarks.accuracy.images` fits
them again.
"""

import math
from typing import NamedTuple

import numpy as np

from bnp_apps.images.superpixels import COLOUR_BINS, Superpixels
from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel

WEIGHTS = np.array([-3.14, 0.38, 0.19, -0.05, 0.12, 0.16, 3.16, 3.07, 0.48, 0.23, -0.29])
# Merging stops when every boundary has these log odds.
STOP_LOG_ODDS = -0.7


class Regions(NamedTuple):
    """The state of the merging. A region's id is the index of one of its superpixels."""

    owners: Ints
    # The square roots of each region's histograms, and its pixel count.
    roots: Floats
    sizes: Floats
    # For each border: its two regions; its length and then its summed contrasts; its cues; and
    # the log odds of a boundary, which are infinite once the border is removed.
    pairs: Ints
    borders: Floats
    cues: Floats
    log_odds: Floats


def initialize_regions(image: Superpixels) -> Regions:
    border_count = len(image.pairs)
    regions = Regions(
        np.arange(len(image.histograms)),
        np.sqrt(image.histograms),
        image.histograms.sum(axis=1, dtype=float) / 2,
        image.pairs.copy(),
        np.column_stack([image.lengths, image.lengths[:, None] * image.contrasts]),
        np.ones((border_count, len(WEIGHTS))),
        np.zeros(border_count),
    )
    _score_borders(regions, np.arange(border_count), float(image.labels.size))
    return regions


def label_by_size(regions: Regions) -> Ints:
    """Return each superpixel's region, numbered by decreasing size."""
    return np.argsort(-regions.sizes, kind="stable").argsort()[regions.owners]


@kernel
def merge_regions(regions: Regions, area: float, max_log_odds: float, max_merges: int) -> None:
    """Remove up to `max_merges` borders, weakest first, with log odds below `max_log_odds`."""
    owners, roots, sizes, pairs, borders, _, log_odds = regions
    # The merged region's borders, and for each neighbour which of those it shares.
    merged_borders, border_by_neighbour = (
        np.empty(len(owners), np.int64),
        np.empty(len(owners), np.int64),
    )
    for _ in range(max_merges):
        weakest, min_log_odds = -1, max_log_odds
        for border in range(len(log_odds)):
            if log_odds[border] < min_log_odds:
                weakest, min_log_odds = border, log_odds[border]
        if weakest < 0:
            return
        target, source, count = pairs[weakest, 0], pairs[weakest, 1], 0
        log_odds[weakest] = math.inf
        sizes[target], sizes[source] = sizes[target] + sizes[source], 0.0
        for column in range(roots.shape[1]):
            first, second = roots[target, column], roots[source, column]
            roots[target, column] = np.sqrt(first * first + second * second)
        for site in range(len(owners)):
            owners[site], border_by_neighbour[site] = (
                target if owners[site] == source else owners[site],
                -1,
            )
        for border in range(len(log_odds)):
            for side in range(2):
                end, neighbour = pairs[border, side], pairs[border, 1 - side]
                if end in (target, source) and log_odds[border] < math.inf:
                    pairs[border, side] = target
                    if border_by_neighbour[neighbour] < 0:
                        border_by_neighbour[neighbour] = merged_borders[count] = border
                        count += 1
                    else:
                        log_odds[border] = math.inf
                        for column in range(borders.shape[1]):
                            borders[border_by_neighbour[neighbour], column] += borders[
                                border, column
                            ]
        _score_borders(regions, merged_borders[:count], area)


@kernel(fastmath=True)
def _score_borders(regions: Regions, border_indices: Ints, area: float) -> None:
    """Compute cues (intercept, contrasts, two Hellinger distances, three of shape) and log odds."""
    _, roots, sizes, pairs, borders, cues, log_odds = regions
    for border in border_indices:
        first, second, length = pairs[border, 0], pairs[border, 1], borders[border, 0]
        offset = borders.shape[1]
        for column in range(1, offset):
            cues[border, column] = math.log(borders[border, column] / length + 0.2)
        smaller, larger = min(sizes[first], sizes[second]), max(sizes[first], sizes[second])
        for modality, low, high in ((0, 0, COLOUR_BINS), (1, COLOUR_BINS, roots.shape[1])):
            first_roots, second_roots, overlap = (
                roots[first, low:high],
                roots[second, low:high],
                0.0,
            )
            for column in range(len(first_roots)):
                overlap += first_roots[column] * second_roots[column]
            cues[border, offset + modality] = math.sqrt(
                max(1 - overlap / math.sqrt(smaller * larger), 0)
            )
        cues[border, offset + 2] = math.log(smaller / area)
        cues[border, offset + 3] = math.log(larger / area)
        cues[border, offset + 4] = math.log(length / math.sqrt(smaller))
        log_odds[border] = 0.0
        for cue in range(len(WEIGHTS)):
            log_odds[border] += WEIGHTS[cue] * cues[border, cue]
