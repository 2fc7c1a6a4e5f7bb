"""Early warning: brief faults that keep coming back on one feeder and phase, as from a tree or a failing joint."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from statistics import median
from typing import Generic

from gridwhy.analysis.events import Id
from gridwhy.analysis.events_links import phases
from gridwhy.analysis.register import bay_key
from gridwhy.analysis.signature import BRIEF, Signature
from gridwhy.files.cells import fold
from gridwhy.words import capital, counted

DAY = 86_400.0
FORGOTTEN = 60 * DAY  # after so long a silence, a fault begins a new run
FEWEST = 2  # faults that make a run
WARNING = 3  # faults
BURSTS = ((3, 3600.0), (5, DAY))  # so many faults within so long are urgent
CHANGE = 1.5  # the later half of a run must differ from the earlier by this factor to show a trend


class Level(IntEnum):
    WATCH = 1
    WARNING = 2
    URGENT = 3
    FAILED = 4  # a lasting fault has followed, on the same feeder and phase

    @property
    def words(self) -> str:
        return ("watch", "warning", "urgent", "has failed")[self - 1]


_ADVICE = {
    Level.WATCH: "Keep an eye on this feeder. One more fault makes it a warning.",
    Level.WARNING: "Plan a patrol: look for a tree, a cracked insulator or a failing joint on this phase.",
    Level.URGENT: "Patrol the feeder without delay, for a tree, a cracked insulator or a failing joint: such faults "
    "often end in a lasting one.",
    Level.FAILED: "Check that the lasting fault was dealt with, and that the repair found what caused the brief ones.",
}


@dataclass(frozen=True)
class Occurrence(Generic[Id]):
    record: Id  # the event's record that tells most
    event: Id
    moment: float  # seconds since 1970, on its device's clock
    nature: str
    strikes: int
    peak: float | None  # amperes
    device: str


@dataclass(frozen=True)
class Recurrence(Generic[Id]):
    station: str
    bay: str
    phases: str  # empty if no record tells
    occurrences: tuple[Occurrence[Id], ...]  # in time order
    failure: Occurrence[Id] | None = None  # the lasting fault that ended the run

    @property
    def id(self) -> Id:
        """Its first event's, so it stays the same as the run grows."""
        return self.occurrences[0].event

    @property
    def events(self) -> tuple[Id, ...]:
        return tuple(each.event for each in self.occurrences)

    @property
    def signs(self) -> tuple[str, ...]:
        """How it is getting worse."""
        last, first = self.occurrences[-1], self.occurrences[0]
        peaks = [each.peak for each in self.occurrences if each.peak and each.device == last.device]
        signs = {
            "they are coming more often": _growth(self._gaps) < 1 / CHANGE,
            "their current is growing": _growth(peaks) > CHANGE,
            "the last one struck again and again": (first.nature, last.nature) == BRIEF,
        }
        return tuple(sign for sign, shown in signs.items() if shown)

    @property
    def trend(self) -> str:
        """Worsening, steady or easing; empty while there are too few to say."""
        if self.signs:
            return "worsening"
        if len(self.occurrences) < WARNING:
            return ""
        return "easing" if _growth(self._gaps) > CHANGE and not self._bursting else "steady"

    @property
    def level(self) -> Level:
        if self.failure:
            return Level.FAILED
        if self._bursting or (len(self.occurrences) > WARNING and self.signs):
            return Level.URGENT
        return Level.WARNING if len(self.occurrences) >= WARNING or self.signs else Level.WATCH

    @property
    def sentence(self) -> str:
        place = " at ".join(filter(None, (self.bay, self.station))) or "this feeder"
        where = f"phase{'s' * (len(self.phases) > 1)} {' and '.join(self.phases)} of {place}" if self.phases else place
        span = _span(self.occurrences[-1].moment - self.occurrences[0].moment)
        sentences = [f"{len(self.occurrences)} brief faults on {where} in {span}."]
        if self.signs:
            sentences.append(f"{capital('; '.join(self.signs))}.")
        elif self.trend == "easing":
            sentences.append("They are coming less often.")
        if self.failure:
            sentences.append(
                f"A lasting fault followed {_span(self.failure.moment - self.occurrences[-1].moment)} later."
            )
        return " ".join(sentences)

    @property
    def advice(self) -> str:
        return _ADVICE[self.level]

    @property
    def _bursting(self) -> bool:
        """Whether its last faults came close together."""
        own = self.occurrences
        return any(len(own) >= count and own[-1].moment - own[-count].moment <= span for count, span in BURSTS)

    @property
    def _gaps(self) -> list[float]:
        return [late.moment - early.moment for early, late in pairwise(self.occurrences)]


def _growth(values: list[float]) -> float:
    """The later half over the earlier, by their medians."""
    half = len(values) // 2
    return median(values[-half:]) / max(median(values[:half]), 1e-9) if half else 1.0


def _span(seconds: float) -> str:
    size, unit = next(
        (each for each in ((DAY, "day"), (3600, "hour"), (60, "minute")) if seconds >= 2 * each[0]), (1, "second")
    )
    return counted(max(round(seconds / size), 1), unit)


def recurrences(signatures: Mapping[Id, Signature], events: Mapping[Id, Id] | None = None) -> list[Recurrence[Id]]:
    """The runs, worst first. `events` is what `events.group` gives: a fault that several devices saw counts once."""
    feeders: dict[tuple[str, str, bool], dict[Id, Id]] = defaultdict(dict)
    for key in sorted(signatures, key=lambda key: (not signatures[key].accepted, key)):
        each = signatures[key]
        if each.fault != "none" and each.direction != "reverse" and each.moment is not None:
            bay = "bus" if each.direction == "bus" else bay_key(each.bay) or each.device
            feeders[fold(each.station) or each.device, bay, each.simulated].setdefault(
                (events or {}).get(key, key), key
            )
    found, counted_once = [], set()
    for _, records in sorted(feeders.items(), key=lambda item: (-len(item[1]), item[0])):
        if sum(signatures[key].nature in BRIEF for key in records.values()) >= FEWEST:
            own = {event: key for event, key in records.items() if event not in counted_once}
            runs = _runs(own, signatures)
            counted_once |= {event for run in runs for event in run.events}
            found += runs
    return sorted(found, key=lambda run: (-run.level, -run.occurrences[-1].moment, run.id))


def _runs(records: dict[Id, Id], signatures: Mapping[Id, Signature]) -> list[Recurrence[Id]]:
    """One feeder's. A brief fault whose phase is not known goes with the others, if those are all on one phase."""
    named = Counter(phases(signatures[key]) for key in records.values() if signatures[key].nature in BRIEF)
    usual = next(iter(named.keys() - {""})) if len(named.keys() - {""}) == 1 else ""
    current: dict[str, list[Occurrence[Id]]] = defaultdict(list)
    runs = []

    def close(phase: str, failure: Occurrence[Id] | None = None) -> None:
        if len(run := current.pop(phase)) >= FEWEST:
            first = signatures[run[0].record]
            runs.append(
                Recurrence(
                    first.station, "the bus" if first.direction == "bus" else first.bay, phase, tuple(run), failure
                )
            )

    for moment, event, key in sorted((signatures[key].moment or 0.0, event, key) for event, key in records.items()):
        each = signatures[key]
        occurrence = Occurrence(key, event, moment, each.nature or "", max(each.strikes, 1), each.peak, each.device)
        for phase in [phase for phase, run in current.items() if moment - run[-1].moment > FORGOTTEN]:
            close(phase)
        if each.nature in BRIEF:
            current[phases(each) or usual].append(occurrence)
        elif each.nature in ("standing", "cleared"):
            for phase in [phase for phase in current if set(phase) & set(phases(each))]:
                close(phase, occurrence)
    for phase in list(current):
        close(phase)
    return runs
