"""A paper's claim, the study that tests it, and what the measurements say of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.fusion import Fusion

Verdict: TypeAlias = Literal["reproduces", "partly reproduces", "does not reproduce", "inconclusive", "can't be tested"]

Study: TypeAlias = Callable[[int], dict[str, Any]]
"""A module-level function of a seed. It returns its measurements by name: numbers, or nested lists of numbers."""

Samples: TypeAlias = Mapping[str, Array]
"""One study's measurements, each stacked over the seeds on a first axis."""


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds and its 95% Student interval, cut to what is possible. One seed gives no interval."""

    mean: float
    low: float | None
    high: float | None
    seeds: tuple[float, ...]

    def text(self, digits: int = 1, unit: str = "") -> str:
        mean = f"{self.mean:.{digits}f}{'' if unit in ('', '%') else ' '}{unit}"
        return mean if self.low == self.high else f"{mean} ({self.low:.{digits}f} to {self.high:.{digits}f})"


PERCENT = (0.0, 100.0)
AMOUNT = (0.0, np.inf)  # a time, a count or an error
POINTS = (-100.0, 100.0)  # a difference of two percentages


def estimate(values: Array | Sequence[float], possible: tuple[float, float] = (-np.inf, np.inf)) -> Estimate:
    from scipy.special import stdtrit

    seeds = tuple(float(value) for value in values)
    mean = float(np.mean(seeds))
    if len(seeds) < 2:
        return Estimate(mean, None, None, seeds)
    half = float(stdtrit(len(seeds) - 1, 0.975) * np.std(seeds, ddof=1) / np.sqrt(len(seeds)))
    return Estimate(mean, max(mean - half, possible[0]), min(mean + half, possible[1]), seeds)


def percent(samples: Samples, key: str) -> str:
    return estimate(samples[key], PERCENT).text(1, "%")


def above(values: Array, bar: Array | float = 0.0) -> Verdict:
    """Judge "values exceed bar", paired by seed: by whether the whole interval of the difference is above or below."""
    gap = estimate(values - bar)
    if gap.low is None or gap.high is None:
        return "inconclusive"
    return "reproduces" if gap.low > 0 else "does not reproduce" if gap.high <= 0 else "inconclusive"


def overall(*verdicts: Verdict) -> Verdict:
    """The verdict on a claim that has several parts."""
    if len(set(verdicts)) == 1:
        return verdicts[0]
    return "partly reproduces" if "reproduces" in verdicts else "does not reproduce"


@dataclass(frozen=True)
class Measure:
    """One of a study's numbers, as it is shown. Measures that share a unit share a chart."""

    key: str
    label: str
    unit: str = "%"  # a study gives percentages as 0 to 100
    paper: float | None = None  # the paper's own figure, where it prints one
    digits: int = 1

    def estimated(self, samples: Samples) -> Estimate:
        return estimate(samples[self.key], PERCENT if self.unit == "%" else AMOUNT)


@dataclass(frozen=True)
class Surface:
    """A measurement over two settings, drawn as a heat map."""

    title: str
    x_title: str
    x: tuple[float, ...]
    y_title: str
    y: tuple[float, ...]
    values: Array  # (y, x)
    unit: str
    marks: dict[str, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    """One fusion that shows the point."""

    title: str
    fusion: Fusion


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    sentence: str  # what we found, plainly, with its figures
    exhibits: tuple[Surface | Example, ...] = ()


@dataclass(frozen=True)
class Claim:
    key: str  # short and unique; it goes in addresses
    title: str
    says: str  # the claim in our words, with the paper's figure
    where: str  # its place in the paper: "Table 3"
    judge: Callable[[Samples], Judgement]
    study: Study | None = None  # claims may share a study, which then runs once for each seed
    measures: tuple[Measure, ...] = ()
    assumptions: tuple[str, ...] = ()


def untestable(key: str, title: str, says: str, where: str, why: str) -> Claim:
    return Claim(key, title, says, where, judge=lambda _: Judgement("can't be tested", why))


@dataclass(frozen=True)
class Paper:
    key: str
    title: str
    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class Finding:
    claim: Claim
    judgement: Judgement
    estimates: tuple[Estimate, ...]  # one for each of the claim's measures


def examine(claim: Claim, runs: Sequence[Mapping[str, Any]]) -> Finding:
    """Judge a claim by its study's measurements, one mapping for each seed."""
    samples = {key: np.array([run[key] for run in runs], dtype=float) for key in (runs[0] if runs else ())}
    return Finding(claim, claim.judge(samples), tuple(measure.estimated(samples) for measure in claim.measures))
