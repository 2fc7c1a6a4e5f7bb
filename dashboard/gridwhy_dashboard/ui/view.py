"""How pages work. The URL is the only state, and a page is a tree of regions, each a function of it.

A region remembers what it read: URL parameters, and the state of jobs. When the URL changes, only the regions that
read a changed value are drawn again. An action changes the workspace, and may then send the browser elsewhere.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Generic, Literal, TypeAlias, TypeVar
from urllib.parse import parse_qs

from dash import html
from flask import current_app

from gridwhy.errors import readable
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.people import Role, actor
from gridwhy_dashboard.ui.layout import attributes, notice, row
from gridwhy_dashboard.ui.query import Query

Node: TypeAlias = dict[str, Any]  # a drawn region: its id, name and arguments, what it read, and the regions inside


class View(Query):
    """One browser's address, the person at it, and the workspace behind it."""

    def __init__(
        self, workspace: Workspace, path: str = "/", values: Mapping[str, str] | None = None, search: str = ""
    ) -> None:
        super().__init__(values)
        self.workspace = workspace
        self.person = actor()
        self._path, self._search = path, search
        self._jobs: dict[str, Job] = {}
        self.drawing: Node = {"id": "", "read": [], "inner": []}
        self.errors: tuple[str, ...] = ()  # those that the regions drawn so far show

    @property
    def path(self) -> str:
        return self._read("path", "")

    @property
    def repeated(self) -> dict[str, list[str]]:
        """Every value of the parameters that the address gives more than once. `get` gives the last."""
        return self._read("repeated", "")

    def get(self, name: str) -> str | None:
        return self._read("value", name)

    def prefixed(self, prefix: str) -> dict[str, str]:
        return self._read("prefixed", prefix)

    def require(self, role: Role) -> None:
        """The region is drawn again when another signs in, or their role changes."""
        self._read("person", "")
        self.person.require(role)

    def job(self, key: str, *, follow: bool = False) -> Job:
        """The region is drawn again when the job begins or ends; with `follow`, at each step of its progress."""
        self._read("progress" if follow else "job", key)
        return self._jobs[key]

    def follow(self, what: Literal["changes", "clock"]) -> None:
        """The region is drawn again by itself: when decisions, reviews or events change, or else every few seconds.

        That waits while its visitor is typing or selecting.
        """
        self._read("live", what)

    def follow_in_background(self, key: str) -> None:
        """Have the page's background callback report this job's progress."""
        self._read("background", key)

    def recent_jobs(self) -> list[Job]:
        """The region is drawn again when any of them changes."""
        self._read("recent", "")
        return self.workspace.jobs.recent()

    @property
    def jobs(self) -> list[Job]:
        """Those that the regions depend on."""
        return list(self._jobs.values())

    def look_up(self, source: str, name: str) -> Any:
        if source in ("job", "progress", "background"):
            job = self._jobs[name] = self._jobs.get(name) or self.workspace.jobs.state(name)
            if job.cancelling and job.active and source != "job":
                return "cancelling"
            status = "active" if job.active else job.status
            return f"{status} {job.share} {job.message}" if source == "progress" else status
        if source == "person":
            return f"{self.person.signed}, {self.person.role}"
        if source == "live":
            return self.workspace.log.last_change() if name == "changes" else int(time.time())
        if source == "recent":
            return _short([(job.key, job.status, job.said) for job in self.workspace.jobs.recent()])
        if source == "repeated":
            given = parse_qs(self._search.removeprefix("?"), keep_blank_values=True)
            return {name: values for name, values in given.items() if len(values) > 1}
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
    data: bytes | Iterable[bytes]  # in pieces, if it may be large


Result = TypeVar("Result")


@dataclass(frozen=True)
class Guarded(Generic[Result]):
    """An action or a download, as the browser calls it."""

    function: Callable[..., Result]
    role: Role

    def __call__(self, view: View, *fields: Query) -> Result:
        view.person.require(self.role)
        return self.function(view, *fields)


Action = TypeVar("Action", bound=Callable[[View, Query], Go | None])
Download = TypeVar("Download", bound=Callable[[View], File])

# Filled as modules are imported, and never changed after.
REGIONS: dict[str, Callable[..., Any]] = {}
ACTIONS: dict[str, Guarded[Go | None]] = {}
DOWNLOADS: dict[str, Guarded[File]] = {}
_DOWNLOAD_NAMES: dict[str, str] = {}


def current_workspace() -> Workspace:
    """For an ordinary callback or layout, which is given no `View`."""
    return current_app.config["WORKSPACE"]


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.split('.', 2)[-1]}.{function.__name__}".replace(".", "-")


def region(draw: Callable[..., Any]) -> Callable[..., html.Div]:
    """Make `draw(view, *arguments)` a part of the page that is redrawn by itself. Arguments are strings or numbers.

    A GridwhyError takes the place of the whole region, so that nothing stale is left in view. It is shown once,
    however many regions it stops.
    """
    name = name_of(draw)

    @wraps(draw)
    def drawn(view: View, *arguments: str | float) -> html.Div:
        # The id leaves out the arguments, so that a region about another case keeps its charts and only updates them.
        outer = view.drawing
        place = _short([outer["id"], name, sum(inner["name"] == name for inner in outer["inner"])])
        node, children = draw_region(view, place, draw, arguments)
        outer["inner"].append(node)
        return region_box(place, children)

    REGIONS[name] = draw
    return drawn


def is_region(value: Any) -> bool:
    return hasattr(value, "__wrapped__") and REGIONS.get(name_of(value)) is value.__wrapped__


def draw_region(view: View, place: str, draw: Callable[..., Any], arguments: Sequence[Any]) -> tuple[Node, Any]:
    """What it read, and its content."""
    outer, shown = view.drawing, view.errors
    node = view.drawing = {"id": place, "name": name_of(draw), "arguments": arguments, "read": [], "inner": []}
    try:
        children = draw(view, *arguments)
    except Exception as error:
        node["inner"], said = [], str(readable(error))
        children = None if said in shown else [notice(said, "error"), _way_on(node) if view.values else None]
        view.errors = (*shown, said)
    view.drawing = outer
    return node, children


def region_box(place: str, children: Any) -> html.Div:
    return html.Div(children, id={"region": place}, className="region", disable_n_clicks=True)


def _short(value: Any) -> str:
    return hashlib.blake2s(repr(value).encode(), digest_size=5).hexdigest()


def _way_on(node: Node) -> html.Div:
    """A link that takes out of the address what a failed region had read from it, or else everything."""
    read = {
        name + "*" * (source == "prefixed"): None
        for source, name, value in node["read"]
        if value and source in ("value", "prefixed")
    }
    marks = attributes(data_set=json.dumps(read or {"*": None}))
    return row(html.A("Go back to the defaults", href="./", className="button small", **marks))


def action(role: Role) -> Callable[[Action], Action]:
    """Let forms and buttons call `function(view, fields)`, for that role and above. The page is then drawn again."""

    def declare(function: Action) -> Action:
        ACTIONS[name_of(function)] = Guarded(function, role)
        return function

    return declare


def download(name: str, role: Role) -> Callable[[Download], Download]:
    """Let links fetch `function(view)` from `/download/<name>`, for that role and above."""

    def declare(function: Download) -> Download:
        DOWNLOADS[name], _DOWNLOAD_NAMES[name_of(function)] = Guarded(function, role), name
        return function

    return declare


def refusal_of(function: Callable[..., Any]) -> str | None:
    """Why the person for whom the page is drawn can't use that action."""
    role = ACTIONS[name_of(function)].role
    return None if actor().may(role) else actor().refusal(role)


def download_name(function: Callable[..., Any]) -> str:
    return _DOWNLOAD_NAMES[name_of(function)]
