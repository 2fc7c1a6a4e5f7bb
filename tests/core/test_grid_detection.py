from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.grid import demo
from gridwhy.grid.baseline import Baseline
from gridwhy.grid.calibration import calibrate
from gridwhy.grid.detect import detect, detect_as_paper
from gridwhy.grid.moment import explain_moment
from gridwhy.grid.reading import read_run
from gridwhy.grid.rulebooks import locator_table
from gridwhy.grid.runs import Generator, Run
from gridwhy.grid.simulation import Scenario, location_scenario, simulate
from gridwhy.grid.tasks import HELD_OUT_CASES, paper_cases, run_seeds
from gridwhy.rules.constraints import has_dip

INERTIA, DROOP = 40.0, 300.0


@pytest.fixture(scope="module")
def models():
    return demo.build()


def plant(seed, *, rate=25, seconds=30, lost=0.0, onset=15.0, dispatch=0.0, lag=0.0, logged=False):
    """Three machines in MW and Hz that share no equation with the simulator. The middle one, B, can lose power."""
    random, time = np.random.default_rng(seed), np.arange(seconds * rate) / rate
    generators = []
    for name in "ABC":
        pulsation, phase = random.uniform(0.2, 4, (8, 1)), random.uniform(0, 7, (8, 1))
        slip = 0.004 * np.sin(pulsation * time + phase).sum(axis=0)
        acceleration = 0.004 * (pulsation * np.cos(pulsation * time + phase)).sum(axis=0)
        moved = (name == "B") * dispatch * (time >= 10)
        followed = moved * (1 - np.exp(-np.maximum(time - 10, 0) / lag)) if lag else moved
        power = 400 - INERTIA * acceleration - DROOP * slip + followed - (name == "B") * lost * (time >= onset)
        errors = random.standard_normal((3, len(time))) * [[0.002], [0.0005], [1.0]]
        setpoint = 400.0 + moved if logged else None
        generators.append(Generator(name, *(errors + np.array([0 * time, 50 + slip, power])), setpoint=setpoint))
    return Run(f"plant {seed}", time, tuple(generators))


def edited(run, signal, where, value):
    values = getattr(run.generators[1], signal).copy()
    values[where] = value
    return replace(
        run, generators=(run.generators[0], replace(run.generators[1], **{signal: values}), run.generators[2])
    )


def rows(run, kept):
    generators = tuple(replace(g, **{s: v[kept] for s, v in g.signals.items()}) for g in run.generators)
    return replace(run, time=run.time[kept], generators=generators)


@pytest.fixture(scope="module")
def baseline():
    return calibrate([plant(seed) for seed in range(4)], power_unit="MW")


@pytest.fixture
def judge(baseline, models):
    return lambda run: detect(run, baseline, models.locator)


def alarmed(detection):
    return {alarm.generator for alarm in detection.alarms}


def test_a_fault_is_named_timed_and_sized(judge):
    detection = judge(plant(10, lost=20))
    (alarm,) = detection.alarms
    assert (detection.outcome.verdict, detection.outcome.status) == ("B faulty", "accepted")
    assert 15.3 < alarm.time < 15.7
    assert (alarm.onset, alarm.size) == (pytest.approx(15, abs=0.1), pytest.approx(-20, abs=0.5))
    assert "MW too low" in detection.outcome.sentence


def test_a_healthy_run_is_accepted(judge):
    outcome = judge(plant(11)).outcome
    assert (outcome.verdict, outcome.reasons) == ("healthy", ())


@pytest.mark.parametrize("rate", [2, 10, 200])
@pytest.mark.parametrize("own_baseline", [True, False])
def test_any_rate(baseline, models, rate, own_baseline):
    baseline = calibrate([plant(seed, rate=rate) for seed in range(4)]) if own_baseline else baseline
    # The plant moves by undamped sines, which the fastest logger shows as the oscillations that they are.
    detections = [detect(plant(12, rate=rate, lost=lost), baseline, models.locator) for lost in (0, 30)]
    assert [(alarmed(one), one.doubts) for one in detections] == [
        (faulty, one.survey.doubts) for faulty, one in zip((set(), {"B"}), detections, strict=True)
    ]


def test_units_make_no_difference(judge, models):
    def converted(run):
        generators = tuple(replace(g, speed=g.speed / 50, power=g.power * 1e6) for g in run.generators)
        return replace(run, generators=generators)

    watts = calibrate([converted(plant(seed)) for seed in range(4)])
    (ours,), (theirs,) = (
        judge(plant(10, lost=20)).alarms,
        detect(converted(plant(10, lost=20)), watts, models.locator).alarms,
    )
    assert (theirs.time, theirs.size) == (ours.time, pytest.approx(ours.size * 1e6, rel=1e-4))
    with pytest.raises(GridwhyError, match="another grid"):
        judge(converted(plant(10)))


@pytest.mark.parametrize("lag", [0, 0.5, 8])
@pytest.mark.parametrize("dispatch", [-60, 60])
@pytest.mark.parametrize("calibrated_with_it", [True, False])
def test_a_logged_setpoint_is_no_fault_and_hides_none(models, lag, dispatch, calibrated_with_it):
    baseline = calibrate([plant(seed, logged=calibrated_with_it) for seed in range(4)])
    runs = [plant(13, dispatch=dispatch, lag=lag, logged=True, lost=lost, onset=20) for lost in (0, 30)]
    outcomes = [detect(run, baseline, models.locator).outcome for run in runs]
    assert [(outcome.verdict, outcome.reasons) for outcome in outcomes] == [("healthy", ()), ("B faulty", ())]


def test_healthy_runs_may_hold_logged_dispatch(models):
    baseline = calibrate([plant(seed, logged=True, dispatch=20 * seed, lag=2) for seed in range(4)])
    assert detect(plant(13, logged=True, lost=8), baseline, models.locator).outcome.verdict == "B faulty"


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda run: rows(run, (run.time < 12) | (run.time > 14)), "gap from 11.96 s to 14.04 s"),
        (lambda run: rows(run, np.arange(750) != 300), "gap"),
        (lambda run: edited(run, "power", slice(300, 350), np.nan), "B_power has no reading from 12.00 s"),
        (lambda run: edited(run, "speed", slice(None), np.nan), "B_speed has no reading"),
        (lambda run: edited(run, "power", slice(300, None), 400), "B_power is frozen from 12.00 s"),
        (lambda run: edited(run, "speed", slice(300, 330), 50), "B_speed is frozen"),
        (lambda run: edited(run, "angle", slice(None), 0), "B_angle is frozen"),
        (lambda run: edited(run, "speed", slice(300, 303), [9.9e37, -1e300, 3e38]), "B_speed has no reading"),
        (lambda run: edited(run, "power", 300, 9999), "B_power has a spike at 12.00 s"),
        (lambda run: replace(run, generators=run.generators[:2]), "no columns for C"),
        (lambda run: replace(run, generators=(*run.generators, replace(run.generators[0], name="D"))), "not know D"),
        (lambda run: plant(14, lost=0.9, onset=10), "more than is healthy"),
        (lambda run: plant(14, lost=30, onset=29.6), "as the run ends"),
    ],
)
def test_doubtful_input_needs_review_and_raises_no_alarm(judge, spoil, reason):
    detection = judge(spoil(plant(14)))
    assert reason in " ".join(detection.outcome.reasons)
    assert (detection.outcome.verdict, detection.alarms) == ("no alarm, but in doubt", ())


def noisy(size):
    return np.random.default_rng(0).normal(0, size, 375)


@pytest.mark.parametrize(
    ("signal", "where", "value", "reason"),
    [
        ("power", slice(375, None), noisy(1), "B_power is dead from 15.00 s"),
        ("speed", slice(375, None), noisy(0.0005), "B_speed is dead from 15.00 s"),
        ("power", slice(375, None), 400 + 0.1 * (noisy(1) > 0), "B_power is stuck from 16.00 s"),
        ("speed", slice(375, 378), 0, "B_speed is filled with zeros"),
        ("power", slice(375, 378), 0, "B_power is filled with zeros"),
        ("speed", slice(375, None), 60 + noisy(0.0005), "B_speed is impossible"),
        ("power", slice(None), np.tile(noisy(1), 2), "B_power is dead"),
    ],
)
def test_a_failed_sensor_is_named_and_never_learned(judge, signal, where, value, reason):
    run = edited(plant(14), signal, where, value)
    detection = judge(run)
    assert (detection.alarms, [said[: len(reason)] for said in detection.outcome.reasons]) == ((), [reason])
    with pytest.raises(GridwhyError, match=reason):
        calibrate([run])


def ramped(run, per_minute):
    return edited(run, "power", slice(None), run.generators[1].power + per_minute / 60 * np.maximum(run.time - 5, 0))


@pytest.mark.parametrize("per_minute", [-30, 10])
@pytest.mark.parametrize("calibrated_under_it", [False, True])
def test_a_ramp_is_no_fault_and_hides_none(baseline, models, per_minute, calibrated_under_it):
    if calibrated_under_it:
        baseline = calibrate([ramped(plant(seed), 20 * seed - 30) for seed in range(4)])
    healthy, faulty = (
        detect(ramped(plant(13, lost=lost, onset=22), per_minute), baseline, models.locator) for lost in (0, 12)
    )
    assert (healthy.outcome.verdict, healthy.outcome.reasons) == ("healthy", ())
    assert "B ramped as under dispatch" in healthy.outcome.sentence
    assert [(alarm.generator, round(alarm.onset)) for alarm in faulty.alarms] == [("B", 22)]


def test_a_quiet_run_says_how_small_a_fault_it_could_have_shown(judge):
    least = judge(plant(11)).scores_of("B").least_fault
    assert [alarmed(judge(plant(11, lost=share * least))) for share in (0.5, 1.3)] == [set(), {"B"}]


def test_an_offset_from_the_start_is_neither_zeroed_nor_trusted(judge):
    outcome = judge(plant(15, lost=20, onset=0)).outcome
    assert outcome.verdict == "B off balance"
    assert "from the start" in outcome.reasons[0]


def test_a_coarse_sensor_and_a_reference_angle_are_not_frozen(models):
    def coarse(run):
        run = edited(run, "angle", slice(None), 0)
        return edited(run, "power", slice(None), (run.generators[1].power / 3).round() * 3)

    baseline = calibrate([coarse(plant(seed)) for seed in range(4)])
    assert detect(coarse(plant(16)), baseline, models.locator).outcome.reasons == ()


def test_time_or_speed_in_another_unit_is_never_accepted(judge, models):
    def slip(run, scale):
        return replace(run, generators=tuple(replace(g, speed=(g.speed - 50) * scale) for g in run.generators))

    assert "time in seconds" in judge(replace(plant(17), time=plant(17).time * 1000)).outcome.reasons[0]
    in_radians = calibrate([slip(plant(seed), 2 * np.pi) for seed in range(4)])
    assert "same unit" in detect(slip(plant(17), 1 / 50), in_radians, models.locator).outcome.reasons[0]


def test_unusable_runs_are_refused(judge, models):
    with pytest.raises(GridwhyError, match="too short"):
        judge(plant(1, seconds=3))
    with pytest.raises(GridwhyError, match="another grid"):
        judge(simulate(Scenario()))
    run = simulate(Scenario())
    with pytest.raises(GridwhyError, match="no column G1_control"):
        detect(
            replace(run, generators=tuple(replace(g, control=None) for g in run.generators)),
            models.baseline,
            models.locator,
        )


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        (list, "no runs"),
        (lambda: [plant(0, seconds=8)], "too short"),
        (lambda: [plant(0, lost=20)], "plant 0: B's power balance shifts by .* at about 15"),
        (lambda: [plant(0), plant(1), plant(2, lost=20, onset=0)], "plant 2: B's .* other runs"),
        (lambda: [edited(plant(0), "power", slice(300, 400), 400)], "frozen"),
        (lambda: [plant(0), plant(1, logged=True)], "same columns"),
    ],
)
def test_unfit_healthy_runs_are_refused(runs, message):
    with pytest.raises(GridwhyError, match=message):
        calibrate(runs())


def test_a_fault_all_through_the_healthy_run_taints_every_verdict(models):
    tainted = calibrate([simulate(Scenario("incipient", ("G3",)))])
    assert "G3's power balance" in detect(simulate(Scenario("healthy")), tainted, models.locator).outcome.reasons[0]


def test_a_baseline_and_a_run_survive_storage(baseline, judge, models):
    run = plant(10, lost=20)
    stored = bundles.unpack(bundles.pack("baseline", baseline), "baseline", Baseline)
    assert (
        detect(bundles.unpack(bundles.pack("run", run), "run", Run), stored, models.locator).outcome
        == judge(run).outcome
    )


def test_a_moment_is_traced_and_its_flip_is_in_the_users_unit(judge):
    detection = judge(plant(10, lost=20))
    moment, watch = explain_moment(detection, "b", 20.0), detection.scores_of("B")
    assert moment.decision.trace.score == pytest.approx(watch.score[500], abs=1e-6)
    assert "B is in alarm" in moment.sentence
    assert "clears if the gap falls below" in moment.change and "MW" in moment.change
    assert explain_moment(detection, "B", 20.0, moment.flip.inputs).decision.outcome.verdict == "healthy"
    assert "near the alarm level" in explain_moment(detection, "B", 20.0, moment.flip.inputs).how_sure
    assert "would read as faulty" in explain_moment(detection, "B", 20.0, (-60, 1)).sentence
    assert explain_moment(detection, "B", 0.5).decision is None


def test_simulated_faults_are_located(models):
    for seed in range(30):
        scenario = location_scenario(seed, healthy=seed % 3 == 0, amplitude=(1, 0.25)[seed % 2])
        assert alarmed(detect(simulate(scenario), models.baseline, models.locator)) == set(scenario.faulty)


@pytest.fixture(scope="module")
def paper():
    return demo.paper_demo()


def test_the_papers_detector_on_other_runs(models, paper):
    cases = paper_cases("G1", "noise", run_seeds(1, "held out"), 60, 6 * HELD_OUT_CASES)
    assert (paper.judge.classify(cases.inputs) == cases.targets).mean() >= 0.99
    assert not has_dip(paper.base.beliefs).any()
    detection = detect(simulate(Scenario(load_changes=False)), models.baseline, paper)
    assert alarmed(detection) == {"G1"}
    assert "Not checked: G2" in detection.outcome.reasons[0]


def test_several_of_the_papers_alarms_need_review(paper):
    run = simulate(Scenario("abrupt", ("G1",), load_changes=False))
    detection = detect_as_paper(replace(run, generators=run.generators[:2]), [paper, demo.paper_detector("G2")])
    assert alarmed(detection) == {"G1", "G2"}
    assert "some of these may be healthy" in detection.outcome.reasons[0]


def test_another_simulators_runs(shared, models):
    folder = shared / "generator-runs"
    baseline = calibrate([read_run(path) for path in sorted((folder / "healthy").iterdir())])
    for file, truth in pd.read_csv(folder / "truth.csv").groupby("file"):
        detection = detect(read_run(folder / file), baseline, models.locator)
        assert (alarmed(detection), detection.outcome.reasons) == (set(truth.faulty_generator.dropna()), ())
    with pytest.raises(GridwhyError, match="another grid"):
        detect(detection.run, models.baseline, models.locator)


@pytest.mark.parametrize(("threshold", "status"), [(0.35, "review"), (0.6, "accepted")])
def test_unassigned_belief_needs_review_where_it_could_raise_an_alarm(baseline, threshold, status):
    table = locator_table()
    base = replace(table.base, beliefs=0.55 * table.base.beliefs)  # a healthy score of 0 to about 0.45
    detection = detect(plant(10), baseline, replace(table, base=base, expert=base, threshold=threshold))
    assert (detection.alarms, detection.outcome.status) == ((), status)
