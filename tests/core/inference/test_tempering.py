import pytest

from bnp_core.inference.tempering import anneal_geometrically, anneal_linearly, find_min_exponent


def test_schedules_reach_one_at_the_end_fraction():
    fractions = [0.0, 0.4, 0.8, 1.0]
    assert [anneal_linearly(fraction, 0.8) for fraction in fractions] == [0, 0.5, 1, 1]
    exponents = [anneal_geometrically(fraction, 0.8, 0.01) for fraction in fractions]
    assert exponents == pytest.approx([0.01, 0.1, 1, 1])


def test_the_search_returns_the_first_sufficient_exponent_or_the_last():
    assert find_min_exponent(lambda exponent: exponent > 1.5) == 1.25**2
    assert find_min_exponent(lambda exponent: False) == 1.25**15
