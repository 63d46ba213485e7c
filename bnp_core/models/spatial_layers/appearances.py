"""Sparse histograms, and the draw of each layer's category and appearance given them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.random.draws import draw_log_gamma, search_cumulative_weights, softmax_in_place


class Histograms(NamedTuple):
    """One graph's sites × bins counts in CSR form, with all modalities side by side.

    `columns` index only the bins that are `used`.
    """

    starts: Ints
    columns: Ints
    counts: Floats
    used: Bools


class Categories(NamedTuple):
    """The library, restricted to the bins that one graph uses.

    Each modality's unused bins are aggregated into one, which preserves the Dirichlet form. They
    are the last rows of `priors` (bins × categories); `modalities` has each row's modality.
    """

    log_weights: Floats
    priors: Floats
    log_gammas: Floats
    modalities: Ints
    # Modalities × categories: the sums of the priors.
    strengths: Floats


def compress_histograms(counts: Floats) -> Histograms:
    used = np.asarray(counts.any(axis=0))
    rows, columns = np.nonzero(used_counts := counts[:, used])
    starts = rows.searchsorted(np.arange(len(counts) + 1))
    return Histograms(starts, columns.copy(), used_counts[rows, columns].astype(float), used)


def restrict_library(used: Bools, weights: Floats, pseudo_counts: list[Floats]) -> Categories:
    from scipy.special import gammaln

    modalities = np.repeat(
        np.arange(len(pseudo_counts)), [counts.shape[1] for counts in pseudo_counts]
    )
    priors, membership = np.hstack(pseudo_counts).T, np.unique(modalities)[:, None] == modalities
    pooled = np.ascontiguousarray(np.vstack([priors[used], (membership & ~used) @ priors]))
    row_modalities = np.r_[modalities[used], np.unique(modalities)]
    return Categories(np.log(weights), pooled, gammaln(pooled), row_modalities, membership @ priors)


@kernel
def sum_layer_histograms(
    histograms: Histograms, labels: Ints, layer_count: int, bin_count: int
) -> Floats:
    starts, columns, counts, _ = histograms
    totals = np.zeros((layer_count, bin_count))
    for site in range(len(labels)):
        for entry in range(starts[site], starts[site + 1]):
            totals[labels[site], columns[entry]] += counts[entry]
    return totals


@kernel
def draw_log_likelihoods(
    rng: Generator, histograms: Histograms, categories: Categories, labels: Ints, layer_count: int
) -> Floats:
    """Draw each layer's category and appearance; return sites × layers of log likelihood."""
    priors, modalities = categories.priors, categories.modalities
    totals = sum_layer_histograms(histograms, labels, layer_count, len(modalities))
    log_appearances, normalisers = (
        np.zeros((len(modalities), layer_count)),
        np.zeros(len(categories.strengths)),
    )
    for layer in range(layer_count):
        category = _draw_category(rng, categories, totals[layer])
        for modality in range(len(normalisers)):
            normalisers[modality] = 1e-300
        for column in range(len(modalities)):
            shape = priors[column, category] + totals[layer, column]
            if shape > 0:
                log_appearances[column, layer] = draw_log_gamma(rng, shape)
                normalisers[modalities[column]] += math.exp(log_appearances[column, layer])
        for modality in range(len(normalisers)):
            normalisers[modality] = math.log(normalisers[modality])
        for column in range(len(modalities)):
            log_appearances[column, layer] -= normalisers[modalities[column]]

    starts, columns, counts, _ = histograms
    scores = np.zeros((len(labels), layer_count))
    for site in range(len(labels)):
        for entry in range(starts[site], starts[site + 1]):
            row, count = np.uint64(columns[entry]), counts[entry]
            for layer in range(layer_count):
                scores[site, layer] += count * log_appearances[row, layer]
    return scores


@kernel
def _draw_category(rng: Generator, categories: Categories, counts: Floats) -> int:
    """Draw a layer's category, with its appearance integrated out."""
    log_weights, priors, log_gammas, modalities, strengths = categories
    evidence, sizes = log_weights.copy(), np.zeros(len(strengths))
    for column in range(len(counts)):
        if counts[column] > 0:
            sizes[modalities[column]] += counts[column]
            for category in range(len(evidence)):
                gain = math.lgamma(priors[column, category] + counts[column])
                evidence[category] += gain - log_gammas[column, category]
    for modality in range(len(sizes)):
        for category in range(len(evidence)):
            strength = strengths[modality, category]
            evidence[category] += math.lgamma(strength) - math.lgamma(strength + sizes[modality])
    softmax_in_place(evidence)
    return search_cumulative_weights(evidence, rng.random())
