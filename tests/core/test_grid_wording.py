"""What a generator verdict says: its units, how sure it is, and what to do."""

import re
from dataclasses import replace

import numpy as np
import pytest

from gridwhy.grid import demo
from gridwhy.grid.detect import detect
from gridwhy.grid.rulebooks import locator_table
from gridwhy.grid.runs import Generator, Run
from gridwhy.grid.scales import motion_scale, power_scale
from gridwhy.grid.simulation import mean_fault, simulate
from gridwhy.grid.tasks import simulated_baseline
from gridwhy.grid.trial import try_run
from gridwhy.grid.wording import gap


@pytest.fixture(scope="module")
def baseline():
    return simulated_baseline()


@pytest.fixture
def judge(baseline):
    return lambda run: detect(run, baseline, locator_table())


def steady(power, **units):
    time = np.arange(500) / 25
    return Run("run", time, (Generator("G1", 0 * time, 0 * time, power + 0.001 * np.sin(time)),), units)


@pytest.mark.parametrize(
    ("output", "unit", "size", "said"),
    [
        (400, "MW", -20, "20 MW too low"),
        (4e5, "kW", 2e4, "20 MW too high"),
        (4, "pu", -0.2, "too low by 5% of its output"),
        (4, "power units", 0.2, "too high by 5% of its output"),
        (0, "pu", -0.2, "0.2 pu too low"),  # logged as a change about zero, so a share would mean nothing
    ],
)
def test_megawatts_are_claimed_only_where_the_unit_is_known(output, unit, size, said):
    assert gap(steady(output), unit, "G1", size) == said


def test_only_the_simulators_own_pu_is_on_100_mva():
    run = simulate(demo.FAULT)
    assert power_scale(run, "pu").said(0.115) == "11.5 MW"
    assert "MW" not in power_scale(replace(run, simulated=False), "pu", "G1").said(0.115)
    assert motion_scale(run, "speed").said(2 * np.pi) == "1 Hz"
    assert motion_scale(steady(1, speed="pu"), "speed").unit != "Hz"


def test_a_fault_is_sized_in_megawatts_with_its_margin_and_its_remedy(judge):
    detection = judge(simulate(demo.FAULT))
    size = float(re.search(r"([\d.]+) MW too high", detection.outcome.sentence)[1])
    assert size == pytest.approx(100 * mean_fault(demo.FAULT, "G1"), rel=0.15)
    assert detection.summary()["alarms"][0]["size"] == pytest.approx(size / 100, rel=0.01)  # JSON keeps the run's unit
    assert "times the alarm level" in detection.how_sure and detection.found_fault
    assert "turbine and governor" in detection.outcome.advice and "reserve" not in detection.outcome.advice


def test_a_quiet_run_says_what_it_could_have_missed(judge):
    detection = judge(simulate(replace(demo.FAULT, fault="healthy")))
    assert detection.outcome.advice == "No action is needed." and not detection.found_fault
    assert re.fullmatch(r"A loss of less than [\d.]+ to [\d.]+ MW, .* would not have shown\.", detection.how_sure)


def test_a_frozen_sensor_is_named_and_is_no_all_clear(judge):
    run = simulate(replace(demo.FAULT, fault="healthy"))
    frozen = replace(
        run.generators[2], power=np.where(run.time > 9, run.generators[2].power[900], run.generators[2].power)
    )
    outcome = judge(replace(run, generators=(*run.generators[:2], frozen, *run.generators[3:]))).outcome
    assert outcome.status == "review" and "some readings of G3 can't be trusted" in outcome.sentence
    assert "no all-clear" in outcome.advice and "G3" in outcome.advice


def test_a_verdict_in_doubt_orders_no_work(judge):
    outcome = judge(simulate(replace(demo.FAULT, onset=0))).outcome
    assert outcome.status == "review" and outcome.advice.startswith("Before acting")


def test_an_oscillation_names_whom_to_call(judge):
    detection = judge(simulate(demo.OSCILLATION))
    assert "MW, peak to peak" in detection.outcome.sentence and "G1 drives it" in detection.how_sure
    assert detection.outcome.advice.startswith("Call G1's operators")


def test_a_tried_run_counts_a_missed_fault(baseline):
    found, faint = (try_run(replace(demo.FAULT, amplitude=size), locator_table(), baseline) for size in (1, 0.01))
    assert found.right and (faint.missed, faint.blamed, faint.right) == (("G1",), (), False)
