"""Finding records among files, folders and archives, and reading each."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from gridwhy.errors import GridwhyError
from gridwhy.files.archives import Entry, list_entries, path_key, unpack
from gridwhy.files.cev import parse_cev
from gridwhy.files.comtrade import parse_cff, parse_comtrade
from gridwhy.files.tables import first_lines, parse_table
from gridwhy.files.text import TABLE_SUFFIXES
from gridwhy.files.waveforms import Waveforms
from gridwhy.records.channels import recognise
from gridwhy.records.recording import Recording
from gridwhy.records.sample_table import Layout, table_waveforms

__all__ = ["RECORD_SUFFIXES", "Found", "Layout", "RecordFile", "find_records"]

Listing: TypeAlias = Callable[[Path], dict[str, list[Path]]]
NOTHING_SAID = Layout()
_OPENING_BYTES = 5_000_000
_PAIR = (".cfg", ".dat")
_WHOLE = (".cff", ".cev", ".zic")
_COMPANIONS = (".hdr", ".inf", ".rpt")
RECORD_SUFFIXES = (*_PAIR, *_WHOLE, *_COMPANIONS, ".zip", *TABLE_SUFFIXES)  # all that an upload should accept
_PAPERWORK = re.compile(r"read.?me|licen[cs]e|notes?$", re.I)
_LABELS = re.compile(r"(?:^|[^a-z])labels?(?:[^a-z]|$)", re.I)


@dataclass(frozen=True)
class RecordFile:
    """One record's bytes, which can be sent to another process or machine to be read."""

    path: str
    contents: tuple[bytes, ...]  # a .cfg is followed by its .dat
    headers: tuple[bytes, ...] = ()  # the .hdr, .inf and .rpt beside a .cfg
    doubts: tuple[str, ...] = ()  # that the bytes don't show, but the way in which they came

    def read(self, layout: Layout = NOTHING_SAID) -> Recording:
        recording = _recording(self.waveforms(layout), layout)
        return replace(recording, doubts=(*self.doubts, *recording.doubts)) if self.doubts else recording

    def waveforms(self, layout: Layout) -> Waveforms:
        path = PurePosixPath(self.path)
        suffix = path.suffix.lower()
        if suffix == ".cff":
            return parse_cff(self.contents[0], path.name, layout.encoding)
        if suffix == ".cev":
            return parse_cev(self.contents[0], path.name, layout.encoding)
        if suffix == ".zic":
            return replace(_unzipped(self.contents[0], path.name).waveforms(layout), name=path.name)
        if suffix == ".cfg" and len(self.contents) == 2:
            return parse_comtrade(self.contents[0], self.contents[1], path.name, self.headers, layout.encoding)
        if suffix == ".cfg":
            raise GridwhyError(f"{path.name}: its data file {path.stem}.dat is missing. Put the two side by side.")
        if suffix == ".dat" and not layout.channels:
            raise GridwhyError(f"{path.name}: its configuration {path.stem}.cfg is missing. Put the two side by side.")
        return table_waveforms(
            parse_table(self.contents[0], path.name, header_optional=True, hints=layout.hints), layout
        )

    def first_lines(self, layout: Layout = NOTHING_SAID, count: int = 30) -> list[str]:
        """The file's first lines as text, for the user to say how it is laid out. The first is line 1."""
        return first_lines(self.contents[0], PurePosixPath(self.path).name, layout.encoding, count)


@dataclass(frozen=True)
class Found:
    """A record that has not been read yet."""

    entries: tuple[Entry, ...]
    headers: tuple[Entry, ...] = ()

    @property
    def path(self) -> str:
        return self.entries[0].name

    def read(self, layout: Layout = NOTHING_SAID) -> Recording:
        """The file's bytes are let go as soon as they are parsed."""
        return _recording(self.load().waveforms(layout), layout)

    def first_lines(self, layout: Layout = NOTHING_SAID, count: int = 30) -> list[str]:
        """As a `RecordFile`'s, but from the file's opening alone. A workbook that is larger than that is refused."""
        return RecordFile(self.path, (self.entries[0].read(_OPENING_BYTES),)).first_lines(layout, count)

    def load(self) -> RecordFile:
        headers = []
        for entry in self.headers:
            with suppress(GridwhyError):  # the record is whole without it
                headers.append(entry.read())
        return RecordFile(self.path, tuple(entry.read() for entry in self.entries), tuple(headers))


def listing() -> Listing:
    """Gives a folder's files by their `path_key`, and lists each folder only once."""
    return cache(_by_lower_name)


def find_records(
    paths: Sequence[Path], root: Path | None = None, beside: Listing | None = None
) -> tuple[list[Found], list[Entry]]:
    """The records at or under the paths, and the labels files that lie among them. Many calls may share a listing."""
    beside = beside or listing()
    entries = list_entries(dict.fromkeys(file for path in paths for file in _with_partners(path, beside)), root)
    found = _pair(entries)
    if not found:
        place = "The upload" if root else ", ".join(map(str, paths[:3]))
        raise GridwhyError(f"{place}: it holds no record. Give COMTRADE files, SEL event reports or tables.")
    return found, [entry for entry in entries if is_labels(entry.name)]


def is_labels(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in TABLE_SUFFIXES and bool(_LABELS.search(path.stem))


def _recording(waveforms: Waveforms, layout: Layout) -> Recording:
    recording = Recording.recognised(replace(waveforms, frequency=waveforms.frequency or layout.frequency or 0.0))
    if not recognise(recording.channels).bays and len(layout.channels) == len(recording.channels):
        renamed = tuple(replace(c, name=name) for c, name in zip(recording.channels, layout.channels, strict=True))
        if (named := recognise(renamed)).roles:
            return replace(recording.with_roles(named.roles), question=named.question)
    return recording


def _unzipped(data: bytes, name: str) -> RecordFile:
    """The one record in a .zic."""
    entries = unpack(data, name)
    found = _pair([entry for entry in entries if entry.suffix not in (*TABLE_SUFFIXES, ".zic") or entry.named])
    if len(found) != 1:
        remedy = "Rename it to .zip to read them all." if found else "Export the record again."
        raise GridwhyError(f"{name}: it holds {len(found)} COMTRADE records, where a .zic holds one. {remedy}")
    inner = found[0].load()
    return replace(inner, path=name + PurePosixPath(inner.path).suffix)


def _by_lower_name(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    with suppress(OSError):
        for file in folder.iterdir():
            files[path_key(file.name)].append(file)
    return files


def _with_partners(path: Path, beside: Listing) -> list[Path]:
    """A .cfg or a .dat brings the record's other files, whatever the case of their letters."""
    if path.suffix.lower() not in _PAIR or not path.is_file():
        return [path]
    files = [path]
    for suffix in (*_PAIR, *_COMPANIONS):
        if suffix != path.suffix.lower():
            alike = beside(path.parent).get(path_key(path.stem + suffix), [])
            files += sorted(alike, key=lambda file: file.stem != path.stem)[:1]
    return files


def _is_record(entry: Entry) -> bool:
    if entry.suffix in TABLE_SUFFIXES:
        return not _LABELS.fullmatch(_stem(entry)) and (entry.named or not _is_paperwork(entry))
    return entry.suffix in (*_PAIR, *_WHOLE) or (entry.named and entry.suffix not in _COMPANIONS)


def _is_paperwork(entry: Entry) -> bool:
    return bool(_PAPERWORK.match(_stem(entry)) or _LABELS.search(_stem(entry)))


def _stem(entry: Entry) -> str:
    return PurePosixPath(entry.name).stem


def _pair(entries: Sequence[Entry]) -> list[Found]:
    unique = {entry.name: entry for entry in entries}.values()
    alike: dict[str, list[Entry]] = defaultdict(list)
    for entry in unique:
        alike[path_key(entry.name)].append(entry)

    def beside(entry: Entry, *suffixes: str) -> list[Entry]:
        stem = entry.name[:-4]
        partners = (alike.get(path_key(stem + suffix)) for suffix in suffixes)
        return [min(files, key=lambda file: file.name[:-4] != stem) for files in partners if files]

    found = []
    for entry in filter(_is_record, unique):
        if entry.suffix == ".cfg":
            found.append(Found((entry, *beside(entry, ".dat")), tuple(beside(entry, *_COMPANIONS))))
        elif entry.suffix != ".dat" or not beside(entry, ".cfg"):
            found.append(Found((entry,)))
    return found
