"""Builds a decision's report from the same story and figures as its page."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import accumulate

import jinja2
from plotly.offline import get_plotlyjs

from gridwhy.outcome import STATUS_WORDS
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.replay import differences
from gridwhy.workspace.store.database import now, when
from gridwhy.workspace.store.reviews import Review
from gridwhy_dashboard.report.telling import (
    cautions,
    named,
    on_record,
    overruled_elsewhere,
    provenance,
    standing,
    tell,
    where_and_when,
)
from gridwhy_dashboard.report.track_record import track_record
from gridwhy_dashboard.ui.query import Query

_HEADLINES, _LONGEST_HEADLINE = 4, 14  # how many of a story's figures are set large, and the characters of one
_PRINTED_REVIEWS, _PRINTED_REASONS = 6, 1200  # how many fit the second page, and the characters of their reasons
_ATTESTATIONS = {
    "accepted": "I accept “{verdict}” as the basis for the action on page 1, knowing that no person had checked it "
    "when this report was made.",
    "review": "I understand that the finding on page 1 is not established, and I will have it reviewed before it is "
    "relied on.",
    "confirmed": "I accept “{verdict}”, as confirmed by {by}, as the basis for the action on page 1.",
    "overridden": "I accept the verdict of {by}, “{verdict}”, in place of gridwhy's.",
    "set aside": "I understand that the verdict on page 1 does not stand, for the reason given above it.",
}


def render(workspace: Workspace, decision_id: str, query: Query | None = None) -> str:
    stored = workspace.decisions.get(decision_id)
    case = workspace.decisions.case(stored.id)
    story, name = tell(case, query), named(workspace, stored, query or Query())
    reviews = workspace.reviews.of(stored)[::-1]
    if story.edits:
        said = standing(replace(stored, outcome=story.outcome), None, story.advice)
    else:
        said = on_record(workspace, stored, story.advice)
    plain = (fact for fact in story.facts.items() if fact[0] not in story.technical)
    headlines = dict([fact for fact in plain if len(fact[1]) <= _LONGEST_HEADLINE][:_HEADLINES])
    set_aside = workspace.replacements.later(stored.input) or overruled_elsewhere(workspace, stored)
    script, script_hash = _script()
    return _template().render(
        stored=stored,
        name=name,
        where=where_and_when(stored),
        story=story,
        said=said,
        cautions=cautions(workspace, stored, said),
        headlines=headlines,
        figures={name: value for name, value in story.facts.items() if name not in headlines},
        record=track_record(case, stored),
        attestation=_ATTESTATIONS["set aside" if set_aside else said.look].format(verdict=said.verdict, by=said.by),
        replayed=case.decision.outcome,
        provenance=provenance(workspace, stored, name),
        differences=differences(stored.outcome, case.decision.outcome),
        reviews=reviews,
        printed=_printed(reviews),
        made=when(now()),
        when=when,
        status_words=STATUS_WORDS,
        styles=_text("gridwhy_assets", "0-theme.css") + _text(__package__, "report.css"),
        logo=_text("gridwhy_assets", "logo.svg"),
        script=script,
        script_hash=script_hash,
    )


def _printed(reviews: Sequence[Review]) -> int:
    """How many of the latest reviews the second page has room for. The first one's reason is on the first page."""
    lengths = accumulate(len(review.reason) for review in reviews[1:_PRINTED_REVIEWS])
    return 1 + sum(length <= _PRINTED_REASONS for length in lengths)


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
