"""Which events to list or count. The inbox, the trends and the API all choose them here, so their counts agree."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from gridwhy.analysis.trace import Severity
from gridwhy.analysis.verdicts import FAULT_TYPES, NO_FAULT, OTHER, UNKNOWN, UNTYPED
from gridwhy.workspace.store.searching import searchable, words
from gridwhy.workspace.trends.periods import Period, believable

SERIOUS = Severity.FAILED_VT  # from here up, something is still wrong
NO_CAUSE = "-"  # chooses the events whose cause is not known
STATES = {
    "review": "reviewed = 0 AND doubtful",
    "accepted": "reviewed = 0 AND NOT doubtful",
    "reviewed": "reviewed = 1",
    "open": "reviewed = 0",
}
REVIEWS = {"confirmed": "reviewed AND corrected = ''", "overridden": "corrected != ''", "none": "NOT reviewed"}
STATUSES = {"accepted": "NOT doubtful", "review": "doubtful"}
TYPES: dict[str, tuple[str, ...]] = {
    "any": (*FAULT_TYPES, UNTYPED),
    "phase-earth": ("AG", "BG", "CG"),
    "phase-phase": ("AB", "BC", "CA"),
    "two-phase-earth": ("ABG", "BCG", "CAG"),
    "unclear": (UNKNOWN, OTHER),
} | {kind: (kind,) for kind in (*FAULT_TYPES, UNTYPED, NO_FAULT, UNKNOWN, OTHER)}


@dataclass(frozen=True)
class Choice:
    """What is left empty doesn't narrow it. Types, causes and feeders are as reviews have corrected them."""

    text: str = ""  # every word is in its records' names or sentences, its verdict or its cause
    state: str = ""  # one of STATES
    status: str = ""  # one of STATUSES: what gridwhy made of it, reviewed or not
    review: str = ""  # one of REVIEWS
    period: Period = field(default_factory=Period)
    undated: bool = False  # only those whose clock can't be believed
    fault: str = ""  # one of TYPES
    cause: str = ""
    station: str = ""
    feeder: str = ""
    place: str = ""  # the faults on one feeder, by its key
    breaker: str = ""  # the faults that one feeder's breaker was timed on
    serious: bool | None = None
    run: str = ""  # the events of one recurring fault
    recurring: bool = False  # only the recurring faults
    each: bool = False  # a recurring fault's events one by one, in place of it

    @property
    def rows(self) -> str:
        """The SQL that takes either the recurring faults or their events. Only the events have a type."""
        return "fault != ''" if self.each else "run = ''"

    def tests(self, causes: Iterable[str]) -> tuple[list[str], dict[str, Any]]:
        """The SQL that narrows those, with its values. `causes` are the names that a search may find."""
        named = {
            "fault": f"fault IN ({', '.join(map(repr, TYPES.get(self.fault, ())))})",
            "cause": "cause = :cause",
            "station": "station = :station COLLATE NOCASE",
            "feeder": "feeder = :feeder COLLATE NOCASE",
            "place": "place = :place",
            "breaker": "id IN (SELECT event FROM operations WHERE demo = :demo AND place = :breaker)",
            "run": "run = :run",
            "recurring": "fault = ''",
            "undated": "(moment IS NULL OR moment < :earliest OR moment >= :latest)",
        }
        tests = [test for name, test in named.items() if getattr(self, name)]
        for options, chosen in ((STATES, self.state), (STATUSES, self.status), (REVIEWS, self.review)):
            tests += [options[chosen]] if chosen else []
        tests += ["moment >= :start AND moment < :end"] * self.period.bounded
        tests += [] if self.serious is None else [f"severity {'>=' if self.serious else '<'} {SERIOUS:d}"]
        values = {name: getattr(self, name) for name in named} | {"cause": "" if self.cause == NO_CAUSE else self.cause}
        values |= dict(zip(("start", "end", "earliest", "latest"), (*self.period.moments, *believable()), strict=True))
        for at, word in enumerate(words(self.text)):
            named_so = [cause for cause in causes if word in searchable(cause)]
            values |= {f"word{at}": word, f"causes{at}": json.dumps(named_so)}
            caused = f"cause IN (SELECT value FROM json_each(:causes{at}))"
            by_cause = f" OR {caused} OR fault = '' AND id IN (SELECT run FROM events WHERE {caused})"
            tests.append(f"(instr(search, :word{at}){by_cause * bool(named_so)})")
        return tests, values


EVERY_EVENT = Choice()
