"""COMTRADE as relays write it: the right values, or a message that names the cause."""

import csv
import tracemalloc
from contextlib import suppress
from dataclasses import replace

import comtrade
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridwhy.errors import GridwhyError
from gridwhy.files.comtrade import parse_cff, parse_comtrade
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.lines.reading import read_recording
from gridwhy.records.recording import Recording
from record_files import RAW, STATUS, VALUES, binary_rows, config, text_rows

DATA = {"ASCII": text_rows(), "BINARY": binary_rows("h"), "BINARY32": binary_rows("i"), "FLOAT32": binary_rows("f")}
MILLISECONDS = np.arange(5) / 1000


def read(data=DATA["ASCII"], **changed):
    return parse_comtrade(config(**changed), data, "a.cfg")


def assert_whole(record):
    np.testing.assert_allclose(record.analog, VALUES)
    np.testing.assert_allclose(record.times, MILLISECONDS)
    assert record.status.T.tolist() == STATUS
    assert not record.doubts


@pytest.mark.parametrize("kind", DATA)
def test_each_format_agrees_with_the_comtrade_package(kind):
    record = read(DATA[kind], format=kind, rates="2\n1000,3\n250,5")
    oracle = comtrade.Comtrade(use_double_precision=True)
    oracle.read(config(format=kind, rates="2\n1000,3\n250,5").decode(), DATA[kind])
    np.testing.assert_allclose(record.analog, oracle.analog)
    np.testing.assert_allclose(record.times, oracle.time)
    np.testing.assert_array_equal(record.status, oracle.status)
    np.testing.assert_allclose(record.times, [0, 0.001, 0.002, 0.006, 0.010])


def test_fortrans_exponents_are_read():
    rows = text_rows([[f"{value:.3E}".replace("E", "D") for value in row] for row in RAW])
    current = "1,IA,A,Feeder 1,A,0.5D+00,0.1D+01,0.D+00,-32767,32767,400,5,S"
    assert_whole(read(rows, current=current, frequency="0.5D+02", rates="1\n0.1D+04,5", multiplier="0.1D+01"))


def test_the_description_is_kept():
    record = read()
    current, voltage = record.channels
    assert (record.station, record.device, record.started) == ("North yard", "Relay 7", "2021-02-03 10:00:00")
    assert (record.frequency, record.trigger, record.status_names) == (50, 0.002, ("Trip", "Closed"))
    assert (current.factor("primary"), current.factor("secondary")) == (80, 1)
    assert (voltage.factor("primary"), voltage.factor("secondary")) == (1, 0.01)


@pytest.mark.parametrize(
    "changed",
    [
        {"head": "North yard,Relay 7", "current": "1,IA,A,,A,0.5,1.0,0,-99,99", "status": "1,Trip,0\n2,Closed,1"},
        {"head": "North yard"},
        {"head": "North, yard,Relay 7,2013", "multiplier": "1\n+1,+1"},
        {"counts": " 4, 2a, 2d"},
        {"counts": "4,2,2"},
        {"head": "North yard,Relay 7", "multiplier": "end of file"},
        {"current": "1,IA,A,,A,0.5,1.0,,-32767.5,32767.5,400,5,S"},
        {"current": "1,IA,A,,A,0.5,1.0,,,,,,"},
        {"current": "1,IA, bay 2,A,,A,0.5,1.0,0,-32767,32767,400,5,S"},
        {"frequency": ""},
        {"rates": "1\n1000.0,5.0,"},
        {"rates": "2\n1000,3\n1000,2"},
        {"rates": "0\n0,5"},
        {"rates": "1\n0,5"},
        {"rates": "0"},
        {"started": "", "triggered": ","},
        {"started": "00/00/0000,00:00:00"},
        {"format": "ascii ", "multiplier": "\x1a"},
    ],
    ids=str,
)
def test_liberties_in_the_configuration(changed):
    assert_whole(read(**changed))


@pytest.mark.parametrize(
    ("head", "written", "meant"),
    [
        ("S,D", "02/12/11,11:41:11.081315", "2011-02-12 11:41:11.081315"),
        ("S,D", "02/12/98,11:41:11.5", "1998-02-12 11:41:11.500000"),
        ("S,D,1999", "02/12/2011,11:41:11", "2011-12-02 11:41:11"),
        ("S,D,1999", "12/25/2011,11:41:11.0", "2011-12-25 11:41:11"),
        ("S,D,2013", "2011-12-02,11:41:11.123456789", "2011-12-02 11:41:11.123457"),
        ("S,D,1999", "02-Dec-11,11:41:11", "2011-12-02 11:41:11"),
        ("S,D", "2 March 1998,11:41:11", "1998-03-02 11:41:11"),
        ("S,D,2013", "31/12/2016,23:59:60.0", "2017-01-01 00:00:00"),
    ],
)
def test_dates(head, written, meant):
    assert read(head=head, started=written, triggered=written).started == meant


@pytest.mark.parametrize(
    "data",
    [
        DATA["ASCII"] + b"\x1a",
        DATA["ASCII"].replace(b"\r\n", b"\r\n\r\n"),
        DATA["ASCII"].replace(b"\r\n", b",\n"),
        DATA["ASCII"].replace(b"\r\n", b"\r"),
        DATA["ASCII"].replace(b",", b" , "),
        DATA["ASCII"].replace(b",", b";"),
        DATA["ASCII"].replace(b",", b"\t"),
        DATA["ASCII"].replace(b"\r\n", b"\r\n,,,,,\r\n"),
        DATA["ASCII"].replace(b"000,", b"000,\n"),
        DATA["ASCII"].decode().encode("utf-16"),
        text_rows(stamps=[""] * 5),
    ],
)
def test_liberties_in_text_data(data):
    assert_whole(read(data))


@pytest.mark.parametrize("padding", [b"\x1a", b"\x1a" * 64, b"\0" * 64])
def test_padding_is_not_data(padding):
    assert_whole(read(DATA["BINARY"] + padding, format="BINARY"))
    with pytest.raises(GridwhyError, match="declares 8 samples but holds 5"):
        read(DATA["BINARY"] + padding, format="BINARY", rates="1\n1000,8")


def test_time_stamps_follow_their_multiplier_and_resolution():
    assert read(rates="0\n0,5", multiplier="2.5").duration == pytest.approx(0.01)
    fine = {"rates": "0\n0,5", "started": "03/02/2021,10:00:00.000000000"}
    assert read(head="S,D,2013", **fine).duration == pytest.approx(4e-6)
    assert_whole(read(head="S,D,1999", **fine))  # which knows only microseconds
    wrapping = [(2**32 - 1500 + 1000 * n) % 2**32 for n in range(5)]
    assert_whole(read(binary_rows(stamps=wrapping), format="BINARY", rates="0\n0,5"))
    assert_whole(read(binary_rows(stamps=[0, 1000, 2**32 - 1, 3000, 2**32 - 1]), format="BINARY", rates="0\n0,5"))
    assert_whole(read(text_rows(stamps=[0] * 5), rates="0\n1000,5"))


@pytest.mark.parametrize(
    ("kind", "code", "marker"),
    [
        ("ASCII", "", ""),
        ("ASCII", "", 99999),
        ("BINARY", "h", -(2**15)),
        ("BINARY32", "i", -(2**31)),
        ("FLOAT32", "f", np.nan),
    ],
)
def test_missing_values_are_gaps(kind, code, marker):
    raw = RAW.tolist()
    raw[2][0] = marker
    record = read(binary_rows(code, raw) if code else text_rows(raw), format=kind)
    assert np.argwhere(np.isnan(record.analog)).tolist() == [[0, 2]]
    assert "missing" in record.notes[0]


def test_a_marker_inside_the_declared_range_is_a_value():
    raw = [[99999, -1]] * 5
    assert read(text_rows(raw), current="1,IA,A,,A,1,0,0,-999999,999999,1,1,P").analog[0, 0] == 99999
    assert read(binary_rows(raw=[[5, -1]] * 5), head="S,D", format="BINARY").analog[1, 0] == -2


def test_other_counts_than_declared_are_told():
    twenty = text_rows(np.tile(RAW, (4, 1)), range(20))
    one_more, many_more, one_less = (read(twenty, rates=f"1\n1000,{count}") for count in (19, 10, 21))
    assert (one_more.samples, one_more.doubts) == (19, ())
    assert "declares 19 samples but holds 20" in one_more.notes[0]
    assert (many_more.samples, len(many_more.doubts)) == (10, 1)
    assert one_less.samples == 20
    assert "end is missing" in one_less.doubts[0]


def test_undeclared_columns_are_doubted():
    record = read(DATA["ASCII"].replace(b"\r\n", b",1,1\r\n"))
    np.testing.assert_allclose(record.analog, VALUES)
    assert "2 more values than declared" in record.doubts[0]


def test_skipped_samples_keep_their_place_in_time():
    record = read(DATA["ASCII"].replace(b"5,4000", b"8,7000"))
    assert record.times[-1] == pytest.approx(0.007)
    assert "skip 3 samples" in record.doubts[0]


def test_status_channels_alone():
    cfg = b"S,D,1999\n1,0A,1D\n1,Trip,,,0\n50\n1\n1000,3\n\n\nASCII\n1\n"
    record = parse_comtrade(cfg, b"1,0,0\n2,1000,1\n3,2000,1\n", "a.cfg")
    assert (record.analog.shape, record.status.tolist()) == ((0, 3), [[0, 1, 1]])


@pytest.mark.parametrize(
    ("data", "changed", "cause"),
    [
        (b"", {}, "declares 5 samples but holds 0"),
        (DATA["ASCII"][:40], {}, "cut off"),
        (DATA["ASCII"], {"rates": "1\n1000,4000000000"}, "cut off"),
        (DATA["BINARY"], {}, "it is binary"),
        (DATA["ASCII"], {"format": "BINARY"}, "don't fit"),
        (DATA["BINARY32"], {"format": "BINARY"}, "don't fit"),
        (DATA["ASCII"].replace(b"300", b"3x0"), {}, "line 2"),
        (DATA["ASCII"].replace(b"\r\n", b",1,1\r\n", 1), {}, "line 1: the rows don't have the 6 values"),
        (DATA["ASCII"], {"format": "XML"}, "line 12: 'XML' should be the data format"),
        (DATA["ASCII"], {"current": "1,IA,A,,A,,0,0,0,0,1,1,P"}, "line 3: .* numeric multiplier"),
        (DATA["ASCII"], {"current": "1,IA,A,,A,0,5,1,0,0,-32767,32767,400,5,S"}, "line 3"),
        (DATA["ASCII"], {"counts": "9000000,9000000A,0D"}, "over the limit"),
        (text_rows(stamps=[0, 2, 1, 3, 4]), {"rates": "0\n0,5"}, "sample 3: time runs backwards"),
        (text_rows(stamps=[""] * 5), {"rates": "0\n0,5"}, "neither a sampling rate nor time stamps"),
    ],
)
def test_what_cannot_be_read_names_its_cause(data, changed, cause):
    with pytest.raises(GridwhyError, match=cause):
        read(data, **changed)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("line", ["--- file type: {} ---\r\n", "-- File Type  {} ---\n", "--- file type: {} ---\r"])
def test_one_file(kind, line):
    sections = {"CFG": config(format=kind), "INF": b"", "HDR": b"A note\n", f"DAT {kind}: 90": DATA[kind]}
    assert_whole(parse_cff(b"".join(line.format(name).encode() + body for name, body in sections.items()), "a.cff"))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from(list(DATA)),
    st.integers(0, 400),
    st.integers(0, 9),
    st.sampled_from([b"", b",", b"\n", b"-", b"nan", b"9e99", b"\xff"]),
)
def test_damage_gives_a_sound_record_or_a_message(kind, place, length, inserted):
    cfg = config(format=kind)
    both = cfg + DATA[kind]
    damaged = both[:place] + inserted + both[place + length :]
    split = len(cfg) + (len(damaged) - len(both)) * (place < len(cfg))
    with suppress(GridwhyError):
        record = parse_comtrade(damaged[:split], damaged[split:], "a.cfg")
        assert 0 < record.samples <= 5
        assert not np.isinf(record.analog).any()


def test_what_is_written_reads_back(tmp_path):
    waves = {"I0": np.sin(np.arange(512) / 9), "U0": np.cos(np.arange(512) / 9)}
    status = (np.arange(512) > 99)[None].astype(np.uint8)
    written = Recording.of("a", waves, rate=25600, frequency=60, simulated=True, trigger=0.01)
    write_comtrade(replace(written, status_names=("Trip",), status=status), tmp_path / "a.cfg")
    record, oracle = read_recording(tmp_path / "a.cfg"), comtrade.load(str(tmp_path / "a.cfg"))
    assert (record.simulated, record.roles, record.frequency, record.trigger) == (True, written.roles, 60, 0.01)
    np.testing.assert_array_equal(record.times, written.times)
    for analog, states in ((record.analog, record.status), (oracle.analog, oracle.status)):
        np.testing.assert_allclose(analog, written.analog, atol=1e-6)
        np.testing.assert_array_equal(states, status)


def test_files_from_real_devices(shared):
    folder = shared / "comtrade"
    for row in csv.DictReader((folder / "expected.csv").read_text(encoding="utf-8").splitlines()):
        record = read_recording(folder / row.pop("file"))
        assert record.station == row.pop("station")
        first = record.analog[0]
        found = (
            record.samples,
            len(record.channels),
            len(record.status_names),
            record.duration,
            first[0],
            abs(first).max(),
        )
        assert found == pytest.approx([float(value) for value in row.values()], abs=1e-6), record.name
    assert read_recording(folder / "comtrade-jl/1991-ascii-sel.cfg").started.startswith("2011-02-12")
    with pytest.raises(GridwhyError, match="declares 45,600 samples but holds 186"):
        read_recording(folder / "comtrade-io/ascii_cff_2013.cff")


@pytest.mark.parametrize(
    "file", ["drewsilcock/real_1999_bin.cfg", "comtradehandler/Comtrade1.cfg", "comtrade-jl/1999-ascii-pq.cfg"]
)
def test_every_value_of_real_files_agrees_with_the_comtrade_package(shared, file):
    path = shared / "comtrade" / file
    record = read_recording(path)
    oracle = comtrade.load(str(path), use_double_precision=True, ignore_warnings=True, encoding="latin-1")
    np.testing.assert_allclose(record.analog, oracle.analog)
    np.testing.assert_allclose(record.times, np.array(oracle.time) - oracle.time[0], atol=1e-9)
    assert record.status.tolist() == [list(channel) for channel in oracle.status]


def saved_by_a_spreadsheet(cfg):
    return b"".join(line + b"," * (12 - line.count(b",")) + b"\r\n" for line in cfg.splitlines())


@pytest.mark.parametrize("head", ["North yard,Relay 7,1999", "North yard,Relay 7,2013"])
@pytest.mark.parametrize(
    "saved",
    [
        saved_by_a_spreadsheet,
        lambda cfg: cfg.replace(b"\r\n", b"\r\r\n"),
        lambda cfg: cfg.replace(b"\r\n", b"\r\n\r\n"),
        lambda cfg: cfg.replace(b"\r\n", b"\r\r"),
        lambda cfg: b"\r\n" + cfg.replace(b"\r\n50", b"\r\n\r\n50").replace(b"\r\n03/", b"\r\n \r\n03/", 1),
        lambda cfg: cfg.replace(b"4,2A", b"4A,2A"),
        lambda cfg: cfg.replace(b"4,2A", b",2A"),
        lambda cfg: cfg.replace(b":00.00", b":0000"),
        lambda cfg: cfg.replace(b":00.00", b":00,00"),
        lambda cfg: cfg.replace(b"000\r\n", b"0000\r\n"),
    ],
)
def test_a_configuration_as_it_is_saved_reads_as_the_clean_one(head, saved):
    record, clean = parse_comtrade(saved(config(head=head)), DATA["ASCII"], "a.cfg"), read()
    assert_whole(record)
    for field in ("station", "device", "started", "trigger", "channels", "status_names", "frequency", "notes"):
        assert getattr(record, field) == getattr(clean, field)


def test_a_padded_configuration_of_1991_keeps_its_month_first():
    record = parse_comtrade(saved_by_a_spreadsheet(config(head="North yard,Relay 7")), DATA["ASCII"], "a.cfg")
    assert (record.station, record.started) == ("North yard", "2021-03-02 10:00:00")


@pytest.mark.parametrize(("kind", "rows"), [("ASCII", text_rows), ("BINARY", binary_rows)])
@pytest.mark.parametrize("rates", ["2\n1000,20\n1000,40", "1\n1000,40"])
@pytest.mark.parametrize("at_once", [19, 20, 100])
def test_a_pause_that_only_the_stamps_show_is_kept(kind, rows, rates, at_once, monkeypatch):
    monkeypatch.setattr("gridwhy.arrays.AT_ONCE", at_once)
    stamps = 1000 * np.arange(40) + 4_913_000 * (np.arange(40) >= 20)
    record = read(rows(raw=np.tile(RAW, (8, 1)), stamps=stamps), format=kind, rates=rates)
    np.testing.assert_allclose(record.times, stamps / 1e6)
    assert record.doubts == ("Its time stamps show a gap of 4.913 s after sample 20.",)


@pytest.mark.parametrize(
    "stamps",
    [np.arange(40) * 2000, np.arange(40) // 10 * 10_000, np.arange(40) * 1000 % 16_384, np.arange(40), [0] * 40],
)
def test_stamps_that_are_wrong_throughout_open_no_gap(stamps):
    record = read(text_rows(np.tile(RAW, (8, 1)), stamps), rates="1\n1000,40")
    assert (record.duration, record.doubts) == (pytest.approx(0.039), ())


def test_stamps_that_start_below_zero_only_raise_the_doubt():
    stamps = 1000 * np.arange(-5, 35) + 3_000_000 * (np.arange(40) >= 20)
    record = read(text_rows(np.tile(RAW, (8, 1)), stamps), rates="1\n1000,40")
    assert record.duration == pytest.approx(0.039) and "a gap of 3 s after sample 20" in record.doubts[0]


def test_either_period_may_lie_between_two_rates():
    stamps = [*range(0, 200_000, 10_000), *range(200_000, 220_000, 1000)]
    assert not read(text_rows(np.tile(RAW, (8, 1)), stamps), rates="2\n100,20\n1000,40").doubts


@pytest.mark.parametrize(("year", "greatest", "missing"), [(2013, 99999, 0), (2013, 32767, 5), (1999, 99999, 5)])
def test_full_scale_is_a_value_from_2013(year, greatest, missing):
    record = read(text_rows([[99999, 1]] * 5), head=f"S,D,{year}", current=f"1,IA,A,,A,1,0,0,-9,{greatest},1,1,P")
    assert np.isnan(record.analog).sum() == missing


@pytest.mark.parametrize(
    ("codes", "meant"),
    [("-5h30,-5h30\nB,3", (-19800, -19800, 11)), ("0,+10\n0,0", (0, 36000, 0)), ("+1,x", (3600, None, None))],
)
def test_time_codes(codes, meant):
    record = read(head="S,D,2013", multiplier=f"1\n{codes}")
    assert (record.utc_offset, record.local_offset, record.time_quality) == meant
    assert read().utc_offset is None


@pytest.mark.parametrize(
    ("station", "encoding"),
    [
        *((name, code) for name in ("Терминал 69", "ПС Северная", "Ввод 1") for code in ("cp1251", "cp866", "utf-8")),
        *((name, "cp1252") for name in ("SE GONÇALVES", "Départ 1", "Umspannwerk Süd", "São João")),
        *((name, "cp1251") for name in ("ТП-12", "РП-3", "ВЛ-10", "КЛ 6", "БМРЗ", "ЭКРА", "ТН", "Ф-7", "Луч", "яч. 5")),
        *((name, "cp1252") for name in ("Åre", "Øst", "Peña", "Île", "Nº 3", "TENSÃO")),
        *((name, "gb18030") for name in ("东郊变", "主变", "母线", "线路1", "10kV出线", "A相电流")),
        *((name, "utf-8") for name in ("ТН", "é", "变")),
        ("Süd", "utf-16"),
    ],
)
def test_short_names_in_legacy_encodings(station, encoding):
    cfg = config(head=f"{station},Relay 7,1999").decode().encode(encoding)
    assert parse_comtrade(cfg, DATA["ASCII"], "a.cfg").station == station


def test_text_data_with_points_between_thousands_is_refused():
    cfg, rows = config(rates="1\n1000,2"), b"1;0;0;%b;0;0\n2;1000;0;-14.723;0;0\n"
    with pytest.raises(GridwhyError, match=r"14\.723 could be"):
        parse_comtrade(cfg, rows % b"950", "a.cfg")
    assert parse_comtrade(cfg, rows % b"0.950", "a.cfg").analog[1].tolist() == [2 * 0.95, 2 * -14.723]


def test_the_text_that_goes_with_a_record_is_kept():
    sections = {"CFG": config(), "INF": b"[Line]\r\n", "HDR": "Länge 4 km\n".encode("cp1252"), "DAT": DATA["ASCII"]}
    data = b"".join(f"--- file type: {name} ---\n".encode() + body for name, body in sections.items())
    assert parse_cff(data, "a.cff").header == "[Line]\n\nLänge 4 km"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    shape=st.tuples(st.integers(1, 5), st.integers(0, 35), st.integers(2, 40)),
    even=st.booleans(),
    offset=st.integers(-24, 24),
    cut=st.integers(1, 60),
    seed=st.integers(0, 99),
)
def test_whatever_is_written_reads_back_and_a_cut_is_told(tmp_path_factory, shape, even, offset, cut, seed):
    (analog, status, samples), random = shape, np.random.default_rng(seed)
    written = Waveforms(
        name="a",
        times=np.append(0, np.cumsum([250] * (samples - 1) if even else random.integers(1, 999, samples - 1))) / 1e6,
        channels=tuple(Channel(f"Ток {n}", "kA", side="secondary", ratio=80.0) for n in range(analog)),
        analog=np.where(random.random((analog, samples)) < 0.1, np.nan, random.integers(-999, 999, (analog, samples))),
        frequency=50,
        status_names=tuple(f"Contact {n}" for n in range(status)),
        status=random.integers(0, 2, (status, samples), np.uint8),
        started="2024-02-03 23:59:59.999000",
        utc_offset=1800.0 * offset,
        header="A note",
    )
    path = tmp_path_factory.mktemp("c") / "a.cfg"
    write_comtrade(written, path)
    record = read_recording(path)
    np.testing.assert_allclose(record.times, written.times, atol=1e-9)
    for field in ("analog", "status", "channels", "status_names", "started", "utc_offset", "header"):
        np.testing.assert_array_equal(getattr(record, field), getattr(written, field))
    try:
        short = parse_comtrade(path.read_bytes(), path.with_suffix(".dat").read_bytes()[:-cut], "a.cfg")
    except GridwhyError as error:
        assert "cut off" in str(error)
    else:
        assert "end is missing" in short.doubts[0]
        np.testing.assert_array_equal(short.analog, written.analog[:, : short.samples])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["", " ", "0", "1", "7", "-12", " 30 ", "007", "-0", "+4", "1.5", "2e1"]), min_size=20))
def test_text_values_are_read_as_python_reads_them(cells):
    rows = [[f"{n + 1}", f"{n}000", *cells[4 * n : 4 * n + 4]] for n in range(5)]
    record = read("\r\n".join(map(",".join, rows)).encode() + b"\r\n")
    meant = np.array([[float(cell.strip() or "nan") for cell in row[2:]] for row in rows])
    np.testing.assert_array_equal(record.analog.T, meant[:, :2] * [0.5, 2] + [1, 0])
    np.testing.assert_array_equal(record.status.T, meant[:, 2:] > 0)


def test_a_large_binary_record_is_copied_once():
    rows = np.zeros(200_000, [("number", "<u4"), ("stamp", "<u4"), ("values", "<i2", 2), ("status", "<u2")])
    rows["number"], rows["stamp"] = np.arange(1, rows.size + 1), 1000 * np.arange(rows.size)
    data = rows.tobytes()
    tracemalloc.start()
    record = read(data, format="BINARY", rates=f"1\n1000,{rows.size}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * (record.analog.nbytes + record.times.nbytes + record.status.nbytes)


@pytest.mark.parametrize("counts", ["4;2A;2D", "4\t2A\t2D", '"4","2A","2D"'])
def test_a_configuration_that_a_spreadsheet_has_separated_anew_is_named_as_that(counts):
    with pytest.raises(GridwhyError, match="as if a spreadsheet had saved it"):
        read(head="North yard;Relay 7;1999", counts=counts)
