"""The harness that proves samplers right; docs/architecture.md shows its use."""

from bnp_core.testing import WrongDistribution, check_geweke
from harness.checks import check_enumeration
from harness.mutation import expect_mutation_detected

__all__ = ["WrongDistribution", "check_enumeration", "check_geweke", "expect_mutation_detected"]
