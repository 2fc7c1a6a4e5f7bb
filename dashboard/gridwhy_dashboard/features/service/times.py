"""Times as an operator reads them."""

import time
from datetime import UTC, datetime

from dash import html

from gridwhy.words import counted
from gridwhy.workspace.store.database import when

_UNITS = ((86_400, "day"), (3_600, "hour"), (60, "minute"))


def ago(moment: float | None) -> html.Span | None:
    """With the time itself on hover."""
    if moment is None:
        return None
    seconds = time.time() - moment
    said = next((f"{counted(int(seconds // size), unit)} ago" for size, unit in _UNITS if seconds >= size), "just now")
    return html.Span(said, title=when(datetime.fromtimestamp(moment, UTC).isoformat()), className="unbroken")
