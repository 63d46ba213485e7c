"""Gibbs updates of the hyperparameters, through auxiliary table counts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.inference.forest import NO_CHILD
from bnp_core.models.hdp_pcfg.franchise import Counts, Prior
from bnp_core.models.hdp_pcfg.grammar import sum_rows
from bnp_core.models.hdp_pcfg.layout import Layout
from bnp_core.processes.dirichlet import GammaPrior, resample_concentration
from bnp_core.random.draws import draw_log_gamma
from bnp_core.random.tables import draw_table_count

CONCENTRATION_PRIOR = GammaPrior(2.0, 1.0)
STICK_PRIOR = GammaPrior(2.0, 0.5)
# m is exponential with a rate for each symbol, which has this prior; g is exponential with mean 1.
RATE_PRIOR = GammaPrior(1.0, 1.0)
# Keeps float32 products of a few weights above zero.
_MIN_WEIGHT = 1e-7


class Hyperparameters(NamedTuple):
    """Arrays are updated in place. Their last axis, if they have two, is the subsymbol."""

    sizes: Ints
    # β and γ, for each symbol.
    weights: Floats
    stick_concentrations: Floats
    # m and its rate, for each symbol; g, for each group of outcomes.
    strengths: Floats
    strength_rates: Floats
    affinities: Floats
    # α_child and α_pair.
    concentrations: Floats


def initialize_hyperparameters(layout: Layout, width: int) -> Hyperparameters:
    """Return initial values, with one subsymbol for each symbol."""
    num_symbols = int(layout.symbol.max()) + 1
    strengths = np.maximum(0.05 * np.bincount(layout.symbol), 1.0)
    return Hyperparameters(
        sizes=np.ones(num_symbols, np.int32),
        weights=np.tile(np.eye(1, width), (num_symbols, 1)),
        stick_concentrations=np.full(num_symbols, 4.0),
        strengths=np.tile(strengths[:, None], width),
        strength_rates=1 / strengths,
        affinities=np.ones((len(layout.group_symbol), width)),
        concentrations=np.full(2, 2.0),
    )


def build_prior(layout: Layout, hyper: Hyperparameters) -> Prior:
    """Convert `hyper` to the float32 arrays that the kernels read."""
    is_active = np.arange(hyper.weights.shape[1]) < hyper.sizes[:, None]
    pseudo_counts = np.maximum(hyper.strengths[layout.group_symbol] * hyper.affinities, _MIN_WEIGHT)
    pseudo_counts *= is_active[layout.group_symbol]
    totals = sum_rows(
        layout.group_symbol, pseudo_counts * layout.group_mass[:, None], len(is_active)
    )
    totals += ~is_active  # so that unused lanes come to 0 / 1
    weights = np.maximum(hyper.weights, _MIN_WEIGHT) * is_active
    weights, pseudo_counts, totals = (
        array.astype(np.float32) for array in (weights, pseudo_counts, totals)
    )
    return Prior(hyper.sizes, weights, pseudo_counts, totals, *hyper.concentrations.tolist())


def resample_hyperparameters(
    rng: Generator, layout: Layout, counts: Counts, hyper: Hyperparameters
) -> None:
    """Update β and γ, then m and g, then α_child and α_pair, in place."""
    prior = build_prior(layout, hyper)
    child_tables = _draw_child_tables(rng, layout, counts, prior)
    _resample_sticks(rng, child_tables, hyper)
    _resample_pseudo_counts(rng, layout, counts, prior, hyper)
    binary = np.flatnonzero(layout.contexts[:, 1] != NO_CHILD)
    franchises = (
        (counts.child_totals, child_tables.sum()),
        (counts.outcomes[binary], np.count_nonzero(counts.tables[:, 0])),
    )
    for level, (customers, tables) in enumerate(franchises):
        occupied = customers[customers > 0].astype(np.int64)
        hyper.concentrations[level] = resample_concentration(
            rng, hyper.concentrations[level], occupied, int(tables), CONCENTRATION_PRIOR
        )


@kernel
def _draw_child_tables(rng: Generator, layout: Layout, counts: Counts, prior: Prior) -> Ints:
    """Draw the number of tables that serve each subsymbol, over all λ restaurants."""
    tables = np.zeros(prior.weights.shape, np.int64)
    for context, child in enumerate(layout.context_child):
        for x in range(prior.weights.shape[1]):
            if counts.child_totals[context, x] > 0:
                for y in range(prior.sizes[child]):
                    if counts.children[context, y, x] > 0:
                        weight = prior.child_concentration * prior.weights[child, y]
                        customers = int(counts.children[context, y, x])
                        tables[child, y] += draw_table_count(rng, customers, weight)
    return tables


@kernel
def _draw_log_beta(rng: Generator, a: float, b: float) -> float:
    log_gamma_a, log_gamma_b = draw_log_gamma(rng, a), draw_log_gamma(rng, b)
    log_ratio = log_gamma_a - log_gamma_b
    return min(log_ratio, 0.0) - math.log1p(math.exp(-abs(log_ratio)))


@kernel
def _resample_sticks(rng: Generator, tables: Ints, hyper: Hyperparameters) -> None:
    """β given γ, then γ given β. The last subsymbol takes what is left of the stick."""
    for symbol, size in enumerate(hyper.sizes):
        tail_count, log_remainder = 0, 0.0
        for x in range(size):
            tail_count += tables[symbol, x]
        for x in range(size - 1):
            tail_count -= tables[symbol, x]
            tail_shape = hyper.stick_concentrations[symbol] + tail_count
            log_complement = _draw_log_beta(rng, tail_shape, 1.0 + tables[symbol, x])
            hyper.weights[symbol, x] = -math.exp(log_remainder) * math.expm1(log_complement)
            log_remainder += log_complement
        hyper.weights[symbol, size - 1] = math.exp(log_remainder)
        shape, rate = STICK_PRIOR.shape + size - 1, STICK_PRIOR.rate - log_remainder
        hyper.stick_concentrations[symbol] = rng.standard_gamma(shape) / rate


@kernel
def _resample_pseudo_counts(
    rng: Generator, layout: Layout, counts: Counts, prior: Prior, hyper: Hyperparameters
) -> None:
    """Given π's table counts and a Beta(total pseudo-count, customers) each, all are conjugate."""
    tables = np.zeros(hyper.affinities.shape)
    for outcome, group in enumerate(layout.group):
        for x in range(prior.sizes[layout.symbol[outcome]]):
            if counts.outcomes[outcome, x] > 0:
                weight = float(prior.pseudo_counts[group, x]) * np.float64(layout.base[outcome])
                tables[group, x] += draw_table_count(rng, int(counts.outcomes[outcome, x]), weight)
    exposures = np.zeros(hyper.strengths.shape)
    for symbol, size in enumerate(prior.sizes):
        for x in range(size):
            if counts.subsymbols[symbol, x] > 0:
                pseudo_total = np.float64(prior.pseudo_totals[symbol, x])
                customers = np.float64(counts.subsymbols[symbol, x])
                exposures[symbol, x] = -_draw_log_beta(rng, pseudo_total, customers)
    shapes, rates = np.zeros(exposures.shape), np.zeros(exposures.shape)
    for group, symbol in enumerate(layout.group_symbol):
        for x in range(prior.sizes[symbol]):
            exposure = layout.group_mass[group] * exposures[symbol, x]
            rate = 1.0 + exposure * hyper.strengths[symbol, x]
            hyper.affinities[group, x] = rng.standard_gamma(1.0 + tables[group, x]) / rate
            shapes[symbol, x] += tables[group, x]
            rates[symbol, x] += exposure * hyper.affinities[group, x]
    for symbol, size in enumerate(prior.sizes):
        strength = 0.0
        for x in range(size):
            rate = hyper.strength_rates[symbol] + rates[symbol, x]
            hyper.strengths[symbol, x] = rng.standard_gamma(1.0 + shapes[symbol, x]) / rate
            strength += hyper.strengths[symbol, x]
        gamma_draw = rng.standard_gamma(RATE_PRIOR.shape + size)
        hyper.strength_rates[symbol] = gamma_draw / (RATE_PRIOR.rate + strength)
