"""Dealing cases into folds, so that near copies of each other never fall on both sides."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.cases import Cases

FOLDS = 5
STRETCHES = 20  # of consecutive rows, in each class


def stretches(classes: Array) -> Array:
    """Numbers for runs of consecutive rows within each class. In a log, neighbouring rows are near copies."""
    numbers = np.zeros(len(classes), dtype=int)
    for at, label in enumerate(np.unique(classes)):
        own = np.flatnonzero(classes == label)
        numbers[own] = at * STRETCHES + np.arange(len(own)) * STRETCHES // len(own)
    return numbers


def blocks_of(cases: Cases, classes: Array, in_order: bool) -> Array:
    """What must stay together: the cases' own groups; else stretches of a table; else rows with equal inputs."""
    if cases.groups is not None and len(np.unique(cases.groups)) > 1:
        return cases.groups
    _, first, equal = np.unique(np.nan_to_num(cases.inputs), axis=0, return_index=True, return_inverse=True)
    blocks = stretches(classes) if in_order else np.arange(len(cases))
    # Where most rows have equals, the inputs take few values, and equal rows are no copies.
    return blocks[first[equal]] if 2 * len(first) > len(cases) else blocks


def deal(classes: Array, blocks: Array, count: int, seed: int) -> Array:
    """Each case's fold. A block goes to the fold that has least of its commonest class, the largest blocks first."""
    _, block = np.unique(blocks, return_inverse=True)
    _, label = np.unique(classes, return_inverse=True)
    members = np.zeros((block.max() + 1, label.max() + 1))
    np.add.at(members, (block, label), 1)
    order = np.random.default_rng(seed).permutation(len(members))
    order = order[np.argsort(-np.log2(members.sum(axis=1)[order]).round(), kind="stable")]
    held, fold = np.zeros((min(count, len(members)), members.shape[1])), np.zeros(len(members), dtype=int)
    for each, main in zip(order.tolist(), members.argmax(axis=1)[order].tolist(), strict=True):
        fold[each] = (held[:, main] + held.sum(axis=1) / (len(classes) + 1)).argmin()
        held[fold[each]] += members[each]
    return fold[block]
