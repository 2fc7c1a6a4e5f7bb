"""An input of a rule base, with the reference values that its rules stand on."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gridwhy.arrays import Array
from gridwhy.errors import GridwhyError
from gridwhy.files.cells import fold
from gridwhy.rules.written import Span

LARGEST = 1e100  # of a reference value or a utility, so that products of them stay finite
LEAST_WEIGHT, MOST_WEIGHT = 1e-9, 1e9  # of an attribute or a rule

Scale: TypeAlias = Literal["linear", "log", "category"]


@dataclass(frozen=True)
class Attribute:
    name: str
    references: tuple[float, ...]
    labels: tuple[str, ...] = ()  # a name for each reference value, or none
    unit: str = ""
    weight: float = 1.0
    scale: Scale = "linear"  # categories are the labels, and their reference values count from 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "references", tuple(map(float, self.references)))
        if not self.name.strip():
            raise GridwhyError("An attribute has no name. Give it one.")
        if len(self.references) < 2:
            raise GridwhyError(f"{self.name}: an attribute needs two or more reference values. Add one, or drop it.")
        if not (np.abs(self.references) < LARGEST).all() or (np.diff(self.references) <= 0).any():
            raise GridwhyError(f"{self.name}: reference values must be finite and rise strictly. Put them in order.")
        if self.labels and len(self.labels) != len(self.references):
            raise GridwhyError(f"{self.name}: {len(self.labels)} names for {len(self.references)} reference values.")
        if not LEAST_WEIGHT <= self.weight <= MOST_WEIGHT:
            raise GridwhyError(f"{self.name}: the attribute weight is {self.weight:g}. Give a weight above 0.")
        if self.scale == "log" and self.references[0] <= 0:
            raise GridwhyError(f"{self.name}: on a log scale, reference values must be above 0.")
        if self.scale == "category":
            distinct = {fold(label) for label in self.labels} - {""}
            if self.references != tuple(range(len(distinct))):
                raise GridwhyError(f"{self.name}: each category needs a name of its own.")

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def place(self, values: ArrayLike) -> Array:
        """Values on a scale of one step for each reference value, held at the ends as the rules read them."""
        values, steps = np.asarray(values, dtype=float), range(len(self.references))
        if self.scale == "category":
            return np.where(np.isin(values, steps), values, np.nan)
        if self.scale == "log":
            return np.interp(np.log(np.maximum(values, self.references[0])), np.log(self.references), steps)
        return np.interp(values, self.references, steps)

    def value_at(self, places: Array) -> Array:
        steps = range(len(self.references))
        if self.scale == "log":
            return np.exp(np.interp(places, steps, np.log(self.references)))
        return np.interp(np.round(places) if self.scale == "category" else places, steps, self.references)

    def quantity(self, value: float) -> str:
        if self.scale == "category":
            return self.labels[int(value)] if value in self.references else "another category"
        return f"{float(f'{value:.4g}'):.7g} {self.unit}".rstrip()

    def label(self, index: int) -> str:
        """The reference value's name, or else the value, in enough digits to tell it from its neighbours."""
        if self.labels and self.labels[index]:
            return self.labels[index]
        value, near = self.references[index], self.references[max(index - 1, 0) : index + 2]
        digits = next((n for n in range(4, 17) if len({f"{each:.{n}g}" for each in near}) == len(near)), 17)
        return f"{float(f'{value:.{digits}g}'):.{max(digits, 7)}g} {self.unit}".rstrip()

    def within(self, span: Span) -> str:
        """A run of its reference values in words; empty for any value."""
        below, above = span.first < 0, span.last >= len(self.references)
        if below and above:
            return ""
        if below:
            return f"under {self.label(span.last + 1)}" if span.strict else f"{self.label(span.last)} or less"
        if above:
            return f"over {self.label(span.first - 1)}" if span.strict else f"{self.label(span.first)} or more"
        return " to ".join(map(self.label, sorted({span.first, span.last})))
