"""The labels file: which class each record belongs to, and which records are of one event."""

import posixpath
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.files.archives import path_key
from gridwhy.files.cells import MISSING, class_key
from gridwhy.files.tables import Table, read_table
from gridwhy.lines.features.keeping import Recordings
from gridwhy.lines.reading import read_recording
from gridwhy.progress import Progress, silent
from gridwhy.records.finding import NOTHING_SAID, Layout, Listing, listing
from gridwhy.records.recording import Recording

COLUMNS = ("file", "label")
MOST_LEARNED = 10_000  # records; training holds each one's features, and the model a sketch of each
_KEPT_OF_A_CLASS = 100
_NO_LABEL = ("", "?", "-", "NaN", "nan", "#N/A", "#REF!")
_NO_GROUP = {*map(str.casefold, MISSING), "n.a.", "n/a.", "–", "—", "---", "unknown", "#н/д", "#nv"}


@dataclass(frozen=True)
class LabelRow:
    file: str  # relative to the labels file, with forward slashes
    label: str
    group: str  # empty where the record stands alone
    place: str  # for messages


@dataclass(frozen=True)
class Labelled:
    recordings: Sequence[Recording]  # where they are many or large, each is read again on request
    labels: tuple[str, ...]
    groups: tuple[str, ...]  # a record given no group has one of its own
    left_out: int = 0  # by `learned_rows`

    @property
    def sampling(self) -> str:
        """The sentence that says that these are a sample, if they are."""
        used = len(self.labels)
        said = f"Of the {used + self.left_out:,} labelled records, {used:,} were drawn at random from every class."
        return said if self.left_out else ""


def learned_rows(names: Sequence[str], labels: Sequence[str]) -> list[int]:
    """All of them or, of too many, a sample. Classes keep their shares, but a rare one stays whole.

    The draw goes by the records' names, so that a few more labels change only a few of the rows.
    """
    sizes, taken, turns = Counter(labels), Counter[str](), {}
    for row in sorted(range(len(names)), key=lambda row: zlib.crc32(names[row].encode(errors="replace"))):
        label = labels[row]
        taken[label] += 1
        turns[row] = taken[label] / sizes[label] if taken[label] > _KEPT_OF_A_CLASS else 0.0
    return sorted(sorted(turns, key=turns.__getitem__)[:MOST_LEARNED])


def read_labelled(
    path: Path | str,
    layout: Layout = NOTHING_SAID,
    group_column: str = "group",
    progress: Progress = silent,
    settled: Callable[[Recording], Recording] = lambda recording: recording,
) -> Labelled:
    """Read a labels file on this machine, and the records to learn from. `settled` puts each one right."""
    path = Path(path)
    listed = label_rows(read_table(path, expect=COLUMNS), group_column)
    limits.TRAINING_RECORDS.check(len(listed), path.name)
    rows = [listed[at] for at in learned_rows([row.file for row in listed], [row.label for row in listed])]
    beside = listing()

    def read(row: LabelRow) -> Recording:
        return settled(read_recording(_locate(row, path.parent, beside), layout, beside=beside))

    recordings = Recordings.read([(row.file, partial(read, row)) for row in rows], progress)
    groups = tuple(row.group or f"\0{row.file}" for row in rows)
    return Labelled(recordings, tuple(row.label for row in rows), groups, len(listed) - len(rows))


def label_rows(table: Table, group_column: str = "group") -> list[LabelRow]:
    """One row for each record. Labels and groups that differ only in case or spacing are the same."""
    limits.FILES.check(len(table), table.name)
    files, labels = table.texts("file"), same_spelling(table.texts("label"))
    grouped = group_column != "group" or table.find(group_column)
    groups = same_spelling(table.texts(group_column)) if grouped else [""] * len(files)
    groups = ["" if group.casefold() in _NO_GROUP else group for group in groups]
    rows: dict[str, LabelRow] = {}
    for at, (file, label, group) in enumerate(zip(files, labels, groups, strict=True)):
        if not file or label in _NO_LABEL:
            raise GridwhyError(f"{table.place(at)}: no {'label' if file else 'file'}. Fill it in, or drop the row.")
        limits.LABEL.check(len(label), table.place(at))
        row = LabelRow(posixpath.normpath(file.replace("\\", "/")), label, group, table.place(at))
        first = rows.setdefault(row.file, row)
        if first.label != label:
            raise GridwhyError(f"{row.place}: {file} is labelled both {first.label!r} and {label!r}. Keep one.")
    return list(rows.values())


def match_rows(rows: Sequence[LabelRow], labels_file: str, paths: Iterable[str]) -> list[str | None]:
    """For each row, the one of the imported paths that it names, or None. `labels_file` is spelt as the paths are.

    Files that are picked one by one lose their folders. A row then names the record of its file's name that lies
    beside the labels file, unless another row does so too.
    """
    known = {_record_key(path): path for path in paths}
    folder = posixpath.dirname(labels_file)
    places = [(_record_key(posixpath.join(folder, ending)) for ending in endings(row.file)) for row in rows]
    found = [next((known[key] for key in keys if key in known), None) for keys in places]
    beside = [_record_key(posixpath.join(folder, posixpath.basename(row.file))) for row in rows]
    claims = Counter(_record_key(path) if path else key for path, key in zip(found, beside, strict=True))
    return [path or (known.get(key) if claims[key] == 1 else None) for path, key in zip(found, beside, strict=True)]


def _record_key(path: str) -> str:
    """A COMTRADE record goes by its .cfg or its .dat."""
    return re.sub(r"\.dat$", ".cfg", path_key(posixpath.normpath(path)))


def same_spelling(names: Iterable[str]) -> list[str]:
    """Each name in the commonest of its spellings."""
    spelt = [" ".join(name.split()) for name in names]
    spellings: dict[str, list[str]] = defaultdict(list)
    for name, _ in Counter(spelt).most_common():
        spellings[class_key(name)].append(name)
    return [spellings[class_key(name)][0] for name in spelt]


def endings(file: str) -> list[str]:
    """The path, then ever shorter ends of it: a path from another machine still ends in the record's own."""
    parts = file.split("/")
    foreign = file.startswith("/") or parts[0].endswith(":")
    return ["/".join(parts[start:]) for start in range(len(parts) if foreign else 1)]


def _locate(row: LabelRow, folder: Path, beside: Listing) -> Path:
    for ending in endings(row.file):
        try:
            if (folder / ending).is_file():
                return folder / ending
            file = folder
            for part in ending.split("/"):  # Windows ignores letter case, and macOS spells accents apart
                file = beside(file).get(path_key(part), [file / part])[0]
            if file.is_file():
                return file
        except (OSError, ValueError):
            continue
    raise GridwhyError(f"{row.place}: there is no file {row.file}. Give its path relative to the labels file.")
