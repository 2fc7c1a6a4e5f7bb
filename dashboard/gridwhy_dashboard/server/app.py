"""The Dash app: the frame around the pages, and the callbacks that draw them and run their jobs."""

import gc
import re
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, dcc, html

from gridwhy.errors import GridwhyError, readable
from gridwhy.files.text import storable
from gridwhy.workspace.folder import Workspace
from gridwhy_dashboard.pages import PAGES
from gridwhy_dashboard.server.routes import add_routes
from gridwhy_dashboard.server.security import Access, Seal, protect
from gridwhy_dashboard.ui.controls import browser_component, link
from gridwhy_dashboard.ui.layout import attributes, empty
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import (
    ACTIONS,
    REGIONS,
    Node,
    Page,
    View,
    go,
    name_of,
    region,
    region_id,
)

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head><base href="PREFIX">{%metas%}<title>{%title%}</title><link rel="icon" href="assets/logo.svg">{%css%}</head>
<body>{%app_entry%}<div id="toasts" aria-live="polite"></div>{%config%}{%scripts%}{%renderer%}</body>
</html>"""
_OUT_OF_DATE = "The server doesn't understand this page's request. Reload the page."


class _LeanDash(Dash):
    """Without the scripts that no page needs: Dash's tables and its stand-ins for browsers too old to run ours."""

    def interpolate_index(self, **parts: Any) -> str:  # type: ignore[override]
        parts["scripts"] = re.sub(r'<script src="[^"]*/(polyfill@|dash_table/)[^"]*"></script>', "", parts["scripts"])
        return super().interpolate_index(**parts)


def create_app(workspace: Workspace, access: Access) -> Dash:
    app = _LeanDash(
        "gridwhy",
        title="gridwhy",
        update_title=None,
        assets_folder=str(files("gridwhy_assets")),
        use_pages=False,
        url_base_pathname=access.prefix,
        index_string=_INDEX.replace("PREFIX", access.prefix),
        external_scripts=[{"src": f"plotly.js?v={version('plotly')}", "async": "async", "id": "plotly"}],
        suppress_callback_exceptions=True,
        enable_mcp=False,
        shared_storage=None,
        add_log_handler=False,
    )
    app.layout = _frame()
    seal = Seal()

    @app.callback(Output("response", "data"), Input("request", "data"), prevent_initial_call=True)
    def respond(request: dict[str, Any]) -> dict[str, Any]:
        return _respond(workspace, seal, request)

    app.clientside_callback(ClientsideFunction("gridwhy", "receive"), Input("response", "data"))
    add_routes(app.server, workspace, access.prefix)
    protect(app.server, access, app.csp_hashes())
    return app


def warm_up(workspace: Workspace) -> None:
    """Draw the first page once for nobody, so that its kernels and models load while the browser loads its scripts."""
    whole_page(View(workspace))
    gc.freeze()  # what is loaded by now stays, and a full collection through it would stall a click


def _frame() -> html.Div:
    brand = html.A([html.Img(src="assets/logo.svg", alt=""), "gridwhy"], href="./", className="brand")
    menu = html.Nav(
        [link(page.title, page.path) for page in PAGES if page.path != "/decisions/"], **attributes(aria_label="Pages")
    )
    switch = html.Button(
        type="button",
        className="theme-switch",
        title="Light or dark",
        **attributes(aria_label="Switch between light and dark"),
    )
    opening = browser_component("Region", given={"id": region_id(_ROOT), "children": html.Div(className="placeholder")})
    return html.Div(
        [
            html.Button("Skip to the content", type="button", className="skip"),
            html.Header([brand, menu, link("Take the tour", "/", look="small", tour=1), switch], className="top"),
            html.Main(opening, tabIndex=-1),
            *(dcc.Store(id=name) for name in ("request", "response")),
        ]
    )


def _page(path: str) -> Page | None:
    folder, _, rest = path.rstrip("/").rpartition("/")
    return next((page for page in PAGES if page.path == (f"{folder}/" if folder else f"/{rest}")), None)


@region
def whole_page(view: View) -> Any:
    page = _page(view.path)
    if page is None:
        return empty("There is no such page", link("Go to the overview", "/", look="primary"))
    return html.Div(page.layout(view), id=f"page-{page.title}", className="stack")


_ROOT: Node = {"name": name_of(whole_page), "arguments": [], "read": [["path", "", None]], "inner": []}


def _respond(workspace: Workspace, seal: Seal, request: dict[str, Any]) -> dict[str, Any]:
    """Run the action that the browser asks for, or bring its regions up to date with its address."""
    answer: dict[str, Any] = {"number": request.get("number")}
    try:
        view = View(workspace, path := _text(request.get("path")), _texts(request.get("query")))
        if request.get("action"):
            if (act := ACTIONS.get(str(request["action"]))) is None:
                raise GridwhyError(_OUT_OF_DATE)
            return answer | {"go": asdict(act(view, Query(_texts(request.get("fields")))) or go())}
        regions: dict[str, Any] = {}
        tree = seal.close(_refresh(view, seal.open(request.get("tree")) or _ROOT, regions))  # it holds their arguments
        page = _page(path)
        title = f"{page.title} · gridwhy" if page else "gridwhy"
        return answer | {"regions": regions, "tree": tree, "title": title, "poll": any(job.active for job in view.jobs)}
    except Exception as error:
        return answer | {"error": str(readable(error))}


def _texts(values: Any) -> dict[str, str]:
    if not isinstance(values, dict):
        raise GridwhyError(_OUT_OF_DATE)
    return {_text(name): _text(value) for name, value in values.items() if value is not None}


def _text(value: Any) -> str:
    return storable(str(int(value) if isinstance(value, bool) else value))


def _refresh(view: View, node: Node, regions: dict[str, Any]) -> Node:
    """Draw into `regions`, by id, each one that read something which has since changed."""
    if all(view.look_up(source, name) == value for source, name, value in node["read"]):
        return node | {"inner": [_refresh(view, inner, regions) for inner in node["inner"]]}
    regions[region_id(node)] = REGIONS[node["name"]](view, *node["arguments"]).children
    return view.drawing["inner"].pop()
