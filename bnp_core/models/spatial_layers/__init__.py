"""Spatially dependent Pitman-Yor processes (Sudderth and Jordan 2009), on graphs of sites.

    each layer's stick       v_k ~ Beta(1 - d, θ + k d)
    its field over the sites g_k ~ GaussianProcess(-Φ⁻¹(v_k), a correlation from the graph)
    a site's layer           the first whose field is negative there; the last takes the rest
    a layer's category       drawn from a library that all graphs share
    its appearance           ~ Dirichlet(the category's pseudo-counts), for each modality
    a site's histograms      ~ Multinomial(its layer's appearance)

Each site alone thus follows Pitman-Yor stick-breaking, while neighbours tend to agree. d and θ are
sampled. The library is estimated beforehand, and histograms may be scaled down, which tempers them.
"""

from bnp_core.inference.schedule import DefaultSchedule

DEFAULT_SCHEDULE = DefaultSchedule(chains=2, burn_in=40, sweeps=40, thin=2)
