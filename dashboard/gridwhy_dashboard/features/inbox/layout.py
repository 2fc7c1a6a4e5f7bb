"""Where the reader can't tell how a file is laid out: its first lines, and the fields to say so."""

from contextlib import suppress
from typing import Any

from dash import html

from gridwhy.errors import Code, GridwhyError
from gridwhy.files.shape import LOOK_AHEAD, SEPARATOR_NAMES
from gridwhy.records.finding import Layout, find_records
from gridwhy.workspace.inbox.summary import Problem
from gridwhy_dashboard.ui.controls import number_field, select, text_field
from gridwhy_dashboard.ui.layout import note, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import View

ASKING = (Code.CHANNELS, Code.RATE, Code.FREQUENCY, Code.LAYOUT)
_UNITS = ("s", "ms", "us", "ns", "min", "h")
_ENCODINGS = ("utf-8", "utf-16", "windows-1252", "windows-1251", "cp866", "gb18030")
_FOUND = {"": "Find it"}


def layout_fields(said: Layout) -> list[Any]:
    def choices(options: Any) -> dict[str, str]:
        return _FOUND | {option: option for option in options}

    return [
        row(
            text_field("channels", "Columns", ",".join(said.channels), placeholder="Ia,Ib,Ic,In,Va,Vb,Vc", width=280),
            number_field("rate", "Sampling rate", said.rate, unit="Hz"),
            number_field("frequency", "System frequency", said.frequency, unit="Hz", width=170),
        ),
        row(
            number_field("header_row", "Header's line", said.header_row, placeholder="0 if none", width=120),
            select("separator", "Separator", choices(SEPARATOR_NAMES), said.separator, width=130),
            text_field("time_column", "Time column", said.time_column, placeholder="Name or number", width=160),
            select("time_unit", "Its unit", choices(_UNITS), said.time_unit, width=110),
            select("encoding", "Encoding", choices(_ENCODINGS), said.encoding, width=150),
        ),
    ]


def typed_layout(fields: Query) -> Layout:
    rate, frequency = (fields.number(name, 0) if fields.text(name) else None for name in ("rate", "frequency"))
    others: dict[str, Any] = {name: fields.text(name) for name in ("separator", "time_column", "time_unit", "encoding")}
    others["header_row"] = fields.integer("header_row", 0) if fields.text("header_row") else None
    return Layout.parse(fields.text("channels"), rate, frequency, **others)


def first_lines(view: View, upload: str, problem: Problem, said: Layout) -> list[Any]:
    """Nothing once the upload is gone."""
    with suppress(GridwhyError):
        folder = view.workspace.uploads.folder(upload)
        for found in find_records([folder], folder)[0]:
            if found.path == problem.file:
                lines = found.first_lines(said, LOOK_AHEAD)
                text = "\n".join(f"{at:>3}  {line}".replace("\t", " → ") for at, line in enumerate(lines, 1))
                named: dict[str, Any] = {"role": "region", "aria-label": "The file's first lines", "tabIndex": 0}
                return [note(f"{problem.file} begins:"), html.Pre(text, className="file-lines", **named)]
    return []
