"""A protection engineer, with a folder of records and then on one record."""

import csv
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.lines.simulate import simulate
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox, Selection
from record_files import config, ground_fault, two_bays, write_record


def rows(visitor, label):
    found = visitor.page.get_by_label(label, exact=True).locator("tbody tr")
    return [[cell.strip() for cell in row.split("\t")] for row in found.all_inner_texts()]


def wait_for(visitor, text):
    visitor.page.get_by_text(text).first.wait_for()
    return visitor.settle()


def choose(visitor, label, option):
    visitor.page.get_by_label(label).first.select_option(label=option)
    visitor.settle()


@pytest.fixture
def record(server, tmp_path, request):
    """The id of a ground fault that is in the inbox."""
    workspace = Workspace(server.workspace)
    path = write_record(tmp_path / "earth fault.cfg", ground_fault(sag=0.5 + len(request.node.name) / 1e6)[1])
    return Intake(workspace, workspace.models.in_use("lines")).files([path])[0].record_id


def test_with_a_folder_of_records(visitor, server, tmp_path):
    folder = tmp_path / "faults"
    for number, recording in enumerate(simulate(6, seed=7)[0]):
        write_comtrade(recording, folder / f"feeder {number}.cfg")
    for number, onset in enumerate((0.06, 0.07)):
        write_record(folder / "yard" / f"bays {number}.cfg", two_bays(onset), device="Recorder 2")
    (folder / "alone.cfg").write_bytes(config())
    (folder / "feeder 5.dat").write_bytes((folder / "feeder 5.dat").read_bytes()[:1600])

    visitor.open("/lines")
    assert "These are simulated" in visitor.text
    visitor.upload("Import a folder", folder)
    wait_for(visitor, "9 found, 7 read, 2 need attention")
    reasons = dict(rows(visitor, "Files that need attention"))
    assert "alone.dat is missing" in reasons["faults/alone.cfg"]
    assert "but holds 100, so it is cut off" in reasons["faults/feeder 5.cfg"]
    assert sum("on bay F2" in row[3] for row in rows(visitor, "Events")) >= 1
    assert "channels mapped" not in visitor.text
    assert not visitor.accessibility_faults()

    visitor.click("Records and classes")
    doubtful = ["Needs review" in row[1] for row in rows(visitor, "Inbox")]
    assert (len(doubtful), doubtful) == (7, sorted(doubtful, reverse=True))
    visitor.click("bays 0.cfg")
    visitor.click("Record viewer")
    visitor.click("Map this device's channels")
    choose(visitor, "Start from a bay", "F2 Ia, F2 Ib, F2 Ic")
    visitor.click("Save for this device")
    assert "record=" in visitor.page.url
    visitor.click("Inbox")
    later = write_record(tmp_path / "later" / "bays 2.cfg", two_bays(0.08), device="Recorder 2")
    visitor.upload("Import files or a .zip", shutil.make_archive(tmp_path / "later", "zip", later.parent))
    wait_for(visitor, "1 found, 1 read")
    inbox = Inbox(Workspace(server.workspace))
    assert [inbox.recording(item).roles["Ia"] for item in inbox.items(Selection(text="bays"))] == [3, 3, 3]

    visitor.click("Records and classes")
    visitor.fill("Search the inbox", "bays")
    visitor.click("Record")
    assert [row[0] for row in rows(visitor, "Inbox")] == ["bays 0.cfg", "bays 1.cfg", "bays 2.cfg"]


def test_a_bare_table_is_described_without_uploading_it_again(visitor, tmp_path):
    np.savetxt(tmp_path / "<b>=bare.txt", np.array(list(ground_fault(rate=4096)[1].values())).T, delimiter="\t")
    visitor.open("/lines")
    visitor.upload("Import files or a .zip", tmp_path / "<b>=bare.txt")
    wait_for(visitor, "1 found, 0 read, 1 needs attention")
    visitor.fill("Columns", "Ia,Ib,Ic,Va,Vb,Vc")
    visitor.fill("Sampling rate", "4096")
    visitor.click("Import again")
    wait_for(visitor, "1 found, 1 read")
    visitor.click("Records and classes")
    visitor.fill("Search the inbox", "bare")
    assert rows(visitor, "Inbox")[0][0] == "<b>=bare.txt"


def test_on_one_record(visitor, server, record):
    page = visitor.open(f"/lines?record={record}")
    assert "from phase A to earth" in page.locator(".verdict-name").first.inner_text()
    visitor.click("Class")
    visitor.click("What the methods saw")
    for part in ("Needs review", "Waveforms", "What each method says", "The most similar labelled records"):
        assert part in visitor.text
    visitor.click("Review and label")
    visitor.fill("Or a new class", "tree contact")
    visitor.click("Save label")
    inbox = Inbox(Workspace(server.workspace))
    assert inbox.get(record).label == "tree contact"

    visitor.click("Class")
    visitor.fill("Your name", "Ana")
    other = "no fault"
    choose(visitor, "Right verdict", other)
    visitor.click("Override")
    assert "needs the right verdict and a reason" in visitor.text
    visitor.fill("Reason", "Burn marks on the insulator")
    visitor.click("Override")
    assert "Burn marks on the insulator" in page.locator(".history").inner_text()
    assert (inbox.get(record).state, inbox.get(record).label) == ("reviewed", other)
    assert not visitor.accessibility_faults()


def test_the_viewer_measures_at_its_cursors(visitor, record):
    page = visitor.open(f"/lines?record={record}&tab=viewer&v.a=-10&v.b=40")
    assert "50.000 ms = 2.50 cycles" in visitor.text
    before = {row[0]: row[1:] for row in rows(visitor, "Values at the cursors")}
    assert before["Vb"] == ["V, primary", "4,000", "-8,000", "5,657", "5,657", "-120.0°", "0.0%"]
    visitor.click("Cursor B")
    visitor.click("Secondary")
    assert [row[1] for row in rows(visitor, "Voltage sequence components")][:2] == ["28.29", "56.57"]
    visitor.click("RMS")
    assert "RMS over the last cycle" in visitor.text
    visitor.click("Instantaneous")

    plot = page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + 60
    page.mouse.click(x + 200, y)
    page.wait_for_url(lambda url: "v.b=40" not in url)
    assert float(visitor.settle().get_by_label("Cursor B (ms)").input_value()) == pytest.approx(71, abs=6)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 120, y, steps=4)
    page.mouse.up()
    wait_for(visitor, "Whole record")
    exported = list(csv.reader(visitor.download("Export CSV").path().read_text(encoding="utf-8-sig").splitlines()))
    assert exported[0][:2] == ["time (ms)", "Ia (A, secondary)"]
    assert 60 < len(exported) < 120
    assert exported[0][-1] == "Trip"
    assert not visitor.accessibility_faults()


def test_with_tables_whose_layout_must_be_told(visitor, server, tmp_path):
    def send(shot, sag):
        times, waves = ground_fault(sag=sag)
        lines = [";".join(map(str, row)) for row in np.column_stack([*waves.values(), 1000 * times]).round(3)]
        head = ["Recorder 9", *["Range;auto"] * 20, "Ia;Ib;Ic;Va;Vb;Vc;time [ticks]"]
        (tmp_path / shot).write_text("\n".join([*head, *lines]))
        visitor.upload("Import files or a .zip", tmp_path / shot)

    visitor.open("/lines")
    send("shot 1.csv", 0.8)
    page = wait_for(visitor, "1 needs attention")
    assert "22  Ia;Ib;Ic" in page.get_by_label("The file's first lines").inner_text()
    for needed in (page.get_by_label("Files that need attention", exact=True), page.get_by_label("Its unit")):
        expect(needed).to_be_in_viewport()
    visitor.fill("Header's line", "22")
    choose(visitor, "Separator", "semicolon")
    visitor.fill("Time column", "7")
    choose(visitor, "Its unit", "ms")
    visitor.click("Import again")
    wait_for(visitor, "1 found, 1 read")
    visitor.click("Dismiss")
    send("shot 2.csv", 0.7)
    wait_for(visitor, "1 found, 1 read")
    inbox = Inbox(Workspace(server.workspace))
    assert [round(inbox.recording(item).rate) for item in inbox.items(Selection(text="shot"))] == [4000, 4000]
