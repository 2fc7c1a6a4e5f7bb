"""`gridwhy lines info`, `import`, `diagnose` and `map`, and the inbox that they fill."""

import shutil

import pytest

from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.lines.simulate import simulate
from gridwhy.workspace.inbox import batch
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox, Selection
from record_files import config, ground_fault, text_rows, two_bays, write_record

RECORDINGS, LABELS = simulate(8, seed=5)


@pytest.fixture
def folder(tmp_path):
    for number, recording in enumerate(RECORDINGS):
        write_comtrade(recording, tmp_path / "in" / f"{number}.cfg")
    return tmp_path / "in"


@pytest.fixture
def run(command):
    def lines(*arguments, status=0):
        result = command("lines", *arguments, "--json")
        assert result.status == status, result.err
        return result.json() if result.out else result.err

    return lines


def decisions(workspace):
    return workspace.database.rows(
        "SELECT count(DISTINCT decision) FROM occurrences WHERE kind = 'lines' AND NOT demo"
    )[0][0]


def test_info(run, tmp_path):
    (tmp_path / "a.cfg").write_bytes(config())
    (tmp_path / "a.dat").write_bytes(text_rows())
    good, bad = run("info", tmp_path / "a.cfg", tmp_path / "gone.cff", status=1)
    assert [good[key] for key in ("station", "samples", "duration_s", "status_channels")] == ["North yard", 5, 0.004, 2]
    assert [(c["name"], c["unit"], c["first"], c["peak"]) for c in good["analog"]] == [
        ("IA", "A", 6, 249),
        ("VA", "kV", -40, 1600),
    ]
    assert bad.keys() == {"file", "error", "code"}


def test_a_bad_file_does_not_stop_a_batch_and_nothing_is_recorded_twice(run, workspace, folder):
    (folder / "3.dat").write_bytes(b"")
    results = run("diagnose", folder, status=1)
    assert ["error" in result for result in results] == [number == 3 for number in range(8)]
    assert results[0].keys() >= {"file", "label", "status", "reasons", "beliefs", "conflict", "decision_id"}
    assert workspace.decisions.get(results[0]["decision_id"]).outcome.verdict == results[0]["label"]
    assert run("diagnose", folder, status=1) == results
    assert (decisions(workspace), Inbox(workspace).count()) == (7, 7)


def test_a_model_of_simulated_records_never_accepts_a_recorded_one(run, workspace, tmp_path):
    (result,) = run("diagnose", write_record(tmp_path / "a.cfg", ground_fault()[1]))
    assert (result["status"], result["simulated"]) == ("review", False)


def test_other_processes_give_the_same_verdicts(run, workspace, folder, monkeypatch):
    alone = run("diagnose", folder)
    monkeypatch.setattr(batch, "_FEWEST_TO_SHARE", 1)
    monkeypatch.setattr(batch, "_MOST_RECORDS", 1)
    assert_same(run("diagnose", folder, "--workers", 2), alone)


def test_a_cluster_gives_the_same_verdicts(run, workspace, folder, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    alone = run("diagnose", folder)
    monkeypatch.setattr(batch, "_MOST_RECORDS", 1)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        assert_same(run("diagnose", folder, "--scheduler", cluster.scheduler_address), alone)
        assert cluster.scheduler.n_tasks >= len(alone)


def assert_same(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        assert all(result[key] == wanted[key] for key in ("file", "label", "status", "decision_id"))
        assert result["beliefs"] == pytest.approx(wanted["beliefs"], abs=1e-6)


def test_an_archive_is_imported_with_its_labels_which_reach_nothing_outside(run, workspace, folder, tmp_path):
    outside = write_record(tmp_path / "private.cfg", ground_fault()[1])
    rows = [f"{number}.cfg,{label},{number // 2}" for number, label in enumerate(LABELS)]
    (folder / "labels.csv").write_text("\n".join(["file,label,group", *rows, "../private.cfg,x,", f"{outside},x,"]))
    summary = run("import", shutil.make_archive(tmp_path / "all", "zip", folder), status=1)
    assert (summary["found"], summary["read"], summary["labelled"]) == (8, 8, 8)
    assert "../private.cfg is not among the imported files" in summary["label_problems"][0]["reason"]
    labelled = Inbox(workspace).labelled()
    assert (list(labelled.labels), len(set(labelled.groups))) == (LABELS, 4)


def test_a_device_is_asked_about_once(run, workspace, tmp_path):
    first, second = (write_record(tmp_path / f"{n}.cfg", two_bays(onset)) for n, onset in enumerate((0.06, 0.07)))
    (asked,) = run("diagnose", first)
    assert any("2 sets of currents" in reason for reason in asked["reasons"])
    assert len(run("map", first)["bays"]) == 2
    assert run("map", first, "--bay", 2, "va=Ub", "Vb=7")["roles"] == {
        "Ia": "F2 Ia",
        "Ib": "F2 Ib",
        "Ic": "F2 Ic",
        "Va": "Ub",
        "Vb": "Ua",
        "Vc": "Uc",
    }
    (item,) = Inbox(workspace).items()
    assert Inbox(workspace).recording(item).roles["Ia"] == 3
    assert workspace.decisions.case(asked["decision_id"]).input.roles["Ia"] == 0
    assert not any("sets of currents" in reason for reason in run("diagnose", second)[0]["reasons"])
    for wrong in ("Ia=99", "Ix=1", "Ia=nothing"):
        assert run("map", first, wrong, status=1).count("\n") == 1


def test_the_inbox_puts_doubt_first_and_learns_labels_from_reviews(run, workspace, folder, tmp_path):
    write_record(folder / "unnamed.cfg", {"x": ground_fault()[1]["Va"]})
    run("import", folder, status=1)
    inbox = Inbox(workspace)
    items = inbox.items()
    assert (items[0].name, items[0].state) == ("unnamed.cfg", "attention")
    order = [(item.rank, item.probability) for item in items[1:]]
    assert order == sorted(order)
    assert inbox.items(offset=2, limit=3) == items[2:5]
    assert [item.name for item in inbox.items(Selection(text="/3.CFG"))] == ["3.cfg"]
    assert inbox.count(Selection(text="%.cfg")) == 0

    before = inbox.labels_key()
    workspace.reviews.add(workspace.decisions.get(items[1].decision), "Ana", "Seen on site", override="tree contact")
    workspace.reviews.add(workspace.decisions.get(items[1].analysis), "Ana")
    assert (inbox.items()[-1].id, inbox.tally("label")) == (items[1].id, {"tree contact": 1})
    assert inbox.labels_key() != before
    assert run("import", folder, status=1)["repeated"] == 9
    assert inbox.get(items[1].id).label == "tree contact"


def test_the_demo_gives_way_to_the_first_import(run, workspace, tmp_path):
    assert {(item.demo, item.simulated) for item in Inbox(workspace).items()} == {(True, True)}
    run("import", write_record(tmp_path / "a.cfg", ground_fault()[1]))
    assert [item.name for item in Inbox(workspace).items()] == ["a.cfg"]
    assert Inbox(workspace).labelled().labels == ()


def test_an_import_that_is_cut_short_keeps_whole_records_and_can_be_run_again(workspace, folder, monkeypatch):
    def stop(share, message):
        if share >= 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(batch, "_MOST_RECORDS", 2)
    version = workspace.models.in_use("lines")
    with pytest.raises(KeyboardInterrupt):
        Intake(workspace, version, progress=stop).files([folder])
    assert (decisions(workspace), Inbox(workspace).count()) == (4, 4)
    Intake(workspace, version).files([folder])
    assert (decisions(workspace), Inbox(workspace).count()) == (8, 8)
