"""Weighs what is new, and words one notice for each event that a destination has chosen and has not been told of."""

import json
import logging
import re
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

from gridwhy.errors import readable
from gridwhy.outcome import Outcome
from gridwhy.words import capital, counted
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Event, Events, clock
from gridwhy.workspace.inbox.grouping import RUN
from gridwhy.workspace.notices.destinations import Destination, Destinations
from gridwhy.workspace.notices.news import is_recent
from gridwhy.workspace.notices.outbox import Notice, Outbox

_AT_ONCE = 25  # in one transaction
_LONGEST_TITLE = 160
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class _Happening:
    inputs: Sequence[str]
    chosen_by: Callable[[Destination], bool]
    notice: Callable[[], Notice]


def weigh_news(workspace: Workspace) -> bool:
    """Put notices in the outbox, and note in the same transaction who is told. Returns whether there was any news."""
    database = workspace.database
    if not database.value("SELECT 1 FROM news WHERE pending LIMIT 1"):
        return False
    with database.transaction():
        destinations = Destinations(database).all()
        for identity, decision_id in database.rows(
            "SELECT input, decision FROM news WHERE pending LIMIT ?", (_AT_ONCE,)
        ):
            database.rows("UPDATE news SET pending = 0 WHERE input = ?", (identity,))
            try:
                one = _of_run(workspace, identity, decision_id) if decision_id else _of_record(workspace, identity)
                if one:
                    _tell(workspace, one, destinations)
            except Exception as error:  # one that is damaged must not hold up all the others
                if isinstance(error.__cause__, sqlite3.Error):  # a full disk: it is all tried again
                    raise
                logging.getLogger("gridwhy").warning("No notice could be worded of %s: %s", identity, readable(error))
    return True


def _tell(workspace: Workspace, happening: _Happening, destinations: Sequence[Destination]) -> None:
    database, inputs = workspace.database, (json.dumps(happening.inputs),)
    told = {row[0] for row in database.rows(f"SELECT destination FROM told WHERE input {_AMONG}", inputs)}
    audience = database.value(f"SELECT max(audience) FROM news WHERE input {_AMONG}", inputs)
    for destination in destinations:
        if destination.id not in told and destination.id <= audience and happening.chosen_by(destination):
            Outbox(database, destination).add(happening.notice())
            told.add(destination.id)
    for number in told:
        database.rows("INSERT OR IGNORE INTO told SELECT value, ? FROM json_each(?)", (number, *inputs))


def _of_record(workspace: Workspace, record_id: str) -> _Happening | None:
    """A fault that keeps coming back is as grave as its run."""
    query = "SELECT id FROM records WHERE event_id = (SELECT event_id FROM records WHERE id = ? AND event_id != '')"
    if not (members := [row[0] for row in workspace.database.rows(query, (record_id,))]):
        return None
    events = Events(workspace)
    event = events.get(record_id)
    run = events.get(RUN + record_id) if event.run else None
    severity = max(event.severity, run.severity if run else 0)
    return _Happening(members, lambda one: severity >= one.least, partial(_event_notice, workspace, event, run))


def _event_notice(workspace: Workspace, event: Event, run: Event | None) -> Notice:
    lead, *others = Events(workspace).records(event)
    outcome, when = workspace.decisions.get(lead.analysis or "").outcome, clock(event.moment)
    place = ", ".join(filter(None, (event.station or lead.name, event.feeder)))
    facts = {
        "Early warning": Events(workspace).recurrence(run).sentence if run else "",
        "Severity": event.gravity,
        "Time": when and f"{when}, on the device's clock",
        "Record": lead.path + f", and {counted(len(others), 'other')}" * bool(others),
    }
    return _notice(place, outcome, facts, f"lines?{urlencode({'record': lead.id})}", when)


def _of_run(workspace: Workspace, identity: str, decision_id: str) -> _Happening:
    def notice() -> Notice:
        stored = workspace.decisions.get(decision_id)
        when = workspace.database.value("SELECT happened FROM decisions WHERE id = ?", (decision_id,))
        facts = {"Begins": when[:19], "Recording": stored.name}
        return _notice(stored.name, stored.outcome, facts, f"decisions/{decision_id}", when)

    return _Happening([identity], lambda one: one.generators, notice)


def _notice(place: str, outcome: Outcome, facts: dict[str, str], page: str, happened: str) -> Notice:
    marks = " (needs review)" * bool(outcome.reasons) + " (simulated)" * outcome.simulated
    title = _one_line(f"{place[:80]}: {capital(outcome.verdict)}")[:_LONGEST_TITLE] + marks
    facts = {"Needs review": " ".join(outcome.reasons), "What to do": outcome.advice} | facts
    lines = [_one_line(f"{name}: {value}") for name, value in facts.items() if value]
    return Notice(title, "\n".join([_one_line(outcome.sentence), "", *lines]), page, not is_recent(happened))


def _one_line(text: str) -> str:
    """A station's name can't begin a header or a line of its own, nor be read as an encoded one."""
    return _UNPRINTABLE.sub(" ", text).replace("=?", "= ?").strip()
