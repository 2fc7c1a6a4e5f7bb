"""What the answers hold, as JSON Schema. The tests check real answers against these, field for field."""

from typing import Any

from gridwhy.analysis.verdicts import FAULT_TYPES, NO_FAULT
from gridwhy.errors import Code
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.people import Known
from gridwhy_dashboard.server.api.calls import Schema


def named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _is(kind: str, description: str, **rules: Any) -> Schema:
    """A kind that ends in "?" may be null."""
    return {"type": [kind[:-1], "null"] if kind[-1] == "?" else kind, "description": description, **rules}


def _list(items: Schema, description: str, kind: str = "array") -> Schema:
    return _is(kind, description, items=items)


def _holding(kind: str = "object", /, **fields: Schema) -> Schema:
    return _is(kind, "", properties=fields, required=list(fields))


def _page(item: str) -> Schema:
    gone = _holding(id=_TEXT, merged_into=_is("string?", "The event that now holds it; null if hidden or erased."))
    return _holding(
        items=_list(named(item), "The newest first."),
        next=_is("string?", "The next page's address on this server; null on the last page."),
        bookmark=_is("string", "Give it as `since` once you have read all the pages, to hear of all that is new."),
        removed=_list(gone, "With `since`, on the first page: what has left the list."),
    )


_TEXT = {"type": "string"}
_FAULT = _is("string?", "The fault's type; null if it can't be told.", enum=[*FAULT_TYPES, NO_FAULT, None])
_VERDICT = {
    "status": _is("string", "accepted: gridwhy is confident. A review doesn't change it.", enum=["accepted", "review"]),
    "reasons": _list(_TEXT, "Why it needs a review."),
    "sentence": _is("string", "gridwhy's own account, which a review doesn't change."),
    "advice": _is("string?", "What to do."),
    "simulated": _is("boolean", "Whether the input is simulated."),
    "decision_id": _is("string", "The decision that says so."),
    "review": named("Review"),
}
_FILE = _is("string", "The name that it came under.")
_RECURRING = _is("string?", "The id of the recurring fault that it is part of.")
_DISTANCE = _is("number?", "From the record's own terminal.")
_FOUND = {
    "file": _FILE,
    "fault": _FAULT,
    "feeder": _is("string?", "In a record of several bays, the faulted one, or bus."),
    "faulted_channels": _list(_TEXT, "That bay's current channels.", "array?"),
    "direction": _is("string?", "forward (into the line) or reverse."),
    "onset_ms": _is("number?", "From the first sample, like the other times."),
    "cleared_ms": _is("number?", "The fault current's last zero."),
    "current_a": _is("number?", "The largest phase's fundamental RMS, in primary amperes."),
    "nature": _is("string?", "standing, cleared, self-clearing or intermittent; for no fault, what it was."),
    "pickup_ms": _is("number?", "When the relay picked up."),
    "trip_ms": _is("number?", "When it tripped."),
    "reclose": _is("string?", "none, successful or failed."),
    "distance_km": _DISTANCE,
    "distance_range_km": _list({"type": "number"}, "The nearest and the furthest that it may be.", "array?"),
    **_VERDICT,
}
_ERROR = {"error": _is("string", "One line, with the remedy."), "code": _is("string", "Its kind.", enum=list(Code))}
_RUN = _holding(
    file=_FILE,
    verdict=_TEXT,
    oscillations=_list({"type": "object"}, "Sustained ones, the strongest first, as `grid oscillations` has them."),
    ringdowns=_list({"type": "object"}, "Those that decay."),
    how_sure=_is("string", "What the verdict rests on, and what it could have missed."),
    power_unit=_is("string?", "Of the swings and the alarms."),
    **_VERDICT,
)
_RUN["properties"]["alarms"] = _list({"type": "object"}, "Where a baseline judged the run, as `grid detect` has them.")

SCHEMAS: dict[str, Schema] = {
    "Events": _page("Event"),
    "Event": _holding(
        id=_is("string", "It may change when a record joins the event. The old one can still be fetched."),
        time=_is("string?", "On the device's own clock, with no zone; null if the record has none."),
        clock_believed=_is("boolean", "False for no clock, or one before 1990 or in the future."),
        station=_is("string?", "As the record names it."),
        feeder=_is("string?", "The bay that saw it best, or bus."),
        fault=_FAULT,
        cause=_is("string?", "Its label or confident class; or what it was, if no fault."),
        severity=_is("string", "In words, from steady to still standing."),
        serious=_is("boolean", "Whether something is still wrong."),
        verdict=_is("string", "In a few words. Like fault, feeder and cause, it follows a review that overrides it."),
        current_a=_is("number?", "The fault's current, in primary amperes."),
        duration_ms=_is("number?", "From the onset to the clearing."),
        distance_km=_DISTANCE,
        recurring=_RECURRING,
        demo=_is("boolean", "Whether it is one of the demo's."),
        updated=_is("string", "When gridwhy last changed it, in UTC."),
        records=_list(_holding(id=_TEXT, file=_FILE, decision_id=_TEXT), "Each with its own analysis."),
        **_VERDICT,
    ),
    "Decisions": _page("Decision"),
    "Decision": _holding(
        id=_TEXT,
        kind=_is("string", "; ".join(f"{kind}: {title.lower()}" for kind, title in TITLES.items()), enum=list(TITLES)),
        time=_is("string", "When it was first made, in UTC."),
        file=_FILE,
        row=_is("integer?", "Its line, in a table."),
        input=_is("string", "What all the decisions on one input share. For a record, the record's id."),
        station=_is("string?", "As the input names it."),
        happened=_is("string?", "When the input begins, on its device's clock."),
        verdict=_is("string", "gridwhy's own, in a few words."),
        probability=_is("number?", "Of that verdict."),
        numbers=_is("object", "The figures behind it, by name.", additionalProperties={"type": ["number", "null"]}),
        model=_holding("object?", name=_TEXT, version={"type": "integer"}, sha256=_TEXT),
        superseded_by=_is("string?", "The decision that has since answered the same question."),
        **_VERDICT,
    ),
    "Review": _holding(
        "object?",
        verdict=_is("string", "The person's."),
        reviewer=_TEXT,
        known=_is("string", "How the reviewer was known.", enum=list(Known)),
        reason=_TEXT,
        time=_is("string", "In UTC."),
        overrides=_is("boolean", "Whether it stands against gridwhy's verdict."),
    ),
    "Analyses": _list({"oneOf": [named("Analysis"), _holding(file=_FILE, **_ERROR)]}, "One for each record."),
    "Analysis": _holding(
        **_FOUND,
        warnings=_list(_TEXT, "What reading it had to assume."),
        event=_is("string", "The id that the records of one event share."),
        recurring=_RECURRING,
    ),
    "Findings": {"oneOf": [_holding(**_FOUND), _RUN]},
    "Job": _holding(
        job=_is("string", "Its address on this server."),
        status=_is("string", "Whether it has begun.", enum=["queued", "running"]),
        share=_is("number", "How much is done, from 0 to 1."),
        message=_TEXT,
    ),
    "Error": _holding(**_ERROR),
    "OpenAPI": {"type": "object"},
}
