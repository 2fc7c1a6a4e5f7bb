"""Tables, sorted and paged on the server."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

from dash import html

from gridwhy_dashboard.ui.controls import browser_component, link
from gridwhy_dashboard.ui.layout import attributes, flat, note, row
from gridwhy_dashboard.ui.view import View


def table(
    headings: Sequence[Any],
    rows: Iterable[Sequence[Any]],
    *,
    label: str,
    numeric: Collection[int] = (),
    current: int | None = None,
) -> Any:
    """Cells are text or components. The columns in `numeric` align right, and the row at `current` is marked."""
    components: list[Any] = []

    def placed(part: Any) -> str | int:
        """Text goes as it is, which spares Dash a component for each cell. A number stands for one of the children."""
        if isinstance(part, str | Number):
            return str(part)
        components.append(part)
        return len(components) - 1

    cells = [[[placed(part) for part in flat([cell]) if part is not None] for cell in row] for row in [headings, *rows]]
    names = [_words(heading).strip(" ↑↓") for heading in headings]
    return browser_component(
        "Table", label=label, names=names, rows=cells, children=components, numeric=list(numeric), current=current
    )


def _words(part: Any) -> str:
    if isinstance(part, list | tuple):
        return "".join(map(_words, part))
    return part if isinstance(part, str) else _words(getattr(part, "children", None) or "")


def sorting(view: View, columns: Mapping[str, str], default: str) -> tuple[str, bool, list[html.A]]:
    """The column to sort by, whether it descends, and the headings that change it. "-time" is time, descending."""
    chosen = view.choice("sort", [sign + column for column in columns for sign in ("", "-")], default)
    arrows = {chosen: " ↑"} if chosen[0] != "-" else {chosen[1:]: " ↓"}
    headings = [
        link(text + arrows.get(column, ""), None, {"sort": f"-{column}" if chosen == column else column, "page": None})
        for column, text in columns.items()
    ]
    return chosen.lstrip("-"), chosen[0] == "-", headings


def paging(view: View, total: int, size: int = 25, name: str = "page") -> tuple[int, html.Div]:
    """The first row to show, and the links to the other pages."""
    last = max(-(-total // size), 1)
    page = min(view.integer(name, 1, 1), last)
    start = (page - 1) * size
    steps = [("First", 1), ("Previous", page - 1), ("Next", page + 1), ("Last", last)]
    links = [link(text, None, {name: to}, look="small") for text, to in steps if 1 <= to <= last and to != page]
    shown = note(f"{min(start + 1, total):,}–{min(start + size, total):,} of {total:,}")
    return start, html.Div([shown, row(*links)], className="pager", **attributes(aria_label="Pages", role="group"))
