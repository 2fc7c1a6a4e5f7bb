"""What one cell of a table says: a name, a unit, a number or a time."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from gridwhy.files.units import find_unit

MISSING = (
    *("", "-", "--", "?", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "None", "none"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
)

_NUMBER = re.compile(r"[-+]?(\d[\d.,' ]*|[.,]\d+)([eE][-+]?\d+)?|[-+]?(?i:inf|infinity)")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a fraction, or a thousand and more
_WRITTEN = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([,' ])\d{3}(\2\d{3})*)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([.' ])\d{3}(\2\d{3})*)(,\d*)?([eE][-+]?\d+)?"),
}
_FORTRAN = re.compile(r"(\.\d*)[dD](?=[-+]\d)")  # it always writes the point and the sign, which 2D-1 and 1D00 lack
_JOINS = re.compile(r"(^-(?=\d|$)|(?<=\d)[\s_-]+(?=\d))|[\s_-]+")
_BRACKETED = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
# Of what the table of units lacks.
_OTHER_UNIT = re.compile(r"[(\[].*[)\]]|[kMmμu]?(Pa|m)|(?i:ohms?|ω)(/\w+)?|rad/s|°C|rpm|bar|-+|units?")


def tidy(cell: str) -> str:
    """The cell without its typography: full-width forms, odd spaces and minus signs."""
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-").strip()


def fold(text: str) -> str:
    """A name as it is compared: blind to case, spaces, underscores and hyphens, but for those that shape a number."""
    return _JOINS.sub(lambda join: "-" if join.lastindex else "", tidy(text).casefold())


def as_digit(name: str) -> str:
    """A yes-or-no verdict as its column holds it: "leak: yes" is "leak 1"."""
    column, colon, answer = name.rpartition(": ")
    return f"{column} {int(answer == 'yes')}" if colon and answer in ("no", "yes") else name


def class_key(name: str) -> str:
    """What two spellings of a name share. Numbers keep their signs and separators: 1-12 is not 11-2."""
    name = as_digit(name)
    plain = "".join(tidy(name).casefold().split())
    return re.sub(r"^(\d+)[.,]0$", r"\1", plain) if any(map(str.isdigit, plain)) else fold(name).rstrip(".") or name


def split_unit(heading: str) -> tuple[str, str]:
    """`power (MW)` as its name and its unit."""
    match = _BRACKETED.fullmatch(tidy(heading))
    return (match[1], match[2].strip()) if match else (heading, "")


def is_unit(cell: str) -> bool:
    return bool(find_unit(cell) or _OTHER_UNIT.fullmatch(tidy(cell)))


def usual_exponents(text: str) -> str:
    """With Fortran's 1.5D+03 as 1.5E+03."""
    return _FORTRAN.sub(r"\1E", text) if "D" in text or "d" in text else text


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(usual_exponents(tidy(cell))) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove to be in use."""
    marks = set()
    for cell in map(usual_exponents, map(tidy, cells)):
        if is_number(cell) and not _EITHER_WAY.fullmatch(cell):
            fitting = [mark for mark, form in _WRITTEN.items() if form.fullmatch(cell)]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks


def mixes_thousands(texts: Sequence[str]) -> bool:
    """Whether a column is written as 950 and 1.500 are, which no one way of writing decimals gives."""
    return any(text.lstrip("+-").isdecimal() for text in texts) and any(
        text.endswith("0") and _EITHER_WAY.fullmatch(text) for text in texts
    )


def number(cell: str, marks: set[str], point_may_group: bool = False) -> float:
    """The cell's value, given the table's decimal marks. The ValueError says what is wrong with it."""
    cell = usual_exponents(tidy(cell))
    if cell in MISSING or cell.lower().lstrip("+-") in ("inf", "infinity"):
        return math.nan
    if not is_number(cell):
        raise ValueError("is not a number. Correct it, or leave the cell empty")
    fitting = [mark for mark, form in _WRITTEN.items() if form.fullmatch(cell)]
    if _EITHER_WAY.fullmatch(cell) and (len(marks) == 1 or "," in cell or (point_may_group and not marks)):
        if len(marks) != 1:
            remedy = "with decimal points" if "," in cell else "without thousands separators, or separated by commas"
            raise ValueError(f"could be a decimal or hold a thousands separator. Save the numbers {remedy}")
        fitting = list(marks)
    if not fitting:
        raise ValueError("is not a number. Correct it, or leave the cell empty")
    grouping = "[,' ]" if fitting[0] == "." else "[.' ]"
    return float(re.sub(grouping, "", cell).replace(",", "."))
