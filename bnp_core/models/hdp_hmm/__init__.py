"""The sticky HDP-HMM (Fox, Sudderth, Jordan and Willsky 2011), in the weak limit.

    β, π ~ the sticky HDP of `processes/sticky.py`, with γ, α + κ and ρ drawn from their priors
    θ_k ~ the prior of a `Family`, for each of the L states
    z_1 ~ β and z_t ~ π[z_{t−1}], in each sequence
    y_t ~ the family's likelihood, given θ[z_t]

The steps of all sequences are concatenated.
"""

from bnp_core.inference.schedule import DefaultSchedule

DEFAULT_SCHEDULE = DefaultSchedule(chains=2, burn_in=60, sweeps=160, thin=8)
