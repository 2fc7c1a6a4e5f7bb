"""The record analysis, on records made from the textbook's sequence networks and by the simulator."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gridwhy
import random_networks
import spoiling
from gridwhy.analysis import CRITERIA, QUESTIONS, analyse
from gridwhy.analysis.register import Line, Register
from gridwhy.analysis.simulation import Feeder, Network, Protection, Recorder, ShortCircuit, Switching, record, simulate
from gridwhy.analysis.simulation.network import CABLE, FAULT_TYPES
from gridwhy.analysis.thresholds import THRESHOLDS
from gridwhy.analysis.trace import Severity
from gridwhy.errors import Code, GridwhyError
from gridwhy.files import bundles
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.records.recording import Recording
from gridwhy.rules.model import RuleModel
from textbook_faults import DEAD, HEALTHY, LOAD, OPEN, PHASES, E, faulted, made

BEFORE = (0, HEALTHY)
VOLTAGES, CURRENTS = ("Va", "Vb", "Vc"), ("Ia", "Ib", "Ic")
FEEDERS = (Feeder("F1", 8, CABLE), Feeder("F2", 12), Feeder("F3", 5, CABLE), Feeder("F4", 4, CABLE))


def said(recording, *fields):
    summary = analyse(recording).summary()
    return tuple(summary[field] for field in fields)


def tripped(kind="CG", **settings):
    return made(BEFORE, (0.1, faulted(kind)), (0.18, OPEN), **settings)


def on_network(earthing, incident, seconds=0.45, **recorder):
    return record(simulate(Network("Hill", 20, earthing, FEEDERS), incident, seconds), Recorder(**recorder), "case")


@pytest.mark.parametrize("kind", FAULT_TYPES)
@pytest.mark.parametrize("behind", [False, True])
def test_every_type_of_short_circuit_is_told_with_its_direction(kind, behind):
    state = faulted(kind, behind=behind)
    summary = analyse(made(BEFORE, (0.1, state), (0.18, HEALTHY if behind else OPEN))).summary()
    assert (summary["fault"], summary["direction"]) == (kind, "reverse" if behind else "forward")
    assert (summary["nature"], summary["reclose"], summary["status"]) == ("cleared", "none", "accepted")
    assert summary["onset_ms"] == pytest.approx(100, abs=1)
    assert summary["cleared_ms"] == pytest.approx(180, abs=2)
    assert summary["current_a"] == pytest.approx(np.abs(state[3:]).max(), rel=0.01)


def test_the_sentence_tells_the_whole_story():
    contacts = {"Start": (0, 0.106, 0.18), "TRIP": (0, 0.114, 0.2), "CB_closed": (1, 0.17, 0.48)}
    recording = made(BEFORE, (0.1, faulted("CG")), (0.172, OPEN), (0.48, HEALTHY), **contacts)
    register = Register((Line(40, 4, 16, 12, 48, file="made"),))  # twice the impedance up to the fault
    analysis = gridwhy.analyse(recording, register)
    assert analysis.location.range_km[0] < 20 < analysis.location.range_km[1]
    assert analysis.outcome.verdict == "Phase C to earth"
    assert analysis.outcome.sentence == (
        f"A short circuit from phase C to earth, ahead of the relay, {analysis.location.words}. It drew 3.1 kA. "
        "The relay tripped after 14 ms, the breaker cleared it at 72 ms, "
        "and the line was switched back in and stayed in."
    )
    kinds = list(dict.fromkeys(moment.kind for moment in analysis.moments))
    assert kinds[:4] == ["onset", "pickup", "trip", "open"]
    assert {"cleared", "reclose", "close"} == set(kinds[4:])
    assert json.loads(json.dumps(analysis.summary(), allow_nan=False))["pickup_ms"] == pytest.approx(106, abs=0.4)


@pytest.mark.parametrize(
    ("states", "reclose", "severity", "words"),
    [
        ([(0.16, HEALTHY * [0, 1, 1, 0, 1, 1]), (0.9, HEALTHY)], "successful", Severity.CLEARED, "pole A cleared"),
        ([(0.16, OPEN), (0.5, faulted("AG")), (0.56, OPEN)], "failed", Severity.FAILED_RECLOSE, "the fault came back"),
        (
            [(0.16, OPEN), (0.46, faulted("AG")), (0.52, OPEN), (0.9, HEALTHY)],
            "successful",
            Severity.CLEARED,
            "after 1 failed attempt the line was switched back in and stayed in",
        ),
        ([(0.3, OPEN)], "none", Severity.SLOW_BREAKER, "the breaker cleared it at 200 ms"),
        ([(0.2, HEALTHY)], "none", Severity.CLEARED, "cleared elsewhere after 100 ms"),
        ([], "none", Severity.STANDING, "still there when the record ends"),
    ],
)
def test_what_protection_did(states, reclose, severity, words):
    analysis = analyse(made(BEFORE, (0.1, faulted("AG")), *states, seconds=1.2, TRIP=(0, 0.12)))
    assert (analysis.reclose, analysis.severity) == (reclose, severity)
    assert words in analysis.outcome.sentence


def test_a_fault_that_evolves_keeps_its_first_type():
    fault = analyse(made(BEFORE, (0.1, faulted("AG")), (0.16, faulted("ABG")), (0.25, OPEN))).fault
    assert (fault.type, fault.evolved) == ("AG", ((pytest.approx(0.16, abs=0.002), "ABG"),))
    assert fault.cleared == pytest.approx(0.25, abs=0.002)
    assert fault.phasors.times.max() <= 0.161


def test_a_high_resistance_that_flashes_over_is_one_fault_with_the_later_current():
    analysis = analyse(made(BEFORE, (0.1, faulted("AG", 200)), (0.2, faulted("AG")), (0.28, OPEN)))
    (fault,) = analysis.faults
    assert fault.onset == pytest.approx(0.1, abs=0.001)
    assert fault.current == pytest.approx(abs(faulted("AG")[3]), rel=0.02)


def test_a_later_fault_is_found():
    states = (0.1, faulted("AG", behind=True)), (0.18, HEALTHY), (0.4, faulted("BC")), (0.48, OPEN)
    analysis = analyse(made(BEFORE, *states))
    assert [(fault.type, fault.direction) for fault in analysis.faults] == [("AG", "reverse"), ("BC", "forward")]
    assert "No fault on" not in analysis.outcome.sentence


def test_brief_faults_clear_themselves_or_recur():
    once = [(0.1, faulted("AG")), (0.11, HEALTHY)]
    assert said(made(BEFORE, *once), "fault", "direction", "nature") == ("AG", "forward", "self-clearing")
    fault = analyse(made(BEFORE, *once, (0.3, faulted("AG")), (0.31, HEALTHY))).fault
    assert (fault.nature, fault.strikes) == ("intermittent", pytest.approx((0.1, 0.3), abs=0.001))


@pytest.mark.parametrize(("before", "kind"), [(DEAD, "BG"), (DEAD, "ABC"), (OPEN, "BC")])
def test_closing_on_to_a_fault(before, kind):
    recording = made((0, before), (0.1, faulted(kind)), (0.18, before))
    assert said(recording, "fault", "direction", "status") == (kind, "forward", "accepted")


def test_a_record_that_begins_faulted_has_no_onset():
    recording = made((0, faulted("BG")), (0.1, OPEN))
    assert said(recording, "fault", "direction", "onset_ms") == ("BG", "forward", None)


def swinging(angle):
    def state(times):
        amps = E * (1 - np.exp(-1j * (0.3 + angle(np.maximum(times - 0.1, 0))))) / 60j
        return np.vstack([PHASES[:, None] * (E - 20j * amps), PHASES[:, None] * amps])

    return state


def starting(times):
    amps = 100 + 1200 * np.exp(-1.3j) * np.clip((1.4 - times) / 0.4, 0, 1)
    return np.vstack([PHASES[:, None] * (E - 6j * amps), PHASES[:, None] * amps])


@pytest.mark.parametrize(
    ("states", "cause"),
    [
        ([BEFORE], "steady"),
        ([BEFORE, (0.1, HEALTHY * [1, 1, 1, 1.6, 1.6, 1.6])], "switching"),
        ([BEFORE, (0.1, OPEN)], "switching"),
        ([BEFORE, (0.1, DEAD)], "switching"),
        ([BEFORE, (0.1, OPEN), (0.4, HEALTHY)], "switching"),
        ([(0, DEAD), (0.1, HEALTHY)], "switching"),
        ([(0, OPEN), (0.1, starting)], "motor start"),
        ([(0, swinging(lambda time: 0.9 * np.sin(6 * time)))], "swing"),
        ([(0, swinging(lambda time: 30 * time))], "swing"),
        ([BEFORE, (0.1, HEALTHY * [0, 1, 1, 1, 1, 1])], "failed VT"),
        ([BEFORE, (0.1, HEALTHY * [0, 0, 0, 1, 1, 1])], "failed VT"),
        ([BEFORE, (0.1, HEALTHY * [1, 1, 1, 5, 1, 1]), (0.1003, HEALTHY)], "bad sample"),
    ],
)
def test_what_is_no_fault_is_named(states, cause):
    assert said(made(*states, seconds=2), "fault", "nature", "status") == ("none", cause, "accepted")


@pytest.mark.parametrize(("kind", "cause"), [("inrush", "inrush"), ("capacitor", "switching")])
def test_switching_transients_are_no_fault(kind, cause):
    assert said(on_network("solid", Switching(kind, "F2", 3), bay="F2"), "fault", "nature") == ("none", cause)


def test_a_lasting_balanced_dip_is_a_sag():
    assert said(made(BEFORE, (0.1, 0.8 * HEALTHY)), "fault", "nature") == ("none", "sag")


def test_a_dip_that_no_feeder_of_a_station_feeds_is_a_sag():
    recording = on_network("resistor", Switching("sag", size=0.3))
    assert said(recording, "fault", "nature", "status") == ("none", "sag", "accepted")


def test_a_dip_seen_through_unequal_dividers_is_no_earth_fault():
    dividers = np.array([1, np.exp(0.2j), 1, 1, 1, 1])
    dip = faulted("ABC", behind=True)
    recording = made((0, dividers * HEALTHY), (0.1, dividers * dip), (0.18, dividers * HEALTHY))
    assert said(recording, "fault", "direction") == ("ABC", "reverse")


@pytest.mark.parametrize(
    ("jump", "fault", "status"), [(0, "none", "accepted"), (-2, "none", "review"), (-8, "ABC", "accepted")]
)
def test_from_one_bay_a_dip_from_the_supply_is_told_by_its_angle(jump, fault, status):
    recording = made(BEFORE, (0.1, 0.7 * np.exp(1j * np.radians(jump)) * HEALTHY), (0.18, HEALTHY))
    assert said(recording, "fault", "status") == (fault, status)


REVERSED = np.array([1, 1, 1, -1, -1, -1])
AT_11_KV = np.array([0.1, 0.1, 0.1, 1, 1, 1])


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        (made((0, faulted("ABC")), roles=CURRENTS), "may be a three-phase fault's"),
        (made((0, faulted("ABC")), (0.1, OPEN), roles=CURRENTS), "may be a three-phase fault's"),
        (made((0, HEALTHY * REVERSED), (0.1, faulted("BC") * REVERSED)), "feeds it to the record's end"),
        (made(BEFORE, (0.1, 0.96 * HEALTHY), (0.18, HEALTHY), noise=0.02), "dips by 4%"),
        (made(BEFORE, (0.1, 1.12 * OPEN)), "load that was thrown off"),
        (made((0, faulted("ABC"))), "as a three-phase fault's does"),
        (made(BEFORE, (0.15, OPEN), TRIP=(0, 0.1)), "TRIP shows a trip at 100 ms"),
        (made((0, faulted("AG", 120, behind=True)), (0.1, HEALTHY)), "may begin in a fault"),
        (made((0, HEALTHY * [0.96, 0.96, 0.96, 3, 3, 3]), (0.1, OPEN)), "may begin in a fault"),
        (made(BEFORE, (0.021, faulted("AG", 100)), (0.027, HEALTHY)), "first cycle and a half"),
        (made(BEFORE, (0.1, DEAD), (0.4, HEALTHY), roles=VOLTAGES), "whether it was a fault"),
        (made(BEFORE, (0.1, 0.96 * HEALTHY), (0.18, HEALTHY), roles=CURRENTS), "whether it was a fault"),
        (made(BEFORE, (0.1, faulted("AG", behind=True)), (0.18, HEALTHY), TRIP=(0, 0.12)), "yet this bay trips"),
        (made((0, HEALTHY * REVERSED), (0.1, faulted("BC") * REVERSED), (0.18, DEAD)), "CTs' polarity"),
        (made((0, HEALTHY * REVERSED * AT_11_KV), (0.1, faulted("AG") * REVERSED * AT_11_KV)), "CTs are reversed"),
    ],
)
def test_what_the_record_cannot_settle_is_given_its_reason(recording, reason):
    assert reason in " ".join(analyse(recording).outcome.reasons)


def test_noise_alone_is_no_dip_and_currents_alone_can_show_more_load():
    for seed in range(10):
        assert said(spoiling.with_noise(made(BEFORE), 0.02, seed), "nature", "status") == ("steady", "accepted")
    assert said(made(BEFORE, (0.1, 1.6 * HEALTHY), roles=CURRENTS), "nature", "status") == ("switching", "accepted")


def test_a_step_in_all_three_voltages_is_no_failed_vt():
    assert said(made(BEFORE, (0.1, HEALTHY * [0.88, 0.88, 0.88, 1, 1, 1])), "nature") != ("failed VT",)


def test_the_lines_impedance_shows_reversed_cts_in_a_fault_that_others_clear():
    def reasons(recording, size):
        return " ".join(
            analyse(recording, Register((Line(40, *(size * np.array([2, 8, 6, 24])), file="made"),))).outcome.reasons
        )

    beyond = made(BEFORE, (0.1, faulted("BC")), (0.18, HEALTHY))
    fed_from_afar = made(BEFORE, (0.1, faulted("BC") * REVERSED + 2 * HEALTHY * [0, 0, 0, 1, 1, 1]), (0.18, HEALTHY))
    assert reasons(beyond, 0.8) == reasons(fed_from_afar, 0.7) == ""
    assert "more than this line could bring" in reasons(spoiling.reversed_cts(beyond), 2)
    assert "its breaker stays closed" in reasons(spoiling.reversed_cts(fed_from_afar), 2)


def shifted(size):
    """Phase A to earth where the neutral is not solidly earthed."""
    return HEALTHY + size * np.array([-E, -E, -E, 30j, 0, 0])


@pytest.mark.parametrize("cycles", [2.5, 4])
def test_a_fault_that_opens_with_a_strike_is_timed_to_its_end(cycles):
    recording = made(BEFORE, (0.1, shifted(0.4)), (0.1 + cycles / 50, HEALTHY))
    since = recording.times - 0.1
    recording.analog[3] += 900 * (since >= 0) * np.exp(-since.clip(0) / 0.001)
    assert said(recording, "fault", "cleared_ms") == ("AG", pytest.approx(100 + 20 * cycles, abs=5))


def test_a_standing_u0_is_not_taken_for_earth_in_a_record_that_begins_faulted():
    standing = 0.06 * E * np.array([1, 1, 1, 0, 0, 0])
    recording = made((0, faulted("AB") + standing), (0.1, OPEN + standing))
    assert said(recording, "fault", "status") != ("ABG", "accepted")


def test_a_strike_on_a_neutral_that_rings_from_the_start_needs_review():
    def ringing(times):
        u0 = 0.13 * E * np.exp(-2j * np.pi * 8 * times)
        return HEALTHY[:, None] + np.outer([1, 1, 1, 0, 0, 0], u0)

    recording = made((0, ringing), (0.1, shifted(0.35)))
    assert "unsteady from the record's start" in " ".join(analyse(recording).outcome.reasons)


def test_a_reversed_residual_that_its_phases_cannot_check_is_not_taken_for_a_fault_on_the_bus():
    case = random_networks.awkward(7002)
    assert case.recorder.reversed_residual == case.truth["feeder"]
    assert "If channel F1 IN is reversed" in " ".join(analyse(case.recording()).outcome.reasons)


def test_voltages_between_phases_alone_do_not_show_earth():
    recording = made(BEFORE, (0.1, faulted("BG")), (0.18, HEALTHY), roles=VOLTAGES)
    between = dict(zip(("Vab", "Vbc", "Vca"), recording.analog - recording.analog[[1, 2, 0]], strict=True))
    (reason,) = analyse(Recording.of("made", between, rate=3200)).outcome.reasons
    assert "No channel can show earth" in reason


@pytest.mark.parametrize(
    ("unit", "volts", "primary"),
    [("pu", 1, False), ("A sec", 1, False), ("", 1e-3, False), ("A", 1, True), ("", 0.002, True)],
)
def test_only_primary_currents_are_given_in_amperes(unit, volts, primary):
    recording = tripped()
    recording.analog[:3] *= volts
    channels = [Channel(each.name, unit if each.name[0] == "I" else "V") for each in recording.channels]
    sentence = analyse(replace(recording, channels=tuple(channels))).outcome.sentence
    assert ("3.1 kA" if primary else "in the record's own units") in sentence


def test_an_interruption_is_not_told_as_switching_on():
    (sentence,) = said(made(BEFORE, (0.1, OPEN), (0.4, 1.02 * HEALTHY)), "sentence")
    assert "is interrupted, and comes back at 400 ms" in sentence


def test_a_dead_ct_with_no_residual_channel_may_hide_the_fault():
    recording = made(BEFORE, (0.1, faulted("BG")), (0.18, HEALTHY))
    recording.analog[4] = 0
    assert "current to earth can't be checked" in " ".join(analyse(recording).outcome.reasons)


@pytest.mark.parametrize("kind", ["BG", "CA", "ABC"])
@pytest.mark.parametrize("onset", [0, 0.01, 0.022, 0.024, 0.03])
@pytest.mark.parametrize("behind", [False, True])
def test_a_fault_near_the_start_is_never_confidently_misread(kind, onset, behind):
    recording = made(BEFORE, (onset, faulted(kind, 8, behind)), (0.1, HEALTHY if behind else OPEN))
    *answer, status = said(recording, "fault", "direction", "status")
    assert status == "review" or answer == [kind, "reverse" if behind else "forward"]


@pytest.mark.parametrize(
    ("states", "reclose"),
    [
        ([(0, faulted("ABC")), (0.08, OPEN), (0.3, faulted("ABC"))], "failed"),
        ([(0, faulted("ABC", 0.1) * [1, 1, 1, 2, 2, 2]), (0.08, OPEN), (0.3, HEALTHY)], "successful"),
        ([BEFORE, (0.1, faulted("ABC")), (0.18, OPEN), (0.4, faulted("AG", 50))], "failed"),
        ([BEFORE, (0.1, faulted("ABC")), (0.18, OPEN), (0.4, HEALTHY * [1, 1, 1, 3, 3, 3])], "successful"),
    ],
)
def test_a_reclose_is_told_with_no_load_known_or_a_weaker_fault(states, reclose):
    assert said(made(*states), "reclose") == (reclose,)


def test_a_fault_ahead_that_strikes_during_one_behind_is_told():
    behind = faulted("AG", behind=True)
    analysis = analyse(made(BEFORE, (0.1, behind), (0.16, behind + faulted("BG") - HEALTHY), (0.26, OPEN)))
    assert [(fault.type, fault.direction) for fault in analysis.faults] == [("AG", "reverse"), ("BG", "forward")]
    assert "No fault on" not in analysis.outcome.sentence


def test_noise_in_u0_is_not_taken_for_earth():
    for seed in range(12):
        recording = made(BEFORE, (0.1, faulted("AB", 25)), (0.18, OPEN), rate=800, seconds=0.3)
        recording.analog[:3] += 0.02 * E * np.random.default_rng(seed).normal(size=(3, recording.times.size))
        assert said(recording, "fault", "status") != ("ABG", "accepted")


def test_a_surge_before_a_fault_is_not_taken_for_it():
    recording = made(BEFORE, (0.3, faulted("BC")), (0.38, OPEN), rate=12800)
    since = np.maximum(recording.times - 0.1, 0)
    recording.analog[[0, 3]] += np.outer([-0.2 * E, 1500], np.sin(2 * np.pi * 900 * since) * np.exp(-since / 0.003))
    assert said(recording, "fault", "onset_ms") == ("BC", pytest.approx(300, abs=1))


def through_a_transformer(state):
    return (state - state[[1, 2, 0, 4, 5, 3]]) / np.sqrt(3)


@pytest.mark.parametrize(
    "recording",
    [
        made(BEFORE, (0.1, HEALTHY * [0, 1, 1, 0, 1, 1])),  # an open pole, or a dead short on the bus
        made(BEFORE, (0.1, HEALTHY * [1, 1, 1, 1, 0, 1])),  # a broken conductor, or a lost CT
        made(BEFORE, (0.1, DEAD), (0.4, HEALTHY)),
        made(BEFORE, (0.1, faulted("AG", 600))),  # or a single-phase load
        made(BEFORE, (0.1, faulted("AG")), seconds=0.115),
        made((0, through_a_transformer(HEALTHY)), (0.1, through_a_transformer(faulted("BC", behind=True)))),
        tripped("BC", roles=CURRENTS),  # in an unearthed network, earth would not show
    ],
)
def test_what_could_be_two_things_goes_to_review(recording):
    assert analyse(recording).outcome.status == "review"


def test_voltages_or_currents_alone_say_what_they_cannot_tell():
    volts, amps = (analyse(tripped("CG", roles=roles)) for roles in (VOLTAGES, CURRENTS))
    for analysis in (volts, amps):
        assert (analysis.fault.type, analysis.fault.direction, analysis.outcome.status) == ("CG", None, "accepted")
    assert (volts.fault.current, volts.reclose) == (None, None)
    assert "no currents" in volts.limits[0]
    assert "no voltages" in amps.limits[0]


@pytest.mark.parametrize("settings", [{"rate": 200}, {"rate": 1000, "frequency": 60}, {"running": 48.7}, {"noise": 0}])
def test_slow_sampling_and_a_wrong_frequency_do_no_harm(settings):
    kind, direction, current = said(tripped("CAG", **settings), "fault", "direction", "current_a")
    assert (kind, direction) == ("CAG", "forward")
    assert current == pytest.approx(np.abs(faulted("CAG")[3:]).max(), rel=0.02)


def test_records_that_cannot_be_analysed_say_why():
    with pytest.raises(GridwhyError, match="one phase alone") as raised:
        analyse(tripped(roles=("Ia",)))
    assert raised.value.code == Code.CHANNELS
    with pytest.raises(GridwhyError, match="Export the whole event"):
        analyse(made(BEFORE, seconds=0.022))


@pytest.mark.parametrize("earthing", ["isolated", "compensated"])
@pytest.mark.parametrize("ohm", [2, 1500])
@pytest.mark.parametrize("place", ["F2", "F3", "bus"])
def test_a_standing_earth_fault_is_put_on_its_feeder(earthing, ohm, place):
    analysis = analyse(on_network(earthing, ShortCircuit("BG", place, 3 * (place != "bus"), ohm)))
    fault = analysis.fault
    assert (fault.type, fault.bay, fault.nature, fault.short_circuit) == ("BG", place, "standing", False)
    assert (analysis.outcome.status, analysis.severity) == ("accepted", Severity.STANDING)
    assert analysis.earthing in (earthing, None)
    assert all(name.startswith(place) for name in analysis.faulted_channels)


@pytest.mark.parametrize("earthing", ["solid", "resistor", "isolated"])
def test_the_earthing_is_told_unless_the_register_states_it(earthing):
    recording = on_network(earthing, ShortCircuit("AG", "F2", 3, 2), bay="F2")
    assert analyse(recording).earthing == earthing
    assert analyse(recording, Register((Line(earthing="compensated", station="Hill"),))).earthing == "compensated"


@pytest.mark.parametrize("earthing", ["isolated", "compensated"])
@pytest.mark.parametrize("nature", ["self-clearing", "intermittent"])
@pytest.mark.parametrize(("bay", "direction"), [("F2", "forward"), ("F1", "reverse")])
def test_an_arc_that_goes_out_is_told_from_the_ringing_that_it_leaves(earthing, nature, bay, direction):
    recording = on_network(earthing, ShortCircuit("AG", "F2", 3, 8, nature=nature), 0.6, bay=bay)
    assert said(recording, "fault", "direction", "nature") == ("AG", direction, nature)


@pytest.mark.parametrize("earthing", ["solid", "resistor", "isolated", "compensated"])
@pytest.mark.parametrize("bay", ["", "F1"])
def test_two_phases_to_earth_are_not_taken_for_one(earthing, bay):
    recording = on_network(earthing, ShortCircuit("BCG", "F2", 10, 0.3, protection=Protection()), bay=bay)
    assert said(recording, "fault", "status") == ("BCG", "accepted")


def test_a_feeder_that_was_not_recognised_is_not_taken_for_the_bus():
    recording = on_network("isolated", ShortCircuit("BG", "F2", 3, 50))
    channels = [
        Channel(f"Differential {row}", channel.unit) if channel.name.startswith("F2") else channel
        for row, channel in enumerate(recording.channels)
    ]
    analysis = analyse(replace(recording, channels=tuple(channels), roles={}))
    assert analysis.fault.bay == "bus"
    assert "no bay took" in analysis.outcome.reasons[0]


def test_an_earth_fault_that_creeps_in_is_found():
    def creeping(times):
        shift = -0.13 * E * np.clip((times - 0.1) / 0.2, 0, 1)
        return HEALTHY[:, None] + np.outer([1, 1, 1, 0, 0, 0], shift)

    assert said(made((0, creeping), noise=0.004), "fault", "nature") == ("AG", "standing")


def test_the_feeder_is_told_from_an_incomer_that_carries_the_same_current():
    feeder = made(BEFORE, (0.1, faulted("BG")), (0.18, OPEN))
    others = made((0, 3 * np.concatenate([E * PHASES, LOAD * PHASES])))
    names = [("Bus", "V"), ("Incomer", "A"), ("Mill", "A")]
    channels = [
        Channel(f"{bay} {'U' if unit == 'V' else 'I'}{phase}", unit, phase, bay)
        for bay, unit in names
        for phase in "ABC"
    ]
    analog = np.vstack([feeder.analog[:3], feeder.analog[3:] + others.analog[3:], feeder.analog[3:]])
    station = Waveforms(name="station", times=feeder.times, channels=tuple(channels), analog=analog, frequency=50)
    assert said(Recording.recognised(station), "fault", "feeder") == ("BG", "Mill")


def test_random_networks_are_never_confidently_wrong():
    confident = 0
    for case in [
        *map(random_networks.distribution, range(300, 330)),
        *map(random_networks.transmission, range(300, 306)),
    ]:
        summary, truth = analyse(case.recording()).summary(), case.truth
        if summary["status"] == "accepted":
            confident += 1
            assert all(summary[key] == truth[key] for key in ("fault", "feeder", "direction") if truth.get(key)), (
                case.seed
            )
    assert confident >= 31


def test_every_criterion_is_a_rule_model_that_can_be_stored():
    assert len({criterion.title for criterion in CRITERIA.values()}) == len(CRITERIA)
    for criterion in CRITERIA.values():
        assert criterion.question in QUESTIONS
        assert len(criterion.reason) > 40
        criterion.check(criterion.model)
    model = CRITERIA["overcurrent"].model
    again = bundles.unpack(bundles.pack("rules", model), "rules", RuleModel)
    assert np.array_equal(again.base.beliefs, model.base.beliefs)


def test_each_reading_is_what_its_rules_explain():
    for answer in analyse(tripped()).answers.values():
        for reading in answer.readings:
            assert bool(reading.silence) != bool(reading.values)
            if reading.values and np.isfinite(reading.values).all():
                assert reading.model.base.explain(reading.values).beliefs == pytest.approx(reading.beliefs, abs=1e-9)


def test_a_headline_offers_a_doubtful_type_only_as_a_possibility():
    sure = analyse(tripped()).outcome
    assert sure.headline == sure.as_it_stands(reviewed=True) == "Short circuit from phase C to earth"
    distrusted = analyse(tripped())
    sources = distrusted.answers["phases"].fusion.sources
    doubtful, guessed = (distrusted.with_reliabilities("phases", dict.fromkeys(sources, r)).outcome for r in (0.4, 0.2))
    assert doubtful.headline == "A fault, possibly phase C to earth"
    assert guessed.headline == "A fault, type uncertain"
    assert doubtful.sentence.startswith("It looks most like")
    assert doubtful.as_it_stands(reviewed=True) == "Phase C to earth"


def test_edited_rules_decide_and_conflict_means_review():
    model = CRITERIA["first-half-cycle"].model
    turned = replace(model, base=replace(model.base, beliefs=model.base.beliefs[:, ::-1]))
    analysis = analyse(tripped(), criteria={"first-half-cycle": turned})
    (reason,) = analysis.outcome.reasons
    assert "disagree on which way" in reason
    assert "1 for “behind the relay”" in reason
    assert analysis.outcome.headline.startswith(
        "A short circuit from phase C to earth, p"
    )  # only the place is in doubt
    assert analysis.with_reliabilities("direction", {"First transient": 0}).outcome.status == "accepted"
    with pytest.raises(GridwhyError, match="don't fit the criterion"):
        analyse(tripped(), criteria={"overcurrent": model})
    with pytest.raises(GridwhyError, match="no criterion 'other'"):
        analyse(tripped(), criteria={"other": model})


def test_with_no_witness_trusted_the_record_cannot_tell():
    analysis = analyse(tripped())
    unheard = analysis.with_reliabilities("direction", dict.fromkeys(analysis.answers["direction"].witnesses, 0))
    assert (unheard.fault.type, unheard.fault.direction, unheard.outcome.status) == ("CG", None, "review")
    assert analysis.with_reliabilities("direction", {}).outcome == analysis.outcome
    with pytest.raises(GridwhyError, match="no witness or source"):
        analysis.with_reliabilities("direction", {"Hearsay": 0})


def test_the_manual_lists_every_criterion_and_threshold():
    manual = (Path(__file__).parents[2] / "docs" / "criteria.md").read_text(encoding="utf-8")
    assert [name for name in CRITERIA if f"| `{name}` |" not in manual] == []
    assert [each.name for each in THRESHOLDS if f"| {each.name} | {each.value:g} {each.unit} |" not in manual] == []
