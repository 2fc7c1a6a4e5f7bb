"""Whole tasks, done through the pages' own actions."""

import io
import re
import zipfile

import pytest

import samples
from calling import Caller, in_process
from gridwhy.workspace.inbox.records import Inbox
from gridwhy_dashboard.features.grid import uploading
from samples import disputed_record


@pytest.fixture
def tab(workspace):
    return Caller(in_process(workspace))


def finish(tab, workspace, action, job="job", **fields):
    assert not tab.act(action, **fields).error
    workspace.jobs.finish(tab.query[job])
    return tab.open(tab.address)


def test_labelled_records_in_a_zip_become_the_model_that_diagnoses_them(workspace, tab):
    packed, inbox = io.BytesIO(), Inbox(workspace)
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in samples.record_files(24, seed=7).items():
            archive.writestr(f"feeder/{name}", data)
    token = tab.upload({"feeder.zip": packed.getvalue()})["token"]
    assert "24 found, 24 read" in finish(tab, workspace, "inbox-intake-start_import", upload=token).text
    record = inbox.items(limit=1)[0].id
    assert "learned from this very record" not in tab.open(f"/lines?record={record}").text

    tab.open("/training?tab=lines&source=inbox")
    finish(tab, workspace, "lines-training-start", "line_job", source="inbox", layers="8")
    model = workspace.jobs.finish(tab.query["line_job"])
    tab.act("lines-training-approve", model=model)
    assert "Diagnose again" in tab.open("/lines").text
    assert "Diagnose again" not in finish(tab, workspace, "inbox-intake-diagnose_again").text
    assert {workspace.decisions.get(item.decision).model.id for item in inbox.items(limit=24)} == {model}
    assert "learned from this very record" in tab.open(f"/lines?record={record}").text


def test_a_record_is_diagnosed_by_the_papers_method_and_then_hidden(workspace, tab):
    inbox = Inbox(workspace)
    first, held = next(item for item in inbox.items() if item.decision), inbox.count()
    tab.open(f"/lines?record={first.id}")
    tab.act("inbox-record-diagnose_with", record=first.id, model=workspace.models.in_use("lines-paper").id)
    assert "SVM against DBN: conflict" in tab.open(f"{tab.address}&show.fusion=1").text

    tab.act("inbox-removing-hide", record=first.id)
    assert "Undo" in tab.open(tab.address).text
    assert inbox.count() == held - 1
    assert first.name in tab.open(f"/decisions/{first.decision}").text


@pytest.mark.parametrize(
    ("part", "title"),
    [("fusion", "within each"), ("weighing", "Three rules"), ("seen", "on the spectrum"), ("features", "Kurtosis")],
)
def test_a_class_shows_its_evidence_only_where_it_is_unfolded(workspace, tab, part, title):
    record = f"/lines?decision={disputed_record(workspace)}"
    assert title in tab.open(f"{record}&show.{part}=1").text
    assert title not in tab.open(record).text


def test_a_large_run_is_judged_in_the_background_and_then_opens(workspace, tab, monkeypatch):
    monkeypatch.setattr(uploading, "_AT_ONCE_BYTES", 0)
    tab.open("/grid?source=runs")
    tab.act("grid-runs-start_detection", upload=tab.upload({"long.csv": samples.generator_run("abrupt", 3)})["token"])
    assert "Judging the runs" in tab.open(tab.address).text
    workspace.jobs.finish(tab.query["job"])
    assert "How far each generator" in tab.change({}).text


def test_a_rule_base_trained_by_command_opens_and_stays_one_version(workspace, tab, command, tmp_path):
    table, model = tmp_path / "heat.csv", tmp_path / "heat.gridwhy"
    table.write_bytes(samples.class_table())
    trained = command("rules", "train", table, "--target", "state", "--generations", 5, "--out", model)
    address = re.search(r"/rules\?model=\d+", trained.err)[0]
    assert "What speaks for it, and against" in tab.open(f"{address}&tab=cases").text
    assert command("rules", "predict", table, "--model", model).status == 0
    assert [version.version for version in workspace.models.newest("rules") if version.name == "heat"] == [1]
