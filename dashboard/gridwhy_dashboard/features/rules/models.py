"""Choosing a stored rule base, and putting one in use."""

from typing import Any

from gridwhy.rules.model import RuleModel
from gridwhy.workspace import criteria
from gridwhy.workspace.people import Role
from gridwhy.workspace.rule_roles import USES, role_of
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.ui.controls import TABLE_FILES, button, select
from gridwhy_dashboard.ui.layout import badge, simulated_badge
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go

RULE_FILES = f"{TABLE_FILES},.gridwhy,.model"


def chosen_version(view: View) -> ModelVersion | None:
    """The one in the address; else the paper's detector in use, whose training shows most; or any."""
    models = view.workspace.models
    if view.text("model"):
        return models.get(view.integer("model", 0), "rules")
    if criterion := view.text("criterion"):
        return criteria.opened(view.workspace, criterion)
    return models.in_use("paper") or next(iter(models.newest("rules")), None)


def stored(view: View, version_id: int) -> tuple[ModelVersion, RuleModel]:
    version = view.workspace.models.get(version_id, "rules")
    return version, view.workspace.models.load(version)


def chooser(view: View, version: ModelVersion, *kept: str) -> dict[str, Any]:
    """Choosing another drops all else from the address, but for the parameters in `kept`."""
    models = view.workspace.models
    listed = [*models.newest("rules"), *filter(None, map(models.in_use, USES)), version]
    options = {each.id: each.title for each in sorted(listed, key=lambda each: (each.name, -each.version))}
    also = {"*": None} | {name: view.get(name) for name in kept}
    return select("model", "Rule base", options, version.id, width=340, bare=True, also=also)


def marks(view: View, version: ModelVersion) -> list[Any]:
    """Where it came from, and whether it is in use; if it is not, the button that puts it in use."""
    model = view.workspace.models.load(version)
    role = role_of(view.workspace, model)
    used = view.workspace.models.in_use(role) == version
    unbound = model.history is not None and model.history.settings.mode == "unconstrained"
    return [
        simulated_badge(model.simulated),
        badge("Drafted from data", "warning") if model.drafted else None,
        badge("Untrained") if not model.trained else None,
        badge("Trained without limits", "warning") if unbound else None,
        badge(f"In use {USES[role]}", "good")
        if used
        else button(f"Use {USES[role]}", put_in_use, look="small", model=version.id),
    ]


def approve(view: View, version: ModelVersion) -> str:
    """Put it in use, and say so."""
    role = role_of(view.workspace, view.workspace.models.load(version))
    view.workspace.models.approve(role, version)
    return f"{version.title} is now in use {USES[role]}."


@action(Role.REVIEWER)
def put_in_use(view: View, fields: Query) -> Go:
    return go(say=approve(view, stored(view, fields.integer("model", 0))[0]))
