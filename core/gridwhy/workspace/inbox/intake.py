"""Bringing records into the inbox: read, decide, record the decisions, and say what needs attention."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, silent
from gridwhy.records.finding import NOTHING_SAID, Found, Layout, find_records
from gridwhy.records.recording import Recording
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.batch import examine_all
from gridwhy.workspace.inbox.examining import Examiner, Packed, Result, Task
from gridwhy.workspace.inbox.grouping import regroup
from gridwhy.workspace.inbox.keeping import Keeper, is_less
from gridwhy.workspace.inbox.knowing import as_first_known, informed, said_in
from gridwhy.workspace.inbox.label_files import take_labels
from gridwhy.workspace.inbox.layouts import Layouts, remember
from gridwhy.workspace.inbox.records import Inbox, Item, analyser
from gridwhy.workspace.inbox.register import LineData, Lines, take_registers
from gridwhy.workspace.inbox.summary import Problem, Repeat, Summary
from gridwhy.workspace.jobs.cache import cache_key
from gridwhy.workspace.jobs.tasks import task
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.base import MODEL, Versions
from gridwhy.workspace.kinds.records import record_reading, unpack_record
from gridwhy.workspace.notices import news
from gridwhy.workspace.notices.telling import bearing, succeed
from gridwhy.workspace.store.decisions import Batch, Entry
from gridwhy.workspace.store.models import ModelVersion


@dataclass
class Intake:
    workspace: Workspace
    model: ModelVersion | None = None  # by default the one in use, which passes real records over if it is the demo's
    layout: Layout = NOTHING_SAID
    progress: Progress = silent
    workers: int = 1
    scheduler: str | None = None
    only: str = ""  # a kind: leave out labels, and the records on which it comes to no decision
    overrule_labels: bool = False  # whether a labels file replaces those that were set by hand
    arrived: bool | None = None  # whether its records have just come by themselves; by default, their dates tell
    revives: bool = True  # whether it brings back a record that was erased
    on_stored: Callable[[list[Result]], None] | None = None  # is called in the transaction that stores a share
    batch: Batch = field(default_factory=Batch)
    summary: Summary = field(default_factory=Summary)

    def __post_init__(self) -> None:
        models = self.workspace.models
        self._inbox = Inbox(self.workspace)
        self._classifier = None if self.only == "analysis" else self.model or models.in_use("lines")
        self._versions: dict[str, Versions] = {"analysis": kind_of("analysis").in_use(models, {}) or {}}
        self._versions |= {"lines": {MODEL: self._classifier}} if self._classifier else {}
        self._analyser = analyser(self.workspace)
        self._latest: Examiner | None = None

    def _examiner(self) -> Examiner:
        """With what people have settled by now."""
        database, models, settled = self.workspace.database, self.workspace.models, self._inbox.devices.settled()
        lines = Lines(database, self.batch.demo)
        knowing = cache_key(repr(settled), lines.revision())
        if self._latest is None or self._latest.knowing != knowing:
            self._latest = Examiner(
                *(self.layout, knowing, Layouts.of(self.workspace.remembered), settled, LineData(tuple(lines.rows()))),
                {role: models.export(version) for role, version in self._versions["analysis"].items()},
                models.export(self._classifier) if self._classifier else None,
                real_too=bool(self.model or (self._classifier and not self._classifier.simulated)),
            )
        return self._latest

    def files(self, paths: Sequence[Path], root: Path | None = None) -> list[Result]:
        """Take in every record at or under the paths, and the labels files and line registers among them."""
        found, labels = find_records(paths, root)
        found = take_registers(self.workspace.database, found, self.summary)
        results = self.run(map(loaded, found), len(found))
        if not self.only:
            record_ids = {result.path: result.record_id for result in results}
            take_labels(self.workspace, labels, record_ids, self.summary, self.overrule_labels)
        return results

    def again(self, items: Sequence[Item]) -> list[Result]:
        """Decide afresh on records of the inbox, with today's models and what is settled about their devices."""
        self.batch = Batch(demo=any(item.demo for item in items), repeats=False)
        return self.run(map(self._stored, items), len(items))

    def run(self, tasks: Iterable[Task], count: int) -> list[Result]:
        """Each share is stored whole as it comes, so work that is cut short can simply be run again."""
        results: list[Result] = []
        try:
            for share in examine_all(self._reported(tasks, count), count, self._examiner, self.workers, self.scheduler):
                results += self._store(share)
        finally:
            moved = regroup(self.workspace.database)
        located = {result.record_id: result.findings for result in self._from_both_ends(moved)}
        return [replace(one, findings=one.findings | located.get(one.record_id, {})) for one in results]

    def place(self) -> None:
        """After someone has joined or split events."""
        self._from_both_ends(regroup(self.workspace.database))

    def warm_up(self) -> bool:
        """Load the kernels, by examining a fault that is stored already. It changes nothing. False if there is none."""
        first = self.workspace.database.value("SELECT id FROM records WHERE current ORDER BY number LIMIT 1")
        return bool(first and self._examiner()([self._stored(self._inbox.get(first))]))

    def _from_both_ends(self, record_ids: list[str]) -> list[Result]:
        """Analyse again the records whose line's other end has come or gone."""
        items = list(self._inbox.held(record_ids).values())
        return Intake(self.workspace, only="analysis", workers=self.workers).again(items) if items else []

    def _reported(self, tasks: Iterable[Task], count: int) -> Iterator[Task]:
        for one in tasks:
            self.progress(self.summary.found / count, f"{self.summary.found:,} of {count:,} records")
            yield one

    def _stored(self, item: Item) -> Task:
        try:
            data = self.workspace.database.fetch_input(item.reading)
            return Packed(item.path, data, item.id, bool(item.decision), self._ends(item.id))
        except GridwhyError as error:
            return Result(item.path, {"": error.about(item.name)})

    def _ends(self, record_id: str) -> str:
        return self.workspace.database.value("SELECT ends FROM records WHERE id = ?", (record_id,)) or ""

    def _store(self, share: list[Result]) -> list[Result]:
        with self.workspace.database.transaction():
            remember(self.workspace.remembered, {result.opening for result in share if result.findings}, self.layout)
            share = [as_first_known(self.workspace, result) for result in share] if self.batch.repeats else share
            examiner, held = self._examiner(), self._inbox.held(result.record_id for result in share)
            share = [self._up_to_date(result, held.get(result.record_id), examiner) for result in share]
            share = [_class_alone(result) for result in share] if self.batch.demo else share
            if self.only and self.batch.repeats:
                share = [one if self.only in one.findings else Result(one.path, one.errors) for one in share]
            for kind in self._versions:
                self._record(kind, share)
            self._keep([result for result in share if result.reading], held, examiner.lines)
            if self.on_stored:
                self.on_stored(share)
        self._count(share)
        return [replace(one, reading=one.reading and replace(one.reading, data=b""), device=None) for one in share]

    def _keep(self, results: list[Result], held: dict[str, Item], lines: LineData) -> None:
        keeper = Keeper(self.workspace, self._analyser, self._classifier, said_in(self.layout), self.batch.demo)
        self._inbox.devices.note(r.device for r in results if r.device and not is_less(r, held.get(r.record_id)))
        kept = set()
        for result in results:
            item = self._inbox.get(result.record_id) if result.record_id in kept else held.get(result.record_id)
            if item and self.batch.repeats and not item.demo:
                self.summary.repeated += 1
                repeat = Repeat(result.path, item.id, item.path, bool(item.hidden), self._change(result, item))
                self.summary.repeats.insert(0 if repeat.change else len(self.summary.repeats), repeat)
            anew = item and self.arrived and result.reading and result.reading.hash != item.reading
            before = bearing(self.workspace.database, result.record_id) if anew else ()
            keeper.keep(result, item)
            if anew and item and item.analysis and (new := result.findings.get("analysis")):  # as by a corrected .cfg
                alike = before == bearing(self.workspace.database, item.id)
                succeed(self.workspace, [item.analysis], new.decision_id, alike)
            if result.reading and not item and not self.batch.demo:
                news.note(self.workspace.database, result.record_id, result.reading.happened, self.arrived)
            kept.add(result.record_id)
            if number := lines.met_by(result.path):
                Lines(self.workspace.database).meet(number, result.record_id)

    def _change(self, result: Result, item: Item) -> str:
        """An override outlasts its reading, and a confirmation lapses. Whoever corrects the reading hears of either."""
        finding = result.findings.get("analysis")
        if finding is None or not item.analysis or finding.outcome.verdict == item.finding:
            return ""
        said = f"It now reads as “{finding.outcome.verdict}”, not “{item.finding}”."
        stored = self.workspace.decisions.get(finding.decision_id)
        review = self.workspace.reviews.standing(stored)
        if review and review.overrules(finding.decision_id, finding.outcome.verdict):
            said += f" The review by {review.by}, as “{review.verdict}”, still stands against that. Review it again."
        elif earlier := self.workspace.reviews.unrenewed(stored):
            said += f" {earlier.of_earlier_version}"
        return said

    def _up_to_date(self, result: Result, held: Item | None, examiner: Examiner) -> Result:
        """Examined again, if the inbox knows more of the record, or someone has just settled more."""
        if result.reading is None or result.device is None:
            return result
        if not self.batch.repeats and held is None:
            return Result(result.path)  # erased meanwhile
        if held is None and not self.revives and self._was_erased(result.record_id):
            return Result(result.path)
        differs, ends = held is not None and held.reading != result.reading.hash, self._ends(held.id) if held else ""
        current = (result.knowing, result.ends) == (examiner.knowing, ends)
        if current and not differs:
            return result
        recording = unpack_record(result.reading.data, "")
        if held and differs:
            old = replace(self._inbox.recording(held), name="")
            said = said_in(self.layout), set(held.said.split())
            recording = informed(recording, old, *said) if self.batch.repeats else old
        reading = record_reading(examiner.settled(recording))
        classify = bool(held and held.decision)
        classified = not (classify and self._classifier) or "lines" in result.findings | result.errors
        if current and classified and reading.hash == result.reading.hash:
            return result
        return examiner([Packed(result.path, reading.data, result.record_id, classify, ends)])[0]

    def _was_erased(self, record_id: str) -> bool:
        query = "SELECT 1 FROM occurrences WHERE input = ? AND erasure != ''"
        return bool(self.workspace.database.value(query, (record_id,)))

    def _record(self, kind: str, share: list[Result]) -> None:
        """An import that came to no decision at all is an occurrence too."""
        chosen = [
            one for one in share if kind in one.findings or (kind == "analysis" and one.reading and not one.findings)
        ]
        entries = [_entry(result, kind) for result in chosen]
        if not entries:
            return
        ids = self.workspace.decisions.record_all(kind_of(kind), entries, self._versions[kind], self.batch)
        for result, decision_id in zip(chosen, ids, strict=True):
            if decision_id:
                result.findings[kind] = replace(result.findings[kind], decision_id=decision_id)

    def _count(self, share: list[Result]) -> None:
        summary = self.summary
        for result in share:
            summary.found += bool(result.findings or result.errors)
            summary.read += bool(result.findings)
            summary.review += any(finding.outcome.reasons for finding in result.findings.values())
            if result.errors and not result.findings:
                error = result.error()
                summary.problems.append(Problem(result.path, str(error), result.record_id, error.code))


def _entry(result: Result, kind: str) -> Entry:
    assert result.reading
    entry = Entry(posixpath.basename(result.path), result.reading, None, result.path)
    finding = result.findings.get(kind)
    return replace(entry, outcome=finding.outcome, given=finding.given) if finding else entry


def add_demo(workspace: Workspace, recordings: Sequence[Recording], model: ModelVersion | None = None) -> list[str]:
    """Put simulated records in the inbox, to be shown until the user brings any. Returns their ids."""
    tasks = [Packed(recording.name, record_reading(recording).data) for recording in recordings]
    intake = Intake(workspace, model, only="" if model else "analysis", batch=Batch(demo=True))
    return [result.record_id for result in intake.run(tasks, len(tasks))]


@task("Importing records")
def import_upload(
    workspace: Workspace, progress: Progress, upload: str, layout: Layout = NOTHING_SAID, overrule_labels: bool = False
) -> Summary:
    folder = workspace.uploads.folder(upload)
    intake = Intake(workspace, None, layout, progress, workers=-1, overrule_labels=overrule_labels)
    intake.batch = Batch(id=f"{intake.batch.id} {upload}")  # so that erasing a record finds its upload
    intake.files([folder], folder)
    return intake.summary.shortened()


@task("Diagnosing the records again")
def diagnose_again(workspace: Workspace, progress: Progress, knowing: str) -> Summary:
    return catch_up(workspace, progress).shortened()


def catch_up(workspace: Workspace, progress: Progress = silent) -> Summary:
    """Decide again on every record that a new model, mapping, criterion or line concerns."""
    inbox, intake = Inbox(workspace), Intake(workspace, progress=progress, workers=-1)
    model = workspace.models.in_use("lines")
    intake.again(list(inbox.held([*inbox.outdated(), *(inbox.judged_by_others(model) if model else ())]).values()))
    return intake.summary


def afresh(workspace: Workspace) -> str:
    """Start catching up. Returns the job's key. A run that began before the latest change does not stand in for it."""
    known = Inbox(workspace).devices.settled(), Lines(workspace.database).revision(), workspace.models.in_use("lines")
    return workspace.jobs.submit(diagnose_again.given(cache_key(repr(known), analyser(workspace))), again=True)


def _class_alone(result: Result) -> Result:
    """The demo's records for the classifier begin less than a cycle before their fault: too late to analyse."""
    return replace(result, findings={"lines": result.findings["lines"]}) if "lines" in result.findings else result


def loaded(found: Found) -> Task:
    try:
        return found.load()
    except GridwhyError as error:
        return Result(found.path, {"": error})
