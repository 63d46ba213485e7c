"""Kneser-Ney smoothing: the posterior's limit of one table for each dish, and its baseline."""

from collections.abc import Callable, Sequence

import numpy as np

from bnp_core.arrays import Floats, Ints
from bnp_core.models.pitman_yor_lm.chunks import Chunk
from bnp_core.models.pitman_yor_lm.ngrams import ABSENT, Counts, match_ngrams
from bnp_core.models.pitman_yor_lm.smoothing import Smoothing, Weights, apply_discounts

# KenLM's suggestion for text whose counts of counts give no valid discounts.
_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_MAX_TOKENS = 200_000
# Discounts stay this far inside their ranges, so that every word stays possible.
_MARGIN = 1e-3


def build_kneser_ney(trie: Sequence[Counts], discounts: Floats | None = None) -> Smoothing:
    """`discounts` is depths × counts of one, two, and more. By default they are KenLM's."""

    def bind_depth(depth: int) -> Callable[[Chunk], Weights]:
        adjusted = _compute_adjusted_counts(trie, depth)
        level_discounts = _estimate_discounts(adjusted) if discounts is None else discounts[depth]
        by_count = np.array([0, *level_discounts], np.float32)

        def compute_weights(chunk: Chunk) -> Weights:
            counts = adjusted[chunk.rows]
            return apply_discounts(
                chunk, counts.astype(np.float32), by_count.take(counts, mode="clip"), 0.0
            )

        return compute_weights

    return bind_depth


def _compute_adjusted_counts(trie: Sequence[Counts], depth: int) -> Ints:
    """The distinct words before each n-gram. Where there are none, its tokens."""
    occurrences = trie[depth].occurrences
    if depth + 1 == len(trie):
        return occurrences
    continuation_counts = np.zeros_like(occurrences)
    np.add.at(continuation_counts, trie[depth + 1].suffixes, np.int32(1))
    return np.where(continuation_counts > 0, continuation_counts, occurrences)


def _estimate_discounts(adjusted: Ints) -> Sequence[float]:
    """Chen and Goodman's (1998), from how many n-grams have each count."""
    count_histogram = [int(np.count_nonzero(adjusted == count)) for count in range(5)]
    if not all(count_histogram[1:4]):
        return _FALLBACK_DISCOUNTS
    ratio = count_histogram[1] / (count_histogram[1] + 2 * count_histogram[2])
    discounts = [
        count - (count + 1) * ratio * count_histogram[count + 1] / count_histogram[count]
        for count in (1, 2, 3)
    ]
    return discounts if min(discounts) > 0 else _FALLBACK_DISCOUNTS


def fit_discounts(trie: Sequence[Counts], held_out: Ints) -> tuple[Floats, Floats]:
    """The discounts under which the known words of `held_out` are likeliest.

    First those of interpolated Kneser-Ney, which has one for each depth, and then the modified.
    """
    from scipy.optimize import minimize  # slow to import

    held_out, uniform = held_out[:_MAX_TOKENS], 1 / (len(trie[0].occurrences) - 1)
    known = trie[0].occurrences[held_out] > 0
    levels = [
        _compute_linear_terms(trie, depth, contexts[known], rows[known])
        for depth, (contexts, rows) in enumerate(
            match_ngrams([counts.level for counts in trie], held_out)
        )
    ]

    def compute_loss(flat: Floats) -> tuple[float, Floats]:
        discounts = np.broadcast_to(flat.reshape(len(trie), -1), (len(trie), 3))
        probability = np.full(known.sum(), uniform)
        slopes = np.zeros((len(trie), 3, len(probability)))
        for depth, (count_term, discount_terms, backoff_terms, unseen) in enumerate(levels):
            backoff = discounts[depth] @ backoff_terms + unseen
            slopes[:depth] *= backoff
            slopes[depth] = backoff_terms * probability - discount_terms
            probability = count_term - discounts[depth] @ discount_terms + backoff * probability
        gradient = (slopes @ (1 / probability)).reshape(len(flat), -1).sum(axis=1)
        return -float(np.log(probability).mean()), -gradient / len(probability)

    def minimize_loss(limits: Sequence[int]) -> Floats:
        bounds = [(_MARGIN, limit - _MARGIN) for limit in limits] * len(trie)
        optimum = minimize(compute_loss, np.full(len(bounds), 0.75), jac=True, bounds=bounds).x
        return np.broadcast_to(optimum.reshape(len(trie), -1), (len(trie), 3))

    return minimize_loss([1]), minimize_loss([1, 2, 3])


def _compute_linear_terms(
    trie: Sequence[Counts], depth: int, contexts: Ints, rows: Ints
) -> list[Floats]:
    """The terms of each token's probability at this depth, which is linear in the discounts.

    They are its count, an indicator of its discount, and its context's number of n-grams with each
    discount, all divided by the context's total; and last, whether the context is unseen.
    """
    adjusted, starts = (_compute_adjusted_counts(trie, depth), trie[depth].level.starts)
    # ABSENT gives a range that ends before it starts.
    first, last = starts[contexts], np.maximum(starts[contexts + 1], starts[contexts])

    def sum_over_contexts(values: Ints) -> Ints:
        cumulative = np.zeros(len(values) + 1, np.int32)
        np.cumsum(values, out=cumulative[1:])
        return np.asarray(cumulative[last] - cumulative[first])

    totals, capped = sum_over_contexts(adjusted), np.minimum(adjusted, 3)
    counts = np.zeros(len(rows))
    counts[rows != ABSENT] = adjusted[rows[rows != ABSENT]]
    discount_terms = np.minimum(counts, 3) == np.arange(1, 4)[:, None]
    backoff_terms = np.array([sum_over_contexts(capped == count) for count in (1, 2, 3)])
    return [
        *(term / np.maximum(totals, 1) for term in (counts, discount_terms, backoff_terms)),
        1.0 * (totals == 0),
    ]
