from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

from gridwhy.errors import GridwhyError
from gridwhy.grid.dynamics import network
from gridwhy.grid.reading import read_run
from gridwhy.grid.runs import write_run
from gridwhy.grid.simulation import METER_BIAS, Scenario, simulate, trajectory

CALM = Scenario("healthy", load_changes=False)


def test_the_worked_values_at_one_second():
    true = trajectory(CALM)
    state = np.array([true.angle, true.speed, true.gain])[:, :, 100]
    assert state[:, 0] == pytest.approx([0.015497, -0.020524, 2.081939], abs=1e-6)
    assert state[:, 9] == pytest.approx([0.027435, -0.054782, 2.011499], abs=1e-6)


def test_healthy_generators_agree_after_2_9_seconds():
    true = trajectory(CALM)
    assert np.abs([true.angle[:, 290:], true.speed[:, 290:]]).max() < 1e-3


def test_it_agrees_with_scipy_on_the_equations_as_printed():
    grid, true = network(), trajectory(CALM)
    coupling = 3 * np.eye(10) - np.roll(np.eye(10), 1, 0) - np.roll(np.eye(10), -1, 0)

    def slope(_, state):
        angle, speed, gain = state.reshape(3, 10)
        apart = np.subtract.outer(grid.rest_angle + angle, grid.rest_angle + angle)
        power = grid.emf * ((grid.conductance * np.cos(apart) + grid.susceptance * np.sin(apart)) @ grid.emf)
        error = coupling @ (speed + 2 * angle)
        push = -5 * gain * (1 + error**2) * error
        return np.r_[speed, (grid.mechanical_power - power) / grid.inertia - 0.5 * speed + push, error**2]

    start = np.r_[true.angle[:, 0], true.speed[:, 0], true.gain[:, 0]]
    end = solve_ivp(slope, (0, 2), start, rtol=1e-10, atol=1e-12).y[:, -1]
    assert np.r_[true.angle[:, 200], true.speed[:, 200], true.gain[:, 200]] == pytest.approx(end, abs=1e-5)


def test_a_fault_changes_nothing_before_its_onset():
    healthy, faulty = (trajectory(Scenario(fault, ("G4",), onset=9)) for fault in ("healthy", "incipient"))
    assert (healthy.angle[:, :901] == faulty.angle[:, :901]).all()
    assert np.abs(faulty.angle - healthy.angle)[:, 1200:].mean(axis=1).argmax() == 3


def test_the_abrupt_burst_lasts_from_5_to_10_seconds():
    incipient, abrupt = (trajectory(Scenario(fault, load_changes=False)).angle[0] for fault in ("incipient", "abrupt"))
    assert (abrupt[:501] == incipient[:501]).all()
    assert abrupt[700:1000].mean() > 4 * incipient[700:1000].mean()
    assert abrupt[1500:].mean() == pytest.approx(incipient[1500:].mean(), rel=0.2)


def test_sensors_add_the_stated_noise_and_bias():
    true, read = trajectory(Scenario()), simulate(Scenario()).generators[3]
    assert (read.angle - true.angle[3]).std() == pytest.approx(0.002, rel=0.06)
    assert (read.speed - true.speed[3]).std() == pytest.approx(0.005, rel=0.06)
    assert (read.power - true.power[3]).mean() == pytest.approx(METER_BIAS[3], abs=1e-3)


def test_a_seed_fixes_the_run():
    first, again, other = (simulate(Scenario(seed=seed)).generators[0].speed for seed in (5, 5, 6))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    "setting", [{"generators": ("G11",)}, {"generators": ()}, {"noise": -1}, {"onset": np.nan}, {"duration": 1e9}]
)
def test_a_bad_scenario_is_refused(setting):
    with pytest.raises(GridwhyError, match="Scenario"):
        replace(Scenario(), **setting)


def test_a_written_run_is_a_plain_table_that_reads_back_as_simulated(tmp_path):
    run = simulate(Scenario(duration=6))
    write_run(run, tmp_path / "run.csv")
    frame, back = pd.read_csv(tmp_path / "run.csv"), read_run(tmp_path / "run.csv")
    assert list(frame.columns[:4]) == ["time", "G1_angle", "G1_speed", "G1_power"]
    assert (back.simulated, back.names, back.units["power"]) == (True, run.names, "pu")
    assert back.generators[9].control == pytest.approx(run.generators[9].control, abs=1e-12)


def test_headers_are_read_as_people_write_them(tmp_path):
    header = "Time (ms);Unit_1 Angle;unit_1 SPEED;Unit_1_power (MW);Unit_1 set-point"
    (tmp_path / "run.csv").write_text(f"Export\n\n{header}\n0;0,1;50,01;400,5;400\n20;0,2;50,02;401,5;400\n")
    run = read_run(tmp_path / "run.csv")
    assert (run.names, run.units, run.simulated) == (("Unit_1",), {"power": "MW"}, False)
    assert run.rate == pytest.approx(50)
    assert run.generators[0].power.tolist() == [400.5, 401.5]
    assert run.generators[0].setpoint.tolist() == [400, 400]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,A_angle,A_speed\n0,1,2\n1,1,2\n", "no column A_power"),
        ("A_angle,A_speed,A_power\n0,1,2\n1,1,2\n", "no column 'time'"),
        ("time,x\n0,1\n1,2\n", "no generator's columns"),
        ("time,A_angle,A_speed,A_power\n0,1,2,3\n2,1,2,3\n1,1,2,3\n", "line 4: time runs backwards"),
        ("time,A_angle,A_speed,A_power\n0,1,2,3\n0,1,2,3\n", "line 3: time repeats"),
        ("time,A_angle,A_speed,A_power\n0,1,2,3\n,1,2,3\n", "line 3: the time is missing"),
        ("time,A_angle,A_speed,A_power,A_power\n0,1,2,3,4\n1,1,2,3,4\n", "two columns"),
        ("time,A_angle,A_speed,A_power (MW),A_setpoint (pu)\n0,1,2,3,4\n1,1,2,3,4\n", "one unit"),
    ],
)
def test_a_bad_run_names_its_cause(tmp_path, text, message):
    (tmp_path / "run.csv").write_text(text)
    with pytest.raises(GridwhyError, match=message):
        read_run(tmp_path / "run.csv")
