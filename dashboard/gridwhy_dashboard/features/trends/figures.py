"""The trends' charts. Each mark carries the choice that lists its events, and a click opens the inbox on it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gridwhy.words import capital
from gridwhy.workspace.inbox.choice import NO_CAUSE, TYPES, Choice
from gridwhy.workspace.inbox.events import clock
from gridwhy.workspace.trends.counts import SORTS, Breaker, Feeder, Overruled
from gridwhy.workspace.trends.operations import Operation
from gridwhy.workspace.trends.periods import Period, Step
from gridwhy_dashboard.features.inbox.narrowing import TYPE_WORDS, parameters
from gridwhy_dashboard.features.trends.story import left_out
from gridwhy_dashboard.ui import theme
from gridwhy_dashboard.ui.figure import Chart, axis, figure

_SORTS = {"serious": "Serious faults", "fault": "Other faults", "none": "No fault", "unclear": "Not known"}
_FAULTS: dict[str, Any] = {"color": theme.FAULT}
_LOOKS: dict[str, dict[str, Any]] = {
    "Serious faults": _FAULTS,
    "Other faults": _FAULTS,
    "Faults": _FAULTS,
    "No fault": {"color": theme.NEUTRAL},
    "Not known": {"color": theme.NEUTRAL, "pattern": {"shape": "/", "bgcolor": theme.SURFACE, "fgcolor": theme.MUTED}},
    "Events": {"color": theme.BLUE},
    "Confirmed": {"color": theme.GREEN},
    "Overridden": {"color": theme.VIOLET, "pattern": {"shape": "/"}},
}
_TYPES = ("phase-earth", "phase-phase", "two-phase-earth", "ABC", "untyped", "none", "unknown", "other")
_MOST_CAUSES = 10
_NAME_LENGTH = 34
_BAR_PIXELS = 28
_FEW = 8  # below so many, an axis of counts would be given fractions
_MOST_TICKS = 6


@dataclass(frozen=True)
class Mark:
    name: str  # of its bar
    series: str  # its part of the bar
    count: int
    choice: Choice


@dataclass(frozen=True)
class Bars:
    title: str
    how_to_read: str
    named: str  # what the bars' names are
    bars: Sequence[Sequence[Mark]]
    upright: bool = False
    wide: bool = False

    def chart(self) -> Chart:
        names = [bar[0].name for bar in self.bars]
        series = [one for one in _LOOKS if any(mark.series == one and mark.count for bar in self.bars for mark in bar)]
        totals = [sum(mark.count for mark in bar) for bar in self.bars]
        counts = axis("Events", rangemode="tozero", tickformat=",d", dtick=1 if max(totals) < _FEW else None)
        every = -(-len(names) // _MOST_TICKS) if self.upright else 1
        ticks = [
            name if self.upright else f"{_short(name)} ({total:,})" for name, total in zip(names, totals, strict=True)
        ]
        across: dict[str, Any] = {
            "tickvals": list(range(len(names)))[::every],
            "ticktext": ticks[::every],
            "showgrid": False,
        }
        ends = [-0.6, len(names) - 0.4]
        axes: dict[str, Any] = (
            {"xaxis": axis(self.named, range=ends, **across), "yaxis": counts}
            if self.upright
            else {"xaxis": counts, "yaxis": axis(range=ends[::-1], **across)}
        )
        drawn = figure(
            [self._trace(one) for one in series],
            300 if self.upright else 90 + _BAR_PIXELS * len(names),
            opens="/lines",
            barmode="stack",
            showlegend=len(self.bars[0]) > 1,
            **axes,
        )
        rows = [[mark.name, mark.series, mark.count] for bar in self.bars for mark in bar]
        drawn["meta"] = {"rows": [[self.named, "Counted", "Events"], *rows]}
        return Chart(self.title, self.how_to_read, drawn, wide=self.wide, least_width=0)

    def _trace(self, series: str) -> dict[str, Any]:
        marks = {at: mark for at, bar in enumerate(self.bars) for mark in bar if mark.series == series and mark.count}
        along, size = "xy" if self.upright else "yx"
        return {
            "type": "bar",
            "name": series,
            "orientation": "v" if self.upright else "h",
            along: list(marks),
            size: [mark.count for mark in marks.values()],
            "width": 0.75,
            "marker": _LOOKS[series],
            "opacity": 0.45 if series == _SORTS["fault"] else 1,  # a marker's own would not show in the legend
            "hovertext": [f"{mark.name}\n{series}: {mark.count:,}" for mark in marks.values()],
            "hoverinfo": "text",
            "meta": {"click": [parameters(mark.choice) for mark in marks.values()]},
        }


def _short(name: str) -> str:
    return name if len(name) <= _NAME_LENGTH else f"{name[: _NAME_LENGTH // 2]}…{name[-_NAME_LENGTH // 2 :]}"


def _within(period: Period, choice: Choice) -> Choice:
    return replace(choice, period=period, each=True)


def over_time(step: Step, counts: Mapping[Period, Mapping[str, int]], undated: int) -> Bars:
    form = {"week": "{0.day} {0:%b %Y}", "month": "{0:%b %Y}", "year": "{0:%Y}"}[step]
    bars = [
        [
            Mark(form.format(part.first), name, held[sort], _within(part, SORTS[sort][1]))
            for sort, name in _SORTS.items()
        ]
        for part, held in counts.items()
    ]
    how = f"The first and the last bar may cover less than a {step}. Click any bar on this page to list its events."
    how += left_out(undated)
    return Bars(
        f"Events by {step}", how, "Week beginning" if step == "week" else capital(step), bars, upright=True, wide=True
    )


def worst_feeders(period: Period, feeders: Sequence[Feeder]) -> Bars:
    bars = [
        [
            Mark(one.name, _SORTS[sort], count, _within(period, Choice(place=one.place, serious=sort == "serious")))
            for sort, count in (("serious", one.serious), ("fault", one.faults - one.serious))
        ]
        for one in feeders
    ]
    return Bars(
        "The feeders with the most faults",
        "A fault that several devices recorded counts once.",
        "Feeder",
        bars,
        wide=True,
    )


def by_type(period: Period, types: Counter[str]) -> Bars:
    looks = {"none": "No fault", "unknown": "Not known", "other": "Not known"}
    marks = [
        Mark(capital(TYPE_WORDS[kind]), looks.get(kind, "Faults"), count, _within(period, Choice(fault=kind)))
        for kind in _TYPES
        if (count := sum(types[one] for one in TYPES[kind]))
    ]
    how = "Red bars are faults. Where a person overrode a verdict, theirs is counted."
    return Bars("Events by type", how, "Type", [[mark] for mark in marks])


def by_cause(period: Period, causes: Counter[str]) -> Bars:
    known = sorted(causes.keys() - {""}, key=lambda cause: (-causes[cause], cause))
    marks = [
        Mark(capital(one), "Events", causes[one], _within(period, Choice(cause=one))) for one in known[:_MOST_CAUSES]
    ]
    marks += [Mark("Not known", "Not known", causes[""], _within(period, Choice(cause=NO_CAUSE)))] * bool(causes[""])
    how = "A fault's cause is known once its record is labelled, or a classifier trained on your records is confident."
    if rare := sum(causes[cause] for cause in known[_MOST_CAUSES:]):
        how += f" Rarer causes, with {rare:,} in all, are left out."
    return Bars("Events by cause", how, "Cause", [[mark] for mark in marks])


def reviews(period: Period, said: Overruled) -> Bars:
    groups = {
        "accepted": ("gridwhy was confident", said.confident, said.confident_overruled),
        "review": ("It asked for a review", said.reviewed - said.confident, said.overruled - said.confident_overruled),
    }
    bars = [
        [
            Mark(name, capital(review), count, _within(period, Choice(status=status, review=review)))
            for review, count in (("confirmed", reviewed - overruled), ("overridden", overruled))
        ]
        for status, (name, reviewed, overruled) in groups.items()
    ]
    how = "An overridden verdict that gridwhy was confident of is the kind to look into."
    return Bars("What people made of the events that they reviewed", how, "Verdict", bars)


def breaker_chart(breaker: Breaker, operations: Sequence[Operation]) -> Chart:
    times, milliseconds = (
        [clock(one.moment) for one in operations],
        [round(1000 * one.seconds, 1) for one in operations],
    )
    points = {
        "x": times,
        "y": milliseconds,
        "mode": "markers",
        "name": "Trip to clearing (ms)",
        "marker": {"color": theme.FAULT, "size": 9},
        "meta": {"click": [{"record": one.record} for one in operations]},
    }
    drawn = figure(
        [points],
        220,
        opens="/lines",
        xaxis=axis("Time, on the device's clock", type="date"),
        yaxis=axis("Trip to clearing (ms)", rangemode="tozero"),
        showlegend=False,
    )
    rows = [[breaker.name, *point] for point in zip(times, milliseconds, strict=True)]
    drawn["meta"] = {"rows": [["Breaker", "Time", "Trip to clearing (ms)"], *rows]}
    return Chart(breaker.name, "Each dot is one operation. Click it to open its record.", drawn)
