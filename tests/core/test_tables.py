import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridwhy import limits
from gridwhy.errors import GridwhyError, LimitError
from gridwhy.files.export import table_bytes
from gridwhy.files.tables import fold, read_table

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
