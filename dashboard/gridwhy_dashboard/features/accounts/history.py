"""Who made a model version, from the audit trail."""

from dash import html

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.ui.layout import note

_DID = {trail.SAVED: "saved", trail.PUT_IN_USE: "put in use"}


def made_by(workspace: Workspace, version: ModelVersion) -> html.P | None:
    """Who saved it, and who last put it in use. None for one from before the trail was kept."""
    latest = {change.what: change.by for change in workspace.trail.about(f"model {version.id}")}
    said = [f"{did} by {latest[what]}" for what, did in _DID.items() if what in latest]
    return note("; ".join(said)) if said else None
