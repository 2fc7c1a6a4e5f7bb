"""Builds a decision's report from the same story and figures as its page."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
from plotly.offline import get_plotlyjs

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.replay import differences
from gridwhy.workspace.store.database import now, when
from gridwhy_dashboard.report.telling import named, provenance, standing, tell
from gridwhy_dashboard.ui.query import Query

_STYLES = ("0-theme.css", "1-frame.css", "2-pieces.css")


def render(workspace: Workspace, decision_id: str, query: Query | None = None) -> str:
    stored = workspace.decisions.get(decision_id)
    case = workspace.decisions.case(stored.id)
    story, name, reviews = tell(case, query), named(workspace, stored, query or Query()), workspace.reviews.of(stored)
    script, script_hash = _script()
    return _template().render(
        stored=stored,
        name=name,
        story=story,
        standing=standing(stored, reviews[-1]) if reviews and not story.edits else None,
        replayed=case.decision.outcome,
        provenance=provenance(workspace, stored, name),
        differences=differences(stored.outcome, case.decision.outcome),
        reviews=reviews,
        made=when(now()),
        when=when,
        styles="\n".join([*(_text("gridwhy_assets", name) for name in _STYLES), _text(__package__, "report.css")]),
        logo=_text("gridwhy_assets", "logo.svg"),
        script=script,
        script_hash=script_hash,
    )


def _text(package: str, name: str) -> str:
    return (files(package) / name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        _text(__package__, "report.html")
    )


def _script() -> tuple[str, str]:
    """The one script that the report may run, and its hash for the content security policy."""
    script = ";\n".join([get_plotlyjs(), _text("gridwhy_assets", "1-plot.js"), _text(__package__, "report.js")])
    return script, base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
