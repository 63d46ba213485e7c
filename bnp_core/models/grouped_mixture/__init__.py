"""The HDP mixture of any family, for grouped data (Teh, Jordan, Beal and Blei 2006).

    shared weights  β ~ Dirichlet(γ/L, …, γ/L)
    each group      π ~ Dirichlet(αβ)
    each row        component ~ its group's π,  value ~ that component's likelihood

γ and α have gamma priors.
"""

from bnp_core.inference.schedule import DefaultSchedule

DEFAULT_SCHEDULE = DefaultSchedule(chains=2, burn_in=100, sweeps=250, thin=5)
