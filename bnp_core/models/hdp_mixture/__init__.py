"""Densities of two angles, for items that have a label and a neighbour on either side.

A hierarchical Dirichlet process mixture on the torus (Teh, Jordan, Beal and Blei 2006), grouped as
by Ting, Wang, Shapovalov, Mitra, Jordan and Dunbrack (2010). For each side:

    components ~ correlated wrapped normals, and one uniform distribution
    root weights ~ Dirichlet(γ/L, …, γ/L)
    a label's weights ~ Dirichlet(α[label] · root weights)
    a (label, neighbour) pair's weights ~ Dirichlet(α[neighbour] · that label's weights)
    angles ~ the mixture with their pair's weights

`sampler` draws from this posterior, for any tree. `neighbours` runs one tree for each side and
averages their densities over the draws. The density given both neighbours is a product of models:

    label × (left ÷ label)^power × (right ÷ label)^power × exp(correction), renormalised

`correction` estimates the last factor, and `maps` holds the result as `splines`, after
`tails` has given the outermost region a slope. With a prior, its density for the row's label takes
the place of the uniform component, and its neighbour effects are the correction's prior mean.
"""

from typing import NamedTuple

from bnp_core.inference.schedule import DefaultSchedule


class _Options(NamedTuple):
    max_components: int = 400
    power: float = 0.2
    correction: float = 1.0
    grid_points: int = 144


DEFAULT_OPTIONS = _Options()
DEFAULT_SCHEDULE = DefaultSchedule(chains=2, burn_in=100, sweeps=100, thin=8, extra_sweeps=100)
