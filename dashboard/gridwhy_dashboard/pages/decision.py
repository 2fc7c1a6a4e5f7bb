"""/decisions/<id>: one recorded decision, its explanation, its review and its replay."""

from typing import Any

import dash
from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy_dashboard.features.decisions.handover import report_link
from gridwhy_dashboard.features.decisions.panel import explained_decision, to_review
from gridwhy_dashboard.features.decisions.replay import replayed
from gridwhy_dashboard.features.decisions.review import review_card
from gridwhy_dashboard.features.decisions.versions import version_notice
from gridwhy_dashboard.report.telling import judged_by, named, provenance, where_and_when
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.fold import fold
from gridwhy_dashboard.ui.layout import card, columns, empty, heading, notice
from gridwhy_dashboard.ui.view import View, region


@region
def layout(view: View) -> Any:
    workspace = view.workspace
    try:
        stored = workspace.decisions.get(view.path.rstrip("/").rpartition("/")[2])
    except GridwhyError as error:
        return empty("No such decision", str(error), link("Open the log", "/log", look="primary"))
    name = named(workspace, stored, view)
    lead = f"{TITLES[stored.kind]}, judged on {when(stored.created)} by {judged_by(stored.versions)}."
    lead = " · ".join(filter(None, (where_and_when(stored), lead)))
    tools = [link("All decisions", "/log", look="button")]
    tools += [link("The record", "/lines", look="button", decision=stored.id)] * len(
        Inbox(workspace).held([stored.input])
    )
    return [
        heading(name, lead, *tools, to_review(), report_link(stored.id)),
        _superseded(view, stored),
        version_notice(view, stored.input, stored.id),
        *explained_decision(view, stored.id, review_card(view, stored.id)),
        _audit(view, stored.id, name),
    ]


@region
def _audit(view: View, decision_id: str, name: str) -> Any:
    def content() -> Any:
        stored = view.workspace.decisions.get(decision_id)
        on_record = card(_listed(provenance(view.workspace, stored, name)), title="On record")
        return on_record if stored.erased else columns(on_record, replayed(view, stored.id))

    lead = "Which input and model, and whether the result comes out the same again"
    return fold(view, "audit", "For an auditor", content, lead=lead, opened=view.flag("replay"))


def _superseded(view: View, stored: StoredDecision) -> Any:
    if stored.successor is None:
        return None
    latest = view.workspace.decisions.get(stored.successor)
    said = f"This input has been judged again since, as “{latest.outcome.headline}”. "
    return notice([said, link("Open the latest decision", f"/decisions/{latest.id}")])


def _listed(values: dict[str, str]) -> html.Dl:
    return html.Dl(
        [part for name, value in values.items() for part in (html.Dt(name), html.Dd(value))], className="provenance"
    )


dash.register_page(__name__, path_template="/decisions/<decision_id>", name="Decision")
