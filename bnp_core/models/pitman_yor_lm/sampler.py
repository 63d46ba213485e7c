"""Gibbs sampling of the seating and of each depth's discount and strength (Teh 2006).

The root restaurant, with C customers at T tables, ties all words together through the factor
Γ(θ/d + T) / Γ(θ + C). Two auxiliary variables undo that exactly. Given g ~ Gamma(θ/d + T), each
table has the factor g. Given p ~ Dirichlet(a + C_b), where C_b are the customers of word group b
and the a add up to θ, each group has the factor p_b^C_b / Γ(a + C_b). Cells with no group in common
are then independent, and are swept concurrently.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats
from bnp_core.inference.chains import Sampler
from bnp_core.models.pitman_yor_lm import franchise
from bnp_core.models.pitman_yor_lm.chunks import split_evenly
from bnp_core.models.pitman_yor_lm.franchise import CUSTOMERS, TABLES, Coefficients, Seats
from bnp_core.models.pitman_yor_lm.layout import build_layout, find_dish_rows
from bnp_core.models.pitman_yor_lm.ngrams import Counts
from bnp_core.parallel import parallel_map
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.processes.pitman_yor import Seating, compress_histogram, resample_parameters

STRENGTH_PRIOR = GammaPrior(1.0, 0.1)
# The groups of words depend on the text alone, so that the draws do not depend on the threads.
_MAX_GROUPS, _TOKENS_PER_GROUP = 8, 200_000
_MAX_INITIAL_SWEEPS, _INITIAL_TOKEN_BUDGET = 8, 3_000_000


class Parameters(NamedTuple):
    """For each depth: d, θ, and λ, the share of tables that a general model serves."""

    discounts: Floats
    strengths: Floats
    borrowing: Floats

    @staticmethod
    def build_initial(order: int) -> "Parameters":
        discounts = np.minimum(0.7 + 0.06 * np.arange(order), 0.9)
        borrowing = np.array([0.2, 0.5, 0.2, *[0.1] * order])[:order]
        return Parameters(discounts, np.ones(order), borrowing)


@dataclass
class State:
    """The seating of the franchise and the current parameters."""

    seats: Seats
    parameters: Parameters
    # If the last step made several passes, the dishes' mean counts over them.
    mean_counts: Floats | None = None


@dataclass
class Totals:
    """Sums over `draws` kept sweeps."""

    draws: int
    # Dishes × (CUSTOMERS, TABLES), by depth and then in the order of the level's rows.
    counts: Floats
    # `Parameters` as one array.
    parameters: Floats


class LanguageModelSampler(Sampler[State, Totals]):
    """`general` gives, to adapt a model, its probability of each counted n-gram.

    With `root_probabilities`, the chain is conditional on that unigram distribution.
    """

    def __init__(
        self,
        trie: Sequence[Counts],
        initial: Parameters | None = None,
        general: Sequence[Floats] = (),
        prior: GammaPrior = STRENGTH_PRIOR,
        threads: int = 1,
        root_probabilities: Floats | None = None,
    ) -> None:
        self.order, self.prior, self.adapting = len(trie), prior, bool(general)
        self.threads, word_counts = threads, trie[0].occurrences
        self.group_count = min(_MAX_GROUPS, 1 + int(word_counts.sum()) // _TOKENS_PER_GROUP)
        rows = find_dish_rows(trie, self.adapting, threads)
        self.layout = build_layout(trie, rows, self.group_count, threads)
        # From guessed parameters, a short text needs more passes to converge and to average over.
        affordable = _INITIAL_TOKEN_BUDGET // max(1, int(word_counts.sum()))
        self.initial_sweeps = 0 if initial else min(_MAX_INITIAL_SWEEPS, affordable)
        self.pass_count = 1 + self.initial_sweeps // 2
        self.initial = initial or Parameters.build_initial(self.order)
        self.uniform = 1.0 / (len(word_counts) - 1)  # all words but <s>
        self.general = np.empty(len(self.layout.dishes) * self.adapting)
        self.fixed_root = np.empty(0)
        if root_probabilities is not None:
            self.fixed_root = np.empty(len(rows[0]))
            self.fixed_root[self.layout.dish_ids[: len(rows[0])]] = root_probabilities[rows[0]]
        if general:
            selected = [
                probabilities[level_rows] for probabilities, level_rows in zip(general, rows)
            ]
            self.general[self.layout.dish_ids] = np.concatenate(selected)

    def start(self, rng: Generator) -> State:
        state = State(self.allocate_seats(), Parameters(*np.array(self.initial)))
        self.seat_customers(state, rng, seated=False)
        for _ in range(self.initial_sweeps):
            self._run_pass(state, rng)
        return state

    def allocate_seats(self) -> Seats:
        singletons = self.layout.singletons
        return Seats(
            np.zeros((len(singletons), 3), np.int32),
            np.column_stack((singletons, singletons)),
            np.zeros(self.layout.table_capacity, np.int32),
            np.zeros(len(self.general), np.int32),
        )

    def step(self, state: State, rng: Generator) -> State:
        if self.pass_count == 1:
            return self._run_pass(state, rng)
        sums = np.zeros((len(self.layout.dish_ids), 2), np.float32)
        for _ in range(self.pass_count):
            franchise.add_counts(
                self._run_pass(state, rng).seats.dishes, self.layout.dish_ids, sums
            )
        state.mean_counts = sums / np.float32(self.pass_count)
        return state

    def _run_pass(self, state: State, rng: Generator) -> State:
        self.seat_customers(state, rng, seated=True)
        discounts, strengths, borrowing = state.parameters
        for depth, seating in enumerate(self.compute_seatings(state.seats)):
            discounts[depth], strengths[depth] = resample_parameters(
                rng, seating, discounts[depth], strengths[depth], self.prior
            )
        if self.adapting:
            borrowed, tables = (
                np.bincount(self.layout.dishes["depth"], counts, self.order)
                for counts in (state.seats.borrowed, state.seats.dishes[:, TABLES])
            )
            borrowing[:] = rng.beta(1 + borrowed, 1 + tables - borrowed)
        return state

    def seat_customers(self, state: State, rng: Generator, seated: bool) -> None:
        cells, coefficients = self.layout.cells, self._draw_coefficients(state, rng, seated)
        counters, finished = (
            rng.integers(2**62, size=len(cells)),
            [threading.Event() for _ in cells],
        )

        def sweep_cell(index: int) -> None:
            first, last, group, dependencies = cells[index]
            arguments = (
                self.layout.dishes,
                state.seats,
                coefficients[group],
                self.general,
                self.fixed_root,
                self.uniform,
            )
            try:
                for earlier in dependencies:
                    finished[earlier].wait()
                franchise.seat_customers(int(counters[index]), first, last, *arguments, seated)
            finally:
                finished[index].set()

        parallel_map(sweep_cell, range(len(cells)), min(self.threads, self.group_count))

    def _draw_coefficients(self, state: State, rng: Generator, seated: bool) -> list[Coefficients]:
        """Draw the root's auxiliary variables."""
        discounts, strengths, borrowing = state.parameters
        by_group = self._get_root_counts(state.seats)
        tables = by_group[:, TABLES].sum() + self.layout.root_singletons
        customers = by_group[:, CUSTOMERS]
        if not seated:  # initial estimates: a table per dish, and a customer per longer dish
            tables = max(tables, self.layout.cells[self.group_count - 1].last)
            customers = np.zeros(self.group_count)
            for first, last, group, _ in self.layout.cells:
                customers[group] += last - first
        new_table_weights, slopes, offsets = strengths.copy(), discounts.copy(), strengths.copy()
        new_table_weights[0] = discounts[0] * rng.standard_gamma(
            strengths[0] / discounts[0] + tables
        )
        slopes[0] = 0.0
        offsets[0] = (strengths[0] + self.layout.root_singletons) / self.group_count
        scales = np.ones((self.group_count, self.order))
        scales[:, 0] = rng.dirichlet(offsets[0] + customers)
        return [
            Coefficients(discounts, new_table_weights, slopes, row, offsets, borrowing)
            for row in scales
        ]

    def _get_root_counts(self, seats: Seats) -> Floats:
        """Groups × (CUSTOMERS, TABLES), without the fixed ones."""
        by_group = np.zeros((self.group_count, 2))
        for first, last, group, _ in self.layout.cells[: self.group_count]:
            if first < last:
                by_group[group] = seats.restaurants[first]
        return by_group

    def compute_seatings(self, seats: Seats) -> list[Seating]:
        """The sufficient statistics for each depth's discount and strength."""
        dishes = self.layout.dishes
        parts = parallel_map(
            lambda part: franchise.compute_count_histograms(
                part.start, part.stop, dishes, seats, self.order
            ),
            split_evenly(len(dishes), self.threads),
            self.threads,
        )
        frequencies = np.sum([common for common, _ in parts], axis=0)
        keys, repeats = np.unique(np.concatenate([large for _, large in parts]), return_counts=True)
        large = np.column_stack((keys & 0xFFFFFFFF, repeats))
        root = self._get_root_counts(seats).sum(axis=0).astype(int) + self.layout.root_singletons
        histograms = []
        for index, common in enumerate(frequencies):
            depth, column = divmod(index, 3)
            pieces = [compress_histogram(common), large[keys >> 32 == index]]
            if column <= TABLES:
                pieces.append(
                    self.layout.constant_histograms[depth]
                    if depth
                    else np.array([[root[column], 1]])
                )
            histograms.append(np.concatenate(pieces))
        return [Seating(*histograms[index : index + 3]) for index in range(0, len(histograms), 3)]

    def trace(self, state: State) -> dict[str, float]:
        names = ("discount", "strength", "share borrowed")[: 2 + self.adapting]
        return {
            f"{name}, {depth + 1}-grams": value
            for name, values in zip(names, state.parameters)
            for depth, value in enumerate(values)
        }

    def keep(self, state: State, kept: Totals | None) -> Totals:
        dish_ids = self.layout.dish_ids
        totals = kept or Totals(
            0, np.zeros((len(dish_ids), 2), np.float32), np.zeros((3, self.order))
        )
        totals.draws += 1
        totals.parameters += state.parameters
        if state.mean_counts is not None:
            totals.counts += state.mean_counts
            return totals
        parallel_map(
            lambda part: franchise.add_counts(
                state.seats.dishes, dish_ids[part], totals.counts[part]
            ),
            split_evenly(len(dish_ids), self.threads),
            self.threads,
        )
        return totals
