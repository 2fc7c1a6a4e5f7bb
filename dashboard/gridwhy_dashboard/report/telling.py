"""What is told of any kind of decision, on its page and in its report alike."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Literal

from gridwhy.outcome import STATUS_WORDS
from gridwhy.words import listed
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.wording import further_doubts
from gridwhy.workspace.kinds import TITLES
from gridwhy.workspace.kinds.base import Case, Versions
from gridwhy.workspace.store.database import when
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.models import ModelVersion
from gridwhy.workspace.store.reviews import Review
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.story import Advice, Story, happened_heading

REPLACED = "This is an earlier version. Its file has changed since, and a later version has taken its place."
_MOST_NAMES = 5
_NOT_ENOUGH = "gridwhy's own checks leave no doubt, but that is not enough:"
_OVERRIDDEN = (
    "Act on the reviewer's verdict: gridwhy's advice was for its own, and no longer applies. If it was a fault that is "
    "not known to be cleared, tell the control room now, and keep people away from it."
)


@dataclass(frozen=True)
class Standing:
    """A recorded verdict as it stands. A person's word comes first."""

    verdict: str
    look: Literal["accepted", "review", "confirmed", "overridden"]
    by: str  # who confirmed or overrode it
    happened: str
    sure: str
    reasons: tuple[str, ...]  # for review, while no one has
    action: str
    fault: bool

    @property
    def opening(self) -> str:
        return happened_heading(self.look)

    @property
    def mark(self) -> str:
        return {"confirmed": f"✓ Confirmed by {self.by}", "overridden": f"Overridden by {self.by}", **STATUS_WORDS}[
            self.look
        ]


def tell(case: Case[Any, Any, Any], query: Query | None = None) -> Story:
    """Only the engine of that kind is loaded."""
    return resolve_name(f"gridwhy_dashboard.features.{case.kind}.story:tell")(case, query or Query())


def standing(stored: StoredDecision, review: Review | None, advice: Advice | None = None) -> Standing:
    """`advice` is from the decision made again. The action that was recorded with it comes before that."""
    outcome, advice = stored.outcome, advice or Advice("", "")
    action, sentence = outcome.advice or advice.action, outcome.sentence
    if review is None:
        return Standing(
            outcome.headline, outcome.status, "", sentence, advice.sure, outcome.reasons, action, advice.fault
        )
    signed = f"{review.by}, {when(review.created)}"
    reason = f": {review.reason.rstrip('.')}" * bool(review.reason)
    if review.overrules(stored.id, outcome.verdict):
        happened = f"{signed}, found it to be “{review.verdict}”{reason}."
        rejected = f"This is a person's verdict. gridwhy said “{outcome.verdict}”, which does not stand: {sentence}"
        return Standing(review.verdict, "overridden", review.by, happened, rejected, (), _OVERRIDDEN, False)
    sure = f"{signed}, checked and confirmed it{reason}."
    if outcome.reasons:
        sure += f" gridwhy had asked for a review: {' '.join(outcome.reasons)}"
        action = advice.once_confirmed or action
    return Standing(
        outcome.as_it_stands(reviewed=True), "confirmed", review.by, sentence, sure, (), action, advice.fault
    )


def on_record(workspace: Workspace, stored: StoredDecision, advice: Advice | None = None) -> Standing:
    """With its review; or in doubt wherever the inbox is."""
    said = standing(stored, workspace.reviews.standing(stored), advice)
    if said.look != "accepted" or not (doubts := further_doubts(workspace, stored)):
        return said
    headline = replace(stored.outcome, reasons=doubts, heading="").headline
    action = f"{said.action} Have an engineer check the verdict.".lstrip()
    return replace(said, verdict=headline, look="review", sure=_NOT_ENOUGH, reasons=doubts, action=action)


def another_records(review: Review) -> str:
    return f"{review.by} reviewed another record of this event as “{review.verdict}” on {when(review.created)}"


def overruled_elsewhere(workspace: Workspace, stored: StoredDecision) -> tuple[Review, str] | None:
    """An override that stands on its event but was given on another record, and how that is told."""
    review = Events(workspace).review_elsewhere(stored)
    if not (review and Events(workspace).get(stored.input).corrected):
        return None
    reason = f" ({review.reason.rstrip('.')})" * bool(review.reason)
    return review, f"{another_records(review)}{reason}. Act on that, and not on the verdict below."


def cautions(workspace: Workspace, stored: StoredDecision, said: Standing) -> list[str]:
    """What a page says above the verdict, for a report. Nothing that is among its reasons is said twice."""
    if workspace.replacements.later(stored.input):
        return [REPLACED]
    earlier, elsewhere = workspace.reviews.unrenewed(stored), overruled_elsewhere(workspace, stored)
    found = (earlier and earlier.of_earlier_version, elsewhere and elsewhere[1])
    return [one for one in found if one and one not in said.reasons]


def judged_by(versions: Versions) -> str:
    return listed([version.title for version in versions.values()]) if versions else "gridwhy's own checks"


def where_and_when(stored: StoredDecision) -> str:
    """Of the event itself, where its input says."""
    return " · ".join(filter(None, (stored.station, stored.happened[:19].replace("T", " "))))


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
