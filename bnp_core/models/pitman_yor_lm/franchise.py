"""Moves of the customers of the franchise that `layout` describes, and histograms of its tables."""

from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.models.pitman_yor_lm.layout import BLOCK

# The shared tables of a dish seat two or more, and their sizes are listed; the others seat one.
CUSTOMERS, TABLES, SHARED = range(3)
# Values below this are counted in a histogram; larger ones are listed.
_HISTOGRAM_SIZE = 1024


class Seats(NamedTuple):
    """Dishes × (CUSTOMERS, TABLES, SHARED), and restaurants × (CUSTOMERS, TABLES)."""

    dishes: Ints
    restaurants: Ints
    table_sizes: Ints
    # When adapting: each dish's tables that the general model serves. They send no customer on.
    borrowed: Ints


class Coefficients(NamedTuple):
    """For each depth, the coefficients of a restaurant with C customers at T tables.

    A table opens with weight `strengths + slopes × T`, and a word's weights times
    `scales / (offsets + C)` are its probability. Above the root these are θ, d, 1 and θ.
    """

    discounts: Floats
    strengths: Floats
    slopes: Floats
    scales: Floats
    offsets: Floats
    borrowing: Floats


@kernel
def _draw_uniform(counter: int) -> float:
    """Output `counter` of SplitMix64 (Steele, Lea and Flood 2014).

    A `Generator` would cost a call for each draw, and more to make one for each cell.
    """
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


@kernel(inline=True)
def _choose_table(sizes: Ints, table: int, count: int, discount: float, threshold: float) -> int:
    """Of `count` from `table` on, the one where the sum of (size - discount) passes `threshold`."""
    last, seated = table + count - 1, 0
    # One at a time to a block's edge, then by blocks, and then one at a time again.
    stop = min(last, (table | BLOCK - 1) + 1)
    while True:
        while table < stop:
            seated += sizes[np.uint32(table)]
            threshold += discount
            if seated > threshold:
                return table
            table += 1
        if table == last:
            return table
        while table + BLOCK <= last:
            # The end of `sizes` holds, backwards, the total of each block of tables.
            after = seated + sizes[np.uint32(len(sizes) - 1 - np.uint32(table) // BLOCK)]
            if after > threshold + BLOCK * discount:
                break
            table, seated, threshold = table + BLOCK, after, threshold + BLOCK * discount
        stop = last


@kernel(inline=True)
def _resize_table(sizes: Ints, table: int, change: int) -> None:
    sizes[np.uint32(table)] += change
    sizes[np.uint32(len(sizes) - 1 - np.uint32(table) // BLOCK)] += change


@kernel(fastmath=True)
def seat_customers(
    counter: int,
    first: int,
    last: int,
    dishes: Array,
    seats: Seats,
    coefficients: Coefficients,
    general: Floats,
    fixed_root: Floats,
    uniform: float,
    seated: bool,
) -> None:
    """Gibbs-sample the seat of each token of a cell, or if they are not yet `seated`, seat them.

    Random numbers are taken from index `counter` on. `general` has each dish's probability under
    the general model; it is empty if there is none. If `fixed_root` is not empty, it has each root
    dish's probability, and the root restaurant is not seated.
    """
    counts, restaurants, sizes, borrowed = seats
    discounts, strengths, slopes, scales, offsets, borrowing = coefficients
    adapting, min_depth = len(general) > 0, int(len(fixed_root) > 0)
    path, bases = np.empty(len(discounts), np.uint32), np.empty(len(discounts))
    # Bases up to this depth are known: they depend only on shorter contexts.
    valid_depth = -1
    for leaf in range(first, last):
        top = dishes[np.uint32(leaf)]["depth"]
        path[top], valid_depth = leaf, min(valid_depth, top - 1)
        if top == 1:
            path[0], valid_depth = dishes[np.uint32(leaf)]["root"], -1
        for _ in range(dishes[np.uint32(leaf)]["direct_customers"]):
            # The customer leaves, and an emptied table withdraws the customer that it sent.
            for depth in range(top if seated else -1, min_depth - 1, -1):
                dish, valid_depth, counter = (
                    path[np.uint32(depth)],
                    min(valid_depth, depth),
                    counter + 2,
                )
                restaurant, table = dishes[dish]["restaurant"], dishes[dish]["first_table"]
                restaurants[restaurant, CUSTOMERS] -= 1
                shared = counts[dish, SHARED]
                rank = _draw_uniform(counter) * counts[dish, CUSTOMERS] - (
                    counts[dish, TABLES] - shared
                )
                counts[dish, CUSTOMERS] -= 1
                if rank >= 0.0:
                    last_table = table + shared - 1
                    if rank >= sizes[np.uint32(table)]:  # rare, so the search is usually skipped
                        table = _choose_table(sizes, table, shared, 0.0, rank)
                    _resize_table(sizes, table, -1)
                    if sizes[np.uint32(table)] == 1:  # move the last table into its slot
                        counts[dish, SHARED] -= 1
                        _resize_table(sizes, table, sizes[np.uint32(last_table)] - 1)
                        _resize_table(sizes, last_table, -sizes[np.uint32(last_table)])
                    break
                counts[dish, TABLES] -= 1
                restaurants[restaurant, TABLES] -= 1
                if (
                    adapting
                    and _draw_uniform(counter + 1) * (counts[dish, TABLES] + 1) < borrowed[dish]
                ):
                    borrowed[dish] -= 1
                    break
            # The probability of this word under each restaurant's base.
            for depth in range(valid_depth + 1, top + 1):
                base = uniform
                if depth == 1 and min_depth:
                    base = fixed_root[path[0]]
                elif depth:
                    below = np.uint32(depth - 1)
                    dish = path[below]
                    restaurant = dishes[dish]["restaurant"]
                    new_table_weight = (
                        strengths[below] + slopes[below] * restaurants[restaurant, TABLES]
                    )
                    base = counts[dish, CUSTOMERS] - discounts[below] * counts[dish, TABLES]
                    base += new_table_weight * bases[below]
                    base *= scales[below] / (offsets[below] + restaurants[restaurant, CUSTOMERS])
                if adapting:
                    base += borrowing[depth] * (general[path[depth]] - base)
                bases[np.uint32(depth)] = base
            # The customer joins a table, or opens one, which sends a customer on.
            for depth in range(top, min_depth - 1, -1):
                level, valid_depth, counter = np.uint32(depth), depth, counter + 2
                dish, discount = path[level], discounts[level]
                restaurant, table = dishes[dish]["restaurant"], dishes[dish]["first_table"]
                join_weight = counts[dish, CUSTOMERS] - discount * counts[dish, TABLES]
                new_table_weight = (
                    strengths[level] + slopes[level] * restaurants[restaurant, TABLES]
                )
                threshold = _draw_uniform(counter) * (join_weight + new_table_weight * bases[level])
                counts[dish, CUSTOMERS] += 1
                restaurants[restaurant, CUSTOMERS] += 1
                if threshold < join_weight:
                    shared = counts[dish, SHARED]
                    threshold -= (counts[dish, TABLES] - shared) * (1.0 - discount)
                    if threshold < 0.0 or not shared:
                        _resize_table(sizes, table + shared, 2)
                        counts[dish, SHARED] += 1
                    elif threshold < sizes[np.uint32(table)] - discount:
                        _resize_table(sizes, table, 1)
                    else:
                        _resize_table(
                            sizes, _choose_table(sizes, table, shared, discount, threshold), 1
                        )
                    break
                counts[dish, TABLES] += 1
                restaurants[restaurant, TABLES] += 1
                if (
                    adapting
                    and threshold - join_weight
                    < new_table_weight * borrowing[level] * general[dish]
                ):
                    borrowed[dish] += 1
                    break


@kernel
def compute_count_histograms(
    first: int, last: int, dishes: Array, seats: Seats, order: int
) -> tuple[Ints, Ints]:
    """Histograms of restaurants' customers and tables, and of table sizes, for a range of dishes.

    Returns an array of shape (3 × order, _HISTOGRAM_SIZE) whose row is 3 × depth + quantity; and
    row × 2³² + value for each value that is too large for it.
    """
    counts, restaurants, sizes, _ = seats
    frequencies = np.zeros((3 * order, _HISTOGRAM_SIZE), np.int64)
    # A dish has at most three customers for each table of its capacity.
    large, large_count = (
        np.empty(3 * len(sizes) // _HISTOGRAM_SIZE + 2 * (last - first), np.int64),
        0,
    )
    for dish in range(np.uint32(first), np.uint32(last)):
        histogram, table = 3 * dishes[dish]["depth"], dishes[dish]["first_table"]
        if histogram and dishes[dish]["restaurant"] == dish:
            for column in range(2):
                value = restaurants[dish, column]
                if value < _HISTOGRAM_SIZE:
                    frequencies[np.uint32(histogram + column), np.uint32(value)] += 1
                else:
                    large[large_count] = (histogram + column) << 32 | value
                    large_count += 1
        for index in range(table, table + counts[dish, SHARED]):
            value = sizes[np.uint32(index)]
            if value < _HISTOGRAM_SIZE:
                frequencies[np.uint32(histogram + 2), np.uint32(value)] += 1
            else:
                large[large_count] = (histogram + 2) << 32 | value
                large_count += 1
    return frequencies, large[:large_count].copy()


@kernel
def add_counts(counts: Ints, dish_ids: Ints, totals: Floats) -> None:
    for index in range(len(dish_ids)):
        totals[index, CUSTOMERS] += counts[np.uint32(dish_ids[index]), CUSTOMERS]
        totals[index, TABLES] += counts[np.uint32(dish_ids[index]), TABLES]
