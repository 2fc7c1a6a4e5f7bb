"""The inbox's choice of events as an address has it, and in words. A mark on a trend opens the inbox this way."""

from datetime import date
from typing import Any

from dash import html

from gridwhy.analysis.verdicts import FAULT_TYPES
from gridwhy.analysis.wording import type_words
from gridwhy.errors import GridwhyError
from gridwhy.workspace.inbox.choice import NO_CAUSE, REVIEWS, STATES, STATUSES, TYPES, Choice
from gridwhy.workspace.trends.counts import Trends
from gridwhy.workspace.trends.periods import Period
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import badge, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import View

TYPE_WORDS = {
    "any": "faults",
    "phase-earth": "one phase to earth",
    "phase-phase": "phase to phase",
    "two-phase-earth": "two phases to earth",
    "untyped": "fault, phases not known",
    "none": "no fault",
    "unknown": "can't tell",
    "other": "in a reviewer's own words",
    "unclear": "not known whether a fault",
} | {kind: "three-phase" if kind == "ABC" else type_words(kind) for kind in FAULT_TYPES}
_NAMED = ("fault", "cause", "place", "breaker", "status", "review")
_FLAGS = ("undated", "recurring", "each")
NARROWING = dict.fromkeys((*_NAMED, *_FLAGS, "serious", "from", "to"))
"""The URL change that takes them all off."""


def typed_day(query: Query, name: str) -> date | None:
    text = query.text(name)
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise GridwhyError(f"{name.capitalize()}: {text[:40]!r} is not a date. Write it as YYYY-MM-DD.") from None


def typed_period(query: Query) -> Period:
    return Period(typed_day(query, "from"), typed_day(query, "to"))


def chosen(view: View) -> Choice:
    """A recurring fault has no one type or time, so to choose by those lists its events one by one."""
    period, undated = typed_period(view), view.flag("undated")
    state = view.choice("show", ("", "all", *STATES))
    return Choice(
        text=view.text("search"),
        state=state if state in STATES else "",
        status=view.choice("status", ("", *STATUSES)),
        review=view.choice("review", ("", *REVIEWS)),
        period=period,
        undated=undated,
        fault=view.choice("fault", ("", *TYPES)),
        cause=view.text("cause"),
        place=view.text("place"),
        breaker=view.text("breaker"),
        serious=view.flag("serious") if view.text("serious") else None,
        recurring=view.flag("recurring"),
        each=view.flag("each") or period.bounded or undated or any(map(view.text, _NAMED)),
    )


def parameters(choice: Choice) -> dict[str, Any]:
    """Those of the inbox's address that list exactly these events."""
    named = {name: getattr(choice, name) for name in _NAMED} | {name: int(getattr(choice, name)) for name in _FLAGS}
    named |= {"show": choice.state, "search": choice.text, **choice.period.query}
    serious = {} if choice.serious is None else {"serious": int(choice.serious)}
    return {name: value for name, value in named.items() if value} | serious


def narrowed_to(view: View, choice: Choice) -> Any:
    """What leaves events out of the list, besides its own controls."""
    name_of = Trends(view.workspace, choice.period).name_of
    said = [
        choice.period.bounded and choice.period.words,
        choice.undated and "with no clock that can be believed",
        choice.fault and TYPE_WORDS[choice.fault],
        choice.cause and f"cause: {'not known' if choice.cause == NO_CAUSE else choice.cause}",
        choice.place and f"faults on {name_of(choice.place)}",
        choice.breaker and f"cleared by the breaker of {name_of(choice.breaker)}",
        choice.serious is not None and ("serious" if choice.serious else "not serious"),
        choice.recurring and "recurring faults",
        choice.status and {"accepted": "gridwhy was confident", "review": "gridwhy was in doubt"}[choice.status],
        choice.review and ("not reviewed" if choice.review == "none" else f"{choice.review} by a person"),
        choice.state == "open" and "not yet reviewed",
    ]
    marks = [badge(words) for words in said if words] or [badge("each event by itself")] * choice.each
    whole = link("Show all events", None, NARROWING, show=None, page=None, look="small")
    return row(html.Strong("Only:"), *marks, whole) if marks else None
