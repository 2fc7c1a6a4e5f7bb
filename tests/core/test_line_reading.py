"""Records in tables, folders and archives, and the labels file."""

import io
import os
import sys
import zipfile

import numpy as np
import pytest

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.files.export import table_bytes
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.lines.labels import read_labelled
from gridwhy.lines.reading import read_recording
from gridwhy.records.finding import Layout, find_records
from record_files import config, ground_fault, text_rows, write_record

TIMES, WAVES = ground_fault(rate=4096)
SAMPLES = np.array(list(WAVES.values()))
NAMES = "Ia,Ib,Ic,Va,Vb,Vc"
HEADER = "Ia (A),Ib (A),Ic (A),Va [V],Vb [V],Vc [V]"


def table(path, time=None, header="", digits=6):
    rows = [",".join(f"{value:.6f}" for value in row) for row in SAMPLES.T]
    if time is not None:
        rows = [f"{t if isinstance(t, str) else round(t, digits)},{row}" for t, row in zip(time, rows, strict=True)]
    path.write_text("\n".join([header, *rows]) + "\n")
    return path


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def outcomes(*paths, root):
    """Each record's path, with its count of samples or its error."""
    results = {}
    for found in find_records(paths, root)[0]:
        try:
            results[found.path] = found.load().read().samples
        except GridwhyError as error:
            results[found.path] = str(error)
    return results


@pytest.mark.parametrize(
    ("options", "channels", "rate"),
    [
        ({}, NAMES, 4096),
        ({"header": HEADER}, None, 4096),
        ({"header": "ch1,ch2,ch3,ch4,ch5,ch6"}, NAMES, 4096),
        ({"time": TIMES}, NAMES, None),
        ({"time": TIMES + 5}, f"time,{NAMES}", None),
        ({"time": range(TIMES.size)}, NAMES, 4096),
        ({"time": range(TIMES.size), "header": f"sample,{HEADER}"}, None, 4096),
        ({"time": TIMES, "header": f"Time,{HEADER}", "digits": 4}, None, None),
        ({"time": TIMES, "header": f"Time,{HEADER}", "digits": 3}, None, None),
        ({"time": TIMES * 1000, "header": f"t (ms),{HEADER}"}, None, None),
        ({"time": TIMES * 1000, "header": f"time_ms,{HEADER}"}, None, None),
        ({"time": TIMES * 1000, "header": f"time,{HEADER}"}, None, 4096),
        ({"time": [f"10:15:{t:09.6f}" for t in TIMES], "header": f"time,{HEADER}"}, None, None),
    ],
)
def test_tables_of_samples(tmp_path, options, channels, rate):
    record = read_recording(table(tmp_path / "a.csv", **options), Layout.parse(channels, rate, None))
    np.testing.assert_allclose(record.analog, SAMPLES, atol=1e-6)
    np.testing.assert_allclose(record.times, TIMES, atol=2e-5)
    assert (record.roles, record.frequency) == ({role: row for row, role in enumerate(WAVES)}, 50)


def test_a_column_of_remarks_is_left_out(tmp_path):
    (tmp_path / "a.csv").write_text("time,3I0,Remarks\n0,1,checked\n0.001,2,\n0.002,3,checked\n")
    record = read_recording(tmp_path / "a.csv")
    assert (record.analog.tolist(), record.notes) == ([[1, 2, 3]], ("Column Remarks holds text, and was left out.",))


def test_a_workbook_and_a_column_left_out(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(table_bytes({"time": TIMES.tolist(), "3I0": WAVES["Ia"].tolist()}, "xlsx"))
    assert read_recording(tmp_path / "a.xlsx").roles == {"I0": 0}
    record = read_recording(table(tmp_path / "a.csv"), Layout.parse("-,-,-,Va,Vb,Vc", 4096, 50))
    np.testing.assert_allclose(record.analog, SAMPLES[3:], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "layout", "cause"),
    [
        ({}, Layout(), "sampling rate"),
        ({}, Layout(("Ia", "Ib"), 4096), "6 columns, but 2 channels"),
        ({"time": TIMES[::-1], "header": f"time,{HEADER}"}, Layout(), "line 3: time runs backwards"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, options, layout, cause):
    with pytest.raises(GridwhyError, match=cause):
        read_recording(table(tmp_path / "a.csv", **options), layout)


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf")])
def test_impossible_rates_are_refused(rate):
    with pytest.raises(GridwhyError, match="can't be right"):
        Layout(rate=rate)


def test_a_folder_pairs_its_files_and_passes_over_the_rest(tmp_path):
    files = {"A.CFG": config(), "a.Dat": text_rows(), "b.cfg": config(), "c.dat": text_rows(), "a.hdr": b"note"}
    for name, data in (files | {"README.txt": b"Hello", "labels.csv": b"file,label", "._a.cfg": b"\0"}).items():
        (tmp_path / name).write_bytes(data)
    found = outcomes(tmp_path, root=tmp_path)
    assert list(found) == ["A.CFG", "b.cfg", "c.dat"]
    assert found["A.CFG"] == 5
    assert "b.dat is missing" in found["b.cfg"]
    assert "c.cfg is missing" in found["c.dat"]
    assert outcomes(tmp_path / "a.Dat", tmp_path / "a.hdr", root=tmp_path) == {"A.CFG": 5}
    assert "can't be read" in outcomes(tmp_path / "gone.cfg", root=tmp_path)["gone.cfg"]


def test_archives_are_read_without_writing_anything(tmp_path):
    pair = {"a.cfg": config(), "a.dat": text_rows()}
    (tmp_path / "in").mkdir()
    members = {f"{folder}{name}": data for folder in ("../", "bay\\", "__MACOSX/") for name, data in pair.items()}
    (tmp_path / "in/x.zip").write_bytes(zipped(members | {"inner.zip": zipped(pair)}))
    (tmp_path / "in/cut.zip").write_bytes(zipped(pair)[:100])
    found = outcomes(tmp_path / "in", root=tmp_path / "in")
    assert "not a whole .zip" in found.pop("cut.zip")
    assert found == {"x.zip/a.cfg": 5, "x.zip/bay/a.cfg": 5, "x.zip/inner.zip/a.cfg": 5}
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["cut.zip", "in", "x.zip"]


@pytest.mark.parametrize(("limit", "unit"), [("UNPACKED_MB", "MB unpacked"), ("FILES", "files")])
def test_an_archive_past_a_limit_is_refused(tmp_path, monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, limits.Limit(1, unit, "Split it."))
    (tmp_path / "x.zip").write_bytes(zipped({"a.csv": bytes(900_000), "b.csv": bytes(900_000)}))
    assert f"2 {unit}, over the limit" in outcomes(tmp_path / "x.zip", root=tmp_path)["x.zip"]


def test_labels_as_people_type_them(tmp_path):
    for name in "abcd":
        write_record(tmp_path / "records" / f"{name}.cfg", WAVES)
    rows = [
        "records\\a.cfg;Arcing fault;1-12",
        r"C:\Data\Records\B.CFG; arcing  FAULT ;11-2",
        "./records/c.cfg;Arcing fault;",
        "records/d.dat;other;",
    ]
    (tmp_path / "labels.csv").write_text("\r\n".join(["File; Label ;Group", *rows]), encoding="utf-8-sig")
    labelled = read_labelled(tmp_path / "labels.csv")
    assert [record.name for record in labelled.recordings] == ["a.cfg", "b.cfg", "c.cfg", "d.cfg"]
    assert labelled.labels == ("Arcing fault",) * 3 + ("other",)
    assert len(set(labelled.groups)) == 4


@pytest.mark.parametrize(
    ("rows", "column", "cause"),
    [
        ("a.cfg,", "group", "line 2: no label"),
        ("b.cfg,x", "group", "line 2: there is no file b.cfg"),
        ("a.cfg,x\na.cfg,y", "group", "line 3: a.cfg is labelled both 'x' and 'y'"),
        ("a.cfg,x", "event", "no column 'event'"),
    ],
)
def test_bad_labels_name_their_line(tmp_path, rows, column, cause):
    write_record(tmp_path / "a.cfg", WAVES)
    (tmp_path / "labels.csv").write_text(f"file,label\n{rows}\n")
    with pytest.raises(GridwhyError, match=cause):
        read_labelled(tmp_path / "labels.csv", group_column=column)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_names_in_another_code_page_stay_apart(tmp_path):
    for name in ("да", "не"):
        write_record(tmp_path / os.fsdecode(f"{name}.cfg".encode("cp1251")), WAVES)
    assert outcomes(tmp_path, root=tmp_path) == {r"\xe4\xe0.cfg": TIMES.size, r"\xed\xe5.cfg": TIMES.size}


def test_two_bays_named_by_the_user_are_still_asked_about(tmp_path):
    channels = tuple(Channel(f"k{number}") for number in range(6))
    write_comtrade(
        Waveforms(name="a", times=TIMES, channels=channels, analog=SAMPLES, frequency=50), tmp_path / "a.cfg"
    )
    assert "2 sets of currents" in read_recording(tmp_path / "a.cfg", Layout(("Ia", "Ib", "Ic") * 2)).question
