"""What happened in one record, with the whole trace."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gridwhy.analysis.distance import Location
from gridwhy.analysis.header import RelayReport
from gridwhy.analysis.register import Line
from gridwhy.analysis.trace import Answer, Fault, Moment, Severity
from gridwhy.errors import GridwhyError
from gridwhy.outcome import Outcome
from gridwhy.records.bays import Bay, Bays
from gridwhy.records.recording import Recording

REVISION = 2  # raised whenever the same record could get another verdict


@dataclass(frozen=True, eq=False)
class Analysis:
    """Times are in seconds from the first sample. What the record can't tell is None."""

    recording: Recording
    outcome: Outcome
    bays: Bays  # the waveforms as they were analysed, with the wiring checks
    subject: Bay  # the faulted bay, or else the one that saw the most
    severity: Severity = Severity.NOTHING
    answers: dict[str, Answer] = field(default_factory=dict)  # by question, as asked; of the first fault
    faults: tuple[Fault, ...] = ()  # in time order
    moments: tuple[Moment, ...] = ()  # the sequence of events
    cause: str | None = None  # what it was, if no fault
    earthing: str | None = None
    bay: str | None = None  # the name of the bay that the figures are of: the faulted one, or the only one
    faulted_channels: tuple[str, ...] = ()
    pickup: float | None = None
    trip: float | None = None
    opened: float | None = None  # by the breaker's auxiliary contact
    reclosed: float | None = None
    reclose: str | None = None  # none, successful or failed
    limits: tuple[str, ...] = ()  # what this record can't tell, and why, as sentences
    line: Line | None = None  # the register's row for that bay
    location: Location = field(default_factory=Location)
    alone: "Analysis | None" = field(default=None, repr=False)  # by this end alone, where both ends have located it
    relay: RelayReport | None = None  # the relay's own type and distance, from the record's header
    remedy: str = ""  # what to do if the verdict is right
    trust: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # the what-if's changes, by question
    again: Callable[[Mapping[str, Mapping[str, float]]], "Analysis"] | None = field(default=None, repr=False)

    @property
    def fault(self) -> Fault | None:
        """The first one."""
        return self.faults[0] if self.faults else None

    def with_reliabilities(self, question: str, changes: Mapping[str, float]) -> "Analysis":
        """The analysis if some of one question's sources or witnesses were trusted differently. 0 switches one off."""
        if question not in self.answers or self.again is None:
            raise GridwhyError(f"{question!r} was not asked of this record. Choose from {', '.join(self.answers)}.")
        names = dict.fromkeys((*self.answers[question].witnesses, *self.answers[question].fusion.sources))
        if unknown := sorted(set(changes) - set(names)):
            raise GridwhyError(f"There is no witness or source {unknown[0]!r}. Choose from {', '.join(names)}.")
        return self.again({**self.trust, question: {**self.trust.get(question, {}), **changes}})

    def summary(self) -> dict[str, Any]:
        """The flat fields of `gridwhy lines analyse --json`."""
        fault = self.fault or Fault("none" if self.cause else None, None, nature=self.cause)
        return {
            "fault": fault.type,
            "feeder": fault.bay,
            "faulted_channels": list(self.faulted_channels) or None,
            "direction": fault.direction,
            "onset_ms": _milliseconds(fault.onset),
            "cleared_ms": _milliseconds(fault.cleared),
            "current_a": None if fault.current is None else float(f"{fault.current:.4g}"),
            "nature": fault.nature,
            "pickup_ms": _milliseconds(self.pickup),
            "trip_ms": _milliseconds(self.trip),
            "reclose": self.reclose,
            "distance_km": self.location.km,
            "distance_range_km": self.location.range_km and list(self.location.range_km),
            "sentence": self.outcome.sentence,
            "advice": self.outcome.advice,
            "status": self.outcome.status,
            "reasons": list(self.outcome.reasons),
        }


def _milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(1000 * seconds, 1)
