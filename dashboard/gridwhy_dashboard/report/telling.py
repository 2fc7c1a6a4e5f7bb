"""What is told of any kind of decision, on its page and in its report alike."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from gridwhy.words import listed
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.kinds.base import Case, Versions
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.models import ModelVersion
from gridwhy.workspace.store.reviews import Review
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Story

_MOST_NAMES = 5


@dataclass(frozen=True)
class Standing:
    """A verdict as it stands once a person has reviewed it. Their word comes first."""

    verdict: str
    overridden: bool
    mark: str
    sentence: str
    remark: str


def tell(case: Case[Any, Any, Any], query: Query | None = None) -> Story:
    """Only the engine of that kind is loaded."""
    return resolve_name(f"gridwhy_dashboard.features.{case.kind}.story:tell")(case, query or Query())


def standing(stored: StoredDecision, review: Review) -> Standing:
    outcome, by = stored.outcome, f"{review.by}, {when(review.created)}"
    if not review.overrules(stored.id, outcome.verdict):
        doubted = f" gridwhy had asked for a review: {' '.join(outcome.reasons)}" * bool(outcome.reasons)
        remark = f"{by}{f': {review.reason}' * bool(review.reason)}".rstrip(".") + f".{doubted}"
        return Standing(outcome.verdict, False, f"✓ Confirmed by {review.by}", outcome.sentence, remark)
    said = f"{by}: {review.reason}" if review.reason else f"{by}, confirmed this as “{review.verdict}”."
    rejected = f"gridwhy said “{outcome.verdict}”, which does not stand. Its reasons were: {outcome.sentence}"
    return Standing(review.verdict, True, f"Overridden by {review.by}", said, rejected)


def judged_by(versions: Versions) -> str:
    return listed([version.title for version in versions.values()]) if versions else "gridwhy's own criteria"


def named(workspace: Workspace, stored: StoredDecision, query: Query) -> str:
    """The input's name that time which the address asks for, or else the last time."""
    wanted = query.integer("as", 0, 0, 2**62)
    return next(
        (one.name for one in workspace.decisions.occurrences(stored.input, stored.id) if one.number == wanted),
        stored.name,
    )


def _described(version: ModelVersion) -> str:
    return f"{version.title}{' (from simulated data)' * version.simulated}, SHA-256 {version.hash[:12]}"


def provenance(workspace: Workspace, stored: StoredDecision, name: str) -> dict[str, str]:
    """What was judged, when, and by what."""
    others = list(dict.fromkeys(one.name for one in workspace.decisions.occurrences(stored.input) if one.name != name))
    more = [f"{len(others) - _MOST_NAMES:,} more"] * (len(others) > _MOST_NAMES)
    return {
        TITLES[stored.kind]: name,
        **({"Also seen as": "; ".join(others[:_MOST_NAMES] + more)} if others else {}),
        "Decided": when(stored.created),
        **{role.capitalize(): _described(version) for role, version in stored.versions.items()},
        "Input SHA-256": stored.input_hash,
        "Decision": stored.id,
        **({"Superseded by": stored.successor} if stored.successor else {}),
        "Engine": f"gridwhy {stored.engine}",
    }
