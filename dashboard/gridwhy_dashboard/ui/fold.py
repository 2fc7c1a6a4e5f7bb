"""Detail that is folded away, and costs nothing until it is opened."""

import json
from collections.abc import Callable
from typing import Any

from dash import html

from gridwhy_dashboard.ui.layout import attributes
from gridwhy_dashboard.ui.query import Query


def is_open(view: Query, name: str, opened: bool = False) -> bool:
    """`show.<name>` in the address opens or shuts one fold, and `show=all` opens the rest."""
    return view.flag(f"show.{name}", opened or view.get("show") == "all")


def fold(
    view: Query, name: str, title: str, content: Callable[[], Any], *, lead: str = "", opened: bool = False
) -> html.Section:
    """`content` is called only while it is open. `lead` says what is inside; `opened` is how it starts."""
    shown = is_open(view, name, opened)
    marks = attributes(data_set=json.dumps({f"show.{name}": int(not shown)}), aria_expanded=str(shown).lower())
    top = [html.H2(html.Button(title, type="button", **marks)), html.P(lead, className="note") if lead else None]
    inside = html.Div(content(), className="stack") if shown else None
    return html.Section([html.Div(top, className="fold-heading"), inside], className="fold")
