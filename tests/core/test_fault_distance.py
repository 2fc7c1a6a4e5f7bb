from dataclasses import replace

import numpy as np
import pytest

from gridwhy.analysis import analyse
from gridwhy.analysis.distance import Location, impedance_locus
from gridwhy.analysis.distance_loops import Loop
from gridwhy.analysis.events import signature
from gridwhy.analysis.register import Register
from gridwhy.analysis.simulation import FarEnd, Feeder, Network, Protection, Recorder, ShortCircuit, record, simulate
from gridwhy.analysis.simulation.network import CABLE, FAULT_TYPES, TRANSMISSION
from gridwhy.analysis.two_ended import locate_from_both_ends
from random_networks import awkward, transmission

RADIAL = Network("S", 20, "solid", (Feeder("F1", 12, load_mva=4), Feeder("F2", 6, CABLE)))
LONG = Network("S", 400, "solid", (Feeder("F1", 300, TRANSMISSION, 0, far_end=FarEnd("T", "F1", 3 + 30j, 5 + 40j)),))
EXACT = Recorder("F1", gain_error=0, angle_error=0)


def fault(kind="AG", km=7.0, ohm=1.0, **others):
    return ShortCircuit(kind, "F1", km, ohm, **{"protection": Protection(0.01, 0.04, 0.04)} | others)


def analysed(network, incident, recorder=EXACT, **line):
    lines = tuple(replace(each, **line) for each in network.lines())
    return analyse(record(simulate(network, incident, 0.3), recorder, "r"), Register(lines))


def test_takagi_on_a_worked_example():
    """At 0.4 of 2 + 8j Ω, 1,000 A flows in 3 Ω, beside a load of 200 A that lags it."""
    load, z = 200 * np.exp(-0.5j), 2 + 8j
    loop = Loop(
        (0, 1, 0), (z, z, z), (0, 0.4 * z * (1000 + load) + 3000, 0), (0, 1000 + load, 0), ((0, 1, 0), (0, load, 0))
    )
    found = loop.solve(lambda _: loop.added[1])
    assert (found.place, found.ohms) == pytest.approx((0.4, 3))


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("kind", FAULT_TYPES)
def test_every_type_is_placed_in_either_rotation(kind, swapped):
    found = analysed(RADIAL, fault(kind), replace(EXACT, swapped=swapped)).location
    assert found.km == pytest.approx(7, abs=0.06) and found.range_km[0] < 7 < found.range_km[1] and not found.reason
    assert found.resistance_ohm == pytest.approx(1, rel=0.1) and len(found.methods) >= 4


def test_allowing_for_load_beats_the_textbook_through_a_high_resistance():
    found = analysed(RADIAL, fault(ohm=25)).location
    errors = {method.name: abs(method.km - 7) for method in found.methods}
    assert errors["Load-compensated"] < errors["Takagi"] / 2 < errors["Reactance"] / 2
    assert found.range_km[0] < 7 < found.range_km[1] and "wide" in found.reason


def test_a_long_lines_capacitance_is_allowed_for():
    found = analysed(LONG, fault("BC", 280, 0.2)).location
    assert found.km == pytest.approx(280, abs=2) and found.methods[0].km > 286


def test_a_fault_of_under_a_cycle_is_placed_by_its_waveform():
    found = analysed(RADIAL, fault(nature="self-clearing", protection=None)).location
    assert [method.name for method in found.methods] == ["Waveform fit"] and found.km == pytest.approx(7, abs=0.3)


@pytest.mark.parametrize("limit", [1200, 2000, 3000])
def test_a_saturating_ct_never_gives_a_narrow_wrong_range(limit):
    found = analysed(RADIAL, fault("BC", 3), replace(EXACT, ct_limit=limit)).location
    assert found.km is None or found.range_km[0] <= 3 <= found.range_km[1]
    assert "CT" in found.reason


@pytest.mark.parametrize(
    ("network", "incident", "line", "reason"),
    [
        (replace(RADIAL, earthing="isolated"), fault(protection=None), {}, "One end can't tell"),
        (replace(RADIAL, earthing="compensated"), fault(protection=None), {}, "One end can't tell"),
        (RADIAL, replace(fault(km=3), feeder="F2"), {}, "not on this line"),
        (RADIAL, fault(), {"r1_ohm": None, "x1_ohm": None}, "line's impedances"),
        (RADIAL, fault(), {"r0_ohm": None, "x0_ohm": None}, "zero-sequence"),
        (RADIAL, fault("BC"), {"r1_ohm": 0.5, "x1_ohm": 1}, "beyond the far end"),
    ],
)
def test_no_distance_comes_with_its_reason(network, incident, line, reason):
    found = analysed(network, incident, **line).location
    assert (found.km, found.range_km, found.words) == (None, None, "") and reason in found.reason


@pytest.mark.parametrize("skip", [0.075, 0.09, 0.12])
def test_a_record_that_begins_late_gives_no_wrong_range(skip):
    found = analysed(RADIAL, fault(ohm=5, protection=Protection(0.01, 0.1, 0.04)), replace(EXACT, skip=skip)).location
    assert found.range_km[0] < 7 < found.range_km[1]


def test_dead_currents_give_no_distance():
    recording = record(simulate(RADIAL, fault("ABC"), 0.3), EXACT, "r")
    recording.analog[4:] = 0
    assert analyse(recording, Register(RADIAL.lines())).location.km is None


def test_the_words_round_the_range_outward_and_need_no_length():
    assert Location("", 0.6, (0.584, 0.616), 14).words == "about 8.4 km out (8.1 to 8.7)"
    assert Location("", 0.6, (0.584, 0.616)).words == "about 60% of the way along the line (58 to 62%)"


def test_the_locus_runs_from_the_load_to_the_fault():
    found = analysed(RADIAL, fault("CG", ohm=0.01))
    locus = impedance_locus(found.fault, found.bays, found.subject, found.line)
    assert locus.loop == "C to earth" and abs(locus.ohms[0]) == pytest.approx(100, rel=0.1)
    assert locus.ohms[locus.settled][-1] == pytest.approx(locus.line * 7 / 12, rel=0.02)


def test_the_range_holds_on_random_networks_with_poor_instruments():
    held = []
    for case in map(awkward, range(60)):
        km, found = case.truth.get("distance_km"), analyse(case.recording(), case.register).location
        held += [found.range_km[0] <= km <= found.range_km[1]] if km and found.range_km else []
    assert len(held) > 15 and np.mean(held) >= 0.9


@pytest.mark.parametrize("seed", range(8))
def test_both_ends_place_a_fault_whatever_its_resistance_and_their_clocks(seed):
    case = transmission(seed)
    km, length = case.simulation.incident.km, case.simulation.network.feeders[0].length_km
    views = {"near": {}, "twin": {"per_cycle": 16}, "far": {"far_end": True, "clock": 3604.3, "skip": 0.013}}
    ends = {name: signature(analyse(case.recording(**view), case.register)) for name, view in views.items()}
    found = locate_from_both_ends(ends)
    assert found["near"].km == found["twin"].km == pytest.approx(km, abs=0.01 * length)
    assert found["far"].range_km[0] < length - km < found["far"].range_km[1]
    assert locate_from_both_ends({name: ends[name] for name in ("near", "twin")}) == {}
