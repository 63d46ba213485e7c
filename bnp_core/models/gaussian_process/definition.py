"""The model definition, shared by the estimator and the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from bnp_core.arrays import Floats
from bnp_core.inference.chains import Chain
from bnp_core.models.definition import ModelDefinition
from bnp_core.models.gaussian_process.kernels import add_noise_term, parse_kernel
from bnp_core.models.gaussian_process.sampler import KernelSampler
from bnp_core.models.gaussian_process.subsets import subsample_rows

# Inputs of shape (n_rows, n_columns), and targets of shape (n_rows,).
TrainingData: TypeAlias = tuple[Floats, Floats]


@dataclass(frozen=True)
class GaussianProcessDefinition(ModelDefinition[TrainingData, Floats]):
    """The values in `kernel` are prior medians. The summary is draws × log hyperparameters."""

    kernel: Kernel | str

    def build_kernel(self, targets: Floats) -> Kernel:
        """Return the kernel as an object, with a noise term."""
        kernel = parse_kernel(self.kernel) if isinstance(self.kernel, str) else self.kernel
        return add_noise_term(kernel, targets)

    def build_sampler(self, data: TrainingData, threads: int = 1) -> KernelSampler:
        return KernelSampler(self.build_kernel(data[1]), *subsample_rows(*data))

    def summarize_chains(
        self, data: TrainingData, chains: Sequence[Chain[Any, Any]], threads: int = 1
    ) -> Floats:
        return np.array([theta for chain in chains for theta in chain.draws])
