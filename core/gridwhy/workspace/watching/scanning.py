"""Notices new and changed files by looking, since shares send no events. Each look does a bounded amount of work."""

import os
import posixpath
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gridwhy.files.archives import path_key
from gridwhy.records.finding import RECORD_SUFFIXES

PAIR = (".cfg", ".dat")
_OF_A_PAIR = (*PAIR, ".hdr", ".inf", ".rpt")
_IGNORED = (".", "~", "$", "@eaDir", "#recycle", "#snapshot", "__MACOSX", "System Volume Information", "lost+found")
_COARSEST_CLOCK = 3.0  # s: a directory may change again within this, and keep its time
# The seconds that one look may spend on each. A round that takes longer goes on in the next look.
_FOR_DIRECTORIES, _FOR_UNFINISHED, _FOR_ALL = 0.03, 0.02, 0.01
_FOR_THE_FIRST_ROUND = 0.4


@dataclass(frozen=True)
class Sighting:
    """One file, or the files of one COMTRADE record, as they are now. With no names, they have gone."""

    key: str
    directory: str
    names: tuple[str, ...] = ()  # the main one first
    stamp: str = ""
    size: int = 0
    changed: float = 0.0  # on the share's clock


@dataclass
class _Directory:
    time: int = 0
    unsure_until: float = 0.0
    names: set[str] = field(default_factory=set)  # all that it holds
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the names that matter, by key
    inner: set[str] = field(default_factory=set)


class _Rota:
    """A round of small steps, which starts again when it has ended."""

    def __init__(self, steps: Callable[[], Iterator[None]]) -> None:
        self._steps, self._round = steps, steps()
        self.ended = False  # at least once

    def work(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        for _ in self._round:
            if time.monotonic() > until:
                return
        self._round, self.ended = self._steps(), True


class Scanner:
    """New files show in their directory's time. What is changed in place, or shows in no time, a slower round finds."""

    def __init__(self, root: Path, stamps: dict[str, str], avoided: Path) -> None:
        self._root, self._stamps, self._avoided = root, stamps, str(avoided)
        self._directories = {"": _Directory()}
        self._found: dict[str, Sighting] = {}
        self._unseen = set(stamps)
        self._unfinished: Iterable[str] = ()
        self._all, self._by_time = _Rota(self._through_all), _Rota(self._through_directories)
        self._waited_for = _Rota(self._through_unfinished)
        self.unlisted: dict[str, str] = {}  # the subfolders that can't be listed, and why

    @property
    def has_seen_all(self) -> bool:
        return self._all.ended

    @property
    def emptied(self) -> bool:
        """As a mount point is whose share has gone."""
        return bool(self._stamps) and self._all.ended and not self._directories[""].names

    def look(self, unfinished: Iterable[str]) -> list[Sighting]:
        """What differs from the last look. Raises OSError while the folder itself can't be listed."""
        with os.scandir(self._root):
            pass
        self._unfinished = unfinished
        self._all.work(_FOR_ALL if self._all.ended else _FOR_THE_FIRST_ROUND)
        self._by_time.work(_FOR_DIRECTORIES)
        if self._all.ended:
            self._waited_for.work(_FOR_UNFINISHED)
        found, self._found = self._found, {}
        return list(found.values())

    def _through_all(self) -> Iterator[None]:
        waiting = [""]
        while waiting:
            directory = waiting.pop()
            if not (known := self._directories.get(directory)):
                continue
            self._unseen |= self._list(directory, known)
            waiting += known.inner
            for key in list(known.groups):
                self._see(key)
                yield
            yield
        for key in list(self._unseen):  # those that have gone
            self._see(key)

    def _through_directories(self) -> Iterator[None]:
        waiting = list(self._directories)
        while waiting:
            if known := self._directories.get(directory := waiting.pop()):
                with suppress(OSError):
                    changed = (self._root / directory).stat().st_mtime_ns != known.time
                    if changed or time.monotonic() < known.unsure_until:
                        before = set(known.inner)
                        for key in self._list(directory, known):
                            self._see(key)
                            yield
                        waiting += known.inner - before
            yield

    def _through_unfinished(self) -> Iterator[None]:
        for key in list(self._unfinished):
            self._see(key)
            yield

    def _list(self, directory: str, known: _Directory) -> set[str]:
        """Returns the keys whose files have come or gone."""
        path = self._root / directory
        try:
            changed = path.stat().st_mtime_ns
            with os.scandir(path) as entries:
                listed = {entry.name: entry for entry in entries}
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                self.unlisted[directory] = error.strerror or ""
            return set()
        self.unlisted.pop(directory, None)
        if changed != known.time:
            known.time, known.unsure_until = changed, time.monotonic() + _COARSEST_CLOCK
        come: dict[str, list[str]] = defaultdict(list)
        for name in listed.keys() ^ known.names:
            inner = f"{directory}/{name}" if directory else name
            if name.startswith(_IGNORED):
                continue
            if inner in known.inner:
                known.inner.remove(inner)
                self._forget(inner)
            elif name in listed and listed[name].is_dir(follow_symlinks=False):
                if listed[name].path != self._avoided:
                    known.inner.add(inner)
                    self._directories[inner] = _Directory()
            elif key := _key(inner):
                come[key].append(name)
        known.names = set(listed)
        for key, names in come.items():
            known.groups[key] = tuple(sorted(listed.keys() & {*names, *known.groups.get(key, ())}, key=_main_first))
            if not known.groups[key]:
                del known.groups[key]
        return set(come)

    def _forget(self, directory: str) -> None:
        gone = self._directories.pop(directory)
        self.unlisted.pop(directory, None)
        self._unseen.update(gone.groups)
        for inner in gone.inner:
            self._forget(inner)

    def _see(self, key: str) -> None:
        self._unseen.discard(key)
        directory = key.rpartition("/")[0]
        known = self._directories.get(directory)
        sighting = sight(self._root, key, directory, known.groups.get(key, ()) if known else ())
        if sighting.stamp != self._stamps.get(key, ""):
            self._stamps[key], self._found[key] = sighting.stamp, sighting


def sight(root: Path, key: str, directory: str, names: Iterable[str]) -> Sighting:
    found = {}
    for name in names:
        try:
            found[name] = os.stat(f"{root}/{directory}/{name}")  # noqa: PTH116 (a Path would double a round's time)
        except OSError:
            continue
    if not found or (key.endswith(PAIR[0]) and not next(iter(found)).lower().endswith(PAIR)):
        return Sighting(key, directory)
    stats = found.values()
    stamp = " ".join([f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}" for stat in stats])
    size, changed = sum([stat.st_size for stat in stats]), max([max(stat.st_mtime, stat.st_ctime) for stat in stats])
    return Sighting(key, directory, tuple(found), stamp, size, changed)


def stamps_of_pair(names: Iterable[str], stamp: str) -> dict[str, str]:
    """The .cfg's and the .dat's parts of a sighting's stamp, by their endings."""
    parts = zip((name[-4:].lower() for name in names), stamp.split(), strict=False)
    return {ending: part for ending, part in parts if ending in PAIR}


def _key(path: str) -> str:
    """The files of one COMTRADE record share theirs, whatever the case of their letters. Empty for other kinds."""
    stem, suffix = posixpath.splitext(path)
    if suffix.lower() in _OF_A_PAIR:
        directory, slash, name = stem.rpartition("/")
        return directory + slash + path_key(name) + PAIR[0]
    return path if suffix.lower() in RECORD_SUFFIXES else ""


def _main_first(name: str) -> tuple[int, str]:
    suffix = name[-4:].lower()
    return _OF_A_PAIR.index(suffix) if suffix in _OF_A_PAIR else 0, name
