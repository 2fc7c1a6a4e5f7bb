"""SEL event reports of several families, built here line by line."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridwhy.errors import GridwhyError
from gridwhy.files.cev import parse_cev
from gridwhy.lines.reading import read_recording

BITS = "TRIP * 52A 50P1 51G * * OUT101"
SETTINGS = (
    "RID   =FEEDER 4, NORTH        TID   =MILL LANE\r\nCTR   = 120      PTR   = 180.00\r\nZ1MAG = 2.14   LL = 4.84"
)
FAMILIES = {
    "351": {},
    "387": {"date": "MONTH_ DAY_ YEAR_ HOUR_ MIN_ SEC_ MSEC_", "columns": ["IAW1", "IBW1", "ICW1", "VDC"]},
    "421": {
        "identity": {"FID": "FID=SEL-421-R117", "RID": "FEEDER 4, NORTH", "SID": "MILL LANE"},
        "columns": ["IA(A)", "IB(A)", "IC(A)", "VA(kV)"],
        "summary": {"NFREQ": 60, "PRIM_VAL": "YES", "CTR_IA": 1.0, "CTRW": 120},
        "settings": "Z1MAG   := 2.14",
        "per_cycle": 8,
    },
    "751": {
        "identity": {"FID": "FID=SEL-751-R110", "CEV_VER": "2.0.1"},
        "columns": ["IA(A)", "IB(A)", "IC(A)", "VAB(V)", "*", "*"],
        "summary": {"NUM_CH_A": 6, "CTR_IA": 120.0},
        "settings": "RID     := FEEDER 4, NORTH      \r\nTID     := MILL LANE",
    },
    "16 samples a cycle, status at 4": {"per_cycle": 16, "status_every": 4},
    "over a serial link": {"before": "=>>CEV 1\r\n\x02", "after": "\x03\r\n=>>" + "\x1a" * 50, "end": "\r"},
}


def line(*cells):
    body = "".join(f'"{cell}",' if isinstance(cell, str) and cell != " " else f"{cell}," for cell in cells)
    return f'{body}"{sum(body.encode("cp1252", "replace")) % 0x10000:04X}"'


def currents(per_cycle, filtered, peak=1.0, inception=0.0):
    """Ten cycles of 200 A load, with 3,000 A more on phase A in cycles 4 to 7; scaled so that the RMS is `peak`."""
    angle = 2 * np.pi * np.arange(-2 * 32, 10 * 32) / 32
    since = angle - 8 * np.pi - inception
    fault = (np.sin(angle) - np.sin(inception) * np.exp(-since.clip(0) / 5)) * (since >= 0) * (angle < 16 * np.pi)
    waves = np.array([200 * np.sin(angle - turn * 2 * np.pi / 3) + 3000 * fault * (turn == 0) for turn in range(3)])
    if filtered:
        waves = np.array([np.convolve(wave, np.cos(angle[:32]) / 16)[: angle.size] for wave in waves])
    return np.round(peak * waves[:, 64 :: 32 // per_cycle])


def report(waves=None, per_cycle=4, status_every=1, marks=None, before="", after="", end="\r\n", **changed):
    waves = currents(per_cycle, filtered=True) if waves is None else waves
    identity = changed.get("identity", {"FID": "FID=SEL-351-5-R305"})
    columns = changed.get("columns", ["IA", "IB", "IC", "VA(kV)"])
    summary = {"FREQ": 60.0, "SAM/CYC_A": per_cycle, "SAM/CYC_D": per_cycle // status_every, "NUM_OF_CYC": 10}
    summary |= {"EVENT": "AG T", "LOCATION": 3.02, "IA": 3200, "IB": 200, "IC": 200} | changed.get("summary", {})
    summary = {key: value for key, value in summary.items() if value is not None}
    marks = {5 * per_cycle: ">", 7 * per_cycle: "*"} if marks is None else marks
    lines = [line(*identity), line(*identity.values())]
    lines += [line(*changed.get("date", "MONTH DAY YEAR HOUR MIN SEC MSEC").split()), line(3, 4, 2021, 5, 6, 7, 250)]
    lines += [line(*summary), line(*summary.values()), line(*columns, "TRIG", changed.get("bits", BITS))]
    for row, values in enumerate(waves.T.astype(int).tolist()):
        word = "" if row % status_every else "20" if row < 5 * per_cycle else "b1"
        lines.append(line(*values, *[7.5] * (len(columns) - 3), marks.get(row, " "), word))
    lines += [line("SETTINGS"), line("\r\n" + changed.get("settings", SETTINGS) + "\r\n")]
    return (before + end.join(lines) + end + after).encode("cp1252")


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family(family):
    per_cycle = FAMILIES[family].get("per_cycle", 4)
    record = parse_cev(report(**FAMILIES[family]), "a.cev")
    np.testing.assert_array_equal(record.analog[:3], currents(per_cycle, filtered=True))
    assert (len(record.channels), record.rate, record.frequency) == (4, pytest.approx(60 * per_cycle), 60)
    assert (record.station, record.device) == ("MILL LANE", "FEEDER 4, NORTH")
    assert (record.trigger, record.started) == (pytest.approx(5 / 60), "2021-03-04 05:06:07.166667")
    assert record.status_names == ("TRIP", "52A", "50P1", "51G", "OUT101")
    assert record.status[:, 5 * per_cycle - 1].tolist() == [0, 1, 0, 0, 0]
    assert (record.status[:, 5 * per_cycle :].T == [1, 1, 1, 0, 1]).all()
    assert (record.channels[0].unit, record.channels[0].side, record.channels[0].ratio) == ("A", "primary", 120)
    assert (record.filtered, record.rms_scaled, record.doubts, record.notes) == (True, True, (), ())
    assert "EVENT = AG T\nLOCATION = 3.02" in record.header and "\r" not in record.header


@pytest.mark.parametrize("inception", [0, 0.8, np.pi / 2, 2.5])
@pytest.mark.parametrize("per_cycle", [16, 32])
@pytest.mark.parametrize(("filtered", "peak"), [(True, 1), (False, 1), (False, np.sqrt(2))])
def test_raw_and_filtered_reports_and_their_scales_are_told_apart(per_cycle, filtered, peak, inception):
    record = parse_cev(report(currents(per_cycle, filtered, peak, inception), per_cycle), "a.cev")
    assert (record.filtered, record.rms_scaled, record.doubts) == (filtered, peak == 1, ())


def test_a_raw_report_whose_scale_is_unknown_is_doubted():
    record = parse_cev(report(currents(16, False), 16, summary=dict.fromkeys(["IA", "IB", "IC"])), "a.cev")
    assert "scale" in record.doubts[0]


def test_the_rate_follows_the_frequency_that_the_relay_tracked():
    record = parse_cev(report(summary={"FREQ": 49.9}), "a.cev")
    assert (record.rate, record.frequency) == (pytest.approx(4 * 49.9), 50)


def test_the_mark_of_the_largest_current_hides_the_trigger():
    assert parse_cev(report(marks={24: "*"}), "a.cev").trigger == pytest.approx(0.1)
    assert parse_cev(report(marks={}), "a.cev").trigger is None


def test_an_early_relay_with_no_summary_and_unnamed_bits():
    lines = report(bits="RLY_BITS").split(b"\r\n")
    record = parse_cev(b"\r".join([*lines[2:4], *lines[6:47]]), "a.cev")
    assert (record.samples, record.rate, record.status_names) == (40, pytest.approx(240), ())
    assert "four samples a cycle were assumed" in record.doubts[0]


def test_names_over_several_lines_and_a_second_report():
    record = parse_cev(report(bits=BITS.replace(" 51G", "\r\n51G")) + report(), "a.cev")
    assert (len(record.status_names), record.samples, record.doubts) == (5, 40, ())
    assert "more than one report" in record.notes[0]


def test_secondary_values_and_an_unconnected_terminal():
    waves = currents(4, True)
    waves[2] = -99999
    record = parse_cev(report(waves, summary={"PRIM_VAL": "NO"}), "a.cev")
    assert [(c.name, c.factor("primary")) for c in record.channels] == [("IA", 120), ("IB", 120), ("VA", 180)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"FEEDER 1   Date: 07/12/99\r\n IA IB IC\r\n", "not a compressed SEL event report"),
        (report()[:250], "no table of samples"),
        (report()[:1000], "declares 40 samples but holds"),
        (report().replace(b"7.5", b"7.x", 1), "line 8: a value is no number"),
        (report().replace(b'"b1"', b'"b"', 1), "line 28: its status bits are damaged"),
    ],
)
def test_what_cannot_be_read_names_its_cause(data, cause):
    with pytest.raises(GridwhyError, match=cause):
        parse_cev(data, "a.cev")


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from(list(FAMILIES)),
    st.floats(0, 1),
    st.integers(0, 3) | st.integers(0, 200),
    st.sampled_from([b"", b",", b"\n", b"-", b'"', b"9", b"nan", b"9e99", b"\xff"]),
)
def test_a_damaged_report_is_read_right_or_doubted_or_refused_in_one_line(family, share, length, inserted):
    data = report(**FAMILIES[family])
    place, whole = int(share * len(data)), parse_cev(data, "a.cev")
    try:
        record = parse_cev(data[:place] + inserted + data[place + length :], "a.cev")
    except GridwhyError as error:
        assert str(error).startswith("a.cev") and "\n" not in str(error)
        return
    if not record.doubts:
        np.testing.assert_array_equal(record.analog, whole.analog)
        np.testing.assert_array_equal(record.status, whole.status)
        np.testing.assert_array_equal(record.times, whole.times)


def test_a_real_report_agrees_with_the_same_relays_comtrade_record(shared):
    folder = shared / "real-faults" / "records"
    filtered, raw = (read_recording(folder / f"br190328-a-r1{end}") for end in ("-c8.cev", ".cfg"))
    assert filtered.filtered and not filtered.doubts and "Z1MAG   := 47.83" in filtered.header
    load = filtered.analog[0, :80].std() * np.sqrt(2)
    assert load == pytest.approx(raw.analog[0, :333].std(), rel=0.02)
    trips = [r.times[r.status[r.status_names.index("TRIP")].argmax()] - r.trigger for r in (filtered, raw)]
    assert trips[0] == pytest.approx(trips[1], abs=0.003)


@pytest.mark.parametrize("space", ["\xa0", "\t"])
def test_any_space_parts_the_settings(space):
    record = parse_cev(report(settings=SETTINGS.replace(" ", space)), "a.cev")
    assert (record.station, record.channels[0].ratio) == ("MILL LANE", 120)
