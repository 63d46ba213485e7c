"""Draw from the processes themselves, and evaluate them where a density exists.

Every draw takes a `numpy.random.Generator` first. A `base` is a function `(rng, size) -> atoms`.
Infinite measures are cut short as each function says.

>>> rng = np.random.default_rng(0)
>>> labels = chinese_restaurant(rng, 100, strength=2.0)
>>> bool(chinese_restaurant_log_probability(labels, strength=2.0) < 0)
True
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bnp_core.arrays import Array, Bools, Floats, Ints
from bnp_core.processes.beta import Buffet, compute_buffet_log_density
from bnp_core.processes.partitions import compute_log_partition_probability
from bnp_core.random.draws import draw_dirichlet_rows

Base = Callable[[Generator, int], Array]


class Measure(NamedTuple):
    """A discrete measure: its atoms and their weights."""

    atoms: Array
    weights: Floats


def stick_breaking(rng: Generator, sticks: int, strength: float, discount: float = 0.0) -> Floats:
    """The first weights of a Pitman-Yor process, or with no discount a Dirichlet process."""
    _check_restaurant(strength, discount)
    shares = rng.beta(1 - discount, strength + discount * np.arange(1, sticks + 1))
    return np.asarray(shares * np.cumprod(np.append(1.0, 1 - shares))[:-1])


def stick_breaking_log_density(weights: ArrayLike, strength: float, discount: float = 0.0) -> float:
    """The joint log density of the first weights."""
    from scipy.stats import beta  # slow to import

    _check_restaurant(strength, discount)
    weights = np.asarray(weights, float)
    if (weights <= 0).any() or weights.sum() >= 1:
        return -math.inf
    left = 1 - np.cumsum(weights) + weights
    later = strength + discount * np.arange(1, len(weights) + 1)
    return float((beta.logpdf(weights / left, 1 - discount, later) - np.log(left)).sum())


def chinese_restaurant(
    rng: Generator, customers: int, strength: float, discount: float = 0.0
) -> Ints:
    """Each customer's table, numbered in order of opening."""
    _check_restaurant(strength, discount)
    labels: list[int] = []
    joiners: list[int] = []
    tables = 0
    for seated, uniform in enumerate(rng.random(customers).tolist()):
        # A table's weight, size - discount, is 1 for each who joined it plus 1 - discount.
        draw = uniform * (seated + strength) if seated else 0.0
        if draw < len(joiners):
            labels.append(joiners[int(draw)])
        else:
            labels.append(min(int((draw - len(joiners)) / (1 - discount)), tables))
        if labels[-1] == tables:
            tables += 1
        else:
            joiners.append(labels[-1])
    return np.array(labels, np.int64)


def chinese_restaurant_log_probability(
    labels: ArrayLike, strength: float, discount: float = 0.0
) -> float:
    """The log probability of the partition that the labels make."""
    _check_restaurant(strength, discount)
    sizes = np.unique(np.asarray(labels), return_counts=True)[1]
    return (
        compute_log_partition_probability(sizes, float(discount), float(strength))
        if len(sizes)
        else 0.0
    )


def nested_chinese_restaurant(rng: Generator, customers: int, strengths: Sequence[float]) -> Ints:
    """Customers × levels: each one's path down a tree (Blei, Griffiths and Jordan 2010).

    The customers of a node share a restaurant with that level's strength, whose tables are the
    node's children. Nodes are numbered within each level.
    """
    paths = np.zeros((customers, len(strengths) + 1), np.int64)
    for level, strength in enumerate(strengths):
        node_count = 0
        for parent in np.unique(paths[:, level]):
            members = np.flatnonzero(paths[:, level] == parent)
            tables = chinese_restaurant(rng, len(members), strength)
            paths[members, level + 1] = node_count + tables
            node_count += tables.max() + 1
    return paths[:, 1:]


def nested_chinese_restaurant_log_probability(
    paths: ArrayLike, strengths: Sequence[float]
) -> float:
    """The log probability of the nested partitions that `paths` (customers × levels) make."""
    paths = np.asarray(paths)
    if paths.ndim != 2 or paths.shape[1] != len(strengths):
        raise ValueError(f"paths must have shape (customers, {len(strengths)}); got {paths.shape}.")
    total = 0.0
    for level, strength in enumerate(strengths):
        for ancestors in np.unique(paths[:, :level], axis=0) if level else [()]:
            is_member = (paths[:, :level] == ancestors).all(axis=1)
            total += chinese_restaurant_log_probability(paths[is_member, level], strength)
    return total


def polya_urn(
    rng: Generator, draws: int, base: Base, strength: float, discount: float = 0.0
) -> Array:
    """Draws from a random measure that is itself integrated out (Blackwell and MacQueen 1973)."""
    labels = chinese_restaurant(rng, draws, strength, discount)
    return np.asarray(base(rng, int(labels.max(initial=-1)) + 1))[labels]


def dirichlet_process(
    rng: Generator,
    concentration: float,
    base: Base,
    observed: ArrayLike = (),
    remainder: float = 1e-10,
) -> Measure:
    """A draw from the prior, or from the posterior given `observed`; the observed atoms lead.

    Sticks are broken until less than `remainder` is left.
    """
    _check_positive(concentration=concentration, remainder=remainder)
    # On a log scale, the breaks are a Poisson process with this rate.
    breaks = rng.uniform(0, -math.log(remainder), rng.poisson(-concentration * math.log(remainder)))
    weights = -np.diff(np.exp(-np.sort(breaks)), prepend=1.0, append=0.0)
    atoms = np.asarray(base(rng, len(weights)))
    if not np.size(observed):
        return Measure(atoms, weights)
    seen, counts = np.unique(np.asarray(observed), axis=0, return_counts=True)
    shares = rng.dirichlet(np.append(counts, concentration))
    return Measure(np.concatenate([seen, atoms]), np.append(shares[:-1], shares[-1] * weights))


def chinese_restaurant_franchise(
    rng: Generator, customers: Sequence[int], top_concentration: float, concentration: float
) -> list[Ints]:
    """Each customer's dish, in each restaurant of a hierarchical Dirichlet process."""
    seatings = [chinese_restaurant(rng, count, concentration) for count in customers]
    edges = np.cumsum([0, *(tables.max(initial=-1) + 1 for tables in seatings)])
    dishes = chinese_restaurant(rng, int(edges[-1]), top_concentration)
    return [dishes[first + tables] for first, tables in zip(edges, seatings)]


def hdp_stick_breaking(
    rng: Generator, groups: int, sticks: int, top_concentration: float, concentration: float
) -> tuple[Floats, Floats]:
    """The first top weights, and groups × sticks of each group's weights on the same atoms."""
    _check_positive(concentration=concentration)
    top = stick_breaking(rng, sticks, top_concentration)
    prior = concentration * np.append(top, max(1 - top.sum(), 0.0))
    return top, draw_dirichlet_rows(rng, np.tile(prior, (groups, 1)))[:, :-1]


def indian_buffet(rng: Generator, customers: int, mass: float, concentration: float = 1.0) -> Bools:
    """Customers × dishes. A concentration of 1 gives the one-parameter buffet."""
    _check_positive(mass=mass, concentration=concentration)
    new = rng.poisson(mass * concentration / (concentration + np.arange(customers)))
    firsts = np.repeat(np.arange(customers), new)
    taken, owners = np.zeros((customers, len(firsts)), bool), np.zeros(len(firsts))
    for earlier, row in enumerate(taken):
        row[:] = (firsts == earlier) | (
            rng.random(len(firsts)) * (concentration + earlier) < owners
        )
        owners += row
    return taken


def indian_buffet_log_probability(
    taken: ArrayLike, mass: float, concentration: float = 1.0
) -> float:
    """The log probability of a customers × dishes matrix, whatever the order of its columns."""
    _check_positive(mass=mass, concentration=concentration)
    taken = np.asarray(taken, bool)
    taken = taken[:, taken.any(axis=0)]
    copies = Counter(map(bytes, taken.T)).values()
    buffet = Buffet(float(mass), float(concentration), len(taken))
    orderings = sum(math.lgamma(count + 1) for count in copies)
    return compute_buffet_log_density(buffet, taken.sum(axis=0)) - orderings


def beta_process_sticks(
    rng: Generator, mass: float, concentration: float = 1.0, rounds: int = 100
) -> Floats:
    """A beta process's weights by stick-breaking (Paisley, Zaas, Woods, Ginsburg and Carin 2010).

    The mean mass left out is mass × (concentration / (1 + concentration)) ^ rounds.
    """
    _check_positive(mass=mass, concentration=concentration)
    earlier_breaks = np.repeat(np.arange(rounds), rng.poisson(mass, rounds))
    left = np.exp(-rng.gamma(earlier_breaks, 1 / concentration))
    return np.asarray(left * rng.beta(1, concentration, len(left)))


def beta_process(
    rng: Generator, mass: float, concentration: float = 1.0, smallest: float = 1e-8
) -> Floats:
    """Weights above `smallest`, largest first, from the Lévy measure m c p⁻¹ (1 - p)^(c - 1)."""
    _check_positive(mass=mass, concentration=concentration, smallest=smallest)
    # Each half of (0, 1) thins a Poisson process that is easy to draw.
    bound = max(1.0, 2 ** (1 - concentration))
    small = _scale_free(rng, mass * concentration * bound, smallest, 0.5)
    small = small[rng.random(len(small)) * bound < (1 - small) ** (concentration - 1)]
    large = 1 - 0.5 * rng.power(concentration, rng.poisson(2 * mass * 0.5**concentration))
    large = large[(rng.random(len(large)) < 0.5 / large) & (large > smallest)]
    return -np.sort(-np.append(small, large))


def bernoulli_process(rng: Generator, weights: ArrayLike, draws: int) -> Bools:
    """Draws × atoms: which atoms of a beta process each draw takes."""
    return rng.random((draws, np.size(weights))) < np.asarray(weights)


def hierarchical_beta_process(
    rng: Generator, groups: int, mass: float, top_concentration: float, concentration: float
) -> tuple[Floats, Floats]:
    """Top weights, and groups × atoms of weights centred on them (Thibaux and Jordan 2007)."""
    _check_positive(concentration=concentration)
    top = beta_process(rng, mass, top_concentration)
    prior = concentration * np.tile(np.column_stack([top, 1 - top]), (groups, 1))
    return top, draw_dirichlet_rows(rng, prior)[:, 0].reshape(groups, len(top))


def gamma_process(rng: Generator, concentration: float, smallest: float = 1e-12) -> Floats:
    """Its weights above `smallest`, largest first, from the Lévy measure α w⁻¹ exp(-w).

    Divided by their sum, they are the weights of a Dirichlet process.
    """
    _check_positive(concentration=concentration, smallest=smallest)
    small = _scale_free(rng, concentration, smallest, 1.0)
    small = small[rng.random(len(small)) < np.exp(-small)]
    large = 1 + rng.exponential(size=rng.poisson(concentration / math.e))
    large = large[(rng.random(len(large)) < 1 / large) & (large > smallest)]
    return -np.sort(-np.append(small, large))


def _scale_free(rng: Generator, rate: float, low: float, high: float) -> Floats:
    """A Poisson process with intensity rate / x between `low` and `high`."""
    span = max(math.log(high / low), 0.0)
    return low * np.exp(rng.uniform(0, span, rng.poisson(rate * span)))


def _check_restaurant(strength: float, discount: float) -> None:
    if not (0 <= discount < 1 and -discount < strength < math.inf):
        raise ValueError(
            f"need 0 ≤ discount < 1 and strength > -discount: {discount=}, {strength=}"
        )


def _check_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be a positive number, not {value}")
