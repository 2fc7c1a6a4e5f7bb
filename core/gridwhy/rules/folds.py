"""Dealing cases into folds, so that near copies of each other never fall on both sides."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.rules.cases import Cases

FOLDS = 5
STRETCHES = 20  # of consecutive rows, in each class
MEASURED = 8  # an input with so many different values is a measurement, in which rows seldom agree by chance
NEAR = (0.3, 0.45, 0.6)  # of the distance to the nearest row, were the inputs unrelated; the first finds the clusters
MOST_SEARCHED, MOST_COMPARED = 10_000, 8  # rows and inputs, in the search for near copies
FEWEST_CLUSTERS = 10


def stretches(classes: Array) -> Array:
    """Numbers for runs of consecutive rows within each class. In a log, neighbouring rows are near copies."""
    numbers = np.zeros(len(classes), dtype=int)
    for at, label in enumerate(np.unique(classes)):
        own = np.flatnonzero(classes == label)
        numbers[own] = at * STRETCHES + np.arange(len(own)) * STRETCHES // len(own)
    return numbers


def blocks_of(cases: Cases, classes: Array, in_order: bool) -> Array:
    """What must stay together: the cases' own groups; else copies, and the stretches of a table."""
    if cases.groups is not None and len(np.unique(cases.groups)) > 1:
        return cases.groups
    blocks = stretches(classes) if in_order else np.arange(len(cases))
    _, first, copy = np.unique(copies(cases.inputs), return_index=True, return_inverse=True)
    return blocks[first[copy]]


def copies(inputs: Array) -> Array:
    """A number for each row, which its copies and near copies share. Together they are one piece of evidence."""
    rows, equal = np.unique(np.nan_to_num(inputs), axis=0, return_inverse=True)
    counts = np.array([len(np.unique(column)) for column in rows.T])
    measured = np.argsort(-counts, kind="stable")[: min((counts >= MEASURED).sum(), MOST_COMPARED)]
    if 2 * len(rows) <= len(inputs) and counts[measured].prod(dtype=float) < MEASURED * len(rows):
        return np.arange(len(inputs))  # the inputs take few values, so equal rows are no copies
    return _clusters(rows[:, measured])[equal] if len(measured) > 2 and len(rows) <= MOST_SEARCHED else equal


def _clusters(rows: Array) -> Array:
    """Repeated readings of one thing lie in small, tight clusters. Unless most rows do, each is a cluster alone."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    places = np.column_stack([np.searchsorted(np.sort(column), column) for column in rows.T])
    unrelated = np.random.default_rng(0).permuted(places, axis=0)
    usual = np.median(KDTree(unrelated).query(unrelated[:: len(rows) // 500 + 1], 2)[0][:, 1])
    distances, near = KDTree(places).query(places, MEASURED, distance_upper_bound=NEAR[-1] * usual)
    found = np.arange(len(rows))
    for reach in NEAR:
        row, rank = np.nonzero(distances < reach * usual)
        links = coo_array((np.ones(len(row)), (row, near[row, rank])), shape=(len(rows), len(rows)))
        count, cluster = csgraph.connected_components(links, directed=False)
        if 3 * count > 2 * len(rows) or FEWEST_CLUSTERS * np.bincount(cluster).max() > len(rows):
            break
        found = cluster
    return found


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
