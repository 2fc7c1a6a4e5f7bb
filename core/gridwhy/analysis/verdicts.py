"""Reading a verdict that a person wrote, so that it can be counted with the analysis's own."""

import re
from dataclasses import dataclass

from gridwhy.analysis.questions import QUESTIONS

FAULT_TYPES = ("AG", "BG", "CG", "AB", "BC", "CA", "ABG", "BCG", "CAG", "ABC")
NO_FAULT = "none"
UNTYPED = "untyped"  # a fault whose phases can't be told
UNKNOWN = "unknown"  # it can't be told whether there was a fault
OTHER = "other"  # a person's verdict that names no type
ELSEWHERE = "elsewhere in the network"  # a headline's words for "behind the relay"

_BY_PHASES = {(frozenset(kind.removesuffix("G")), kind.endswith("G")): kind for kind in FAULT_TYPES}
_CODE = re.compile(r"(?P<phases>[abc](?:-?[abc]){0,2})-?(?P<earth>[gne])?(?: fault)?")
_EARTH = re.compile(r"\b(earth|ground)\b")
_DOUBT = re.compile(r"\b(not|no|or|maybe|perhaps)\b|\?")


@dataclass(frozen=True)
class Verdict:
    fault: str  # one of FAULT_TYPES, NO_FAULT, UNTYPED or OTHER
    cause: str = ""  # what it was, if no fault
    place: str = ""  # as it was written after "on"
    behind: bool = False  # the relay


def read_verdict(text: str) -> Verdict:
    """It knows the analysis's own wording, and codes such as BG or A-B. What it can't be sure of is OTHER."""
    head, _, place = text.strip().rstrip(".").partition(" on ")
    said = head.casefold().replace(ELSEWHERE, "behind the relay")
    behind, said = "behind the relay" in said, said.partition(" behind ")[0].partition(",")[0].strip()
    causes = [cause for cause in QUESTIONS["cause"].classes if re.search(rf"\b{cause.casefold()}\b", said)]
    if re.match(r"(no|not a) fault\b|none$", said) or (causes and "fault" not in said and not _DOUBT.search(said)):
        return Verdict(NO_FAULT, causes[0] if len(causes) == 1 else "")
    kind = OTHER if _DOUBT.search(said) else _type(said)
    return Verdict(kind, "", place.partition(",")[0].removeprefix("the ").strip(), behind)


def _type(said: str) -> str:
    if re.fullmatch(r"(an? )?((earth|ground) )?fault", said):
        return UNTYPED
    if re.search(r"\b(three|3)[- ]phase", said):
        return "ABC"
    if code := _CODE.fullmatch(said):
        phases, earth = frozenset(code["phases"].replace("-", "").upper()), bool(code["earth"])
    else:
        named = re.findall(r"\b(?:phases?|and|to) ([abc])\b(?! (?!to\b|and\b|earth|ground|fault))", said)
        phases, earth = frozenset("".join(named).upper()), bool(_EARTH.search(said))
    return _BY_PHASES.get((phases, earth and len(phases) < 3), OTHER)
