"""Large inputs that many visitors open at once."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds.records import record_reading, unpack_record
from gridwhy.workspace.store import opened
from textbook_faults import HEALTHY, made


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    """What is open, and three inputs that count as large, of which two fit."""
    workspace = Workspace(tmp_path)
    readings = [record_reading(made((0, HEALTHY), noise=noise)) for noise in (1e-4, 2e-4, 3e-4)]
    workspace.database.keep({one.hash: one.data for one in readings})
    monkeypatch.setattr(opened, "MOST_IN_MEMORY", 1000)
    monkeypatch.setattr(opened, "ROOM", 15 * len(readings[0].data))
    monkeypatch.setattr(opened, "_LOOK_AGAIN_S", 0.01)
    return workspace.decisions.opened, [one.hash for one in readings]


def look(held, reading):
    return held.kept(reading, "a", partial(held.input, reading, "a", unpack_record))


def test_a_visitor_waits_until_another_has_left_and_shares_what_is_open(shelf):
    held, (first, second, third) = shelf
    seated, leave = threading.Barrier(3, timeout=30), threading.Event()

    @opened.visit()
    def visitor(reading, stays=False):
        seen = weakref.ref(look(held, reading))
        if stays:
            seated.wait()
            leave.wait(30)
        return seen

    with ThreadPoolExecutor(3) as pool:
        staying = [pool.submit(visitor, reading, True) for reading in (first, second)]
        seated.wait()
        late = pool.submit(visitor, third)
        waited = not wait([late], 0.3).done
        shared = visitor(first)
        leave.set()
    assert waited and late.result()() is not None
    assert shared is staying[0].result()
    assert any(one.result()() is None for one in staying)


def test_a_visit_goes_through_any_number_but_holds_only_what_fits(shelf, monkeypatch):
    held, readings = shelf
    monkeypatch.setattr(opened, "_PATIENCE_S", 0.5)
    with opened.visit():
        assert len({look(held, reading).identity for reading in readings}) == 3
        with pytest.raises(GridwhyError, match="other large records fill the server") as refused:
            [look(held, reading) for reading in readings]
    assert refused.value.code == Code.BUSY


def test_a_visitor_who_holds_one_does_not_wait_for_more(shelf, monkeypatch):
    held, readings = shelf
    monkeypatch.setattr(threading.Condition, "wait", lambda *_: pytest.fail("it waited"))
    with opened.visit():
        assert len(opened.together(partial(look, held), readings)) == 2


def test_a_program_holds_as_many_as_it_likes(shelf):
    held, readings = shelf
    assert len({look(held, reading) for reading in readings}) == 3


def test_a_result_is_kept_no_longer_than_its_input():
    recording, asked = made((0, HEALTHY)), []
    scaled = opened.kept_with(lambda own, factor: asked.append(factor) or own.analog * factor)
    results = [weakref.ref(scaled(recording, factor)) for factor in (2, 2, 3)]
    assert asked == [2, 3] and results[2]() is not None
    del recording
    assert results[2]() is None
