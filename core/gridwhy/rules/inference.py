"""Evidential reasoning on arrays, for one rule base or for a whole population of candidates at once.

Shapes: P candidates, M attributes, K rules, N grades, n samples. Samples are always the last axis.
Numbers in brackets are the paper's equations.
"""

from collections.abc import Sequence
from functools import cache
from math import prod

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel

LANES = 256  # samples that `_combine` keeps in the processor's nearest cache
SHORTEST_RUN = 8  # samples in a row that fire the same rules; in shorter runs, looking up each one's is quicker


def strides(shape: Sequence[int]) -> Array:
    """How far the rule number moves for one step along each attribute; the last attribute is fastest."""
    return np.array([prod(shape[i + 1 :]) for i in range(len(shape))], dtype=np.uint32)


def corners(count: int) -> Array:
    """(2^M, M): for each rule around an input, whether it takes each attribute's upper reference value."""
    return (np.arange(2**count)[:, None] >> np.arange(count)[::-1]) & 1


@cache
def _offsets(shape: tuple[int, ...]) -> Array:
    """How far each rule around an input lies from the lowest."""
    return (corners(len(shape)) @ strides(shape)).astype(np.uint32)


def match(inputs: Array, references: Array, shape: Sequence[int]) -> tuple[Array, Array]:
    """Place finite inputs (M, n) between reference values (P, all attributes' values end to end), clamping (15).

    Returns the lowest rule that fires (P, n), and how far each input is towards its upper reference (P, M, n).
    """
    first = np.zeros((len(references), inputs.shape[1]), dtype=np.uint32)
    upper = np.empty((len(references), *inputs.shape))
    _match(_plain(inputs), _plain(references), np.array(shape, dtype=np.int64), first, upper)
    return first, upper


def log_odds(upper: Array) -> Array:
    """log(lower match / upper match), the form in which attribute weights apply."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.log((1 - upper) / upper)


def weigh(odds: Array, attribute_weights: Array) -> Array:
    """The upper reference's share (P, M, n) once both matches are raised to δ / max δ (16)."""
    share = odds * (attribute_weights / attribute_weights.max(axis=1, keepdims=True))[:, :, None]
    np.exp(share, out=share)
    share += 1
    return np.reciprocal(share, out=share)


def combine(first: Array, share: Array, shape: Sequence[int], rule_weights: Array, beliefs: Array) -> Array:
    """The combined beliefs (P, N, n), from rule weights (P, K) and beliefs (P, K, N) (17).

    `first` has one row for each candidate, or one row for all. It takes half the time if the samples are sorted by it.
    """
    total = np.einsum("pkn->pk", beliefs)[:, None, :]
    slopes = np.concatenate([beliefs.transpose(0, 2, 1) - total, -total], axis=1)
    combined = np.empty((len(beliefs), beliefs.shape[2], first.shape[1]))
    offsets = _offsets(tuple(shape))
    scratch, edges = np.empty((len(offsets) + beliefs.shape[2] + 3, LANES)), np.empty(LANES + 1, dtype=np.uint64)
    _combine(first, share, offsets, _plain(rule_weights), _plain(slopes), scratch, edges, combined)
    return combined


def combine_one(fired: Sequence[tuple[float, float, list[float]]]) -> tuple[list[float], float]:
    """`combine` for one sample, without arrays: beliefs and ignorance, from each rule's weight, sum and beliefs."""
    if len(fired) == 1:
        return list(fired[0][2]), max(1 - fired[0][1], 0.0)
    whole = sum([weight for weight, _, _ in fired])
    products, rest, silent = [1.0] * len(fired[0][2]), 1.0, 1.0
    for weight, total, beliefs in fired:
        weight /= whole
        left = 1 - weight * total
        products = [each * (left + weight * belief) for each, belief in zip(products, beliefs, strict=True)]
        rest *= left
        silent *= 1 - weight
    ignorance = max(rest - silent, 0.0)
    whole = sum([each - rest for each in products]) + ignorance
    return [(each - rest) / whole for each in products], ignorance / whole


def score(combined: Array, utilities: Sequence[float]) -> Array:
    """The middle of the utility interval, for beliefs (..., N, n): unassigned belief counts half to each end."""
    middle = (min(utilities) + max(utilities)) / 2
    return (np.array(utilities) - middle) @ combined + middle


def _plain(values: Array) -> Array:
    """Each other layout, type or read-only array would compile the kernel again."""
    return np.require(values, np.float64, ["C", "W"])


@kernel
def _match(inputs: Array, references: Array, sizes: Array, first: Array, upper: Array) -> None:
    for candidate in range(len(references)):
        start = 0
        for attribute in range(len(sizes)):
            values, share, rule = inputs[attribute], upper[candidate, attribute], first[candidate]
            size = sizes[attribute]
            for i in range(len(values)):
                rule[i] *= size
            for step in range(size - 1):
                low, high = references[candidate, start + step], references[candidate, start + step + 1]
                floor, counts = (low, 1) if step else (-np.inf, 0)
                for i in range(len(values)):
                    past = values[i] >= floor
                    part = (values[i] - low) / (high - low)
                    part = 0.0 if part < 0 else 1.0 if part > 1 else part
                    share[i] = part if past else share[i]
                    rule[i] += counts * past
            start += size


@kernel
def _combine(
    first: Array,
    share: Array,
    offsets: Array,
    rule_weights: Array,
    slopes: Array,
    scratch: Array,
    edges: Array,
    combined: Array,
) -> None:
    """Every product of (17) is Π(1 + w·slope): slope is β − S for each grade's P, −S for R, and −1 for Z."""
    fired, grades, attributes = len(offsets), combined.shape[1], share.shape[1]
    rest, silent, total = scratch[fired + grades], scratch[fired + grades + 1], scratch[fired + grades + 2]

    def scale(values: Array, base: float, parts: Array, by_rule: Array, rules: Array, runs: int) -> None:
        """values *= base + parts * by_rule[rules]"""
        if runs * SHORTEST_RUN > len(rules):
            for i in range(len(rules)):
                values[i] *= base + parts[i] * by_rule[rules[i]]
            return
        for run in range(runs):
            factor = by_rule[rules[edges[run]]]
            for i in range(edges[run], edges[run + 1]):
                values[i] *= base + parts[i] * factor

    for start in range(0, first.shape[1], LANES):
        runs = 0
        for candidate in range(len(combined)):
            rules = first[candidate % len(first), start : start + LANES]
            lanes = len(rules)
            if candidate < len(first):
                edges[0], runs = 0, 1
                for i in range(1, lanes):
                    edges[runs] = i
                    runs += rules[i] != rules[i - 1]
                edges[runs] = lanes
            for row in range(fired + grades + 2):
                for i in range(lanes):
                    scratch[row, i] = 1.0
            for i in range(lanes):
                total[i] = 0.0
            for corner in range(fired):
                activation = scratch[corner]
                for attribute in range(attributes):
                    upper = share[candidate, attribute, start : start + LANES]
                    side = (corner >> (attributes - 1 - attribute)) & 1
                    base, sign = 1.0 - side, 2.0 * side - 1.0
                    for i in range(lanes):
                        activation[i] *= base + sign * upper[i]
                scale(activation, 0.0, silent, rule_weights[candidate, offsets[corner] :], rules, runs)  # Z is still 1
                for i in range(lanes):
                    total[i] += activation[i]
            for corner in range(fired):
                activation = scratch[corner]
                for i in range(lanes):
                    activation[i] /= total[i]
                    silent[i] *= 1.0 - activation[i]
                for row in range(grades + 1):
                    scale(scratch[fired + row], 1.0, activation, slopes[candidate, row, offsets[corner] :], rules, runs)
            for i in range(lanes):
                total[i] = rest[i] - silent[i]
            for grade in range(grades):
                product = scratch[fired + grade]
                for i in range(lanes):
                    product[i] = product[i] - rest[i] if product[i] > rest[i] else 0.0
                    total[i] += product[i]
            for grade in range(grades):
                product, result = scratch[fired + grade], combined[candidate, grade, start : start + LANES]
                for i in range(lanes):
                    result[i] = product[i] / total[i]
