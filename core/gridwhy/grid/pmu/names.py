"""What a column of a PMU export holds, and of which place, from its headings and its file's name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from gridwhy.files.cells import split_unit
from gridwhy.files.units import find_unit

QUANTITIES = {
    "vm": "voltage magnitude",
    "va": "voltage angle",
    "im": "current magnitude",
    "ia": "current angle",
    "f": "frequency",
    "p": "active power",
    "q": "reactive power",
    "setpoint": "set-point",
    "stat": "status word",
}
KINDS = ("generator", "line")
UNUSED = "unused"
MEASURES = {"vm": "voltage", "im": "current", "va": "angle", "ia": "angle", "f": "frequency"} | dict.fromkeys(
    ("p", "q", "setpoint"), "power"
)

_GAP = r"[\s_.:/|-]*"
_VOLTS, _AMPS = r"(?:bus)?(?:voltage|volts?|vol|v|u)", r"(?:line?)?(?:current|curr?|amps?|i)"
_SEQUENCE = rf"(?:1|\+|ps?|pos(?:itive)?(?:{_GAP}seq(?:uence)?)?|ph(?:asor)?)"
_SIZE, _ANGLE = r"(?:magnitude|magn?|mod|abs|rms|m)", rf"(?:(?:phase{_GAP})?angle|ang|phase|pha?|arg|a)"
_OTHER_PHASE = rf"(?:(?:phase{_GAP})?(?:[bcn02]|[bc]n|l[23])|neg|zero)"
_PHASE_A = rf"(?:phase{_GAP})?(?:an?|l1)"


def _phasor(letter: str, part: str, which: str = f"{_SEQUENCE}?") -> str:
    return rf"{letter}{_GAP}{which}{_GAP}{part}|{which}{_GAP}{letter}{_GAP}{part}"


_WORDS = (
    (UNUSED, rf"rocof|df{_GAP}dt|dfreq|" + _phasor(f"(?:{_VOLTS}|{_AMPS})", f"(?:{_SIZE}|{_ANGLE})", _OTHER_PHASE)),
    ("vm", _phasor(_VOLTS, _SIZE)),
    ("va", _phasor(_VOLTS, _ANGLE)),
    ("im", _phasor(_AMPS, _SIZE)),
    ("ia", _phasor(_AMPS, _ANGLE)),
    ("vm of A", _phasor(_VOLTS, _SIZE, _PHASE_A)),
    ("va of A", _phasor(_VOLTS, _ANGLE, _PHASE_A)),
    ("im of A", _phasor(_AMPS, _SIZE, _PHASE_A)),
    ("ia of A", _phasor(_AMPS, _ANGLE, _PHASE_A)),
    ("setpoint", rf"(?:(?:mw|p){_GAP})?(?:set{_GAP}point|base{_GAP}point)|p{_GAP}(?:ref|set)"),
    ("q", rf"reactive(?:{_GAP}power)?|q(?:gen)?(?:{_GAP}mvar)?|[km]?vars?"),
    ("p", rf"(?:(?:active|real){_GAP})?power|p(?:gen)?(?:{_GAP}mw)?|[km]w"),
    ("f", rf"(?:frequency|freq|frq|fq|f)(?:{_GAP}hz)?|hz"),
    ("stat", rf"stat(?:us)?(?:{_GAP}(?:word|flags?))?|flags?"),
    ("vm", rf"{_VOLTS}(?:{_GAP}kv)?|kv"),
    ("im", _AMPS),
    ("va", r"angle|ang|theta"),
)
_UNIT_AFTER = r"(?:[\s_]+(?P<unit>deg|rad|pu|k?v|k?a))?"
_FORMS = (
    "(?:{words})" + _UNIT_AFTER,
    r"(?P<point>.+?)[\s_.:/|-]+(?:{words})" + _UNIT_AFTER,
    r"(?:{words})[\s_.:/|-]+(?P<point>.+)",
)
_BY_UNIT = {"voltage": "vm", "current": "im", "frequency": "f", "power": "p"}
_VALUE = re.compile(r"val(?:ue)?|reading|measurement|data", re.IGNORECASE)

_GENERATOR = re.compile(r"(?<![a-z])(?:gen(?:erator)?|unit|machine|(?:g|u|gt|st|ct|tg)[\s_-]?\d+)(?![a-z])", re.I)
_LINE = re.compile(r"(?<![a-z])(?:ln|line|tie|ckt|circuit|branch|feeder|xfmr|load|to|l\d+)(?![a-z])|->|→", re.I)
_BRANCH = re.compile(r"(?P<bus>\d+\|[^|]*)\|(?P<far>\d+\|[^|]*)\|[^|]*")
_AT_STATION = re.compile(r"(?P<bus>.+?)[:./](?:ln|line|gen|unit|xfmr|load)(?![a-z]).*", re.IGNORECASE)
_RATED_KV = re.compile(r"\s(\d+\.\d*)\s*$")


@dataclass(frozen=True)
class Meaning:
    """What one column holds."""

    point: str
    quantity: str  # a key of QUANTITIES, or UNUSED
    unit: str = ""
    kind: str = ""  # one of KINDS, where the user has said
    stand_in: bool = False  # phase A, which serves where there is no positive sequence


def is_value(heading: str) -> bool:
    """Whether it heads the values of a long table."""
    return bool(_VALUE.fullmatch(split_unit(heading)[0]))


def recognise(headings: Sequence[str], file: str = "", *, by_file: bool = False) -> Meaning | None:
    """`headings` are the column's cells above the data. `file` is its file's stem, in an export of several files.

    With `by_file`, the file's name gives the quantity if it can, and the headings only the place.
    """
    unit, words = "", list[str]()
    for heading in headings:
        name, bracketed = split_unit(heading)
        before, _, closing = name.rpartition(" in ")
        if before and not bracketed and find_unit(closing):
            name, bracketed = before, closing
        if bracketed and not find_unit(bracketed):
            closed = bracketed.replace(" ", "")
            name, bracketed = (name, closed) if find_unit(closed) else (heading, "")
        if words and find_unit(name) and (not _split(name) or any(map(_split, words))):
            name, bracketed = "", name
        unit = unit or bracketed
        words += [name.strip()] if any(map(str.isalnum, name)) else []

    splits = [(at, split) for at, word in enumerate(words) if (split := _split(word))]
    of_file = _split(file) if by_file else None
    if splits and not of_file:
        at, found = min(splits, key=lambda pair: bool(pair[1].point))
        words[at] = found.point
    elif of_file:
        found = of_file
    elif (known := find_unit(unit)) and known.quantity in _BY_UNIT:
        found = Meaning("", _BY_UNIT[known.quantity])
    else:
        return None
    parts: list[str] = []
    for word in filter(None, words):
        parts += [] if any(word in part for part in parts) else [word]
    unit = unit or found.unit
    return Meaning(" ".join(parts) or found.point, _by_unit(found.quantity, unit), unit, stand_in=found.stand_in)


def _split(text: str) -> Meaning | None:
    """The longest words for a quantity win, so that "reactive power" is not a place called "reactive"."""
    for patterns in _patterns():
        if found := [(quantity, match.groupdict()) for quantity, p in patterns if (match := p.fullmatch(text))]:
            quantity, parts = min(found, key=lambda pair: len(pair[1].get("point", "")))
            name, _, phase = quantity.partition(" of ")
            return Meaning(parts.get("point", ""), name, parts.get("unit") or _unit_in(text), stand_in=bool(phase))
    return None


def _unit_in(text: str) -> str:
    found = re.search(r"(?<![a-z])(?:[km]w|[km]var|kv|hz)$", text, re.IGNORECASE)
    return found[0] if found else ""


def _by_unit(quantity: str, unit: str) -> str:
    """The unit has the last word: VA in kV is no angle."""
    known = find_unit(unit)
    if quantity == "p" and "var" in unit.casefold():
        return "q"
    swaps = {("va", "voltage"): "vm", ("ia", "current"): "im", ("vm", "angle"): "va", ("im", "angle"): "ia"}
    return swaps.get((quantity, known.quantity), quantity) if known else quantity


def ends(point: str) -> tuple[str, str]:
    """The bus where a point is measured, and the one at its far end. Each is empty unless the name gives it."""
    if match := _BRANCH.fullmatch(point):
        return match["bus"].strip(), match["far"].strip()
    return (match["bus"], "") if (match := _AT_STATION.fullmatch(point)) else ("", "")


def rated_kv(bus: str) -> float | None:
    """The voltage that ends a bus's name in a planning model."""
    return float(match[1]) if (match := _RATED_KV.search(bus)) else None


def kind_by_name(point: str) -> str:
    """One of KINDS, or empty."""
    return "line" if _LINE.search(point) else "generator" if _GENERATOR.search(point) else ""


@cache
def _patterns() -> list[list[tuple[str, re.Pattern[str]]]]:
    """Compiled on first use, since that takes long enough to delay every start."""
    return [[(quantity, re.compile(form.format(words=words), re.I)) for quantity, words in _WORDS] for form in _FORMS]
