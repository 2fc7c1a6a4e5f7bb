"""Named values from the browser, checked as they are read: a URL's query or a form's fields."""

import math
from collections.abc import Collection, Mapping

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files import cells


class Query:
    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self.values = dict(values or {})

    def get(self, name: str) -> str | None:
        """None if it is absent; empty if it was left blank."""
        return self.values.get(name)

    def prefixed(self, prefix: str) -> dict[str, str]:
        """All the values whose names begin so, by the rest of their names."""
        return {name.removeprefix(prefix): value for name, value in self.values.items() if name.startswith(prefix)}

    def text(self, name: str, default: str = "") -> str:
        value = (self.get(name) or "").strip()
        limits.TEXT.check(len(value), _called(name))
        return value or default

    def flag(self, name: str, default: bool = False) -> bool:
        return self.choice(name, ("0", "1"), str(int(default))) == "1"

    def choice(self, name: str, options: Collection[str], default: str | None = None) -> str:
        """One of the options; the first, unless another default is given."""
        value = self.text(name)
        if value and value not in options:
            raise GridwhyError(f"{_called(name)}: {value[:40]!r} is not one of the choices. Choose another.")
        return value or (next(iter(options)) if default is None else default)

    def number(self, name: str, default: float, low: float = -math.inf, high: float = math.inf) -> float:
        """The default if it is absent. A blank is an error, never a silent default."""
        typed = self.get(name)
        return default if typed is None else typed_number(typed, _called(name), low, high)

    def integer(self, name: str, default: int, low: int = 0, high: int = 2**32 - 1) -> int:
        value = self.number(name, default, low, high)
        if value != int(value):
            raise GridwhyError(f"{_called(name)} must be a whole number.")
        return int(value)


def typed_number(typed: str, label: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A number as someone typed it, with a decimal point or comma."""
    try:
        value = cells.number(typed, set())
    except ValueError as why:
        raise GridwhyError(f"{label}: {typed[:40]!r} {str(why).split('.')[0]}.") from None
    if not math.isfinite(value):
        raise GridwhyError(f"{label} needs a number.")
    if not low <= value <= high:
        raise GridwhyError(f"{label} must be between {low:,.10g} and {high:,.10g}.")
    return value


def _called(name: str) -> str:
    return name.replace("_", " ").capitalize()
