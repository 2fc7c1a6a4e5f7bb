"""What one cell of a table says: a name, a unit, a number or a time."""

import math
import re
import unicodedata
from collections.abc import Iterable

MISSING = (
    *("", "-", "--", "?", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "None", "none"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
)
SECONDS_IN = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "min": 60.0, "h": 3600.0}

_NUMBER = re.compile(r"[-+]?(\d[\d.,' ]*|[.,]\d+)([eE][-+]?\d+)?|[-+]?(?i:inf|infinity)")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a fraction, or a thousand and more
_WRITTEN = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([,' ]\d{3})+)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?([eE][-+]?\d+)?"),
}
_JOINS = re.compile(r"(^-(?=\d|$)|(?<=\d)[\s_-]+(?=\d))|[\s_-]+")
_BRACKETED = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_UNIT = re.compile(r"[(\[].*[)\]]|[kMmμu]?(s|A|V|W|VA|var|Hz|Pa|m)|rad(/s)?|deg|°C?|p\.?u\.?|rpm|bar|sec|%|-+|units?")


def tidy(cell: str) -> str:
    """The cell without its typography: full-width forms, odd spaces and minus signs."""
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-").strip()


def fold(text: str) -> str:
    """A name as it is compared: blind to case, spaces, underscores and hyphens, but for those that shape a number."""
    return _JOINS.sub(lambda join: "-" if join.lastindex else "", tidy(text).casefold())


def split_unit(heading: str) -> tuple[str, str]:
    """`power (MW)` as its name and its unit."""
    match = _BRACKETED.fullmatch(tidy(heading))
    return (match[1], match[2].strip()) if match else (heading, "")


def is_unit(cell: str) -> bool:
    return _UNIT.fullmatch(tidy(cell)) is not None


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(tidy(cell)) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove to be in use."""
    marks = set()
    for cell in map(tidy, cells):
        if is_number(cell) and not _EITHER_WAY.fullmatch(cell):
            fitting = [mark for mark, form in _WRITTEN.items() if form.fullmatch(cell)]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks


def number(cell: str, marks: set[str]) -> float:
    """The cell's value, given the table's decimal marks. The ValueError says what is wrong with it."""
    cell = tidy(cell)
    if cell in MISSING or cell.lower().lstrip("+-") in ("inf", "infinity"):
        return math.nan
    if not is_number(cell):
        raise ValueError("is not a number. Correct it, or leave the cell empty")
    fitting = [mark for mark, form in _WRITTEN.items() if form.fullmatch(cell)]
    if _EITHER_WAY.fullmatch(cell) and (len(marks) == 1 or "," in cell):
        if len(marks) != 1:
            raise ValueError("could be a decimal or hold a thousands separator. Save the numbers with decimal points")
        fitting = list(marks)
    if not fitting:
        raise ValueError("is not a number. Correct it, or leave the cell empty")
    grouping = "[,' ]" if fitting[0] == "." else "[.' ]"
    return float(re.sub(grouping, "", cell).replace(",", "."))
