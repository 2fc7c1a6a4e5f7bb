"""Nothing that a person records is lost or contradicted, by the pages' own actions and by the commands."""

import csv
import io
import json
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass, make_dataclass, replace

import numpy as np
import pytest

import samples
from calling import Caller, in_process, over_http, walk
from driving import COMMAND, Server
from gridwhy.files import bundles
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.lines.simulate import simulate
from gridwhy.workspace import replay
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Inbox, Selection
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.store.log import Search
from record_files import ground_fault, write_record

RECORDINGS, LABELS = simulate(6, seed=5)
REVIEW = "decisions-review-add_review"


@pytest.fixture
def tab(workspace):
    return Caller(in_process(workspace))


@pytest.fixture
def folder(tmp_path):
    for number, recording in enumerate(RECORDINGS):
        write_comtrade(replace(recording, station="Северная"), tmp_path / "in" / f"{number}.cfg")
    write_labels(tmp_path / "in", LABELS)
    return tmp_path / "in"


@pytest.fixture
def item(workspace, command, folder):
    """A labelled record whose class the model has right."""
    assert command("lines", "import", folder).status == 0
    return next(item for item in Inbox(workspace).items() if item.verdict == item.label)


def write_labels(folder, labels):
    (folder / "labels.csv").write_bytes(
        samples.csv({"file": [f"{n}.cfg" for n in range(len(labels))], "label": labels})
    )


def shown(answer):
    return json.dumps(answer.drawn, ensure_ascii=False)


def heading(answer):
    """The first verdict's card."""
    card = next(part for part in walk(answer.drawn) if "card verdict" in str(part.get("className")))
    return next(part for part in walk(card) if part.get("className") == "verdict-name")["children"], json.dumps(
        card, ensure_ascii=False
    )


def override(tab, decision, verdict="tree contact", reviewer="Müller", **more):
    return tab.act(
        REVIEW, decision=decision, choice="override", other=verdict, reviewer=reviewer, reason="Seen on site", **more
    )


def diagnose_again(workspace, tab, role="lines-paper"):
    tab.act("lines-training-approve", model=workspace.models.in_use(role).id)
    tab.act("inbox-intake-diagnose_again")
    workspace.jobs.finish(tab.query["job"])


def exported(tab, **query):
    tab.open("/log")
    return list(csv.DictReader(io.StringIO(tab.download("log-exported", query)[1].decode("utf-8-sig"))))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_file_alone_is_the_whole_workspace_once_the_server_stops(workspace, item, tmp_path, stop):
    workspace.close()
    shutil.copy(workspace.database.path, tmp_path / "earlier.db")
    with Server(workspace.path) as server:
        assert not override(Caller(over_http(server)), item.decision).error
        server.process.send_signal(stop)
        server.process.wait(20)
    (tmp_path / "copy").mkdir()
    shutil.copy(workspace.database.path, tmp_path / "copy")
    assert Inbox(Workspace(tmp_path / "copy")).get(item.id).label == "tree contact"
    shutil.copy(tmp_path / "earlier.db", workspace.database.path)
    assert Inbox(Workspace(workspace.path)).get(item.id).label == item.label


def test_backup_and_restore(workspace, command, tab, item, tmp_path):
    assert command("backup", "--out", tmp_path / "copy.db").status == 0
    override(tab, item.decision)
    assert "in use" in command("restore", tmp_path / "copy.db").err
    workspace.close()
    other = tmp_path / "other"
    assert command("backup", "--out", other / "workspace.db").status == 0
    assert command("restore", tmp_path / "copy.db", "--workspace", other).status == 0
    assert Inbox(Workspace(other)).get(item.id).label == item.label
    (replaced,) = (other / "backups").glob("*.db")
    assert command("restore", replaced, "--workspace", tmp_path / "third").status == 0
    assert Inbox(Workspace(tmp_path / "third")).get(item.id).label == "tree contact"
    for refused in (
        ("backup", "--out", workspace.database.path),
        ("backup", "--out", "x", "--workspace", tmp_path / "no"),
    ):
        assert (command(*refused).status, (tmp_path / "no").exists()) == (1, False)


@pytest.mark.parametrize("cause", ["empty", "damaged", "another program's"])
def test_a_file_that_is_no_workspace_is_refused_left_alone_and_restored_over(workspace, command, tmp_path, cause):
    bad = tmp_path / "bad" / "workspace.db"
    bad.parent.mkdir()
    bad.write_bytes(b"garbage" * 999 * (cause == "damaged"))
    if cause == "another program's":
        with closing(sqlite3.connect(bad)) as database:
            database.execute("CREATE TABLE notes (text)")
    before = bad.read_bytes()
    for refused in (command("log", "--out", tmp_path / "log.csv", "--workspace", bad.parent), command("restore", bad)):
        assert (refused.status, refused.err.count("\n"), cause in refused.err) == (1, 1, True)
    assert bad.read_bytes() == before
    command("backup", "--out", tmp_path / "good.db")
    assert command("restore", tmp_path / "good.db", "--workspace", bad.parent).status == 0
    assert Inbox(Workspace(bad.parent)).count() == Inbox(workspace).count()


def test_a_labels_file_never_undoes_a_review(workspace, command, tab, folder, item):
    override(tab, item.decision)
    for options in ((), ("--replace-labels",)):
        again = command("lines", "import", folder, *options)
        assert "keeps the label “tree contact” (reviewed by Müller (name not verified))" in again.err
        assert f"{item.name}: already in the inbox" in again.err
    labelled = Inbox(workspace).labelled()
    assert labelled.labels[[one.name for one in labelled.recordings].index(item.name)] == "tree contact"


def test_a_corrected_labels_file_replaces_its_own_labels_and_a_persons_only_if_asked(
    workspace, command, tab, folder, item
):
    tab.act("inbox-labelling-save_label", record=item.id, new="bird")
    write_labels(folder, ["storm"] * 6)
    assert "--replace-labels" in command("lines", "import", folder).err
    assert Inbox(workspace).tally("label") == {"storm": 5, "bird": 1}
    command("lines", "import", folder, "--replace-labels")
    assert Inbox(workspace).tally("label") == {"storm": 6}


def test_a_review_outlives_its_model_and_heads_the_page_and_the_report(workspace, tab, item):
    override(tab, item.decision)
    diagnose_again(workspace, tab)
    latest = Inbox(workspace).get(item.id)
    assert (latest.reviewed, latest.label, latest.decision != item.decision) == (True, "tree contact", True)
    for address in (f"/lines?record={item.id}", f"/decisions/{item.decision}", f"/decisions/{latest.decision}"):
        title, card = heading(tab.open(address))
        assert (title, "Overridden by Müller" in card, "✓" in card) == ("tree contact", True, False)
    assert "tree contact" in shown(tab.open("/lines?list=records"))
    report = tab.download("handover-report", {"report_of": latest.decision})[1].decode()
    assert '<h2 class="verdict-name">tree contact</h2>' in report
    assert ">Confident</span>" not in report.partition("<main>")[2].partition("<script>")[0]


def test_superseded_and_reviewed_decisions_do_not_wait(workspace, tab, item):
    diagnose_again(workspace, tab)
    diagnose_again(workspace, tab, "demo lines")
    inbox = Inbox(workspace)
    latest = [workspace.decisions.get(one) for each in inbox.items() for one in (each.analysis, each.decision)]
    waiting = {one.id for one in latest if one.outcome.reasons}
    assert workspace.log.count(Search(status="review")) > len(waiting)
    assert {row["decision_id"] for row in exported(tab, review="waiting")} == waiting
    assert f"{len(waiting)} still wait" in shown(tab.open("/log"))


def test_a_review_from_an_older_page_is_not_saved_over_a_newer_one(workspace, tab, item):
    accept = {"decision": item.decision, "choice": "accept", "reviewer": "Night shift"}
    override(tab, item.decision, seen=0)
    assert "Müller (name not verified) reviewed this as “tree contact”" in tab.act(REVIEW, **accept, seen=0).error
    (first,) = workspace.reviews.on(item.id)
    assert not tab.act(REVIEW, **accept, seen=first.number).error
    assert Inbox(workspace).get(item.id).label == item.verdict


def test_a_label_from_an_older_page_is_not_saved_over_a_newer_one(workspace, tab, item):
    opened = {"record": item.id, "shown_label": item.label, "shown_event": "", "label": item.label}
    tab.act("inbox-labelling-save_label", **opened, new="bird")
    assert not tab.act("inbox-labelling-save_label", **opened, event="storm").error
    assert "Someone changed the label to “bird”" in tab.act("inbox-labelling-save_label", **opened, new="ice").error
    assert (Inbox(workspace).get(item.id).label, Inbox(workspace).get(item.id).event) == ("bird", "storm")


def test_accept_waits_for_the_what_if_to_end_and_asks_before_it_relabels(workspace, tab, item):
    accept = {"decision": item.decision, "choice": "accept", "reviewer": "Ana"}
    assert "Leave the what-if" in shown(tab.open(f"/decisions/{item.decision}?trust.0=0"))
    assert "what-if" in tab.act(REVIEW, **accept).error
    tab.act("inbox-labelling-save_label", record=item.id, new="bird")
    page = shown(tab.open(f"/decisions/{item.decision}"))
    assert all(text in page for text in ('["bird", "bird"]', '["no fault", "no fault"]', "replace the label “bird”"))
    assert "labelled “bird”" in tab.act(REVIEW, **accept).error
    assert workspace.reviews.on(item.id) == []
    shown_label = workspace.labels.get(item.id).number
    assert "labelled “bird”" in tab.act(REVIEW, **accept, relabel=1, label=shown_label - 1).error
    assert "The label was “bird”" in tab.act(REVIEW, **accept, relabel=1, label=shown_label).data["go"]["say"]


@pytest.mark.parametrize("options", [("--rate", 4096), ("--rate", 4096, "--frequency", 50)])
def test_what_is_known_is_never_replaced_by_less(workspace, command, tmp_path, options):
    np.savetxt(tmp_path / "a.txt", np.array(list(ground_fault(rate=4096)[1].values())).T, delimiter="\t")
    command("lines", "diagnose", tmp_path / "a.txt", "--channels", "Ia,Ib,Ic,Va,Vb,Vc", "--rate", 4096)
    (before,) = Inbox(workspace).items()
    assert command("lines", "import", tmp_path / "a.txt", *options).status == 0
    (after,) = Inbox(workspace).items()
    assert replace(after, said="") == replace(before, said="")
    command("lines", "import", tmp_path / "a.txt", "--rate", 4915.2, "--frequency", 60)
    corrected = Inbox(workspace).recording(Inbox(workspace).get(before.id))
    assert (round(corrected.rate), corrected.frequency, len(corrected.roles)) == (4915, 60, 6)


def trained(workspace, command, tmp_path, target, name):
    inputs = np.random.default_rng(0).random((2, 60)).round(3)
    table = {"heat": inputs[0], "load": inputs[1], target: (inputs.sum(axis=0) > 1).astype(int)}
    (tmp_path / f"{name}.csv").write_bytes(samples.csv(table))
    command(
        "rules",
        "train",
        tmp_path / f"{name}.csv",
        "--target",
        target,
        "--references",
        2 + len(name),
        "--out",
        tmp_path / name,
    )
    return workspace.models.versions("rules", name)[0]


def test_todays_model_is_the_one_in_use_for_the_same_question(workspace, command, tab, tmp_path):
    first, other, later = (
        trained(workspace, command, tmp_path, *one) for one in (("trip", "a"), ("wear", "bb"), ("trip", "ccc"))
    )
    rows = command("rules", "predict", tmp_path / "a.csv", "--model", tmp_path / "a", "--json").json()
    address = f"/decisions/{rows[0]['decision_id']}?replay=1"
    workspace.models.save("rules", first.name, replace(workspace.models.load(first), threshold=0.9))
    workspace.models.approve("rules", other)
    assert "No model that is in use answers this question" in shown(tab.open(address))
    workspace.models.approve("rules", later)
    assert "By ccc, version 1. It learned from this very input" in shown(tab.open(address))

    override(tab, rows[0]["decision_id"], "odd")
    again, unrelated = (
        command("rules", "predict", tmp_path / "a.csv", "--model", tmp_path / name, "--json").json()[0]
        for name in ("ccc", "bb")
    )
    assert heading(tab.open(f"/decisions/{again['decision_id']}"))[0] == "odd"
    assert heading(tab.open(f"/decisions/{unrelated['decision_id']}"))[0] == unrelated["verdict"]


def test_todays_model_gives_its_reasons_for_review(workspace, command, tab, tmp_path):
    (result,) = command("lines", "diagnose", write_record(tmp_path / "a.cfg", ground_fault()[1]), "--json").json()
    workspace.models.approve("lines", workspace.models.in_use("lines-paper"))
    reasons = replay.today(workspace, workspace.decisions.get(result["decision_id"])).outcome.reasons
    page = shown(tab.open(f"/decisions/{result['decision_id']}?replay=1"))
    assert reasons[0] in page.partition("Today's model")[2]


def test_another_table_of_the_same_name_is_another_rule_base(workspace, tab):
    titles = []
    for table in (samples.class_table(), samples.class_table("x"), samples.class_table()[:600].rpartition(b"\n")[0]):
        tab.open("/training")
        tab.act("rules-training-table-receive", into="table", upload=tab.upload({"train.csv": table})["token"])
        assert not tab.act("rules-training-table-use_table").error
        workspace.jobs.finish(tab.query["drafting"])
        titles.append(workspace.models.newest("rules")[0].title)
    assert titles == ["train, version 1", "train (2), version 1", "train (3), version 1"]


def test_hiding_can_be_undone(workspace, tab, item):
    tab.open(f"/lines?record={item.id}")
    tab.act("inbox-removing-hide", record=item.id)
    assert "Undo" in shown(tab.open(tab.address))
    inbox = Inbox(workspace)
    assert (inbox.count(), inbox.count(Selection(state="hidden")), len(inbox.labelled().labels)) == (5, 1, 5)
    tab.act("inbox-removing-show", record=item.id)
    assert inbox.get(item.id) == item


def test_erasing_leaves_no_sample_in_the_folder_and_names_the_models_that_learned_it(workspace, command, tab):
    files = samples.record_files(24, seed=7)
    tab.act("inbox-intake-start_import", upload=tab.upload(files)["token"])
    workspace.jobs.finish(tab.query["job"])
    tab.act("lines-training-start", source="inbox", layers="8")
    workspace.jobs.finish(tab.query["line_job"])
    item = Inbox(workspace).items()[0]
    wave = Inbox(workspace).recording(item).analog[0]
    traces = [wave[at : at + 8].tobytes() for at in range(0, len(wave) - 8, 97)] + [
        files[item.name[:-3] + "dat"][-400:]
    ]

    def left():
        held = [file.read_bytes() for file in workspace.path.rglob("*") if file.is_file()]
        return sum(trace in data for trace in traces for data in held)

    anothers = tab.upload({item.name: b"another person's"})["token"]
    override(tab, item.decision)
    assert left() > len(traces) / 2
    assert "“Inbox labels, version 1”" in shown(tab.open(f"/lines?record={item.id}&erase=1"))
    assert "your name" in tab.act("inbox-removing-erase", record=item.id).error
    assert not tab.act("inbox-removing-erase", record=item.id, who="Ana", reason="Customer data").error
    assert (left(), Inbox(workspace).count(), len(workspace.uploads.files(anothers))) == (0, 23, 1)
    assert (
        "Ana (name not verified) erased this record's samples: Customer data. A thinned copy"
        in exported(tab)[0]["explanation"]
    )
    page = tab.open(f"/decisions/{item.decision}")
    assert (heading(page)[0], "were erased" in shown(page), page.errors) == ("tree contact", True, [])
    assert "were erased" in command("replay", item.decision).err

    tab.act("inbox-intake-start_import", upload=tab.upload(files)["token"])
    workspace.jobs.finish(tab.query["job"])
    assert (Inbox(workspace).get(item.id).label, command("replay", item.decision).status) == ("tree contact", 0)


def test_a_class_has_one_spelling_and_leftover_text_overrules_nothing(workspace, tab, item):
    inbox, save = Inbox(workspace), "inbox-labelling-save_label"
    other = next(one for one in inbox.items() if one.label != item.label)
    assert "Clear one" in tab.act(save, record=item.id, label=other.label, new="bird").error
    assert "Clear one" in tab.act(REVIEW, decision=item.decision, verdict=other.label, other="bird").error
    tab.act(save, record=item.id, label=item.label, new=f" {other.label.upper()} ")
    assert inbox.get(item.id).label == other.label
    override(tab, item.decision, other.label.title())
    assert set(inbox.tally("label")) <= set(LABELS)
    assert "can't contradict a review" in tab.act(save, record=item.id, new="bird").error


def test_training_counts_the_records_that_it_uses(workspace, command, tab, folder):
    for ending in ("cfg", "dat"):
        shutil.copy(folder / f"0.{ending}", folder / f"6.{ending}")
    np.savetxt(folder / "7.csv", np.ones((50, 2)), delimiter=",")
    (folder / "labels.csv").write_bytes(
        samples.csv({"file": [*(f"{n}.cfg" for n in range(7)), "7.csv"], "label": [*LABELS, LABELS[0], LABELS[0]]})
    )
    assert command("lines", "import", folder, "--rate", 1000, "--json").json()["labelled"] == 7
    assert len(Inbox(workspace).labelled().labels) == 6
    assert '"6 labelled records' in shown(tab.open("/training?tab=lines&source=inbox"))
    assert "1 more have a label but no verdict" in shown(tab.open("/lines?list=records"))


def test_two_labels_for_the_same_samples_are_both_refused(workspace, command, folder):
    for ending in ("cfg", "dat"):
        shutil.copy(folder / f"0.{ending}", folder / f"6.{ending}")
    write_labels(folder, [*LABELS, "bird"])
    assert "labels the same samples" in command("lines", "import", folder).err
    assert Inbox(workspace).count(Selection(state="unlabelled")) == 1


def test_one_can_work_down_the_queue(workspace, tab, item):
    queue, worked = [one.id for one in Inbox(workspace).items()], []
    tab.open(f"/lines?list=records&record={queue[0]}")
    while True:
        worked.append(tab.query["record"])
        form = next(part for part in walk(tab.open(tab.address).drawn) if part.get("data-action") == REVIEW)
        assert not override(tab, **json.loads(form["data-values"])).error
        onward = [
            part for part in walk(tab.open(tab.address).drawn) if part.get("children") == "Next" and "href" in part
        ]
        if not onward:
            break
        tab.change(json.loads(onward[0]["data-set"]))
    assert worked == queue


def test_the_log_finds_what_people_type_and_exports_what_they_see(workspace, tab, item):
    override(tab, item.decision)
    for text in ("MÜLLER", "muller", f"site {item.name}", "северная Müller", "feeder müller"):
        assert [row["decision_id"] for row in exported(tab, find=text)] == [item.decision]
    assert exported(tab, find="Müller nowhere") == []
    assert [one.id for one in Inbox(workspace).items(Selection(text=f"СЕВЕРНАЯ {item.name}"))] == [item.id]
    rows = exported(tab, kind="lines", sort="name")
    assert [row["input"] for row in rows] == [f"{number}.cfg" for number in range(6)]
    assert list(rows[0])[:18] == [
        "decision_id",
        "time_utc",
        "kind",
        "input",
        "simulated",
        "verdict",
        "status",
        "reasons",
        "explanation",
        "model",
        "model_version",
        "model_sha256",
        "input_sha256",
        "review",
        "reviewed_verdict",
        "reviewer",
        "review_reason",
        "reviewed_utc",
    ]
    row = next(row for row in rows if row["input"] == item.name)
    assert (row["station"], row["event_time"], row["path"]) == ("Северная", item.started, item.path)
    assert float(row["probability"]) == pytest.approx(item.probability)


def test_every_scoring_is_logged_under_its_own_name(workspace, tab):
    locator = workspace.models.in_use("locator")
    names = [attribute.name for attribute in workspace.models.load(locator).base.attributes]
    table = samples.csv({names[0]: [1, 1, 9], names[1]: [1, 1, 1]})
    for name in ("sunday.csv", "monday.csv"):
        tab.open("/rules?tab=cases")
        tab.act("rules-scoring-score_table", model=locator.id, upload=tab.upload({name: table})["token"])
        workspace.jobs.finish(tab.query["scoring"])
    assert "Scored 3 rows" in shown(tab.open(tab.address))
    rows = exported(tab, batch=workspace.jobs.state(tab.query["scoring"]).output["batch"], sort="name")
    assert [(row["input"], row["row"]) for row in rows] == [(f"monday.csv, line {n}", str(n)) for n in (2, 3, 4)]
    assert (len(exported(tab)), len({row["decision_id"] for row in exported(tab)})) == (6, 2)


def test_the_demo_is_not_in_the_users_log(workspace, tab):
    assert "No decision yet" in shown(tab.open("/log"))
    assert (workspace.log.waiting(), exported(tab)) == (0, [])
    assert len(exported(tab, demo=1, kind="lines")) == 24


def test_a_new_field_with_a_default_changes_no_identity():
    @dataclass
    class Before:
        name: str
        samples: np.ndarray

    After = make_dataclass("After", [("note", str, "")], bases=(Before,))
    wave = np.arange(4.0)
    assert bundles.fingerprint(Before("a", wave)) == bundles.fingerprint(After("a", wave))
    assert len({bundles.fingerprint(one) for one in (After("a", wave), After("a", wave, "x"), After("a", -wave))}) == 3


def test_a_mended_engine_is_heard_and_replay_shows_both(workspace, command, tab, folder, item, monkeypatch):
    kind = kind_of("lines")
    old = workspace.decisions.get(item.decision)
    case = workspace.decisions.case(old.id)
    earlier = replace(old.outcome, verdict="wrong", sentence="As it was.", heading="")
    wrong = workspace.decisions.record(case, old.versions, earlier)
    monkeypatch.setattr(kind, "revision", kind.revision + 1)
    mended = command("lines", "diagnose", folder / item.name, "--json").json()[0]["decision_id"]
    assert len({old.id, wrong, mended}) == 3
    page = tab.open(f"/decisions/{wrong}?replay=1")
    assert heading(page)[0] == "Not sure, possibly “wrong”"
    assert all(text in shown(page) for text in ("As it was.", "The engine has been revised", old.outcome.sentence))


def test_an_unexpected_error_is_logged_and_blames_no_file(workspace, command, folder, monkeypatch, caplog):
    monkeypatch.setattr(type(kind_of("lines")), "decide", lambda *_: {}["gone"])
    (result,) = command("lines", "diagnose", folder / "0.cfg", "--json").json()
    assert (result["code"], "not in your input" in result["error"], "KeyError: 'gone'" in caplog.text) == (
        "unexpected",
        True,
        True,
    )


@pytest.mark.parametrize("damage", ["reasons = '[\"cut'", "sentence = CAST(x'ff41' AS TEXT)"])
def test_damaged_text_gets_one_line(workspace, command, item, tmp_path, damage):
    for statement in ("DROP TRIGGER decisions_no_update", f"UPDATE decisions SET {damage}"):
        workspace.database.rows(statement)
    for ran in (command("replay", item.decision), command("log", "--out", tmp_path / "log.csv")):
        assert (ran.status, ran.err.count("\n"), "Restore it from a backup" in ran.err) == (1, 1, True)
    assert not (tmp_path / "log.csv").exists()


def test_commands_that_store_nothing_work_where_nothing_can_be_written(workspace, item, folder, tmp_path):
    # Root may write anywhere, until it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    workspace.close()
    (home := tmp_path / "home").mkdir(mode=0o500)
    for path in (*workspace.path.iterdir(), workspace.path):
        path.chmod(0o500 if path.is_dir() else 0o400)

    def run(*arguments):
        return subprocess.run([*unprivileged, *COMMAND, *arguments], capture_output=True, text=True, check=False)

    assert "can't hold a workspace" in run("lines", "import", folder, "--workspace", home / "new").stderr
    assert run("lines", "info", folder / "0.cfg", "--workspace", home / "new").returncode == 0
    assert run("log", "--out", tmp_path / "log.csv").returncode == 0
    assert item.decision in (tmp_path / "log.csv").read_text(encoding="utf-8-sig")


def test_the_same_file_with_a_column_left_out_is_the_same_record(workspace, command, tab, tmp_path):
    np.savetxt(tmp_path / "a.txt", np.array(list(ground_fault(rate=4096)[1].values())).T, delimiter="\t")
    (first,) = command(
        "lines", "diagnose", tmp_path / "a.txt", "--channels", "Ia,Ib,Ic,Va,Vb,Vc", "--rate", 4096, "--json"
    ).json()
    override(tab, first["decision_id"])
    inbox = Inbox(workspace)
    for options in (("--channels", "-,-,-,Va,Vb,Vc"), ()):
        assert (
            command("lines", "import", tmp_path / "a.txt", *options, "--rate", 4096, "--json").json()["repeated"] == 1
        )
        (item,) = inbox.items()
        assert (item.label, list(inbox.recording(item).roles)) == ("tree contact", ["Va", "Vb", "Vc"])


def test_a_rows_review_outlives_the_training_of_an_experts_rules(workspace, command, tab, tmp_path):
    (tmp_path / "expert.csv").write_text("flow,weight,zero=0,high=8\n0,1,1,0\n1,1,0,1\n")
    (tmp_path / "t.csv").write_bytes(samples.csv({"flow": np.linspace(0, 1, 30), "leak": np.linspace(0, 8, 30)}))
    predict = ("rules", "predict", tmp_path / "t.csv", "--json", "--model")
    override(tab, command(*predict, tmp_path / "expert.csv").json()[0]["decision_id"], "high")
    command(
        "rules",
        "train",
        tmp_path / "t.csv",
        "--target",
        "leak",
        "--rules",
        tmp_path / "expert.csv",
        "--generations",
        3,
        "--out",
        tmp_path / "m",
    )
    assert heading(tab.open(f"/decisions/{command(*predict, tmp_path / 'm').json()[0]['decision_id']}"))[0] == "high"


def test_commands_say_what_a_person_has_overridden_and_do_not_learn_it(workspace, command, tab, tmp_path):
    for name, data in samples.record_files(24, seed=7).items():
        (tmp_path / name).write_bytes(data)
    diagnose = ("lines", "diagnose", tmp_path / "7-0.cfg", "--json")
    (first,) = command(*diagnose).json()
    other = next(label for label in LABELS if label not in (first["label"], simulate(24, 7)[1][0]))
    override(tab, first["decision_id"], other)
    again = command(*diagnose)
    assert (first["review"], again.json()[0]["review"]["verdict"]) == (None, other)
    assert "Müller (name not verified) reviewed it" in again.err
    trained = command("lines", "train", tmp_path / "labels.csv", "--layers", 4, "--use", "--out", tmp_path / "m")
    model = workspace.models.load(workspace.models.in_use("lines"))
    assert (model.classes[model.training_index.labels[0]], f"taken as “{other}”" in trained.err) == (other, True)


def test_a_mapping_from_an_older_page_is_not_saved_over_a_newer_one(workspace, tab, item):
    opened = {"device": item.device, "record": item.id, "seen": ""}
    assert not tab.act("records-channels-save_roles", **opened, I0=0).error
    assert "has just mapped" in tab.act("records-channels-save_roles", **opened, I0=0, U0=1).error
    assert Inbox(workspace).devices.get(item.device).roles == {"I0": 0}
