"""A very long record is analysed where it changes, shown in pieces, and never held twice."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from gridwhy.analysis import analyse
from gridwhy.arrays import pieces
from gridwhy.errors import GridwhyError
from gridwhy.files import spool
from gridwhy.records import excerpt
from gridwhy.records.bays import read_bays
from gridwhy.records.phasors import sliding_rms
from gridwhy.records.quality import gaps
from gridwhy.records.signals import signals
from gridwhy.records.viewing import by_role
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds.records import record_reading, unpack_record
from textbook_faults import HEALTHY, OPEN, PHASES, E, faulted, made

SHIFTED = HEALTHY - np.r_[[0.9 * E * PHASES[0]] * 3, 0, 0, 0]  # an earth fault that only moves the neutral
STORIES = {
    "quiet": [],
    "tripped": [(23.3, faulted("CG")), (23.38, OPEN)],
    "reclosed after a long dead time": [(9.1, faulted("AB")), (9.2, OPEN), (39.2, HEALTHY)],
    "failed reclose": [(9.1, faulted("AG")), (9.2, OPEN), (29.2, faulted("AG")), (29.3, OPEN)],
    "behind, after a load step": [(5, HEALTHY * np.repeat([1, 1.3], 3)), (41, faulted("BC", 1, True)), (41.1, HEALTHY)],
    "standing earth fault": [(17, SHIFTED)],
    "earth fault that lasts": [(12, SHIFTED), (44, HEALTHY)],
    "earth fault that is tripped late": [(12, SHIFTED), (44, OPEN)],
}


def minute(states, **settings):
    return made((0, HEALTHY), *states, seconds=60, **{"rate": 1000} | settings)


@pytest.fixture
def shorten(monkeypatch):
    """From then on, a sixth of such a minute is read."""
    monkeypatch.setattr(excerpt, "MOST_VALUES", 60_000)
    return lambda: monkeypatch.setattr(excerpt, "WHOLE_VALUES", 60_000)


@pytest.mark.parametrize("settings", [{}, {"frequency": 60, "running": 59.97}])
@pytest.mark.parametrize("story", STORIES)
def test_an_excerpt_tells_what_the_whole_record_does(shorten, story, settings):
    recording = minute(STORIES[story], **settings)
    whole = analyse(recording)
    shorten()
    part = analyse(recording)
    assert part.bays.times.size < 0.2 * whole.bays.times.size
    assert part.outcome.sentence == whole.outcome.sentence
    assert (part.outcome.verdict, part.outcome.reasons) == (whole.outcome.verdict, whole.outcome.reasons)
    assert [moment.time for moment in part.moments] == pytest.approx([each.time for each in whole.moments], abs=2e-3)
    assert "scanned but not analysed" in part.limits[-1]


def test_a_record_that_changes_too_often_keeps_its_fault_and_needs_review(shorten):
    steps = [(at, HEALTHY * np.repeat([1, 1 + at % 2 / 5], 3)) for at in range(1, 50)]
    shorten()
    outcome = analyse(minute([*steps, (52.5, faulted("BG")), (52.6, OPEN)])).outcome
    assert outcome.verdict == analyse(made((0, HEALTHY), (0.1, faulted("BG")), (0.2, OPEN))).outcome.verdict
    assert any("changes too often" in reason for reason in outcome.reasons)


def test_the_top_of_a_slow_drift_is_read(shorten):
    recording = minute([(0, lambda times: np.outer(HEALTHY, 1 + 0.1 * np.exp(-(((times - 31) / 6) ** 2))))])
    shorten()
    assert np.abs(read_bays(recording).times - 31).min() < 0.5


def test_a_classifier_is_given_the_largest_change_wherever_the_trigger_is(shorten):
    shorten()
    read = signals(replace(minute(STORIES["tripped"]), trigger=0.0))
    assert read.samples < 10_000
    assert read.start + read.onset / read.rate == pytest.approx(23.3, abs=2e-3)


def test_pieces_of_the_rms_join_up(monkeypatch):
    monkeypatch.setattr("gridwhy.arrays.AT_ONCE", 777)
    display = by_role(made((0, HEALTHY), (0.3, faulted("AG")), seconds=1, frequency=60), "primary")
    whole = sliding_rms(display.recording.times, display.traces[0].read(display.whole), 60)
    joined = np.concatenate([display.as_rms().traces[0].read(part) for part in pieces(display.whole)])
    np.testing.assert_allclose(joined, whole, rtol=1e-8)


def test_the_analysis_and_the_viewer_take_a_part_of_the_records_own_memory(shorten, monkeypatch):
    monkeypatch.setattr("gridwhy.arrays.AT_ONCE", 5000)
    recording = made((0, HEALTHY), *STORIES["tripped"], seconds=400, rate=1000)
    recording.analog[1] *= -1  # so that its wiring is put right
    analyse(made((0, HEALTHY), *((at - 23, state) for at, state in STORIES["tripped"])))  # loads the compiled code
    shorten()
    tracemalloc.start()
    analyse(recording)
    display = by_role(recording, "primary")
    display.cycle(display.sample_at(50_000))
    assert np.nanmax([np.nanmax(display.as_rms().traces[3].read(part)) for part in pieces(display.whole)]) > 1000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * recording.analog.nbytes


def test_a_large_input_goes_through_the_store_in_a_file_and_is_checked(tmp_path):
    recording, database = made((0, HEALTHY), seconds=30), Workspace(tmp_path).database
    reading = record_reading(recording)
    assert isinstance(reading.data, spool.Spool)
    assert record_reading(unpack_record(pickle.loads(pickle.dumps(reading.data)), "a")).hash == reading.hash
    for _ in ("new", "erased"):
        database.keep({reading.hash: reading.data})
        database.keep({reading.hash: reading.data})
        assert unpack_record(database.fetch_input(reading.hash), "a").identity == recording.identity
        database.rows("UPDATE blobs SET data = x''")
    database.rows("UPDATE blobs SET data = zeroblob(?)", (len(reading.data),))
    with pytest.raises(GridwhyError, match="altered"):
        database.fetch_input(reading.hash)


def test_a_classifier_reads_a_miswired_record_without_copying_it(shorten):
    recording = made((0, HEALTHY), *STORIES["tripped"], seconds=400, rate=1000)
    shorten()
    right = signals(recording).values["Vb"]
    recording.analog[1] *= -1
    tracemalloc.start()
    read = signals(recording)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(read.values["Vb"], right)
    assert peak < 0.6 * recording.analog.nbytes
    assert analyse(read.recording).outcome.verdict == "Phase C to earth"


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(("most", "doubted"), [(0.1, False), (0.7, True)])
def test_an_earth_fault_that_creeps_in_is_not_accepted_as_steady_running(shorten, long, most, doubted):
    def creeping(times):
        return HEALTHY[:, None] + (SHIFTED - HEALTHY)[:, None] * most * np.clip(1 - abs(times - 35) / 20, 0, 1)

    if long:
        shorten()
    outcome = analyse(minute([(0, creeping)])).outcome
    assert any("The neutral voltage is 63%" in reason for reason in outcome.reasons) == doubted
    assert bool(outcome.reasons) == doubted


@pytest.mark.parametrize("at_once", [1, 2, 3, 100])
def test_gaps_are_found_wherever_the_pieces_join(monkeypatch, at_once):
    monkeypatch.setattr("gridwhy.arrays.AT_ONCE", at_once)
    assert gaps(np.cumsum([0, 9, 1, 1, 5, 1, 1, 4, 4, 4, 1, 1, 7.0])).tolist() == [0, 3, 11]
