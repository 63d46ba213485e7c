"""How many tables a Chinese restaurant's customers occupy (Antoniak 1974)."""

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel


@kernel
def draw_table_count(rng: Generator, customers: int, concentration: float) -> int:
    """Seat the customers one by one, and count those who open a table."""
    tables = min(customers, 1)
    for seated in range(1, customers):
        if rng.random() * (concentration + seated) < concentration:
            tables += 1
    return tables


@kernel
def draw_table_counts(rng: Generator, customers: Ints, concentrations: Floats) -> Ints:
    """Table counts for a franchise; all three arrays are restaurants × dishes."""
    tables = np.empty(customers.shape, np.int64)
    for restaurant in range(customers.shape[0]):
        for dish in range(customers.shape[1]):
            tables[restaurant, dish] = draw_table_count(
                rng, customers[restaurant, dish], concentrations[restaurant, dish]
            )
    return tables
