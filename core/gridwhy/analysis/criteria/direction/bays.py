"""Criteria that compare a record's bays with each other."""

import numpy as np

from gridwhy.analysis.criteria.direction.common import FORWARD, GRADES, NOT_SHIFTED
from gridwhy.analysis.criteria.table import (
    BEYOND_LOAD,
    Measured,
    criterion,
    scale,
)
from gridwhy.analysis.view import View
from gridwhy.analysis.waves import (
    AMPS,
    CURRENTS,
    ratio,
    rms,
)

CARRIES_THE_FAULT = 0.7  # of the largest bay's change


@criterion(
    "largest-current",
    "The largest change in current",
    "bay",
    "Comparison of bays",
    (
        scale("over the next bay's", "×", alike=1.15, larger=1.6),
        scale("of the largest of all", "", small=0.2, large=0.5),
        BEYOND_LOAD,
    ),
    GRADES,
    ("larger", "large", "fault", {FORWARD: 0.85}),
)
def largest_current(view: View) -> Measured:
    """Every source feeds the faulted line, so it carries more than any other. Bays that feed the bus are left out."""
    event = view.disturbance
    if event.main.shifted and not event.main.course.fed:
        return "An earth fault's current is too small here: a long healthy feeder may carry more."
    if view in event.behind:
        return "This bay feeds the fault."
    rivals = [other.weight for other in event.views if other is not view and other not in event.behind]
    strength = ratio(max(view.peaks[CURRENTS]), 2 * view.explained)
    return ratio(view.weight, max(rivals, default=0)), ratio(view.weight, event.main.weight), strength


@criterion(
    "past-the-incomer",
    "The same current in two bays",
    "bay",
    "Comparison of bays",
    (
        scale("difference from the other's change", "of its own", same=0.2, other=0.35),
        scale("the other's load", "× its own", alike=1.15, larger=1.5),
    ),
    GRADES,
    ("same", "larger", {FORWARD: 0.85}),
)
def past_the_incomer(view: View) -> Measured:
    """An incomer passes a feeder's fault current too, and if its CTs look into the bus it also has the fault ahead. It
    is the one that carried the other feeders' load as well."""
    event = view.disturbance
    rivals = [other for other in event.views if other is not view and other not in event.behind]
    if not rivals or view in event.behind or view.weight < CARRIES_THE_FAULT * event.main.weight or not view.course.fed:
        return "It is not one of two bays that carry the fault's current."
    rival = max(rivals, key=lambda other: other.weight)
    own, other = (each.changes[AMPS, : event.first] for each in (view, rival))
    return ratio(rms(own - other), rms(own)), ratio(rival.load, view.load)


@criterion(
    "against-the-others",
    "First transient against the other feeders'",
    "bay",
    "First transient",
    (
        scale("likeness to the others", opposite=-0.75, none=-0.4),
        scale("size", "of the largest other", small=0.7, large=1),
    ),
    GRADES,
    ("opposite", "large", {FORWARD: 0.85}),
)
def against_the_others(view: View) -> Measured:
    """The charging currents of all the healthy feeders return through the faulted one, so its first transient is the
    largest, and opposite to each of theirs. It takes three feeders to tell which is the odd one."""
    event = view.disturbance
    others = [other for other in event.views if other is not view and other.has_residual]
    if len(others) < 2 or not view.has_residual or event.edge is None:
        return "It takes the residual currents of three feeders."
    if event.main.has_u0 and not event.main.shifted:
        return NOT_SHIFTED
    likenesses, sizes = event.transients
    own, rest = event.views.index(view), [event.views.index(other) for other in others]
    return float(np.mean(likenesses[own, rest])), ratio(float(sizes[own]), float(sizes[rest].max()))
