"""The table in which users say what a PMU export's columns hold."""

from collections.abc import Iterable
from pathlib import Path

from gridwhy.errors import GridwhyError
from gridwhy.files.cells import fold
from gridwhy.files.tables import read_table
from gridwhy.grid.pmu.columns import Mapped
from gridwhy.grid.pmu.names import KINDS, QUANTITIES, UNUSED, Meaning
from gridwhy.words import listed

HEADER = ("column", "point", "quantity", "unit", "kind")


def meaning_of(place: str, point: str, quantity: str, unit: str = "", kind: str = "") -> Meaning:
    """A quantity by its name or its short name. A blank one leaves the column out."""
    spelt = {fold(word): short for short, name in QUANTITIES.items() for word in (short, name)}
    if (short := (spelt | {"": UNUSED, UNUSED: UNUSED}).get(fold(quantity))) is None:
        choices = listed([*QUANTITIES.values(), UNUSED], "or")
        raise GridwhyError(f"{place}: {quantity[:40]!r} is no quantity that gridwhy knows. Use {choices}.")
    if fold(kind) not in ("", *KINDS):
        raise GridwhyError(f"{place}: {kind[:40]!r} is no kind of point. Use {listed(KINDS, 'or')}, or leave it blank.")
    return Meaning(point.strip(), short, unit.strip(), fold(kind))


def read_mapping(path: str | Path) -> dict[str, Meaning]:
    table = read_table(path, expect=HEADER[:3])
    cells = [table.texts(name) if name in HEADER[:3] or table.find(name) else [""] * len(table) for name in HEADER]
    return {label: meaning_of(table.place(row), *rest) for row, (label, *rest) in enumerate(zip(*cells, strict=True))}


def mapping_table(labels: Iterable[str], known: Mapped) -> dict[str, list[str]]:
    rows = [(label, known.get(label) or Meaning("", "")) for label in labels]
    cells = [(label, m.point, QUANTITIES.get(m.quantity, m.quantity), m.unit, m.kind) for label, m in rows]
    return {name: [row[at] for row in cells] for at, name in enumerate(HEADER)}
