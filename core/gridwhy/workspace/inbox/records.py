"""The inbox: every line record brought into the workspace, with its latest verdicts and its label."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Literal, TypeAlias

from gridwhy import limits
from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.files.cells import class_key
from gridwhy.lines.features.keeping import Recordings
from gridwhy.lines.labels import Labelled, learned_rows
from gridwhy.progress import Progress, silent
from gridwhy.records.recording import Recording
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.devices import Devices
from gridwhy.workspace.inbox.grouping import regroup, ungroup
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.kinds.records import unpack_record
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import digest
from gridwhy.workspace.store.labels import DISPUTED, Label, standing
from gridwhy.workspace.store.models import ModelVersion
from gridwhy.workspace.store.searching import searchable, words

State: TypeAlias = Literal["attention", "review", "accepted", "reviewed"]  # "attention": no verdict could be given
STATES: tuple[State, ...] = ("attention", "review", "accepted", "reviewed")
ORDERS = {
    "doubt": "rank, probability",
    "path": "path COLLATE NOCASE",
    "started": "started",
    "finding": "finding",
    "verdict": "verdict",
    "probability": "probability",
    "label": "{label}",
    "newest": "-number",
    "lesson": "{label} != '', lesson IS NULL, -lesson",
}
# The demo's records are shown until the user brings any.
OWN = "demo = NOT EXISTS (SELECT 1 FROM records WHERE demo = 0)"
SHOWN = f"{OWN} AND hidden = 0"
_REVIEWED = "records.id IN (SELECT input FROM reviews)"
_LABEL = standing("label", "records.id")
_LABELLED = "id IN (SELECT input FROM labels)"
_FIELDS = (
    "id, path, device, started, simulated, demo, hidden, reading, said, analysis, decision, finding, verdict,"
    f" probability, reason, {_LABEL} label, {standing('event', 'records.id')} event, event_id, {_REVIEWED}, rank"
)


@dataclass(frozen=True)
class Item:
    id: str
    path: str  # under which it first came
    device: str
    started: str
    simulated: bool
    demo: bool
    hidden: bool
    reading: str  # the stored recording's hash
    said: str  # the names of the import options that a person gave for it
    analysis: str | None  # the ids of its latest decisions: on what happened,
    decision: str | None  # and on its class
    finding: str  # their verdicts; the class is empty where the model knows only simulated faults
    verdict: str
    probability: float | None
    reason: str  # why it has no verdict, or the first reason to review it
    label: str
    event: str  # the group that a person or a labels file gave it
    event_id: str  # of the event that it is listed under
    reviewed: bool  # on some question, though another may still wait
    rank: int

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def state(self) -> State:
        return STATES[self.rank]

    @property
    def judged(self) -> bool:
        return bool(self.analysis or self.decision)


@dataclass(frozen=True)
class Selection:
    """Which records to list. An empty field lets all through."""

    text: str = ""
    state: str = ""  # one of STATES, "unlabelled" or "hidden"
    verdict: str = ""
    device: str = ""
    order: str = "doubt"  # one of ORDERS; a leading "-" reverses it


EVERYTHING = Selection()


class Inbox:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.database
        self.devices = Devices(workspace.database)

    @property
    def has_own(self) -> bool:
        """Until it has, the demo's records are shown."""
        return bool(self._database.value("SELECT 1 FROM records WHERE demo = 0 LIMIT 1"))

    def items(self, selection: Selection = EVERYTHING, offset: int = 0, limit: int = -1) -> list[Item]:
        source, values = self._source(selection, selection.order)
        page = f"SELECT number FROM {source} ORDER BY {_order(selection)} LIMIT {limit:d} OFFSET {offset:d}"
        query = f"SELECT {_FIELDS} FROM records WHERE number IN ({page}) ORDER BY {_order(selection)}"
        return [Item(*row) for row in self._database.rows(query, values)]

    def count(self, selection: Selection = EVERYTHING) -> int:
        source, values = self._source(selection)
        return self._database.value(f"SELECT count(*) FROM {source}", values)

    def _source(self, selection: Selection, order: str = "doubt") -> tuple[str, list[str | int]]:
        """The SQL after FROM that gives these records, and its values. Their rows are long, so it reads an index."""
        tests: list[str] = []
        values: list[str | int] = []
        labels = self._workspace.labels.values() if selection.text else []
        for word in words(selection.text):
            labelled = [label for label in labels if word in searchable(label)]
            by_label = f" OR {_LABELLED} AND {_LABEL} IN (SELECT value FROM json_each(?))" * bool(labelled)
            tests.append(f"(instr(search, ?){by_label})")
            values += [word, *[json.dumps(labelled)] * bool(labelled)]
        if selection.state == "unlabelled":
            tests.append(f"NOT ({_LABELLED} AND {_LABEL} != '')")
        for test, value in (("? IN (verdict, finding)", selection.verdict), ("device = ?", selection.device)):
            if value:
                tests.append(test)
                values.append(value)
        index = "records_listed" if tests or order.lstrip("-") != "doubt" else "records_by_doubt"
        tests += [f"rank = {STATES.index(selection.state)}"] if selection.state in STATES else []
        where = " AND ".join([OWN, f"hidden = {selection.state == 'hidden':d}", *tests])
        return f"records INDEXED BY {index} WHERE {where}", values

    def tally(self, field: Literal["state", "finding", "verdict", "label"]) -> dict[str, int]:
        """How many records have each value, the commonest first."""
        value = {"state": "rank", "label": _LABEL}.get(field, field)
        where = SHOWN + {"label": f" AND {_LABELLED}", "verdict": " AND verdict != ''"}.get(field, "")
        rows = self._database.rows(f"SELECT {value}, count(*) FROM records WHERE {where} GROUP BY 1 ORDER BY 2 DESC, 1")
        return {STATES[key] if field == "state" else key: count for key, count in rows if key != ""}

    def neighbours(self, record_id: str, selection: Selection = EVERYTHING) -> tuple[str | None, str | None]:
        """The ids before and after this one in the list. If it has left the list, the first one comes next."""
        source, values = self._source(selection, selection.order)
        own = self._database.rows("SELECT number, rank FROM records WHERE id = ?", (record_id,))
        number, rank = own[0] if own else (0, 0)
        reviewed = STATES.index("reviewed")
        if selection.order == "doubt" and rank != reviewed:
            source += f" AND rank != {reviewed}"  # the queue ends before those
        query = f"SELECT json_group_array(number) FROM (SELECT number FROM {source} ORDER BY {_order(selection)})"
        near = beside(json.loads(self._database.value(query, values)), number)
        before, after = (self._database.value("SELECT id FROM records WHERE number = ?", (one,)) for one in near)
        return before, after

    def judged_by_others(self, model: ModelVersion) -> list[str]:
        """The ids of the records that this model is for, and has not been tried on."""
        rows = self._database.rows(
            f"SELECT id FROM records WHERE {OWN} AND classifier != :fingerprint"
            " AND (decision IS NOT NULL OR analysis IS NOT NULL AND NOT :simulated AND NOT demo)",
            vars(model),
        )
        return [row[0] for row in rows]

    def outdated(self) -> list[str]:
        """The ids of the records that have not been analysed and grouped with all that is known today."""
        query = f"SELECT id FROM records WHERE {OWN} AND analyser != ?"
        query += f" UNION SELECT id FROM records WHERE {OWN} AND NOT grouped"
        return [row[0] for row in self._database.rows(query, (analyser(self._workspace),))]

    def device_list(self) -> list[tuple[str, str, str, int]]:
        """Each device's key, name, open question and count of records; those with a question first.

        The analysis reads every bay, so which one is the device's own is asked only for a trained classifier.
        """
        model = self._workspace.models.in_use("lines")
        query = (
            "SELECT key, name, iif(? OR roles = '{}', question, '') asked, held FROM devices"
            f" JOIN (SELECT device, count(*) held FROM records WHERE {SHOWN} GROUP BY 1) ON key = device"
            " ORDER BY asked = '', held DESC, name"
        )
        return [tuple(row) for row in self._database.rows(query, (bool(model and not model.simulated),))]

    def get(self, record_id: str) -> Item:
        for item in self.held([record_id]).values():
            return item
        raise GridwhyError(f"The inbox has no record {record_id[:40]!r}. Choose one from the list.")

    def held(self, record_ids: Iterable[str]) -> dict[str, Item]:
        """Those of these records that the inbox has, hidden ones too."""
        query = f"SELECT {_FIELDS} FROM records WHERE id IN (SELECT value FROM json_each(?)) ORDER BY number"
        return {row["id"]: Item(*row) for row in self._database.rows(query, (json.dumps(list(record_ids)),))}

    def of_device(self, key: str = "") -> list[Item]:
        """One device's records, or all; hidden ones too, so that they come back as the others are."""
        query = f"SELECT {_FIELDS} FROM records WHERE {OWN} AND ? IN ('', device) ORDER BY number"
        return [Item(*row) for row in self._database.rows(query, (key,))]

    def same_event(self, item: Item) -> list[Item]:
        """It, and the other records of its event."""
        query = f"SELECT {_FIELDS} FROM records WHERE id = ? OR event_id = nullif(?, '') ORDER BY number"
        return [Item(*row) for row in self._database.rows(query, (item.id, item.event_id))]

    def holding(self, decision_id: str) -> str:
        """The id of the record that a decision was made on."""
        for record_id in self.held([self._workspace.decisions.get(decision_id).input]):
            return record_id
        raise GridwhyError("That decision's record is not in the inbox.")

    def recording(self, item: Item) -> Recording:
        return self._workspace.decisions.opened.input(item.reading, item.name, unpack_record)

    def hide(self, record_id: str, hidden: bool = True) -> None:
        """Take a record out of the lists and out of training, or put it back. Nothing of it is lost."""
        with self._database.transaction() as connection:
            connection.execute("UPDATE records SET hidden = ? WHERE id = ?", (hidden, self.get(record_id).id))
            if not hidden:
                self._workspace.replacements.remove(record_id)
            what = "Hid a record" if hidden else "Showed a record again"
            trail.note(self._database, what, self.get(record_id).path, about=f"record {record_id}")
            ungroup(self._database, record_id)
            regroup(self._database)

    def reviewed(self, identity: str) -> None:
        """After a review of an input that may be a record, since it may then no longer count as a recurring fault."""
        with self._database.transaction():
            ungroup(self._database, identity)
            regroup(self._database)

    def label(self, record_id: str, label: str, event: str, seen: tuple[str, str] | None = None) -> None:
        """A person's class and event for a record. An empty class takes the label off.

        `seen` is the label and event that they were shown: what they left as it was is not saved over another's.
        """
        labels = self._workspace.labels
        with self._database.transaction():
            item = self.get(record_id)
            self._workspace.replacements.check_current(item.id)
            for field, value, held, shown in (
                ("label", label, item.label, seen[0] if seen else item.label),
                ("event", event, item.event, seen[1] if seen else item.event),
            ):
                if class_key(value) in (class_key(shown), class_key(held)):
                    continue
                if class_key(shown) != class_key(held):
                    raise ConflictError(
                        f"Someone changed the {field} to “{held}” after you opened this record. Yours is not saved. "
                        "Save again if yours should stand."
                    )
                if field == "label":
                    self._check_reviews(item, value)
                labels.say("label" if field == "label" else "event", [(item.id, value)], "person")

    def _check_reviews(self, item: Item, label: str) -> None:
        reviewed = [said for said in self._workspace.labels.history(item.id) if said.source == "review"]
        if reviewed and label.strip() and class_key(label) != class_key(reviewed[-1].value):
            raise GridwhyError(
                f"{reviewed[-1].origin} reviewed this record as “{reviewed[-1].value}”, and a label can't contradict a "
                "review. Override it, with your name and reason: that sets the label too."
            )

    def disputed(self) -> list[Item]:
        """Those that an earlier release left with a label against their review. They are not trained on."""
        return [item for item in self.held(row[0] for row in self._database.rows(DISPUTED)).values() if not item.hidden]

    def reviewed_class(self, recording: Recording) -> Label | None:
        """The class that a review gave this record, if that stands."""
        known = self._database.value("SELECT input FROM aliases WHERE key = ?", (recording.identity,))
        label = self._workspace.labels.get(known or recording.identity)
        return label if label and label.source == "review" else None

    def trainable(self) -> dict[str, int]:
        """How many records of each class training would use, the commonest first."""
        return dict(Counter(item.label for item in self._to_train_on()).most_common())

    def new_to(self, identities: Collection[str]) -> int:
        """How many labelled records are not among a model's. 0 for a model that does not say which it learned from."""
        query = "SELECT input FROM aliases WHERE key IN (SELECT value FROM json_each(?))"
        learned = {*identities, *(row[0] for row in self._database.rows(query, (json.dumps(list(identities)),)))}
        items = self._to_train_on()
        return len({items[row].id for row in _learned(items)} - learned) if any(identities) else 0

    def labels_key(self) -> str:
        """Changes whenever the labelled records do: the key to cache training on them under."""
        items = self._to_train_on()
        return digest(
            repr([(i.reading, i.label, g) for i, g in zip(items, self._groups(items), strict=True)]).encode()
        )[:24]

    def labelled(self, progress: Progress = silent) -> Labelled:
        items = self._to_train_on()
        limits.TRAINING_RECORDS.check(len(items), "The inbox")
        groups, rows = self._groups(items), _learned(items)
        recordings = Recordings.read([(items[row].name, partial(self.recording, items[row])) for row in rows], progress)
        labels = tuple(items[row].label for row in rows)
        return Labelled(recordings, labels, tuple(groups[row] for row in rows), len(items) - len(rows))

    def _to_train_on(self) -> list[Item]:
        """Those with a label, whose waveforms could be read."""
        query = (
            f"SELECT {_FIELDS} FROM records WHERE +{OWN} AND NOT hidden AND {_LABELLED} AND label != ''"
            f" AND id NOT IN ({DISPUTED}) AND coalesce(analysis, decision) IS NOT NULL"
            " ORDER BY path COLLATE NOCASE, number"
        )
        return [Item(*row) for row in self._database.rows(query)]

    def _groups(self, items: list[Item]) -> tuple[str, ...]:
        """Records are of one group if an event, a recurring fault or a person's group links them, however far round."""
        runs = dict(map(tuple, self._database.rows("SELECT id, run FROM events WHERE run != ''")))
        parents: dict[str, str] = {}

        def root(name: str) -> str:
            while parents.setdefault(name, name) != name:
                name = parents[name]
            return name

        for item in items:
            for name in filter(None, (item.event and f"group {class_key(item.event)}", runs.get(item.event_id))):
                low, high = sorted((root(name), root(item.event_id or item.id)))
                parents[high] = low
        return tuple(root(item.event_id or item.id) for item in items)


def analyser(workspace: Workspace) -> str:
    """Changes whenever the same reading may be analysed otherwise."""
    kind = kind_of("analysis")
    criteria = kind.in_use(workspace.models, {}) or {}
    return " ".join([str(kind.revision), *(version.fingerprint[:12] for version in criteria.values())])


def _order(selection: Selection) -> str:
    terms = ORDERS.get(selection.order.lstrip("-"), ORDERS["doubt"]).split(", ")
    way = "DESC" if selection.order.startswith("-") else "ASC"
    return ", ".join(f"{term} {way}" for term in [*terms, "number"]).format(label=f"iif({_LABELLED}, {_LABEL}, '')")


def beside(listed: list[int], own: int) -> tuple[int | None, int | None]:
    """The ones before and after it in a list. If it has left the list, the first one comes next."""
    padded = [None, *listed, None]
    at = padded.index(own) if own in padded else 0
    return padded[at - 1], padded[at + 1]


def _learned(items: list[Item]) -> list[int]:
    return learned_rows([item.id for item in items], [item.label for item in items])
