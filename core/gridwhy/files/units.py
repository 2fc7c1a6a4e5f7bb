"""The one table of units, for every reader."""

import math
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

Quantity: TypeAlias = Literal["current", "voltage", "time", "power", "frequency", "angle", "relative"]


@dataclass(frozen=True)
class Unit:
    quantity: Quantity
    scale: float  # its size in amperes, volts, seconds, watts (or var, or VA), hertz or radians


_PREFIXES = {
    1e9: "G Г giga",
    1e6: "M М mega 兆",
    1e3: "k к kilo 千",
    1e-3: "m м milli 毫",
    1e-6: "μ u мк micro mikro 微",
    1e-9: "n н nano 纳",
}
# Each quantity's spellings, and the multiples in use. Where letter case is lost, the first that fits is meant.
_PREFIXED: dict[Quantity, tuple[str, tuple[float, ...]]] = {
    "current": ("A А amp amps ampere amperes ampère 安 安培", (1e3, 1e-3, 1e-6)),
    "voltage": ("V В volt volts 伏 伏特", (1e3, 1e-3, 1e6, 1e-6)),
    "time": ("s с sec secs second seconds sek sekunden seg segundos secondes сек 秒", (1e-3, 1e-6, 1e-9)),
    "power": ("W Вт watt watts 瓦 var vars вар 乏 VA ВА", (1e3, 1e6, 1e9, 1e-3)),
    "frequency": ("Hz Гц hertz 赫兹", (1e3, 1e-3)),
}
_PLAIN = {
    Unit("time", 60.0): "min mins minute minutes мин 分钟",
    Unit("time", 3600.0): "h hr hrs hour hours ч 小时",
    Unit("time", 86400.0): "d day days",
    Unit("angle", 1.0): "rad radian radians рад",
    Unit("angle", math.pi / 180): "° deg degree degrees град 度",
    Unit("relative", 1.0): "pu p.u. p.u о.е. counts",
    Unit("relative", 0.01): "%",
}
_QUALIFIERS = ("rms", "peak", "pk", "primary", "prim", "pri", "secondary", "sec", "ac")  # as in "kV pri" or "Arms"


def _spellings() -> dict[str, Unit]:
    found = {name: unit for unit, names in _PLAIN.items() for name in names.split()}
    for quantity, (names, multiples) in _PREFIXED.items():
        for scale in (1.0, *multiples):
            for prefix in _PREFIXES.get(scale, "").split() or [""]:
                found |= {prefix + name: Unit(quantity, scale) for name in names.split()}
    return found


_EXACT = _spellings() | {"Mv": Unit("voltage", 1e6)}
_CASELESS = {name.casefold(): unit for name, unit in reversed(_EXACT.items())}


@lru_cache(maxsize=1024)
def find_unit(text: str) -> Unit | None:
    """The unit that the text names; None if it is blank or unknown. MV is not mV, but KV is kV and MA is mA."""
    spelt = unicodedata.normalize("NFKC", text).strip(" \t()[]")
    bare = [spelt[: -len(word)].rstrip(" _-(") for word in _QUALIFIERS if spelt.lower().rstrip(".").endswith(word)]
    for name in (spelt, spelt.rstrip("."), *bare):
        if unit := _EXACT.get(name) or _CASELESS.get(name.casefold()):
            return unit
    return None


def seconds_in(text: str) -> float | None:
    """How many seconds the unit is; None if it is no unit of time."""
    unit = find_unit(text)
    return unit.scale if unit and unit.quantity == "time" else None
