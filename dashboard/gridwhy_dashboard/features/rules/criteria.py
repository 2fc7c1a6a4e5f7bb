"""The record analysis's criteria: where their rule bases are found."""

from typing import Any

from gridwhy.analysis import CRITERIA, QUESTIONS
from gridwhy.workspace import criteria
from gridwhy.workspace.kinds.analysis import KIND, role_of_criterion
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


def criterion_notice(view: View, version: ModelVersion) -> Any:
    """What a criterion's rule base is for. Nothing for any other."""
    if (found := criteria.criterion_of(view.workspace.models.load(version))) is None:
        return None
    one = CRITERIA[found]
    return notice(f"{QUESTIONS[one.question].title} {one.reason} An edit counts once it is saved and put in use.")
