"""Channel recognition, the signals that models read, and the viewer's measurements against analytic waves."""

from dataclasses import replace

import numpy as np
import pytest

from gridwhy.errors import GridwhyError
from gridwhy.files import bundles
from gridwhy.files.waveforms import Channel
from gridwhy.records.channels import ROLES, recognise
from gridwhy.records.phasors import cycle_ending, sequence_components, sliding_rms
from gridwhy.records.recording import Recording
from gridwhy.records.signals import signals
from record_files import ground_fault


def described(text):
    """Channels written as name:unit:phase, separated by semicolons."""
    return tuple(Channel(*part.split(":")) for part in text.split(";"))


def fault(rate=4000.0, frequency=50.0, **options):
    return Recording.of("a", ground_fault(rate, frequency, **options)[1], rate=rate, frequency=frequency)


@pytest.mark.parametrize(
    "text",
    [
        "Ia;Ib;Ic;In;Va;Vb;Vc;Vn",
        "IL1:A;IL2:A;IL3:A;IE:A;UL1:kV;UL2:kV;UL3:kV;Uen:kV",
        "I1:ampere;I2:ampere;I3:ampere;Io:A;U1:volt;U2:volt;U3:volt;Vo:V",
        "HV IR:A;HV IS:A;HV IT:A;HV IN:A;Bus VR:V;Bus VS:V;Bus VT:V;Bus VN:V",
        "IR:A;IY:A;IB:A;IN:A;VR:V;VY:V;VB:V;VN:V",
        "F1-IA:A;F2-IB:A;F3-IC:A;F4-IG:A;F5-VA:V;F6-VB:V;F7-VC:V;F8-VN:V",
        "IAW:A;IBW:A;ICW:A;IG:A;VAY(kV):kV;VBY(kV):kV;VCY(kV):kV;3V0:kV",
        "Iа:А;Iв:А;Iс:А;3Iо:А;Uа:кВ;Uв:кВ;Uс:кВ;3Uо:кВ",
        "Ток фазы А;Ток фазы В;Ток фазы С;Ток нулевой посл.;Напряжение А;Напряжение В;Напряжение С;Напряжение нейтрали",
        "A相电流;B相电流;C相电流;零序电流;A相电压;B相电压;C相电压;零序电压",
        "Current A;Current B;Current C;Neutral current;Voltage L1;Voltage L2;Voltage L3;Residual voltage",
        "ch1:A:A;ch2:A:B;ch3:A:C;ch4:A:N;ch5:V:A;ch6:V:B;ch7:V:C;ch8:V:0",
    ],
)
def test_one_bay_is_recognised_in_any_convention(text):
    found = recognise(described(text + ";FREQ:Hz;Uab:V;IA RMS:A:A;I DIFF LA:A;Ia:A;Ia Angle:deg"))
    assert (found.roles, found.question) == ({role: row for row, role in enumerate(ROLES)}, "")


def test_sequence_currents_are_not_phases():
    assert recognise(described("I1:A;I2:A;I0:A")).roles == {"I0": 2}


def test_several_bays_are_asked_about_and_keep_their_own_bus():
    buses = "Ua_bus1:V;Ub_bus1:V;Uc_bus1:V;Ua_bus2:V;Ub_bus2:V;Uc_bus2:V"
    found = recognise(
        described(f"{buses};Ia_bus2_L1:A;Ia_bus1_L2:A;Ib_bus2_L1:A;Ib_bus1_L2:A;Ic_bus2_L1:A;Ic_bus1_L2:A")
    )
    assert "2 sets of currents" in found.question
    assert [bay.roles for bay in found.bays] == [
        {"Ia": 6, "Ib": 8, "Ic": 10, "Va": 3, "Vb": 4, "Vc": 5},
        {"Ia": 7, "Ib": 9, "Ic": 11, "Va": 0, "Vb": 1, "Vc": 2},
    ]


@pytest.mark.parametrize(
    ("text", "asked"), [("x;y", "No channel"), ("Ia:A:B;Ib:A:A", "disagree"), ("3I0 F1:A;3I0 F2:A;U0:V", "2 sets")]
)
def test_what_is_unsure_is_asked(text, asked):
    assert asked in recognise(described(text)).question


@pytest.mark.parametrize(("rate", "frequency"), [(4096, 50), (960, 60), (1000, 60), (25600, 50)])
def test_zero_sequence_is_formed_and_the_onset_found(rate, frequency):
    found = signals(fault(rate, frequency, onset=0.0675, dividers=(1.0, 1.3, 0.7)))
    times = np.arange(found.samples) / rate
    wave = np.cos(2 * np.pi * frequency * times) * (times >= 0.0675)
    np.testing.assert_allclose(found.values["I0"], 30 * wave, atol=1e-9)
    np.testing.assert_allclose(found.per_unit["U0"], -0.8 * wave, atol=0.015)
    assert found.onset / rate == pytest.approx(0.0675, abs=1.5 / rate)
    assert (found.formed, found.doubts()) == (("I0", "U0"), ())


def test_an_onset_inside_the_first_cycle():
    times = np.arange(2048) / 25600
    current = 20 * np.sin(100 * np.pi * times + 1) * (times >= 0.006) + np.random.default_rng(0).normal(0, 0.1, 2048)
    assert signals(Recording.of("a", {"I0": current}, rate=25600)).onset / 25600 == pytest.approx(0.006, abs=2e-4)


def test_a_steady_record_has_no_onset():
    assert signals(fault(onset=9)).onset == 0


def test_values_are_primary_amperes_and_volts():
    channels = (Channel("3I0", "A", side="secondary", ratio=80), Channel("3U0", "kV", side="primary", ratio=100))
    wave = ground_fault()[1]["Ia"]
    found = signals(replace(Recording.of("a", {"I0": wave, "U0": wave}, rate=4000), channels=channels))
    np.testing.assert_allclose(found.values["I0"], 80 * wave)
    np.testing.assert_allclose(found.values["U0"], 1000 / 3 * wave)


def test_a_slow_tail_is_left_out_and_two_fast_rates_are_evened():
    times = np.concatenate([np.arange(800) / 8000, 0.1 + np.arange(400) / 4000, 0.2 + np.arange(50) / 10])
    recording = Recording.of("a", {"I0": np.sin(100 * np.pi * times)}, rate=1)
    found = signals(replace(recording, times=times))
    assert (found.rate, found.samples) == (pytest.approx(8000), 1601)
    np.testing.assert_allclose(found.values["I0"], np.sin(100 * np.pi * np.arange(1601) / 8000), atol=1e-3)


@pytest.mark.parametrize(
    ("spoil", "doubt"),
    [
        (lambda wave: np.clip(wave, -90, 90), "Ia is clipped"),
        (lambda wave: np.where(np.arange(800) > 500, wave[480], wave), "Ia is frozen for 3.7 cycles"),
        (lambda wave: 0 * wave, "Ia never changes"),
        (lambda wave: np.where(np.arange(800) == 5, np.nan, wave), "Ia lacks 1 of its 800 values"),
    ],
)
def test_a_bad_channel_is_doubted_only_where_it_is_read(spoil, doubt):
    waves = ground_fault()[1]
    found = signals(Recording.of("a", waves | {"Ia": spoil(waves["Ia"])}, rate=4000))
    assert doubt in " ".join(found.doubts(["I0"]))
    assert found.doubts(["U0"]) == ()
    assert np.isfinite(found.values["I0"]).all()


def test_coarse_rounding_and_an_open_breaker_are_not_flaws():
    waves = {role: np.round(wave / np.abs(wave).max() * 20) for role, wave in ground_fault(25600)[1].items()}
    waves["Ia"][4000:] = 0
    assert signals(Recording.of("a", waves, rate=25600)).doubts() == ()


def test_other_doubts():
    assert "too short" in signals(fault(length=0.08)).doubts()[0]
    assert "check the rate and frequency" in signals(replace(fault(frequency=60, onset=0.12), frequency=50)).doubts()[0]
    assert "not confirmed" in signals(replace(fault(), question="Two bays.")).doubts()[0]
    waves = ground_fault()[1]
    assert "U0" in signals(Recording.of("a", waves | {"U0": waves["Vb"]}, rate=4000)).formed
    only_current = Recording.of("a", {"I0": ground_fault()[1]["Ia"]}, rate=4000)
    assert signals(only_current).doubts(["I0", "U0"]) == ("The record has no zero-sequence voltage U0.",)


@pytest.mark.parametrize(
    ("recording", "cause"),
    [
        (fault(rate=100), "too slowly"),
        (fault(length=0.01), "shorter than one cycle"),
        (replace(fault(), roles={}), "no channel"),
    ],
)
def test_no_waveform_no_signals(recording, cause):
    with pytest.raises(GridwhyError, match=cause):
        signals(recording)


def test_a_recording_is_stored_whole_and_checks_its_roles():
    stored = bundles.unpack(bundles.pack("recording", fault()), "recording", Recording, "a")
    np.testing.assert_array_equal(stored.analog, fault().analog)
    assert (stored.channels, stored.roles) == (fault().channels, fault().roles)
    for roles in ({"Ia": 6}, {"Ix": 0}, {"Ia": 0, "Ib": 0}):
        with pytest.raises(GridwhyError):
            replace(stored, roles=roles)


@pytest.mark.parametrize(("rate", "frequency"), [(4096, 50), (1000, 60), (960, 60), (25600, 50)])
def test_phasors_harmonics_and_rms_match_an_analytic_wave(rate, frequency):
    times = np.arange(rate // 5) / rate
    parts = {1: 100 * np.exp(0.5j), 3: 20 * np.exp(-1j), 5: 5 * np.exp(2j)}
    wave = 7 + sum(
        (np.sqrt(2) * part * np.exp(2j * np.pi * frequency * order * times)).real for order, part in parts.items()
    )
    cycle = cycle_ending(0.1234, times, wave[None], frequency)
    expected = [(parts | {0: 7}).get(order, 0) for order in range(cycle.harmonics.shape[1])]
    rms = np.sqrt(7**2 + 100**2 + 20**2 + 5**2)
    np.testing.assert_allclose(cycle.harmonics[0], expected, atol=1e-9)
    assert (cycle.rms[0], cycle.distortion[0]) == pytest.approx((rms, np.hypot(20, 5) / 100))
    sliding = sliding_rms(times, wave, frequency)
    np.testing.assert_allclose(sliding[times > 1 / frequency], rms, rtol=0.006)
    assert np.isnan(sliding[times < 0.99 / frequency]).all()


def test_skew_is_taken_out_of_the_angle():
    times = np.arange(400) / 4000
    late = np.cos(100 * np.pi * (times + 1e-4))
    assert np.angle(cycle_ending(0.05, times, late[None], 50, np.array([1e-4])).phasors[0]) == pytest.approx(
        0, abs=1e-9
    )


def test_sequence_components_of_a_ground_fault():
    times, waves = ground_fault()
    voltages = np.array([waves[role] for role in ("Va", "Vb", "Vc")])
    before, after = (sequence_components(cycle_ending(at, times, voltages, 50).phasors) for at in (0.05, 0.15))
    np.testing.assert_allclose(before * np.sqrt(2), [0, 8000, 0], atol=1e-6)
    np.testing.assert_allclose(after * np.sqrt(2), [-6400, 8000, 0], atol=1e-6)
    swapped = sequence_components(cycle_ending(0.05, times, voltages[[0, 2, 1]], 50).phasors)
    np.testing.assert_allclose(swapped * np.sqrt(2), [0, 0, 8000], atol=1e-6)
    with pytest.raises(GridwhyError, match="less than one cycle"):
        cycle_ending(0.01, times, voltages, 50)


@pytest.mark.parametrize(
    ("lost", "doubt"), [(slice(300, 310), "from 74.8 ms to 77.5 ms"), (slice(600, 700), "from 149.8 ms to 175.0 ms")]
)
def test_lost_rows_are_doubted_whether_they_are_bridged_or_end_the_record(lost, doubt):
    whole = fault()
    kept = np.delete(np.arange(whole.samples), lost)
    (found,) = signals(replace(whole, times=whole.times[kept], analog=whole.analog[:, kept])).doubts()
    assert doubt in found


def test_a_change_of_rate_is_no_gap():
    whole = fault()
    kept = np.r_[0:400, 400:600:4, 600:800:40]
    assert signals(replace(whole, times=whole.times[kept], analog=whole.analog[:, kept])).doubts() == ()


def test_an_infinite_sample_is_a_missing_one():
    recording = fault()
    recording.analog[0, 300:305] = np.inf
    assert signals(recording).doubts() == ("Channel Ia lacks 5 of its 800 values.",)
