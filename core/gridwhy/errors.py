"""The errors that users are meant to read."""

import logging
from enum import StrEnum
from typing import Self


class Code(StrEnum):
    """What kind of trouble it is. Each face offers its own remedy for a code: an option, or a field."""

    INPUT = "input"
    CHANNELS = "channels"  # the user must say which channel is which
    RATE = "rate"  # or the sampling rate
    FREQUENCY = "frequency"  # or the system's frequency
    LAYOUT = "layout"  # or where a table's header is, its separator, its time column or that column's unit
    COLUMNS = "columns"  # or what each column of a PMU export holds
    BASELINE = "baseline"  # the baseline is another grid's
    INCOMPLETE_ROWS = "incomplete-rows"
    HAND_LABELS = "hand-labels"  # a labels file differs from labels that were set by hand
    MISSING = "missing"  # the workspace has no such thing
    LIMIT = "limit"
    CONFLICT = "conflict"
    BUSY = "busy"
    ROLE = "role"  # the person's role doesn't allow it
    SIGN_IN = "sign-in"  # it is not known who is asking
    WAIT = "wait"  # after too many wrong passwords
    LAST_ADMINISTRATOR = "last-administrator"
    WORKSPACE = "workspace"
    MEMORY = "memory"
    UNEXPECTED = "unexpected"  # gridwhy's own fault


class GridwhyError(ValueError):
    """Something the user can put right. The message is one line: the file, the place and the remedy.

    It names no option of a command and no field of a page.
    """

    code = Code.INPUT

    def __init__(self, message: str, code: Code | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code

    def about(self, place: str) -> Self:
        """The same error, said of a file or a place."""
        return type(self)(f"{place}: {self}", self.code)


class LimitError(GridwhyError):
    """Input past one of the stated limits."""

    code = Code.LIMIT


class ConflictError(GridwhyError):
    """Someone else changed the same thing first."""

    code = Code.CONFLICT


def readable(error: Exception, place: str = "") -> GridwhyError:
    """Any error as a user should read it. One that is gridwhy's own fault is logged, and blames no input."""
    if isinstance(error, GridwhyError):
        return error
    if isinstance(error, MemoryError):
        said = GridwhyError("There is not enough memory for this input. Work on it in smaller parts.", Code.MEMORY)
    else:
        logging.getLogger("gridwhy").error("Unexpected error%s", place and f" on {place!r}", exc_info=error)
        said = GridwhyError(
            f"Something went wrong in gridwhy ({type(error).__name__}), not in your input. Its log has the details.",
            Code.UNEXPECTED,
        )
    return said.about(place) if place else said
