"""Asking, once, what the columns of a PMU export hold."""

import re
from collections.abc import Mapping
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.files.export import table_bytes
from gridwhy.grid.pmu.mapping import mapping_table, meaning_of, read_mapping
from gridwhy.grid.pmu.names import KINDS, QUANTITIES, UNUSED, Meaning
from gridwhy.words import capital, counted
from gridwhy.workspace import grid_runs
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.grid.uploading import judge
from gridwhy_dashboard.ui.controls import TABLE_FILES, download_link, form, select, submit, text_field, upload
from gridwhy_dashboard.ui.layout import card, note, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import File, Go, View, action, download

_MOST_ROWS = 60
_ENDING = re.compile(r"(?P<point>.*\w)[\s_.:/|-]+(?P<ending>[^\s_.:/|-]+(?:\s*[(\[].*[)\]])?)")
_CHOICES = {UNUSED: "Not used"} | {short: capital(name) for short, name in QUANTITIES.items()}
_KINDS = {"": "Tell by name"} | {kind: capital(kind) for kind in KINDS}


def _unmapped(view: View) -> Mapping[str, Meaning | None]:
    """The columns of the last upload's first recording that needs a mapping."""
    files = view.job(view.text("job")).result(grid_runs.judge_upload) or []
    return next((one.columns for one in files if one.columns), {})


def _questions(columns: Mapping[str, Meaning | None]) -> dict[str, dict[str, str]]:
    """What to ask, each with its columns and their points. Columns that end alike are asked about once."""
    endings: dict[str, dict[str, str]] = {}
    for label, meaning in columns.items():
        if meaning is None and (match := _ENDING.fullmatch(label)):
            endings.setdefault(f"… {match['ending']}", {})[label] = match["point"]
    unknown = sum(meaning is None for meaning in columns.values())
    if 0 < 2 * len(endings) <= sum(map(len, endings.values())) == unknown:
        return endings
    return {label: {label: meaning.point if meaning else ""} for label, meaning in columns.items()}


def mapping_card(view: View) -> Any:
    if not (columns := _unmapped(view)):
        return None
    questions, rows = _questions(columns), []
    for at, (name, points) in enumerate(questions.items()):
        known = columns.get(name) or Meaning("", UNUSED)
        place = f"The rest of the name, in {counted(len(points), 'column')}"
        if name in columns:
            place = text_field(f"point{at}", f"Point of {name}", points[name], bare=True, placeholder="G1", width=150)
        rows.append(
            [
                name,
                place,
                select(f"quantity{at}", f"Quantity of {name}", _CHOICES, known.quantity, bare=True),
                text_field(f"unit{at}", f"Unit of {name}", known.unit, bare=True, placeholder="kV, MW…", width=88),
                select(f"kind{at}", f"Kind of {name}", _KINDS, known.kind, bare=True),
            ]
        )
    asked = table(["Column", "Point", "Quantity", "Unit", "Kind"], rows, label="The export's columns")
    return card(
        form(save_mapping, asked, row(submit("Save and judge")), job=view.text("job"))
        if len(rows) <= _MOST_ROWS
        else note(f"With {len(rows):,} columns, this is quicker in a spreadsheet."),
        row(
            download_link("Download the columns as a table", template, look="small"),
            upload("Upload the filled table", upload_mapping, accept=TABLE_FILES, look="small"),
        ),
        title="Say what the columns hold",
        lead=html.Span(
            "Each point needs voltage and current, as magnitude and angle; or active power, with frequency. "
            "The answers are kept for every later export with these columns."
        ),
    )


def _judge_again(view: View, mapped: Mapping[str, Meaning]) -> Go:
    grid_runs.remember_columns(view.workspace, mapped)
    return judge(view, view.job(view.text("job")).settings["upload"])


@action(Role.REVIEWER)
def save_mapping(view: View, fields: Query) -> Go:
    mapped = {}
    for at, (name, points) in enumerate(_questions(_asked(view)).items()):
        quantity, unit, kind = (fields.text(f"{part}{at}") for part in ("quantity", "unit", "kind"))
        for label, point in points.items():
            mapped[label] = meaning_of(name, fields.text(f"point{at}") or point, quantity, unit, kind)
    return _judge_again(view, mapped)


@action(Role.REVIEWER)
def upload_mapping(view: View, fields: Query) -> Go:
    _asked(view)
    return _judge_again(view, read_mapping(view.workspace.uploads.small_file(fields.text("upload"))))


@download("grid-columns", Role.VIEWER)
def template(view: View) -> File:
    columns = _asked(view)
    known = {label: meaning for label, meaning in columns.items() if meaning}
    return File("columns.csv", table_bytes(mapping_table(columns, known)))


def _asked(view: View) -> Mapping[str, Meaning | None]:
    if not (view.text("job") and (columns := _unmapped(view))):
        raise GridwhyError("No upload is waiting for its columns to be mapped. Upload the export again.")
    return columns
