"""The saved model. Its keys are the file format: rename an attribute, never its key."""

from dataclasses import dataclass

from sklearn.gaussian_process.kernels import Kernel

from bnp_apps.common.io.serialization import SavedFields, map_fields
from bnp_core.arrays import Floats
from bnp_core.models.gaussian_process.definition import GaussianProcessDefinition
from bnp_core.models.gaussian_process.posterior import Prediction, predict_targets


@dataclass(frozen=True)
class Observations:
    """The training rows, and the kernel as text. Inputs in `dates` are in years."""

    columns: list[str]
    dates: list[str]
    target: str
    inputs: Floats
    targets: Floats
    kernel: str

    @property
    def definition(self) -> GaussianProcessDefinition:
        """The model definition with this kernel."""
        return GaussianProcessDefinition(self.kernel)

    def build_kernel(self) -> Kernel:
        """Return the kernel as an object, with a noise term."""
        return self.definition.build_kernel(self.targets)


@dataclass(frozen=True)
class Regression:
    """A Gaussian process predicts from its training rows, so they are part of the model."""

    data: Observations
    thetas: Floats

    def predict_targets(self, inputs: Floats, threads: int = 1) -> Prediction:
        """Return the predictive distribution at each row of `inputs`."""
        data, kernel = self.data, self.data.build_kernel()
        return predict_targets(kernel, self.thetas, data.inputs, data.targets, inputs, threads)


_FIELDS: SavedFields = {
    Regression: map_fields("data thetas"),
    Observations: map_fields("columns dates target inputs targets kernel"),
}
MODEL_TYPE = Regression, _FIELDS
