"""One disturbance put to the questions in turn: a fault or not, where, which phases, and how it ended."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.asking import Panel
from gridwhy.analysis.criteria.nature import INTERMITTENT, SELF_CLEARING, Ending
from gridwhy.analysis.criteria.phases import CLEAR, EARTH
from gridwhy.analysis.disturbance import Disturbance
from gridwhy.analysis.protection import Operation, operation
from gridwhy.analysis.questions import BUS, EARTH_FAULTS
from gridwhy.analysis.settled import Settled
from gridwhy.analysis.trace import Answer, Fault, Reading
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import CURRENTS, RESIDUAL, Edge, Waves

Answers = dict[str, Answer]
TO_EARTH = 0.25  # 3I0 over the phase current's change, in a strike to earth
MOST_RESTRIKES = 4  # later disturbances that are searched for one
SPIKE_SHIFT = 0.03  # of the phase voltage: a spike that moves the neutral by more is the network's own charge
SPIKES_A_CYCLE = 5  # a pulse so brief that more would fit in a cycle is a spike


@dataclass(frozen=True)
class Sign:
    """A disturbance, and whether it is a fault."""

    view: View  # of the bay that sees the most
    answer: Answer

    @property
    def belief(self) -> float:
        return float(self.answer.fusion.belief[0])


@dataclass(frozen=True)
class Finding:
    view: View  # of the faulted bay, or else of the bay that sees the most
    answers: Answers
    fault: Fault
    operation: Operation
    end: float | None  # in samples
    earthing: str | None

    @property
    def unsure(self) -> bool:
        """Whether it may be no fault at all."""
        return "fault" in self.answers and bool(self.answers["fault"].doubt)


class Judge:
    def __init__(self, waves: Waves, panel: Panel, earthing: str) -> None:
        """`earthing` is the register's, if it states one."""
        self.waves, self.panel, self.earthing = waves, panel, earthing
        self.edges = waves.edges
        named = [bay.name for bay in waves.found.bays]
        self.names = [
            name if name and name != BUS and named.count(name) == 1 else f"{name or 'bay'} {at + 1}"
            for at, name in enumerate(named)
        ]

    def disturbances(self) -> Iterator[Disturbance]:
        limits = [*(edge.onset for edge in self.edges[1:]), self.waves.count]
        for edge, limit in zip(self.edges, limits, strict=False):
            if self.waves.stretch(edge.onset).stop - edge.onset > 2:
                yield Disturbance(self.waves, edge, limit)

    def sign(self, event: Disturbance) -> Sign:
        return Sign(event.main, self.panel.ask("fault", event.main))

    def fault(self, sign: Sign) -> Finding:
        event, answers = sign.view.disturbance, {"fault": sign.answer}
        shown = event
        if event.edge is None and sign.view.shifted:  # it shows its phase and its place when it strikes again
            later = islice(self.disturbances(), MOST_RESTRIKES)
            shown = next((each for each in later if each.main.pulse and each.main.earth_share > TO_EARTH), event)
        placed, fault = self._place(shown, answers)
        view = event.views[shown.views.index(placed)]
        kind = self._type(view, answers)
        if shown is not event and answers["phases"].doubt:
            kind = self._type(placed, answers)
        return self._followed(view, answers, replace(fault, type=kind))

    def on_reclose(self, before: Finding, onset: int) -> Finding:
        waves = self.waves
        reference = max(onset - max(round(waves.cycle / 4), 1), waves.stretch(onset).start + waves.window)
        event = Disturbance(waves, Edge(onset, reference), waves.count)
        view = event.main = event.views[before.view.disturbance.views.index(before.view)]
        view.load = before.view.load
        answers: Answers = {}
        kind = self._type(view, answers)
        fault = Fault(kind, None, bay=before.fault.bay, direction=before.fault.direction, on_reclose=True)
        return self._followed(view, answers, replace(fault, type=None) if answers["phases"].doubt else fault)

    def _place(self, event: Disturbance, answers: Answers) -> tuple[View, Fault]:
        view, bay, direction = event.main, None, None
        readings = [self.panel.read("direction", *pair) for pair in zip(event.views, self.names, strict=True)]
        if len(event.views) > 1:
            event.behind = [each for each, own in zip(event.views, readings, strict=True) if _is_behind(own)]
            answers["bay"] = self.panel.choose_bay(event.views, self.names, readings)
            bay = answers["bay"].label
            if bay is not None and bay != BUS:
                view = event.views[self.names.index(bay)]
        if bay != BUS and (view.has_currents or view.has_residual) and (view.has_voltages or view.has_u0):
            answers["direction"] = self.panel.answer("direction", readings[event.views.index(view)])
            direction = answers["direction"].label
        if len(event.views) == 1 and self.waves.found.spare and direction != "reverse":
            bay = self.names[0]
        event.ahead = [view] if direction == "forward" or bay not in (None, BUS) else []
        return view, Fault(None, None, bay=bay, direction=direction)

    def _type(self, view: View, answers: Answers) -> str | None:
        view.disturbance.earthing = self.earthing
        answers["phases"] = self.panel.ask("phases", view)
        phases = answers["phases"].label
        if phases is None or phases == "ABC":
            answers.pop("earth", None)
            return phases
        answers["earth"] = earth = self.panel.ask("earth", view)
        if len(phases) == 1:
            return None if earth.label == CLEAR and not earth.doubt else f"{phases}G"
        return phases + "G" * (earth.label == EARTH)

    def _sure_type(self, view: View) -> str | None:
        answers: Answers = {}
        kind = self._type(view, answers)
        return None if any(answer.doubt for answer in answers.values()) else kind

    def _followed(self, view: View, answers: Answers, fault: Fault) -> Finding:
        """With the network's earthing, what protection did, how the fault ended, and its sizes."""
        waves, event = self.waves, view.disturbance
        earthing = self.earthing or None
        if (view.shifted or fault.type in EARTH_FAULTS) and not fault.on_reclose:
            answers["earthing"] = self.panel.ask("earthing", view)
            earthing = earthing or (None if answers["earthing"].doubt else answers["earthing"].label)
        short_circuit = _is_short_circuit(view, earthing)
        course = event.main.course if view.shifted and not view.course.fed else view.course
        done = operation(view, course.end, fault.direction == "forward" or (course.fed and fault.direction is None))

        main, end = event.main, course.end
        strikes = main.strikes if main.shifted and (main.brief or main.spiky or not short_circuit) else [event.onset]
        if done.interrupted and end is not None:
            strikes = [strike for strike in strikes if strike < end - waves.cycle] or strikes[:1]
        spacing = (strikes[-1] - strikes[0]) / max(len(strikes) - 1, 1) / waves.cycle
        opened, spiky = done.interrupted or done.cut_off, view.spiky or course.brief
        ending = Ending(
            course.cycles, end is not None, course.held, opened, short_circuit, len(strikes), spacing, spiky
        )
        answers["nature"] = self.panel.ask("nature", ending)
        nature = answers["nature"].label
        if nature == INTERMITTENT:
            end = None if event.stop - strikes[-1] < 2 * spacing * waves.cycle else strikes[-1] + waves.cycle

        first = waves.values[view.rows[CURRENTS], event.onset : event.onset + event.first]
        fault = replace(
            fault,
            onset=waves.time(event.onset - 0.5) if event.edge else None,
            cleared=None if end is None or nature == INTERMITTENT else waves.time(end),
            nature=nature,
            strikes=tuple(waves.time(each - 0.5) for each in strikes if nature in (INTERMITTENT, SELF_CLEARING)),
            short_circuit=short_circuit,
            peak=float(np.abs(first).max()) or None,
            shift=view.shift if view.shifted and view.has_voltages else None,
        )
        return Finding(
            view, answers, fault if view.brief else self._sized(view, fault, course.end), done, end, earthing
        )

    def _sized(self, view: View, fault: Fault, end: float | None) -> Fault:
        cycles = Settled(view, end)
        evolved = cycles.evolution(fault.type, self.edges, self._sure_type)
        phasors, current = cycles.phasors(), None
        if phasors.currents is not None and fault.nature != INTERMITTENT:
            current = float(np.median(np.abs(phasors.currents).max(axis=1)))
        return replace(
            fault,
            current=current,
            evolved=evolved,
            phasors=phasors,
            earth_current=abs(view.settled[RESIDUAL] + view.before[RESIDUAL]) if current and view.shifted else None,
            dip=view.dip if view.has_voltages and not view.shifted else None,
        )


def _is_behind(readings: list[Reading]) -> bool:
    ahead, behind = map(max, zip(*(reading.beliefs or (0.0, 0.0) for reading in readings), strict=True))
    return behind > thresholds.DISSENT > ahead


def _is_short_circuit(view: View, earthing: str | None) -> bool:
    """A spike that moves the neutral is the network's own charge, and no current from the source."""
    spike = 0 < view.pulse < view.waves.cycle / SPIKES_A_CYCLE and view.shift > SPIKE_SHIFT
    if not (view.shifted or spike):
        return True
    return earthing in ("solid", "resistor") or (earthing is None and view.course.fed and not (spike or view.spiky))
