"""Results as plain data, in the one form that the commands print and the API sends."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.jobs.cache import cache_key
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.store.reviews import Review, latest_reviews

if TYPE_CHECKING:
    from gridwhy.grid.detect import Detection
    from gridwhy.grid.oscillations.survey import Survey
    from gridwhy.workspace.inbox.examining import Result

Answer: TypeAlias = dict[str, Any]


def record_answer(result: "Result", kind: str) -> Answer:
    """One kind's decision on a file, or why there is none. Each face adds its own remedy to an error."""
    finding = result.findings.get(kind)
    if finding is None:
        error = result.error(kind)
        return {"file": result.path, "error": str(error), "code": error.code}
    more = {"simulated": result.simulated, "warnings": result.notes, "decision_id": finding.decision_id}
    return {"file": result.path} | finding.fields | more


def analyses(workspace: Workspace, results: Sequence["Result"]) -> list[Answer]:
    """What happened in each file, with its event, its recurring fault and its review."""
    rows = workspace.database.rows(
        "SELECT r.id, event_id, nullif(run, '') FROM records r LEFT JOIN events e ON e.id = event_id"
        " WHERE r.id IN (SELECT value FROM json_each(?))",
        (json.dumps([result.record_id for result in results if "analysis" in result.findings]),),
    )
    events = {record: {"event": event or record, "recurring": run} for record, event, run in rows}
    answers = [record_answer(result, "analysis") | events.get(result.record_id, {}) for result in results]
    add_reviews(workspace, answers)
    return answers


def run_findings(decision: "Detection | Survey") -> Answer:
    """The alarms, oscillations and ring-downs in a generator run or a PMU export."""
    said = ("verdict", "sentence", "advice", "status", "reasons", "simulated")
    own = {"power_unit": decision.power_unit, "how_sure": decision.how_sure}
    return decision.summary() | own | {name: getattr(decision.outcome, name) for name in said}


def add_reviews(workspace: Workspace, answers: Iterable[Answer]) -> dict[str, tuple[Review, str]]:
    """Give each answer with a decision the review that stands on it, and the advice that then holds.

    Returns those reviews, each with the verdict reviewed.
    """
    decided = [answer for answer in answers if "decision_id" in answer]
    reviews, _ = latest_reviews(workspace.database, (answer["decision_id"] for answer in decided))
    query = "SELECT id, verdict FROM decisions WHERE id IN (SELECT value FROM json_each(?))"
    standing = {row[0]: (reviews[row[0]], row[1]) for row in workspace.database.rows(query, (json.dumps([*reviews]),))}
    for answer in decided:
        review, verdict = standing.get(answer["decision_id"], (None, ""))
        answer["review"] = review and {
            "verdict": review.verdict,
            "reviewer": review.reviewer,
            "known": review.known,
            "reason": review.reason,
            "time": review.created,
            "overrides": review.overrules(answer["decision_id"], verdict),
        }
        if review and answer["review"]["overrides"]:
            answer["advice"] = None
        elif review and answer["status"] == "review":
            answer["advice"] = _once_confirmed(workspace, answer["decision_id"])
    return standing


def _once_confirmed(workspace: Workspace, decision_id: str) -> str | None:
    """The advice on record was to have it checked. To learn what follows, the input is judged again, once."""
    key = cache_key("advice once confirmed", decision_id)
    if (advice := workspace.cache.get(key)) is None:
        with suppress(GridwhyError):  # a model that can't be opened must not stand in the way of a list
            stored = workspace.decisions.get(decision_id)
            decision = workspace.decisions.case(decision_id).decision
            same = decision.outcome.verdict == stored.outcome.verdict
            workspace.cache.put(key, advice := kind_of(stored.kind).remedy(decision) if same else "")
    return advice or None
