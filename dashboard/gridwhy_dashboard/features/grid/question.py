"""The moment of a run that the address chooses, with its what-if."""

from contextlib import suppress
from dataclasses import dataclass
from math import isfinite, nan
from weakref import WeakKeyDictionary

from gridwhy.errors import GridwhyError
from gridwhy.grid.detect import Detection
from gridwhy.grid.moment import Moment, explain_moment, telling_moment
from gridwhy.grid.scales import Scale, power_scale
from gridwhy.outcome import Outcome
from gridwhy_dashboard.features.rules.story import ONLY_A_WHAT_IF, WHAT_IF, typed_inputs
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.story import Advice

GAP = "gap"  # "if.gap" is a locator's first input in the unit that the page shows, such as MW


@dataclass(frozen=True)
class Questioned:
    moment: Moment
    inputs: tuple[float, ...]  # none where the moment was not judged; a mismatch has its sign
    edits: dict[str, str]
    gap: Scale | None  # from a mismatch as the rules read it; the paper's detector has none


# Several regions of one page ask the same question, and answering it means a search.
_LAST: WeakKeyDictionary[Detection, tuple[object, Questioned]] = WeakKeyDictionary()


def chosen_moment(detection: Detection, query: Query) -> tuple[str, float]:
    """The address's generator and time; those that it leaves out are the most telling ones."""
    generator, time = telling_moment(detection, query.text("generator") or None)
    if typed := query.text("t"):
        time = float(detection.run.time[detection.run.index(typed_number(typed, "The moment"))])
    return generator, time


def question(detection: Detection, query: Query) -> Questioned:
    asked = (*chosen_moment(detection, query), query.prefixed(WHAT_IF))
    last = _LAST.get(detection)
    if last is None or last[0] != asked:
        last = _LAST[detection] = asked, _answer(detection, *asked)
    return last[1]


def _answer(detection: Detection, generator: str, time: float, typed: dict[str, str]) -> Questioned:
    one, sample = detection.scores_of(generator), detection.run.index(time)
    if not isfinite(one.score[sample]):
        return Questioned(explain_moment(detection, generator, time), (), {}, None)
    real, gap = one.inputs[sample].tolist(), None
    inputs, edits = typed_inputs(one.model, real, typed)
    if one.mismatch is not None:
        power = power_scale(detection.run, detection.power_unit, one.generator)
        gap, sign = Scale(one.sigma * power.factor, power.unit), -1 if one.mismatch[sample] < 0 else 1
        real[0] *= sign
        inputs[0] *= sign if inputs[0] > 0 else 1
        if GAP in typed:
            inputs[0] = nan
            with suppress(GridwhyError):
                inputs[0] = typed_number(typed[GAP], "The gap") / gap.factor
        edits.pop(one.model.base.attributes[0].name, None)
        if inputs[0] != real[0]:
            now = gap.said(inputs[0]) if isfinite(inputs[0]) else "missing"
            edits = {"gap": f"{gap.said(real[0])} → {now}"} | edits
    return Questioned(explain_moment(detection, generator, time, inputs if edits else None), tuple(inputs), edits, gap)


def edited_verdict(detection: Detection, asked: Questioned) -> tuple[Outcome, Advice] | None:
    """What the moment would read as, during a what-if."""
    moment, outcome = asked.moment, detection.outcome
    if not asked.edits:
        return None
    told = (moment.decision or moment.model.explain(asked.inputs)).outcome
    verdict = f"{moment.generator} at {detection.run.at(moment.time, 2)}: {told.verdict}"
    reasons = outcome.reasons if moment.decision else told.reasons
    edited = Outcome(verdict, moment.sentence, reasons, told.numbers, outcome.simulated, ONLY_A_WHAT_IF, verdict)
    return edited, Advice(moment.how_sure, edited.advice, moment.faulty)
