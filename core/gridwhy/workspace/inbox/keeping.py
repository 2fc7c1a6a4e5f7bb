"""A record's row in the inbox: what is kept of its latest reading and decisions, for listing."""

from dataclasses import dataclass
from typing import Any

from gridwhy.files.text import storable
from gridwhy.lines.teaching import lesson
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.examining import Result
from gridwhy.workspace.inbox.records import Item
from gridwhy.workspace.inbox.summary import without_name
from gridwhy.workspace.store.models import ModelVersion
from gridwhy.workspace.store.searching import gathered

_UNANALYSED = {
    "analysis": None,
    "finding": "",
    "signature": "",
    "moment": None,
    "brief": 0,
    "severity": 0,
    "current": None,
}
_CHANGING = [
    *(
        "device",
        "started",
        "station",
        "reading",
        "said",
        "analyser",
        "classifier",
        "decision",
        "verdict",
        "probability",
    ),
    *("lesson", "reason", "search", *_UNANALYSED),
]
_ALL = ["id", "path", "simulated", "demo", *_CHANGING]
_KEEP = (
    f"INSERT INTO records ({', '.join(_ALL)}) VALUES (:{', :'.join(_ALL)}) ON CONFLICT (id) DO UPDATE SET"
    " path = iif(demo AND NOT :demo, :path, path), demo = demo AND :demo,"
    " grouped = grouped AND signature = :signature AND finding = :finding AND severity = :severity AND demo <= :demo"
    " AND analysis IS :analysis AND decision IS :decision AND search = :search, "
    + ", ".join(f"{name} = :{name}" for name in _CHANGING)
)


@dataclass(frozen=True)
class Keeper:
    workspace: Workspace
    analyser: str
    classifier: ModelVersion | None
    said: set[str]  # the names of the options that this import was given
    demo: bool

    def keep(self, result: Result, held: Item | None) -> None:
        """Inside the transaction that has recorded its decisions."""
        reading, database = result.reading, self.workspace.database
        assert reading and result.device
        database.rows("INSERT OR IGNORE INTO readings VALUES (?, ?)", (reading.input, reading.hash))
        if is_less(result, held):
            database.rows("UPDATE records SET analyser = ? WHERE id = ?", (self.analyser, reading.input))
            return
        row, analysis = self._class(result, held), result.findings.get("analysis")
        if analysis:
            row |= analysis.listed | {"analysis": analysis.decision_id, "finding": analysis.outcome.verdict}
            row["reason"] = next(iter(analysis.outcome.reasons), row["reason"])
        else:
            row |= _UNANALYSED
            row["reason"] = row["reason"] if row["verdict"] else without_name(str(result.error()), result.path)
        came_as = database.rows("SELECT search FROM occurrences WHERE input = ?", (reading.input,))
        names = [result.path, *(search for (search,) in came_as)]
        row |= {
            "id": reading.input,
            "path": storable(result.path),
            "device": result.device.key,
            "started": reading.happened,
            "station": reading.station,
            "simulated": result.simulated,
            "demo": self.demo,
            "reading": reading.hash,
            "said": " ".join(sorted(self.said | set(held.said.split() if held else ()))),
            "analyser": self.analyser,
            "reason": storable(row["reason"]),
            "search": storable(gathered(row["reason"], analysis.outcome.sentence if analysis else "", *names)),
        }
        database.rows(_KEEP, row)

    def _class(self, result: Result, held: Item | None) -> dict[str, Any]:
        """Its latest class counts if it is of this reading, and by a model that is for such records."""
        tried = self.classifier if "lines" in result.findings | result.errors else None
        row: dict[str, Any] = {"decision": None, "verdict": "", "probability": None, "lesson": None, "reason": ""}
        judge = None
        if named := result.findings.get("lines"):
            row["decision"], outcome, judge = named.decision_id, named.outcome, self.classifier
        elif held and held.decision and result.reading:
            stored = self.workspace.decisions.get(held.decision)
            row["decision"], outcome = stored.id, stored.outcome
            judge = stored.model if stored.input_hash == result.reading.hash else None
        if judge and (result.simulated or not judge.simulated):
            row |= {"verdict": outcome.verdict, "probability": outcome.numbers.get("probability")}
            row |= {"lesson": lesson(outcome.numbers), "reason": next(iter(outcome.reasons), "")}
        return row | {"classifier": last.fingerprint if (last := tried or judge) else ""}


def is_less(result: Result, held: Item | None) -> bool:
    """A reading that gives no verdict never replaces another that gave one."""
    return bool(held and held.judged and not result.findings and result.reading and result.reading.hash != held.reading)
