"""Records in archives and among their companions, and the labels that name them."""

import io
import unicodedata
import zipfile
from collections import Counter

import pytest

from gridwhy.errors import GridwhyError
from gridwhy.files.tables import parse_table
from gridwhy.lines import labels
from gridwhy.lines.labels import label_rows, match_rows, read_labelled
from gridwhy.lines.reading import read_recording
from gridwhy.records.finding import Layout, find_records
from record_files import config, ground_fault, text_rows, write_record

PAIR = {"a.cfg": config(), "a.dat": text_rows()}


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def saved(folder, files):
    """Each record's path, with the record or its error."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    results = {}
    for found in find_records([folder], folder)[0]:
        try:
            results[found.path] = found.load().read()
        except GridwhyError as error:
            results[found.path] = str(error)
    return results


def rows(*lines):
    return label_rows(parse_table("\n".join(["file,label,group", *lines, ""]).encode(), "labels.csv"))


def test_a_zic_is_one_record_under_its_own_path(tmp_path):
    zic = zipped({"2101,-3,SE.CFG": config(), "2101,-3,SE.DAT": text_rows(), "2101,-3,SE.HDR": b"Note", "x.txt": b"?"})
    two = zipped(PAIR | {"b.cfg": config(), "b.dat": text_rows()})
    found = saved(tmp_path, {"a.ZIC": zic, "all.zip": zipped({"b.zic": zic}), "cut.zic": zic[:99], "two.zic": two})
    assert [(found[path].name, found[path].samples, found[path].header) for path in ("a.ZIC", "all.zip/b.zic")] == [
        ("a.ZIC", 5, "Note"),
        ("b.zic", 5, "Note"),
    ]
    assert found["cut.zic"].startswith("cut.zic: it is not a whole") and "Rename it to .zip" in found["two.zic"]


def test_companions_go_with_their_record_however_it_is_named(tmp_path):
    found = saved(tmp_path, PAIR | {"A.HDR": b"one", "a.inf": b"two", "a.Rpt": b"three", "b.hdr": b"another's"})
    assert list(found) == ["a.cfg"]
    for record in (found["a.cfg"], read_recording(tmp_path / "a.cfg"), read_recording(tmp_path / "a.dat")):
        assert record.header == "one\n\ntwo\n\nthree"


def test_a_named_encoding_serves_a_comtrade_record(tmp_path):
    saved(tmp_path, PAIR | {"a.cfg": config(head="Łódź,7,1999").decode().encode("cp1250")})
    assert read_recording(tmp_path / "a.cfg", Layout(encoding="windows-1250")).station == "Łódź"


def test_nothing_in_nested_archives_vanishes(tmp_path):
    deep = zipped(PAIR)
    nested = {"good.zip": deep, "cut.zip": deep[:60], "m.zip": zipped({"d.zip": deep, "empty.zip": b""})}
    for _ in range(3):
        deep = zipped({"z.zip": deep})
    found = saved(tmp_path, {"x.zip": zipped(PAIR | nested | {"deep.zip": deep})})
    read = [path for path, result in found.items() if not isinstance(result, str)]
    assert read == ["x.zip/a.cfg", "x.zip/good.zip/a.cfg", "x.zip/m.zip/d.zip/a.cfg"]
    assert "not a whole" in found["x.zip/cut.zip"] and "not a whole" in found["x.zip/m.zip/empty.zip"]
    assert "Unpack it first" in found["x.zip/deep.zip/z.zip/z.zip/z.zip"]


@pytest.mark.parametrize("blank", ["n/a", "N/A", "-", "#N/A", "NA", "none", "—", "?", "NaN"])
def test_a_group_that_says_none_joins_nothing(blank):
    assert [row.group for row in rows(f"1.cfg,a,{blank}", f"2.cfg,a,{blank}", "3.cfg,b,0")] == ["", "", "0"]


def test_a_closing_full_stop_makes_no_new_class():
    assert {row.label for row in rows("1.cfg,arcing,", "2.cfg,arcing,", "3.cfg,Arcing.,")} == {"arcing"}


@pytest.mark.parametrize(("on_disk", "listed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_match_however_they_are_composed(tmp_path, on_disk, listed):
    name, other = (unicodedata.normalize(form, "Départ_й") for form in (on_disk, listed))
    labels = f"file,label\n{other}.cfg,arcing\n".encode()
    found = saved(tmp_path, {f"{name}.cfg": config(), f"{other}.dat": text_rows(), "labels.csv": labels})
    assert match_rows(rows(f"{other}.cfg,arcing,"), "labels.csv", found) == [f"{name}.cfg"]
    assert read_labelled(tmp_path / "labels.csv").recordings[0].samples == 5


@pytest.mark.parametrize(
    ("listed", "imported", "meant"),
    [
        (["records/3.cfg", "records/4.DAT"], ["in/3.cfg", "in/4.cfg"], ["in/3.cfg", "in/4.cfg"]),
        (["a/3.cfg", "b/3.cfg"], ["in/3.cfg"], [None, None]),
        (["3.cfg", "b/3.cfg"], ["in/3.cfg"], ["in/3.cfg", None]),
        (["a/3.cfg", "b/3.cfg"], ["in/A/3.cfg", "in/c/3.cfg"], ["in/A/3.cfg", None]),
        (["C:\\Faults\\a\\3.cfg", "../4.cfg"], ["in/a/3.cfg", "4.cfg"], ["in/a/3.cfg", "4.cfg"]),
    ],
)
def test_which_imported_record_a_row_names(listed, imported, meant):
    assert match_rows(rows(*(f"{file},a," for file in listed)), "in/labels.csv", imported) == meant


def test_the_first_lines_of_a_large_file_are_had_without_reading_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.csv", rows := b"a,b\n" + b"1,2\n" * 2_000_000 + b"x" * 2_000_000)  # its end is refused
    (tmp_path / "b.csv").write_bytes(rows)
    assert [found.first_lines(count=2) for found in find_records([tmp_path])[0]] == [["a,b", "1,2"]] * 2


def test_of_too_many_labelled_records_a_steady_sample_keeps_the_rare_class(monkeypatch):
    monkeypatch.setattr(labels, "MOST_LEARNED", 1000)
    classes = ["a"] * 3000 + ["b"] * 1000 + ["rare"] * 20
    names = [f"{n}.cfg" for n in range(len(classes))]
    rows = labels.learned_rows(names, classes)
    assert Counter(classes[row] for row in rows) == {"a": 735, "b": 245, "rare": 20}
    assert len(set(rows) - set(labels.learned_rows([*names, "new.cfg"], [*classes, "b"]))) <= 2


def test_a_labels_file_says_when_it_is_sampled(monkeypatch, tmp_path):
    monkeypatch.setattr(labels, "MOST_LEARNED", 2)
    for n in range(3):
        write_record(tmp_path / f"{n}.cfg", ground_fault()[1])
    (tmp_path / "labels.csv").write_text("file,label\n0.cfg,a\n1.cfg,b\n2.cfg,c\n")
    read = labels.read_labelled(tmp_path / "labels.csv")
    assert len(read.recordings) == len(read.groups) == 2 and "Of the 3 labelled records, 2" in read.sampling


def test_a_folder_of_labelled_records_is_listed_once(monkeypatch, tmp_path):
    for n in range(3):
        write_record(tmp_path / f"r{n}.cfg", ground_fault()[1])
    (tmp_path / "labels.csv").write_text("file,label\nr0.cfg,a\nR1.cfg,b\nr2.cfg,c\n")
    listed, iterdir = [], type(tmp_path).iterdir
    monkeypatch.setattr(type(tmp_path), "iterdir", lambda folder: listed.append(folder) or iterdir(folder))
    assert (len(labels.read_labelled(tmp_path / "labels.csv").recordings), listed) == (3, [tmp_path])
