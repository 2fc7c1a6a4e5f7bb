"""Tables of samples as instruments, simulators and spreadsheets export them."""

import io
import json
import re
import zipfile
from dataclasses import asdict

import numpy as np
import pytest

from gridwhy.errors import Code, GridwhyError
from gridwhy.files.export import table_bytes
from gridwhy.records.finding import Layout, RecordFile
from gridwhy.records.sampling import fast_spans

TIMES = np.arange(256) / 1600
WAVES = np.round([100 * np.sin(2 * np.pi * (50 * TIMES - phase / 3) + 0.4) for phase in range(3)], 3)
CURRENTS = ["Ia", "Ib", "Ic"]


def table(head, times=TIMES, form="{:.6f}", separator=",", encoding="utf-8"):
    rows = [[form.format(time), *map(str, row)] for time, row in zip(times, WAVES.T, strict=True)]
    return RecordFile("a.csv", ("\n".join([head, *map(separator.join, rows), ""]).encode(encoding),))


def read(file, channels=None, rate=None, **others):
    record = file.read(Layout.parse(channels, rate, **others))
    np.testing.assert_array_equal(record.analog, WAVES)
    np.testing.assert_allclose(record.times, TIMES, atol=2e-5)
    return record


@pytest.mark.parametrize(
    ("heading", "size"),
    [
        *((f"Time ({unit})", 1e-3) for unit in ("msec", "milliseconds", "мс", "MS")),
        *((f"t [{unit}]", 1e-6) for unit in ("usec", "µs", "microseconds", "мкс")),
        *((heading, 1e-3) for heading in ("time_ms", "Time in ms", "t/ms", "Zeit ms", '"Время, мс"', "msec", "time")),
        ("time (ns)", 1e-9),
        ("time_us (us)", 1e-6),
        ("time", 1e-6),
        ("Domain", 1),
    ],
)
def test_units_of_time(heading, size):
    assert list(read(table(f"{heading},Ia,Ib,Ic", TIMES / size)).roles) == CURRENTS


@pytest.mark.parametrize("heading", ["Time (ticks)", "time in cycles", "t [V]"])
def test_an_unknown_unit_of_time_is_refused_until_the_user_says(heading):
    file = table(f"{heading},Ia,Ib,Ic", TIMES * 1000)
    with pytest.raises(GridwhyError, match="no unit of time") as refusal:
        file.read()
    assert refusal.value.code == Code.LAYOUT
    read(file, time_unit="ms")
    read(file, rate=1600)
    with pytest.raises(GridwhyError, match="no unit of time"):
        file.read(Layout(rate=999))


@pytest.mark.parametrize("size", [1, 1e-3, 1e-6, 1e-9])
def test_epochs_are_told_by_their_size(size):
    read(table("timestamp,Ia,Ib,Ic", (1_710_411_630 + TIMES) / size))


@pytest.mark.parametrize("rate", [1600, None])
@pytest.mark.parametrize(("form", "start"), [("{:.2e}", 0), ("{:.3g}", -0.12), ("{:.4g}", 0.9)])
def test_times_of_few_significant_digits(form, start, rate):
    read(table("Time,Ia,Ib,Ic", TIMES + start, form), rate=rate)


def test_a_doubled_row_is_not_taken_for_rounding():
    with pytest.raises(GridwhyError, match="line 103: the time repeats"):
        table("Time,Ia,Ib,Ic", np.insert(np.arange(255), 100, 100) / 1000, "{:g}").read()


@pytest.mark.parametrize(
    ("head", "channels", "unit"),
    [
        ("#Bench\n\nTime (s),Channel 1 (V),Channel 2 (V),Channel 3 (V)", "Ia,Ib,Ic", ""),
        ("time,Va,Vb,Vc", "Ia,Ib,Ic", ""),
        ("time,Ic (kA),Ib (kA),Ia (kA)", "time,Ia,Ib,Ic", "kA"),
        ("time,x,y,z", "Ia (mA),Ib (mA),Ic (mA)", "mA"),
        ("Domain,Ia,Ib,Ic", "time,Ia,Ib,Ic", ""),
        ("Results,F,F,F\nTime in s,A/Terminal i in kA,B/Terminal i in kA,C/Terminal i in kA", "t,Ia,Ib,Ic", "kA"),
        ("t/s,Ia/kA,Ib/kA,Ic/kA", None, "kA"),
        ("time_s,Ia_kA,Ib_kA,Ic_kA", None, "kA"),
        ("x-axis,1,2,3\nsecond,Ampere,Ampere,Ampere", "time,Ia,Ib,Ic", "Ampere"),
        ("x-axis,1,2,4", "Ia,Ib,Ic", ""),
        ("Second,Amp,Amp,Amp", "Ia,Ib,Ic", "Amp"),
        ("Source,CH1,CH2,CH3\nSecond,Amps,Amps,Amps", "Ia,Ib,Ic", "Amps"),
        ("X,CH1,CH2,CH3,Start,Increment\nsec,A,A,A,-0.08,0.000625", "Ia,Ib,Ic", "A"),
        ("Model,S1\nUnits,V,V,V\nOffset,0,0,0\nScale,20,20,20\n,,,\nLabel,,,\nTIME,CH1,CH2,CH3", "Ia,Ib,Ic", ""),
        ("Model,S1\nHorizontal Units,s,s,s\nVertical Units,kA,kA,kA\nLabel,,,\nTIME,CH1,CH2,CH3", "Ia,Ib,Ic", "kA"),
        ("Y_Unit_Label,mA,mA,mA\nX0,0,0,0\nX_Value,Ia,Ib,Ic", None, "mA"),
        ("s,kA,kA,kA\ntime,Ia,Ib,Ic", None, "kA"),
        ("time,Ia,Ib,Ic\nUnits,kA,kA,kA", None, "kA"),
        ("Results,F,F,F\nb:tnow in s,Ia in kA,Ib in kA,Ic in kA", None, "kA"),
        ("Channel,A,B,C\nProbe,10,10,10\ntime,Ia,Ib,Ic", None, ""),
        ("time,Ia,Ib,Ic\ns,kA,kA,kA\nRatio,400,400,400", None, "kA"),
        ("Time,Ia,Ib,Ic\nT,IM,IM,IM\nsec,AMP,AMP,AMP\n12/31/1899,Ln:1,Ln:1,Ln:1", None, "AMP"),
    ],
)
def test_headers_of_instruments_and_the_names_that_the_user_gives(head, channels, unit):
    record = read(table(head), channels)
    assert [(channel.name, channel.unit) for channel in record.channels] == [(name, unit) for name in CURRENTS]
    assert list(record.roles) == CURRENTS


@pytest.mark.parametrize("channels", ["Ia,Ib,Ic,In", "Ia,Ib"])
def test_names_meant_for_other_files_of_a_batch_leave_a_clear_header_alone(channels):
    record = read(table("time,Va,Vb,Vc"), channels)
    assert list(record.roles) == ["Va", "Vb", "Vc"] and "own header was followed" in record.notes[0]


def test_the_user_says_what_the_reader_cannot_tell():
    rows = [f"{a}|{b}|{c}|{time * 1e3:g}" for time, (a, b, c) in zip(TIMES, WAVES.T, strict=True)]
    lines = [*["1;2;3"] * 130, "", "Ток А|Ток В|Ток С|Ось", *rows]
    file = RecordFile("a.txt", ("\n".join(lines).encode("koi8-r"),))
    with pytest.raises(GridwhyError):
        file.read()
    for column in ("4", "ось"):
        said = Layout(header_row=132, separator="bar", time_column=column, time_unit="мс", encoding="koi8-r")
        assert Layout(**json.loads(json.dumps(asdict(said)))) == said
        assert [c.name for c in read(file, **asdict(said) | {"channels": None}).channels] == ["Ток А", "Ток В", "Ток С"]
    assert file.first_lines(said, 133) == lines[:133]


def test_a_table_can_be_said_to_have_no_header_or_no_time():
    assert read(table("time,Va,Vb,Vc"), header_row=0).channels[0].name == "Column 1"
    record = table("time,Ia,Ib,Ic").read(Layout(rate=800, time_column="-"))
    assert (record.rate, len(record.channels)) == (pytest.approx(800), 3)


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"header_row": -1}, "can't be a header"),
        ({"header_row": 999}, "line 999: no header is there"),
        ({"separator": "x"}, "no separator"),
        ({"time_unit": "kV"}, "no unit of time"),
        ({"time_column": "9"}, "no column '9'"),
        *(({"encoding": name}, "no text encoding") for name in ("klingon", "hex", "idna", "unicode_escape")),
        ({"encoding": "utf-16"}, "not written in utf-16"),
    ],
)
def test_what_the_user_says_wrongly_is_refused(said, cause):
    with pytest.raises(GridwhyError, match=cause):
        table("time,Ia,Ib,Ic").read(Layout(**said))


def test_a_strict_workbook():
    ordinary = table_bytes({"time": TIMES, **dict(zip(CURRENTS, WAVES, strict=True))}, "xlsx")
    strict = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(ordinary)) as source, zipfile.ZipFile(strict, "w") as target:
        for name in source.namelist():
            usual = rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument|drawingml)/2006/"
            target.writestr(name, re.sub(usual, rb"http://purl.oclc.org/ooxml/\1/", source.read(name)))
    file = RecordFile("a.xlsx", (strict.getvalue(),))
    read(file)
    assert file.first_lines(count=1) == ["time\tIa\tIb\tIc"]


def test_settings_below_the_header_of_rows_that_open_with_an_empty_cell():
    head = "Model,S2\nTraceName,Ia,Ib,Ic\nBlockSize,256,256,256\nVUnit,kA,kA,kA\nHUnit,s,s,s\nOffset,0,0,0"
    assert [channel.unit for channel in read(table(head, form=""), rate=1600).channels] == ["kA"] * 3


def test_current_probes_on_different_ranges_stay_comparable():
    record = read(table("Time,A,B,C\n(s),(mV),(V),(V)"), "Ia,Ib,Ic")
    assert [channel.unit for channel in record.channels] == ["mA", "A", "A"]


@pytest.mark.parametrize("marker", ["9.9E+37", "-9.9e37", "9.91e+37"])
def test_an_instruments_mark_for_over_range_is_no_value(marker):
    text = table("time,Ia,Ib,Ic").contents[0].replace(f"0.000625,{WAVES[0, 1]}".encode(), f"0.000625,{marker}".encode())
    record = RecordFile("a.csv", (text,)).read()
    assert np.argwhere(np.isnan(record.analog)).tolist() == [[0, 1]] and "marked as missing" in record.notes[0]


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        *((form, "kA") for form in ("I{} [kA] Feeder 4", "I{} <kA>", "I{}.kA", "kA I{}", "I{} (kA) (inst)")),
        ("I{} (primary, kA)", "kA"),
        ("I{}_kAmp", "kAmp"),
        ("I{} in p.u.", "p.u."),
        *((form, "") for form in ("I({})", "I{} 110 kV", "I{}_MV")),
    ],
)
def test_a_unit_anywhere_in_a_heading(form, unit):
    record = read(table(";".join(["time", *map(form.format, "abc")]), separator=";"))
    assert list(record.roles) == CURRENTS and {channel.unit for channel in record.channels} == {unit}


@pytest.mark.parametrize(("level", "peak", "unit"), [("MV", 8, ""), ("110 kV", 9e4, ""), ("110 kV", 90, "kV")])
def test_a_networks_voltage_in_a_heading_is_no_unit(level, peak, unit):
    file = RecordFile("a.csv", (f"time,Va {level}\n0,0\n0.001,{peak}\n0.002,0\n".encode(),))
    assert file.read(Layout()).channels[0].unit == unit


@pytest.mark.parametrize(
    "head",
    [
        "Time (ms) Ia (kA) Ib (kA) Ic (kA)",
        "# time Ia Ib Ic\n# [ms] [kA] [kA] [kA]",
        "Time in ms  Ia in kA  Ib in kA  Ic in kA",
    ],
)
def test_spaces_inside_the_headings_of_a_table_that_spaces_separate(head):
    record = read(table(head, TIMES * 1e3, separator=" "))
    assert [(channel.name, channel.unit) for channel in record.channels] == [(name, "kA") for name in CURRENTS]


def test_headings_that_cannot_be_matched_to_their_columns_name_none():
    assert not read(table("Time since trigger Ia Ib Ic", separator=" ")).roles.keys() & set(CURRENTS)


def test_a_header_that_only_counts_the_columns_is_no_sample():
    assert list(read(table("0,1,2,3"), "Ia,Ib,Ic").roles) == CURRENTS


def test_a_spreadsheets_days_are_told_from_the_seconds_of_a_day():
    read(table("Time,Ia,Ib,Ic", 45356.5 + TIMES / 86400, "{:.11f}"))
    read(table("Time,Ia,Ib,Ic", 45356.5 + TIMES))


def test_a_time_that_counts_samples_is_named_as_the_cause():
    record = table("Time,Ia,Ib,Ic", np.arange(256)).read(Layout())
    with pytest.raises(GridwhyError, match=r"samples 1 s apart.*give the rate"):
        fast_spans(record)
