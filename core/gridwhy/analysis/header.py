"""What a record's own header says: the line that its relay is set for, and the relay's verdict on the fault."""

import cmath
import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from gridwhy.analysis.register import KM_IN, Line
from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Waveforms
from gridwhy.records.bays import Bay

# A SEL relay's line length has no unit. At 60 Hz an overhead line's reactance for each unit tells which it is.
OHMS_A_KM = (0.22, 0.45)
OHMS_A_MILE = (0.62, 1.0)
_NO_LENGTH = (1.0, 100.0)  # set so that the relay reports a share of the line, or a percentage
_NUMBER = r"[-+]?\d+(?:\.\d*)?"
_TYPES = {"A": "AG", "B": "BG", "C": "CG", "AB": "AB", "BC": "BC", "AC": "CA", "ABC": "ABC"}
_STATED_TYPE = (
    re.compile(r"(?:EVENT *=|Event:) *([ABCG]{2,4})\b"),
    re.compile(r"故障相别\s*[:：]\s*([ABCGNＡＢＣＧＮ]{2,4})"),
    re.compile(r"Fault location\s+.*\s([ABCGN]{2,4}),"),
    re.compile(r"Fault [Tt]ype\s*[:=]\s*([ABCGNE-]{2,7})\b"),
)
_STATED_DISTANCE = (
    re.compile(rf"故障距离\s*[:：]\s*({_NUMBER})\s*(公里|km)"),
    re.compile(rf"Fault (?:[Ll]ocation|[Dd]istance)[:=\s]\s*(?:.*,)?\s*({_NUMBER}) *([Kk]m|mi)"),
)
_SEL_LOCATION = re.compile(rf"(?:LOCATION *=|Location:) *({_NUMBER})")
_LINE_SECTION = re.compile(r"Line_#\d+\]([^\[]*)")
HIGH_VOLTAGE_XR = 5  # X / R: at 60 Hz only a high-voltage line has so little reactance for each kilometre


@dataclass(frozen=True)
class RelayReport:
    """The device's own verdict. What it does not state is None."""

    fault: str | None = None
    distance_km: float | None = None
    share: float | None = None  # of the line


def relay_report(record: Waveforms) -> RelayReport | None:
    text = record.header
    stated = next(filter(None, (pattern.search(text) for pattern in _STATED_TYPE)), None)
    report = RelayReport(stated and _fault_type(stated[1]))
    if distance := next(filter(None, (pattern.search(text) for pattern in _STATED_DISTANCE)), None):
        report = replace(report, distance_km=float(distance[1]) * KM_IN.get(distance[2].lower(), 1.0))
    elif (location := _SEL_LOCATION.search(text)) and (length := _setting(_in_use(text), "LL")):
        line, share = _relay_line(text, record.frequency), float(location[1]) / length
        km = round(share * line.length_km, 3) if line and line.length_km else None
        report = replace(report, distance_km=km, share=share)
    return None if report == RelayReport() else report


def line_in_header(record: Waveforms, bay: Bay) -> Line | None:
    """From a SEL relay's settings, or from the line sections of a recorder's .inf file."""
    line = _relay_line(record.header, record.frequency) or _recorder_line(record.header, bay)
    return line and replace(line, station=record.station, bay=bay.name)


def has_series_capacitor(record: Waveforms) -> bool:
    return "ESERCMP" in record.header and _word(_in_use(record.header), "ESERCMP") == "Y"


def _fault_type(stated: str) -> str | None:
    letters = unicodedata.normalize("NFKC", stated)
    phases = _TYPES.get("".join(sorted(set(letters) & set("ABC"))))
    earthed = bool(set(letters) & set("GNE"))
    return f"{phases}G" if phases in ("AB", "BC", "CA") and earthed else phases


def _words(text: str, name: str) -> list[str]:
    """A setting's values, written `NAME = 1`, `NAME := 1` or `"NAME",1`."""
    found = re.finditer(rf'{name}(?:" *,| *:?=) *"?([\w.+-]+)', text)
    return [match[1] for match in found if not re.match(r"\w", text[match.start() - 1 : match.start()])]


def _word(text: str, name: str) -> str:
    return next(iter(_words(text, name)), "")


def _setting(text: str, *names: str) -> float | None:
    words = (word for name in names for word in _words(text, name))
    return next((float(word) for word in words if re.fullmatch(_NUMBER, word)), None)


def _in_use(text: str) -> str:
    """Where setting groups differ in their line, the one that was active; nothing if the header does not say which."""
    if len(set(_words(text, "Z1MAG"))) < 2:
        return text
    active = re.search(r"(?:GROUP *=|Group:) *(\d)", text)
    start = active and re.search(rf"^(?:\[S{active[1]}\]|Group {active[1]})\s*$", text, re.MULTILINE)
    return text[start.start() :] if start else ""


@lru_cache(maxsize=8)
def _relay_line(text: str, frequency: float) -> Line | None:
    """Its impedances are set in secondary ohms."""
    if "Z1MAG" not in text:
        return None
    settings = _in_use(text)
    ct = _setting(settings, "CTRX" if _word(text, "LINEI") == "IX" else "CTRW", "CTR")
    vt = _setting(settings, "PTRY", "PTR")

    def impedance(sequence: str) -> complex | None:
        size, angle = _setting(settings, f"Z{sequence}MAG"), _setting(settings, f"Z{sequence}ANG")
        return cmath.rect(size * vt / ct, math.radians(angle)) if size and angle and ct and vt else None

    z1, z0 = impedance("1"), impedance("0")
    if z1 is None:
        return None
    length = _length_km(_setting(settings, "LL"), _word(settings, "LLUNIT").lower(), z1, frequency)
    parts = [round(part, 4) for z in (z1, z0) if z for part in (z.real, z.imag)]
    return _line(length, *parts)


def _length_km(length: float | None, unit: str, z1: complex, frequency: float) -> float | None:
    if length and unit and unit in KM_IN:
        return length * KM_IN[unit]
    if not length or length in _NO_LENGTH:
        return None
    each = z1.imag / length
    if OHMS_A_KM[0] <= each <= OHMS_A_KM[1] and (frequency == 50 or z1.imag > HIGH_VOLTAGE_XR * z1.real):
        return length
    return length * KM_IN["mi"] if OHMS_A_MILE[0] <= each <= OHMS_A_MILE[1] else None


def _recorder_line(text: str, bay: Bay) -> Line | None:
    """The section whose TA_CHNS are this bay's current channels. RX is R1, X1, R0 and X0, in ohms a kilometre."""
    channels = {row + 1 for role, row in bay.roles.items() if role in ("Ia", "Ib", "Ic")}
    for section in _LINE_SECTION.findall(text) if channels else ():
        values = {
            name: [float(value) for value in re.findall(_NUMBER, written)]
            for name, written in re.findall(r"^(LENGTH|RX|TA_CHNS)=(.*)", section, re.MULTILINE)
        }
        length, each = values.get("LENGTH", []), values.get("RX", [])
        if channels <= set(values.get("TA_CHNS", ())) and len(length) == 1 and len(each) == 4:
            return _line(length[0], *(round(value * length[0], 4) for value in each))
    return None


def _line(length: float | None, *ohms: float) -> Line | None:
    r1, x1, r0, x0 = (*ohms, None, None)[:4]
    with suppress(GridwhyError):  # settings that were never filled in
        return Line(length, r1, x1, r0, x0, source="header")
    return None
