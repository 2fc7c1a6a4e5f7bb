"""Events: the records that devices and stations made of one thing happening."""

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
    for a, b in _candidates(records):
        one, other = sorted((linked[a], linked[b]), key=len, reverse=True)
        if one is not other and link(records[a], records[b]) and not _clash(one, other, records):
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
