"""Multivariate Student-t components, as a scale mixture of Gaussians (Peel and McLachlan 2000).

    ν - 1 ~ Gamma(2, 0.1),  shared by the components (after Juárez and Steel 2010)
    u_i ~ Gamma(ν / 2, ν / 2)
    row_i ~ N(mean_k, scale_k / u_i)

The means and scale matrices have the prior of `bnp_core.families.gaussian`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Floats, Ints
from bnp_core.families import gaussian_density
from bnp_core.families.gaussian import GaussianFamily, GaussianParameters, complete_rows
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.random.slice import slice_sample_positive

_EXCESS_DEGREES_PRIOR = GammaPrior(2.0, 0.1)
_INITIAL_DEGREES = 10.0


@dataclass(frozen=True)
class StudentTFamily(GaussianFamily):
    """Heavy-tailed components with sampled degrees of freedom; options as in `GaussianFamily`."""

    def _draw_auxiliaries(
        self, rng: Generator, rows: Floats, labels: Ints, parameters: GaussianParameters | None
    ) -> tuple[Floats, Floats, float]:
        if parameters is None:
            nu = _INITIAL_DEGREES if len(rows) else 1 + _EXCESS_DEGREES_PRIOR.draw(rng)
            return complete_rows(rng, rows, labels, None, None), np.ones(len(rows)), nu
        distances = gaussian_density.compute_member_distances(
            rows, labels, parameters.means, parameters.get_factors()
        )
        sizes = np.count_nonzero(~np.isnan(rows), axis=1)

        def compute_log_posterior(excess: float) -> float:
            kernels = gaussian_density.compute_student_log_kernels(distances, sizes, 1 + excess)
            return float(kernels.sum()) + _EXCESS_DEGREES_PRIOR.log_density(excess)

        # ν with the weights integrated out, then the weights, then the missing values.
        nu = 1 + slice_sample_positive(rng, compute_log_posterior, _get_degrees(parameters) - 1)
        weights = rng.standard_gamma((nu + sizes) / 2) * 2 / (nu + distances)
        return complete_rows(rng, rows, labels, parameters, weights), weights, nu

    def compute_log_likelihoods(self, rows: Floats, parameters: GaussianParameters) -> Floats:
        log_likelihoods = gaussian_density.compute_student_log_densities(
            rows, parameters.means, parameters.get_factors(), _get_degrees(parameters)
        )
        log_likelihoods += self.get_standardizer().compute_log_jacobians(rows)[:, None]
        return log_likelihoods

    def describe_components(self, parameters: GaussianParameters) -> dict[str, Floats]:
        """Return `means`, `scales` (a matrix for each component) and `degrees_of_freedom`."""
        means, scales = super().describe_components(parameters).values()
        degrees = np.full(len(means), _get_degrees(parameters))
        return {"means": means, "scales": scales, "degrees_of_freedom": degrees}


def _get_degrees(parameters: GaussianParameters) -> float:
    assert parameters.degrees_of_freedom is not None
    return parameters.degrees_of_freedom
