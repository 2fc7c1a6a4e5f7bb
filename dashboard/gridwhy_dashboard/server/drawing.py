"""Draws a page when Dash Pages opens it, and then keeps its regions in step with the address."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any
from urllib.parse import urlencode

import dash
from dash import html
from itsdangerous import BadData, Serializer

from gridwhy.errors import GridwhyError, readable
from gridwhy.files.text import storable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.people import Role
from gridwhy_dashboard.ui.controls import browser_component
from gridwhy_dashboard.ui.jobs import running_now
from gridwhy_dashboard.ui.layout import flat
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import (
    ACTIONS,
    REGIONS,
    Node,
    View,
    draw_region,
    go,
    is_region,
    name_of,
    region,
    region_box,
)

_OUT_OF_DATE = "The server doesn't understand this page's request. Reload the page."
_VARIABLE = re.compile("<(.*?)>")


@region
def whole_page(view: View) -> Any:
    """A layout that is no region is called as Dash calls it, and again when the visitor changes the address."""
    page, variables = _page_at(view.path)
    view.require(page.get("role", Role.VIEWER))
    layout = page["own_layout"]
    if is_region(layout):
        return layout(view)
    drawn = layout(**variables | view.prefixed("") | view.repeated) if callable(layout) else layout
    return html.Div(drawn, className="stack", key=page["module"])


_ROOT: Node = {"id": "page", "name": name_of(whole_page), "arguments": [], "read": [["path", "", None]], "inner": []}


class Drawer:
    """The browser holds a page's tree of regions for it. The tree is signed, since it has their arguments."""

    def __init__(self, workspace: Workspace, secret: bytes) -> None:
        self._workspace = workspace
        self._signer = Serializer(secret, "regions", serializer_kwargs={"default": lambda scalar: scalar.item()})

    def adopt(self, page: dict[str, Any]) -> None:
        """Put a registered page inside the root region, so that links, fields and actions work on it."""
        page.setdefault("own_layout", page["layout"])
        page["layout"] = partial(self._open, page["path_template"] or page["path"])
        page["title"] = page["supplied_title"] or f"{page['name']} · gridwhy"

    def respond(self, request: Any) -> dict[str, Any]:
        """Run the action that the browser asks for, or bring its regions up to date with its address."""
        try:
            request = _mapping(request)
            if request.get("ping"):
                return {}
            path, search = _text(request.get("path")), _text(request.get("search", ""))
            view = View(self._workspace, path, _texts(request.get("query")), search)
            if request.get("action"):
                if (act := ACTIONS.get(str(request["action"]))) is None:
                    raise GridwhyError(_OUT_OF_DATE)
                return {"go": asdict(act(view, Query(_texts(request.get("fields")))) or go())}
            if request.get("polling") and not is_region(_page_at(path)[0]["own_layout"]):
                # A stock layout follows no job, and would lose what was typed if it were drawn again.
                return {"tree": request.get("tree"), "running": _as_json(running_now(self._workspace))}
            regions: dict[str, Any] = {}
            tree = _refresh(view, self._tree(request.get("tree")), regions, bool(request.get("occupied")))
            followed = (key for source, key, status in _readings(tree) if (source, status) == ("background", "active"))
            return {
                "regions": regions,
                "tree": self._signer.dumps(tree),
                "poll": any(job.active for job in view.jobs),
                "live": any(source == "live" for source, _, _ in _readings(tree)),
                "follow": next(followed, None),
                "running": _as_json(running_now(self._workspace)),
            }
        except Exception as error:
            return {"error": str(readable(error))}

    def _open(self, template: str, /, **given: Any) -> Any:
        path = _VARIABLE.sub(lambda name: str(given.pop(name[1], "")), template)
        query = {name: value[-1] if isinstance(value, list) else value for name, value in given.items()}
        answer = self.respond({"path": path, "query": query, "search": urlencode(given, doseq=True)})
        root = region_box("page", answer.pop("regions", {}).get("page"))
        return browser_component("Page", children=root, answer=answer, path=path, query=query, at=secrets.token_hex(4))

    def _tree(self, signed: Any) -> Node:
        """The root alone, if the tree was changed or was signed before the server last started."""
        try:
            return self._signer.loads(signed) if isinstance(signed, str) and signed.isascii() else _ROOT
        except BadData:
            return _ROOT


def _page_at(path: str) -> tuple[dict[str, Any], dict[str, str]]:
    for page in dash.page_registry.values():
        parts = _VARIABLE.split((page["path_template"] or page["path"]).strip("/"))
        if found := re.fullmatch("(.+)".join(map(re.escape, parts[::2])), path.strip("/")):
            return page, dict(zip(parts[1::2], found.groups(), strict=True))
    return dash.page_registry["gridwhy_dashboard.pages.not_found_404"], {}


def _refresh(view: View, node: Node, regions: dict[str, Any], occupied: bool) -> Node:
    """Draw into `regions`, by id, each one that read something which has since changed.

    While the visitor is `occupied`, what others have changed waits.
    """
    read = [reading for reading in node["read"] if not (occupied and reading[0] == "live")]
    if all(view.look_up(source, name) == value for source, name, value in read):
        return node | {"inner": [_refresh(view, inner, regions, occupied) for inner in node["inner"]]}
    drawn, children = draw_region(view, node["id"], REGIONS[node["name"]], node["arguments"])
    regions[node["id"]] = _as_json(children)
    return drawn


def _readings(node: Node) -> Iterator[list[Any]]:
    yield from node["read"]
    for inner in node["inner"]:
        yield from _readings(inner)


def _as_json(children: Any) -> Any:
    """Components as Dash sends them. Lists within a list of children, which Dash refuses, are spread out."""
    if isinstance(children, list | tuple):
        return [_as_json(child) for child in flat(children)]
    drawn = children.to_plotly_json() if hasattr(children, "to_plotly_json") else children
    if isinstance(drawn, dict) and "children" in drawn.get("props", ()):
        return drawn | {"props": drawn["props"] | {"children": _as_json(drawn["props"]["children"])}}
    return drawn


def _mapping(value: Any) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise GridwhyError(_OUT_OF_DATE)
    return value


def _texts(values: Any) -> dict[str, str]:
    return {_text(name): _text(value) for name, value in _mapping(values).items() if value is not None}


def _text(value: Any) -> str:
    return storable(str(int(value) if isinstance(value, bool) else value))
