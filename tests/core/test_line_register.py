from dataclasses import replace

import numpy as np
import pytest

from gridwhy.analysis.header import RelayReport, has_series_capacitor, line_in_header, relay_report
from gridwhy.analysis.register import Line, Register, read_register, register_bytes
from gridwhy.errors import GridwhyError
from gridwhy.records.bays import read_bays
from gridwhy.records.recording import Recording

HEADER = "station,bay,earthing,length_km,r1_ohm,x1_ohm,r0_ohm,x0_ohm"
TABLE = f"{HEADER}\nMill,F1,compensated,10,1.5,3.6,4,14\nMill,F12,,2.5,0.4,0.3,2,1\n"
F1 = Line(10, 1.5, 3.6, 4, 14, "compensated", "Mill", "F1")


@pytest.fixture
def read(tmp_path):
    def write(content, name="lines.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_register(tmp_path / name)

    return write


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t").encode("utf-16"),
        "Line data, edition 4\n\n" + TABLE.replace("compensated", "Petersen coil"),
        TABLE + "From the 2024 survey\n",
        TABLE + TABLE.splitlines()[1] + "\n",
        "Substation,Feeder,Grounding,Length (m),R1 (Ω),X1 (Ω),R0 (Ω),X0 (Ω)\nMill,F1,resonant,10000,1.5,3.6,4,14\n",
        "station,bay,earthing,Length in m,R1 in Ohm,x1_ohm,r0_ohm/km,x0_ohm_per_km\nMill,F1,coil,1e4,1.5,3.6,.4,1.4\n",
        f"{HEADER.replace('_km', '_mi')}\nMill,F1,coil,6.213712,1.5,3.6,4,14\n",
        "station,bay,earthing,length,r1,x1,r0,x0\n,,,m,ohm,Ω,ohm/km,Ω/km\n"
        "Mill,F1,coil,1e4,1.5,3.6,0.4,1.4\nMill,F2,coil,2e3,0.3,0.7,0.4,1.4\n",
        "station,bay,earthing,length (km),R1 (ohm/km),X1 (ohm/km),R0 (ohm/km),X0 (ohm/km)\n"
        "Mill,F1,Compensated,10,0.15,0.36,0.4,1.4\n",
    ],
)
def test_a_register_as_people_save_it(read, content):
    line = read(content).find("MILL", "f1")
    assert (line.length_km, line.z1, line.z0) == pytest.approx((10, F1.z1, F1.z0)) and line.earthing == "compensated"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.replace("3.6", "-3.6"), "line 2: x1_ohm is -3.6"),
        (TABLE.replace("3.6", "about 4"), "line 2, column 'x1_ohm'"),
        (TABLE.replace("0.4,", ","), "line 3: r1_ohm and x1_ohm go together"),
        (TABLE.replace("compensated", "floaty"), "line 2: 'floaty' is no earthing"),
        (TABLE.replace("compensated", "non-effectively earthed"), "is no earthing"),
        (TABLE.replace("F12", "f 01"), "line 3: Mill f 01 has another row"),
        (TABLE.replace("Mill,F12", ",F12"), "line 3: it names no station"),
        (TABLE.replace("station", "site"), "no column says which records"),
        (TABLE.replace("x1_ohm", "x1 (pu)"), "unit is not known"),
        (TABLE.replace("r0_ohm,x0_ohm", "r0_pu,x0_pu"), "unit is not known"),
        (TABLE.replace("r1_ohm,x1_ohm", "a,b"), "no column 'x1_ohm'"),
    ],
)
def test_a_bad_register_is_refused_with_its_place(read, content, message):
    with pytest.raises(GridwhyError, match=f"lines.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("bay", "channels", "found"),
    [
        ("F1", (), "F1"),
        ("F12 Quarry", (), "F12"),
        ("", ("F1 Ia", "F1 Ib"), "F1"),
        ("F2", (), None),
        ("F1-F12", (), None),
    ],
)
def test_a_bay_is_known_by_whole_words(read, bay, channels, found):
    line = read(TABLE).find("Mill", bay, channels=channels)
    assert (line and line.bay) == found


def test_a_station_has_one_earthing_and_may_have_one_row(read):
    assert read(TABLE).find("Mill", "F12").earthing == read(TABLE).earthing("Mill") == "compensated"
    assert read("station,earthing\nMill,ungrounded\n").find("Mill", "F7") == Line(earthing="isolated", station="Mill")
    assert read(TABLE).find("Ford", "F1") is None


def test_a_row_for_a_file_goes_by_its_path_and_comes_first(read, tmp_path):
    register = read("file,station,bay,r1_ohm,x1_ohm\na/r.cfg,,,1,1\nb\\r.cfg,,,1,2\nonly.zic,,,1,3\n,Mill,F1,1,4\n")
    for folder in "bc":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "r.cfg").touch()
    assert register.for_record(tmp_path / "b" / "r.cfg").find("Mill", "F1", "r.cfg").x1_ohm == 2
    assert register.find("Mill", "F1", tmp_path / "c" / "r.cfg").x1_ohm == 4
    assert register.find(file="r.cfg") is None and register.find(file="ONLY.ZIC").x1_ohm == 3
    assert Register(register.lines).find(file="upload/a/r.cfg").x1_ohm == 1


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_export_and_import_keep_everything(read, form):
    lines = (
        F1,
        Line(None, 0, 2.125, station="=Ford", bay="04"),
        Line(1.234, 1, 2, file="r/ä.cfg"),
        Line(3, station="7"),
    )
    assert read(register_bytes(lines, form), f"lines.{form}").lines == lines


def with_header(text, frequency=60):
    angles = 2 * np.pi * (np.arange(128) / 32 - np.arange(3)[:, None] / 3)
    waves = dict(zip(("Va", "Vb", "Vc", "Ia", "Ib", "Ic"), [*1e5 * np.cos(angles), *300 * np.cos(angles)], strict=True))
    record = replace(Recording.of("r", waves, rate=32 * frequency, frequency=frequency), header=text)
    return record, read_bays(record).bays[0]


SETTINGS = {"CTR": 200, "PTR": 2000, "PTRS": 9, "Z1MAG": 4, "Z1ANG": 85, "Z0MAG": 12, "Z0ANG": 75}


def settings(form="{} = {}   ", **changes):
    return "".join(form.format(*pair) for pair in (SETTINGS | changes).items())


@pytest.mark.parametrize("form", ["{} ={}   ", "{}   := {}\n", '"{}",{}\r\n'])
def test_a_relays_settings_give_its_line_in_primary_ohms(form):
    record, bay = with_header("EVENT = ACG T\nLOCATION = 25.5\n" + settings(form, LL=102, ESERCMP="Y"))
    line = line_in_header(record, bay)
    assert (line.length_km, abs(line.z1), np.angle(line.z0, deg=True)) == pytest.approx((102, 40, 75), abs=1e-3)
    assert relay_report(record) == RelayReport("CAG", 25.5, 0.25) and has_series_capacitor(record)


@pytest.mark.parametrize(("length", "km"), [(50, 80.467), (75, None), (100, None), (1, None)])
def test_a_length_with_no_unit_is_read_only_where_the_reactance_tells_it(length, km):
    assert line_in_header(*with_header(settings(LL=length))).length_km == pytest.approx(km, abs=1e-3)


def test_of_several_setting_groups_only_the_active_one_counts():
    groups = f"Group 1\n{settings()}\nGroup 2\n{settings(Z1MAG=6)}\n"
    assert abs(line_in_header(*with_header("GROUP = 2\n" + groups)).z1) == pytest.approx(60, abs=1e-3)
    assert line_in_header(*with_header(groups)) is None


def test_a_recorders_line_is_found_by_its_current_channels():
    section = "[MAKER Line_#{}]\nLENGTH={}(km)\nRX=0.02(Ω/km), 0.28(Ω/km), 0.1(Ω/km), 0.7(Ω/km)\nTA_CHNS={}\n\n"
    text = (
        section.format(1, 100, "8, 9, 10")
        + section.format(2, 50, "4, 5, 6, 7")
        + "故障相别 : ＢＮ\n故障距离 : 12.5 公里"
    )
    record, bay = with_header(text, 50)
    assert (line_in_header(record, bay).z1, relay_report(record)) == (1 + 14j, RelayReport("BG", 12.5))


@pytest.mark.parametrize("text", ["", "EVENT = TRIG\nLOCATION = $$$$$$\n", settings(Z1MAG="OFF"), settings(CTR=0)])
def test_a_header_that_says_nothing_gives_nothing(text):
    record, bay = with_header(text)
    assert (line_in_header(record, bay), relay_report(record)) == (None, None)
