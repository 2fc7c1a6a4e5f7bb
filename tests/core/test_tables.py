import codecs
import errno
import gc
import io
import itertools
import tempfile
import warnings
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridwhy import limits
from gridwhy.errors import GridwhyError, LimitError
from gridwhy.files import tables, text_lines
from gridwhy.files.export import table_bytes, table_pieces, write_table
from gridwhy.files.tables import fold, parse_table, read_table
from gridwhy.files.units import Unit, find_unit

CLEAN = "time,flow rate,label\n0.0,1.25,low\n0.5,-1234.5,très haut\n1.0,0.003,low\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def table(tmp_path, content, **options):
    path = tmp_path / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **options)


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


ROWS = [["time", "flow rate", "label"], [0, 1.25, "low"], [0.5, -1234.5, "très haut"], [1, "0.003", "low"]]
SAVED_AS = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("-1234.5", '"-1,234.5"'),
    "quoted decimal commas": "\n".join('"' + line.replace(";", '","') + '"' for line in EUROPEAN.splitlines()),
    "Fortran's exponents": CLEAN.replace("1.25", "0.125D+01").replace("0.003", "3.d-3").replace("0.5", ".5D+00"),
    "the same, with a minus sign": CLEAN.replace("-1234.5", "−1.2345D+03"),
    "tabs": CLEAN.replace(",", "\t"),
    "three tabs": CLEAN.replace(",", "\t\t\t").replace("\n", "\t\t\t\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "title": "Leak trial, March\nExported,2024\n\n" + CLEAN,
    "padded title": "Leak trial;;\n;;\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "spaces and case": CLEAN.replace("time,flow rate", " TIME ,Flow_Rate").replace(",", " , "),
    "units in the header": CLEAN.replace("rate", "rate (m3/h)"),
    "units row": CLEAN.replace("label\n", "label\ns,[m3/h],\n"),
    "milliseconds": CLEAN.replace("time", "time [ms]").replace("0.5,", "500,").replace("1.0,", "1000,"),
    "minus sign": CLEAN.replace("-", "−"),
    "comment and total": CLEAN.replace("low\n", "low\n# checked\n", 1) + "Total,9,\n",
    "index column": ",time,flow rate,label\n0,0.0,1.25,low\n1,0.5,-1234.5,très haut\n2,1.0,0.003,low\n",
    "clock": CLEAN.replace("\n0.0", "\n23:59:59.5").replace("\n0.5", "\n00:00:00").replace("\n1.0", "\n00:00:00.5"),
    "dates": CLEAN.replace("\n0.0", "\n01/02/2024 23:59:59.5")
    .replace("\n0.5", "\n02/02/2024 00:00:00.0")
    .replace("\n1.0", "\n02/02/2024 00:00:00.5"),
    "xlsx": workbook([["Leak trial"], [], *ROWS]),
    "xlsx, second sheet": workbook([["Notes"], ["none"]], ROWS),
}


@pytest.mark.parametrize("expect", [(), ("time",)])
@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, form, expect):
    read = table(tmp_path, SAVED_AS[form], expect=expect)
    assert read.seconds("time").tolist() == [0, 0.5, 1]
    assert read.numbers("flow rate").tolist() == [1.25, -1234.5, 0.003]
    assert read.texts("label") == ["low", "très haut", "low"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (bytes(range(256)), "not a text table"),
        (b"PK\x03\x04 and no more", "not a readable xlsx"),
        ("a,b\n", "no row below"),
        ("1,2\n3,4\n", "no header"),
        ("a,b\n1,2\n3,oops\n5,6\n", "line 3, column 'b': 'oops' is not a number"),
        ("a,b\n1,oops\n3,4\n5,6\n", "line 2, column 'b': 'oops' is not a number"),
        ("a;b\n1;1,234\n2;5,678\n", "decimal or hold a thousands separator"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3: 3 cells where 2"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4: the file ends in mid-row"),
        ("a,b,b\n1,2,3\n", "two columns"),
        ("a,c\n1,2\n", "no column 'b'; it has a, c"),
        ("a,b\n1,2\n\n3,inf\n", "line 4, column 'b': no finite number"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, content, message):
    with pytest.raises(GridwhyError, match=message) as error:
        table(tmp_path, content).complete("b")
    assert str(error.value).startswith("t.csv")


def test_names_fold_together_but_numbers_stay_apart():
    assert fold(" Sub-Cycle  incipient") == fold("sub_cycle incipient") and fold("G 1 angle") == fold("g1_angle")
    assert len({fold(label) for label in ("-1", "1", "1-1", "11", "-", "")}) == 6


def test_missing_cells_keep_their_rows_and_labels_their_spelling(tmp_path):
    read = table(tmp_path, "a,b,label\n1,,007\nNaN,n/a,None\n3,4,1.0\n")
    np.testing.assert_array_equal(read.numbers("b"), [np.nan, np.nan, 4])
    assert read.texts("label") == ["007", "None", "1.0"]


@pytest.mark.parametrize("content", ["1.5 2\n3 4\n", "Recorder 7\n1,5;2\n3;4\n", "1.5\t\t\t2\t\t\t\n3\t\t\t4\t\t\t\n"])
def test_samples_need_no_header(tmp_path, content):
    read = table(tmp_path, content, header_optional=True)
    assert not read.has_header
    assert [read.numbers(column).tolist() for column in read.columns] == [[1.5, 3], [2, 4]]


def test_a_spoilt_row_is_not_taken_for_a_header(tmp_path):
    with pytest.raises(GridwhyError, match="line 4"):
        table(tmp_path, "1,2\n3,4\n5,6\nERR,ERR\n7,8\n9,10\n1,2\n3,4\n", header_optional=True).numbers("1")


def test_too_many_values_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SAMPLES", limits.Limit(5, "values", "Cut it."))
    with pytest.raises(LimitError, match="values, over the limit of 5"):
        table(tmp_path, CLEAN)


@given(
    values=st.lists(st.tuples(*[st.integers(-(10**9), 10**9)] * 3), min_size=1, max_size=20),
    separator=st.sampled_from([",", ";", "\t"]),
    comma=st.booleans(),
    line_end=st.sampled_from(["\n", "\r\n", "\n\n"]),
    title=st.sampled_from(["", "A title\n", "Site: north, bay 2\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_mix_of_habits_reads_exactly(tmp_path_factory, values, separator, comma, line_end, title, encoding):
    expected = np.array(values) / 10_000
    rows = [separator.join(f"{value:.4f}" for value in row) for row in expected]
    text = line_end.join([separator.join("xyz"), *rows])
    text = text.replace(".", ",") if comma and separator != "," else text
    read = table(tmp_path_factory.mktemp("t"), (title + text).encode(encoding))
    np.testing.assert_array_equal(np.column_stack([read.numbers(name) for name in "xyz"]), expected)


@given(st.text(alphabet='ab1.,;\t"\n -#:', max_size=60), st.booleans())
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, text, header_optional):
    try:
        read = table(tmp_path_factory.mktemp("t"), text, header_optional=header_optional)
        lengths = {len(get(column)) for column in read.columns for get in (read.texts, read.seconds)}
    except GridwhyError as error:
        assert str(error).startswith("t.csv")
    else:
        assert lengths == {len(read)}


def test_exported_text_is_never_a_formula(tmp_path):
    columns = {"note": ["=1+1", "{=A1}", "-3"], "value": np.array([-1.5, np.nan, 2])}
    assert table_bytes(columns).decode().splitlines() == ["note,value", "'=1+1,-1.5", "{=A1},", "-3,2.0"]
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(columns, "xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:3]] == [("=1+1", "s"), ("{=A1}", "s")]
    assert sheet["B2"].value == -1.5


def test_a_name_that_fits_two_columns_is_refused(tmp_path):
    read = table(tmp_path, "p (inlet),p (outlet),q,q (raw)\n1,2,3,4\n")
    assert (read.numbers("p (inlet)")[0], read.numbers("Q")[0]) == (1, 3)
    with pytest.raises(GridwhyError, match="two columns are called 'p'"):
        read.numbers("p")


@pytest.mark.parametrize(
    "content", ["p;q\n950;3\n1.500;4\n", "p;q\n1.234;3\n12.345;4\n", "p\tq\n950\t3\n1.500\t4\n", "p\n950\n2.250\n"]
)
def test_a_point_that_may_group_thousands_is_refused(tmp_path, content):
    with pytest.raises(GridwhyError, match="decimal or hold a thousands separator"):
        table(tmp_path, content).numbers("p")


@pytest.mark.parametrize(
    ("content", "meant"),
    [
        ("p;q\n1.500;3,5\n", 1500),
        ("p;q\n1.500;3\n1.200.000;4\n", 1500),
        ("p;q\n" + "1.500;3\n" * 200 + "1.500;3,5\n", 1500),
        ("p;q\n" + "1.500;3\n" * 200 + "1.500;0.125\n", 1.5),
        ("p,q\n1.500,3\n950,4\n", 1.5),
        ("p\tq\n1.500\t3\n2.250\t4\n", 1.5),
        (workbook([["p", "q"], [1.125, 3], [950, 4]]), 1.125),
    ],
    ids=range(7),
)
def test_other_cells_show_what_a_point_means(tmp_path, content, meant):
    assert table(tmp_path, content).numbers("p")[0] == meant


@pytest.mark.parametrize(
    ("first", "second", "start"),
    [
        ("1710411630.5", "1710411631", "2024-03-14 10:20:30.500000"),
        ("1710411630500", "1710411631000", "2024-03-14 10:20:30.500000"),
        ("2024-03-14T11:20:30.5+01:00", "2024-03-14T11:20:31+01:00", "2024-03-14 10:20:30.500000"),
        ("10:20:30.5", "10:20:31", "10:20:30.500000"),
        ("0", "0.5", ""),
    ],
)
def test_times_know_their_start(tmp_path, first, second, start):
    read = table(tmp_path, f"T,Timestamp\n7,{first}\n7,{first}\n7,{second}\n")
    times = read.times(read.time_column())
    assert (times.seconds.tolist(), times.start) == ([0, 0, 0.5], start)


def test_columns_of_one_name_are_told_apart_by_their_headings(tmp_path):
    read = table(tmp_path, "Time,Sub 1,Sub 1\nT,VM,VA\nsec,KV,DEG\n0,205.1,141\n1,205.2,142\n2,205.3,143\n3,205,144\n")
    assert (read.headings(2), read.unit(1), read.numbers(1)[0]) == (["Sub 1", "VA", "DEG"], "KV", 205.1)
    spaced = table(tmp_path, "'Time' '40|BIG  EDDY' '40|BIG  EDDY'\n" + "0.0  1.5 NaN\n" * 20)
    assert (spaced.headings(1), spaced.numbers(1)[0], len(spaced.columns)) == (["40|BIG  EDDY"], 1.5, 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_large_table_is_read_in_blocks_as_a_small_one_is(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(tables, "_STREAMED_FROM", 0)
    monkeypatch.setattr(text_lines, "_BLOCK", 150)
    rows = "".join(f'{n},{n / 4},"Départ\n{n}"\n' if n % 7 == 6 else f"{n},{n / 4},très\n\n" for n in range(200))
    read = table(tmp_path, f"time,p,note\n{rows}Total,9,\n".encode(encoding), single=True)
    assert (read.numbers("time").dtype, read.numbers("p").dtype) == (np.float64, np.float32)
    np.testing.assert_array_equal(read.numbers("p"), np.arange(200) / 4)
    assert read.texts("note")[194:196] == ["très", "Départ\n195"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 400), st.integers(0, 3), st.sampled_from([b"", b",", b"\n", b"x", b'"', b";", b"\xff", b"#"]))
def test_damage_to_a_written_table_spoils_no_other_row(place, length, inserted):
    written = np.arange(60).reshape(20, 3) + 100.25
    data = table_bytes(dict(zip("xyz", written.T, strict=True)))
    try:
        read = parse_table(data[:place] + inserted + data[place + length :], "t.csv")
        rows = np.column_stack([read.numbers(name) for name in "xyz"]).tolist()
    except GridwhyError as error:
        assert str(error).startswith("t.csv") and "\n" not in str(error)
    else:
        kept = [row for row in written.tolist() if row in rows]
        assert len(kept) >= 19 and [row for row in rows if row in kept] == kept


@pytest.mark.parametrize(
    ("spellings", "quantity", "scale"),
    [
        ("MV Mv МВ megavolt", "voltage", 1e6),
        ("mV mv мВ millivolts", "voltage", 1e-3),
        ("kV KV kv кВ kVrms [kV] 千伏", "voltage", 1e3),
        ("A a А Amps AMP Asec", "current", 1),
        ("mA MA", "current", 1e-3),
        ("MW mw MVAr Mvar MVA МВт", "power", 1e6),
        ("ms MS msec мс", "time", 1e-3),
        ("us µs μs мкс", "time", 1e-6),
    ],
)
def test_units(spellings, quantity, scale):
    assert {find_unit(spelling) for spelling in spellings.split()} == {Unit(quantity, scale)}
    assert find_unit("") is find_unit("m") is find_unit("ohm") is None


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_rows_are_written_as_they_come(tmp_path, suffix):
    write_table(tmp_path / f"t.{suffix}", ["n", "é"], ([n, "ü" * 40_000 if n == 5 else "=1"] for n in range(2500)))
    read = read_table(tmp_path / f"t.{suffix}")
    assert read.numbers("n").tolist() == list(range(2500))
    assert len(read.texts("é")[5]) == {"csv": 40_000, "xlsx": 32_767}[suffix]
    endless = table_pieces(["n"], ([n] for n in itertools.count()))
    assert next(endless).startswith(codecs.BOM_UTF8) and next(endless).startswith(b"999\r\n")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("failing", [(tempfile, "mkstemp"), (zipfile.ZipFile, "write")])
def test_a_failed_workbook_gives_one_line_and_leaves_what_was_there(tmp_path, monkeypatch, failing):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "t.xlsx").write_text("before")
    with warnings.catch_warnings(action="ignore"):
        gc.collect()  # what other tests have left
    monkeypatch.setattr(*failing, full)
    with pytest.raises(GridwhyError, match=r"\(No space left on device\)\. Make room"):
        write_table(tmp_path / "t.xlsx", ["n"], [[1]])
    gc.collect()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["before"]


@pytest.mark.parametrize("cell", ["1 199,934", "1\u00a0199,934", "1'199,934", "1 199.934", "1'199.934", "1.199,934"])
def test_three_decimals_after_grouped_thousands_are_decimals(cell):
    assert parse_table(f"a;b\n1;{cell}\n2;7\n".encode(), "a.csv").numbers("b").tolist() == [1199.934, 7]


def test_only_what_fortran_writes_is_taken_for_its_exponent(tmp_path):
    read = table(tmp_path, "a,bay,word\n0.15D+04,2D-1,1D00\n-0.25D-01,3D-1,2D10\n")
    assert read.numbers("a").tolist() == [1500, -0.025]
    assert not read.is_numeric("bay") and not read.is_numeric("word")
