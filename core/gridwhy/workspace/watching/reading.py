"""Reads watched files into the workspace. The note that a file was read is saved in one transaction with its result."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from gridwhy.analysis.register import lines_in
from gridwhy.errors import Code, GridwhyError, LimitError, readable
from gridwhy.files.archives import Entry
from gridwhy.files.tables import parse_table
from gridwhy.files.text import read_bytes
from gridwhy.progress import Progress
from gridwhy.records.finding import Found, RecordFile, find_records
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.event_rows import AMONG
from gridwhy.workspace.inbox.examining import Result, Task, file_key
from gridwhy.workspace.inbox.intake import Intake, afresh, loaded
from gridwhy.workspace.inbox.label_files import take_labels
from gridwhy.workspace.inbox.layouts import Layouts
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.inbox.register import take_registers
from gridwhy.workspace.inbox.summary import Summary, without_name
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.watching.folders import Folder, Folders
from gridwhy.workspace.watching.inputs import Inputs
from gridwhy.workspace.watching.ledger import STALLED, File, Ledger, Turn
from gridwhy.workspace.watching.opened import Opened
from gridwhy.workspace.watching.runs import begun_with, store_runs
from gridwhy.workspace.watching.scanning import PAIR, sight
from gridwhy.workspace.watching.sorting import is_table, lack_of, may_be_cut, sort_of

_ASKING = (Code.RATE, Code.LAYOUT, Code.FREQUENCY)
_BY_HAND = " An import by hand asks for that."
_MIXED = "Its {} file was written anew and its {} file was not, so they may be of two different events."
_UNRELATED = "It is no record, PMU export or generator run."


class _NotYet(Exception):
    """The file is not whole, or can't be opened for now."""


class Reader:
    def __init__(self, workspace: Workspace, folder: Folder) -> None:
        self._workspace, self._database, self._folder = workspace, workspace.database, folder
        self._ledger, self._inputs = Ledger(workspace.database, folder), Inputs(workspace, folder)

    def read_next(self, in_a_job: bool = False) -> list[File]:
        """Returns the files that it took. Any error of one is that file's failure."""
        files, opened = self._ledger.take(in_a_job), list[Opened]()
        for file in files:
            try:
                opened += self._open(file)
            except _NotYet as lack:
                self._ledger.put_off(file, str(lack))
            except Exception as error:
                if (said := readable(error, file.path)).code == Code.WORKSPACE:
                    raise
                self._ledger.fail(file, without_name(str(said), file.path))
        for news in (True, False):
            if chosen := [one for one in opened if one.stored < len(one.records) and one.file.news == news]:
                self._store_records(chosen, news)
        if (runs := [one for one in opened if one.has_runs]) and not self._await_fellows([one.file for one in runs]):
            store_runs(self._workspace, self._inputs, runs, self._end)
        return files

    def _await_fellows(self, files: list[File]) -> bool:
        """Whether they are put off, to be read with their recording's other parts, which may come or have come."""
        if files[0].turn != Turn.TABLE:
            return False
        if self._ledger.await_fellows(files):
            return True
        if earlier := begun_with(files, self._ledger.read_before(files), self._inputs):
            self._ledger.hold([*files, *earlier], time.time())
        return bool(earlier)

    def _open(self, file: File) -> list[Opened]:
        """Nothing, if it holds nothing that is still to be stored."""
        whole, layouts = self._load(file), Layouts.of(self._workspace.remembered)
        opened = Opened(file, f"{file_key(whole)} {''.join(map(digest, whole.headers))}")
        sort = sort_of(whole, layouts)
        unrelated = sort == "other" and file.turn in (Turn.RECORD, Turn.TABLE)
        if not (unrelated or file.as_it_is) and (lack := lack_of(whole)):
            raise _NotYet(lack)
        if not unrelated and may_be_cut(whole) and time.time() - file.seen < STALLED:
            raise _NotYet("Its last row may not be whole.")
        entry = Entry(whole.path, partial(bytes, whole.contents[0]))
        if file.turn == Turn.TABLE and not unrelated:
            opened.size, opened.shorter = len(whole.contents[0]), self._inputs.shorter(file, whole.contents[0])
        elif len(whole.contents) == len(PAIR):
            opened.stale = self._inputs.stale_half(opened, whole)
            if opened.stale:
                whole = replace(whole, doubts=(_MIXED.format(*sorted(PAIR, key=opened.stale.__eq__)),))
            if self._inputs.holds_erased(opened):
                self._end(opened, "Its samples are those of an erased record.")
                return []
        if opened.content == file.content:  # only its times have changed, or its reading was cut short
            opened.stored, opened.problems = file.stored, json.loads(file.problems)
        if file.turn == Turn.LABELS:
            opened.labels, opened.problems = [entry], []
        elif file.turn == Turn.REGISTER:
            lines_in(parse_table(entry.read(), file.names[0], expect=("x1_ohm",)))  # to say what is wrong with it
            self._without_registers([Found((entry,))])
        elif not opened.stored and (first := self._ledger.has_read(opened.content, file)):
            self._copied(opened, first)
            return []
        elif whole.path.lower().endswith(".zip"):
            self._unpack(opened, layouts)
        else:
            opened.records, opened.has_runs = [whole] * (sort == "record"), sort == "run"
        if file.turn in (Turn.RECORD, Turn.TABLE) and not (opened.records or opened.has_runs):
            self._ledger.end(file, "passed over", _UNRELATED)
            return []
        opened.has_runs &= opened.stored <= len(opened.records)
        if opened.stored < len(opened.records) or opened.has_runs:
            return [opened]
        self._end(opened)
        return []

    def _load(self, file: File) -> RecordFile:
        root = self._folder.path
        names = {PurePath(name).suffix.lower(): name for name in reversed(file.names)}
        try:
            parts = {suffix: read_bytes(root / file.directory / name) for suffix, name in reversed(names.items())}
        except LimitError:
            raise
        except GridwhyError as error:  # the copy may hold a lock on it
            raise _NotYet(without_name(str(error), file.path)) from None
        if sight(root, file.key, file.directory, file.names).stamp != file.stamp:
            raise _NotYet("It is still being written.")
        contents = tuple(parts.values())
        main = 2 if set(PAIR) <= parts.keys() else 1
        return RecordFile(self._inputs.path_of(file), contents[:main], contents[main:])

    def _copied(self, opened: Opened, first: int) -> None:
        with self._database.transaction():
            replaced = self._inputs.copy(first, opened)
            opened.stored = self._database.value("SELECT stored FROM watched_files WHERE number = ?", (first,))
            self._end(opened, "The same bytes were read under another name.")
            self._ledger.label_again([opened.file])
        if replaced or opened.shorter:
            Intake(self._workspace).place()

    def _unpack(self, opened: Opened, layouts: Layouts) -> None:
        try:
            found, opened.labels = find_records([self._inputs.on_disk(opened.file)], self._folder.path.parent)
        except GridwhyError:  # it holds other things
            return
        for one in self._without_registers(found):
            table = loaded(one) if is_table(one.path) else None
            sort = sort_of(table, layouts) if isinstance(table, RecordFile) else "record"
            opened.records += [one] * (sort == "record")
            if sort == "run":
                opened.has_runs = True
                opened.run_tables.add(one.path)

    def _without_registers(self, found: Sequence[Found]) -> list[Found]:
        summary = Summary()
        rest = take_registers(self._database, found, summary)
        if summary.lines and Inbox(self._workspace).outdated():  # the records came first
            afresh(self._workspace)
        return rest

    def _store_records(self, opened: list[Opened], news: bool) -> None:
        owners = iter([one for one in opened for _ in one.records[one.stored :]])
        count = sum(len(one.records) - one.stored for one in opened)

        def note(results: list[Result]) -> None:
            for result in results:
                one = next(owners)
                one.stored += 1
                if result.record_id:
                    self._inputs.add_record(one, result.path, result.record_id)
                if result.errors and not result.findings:
                    inside = result.path.removeprefix(self._inputs.path_of(one.file)).lstrip("/")
                    why = without_name(str(result.error()), result.path) + _BY_HAND * (result.error().code in _ASKING)
                    one.problems.append(f"{inside}: " * bool(inside) + why)
                self._ledger.advance(one.file, one.content, one.stored, one.problems)
                if one.stored == len(one.records) and not one.has_runs:
                    self._end(one)
            self._ledger.label_again([one.file for one in opened])

        tasks: Iterator[Task] = (
            loaded(record) if isinstance(record, Found) else record
            for one in opened
            for record in one.records[one.stored :]
        )
        results = Intake(self._workspace, arrived=news, revives=False, on_stored=note).run(tasks, count)
        # One that has just taken over its earlier version's row of the register was analysed without it.
        query = f"SELECT id FROM records WHERE id {AMONG} AND analyser = ''"
        behind = self._database.rows(query, (json.dumps([result.record_id for result in results]),))
        if items := Inbox(self._workspace).held(row[0] for row in behind):
            Intake(self._workspace, only="analysis").again(list(items.values()))

    def _end(self, one: Opened, remark: str = "") -> None:
        with self._database.transaction():
            summary = Summary()
            if one.labels:
                take_labels(self._workspace, one.labels, self._inputs.by_path(), summary, overrule=False)
            problems = one.problems + [problem.reason for problem in summary.label_problems]
            said = "".join(problems[:1]) + f" And {len(problems) - 1:,} more." * (len(problems) > 1)
            self._ledger.advance(one.file, one.content, one.stored, one.problems)
            if not (one.stale and one.file.stale):
                self._ledger.pair(one.file)
            self._ledger.end(one.file, "failed" if problems else "read", said or remark)


@task("Reading large files from a watched folder")
def read_large(workspace: Workspace, progress: Progress) -> None:
    for folder in Folders(workspace).watched():
        progress(0, folder.path.name)
        while files := Reader(workspace, folder).read_next(in_a_job=True):
            progress(0, f"Read {files[0].path}")
