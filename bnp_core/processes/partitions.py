"""Priors on partitions, all as a Chinese restaurant with a discount d and a strength θ.

A row joins a cluster of size s with weight s - d, or opens cluster K + 1 with weight θ + dK. The
Dirichlet process has d = 0, the Pitman-Yor process 0 < d < 1, and a finite mixture of L components
with Dirichlet(θ/L, …, θ/L) weights has d = -θ/L (Pitman 2006).
"""

import math
from typing import Literal, NamedTuple

from numpy.random import Generator

from bnp_core.arrays import Ints
from bnp_core.compilation.kernel import kernel
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.random.slice import slice_sample, slice_sample_positive


@kernel
def compute_new_cluster_weight(cluster_count: int, discount: float, strength: float) -> float:
    weight = strength + discount * cluster_count
    # In a full finite mixture, rounding must not leave a small positive weight.
    return weight if weight > -0.5 * discount else 0.0


@kernel
def compute_log_partition_probability(sizes: Ints, discount: float, strength: float) -> float:
    """The log probability of one partition whose clusters have these sizes."""
    total, rows = 0.0, 0
    for earlier, size in enumerate(sizes):
        if earlier:
            weight = compute_new_cluster_weight(earlier, discount, strength)
            total += math.log(weight) if weight else -math.inf
        total += math.lgamma(size - discount) - math.lgamma(1.0 - discount)
        rows += size
    return total + math.lgamma(strength + 1.0) - math.lgamma(strength + rows)


class PartitionPrior(NamedTuple):
    """θ has a gamma prior; the Pitman-Yor discount is uniform. `components` is the finite L."""

    kind: Literal["dirichlet_process", "pitman_yor", "finite"] = "dirichlet_process"
    components: int = 10
    strength: GammaPrior = GammaPrior(1.0, 1.0)

    def compute_discount(self, strength: float, discount: float) -> float:
        """The discount that goes with a strength: `discount` only if it is free."""
        tied = {"dirichlet_process": 0.0, "finite": -strength / self.components}
        return tied.get(self.kind, discount)

    def resample(
        self, rng: Generator, sizes: Ints, discount: float, strength: float
    ) -> tuple[float, float]:
        """Move the discount and the strength, given the clusters' sizes."""

        def compute_discount_log_density(value: float) -> float:
            return (
                compute_log_partition_probability(sizes, value, strength)
                if 0 < value < 1
                else -math.inf
            )

        def compute_strength_log_density(value: float) -> float:
            fit = compute_log_partition_probability(
                sizes, self.compute_discount(value, discount), value
            )
            return fit + self.strength.log_density(value)

        if self.kind == "pitman_yor":
            discount = slice_sample(rng, compute_discount_log_density, discount)
        strength = slice_sample_positive(rng, compute_strength_log_density, strength)
        return self.compute_discount(strength, discount), strength
