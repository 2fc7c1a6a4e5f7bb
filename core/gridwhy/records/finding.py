"""Finding records among files, folders and archives, and reading each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from gridwhy.errors import GridwhyError
from gridwhy.files.archives import Entry, list_entries
from gridwhy.files.comtrade import parse_cff, parse_comtrade
from gridwhy.files.tables import parse_table
from gridwhy.files.text import TABLE_SUFFIXES
from gridwhy.files.waveforms import Waveforms
from gridwhy.records.channels import recognise
from gridwhy.records.recording import Recording
from gridwhy.records.sample_table import Layout, table_waveforms

__all__ = ["Found", "Layout", "RecordFile", "find_records"]

NOTHING_SAID = Layout()
_PAIR = (".cfg", ".dat")
_COMPANIONS = (".hdr", ".inf")
_PAPERWORK = re.compile(r"read.?me|licen[cs]e|notes?$", re.I)
_LABELS = re.compile(r"(?:^|[^a-z])labels?(?:[^a-z]|$)", re.I)


@dataclass(frozen=True)
class RecordFile:
    """One record's bytes, which can be sent to another process or machine to be read."""

    path: str
    contents: tuple[bytes, ...]  # a .cfg is followed by its .dat

    def read(self, layout: Layout = NOTHING_SAID) -> Recording:
        waveforms = self._waveforms(layout)
        recording = Recording.recognised(replace(waveforms, frequency=waveforms.frequency or layout.frequency or 0.0))
        if not recording.roles and len(layout.channels) == len(recording.channels):
            renamed = tuple(replace(c, name=name) for c, name in zip(recording.channels, layout.channels, strict=True))
            if (named := recognise(renamed)).roles:
                return replace(recording.with_roles(named.roles), question=named.question)
        return recording

    def _waveforms(self, layout: Layout) -> Waveforms:
        path = PurePosixPath(self.path)
        suffix = path.suffix.lower()
        if suffix == ".cff":
            return parse_cff(self.contents[0], path.name)
        if suffix == ".cfg" and len(self.contents) == 2:
            return parse_comtrade(self.contents[0], self.contents[1], path.name)
        if suffix == ".cfg":
            raise GridwhyError(f"{path.name}: its data file {path.stem}.dat is missing. Put the two side by side.")
        if suffix == ".dat" and not layout.channels:
            raise GridwhyError(f"{path.name}: its configuration {path.stem}.cfg is missing. Put the two side by side.")
        return table_waveforms(parse_table(self.contents[0], path.name, header_optional=True), layout)


@dataclass(frozen=True)
class Found:
    """A record that has not been read yet."""

    entries: tuple[Entry, ...]

    @property
    def path(self) -> str:
        return self.entries[0].name

    def load(self) -> RecordFile:
        return RecordFile(self.path, tuple(entry.read() for entry in self.entries))


def find_records(paths: Sequence[Path], root: Path | None = None) -> tuple[list[Found], list[Entry]]:
    """The records at or under the paths, and the labels files that lie among them."""
    entries = list_entries(dict.fromkeys(file for path in paths for file in _with_partner(path)), root)
    found = _pair([entry for entry in entries if _is_record(entry)])
    if not found:
        place = "The upload" if root else ", ".join(map(str, paths[:3]))
        raise GridwhyError(f"{place}: it holds no record. Give COMTRADE files (.cfg and .dat, or .cff) or tables.")
    labels = [entry for entry in entries if entry.suffix in TABLE_SUFFIXES and _LABELS.search(_stem(entry))]
    return found, labels


def _with_partner(path: Path) -> list[Path]:
    """A .cfg or a .dat brings the other, whatever the case of its letters."""
    if path.suffix.lower() not in _PAIR or not path.is_file():
        return [path]
    suffix = _PAIR[1 - _PAIR.index(path.suffix.lower())]
    usual = [file for file in (path.with_suffix(suffix), path.with_suffix(suffix.upper())) if file.is_file()]
    wanted = path.stem.lower() + suffix
    return [path, *(usual or [file for file in path.parent.iterdir() if file.name.lower() == wanted])[:1]]


def _is_record(entry: Entry) -> bool:
    if entry.suffix in TABLE_SUFFIXES:
        return not _LABELS.fullmatch(_stem(entry)) and (entry.named or not _is_paperwork(entry))
    return entry.suffix in (*_PAIR, ".cff") or (entry.named and entry.suffix not in _COMPANIONS)


def _is_paperwork(entry: Entry) -> bool:
    return bool(_PAPERWORK.match(_stem(entry)) or _LABELS.search(_stem(entry)))


def _stem(entry: Entry) -> str:
    return PurePosixPath(entry.name).stem


def _pair(entries: Sequence[Entry]) -> list[Found]:
    unique = {entry.name: entry for entry in entries}.values()
    data: dict[str, list[Entry]] = defaultdict(list)
    for entry in unique:
        if entry.suffix == ".dat":
            data[entry.name[:-4].lower()].append(entry)
    configured = {entry.name[:-4].lower() for entry in unique if entry.suffix == ".cfg"}
    found = []
    for entry in unique:
        stem = entry.name[:-4]
        if entry.suffix == ".cfg":
            partners = sorted(data[stem.lower()], key=lambda partner: partner.name[:-4] != stem)
            found.append(Found((entry, *partners[:1])))
        elif entry.suffix != ".dat" or stem.lower() not in configured:
            found.append(Found((entry,)))
    return found
