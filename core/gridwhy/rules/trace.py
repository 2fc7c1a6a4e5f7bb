"""Every step from one input to its score."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Match:
    """Where one input lies between two neighbouring reference values."""

    value: float
    lower: int  # the index of the reference value below it
    upper_share: float  # its match to the next one; the lower one has the rest
    clamped: bool  # whether it lies outside the reference values, and was read as the nearest


@dataclass(frozen=True)
class FiredRule:
    index: int
    weight: float  # its share of the activation
    beliefs: tuple[float, ...]
    score_without: float | None  # None when no other rule fires
    beliefs_without: tuple[float, ...] | None


@dataclass(frozen=True, repr=False)
class Trace:
    matches: tuple[Match, ...]
    rules: tuple[FiredRule, ...]  # the strongest first
    beliefs: tuple[float, ...]
    unassigned: float  # belief that incomplete rules give to no grade
    interval: tuple[float, float]  # the score if all of that went to the lowest grade, or to the highest
    score: float

    def __repr__(self) -> str:
        return f"<Trace: score {self.score:.4g} from {len(self.rules)} fired rules>"

    def to_frame(self) -> Any:
        """A pandas frame of the fired rules. It joins the frame of the rule base by its index."""
        import pandas as pd

        rows = [(fired.weight, fired.score_without) for fired in self.rules]
        names = [f"R{fired.index + 1}" for fired in self.rules]
        return pd.DataFrame(rows, index=names, columns=["activation", "score without it"])
