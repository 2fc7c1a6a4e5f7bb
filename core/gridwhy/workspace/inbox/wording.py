"""An event as people read it."""

from dataclasses import replace

from gridwhy.analysis.trace import Severity
from gridwhy.outcome import Outcome
from gridwhy.words import capital
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Event, Events
from gridwhy.workspace.store.decisions import StoredDecision

_DISAGREEING = "Its records disagree on the fault."
_GRAVITY: dict[float, str] = {
    Severity.STANDING: "not cleared",
    Severity.FAILED_RECLOSE: "fault came back",
    Severity.FAILED_VT: "voltage reading lost",
}


def gravity_words(event: Event) -> str:
    return event.gravity if event.recurring else _GRAVITY.get(event.severity, event.gravity)


def with_gravity(headline: str, severity: float) -> str:
    """For a title, which tells only of what is still wrong."""
    if severity < Severity.SLOW_BREAKER:
        return headline
    return f"{headline}, {_GRAVITY.get(severity) or Severity(int(severity)).words}"


def event_doubts(workspace: Workspace, event: Event) -> tuple[str, ...]:
    if not event.doubtful:
        return ()
    if own := workspace.decisions.get(event.analysis or "").outcome.reasons:
        return own
    for item in Events(workspace).records(event) if not event.reviewed else ():
        if earlier := workspace.reviews.unrenewed(workspace.decisions.get(item.analysis or "")):
            return (earlier.of_earlier_version,)
    return (_DISAGREEING,)


def further_doubts(workspace: Workspace, stored: StoredDecision) -> tuple[str, ...]:
    """Why a confident analysis waits for a review all the same: for its file's past, or for the event that it tells."""
    if stored.kind != "analysis":
        return ()
    if earlier := workspace.reviews.unrenewed(stored):
        return (earlier.of_earlier_version,)
    told = (
        "SELECT 1 FROM records r JOIN events e ON e.id = event_id"
        " WHERE r.id = :input AND :id IN (e.analysis, account) AND NOT e.reviewed"
    )
    if workspace.database.value(told, vars(stored)):
        return event_doubts(workspace, Events(workspace).get(stored.input))
    return ()


def event_outcome(workspace: Workspace, event: Event) -> Outcome:
    """As seen from its station; but in doubt, until someone has looked, if the event is."""
    outcome = workspace.decisions.get(event.account or "").outcome
    if event.doubtful and not outcome.reasons and not event.reviewed:
        return replace(outcome, reasons=event_doubts(workspace, event), advice="", heading="")
    return outcome


def event_headline(workspace: Workspace, event: Event) -> str:
    """gridwhy's own. An override is told beside it."""
    if event.recurring:
        return event.verdict
    return capital(event_outcome(workspace, event).as_it_stands(reviewed=event.reviewed))
