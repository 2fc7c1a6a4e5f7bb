"""The Dash app: the frame around the pages, and the few callbacks that belong to no page."""

import gc
import mimetypes
import pkgutil
import re
import secrets
from importlib import import_module
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import dash
import psutil
from dash import MATCH, ClientsideFunction, Dash, Input, Output, State, dcc, html, set_props
from dash.exceptions import BackgroundCallbackError
from flask import request

from gridwhy.errors import GridwhyError, readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Role, actor
from gridwhy.workspace.store.opened import visit
from gridwhy_dashboard.features.accounts.corner import account_corner
from gridwhy_dashboard.server import first_paint, following
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.api.routes import add_api
from gridwhy_dashboard.server.drawing import Drawer, whole_page
from gridwhy_dashboard.server.health import add_health
from gridwhy_dashboard.server.roles import declare_dash_routes
from gridwhy_dashboard.server.routes import add_routes
from gridwhy_dashboard.server.security import Gate, confine_pages
from gridwhy_dashboard.ui.layout import attributes
from gridwhy_dashboard.ui.menu import menu
from gridwhy_dashboard.ui.view import View

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head><base href="PREFIX">{%metas%}<title>{%title%}</title><link rel="icon" href="assets/logo.svg">{%css%}</head>
<body>{%app_entry%}<div id="toasts" aria-live="polite"></div>{%config%}{%scripts%}{%renderer%}</body>
</html>"""
# A Windows registry may call these plain text, which a browser that is told not to guess refuses to use.
_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# Of an error in a background callback's process, only its traceback comes back.
_OUR_ERROR = re.compile(r"\ngridwhy\.errors\.\w+: (.*)\s*\Z")


class _App(Dash):
    drawer: Drawer

    def interpolate_index(self, *, css: str, app_entry: str, **parts: str) -> str:  # type: ignore[override]
        """With what can be shown at once in the page itself."""
        if request.path == self.config.requests_pathname_prefix and not request.args:
            overview = self.drawer.respond({"path": "/", "query": {}}).get("regions", {}).get("page")
            app_entry += first_paint.still_copy([_header(), html.Main(overview)])
        css, app_entry = (
            f"<style>{first_paint.STYLES}</style>{css}",
            f"{app_entry}<script>{first_paint.SCRIPT}</script>",
        )
        return super().interpolate_index(css=css, app_entry=app_entry, **parts)


def create_app(workspace: Workspace, access: Access) -> Dash:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = _App(
        "gridwhy_dashboard",
        title="gridwhy",
        update_title=None,
        assets_folder=str(files("gridwhy_assets")),
        assets_ignore=first_paint.IN_THE_PAGE,
        assets_path_ignore=["^early$"],
        use_pages=True,
        pages_folder="",
        include_pages_meta=False,
        url_base_pathname=access.prefix,
        index_string=_INDEX.replace("PREFIX", access.prefix),
        meta_tags=[{"name": "plotly", "content": f"plotly.js?v={version('plotly')}"}],  # for the first chart to load
        suppress_callback_exceptions=True,
        background_callback_manager=following.manager(workspace),
        on_error=_report,
        enable_mcp=False,
        shared_storage=None,
        add_log_handler=False,
    )
    declare_dash_routes(app.server)
    app.server.wsgi_app = visit()(app.server.wsgi_app)
    app.server.secret_key = secrets.token_bytes()
    app.server.config["WORKSPACE"] = workspace
    drawer = app.drawer = Drawer(workspace, app.server.secret_key)
    for page in _pages():
        drawer.adopt(page)
    app.layout = _frame

    region = {"region": MATCH}
    app.clientside_callback(
        ClientsideFunction("gridwhy", "content"),
        Output(region, "children"),
        Input(region, "data-drawn"),
        State(region, "id"),
        prevent_initial_call=True,
    )
    app.clientside_callback(ClientsideFunction("gridwhy", "failed"), Input("callback-error", "data"))
    following.add_callbacks(app, workspace)
    add_health(app.server, workspace, access.prefix)
    add_routes(app.server, workspace, drawer, access.prefix)
    add_api(app.server, workspace, access.prefix)
    app.server.extensions["gate"] = Gate(app.server, workspace, access)
    confine_pages(app.server, lambda: [*app.csp_hashes(), first_paint.SCRIPT_HASH])
    return app


def warm_up(workspace: Workspace) -> None:
    """Draw the first page once for nobody, so that its kernels and models load while the browser loads its scripts."""
    whole_page(View(workspace))
    gc.freeze()  # what is loaded by now stays, and a full collection through it would stall a click


def _pages() -> list[dict[str, Any]]:
    """Imported as any module is: from a `pages_folder`, a background callback can't be sent to its process."""
    package = import_module("gridwhy_dashboard.pages")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)
    for page in dash.page_registry.values():
        if "layout" not in page:
            page["layout"] = import_module(page["module"]).layout
    return list(dash.page_registry.values())


def _report(error: Exception) -> None:
    """An error in any page's callback is shown as an action's would be."""
    if isinstance(error, BackgroundCallbackError) and (ours := _OUR_ERROR.search(str(error))):
        error = GridwhyError(ours[1])
    if not isinstance(error, psutil.NoSuchProcess):  # Dash polled a background callback just as it was cancelled
        set_props("callback-error", {"data": str(readable(error))})


def _header() -> html.Header:
    pages = [page for page in dash.page_registry.values() if actor().may(page.get("role", Role.VIEWER))]
    brand = html.A([html.Img(src="assets/logo.svg", alt=""), "gridwhy"], href="./", className="brand")
    running = html.Div(id="running", className="running", disable_n_clicks=True)
    switch = html.Button(
        type="button",
        className="theme-switch",
        title="Light or dark",
        **attributes(aria_label="Switch between light and dark"),
    )
    return html.Header([brand, menu(pages), running, account_corner(), switch], className="top")


def _frame() -> html.Div:
    return html.Div(
        [
            html.Button("Skip to the content", type="button", className="skip"),
            _header(),
            html.Main(dash.page_container, tabIndex=-1),
            *(dcc.Store(id=name) for name in ("callback-error", *following.STORES)),
        ]
    )
