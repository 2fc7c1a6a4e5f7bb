import random
import time
from dataclasses import replace
from functools import cache

import pytest

from gridwhy.analysis import analyse, simulation
from gridwhy.analysis.events import Signature, group, link, offset, signature
from gridwhy.analysis.recurrence import DAY, Level, recurrences
from gridwhy.analysis.register import Register
from gridwhy.analysis.simulation import demo_records
from random_networks import distribution, transmission


@cache
def seen(seed, make=transmission, **recorder):
    case = make(seed)
    return signature(analyse(case.recording(**recorder), case.register))


@cache
def demo():
    records, lines = demo_records()
    return {each.name: signature(analyse(each, Register(lines))) for each in records}


def later(each, seconds):
    return replace(each, started=each.started + seconds)


def events(signatures, **people):
    found = group(signatures, **people)
    return {frozenset(key for key in found if found[key] == event) for event in found.values()}


def test_a_signature_survives_json():
    assert all(Signature.from_json(each.to_json()) == each for each in demo().values())


@pytest.mark.parametrize("clock", [0, 0.4, -7, 45, 3600, -3 * 3600 + 2.5, 5.5 * 3600, 12 * 3600])
def test_a_lines_two_ends_are_joined_across_seconds_and_zones(clock):
    near, far = seen(1), seen(1, far_end=True, skip=0.03, clock=clock)
    assert group({1: near, 2: far}) == {1: 1, 2: 1} and "two ends" in link(near, far)
    assert offset(near, far) == pytest.approx(0.03, abs=1e-3) == -offset(far, near)


@pytest.mark.parametrize("clock", [120, 1000, DAY, 7 * DAY])
def test_the_same_waveforms_at_another_time_are_another_event(clock):
    assert not link(seen(1), later(seen(1, far_end=True), clock))


def test_records_with_no_date_are_never_joined():
    case = transmission(1)
    ends = {far: signature(analyse(case.recording("2000-01-01", far_end=far))) for far in (False, True)}
    assert ends[True].moment is None and len(events(ends)) == 2


def test_unrelated_faults_stay_apart_though_they_bear_one_time_stamp_and_station():
    signatures = {seed: replace(seen(seed, distribution), station="S", started=1e9) for seed in range(80)}
    assert len(events(signatures)) == 80


@pytest.mark.parametrize("clock", [0, 3600])
def test_a_transmission_fault_is_joined_to_its_dip_on_a_lower_level_only_if_the_clocks_agree(clock):
    high = replace(seen(1), sag=(0.5, 1.0, 1.0))
    low = replace(high, station="Town", device="d", volts=6350, direction="reverse", sag=(0.75, 0.75, 1.0), fault="AB")
    assert link(high, later(low, clock)) and not link(high, later(low, clock + 2))
    assert not link(high, replace(low, cleared=low.cleared + 0.1))


def test_a_fault_that_comes_back_is_a_new_event_at_both_ends():
    near, far = seen(1), later(seen(1, far_end=True), 2)
    signatures = {"a": near, "b": far, "c": later(near, 20), "d": later(far, 20)}
    assert events(signatures) == {frozenset("ab"), frozenset("cd")}


def test_the_order_of_import_makes_no_difference():
    pairs = list(demo().items())
    for seed in range(5):
        assert group(dict(random.Random(seed).sample(pairs, len(pairs)))) == group(demo())
    assert sorted(map(len, events(demo())))[-3:] == [1, 2, 2]


def test_people_join_and_split():
    signatures = {"a": seen(1), "b": seen(1, far_end=True), "c": seen(1, per_cycle=16), "d": later(seen(2), 500)}
    assert events(signatures) == {frozenset("abc"), frozenset("d")}
    assert events(signatures, joined=[("d", "a"), ("d", "gone")]) == {frozenset("abcd")}
    assert events(signatures, split=["ba", "bc"]) == {frozenset("ac"), frozenset("b"), frozenset("d")}
    assert group(signatures, joined=["ad", "db"], split=["ab"])["b"] != "a"


def test_ten_thousand_records_with_one_time_stamp_are_grouped_in_seconds():
    own = list(demo().values())
    many = {at: replace(own[at % len(own)], started=1e9, device=str(at)) for at in range(10_000)}
    start = time.process_time()
    assert len(group(many)) == 10_000 and time.process_time() - start < 6


def brief(day, **changes):
    fields = {"station": "S", "device": "d", "bay": "F1", "frequency": 50, "fault": "AG", "nature": "self-clearing"}
    return Signature(**fields | {"started": day * DAY, "onset": 0.1, "direction": "forward", "peak": 100} | changes)


def runs(*signatures):
    return recurrences(dict(enumerate(signatures)))


def test_a_run_escalates_as_it_grows_and_keeps_its_id():
    faults = [brief(0), brief(10), brief(20), brief(22), brief(23), brief(23.5, nature="cleared", fault="ABG")]
    found = [runs(*faults[:count]) for count in range(1, 7)]
    assert found[0] == [] and {each[0].id for each in found[1:]} == {0}
    assert [each[0].level for each in found[1:]] == [Level.WATCH, Level.WARNING, *[Level.URGENT] * 2, Level.FAILED]
    assert (found[2][0].trend, found[3][0].trend) == ("steady", "worsening")
    assert found[5][0].sentence == (
        "5 brief faults on phase A of F1 at S in 23 days. They are coming more often. "
        "A lasting fault followed 12 hours later."
    )


@pytest.mark.parametrize(
    "other",
    [
        {"fault": "BG"},
        {"bay": "F2"},
        {"station": "T"},
        {"direction": "reverse"},
        {"simulated": True},
        {"started": 90 * DAY},
    ],
)
def test_faults_that_differ_in_place_or_lie_months_apart_make_no_run(other):
    assert runs(brief(0), brief(1, **other)) == []


def test_a_burst_is_urgent_and_takes_in_a_fault_of_unknown_phase():
    (run,) = runs(brief(0), brief(0.001, fault=None), brief(0.004))
    assert (run.level, run.phases, run.events) == (Level.URGENT, "A", (0, 1, 2))


def test_a_fault_that_two_devices_saw_counts_once():
    signatures = {0: brief(0), 1: brief(0, device="e", bay="f 1"), 2: brief(3), 3: brief(3, device="e", bay="f 1")}
    assert [run.events for run in recurrences(signatures, {0: 0, 1: 0, 2: 2, 3: 2})] == [(0, 2)]


def test_the_demos_tree_is_one_urgent_item():
    (run,) = recurrences(demo(), group(demo()))
    assert (run.bay, run.phases, len(run.events), run.level, run.trend) == ("Forest", "A", 4, Level.URGENT, "worsening")


@pytest.mark.parametrize(("seen", "events"), [(("0123", "0123"), 4), (("012", "123"), 4), (("01", "1"), 3)])
def test_like_faults_seconds_apart_are_not_joined_crosswise(seen, events):
    network = simulation.Network("Mill", 20, "solid", (simulation.Feeder("F1", 12), simulation.Feeder("F2", 8)))
    run = simulation.simulate(network, simulation.ShortCircuit("AG", "F1", 3, protection=simulation.Protection()), 0.3)
    signatures = {}
    for bay, clock, faults in (("", 0, seen[0]), ("F1", 7, seen[1])):
        first = signature(analyse(simulation.record(run, simulation.Recorder(bay), "like", "2026-03-01")))
        for fault in faults:
            signatures[f"{fault} {bay}"] = replace(first, started=first.started + clock + (0, 8, 21, 45)[int(fault)])
    found = group(signatures)
    assert all(name[0] == event[0] for name, event in found.items())
    assert len(set(found.values())) == events
