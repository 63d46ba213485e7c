"""Correctness checks for samplers and families, for use in any test suite."""

from bnp_core.testing.families import check_family
from bnp_core.testing.geweke import WrongDistribution, check_geweke

__all__ = ["WrongDistribution", "check_family", "check_geweke"]
