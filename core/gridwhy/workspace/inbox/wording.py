"""An event as people read it."""

from dataclasses import replace

from gridwhy.analysis.trace import Severity
from gridwhy.outcome import Outcome
from gridwhy.words import capital
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Event

_DISAGREEING = "Its records disagree on the fault."
_GRAVITY: dict[float, str] = {
    Severity.STANDING: "not cleared",
    Severity.FAILED_RECLOSE: "fault came back",
    Severity.FAILED_VT: "voltage reading lost",
}


def gravity_words(event: Event) -> str:
    return event.gravity if event.recurring else _GRAVITY.get(event.severity, event.gravity)


def event_outcome(workspace: Workspace, event: Event) -> Outcome:
    """Its lead's; but in doubt, until someone has looked, if its records are sure of different faults."""
    outcome = workspace.decisions.get(event.analysis or "").outcome
    if event.doubtful and not outcome.reasons and not event.reviewed:
        return replace(outcome, reasons=(_DISAGREEING,), advice="", heading="")
    return outcome


def event_headline(workspace: Workspace, event: Event) -> str:
    """gridwhy's own. An override is told beside it."""
    if event.recurring:
        return event.verdict
    return capital(event_outcome(workspace, event).as_it_stands(reviewed=event.reviewed))
