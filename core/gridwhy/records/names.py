"""What one analog channel's description says: current or voltage, which phase, and of which circuit."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from gridwhy.files.units import find_unit
from gridwhy.files.waveforms import Channel

_QUANTITIES = {"current": "I", "voltage": "V"}
_NO_UNIT = {"", "-", "none"}
_RATED = {"xin", "xun", "in", "un"}  # multiples of the rated current or voltage

# Names are matched in lower case, with the Cyrillic letters that stand in for Latin ones replaced.
_LOOKALIKES = str.maketrans("авсо", "abco")
START, END = r"(?<![a-zа-я])", r"(?![a-zа-я])"


def pattern(text: str) -> re.Pattern[str]:
    """For names made `plain`. `<` and `>` mark where a word starts and ends."""
    return re.compile(re.sub("[<>]", lambda mark: START if mark[0] == "<" else END, text.translate(_LOOKALIKES)))


def plain(text: str) -> str:
    """In lower case and without accents, letter for letter, so that a place in it is a place in the text."""
    return "".join(map(_plain_letter, text))


@lru_cache(maxsize=4096)
def _plain_letter(letter: str) -> str:
    if unicodedata.category(letter) == "Nl" or "\uac00" <= letter <= "\ud7a3":  # line Ⅰ is no current; Korean
        return letter
    return unicodedata.normalize("NFKD", letter)[0].lower()[0].translate(_LOOKALIKES)


# A word that would mean something of a channel is only a name in "Angle Road" or "Far Lane".
_PLACE_NAME = pattern(r"<[a-z]+[ _-](?:road|rd|lane|street|avenue|way|drive|hill|park|farms?|wood|creek|river|valley)>")
_COMPUTED = pattern(
    r"<(?:mag|ang|angle|phi|deg|freq|thd|avg|mem|sync?|dc|pos|neg|seq1|seq2|rest|restraint|stab|fund|harm)>"
    r"|<(?:(?:sd)?[iuv][abcng]?)?(?:ref|rms|diff|bias|dc)>|differential|harmonic|magnitude|<synch|checksync|<87[a-z]|[abc]87"
    r"|диф|торм|угол|деиств|有效值|差流|差动|制动|相角|同期|同步|直流|正序|负序"
)
_FAR_END = pattern(r"<rem>|remot|<far>|gegen|对侧|对端|удален|противопол")
_BUS = pattern(r"bus|<bb>|barra|barre|sbarr|schiene|<ss>|szyn|母|шин|<сш>|секц")
_LINE = pattern(r"line|<l[td]>|<ltg>|leitung|linha|ligne|linia|线|線|лини|<[вк]л>")
_STAR_POINT = pattern(r"<nct>|neut|<ngr>|<ner>|coil|petersen|star|stern|spule|中性点|消弧|неитр|дгр|<pol>|mutual")
_WINDING = pattern(r"<(?:[hlmt]v|[ou]s|[abm]t|[вснм]н)>|<w\d|[高中低]压侧")
_METERING = pattern(r"<meter|<meas|<mess|<medi[cd]|测量|计量|измер")
_SPARE = pattern(r"spare|reserv|unused|not used|备用|備用|予備|резерв|riserva|rezerw")
_QUANTITY_WORDS = {
    "I": pattern(
        r"curr(?:ents?)?|<amps?>|strom>|courant|corr?i?ente|stroom|virta|prad|proud|<akim|<ток|струм|电流|電流|전류"
    ),
    "V": pattern(
        r"volt(?:ages?|aje|s)?|spann(?:ung|ing)|tens(?:ione?|ao)|jannite|napiecie|napeti|gerilim"
        r"|напр(?:яжение|уга|\.)?|电压|電圧|電壓|전압"
    ),
}
_LETTERS = {"I": "i", "V": "[uv]"}
_GAP = "[ _.-]?"


def _symbols(letter: str) -> re.Pattern[str]:
    return re.compile(
        rf"{START}(?:(?P<residual>(?:3 ?\*?)?{letter}{_GAP}(?:[0oneg]|o[ab]|res|rsd|gnd|sen|sef|en|ee|ns|se"
        r"|ng|ne|0s|нп)(?!\d\d))"
        rf"|{letter}{_GAP}(?P<pair>ab|bc|ca|ac|ba|cb|rs|st|tr|ry|yb|br|l?(?:12|23|31|21|32|13)(?!\d)|l\d-?l\d)"
        rf"|{letter}{_GAP}(?:l|ph{_GAP}|ф\.? ?)?(?:(?P<letter>[abc])(?:-?[neg]|(?P<tag>[d-z]))?"
        rf"|(?P<other>[rstyuvw])(?:-?[neg])?|(?P<digit>[123])(?:-?[neg]|(?P<mark>[abc]))?(?!\d))){END}"
    )


_SYMBOLS = {quantity: _symbols(letter) for quantity, letter in _LETTERS.items()}
_RESIDUAL_WORDS = pattern(
    r"零序|零相|영상|neutr(?:al|o|e)|<neut>|residu[a-z]*|<res>|<gnd>|ground|earth|zero|homopol[a-z]*|omopolare|<erd[a-z]*|<null[a-z]*"
    r"|tierra|terra|terre|open.delta|broken.delta|нул[а-я]*|неитр[а-я]*|开口三角"
)
_PHASE_WORDS = (
    re.compile(rf"{START}(?P<pair>a-?b|b-?c|c-?a|r-[sy]|s-t|t-r|y-b|b-r|l\d-?l\d|l(?:12|23|31)){END}"),
    re.compile(
        rf"{START}(?:(?P<other>r(?=ed{END})|y(?=ellow)|w(?=hite{END}))|(?P<letter>b(?=lue{END})))[a-z]+(?: ph[a-z]*)?"
    ),
    re.compile(
        rf"(?:{START}(?:ph(?:ase|s)?|fase|faza|l)|ф[aзы]*){_GAP}"
        rf"(?:(?P<letter>[abc])|(?P<other>[rstyuvw])|(?P<digit>[123])(?!\d))(?:-?[neg])?{END}"
    ),
    re.compile(rf"{START}(?:(?P<letter>[abc])|(?P<other>[rstyuvw]))(?:[相상]|{_GAP}ph(?:ase)?{END})"),
    re.compile(rf".*{START}(?P<whole>(?P<letter>[abc])(?:-?[neg])?){END}"),
)
_PHASE_FIELDS = {
    text: phase
    for phase, texts in {
        "a": "a l1 r an ag l1n l1e",
        "b": "b l2 s y bn bg l2n l2e",
        "c": "c l3 t cn cg l3n l3e",
        "0": "n 0 o g e ng",
        "ab": "ab l12 l1l2 rs",
        "bc": "bc l23 l2l3 st",
        "ca": "ca l31 l3l1 tr",
    }.items()
    for text in texts.split()
}
_OTHER_LETTERS = dict(zip("rsyt123uvw", "abbcabcabc", strict=True))
_PAIRS = {
    text: pair
    for pair, texts in {"ab": "ab ba rs ry 12 21", "bc": "bc cb st yb 23 32", "ca": "ca ac tr br 31 13"}.items()
    for text in texts.split()
}
_PHASE_RUNS = ("abc", "rst", "ryb", "uvw", "жзк", "048")
_TOKEN = re.compile(r"[^\s_:;,.()\[\]/|-]+")
_UNIT_IN_NAME = re.compile(r"[(\[]k?[av][)\]]")


@dataclass(frozen=True)
class Reading:
    row: int
    quantity: str  # I or V
    phase: str  # a, b, c, 0, or ab, bc, ca
    rest: str  # the name without its quantity and phase
    circuit: str
    letter: str = ""  # r, s, t, y, u, v, w, a digit or "?": these mean a phase only in a full set of three
    disputed: bool = False  # the name and the phase field disagree
    star_point: bool = False  # a residual that is measured at a transformer or a coil, and so is no feeder's

    @property
    def stem(self) -> tuple[str, tuple[str, ...]]:
        """What one bay's channels share."""
        return self.circuit, words(self.rest)


def base_unit(channel: Channel) -> tuple[str, float]:
    """The quantity (I, V or empty) that the unit names, and its size in amperes or volts."""
    unit = find_unit(channel.unit)
    return (_QUANTITIES[unit.quantity], unit.scale) if unit and unit.quantity in _QUANTITIES else ("", 1.0)


def is_relative(channel: Channel) -> bool:
    """Whether its unit is a share of something that the record doesn't give, as per unit is."""
    unit = find_unit(channel.unit)
    return unit.quantity == "relative" if unit else channel.unit.strip().lower() in _RATED


def is_tripled_voltage(channel: Channel) -> bool:
    """Whether it is named as 3U0, the open-delta voltage."""
    return re.search(r"3 ?\*?[uv][ _]?[0o]", plain(channel.name)) is not None


def is_backwards(channel: Channel) -> bool:
    """Whether a voltage between phases is named against the rotation, as Ucb is. U21 is L1 less L2, like U12."""
    found = _SYMBOLS["V"].search(plain(channel.name))
    return found is not None and found["pair"] in ("ba", "cb", "ac")


def is_star_point(name: str) -> bool:
    return bool(_STAR_POINT.search(plain(name)))


def is_far_end(name: str) -> bool:
    return bool(_FAR_END.search(_PLACE_NAME.sub("", plain(name))))


def is_winding(name: str) -> bool:
    return bool(_WINDING.search(plain(name)))


def is_metering(name: str) -> bool:
    return bool(_METERING.search(plain(name)))


def is_spare(name: str) -> bool:
    return bool(_SPARE.search(plain(name)))


def place_of(name: str) -> str:
    """Where a voltage is measured, if its name says: "bus" or "line"."""
    return "bus" if _BUS.search(plain(name)) else "line" if _LINE.search(plain(name)) else ""


def words(name: str) -> tuple[str, ...]:
    """A name's words, without those that only say current or voltage."""
    text = plain(name)
    for found in _QUANTITY_WORDS.values():
        text = found.sub(" ", text)
    return tuple(word for word in _TOKEN.findall(text) if word not in ("i", "u", "v"))


def common_name(readings: Sequence[Reading]) -> str:
    """The circuit field that they share, else what their names share."""
    circuits = {reading.circuit.strip() for reading in readings}
    if len(circuits) == 1 and circuits.isdisjoint(("", "0", "-", "_")):
        return circuits.pop()
    first = readings[0].rest
    shared = set.intersection(*(set(_TOKEN.findall(reading.rest)) for reading in readings))
    kept = _TOKEN.sub(lambda word: word[0] if word[0] in shared else "", first)
    return " ".join(kept.split()).strip(" _:;,.-/|") if words(kept) else ""


def read_channels(channels: Sequence[Channel]) -> list[Reading]:
    """The channels that are, by their descriptions, a phase or a residual quantity as it was measured."""
    magnitudes = {row - 1 for row, channel in enumerate(channels) if _is_angle_of(channel, channels[row - 1])}
    usable = [row for row, channel in enumerate(channels) if row not in magnitudes and is_measured(channel)]
    found = {row: reading for row in usable if (reading := _read(row, channels[row]))}
    for row in usable:
        rows = range(row, row + 3)
        unread = all(other in usable and (other not in found or found[other].letter == "?") for other in rows[1:])
        if unread:
            found |= {reading.row: reading for reading in _by_difference(rows, channels)}
    return [found[row] for row in sorted(found)]


def _is_angle_of(channel: Channel, before: Channel) -> bool:
    """Relays log a phasor as "Ia" and then "Ia Angle": neither is a waveform."""
    return channel.unit.lower() in ("°", "deg", "rad") and channel.name.startswith(before.name)


def is_measured(channel: Channel) -> bool:
    known = bool(base_unit(channel)[0]) or is_relative(channel) or channel.unit.strip().lower() in _NO_UNIT
    return known and not _COMPUTED.search(_PLACE_NAME.sub("", plain(channel.name)))


def _read(row: int, channel: Channel) -> Reading | None:
    name, by_unit = plain(channel.name), base_unit(channel)[0]
    worded = next((quantity for quantity, found in _QUANTITY_WORDS.items() if found.search(name)), "")
    symbols = [(q, found) for q in by_unit or worded or "IV" if (found := _symbol(q, name))]
    quantity, found = min(symbols, key=lambda symbol: symbol[1].start()) if symbols else (by_unit or worded, None)
    if not quantity:
        return None
    stated = _PHASE_FIELDS.get(plain(channel.phase).strip().replace("-", ""), "")
    found = found or _worded_phase(name)
    if found and quantity == "I" and not symbols and found.groupdict().get("pair"):  # a line from A to B
        found = _worded_phase(name[: found.start()] + " " * len(found[0]) + name[found.end() :])
    if found is None:
        rest = _without(channel.name, len(name) - 1, len(name)) if name.endswith(stated) else channel.name
        yellow = "y" if plain(channel.phase).strip() == "y" else ""  # so that the B after it is blue
        return Reading(row, quantity, stated, rest, channel.circuit, yellow) if stated else None
    parts = found.groupdict()
    letter = parts.get("other") or parts.get("digit") or ""
    if pair := parts.get("pair"):
        phase = _PAIRS.get(re.sub("[l-]", "", pair), "")
        if quantity == "I" or not phase:
            return None
    else:
        phase = parts.get("letter") or _OTHER_LETTERS.get(letter, "0")
    span = found.span("whole" if "whole" in parts else 0)
    rest = _without(channel.name, *span, kept=(parts.get("tag") or parts.get("mark") or "").upper())
    if stated and (letter or not (symbols or worded)):
        return Reading(row, quantity, stated, rest, channel.circuit, "y" if letter == "y" else "")
    if "whole" in parts and not worded:
        letter = letter or "?"
    disputed = not pair and stated not in ("", phase)
    return Reading(row, quantity, phase, rest, channel.circuit, letter, disputed, bool(_STAR_POINT.search(name)))


def _symbol(quantity: str, name: str) -> re.Match[str] | None:
    """The first that names its phase by A, B or C, else the first: a bay may be called "In feed" or "I2"."""
    found = list(_SYMBOLS[quantity].finditer(name))
    return next((one for one in found if one["letter"]), found[0] if found else None)


def _worded_phase(name: str) -> re.Match[str] | None:
    """A lone letter and a colour count last, since either may be part of a bay's name."""
    for unwanted in (_UNIT_IN_NAME, *_QUANTITY_WORDS.values()):
        name = unwanted.sub(lambda found: " " * len(found[0]), name)
    pair, colour, first, second, lone = _PHASE_WORDS
    ways = (pair, first, second, _RESIDUAL_WORDS, lone, colour)
    return next(filter(None, (way.search(name) for way in ways)), None)


def _without(name: str, start: int, end: int, kept: str = "") -> str:
    """The name without that part, nor its unit or its word for current or voltage."""
    rest = f"{name[:start]} {kept}{name[end:]}"
    for unwanted in (_UNIT_IN_NAME, *_QUANTITY_WORDS.values()):
        if found := unwanted.search(plain(rest)):
            rest = f"{rest[: found.start()]} {rest[found.end() :]}"
    return rest


def _by_difference(rows: range, channels: Sequence[Channel]) -> list[Reading]:
    """Three names that differ only by their phase letters, wherever those stand: ATP's BUSA, BUSB and BUSC."""
    three = [channels[row] for row in rows]
    names, quantities = [plain(channel.name) for channel in three], {base_unit(channel)[0] for channel in three}
    if len(quantities) > 1 or "" in quantities or len(set(map(len, names))) > 1:
        return []
    columns = ["".join(letters) for letters in zip(*names, strict=True)]
    differing = {column for column in columns if len(set(column)) > 1}
    if len(differing) != 1 or differing.isdisjoint(_PHASE_RUNS):
        return []
    rest = "".join(letter for letter, column in zip(three[0].name, columns, strict=True) if column not in differing)
    quantity = quantities.pop()
    return [Reading(row, quantity, phase, rest, channels[row].circuit) for row, phase in zip(rows, "abc", strict=True)]
