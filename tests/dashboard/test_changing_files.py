"""Watched files that are corrected, grow or come by halves, and what becomes of people's work on their records."""

import html
import itertools
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from calling import Caller, in_process
from gridwhy.analysis.register import Register
from gridwhy.errors import ConflictError
from gridwhy.grid.runs import run_table
from gridwhy.grid.simulation import Scenario, simulate
from gridwhy.workspace.feeds.events import event_page, one_event
from gridwhy.workspace.feeds.pages import Bookmark
from gridwhy.workspace.findings import findings
from gridwhy.workspace.inbox.choice import Choice
from gridwhy.workspace.inbox.erasing import erase
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.inbox.register import Lines
from gridwhy.workspace.inbox.wording import event_doubts
from gridwhy.workspace.store import reviews
from gridwhy.workspace.store.log import Search
from gridwhy.workspace.watching import ledger
from gridwhy_dashboard.report.document import render
from listening import FAR, NEAR, examples, put
from record_archive import review

RECLOSE = "Riverside failed reclose"


def write_table(watched, share, name="a.csv", record=RECLOSE):
    """That share of a record's rows. Returns the inbox's records then."""
    one = examples()[0][record]
    table = pd.DataFrame({"time": one.times} | dict(zip(one.roles, one.analog[[*one.roles.values()]], strict=True)))
    table[: int(share * len(table))].to_csv(watched.path / name, index=False)
    watched.settle()
    return watched.records()


def sent(watched):
    titles = watched.notices()
    watched.workspace.database.rows("UPDATE outbox SET state = 'sent'")
    return titles


def page(workspace, address):
    answer = Caller(in_process(workspace)).open(address)
    assert not answer.errors
    return answer.text


def report(workspace, decision_id):
    return re.search(r"(?s)<main>.*page 1 of 2", render(workspace, decision_id))[0]


def events(watched):
    return Events(watched.workspace).listed()


@pytest.mark.parametrize("override", [None, "No fault: a relay test"])
def test_a_review_and_a_label_pass_to_a_corrected_record_with_the_same_verdict(watched, override):
    workspace, inbox = watched.workspace, Inbox(watched.workspace)
    put(watched.path / "a.cfg", station="Typo")
    watched.settle()
    (old,) = watched.records()
    review(workspace, old.analysis, override)
    inbox.label(old.id, "tree", "storm")
    (given,) = workspace.reviews.on(old.id)
    for station in ("Right", "Typo", "Right"):
        put(watched.path / "a.cfg", station=station)
        watched.settle()
        (new,), (event,) = watched.records(), events(watched)
        assert (new.state, new.label, new.event) == ("reviewed", "tree", "storm")
        assert (event.station, event.state, event.corrected) == (station, "reviewed", override or "")
        (carried,) = workspace.reviews.on(new.id)
        assert (carried.by, carried.created, carried.decision) == (given.by, given.created, old.analysis)
    assert Events(workspace).get(old.id) == event
    assert "Seen on patrol" in page(workspace, f"/lines?record={new.id}")
    assert "Open the later version" in page(workspace, f"/lines?record={old.id}")
    for saving in (lambda: review(workspace, old.analysis, "Phase B"), lambda: inbox.label(old.id, "bird", "")):
        with pytest.raises(ConflictError, match="later version"):
            saving()


def test_a_table_that_grows_into_another_account_shows_its_earlier_review_and_asks_again(watched):
    workspace = watched.workspace
    (first,) = write_table(watched, 0.5)
    review(workspace, first.analysis)
    Inbox(workspace).label(first.id, "tree", "")
    polled = Bookmark.now(workspace.database)
    for share in (0.9, 1):  # the reclose has failed by now, on the same phases
        (new,), (event,) = write_table(watched, share), events(watched)
        assert (new.finding, new.reason, new.label) == (first.finding, "", "")
        assert (new.state, event.state) == ("review", "review")
    assert {"id": first.id, "merged_into": event.id} in event_page(workspace, Choice(), False, polled, None, 9).removed
    (why,) = event_doubts(workspace, event)
    assert why.startswith("Ana (name not verified) confirmed an earlier version")
    shown = page(workspace, f"/lines?record={new.id}")
    assert "confirmed an earlier version" in shown and "was labelled" in shown and "Confident" not in shown
    assert why in html.unescape(printed := report(workspace, new.analysis)) and "Needs review" in printed
    assert "a later version has taken its place" in report(workspace, first.analysis)
    review(workspace, new.analysis)
    assert (watched.records()[0].state, events(watched)[0].state) == ("reviewed", "reviewed")
    assert "confirmed an earlier version" not in page(workspace, f"/lines?record={new.id}")


def rename_channels(path, **names):
    """Correct the .cfg alone, so that the samples are those of the record already held."""
    text = path.read_text()
    path.write_text(re.sub("|".join(names), lambda found: names[found[0]], text))


def test_a_confirmation_lapses_and_an_update_is_sent_when_a_cfg_names_the_phases_anew(watched):
    workspace = watched.workspace
    path = put(watched.path / "a.cfg")
    watched.settle()
    (old,), told = watched.records(), len(sent(watched))
    review(workspace, old.analysis)
    following = dict(zip("ABC", "BCA", strict=True))
    rename_channels(path, **{f"{one},{one},": f"{other},{other}," for one, other in following.items()})
    watched.settle()
    (new,), (event,) = watched.records(), events(watched)
    assert (new.id, event.verdict, event.corrected, event.state) == (old.id, "Phase B to earth", "", "review")
    assert one_event(workspace, new.id)["review"] is None
    (update,) = sent(watched)[told:]
    assert update.startswith("Update") and "phase B to earth" in update
    for shown in (page(workspace, f"/lines?record={new.id}"), report(workspace, new.analysis)):
        assert "confirmed an earlier version" in shown and "Needs review" in shown and "Overridden" not in shown
    assert [line.review is None for line in workspace.log.find(Search(input=new.id))] == [True, False]
    assert (new.state, workspace.log.waiting()) == ("review", 1)
    review(workspace, new.analysis)
    assert (events(watched)[0].state, events(watched)[0].corrected) == ("reviewed", "")
    assert (watched.records()[0].state, workspace.log.waiting()) == ("reviewed", 0)


@pytest.mark.parametrize("station", [{}, {"Riverside,": "Lakeside,"}])
def test_an_update_is_sent_when_a_cfg_names_another_feeder(watched, station):
    path = put(watched.path / "a.cfg", RECLOSE)
    watched.settle()
    told = len(sent(watched))
    rename_channels(path, **{"Feeder 2": "Feeder 3"} | station)
    watched.settle()
    assert [title[:6] for title in sent(watched)[told:]] == ["Update"]


def test_an_override_at_the_far_end_heads_the_near_ends_page_and_report(watched):
    put(watched.path / "near.cfg")
    put(watched.path / "far.cfg", FAR)
    watched.settle()
    far, near = sorted(watched.records(), key=lambda item: item.name)
    for override in (None, "Phase B to earth"):
        review(watched.workspace, far.analysis, override)
        for shown in (page(watched.workspace, f"/lines?record={near.id}"), report(watched.workspace, near.analysis)):
            assert ("Act on that" in shown) == bool(override)
        assert ("I accept" in render(watched.workspace, near.analysis)) != bool(override)


def test_a_carried_review_does_not_displace_a_later_one_of_the_other_end(watched, monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr(reviews, "now", lambda: f"2026-03-10T10:00:{next(seconds):02}Z")
    put(watched.path / "near.cfg")
    put(watched.path / "far.cfg", FAR)
    watched.settle()
    far, near = sorted(watched.records(), key=lambda item: item.name)
    review(watched.workspace, near.analysis)
    review(watched.workspace, far.analysis, "Phase B to earth")
    put(watched.path / "near.cfg", hours=0.001)
    watched.settle()
    assert [(event.size, event.corrected) for event in events(watched)] == [(2, "Phase B to earth")]


def test_a_join_a_hiding_and_a_line_for_one_file_pass_to_the_later_version(watched):
    workspace = watched.workspace
    line = next(one for one in examples()[1] if one.station == examples()[0][NEAR].station)
    Lines(workspace.database).take(Register((replace(line, file="share/a.cfg"),)))
    put(watched.path / "a.cfg", station="Typo")
    put(watched.path / "b.cfg", RECLOSE, hours=500)
    watched.settle()
    Events(workspace).join(*(item.id for item in watched.records()))
    Intake(workspace).place()
    put(watched.path / "a.cfg", station="Right")
    watched.settle()
    assert [event.size for event in events(watched)] == [2]
    (new,) = [item for item in watched.records() if item.name == "a.cfg"]
    assert "distance_km" in workspace.decisions.get(new.analysis).outcome.numbers
    Inbox(workspace).hide(new.id)
    put(watched.path / "a.cfg", station="Better")
    watched.settle()
    assert [item.name for item in watched.records()] == ["b.cfg"]


def test_erasing_reaches_the_earlier_versions_and_a_corrected_cfg_brings_nothing_back(watched):
    for station in ("Typo", "Right"):
        put(watched.path / "a.cfg", station=station)
        watched.settle()
    erase(watched.workspace, watched.records()[0].id, "An administrator")
    put(watched.path / "a.cfg", station="Better")
    assert watched.settle() == {"read": 1}
    held = "SELECT sum(length(data)) FROM watched_inputs JOIN readings USING (input) JOIN blobs ON hash = blob"
    assert (watched.workspace.database.value(held), watched.records()) == (0, [])


def rewrite(watched, source, ending):
    shutil.copyfile(source.with_suffix(ending), watched.path / f"last{ending}")
    return watched.settle()


@pytest.fixture
def next_event(watched, tmp_path):
    """The folder holds one event. The relay's next is as long, and on another phase."""
    put(watched.path / "last.cfg")
    watched.settle()
    sent(watched)
    one = examples()[0][NEAR]
    rows = list(range(len(one.analog)))
    for quantity in "IV":
        phases = [one.roles[quantity + phase] for phase in "abc"]
        for row, source in zip(phases, phases[-1:] + phases[:-1], strict=True):
            rows[row] = source
    return put(tmp_path / "next.cfg", hours=200, analog=one.analog[rows])


@pytest.mark.parametrize("order", [(".cfg", ".dat"), (".dat", ".cfg")])
def test_a_mixed_pair_needs_review_and_gives_way_when_its_other_half_comes(watched, next_event, monkeypatch, order):
    (first,) = watched.records()
    rewrite(watched, next_event, order[0])
    (watched.path / "last.hdr").write_text("A remark.")
    watched.restart()
    watched.settle()
    (mixed,) = [item for item in watched.records() if item != first]
    assert (len(watched.records()), mixed.state) == (2, "review")
    assert "two different events" in mixed.reason
    assert "(needs review)" in sent(watched)[1]
    review(watched.workspace, mixed.analysis)

    monkeypatch.setattr(ledger, "FOR_PARTNER", 600)
    assert rewrite(watched, next_event, order[1]) == {"read": 1}
    (whole,) = [item for item in watched.records() if item != first]
    assert (len(watched.records()), whole.finding, whole.reason) == (2, "Phase B to earth", "")
    assert not watched.workspace.reviews.on(whole.id)
    (update,) = sent(watched)[2:]
    assert update.startswith("Update") and "phase B to earth" in update and "needs review" not in update


def test_a_half_that_is_deleted_and_written_slowly_still_waits_for_the_other(watched, next_event, monkeypatch):
    monkeypatch.setattr(ledger, "FOR_PARTNER", 600)
    (watched.path / "last.dat").unlink()
    watched.settle()
    assert (rewrite(watched, next_event, ".dat"), len(watched.imports())) == ({"unfinished": 1}, 1)


def test_a_half_that_comes_hours_later_may_be_a_third_events(watched, next_event):
    rewrite(watched, next_event, ".cfg")
    watched.workspace.database.rows("UPDATE watched_files SET ended = ended - 7200")
    rewrite(watched, next_event, ".dat")
    assert sorted((item.finding, item.state) for item in watched.records()) == [
        ("Phase A to earth", "accepted"),
        ("Phase B to earth", "review"),
    ]


def test_a_cfg_that_alone_is_corrected_is_no_mixed_pair(watched, next_event, tmp_path, monkeypatch):
    rewrite(watched, put(tmp_path / "right.cfg", station="Right"), ".cfg")
    assert [(event.station, event.state) for event in events(watched)] == [("Right", "accepted")]
    monkeypatch.setattr(ledger, "FOR_PARTNER", 600)
    assert rewrite(watched, next_event, ".dat") == {"unfinished": 1}


@pytest.mark.parametrize("moved", [False, True])
def test_wherever_a_tables_writer_pauses_only_the_whole_table_stays(watched, tmp_path, moved):
    for share in (0.01, 0.08, 0.2, 0.5):  # too short to read, before the fault, in it, and before the reclose
        write_table(watched, share)
        sent(watched)
    if moved:
        (watched.path / "a.csv").unlink()
    (item,) = write_table(watched, 1, "done.csv" if moved else "a.csv")
    assert Inbox(watched.workspace).recording(item).samples == examples()[0][RECLOSE].samples
    assert [event.gravity for event in events(watched)] == ["failed reclose"]
    last = sent(watched)[-1]
    assert last.startswith("Update") and "fault came back" in last


def test_the_beginning_of_a_table_that_is_written_again_does_not_stand_for_the_whole(watched):
    whole, told = write_table(watched, 1), sent(watched)
    for share in (0.2, 0.5, 0.2, 1):
        assert (write_table(watched, share), sent(watched)) == (whole, told)


def test_a_run_that_grows_takes_the_place_of_its_beginning(watched):
    workspace, table = watched.workspace, run_table(simulate(Scenario("abrupt")))
    decisions = []
    for share in (0.35, 0.9, 1):
        pd.DataFrame(table)[: int(share * len(table["time"]))].to_csv(watched.path / "run.csv", index=False)
        assert watched.settle() == {"read": 1}
        decisions.append(workspace.database.value("SELECT id FROM decisions ORDER BY number DESC"))
        if share == 0.35:
            review(workspace, decisions[0])
        assert findings(workspace).runs == 1
    assert (findings(workspace).faulty, len(sent(watched))) == (1, 1)
    assert decisions[-1] in page(workspace, f"/decisions/{decisions[0]}")
    assert "confirmed an earlier version" in page(workspace, f"/decisions/{decisions[-1]}")
    assert "confirmed an earlier version" in report(workspace, decisions[-1])
