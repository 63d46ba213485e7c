"""Built-in families by name. Each is imported on first use."""

from importlib import import_module
from typing import Any

from bnp_core.families.base import Family

# Name → class name. The name is also its module's in `bnp_core.families`, unless listed below.
FAMILY_CLASS_NAMES = {
    "gaussian": "GaussianFamily",
    "student_t": "StudentTFamily",
    "autoregressive": "AutoregressiveFamily",
    "poisson": "PoissonFamily",
    "negative_binomial": "NegativeBinomialFamily",
    "bernoulli": "BernoulliFamily",
    "categorical": "CategoricalFamily",
}
_MODULE_NAMES = {"autoregressive": "autoregressive_family"}


def resolve_family(family: str | Family[Any], parameter_name: str = "family") -> Family[Any]:
    """Return `family` if it is an instance, or else the named built-in with default options."""
    if isinstance(family, Family):
        return family
    if not isinstance(family, str) or family not in FAMILY_CLASS_NAMES:
        raise ValueError(
            f"{parameter_name} must be a Family instance or one of "
            f"{', '.join(FAMILY_CLASS_NAMES)}; got {family!r}."
        )
    module = import_module(f"bnp_core.families.{_MODULE_NAMES.get(family, family)}")
    instance: Family[Any] = getattr(module, FAMILY_CLASS_NAMES[family])()
    return instance
