"""Renaming, scaling, resampling and shifting a record change its analysis only as they should."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

import random_networks
from gridwhy.analysis import analyse
from gridwhy.analysis.simulation import simulate
from gridwhy.analysis.simulation.network import FAULT_TYPES
from gridwhy.errors import GridwhyError
from textbook_faults import HEALTHY, OPEN, faulted, made

seeds = st.integers(400, 415)
few = settings(max_examples=20)
VERDICT = ("fault", "feeder", "direction", "nature", "reclose")


@cache
def base(seed):
    recording = random_networks.distribution(seed).recording(per_cycle=64)
    return recording, analyse(recording).summary()


def verdict(summary):
    return [summary[key] for key in VERDICT]


def renamed(kind, names):
    if kind in ("none", None, "ABC"):
        return kind
    phases = "".join(sorted(names["ABC".index(phase)] for phase in kind.removesuffix("G")))
    return phases.replace("AC", "CA") + "G" * kind.endswith("G")


@few
@given(seeds, st.sampled_from(["BCA", "CAB", "ACB", "BAC"]))
def test_renaming_the_phases_renames_the_fault(seed, names):
    recording, before = base(seed)
    analog = recording.analog.copy()
    for old, new in zip("ABC", names, strict=True):
        rows = [[row for row, channel in enumerate(recording.channels) if channel.phase == p] for p in (old, new)]
        analog[rows[1]] = recording.analog[rows[0]]
    after = analyse(replace(recording, analog=analog)).summary()
    assert verdict(after) == verdict({**before, "fault": renamed(before["fault"], names)})
    assert after["status"] == before["status"]
    for key in ("onset_ms", "cleared_ms", "current_a"):
        assert (after[key] or 0) == pytest.approx(before[key] or 0, rel=1e-3)


@few
@given(seeds, st.floats(-3, 3), st.floats(-3, 3))
def test_scaling_scales_only_the_current(seed, amps, volts):
    recording, before = base(seed)
    factors = np.array([10 ** (amps if channel.unit.endswith("A") else volts) for channel in recording.channels])
    after = analyse(replace(recording, analog=recording.analog * factors[:, None])).summary()
    for key in (*VERDICT, "status", "onset_ms", "cleared_ms"):
        assert after[key] == before[key]
    assert (after["current_a"] or 0) == pytest.approx((before["current_a"] or 0) * 10**amps, rel=2e-3)


@few
@given(seeds, st.sampled_from([(1, 4), (5, 16), (2, 3), (3, 2), (4, 1)]))
def test_resampling_moves_times_by_a_few_samples(seed, ratio):
    recording, before = base(seed)
    analog = resample_poly(recording.analog, *ratio, axis=1, window=("kaiser", 9))
    times = np.arange(analog.shape[1]) / (recording.rate * ratio[0] / ratio[1])
    kept = (times > 0.015) & (times < recording.duration - 0.015)  # the filter's ends
    resampled = replace(recording, times=times[kept] - times[kept][0], analog=analog[:, kept], status_names=())
    after, lost = analyse(resampled).summary(), 1000 * times[kept][0]
    assert verdict(after) == verdict(before)
    if before["onset_ms"]:
        assert after["onset_ms"] + lost == pytest.approx(before["onset_ms"], abs=3)
    assert (after["current_a"] or 0) == pytest.approx(before["current_a"] or 0, rel=0.03)


@few
@given(seeds, st.floats(0, 0.03))
def test_a_later_onset_moves_only_the_times(seed, delay):
    case, before = random_networks.distribution(seed), base(seed)[1]
    incident = replace(case.simulation.incident, onset=case.simulation.incident.onset + delay)
    later = replace(
        case,
        simulation=simulate(case.simulation.network, incident, 0.75),
        recorder=replace(case.recorder, per_cycle=64),
    )
    after = analyse(later.recording()).summary()
    assert verdict(after) == verdict(before)
    assert (after["onset_ms"] or 0) == pytest.approx(later.truth.get("onset_ms", 0), abs=3)


@given(st.sampled_from(FAULT_TYPES), st.floats(0.04, 0.3), st.floats(0.035, 0.2), st.floats(0.1, 10))
def test_a_fault_at_any_moment_is_timed(kind, onset, lasting, ohms):
    summary = analyse(made((0, HEALTHY), (onset, faulted(kind, ohms)), (onset + lasting, OPEN))).summary()
    assert (summary["fault"], summary["direction"], summary["status"]) == (kind, "forward", "accepted")
    assert summary["onset_ms"] == pytest.approx(1000 * onset, abs=1)
    assert summary["cleared_ms"] == pytest.approx(1000 * (onset + lasting), abs=3)


@settings(max_examples=100)
@given(seeds, st.integers(0, 2**32), st.floats(0, 0.7), st.floats(0.01, 0.75))
def test_any_part_of_a_damaged_record_gets_an_answer_or_a_message(seed, damage, start, length):
    recording, random = base(seed)[0], np.random.default_rng(damage)
    kept = (recording.times >= start) & (recording.times <= start + length)
    analog = recording.analog[:, kept] * random.choice([1, 1, 1, 1, 0, -1, 100], (len(recording.channels), 1))
    analog[random.integers(len(analog)), random.integers(kept.sum()) :] = random.choice([np.nan, 0, 1e6])
    times = recording.times[kept]
    try:
        analysis = analyse(replace(recording, times=times - times[0], analog=analog, status_names=(), trigger=None))
    except GridwhyError:
        return
    assert np.isfinite(list(analysis.outcome.numbers.values())).all()
    assert "nan" not in analysis.outcome.sentence.split()
    assert all(0 <= moment.time + 1e-3 <= length + 0.01 for moment in analysis.moments)
