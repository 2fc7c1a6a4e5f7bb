"""Which channel is which: phase currents, phase voltages and the zero-sequence pair, told by unit, name and phase."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from gridwhy.errors import GridwhyError
from gridwhy.files.cells import fold
from gridwhy.files.waveforms import Channel

CURRENTS = ("Ia", "Ib", "Ic")
VOLTAGES = ("Va", "Vb", "Vc")
ROLES = (*CURRENTS, "I0", *VOLTAGES, "U0")
ROLE_NAMES = {
    **{role: f"phase {role[1].upper()} current" for role in CURRENTS},
    "I0": "zero-sequence current 3I0",
    **{role: f"phase {role[1].upper()} voltage" for role in VOLTAGES},
    "U0": "zero-sequence voltage U0",
}

_PREFIXES = {"": 1.0, "k": 1e3, "к": 1e3, "kilo": 1e3, "千": 1e3, "m": 1e-3, "м": 1e-3, "milli": 1e-3, "毫": 1e-3}
_UNITS = {
    prefix + name: (quantity, scale)
    for quantity, names in {"I": "a а amp amps ampere amperes 安 安培", "V": "v в volt volts 伏 伏特"}.items()
    for name in names.split()
    for prefix, scale in _PREFIXES.items()
}
_NO_UNIT = {"", "-", "pu", "p.u.", "none", "о.е.", "counts"}

# Names are matched in lower case, with the Cyrillic letters that stand in for Latin ones replaced.
_LOOKALIKES = str.maketrans("авсо", "abco")
_START, _END = r"(?<![a-zа-я])", r"(?![a-zа-я])"
_COMPUTED = re.compile(
    rf"{_START}(?:mag|ang|angle|phi|deg|freq|thd|avg|mem|sync?|dc){_END}|ref{_END}|rms|diff|bias|harm|magnitude"
    r"|диф|торм|угол|действ|有效值|差流|差动|制动|相角|同期|直流"
)
_BETWEEN_PHASES = re.compile(
    rf"{_START}[iuv][ _-]?(?:ab|bc|ca|ac|ba|cb|rs|st|tr|l?(?:12|23|31|21|32|13)|l\d-?l\d){_END}"
)
_SYMBOL = re.compile(
    rf"{_START}(?:(?P<residual>3? ?[iuv][ _-]?(?:[0oneg]|res|gnd|sen|sef|en|ee))"
    rf"|[iuv][ _-]?(?:l|ph_?)?(?:(?P<letter>[abc])[d-z]?|(?P<other>[rsty])n?|(?P<digit>[123])(?:-?[neg])?(?!\d))){_END}"
)
_WORDS = re.compile(
    r"(?P<residual>零序|neutral|residual|ground|earth|zero|нул|нейтр)"
    rf"|{_START}(?:l(?P<digit>[123])(?!\d)|(?P<letter>[abc]){_END})"
)
_QUANTITY_WORDS = {"I": re.compile("curr|t[oо]k|тoк|电流"), "V": re.compile("volt|нaпр|电压")}
_PHASE_FIELDS = {
    text: phase
    for phase, texts in {"a": "a l1 r an ag", "b": "b l2 s y bn bg", "c": "c l3 t cn cg", "0": "n 0 o g e ng"}.items()
    for text in texts.split()
}
_OTHER_LETTERS = {"r": "a", "s": "b", "y": "b", "t": "c", "1": "a", "2": "b", "3": "c"}


@dataclass(frozen=True)
class Bay:
    """One circuit's currents, with the voltages that go with them."""

    name: str
    roles: dict[str, int]  # role -> channel


@dataclass(frozen=True)
class Recognition:
    bays: tuple[Bay, ...]  # the likeliest first
    question: str  # what only the user can settle; empty when the roles are sure

    @property
    def roles(self) -> dict[str, int]:
        return dict(self.bays[0].roles) if self.bays else {}


@dataclass(frozen=True)
class _Reading:
    """What one channel's description says."""

    row: int
    quantity: str  # I or V
    phase: str  # a, b, c or 0
    stem: str  # the circuit and the rest of the name, which one bay's channels share
    letter: str = ""  # r, s, t, y or a digit: these mean a phase only in a full set of three
    disputed: bool = False  # the name and the phase field disagree


def base_unit(channel: Channel) -> tuple[str, float]:
    """The quantity (I, V or empty) that the unit names, and its size in amperes or volts."""
    return _UNITS.get(channel.unit.strip().lower(), ("", 1.0))


def is_tripled_voltage(channel: Channel) -> bool:
    """Whether it is named as 3U0, the open-delta voltage."""
    return re.search(r"3 ?[uv][ _]?[0o]", _plain(channel.name)) is not None


@lru_cache(maxsize=256)
def recognise(channels: tuple[Channel, ...]) -> Recognition:
    magnitudes = {row - 1 for row, channel in enumerate(channels) if _is_angle_of(channel, channels[row - 1])}
    readings = [
        found for row, channel in enumerate(channels) if row not in magnitudes and (found := _read(row, channel))
    ]
    currents, voltages = (_sets([r for r in readings if r.quantity == quantity]) for quantity in "IV")
    bays = tuple(_bay(found, voltages, channels) for found in currents or voltages)
    disputed = [channels[r.row].name for r in readings if r.disputed and bays and r.row in bays[0].roles.values()]
    if not bays:
        question = "No channel was recognised as a phase or zero-sequence current or voltage."
    elif len(bays) > 1:
        assumed = channels[next(iter(bays[0].roles.values()))].name
        kind = "currents" if currents else "voltages"
        question = f"It holds {len(bays)} sets of {kind}; the one with {assumed} was assumed."
    elif len(voltages) > 1:
        question = f"It holds {len(voltages)} sets of voltages; the one nearest in name to the currents was assumed."
    elif disputed:
        question = f"The name of channel {disputed[0]} and its phase field disagree; the name was followed."
    else:
        question = ""
    return Recognition(bays, question)


def named_roles(choices: Sequence[str], channels: Sequence[Channel], record: str) -> dict[str, int]:
    """Roles from choices typed as ROLE=CHANNEL, where the channel is a name or a number from 1."""
    names = [fold(channel.name) for channel in channels]
    roles = {}
    for choice in choices:
        typed, _, channel = (fold(part) for part in choice.partition("="))
        role = next((role for role in ROLES if typed.removeprefix("3") == role.lower()), None)
        if role is None:
            raise GridwhyError(f"{choice!r} names no role. Write it as I0=4, with one of {', '.join(ROLES)}.")
        if names.count(channel) != 1 and not channel.isdecimal():
            raise GridwhyError(f"{record}: {choice!r} names no single channel. Give its number, from `lines info`.")
        roles[role] = int(channel) - 1 if channel.isdecimal() else names.index(channel)
    return roles


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().translate(_LOOKALIKES).strip()


def _is_angle_of(channel: Channel, before: Channel) -> bool:
    """Relays log a phasor as "Ia" and then "Ia Angle": neither is a waveform."""
    return channel.unit.lower() in ("°", "deg", "rad") and channel.name.startswith(before.name)


def _read(row: int, channel: Channel) -> _Reading | None:
    name, quantity = _plain(channel.name), base_unit(channel)[0]
    if not quantity and channel.unit.strip().lower() not in _NO_UNIT:
        return None
    if _COMPUTED.search(channel.name.lower()) or _BETWEEN_PHASES.search(name):
        return None
    symbol = _SYMBOL.search(name)
    named = next((q for q, words in _QUANTITY_WORDS.items() if words.search(name)), "")
    if symbol:
        named = "I" if symbol[0].lstrip("3 ").startswith("i") else "V"
    stated = _PHASE_FIELDS.get(_plain(channel.phase), "")
    found = symbol or (_WORDS.search(name) if named else None)
    quantity = quantity or named
    if not quantity or not (found or stated):
        return None
    if not found:
        return _Reading(row, quantity, stated, f"{channel.circuit}|{name[:-1]}")
    parts = found.groupdict()
    letter = parts.get("other") or parts["digit"] or ""
    phase = "0" if parts["residual"] else parts["letter"] or _OTHER_LETTERS[letter]
    stem = f"{channel.circuit}|{name[: found.start()]}|{name[found.end() :]}"
    if letter and stated:
        return _Reading(row, quantity, stated, stem, "y" if letter == "y" else "")
    return _Reading(row, quantity, phase, stem, letter, disputed=stated not in ("", phase))


def _sets(readings: Sequence[_Reading]) -> list[dict[str, _Reading]]:
    """One quantity's channels as sets of phases, in the file's order: by a shared stem, else as they follow on."""
    by_stem: dict[str, list[_Reading]] = defaultdict(list)
    for reading in readings:
        by_stem[reading.stem].append(reading)
    sets = [found for group in by_stem.values() for found in _runs(group) if found.keys() >= set("abc")]
    taken = {reading.row for found in sets for reading in found.values()}
    left = [reading for reading in readings if reading.row not in taken]
    for found in _runs([reading for reading in left if reading.phase != "0"]):
        plain = not any(reading.letter for reading in found.values())
        if len(found) == 3 or (plain and (len(found) == 2 or not sets)):
            sets.append(found)
    sets.sort(key=_first_row)
    phased = list(sets)
    for residual in (reading for reading in left if reading.phase == "0"):
        before = [found for found in phased if _first_row(found) < residual.row] or phased[:1]
        if before and "0" not in before[-1]:
            before[-1]["0"] = residual
        elif not phased or residual.quantity == "I":  # a feeder with a core-balance transformer alone
            sets.append({"0": residual})
    return sets


def _runs(readings: Sequence[_Reading]) -> list[dict[str, _Reading]]:
    """Split wherever a phase comes round again."""
    runs: list[dict[str, _Reading]] = []
    for reading in readings:
        blue = (
            reading.phase == "b" and bool(runs) and "b" in runs[-1] and runs[-1]["b"].letter == "y"
        )  # red, yellow, blue
        phase = "c" if blue else reading.phase
        if not runs or phase in runs[-1]:
            runs.append({})
        runs[-1][phase] = reading
    return runs


def _first_row(found: dict[str, _Reading]) -> int:
    return min(reading.row for reading in found.values())


def _bay(found: dict[str, _Reading], voltages: list[dict[str, _Reading]], channels: Sequence[Channel]) -> Bay:
    first = next(iter(found.values()))
    members = [found]
    if first.quantity == "I" and voltages:
        members.append(max(voltages, key=lambda other: _shared_length(first.stem, next(iter(other.values())).stem)))
    roles = {_role(r.quantity, phase): r.row for member in members for phase, r in member.items()}
    return Bay(", ".join(channels[reading.row].name for reading in found.values()), roles)


def _shared_length(one: str, other: str) -> int:
    return SequenceMatcher(None, one.replace("|", ""), other.replace("|", "")).find_longest_match().size


def _role(quantity: str, phase: str) -> str:
    return "U0" if (quantity, phase) == ("V", "0") else quantity + phase
