"""The hierarchical Dirichlet process topic model (Teh, Jordan, Beal and Blei 2006).

    topic weights       β ~ GEM(γ)
    each topic          φ_k ~ Dirichlet(η, …, η)
    each document       π_d ~ DP(α, β)
    each of its tokens  z ~ π_d,  word ~ φ_z

γ and α have gamma priors; η is fixed, or has one too. Fixing β at (1/K, …, 1/K) gives
latent Dirichlet allocation.
"""

from bnp_core.inference.schedule import DefaultSchedule

DEFAULT_SCHEDULE = DefaultSchedule(chains=2, burn_in=400, sweeps=500, thin=10)
DEFAULT_SMOOTHING = 0.01
