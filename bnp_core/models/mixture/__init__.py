"""Dirichlet process, Pitman-Yor and finite mixtures of any family (Escobar and West 1995).

    partition of the rows ~ Chinese restaurant(discount, strength)
    each component's parameters ~ the family's prior
    each of its rows ~ the family's likelihood

The discount and the strength are sampled. The sampler is `bnp_core.inference.mixture`.
"""

from bnp_core.inference.schedule import DefaultSchedule

DEFAULT_SCHEDULE = DefaultSchedule(chains=2, burn_in=20, sweeps=50, extra_sweeps=50)
