import zipfile

import numpy as np
import pandas as pd
import pytest

from gridwhy.errors import Code, GridwhyError
from gridwhy.grid.pmu.mapping import read_mapping
from gridwhy.grid.pmu.names import recognise
from gridwhy.grid.quality import inspect_all
from gridwhy.grid.reading import Unread, read_run, read_runs
from gridwhy.grid.runs import run_table
from gridwhy.grid.simulation import Scenario, simulate
from gridwhy.grid.wording import short_names
from pmu_examples import PARTS, readings, wide

TIME, FOUND = readings(seconds=20, count=3)
CLEAN = wide(TIME, FOUND)
POWER = {name: 0.003 * o["vm"] * o["im"] * np.exp(1j * np.radians(o["va"] - o["ia"])) for name, o in FOUND.items()}
STAMPS = pd.Timestamp("2026-03-15 23:59:50") + pd.to_timedelta(TIME, "s")


def saved(path, frame, **options):
    path.parent.mkdir(exist_ok=True)
    frame.to_csv(path, **{"index": False} | options)
    return path


def long(folder):
    rows = CLEAN.melt("Time", var_name="Signal", value_name="Value").assign(Quality="Good")
    return saved(folder / "a.csv", rows.sort_values("Time", kind="stable"))


def long_and_annotated(folder):
    rows = CLEAN.assign(Time=STAMPS).melt("Time", var_name="Signal", value_name="Value").astype({"Value": object})
    rows["Remarks"] = np.where(rows.index % 7, "", "checked")
    first = rows[:1].assign(Time=STAMPS[0] - pd.Timedelta(seconds=1 / 30), Signal="Ambient", Value="Bad")
    (folder / "a.csv").write_text("Details,,Readings,\n" + pd.concat([first, rows]).to_csv(index=False))
    return folder / "a.csv"


def long_with_units(folder):
    words = {"vm": ("Voltage Magnitude", "kV"), "va": ("Voltage Angle", "deg"), "im": ("Current Magnitude", "A")}
    words |= {"ia": ("Current Angle", "deg"), "f": ("Frequency", "Hz")}
    rows = [
        pd.DataFrame({"timestamp": STAMPS, "pmu": name, "signal": words[part][0], "value": v, "unit": words[part][1]})
        for name, own in FOUND.items()
        for part, v in own.items()
    ]
    return saved(folder / "a.csv", pd.concat(rows))


def row_for_each_pmu(folder):
    rows = [pd.DataFrame({"time": TIME, "PMU": name} | own).rename(columns=PARTS) for name, own in FOUND.items()]
    return saved(folder / "a.csv", pd.concat(rows))


def header_rows(folder, merged=False):
    units = {"vm": "KV", "va": "DEG", "im": "AMP", "ia": "DEG", "f": "HZ"}
    cells = [(name * (not merged or part == "vm"), part.upper(), units[part]) for name in FOUND for part in PARTS]
    top = "".join(",".join(row) + "\n" for row in zip(("Time", "T", "sec"), *cells, strict=True))
    (folder / "a.csv").write_text(top + CLEAN.to_csv(index=False, header=False))
    return folder / "a.csv"


def file_for_each_pmu(folder):
    for at, (name, own) in enumerate(FOUND.items()):
        frame = pd.DataFrame({"Timestamp": STAMPS} | own).rename(columns=PARTS)
        saved(folder / "pmus" / f"{name}.csv", frame[at:])  # each begins at its own time
    (folder / "pmus" / "README.txt").write_text("Exported on Monday.\n")
    return folder / "pmus"


def zip_of_quantities(folder):
    files = {
        "vm": "VoltageMagnitude",
        "va": "VoltageAngle",
        "im": "CurrentMagnitude",
        "ia": "CurrentAngle",
        "f": "freq",
    }
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        for part, file in files.items():
            frame = pd.DataFrame({"Time": TIME} | {name: own[part] for name, own in FOUND.items()})
            archive.writestr(f"event/{file}.csv", frame.to_csv(index=False))
    return folder / "a.zip"


def in_two_parts(folder):
    saved(folder / "hours" / "1.csv", CLEAN.assign(Time=STAMPS)[:300])
    return saved(folder / "hours" / "2.csv", CLEAN.assign(Time=STAMPS)[300:]).parent


def powers(folder):
    columns = {}
    for name, own in FOUND.items():
        columns |= {f"{name} MW": POWER[name].real, f"{name} MVAr": POWER[name].imag, f"{name} Frequency": own["f"]}
    return saved(
        folder / "a.csv", pd.DataFrame({"epoch": 1.7e12 + 1000 * TIME} | columns).rename(columns={"epoch": "time"})
    )


def volts_and_radians(folder):
    frame = CLEAN.copy()
    frame[frame.filter(like="kV").columns] *= 1000
    frame[frame.filter(like="deg").columns] *= np.pi / 180
    return saved(folder / "a.csv", frame.rename(columns=lambda name: name.split(" ")[0]), sep=";", decimal=",")


def untidy(folder):
    frame = pd.concat([CLEAN.drop(index=[50, 200, 201]), CLEAN.iloc[[7, 90]]])
    return saved(folder / "a.csv", frame.sample(frac=1, random_state=0))


def into_the_machines(folder):
    frame = CLEAN.copy()
    frame[frame.filter(like="I_ANG").columns] += 180
    return saved(folder / "a.csv", frame)


def three_phases(folder):
    frame = CLEAN.rename(columns=lambda name: name.replace("_V_", "_VA_").replace("_I_", "_IA_"))
    return saved(folder / "a.csv", frame.assign(**{"G1_VB_MAG (kV)": 1.0, "G1_IC_ANG (deg)": 2.0, "G1_ROCOF": 0.0}))


def relative_angles(folder):
    frame = CLEAN.copy()
    for column in frame.filter(like="ANG"):
        frame[column] -= FOUND["G1"]["va"]
    return saved(folder / "a.csv", frame)


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: saved(folder / "a.csv", CLEAN),
        lambda folder: header_rows(folder, merged=True),
        *(long, long_with_units, row_for_each_pmu, header_rows, file_for_each_pmu, zip_of_quantities, in_two_parts),
        *(powers, volts_and_radians, untidy, into_the_machines, three_phases, relative_angles, long_and_annotated),
    ],
)
def test_every_shape_of_export_reads_alike(tmp_path, write):
    run = read_run(write(tmp_path))
    assert (sorted(run.names), run.rate, len(run.time), run.units["power"]) == (
        list(FOUND),
        pytest.approx(30),
        600,
        "MW",
    )
    for name, own in FOUND.items():
        generator = run.find(name)
        assert generator.power + 1j * generator.reactive == pytest.approx(POWER[name], abs=0.5)
        assert generator.speed == pytest.approx(own["f"], abs=0.003)
        turned = np.unwrap(generator.angle) - np.unwrap(np.radians(own["va"]))
        assert np.ptp(turned) < 0.02
    assert not any(one.flaws for one in inspect_all(run).values())


def test_the_clock_is_kept_past_midnight(tmp_path):
    run = read_run(saved(tmp_path / "a.csv", CLEAN.assign(Time=STAMPS)))
    assert (run.start, run.time[0], run.at(12.5), run.at(3, 0)) == ("2026-03-15 23:59:50", 0, "00:00:02.5", "23:59:53")


@pytest.mark.parametrize("rate", [10, 25, 60, 120])
def test_rounded_stamps_give_the_exact_rate(tmp_path, rate):
    run = read_run(saved(tmp_path / "a.csv", CLEAN.assign(Time=(np.arange(600) / rate).round(3)).drop(index=[5, 99])))
    assert (run.rate, len(run.time)) == (pytest.approx(rate), 600)


@pytest.mark.parametrize("word", [0x8000, 0x2000, "0x4000"])
def test_flagged_frames_are_bridged_if_brief_and_named_if_not(tmp_path, word):
    def flaws(frames):
        frame = CLEAN.assign(G2_STAT=pd.Series([type(word)(0)] * 600))
        frame.loc[frames, ["G2_STAT", "G2_I_MAG (A)"]] = word, 1.0
        return inspect_all(read_run(saved(tmp_path / "a.csv", frame)))["G2"].flaws

    assert flaws([100, 101]) == ()
    assert "G2's PMU flags its own data as bad from 10.00 s" in flaws(range(300, 400))[0]


def test_branches_borrow_their_buses_voltage(tmp_path):
    unit, bus, far = "11|ALDER    20.0", "1|ALDER   345.", "2|BIRCH   345."
    own, line = FOUND["G1"], f"{bus}|{far}|1 "
    files = {
        "BusVolMag": {unit: own["vm"] / 12, bus: own["vm"] / 12},
        "BusVolAng": {unit: own["va"], bus: own["va"]},
        "LinCurMag": {f"{unit}|{bus}|1 ": own["im"] / 2000, line: own["im"] / 2000},
        "LinCurAng": {f"{unit}|{bus}|1 ": own["ia"], line: own["ia"]},
    }
    for file, columns in files.items():
        top = " ".join(f"'{name}'" for name in ("Time", *columns))
        np.savetxt(
            tmp_path / f"{file}.txt", np.column_stack([TIME, *columns.values()]), "%.6f", header=top, comments=""
        )
    run = read_run(tmp_path)
    assert (run.names, run.lines[0].bus, run.lines[0].far, run.units["power"]) == ((unit,), bus, far, "pu")
    assert run.lines[0].power == pytest.approx(POWER["G1"].real / 72, rel=1e-4)


@pytest.mark.parametrize(
    ("heading", "point", "quantity"),
    [
        ("Alder 2 Reactive Power (MVAr)", "Alder 2", "q"),
        ("ALDER.V1.MAG", "ALDER", "vm"),
        ("Unit 1:VPA", "Unit 1", "va"),
        ("P_GT1", "GT1", "p"),
        ("G1 (MVAr)", "G1", "q"),
        ("G1_VA (kV)", "G1", "vm"),
        ("G1_I_MAG in kA", "G1", "im"),
        ("G1 Current Phase Angle", "G1", "ia"),
        ("G1_MW_setpoint", "G1", "setpoint"),
    ],
)
def test_names(heading, point, quantity):
    assert (recognise([heading]).point, recognise([heading]).quantity) == (point, quantity)


def test_unknown_names_can_be_mapped(tmp_path):
    path = saved(tmp_path / "a.csv", CLEAN.set_axis(["Time", *(f"tag{n}" for n in range(15))], axis=1))
    (found,) = read_runs(path)
    assert (found.error.code, list(found.columns)[:2]) == (Code.COLUMNS, ["tag0", "tag1"])
    rows = [(f"tag{5 * at + n}", name, part) for at, name in enumerate(FOUND) for n, part in enumerate(PARTS)]
    mapping = read_mapping(saved(tmp_path / "map.csv", pd.DataFrame(rows, columns=["column", "point", "quantity"])))
    assert read_run(path, mapping).find("G3").power == pytest.approx(POWER["G3"].real, abs=0.01)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (CLEAN.drop(columns="G2_I_ANG (deg)"), "G2 has a current, but no current angle"),
        (CLEAN.assign(Time=TIME.round()), "fractions of a second"),
        (CLEAN.assign(Time=np.arange(600) * 2.0), "0.5 frames a second"),
        (CLEAN.assign(Time=np.append(TIME[:-1], 1e6)), "wrong time stamp"),
        (CLEAN.rename(columns={"G1_FREQ (Hz)": "G1_FREQ (MW)"}), "no unit of"),
        (CLEAN.assign(G1_VM=1.0), "both hold the voltage magnitude of G1"),
    ],
)
def test_a_bad_export_names_its_cause(tmp_path, frame, message):
    with pytest.raises(GridwhyError, match=message):
        read_run(saved(tmp_path / "a.csv", frame))


def test_a_zip_of_runs_gives_each_and_names_the_bad_one(tmp_path):
    run = pd.DataFrame(run_table(simulate(Scenario(duration=6)))).to_csv(index=False)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, text in (
            ("a", run),
            ("b", "time,G1_speed,G1_power\n0,1,1\n"),
            ("c", CLEAN.to_csv()),
            ("d", CLEAN.to_csv()),
        ):
            archive.writestr(f"{name}.csv", text)
    found = [(one.name, isinstance(one, Unread)) for one in read_runs(tmp_path / "a.zip")]
    assert found == [("a.csv", False), ("b.csv", True), ("c.csv", False), ("d.csv", False)]


@pytest.mark.parametrize(
    ("heading", "scale", "offset"),
    [
        ("time_ms", 1000, 0),
        ("time (msec)", 1000, 0),
        ("Zeit [µs]", 1e6, 0),
        ("time (min)", 1 / 60, 0),
        ("time (ms)", 1000, 0),
        ("time", 1, 1718e6),
    ],
)
def test_a_runs_time_and_its_other_columns(tmp_path, heading, scale, offset):
    frame = pd.DataFrame(run_table(simulate(Scenario(duration=6)))).assign(G1_reactive_power=1.0, wind_speed=3.0)
    frame["time"] = frame["time"] * scale + offset
    run = read_run(saved(tmp_path / "a.csv", frame.rename(columns={"time": heading})))
    assert (len(run.names), run.time[-1], run.at(2)) == (10, pytest.approx(6), "06:13:22.0" if offset else "2.0 s")


def test_long_names_keep_what_tells_them_apart():
    names = [f"Northern Riverside Station, Unit {n} (steam)" for n in (1, 2, 12)]
    assert short_names(names, 18) == ["1", "2", "12"]
    assert short_names(["Riverside Station 1", "G2"], 9) == ["Rive…on 1", "G2"]


@pytest.mark.parametrize("cell", ["(0.96)", ">999", "≈ 50", "−0.5 kV", ".5 pu", "14 kV"])
def test_a_spoilt_number_is_refused_where_a_historians_word_is_a_gap(tmp_path, cell):
    frame = CLEAN.astype({CLEAN.columns[1]: object})
    frame.iloc[40:42, 1] = ["I/O Timeout", "[-11059] No Good Data"]
    assert len(read_run(saved(tmp_path / "a.csv", frame)).points) == 3
    frame.iloc[20, 1] = cell
    with pytest.raises(GridwhyError, match=r"line 22.* is not a number"):
        read_run(saved(tmp_path / "a.csv", frame))


@pytest.mark.parametrize(("offset", "kind"), [(0, np.float32), (1e6, float)])
def test_a_large_run_is_held_in_single_precision_only_if_no_reading_loses_by_it(tmp_path, monkeypatch, offset, kind):
    frame = pd.DataFrame(run_table(simulate(Scenario(duration=6))))
    frame["G2_angle"] += offset
    frame.loc[5, "G1_power"] = np.nan
    monkeypatch.setattr("gridwhy.grid.reading.LARGE_BYTES", 0)
    monkeypatch.setattr("gridwhy.files.tables._STREAMED_FROM", 0)
    run = read_run(saved(tmp_path / "a.csv", frame))
    assert (run.generators[1].angle.dtype, run.time.dtype) == (kind, float)
    np.testing.assert_allclose(run.generators[0].power, frame["G1_power"], rtol=1e-7)
