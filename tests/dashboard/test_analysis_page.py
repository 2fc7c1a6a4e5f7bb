"""An analysis on the page and in the report, its wiring corrections, and the channel form."""

import json
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

from gridwhy.analysis import QUESTIONS, analyse
from gridwhy.analysis.header import RelayReport
from gridwhy.analysis.register import Register
from gridwhy.analysis.simulation import demo_records
from gridwhy.errors import GridwhyError
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from gridwhy_dashboard.features.analysis import story
from gridwhy_dashboard.features.analysis.figures.course import timeline_chart, waveforms_chart
from gridwhy_dashboard.features.analysis.figures.feeders import energy_chart
from gridwhy_dashboard.features.analysis.figures.overlay import Laid, overlay_chart
from gridwhy_dashboard.features.analysis.figures.place import place_chart
from gridwhy_dashboard.features.analysis.overlay import overlay
from gridwhy_dashboard.features.analysis.panel import measures, panel
from gridwhy_dashboard.features.evidence.figures import votes_chart
from gridwhy_dashboard.features.records import channels, wiring
from gridwhy_dashboard.pages import lines
from gridwhy_dashboard.report.document import render
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import View
from record_files import ground_fault, write_record
from textbook_faults import HEALTHY, OPEN, faulted, made


@pytest.fixture(scope="module")
def analyses():
    records, rows = demo_records()
    return [analyse(recording, Register(rows)) for recording in records]


def drawn(draw, workspace, *arguments, **values):
    view = View(workspace, "/lines", values)
    page = json.dumps(json.loads(to_json_plotly(draw(view, *arguments))), ensure_ascii=False)
    assert not view.errors
    return page


def imported(workspace, *paths):
    return [Inbox(workspace).get(result.record_id) for result in Intake(workspace).files(paths)]


def trace(chart, name):
    return next(found for found in chart.figure["data"] if found.get("name") == name)


def test_the_pictures_show_the_figures_of_the_sentence(analyses):
    analysis = next(one for one in analyses if one.location.km and one.trip)
    fault, analysis = analysis.fault, replace(analysis, relay=RelayReport("AB", 1.5))
    place = place_chart(analysis)
    assert trace(place, "The fault")["x"] == [pytest.approx(analysis.location.km, abs=0.01)]
    assert trace(place, "Range")["x"] == pytest.approx(analysis.location.range_km, abs=0.011)
    assert place.figure["meta"]["rows"][-1] == ["The relay's own", 1.5]
    assert "phase A to phase B, 1.5 km. That is not the type" in story.relay_sentence(analysis)
    assert trace(timeline_chart(analysis), "The relay trips")["x"] == [
        pytest.approx(1000 * (analysis.trip - fault.onset), abs=0.01)
    ]
    band = waveforms_chart(analysis).figure["layout"]["shapes"][0]
    assert (band["x0"], band["x1"]) == pytest.approx((0, 1000 * (fault.cleared - fault.onset)), abs=0.01)


def test_only_the_faulted_feeder_gives_energy_out(analyses):
    analysis = next(one for one in analyses if one.faulted_channels and one.fault.bay and not one.fault.short_circuit)
    giving = [line["name"] for line in energy_chart(analysis).figure["data"] if np.mean(line["y"]) < 0]
    assert giving == [f"{analysis.fault.bay} (faulted)"]


def test_an_overlay_moves_the_other_record_by_its_offset(analyses):
    analysis = next(one for one in analyses if one.location.km)
    chart = overlay_chart([Laid("a", analysis, 0.0), Laid("b", analysis, 0.013)], analysis.fault.type[0], None, "z")
    first, second = (trace(chart, name) for name in "ab")
    assert second["x"][second["y"].argmax()] - first["x"][first["y"].argmax()] == pytest.approx(13, abs=0.01)


def test_every_record_and_question_is_drawn_and_reported(workspace, analyses, tmp_path):
    for number, analysis in enumerate(analyses):
        write_comtrade(analysis.recording, tmp_path / "records" / f"{number}.cfg")
    items = imported(workspace, tmp_path / "records")
    for number, item in enumerate(items):
        analysis = workspace.decisions.case(item.analysis).decision
        for question in list(analysis.answers)[number % 2 :: 2]:
            page = drawn(measures, workspace, item.analysis, why=question, show="all")
            assert "/rules?criterion=" in page
        page = drawn(panel, workspace, item.analysis)
        assert analysis.outcome.sentence in page and analysis.outcome.advice in page
        assert analysis.outcome.headline in unescape(render(workspace, item.analysis))
    assert "overlaid" in drawn(overlay, workspace, items[0].id, items[1].id)


def test_switching_off_a_questions_criteria_takes_its_answer_away(workspace, tmp_path):
    (item,) = imported(workspace, write_record(tmp_path / "a.cfg", ground_fault()[1]))
    case = workspace.decisions.case(item.analysis)
    off = {f"trust.phases.on{number}": "0" for number in range(len(case.decision.answers["phases"].fusion.sources))}
    told = story.tell(case, Query(off))
    assert (case.decision.fault.type, told.outcome.status, "Type" in told.facts) == ("AG", "review", False)
    assert all(QUESTIONS["phases"].title in name for name in told.edits) and told.edits
    assert "What-if: edited" in drawn(panel, workspace, item.analysis, why="phases", **off)


def test_a_correction_sent_twice_does_not_undo_itself(workspace, tmp_path):
    waves = ground_fault()[1]
    (item,) = imported(workspace, write_record(tmp_path / "a.cfg", waves | {"Vb": -waves["Vb"]}))
    sent = Query({"record": item.id, "seen": wiring._seen([]), "how": "scale", "channels": "4", "factors": "-1"})
    wiring.correct(View(workspace), sent)
    with pytest.raises(GridwhyError, match="just changed"):
        wiring.correct(View(workspace), sent)
    assert workspace.decisions.case(Inbox(workspace).get(item.id).analysis).decision.bays.findings == ()
    earlier = drawn(measures, workspace, item.analysis, show="all")
    assert "corrections have changed since" in earlier and "Reverse Vb" not in earlier


def test_a_voltage_is_not_saved_as_a_current_unwarned(workspace, tmp_path):
    (item,) = imported(workspace, write_record(tmp_path / "a.cfg", ground_fault()[1]))
    form = drawn(lines.layout, workspace, map=item.device, **{"role.I0": "3", "role.Va": ""})
    assert "Va is a voltage, so it is no zero-sequence current" in form and "Save all the same" in form
    with pytest.raises(GridwhyError, match="Va is a voltage"):
        channels.save_roles(View(workspace), Query({"device": item.device, "I0": "3"}))


def test_real_records_are_all_drawn(workspace, shared):
    records = shared / "real-faults" / "records"
    for item in imported(workspace, *(records / name for name in ("cn-fa2013.cfg", "sel710.cev", "br210412-sdi.zic"))):
        assert "What to do" in drawn(panel, workspace, item.analysis, span="whole")
        assert "Wiring checks" in drawn(measures, workspace, item.analysis, why="fault", show="all")


def test_confirming_a_doubtful_verdict_brings_its_advice_and_an_override_takes_it_away(workspace, tmp_path):
    (item,) = imported(workspace, write_record(tmp_path / "a.cfg", ground_fault()[1]))
    case = workspace.decisions.case(item.analysis)
    doubted = replace(case.decision.outcome, reasons=("It is clipped.",), advice="Have it checked.")
    stored = workspace.decisions.get(workspace.decisions.record(case, {}, doubted))

    def said():
        return [drawn(panel, workspace, stored.id), render(workspace, stored.id).partition("<main>")[2]]

    remedy = case.decision.remedy.partition(":")[0]
    assert all("Have it checked." in text and remedy not in text for text in said())
    workspace.reviews.add(stored, "Ana")
    assert all("Confirmed by Ana" in text and remedy in text and "Have it checked." not in text for text in said())
    workspace.reviews.add(stored, "Ben", "A test set was connected", "No fault")
    assert all("Overridden by Ben" in text and remedy not in text for text in said())


def test_the_commands_table_says_what_to_do_until_a_person_overrides_it(workspace, command, tmp_path):
    path = write_record(tmp_path / "a.cfg", ground_fault()[1])
    (answer,) = command("lines", "analyse", path, "--json").json()
    table = command("lines", "analyse", path).out
    assert "Confident" in table and answer["advice"] in table
    workspace.reviews.add(workspace.decisions.get(answer["decision_id"]), "Ben", "A test set", "No fault")
    table = command("lines", "analyse", path).out
    assert "Overridden" in table and "“No fault”" in table and answer["advice"] not in table


def test_a_doubtful_answer_is_drawn_as_sure_as_its_reason_says():
    sure = analyse(made((0, HEALTHY), (0.1, faulted("CG")), (0.18, OPEN)))
    doubtful = sure.with_reliabilities("phases", dict.fromkeys(sure.answers["phases"].fusion.sources, 0.4))
    (bars,) = votes_chart(doubtful.answers["phases"].fusion, by_belief=True).figure["data"]
    assert f"Only {bars['x'][-1]:.0%} sure" in doubtful.outcome.reasons[0]
