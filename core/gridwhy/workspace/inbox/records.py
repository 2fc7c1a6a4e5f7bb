"""The inbox: every line record brought into the workspace, with its latest verdict and its label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, TypeAlias

from gridwhy import limits
from gridwhy.errors import GridwhyError
from gridwhy.lines.labels import Labelled, class_key, same_spelling
from gridwhy.progress import Progress, silent
from gridwhy.records.recording import Recording
from gridwhy.workspace.cases import unpack_input
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.devices import Devices
from gridwhy.workspace.store.database import containing, digest

State: TypeAlias = Literal["attention", "review", "accepted", "reviewed"]  # "attention": no verdict could be given
STATES: tuple[State, ...] = ("attention", "review", "accepted", "reviewed")
ORDERS = {
    "doubt": "rank, probability",
    "path": "path COLLATE NOCASE",
    "started": "started",
    "verdict": "verdict",
    "probability": "probability",
    "label": "label",
    "newest": "-number",
}
# The demo's records are shown until the user brings any.
_SHOWN = "demo = NOT EXISTS (SELECT 1 FROM records WHERE demo = 0)"
_RANK = (
    "CASE WHEN decision IS NULL THEN 0 WHEN decision IN (SELECT decision FROM reviews) THEN 3"
    " WHEN reason != '' THEN 1 ELSE 2 END"
)
_JUDGED = "id, path, device, started, simulated, demo, input, decision, verdict, probability, reason"
_FIELDS = f"{_JUDGED}, label, event, {_RANK} rank"


@dataclass(frozen=True)
class Item:
    id: str
    path: str
    device: str
    started: str
    simulated: bool
    demo: bool
    input: str  # the stored recording's hash
    decision: str | None
    verdict: str
    probability: float | None
    reason: str  # why it has no verdict, or the first reason to review it
    label: str
    event: str  # records of one event never fall on both sides of a split
    rank: int

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def state(self) -> State:
        return STATES[self.rank]


@dataclass(frozen=True)
class Selection:
    """Which records to list. An empty field lets all through."""

    text: str = ""
    state: str = ""  # one of STATES, or "unlabelled"
    verdict: str = ""
    device: str = ""
    order: str = "doubt"  # one of ORDERS; a leading "-" reverses it

    def where(self) -> tuple[str, list[str | int]]:
        tests: dict[str, str | int] = {}
        if self.text:
            tests["path || ' ' || label || ' ' || reason LIKE ? ESCAPE '!'"] = containing(self.text)
        if self.state in STATES:
            tests[f"{_RANK} = ?"] = STATES.index(self.state)
        if self.state == "unlabelled":
            tests["label = ?"] = ""
        tests |= {f"{field} = ?": value for field in ("verdict", "device") if (value := getattr(self, field))}
        return " AND ".join([_SHOWN, *tests]), list(tests.values())

    def order_by(self) -> str:
        terms = ORDERS.get(self.order.lstrip("-"), ORDERS["doubt"]).split(", ")
        return ", ".join(f"{term} {'DESC' if self.order.startswith('-') else 'ASC'}" for term in [*terms, "number"])


EVERYTHING = Selection()


class Inbox:
    def __init__(self, workspace: Workspace) -> None:
        self._database = workspace.database
        self.devices = Devices(workspace.database)

    def items(self, selection: Selection = EVERYTHING, offset: int = 0, limit: int = -1) -> list[Item]:
        where, values = selection.where()
        query = f"SELECT {_FIELDS} FROM records WHERE {where} ORDER BY {selection.order_by()} LIMIT ? OFFSET ?"
        return [Item(*row) for row in self._database.rows(query, [*values, limit, offset])]

    def count(self, selection: Selection = EVERYTHING) -> int:
        where, values = selection.where()
        return self._database.rows(f"SELECT count(*) FROM records WHERE {where}", values)[0][0]

    def tally(self, field: Literal["state", "verdict", "label"]) -> dict[str, int]:
        """How many records have each value, the commonest first."""
        value = _RANK if field == "state" else field
        rows = self._database.rows(
            f"SELECT {value}, count(*) FROM records WHERE {_SHOWN} GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        return {STATES[key] if field == "state" else key: count for key, count in rows if key != ""}

    def neighbours(self, record_id: str, selection: Selection = EVERYTHING) -> tuple[str | None, str | None]:
        """The ids before and after this one in the list. If it has left the list, the first one comes next."""
        where, values = selection.where()
        query = f"SELECT id, {_RANK} rank FROM records WHERE {where} ORDER BY {selection.order_by()}"
        ids = [None, *(row[0] for row in self._database.rows(query, values)), None]
        return (ids[ids.index(record_id) - 1], ids[ids.index(record_id) + 1]) if record_id in ids else (None, ids[1])

    def judged_by_others(self, model_id: int) -> int:
        """How many records have their verdict from another model than this."""
        query = f"SELECT count(*) FROM records JOIN decisions ON decisions.id = decision WHERE {_SHOWN} AND model != ?"
        return self._database.rows(query, (model_id,))[0][0]

    def device_list(self) -> list[tuple[str, str, str, int]]:
        """Each device's key, name, open question and count of records; those with a question first."""
        query = (
            "SELECT key, name, question, held FROM devices"
            f" JOIN (SELECT device, count(*) held FROM records WHERE {_SHOWN} GROUP BY 1) ON key = device"
            " ORDER BY question = '', held DESC, name"
        )
        return [tuple(row) for row in self._database.rows(query)]

    def get(self, record_id: str) -> Item:
        for row in self._database.rows(f"SELECT {_FIELDS} FROM records WHERE id = ?", (record_id,)):
            return Item(*row)
        raise GridwhyError(f"The inbox has no record {record_id[:40]!r}. Choose one from the list.")

    def holding(self, decision_id: str) -> str:
        """The id of the record that a decision was made on."""
        query = "SELECT id FROM records WHERE input = (SELECT input FROM decisions WHERE id = ?)"
        for row in self._database.rows(query, (decision_id,)):
            return row[0]
        raise GridwhyError("That decision's record has left the inbox, or has been read another way since.")

    def recording(self, item: Item) -> Recording:
        return unpack_input("lines", self._database.fetch(item.input), item.name)

    def put(self, rows: Iterable[Sequence[object]]) -> int:
        """Add or update records, each as the fields of `Item` up to `reason`. Labels stay. Returns how many are new."""
        with self._database.transaction() as connection:
            before = connection.execute("SELECT count(*) FROM records WHERE demo = 0").fetchone()[0]
            connection.executemany(
                f"INSERT INTO records ({_JUDGED}) VALUES ({', '.join('?' * 11)}) ON CONFLICT (id) DO UPDATE SET"
                " demo = excluded.demo AND demo, device = excluded.device, input = excluded.input,"
                " decision = excluded.decision, verdict = excluded.verdict, probability = excluded.probability,"
                " reason = excluded.reason",
                rows,
            )
            return connection.execute("SELECT count(*) FROM records WHERE demo = 0").fetchone()[0] - before

    def remove(self, record_id: str) -> None:
        """Take a record out of the inbox. Its decisions stay in the log."""
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM records WHERE id = ?", (record_id,))

    def label(self, labels: Iterable[tuple[str, str, str]]) -> None:
        """Give records, by id, a class and an event. An empty class takes the label off."""
        with self._database.transaction() as connection:
            for record_id, label, event in labels:
                label, event = " ".join(label.split()), " ".join(event.split())
                limits.LABEL.check(len(label), "The label")
                limits.TEXT.check(len(event), "The event")
                connection.execute(
                    "UPDATE records SET label = ?, event = ? WHERE id = ?", (label, event, self.get(record_id).id)
                )

    def labels_key(self) -> str:
        """Changes whenever the labelled records do: the key to cache training on them under."""
        query = f"SELECT input, label, event FROM records WHERE {_SHOWN} AND label != '' ORDER BY id"
        return digest(repr([tuple(row) for row in self._database.rows(query)]).encode())[:24]

    def labelled(self, progress: Progress = silent) -> Labelled:
        """The records to train on: those with a label, whose waveforms could be read."""
        items = [item for item in self.items(Selection(order="path")) if item.label and item.decision]
        recordings = []
        for done, item in enumerate(items):
            progress(done / len(items), f"Reading {item.name}")
            recordings.append(self.recording(item))
        groups = tuple(class_key(item.event) or f"\0{item.id}" for item in items)
        return Labelled(tuple(recordings), tuple(same_spelling(item.label for item in items)), groups)
