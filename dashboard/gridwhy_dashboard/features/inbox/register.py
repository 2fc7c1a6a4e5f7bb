"""The line register: each line's length, impedances and earthing, typed in or imported."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any

from dash import html

from gridwhy.analysis.register import EARTHINGS, NUMBERS, Line, Register, read_register, register_bytes
from gridwhy.words import counted
from gridwhy.workspace.inbox.intake import afresh
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.inbox.register import Lines, Row
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.searching import searchable, words
from gridwhy_dashboard.ui.controls import (
    TABLE_FILES,
    button,
    download_link,
    form,
    link,
    number_field,
    select,
    submit,
    text_field,
    upload,
)
from gridwhy_dashboard.ui.jobs import job_panel
from gridwhy_dashboard.ui.layout import card, heading, note, row, simulated_badge
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

_NUMBERS = dict(zip(NUMBERS, [("Length", "km"), ("R1", "Ω"), ("X1", "Ω"), ("R0", "Ω"), ("X0", "Ω")], strict=True))
_ROWS = 20
_MOST_NAMED = 5


@region
def register_page(view: View) -> Any:
    lead = "With a line's length and impedances, a fault on it gets its distance. Give the whole line's primary ohms."
    tools = [
        link("Back", None, dict.fromkeys(("register", "line", "lines", "bay", "job", "saved")), look="button"),
        download_link("Export", exported),
        upload("Import a register", import_register, accept=TABLE_FILES, look="primary"),
    ]
    job = view.text("job")
    return [
        heading("Line register", lead, *tools),
        job_panel(view, job) if job else None,
        _editor(view),
        _listing(view),
    ]


def _suggested(view: View) -> Line:
    """The line of the record that the user came from, with what its own header says."""
    inbox = Inbox(view.workspace)
    held = inbox.held([view.text("record") or (view.text("decision") and inbox.holding(view.text("decision")))])
    for item in held.values():
        if item.analysis and not item.demo:
            analysis = view.workspace.decisions.case(item.analysis).decision
            known, station = analysis.line or Line(), analysis.recording.station
            place: dict[str, Any] = {
                "station": station,
                "bay": (station and analysis.bay) or "",
                "file": item.path * (not station),
            }
            return replace(known, source="register", **place)
    return Line()


@region
def _editor(view: View) -> Any:
    lines = Lines(view.workspace.database)
    line = lines.get(number).line if (number := view.integer("line", 0)) else _suggested(view)
    if not number and (same := [one for one in lines.rows() if one.line.key == line.key]):
        number, line = same[0].number, same[0].line
    names = (
        [note(f"For the one record {PurePath(line.file).name}.")]
        if line.file
        else [
            text_field("station", "Station, as its records name it", line.station, required=True, width=240),
            text_field("bay", "Feeder or bay", line.bay, placeholder="All of the station's", width=190),
        ]
    )
    earthings = {"": "Tell from the records"} | {name: name.capitalize() for name in EARTHINGS}
    fields = form(
        save_line,
        row(*names, select("earthing", "Earthing", earthings, line.earthing, width=200)),
        row(
            *(
                number_field(name, title, getattr(line, name), unit=unit, width=120)
                for name, (title, unit) in _NUMBERS.items()
            )
        ),
        row(submit("Save the line"), link("Cancel", line=None, look="quiet") if view.text("line") else None),
        number=number,
        file=line.file,
    )
    return card(
        html.Div(fields, key=f"{number} {view.text('saved')}"), title="Change this line" if number else "Add a line"
    )


@region
def _listing(view: View) -> Any:
    database = view.workspace.database
    own = Lines(database).rows()
    demo = not own and any(item.demo for item in Inbox(view.workspace).items(limit=1))
    wanted = words(view.text("bay"))
    rows = Lines(database, demo=True).rows() if demo else own
    if not rows:
        return note("The register is empty. Where a record's own header gives its line, that is used.")
    rows = [
        one for one in rows if all(word in searchable(one.line.station, one.line.bay, one.line.file) for word in wanted)
    ]
    start, pager = paging(view, len(rows), _ROWS, "lines")
    headings = [
        "Station",
        "Feeder or bay",
        "Earthing",
        *(f"{title} ({unit})" for title, unit in _NUMBERS.values()),
        "Edit",
    ]
    listed = table(
        headings, [_cells(one, demo) for one in rows[start : start + _ROWS]], label="Lines", numeric=range(3, 8)
    )
    search = text_field(
        "bay", "Search the lines", view.text("bay"), placeholder="Station or feeder", bare=True, also={"lines": None}
    )
    return card(listed, pager, title="The demo's lines" if demo else "Lines", tools=[simulated_badge(demo), search])


def _cells(one: Row, demo: bool) -> list[Any]:
    line = one.line
    changing = row(
        link("Change", line=one.number, look="small"), button("Remove", remove_line, look="small", number=one.number)
    )
    return [
        f"The record {PurePath(line.file).name}" if line.file else line.station,
        line.bay,
        line.earthing,
        *("" if (value := getattr(line, name)) is None else f"{value:.5g}" for name in NUMBERS),
        None if demo else changing,
    ]


def _changed(view: View, say: str) -> Go:
    """The records that the change concerns are analysed again."""
    job = afresh(view.workspace) if Inbox(view.workspace).outdated() else None
    return go(line=None, saved=view.integer("saved", 0) + 1, job=job, say=say)


@action(Role.REVIEWER)
def save_line(view: View, fields: Query) -> Go:
    typed: dict[str, Any] = {name: fields.number(name, 0) for name in NUMBERS if fields.text(name)}
    typed |= {name: fields.text(name) for name in ("station", "bay", "file")}
    line = Line(earthing=fields.choice("earthing", ("", *EARTHINGS)), **typed)
    Lines(view.workspace.database).save(line, fields.integer("number", 0))
    return _changed(view, "The line is saved.")


@action(Role.REVIEWER)
def remove_line(view: View, fields: Query) -> Go:
    lines = Lines(view.workspace.database)
    line = lines.get(number := fields.integer("number", 0)).line
    lines.remove(number)
    held = ", ".join(
        f"{title} {value:g} {unit}" for name, (title, unit) in _NUMBERS.items() if (value := getattr(line, name))
    )
    return _changed(view, f"Removed {line.title}{f', which had {held}' * bool(held)}.")


@action(Role.REVIEWER)
def import_register(view: View, fields: Query) -> Go:
    read = read_register(view.workspace.uploads.small_file(fields.text("upload")))
    changed = [line.title for line, _ in Lines(view.workspace.database).take(Register(read.lines))]
    more = f" and {len(changed) - _MOST_NAMED:,} more" * (len(changed) > _MOST_NAMED)
    replaced = f" It changed {', '.join(changed[:_MOST_NAMED])}{more}." * bool(changed)
    return _changed(view, f"Imported {counted(len(read.lines), 'line')}.{replaced}")


@download("line-register", Role.VIEWER)
def exported(view: View) -> File:
    return File("lines.csv", register_bytes([one.line for one in Lines(view.workspace.database).rows()]))
