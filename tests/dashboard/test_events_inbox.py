"""Day one: records in, and events out, by the command and through the pages' own actions."""

import json
from dataclasses import replace

import numpy as np
import pytest

from calling import Caller, in_process, walk
from gridwhy.analysis import CRITERIA
from gridwhy.analysis.register import register_bytes
from gridwhy.analysis.simulation.demo import RIVERSIDE, demo_records
from gridwhy.analysis.simulation.incidents import simulate
from gridwhy.analysis.simulation.network import ShortCircuit
from gridwhy.analysis.simulation.recorders import Recorder, record
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.records.finding import NOTHING_SAID, Layout, RecordFile
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox import layouts
from gridwhy.workspace.inbox.choice import Choice
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.intake import Intake, catch_up
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.inbox.register import Lines
from record_files import ground_fault

NEAR, FAR = "Northgate line fault, near end", "Southgate line fault, far end"
FEEDER = "Riverside earth fault, feeder 4 relay"
FIELDS = {
    *("file", "fault", "feeder", "faulted_channels", "direction", "onset_ms", "cleared_ms", "current_a", "nature"),
    *("pickup_ms", "trip_ms", "reclose", "distance_km", "distance_range_km", "event", "sentence", "status"),
    *("reasons", "decision_id"),
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder, (recordings, lines) = tmp_path_factory.mktemp("archive"), demo_records()
    for recording in recordings:
        write_comtrade(recording, folder / "records" / f"{recording.name}.cfg")
    (folder / "register.csv").write_bytes(register_bytes(lines))
    return folder


@pytest.fixture
def fresh(tmp_path):
    """The workspace that commands use, with no demo and no model."""
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def tab(fresh):
    return Caller(in_process(fresh))


@pytest.fixture
def analyse(command, archive):
    def run(*names, register=True):
        files = [archive / "records" / f"{name}.cfg" for name in names] or [archive / "records"]
        ran = command("lines", "analyse", *files, *(("--lines", archive / "register.csv") * register), "--json")
        assert ran.status == 0, ran.err
        return {result["file"].rpartition("/")[2].removesuffix(".cfg"): result for result in ran.json()}

    return run


def shown(answer):
    assert not answer.errors
    return json.dumps(answer.drawn, ensure_ascii=False)


def item_of(workspace, name):
    return next(item for item in Inbox(workspace).of_device() if item.name == f"{name}.cfg")


def partition(workspace):
    events = {}
    for item in Inbox(workspace).items():
        events.setdefault(item.event_id, set()).add(item.name)
    return sorted(map(sorted, events.values()))


def test_a_folder_is_analysed_with_no_model_and_each_decision_replays_and_reports(fresh, command, analyse, tmp_path):
    results = analyse()
    assert fresh.models.versions("lines") == []
    assert all(result.keys() >= FIELDS for result in results.values())
    assert (results[FEEDER]["fault"], results[FEEDER]["reclose"]) == ("CG", "successful")
    assert results[FEEDER]["distance_range_km"][0] <= 8.4 <= results[FEEDER]["distance_range_km"][1]
    assert results[NEAR]["event"] == results[FAR]["event"] != results[FEEDER]["event"]
    for name in (FEEDER, NEAR):
        assert fresh.decisions.get(results[name]["decision_id"]).outcome.sentence == results[name]["sentence"]
        assert command("replay", results[name]["decision_id"]).out == "identical\n"
    assert command("report", results[NEAR]["decision_id"], "--out", tmp_path / "r.html").status == 0
    assert analyse(register=False) == results


def test_the_far_end_narrows_the_distance_whenever_it_comes_and_splitting_takes_it_away(fresh, tab, analyse):
    alone = analyse(NEAR)[NEAR]
    far = analyse(FAR)[FAR]
    both = fresh.decisions.get(item_of(fresh, NEAR).analysis).outcome.numbers["distance_km"]
    assert abs(both - 41) < abs(alone["distance_km"] - 41)
    assert both + far["distance_km"] == pytest.approx(length_of(fresh), abs=0.02)
    assert not tab.act("inbox-event-split", record=item_of(fresh, FAR).id).error
    assert item_of(fresh, NEAR).analysis == alone["decision_id"]
    assert len({result["event"] for result in analyse(NEAR, FAR).values()}) == 2


def length_of(workspace):
    return next(row.line.length_km for row in Lines(workspace.database).rows() if row.line.station == "Northgate")


def test_events_are_the_same_in_whatever_order_the_records_come(fresh, archive, tmp_path):
    Intake(fresh).files([archive / "records"])
    other = Workspace(tmp_path / "other")
    for file in sorted((archive / "records").glob("*.cfg"), reverse=True):
        Intake(other).files([file])
    assert partition(fresh) == partition(other)
    assert Events(fresh).listed() == Events(other).listed()


def test_the_inbox_lists_the_worst_first_and_a_recurring_fault_once(fresh, tab, analyse):
    analyse()
    listed = Events(fresh).listed()
    assert [event.gravity for event in listed[:4]] == ["still standing", "failed reclose", "slow breaker", "recurring"]
    run = listed[3]
    assert run.size > 2 and not any(event.run for event in listed)
    page = shown(tab.open("/lines"))
    assert all(text in page for text in ("Hilltop", "Recurring fault", "kA", "2026-03-15", " 05:48"))
    assert "How often it comes back" in shown(tab.open(f"/lines?run={run.id}"))
    assert "keeps coming back" in shown(tab.open(f"/lines?record={run.lead}"))
    Inbox(fresh).label(run.lead, "pine branch", "")
    assert all(Events(fresh).listed(Choice(text)) == [run] for text in ("FOREST brief", "pine hilltop"))
    assert [event.gravity for event in Events(fresh).listed(Choice("riverside slow"))] == ["slow breaker"]

    dismissed = {"decision": Inbox(fresh).get(run.lead).analysis, "verdict": "Switching", "reason": "In the log"}
    tab.act("decisions-review-add_review", **dismissed, reviewer="Ana", choice="override")
    assert Events(fresh).get(run.id).size == run.size - 1

    worst = Inbox(fresh).get(listed[0].lead)
    tab.open(f"/lines?record={worst.id}")
    form = next(
        part for part in walk(tab.open(tab.address).drawn) if part.get("data-action") == "decisions-review-add_review"
    )
    tab.act(form["data-action"], **json.loads(form["data-values"]), reviewer="Ana", choice="accept")
    assert (Events(fresh).listed()[-2].id, tab.query["next"]) == (listed[0].id, listed[1].lead)


def test_peoples_joins_hold_through_another_import_and_become_training_groups(fresh, tab, analyse):
    analyse()
    slow, step, near, far = (
        item_of(fresh, name) for name in ("Riverside slow breaker", "Riverside load step", NEAR, FAR)
    )
    assert "Join them" in shown(tab.open(f"/lines?record={slow.id}&tab=event"))
    assert not tab.act("inbox-event-join", record=slow.id, other=step.event_id).error
    analyse()
    assert [slow.name, step.name][::-1] in partition(fresh)
    assert "Someone joined it" in shown(tab.open(tab.address))
    dismissed = {"decision": step.analysis, "verdict": "A test", "reason": "In the log"}
    tab.act("decisions-review-add_review", **dismissed, reviewer="Ana", choice="override")
    assert (Events(fresh).get(step.id).gravity, Events(fresh).get(step.id).state) == ("slow breaker", "accepted")
    inbox = Inbox(fresh)
    for item in (slow, step, near, far, item_of(fresh, FEEDER)):
        inbox.label(item.id, "tree", "storm" * (item.name[:11] in ("Northgate l", "Riverside e")))
    labelled = inbox.labelled()
    assert sorted(map(labelled.groups.count, set(labelled.groups))) == [2, 3]
    inbox.hide(step.id)
    assert Events(fresh).get(slow.id).size == 1
    inbox.hide(step.id, False)
    assert Events(fresh).get(slow.id).size == 2


def test_a_line_typed_in_the_page_gives_its_records_their_distance(fresh, tab, analyse):
    assert analyse(FEEDER, NEAR, register=False)[FEEDER]["distance_km"] is None
    item, line = (
        item_of(fresh, FEEDER),
        next(one for one in demo_records()[1] if (one.station, one.bay) == ("Riverside", "Feeder 4")),
    )
    assert '"value": "Feeder 4"' in shown(tab.open(f"/lines?register=1&record={item.id}"))
    typed = {
        name: str(value).replace(".", ",") if isinstance(value, float) else value for name, value in vars(line).items()
    }
    assert "go together" in tab.act("inbox-register-save_line", **typed | {"r1_ohm": ""}).error
    assert not tab.act("inbox-register-save_line", **typed).error
    assert Inbox(fresh).outdated() == [item.id]
    fresh.jobs.finish(tab.query["job"])
    assert fresh.decisions.get(item_of(fresh, FEEDER).analysis).outcome.numbers["distance_km"] == pytest.approx(
        8.4, abs=0.3
    )

    (row,) = Lines(fresh.database).rows()
    assert "has that line already" in tab.act("inbox-register-save_line", **typed).error
    assert not tab.act("inbox-register-save_line", **typed | {"length_km": 20}, number=row.number).error
    assert "Someone has changed" in tab.act("inbox-register-save_line", **typed, number=row.number).error
    assert b"Riverside,Feeder 4" in tab.download("line-register", {})[1]


def test_a_row_for_one_file_never_passes_to_another_record_of_that_name(fresh, command, archive, tmp_path):
    recordings, lines = demo_records()
    line = replace(
        next(one for one in lines if one.bay == "Feeder 4" and one.station == "Riverside"),
        station="",
        bay="",
        file="a.cfg",
    )
    distances = []
    for name in (FEEDER, "Riverside slow breaker"):
        write_comtrade(next(one for one in recordings if one.name == name), tmp_path / "in" / "a.cfg")
        (tmp_path / "in" / "lines.csv").write_bytes(register_bytes([line]))
        distances += [result["distance_km"] for result in command("lines", "analyse", tmp_path / "in", "--json").json()]
    assert distances == [pytest.approx(8.4, abs=0.3), None]


def test_an_edited_criterion_decides_once_it_is_in_use_and_old_decisions_replay(fresh, tab, command, analyse):
    before = analyse(FEEDER)[FEEDER]["decision_id"]
    reading = next(one for one in fresh.decisions.case(before).decision.answers["phases"].readings if one.values)
    assert CRITERIA[reading.criterion].title in shown(tab.open("/rules?criteria=1"))
    assert "In use for analysing records" in shown(tab.open(f"/rules?criterion={reading.criterion}&tab=edit"))
    assert Inbox(fresh).outdated() == []
    (shipped,) = fresh.models.newest("rules")
    model = fresh.models.load(shipped)
    weaker = replace(model.base, beliefs=model.base.beliefs / 2)
    edited = fresh.models.save("rules", shipped.name, replace(model, base=weaker, expert=weaker), based_on=shipped.id)
    assert "for analysing records" in tab.act("rules-models-put_in_use", model=edited.id).data["go"]["say"]
    assert "Diagnose again" in shown(tab.open("/lines"))
    catch_up(fresh)
    after = fresh.decisions.get(item_of(fresh, FEEDER).analysis)
    assert list(after.versions.values()) == [edited]
    assert after.outcome.numbers["probability"] < fresh.decisions.get(before).outcome.numbers["probability"]
    assert [command("replay", decision).status for decision in (before, after.id)] == [0, 0]
    tab.act("rules-models-put_in_use", model=shipped.id)
    catch_up(fresh)
    assert item_of(fresh, FEEDER).analysis == before


def test_the_demo_shows_events_and_keeps_its_lines_to_itself(workspace, analyse):
    assert "These are simulated" in shown(Caller(in_process(workspace)).open("/lines"))
    assert {event.gravity for event in Events(workspace).listed()} >= {"still standing", "recurring", "cleared"}
    assert analyse(FEEDER, register=False)[FEEDER]["distance_km"] is None
    assert (Events(workspace).count(), Lines(workspace.database).rows()) == (1, [])


def test_a_layout_is_asked_for_with_the_first_lines_and_remembered_for_the_device(fresh, tab):
    def imported(sag, **said):
        times, waves = ground_fault(sag=sag)
        rows = np.column_stack([1000 * times, *waves.values()])
        text = "\n".join(["Recorder 9", "tick [ticks];Ia;Ib;Ic;Va;Vb;Vc", *(";".join(map(str, row)) for row in rows)])
        tab.act("inbox-intake-start_import", upload=tab.upload({"a.csv": text.encode()})["token"], **said)
        fresh.jobs.finish(tab.query["job"])
        return shown(tab.open(tab.address))

    assert all(text in imported(0.8) for text in ("1 needs attention", "tick [ticks];Ia", "Time column"))
    assert "1 found, 1 read" in imported(0.8, time_column="1", time_unit="ms")
    assert "1 found, 1 read" in imported(0.7)
    assert [round(Inbox(fresh).recording(item).rate) for item in Inbox(fresh).items()] == [4000, 4000]


@pytest.mark.parametrize(("watched", "listed"), [("Feeder 1", True), ("Feeder 2", False)])
def test_the_inbox_lists_a_current_only_where_the_fault_drew_it(fresh, tmp_path, watched, listed):
    fault = simulate(RIVERSIDE, ShortCircuit("BC", "Feeder 1", 1.0, 0.1, 0.1), 0.3)
    write_comtrade(record(fault, Recorder(watched), "one", "2026-03-16T14:32:07"), tmp_path / "one.cfg")
    Intake(fresh).files([tmp_path / "one.cfg"])
    (event,) = Events(fresh).listed()
    assert (event.current is not None, "Phase B to phase C" in event.verdict) == (listed, True)


@pytest.mark.parametrize("opening", ["", "Recorder 9\nShot {}\nMode;normal\nRange;auto\n"])
def test_a_remembered_layout_serves_only_the_same_columns_and_a_unit_that_shows_waves(fresh, opening):
    def read(shot, order, scale, given=NOTHING_SAID):
        times, waves = ground_fault()
        rows = np.column_stack([scale * times, *list(waves.values())[:3]])
        lines = [";".join(["Time", *(f"CH{n}" for n in order)]), *(";".join(map(str, row)) for row in rows)]
        file = RecordFile("a.csv", ((opening.format(shot) + "\n".join(lines)).encode(),))
        layouts.remember(fresh.remembered, {layouts.to_remember(file, given)}, given)
        record = layouts.Layouts.of(fresh.remembered).read(file, given)
        return record.channels[0].name, round(record.rate)

    assert read(1, "123", 1000, Layout(("Ia", "Ib", "Ic"), time_unit="ms")) == ("Ia", 4000)
    assert read(2, "123", 1000) == read(3, "123", 1) == ("Ia", 4000)
    assert read(4, "321", 1000) == ("CH3", 4000)
