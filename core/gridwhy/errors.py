"""The errors that users are meant to read."""


class GridwhyError(ValueError):
    """Something the user can put right. The message is one line: the file, the place and the remedy."""


class LimitError(GridwhyError):
    """Input past one of the stated limits."""


class ConflictError(GridwhyError):
    """Someone else changed the same thing first."""
