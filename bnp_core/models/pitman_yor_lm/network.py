"""A network of one hidden layer that gives log multipliers, and its training by Adam."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bnp_core.arrays import Array, Floats
from bnp_core.compilation.kernel import kernel
from bnp_core.compilation.simd import LANES, broadcast_float32, load_vector, store_vector, sum_lanes

# Bound on the absolute log multiplier.
_MAX_LOG_MULTIPLIER = 8.0
# Rows evaluated at a time.
_TILE_ROWS = 64


class Network(NamedTuple):
    """Inputs × units and units × outputs. The last input must be 1: it carries the biases."""

    hidden: Floats
    output: Floats

    def __call__(self, inputs: Array) -> Floats:
        return ForwardPass(self, inputs).outputs

    def compute_multipliers(self, inputs: Array) -> Floats:
        """The exponential of the one output, for rows of bytes. It needs `LANES` units."""
        return np.asarray(
            np.exp(_apply_soft_limit(_evaluate_network(inputs, self.hidden, self.output)))
        )


def _apply_soft_limit(outputs: Floats) -> Floats:
    return np.asarray(_MAX_LOG_MULTIPLIER * np.tanh(outputs / _MAX_LOG_MULTIPLIER))


@kernel(fastmath=True)
def _evaluate_network(inputs: Array, hidden: Floats, output: Floats) -> Floats:
    """Four rows share each load of the weights."""
    size, width = inputs.shape
    outputs, flat = np.empty(size, np.float32), inputs.reshape(-1)
    tile, units = np.zeros(_TILE_ROWS * width, np.float32), np.empty(_TILE_ROWS * LANES, np.float32)
    for first in range(0, size, _TILE_ROWS):
        count = min(_TILE_ROWS, size - first)
        for index in range(count * width):
            tile[index] = flat[np.uint64(first * width + index)]
        for row in range(0, count, 4):
            sum0 = sum1 = sum2 = sum3 = broadcast_float32(0.0)
            for column in range(width):
                weights, offset = load_vector(hidden, column * LANES), row * width + column
                sum0 += weights * broadcast_float32(tile[np.uint64(offset)])
                sum1 += weights * broadcast_float32(tile[np.uint64(offset + width)])
                sum2 += weights * broadcast_float32(tile[np.uint64(offset + 2 * width)])
                sum3 += weights * broadcast_float32(tile[np.uint64(offset + 3 * width)])
            store_vector(units, row * LANES, sum0)
            store_vector(units, (row + 1) * LANES, sum1)
            store_vector(units, (row + 2) * LANES, sum2)
            store_vector(units, (row + 3) * LANES, sum3)
        for index in range(count * LANES):
            units[index] = units[index] if units[index] > 0 else np.float32(0)
        for row in range(count):
            outputs[np.uint64(first + row)] = sum_lanes(
                load_vector(units, row * LANES) * load_vector(output, 0)
            )
    return outputs


class ForwardPass:
    """A forward pass, with the activations that its gradient needs."""

    def __init__(self, network: Network, inputs: Array) -> None:
        self._network, self._inputs = network, inputs.astype(np.float32, copy=False)
        self._units = self._inputs @ network.hidden
        np.maximum(self._units, 0, out=self._units)
        self.outputs: Floats = _apply_soft_limit(self._units @ network.output)

    def compute_gradient(self, output_gradient: Floats) -> Network:
        slopes = output_gradient.astype(np.float32).reshape(self.outputs.shape)
        slopes *= 1 - np.square(self.outputs / _MAX_LOG_MULTIPLIER)
        unit_gradient = np.dot(slopes, self._network.output.T)
        unit_gradient *= self._units > 0
        return Network(self._inputs.T @ unit_gradient, self._units.T @ slopes)


class TrainingPlan(NamedTuple):
    """The hidden width and the optimiser's settings."""

    units: int
    steps: int
    learning_rate: float


def train_networks(
    rng: Generator,
    examples: Sequence[Array],
    output_count: int,
    compute_gradients: Callable[[list[Network], int], Sequence[Network]],
    plan: TrainingPlan,
) -> list[Network]:
    """One network for each array of typical inputs, starting from multipliers of 1.

    `compute_gradients(networks, step)` gives those of the loss on that step's batch.
    """
    # Inputs are strongly correlated, and whitening speeds up convergence.
    bases = [_compute_whitening(inputs) for inputs in examples]
    weights: list[Floats] = []
    for basis in bases:
        weights.append(rng.normal(size=(len(basis), plan.units)) / np.sqrt(len(basis)))
        weights.append(np.zeros((plan.units, output_count)))
    means, squares = ([np.zeros_like(weight) for weight in weights] for _ in range(2))

    def build_networks() -> list[Network]:
        return [
            Network((basis @ hidden).astype(np.float32), output.astype(np.float32))
            for basis, hidden, output in zip(bases, weights[::2], weights[1::2])
        ]

    for step in range(plan.steps):
        gradients = zip(bases, compute_gradients(build_networks(), step))
        slopes = [
            part
            for basis, gradient in gradients
            for part in (basis.T @ gradient.hidden, gradient.output)
        ]
        rate = plan.learning_rate * min(1.0, 2 * (1 - step / plan.steps))
        rate *= np.sqrt(1 - 0.98 ** (step + 1)) / (1 - 0.8 ** (step + 1))
        for weight, slope, mean, square in zip(weights, slopes, means, squares):
            mean += 0.2 * (slope - mean)
            square += 0.02 * (slope**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-6)
    return build_networks()


def _compute_whitening(inputs: Array) -> Floats:
    """The matrix that centres and nearly decorrelates all inputs but the last, constant one."""
    varying = inputs[:, :-1].astype(np.float64)
    mean = varying.mean(axis=0)
    # The floor keeps a nearly constant input from getting a large weight.
    scale = varying.std(axis=0) + 0.05 * np.abs(varying).max(axis=0)
    shrink = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
    standard = (varying - mean) * shrink
    variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
    basis = np.eye(inputs.shape[1])
    basis[:-1, :-1] = shrink[:, None] * (axes / np.sqrt(variances + 0.05)) @ axes.T
    basis[-1, :-1] = -mean @ basis[:-1, :-1]
    return basis
