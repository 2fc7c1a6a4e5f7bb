"""The exact projection of beliefs onto their bounds, their sum and a single peak (27)."""

import numpy as np

from gridwhy.arrays import Array
from gridwhy.compiled import kernel


def project(beliefs: Array, low: Array, high: Array, totals: Array, unimodal: bool = True) -> Array:
    """The nearest allowed beliefs to each of (candidates, rules, grades).

    `low` and `high` are (rules, grades) and `totals` is (rules,). They must leave each rule an allowed point.
    """
    grades = beliefs.shape[2]
    nearest, patterns = np.array(beliefs, dtype=float, order="C"), 2 ** (grades - 1) if unimodal else 1
    low, high, totals = (np.array(values, dtype=float, order="C") for values in (low, high, totals))
    _project(nearest, low, high, totals, np.empty(patterns, dtype=np.bool_), np.empty((7, grades)))
    return nearest


@kernel
def _project(beliefs: Array, low: Array, high: Array, totals: Array, closed: Array, scratch: Array) -> None:
    """Try each way to tie neighbouring grades into blocks, and keep the nearest result with one peak.

    Bit g of a pattern ties grade g + 1 to grade g. More ties can only move a result further away, so a pattern is
    closed, with all that contain it, once it is unimodal, impossible or no nearer than the best.
    """
    grades = beliefs.shape[2]
    point, mean, floor, ceiling, size = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    level, loose = scratch[5], scratch[6]
    for candidate in range(beliefs.shape[0]):
        for rule in range(beliefs.shape[1]):
            for g in range(grades):
                point[g] = beliefs[candidate, rule, g]
            best = 1e300
            for pattern in range(len(closed)):
                shut = False
                for g in range(grades - 1):
                    if pattern >> g & 1:
                        shut |= closed[pattern ^ (1 << g)]
                closed[pattern] = True
                if shut:
                    continue

                blocks = 0
                for g in range(grades):
                    if g == 0 or not pattern >> (g - 1) & 1:
                        mean[blocks], size[blocks], floor[blocks], ceiling[blocks] = 0.0, 0.0, 0.0, 1.0
                        loose[blocks] = 1.0
                        blocks += 1
                    b = blocks - 1
                    size[b] += 1
                    mean[b] += (point[g] - mean[b]) / size[b]
                    floor[b] = low[rule, g] if low[rule, g] > floor[b] else floor[b]
                    ceiling[b] = high[rule, g] if high[rule, g] < ceiling[b] else ceiling[b]
                    shut |= floor[b] > ceiling[b] + 1e-12
                if shut:
                    continue

                # Shift the loose blocks to meet the sum, then pin those on the side that overshoots more.
                excess = 0.0
                for _ in range(blocks):
                    shift, count = -totals[rule], 0.0
                    for b in range(blocks):
                        shift += size[b] * (mean[b] if loose[b] else level[b])
                        count += size[b] * loose[b]
                    if count == 0:
                        break
                    shift /= count
                    excess = -totals[rule]
                    for b in range(blocks):
                        if loose[b]:
                            free = mean[b] - shift
                            level[b] = floor[b] if free < floor[b] else ceiling[b] if free > ceiling[b] else free
                        excess += size[b] * level[b]
                    if abs(excess) < 1e-13:
                        break
                    for b in range(blocks):
                        if level[b] == (floor[b] if excess > 0 else ceiling[b]):
                            loose[b] = 0.0
                if abs(excess) > 1e-11:
                    continue

                distance, b, fell, dips = 0.0, 0, False, False
                for g in range(grades):
                    if g and not pattern >> (g - 1) & 1:
                        b += 1
                        dips |= fell and level[b] > level[b - 1] + 1e-12
                        fell |= level[b] < level[b - 1] - 1e-12
                    distance += (level[b] - point[g]) * (level[b] - point[g])
                if distance >= best:
                    continue
                if dips and len(closed) > 1:
                    closed[pattern] = False
                    continue
                best, b = distance, 0
                for g in range(grades):
                    if g and not pattern >> (g - 1) & 1:
                        b += 1
                    beliefs[candidate, rule, g] = level[b]
                if pattern == 0:
                    break
