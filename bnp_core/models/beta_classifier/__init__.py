"""The hierarchical beta process over word presence (Thibaux and Jordan 2007).

    each word's overall rate    b ~ BetaProcess(γ, c₀)
    its rate in each class      p ~ Beta(c b, c (1 - b))
    each document has the word  with probability p

The class rates are integrated out exactly, and each b by quadrature; γ, c₀ and c are sampled.
"""

from bnp_core.inference.schedule import DefaultSchedule

DEFAULT_SCHEDULE = DefaultSchedule(chains=2, burn_in=10, sweeps=30, extra_sweeps=90)
