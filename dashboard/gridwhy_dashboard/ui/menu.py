"""The menu. On a narrow screen it folds behind one button."""

from collections.abc import Iterable, Mapping
from typing import Any

from dash import html

from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import attributes


def menu(pages: Iterable[Mapping[str, Any]]) -> html.Nav:
    """Of Dash's registered pages. Those with `menu="admin"` share one entry."""
    listed = [page for page in pages if page.get("in_menu", not page["path_template"])]
    daily = [link(page["name"], page["path"]) for page in listed if page.get("menu") != "admin"]
    admin = [link(page["name"], page["path"]) for page in listed if page.get("menu") == "admin"]
    more = html.Div([_opener("Admin"), html.Div(admin)], className="menu") if admin else None
    return html.Nav([_opener("Menu"), html.Div([*daily, more], className="pages")], **attributes(aria_label="Pages"))


def _opener(text: str) -> html.Button:
    """Shows and hides what follows it."""
    return html.Button(
        text, type="button", className="opens", disable_n_clicks=True, **attributes(aria_expanded="false")
    )
