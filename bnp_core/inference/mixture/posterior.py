"""Summaries of a mixture's draws: a point partition, memberships, densities and their bands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.families.base import Family
from bnp_core.inference.consensus import (
    compute_hamming_distance,
    count_label_overlaps,
    find_best_matching,
    find_consensus,
)
from bnp_core.inference.model_checks import ModelCheck, run_model_checks
from bnp_core.missing import group_rows_by_missing_pattern
from bnp_core.parallel import parallel_map

# Draws over many rows differ little, so they are thinned to a total number of labels.
_MAX_SAVED_LABELS, _MIN_SAVED_DRAWS = 2_000_000, 40
_MAX_CONSENSUS_ROWS = 5000
_CHUNK_ROWS, _NEGLIGIBLE_LOG_RATIO = 8192, 30.0


class MixtureDraw(NamedTuple):
    """The last of `weights` is the total of all unoccupied components."""

    weights: Floats
    parameters: Any


class Draw(NamedTuple):
    """A mixture, each training row's component, and each component's cluster or -1."""

    labels: Ints
    clusters: Ints
    mixture: MixtureDraw


def create_draw(labels: Ints, clusters: Ints, weights: Floats, parameters: Any) -> Draw:
    """Copy `labels` into the smallest integer type that holds them."""
    return Draw(
        labels.astype(np.min_scalar_type(-len(weights))), clusters, MixtureDraw(weights, parameters)
    )


@dataclass(frozen=True)
class MixturePosterior:
    """A fitted mixture. `data` is in the user's units, and its NaN values are integrated out."""

    family: Family[Any]
    draws: list[MixtureDraw]
    # For each draw, each component's cluster in the point partition, or -1.
    label_mappings: list[Ints]
    cluster_count: int
    # The number of clusters in every draw, including those that were thinned away.
    cluster_count_draws: Ints
    # The draw whose components are reported, and each one's cluster or -1.
    representative: MixtureDraw
    component_clusters: Ints

    def compute_count_probabilities(self) -> Floats:
        """Return an array whose entry k is the posterior probability of k clusters."""
        return np.bincount(self.cluster_count_draws) / len(self.cluster_count_draws)

    def assign_components(self, data: Floats, clusters: Ints) -> Ints:
        """Return each row's most probable component of `representative` within its cluster."""
        count, (weights, parameters) = len(self.component_clusters), self.representative
        scores = self.family.compute_log_likelihoods(self.family.prepare_rows(data), parameters)
        scores = np.maximum(scores[:, :count] + np.log(weights[:count]), -1e300)
        scores[self.component_clusters != clusters[:, None]] = -np.inf
        return np.asarray(scores.argmax(axis=1))

    def evaluate_rows(self, data: Floats, threads: int = 1) -> tuple[Floats, Floats]:
        """Return (n_rows, n_clusters) membership probabilities, and (n_rows,) log densities.

        Memberships sum to 1 less the probability of a cluster outside the point partition.
        """
        memberships, log_densities = np.empty((len(data), self.cluster_count)), np.empty(len(data))

        def evaluate_chunk(indices: Ints) -> None:
            memberships[indices], by_draw = self._evaluate_draws(data[indices])
            maxima = by_draw.max(axis=0)
            log_densities[indices] = maxima + np.log(np.exp(by_draw - maxima).mean(axis=0))

        # Rows with the same missing pattern share matrix factorizations.
        order = np.concatenate(group_rows_by_missing_pattern(data))
        chunks = np.array_split(order, math.ceil(len(data) / _CHUNK_ROWS))
        parallel_map(evaluate_chunk, chunks, threads)
        return memberships, log_densities

    def compute_density_band(self, data: Floats, level: float = 0.95) -> Floats:
        """Return (n_rows, 3): the density's posterior mean and its pointwise credible limits."""
        densities = np.exp(self._evaluate_draws(data)[1])
        limits = np.quantile(densities, [(1 - level) / 2, (1 + level) / 2], axis=0)
        return np.column_stack([densities.mean(axis=0), *limits])

    def _evaluate_draws(self, data: Floats) -> tuple[Floats, Floats]:
        """Return the mean memberships, and (n_draws, n_rows) log densities."""
        rows = self.family.prepare_rows(data)
        memberships = np.zeros((len(data), self.cluster_count))
        log_densities = np.empty((len(self.draws), len(data)))
        for draw, mapping, output in zip(self.draws, self.label_mappings, log_densities):
            scores = self.family.compute_predictive_log_likelihoods(
                rows, draw.parameters, len(mapping)
            )
            with np.errstate(divide="ignore"):
                _accumulate_memberships(scores, np.log(draw.weights), mapping, memberships, output)
        return memberships / len(self.draws), log_densities


@kernel
def _accumulate_memberships(
    scores: Floats, log_weights: Floats, mapping: Ints, memberships: Floats, log_densities: Floats
) -> None:
    """Add one draw's membership probabilities to `memberships`, and write its log densities."""
    terms = np.empty(len(log_weights))
    for row in range(len(scores)):
        maximum, mapped_maximum, total = -math.inf, -math.inf, 0.0
        for component in range(len(terms)):
            terms[component] = scores[row, component] + log_weights[component]
            maximum = max(maximum, terms[component])
            if component < len(mapping) and mapping[component] >= 0:
                mapped_maximum = max(mapped_maximum, terms[component])
        for component in range(len(terms)):
            # The nearest clusters keep a positive probability however distant the row is.
            is_near = terms[component] > mapped_maximum - _NEGLIGIBLE_LOG_RATIO
            terms[component] = math.exp(max(terms[component] - maximum, -600.0)) if is_near else 0.0
            total += terms[component]
        log_densities[row] = maximum + math.log(total)
        for component in range(len(mapping)):
            if terms[component] and mapping[component] >= 0:
                memberships[row, mapping[component]] += terms[component] / total


class MixtureSummary(NamedTuple):
    """The posterior, with the training rows' point partition and (n_draws, n_rows) clusters."""

    posterior: MixturePosterior
    labels: Ints
    label_draws: Ints
    # Whether each cluster looks like one component of the family.
    model_checks: dict[str, ModelCheck]


def summarize_draws(
    family: Family[Any], data: Floats, draws: Sequence[Draw], threads: int = 1
) -> MixtureSummary:
    """Match each draw's clusters to those of a representative draw, numbered by decreasing size.

    The representative is the draw with the modal number of clusters that is nearest the consensus.
    """
    counts = np.array([draw.clusters.max() + 1 for draw in draws])
    # For co-clustering and the consensus, each outlying component is a cluster of its own.
    label_draws = np.array(
        [
            np.unique(
                np.where(clusters < 0, np.arange(-len(clusters), 0), clusters), return_inverse=True
            )[1].astype(labels.dtype)[labels]
            for labels, clusters, _ in draws
        ]
    )
    row_stride = math.ceil(len(data) / _MAX_CONSENSUS_ROWS)
    consensus = find_consensus(label_draws[:, ::row_stride], threads).labels
    candidates = np.flatnonzero(counts == np.bincount(counts).argmax())
    distances = [
        compute_hamming_distance(label_draws[index, ::row_stride], consensus)
        for index in candidates
    ]
    representative = draws[candidates[np.argmin(distances)]]
    reference = representative.clusters[representative.labels]

    draws = list(draws[:: compute_saved_stride(len(draws), len(data))])
    votes, mappings = np.zeros((len(data), reference.max() + 2), np.float32), []
    for draw in [*draws, representative]:
        matching = find_best_matching(count_label_overlaps(draw.clusters[draw.labels], reference))
        mappings.append(np.append(matching, -1)[draw.clusters])
        votes[np.arange(len(data)), mappings[-1][draw.labels]] += 1
    labels = votes[:, :-1].argmax(axis=1)
    # Keep a cluster that loses every vote, so that the count equals the posterior mode.
    for cluster in np.flatnonzero(np.bincount(labels, minlength=reference.max() + 1) == 0):
        labels[reference == cluster] = cluster
    ranks = np.argsort(-np.bincount(labels, minlength=reference.max() + 1), kind="stable").argsort()
    *mappings, reference_mapping = (np.append(ranks, -1)[mapping] for mapping in mappings)
    posterior = MixturePosterior(
        family,
        [draw.mixture for draw in draws],
        mappings,
        len(ranks),
        counts,
        representative.mixture,
        reference_mapping,
    )
    labels = ranks[labels]
    if len(outliers := np.flatnonzero(~votes[:, :-1].any(axis=1))):
        labels[outliers] = posterior.evaluate_rows(data[outliers])[0].argmax(axis=1)
    checks = run_model_checks(np.random.default_rng(0), family, data, list(label_draws))
    return MixtureSummary(posterior, labels, label_draws, checks)


def compute_saved_stride(draw_count: int, row_count: int) -> int:
    """Return the interval between the draws that `summarize_draws` retains."""
    return math.ceil(draw_count / max(_MIN_SAVED_DRAWS, _MAX_SAVED_LABELS // row_count))


def compute_co_clustering(label_draws: Ints) -> Floats:
    """From (n_draws, n_rows) labels, return the fraction of draws that join each two rows."""
    return np.asarray(sum(labels[:, None] == labels for labels in label_draws) / len(label_draws))
