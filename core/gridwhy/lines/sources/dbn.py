"""The deep belief network: restricted Boltzmann machines trained layer by layer, then fine-tuned together."""

from dataclasses import dataclass
from functools import cache, cached_property
from math import ceil
from typing import Any, Literal

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import finite, require
from gridwhy.lines.sources.common import Scaler, fit_scaler, sigmoid, softmax
from gridwhy.progress import Progress, part, silent

PAPER_LAYERS = (1000, 600, 200)
PRETRAINING_EPOCHS = 10
TUNING_EPOCHS = 25
BATCH = 32
GAUSSIAN_RATE = 0.002
BINARY_RATE = 0.02
TUNING_RATE = 0.5
INPUT_NOISE = 0.5
PATH_STEPS = 48  # for integrated gradients
FULL_EPOCH_RECORDS = 400  # past this many records, fewer epochs keep the number of steps growing slowly


@dataclass(frozen=True)
class Layer:
    """Its output is (input - centre) @ weights + bias, before the activation."""

    centre: Array
    weights: Array
    bias: Array

    def __post_init__(self) -> None:
        inputs, outputs = self.centre.size, self.bias.size
        require(
            finite(self.centre, inputs) and finite(self.weights, inputs, outputs) and finite(self.bias, outputs), "DBN"
        )

    def __call__(self, values: Array) -> Array:
        return (values - self.centre) @ self.weights + self.bias


@dataclass(frozen=True)
class Curves:
    """What training recorded, one value an epoch."""

    reconstruction: Array  # hidden layers x epochs: each RBM's mean squared error; no epochs without pre-training
    loss: Array  # cross-entropy on the noisy training batches
    accuracy: Array

    def __post_init__(self) -> None:
        require(self.reconstruction.ndim == 2 and self.loss.shape == self.accuracy.shape == (self.loss.size,), "DBN")


@dataclass(frozen=True)
class Dbn:
    scaler: Scaler
    layers: tuple[Layer, ...]  # the hidden ones, then the softmax
    curves: Curves
    kind: Literal["dbn"] = "dbn"

    def __post_init__(self) -> None:
        inputs = [self.scaler.kept.size, *(layer.bias.size for layer in self.layers[:-1])]
        require(inputs == [layer.centre.size for layer in self.layers], "DBN")

    @property
    def classes(self) -> int:
        return self.layers[-1].bias.size

    @cached_property
    def _precise(self) -> list[Layer]:
        """The layers in double precision, so that a replayed decision does not depend on the machine's rounding."""
        return [Layer(layer.centre, layer.weights.astype(float), layer.bias) for layer in self.layers]

    def logits(self, features: Array) -> Array:
        return _forward(self._precise, self.scaler(features))[-1]

    def probabilities(self, features: Array) -> Array:
        return softmax(self.logits(features))

    def integrated_gradients(self, features: Array, direction: Array) -> Array:
        """Each feature's part in how far `logits @ direction` moves from the training mean to this record."""
        scaled = self.scaler(features)
        values = _forward(self._precise, (np.arange(PATH_STEPS)[:, None] + 0.5) / PATH_STEPS * scaled)
        slope = direction[None] @ self._precise[-1].weights.T
        for layer, hidden in zip(self._precise[-2::-1], values[-2:0:-1], strict=True):
            slope = (slope * hidden * (1 - hidden)) @ layer.weights.T
        parts = np.zeros(self.scaler.width)
        parts[self.scaler.kept] = slope.mean(axis=0) * scaled
        return parts


def _forward(layers: list[Layer], inputs: Array) -> list[Array]:
    """The input, each hidden layer's activations, and the logits."""
    values = [inputs]
    for layer in layers[:-1]:
        values.append(sigmoid(layer(values[-1])))
    return [*values, layers[-1](values[-1])]


def _add_product(weights: Array, rate: float, inputs: Array, outputs: Array) -> None:
    """weights += rate * inputs.T @ outputs, in place: the temporary would cost as much as the product."""
    from scipy.linalg.blas import sgemm

    sgemm(rate, outputs.T, inputs.T, beta=1.0, c=weights.T, trans_b=True, overwrite_c=True)


def _batches(count: int, random: np.random.Generator) -> list[Array]:
    return np.array_split(random.permutation(count), max(1, round(count / BATCH)))


def _untrained(inputs: Array, units: int, gain: float, random: np.random.Generator) -> Layer:
    weights = random.standard_normal((inputs.shape[1], units), dtype=np.float32)
    weights *= gain / inputs.shape[1] ** 0.5
    return Layer(inputs.mean(axis=0), weights, np.zeros(units, np.float32))


def _pretrain(layer: Layer, inputs: Array, gaussian: bool, random: np.random.Generator, epochs: int) -> list[float]:
    """One-step contrastive divergence on a centred RBM. Returns each epoch's reconstruction error."""
    rate = GAUSSIAN_RATE if gaussian else BINARY_RATE
    share = layer.centre.clip(1e-3, 1 - 1e-3)
    visible_bias = np.zeros_like(share) if gaussian else np.log(share / (1 - share))
    errors = []
    for _ in range(epochs):
        squared = 0.0
        for rows in _batches(len(inputs), random):
            visible = inputs[rows]
            hidden = sigmoid(layer(visible))
            sample = (random.random(hidden.shape, dtype=np.float32) < hidden).astype(np.float32)
            rebuilt = (sample - 0.5) @ layer.weights.T + visible_bias
            rebuilt = rebuilt if gaussian else sigmoid(rebuilt)
            echo = sigmoid(layer(rebuilt))
            both = np.vstack([visible - layer.centre, layer.centre - rebuilt])
            _add_product(layer.weights, rate / len(rows), both, np.vstack([hidden, echo]) - 0.5)
            layer.bias[:] += rate * (hidden - echo).mean(axis=0)
            visible_bias += rate * (visible - rebuilt).mean(axis=0)
            squared += float(((visible - rebuilt) ** 2).sum())
        errors.append(squared / inputs.size)
    return errors


def _tune(layers: list[Layer], inputs: Array, labels: Array, rate: float) -> Array:
    """One step of back-propagation. Returns the probabilities from before it."""
    values = _forward(layers, inputs)
    probabilities = softmax(values[-1])
    error = (probabilities - (labels[:, None] == np.arange(probabilities.shape[1]))) / len(labels)
    for depth in reversed(range(len(layers))):
        layer, below = layers[depth], values[depth]
        passed = (error @ layer.weights.T) * below * (1 - below) if depth else error
        _add_product(layer.weights, -rate, below - layer.centre, error)
        layer.bias[:] -= rate * error.sum(axis=0)
        error = passed
    return probabilities


def _fine_tune(
    layers: list[Layer], inputs: Array, labels: Array, random: np.random.Generator, epochs: int, progress: Progress
) -> tuple[Array, Array]:
    """Returns each epoch's loss and accuracy."""
    loss, right = np.zeros(epochs), np.zeros(epochs)
    for epoch in range(epochs):
        progress(epoch / epochs, f"DBN: fine-tuning, epoch {epoch + 1} of {epochs}")
        noisy = inputs + INPUT_NOISE * random.standard_normal(inputs.shape, dtype=np.float32)
        for rows in _batches(len(inputs), random):
            probabilities = _tune(layers, noisy[rows], labels[rows], TUNING_RATE * (1 - epoch / epochs))
            loss[epoch] -= np.log(probabilities[np.arange(len(rows)), labels[rows]] + 1e-12).sum()
            right[epoch] += (probabilities.argmax(axis=1) == labels[rows]).sum()
    return loss / len(inputs), right / len(inputs)


@cache
def _thread_pools() -> Any:
    """numpy and scipy each bring a BLAS, and on small batches their threads only wait for each other."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def fit_dbn(
    features: Array,
    labels: Array,
    classes: int,
    *,
    layers: tuple[int, ...] = PAPER_LAYERS,
    pretrain: bool = True,
    select: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Dbn:
    scaler = fit_scaler(features, labels, select)
    inputs = np.ascontiguousarray(scaler(features), dtype=np.float32)
    random = np.random.default_rng(seed)
    effort = min(1.0, FULL_EPOCH_RECORDS / len(inputs)) ** 0.5
    with _thread_pools().limit(limits=1, user_api="blas"):
        stack, errors, below = [], [], inputs
        for depth, units in enumerate(layers):
            progress(0.2 * depth / len(layers), f"DBN: layer {depth + 1} of {len(layers)}")
            # A sigmoid's slope is a quarter at most: a gain of 4 keeps the signal's size from layer to layer.
            stack.append(_untrained(below, units, 4.0 if depth else 1.0, random))
            epochs = ceil(PRETRAINING_EPOCHS * effort) if pretrain else 0
            errors.append(_pretrain(stack[-1], below, depth == 0, random, epochs))
            below = sigmoid(stack[-1](below))
        stack.append(_untrained(below, classes, 0.1, random))
        tuned = _fine_tune(stack, inputs, labels, random, ceil(TUNING_EPOCHS * effort), part(progress, 0.2, 1.0))
    return Dbn(scaler, tuple(stack), Curves(np.array(errors), *tuned))
