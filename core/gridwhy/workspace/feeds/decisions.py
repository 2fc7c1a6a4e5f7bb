"""Decisions of every kind, the newest first. Each keeps the place of the first time that it was given."""

from dataclasses import replace

from gridwhy.errors import Code, GridwhyError
from gridwhy.workspace.answers import Answer, add_reviews, run_findings
from gridwhy.workspace.feeds.pages import Bookmark, Cursor, Page
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.store.database import stored_json
from gridwhy.workspace.store.log import WITHDRAWN, Line, Search

_OF_RUNS = ("grid", "oscillations")
_AS_IT_STANDS = ("simulated", "decision_id", "review", "advice")


def decision_page(
    workspace: Workspace, search: Search, since: Bookmark | None, after: Cursor | None, size: int
) -> Page:
    database = workspace.database
    with database.snapshot():
        began = after.began if after else Bookmark.now(database)
        before = min(int(after.rank or 0), began.occurrence) if after else began.occurrence + 1
        changed = (since.change, since.occurrence) if since else None
        lines = list(workspace.log.find(replace(search, once=True, before=before, changed=changed), size=size + 1))
        query = (
            "SELECT DISTINCT d.id FROM occurrences o JOIN decisions d ON d.number = o.decision WHERE o.input IN"
            f" (SELECT id FROM changes WHERE number > ? AND subject = 'input') AND +o.demo = ? AND {WITHDRAWN}"
        )
        removed = database.rows(query, (since.change, search.demo)) if since and not after else []
        return Page(
            _told(workspace, lines[:size]),
            Cursor(began, lines[size - 1].row["number"]) if lines[size:] else None,
            began,
            [{"id": row[0], "merged_into": None} for row in removed],
        )


def one_decision(workspace: Workspace, decision_id: str) -> Answer:
    stored = workspace.decisions.get(decision_id)
    for demo in (False, True):
        for line in list(workspace.log.find(Search(once=True, input=stored.input, demo=demo))):
            if line.row["id"] == stored.id:
                return _told(workspace, [line])[0]
    raise GridwhyError(f"The record of decision {stored.id} is hidden or erased. The log still lists it.", Code.MISSING)


def findings(workspace: Workspace, decision_id: str) -> Answer:
    """All that the command of its kind prints. Only a verdict is stored, so its input is judged again."""
    told = one_decision(workspace, decision_id)
    if told["kind"] not in (*_OF_RUNS, "analysis"):
        raise GridwhyError("Only a record's analysis, a generator run and a PMU export have findings.", Code.MISSING)
    decision = workspace.decisions.case(told["id"]).decision
    found = run_findings(decision) if told["kind"] in _OF_RUNS else decision.summary()
    return {"file": told["file"]} | found | {name: told[name] for name in _AS_IT_STANDS}


def _told(workspace: Workspace, lines: list[Line]) -> list[Answer]:
    told = [
        {
            "id": row["id"],
            "decision_id": row["id"],
            "kind": row["kind"],
            "time": row["created"],
            "file": row["path"],
            "row": row["row"],
            "input": row["input"],
            "station": row["station"] or None,
            "happened": row["happened"] or None,
            "verdict": row["verdict"],
            "status": row["status"],
            "reasons": stored_json(row["reasons"]),
            "sentence": row["sentence"],
            "advice": row["advice"] or None,
            "probability": row["probability"],
            "numbers": stored_json(row["numbers"]),
            "model": line.model and {"name": line.model.name, "version": line.model.version, "sha256": line.model.hash},
            "simulated": bool(row["simulated"]),
            "superseded_by": row["superseded"],
        }
        for line in lines
        for row in [line.row]
    ]
    add_reviews(workspace, told)
    return told
