from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.grid import demo
from gridwhy.grid.baseline import Baseline
from gridwhy.grid.calibration import calibrate
from gridwhy.grid.detect import detect
from gridwhy.grid.oscillations.survey import find_oscillations
from gridwhy.grid.reading import read_run
from gridwhy.grid.rulebooks import locator_table
from gridwhy.grid.runs import Run
from gridwhy.grid.simulation import Scenario, simulate
from pmu_examples import RATE, agc, ramp, readings, sine, step, wide


@pytest.fixture(scope="module")
def run_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "run.csv"

    def make(seed=9, spoil=lambda found: None, **settings):
        time, found = readings(seed, **settings)
        spoil(found)
        wide(time, found).to_csv(path, index=False)
        return read_run(path)

    return make


@pytest.fixture(scope="module")
def baseline(run_of):
    moves = [{0: ramp(0.04), 3: ramp(-0.04)}, {1: agc(0.03)}, {}]
    return calibrate([run_of(seed, turbine=move, load=step(0.02 * seed)) for seed, move in enumerate(moves)])


@pytest.fixture
def judge(baseline):
    return lambda run: detect(run, baseline, locator_table())


@pytest.mark.parametrize("hertz", [0.25, 0.7, 1.15, 1.4])
@pytest.mark.parametrize(("control", "moved", "size"), [("governor", "turbine", 0.02), ("exciter", "field", 0.02)])
def test_the_source_and_its_control_are_named(run_of, hertz, control, moved, size):
    survey = find_oscillations(run_of(**{moved: {2: sine(size, hertz)}}))
    (found,) = survey.summary()["oscillations"]
    assert (found["source"], found["control"], survey.outcome.reasons) == ("G3", control, ())
    assert (found["frequency_hz"], found["start"]) == (pytest.approx(hertz, abs=0.005), pytest.approx(20, abs=2))


def test_the_source_need_not_swing_most_and_its_size_is_peak_to_peak(run_of):
    run = run_of(turbine={0: sine(0.01, 1.28)}, damping=0.4)
    (found,) = find_oscillations(run).oscillations
    assert (found.source, found.largest.point != "G1") == ("G1", True)
    assert found.size == pytest.approx(np.ptp(run.find(found.largest.point).power[-300:]), rel=0.15)


def test_no_unit_is_blamed_where_the_loads_resistance_turns_the_energy_flow_round(run_of):
    survey = find_oscillations(run_of(turbine={2: sine(0.02, 2.2)}))
    assert ([one.source for one in survey.oscillations], survey.outcome.status) == ([None], "review")


def test_a_source_with_no_pmu_is_never_put_on_another(run_of):
    survey = find_oscillations(run_of(spoil=lambda found: found.pop("G3"), turbine={2: sine(0.02, 1.15)}))
    assert ([one.source for one in survey.oscillations], survey.outcome.status) == ([None], "review")


def test_energy_that_comes_in_on_a_line_is_from_beyond_it(run_of):
    def as_lines(found):
        for name in list(found):
            found[name]["ia"] += 180  # from the substation outwards
            found[f"Hub:{'Gen' if name in ('G1', 'G2') else 'Ln'}:{name[1]}"] = found.pop(name)

    (found,) = find_oscillations(run_of(spoil=as_lines, turbine={4: sine(0.02, 0.8)})).oscillations
    assert (found.source, found.beyond, found.control) == (None, "Hub:Ln:5", None)


def test_harmonics_are_one_oscillation_and_a_second_source_is_another(run_of):
    square = {0: lambda time: 0.02 * np.sign(sine(1, 0.37)(time))}
    (found,) = find_oscillations(run_of(turbine=square)).oscillations
    assert (found.source, round(found.hertz, 2), round(found.harmonics[0], 2)) == ("G1", 0.37, 1.11)
    both = find_oscillations(run_of(turbine={0: sine(0.03, 0.614), 4: sine(0.005, 1.218)})).oscillations
    assert sorted((round(one.hertz, 2), one.source) for one in both) == [(0.61, "G1"), (1.22, "G5")]


def test_one_that_stops_has_an_end_and_a_burst_is_not_passed_over(run_of):
    (found,) = find_oscillations(run_of(turbine={1: sine(0.03, 0.7, 10, 40)})).summary()["oscillations"]
    assert (found["source"], found["end"]) == ("G2", pytest.approx(40, abs=2))
    assert find_oscillations(run_of(turbine={1: sine(0.05, 0.7, 50)})).outcome.status == "review"


@pytest.mark.parametrize("damping", [0.2, 0.5, 1])
def test_a_ring_down_is_not_sustained_and_gives_its_decay(run_of, damping):
    survey = find_oscillations(run_of(damping=damping, turbine={3: lambda time: 0.5 * (abs(time - 20) < 0.05)}))
    assert (survey.oscillations, survey.outcome.reasons) == ((), ())
    ring = survey.ringdowns[0].episode
    # Every rotor is braked by 0.8 × damping × its inertia, so every mode decays at half that rate.
    assert ring.damping * 2 * np.pi * ring.hertz == pytest.approx(0.4 * damping, rel=0.2)


def test_a_mode_that_has_lost_its_damping_is_not_put_down_to_forcing(run_of):
    outcome = find_oscillations(run_of(damping=-0.12, turbine={3: lambda time: 0.05 * (abs(time - 10) < 0.05)})).outcome
    assert "lost its damping" in " ".join(outcome.reasons)


def test_a_reversed_current_never_gives_a_confident_answer(run_of):
    def reversed_(found):
        found["G3"]["ia"] += 180

    outcome = find_oscillations(run_of(spoil=reversed_, turbine={2: sine(0.02, 0.7)})).outcome
    assert "G3's power reads negative" in " ".join(outcome.reasons)


def after(found, parts, change):
    for part in parts:
        values = found["G4"][part]
        values[30 * RATE :] = change(values[30 * RATE :], np.random.default_rng(0))


SENSORS = {
    "power is dead": lambda found: after(found, ["im"], lambda v, r: abs(r.normal(0, 5, len(v)))),
    "voltage is dead": lambda found: after(found, ["vm"], lambda v, r: abs(r.normal(0, 0.01, len(v)))),
    "angle is stuck": lambda found: after(found, found["G4"], lambda v, r: v[0] + 0.001 * r.integers(0, 2, len(v))),
    "current is stuck": lambda found: after(found, ["im"], lambda v, r: v[0] + 0.1 * r.integers(0, 2, len(v))),
    "frequency is stuck": lambda found: after(found, ["f"], lambda v, r: v[0]),
    "filled with zeros": lambda found: after(found, found["G4"], lambda v, r: v * (np.arange(len(v)) > 3)),
    "frequency is impossible": lambda found: after(found, ["f"], lambda v, r: v + 10),
    "power leaps": lambda found: after(found, ["im"], lambda v, r: v * 2 / 3),
    "clock slips": lambda found: after(found, ["va", "ia"], lambda v, r: v + 0.5 * np.arange(len(v)) / RATE),
}


@pytest.mark.parametrize("what", SENSORS)
def test_a_failed_sensor_is_named_and_the_other_units_are_still_judged(run_of, judge, what):
    detection = judge(run_of(spoil=SENSORS[what], turbine={1: step(-0.06, 40)}))
    (reason,) = detection.outcome.reasons
    assert reason.startswith("G4's") and what in reason
    assert [alarm.generator for alarm in detection.alarms] == ["G2"]
    with pytest.raises(GridwhyError, match=f"G4's.*{what}"):
        calibrate([run_of(spoil=SENSORS[what])])


@pytest.mark.parametrize("first", [0, 900])
def test_a_concentrator_that_hangs_is_no_quiet_grid(run_of, first):
    def hung(found):
        for values in (values for own in found.values() for values in own.values()):
            values[first:] = values[first]

    assert "is stuck" in find_oscillations(run_of(spoil=hung)).outcome.reasons[0]


@pytest.mark.parametrize(("control", "moved"), [("governor", "turbine"), ("exciter", "field")])
def test_power_and_frequency_alone_will_do(run_of, control, moved):
    run = run_of(**{moved: {2: sine(0.02, 0.5)}})
    bare = tuple(replace(one, voltage=None, derived="angle") for one in run.generators)
    (found,) = find_oscillations(replace(run, generators=bare)).oscillations
    assert (found.source, found.control) == ("G3", control)


def test_a_meter_that_is_dead_all_along_is_not_learned_as_healthy(run_of):
    def dead(found):
        found["G4"]["im"] = abs(np.random.default_rng(0).normal(0, 5, 1800))
        found["G4"]["ia"] = np.random.default_rng(1).uniform(-180, 180, 1800)

    with pytest.raises(GridwhyError, match="G4's power is dead"):
        calibrate([run_of(spoil=dead)])


def test_a_healthy_export_may_miss_a_few_seconds(run_of):
    def dropped(found):
        for values in found["G2"].values():
            values[600:690] = np.nan

    known = calibrate([run_of(1, spoil=dropped), run_of(2, load=step(0.02))])
    assert detect(run_of(turbine={1: step(-0.04)}), known, locator_table()).outcome.verdict == "G2 faulty"


def test_a_loss_in_a_healthy_export_is_refused(run_of):
    with pytest.raises(GridwhyError, match=r"G2's power balance shifts by .* at about (29|30)"):
        calibrate([run_of(1, load=step(0.02)), run_of(2, turbine={1: step(-0.06)}), run_of(3)])


def test_a_loss_is_found_under_dispatch(run_of, judge):
    detection = judge(run_of(turbine={0: ramp(0.04), 1: lambda time: ramp(-0.03)(time) + step(-0.04)(time)}))
    (alarm,) = detection.alarms
    assert (alarm.generator, detection.outcome.reasons) == ("G2", ())
    assert (alarm.onset, alarm.size) == (pytest.approx(30, abs=0.5), pytest.approx(-20, rel=0.1))


@pytest.mark.parametrize(
    "settings",
    [
        {"turbine": {0: ramp(-0.05), 4: agc(0.04)}},
        {"load": step(0.1)},
        {"load": lambda time: 3 * (abs(time - 30) < 0.05), "damping": 0.3},
    ],
)
def test_dispatch_and_disturbances_are_no_fault(run_of, judge, settings):
    outcome = judge(run_of(**settings)).outcome
    assert (outcome.verdict, outcome.reasons) == ("healthy", ())
    assert "a slow loss can't be told from dispatch" in outcome.sentence


def test_a_slow_governor_oscillation_is_no_loss_and_no_baseline(run_of, judge):
    run = run_of(turbine={2: sine(0.06, 0.2)})
    outcome = judge(run).outcome
    assert (outcome.verdict, outcome.reasons) == ("0.20 Hz oscillation from G3's governor", ())
    with pytest.raises(GridwhyError, match="oscillation from G3"):
        calibrate([run])


def test_most_units_failing_at_once_doubts_the_baseline(run_of, judge):
    detection = judge(run_of(turbine={unit: step(-0.05) for unit in range(5)}))
    assert (detection.alarms, detection.outcome.verdict) == ((), "the baseline doesn't fit")


def test_an_export_and_its_baseline_survive_storage(run_of, baseline, judge):
    run = run_of(turbine={1: step(-0.06)})
    stored = bundles.unpack(bundles.pack("baseline", baseline), "baseline", Baseline)
    again = bundles.unpack(bundles.pack("run", run), "run", Run)
    assert detect(again, stored, locator_table()).outcome == judge(run).outcome


def test_the_simulators_oscillation_is_found_and_a_brief_one_doubted():
    outcome = find_oscillations(simulate(demo.OSCILLATION)).outcome  # it shrinks slowly, as the controllers adapt
    assert (outcome.verdict, outcome.reasons) == ("1.00 Hz oscillation from G1", ())
    assert find_oscillations(simulate(Scenario("oscillation", ("G1",)))).outcome.verdict != "no sustained oscillation"
    with pytest.raises(GridwhyError, match="too short"):
        find_oscillations(simulate(Scenario(duration=10)))


def test_another_simulators_exports(shared):
    folder = shared / "pmu-runs"
    known = calibrate([read_run(path) for path in sorted((folder / "healthy").iterdir())])
    for truth in pd.read_csv(folder / "truth.csv", dtype=str).fillna("").groupby("kind").head(1).itertuples():
        detection = detect(read_run(folder / "runs" / truth.file), known, locator_table())
        found = [("loss", alarm.generator) for alarm in detection.alarms]
        found += [(one.control, one.source) for one in detection.oscillations]
        found += [("sensor", reason.partition("'")[0]) for reason in detection.outcome.reasons]
        assert sorted(found) == sorted((truth.kind, name) for name in truth.generators.split(";") if name)


def test_a_real_event_and_a_contest_case_read_as_they_are(shared):
    (real,) = find_oscillations(read_run(shared / "pmu-runs" / "iso-ne" / "case3.csv")).oscillations
    assert (real.hertz, real.source, real.beyond) == (pytest.approx(1.13, abs=0.01), None, "Sub:2:Ln:2")
    (slow,) = find_oscillations(read_run(shared / "pmu-runs" / "contest" / "case7.zip")).oscillations
    assert (slow.source[:4], slow.control) == ("2634", "exciter")


@pytest.mark.parametrize(
    "forcing",
    [sine(0.04, 0.8, 53), sine(0.04, 0.8, 20, 27), lambda time: sine(0.04, 0.8, 10)(time) * (time % 12 < 6)],
    ids=["late", "brief", "on and off"],
)
def test_a_large_swing_that_is_too_short_to_judge_needs_review(run_of, forcing):
    outcome = find_oscillations(run_of(3, turbine={2: forcing})).outcome
    assert any("swings at 0.8" in reason or "swings at 0.79" in reason for reason in outcome.reasons)


def test_a_loss_in_the_last_second_needs_review(run_of, judge):
    assert "G3's balance drops as the run ends" in " ".join(
        judge(run_of(turbine={2: step(-0.08, 59.2)})).outcome.reasons
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_a_ring_down_begins_with_its_disturbance(run_of, seed):
    rings = find_oscillations(run_of(seed, turbine={2: step(-0.1, 20), 4: step(0.005, 12)})).summary()["ringdowns"]
    assert rings
    assert [ring["start"] for ring in rings] == pytest.approx([20] * len(rings), abs=1.5)


def counted_backwards(found):
    for own in found.values():
        own["va"], own["ia"] = -own["va"], -own["ia"]


def from_a_bus_that_is_left_out(found):
    reference = found.pop("G2")["va"]
    for own in found.values():
        own["va"], own["ia"] = ((own[part] - reference + 180) % 360 - 180 for part in ("va", "ia"))


@pytest.mark.parametrize("spoil", [counted_backwards, from_a_bus_that_is_left_out])
def test_angles_are_squared_with_the_frequency(run_of, spoil):
    plain, spoilt = (
        {flow.point: flow.energy for flow in find_oscillations(run).oscillations[0].swing.flows}
        for run in (run_of(spoil=change, turbine={0: sine(0.01, 1.28)}) for change in (lambda found: None, spoil))
    )
    assert spoilt == pytest.approx({name: plain[name] for name in spoilt}, abs=0.1 * plain["G1"])


def test_a_frequency_that_lags_blames_no_other_unit_with_confidence(tmp_path):
    frames = 6
    time, found = readings(turbine={0: sine(0.01, 1.28)}, damping=0.4)
    columns = {"Time": time}
    for name, own in found.items():
        columns[f"{name} MW"] = 0.003 * own["vm"] * own["im"] * np.cos(np.radians(own["va"] - own["ia"]))
        columns[f"{name} Frequency"] = np.pad(own["f"], (frames, 0), mode="edge")[:-frames]
    pd.DataFrame(columns).to_csv(tmp_path / "run.csv", index=False)
    survey = find_oscillations(read_run(tmp_path / "run.csv"))
    assert survey.oscillations[0].source != "G1"
    assert "would point to G1 if the frequency lags" in " ".join(survey.outcome.reasons)


def test_too_few_frames_for_the_fastest_modes_need_review(tmp_path):
    wide(*readings(turbine={2: sine(0.1, 3.2)}))[::6].to_csv(tmp_path / "run.csv", index=False)
    assert "shows at a false frequency" in find_oscillations(read_run(tmp_path / "run.csv")).outcome.reasons[0]
