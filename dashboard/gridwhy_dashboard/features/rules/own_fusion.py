"""Fusing the user's own classifiers, from a table of their probabilities."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from dash import html

from gridwhy.files.export import form_of
from gridwhy.files.tables import Table
from gridwhy.rules.scoring import returned
from gridwhy.studies.classifier_fusion import RULES, TARGETS, FusedClassifiers, fuse_table
from gridwhy.words import percent
from gridwhy.workspace.people import Role
from gridwhy.workspace.rule_training import uploaded_table
from gridwhy_dashboard.features.evidence.panel import fusion_levels, reset, trust_controls
from gridwhy_dashboard.features.evidence.story import asked_trust
from gridwhy_dashboard.ui.controls import TABLE_FILES, download_link, link, segments, select, upload
from gridwhy_dashboard.ui.layout import badge, card, note, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import File, Go, View, action, download, go, region

PAGE_SIZE = 8
_EXAMPLE = [["arcing", "0.9", "0.1", "0.6", "0.4"], ["steady", "0.3", "0.7", "0.2", "0.8"]]

_fused = lru_cache(maxsize=2)(fuse_table)


def _target(view: View, source: Table) -> str:
    plain = [column for column in source.columns if ":" not in column] or source.columns
    return view.choice("target", source.columns, next(filter(None, map(source.find, TARGETS)), plain[-1]))


def _opened(view: View) -> tuple[Table, FusedClassifiers]:
    source = uploaded_table(view.workspace, view.text("table"))
    return source, _fused(source, _target(view, source))


@region
def page(view: View) -> Any:
    tools = [
        upload("Upload probabilities", receive, accept=TABLE_FILES),
        link("Back to the rules", "/rules", look="small"),
    ]
    lead = "Any models will do. Give their probabilities on cases that they were not trained on."
    if not view.text("table"):
        headings = ["truth", "svm: arcing", "svm: steady", "forest: arcing", "forest: steady"]
        return card(
            note("The table has a row for each case: its true class, and each classifier's probability of each class."),
            table(headings, _EXAMPLE, label="An example"),
            note("Rows with a blank true class are only scored. A column headed group keeps an event's rows together."),
            title="Fuse your own classifiers",
            lead=lead,
            tools=tools,
        )
    source = uploaded_table(view.workspace, view.text("table"))
    choice = select("target", "Column of true classes", source.columns, _target(view, source), width=240)
    return [card(row(choice), standings(view), title="Fuse your own classifiers", lead=lead, tools=tools), cases(view)]


@region
def standings(view: View) -> Any:
    _, fused = _opened(view)
    together, best = fused.standings[0], max(fused.standings[len(RULES) :], key=lambda each: each.accuracy)
    said = (
        f"Fused by Dempster's rule, they are right on {together.accuracy:.1%} of {(fused.labels >= 0).sum():,} cases. "
        f"The best alone, {best.name}, is right on {best.accuracy:.1%}."
    )
    rows = [
        [
            each.name,
            f"{each.accuracy:.1%}",
            f"{each.log_loss:.3f}",
            "" if each.reliability is None else f"{each.reliability:.2f}",
        ]
        for each in fused.standings
    ]
    return [
        html.P(said, className="sentence"),
        table(
            ["Verdicts of", "Accuracy", "Log-loss", "Reliability"],
            rows,
            label="Rules and classifiers",
            numeric=(1, 2, 3),
        ),
        note(
            "Each case was fused with reliabilities learned on the other four fifths. Yager's rule names the same "
            "class as Dempster's, and is less sure of it where the classifiers clash. ",
            fused.confidence.promise("case"),
        ),
        row(download_link("Download the table with verdicts", verdicts)),
    ]


@region
def cases(view: View) -> Any:
    source, fused = _opened(view)
    probabilities = fused.predict_proba()
    said, own = probabilities.argmax(axis=1), np.nan_to_num(fused.opinions).argmax(axis=2)
    groups = {
        "split": np.flatnonzero(np.ptp(own, axis=0)),
        "wrong": np.flatnonzero((fused.labels >= 0) & (said != fused.labels)),
        "all": np.arange(len(said)),
    }
    among = view.choice("among", groups, "split" if len(groups["split"]) else "all")
    start, pager = paging(view, len(groups[among]), PAGE_SIZE)
    shown = groups[among][start : start + PAGE_SIZE].tolist()
    case = view.integer("case", shown[0] if shown else 0, 0, len(said) - 1)
    rows = [
        [
            link(f"Line {source.line(at)}", None, reset(), case=at),
            *(
                fused.classes[v] if np.isfinite(p[at, 0]) else "–"
                for v, p in zip(own[:, at], fused.opinions, strict=True)
            ),
            f"{fused.classes[said[at]]} ({percent(probabilities[at].max())})",
            [fused.classes[truth], " ", badge("Wrong", "error") if truth != said[at] else None] if truth >= 0 else "",
        ]
        for at in shown
        for truth in [fused.labels[at]]
    ]
    names = {"split": "They disagree", "wrong": "Fused wrongly", "all": "All"}
    options = {key: f"{name} ({len(groups[key]):,})" for key, name in names.items()}
    current = shown.index(case) if case in shown else None
    return [
        card(
            table(["Case", *fused.sources, "Fused", "In truth"], rows, label="Cases", current=current),
            pager,
            title="The cases",
            tools=segments("among", options, among, label="Which cases", page=None),
        ),
        card(breakdown(view, case), title=f"How line {source.line(case)} is fused"),
    ]


@region
def breakdown(view: View, case: int) -> Any:
    fusion = _opened(view)[1].explain(case)
    return [*fusion_levels(view, fusion.with_reliabilities(asked_trust(view, fusion))), *trust_controls(view, fusion)]


@action(Role.REVIEWER)
def receive(view: View, fields: Query) -> Go:
    uploaded_table(view.workspace, fields.text("upload"))
    return go("/rules", task="fuse", table=fields.text("upload"))


@download("fused-classifiers", Role.VIEWER)
def verdicts(view: View) -> File:
    source, fused = _opened(view)
    form = form_of(source.name)
    return File(f"{Path(source.name).stem} fused.{form}", returned(source, [fused.verdict_columns()], form))
