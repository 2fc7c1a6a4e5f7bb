"""The forms that start a rule base from nothing, and that add to one or take from it."""

from typing import Any

from gridwhy.errors import GridwhyError
from gridwhy.rules import reshaping
from gridwhy.rules.base import RuleBase
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.workspace.people import Role
from gridwhy.workspace.rule_roles import role_of
from gridwhy_dashboard.features.rules.draft import EDITS, read_draft
from gridwhy_dashboard.features.rules.models import stored
from gridwhy_dashboard.features.rules.structure import restructured, typed_attribute, typed_list
from gridwhy_dashboard.ui.controls import form, link, number_field, select, submit, text_field
from gridwhy_dashboard.ui.layout import card, details, note, row
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.view import Go, View, action, go

VALUES_HINT = "Such as 0, 50, 200, or low = 0, high = 200. Words alone are categories."


def new_rules() -> Any:
    fields = form(
        create,
        text_field("name", "Name for the rule base", required=True, width=320),
        *(
            row(
                text_field(f"input{at}", label, width=220, required=not at, hint="With any unit: hydrogen (ppm)"),
                text_field(f"values{at}", f"{label}'s reference values", width=440, hint=VALUES_HINT),
            )
            for at, label in enumerate(("First input", "Second input"))
        ),
        text_field(
            "grades",
            "Answers",
            required=True,
            width=670,
            hint="Classes such as healthy, arcing; or grades with their values: none = 0, small = 2, large = 8.",
        ),
        row(submit("Write the rules")),
    )
    lead = "One input is enough to begin. More inputs, values and answers can be added in the editor."
    return card(fields, title="Start from nothing", lead=lead, tools=link("Cancel", "/rules", look="small"))


@action(Role.REVIEWER)
def create(view: View, fields: Query) -> Go:
    given = [(fields.text(f"input{at}"), fields.text(f"values{at}")) for at in range(2)]
    attributes = [typed_attribute(*each) for each in given if any(each)]
    parts = [[side.strip() for side in part.rsplit("=", 1)] for part in typed_list(fields.text("grades"))]
    if len({len(part) for part in parts}) > 1:
        raise GridwhyError("Give every answer a value, or none of them.")
    utilities = {part[0]: typed_number(part[1], f"The value of {part[0]}") for part in parts if part[1:]}
    grades = sorted((part[0] for part in parts), key=lambda name: utilities.get(name, 0))
    model = reshaping.blank_model(attributes, grades, sorted(utilities.values()))
    version = view.workspace.models.start("rules", fields.text("name"), model, "Started from nothing")
    said = f"{version.title} says nothing yet. Give each rule its beliefs; a case that meets none needs review."
    return go("/rules", model=version.id, tab="edit", say=said)


def _form(version_id: int, change: str, button: str, *fields: Any, **values: Any) -> Any:
    return form(restructure, row(*fields, submit(button, look="button")), model=version_id, change=change, **values)


def value_forms(version_id: int, base: RuleBase, at: int) -> Any:
    axis = base.axes[at]
    word = "category" if axis.scale == "category" else "reference value"
    new = [] if axis.scale == "category" else [number_field("value", "New reference value", width=140)]
    values = {step: axis.label(step) for step in range(len(axis.references))}
    return details(
        f"Add or remove a {word}",
        _form(version_id, "add-value", "Add it", *new, text_field("name", "Its name", width=120), input=at),
        _form(version_id, "remove-value", "Remove it", select("value", "To remove", values, 0, width=200), input=at),
    )


def make_up_forms(version_id: int, base: RuleBase) -> list[Any]:
    axes = {at: axis.name for at, axis in enumerate(base.axes)}
    numbers = {at: each.name for at, each in enumerate(base.attributes) if each.scale != "category"}
    word, fused = "grade" if base.ordered else "class", isinstance(base, RuleSet)

    def choose(name: str, label: str, options: dict[Any, str], width: int = 200) -> Any:
        return select(name, label, options, next(iter(options), ""), width=width)

    def change(name: str, button: str, *fields: Any) -> Any:
        return _form(version_id, name, button, *fields)

    parts = {at: lattice.name for at, lattice in enumerate(base.lattices) if at}
    becomes = "" if fused else " The table then becomes one of a set, and its rules are fused by Dempster's rule too."
    utility = [number_field("utility", "Its value", width=80)] if base.ordered else []
    return [
        details(
            "Inputs",
            change(
                "add-input",
                "Add the input",
                text_field("name", "New input", width=380),
                text_field("values", "Its reference values", width=380, hint=VALUES_HINT),
            ),
            note("The stored cases lack a new input, so the new version has none until it is trained on a table."),
            change("remove-input", "Remove the input", choose("input", "Input to remove", axes)),
        ),
        details(
            "Grades" if base.ordered else "Classes",
            change("add-grade", f"Add the {word}", text_field("name", f"New {word}", width=150), *utility),
            change("remove-grade", f"Remove the {word}", choose("grade", "To remove", dict(enumerate(base.grades)))),
        ),
        details(
            "Rule bases",
            change(
                "add-base",
                "Add the rule base",
                choose("first", "On the input", axes, 170),
                choose("second", "and", {"": "no other"} | {str(at): name for at, name in axes.items()}, 170),
            ),
            note(f"It says nothing until you fill it in or train it.{becomes}"),
            change("remove-base", "Remove the rule base", choose("base", "Rule base to remove", parts))
            if parts
            else None,
        ),
        details(
            "Ratios and shares",
            change(
                "add-quotient",
                "Add it as an input",
                choose("top", "Divide", numbers, 150),
                choose("bottom", "by", {"sum": "the sum of all in its unit"} | {str(a): n for a, n in numbers.items()}),
            ),
            note(f"It gets a rule base of its own.{becomes}"),
        )
        if len(numbers) > 1
        else None,
    ]


def has_fixed_make_up(view: View, model: RuleModel) -> bool:
    """Whether something else in gridwhy relies on its inputs and grades."""
    return role_of(view.workspace, model) != "rules"


def check_role(view: View, saved: RuleModel, changed: RuleModel) -> None:
    """Refuse a next version that could no longer do the job of the last."""
    if has_fixed_make_up(view, saved) and role_of(view.workspace, changed) != role_of(view.workspace, saved):
        raise GridwhyError(
            "Nothing was saved. gridwhy relies on this rule base's inputs, grades and threshold, so a version of it "
            "must keep them. Save it under another name."
        )


@action(Role.REVIEWER)
def restructure(view: View, fields: Query) -> Go:
    """Try the change, and then add it to the unsaved edits."""
    version, saved = stored(view, fields.integer("model", 0))
    draft = read_draft(view, saved)
    for change in (each for each in draft.changes if each.problem):
        raise GridwhyError(f"Correct or undo the edit of {change.name} first. {change.problem}")
    changed, _ = restructured(draft.model, fields)
    kept = {f"{EDITS}s_{draft.stage + 1}.{name}": value for name, value in fields.values.items() if name != "model"}
    fresh = len(changed.base.lattices) > len(draft.model.base.lattices)
    shown = {"rule": changed.base.lattices[-1].rules.start + 1, "part": "rule"} if fresh else {"rule": None}
    return go(None, kept | shown, model=version.id)
