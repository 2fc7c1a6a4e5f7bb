"""How pages work. The URL is the only state, and a page is a tree of regions, each a function of it.

A region remembers what it read: URL parameters, and the state of jobs. When the URL changes, only the regions that
read a changed value are drawn again. An action changes the workspace, and may then send the browser elsewhere.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote

from dash import html

from gridwhy.errors import readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.state import Job
from gridwhy_dashboard.ui.layout import attributes, notice, row
from gridwhy_dashboard.ui.query import Query

Node: TypeAlias = dict[str, Any]  # a drawn region: its name, its arguments, what it read, and the regions inside it


class View(Query):
    """One browser's address, and the workspace behind it."""

    def __init__(self, workspace: Workspace, path: str = "/", values: Mapping[str, str] | None = None) -> None:
        super().__init__(values)
        self.workspace = workspace
        self._path = path
        self._jobs: dict[str, Job] = {}
        self.drawing: Node = {"read": [], "inner": []}
        self.errors: tuple[str, ...] = ()  # those that the regions drawn so far show

    @property
    def path(self) -> str:
        return self._read("path", "")

    def get(self, name: str) -> str | None:
        return self._read("value", name)

    def prefixed(self, prefix: str) -> dict[str, str]:
        return self._read("prefixed", prefix)

    def job(self, key: str, *, follow: bool = False) -> Job:
        """The region is drawn again when the job's status changes; with `follow`, at each step of its progress."""
        self._read("progress" if follow else "job", key)
        return self._jobs[key]

    @property
    def jobs(self) -> list[Job]:
        """Those that the regions depend on."""
        return list(self._jobs.values())

    def look_up(self, source: str, name: str) -> Any:
        if source in ("job", "progress"):
            job = self._jobs[name] = self._jobs.get(name) or self.workspace.jobs.state(name)
            return job.status if source == "job" else f"{job.status} {job.share} {job.message} {job.cancelling}"
        if source == "prefixed":
            return super().prefixed(name)
        return self._path if source == "path" else super().get(name)

    def _read(self, source: str, name: str) -> Any:
        reading = [source, name, self.look_up(source, name)]
        if reading not in self.drawing["read"]:
            self.drawing["read"].append(reading)
        return reading[2]


@dataclass(frozen=True)
class Go:
    """Where an action leaves the browser, and what it says."""

    path: str | None
    changes: dict[str, Any] = field(default_factory=dict)
    say: str = ""


def go(path: str | None = None, changes: Mapping[str, Any] | None = None, /, *, say: str = "", **more: Any) -> Go:
    """Without a path, change the present address: None removes a parameter, and "x.*" all that begin "x."."""
    return Go(path, {**(changes or {}), **more}, say)


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


@dataclass(frozen=True)
class Page:
    path: str  # one that ends in "/" takes an id after it
    title: str
    layout: Callable[[View], Any]


Action = TypeVar("Action", bound=Callable[[View, Query], Go | None])
Download = TypeVar("Download", bound=Callable[[View], File])

# Filled as modules are imported, and never changed after.
REGIONS: dict[str, Callable[..., html.Div]] = {}
ACTIONS: dict[str, Callable[[View, Query], Go | None]] = {}
DOWNLOADS: dict[str, Callable[[View], File]] = {}


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.split('.', 2)[-1]}.{function.__name__}".replace(".", "-")


def region_id(node: Node) -> str:
    return quote("--".join([node["name"], *map(str, node["arguments"])]), safe="").replace(".", "-")


def region(draw: Callable[..., Any]) -> Callable[..., html.Div]:
    """Make `draw(view, *arguments)` a part of the page that is redrawn by itself. Arguments are strings or numbers.

    A GridwhyError takes the place of the whole region, so that nothing stale is left in view. It is shown once,
    however many regions it stops.
    """

    @wraps(draw)
    def drawn(view: View, *arguments: str | float) -> html.Div:
        outer, shown = view.drawing, view.errors
        node = view.drawing = {"name": name_of(draw), "arguments": arguments, "read": [], "inner": []}
        try:
            children = draw(view, *arguments)
        except Exception as error:
            node["inner"], said = [], str(readable(error))
            children = None if said in shown else [notice(said, "error"), _way_on(node) if view.values else None]
            view.errors = (*shown, said)
        view.drawing = outer
        outer["inner"].append(node)
        return html.Div(children, id=region_id(node), className="region")

    REGIONS[name_of(draw)] = drawn
    return drawn


def _way_on(node: Node) -> html.Div:
    """A link that takes out of the address what a failed region had read from it, or else everything."""
    read = {
        name + "*" * (source == "prefixed"): None
        for source, name, value in node["read"]
        if value and source in ("value", "prefixed")
    }
    marks = attributes(data_set=json.dumps(read or {"*": None}))
    return row(html.A("Go back to the defaults", href="./", className="button small", **marks))


def action(function: Action) -> Action:
    """Let forms and buttons call `function(view, fields)`. The page is then drawn again."""
    ACTIONS[name_of(function)] = function
    return function


def download(function: Download) -> Download:
    """Let links fetch `function(view)`."""
    DOWNLOADS[name_of(function)] = function
    return function
