"""A record's bays, their contacts and the wiring checks, on waves built from phasors."""

import json
from dataclasses import replace

import numpy as np
import pytest

from gridwhy.analysis import simulation
from gridwhy.analysis.simulation.demo import RIVERSIDE
from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.files.waveforms import Channel, Waveforms
from gridwhy.records.bays import read_bays
from gridwhy.records.channels import CURRENTS, VOLTAGES, recognise
from gridwhy.records.contacts import meaning
from gridwhy.records.corrections import correction
from gridwhy.records.recording import Recording
from gridwhy.records.signals import signals
from gridwhy.records.viewing import by_number, by_role, changing_status

ABC = np.exp(-2j * np.pi / 3 * np.arange(3))
TIMES = np.arange(960) / 3200
LOAD, SUPPLY = 100 * ABC * np.exp(-0.4j), 6000 * ABC


def waves(before, during=None, times=TIMES, onset=0.105):
    """From RMS phasors."""
    phasors = np.where(times >= onset, np.c_[before if during is None else during], np.c_[before])
    return np.sqrt(2) * (phasors * np.exp(100j * np.pi * times)).real


def earth_fault(times=TIMES):
    """Phase B to earth on an earthed network, by channel name."""
    currents = waves(LOAD, LOAD + np.array([0, 2000 * ABC[1] * np.exp(-1.2j), 0]), times)
    voltages = waves(SUPPLY, SUPPLY * [1, 0.4, 1], times)
    named = dict(zip((*CURRENTS, *VOLTAGES), (*currents, *voltages), strict=True))
    return named | {"IN": currents.sum(axis=0), "3U0": voltages.sum(axis=0)}


def record(channels, times=TIMES, status=None, noise=0.02, **more):
    described = tuple(Channel(name, "V" if "V" in name or "U" in name else "A") for name in channels)
    analog = np.array(list(channels.values()))
    analog = analog + np.random.default_rng(0).normal(0, noise, analog.shape)
    if status:
        more |= {"status_names": tuple(status), "status": np.array(list(status.values()), np.uint8)}
    return Recording.recognised(
        Waveforms(name="a", times=times, channels=described, analog=analog, frequency=50, **more)
    )


def prefixed(prefix, three):
    return {f"{prefix}{phase}": wave for phase, wave in zip("abc", three, strict=True)}


def assert_true_to(bay, truth, within=0.3):
    np.testing.assert_allclose(bay.currents, [truth["I" + phase.lower()] for phase in bay.phases], atol=within)
    np.testing.assert_allclose(bay.voltages, [truth["V" + phase.lower()] for phase in bay.phases], atol=10 * within)
    np.testing.assert_allclose(bay.residual, truth["IN"], atol=3 * within)
    np.testing.assert_allclose(bay.u0, truth["3U0"] / 3, atol=10 * within)


@pytest.mark.parametrize(
    ("names", "unit", "bay"),
    [
        ("BUSA  -LODA;BUSB  -LODB;BUSC  -LODC", "A", "BUS -LOD"),
        ("MPI3p1:I A;MPI3p1:I B;MPI3p1:I C;MPI3p1:IN", "A", "MPI3p1"),
        ("iL1;iL2;iL3;iE", "A", ""),
        ("LINE_2_IL1;LINE_2_IL2;LINE_2_IL3;LINE_2_IN", "A", "LINE_2"),
        ("IL1B;IL2B;IL3B;IoB", "A", None),
        ("IAW1;IBW1;ICW1", "A", "W1"),
        ("Feeder 4 Phase A Current;Feeder 4 Phase B Current;Feeder 4 Phase C Current", "", "Feeder 4"),
        ("Abgang 7 Strom L1;Abgang 7 Strom L2;Abgang 7 Strom L3;Abgang 7 Erdstrom", "A", "Abgang 7"),
        ("Corriente fase R;Corriente fase S;Corriente fase T;Corriente neutro", "A", ""),
        ("Corrente Fase A LT1;Corrente Fase B LT1;Corrente Fase V LT1", "kA", "LT1"),
        ("Courant phase 1;Courant phase 2;Courant phase 3;Courant résiduel", "A", ""),
        ("Ф-12 Ток ф.А;Ф-12 Ток ф.В;Ф-12 Ток ф.С", "А", "Ф-12"),
        ("1-东线A相电流;2-东线B相电流;3-东线C相电流;4-东线零序电流", "A", "东线"),
        ("R相電流;S相電流;T相電流;零相電流", "A", ""),
        ("IU;IV;IW", "A", ""),
        ("TCTR.A.phsA;TCTR.A.phsB;TCTR.A.phsC;TCTR.A.neut", "A", "TCTR.A"),
        ("Farms IA;Farms IB;Farms IC;Farms Ir", "A", "Farms"),
        ("In feed IA;In feed IB;In feed IC", "A", "In feed"),
        ("IR;IW;IB", "A", ""),
        ("I Red;I Yellow;I Blue", "A", ""),
        ("I0;I4;I8", "A", ""),
        ("保护电流A相;保护电流B相;保护电流C相", "A", None),
        ("I_A;I_B;I_C;I_N", "kA", ""),
    ],
)
def test_currents_are_recognised_and_their_bay_named(names, unit, bay):
    (found,) = recognise(tuple(Channel(name, unit) for name in names.split(";"))).bays
    assert found.roles == dict(zip((*CURRENTS, "I0"), range(names.count(";") + 1), strict=False))
    assert bay in (None, found.name)


def test_worded_voltages_between_phases_are_not_phase_voltages():
    names = ("Voltage A-B", "Voltage B-C", "Voltage C-A")
    assert recognise(tuple(Channel(name, "kV") for name in names)).roles == {"Vab": 0, "Vbc": 1, "Vca": 2}


def test_contact_inputs_and_computed_values_get_no_role():
    names = ("IN101", "IN102", "IN103", "VDC1", "V1MEM", "V Checksync", "CH1", "CH2", "CH3")
    assert not recognise(tuple(Channel(name, "V") for name in names)).bays


def test_megavolts_are_not_millivolts():
    found = record(earth_fault())
    for unit, size in (("MV", 1e6), ("mV", 1e-3)):
        channels = tuple(replace(c, unit=unit) if c.unit == "V" else c for c in found.channels)
        assert signals(replace(found, channels=channels)).values["Va"].max() == pytest.approx(8485 * size, rel=0.01)


def test_a_magnitude_gets_no_role():
    truth = earth_fault()
    found = record(truth | {"3U0": np.where(TIMES > 0.12, 3600.0, 20.0)})
    assert "U0" not in found.roles
    assert_true_to(read_bays(found).bays[0], truth)


def test_unnamed_phases_are_told_by_their_waveforms_and_doubted():
    truth = earth_fault()
    found = record({f"CH{n}" + " V" * (n > 3): wave for n, wave in enumerate(list(truth.values())[:6], 1)})
    bays = read_bays(found)
    assert_true_to(bays.bays[0], truth)
    assert "taken as A, B and C" in bays.doubts_for(bays.bays[0])[0]


def station():
    healthy = waves(SUPPLY)
    channels = prefixed("Spare I", 0 * healthy) | prefixed("Bus 1 V", healthy) | prefixed("North I", waves(LOAD))
    truth = earth_fault()
    channels |= prefixed("South V", [truth[role] for role in VOLTAGES]) | prefixed(
        "South I", [truth[role] for role in CURRENTS]
    )
    status = {"North CB closed": TIMES >= 0, "South trip": TIMES > 0.13, "South CB closed": TIMES < 0.2}
    return record(channels | prefixed("Remote I", waves(-LOAD)), status=status)


def test_each_bay_has_its_own_voltages_and_contacts():
    found = read_bays(station())
    north, south = found.bays
    assert (north.name, south.name) == ("North", "South")
    assert (found.spare, [bay.name for bay in found.far_end]) == (("Spare",), ["Remote"])
    assert south.channels == ("South Ia", "South Ib", "South Ic")
    assert_true_to(south, earth_fault())
    assert [(c.kind, c.rises, c.falls) for c in north.contacts] == [("closed", (), ())]
    assert [(c.kind, c.rises, c.falls) for c in south.contacts] == [("trip", (TIMES[417],), ()), ("closed", (), (0.2,))]
    assert station().roles["Ia"] == 6  # not the spare's


def test_a_mapped_bay_leaves_the_others_to_be_read():
    mapped = station().with_roles({"Ia": 6, "Ib": 7, "Ic": 8})
    assert [(bay.name, bay.voltages is None) for bay in read_bays(mapped).bays] == [("North", True), ("South", False)]


def test_feeders_with_only_a_residual_ct_are_bays():
    truth = earth_fault()
    found = read_bays(record({"3U0": truth["3U0"], "F1 3I0": truth["IN"], "F2 3I0": -0.1 * truth["IN"]}))
    assert [(bay.name, bay.currents, bay.voltages) for bay in found.bays] == [("F1", None, None), ("F2", None, None)]
    np.testing.assert_allclose(found.bays[1].u0, truth["3U0"] / 3, atol=0.1)


@pytest.mark.parametrize("second", ["Vbc", "Ucb", "U32"])
def test_two_cts_and_voltages_between_phases_give_all_three(second):
    truth = earth_fault()
    between = {"Vab": truth["Va"] - truth["Vb"], second: (truth["Vb"] - truth["Vc"]) * (-1 if second == "Ucb" else 1)}
    (bay,) = read_bays(record({name: truth[name] for name in ("Ia", "Ic", "IN", "3U0")} | between)).bays
    assert_true_to(bay, truth)
    assert (bay.between_phases, bay.formed) == (True, ("Ib", *VOLTAGES))


def test_every_fast_stretch_is_kept_at_one_rate():
    times = np.concatenate(
        [np.arange(400) / 2000, 0.2 + np.arange(100) / 500, 0.4 + np.arange(12) / 20, 1 + TIMES[::4]]
    )
    found = read_bays(record(earth_fault(times), times))
    assert (found.rate, len(found.stretches)) == (pytest.approx(2000), 2)
    assert_true_to(found.bays[0], earth_fault(found.times))
    rms = by_role(found.recording, "primary").as_rms().traces[4].read(slice(0, times.size))
    assert np.isnan(rms[(times > 0.41) & (times < 1.02)]).all()
    assert np.nanmax(rms) == pytest.approx(6000, rel=0.01)


@pytest.mark.parametrize("filtered", [True, False])
def test_a_filtered_sel_export_is_read_at_its_true_size(filtered):
    times = np.arange(-16, 320) / 800
    cosine = np.cos(2 * np.pi * np.arange(16) / 16) / 8 / np.sqrt(2)
    named = {
        name: (np.convolve(wave, cosine)[:336] if filtered else wave)[16:] for name, wave in earth_fault(times).items()
    }
    found = record(named, times[16:], station="FID=SEL-351-R100")
    bays, size = read_bays(found), abs(LOAD[1] + 2000 * ABC[1] * np.exp(-1.2j))
    assert (bays.filtered, bays.lag) == (filtered, 0.01 * filtered)
    assert bays.bays[0].currents[1, -16:].std() == pytest.approx(size, rel=0.002)
    for display in (by_role(found, "primary"), by_number(found, "primary", range(3))):
        assert display.cycle(300).rms[1] == pytest.approx(size, rel=0.002)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (
            "pickup",
            "Start;51P;50G1;PHASE IOC1 PKP;PHLPTOC1.Str.general;Relay PICKUP;Anregung;Partida 51;Пуск МТЗ;保护启动",
        ),
        (
            "trip",
            "TRIP;Springfield Trip;3PT;PTRC1.Tr;"
            "Gen. AUS;Disparo general;Déclenchement;Отключение;保护跳闸;51G1T;CB trip",
        ),
        ("closed", "52A;CB closed;CB Aux 52-A;DJ fechado;Interruptor cerrado;LS Ein;РПВ;断路器合位;Disjoncteur fermé"),
        ("open", "52B;CB open;BREAKER 1 OPEN;LS Aus;РПО;断路器跳位;3PO;Disjuntor aberto"),
        ("reclose", "AR CLOSE BKR1;Auto Reclose;79 Close;CLOSE;Religamento;重合闸动作;АПВ"),
        (
            None,
            "CB ready;Trip circuit supervision;AR blocked;CB fail;Motor start;IN101;50L;OSC TRIG On;Trip LED;AR RIP",
        ),
    ],
)
def test_status_names(kind, names):
    assert {name: (found := meaning(name)) and found.kind for name in names.split(";")} == dict.fromkeys(
        names.split(";"), kind
    )


def test_poles():
    names = "TRIP PHASE B;TPB1;Relay TRIP L2;B相跳闸;52BCL1;52AB1;QA1 S Closed;Disparo fase S;PTRC1.Tr.phsB"
    assert {meaning(name).pole for name in names.split(";")} == {"B"}
    assert {meaning(name).pole for name in ("52A", "52B", "Trip L123", "Trip 3 pole")} == {""}


def test_a_breaker_contact_that_does_not_say_which_way_is_told_by_the_load():
    found = read_bays(record(earth_fault(), status={"DJ704": TIMES < 0.2, "CB 2 pos": TIMES > 0.2}))
    assert [contact.kind for contact in found.bays[0].contacts] == ["closed", "open"]


def test_the_trip_and_the_breaker_are_among_the_first_lanes():
    status = {f"SV{n}": TIMES > 0.11 for n in range(20)} | {f"50P{n}": TIMES > 0.11 for n in range(9)}
    found = record(earth_fault(), status=status | {"TRIP": TIMES > 0.13, "52A": TIMES < 0.2})
    assert [found.status_names[row] for row in changing_status(found)[:3]] == ["TRIP", "52A", "50P0"]


SPOILT = [
    ("reversed", "Ic", lambda wave: -wave),
    ("reversed", "Va", lambda wave: -wave),
    ("voltage-ratio", "Vc", lambda wave: 0.6 * wave),
    ("dead", "Ia", lambda wave: 0 * wave),
    ("residual-reversed", "IN", lambda wave: -wave),
    ("residual-reversed", "3U0", lambda wave: -wave),
    ("residual-ratio", "IN", lambda wave: wave / 4),
    ("residual-dead", "IN", lambda wave: 0 * wave),
    ("residual-dead", "3U0", lambda wave: 0 * wave),
    ("residual-foreign", "IN", lambda wave: waves([300j], [500])[0]),
    ("residual-foreign", "3U0", lambda wave: waves([6000j])[0]),
    ("residual-magnitude", "IN", lambda wave: np.where(TIMES > 0.12, 2000.0, 3.0)),
]


@pytest.mark.parametrize("order", ["abc", "acb"])
@pytest.mark.parametrize(("code", "name", "spoil"), SPOILT)
def test_a_wiring_mistake_is_found_and_allowed_for(code, name, spoil, order):
    truth = earth_fault()
    truth |= {q + new: truth[q + old] for q in "IV" for old, new in zip("abc", order, strict=True)}
    spoilt = record(truth | {name: spoil(truth[name])})
    spoilt = spoilt.with_roles(recognise(spoilt.channels).roles)
    found = read_bays(spoilt)
    assert {(f.code, f.certain) for f in found.findings} == {(code, True), *[("rotation", True)] * (order == "acb")}
    assert (found.bays[0].phases, found.doubts_for(found.bays[0])) == (order.upper(), ())
    assert_true_to(found.bays[0], truth)

    confirmed = spoilt.with_corrections(json.loads(json.dumps([finding.correction for finding in found.findings])))
    again = read_bays(bundles.unpack(bundles.pack("recording", confirmed), "recording", Recording))
    assert again.findings == ()
    assert_true_to(again.bays[0], truth)
    if code.startswith(("residual", "reversed")):
        for either in (spoilt, confirmed):
            np.testing.assert_allclose(signals(either).values["I0"], truth["IN"], atol=1)
            shown = {trace.role: trace.read(slice(None)) for trace in by_role(either, "primary").traces}
            np.testing.assert_allclose([shown["I0"], shown["Va"]], [truth["IN"], truth["Va"]], atol=1)


def test_a_doubtful_finding_is_a_reason_for_review_until_a_person_settles_it():
    truth = earth_fault()
    swapped = record(truth | {"Ia": truth["Ic"], "Ic": truth["Ia"]})
    found = read_bays(swapped)
    (finding,) = found.findings
    assert found.doubts_for(found.bays[0]) == signals(swapped).doubts() == (finding.sentence,)
    assert_true_to(read_bays(swapped.with_corrections([finding.correction])).bays[0], truth)
    kept = read_bays(swapped.with_corrections([finding.correction | {"action": "keep"}]))
    assert kept.findings == ()
    np.testing.assert_allclose(kept.bays[0].currents[0], truth["Ic"], atol=0.3)


def test_a_ct_on_the_wrong_tap_is_doubted():
    truth = earth_fault()
    (finding,) = read_bays(record(truth | {"Ia": truth["Ia"] / 2})).findings
    assert (finding.code, finding.certain) == ("current-ratio", False)
    assert finding.correction["factors"] == [pytest.approx(2, rel=0.01)]


def test_a_healthy_feeders_faint_residual_is_found_reversed():
    charging = waves([0], [0.3j])[0]
    noisy = waves(LOAD * [1.01, 1, 0.99]) + charging / 3 + np.random.default_rng(1).normal(0, 0.5, (3, TIMES.size))
    for sign, codes in ((1, []), (-1, ["residual-reversed"])):
        assert [f.code for f in read_bays(record(prefixed("I", noisy) | {"IN": sign * charging})).findings] == codes


def test_the_cts_errors_in_a_dip_do_not_reverse_a_healthy_feeders_residual():
    fault = simulation.ShortCircuit(
        "BG", "Feeder 3", 1, 0.33, 0.116, protection=simulation.Protection(0.01, 0.04, 0.05)
    )
    run = simulation.simulate(RIVERSIDE, fault, 0.35)
    recorder = simulation.Recorder(per_cycle=32, gain_error=0.01, angle_error=0.5, noise=0.002)
    for seed in range(20):
        findings = read_bays(simulation.record(run, recorder, "sound", seed=seed)).findings
        assert "residual-reversed" not in [finding.code for finding in findings]


def test_a_saturating_ct_does_not_blame_the_residual_channel():
    currents = waves(LOAD, LOAD + 4000 * np.array([0, -1, 1]))
    currents[1, (TIMES > 0.112) & (TIMES < 0.118)] = 0
    assert read_bays(record(prefixed("I", currents) | {"IN": 0 * TIMES})).findings == ()


@pytest.mark.parametrize("dividers", [(1, 1, 1), (1.3, 1, 0.7)])
@pytest.mark.parametrize("shift", [0.13, 0.5j, 0.9])
def test_a_fault_that_stands_from_the_start_keeps_its_u0(shift, dividers):
    found = record(prefixed("I", waves(LOAD)) | prefixed("V", waves((SUPPLY - 6000 * shift) * dividers)))
    (bay,) = read_bays(found).bays
    assert bay.u0.std() == pytest.approx(6000 * abs(shift), rel=0.01)
    display = by_role(found, "primary")
    cycle = display.cycle(500)
    assert cycle.phasors[-1] == pytest.approx(display.sequences(cycle, VOLTAGES)[0][0])


def test_a_short_circuit_that_stands_from_the_start_is_no_wiring_mistake():
    faulted = {name: wave[448:] for name, wave in earth_fault().items()}
    assert read_bays(record(faulted, TIMES[:512])).findings == ()


@pytest.mark.parametrize("seed", range(40))
def test_any_damaged_record_is_read_or_refused(seed):
    random = np.random.default_rng(seed)
    samples = int(random.choice([1, 3, 64, 65, 66, 130, 200, 960]))
    spoilers = [
        np.zeros_like,
        np.ones_like,
        np.abs,
        np.negative,
        lambda w: w * np.nan,
        lambda w: np.where(w > 0, np.nan, w),
    ]
    channels = {
        name: spoilers[random.integers(6)](wave[:samples]) if random.random() < 0.3 else wave[:samples]
        for name, wave in (earth_fault() | prefixed("F2 I", waves(LOAD)) | prefixed("Bus V", waves(SUPPLY))).items()
        if random.random() < 0.85
    }
    damaged = record(channels, TIMES[:samples], {"52A": TIMES[:samples] < 0.1}, noise=random.choice([0, 0.1]))
    assert by_role(damaged, "primary").recording is damaged
    try:
        found = read_bays(damaged)
    except GridwhyError:
        assert samples < 66 or not damaged.roles
        return
    for bay in found.bays:
        assert all(np.isfinite(w).all() for w in (bay.currents, bay.residual, bay.voltages, bay.u0) if w is not None)
        assert all(doubt.endswith(".") for doubt in found.doubts_for(bay))


def test_two_reversed_phases_are_not_taken_for_one():
    truth = earth_fault()
    spoilt = record(truth | {"Ib": -truth["Ib"], "Ic": -truth["Ic"]})
    (doubtful,) = [finding for finding in read_bays(spoilt).findings if not finding.certain]
    found = read_bays(spoilt.with_corrections([doubtful.correction]))
    assert found.findings == ()
    assert_true_to(found.bays[0], truth)


def test_an_unconnected_input_has_no_onset():
    flicker = np.random.default_rng(0).integers(-2, 3, TIMES.size) * 0.01 * (TIMES > 0.005)
    found = signals(record({"IN": earth_fault()["IN"], "U0": flicker}, noise=0))
    assert found.onset / found.rate == pytest.approx(0.105, abs=0.001)


@pytest.mark.parametrize("bad", [("turn", [0], []), ("scale", [9], [2]), ("scale", [0], [0]), ("swap", [1, 1], [])])
def test_a_correction_that_cannot_apply_is_refused(bad):
    with pytest.raises(GridwhyError):
        record(earth_fault()).with_corrections([correction("", *bad)])


def test_a_spare_bay_needs_no_contacts_and_a_place_name_is_only_a_name():
    waves = earth_fault()
    bays = {"Angle Road": 1, "Far Lane": 0.5, "Spare": 0}
    currents = {f"{bay} {role}": share * waves[role] for bay, share in bays.items() for role in CURRENTS}
    found = read_bays(record(currents | {role: waves[role] for role in VOLTAGES}, noise=0))
    assert [bay.name for bay in found.bays] == ["Angle Road", "Far Lane"]


def test_one_sound_cycle_shows_the_rotation():
    fading = np.where(TIMES > 0.025, np.exp(-TIMES * 30), 1)
    turned = [0, 2, 1]
    channels = dict(
        zip((*CURRENTS, *VOLTAGES), (*waves(LOAD[turned]) * fading, *waves(SUPPLY[turned]) * fading), strict=True)
    )
    assert read_bays(record(channels)).bays[0].phases == "ACB"


@pytest.mark.parametrize(
    ("current", "voltage", "size", "primary"),
    [
        (("pu", "primary", 400), ("pu", "primary", 100), 1 / 6000, False),
        (("xIn", "primary", 400), ("V", "primary", 100), 1, False),
        (("A", "primary", 400), ("%", "primary", 100), 1 / 60, False),
        (("A", "secondary", 1), ("V", "secondary", 1), 0.01, False),
        (("A", "primary", 1), ("V", "primary", 1), 0.01, False),
        (("A", "secondary", 400), ("V", "secondary", 1), 0.01, False),
        (("", "unstated", None), ("", "unstated", None), 0.025, False),
        (("", "unstated", None), ("", "unstated", None), 1, True),
        (("A", "secondary", 1), ("V", "secondary", 1), 1, True),
        (("A", "secondary", 400), ("V", "secondary", 100), 0.01, True),
    ],
)
def test_a_stated_side_does_not_make_values_primary(current, voltage, size, primary):
    fault = earth_fault()
    found = record({name: fault[name] * size for name in (*CURRENTS, *VOLTAGES)}, noise=0.02 * size)
    channels = tuple(
        Channel(name, unit, side=side, ratio=ratio)
        for names, (unit, side, ratio) in ((CURRENTS, current), (VOLTAGES, voltage))
        for name in names
    )
    assert read_bays(replace(found, channels=channels)).bays[0].primary == primary


def test_phase_fields_of_red_yellow_and_blue():
    assert recognise(tuple(Channel("Line current", "A", phase) for phase in "RYB")).roles == {"Ia": 0, "Ib": 1, "Ic": 2}
