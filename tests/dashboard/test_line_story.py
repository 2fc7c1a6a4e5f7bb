"""The fusion's charts hold the algebra's numbers, and the story follows a what-if."""

import numpy as np
import pytest

from gridwhy.errors import GridwhyError
from gridwhy.evidence.fusion import fuse
from gridwhy.lines.simulate import record
from gridwhy.studies.validation import trial
from gridwhy.words import percent
from gridwhy.workspace.kinds.base import MODEL
from gridwhy.workspace.kinds.lines import KIND
from gridwhy_dashboard.features.evidence.figures import (
    fusion_charts,
    masses_chart,
    mosaic_chart,
    rules_chart,
    votes_chart,
    witnesses_chart,
)
from gridwhy_dashboard.features.evidence.story import fusion_sentence
from gridwhy_dashboard.features.lines.story import tell
from gridwhy_dashboard.features.validation.figures.errors import confusion_chart
from gridwhy_dashboard.report.track_record import tally
from gridwhy_dashboard.ui.query import Query

CLASSES = ("a", "b", "c")


def test_the_mosaic_fills_the_square_and_its_hatched_area_is_the_conflict():
    fusion = fuse(CLASSES, "XYZ", np.random.default_rng(0).dirichlet(np.ones(3), 3), np.array([0.7, 0.9, 0.5]))
    for step in fusion.steps:
        traces = mosaic_chart(fusion, step).figure["data"]
        areas = {trace["name"]: trace["width"] @ trace["y"] for trace in traces}
        assert [trace["name"] for trace in traces if "pattern" in trace["marker"]] == ["conflict"]
        assert areas.pop("conflict") == pytest.approx(step.conflict)
        assert list(areas.values()) == pytest.approx(step.agreed)


def test_a_source_that_is_not_fused_is_shown_beside_the_others():
    fusion = fuse(CLASSES, ("SVM", "DBN", "Logistic"), np.full((3, 3), 1 / 3), np.array([1, 1, 0]))
    rows = masses_chart(fusion).figure["data"][0]["y"]
    assert rows == ["SVM", "DBN", "Before rescaling", "Fused", "Logistic (not fused)"]


def test_both_levels_are_drawn_and_told():
    opinions = [[0.8, 0.1, 0], [0.7, 0.1, 0], [0, 0.9, 0], [0, 0, 0]]
    fusion = fuse(CLASSES, "WXYZ", opinions, witnesses=("Size", "Size", "Shape", "Shape"))
    assert witnesses_chart(fusion).figure["data"][0]["y"] == ["W", "X", "Size, as one", "Shape (Y)"]
    assert masses_chart(fusion).figure["data"][0]["y"] == ["Size", "Shape", "Before rescaling", "Fused"]
    assert fusion_sentence(fusion).startswith("One of two methods agrees; “Size” points to a.")
    assert witnesses_chart(fusion.with_reliabilities({"W": 0})) is None


def test_the_plain_picture_gives_each_method_and_their_result():
    fusion = fuse(CLASSES, "XY", [[0.6, 0.1, 0], [0.1, 0.3, 0]])  # what is left of 1 is shared evenly
    (bars,) = votes_chart(fusion).figure["data"]
    assert bars["x"] == pytest.approx([0.7, 0.5, (0.45 + 0.18 / 3) / 0.81])
    assert bars["text"] == ["a, 70%", "b, 50%", "a, 63%"]


def test_outright_contradiction_reads_cannot_combine():
    fusion = fuse(CLASSES, "XY", np.eye(3)[:2])
    assert "cannot combine" in fusion_sentence(fusion)
    assert "cannot combine" in rules_chart(fusion).json
    assert "Fused" not in fusion_charts(fusion)[1].json


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (1e-9, "<0.1%"), (0.034, "3.4%"), (0.5, "50%"), (0.9996, ">99.9%"), (1, "100%")]
)
def test_no_share_is_rounded_to_nothing_or_to_certainty(share, text):
    assert percent(share) == text


@pytest.fixture(params=["lines", "lines-paper"])
def case(request, workspace):
    model = workspace.models.load(workspace.models.in_use(request.param))
    return KIND.case("a record", record("arcing", seed=9), {MODEL: model})


def test_a_what_if_is_marked_and_the_plain_story_is_the_stored_one(case):
    plain, edited = tell(case, Query()), tell(case, Query({"trust.on0": "0", "trust.1": "0,25"}))
    assert (plain.outcome, plain.edits) == (case.decision.outcome, {})
    assert edited.outcome == case.decision.with_reliabilities({"SVM": 0, "DBN": 0.25}).outcome
    assert edited.edits["Reliability of DBN"].endswith("→ 0.25")


def test_with_every_source_off_there_is_no_ground_for_a_verdict(case):
    story = tell(case, Query({f"trust.on{number}": "0" for number in range(len(case.model.sources))}))
    assert story.outcome.status == "review"
    assert story.facts["Methods that agree"] == "0 of 0"
    assert all(chart.json for chart in story.why)


@pytest.mark.parametrize("typed", ["", "1.5", "much"])
def test_a_reliability_from_the_browser_is_checked(case, typed):
    with pytest.raises(GridwhyError, match="reliability of SVM"):
        tell(case, Query({"trust.0": typed}))


def test_a_models_track_record_and_confusion_table_count_its_held_out_records(case):
    model = case.model
    wrong = model.held_out_probabilities.argmax(axis=1) != model.training_index.labels
    counted = tally(model, trial(model), simulated=True)
    assert (counted.cases, counted.wrong) == (170, wrong.sum())
    assert (counted.confident, counted.slips) == (model.held_out_accepted.sum(), wrong[model.held_out_accepted].sum())
    headings, *rows = confusion_chart(trial(model), "Fused").figure["meta"]["rows"]
    assert headings[1:] == [f"Called {name}" for name, *_ in rows] == [f"Called {name}" for name in model.classes]
    assert sum(row[1 + at] for at, row in enumerate(rows)) == 170 - wrong.sum()
