"""Reference values for a column of cases: where they stand, and on what scale. No target is looked at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.files.cells import fold
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.categories import category_codes, is_blank
from gridwhy.rules.sets.rule_set import Derived, quotient

ENDS = 0.005  # the share of cases beyond the first reference value, and beyond the last
FENCE = 4  # reference values lie within this many interquartile ranges of the quartiles
SKEWED = 2.0  # a log scale is tried when the upper half of the values is this many times as wide as the lower
RATIO_REACH = 1_000  # a ratio's reference values lie within this factor of its median
MOST_RELATED = 8  # the largest family of inputs whose ratios and shares are offered


@dataclass(frozen=True)
class Column:
    """One input, before it has reference values."""

    name: str
    unit: str = ""
    categories: tuple[str, ...] = ()

    def codes(self, texts: Iterable[str]) -> Array:
        return category_codes(self.categories, texts)


def categories_of(texts: Iterable[str], name: str) -> tuple[str, ...]:
    """The words of a column, each as first spelt. A lone word gets a companion, since an input needs two."""
    spelt = {fold(text): text for text in reversed(dict.fromkeys(texts)) if not is_blank(text) and fold(text)}
    limits.CATEGORIES.check(len(spelt), name)
    return (*(spelt[key] for key in sorted(spelt)), *("(another)", "(a third)")[: max(2 - len(spelt), 0)])


def reference_count(cases: int) -> int:
    return 5 if cases < 1_000 else 7 if cases < 3_000 else 9


def attribute_for(column: Column, values: Array, count: int, log: bool | None = None) -> Attribute:
    if column.categories:
        return Attribute(column.name, tuple(range(len(column.categories))), column.categories, scale="category")
    values = values[np.abs(values) < 1e90]
    distinct = np.unique(values)
    if len(distinct) < 2:
        only = float(distinct[0]) if len(distinct) else 0.0
        return Attribute(column.name, (only, only + max(abs(only), 1)), unit=column.unit)
    if len(distinct) <= count:
        return Attribute(column.name, tuple(distinct), unit=column.unit)
    log = (_is_skewed(values) if log is None else log) and distinct[-2] > 0
    if log:
        values = np.log(np.maximum(values, _floor(values)))
    low, high = np.quantile(values, [0.25, 0.75])
    if high > low:  # a wild reading, or a code such as −9999, must not stretch the scale
        values = values.clip(low - FENCE * (high - low), high + FENCE * (high - low))
    levels = np.linspace(ENDS, 1 - ENDS, count)
    at_quantiles = np.quantile(values, levels)
    if at_quantiles[0] == at_quantiles[-1]:  # one value fills nearly all of the column
        at_quantiles = np.quantile(np.unique(values), levels)
    # Partly by rank and partly by value, so that neither a crowd nor a long tail takes them all.
    references = 0.75 * at_quantiles + 0.25 * np.linspace(at_quantiles[0], at_quantiles[-1], count)
    rounded = _rounded(np.exp(references) if log else references)
    if len(rounded) < 2:
        return Attribute(column.name, (distinct[0], distinct[-1]), unit=column.unit)
    return Attribute(column.name, rounded, unit=column.unit, scale="log" if log else "linear")


def _is_skewed(values: Array) -> bool:
    low, middle, high = np.quantile(values, [0.025, 0.5, 0.975])
    return bool(values.min() >= 0 and middle > 0 and high - middle > SKEWED * (middle - low))


def _floor(values: Array) -> float:
    """Where a log scale starts. Zeros, and tiny numbers that stand for "none found", lie below it."""
    positive = np.unique(values[values > 0])
    return float(np.quantile(positive, 0.01, method="higher" if len(positive) > 20 else "lower"))


def _rounded(references: Array) -> tuple[float, ...]:
    """Each in the fewest digits that move it by under a twentieth of the way to a neighbour, or to zero."""
    references = np.unique(references)
    if len(references) < 2:
        return tuple(references)
    gaps = np.diff(references)
    room = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]) / 20
    shortest = (
        next(short for digits in range(2, 18) if abs((short := float(f"{value:.{digits}g}")) - value) <= reach)
        for value, reach in zip(references.tolist(), room.tolist(), strict=True)
    )
    return tuple(shortest)


def derived_name(attributes: Sequence[Attribute], top: int, bottom: Sequence[int]) -> str:
    name = attributes[top].name
    return f"{name} share" if top in bottom else f"{name}/{'+'.join(attributes[at].name for at in bottom)}"


def derive(attributes: Sequence[Attribute], top: int, bottom: Sequence[int], rows: Array, count: int) -> Derived:
    column = Column(derived_name(attributes, top, bottom))
    values, share = quotient(rows, top, bottom), top in bottom
    if share:
        values = values.round(3)
    elif (values > 0).any():  # a term that stands for "none found" gives ratios of any size
        middle = np.median(values[values > 0])
        values = values.clip(middle / RATIO_REACH, middle * RATIO_REACH)
    return Derived(attribute_for(column, values, count, log=not share), top, tuple(bottom))


def offers(attributes: Sequence[Attribute], rows: Array, count: int) -> list[Derived]:
    """The ratios and shares within each small family of amounts: inputs on a log scale that have one unit."""
    families: dict[str, list[int]] = {}
    for at, attribute in enumerate(attributes):
        if attribute.scale == "log":
            families.setdefault(attribute.unit, []).append(at)
    wanted: list[tuple[int, Sequence[int]]] = []
    for family in (each for each in families.values() if len(each) <= MOST_RELATED):
        wanted += [(top, (bottom,)) for bottom, top in combinations(family, 2)]
        wanted += [(top, family) for top in family if len(family) > 2]
    taken = {attribute.name for attribute in attributes}
    return [derive(attributes, *each, rows, count) for each in wanted if derived_name(attributes, *each) not in taken]
