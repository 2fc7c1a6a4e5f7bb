"""Bringing records into the inbox: read, diagnose, record the decisions, and say what needs attention."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gridwhy.errors import Code, GridwhyError
from gridwhy.files.archives import Entry
from gridwhy.files.tables import parse_table
from gridwhy.lines.labels import COLUMNS, endings, label_rows
from gridwhy.progress import Progress, silent
from gridwhy.records.finding import NOTHING_SAID, Found, Layout, find_records
from gridwhy.records.recording import Recording
from gridwhy.words import capital
from gridwhy.workspace.cases import pack_input
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.batch import Examiner, Packed, Result, Task, examine_all
from gridwhy.workspace.inbox.records import Inbox, Item, Selection
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.store import decisions
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.models import ModelVersion

_MOST_LISTED = 500  # problems kept in a job's result


@dataclass(frozen=True)
class Problem:
    file: str
    reason: str
    record_id: str = ""  # set where it is in the inbox, and can be viewed
    code: Code = Code.INPUT


@dataclass
class Summary:
    found: int = 0
    read: int = 0  # and given a verdict
    review: int = 0  # of those read
    repeated: int = 0  # of those found: the inbox had the same samples already
    labelled: int = 0
    problems: list[Problem] = field(default_factory=list)
    label_problems: list[Problem] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        left = self.found - self.read
        return f"{self.found:,} found, {self.read:,} read, {left:,} need{'s' if left == 1 else ''} attention"

    @property
    def detail(self) -> str:
        counts = {"Verdicts to review": self.review, "Already in the inbox": self.repeated, "Labelled": self.labelled}
        return " ".join(f"{what}: {count:,}." for what, count in counts.items() if count)


@dataclass
class Intake:
    workspace: Workspace
    model: ModelVersion
    layout: Layout = NOTHING_SAID
    progress: Progress = silent
    workers: int = 1
    scheduler: str | None = None
    verdicts_only: bool = False  # whether to leave out labels, and records that can be viewed but not diagnosed
    demo: bool = False
    summary: Summary = field(default_factory=Summary)

    def files(self, paths: Sequence[Path], root: Path | None = None) -> list[Result]:
        """Take in every record at or under the paths, and the labels files among them."""
        found, labels = find_records(paths, root)
        results = self.run(map(_load, found), len(found))
        ids = {posixpath.normpath(result.path).lower(): result.record_id for result in results}
        for entry in [] if self.verdicts_only else labels:
            self._label(entry, ids)
        return results

    def again(self, items: Sequence[Item]) -> list[Result]:
        """Diagnose records of the inbox afresh, with this model and today's channel roles."""
        self.demo = any(item.demo for item in items)
        return self.run((Packed(item.path, self.workspace.database.fetch(item.input)) for item in items), len(items))

    def run(self, tasks: Iterable[Task], count: int) -> list[Result]:
        """Each share is stored whole as it comes, so work that is cut short can simply be run again."""
        inbox = Inbox(self.workspace)
        examiner = Examiner(self.workspace.models.export(self.model), self.layout, inbox.devices.mappings())
        results: list[Result] = []
        for share in examine_all(self._reported(tasks, count), count, examiner, self.workers, self.scheduler):
            results += self._store(share, inbox)
        return results

    def _reported(self, tasks: Iterable[Task], count: int) -> Iterator[Task]:
        for one in tasks:
            self.progress(self.summary.found / count, f"{self.summary.found:,} of {count:,} records")
            yield one

    def _store(self, share: list[Result], inbox: Inbox) -> list[Result]:
        if self.verdicts_only:
            share = [result if result.outcome else replace(result, record_id="") for result in share]
        entries = [decisions.Entry(posixpath.basename(r.path), r.data, r.outcome) for r in share if r.outcome]
        with self.workspace.database.transaction():
            ids = iter(self.workspace.decisions.record_all("lines", entries, self.model))
            share = [replace(result, decision_id=next(ids)) if result.outcome else result for result in share]
            kept = [result for result in share if result.record_id]
            for result in kept:
                if not result.outcome:
                    self.workspace.database.keep(result.data)
            inbox.devices.note(result.device for result in kept if result.device)
            self.summary.repeated += len(kept) - inbox.put(map(self._row, kept))
        self.summary.found += len(share)
        self.summary.read += len(entries)
        self.summary.review += sum(entry.outcome.status == "review" for entry in entries)
        self.summary.problems += [Problem(r.path, r.error, r.record_id, r.code) for r in share if r.error]
        return [replace(result, data=b"", device=None) for result in share]

    def _row(self, result: Result) -> tuple[object, ...]:
        outcome = result.outcome
        return (
            *(result.record_id, result.path, result.device and result.device.key, result.started),
            *(result.simulated, self.demo, digest(result.data), result.decision_id),
            outcome.verdict if outcome else "",
            max(result.probabilities.values(), default=None),
            next(iter(outcome.reasons), "") if outcome else without_name(result.error, result.path),
        )

    def _label(self, entry: Entry, ids: dict[str, str]) -> None:
        """A labels file can only name records of this same import, so it never reads anything itself."""
        folder, name = posixpath.split(entry.name)
        try:
            rows = label_rows(parse_table(entry.read(), name, expect=COLUMNS))
        except GridwhyError as error:
            self.summary.label_problems.append(Problem(entry.name, str(error)))
            return
        labels, strays = [], []
        for row in rows:
            paths = (posixpath.normpath(posixpath.join(folder, ending)).lower() for ending in endings(row.file))
            path = next((p for path in paths for p in (path, f"{path.removesuffix('.dat')}.cfg") if p in ids), None)
            if path is None:
                strays.append(row)
            elif ids[path]:
                labels.append((ids[path], row.label, row.group))
        Inbox(self.workspace).label(labels)
        self.summary.labelled += len(labels)
        if strays:
            more = f", nor are {len(strays) - 1:,} more" if len(strays) > 1 else ""
            reason = f"{strays[0].place}: {strays[0].file} is not among the imported files{more}. Import them together."
            self.summary.label_problems.append(Problem(entry.name, reason))


def add_demo(workspace: Workspace, recordings: Sequence[Recording], labels: Sequence[str], model: ModelVersion) -> None:
    """Put simulated records in the inbox, to be shown until the user brings any."""
    tasks = [Packed(recording.name, pack_input("lines", recording)) for recording in recordings]
    results = Intake(workspace, model, demo=True).run(tasks, len(tasks))
    Inbox(workspace).label((result.record_id, label, "") for result, label in zip(results, labels, strict=True))


@task("Importing records")
def import_upload(
    workspace: Workspace,
    progress: Progress,
    upload: str,
    model: int,
    channels: str = "",
    rate: float | None = None,
    frequency: float | None = None,
) -> Summary:
    """The job behind the page's import."""
    folder = workspace.uploads.folder(upload)
    intake = Intake(workspace, workspace.models.get(model, "lines"), Layout.parse(channels, rate, frequency), progress)
    intake.files([folder], folder)
    return _reported(intake.summary)


@task("Diagnosing the records again")
def diagnose_again(workspace: Workspace, progress: Progress, model: int, device: str = "") -> Summary:
    """The job behind a change of model or of a device's channels."""
    intake = Intake(workspace, workspace.models.get(model, "lines"), progress=progress)
    intake.again(Inbox(workspace).items(Selection(device=device)))
    return _reported(replace(intake.summary, repeated=0))


def without_name(reason: str, file: str) -> str:
    """An error as it reads in a page: beside its file's name."""
    rest = reason.removeprefix(file).removeprefix(posixpath.basename(file)).removeprefix(" (data)").lstrip(":, ")
    return capital(rest)


def _reported(summary: Summary) -> Summary:
    return replace(summary, problems=summary.problems[:_MOST_LISTED])


def _load(found: Found) -> Task:
    try:
        return found.load()
    except GridwhyError as error:
        return Result(found.path, str(error), error.code)
