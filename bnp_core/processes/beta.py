"""The beta process with its weights integrated out: the two-parameter Indian buffet.

Each of N groups owns some of infinitely many features (Thibaux and Jordan 2007). The mass γ is the
mean number that a group owns; the larger the concentration c, the fewer are shared. A feature's
*owners* is how many groups own it. Features are told apart by their parameters, so densities here
have no factor for the orderings of equal columns.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from bnp_core.arrays import Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.random.slice import slice_sample_positive


class Buffet(NamedTuple):
    """The mass γ, the concentration c and the number of groups N."""

    mass: float
    concentration: float
    group_count: int


@kernel
def compute_feature_log_weight(buffet: Buffet, owners: int) -> float:
    """The factor that one feature adds to the density. With one owner it is the Poisson rate."""
    mass, concentration, group_count = buffet
    second_shape = concentration + group_count - owners
    log_beta = math.lgamma(owners) + math.lgamma(second_shape) - math.lgamma(second_shape + owners)
    return math.log(mass * concentration) + log_beta


@kernel
def compute_sharing_log_odds(buffet: Buffet, other_owners: int) -> float:
    """The log odds that a group owns a feature, given that `other_owners` of the rest do."""
    return math.log(other_owners / (buffet.concentration + buffet.group_count - 1 - other_owners))


@kernel
def compute_features_per_unit_mass(buffet: Buffet) -> float:
    """The mean number of features in all, over γ."""
    total = 0.0
    for earlier in range(buffet.group_count):
        total += buffet.concentration / (buffet.concentration + earlier)
    return total


@kernel
def compute_buffet_log_density(buffet: Buffet, owners: Ints) -> float:
    """Of an ownership matrix with these column sums. Columns of zeros are skipped."""
    total = -buffet.mass * compute_features_per_unit_mass(buffet)
    for count in owners:
        if count > 0:
            total += compute_feature_log_weight(buffet, count)
    return total


def resample_buffet(
    rng: Generator,
    buffet: Buffet,
    owners: Ints,
    mass_prior: GammaPrior,
    concentration_prior: GammaPrior,
) -> Buffet:
    """Draw γ from its gamma conditional, then slice sample c."""
    shape = mass_prior.shape + int((owners > 0).sum())
    mass = GammaPrior(shape, mass_prior.rate + compute_features_per_unit_mass(buffet)).draw(rng)

    def compute_log_density(concentration: float) -> float:
        proposed = Buffet(mass, concentration, buffet.group_count)
        return concentration_prior.log_density(concentration) + compute_buffet_log_density(
            proposed, owners
        )

    concentration = slice_sample_positive(rng, compute_log_density, buffet.concentration)
    return Buffet(mass, concentration, buffet.group_count)
