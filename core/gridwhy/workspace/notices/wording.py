"""What a notice says."""

import re
from dataclasses import replace
from urllib.parse import urlencode

from gridwhy.outcome import Outcome
from gridwhy.words import capital, counted
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Event, Events, clock
from gridwhy.workspace.inbox.wording import event_outcome, gravity_words, with_gravity
from gridwhy.workspace.notices.news import is_recent
from gridwhy.workspace.notices.outbox import Age, Notice
from gridwhy.workspace.store.decisions import StoredDecision

_LONGEST_PLACE, _LONGEST_TITLE = 80, 160
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def of_event(workspace: Workspace, event: Event, run: Event | None) -> Notice:
    lead, *others = Events(workspace).records(event)
    outcome, when = event_outcome(workspace, event), clock(event.moment)
    if event.corrected:
        said = f"This is a reviewer's verdict. gridwhy had found: {outcome.headline}."
        outcome = Outcome(event.corrected, said, (), {}, outcome.simulated)
    headline = outcome.as_it_stands(reviewed=event.reviewed)
    feeder = "" if headline.endswith(f" on {event.feeder}") else event.feeder
    place = ", ".join(filter(None, (event.station or lead.name, feeder)))
    outcome = replace(outcome, heading=with_gravity(headline, event.severity))
    facts = {
        "Early warning": Events(workspace).recurrence(run).sentence if run else "",
        "Severity": gravity_words(event),
        "Time": when and f"{when}, on the device's clock",
        "Record": lead.path + f", and {counted(len(others), 'other')}" * bool(others),
    }
    return _notice(place, outcome, facts, _record_page(lead.id), when)


def of_run(stored: StoredDecision) -> Notice:
    facts = {"Begins": stored.happened[:19], "Recording": stored.name}
    return _notice(stored.name, stored.outcome, facts, page_of(stored), stored.happened)


def of_correction(old: StoredDecision, new: StoredDecision, severity: int) -> Notice:
    facts = {"Why again": f"More of it has come, or it was corrected. It had read: {old.outcome.sentence}"}
    facts["File"] = new.name
    outcome = replace(new.outcome, heading=with_gravity(new.outcome.headline, severity))
    return _notice(f"Update on {new.station or new.name}", outcome, facts, page_of(new), new.happened)


def page_of(stored: StoredDecision) -> str:
    return _record_page(stored.input) if stored.kind == "analysis" else f"decisions/{stored.id}"


def _record_page(record_id: str) -> str:
    return f"lines?{urlencode({'record': record_id})}"


def _notice(place: str, outcome: Outcome, facts: dict[str, str], page: str, happened: str) -> Notice:
    marks = " (needs review)" * bool(outcome.reasons) + " (simulated)" * outcome.simulated
    title = _one_line(f"{place[:_LONGEST_PLACE]}: {capital(outcome.headline)}")[:_LONGEST_TITLE] + marks
    facts = {"Needs review": " ".join(outcome.reasons), "What to do": outcome.advice} | facts
    lines = [_one_line(f"{name}: {value}") for name, value in facts.items() if value]
    age = Age.RECENT if is_recent(happened) else Age.OLD if happened else Age.UNDATED
    return Notice(title, "\n".join([_one_line(outcome.sentence), "", *lines]), page, age)


def _one_line(text: str) -> str:
    """A station's name can't begin a header or a line of its own, nor be read as an encoded one."""
    return _UNPRINTABLE.sub(" ", text).replace("=?", "= ?").strip()
