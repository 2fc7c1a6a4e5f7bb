"""The way from a decision to its report."""

from dash import html

from gridwhy.workspace.people import Role
from gridwhy_dashboard.report.document import render
from gridwhy_dashboard.ui.controls import Look, download_link
from gridwhy_dashboard.ui.view import File, View, download


def report_link(decision_id: str, look: Look = "primary") -> html.A:
    """The report carries the page's what-if edits, marked as such."""
    return download_link("Download the report", report, look=look, report_of=decision_id)


@download("handover-report", Role.VIEWER)
def report(view: View) -> File:
    decision_id = view.text("report_of")
    return File(f"gridwhy-decision-{decision_id}.html", render(view.workspace, decision_id, view).encode())
