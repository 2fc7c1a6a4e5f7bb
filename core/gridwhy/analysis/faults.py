"""Walking through a record: which of its disturbances are faults, and all that can be said of each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from gridwhy.analysis import thresholds
from gridwhy.analysis.asking import Panel
from gridwhy.analysis.criteria.nature import INTERMITTENT, SELF_CLEARING, Ending
from gridwhy.analysis.protection import Operation, operation
from gridwhy.analysis.questions import BUS
from gridwhy.analysis.trace import Answer, Fault, Phasors, Reading
from gridwhy.analysis.view import Disturbance, View
from gridwhy.analysis.waves import AMPS, RESIDUAL, VOLTS, Edge, Waves, sequences

_MOST_WINDOWS = 16


@dataclass(frozen=True)
class Finding:
    """One disturbance, judged."""

    view: View  # of the faulted bay, or else of the bay that sees the most
    answers: dict[str, Answer]
    fault: Fault | None = None
    operation: Operation = field(default_factory=Operation)
    end: float | None = None  # in samples
    earthing: str | None = None
    doubts: tuple[str, ...] = ()


class Walk:
    def __init__(self, waves: Waves, panel: Panel, earthing: str) -> None:
        self.waves, self.panel, self.earthing = waves, panel, earthing
        self.edges = waves.edges()
        self.limits = [*(edge.onset for edge in self.edges[1:]), waves.count]
        bays = waves.found.bays
        named = [bay.name for bay in bays]
        self.names = [
            name if name and name != BUS and named.count(name) == 1 else f"{name or 'bay'} {at + 1}"
            for at, name in enumerate(named)
        ]

    def findings(self) -> tuple[list[Finding], list[Finding]]:
        """The faults in time order, and the other disturbances before the first of them."""
        faults: list[Finding] = []
        others: list[Finding] = []
        resume = 0.0
        for event in self._disturbances():
            later = bool(faults)
            if later and not self._is_new(event, faults[-1], resume):
                continue
            asked = self.panel.ask("fault", event.main)
            # A standing unbalance may be the instruments', so a faint sign in the first cycle hides nothing later.
            faint = event.edge is None and asked.fusion.belief[0] < thresholds.DISSENT
            if asked.label != "fault" or faint or (later and asked.doubt):
                if not later:
                    others.append(Finding(event.main, {"fault": asked}))
                continue
            finding = self._judge(event, {"fault": asked})
            if later and finding.view.brief and finding.answers["phases"].doubt:
                continue
            faults.append(finding)
            while (
                returned := finding.operation.returned
            ) is not None and returned + self.waves.window < self.waves.count:
                finding = self._on_reclose(finding, returned)
                faults.append(finding)
            done = finding.operation
            last = (
                math.inf if finding.end is None or (done.poles and done.closed is None) else done.closed or finding.end
            )
            resume = last + 1.5 * self.waves.cycle
        if not faults and self.edges and (not others or others[0].view.disturbance.edge):
            start = self._start()
            others.insert(0, Finding(start.main, {"fault": self.panel.ask("fault", start.main)}))
        # A doubtful sign that comes before a sure fault is not the record's fault.
        while len(faults) > 1 and faults[0].answers["fault"].doubt and not faults[1].fault.on_reclose:  # type: ignore[union-attr]
            others.append(faults.pop(0))
        return _joined(faults, self.waves), others

    def _disturbances(self) -> Iterator[Disturbance]:
        waves = self.waves
        if not self.edges or self._begins_disturbed():
            yield self._start()
        for edge, limit in zip(self.edges, self.limits, strict=False):
            if waves.stretch(edge.onset).stop - edge.onset > 2:
                yield Disturbance(waves, edge, limit)

    def _start(self) -> Disturbance:
        waves = self.waves
        limit = min(self.edges[0].onset if self.edges else waves.count, waves.stretches[0].stop)
        return Disturbance(
            waves, None, limit, waves.start + max(min(round(1.5 * waves.window), limit - waves.start), waves.window)
        )

    def _begins_disturbed(self) -> bool:
        """Whether the first cycle is worth a question of its own."""
        first, highest = self.waves.sizes[:, 0].tolist(), self.waves.highest.tolist()
        for rows in map(np.ndarray.tolist, self.waves.rows):
            volts, amps = [first[row] for row in rows[VOLTS]], [first[row] for row in rows[AMPS]]
            if min(volts) < 0.9 * max(*volts, min(highest[row] for row in rows[VOLTS])) or min(amps) < 0.5 * max(amps):
                return True
        return False

    def _is_new(self, event: Disturbance, last: Finding, resume: float) -> bool:
        """While one fault stands or its breaker is open, only a short circuit that it does not explain is another."""
        if event.onset > resume or last.answers.get("fault", last.answers["nature"]).doubt:
            return True
        view = event.main
        if last.view.shifted and not last.view.course.fed:
            return not view.shifted and not (view.pulse or view.brief) and (view.moved > 0.1 or view.rise > 2)
        return view.bay is not last.view.bay and view.course.fed and event.onset > (last.end or math.inf)

    def _on_reclose(self, before: Finding, onset: int) -> Finding:
        waves = self.waves
        reference = max(onset - max(round(waves.cycle / 4), 1), waves.stretch(onset).start + waves.window)
        event = Disturbance(waves, Edge(onset, reference), waves.count)
        view = event.main = event.views[before.view.disturbance.views.index(before.view)]
        view.load = before.view.load
        assert before.fault is not None
        where = replace(before.fault, on_reclose=True)
        return self._describe(view, {}, where, ())

    def _judge(self, event: Disturbance, answers: dict[str, Answer]) -> Finding:
        if event.edge is None and event.main.shifted:  # it shows its phase and its place when it strikes again
            for edge, limit in zip(self.edges[:4], self.limits, strict=False):
                strike = Disturbance(self.waves, edge, limit)
                if strike.main.pulse and strike.main.earth_share > 0.25:
                    again, where, _ = self._place(strike, answers)
                    return self._describe(event.views[strike.views.index(again)], answers, where, (), again)
        view, where, doubts = self._place(event, answers)
        return self._describe(view, answers, where, doubts)

    def _place(self, event: Disturbance, answers: dict[str, Answer]) -> tuple[View, Fault, tuple[str, ...]]:
        """The faulted bay's view, the bay and the direction, and any doubts that the criteria don't hold."""
        view, bay = event.main, None
        doubts: tuple[str, ...] = ()
        directions = [
            self.panel.read("direction", each, name) for each, name in zip(event.views, self.names, strict=True)
        ]
        if len(event.views) > 1:
            event.behind = [each for each, own in zip(event.views, directions, strict=True) if _is_behind(own)]
            answers["bay"] = self.panel.choose_bay(event.views, self.names, directions)
            bay = answers["bay"].label
            if bay is not None and bay != BUS:
                view = event.views[self.names.index(bay)]
        direction = None
        if bay != BUS and (view.has_currents or view.has_residual) and (view.has_voltages or view.has_u0):
            answers["direction"] = self.panel.answer("direction", directions[event.views.index(view)])
            direction = answers["direction"].label
        if bay == BUS and not view.shifted and not view.dip > 0.6:
            doubts = ("No feeder has the fault ahead of it, yet the voltage stays too high for a fault on the bus.",)
        if len(event.views) == 1 and self.waves.found.spare and direction != "reverse":
            bay = self.names[0]
        event.ahead = [view] if direction == "forward" or bay not in (None, BUS) else []
        return view, Fault(None, None, bay=bay, direction=direction), doubts

    def _describe(
        self, view: View, answers: dict[str, Answer], where: Fault, doubts: tuple[str, ...], strike: View | None = None
    ) -> Finding:
        waves, event = self.waves, view.disturbance
        event.earthing = self.earthing
        kind = self._type(view, answers)
        if strike is not None and answers["phases"].doubt:
            kind = self._type(strike, answers)
        if "earth" in answers and answers["earth"].label == "clear of earth" and kind is None:
            doubts += ("One phase changes but nothing goes to earth, as when a fault is seen through a transformer.",)
        earthing = self.earthing or None
        if (view.shifted or (len(kind or "") == 2 and "G" in (kind or ""))) and not where.on_reclose:
            answers["earthing"] = self.panel.ask("earthing", view)
            earthing = earthing or (None if answers["earthing"].doubt else answers["earthing"].label)
        course = event.main.course if view.shifted and not view.course.fed else view.course
        spike = 0 < view.pulse < waves.cycle / 5 and view.shift > 0.03  # a discharge, and no current from the source
        if view.shifted or spike:
            short_circuit = earthing in ("solid", "resistor") or (
                earthing is None and course.fed and not (spike or view.spiky)
            )
        else:
            short_circuit = True

        end, strikes = course.end, self._strikes(view, short_circuit)
        done = operation(view, end, where.direction == "forward" or (course.fed and where.direction is None))
        if done.interrupted:
            strikes = [strike for strike in strikes if strike < (end or 0) - waves.cycle] or strikes[:1]
        spacing = (strikes[-1] - strikes[0]) / max(len(strikes) - 1, 1) / waves.cycle
        ending = Ending(
            course.cycles,
            end is not None,
            course.held,
            done.interrupted or done.cut_off,
            short_circuit,
            len(strikes),
            spacing,
            view.spiky or course.brief,
        )
        answers["nature"] = self.panel.ask("nature", ending)
        nature = answers["nature"].label
        if nature == INTERMITTENT:
            end = None if event.stop - strikes[-1] < 2 * spacing * waves.cycle else strikes[-1] + waves.cycle

        evolved, phasors = self._settled(view, kind, course.end) if not view.brief else ((), None)
        current = None
        if phasors is not None and phasors.currents is not None and nature != INTERMITTENT:
            current = float(np.median(np.abs(phasors.currents).max(axis=1)))
        first = waves.values[view.rows[:4], event.onset : event.onset + event.first]
        fault = replace(
            where,
            type=kind,
            onset=waves.time(event.onset - 0.5) if event.edge else None,
            cleared=None if end is None or nature == INTERMITTENT else waves.time(end),
            current=current,
            nature=nature,
            strikes=tuple(waves.time(each - 0.5) for each in strikes)
            if nature in (INTERMITTENT, SELF_CLEARING)
            else (),
            evolved=evolved,
            phasors=phasors,
            short_circuit=short_circuit,
            peak=float(np.abs(first).max()) or None,
            earth_current=abs(view.settled[RESIDUAL] + view.before[RESIDUAL]) if current and view.shifted else None,
            shift=view.shift if view.shifted and view.has_voltages else None,
            dip=view.dip if view.has_voltages and not (view.brief or view.shifted) else None,
        )
        return Finding(view, answers, fault, done, end, earthing, doubts)

    def _type(self, view: View, answers: dict[str, Answer]) -> str | None:
        answers["phases"] = self.panel.ask("phases", view)
        phases = answers["phases"].label
        if phases is None or phases == "ABC":
            return phases
        answers["earth"] = earth = self.panel.ask("earth", view)
        if len(phases) == 1:
            return None if earth.label == "clear of earth" and not earth.doubt else f"{phases}G"
        return phases + "G" * (earth.label == "to earth")

    def _strikes(self, view: View, short_circuit: bool) -> list[int]:
        main, onset = view.disturbance.main, view.disturbance.onset
        if not main.shifted or (short_circuit and not (main.brief or main.spiky)):
            return [onset]
        return main.strikes

    def _settled(
        self, view: View, kind: str | None, end: float | None
    ) -> tuple[tuple[tuple[float, str], ...], Phasors | None]:
        """What the fault evolves into, and its cycles before that and before any pole opens."""
        waves, event = self.waves, view.disturbance
        last = event.stop if end is None else end - thresholds.POLE_SPREAD * waves.cycle
        if view.shifted:
            last = min(last, event.onset + 10 * waves.cycle)
        first = event.window_end
        count = min(max(int((last - first) / waves.cycle * 4), 0) + 1, _MOST_WINDOWS)
        ends = (first + np.arange(count) * (max(last - first, 0) / max(count - 1, 1))).astype(np.int64)
        phasors = waves.phasors(ends)[view.rows]
        evolved: tuple[tuple[float, str], ...] = ()
        if event.edge and kind and not view.shifted and count > 2:
            rows = AMPS if view.course.fed or not view.has_voltages else VOLTS
            shapes = [_shape(each) for each in (phasors[rows].T - np.array(view.before[rows])).tolist()]
            moved = [max(abs(now - then) for now, then in zip(shape, shapes[0], strict=True)) for shape in shapes]
            for at in sorted({count - 1, count // 2}):
                if moved[at] > thresholds.EVOLVED and not evolved:
                    answers: dict[str, Answer] = {}
                    later = Disturbance(waves, event.edge, event.stop, int(ends[at])).views[event.views.index(view)]
                    other = self._type(later, answers)
                    if other and other != kind and not any(answer.doubt for answer in answers.values()):
                        turn = int(ends[next(i for i, far in enumerate(moved) if far > thresholds.EVOLVED / 2)])
                        inside = [
                            e.onset for e in self.edges if max(turn - waves.window, event.onset) < e.onset <= turn
                        ]
                        turn = inside[0] if inside else turn - waves.step
                        evolved, count = ((waves.time(turn), other),), max(int(ends.searchsorted(turn, "right")), 1)
        sizes = np.abs(phasors[AMPS, :count]).max(axis=0)
        full = np.flatnonzero(sizes >= 0.7 * sizes.max())  # a high resistance may flash over, or an infeed be lost
        order = ["ABC".index(letter) for letter in view.bay.phases]
        before = np.array(view.before)
        kept = phasors[:, full].T
        return evolved, Phasors(
            waves.times[ends[full] - 1],
            kept[:, VOLTS][:, order] if view.has_voltages else None,
            kept[:, AMPS][:, order] if view.has_currents else None,
            before[VOLTS][order] if view.has_voltages and not view.blind else None,
            before[AMPS][order] if view.has_currents and event.edge else None,
            view.bay.phases,
        )


def _shape(changes: list[complex]) -> tuple[complex, float]:
    zero, positive, negative = sequences(changes)
    return (negative / positive, min(3 * abs(zero / positive), 1)) if positive else (0j, 0.0)


def _is_behind(readings: list[Reading]) -> bool:
    ahead, behind = map(max, zip(*(reading.beliefs or (0.0, 0.0) for reading in readings), strict=True))
    return behind > thresholds.DISSENT > ahead


def _joined(findings: list[Finding], waves: Waves) -> list[Finding]:
    """A fault that grows out of another is the same fault, and so are brief ones that recur on one phase."""
    joined: list[Finding] = []
    for finding in findings:
        last, fault = joined[-1] if joined else None, finding.fault
        if last is None or last.fault is None or fault is None or fault.on_reclose or fault.bay != last.fault.bay:
            joined.append(finding)
            continue
        first, onset = last.fault, finding.view.disturbance.onset
        if (
            first.type == fault.type
            and first.nature in (SELF_CLEARING, INTERMITTENT)
            and fault.nature in (SELF_CLEARING, INTERMITTENT)
        ):
            strikes = tuple(sorted({*first.strikes, *fault.strikes}))
            fault = replace(first, nature=INTERMITTENT, strikes=strikes, cleared=None, current=None)
            joined[-1] = replace(last, fault=fault, end=finding.end)
        elif onset < (math.inf if last.end is None else last.end) + 1.5 * waves.cycle and fault.onset is not None:
            same = fault.type == first.type
            evolved = (*first.evolved, *([] if same or not fault.type else [(fault.onset, fault.type)]), *fault.evolved)
            kept = (
                fault
                if same
                else replace(fault, type=first.type, phasors=first.phasors, short_circuit=first.short_circuit)
            )
            fault = replace(kept, onset=first.onset, direction=first.direction, evolved=evolved)
            joined[-1] = replace(last, fault=fault, operation=finding.operation, end=finding.end)
        else:
            joined.append(finding)
    return joined
