"""What theory says of the processes' draws."""

import numpy as np

from bnp_core.arrays import Floats


def expected_tables(customers: int, strength: float, discount: float = 0.0) -> Floats:
    """After each customer: Σ α/(α + i - 1) with no discount, and a power law with one."""
    tables = np.ones(customers)
    for seated in range(1, customers):
        opens = (strength + discount * tables[seated - 1]) / (strength + seated)
        tables[seated] = tables[seated - 1] + opens
    return tables


def expected_sticks(sticks: int, strength: float, discount: float = 0.0) -> Floats:
    shares = (1 - discount) / (1 + strength + discount * np.arange(sticks))
    return np.asarray(shares * np.cumprod(np.append(1.0, 1 - shares))[:-1])


def expected_dishes(customers: int, mass: float, concentration: float = 1.0) -> Floats:
    """After each customer of an Indian buffet: α Hₙ when the concentration is 1."""
    return np.cumsum(mass * concentration / (concentration + np.arange(customers)))


def chance_of_sharing(top_concentration: float, concentration: float) -> tuple[float, float]:
    """That two customers of a franchise share a dish: in one restaurant, and in two."""
    across = 1 / (1 + top_concentration)
    return (1 + concentration * across) / (1 + concentration), across
