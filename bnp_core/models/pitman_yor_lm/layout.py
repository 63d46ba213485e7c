"""The Chinese restaurant franchise on flat arrays: a restaurant is a context, a dish a next word.

An n-gram seen once has one customer at one table whatever else happens, so it is no dish here: it
only adds a fixed table to its restaurant, and a customer to its suffix. That is most n-grams.

The words fall into groups of equal frequency. A cell holds the dishes whose last two words are in a
given pair of groups. Cells that differ in both groups share only the totals of the root restaurant
(the empty context), so they can be swept concurrently.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnp_core.arrays import Array, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.models.pitman_yor_lm.ngrams import Counts, Level
from bnp_core.parallel import parallel_map
from bnp_core.processes.pitman_yor import compress_histogram

_DISH_FIELDS = (
    "depth",
    "root",  # of a pair of words: the second one's dish in the root restaurant
    "restaurant",  # the id of its first dish; the root has one for each group
    "direct_customers",  # customers that no dish sends
    "first_table",  # where the list of its tables' sizes starts
)
# Unsigned indices avoid numba's check for negative ones.
DISH = np.dtype([(name, "u4" if name == "restaurant" else "i4") for name in _DISH_FIELDS])
# A dish may have thousands of tables, so a search passes over this many at a time.
BLOCK = 16


class Cell(NamedTuple):
    """A range of dishes, the group of their last word, and the cells that must be swept before."""

    first: int
    last: int
    group: int
    dependencies: tuple[int, ...]


class Layout(NamedTuple):
    """A dish comes just before those that send it customers, so a sweep reads them in order."""

    dishes: Array
    # The id of each dish, ordered by depth and then by row.
    dish_ids: Ints
    # In the order of a sweep. It opens with the root's own dishes, a cell for each group.
    cells: list[Cell]
    # Before any dish is served, a restaurant has this many singleton tables.
    singletons: Ints
    root_singletons: int
    # For each depth, a histogram of the same for the restaurants with no dish.
    constant_histograms: list[Ints]
    table_capacity: int


def find_dish_rows(trie: Sequence[Counts], adapting: bool, threads: int = 1) -> list[Ints]:
    """Each level's n-grams that are dishes. When adapting, even a lone table has a choice."""

    def select_rows(counts: Counts) -> Ints:
        return np.flatnonzero(counts.occurrences >= (1 if adapting else 2)).astype(np.int32)

    return parallel_map(select_rows, trie, threads)


def build_layout(
    trie: Sequence[Counts], rows: Sequence[Ints], group_count: int, threads: int
) -> Layout:
    """The franchise of the dishes in `rows`, with nobody seated."""
    word_counts, depths = trie[0].occurrences, range(len(trie))
    groups = (np.cumsum(word_counts) - word_counts) * group_count // (word_counts.sum() + 1)

    def link_depth(depth: int) -> tuple[Ints, Ints, Ints]:
        """The occurrences of this depth's dishes, those they keep, and the next depth's parents."""
        occurrences = trie[depth].occurrences.take(rows[depth])
        if depth + 1 == len(trie):
            return occurrences, occurrences, np.empty(0, np.int32)
        dish_indices = np.empty(len(trie[depth].occurrences), np.int32)
        direct_customers, parents, longer = (
            occurrences.copy(),
            rows[depth + 1].copy(),
            trie[depth + 1],
        )
        _link_parents(
            rows[depth],
            dish_indices,
            longer.suffixes,
            longer.occurrences,
            parents,
            direct_customers,
        )
        return occurrences, direct_customers, parents

    occurrences, direct_customers, parents = zip(*parallel_map(link_depth, depths, threads))
    cells = [groups[rows[0]]]
    if len(trie) > 1:
        starts, words = trie[1].level
        row_groups = np.repeat(groups, np.diff(np.searchsorted(rows[1], starts)))
        cells.append((1 + row_groups) * group_count + groups.take(words.take(rows[1])))
    dish_ids, edges = _assign_dish_ids(cells, parents[1:-1], group_count * (group_count + 1))
    dishes, singletons = np.zeros(edges[-1], DISH), np.zeros(edges[-1], np.int32)

    def fill_depth(depth: int) -> Ints:
        _fill_dishes(dishes, dish_ids[depth], depth, direct_customers[depth], occurrences[depth])
        if depth == 0:
            dishes["restaurant"][dish_ids[0]] = edges[cells[0]]
            return np.empty((0, 2), np.int64)
        if depth == 1:
            dishes["root"][dish_ids[1]] = parents[0]
        constant_histograms = np.zeros(len(word_counts) + 1, np.int64)
        _open_restaurants(
            dishes, singletons, constant_histograms, trie[depth].level, rows[depth], dish_ids[depth]
        )
        return compress_histogram(constant_histograms)

    constant_histograms = parallel_map(fill_depth, depths, threads)
    capacity = _allocate_tables(dishes, edges)
    if (capacity := capacity + capacity // BLOCK + 1) >= 2**31:
        raise ValueError(f"order {len(trie)} needs {capacity:,} table slots; the limit is 2**31")
    singleton_count = int(np.count_nonzero(word_counts)) - len(rows[0])
    ordered_cells = _order_cells(edges.tolist(), group_count)
    return Layout(
        dishes,
        np.concatenate(dish_ids),
        ordered_cells,
        singletons,
        singleton_count,
        constant_histograms,
        capacity,
    )


def _assign_dish_ids(
    cells: Sequence[Ints], parents: Sequence[Ints], cell_count: int
) -> tuple[list[Ints], Ints]:
    """The dish ids of each depth, and the first id of each cell.

    `cells` are those of the first two depths, and `parents` those of the others.
    """
    parent_ids = [values.astype(np.int32, copy=False) for values in (*cells, *parents)]
    # The size of each dish's subtree.
    sizes, cell_sizes = (
        [np.ones(len(values), np.int32) for values in parent_ids],
        np.zeros(cell_count, np.int32),
    )
    for depth in reversed(range(len(parent_ids))):
        _accumulate_offsets(
            parent_ids[depth], sizes[depth], sizes[depth - 1] if depth > 1 else cell_sizes
        )
    edges = np.concatenate(([0], np.cumsum(cell_sizes)))
    dish_ids: list[Ints] = []
    for depth, (parent_id, size) in enumerate(zip(parent_ids, sizes)):
        cursors = dish_ids[-1] + 1 if depth > 1 else edges[:-1].astype(np.int32)
        dish_ids.append(_accumulate_offsets(parent_id, size, cursors))
    return dish_ids, edges


def _order_cells(edges: list[int], group_count: int) -> list[Cell]:
    """A Latin square: a cell comes long after the last ones that share a group with it."""
    cells = [Cell(edges[group], edges[group + 1], group, ()) for group in range(group_count)]
    for shift in range(group_count):
        for previous_group in range(group_count):
            group, earlier = (previous_group + shift) % group_count, shift * group_count
            dependencies = (
                (earlier + previous_group, earlier + (previous_group + 1) % group_count)
                if shift
                else (group,)
            )
            index = (1 + previous_group) * group_count + group
            cells.append(Cell(edges[index], edges[index + 1], group, dependencies))
    return cells


@kernel
def _link_parents(
    rows: Ints,
    dish_indices: Ints,
    suffixes: Ints,
    occurrences: Ints,
    longer: Ints,
    direct_customers: Ints,
) -> None:
    """Replace each of the `longer` rows by its parent's index in `rows`, and debit its tokens."""
    for index in range(len(rows)):
        dish_indices[rows[index]] = index
    for dish in range(len(longer)):
        row = longer[dish]
        longer[dish] = dish_indices[suffixes[row]]
        direct_customers[longer[dish]] -= occurrences[row]


@kernel
def _accumulate_offsets(parents: Ints, sizes: Ints, totals: Ints) -> Ints:
    """Add each size to its parent's total, and return the totals before each addition."""
    offsets = np.empty(len(parents), np.int32)
    for index in range(len(parents)):
        offsets[index] = totals[parents[index]]
        totals[parents[index]] += sizes[index]
    return offsets


@kernel
def _fill_dishes(
    dishes: Array, dish_ids: Ints, depth: int, direct_customers: Ints, occurrences: Ints
) -> None:
    """Until `_allocate_tables`, `first_table` holds the dish's capacity for shared tables."""
    for index in range(len(dish_ids)):
        dish = dishes[dish_ids[index]]
        dish["depth"], dish["direct_customers"], dish["first_table"] = (
            depth,
            direct_customers[index],
            occurrences[index] // 2,
        )


@kernel
def _open_restaurants(
    dishes: Array,
    singletons: Ints,
    constant_histograms: Ints,
    level: Level,
    rows: Ints,
    dish_ids: Ints,
) -> None:
    """`constant_histograms` counts the contexts with no dish, by their number of n-grams."""
    dish = 0
    for context in range(len(level.starts) - 1):
        end, first, restaurant = level.starts[context + 1], dish, len(dishes)
        while dish < len(rows) and rows[dish] < end:
            restaurant = min(restaurant, dish_ids[dish])
            dish += 1
        if dish == first:
            constant_histograms[end - level.starts[context]] += 1
            continue
        singletons[restaurant] = end - level.starts[context] - (dish - first)
        for served in range(first, dish):
            dishes[dish_ids[served]]["restaurant"] = restaurant


@kernel
def _allocate_tables(dishes: Array, edges: Ints) -> int:
    """Assign the offsets of the table lists, and return their total length."""
    offset = 0
    for cell in range(len(edges) - 1):
        for dish_id in range(edges[cell], edges[cell + 1]):
            dish = dishes[dish_id]
            capacity, dish["first_table"] = dish["first_table"], offset
            offset += capacity
        offset += -offset % BLOCK  # no two cells share a block
    return offset
