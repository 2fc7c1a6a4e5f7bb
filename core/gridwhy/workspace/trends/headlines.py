"""The few numbers that the overview opens with."""

from dataclasses import dataclass

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.choice import Choice
from gridwhy.workspace.inbox.events import Event, Events
from gridwhy.workspace.trends.counts import Breaker, Overruled, Trends
from gridwhy.workspace.trends.periods import Period

_LATELY_DAYS = 30
_MOST_PRESSING = 5


@dataclass(frozen=True)
class Headlines:
    demo: bool  # whether they are the demo's, and so simulated
    period: Period  # the last 30 days; or all time, if nothing happened in those
    events: int  # in that period, each of a recurring fault's by itself
    faults: int
    serious: int  # of any time, and not yet reviewed. Here and below, a recurring fault counts once
    waiting: int  # for a review
    reviewed: int
    recurring: int  # whose latest fault no one has reviewed
    growing: list[Breaker]
    overruled: Overruled  # of any time
    pressing: list[Event]  # the worst that no one has reviewed


def headlines(workspace: Workspace, demo: bool | None = None) -> Headlines:
    """Unless told which, they are the demo's until the user has brought a record."""
    with workspace.database.snapshot():
        events = Events(workspace, demo)
        always = Trends(workspace, Period(), events.demo)
        lately = Trends(workspace, Period.latest(_LATELY_DAYS, f"{_LATELY_DAYS} days"), events.demo)
        if not any((totals := lately.totals()).values()):
            lately, totals = always, always.totals()
        states = events.tally()
        return Headlines(
            demo=events.demo,
            period=lately.period,
            events=sum(totals.values()),
            faults=totals["serious"] + totals["fault"],
            serious=events.count(Choice(state="open", serious=True)),
            waiting=states.get("review", 0),
            reviewed=states.get("reviewed", 0),
            recurring=events.count(Choice(state="open", recurring=True)),
            growing=always.breakers().growing,
            overruled=always.overruled(),
            pressing=events.listed(Choice(state="open"), limit=_MOST_PRESSING),
        )
