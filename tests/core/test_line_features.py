"""The features, on waves whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kurtosis

from gridwhy.lines.features import paper, shapes, spectral
from gridwhy.lines.features.course import course
from gridwhy.lines.features.names import NAMES
from gridwhy.lines.features.physical import measures
from gridwhy.lines.features.telling import happened
from gridwhy.lines.features.views import features, widths
from gridwhy.lines.features.window import LANES, Framing, cut
from gridwhy.lines.recipes import BEST, PAPER
from gridwhy.records.recording import Recording
from gridwhy.records.signals import signals

FRAMING = Framing(tuple(LANES), cycle=80.0, cycles=16.0, lead=3.0)
NOISE = np.random.default_rng(0).normal(size=2048)


def feeder(faulted, *, rate=4000, frequency=50, cycles=16, onset=3.0, phase=0):
    """Three phases, one of them earthed during each (start, end) of `faulted`, in cycles after the onset."""
    time = np.arange(round(cycles * rate / frequency)) * frequency / rate
    healthy = np.cos(2 * np.pi * (time - np.arange(3)[:, None] / 3))
    earthed = sum(((time >= onset + start) & (time < onset + end) for start, end in faulted), np.zeros(time.size))
    shift = -0.8 * earthed * healthy[0]
    strikes = 400 * np.abs(np.diff(earthed, prepend=0))
    voltages, currents = 8000 * (healthy + shift), 100 * healthy + np.array([[1], [0], [0]]) * (strikes + 20 * shift)
    waves = np.vstack([np.roll(currents, phase, axis=0), np.roll(voltages, phase, axis=0)])
    roles = dict(zip(("Ia", "Ib", "Ic", "Va", "Vb", "Vc"), waves, strict=True))
    return Recording.of("feeder", roles, rate=rate, frequency=frequency)


def earthed(shift, *, phase=0, frequency=50.0, noise=0.0):
    """From the fourth cycle, U0 stands against one phase, at `shift(cycles since)` of the phase voltage."""
    time = np.arange(1280) / 4000 * frequency
    healthy = np.cos(2 * np.pi * (time - np.arange(3)[:, None] / 3))
    voltages = healthy - (time >= 3) * shift((time - 3).clip(0)) * healthy[phase]
    waves = np.vstack([healthy, voltages]) + noise * np.random.default_rng(0).normal(size=(6, 1280))
    return Recording.of("earthed", dict(zip(("Ia", "Ib", "Ic", "Va", "Vb", "Vc"), waves, strict=True)), rate=4000)


def measured(recording, framing=FRAMING):
    window = cut(signals(recording), framing)
    return {id_: measure.value for id_, measure in measures(window, course(window), retired=True).items()}


def told(recording, framing=FRAMING):
    window = cut(signals(recording), framing)
    return happened(window, course(window))


def test_time_statistics_use_the_papers_divisors():
    assert paper.time_statistics(np.array([1.0, 2, 3, 6]))[:5] == pytest.approx([6, 1, 5, 14 / 3, 12.5**0.5])
    assert paper.time_statistics(NOISE)[5] == pytest.approx(kurtosis(NOISE, fisher=False))


def test_a_sine_reads_as_its_peak():
    amplitudes = paper.fft_amplitudes(2 + 7 * np.sin(2 * np.pi * 4 * np.arange(2048) / 2048))
    assert amplitudes[[0, 4]] == pytest.approx([2, 7])
    assert np.delete(amplitudes, [0, 4]).max() < 1e-9


def test_packets_are_pywavelets_nodes_in_order_of_frequency():
    nodes = pywt.WaveletPacket(NOISE, "db4", "periodization", 5).get_level(5, "freq")
    expected = np.array([(node.data**2).reshape(8, -1).sum(axis=1) for node in nodes])
    assert paper.packet_energies(NOISE) == pytest.approx(np.log10(expected), abs=1e-6)
    assert paper.packet_energies(NOISE[:200]).shape == (32, 8)


def test_co_occurrence_counts_each_pair_of_neighbours_once():
    counts = paper.co_occurrence(np.array([-4.0, 0.0, 4.0, 4.0]))
    assert np.argwhere(counts).tolist() == [[0, 100], [100, 199], [199, 199]]
    assert paper.co_occurrence(NOISE).sum() == NOISE.size - 1
    contrast, _, _, energy, entropy, _ = paper.textures(counts)
    assert (contrast, energy, entropy) == pytest.approx(((100**2 + 99**2) / 3, 1 / 3, np.log2(3)))


@pytest.mark.parametrize("cycle", [81.92, 512.0])
def test_bands_and_tiles_put_a_burst_at_its_frequency_and_time(cycle):
    time = np.arange(round(16 * cycle)) / cycle
    burst = np.exp(-(((time - 10.5) / 0.2) ** 2)) * np.sin(2 * np.pi * 20 * time)
    bands, tiles = spectral.bands_and_tiles((np.sin(2 * np.pi * time) + burst)[None], cycle)
    edges = spectral.band_edges(cycle)
    high = spectral.LINEAR_BANDS + bands[spectral.LINEAR_BANDS : -1].argmax()

    assert (10 ** bands[:-1]).sum() == pytest.approx(1, abs=1e-4)
    assert bands[:-1].argmax() == 4
    assert edges[high - 1] < 20 < edges[high + 2]
    assert tiles[np.abs(spectral.tile_centres(cycle) - 20).argmin()].argmax() == 10


def test_the_retired_measures_keep_their_definition():
    brief, repeated, permanent = (measured(feeder(f)) for f in ([(0, 0.5)], [(0, 0.5), (6, 6.5)], [(0, 99)]))

    durations = [found["course.span"] for found in (brief, repeated, permanent)]
    assert durations == pytest.approx([0.5, 6.5, 13], abs=0.7)
    assert brief["course.calm_time"] > 9
    assert permanent["course.calm_time"] == 0
    assert permanent["u0.end"] == pytest.approx(0.8, abs=0.01)
    assert permanent["v.lowest"] == pytest.approx(20, abs=5)


@pytest.mark.parametrize(
    "other", [{"rate": 12_800}, {"rate": 4800, "frequency": 60}, {"cycles": 100, "onset": 40.0}, {"phase": 1}]
)
def test_the_same_event_measures_the_same_at_any_rate_length_frequency_and_phase(other):
    usual, found = measured(feeder([(0, 99)])), measured(feeder([(0, 99)], **other))
    for name in ("event.duration", "u0.end", "v.lowest", "v.shift_most"):
        assert found[name] == pytest.approx(usual[name], rel=0.05)


def test_every_measure_has_a_name_of_its_own():
    found = measured(feeder([(0, 0.5)]))
    assert len({NAMES[id_] for id_ in found}) == len(found)


def test_sudden_edges_are_counted_and_timed():
    brief, repeated, standing = (measured(feeder(f)) for f in ([(0, 0.5)], [(0, 0.5), (6, 6.5)], [(0, 99)]))
    assert [found["event.edges"] for found in (brief, repeated, standing)] == [2, 4, 1]
    assert [found["event.duration"] for found in (brief, repeated, standing)] == pytest.approx([0.5, 6.5, 13], abs=0.2)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("size", [0.06, 0.13, 0.8])
def test_a_standing_displacement_lasts_however_small_it_is(size, noise):
    found = measured(earthed(lambda since: size, noise=noise))
    assert found["event.left"] == pytest.approx(100 * size, abs=1.5)
    assert found["event.duration"] > 11


@pytest.mark.parametrize("phase", range(3))
def test_the_sentence_names_the_phase_and_says_what_is_left(phase):
    assert told(earthed(lambda since: 0.13, phase=phase)) == (
        f"Phase {'ABC'[phase]}'s voltage falls to 87% of how it began. "
        "At the end the voltages are still 13% out, and not returning."
    )


@pytest.mark.parametrize(
    ("recording", "words"),
    [
        (earthed(lambda since: 0.6 * np.exp(-since / 12.5)), "still 22% out, but returning."),
        (earthed(lambda since: 0.5 * (since < 4)), "falls to 50% of how it began. At the end the voltages are back"),
        (earthed(lambda since: 0, frequency=50.3), "every phase voltage stays within 3% of how it began."),
        (feeder([(0, 0.5), (6, 6.5)]), "suddenly 4 times in 130 ms."),
    ],
)
def test_the_sentence_is_true_of_the_waveform(recording, words):
    assert words in told(recording)


def test_a_balanced_sag_names_no_phase_and_a_spike_names_its_own():
    steady = earthed(lambda since: 0)
    during, spike = (steady.times >= 0.06) & (steady.times < 0.16), np.zeros_like(steady.analog)
    spike[5, 300] = 0.4
    assert told(replace(steady, analog=steady.analog * (1 - 0.3 * during))).startswith("All three voltages fall, the")
    assert "phase C's voltage differs from the cycle before by 40%" in told(
        replace(steady, analog=steady.analog + spike)
    )
    assert told(earthed(lambda since: 0, noise=0.02)).startswith("Taken over a cycle")


@pytest.mark.parametrize(
    ("early", "late", "words"),
    [
        ((1, 0.6, 0.5), (1, 1, 1), "The voltages of phases B and C fall, to 60% and 50% of how they began."),
        ((1.1, 1.1, 1.1), (1.1, 1.1, 1.1), "All three voltages rise, the highest to 110%"),
        ((0.4, 1, 1), (0.1, 1, 1), "falls to 40% of how it began. Later, phase A's is down to 10%."),
        ((1, 0, 1), (1, 0, 1), "At the end phase B has under 20% of the voltage left."),
    ],
)
def test_the_sentence_leaves_out_no_phase_and_no_deeper_fall(early, late, words):
    steady = earthed(lambda since: 0)
    scale = np.ones_like(steady.analog)
    scale[3:, 240:], scale[3:, 720:] = np.array([early]).T, np.array([late]).T
    assert words in told(replace(steady, analog=steady.analog * scale))


def test_a_line_that_is_switched_is_told_as_such():
    steady = earthed(lambda since: 0)
    live = steady.times < 0.08
    assert "fall away, and end under 1%" in told(replace(steady, analog=steady.analog * live))
    assert "start under 1% of their largest, and then rise" in told(replace(steady, analog=steady.analog * ~live))


def test_the_residual_measures_of_a_known_wave():
    angle = 2 * np.pi * np.arange(1280) / 80
    wave = (10 * np.sin(angle) + np.sin(3 * angle)) * np.select([angle < 6 * np.pi, angle < 20 * np.pi], [0, 1], 0.5)
    recording, framing = Recording.of("known", {"I0": wave}, rate=4000), replace(FRAMING, lanes=("3I0",))
    expected = {"peak": 9, "rms_most": 50.5**0.5, "rms_least": 50.5**0.5 / 2, "end": 5, "dip": 50, "end_share": 50}
    expected |= {"first_half": 100, "h3": 100 / 101**0.5, "h5": 0, "slip": 0}
    found = measured(recording, framing)

    assert {name: found[f"i0.{name}"] for name in expected} == pytest.approx(expected, rel=0.02, abs=0.25)
    assert told(recording, framing).startswith("The earth current peaks at 9 A, and is still at 50% of that at")


def test_the_phase_measures_of_a_known_sag_and_overcurrent():
    steady = earthed(lambda since: 0)
    during = (steady.times >= 0.06) & (steady.times < 0.16)
    found = measured(replace(steady, analog=steady.analog * (1 + during * np.array([[3, 0, 0, -0.4, 0, 0]]).T)))
    expected = {"v.start": 100, "v.final": 100, "v.lowest": 60, "v.step_most": 40, "v.step_end": 0, "v.shifts": 1}
    expected |= {"v.shift_most": 40 / 3, "v.sag_time": 5.5, "i.most": 400, "i.spike": 400, "i.over_time": 5.6}
    expected |= {"event.left": 0, "event.span": 5, "event.back_time": 7.1, "event.dip": 40 / 3}
    assert {id_: found[id_] for id_ in expected} == pytest.approx(expected, rel=0.04, abs=0.05)


def test_shapes_are_the_shares_of_a_plain_convolution_past_each_level():
    wave = NOISE[:1280] / np.abs(NOISE[:1280]).max()
    framing = replace(FRAMING, lanes=("3I0", "U0"))
    found = shapes.shapes(cut(signals(Recording.of("noise", {"I0": wave}, rate=4000)), framing), framing)
    own = found[: shapes.BLOCK].reshape(shapes.SPACINGS, shapes.KERNELS, shapes.LEVELS, 2)
    levels = shapes.LOWEST_OF_WAVE * 2.0 ** np.arange(8).reshape(2, 4).T
    for number, (spacing, taps) in {(0, 0): (1, [0, 1, 2]), (5, 13): (128, [6, 7, 8])}.items():
        weights = np.zeros(8 * spacing + 1)
        weights[::spacing], weights[np.array(taps) * spacing] = -1, 2
        output = np.correlate(np.pad(wave, 4 * spacing, "edge"), weights)
        assert own[number] ** 2 == pytest.approx((np.abs(output) > levels[..., None]).mean(axis=-1), abs=2e-3)
    assert np.isnan(found[found.size // 2 :]).all()


@pytest.mark.parametrize("recipe", [BEST, PAPER])
@pytest.mark.parametrize("level", [0.0, 5.0])
@pytest.mark.parametrize("samples", [160, 1280])
def test_a_flat_record_gives_finite_features(recipe, level, samples):
    flat = Recording.of("flat", {role: np.full(samples, level) for role in FRAMING.roles}, rate=4000)
    found = features(cut(signals(flat), FRAMING), FRAMING, recipe)

    assert {name: view.size for name, view in found.views.items()}.items() <= widths(
        FRAMING, recipe, len(found.measures)
    ).items()
    assert all(np.isfinite(view).all() for view in found.views.values())


@given(
    st.sampled_from([BEST, PAPER]),
    st.tuples(st.floats(16, 200), st.floats(3, 8)),
    st.tuples(st.floats(5, 200), st.floats(2.3, 12)),
    st.floats(0, 1),
    st.integers(-6, 9),
)
def test_any_sampling_length_onset_and_size_gives_finite_features(recipe, learned, recorded, onset, decade):
    framing = Framing(tuple(LANES), *learned, lead=0.5)
    waves = np.random.default_rng(0).normal(size=(8, round(recorded[0] * recorded[1]))) * 10.0**decade
    waves[:, : round(onset * waves.shape[1])] *= 1e-3
    record = Recording.of("noise", dict(zip(framing.roles, waves, strict=True)), rate=50 * recorded[0])
    found = features(cut(signals(record), framing), framing, recipe)

    assert {name: view.size for name, view in found.views.items()}.items() <= widths(
        framing, recipe, len(found.measures)
    ).items()
    assert all(np.isfinite(view).all() for view in found.views.values())
