"""Moves for the Dirichlet process and its hierarchies, in the weak limit.

With L components, top weights are β ~ Dirichlet(γ/L, …, γ/L) and each group's are
Dirichlet(αβ). The moves are those of Teh, Jordan, Beal and Blei (2006, appendix A). They
integrate out the weights that the concentration governs, so redraw those weights afterwards.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.random.draws import draw_dirichlet
from bnp_core.random.tables import draw_table_count


class GammaPrior(NamedTuple):
    """A gamma distribution with mean shape / rate. Give both as floats."""

    shape: float
    rate: float

    def draw(self, rng: Generator) -> float:
        """One draw."""
        return rng.gamma(self.shape, 1.0 / self.rate)

    def log_density(self, value: float) -> float:
        """Up to a constant."""
        return (self.shape - 1.0) * math.log(value) - self.rate * value


@kernel
def resample_concentration(
    rng: Generator, concentration: float, customers: Ints, tables: int, prior: GammaPrior
) -> float:
    """Move a concentration, given each restaurant's customers and the total number of tables."""
    shape, rate = prior.shape + tables, prior.rate
    for count in customers:
        if count > 0:
            # Two gamma draws make the auxiliary Beta(concentration + 1, count) variable.
            first = rng.standard_gamma(concentration + 1.0)
            rate += math.log1p(rng.standard_gamma(float(count)) / first)
            if rng.random() * (count + concentration) < count:
                shape -= 1.0
    return rng.standard_gamma(shape) / rate


@kernel
def resample_top_level(
    rng: Generator, concentration: float, counts: Ints, prior: GammaPrior
) -> tuple[float, Floats]:
    """Move γ and redraw β, given how many tables below serve each of the L components."""
    tables = 0
    customers = np.zeros(1, np.int64)
    for count in counts:
        tables += draw_table_count(rng, count, concentration / len(counts))
        customers[0] += count
    concentration = resample_concentration(rng, concentration, customers, tables, prior)
    posterior = np.empty(len(counts))
    for component in range(len(counts)):
        posterior[component] = counts[component] + concentration / len(counts)
    return concentration, draw_dirichlet(rng, posterior)
