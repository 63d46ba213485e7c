"""The sampler's exactness: the family, the tree, and a whole sweep."""

import math

import numpy as np
import pytest
from scipy import stats

from bnp_core.families import torus
from bnp_core.inference.mixture.weak_limit import WeakLimitSampler, WeakLimitState
from bnp_core.models.hdp_mixture import sampler
from bnp_core.processes import dirichlet_tree
from bnp_core.processes.dirichlet import GammaPrior
from bnp_core.processes.dirichlet_tree import Level, Tree, TreeState
from bnp_core.random.draws import draw_dirichlet_rows
from bnp_core.testing import check_family
from harness import check_enumeration, check_geweke, expect_mutation_detected

SIZE = 3
FAMILY = torus.TorusFamily(0.4, 4.0, has_background=True)  # wide enough for the cut-off to matter
TREE = Tree(
    [
        Level(np.array([0, 0]), np.array([0, 1])),
        Level(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])),
    ],
    GammaPrior(4.0, 1.0),
    GammaPrior(3.0, 1.0),
)
LEAVES = np.array([0, 0, 0, 0, 1, 2, 2, 2])


def expand_covariance(covariance):
    return covariance.take([[0, 1], [1, 2]])


def draw_prior_components(rng):
    covariances = []
    while len(covariances) < SIZE:
        freedom = FAMILY.degrees_of_freedom
        normals = rng.normal(size=(int(freedom), 2)) / (FAMILY.deviation * math.sqrt(freedom))
        drawn = np.linalg.inv(normals.T @ normals)
        if drawn.diagonal().max() <= torus.MAX_DEVIATION**2:
            covariances.append(drawn[[0, 0, 1], [0, 1, 1]])
    return torus.Components(rng.uniform(-np.pi, np.pi, (SIZE, 2)), np.array(covariances))


def draw_prior_tree(rng):
    concentrations = [np.array([TREE.root_prior.draw(rng)])]
    weights = [draw_dirichlet_rows(rng, np.full((1, SIZE), concentrations[0][0] / SIZE))]
    for parents, sharing in TREE.levels:
        concentrations.append(np.array([TREE.node_prior.draw(rng) for _ in range(2)]))
        rows = concentrations[-1][sharing, None] * weights[-1][parents]
        weights.append(draw_dirichlet_rows(rng, rows))
    return TreeState(concentrations, weights, weights)


def compute_component_statistics(components, angles):
    gap = angles[0] - components.means[1]
    xx, xy, yy = components.covariances[1]
    return {
        "mean": components.means[1, 0],
        "first variance": xx,
        "second variance": yy,
        "correlation": xy / math.sqrt(xx * yy),
        "closeness": np.cos(gap).sum(),
        "alignment": np.sin(gap).prod() * xy,
    }


def compute_tree_statistics(tree):
    root, middle, leaves = tree.weights
    return {
        "root concentration": tree.concentrations[0][0],
        "middle concentration": tree.concentrations[1][0],
        "leaf concentration": tree.concentrations[2][0],
        "largest root weight": root.max(),
        "uniform's weight": leaves[0, 0],
        "middle against root": middle[0] @ root[0],
        "leaf against middle": leaves[0] @ middle[0],
    }


def test_densities_are_wrapped_normals_that_integrate_to_one():
    components = draw_prior_components(np.random.default_rng(1))
    components.means[1] = 3.0, -3.1
    axis = np.linspace(-np.pi, np.pi, 100, endpoint=False, dtype=np.float32)
    first, second = np.repeat(axis, 100), np.tile(axis, 100)
    values = torus.compute_densities(first, second, torus.compute_log_density_terms(components, 1))
    assert values.mean(axis=1) * torus.TURN**2 == pytest.approx(1, abs=1e-5)
    normal = stats.multivariate_normal(
        components.means[1], expand_covariance(components.covariances[1])
    )
    turns = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    wrapped = sum(normal.pdf(np.c_[first, second] + torus.TURN * np.array(turn)) for turn in turns)
    assert values[1] == pytest.approx(wrapped, rel=1e-4, abs=1e-6)


def check_labels():
    means = np.array([[0, 0], [3.0, 0.2], [-3.0, 0.0]])
    components = torus.Components(means, np.array([[1, 0, 1], [0.3, 0.1, 0.2], [0.1, 0, 0.05]]))
    angles, weights = np.array([[3.1, 0.1], [-2.6, 0.3]]), np.array([[8, 1, 1], [2, 3, 5]]) / 10

    def compute_log_joint(row, label):
        gap = (angles[row] - means[label] + np.pi) % torus.TURN - np.pi
        normal = stats.multivariate_normal(cov=expand_covariance(components.covariances[label]))
        return math.log(weights[row, label] * (normal.pdf(gap) if label else torus.TURN**-2))

    exact = {
        (a, b): compute_log_joint(0, a) + compute_log_joint(1, b)
        for a in range(3)
        for b in range(3)
    }
    arguments = angles, components, np.log(weights), np.arange(2)
    check_enumeration(exact, lambda rng: tuple(FAMILY.draw_labels(rng, *arguments).labels), 8000)
    unfused = FAMILY.compute_log_likelihoods(angles, components) + np.log(weights)
    assert unfused[1] == pytest.approx([compute_log_joint(1, k) for k in range(3)], abs=1e-5)


def test_the_family_obeys_the_contract_without_a_background():
    check_family(torus.TorusFamily(), np.zeros((5, 2)))


def test_labels():
    check_labels()
    with expect_mutation_detected(torus.compute_log_density_terms, "math.sqrt(determinant)", "0.2"):
        check_labels()


def check_components():
    labels = np.array([1, 1, 1, 0])

    def draw_joint(rng):
        components = draw_prior_components(rng)
        return components, FAMILY.draw_observations(rng, components, labels)

    def advance(joint_state, rng):
        components, angles = joint_state
        components = FAMILY.draw_parameters(rng, angles, labels, SIZE, components)
        return components, FAMILY.draw_observations(rng, components, labels)

    def compute_statistics(joint_state):
        return compute_component_statistics(*joint_state) | {
            "empty": joint_state[0].covariances[2, 0]
        }

    check_geweke(draw_joint, advance, compute_statistics)


def test_components():
    check_components()
    with expect_mutation_detected(
        torus.resample_components, "degrees + count", "degrees + count + 1"
    ):
        check_components()


def check_tree():
    def attach_counts(rng, tree):
        return tree, rng.multinomial([9, 4, 6, 0], tree.weights[-1])

    check_geweke(
        lambda rng: attach_counts(rng, draw_prior_tree(rng)),
        lambda joint_state, rng: attach_counts(
            rng, dirichlet_tree.resample_tree(rng, TREE, *joint_state)
        ),
        lambda joint_state: compute_tree_statistics(joint_state[0]),
    )


def test_tree():
    check_tree()


@pytest.mark.parametrize(
    ("function", "original", "mutated"),
    [
        ("resample_tree", "parents, tables)", "parents, counts[1])"),
        ("_move_concentrations", "prior.shape *", "(prior.shape - 1) *"),
    ],
)
def test_errors_in_the_tree_are_caught(function, original, mutated):
    with expect_mutation_detected(getattr(dirichlet_tree, function), original, mutated):
        check_tree()


def check_sweep():
    def attach_angles(rng, state):
        labels = rng.multinomial(1, state.tree.weights[-1][LEAVES]).argmax(axis=1)
        return state, FAMILY.draw_observations(rng, state.parameters, labels)

    def advance(joint_state, rng):
        state, angles = joint_state
        mixture = sampler.TorusMixtureSampler(angles, LEAVES, TREE, SIZE)
        mixture.family = FAMILY
        return attach_angles(rng, mixture.step(state, rng))

    def compute_statistics(joint_state):
        state, angles = joint_state
        near = np.cos(angles[:4] - state.parameters.means[1]).sum()
        joint = {"weight near data": (near - 3) * (state.tree.weights[-1][0, 1] - 1 / 3)}
        return (
            compute_component_statistics(state.parameters, angles)
            | compute_tree_statistics(state.tree)
            | joint
        )

    check_geweke(
        lambda rng: attach_angles(
            rng, WeakLimitState(draw_prior_components(rng), draw_prior_tree(rng))
        ),
        advance,
        compute_statistics,
    )


def test_a_whole_sweep():
    check_sweep()
    with expect_mutation_detected(WeakLimitSampler.step, "weights[-1]", "weights[-1][::-1]"):
        check_sweep()


def test_burn_in_raises_a_truncation_that_binds():
    rng = np.random.default_rng(0)
    angles = rng.uniform(-2, 2, (2000, 2))
    mixture = sampler.TorusMixtureSampler(angles, rng.integers(4, size=2000), TREE, 12)
    mixture.initial_count = 4
    state = mixture.start(rng)
    for _ in range(5):
        state = mixture.warm_up(state, rng, 0.9)
    assert len(state.parameters.means) == state.tree.weights[-1].shape[1] == 12


def test_a_third_column_scales_the_background_density():
    components = torus.create_isotropic_components(np.zeros((2, 2)), 0.5)
    rows, log_weights = np.array([[0.3, 0.1, 20.0]]), np.log([[0.5, 0.5]])
    normal = stats.multivariate_normal(cov=0.25 * np.eye(2)).logpdf(rows[0, :2])
    exact = {0: math.log(20 / torus.TURN**2), 1: normal}
    assert FAMILY.compute_log_likelihoods(rows, components)[0] == pytest.approx(
        [*exact.values()], abs=1e-5
    )
    arguments = rows, components, log_weights, np.zeros(1, int)
    check_enumeration(exact, lambda rng: FAMILY.draw_labels(rng, *arguments).labels[0], 4000)
