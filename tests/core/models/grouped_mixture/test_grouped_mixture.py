import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from bnp_core import HDPGaussianMixture, HDPMixture
from bnp_core.families.base import LabelDraw
from bnp_core.families.gaussian import GaussianFamily
from bnp_core.families.standardizer import Standardizer
from bnp_core.inference.mixture.weak_limit import WeakLimitSampler, WeakLimitState
from bnp_core.models.grouped_mixture.definition import GroupedSampler
from bnp_core.processes.dirichlet_tree import TreeState
from bnp_core.random.draws import draw_dirichlet
from harness import check_geweke, expect_mutation_detected

GROUPS = np.array([0, 0, 0, 1, 1, 1])
FAMILY = GaussianFamily(standardizer=Standardizer(np.zeros(1), np.ones(1)))


def check_sweep():
    def redraw_data(state, rng):
        rows = FAMILY.draw_observations(rng, state.parameters, state.draw.labels)
        return GroupedSampler(FAMILY, rows, GROUPS), state

    def draw_joint(rng):
        top_concentration, concentration = rng.exponential(1.0, 1), rng.exponential(5.0, 1)
        shared = draw_dirichlet(rng, np.full(3, top_concentration[0] / 3))
        group_weights = np.array([draw_dirichlet(rng, concentration * shared) for _ in range(2)])
        indicators, weights = (
            rng.multinomial(1, group_weights[GROUPS]),
            [shared[None], group_weights],
        )
        parameters = FAMILY.draw_parameters(rng, np.zeros((0, 1)), GROUPS[:0], 3, None)
        tree = TreeState([top_concentration, concentration], weights, weights)
        draw = LabelDraw(indicators.argmax(axis=1), indicators.reshape(2, 3, 3).sum(axis=1), 0.0)
        return redraw_data(WeakLimitState(parameters, tree, draw), rng)

    def compute_statistics(sample):
        state = sample[1]
        labels = state.draw.labels
        return {
            "top concentration": state.tree.concentrations[0].item(),
            "concentration": state.tree.concentrations[1].item(),
            "components": state.count_occupied(),
            "together in a group": labels[0] == labels[1],
            "together across groups": labels[0] == labels[5],
            "κ": state.parameters.prior.strength,
            "Ψ": state.parameters.prior.scale.item(),
        }

    def advance(sample, rng):
        sampler, state = sample
        return redraw_data(WeakLimitSampler.step(sampler, state, rng), rng)

    check_geweke(draw_joint, advance, compute_statistics, 200, 10)


def test_the_sweep_preserves_the_joint_distribution():
    check_sweep()
    with expect_mutation_detected(WeakLimitSampler.step, "= np.log", "= 0.5 * np.log"):
        check_sweep()


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_groups_share_clusters_in_their_own_proportions(family):
    rng = np.random.default_rng(0)
    groups, truth = np.repeat(["a", "b"], 100), rng.integers(2, size=200) + np.repeat([0, 1], 100)
    means = np.array([[2.0], [30], [90]])
    data = rng.normal(means[truth], 2) if family == "gaussian" else rng.poisson(means[truth])
    model = HDPMixture(family, burn_in=20, sweeps=50, random_state=0).fit(data, groups)
    assert adjusted_rand_score(truth, model.labels_) > 0.97
    assert (model.weights_ > 0.3).sum(axis=1).tolist() == [2, 2]
    assert len(set(model.predict([[30], [30]], ["a", "b"]))) == 1
    in_group, unseen, other_group = model.score_samples([[2]] * 3, ["a", "new", "b"])
    assert in_group > unseen > other_group
    assert model.score([[2]]) == pytest.approx(unseen)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator_class", [HDPGaussianMixture, HDPMixture])
def test_it_passes_the_scikit_learn_checks(monkeypatch, estimator_class):
    monkeypatch.setattr("bnp_core.inference.mixture.sampler._SEARCH_PASSES", 1)
    exemptions = {"check_fit_score_takes_y": "The second argument of fit is named groups."}
    estimator = estimator_class(chains=1, burn_in=0, sweeps=3, thin=1)
    results = check_estimator(estimator, expected_failed_checks=exemptions)
    assert sum(result["status"] == "passed" for result in results) > 30
