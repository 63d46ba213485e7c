"""Inside-outside for a plain PCFG over a whole chart, which leaves a forest of likely edges.

Each span has two layers: a lower one made by a binary rule or a word, and an upper one that may
add one unary rule. Symbols are numbered phrases first (0 is the root), then tags, then the
partial phrases that binarization makes, which are only ever left children.
"""

import math
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Bools, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import (
    LANES,
    broadcast_float32,
    load_vector,
    pad_to_lanes,
    store_vector,
)
from bnp_core.inference.forest import IDENTITY, LEAF, NO_CHILD, Forest

# Relative to its span's largest; products of two stay clear of float32's slow subnormals.
_MIN_INSIDE = 1e-14
_LOG_ZERO = -1e30
# Upper bound on the ratio of a float32 sum of shares to the exact total.
_ROUNDING_FACTOR = np.float32(1.00001)
_EDGES_PER_WORD = 5000


class RuleIndex(NamedTuple):
    """Rules by symbol and descending probability: group g is `offsets[g]:offsets[g + 1]`."""

    offsets: Ints
    rule_id: Ints
    parent: Ints
    left: Ints
    right: Ints
    probability: Floats


class ChartGrammar(NamedTuple):
    """Rule indices; binary rules are separated by whether the right child is a phrase or a tag."""

    num_phrases: int
    phrase_rules_by_left: RuleIndex
    tag_rules_by_right: RuleIndex
    # Three groups for each parent: unary rules, then those that end in a phrase, then in a tag.
    by_parent: RuleIndex
    unary_by_child: RuleIndex


def build_chart_grammar(
    rules: Ints, probabilities: Floats, num_phrases: int, num_symbols: int
) -> ChartGrammar:
    """Index `rules`, whose rows are parent, left and right (`NO_CHILD` if unary)."""
    parent, left, right = rules.T
    rule_type = np.select([right == NO_CHILD, right < num_phrases], [0, 1], 2)

    def index_rules(selected: Ints, group: Ints, group_count: int = num_symbols) -> RuleIndex:
        selected = selected[np.lexsort((-probabilities[selected], group[selected]))]
        offsets = np.searchsorted(group[selected], np.arange(group_count + 1))
        # Unsigned indices avoid numba's negative-index wraparound check.
        columns = (offsets, selected, parent[selected], left[selected], right[selected])
        starts, rule_ids, parents, lefts, rights = (column.astype(np.uint32) for column in columns)
        weights = probabilities[selected].astype(np.float32)
        return RuleIndex(starts, rule_ids, parents, lefts, rights, weights)

    return ChartGrammar(
        num_phrases,
        index_rules(np.flatnonzero(rule_type == 1), left),
        index_rules(np.flatnonzero(rule_type == 2), right),
        index_rules(np.arange(len(rules)), 3 * parent + rule_type, 3 * num_symbols),
        index_rules(np.flatnonzero(rule_type == 0), left),
    )


def build_pruned_forest(
    grammar: ChartGrammar, tag_scores: Floats, threshold: float, allowed: Bools | None = None
) -> Forest | None:
    """The edges whose posterior passes `threshold`, or None if the words have no tree.

    `tag_scores` is words × tags: each word's likelihood under each tag, up to a factor. Only
    spans for which `allowed[start, end]` holds are tried.
    """
    length, num_symbols = len(tag_scores), len(grammar.unary_by_child.offsets) - 1
    span_count = length * (length + 1) // 2
    inside = np.zeros((span_count, 2, pad_to_lanes(num_symbols)), np.float32)
    log_scales = np.empty(span_count)
    pairs = np.zeros((num_symbols, pad_to_lanes(grammar.num_phrases)), np.float32)
    allowed = np.ones((length + 1, length + 1), bool) if allowed is None else allowed.copy()
    _fill_inside(grammar, tag_scores.astype(np.float32), allowed, inside, log_scales, pairs)
    if inside[-1, 1, 0] == 0:
        return None
    items, edges = (np.empty((4, _EDGES_PER_WORD * length), np.int32) for _ in range(2))
    while True:
        mass = np.zeros(inside.shape, np.float32)
        counts = _extract_forest(
            grammar.by_parent, length, inside, log_scales, threshold, mass, items, edges
        )
        if counts[0]:
            break
        threshold *= 10  # the buffers were too small
    first_edge = np.append(items[0, : counts[0]], np.int32(counts[1]))
    symbol, start, end = items[1:, : counts[0]].copy()
    rule, left, right = edges[:3, : counts[1]].copy()
    return Forest(first_edge, symbol, start, end, rule, left, right)


@kernel
def _index_span(length: int, start: int, end: int) -> int:
    """Spans are numbered by width, then by start."""
    narrower_widths = end - start - 1
    return narrower_widths * length - narrower_widths * (narrower_widths - 1) // 2 + start


@kernel(fastmath=True)
def _fill_inside(
    grammar: ChartGrammar,
    tag_scores: Floats,
    allowed: Bools,
    inside: Floats,
    log_scales: Floats,
    pairs: Floats,
) -> None:
    """`pairs[left, right]` sums over a span's splits first, so that each rule is applied once."""
    length, num_tags = tag_scores.shape
    num_symbols, row_length = pairs.shape
    stride, first_tag = inside.shape[2], grammar.num_phrases
    by_left, by_right = grammar.phrase_rules_by_left, grammar.tag_rules_by_right
    unary = grammar.unary_by_child
    active_symbols = np.empty((len(inside), num_symbols), np.uint32)
    active_counts = np.zeros(len(inside), np.int64)
    has_pairs = np.zeros(num_symbols, np.bool_)
    for width in range(1, length + 1):
        for start in range(length - width + 1):
            end = start + width
            span = _index_span(length, start, end)
            log_scales[span] = _LOG_ZERO
            if width > 1 and not allowed[start, end]:
                continue
            log_scale = 0.0 if width == 1 else _LOG_ZERO
            for split in range(start + 1, end):
                left, right = _index_span(length, start, split), _index_span(length, split, end)
                split_log_scale = log_scales[left] + log_scales[right]
                log_scale = max(log_scale, split_log_scale)
            if width == 1:
                for tag in range(num_tags):
                    inside[span, 0, first_tag + tag] = tag_scores[start, tag]
            for split in range(start + 1, end):
                left, right = _index_span(length, start, split), _index_span(length, split, end)
                factor = np.float32(math.exp(log_scales[left] + log_scales[right] - log_scale))
                if factor < _MIN_INSIDE:
                    continue
                for block in range(0, row_length, LANES):
                    rights = load_vector(inside, (2 * right + 1) * stride + block)
                    rights = rights * broadcast_float32(factor)
                    for active_index in range(active_counts[left]):
                        symbol = active_symbols[left, active_index]
                        has_pairs[symbol] = True
                        entry = symbol * row_length + block
                        term_vector = rights * broadcast_float32(inside[left, 1, symbol])
                        store_vector(pairs, entry, load_vector(pairs, entry) + term_vector)
                if split == end - 1:
                    for active_index in range(active_counts[right]):
                        tag = active_symbols[right, active_index]
                        weight = factor * inside[right, 1, tag]
                        for entry in range(by_right.offsets[tag], by_right.offsets[tag + 1]):
                            term = (
                                by_right.probability[entry] * inside[left, 1, by_right.left[entry]]
                            )
                            inside[span, 0, by_right.parent[entry]] += weight * term
            for symbol in range(num_symbols):
                if has_pairs[symbol]:
                    has_pairs[symbol] = False
                    for entry in range(by_left.offsets[symbol], by_left.offsets[symbol + 1]):
                        term = by_left.probability[entry] * pairs[symbol, by_left.right[entry]]
                        inside[span, 0, by_left.parent[entry]] += term
                    for block in range(0, row_length, LANES):
                        store_vector(pairs, symbol * row_length + block, broadcast_float32(0.0))
            max_inside = np.float32(0.0)
            for symbol in range(num_symbols):
                max_inside = max(max_inside, inside[span, 0, symbol])
            log_scales[span] = log_scale + math.log(max_inside) if max_inside > 0 else _LOG_ZERO
            for symbol in range(num_symbols):
                if inside[span, 0, symbol] > _MIN_INSIDE * max_inside:
                    value = inside[span, 0, symbol] / max_inside
                    inside[span, 0, symbol] = value
                    inside[span, 1, symbol] += value
                    for entry in range(unary.offsets[symbol], unary.offsets[symbol + 1]):
                        inside[span, 1, unary.parent[entry]] += unary.probability[entry] * value
                else:
                    inside[span, 0, symbol] = 0.0
            for symbol in range(num_symbols):
                active_symbols[span, active_counts[span]] = symbol
                active_counts[span] += inside[span, 1, symbol] > 0


@kernel
def _rank_splits(
    length: int, start: int, end: int, log_scales: Floats, factors: Floats, splits: Ints
) -> int:
    """List a span's splits, largest factor first, and return how many there are.

    A row of `splits` has the left span, the right one, and how many groups of rules can join them.
    """
    count, log_scale = 0, log_scales[_index_span(length, start, end)]
    for split in range(start + 1, end):
        left, right = _index_span(length, start, split), _index_span(length, split, end)
        factor = math.exp(min(log_scales[left] + log_scales[right] - log_scale, 80.0))
        if factor > 0:
            rank = count
            while rank > 0 and factors[rank - 1] < factor:
                factors[rank] = factors[rank - 1]
                for column in range(3):
                    splits[rank, column] = splits[rank - 1, column]
                rank -= 1
            factors[rank], splits[rank, 0], splits[rank, 1] = factor, left, right
            splits[rank, 2] = 1 + (split == end - 1)
            count += 1
    return count


@kernel(fastmath=True)
def _extract_forest(
    rules: RuleIndex,
    length: int,
    inside: Floats,
    log_scales: Floats,
    threshold: float,
    mass: Floats,
    items: Ints,
    edges: Ints,
) -> tuple[int, int]:
    """Pass posterior mass down from the root along likely edges, and list the items it reaches.

    Each item keeps its best edge, so that it has a derivation. Returns the numbers of
    items and of edges, or zeros if the buffers overflow.
    """
    offsets, rule_ids, _, lefts, rights, probabilities = rules
    stride = inside.shape[2]
    masses = mass.reshape(-1)
    item_of = np.empty(len(masses), np.int32)
    factors, splits = np.empty(length, np.float32), np.empty((length, 3), np.int64)
    is_reached = np.zeros(len(inside), np.bool_)
    capacity = len(rule_ids) * length + 1
    shares, candidates = np.empty(capacity, np.float32), np.empty((capacity, 3), np.int32)
    mass[-1, 1, 0], is_reached[-1] = 1.0, True
    num_items = num_edges = 0
    for width in range(length, 0, -1):
        for start in range(length - width + 1):
            end = start + width
            span = _index_span(length, start, end)
            if not is_reached[span]:
                continue
            num_splits = _rank_splits(length, start, end, log_scales, factors, splits)
            for cell in range((2 * span + 2) * stride - 1, 2 * span * stride - 1, -1):
                if masses[cell] == 0:
                    continue
                layer, symbol = divmod(cell - 2 * span * stride, stride)
                item_inside = inside[span, layer, symbol]
                # A share is an edge's term of `item_inside`; those below `cutoff` are pruned.
                min_share = np.float32(item_inside * threshold / masses[cell])
                count, max_share, cutoff = 0, np.float32(0.0), np.float32(0.0)
                if layer == 1:
                    shares[0] = inside[span, 0, symbol]
                    candidates[0, 0], candidates[0, 2] = IDENTITY, NO_CHILD
                    candidates[0, 1] = cell - stride
                    count, max_share = 1, shares[0]
                    for entry in range(offsets[3 * symbol], offsets[3 * symbol + 1]):
                        shares[count] = probabilities[entry] * inside[span, 0, lefts[entry]]
                        max_share = max(max_share, shares[count])
                        candidates[count, 0], candidates[count, 2] = rule_ids[entry], NO_CHILD
                        candidates[count, 1] = 2 * span * stride + lefts[entry]
                        count += 1
                elif width == 1:
                    count, max_share, shares[0] = 1, item_inside, item_inside
                    candidates[0, 0], candidates[0, 1], candidates[0, 2] = LEAF, NO_CHILD, NO_CHILD
                remaining = item_inside * _ROUNDING_FACTOR
                for rank in range(num_splits if layer == 0 else 0):
                    left, right, factor = splits[rank, 0], splits[rank, 1], factors[rank]
                    if min(factor, remaining) <= cutoff:
                        break
                    for group in range(3 * symbol + 1, 3 * symbol + 1 + splits[rank, 2]):
                        for entry in range(offsets[group], offsets[group + 1]):
                            share = factor * probabilities[entry]
                            if share <= cutoff:  # rules are sorted, and insides are at most 1
                                break
                            share *= inside[left, 1, lefts[entry]] * inside[right, 1, rights[entry]]
                            remaining -= share
                            if share > cutoff:
                                is_reached[left] = is_reached[right] = True
                                max_share = max(max_share, share)
                                cutoff = min(max_share, min_share)
                                shares[count], candidates[count, 0] = share, rule_ids[entry]
                                candidates[count, 1] = (2 * left + 1) * stride + lefts[entry]
                                candidates[count, 2] = (2 * right + 1) * stride + rights[entry]
                                count += 1
                if max(num_edges + count, num_items + 1) > edges.shape[1]:
                    return 0, 0
                item_of[cell] = num_items
                items[0, num_items], items[1, num_items] = num_edges, symbol
                items[2, num_items], items[3, num_items] = start, end
                num_items += 1
                for entry in range(count):
                    if shares[entry] > 0 and shares[entry] >= min(max_share, min_share):
                        for column in range(3):
                            edges[column, num_edges] = candidates[entry, column]
                            if column > 0 and candidates[entry, column] != NO_CHILD:
                                share = shares[entry] / item_inside
                                masses[candidates[entry, column]] += masses[cell] * share
                        num_edges += 1
    for edge in range(num_edges):
        for column in range(1, 3):
            if edges[column, edge] != NO_CHILD:
                edges[column, edge] = item_of[edges[column, edge]]
    return num_items, num_edges
