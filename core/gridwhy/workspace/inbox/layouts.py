"""How a device's files are laid out, once a person has said so. Its files are known by their first words."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from gridwhy.errors import GridwhyError
from gridwhy.files.cells import is_number
from gridwhy.files.shape import LOOK_AHEAD, Hints, find_shape
from gridwhy.records.finding import Found, RecordFile
from gridwhy.records.recording import Recording
from gridwhy.records.sample_table import Layout
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.remembered import Remembered

_PREFIX = "layout "
# Not the rate or the frequency: the same words may head a file of another rate, and nothing in it would show that.
_KEPT = ("header_row", "separator", "time_column", "time_unit", "encoding", "channels")
_OPENING_LINES = 3
_NOTE = "It was read as someone had said that files which begin like it are laid out."


@dataclass(frozen=True)
class Layouts:
    known: Mapping[str, str]  # by opening, as JSON

    @classmethod
    def of(cls, remembered: Remembered) -> "Layouts":
        return cls(remembered.all(_PREFIX))

    def read(self, file: RecordFile | Found, given: Layout) -> Recording:
        """What is said now wins over what was said before."""
        before = json.loads(self.known.get(opening(file), "{}")) if self.known else {}
        if more := {name: value for name, value in before.items() if name not in _said(given)}:
            with suppress(GridwhyError):  # then it is another device's after all
                recording = file.read(replace(given, **more))
                if not recording.frequency and more.pop("time_unit", ""):  # in that unit it shows no waveform
                    recording = file.read(replace(given, **more))
                return replace(recording, notes=(*recording.notes, _NOTE))
        return file.read(given)


def to_remember(file: RecordFile, given: Layout) -> str:
    """The file's opening, if something is said of it that is worth keeping."""
    return opening(file) if _said(given) else ""


def remember(remembered: Remembered, openings: set[str], given: Layout) -> None:
    for one in openings - {""}:
        said = json.dumps(json.loads(remembered.get(_PREFIX + one) or "{}") | _said(given))
        remembered.put(_PREFIX + one, said, noted=("Said how tables are laid out", one))


def opening(file: RecordFile | Found) -> str:
    """From its first words and its columns' headings. Empty for a bare table of numbers: any device could write it."""
    try:
        loaded = file.load() if isinstance(file, Found) else file
        lines = [line for line in loaded.first_lines(count=LOOK_AHEAD) if line.strip()]
    except GridwhyError:
        return ""
    worded = [line for line in lines[:_OPENING_LINES] if re.search(r"[^\W\d_]{2}", line.replace("NaN", ""))]
    if not worded:
        return ""
    shape = find_shape(lines, (), Hints())
    # A date or a shot's number may change from file to file, but CH1 is not CH2.
    headings = [cell for cell in (*(shape.header or ()), *shape.units) if len(cell) == 1 or not is_number(cell)]
    return digest(json.dumps([[re.sub(r"[\d.+-]+", "", line) for line in worded], headings]).encode())[:16]


def _said(layout: Layout) -> dict[str, object]:
    return {name: getattr(layout, name) for name in _KEPT if getattr(layout, name) != getattr(Layout, name)}
