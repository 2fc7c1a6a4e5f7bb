"""The parts of an analysis: what each criterion read, each question's answer, the faults and the sequence of events.

Times are in seconds from the record's first sample. Currents and voltages are primary RMS values.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeAlias

from gridwhy.arrays import Array
from gridwhy.evidence.fusion import Fusion
from gridwhy.rules.model import RuleModel


@dataclass(frozen=True, eq=False)
class Reading:
    """What one criterion measured, and what its rules made of it. `model.explain(values)` gives the fired rules."""

    criterion: str  # its id in the catalogue
    model: RuleModel
    subject: str = ""  # the bay that was measured, where each bay is
    values: tuple[float, ...] = ()  # one for each attribute of the rules; NaN for one that the record lacks
    beliefs: tuple[float, ...] = ()  # one for each grade; what they leave of 1 is ignorance
    meanings: tuple[str, ...] = ()  # what each grade says of this record: "one phase" may mean "B"
    silence: str = ""  # why it can't apply, as a sentence; it then has no values


@dataclass(frozen=True, eq=False)
class Answer:
    question: str  # its id
    readings: tuple[Reading, ...]
    witnesses: dict[str, tuple[str, ...]]  # each source of the fusion, with the ids of its criteria
    fusion: Fusion
    label: str | None  # the likeliest class; None if the record can't tell
    doubt: str = ""  # why a person should check it


@dataclass(frozen=True, eq=False)
class Phasors:
    """One bay's fundamentals, as complex RMS values of phases A, B and C. None where the record has none."""

    times: Array  # (windows,): where each settled cycle of the fault ends
    voltages: Array | None  # (windows, 3), to earth
    currents: Array | None  # (windows, 3), into the line
    voltages_before: Array | None  # (3,), on the same time axis; None also if the record begins faulted
    currents_before: Array | None
    rotation: str = "ABC"  # or "ACB": the phases keep the record's own names


@dataclass(frozen=True, eq=False)
class Fault:
    type: str | None  # AG, BC, CAG, ABC and so on; None if the phases can't be told
    onset: float | None  # None if it stands at the first sample
    cleared: float | None = None  # the fault current's last zero
    current: float | None = None  # the largest phase's, in a settled cycle
    nature: str | None = None  # standing, cleared, self-clearing or intermittent
    bay: str | None = None  # the faulted one, or "bus"; None in a record of one bay
    direction: str | None = None
    strikes: tuple[float, ...] = ()  # when each strike of a brief or intermittent fault began
    evolved: tuple[tuple[float, str], ...] = ()  # when it became another type, and which
    phasors: Phasors | None = None  # None if it lasted less than a cycle
    short_circuit: bool = True  # False for an earth fault that draws only the network's charging or coil current
    on_reclose: bool = False  # the breaker closed on to it
    peak: float | None = None  # the highest instantaneous current in its first cycle
    earth_current: float | None = None  # the bay's 3I0, where the neutral shifts
    shift: float | None = None  # the rise in U0 over the phase voltage, where the neutral shifts
    dip: float | None = None  # the deepest fall in voltage, as a share, in a short circuit


Kind: TypeAlias = Literal[
    "onset", "strike", "evolved", "pickup", "trip", "open", "cleared", "reclose", "close", "disturbance"
]


@dataclass(frozen=True)
class Moment:
    """One line of the sequence of events."""

    time: float
    kind: Kind
    text: str  # "Pole B interrupts"
    channel: str = ""  # the status channel that says so; empty if it was read from the waveforms


class Severity(IntEnum):
    """How soon a person should look. The inbox lists the highest first."""

    NOTHING = 0
    DISTURBANCE = 1
    FAULT_ELSEWHERE = 2
    CLEARED = 3
    SELF_CLEARING = 4
    FAILED_VT = 5
    INTERMITTENT = 6
    SLOW_BREAKER = 7
    FAILED_RECLOSE = 8
    STANDING = 9

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ").replace("self ", "self-").replace("vt", "VT")
