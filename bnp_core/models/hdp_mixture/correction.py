"""A smooth correction for each neighbour, shared among similar labels and similar neighbours.

The tree learns that a neighbour moves one label's density without learning anything about what it
does to another's. This multiplies the densities by exp(left[label, l] + right[label, r]), where
each term has a Gaussian process prior with covariance

    similarity of the labels × similarity of the neighbours × a smooth kernel on the torus

and takes the terms that maximise the posterior. It is a point estimate, found on a coarse grid.
An initial estimate is used to re-estimate the three factors of the covariance, by a heuristic.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize

from bnp_core.arrays import Floats, Ints
from bnp_core.models.hdp_mixture.splines import get_grid_axis
from bnp_core.parallel import parallel_map

# The torus kernel is a sum of von Mises kernels: (width in radians, deviation in nats).
_SCALES = ((0.6, 0.2), (0.2, 0.17), (0.08, 0.07))
_FUNCTION_COUNT = 300
_LANDMARK_COUNT = 1500
_INITIAL_ITERATIONS, _ITERATIONS = 20, 40
# In re-estimation, the initial covariance counts as this many well-determined coefficients.
_PRIOR_WEIGHT = 30.0
# Labels are shared among threads in this many batches, however many threads there are.
_BATCH_COUNT = 4


class _Roots(NamedTuple):
    """Roots of the covariance's factors. They mix the unknowns, which are standard normals."""

    by_label: Floats
    # One for each side.
    by_neighbour: Floats
    functions: Floats


def estimate_correction(
    masses: Floats,
    offsets: Floats,
    binned: Floats,
    counts: Ints,
    similarities: Sequence[Floats],
    scale: float,
    threads: int,
) -> Floats:
    """The correction on the grid, as sides × labels × neighbours × grid points.

    `masses` (labels × grid) times the exponential of each side's `offsets` is the density to be
    corrected. `binned` holds the data, shaped like the result, and `counts` their contexts.
    `similarities` are covariance matrices for the label, the left and the right neighbour.
    """
    label_counts = counts.sum(axis=(1, 2))
    functions = np.float32(scale) * _compute_basis_functions(label_counts @ masses / counts.sum())
    roots = _compute_roots(similarities, functions, counts)
    normals, deviations = _find_mode(
        masses, offsets, binned, counts, roots, _INITIAL_ITERATIONS, threads
    )
    roots = _reestimate_roots(roots, normals, deviations, counts)
    normals, _ = _find_mode(masses, offsets, binned, counts, roots, _ITERATIONS, threads)
    return _multiply_stack(
        _apply_roots(roots.by_label, roots.by_neighbour, normals), roots.functions
    )


def _compute_roots(similarities: Sequence[Floats], functions: Floats, counts: Ints) -> _Roots:
    margins = (counts.sum(axis=axes) for axes in ((1, 2), (0, 2), (0, 1)))
    by_label, *by_neighbour = map(_compute_square_root, similarities, margins)
    return _Roots(by_label, np.array(by_neighbour), functions)


def _reestimate_roots(roots: _Roots, normals: Floats, deviations: Floats, counts: Ints) -> _Roots:
    """Re-estimate the covariance's factors from the well-determined coefficients.

    This is MacKay's update, except that the overall scale stays at its validated value.
    """
    determined = 1 - deviations.astype(float) ** 2
    normals = normals * np.sqrt(
        (determined.sum() + _PRIOR_WEIGHT) / ((normals**2).sum() + _PRIOR_WEIGHT)
    )

    def reestimate_similarity(root: Floats, values: Floats, information: Floats) -> Floats:
        """The first axis of `values` and `information` is that of the root's columns."""
        rows = values.reshape(len(root), -1)
        scaled = root / np.sqrt(information.reshape(rows.shape).sum(axis=1) + _PRIOR_WEIGHT)
        similarity: Floats = scaled @ (rows @ rows.T + _PRIOR_WEIGHT * np.eye(len(rows))) @ scaled.T
        return similarity

    similarities = [
        reestimate_similarity(roots.by_label, normals.swapaxes(0, 1), determined.swapaxes(0, 1)),
        *map(
            reestimate_similarity,
            roots.by_neighbour,
            normals.swapaxes(1, 2),
            determined.swapaxes(1, 2),
        ),
    ]
    observed, expected = (
        array.sum(axis=(0, 1, 2)) + _PRIOR_WEIGHT for array in (normals**2, determined)
    )
    scales = np.sqrt(observed / expected).astype(np.float32)
    return _compute_roots(similarities, scales[:, None] * roots.functions, counts)


def _apply_roots(by_label: Floats, by_neighbour: Floats, values: Floats) -> Floats:
    flat = (by_neighbour[:, None] @ values).reshape(2, len(by_label), -1)
    return (by_label @ flat).reshape(values.shape)


def _find_mode(
    masses: Floats,
    offsets: Floats,
    binned: Floats,
    counts: Ints,
    roots: _Roots,
    iterations: int,
    threads: int,
) -> tuple[Floats, Floats]:
    """The posterior mode and approximate deviations: sides × labels × neighbours × functions."""
    by_label, by_neighbour, functions = roots
    # Scaling each unknown by its expected posterior deviation lets a few dozen iterations converge.
    variances = masses @ functions.T**2 - (masses @ functions.T) ** 2
    neighbour_counts = np.array([counts.sum(axis=2), counts.sum(axis=1)]) @ by_neighbour**2
    curvature = np.einsum(
        "ta,stb,tf->sabf", by_label**2, neighbour_counts, variances, optimize=True
    )
    steps = ((1 + np.maximum(curvature, 0)) ** -0.5).astype(np.float32)
    observed, weights = _multiply_stack(binned, functions.T), counts.astype(np.float32)

    def compute_loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        normals = scaled.reshape(steps.shape).astype(np.float32) * steps
        coefficients = _apply_roots(by_label, by_neighbour, normals)

        def compute_batch_terms(labels: slice) -> tuple[float, Floats]:
            logs = _multiply_stack(coefficients[:, labels], functions)
            logs += offsets[:, labels]
            loss = _compute_expected_counts(logs, masses[labels], weights[labels])
            return loss, _multiply_stack(logs, functions.T)

        losses, expected = zip(*parallel_map(compute_batch_terms, batches, threads))
        excess = np.concatenate(expected, axis=1) - observed
        gradient = (_apply_roots(by_label.T, by_neighbour.mT, excess) + normals) * steps
        penalised = normals**2 / 2 - observed * coefficients
        return sum(losses) + penalised.sum(dtype=float), gradient.ravel().astype(np.float64)

    bounds = np.unique(np.arange(_BATCH_COUNT + 1) * len(masses) // _BATCH_COUNT)
    batches = [slice(first, end) for first, end in pairwise(bounds)]
    options = {"maxiter": iterations, "maxcor": 5}
    result = minimize(
        compute_loss_and_gradient,
        np.zeros(steps.size),
        jac=True,
        method="L-BFGS-B",
        options=options,
    )
    return result.x.reshape(steps.shape).astype(np.float32) * steps, steps


def _compute_expected_counts(logs: Floats, masses: Floats, counts: Floats) -> float:
    """Turn each side's log factors into its expected data, in place. Returns Σ log normalisers."""
    total = 0.0
    for sides, mass, count in zip(logs.swapaxes(0, 1), masses, counts):  # each fits in the cache
        left, right = np.exp(np.minimum(sides, 30, out=sides), out=sides)
        left *= mass
        normalisers = left @ right.T
        ratios = count / normalisers
        given_left = ratios @ right
        right *= ratios.T @ left
        left *= given_left
        total += (count * np.log(normalisers)).sum(dtype=float)
    return total


def _multiply_stack(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix`, as one large product."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1)


def _compute_basis_functions(mass: Floats) -> Floats:
    """Functions × grid: the torus kernel's leading eigenfunctions under `mass` (Nyström)."""
    axis = get_grid_axis(round(len(mass) ** 0.5))
    landmarks = np.argsort(-mass, kind="stable")[:_LANDMARK_COUNT]
    first, second = np.divmod(landmarks, len(axis))
    widths, deviations = np.array(_SCALES).T
    axis_kernels = deviations * np.exp((np.cos(axis[:, None] - axis)[..., None] - 1) / widths**2)
    # The floor avoids slow float32 subnormals.
    axis_kernels = np.maximum(axis_kernels, 1e-8).astype(np.float32)
    covariance = (axis_kernels[first] @ axis_kernels[second].mT).reshape(len(landmarks), -1)
    # A constant changes no density, so project it out.
    weights = (mass[landmarks] / mass[landmarks].sum()).astype(np.float32)
    covariance -= weights @ covariance
    covariance -= covariance[:, landmarks] @ weights[:, None]
    covariance *= np.sqrt(weights)[:, None]
    values, vectors = eigh(covariance[:, landmarks] * np.sqrt(weights), driver="evd")
    leading = np.flatnonzero(values > 1e-6 * values[-1])[-_FUNCTION_COUNT:]
    functions: Floats = (vectors[:, leading] / np.sqrt(values[leading])).T @ covariance
    return functions


def _compute_square_root(covariance: Floats, counts: Ints) -> Floats:
    """A root of `covariance` whose columns are also orthogonal when weighted by `counts`."""
    root = np.linalg.cholesky(covariance)
    rotated: Floats = root @ np.linalg.eigh(root.T * counts @ root)[1]
    return rotated.astype(np.float32)
