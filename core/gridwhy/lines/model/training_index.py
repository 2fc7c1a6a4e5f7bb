"""What a model remembers of its training records: enough to judge what is familiar, and to show what is alike."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gridwhy.arrays import Array
from gridwhy.lines.checks import finite, require
from gridwhy.lines.features.examples import SKETCH_POINTS, Examples
from gridwhy.lines.sources.common import Scaler, fit_scaler, squared_distances

NEIGHBOURS = 3
FAMILIAR_PERCENTILE = 95
MOST_DEVIATIONS = 50.0  # far more than the sources allow: here one wild measure should count
DUPLICATE_DISTANCE = 0.1  # of the wave's own size
SAME_SKETCH = 1e-3  # of its peak
TRIFLE = 0.3  # the least spread of a measure that spans decades, as a share of its value; a tenth of it for others
BLOCK = 512  # records compared with all the others at a time


@dataclass(frozen=True, eq=False)
class TrainingIndex:
    names: tuple[str, ...]
    labels: Array  # class numbers
    groups: Array
    measures: Array  # records x measures, in engineering units
    physical: Array  # the same as the sources read them
    sketches: Array  # records x lanes x points
    scaler: Scaler
    distances: Array  # each record's mean distance to its nearest neighbours of other groups
    identities: tuple[str, ...] = ()  # of the records' contents; none in a model of format 1
    findings: tuple[str, ...] = ()  # what the record analysis found in each; none in a model of format 1
    noisy: Array | None = None  # `physical`, of each record's noisy copy

    def __post_init__(self) -> None:
        count = len(self.names)
        listed = finite(self.labels, count) and finite(self.groups, count) and finite(self.distances, count)
        measured = self.measures.shape == self.physical.shape == (count, self.scaler.width)
        sketched = self.sketches.ndim == 3 and self.sketches.shape[::2] == (count, SKETCH_POINTS)
        added = {len(self.identities), len(self.findings)} <= {0, count}
        added &= self.noisy is None or self.noisy.shape == self.physical.shape
        require(
            count and added and listed and measured and sketched,
            "list of training records",
        )

    @cached_property
    def scaled(self) -> Array:
        """Versions (as recorded, and noisy) x records x measures."""
        return self.scaler(np.array([one for one in (self.physical, self.noisy) if one is not None]), MOST_DEVIATIONS)

    @cached_property
    def limit(self) -> float:
        return max(float(np.percentile(self.distances, FAMILIAR_PERCENTILE)), 1e-9)

    def distances_to(self, physical: Array) -> Array:
        """From one record to each training record: the RMS difference, in standard deviations, of what it has."""
        known = ~np.isnan(physical)
        gaps = self.scaled - self.scaler(physical, MOST_DEVIATIONS)
        return np.sqrt(gaps**2 @ known / max(known.sum(), 1)).min(axis=0)

    def holds_sketch(self, sketch: Array) -> bool:
        """Whether a training record's thinned waves are these, but for rounding."""
        gaps = np.abs(self.sketches - sketch).max(axis=(1, 2))
        return bool(gaps.min() < SAME_SKETCH * np.abs(sketch).max())

    def novelty(self, physical: Array) -> float:
        """How far a record lies from its nearest training records. Above 1, it is farther than 95% of them lie."""
        return float(np.sort(self.distances_to(physical))[:NEIGHBOURS].mean() / self.limit)


def remember(examples: Examples, labels: Array, groups: Array) -> TrainingIndex:
    physical = examples.views["physical"]
    scaler = fit_scaler(physical, labels)
    # A measure that hardly varies in training must not make a trifling difference look strange.
    logarithmic = (np.nan_to_num(physical - examples.views["measures"]) != 0).any(axis=0)
    trifle = np.where(logarithmic, np.log10(1 + TRIFLE), TRIFLE / 10 * (np.abs(scaler.mean) + 1))
    scaler = replace(scaler, deviation=np.maximum(scaler.deviation, trifle))
    scaled = scaler(physical, MOST_DEVIATIONS)
    distances = []
    for rows in _blocks(len(scaled)):
        squares = np.where(groups[rows, None] == groups, np.inf, squared_distances(scaled[rows], scaled))
        count = min(NEIGHBOURS, len(scaled))
        nearest = np.sqrt(np.partition(squares, count - 1, axis=1)[:, :count] / scaled.shape[1])
        distances.append(np.ma.masked_invalid(nearest).mean(axis=1).filled(0.0))
    names, measures = tuple(examples.names.tolist()), examples.views["measures"]
    added = tuple(examples.identities.tolist()), tuple(examples.views["finding"][:, 0].tolist())
    return TrainingIndex(
        names,
        labels,
        groups,
        measures,
        physical,
        examples.sketches,
        scaler,
        np.concatenate(distances),
        *added,
        examples.noisy.get("physical"),
    )


def near_duplicates(examples: Examples) -> list[tuple[int, int]]:
    """Each record whose waves are all but those of an earlier record of another group, after that record."""
    waves = examples.sketches.reshape(*examples.sketches.shape[:2], -1, 2).mean(axis=3, dtype=float)
    pairs = []
    for rows in _blocks(len(waves)):
        alike = (examples.groups[rows, None] != examples.groups) & (rows[:, None] > np.arange(len(waves)))
        for lane in waves.transpose(1, 0, 2):
            alike &= squared_distances(lane[rows], lane) <= DUPLICATE_DISTANCE**2 * (lane**2).sum(axis=1)
        pairs += [(int(found.argmax()), int(row)) for row, found in zip(rows, alike, strict=True) if found.any()]
    return pairs


def joined_groups(groups: Array, pairs: list[tuple[int, int]]) -> Array:
    """The groups, with those of each pair of records made one."""
    groups = groups.copy()
    for first, second in pairs:
        groups[groups == groups[second]] = groups[first]
    return groups


def _blocks(count: int) -> Iterator[Array]:
    return (np.arange(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK))
