"""Events: the records that devices and stations made of one thing happening."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from gridwhy.analysis.events_links import DRIFT, REACH, ZONE, beyond_zones, clock_gap, link, marks, phases
from gridwhy.analysis.signature import Signature, signature

__all__ = ["REACH", "Signature", "group", "link", "offset", "signature"]

Id = TypeVar("Id", int, str)

MOST_NEIGHBOURS = 2_000  # looked through for each record, so that a mass of records with one time stamp stays quick
MOST_CANDIDATES = 12  # of those, compared with it
SYNCHRONISED = 0.002  # s: clocks that agree so well on the onset are better than the onsets
WANDER = 1e-4  # s a second by which two quartz clocks may run apart
_ONSETS = 0.04  # s by which two devices' timing of two events may differ
_MOST_PAIRS = 30  # either side of a pair in time, that it is checked against
_LONGEST = 10.0  # s by which a record's anchor may lie from the instant that is compared


def group(
    signatures: Mapping[Id, Signature], joined: Iterable[tuple[Id, Id]] = (), split: Iterable[tuple[Id, Id]] = ()
) -> dict[Id, Id]:
    """Each record's event, named by the least id in it. The order of the records makes no difference.

    People's word comes first: the pairs in `split` stay apart, and then those in `joined` go together.
    """
    ids = sorted(signatures)
    records, places = [signatures[each] for each in ids], {each: at for at, each in enumerate(ids)}
    events = [_Event([at]) for at in range(len(ids))]

    def known(pairs: Iterable[tuple[Id, Id]]) -> list[list[int]]:
        return sorted(sorted((places[a], places[b])) for a, b in pairs if a in places and b in places and a != b)

    def merge(one: _Event, other: _Event) -> None:
        larger, smaller = (one, other) if len(one.members) >= len(other.members) else (other, one)
        if one is not other and larger.shunned.isdisjoint(smaller.members):
            larger.members += smaller.members
            larger.shunned |= smaller.shunned
            for member in smaller.members:
                events[member] = larger

    for a, b in known(split):
        events[a].shunned.add(b)
        events[b].shunned.add(a)
    for a, b in known(joined):
        merge(events[a], events[b])
    linked = [[at] for at in range(len(ids))]  # what the waveforms alone have joined
    for a, b in _consistent([(a, b) for a, b in _candidates(records) if link(records[a], records[b])], records):
        one, other = sorted((linked[a], linked[b]), key=len, reverse=True)
        if one is not other and not _clash(one, other, records):
            merge(events[a], events[b])
            if events[a] is events[b]:
                one += other
                for member in other:
                    linked[member] = one
    names = {id(event): ids[at] for at, event in reversed(list(enumerate(events)))}
    return {each: names[id(event)] for each, event in zip(ids, events, strict=True)}


@dataclass(eq=False)
class _Event:
    members: list[int]
    shunned: set[int] = field(default_factory=set)


def _clash(one: list[int], other: list[int], records: list[Signature]) -> bool:
    """Whether joining them would put two of one device's events together, or faults on different phases."""
    for a in (records[at] for at in one[:MOST_CANDIDATES]):
        for b in (records[at] for at in other[:MOST_CANDIDATES]):
            forward = a.direction == b.direction == "forward"
            unlike = forward and a.station != b.station and "" != phases(a) != phases(b) != ""
            if (a.device == b.device or unlike) and not link(a, b):
                return True
    return False


def _consistent(pairs: list[tuple[int, int]], records: list[Signature]) -> list[tuple[int, int]]:
    """Like faults that follow each other fit crosswise too. But two devices' clocks differ by one amount at a time.

    So a pair is dropped if more of those devices' other pairs show another amount, or as many and one of those claims
    its record. Clocks that are in step are believed.
    """
    by_devices = defaultdict(list)
    for pair in pairs:
        a, b = sorted(pair, key=lambda at: records[at].device)
        gap = beyond_zones(clock_gap(records[a], records[b]) or 0.0)
        by_devices[records[a].device, records[b].device].append((records[a].moment or 0.0, gap, a, b))
    dropped = set()
    for own in by_devices.values():
        if len(own) < 2 or all(abs(gap) <= _ONSETS for _, gap, _, _ in own):
            continue
        table = np.array(sorted(own))
        moments, gaps, ends = table[:, 0], table[:, 1], table[:, 2:].astype(int)
        in_step = np.abs(gaps) <= _ONSETS
        support, rivals = in_step.astype(int), []
        for at in range(len(own)):
            near = np.arange(max(at - _MOST_PAIRS, 0), min(at + _MOST_PAIRS + 1, len(own)))
            near = near[np.abs(moments[near] - moments[at]) <= REACH]
            agree = np.abs(gaps[near] - gaps[at]) <= _ONSETS + WANDER * np.abs(moments[near] - moments[at])
            support[at] += agree.sum()
            rivals.append(near[~agree])
        for at in np.flatnonzero(~in_step).tolist():
            claims = (ends[rivals[at]] == ends[at]).any(axis=1)
            if (support[rivals[at]] + claims > support[at]).any():
                dropped.add(frozenset(ends[at].tolist()))
    return [pair for pair in pairs if frozenset(pair) not in dropped]


def _candidates(records: list[Signature]) -> Iterator[tuple[int, int]]:
    """The pairs whose clocks allow one event, those that agree best first."""
    dated = [
        (moment % ZONE, moment, at, each.frequency + (each.fault == "none") / 2)
        for at, each in enumerate(records)
        if (moment := each.moment) is not None and (each.onset is not None or each.fault != "none")
    ]
    dated.sort()
    count = len(dated)
    if count < 2:
        return
    table = np.array(dated).T
    folded, moments, places, kinds = np.concatenate([table, table + np.array([[ZONE], [0], [0], [0]])], axis=1)
    found, open_, taken = [], np.arange(count), np.zeros(count, dtype=int)
    for lag in range(1, min(count, MOST_NEIGHBOURS)):
        open_ = open_[(folded[open_ + lag] - folded[open_] <= DRIFT + _LONGEST) & (taken[open_] < MOST_CANDIDATES)]
        if not open_.size:
            break
        near = open_[(np.abs(moments[open_ + lag] - moments[open_]) <= REACH) & (kinds[open_ + lag] == kinds[open_])]
        taken[near] += 1
        found.append(np.array([folded[near + lag] - folded[near], places[near], places[near + lag]]))
    if found:
        pairs = np.concatenate(found, axis=1)
        yield from zip(*pairs[1:, np.lexsort(pairs[::-1])].astype(int).tolist(), strict=True)


def offset(a: Signature, b: Signature) -> float:
    """The seconds to add to b's times, to lay it over a: by their clocks if those agree, else by the event."""
    (mine, theirs), gap = marks(a, b), clock_gap(a, b)
    sudden = a.onset is not None and b.onset is not None
    allowed = SYNCHRONISED + a.blur + b.blur if sudden else 3 / a.frequency
    return mine - theirs + (beyond_zones(gap) if gap is not None and abs(beyond_zones(gap)) <= allowed else 0.0)
