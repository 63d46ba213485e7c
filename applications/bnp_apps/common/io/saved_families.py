"""The saved keys of the built-in families and their parameters. Never rename a key or a tag."""

from typing import Any

from bnp_apps.common.io.serialization import SavedFields, map_fields
from bnp_core.families.base import Family
from bnp_core.families.bernoulli import BernoulliFamily
from bnp_core.families.categorical import CategoricalFamily
from bnp_core.families.gaussian import GaussianFamily, GaussianParameters
from bnp_core.families.negative_binomial import NegativeBinomialFamily, NegativeBinomials
from bnp_core.families.normal_wishart import GaussianPrior
from bnp_core.families.poisson import PoissonFamily
from bnp_core.families.product import ProductFamily
from bnp_core.families.standardizer import Standardizer
from bnp_core.families.student_t import StudentTFamily
from bnp_core.families.tied_covariance import TiedCovariance


def _tag_fields(tag: str, keys: str) -> dict[str, str]:
    return {"$type": tag, **map_fields(keys)}


FAMILY_FIELDS: SavedFields = {
    Standardizer: _tag_fields("standardizer", "means scales log_thresholds"),
    GaussianPrior: _tag_fields("gaussian_prior", "centre strength degrees scale"),
    GaussianParameters: _tag_fields(
        "gaussian_parameters", "means factors prior degrees_of_freedom"
    ),
    GaussianFamily: _tag_fields("gaussian", "covariance prior standardizer"),
    StudentTFamily: _tag_fields("student_t", "covariance prior standardizer"),
    TiedCovariance: _tag_fields("tied_covariance", "strength factor diagonal loadings"),
    ProductFamily: _tag_fields("product", "families columns row_widths"),
    PoissonFamily: _tag_fields("poisson", "mean shape"),
    NegativeBinomialFamily: _tag_fields("negative_binomial", "mean shape"),
    NegativeBinomials: _tag_fields("negative_binomial_parameters", "means dispersions"),
    CategoricalFamily: _tag_fields("categorical", "alphabet pseudocount unseen_probability"),
    BernoulliFamily: _tag_fields("bernoulli", "alphabet pseudocount unseen_probability"),
}


def check_family_is_savable(family: Family[Any]) -> None:
    """Raise TypeError unless `family` is built in."""
    for part in family.families if isinstance(family, ProductFamily) else ():
        check_family_is_savable(part)
    if type(family) not in FAMILY_FIELDS:
        raise TypeError(
            f"Cannot save the user-defined family {type(family).__name__}: a saved model holds "
            "arrays and JSON, and no code. Use pickle or joblib.dump for this estimator."
        )
