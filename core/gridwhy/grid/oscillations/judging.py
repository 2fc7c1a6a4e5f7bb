"""One episode's three questions, each answered by fusing its criteria."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.analysis.criteria.table import Named
from gridwhy.analysis.trace import Reading
from gridwhy.evidence.fusion import Fusion, fuse
from gridwhy.grid.oscillations.criteria import CRITERIA, NO_UNIT, Swing
from gridwhy.grid.oscillations.flows import Flow

SURE = 0.8  # the fused probability below which a person checks


@dataclass(frozen=True, eq=False)
class Verdict:
    question: str
    readings: tuple[Reading, ...]
    fusion: Fusion | None  # None if no criterion could apply

    @property
    def label(self) -> str | None:
        return self.fusion.label if self.fusion and self.fusion.heard else None

    @property
    def probability(self) -> float:
        return self.fusion.probability if self.fusion and self.fusion.heard else 0.0


def ask(question: str, swing: Swing) -> Verdict:
    criteria = [one for one in CRITERIA.values() if one.question == question]
    readings = []
    for one in criteria:
        measured = one.measure(swing)
        if isinstance(measured, str):
            readings.append(Reading(one.id, one.model, silence=measured))
            continue
        values, meanings = measured if isinstance(measured, Named) else (measured, one.grades)
        beliefs, _ = one.model.base.evaluate(values)
        readings.append(Reading(one.id, one.model, "", tuple(values), tuple(map(float, beliefs)), meanings))
    # A unit that no criterion believes in would only thin out the others' probability.
    believed = [name for r in readings for name, belief in zip(r.meanings, r.beliefs, strict=True) if belief > 0]
    named = [name for reading in readings for name in reading.meanings]
    classes = list(dict.fromkeys([*(believed or named[:1]), *([NO_UNIT] if question == "source" else named)]))
    classes += [name for name in named[:1] if len(classes) < 2]
    if len(classes) < 2:
        return Verdict(question, tuple(readings), None)
    opinions = [[dict(zip(r.meanings, r.beliefs, strict=True)).get(name, 0.0) for name in classes] for r in readings]
    fusion = fuse(classes, [one.title for one in criteria], opinions, witnesses=[one.witness for one in criteria])
    return Verdict(question, tuple(readings), fusion)


@dataclass(frozen=True)
class Entry:
    """Where an oscillation's energy enters the measured lines."""

    bus: str  # empty where the names don't give the far end of the line
    line: str  # the measured line that it comes in on; empty if it enters at a measured bus
    amount: float  # of what was traced


def entry(flows: Sequence[Flow], hertz: float) -> Entry | None:
    """By energy flow; or, where reactive power that pushes the voltage outweighs it, as near an exciter, by that."""
    by_energy, by_push = _entry(flows, "energy"), _entry(flows, "support")
    if by_push and (not by_energy or np.pi * hertz * by_push.amount > by_energy.amount):
        return by_push
    return by_energy


def _entry(flows: Sequence[Flow], figure: str) -> Entry | None:
    """The bus that sends most into the measured lines, after what it takes from them."""
    lines = [flow for flow in flows if not flow.is_unit and getattr(flow, figure) is not None]
    measured = {(flow.bus, flow.far) for flow in lines if flow.far}
    net: dict[tuple[str, str], float] = defaultdict(float)
    carried = []
    for flow in lines:
        amount = getattr(flow, figure) / (2 if (flow.far, flow.bus) in measured else 1)
        near, far = (flow.bus, "") if flow.bus else ("", f"at {flow.point}"), (flow.far, "" if flow.far else flow.point)
        net[near] += amount
        net[far] -= amount
        carried.append((far, -amount, flow.point))
    if not net or (most := max(net.values())) <= 0:
        return None
    place = next(place for place, amount in net.items() if amount == most)
    comes_in = max(((amount, line) for far, amount, line in carried if far == place and amount > 0), default=(0, ""))
    if not place[0] and not comes_in[1]:
        return Entry(place[1].removeprefix("at "), "", most)
    return Entry(place[0], comes_in[1], most)


def source_of(swing: Swing, verdict: Verdict) -> Swing:
    return replace(swing, source=next((flow for flow in swing.units if flow.point == verdict.label), None))


def largest(flows: Sequence[Flow]) -> Flow:
    """By its active or its reactive swing."""
    return flows[int(np.argmax([max(flow.swing, flow.reactive_swing or 0) for flow in flows]))]
