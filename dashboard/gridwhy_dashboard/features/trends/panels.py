"""The parts of the trends' page."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import html

from gridwhy.words import counted, percent
from gridwhy.workspace.inbox.choice import Choice
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.store.log import Search
from gridwhy.workspace.trends.counts import Breakers, Overruled, Trends
from gridwhy.workspace.trends.periods import Period
from gridwhy_dashboard.features.inbox.narrowing import parameters, typed_period
from gridwhy_dashboard.features.trends import figures, story
from gridwhy_dashboard.ui.chart import charts
from gridwhy_dashboard.ui.controls import address, date_field, link, segments
from gridwhy_dashboard.ui.layout import card, headline, headlines, note, notice, row, simulated_badge
from gridwhy_dashboard.ui.table import paging, table
from gridwhy_dashboard.ui.view import View

_PERIODS = {"30d": (30, "30 days"), "13w": (91, "13 weeks"), "12m": (365, "12 months")}
_ALL, _USUAL = "all", "12m"
_BREAKERS_SHOWN = 4


def chosen_period(view: View) -> tuple[str, Period]:
    """Its key among the picker's, which is empty for typed days. Unasked, the last year, if anything happened in it."""
    if (typed := typed_period(view)).bounded:
        return "", typed
    key = view.choice("period", ("", *_PERIODS, _ALL))
    if not key:
        usual = Trends(view.workspace, Period.latest(*_PERIODS[_USUAL]))
        key = _USUAL if not usual.demo and usual.span() else _ALL
    return key, Period.latest(*_PERIODS[key]) if key in _PERIODS else Period()


def period_picker(view: View, key: str) -> html.Div:
    options = {name: words for name, (_, words) in _PERIODS.items()} | {_ALL: "All time"}
    untyped: dict[str, Any] = dict.fromkeys(("from", "to"))
    return row(
        segments("period", options, key, label="Period", **untyped),
        *(date_field(name, name.capitalize(), view.text(name), lazy=True) for name in untyped),
    )


def numbers(period: Period, totals: Mapping[str, int], breakers: Breakers, said: Overruled) -> html.Dl:
    def inbox(**choice: Any) -> str:
        return address("/lines", parameters(Choice(period=period, each=True, **choice)))

    serious, growing = totals["serious"], len(breakers.growing)
    return headlines(
        headline(
            f"{serious + totals['fault']:,}",
            "Faults",
            f"among {counted(sum(totals.values()), 'event')} {period.words}",
            href=inbox(fault="any"),
        ),
        headline(
            f"{serious:,}",
            "Serious faults",
            "something was still wrong afterwards, or a breaker was slow",
            tone="fault" if serious else "plain",
            href=inbox(fault="any", serious=True),
        ),
        headline(
            f"{growing:,}" if breakers.tested else "–",
            "Breakers getting slower",
            f"of {breakers.tested:,} with enough operations" if breakers.tested else "too few operations to tell",
            tone="fault" if growing else "plain",
        ),
        headline(
            "–" if said.share is None else percent(said.share),
            "Overridden by people",
            f"{said.overruled:,} of {said.reviewed:,} reviewed" if said.reviewed else "none reviewed yet",
            href=inbox(review="overridden") if said.reviewed else None,
        ),
    )


def simulated_notice(trends: Trends) -> Any:
    if trends.demo:
        return notice(row(simulated_badge(), "These are the demo's events.", link("Import your own records", "/lines")))
    count = trends.simulated()
    return notice(row(simulated_badge(), f"Simulated records make {count:,} of these events.")) if count else None


def undated_note(period: Period, count: int) -> Any:
    if not count:
        return None
    counts = (
        "are in no period, so they count only under All time" if period.bounded else "count in all but the first chart"
    )
    events = link(counted(count, "event"), "/lines", parameters(Choice(undated=True, each=True)))
    return note("Records with no clock, or one before 1990 or in the future, ", f"{counts}: ", events, ".")


def breakers_card(view: View, trends: Trends, breakers: Breakers) -> html.Section:
    start, pager = paging(view, len(breakers.growing), _BREAKERS_SHOWN, "breakers")
    shown = breakers.growing[start : start + _BREAKERS_SHOWN]
    rows = [
        [
            link(one.name, "/lines", parameters(Choice(breaker=one.place, each=True))),
            *(f"{1000 * seconds:,.0f} ms" for seconds in (one.growth.early, one.growth.late)),
            one.growth.operations,
        ]
        for one in shown
    ]
    listed = [
        table(("Breaker", "It took", "It now takes", "Operations compared"), rows, label="Breakers", numeric=(1, 2, 3)),
        charts(*(figures.breaker_chart(one, trends.operations(one.place)) for one in shown)),
        pager if len(breakers.growing) > _BREAKERS_SHOWN else None,
    ]
    return card(
        html.P(story.of_breakers(breakers)),
        *listed * bool(shown),
        title="Breaker times",
        lead="From the relay's trip to the end of the fault current, over each one's latest operations in any period.",
    )


def reviews_card(view: View, trends: Trends, said: Overruled) -> html.Section:
    return card(
        html.P(story.of_reviews(said, trends.period)),
        charts(figures.reviews(trends.period, said).chart()) if said.reviewed else None,
        None if trends.demo else _other_reviews(view, trends.period),
        title="How often people overrule gridwhy",
    )


def _other_reviews(view: View, period: Period) -> Any:
    """Those are no events, so they open the log."""
    days = {"since": period.query.get("from"), "until": period.query.get("to")}
    counts = view.workspace.log.reviewed(Search(since=days["since"] or "", until=days["until"] or ""), but="analysis")

    def cell(kind: str, review: str, status: str | None) -> Any:
        count = sum(counts[kind, review, one] for one in ([status] if status else ["accepted", "review"]))
        return link(f"{count:,}", "/log", days, kind=kind, review=review, status=status, latest=1) if count else "0"

    rows = [
        [title, *(cell(kind, review, status) for status in (None, "accepted") for review in ("accepted", "overridden"))]
        for kind, title in TITLES.items()
        if any(key[0] == kind for key in counts)
    ]
    headings = ("Other decisions", "Confirmed", "Overridden", "Confident, confirmed", "Confident, overridden")
    return table(headings, rows, label="Reviews of other decisions", numeric=(1, 2, 3, 4)) if rows else None


def as_tables(charted: Sequence[figures.Bars]) -> list[Any]:
    """The same marks as links, for the keyboard."""
    parts = []
    for bars in charted:
        rows = [
            [mark.name, mark.series, link(f"{mark.count:,}", "/lines", parameters(mark.choice))]
            for bar in bars.bars
            for mark in bar
            if mark.count
        ]
        parts += [html.H3(bars.title), table((bars.named, "Counted", "Events"), rows, label=bars.title, numeric=[2])]
    return parts
