"""A rule base's versions: compare, restore, import and export."""

from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.files.export import form_of
from gridwhy.rules import editing
from gridwhy.rules.dataset import incomplete_notes
from gridwhy.rules.expert_table.adopting import adopt
from gridwhy.rules.expert_table.reading import read_model
from gridwhy.rules.expert_table.writing import to_table
from gridwhy.words import counted
from gridwhy.workspace.people import Role
from gridwhy.workspace.rule_roles import USES, role_of
from gridwhy.workspace.store.database import when
from gridwhy_dashboard.features.accounts.history import made_by
from gridwhy_dashboard.features.rules.draft import read_draft
from gridwhy_dashboard.features.rules.models import RULE_FILES, approve, stored
from gridwhy_dashboard.features.rules.structure_forms import check_role
from gridwhy_dashboard.features.rules.training.words import cases_named, cost_of_change
from gridwhy_dashboard.ui.controls import button, download_link, link, upload
from gridwhy_dashboard.ui.layout import badge, card, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region


@region
def tab(view: View, version_id: int) -> Any:
    version, model = stored(view, version_id)
    models = view.workspace.models
    history, used = models.versions("rules", version.name), [models.in_use(role) for role in USES]
    start, pager = paging(view, len(history), 10, "versions_page")
    shown = history[start : start + 10]
    rows = [
        [
            [
                link(f"Version\N{NO-BREAK SPACE}{each.version}", "/rules", model=each.id, tab="versions"),
                " ",
                badge("In use", "good") if each in used else None,
            ],
            [when(each.created).replace(" ", "\N{NO-BREAK SPACE}"), made_by(view.workspace, each)],
            each.note,
            row(
                link("Compare", None, look="small", against=each.id, page=None) if each != version else None,
                button("Restore", restore, look="small", model=each.id, newest=history[0].id)
                if each != history[0]
                else None,
            ),
        ]
        for each in shown
    ]
    listing = table(
        ["Version", "Saved", "Note", ""],
        rows,
        label="Versions",
        current=shown.index(version) if version in shown else None,
    )
    tools = [
        download_link("Export CSV", export, model=version_id, form="csv"),
        download_link("Export xlsx", export, model=version_id, form="xlsx"),
        download_link("Export the model file", export, model=version_id, form="model"),
        upload(
            "Import a table as the next version",
            import_table,
            accept=RULE_FILES,
            model=version_id,
            newest=history[0].id,
        ),
    ]
    lead = "Restoring or importing adds a version. None is ever changed or removed."
    earlier = next((each.id for each in history if each.id < version_id), 0)
    unsaved = notice(["Exports include your unsaved edits. ", link("Back to the editor", None, tab="edit")])
    return [
        unsaved if read_draft(view, model).changes else None,
        card(listing, pager if len(history) > 10 else None, title="Versions", lead=lead, tools=tools),
        comparison(view, version_id, earlier),
    ]


@region
def comparison(view: View, version_id: int, earlier: int) -> Any:
    against = view.integer("against", earlier)
    if not against:
        return None
    (old, before), (new, after) = stored(view, against), stored(view, version_id)
    changes, effect = editing.differences(before, after), editing.effect(before, after)
    lead = f"{counted(len(changes), 'difference')}."
    if effect:
        lead += (
            f" On {cases_named(after)}, version {new.version} fixes {len(effect.fixed):,} and breaks"
            f" {len(effect.broken):,}; the error goes from {effect.error_before:.4g} to {effect.error_after:.4g}."
        )
    lead = " ".join([lead, *cost_of_change(before, after)])
    start, pager = paging(view, len(changes), 15)
    listing = table(
        ["What", f"Version {old.version}", f"Version {new.version}"], changes[start : start + 15], label="Differences"
    )
    shown = [listing, pager] if changes else [note("The two versions hold the same rules.")]
    return card(*shown, title=f"From version {old.version} to version {new.version}", lead=lead)


@action(Role.REVIEWER)
def restore(view: View, fields: Query) -> Go:
    """If a version of this rule base is in use, the restored one takes its place."""
    version, model = stored(view, fields.integer("model", 0))
    models, said = view.workspace.models, f"Restored version {version.version}"
    used = models.in_use(role_of(view.workspace, model))
    kept = models.save("rules", version.name, model, said, based_on=fields.integer("newest", 0))
    use = approve(view, kept) if used and used.name == version.name else "It is not in use."
    return go("/rules", model=kept.id, tab="versions", say=f"{said} as version {kept.version}. {use}")


@action(Role.REVIEWER)
def import_table(view: View, fields: Query) -> Go:
    version, model = stored(view, fields.integer("model", 0))
    path = view.workspace.uploads.small_file(fields.text("upload"))
    imported = adopt(model, read_model(path))
    check_role(view, model, imported)
    kept = view.workspace.models.save(
        "rules", version.name, imported, f"From {path.name}", based_on=fields.integer("newest", 0)
    )
    return go(
        "/rules",
        model=kept.id,
        tab="versions",
        say=" ".join([f"Saved as {kept.title}. It is not yet in use.", *incomplete_notes(imported.base)]),
    )


@download("rules-versions-export", Role.VIEWER)
def export(view: View) -> File:
    version, model = stored(view, view.integer("model", 0))
    form, name = view.choice("form", ("csv", "xlsx", "model")), f"{version.name} v{version.version}"
    draft = read_draft(view, model)
    for change in (each for each in draft.changes if each.problem):
        raise GridwhyError(f"Nothing was exported. Correct or undo the edit of “{change.name}”. {change.problem}")
    model, name = draft.model, name + " with unsaved edits" * bool(draft.changes)
    if form == "model":
        data = bundles.pack("rules", model) if draft.changes else view.workspace.models.export(version)
        return File(f"{name}.gridwhy", data)
    file = f"{name}.{form}"
    return File(file, to_table(model, form_of(file)))
