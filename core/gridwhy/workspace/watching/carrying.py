"""What people said of a record or a run passes to its later version, where that can't have made it untrue."""

from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.records import Item
from gridwhy.workspace.inbox.register import Lines
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.watching.likeness import Likeness


def carry_record(workspace: Workspace, old: Item, new: Item, likeness: Likeness, as_severe: bool) -> bool:
    """Its line, its group and its joins always pass. Returns whether its verdict is unchanged, so that more may."""
    database, reviews = workspace.database, workspace.reviews
    Lines(database).carry(old.id, new.id)
    workspace.labels.carry("event", old.id, new.id)
    database.rows(
        "INSERT OR REPLACE INTO pairs SELECT min(:new, fellow), max(:new, fellow), together, created FROM"
        " (SELECT iif(one = :old, other, one) fellow, * FROM pairs WHERE :old IN (one, other)) WHERE fellow != :new",
        {"old": old.id, "new": new.id},
    )
    decided = [
        (workspace.decisions.get(before), workspace.decisions.get(after))
        for before, after in ((old.analysis, new.analysis), (old.decision, new.decision))
        if before and after
    ]
    same_waves = likeness.same and not likeness.added
    if not (as_severe and decided and _unchanged(*decided[0], same_waves)):
        return False
    reviews.carry(*decided[0])
    # A class that a reviewer gave is a label too, so the two pass together or not at all.
    if all(_unchanged(*pair, True) or not reviews.of(pair[0]) for pair in decided[1:]):
        for pair in decided[1:]:
            reviews.carry(*pair)
        workspace.labels.carry("label", old.id, new.id)
    return True


def carry_run(workspace: Workspace, old: StoredDecision, new: StoredDecision) -> None:
    if old.kind == new.kind and _unchanged(old, new, False):
        workspace.reviews.carry(old, new)


def _unchanged(old: StoredDecision, new: StoredDecision, same_waves: bool) -> bool:
    """The same verdict, with no new doubt. Samples that no one has looked at must also leave the sentence as it was."""
    before, after = old.outcome, new.outcome
    told_alike = same_waves or before.sentence == after.sentence
    return before.verdict == after.verdict and {*after.reasons} <= {*before.reasons} and told_alike
