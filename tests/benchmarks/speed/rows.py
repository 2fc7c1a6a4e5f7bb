"""One measurement, and the tables of them."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Row:
    work: str
    through: str  # page, command, Python or HTTP
    value: float
    unit: str = "s"
    peer: float | None = None  # in the same unit
    before: float | None = None  # an earlier release's, in the same run
    times: float | None = None  # the target, as a ratio to the peer
    most: float | None = None  # the target, as a ceiling
    size: str = ""  # set for a large input, which is also measured at a tenth of its size
    megabytes: float | None = None
    most_megabytes: float | None = None
    tenth: float | None = None
    tenth_megabytes: float | None = None
    sound: bool = True  # whether the result was of the quality that the comparison requires
    note: str = ""

    @property
    def ratio(self):
        return self.peer and self.peer / self.value

    @property
    def target(self):
        parts = (
            self.times and f"{self.times:g}×",
            self.most and f"≤ {shown(self.most, self.unit)}",
            self.most_megabytes and f"≤ {shown(self.most_megabytes, 'MB')}",
        )
        return ", ".join(filter(None, parts))

    @property
    def met(self):
        """None where there is no target."""
        checks = [
            *([self.ratio >= self.times] if self.times else []),
            *([self.value <= self.most] if self.most else []),
            *([self.megabytes <= self.most_megabytes] if self.most_megabytes else []),
        ]
        return bool(self.sound and all(checks)) if checks or not self.sound else None

    def cells(self):
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        target = ": ".join(filter(None, (self.target, verdict)))
        if self.size:
            figures = ((self.tenth, self.unit), (self.tenth_megabytes, "MB"), (self.value, self.unit))
            measured = [shown(*figure) for figure in (*figures, (self.megabytes, "MB"))]
            return [f"{self.work}, {self.size}", self.through, *measured, target, self.note]
        ratio = f"{self.ratio:,.{int(self.ratio < 20)}f}×" if self.ratio else ""
        return [
            self.work,
            self.through,
            shown(self.value, self.unit),
            shown(self.before, self.unit),
            shown(self.peer, self.unit),
            ratio,
            target,
            self.note,
        ]

    def __str__(self):
        return " | ".join(self.cells())


def shown(value, unit):
    if value is None:
        return ""
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}".strip() if value >= 10 or unit in ("", "MB") else f"{value:.2g} {unit}"


def markdown(rows):
    tables = (
        (["gridwhy", "Before", "Peer", "Ratio"], [row for row in rows if not row.size]),
        (["Time at 1×", "Memory at 1×", "Time at 10×", "Memory at 10×"], [row for row in rows if row.size]),
    )
    texts = []
    for figures, listed in tables:
        headings = ["Work", "Through", *figures, "Target", "Notes"]
        lines = [headings, ["---"] * len(headings), *(row.cells() for row in listed)]
        texts += ["".join(f"| {' | '.join(cells)} |\n" for cells in lines)] if listed else []
    return "\n".join(texts)


def hardware():
    described = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", described.read_text()) if described.exists() else None
    return (
        f"{named[1] if named else platform.processor()} ({platform.machine()}), {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, Python {platform.python_version()}."
    )
