import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from bnp_core.inference.diagnostics import diagnose_traces


@pytest.mark.parametrize("memory", [0.0, 0.6, 0.95])
@pytest.mark.parametrize("form", ["plain", "tied", "apart", "one wider"])
def test_rhat_and_ess_agree_with_arviz(memory, form):
    draws = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(3, 801)))
    draws[0] = {"apart": draws[0] + 1, "one wider": 3 * draws[0]}.get(form, draws[0])
    draws = draws.round() if form == "tied" else draws
    actual = diagnose_traces([{"x": chain} for chain in draws])["x"]
    assert actual.rhat == pytest.approx(array_stats.rhat(draws), rel=1e-9)
    assert actual.ess == pytest.approx(array_stats.ess(draws), rel=0.03)


def test_a_single_chain_that_drifts_disagrees_with_itself():
    noise = np.random.default_rng(0).normal(size=200)
    assert diagnose_traces([{"x": noise}])["x"].rhat < 1.1
    assert diagnose_traces([{"x": noise + np.linspace(0, 5, 200)}])["x"].rhat > 1.1
