"""The record analysis's criteria: where their rule bases are found."""

from typing import Any

from gridwhy.analysis import CRITERIA, QUESTIONS
from gridwhy.rules.sparse import as_written
from gridwhy.workspace import criteria
from gridwhy.workspace.kinds.analysis import KIND, role_of_criterion
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.models import ModelVersion
from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import badge, card, heading, notice
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import View


def criteria_page(view: View) -> list[Any]:
    edited, cards = KIND.in_use(view.workspace.models, {}), []
    for question in QUESTIONS.values():
        rows = [
            [
                [
                    link(one.title, "/rules", criterion=one.id),
                    " ",
                    badge("Edited", "info") if role_of_criterion(one.id) in edited else None,
                ],
                one.witness,
                one.reason,
            ]
            for one in CRITERIA.values()
            if one.question == question.id
        ]
        if rows:
            cards.append(
                card(table(("Criterion", "Witness", "Why it holds"), rows, label=question.title), title=question.title)
            )
    lead = "Each question about a relay record is answered by small rule bases. Open one to read or edit its rules."
    return [heading("The record analysis's criteria", lead, link("Other rule bases", "/rules", look="button")), *cards]


def unstored_criterion(view: View) -> list[Any] | None:
    """For a viewer, the rules of a criterion that no one has opened yet: the full page would store it."""
    chosen = "" if view.person.may(Role.REVIEWER) or view.text("model") else view.text("criterion")
    if not chosen or criteria.held(view.workspace, chosen):
        return None
    one = CRITERIA[chosen]
    base = one.model.base
    rows = [[base.written_condition(rule), *(f"{belief:.0%}" for belief in rule.beliefs)] for rule in as_written(base)]
    numeric = range(1, len(base.grades) + 1)
    return [
        heading(
            one.title,
            f"{QUESTIONS[one.question].title} {one.reason}",
            link("Criteria", "/rules", look="button", criteria=1),
        ),
        card(
            table(("If", *base.grades), rows, label="Rules", numeric=numeric),
            title="Its rules",
            lead="Each rule's belief in each answer. They are gridwhy's own: no one has edited them.",
        ),
    ]


def criterion_notice(view: View, version: ModelVersion) -> Any:
    """What a criterion's rule base is for. Nothing for any other."""
    if (found := criteria.criterion_of(view.workspace.models.load(version))) is None:
        return None
    one = CRITERIA[found]
    return notice(f"{QUESTIONS[one.question].title} {one.reason} An edit counts once it is saved and put in use.")
