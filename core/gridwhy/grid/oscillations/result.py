"""A sustained oscillation with its source, and a ring-down with its damping. Sizes are peak to peak."""

from dataclasses import dataclass
from typing import Any

from gridwhy.grid.oscillations.criteria import Swing
from gridwhy.grid.oscillations.episodes import Episode
from gridwhy.grid.oscillations.flows import Flow
from gridwhy.grid.oscillations.judging import Entry, Verdict, largest
from gridwhy.grid.runs import Run
from gridwhy.words import significant


@dataclass(frozen=True, eq=False)
class Oscillation:
    swing: Swing
    verdicts: tuple[Verdict, ...]  # whether it lasts, its source and, if that is a unit, its control
    control: str | None = None
    entry: Entry | None = None  # where it comes in, if no measured unit drives it
    others: tuple[str, ...] = ()  # units that feed it too
    harmonics: tuple[float, ...] = ()
    doubts: tuple[str, ...] = ()

    @property
    def hertz(self) -> float:
        return self.swing.episode.hertz

    @property
    def unit(self) -> Flow | None:
        return self.swing.source

    @property
    def source(self) -> str | None:
        """A unit's name, or else that of the bus where it enters the measured lines."""
        return self.unit.point if self.unit else (self.entry.bus or None) if self.entry else None

    @property
    def beyond(self) -> str | None:
        return (self.entry.line or None) if self.entry else None

    @property
    def largest(self) -> Flow:
        return largest(self.swing.flows)

    @property
    def size(self) -> float:
        return max(self.largest.swing, self.largest.reactive_swing or 0.0)

    def summary(self, run: Run) -> dict[str, Any]:
        return _when(run, self.swing.episode, self.largest) | {
            "end": None if self.swing.episode.end is None else round(self.swing.episode.end, 1),
            "source": self.source,
            "source_is": "unit" if self.unit else "bus" if self.source else None,
            "beyond": self.beyond,
            "control": self.control,
            "source_swing": None if self.unit is None else _swings(self.unit),
            "also_fed_by": list(self.others),
            "harmonics_hz": [round(hertz, 3) for hertz in self.harmonics],
        }


@dataclass(frozen=True, eq=False)
class RingDown:
    episode: Episode
    largest: Flow

    def summary(self, run: Run) -> dict[str, Any]:
        return _when(run, self.episode, self.largest) | {"damping_ratio": round(self.episode.damping, 4)}


def _when(run: Run, episode: Episode, most: Flow) -> dict[str, Any]:
    start = float(run.time[0]) if episode.start is None else episode.start
    return {
        "frequency_hz": round(episode.hertz, 3),
        "start": round(start, 1),
        "start_clock": run.clock(start) or None,
        "from_the_start": episode.start is None,
        "largest_swing": {"at": most.point} | _swings(most),
    }


def _swings(flow: Flow) -> dict[str, Any]:
    reactive = None if flow.reactive_swing is None else float(significant(flow.reactive_swing))
    return {"power": float(significant(flow.swing)), "reactive": reactive}
