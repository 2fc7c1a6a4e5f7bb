"""What people say of a verdict. A review belongs to the input, so it outlives the model that prompted it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gridwhy import limits
from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.files.cells import class_key
from gridwhy.workspace.kinds import kind_of
from gridwhy.workspace.people import Known, actor, signed
from gridwhy.workspace.store import trail
from gridwhy.workspace.store.database import Database, now, when
from gridwhy.workspace.store.decisions import StoredDecision
from gridwhy.workspace.store.labels import Label, Labels
from gridwhy.workspace.store.replacements import Replacements
from gridwhy.workspace.store.searching import searchable


@dataclass(frozen=True)
class Review:
    number: int
    question: str
    decision: str  # the one that the reviewer saw
    action: Literal["accepted", "overridden"]
    verdict: str
    reviewer: str
    reason: str
    created: str
    known: Known = Known.UNVERIFIED

    @property
    def by(self) -> str:
        """The reviewer, marked where the name was only typed."""
        return signed(self.reviewer, self.known)

    @property
    def of_earlier_version(self) -> str:
        """As it is told beside a later version, which it does not stand for."""
        did = "confirmed" if self.action == "accepted" else "overrode"
        said = f"{self.by} {did} an earlier version of this file as “{self.verdict}” on {when(self.created)}"
        return said + f" ({self.reason.rstrip('.')})" * bool(self.reason) + ". It has changed, so review it again."

    def overrules(self, decision_id: str, verdict: str) -> bool:
        """Whether it stands against a decision, which may be another model's than the reviewer saw."""
        if decision_id == self.decision:
            return self.action == "overridden"
        return class_key(verdict) != class_key(self.verdict)


FIELDS = "number, question, decision, action, verdict, reviewer, reason, created, known"
# Both are of the decision `d` and the review `r`. Most reviews are of that very decision, and so can't have lapsed.
LAPSED = "(r.decision != d.id AND EXISTS (SELECT 1 FROM lapsed WHERE decision = d.id AND review = r.number))"
LATEST = "r.number = (SELECT max(number) FROM reviews WHERE question = d.question)"


def latest_reviews(database: Database, decision_ids: Iterable[str]) -> tuple[dict[str, Review], dict[str, Review]]:
    """The last review of each decision's question, by the decision's id: those that stand, and those that lapsed."""
    standing, lapsed = dict[str, Review](), dict[str, Review]()
    for row in database.rows(
        f"SELECT d.id, {LAPSED}, r.{FIELDS.replace(', ', ', r.')} FROM decisions d JOIN reviews r ON {LATEST}"
        " WHERE d.id IN (SELECT value FROM json_each(?))",
        (json.dumps(list(decision_ids)),),
    ):
        (lapsed if row[1] else standing)[row[0]] = Review(*row[2:])
    return standing, lapsed


class Reviews:
    def __init__(self, database: Database, labels: Labels) -> None:
        self._database, self._labels = database, labels

    def of(self, stored: StoredDecision) -> list[Review]:
        """Those on the question that this decision answers, oldest first."""
        return [review for review in self.on(stored.input) if review.question == stored.question]

    def on(self, identity: str) -> list[Review]:
        """Those of an input, on any question, oldest first."""
        rows = self._database.rows(f"SELECT {FIELDS} FROM reviews WHERE input = ? ORDER BY number", (identity,))
        return [Review(*row) for row in rows]

    def standing(self, stored: StoredDecision) -> Review | None:
        standing, _ = latest_reviews(self._database, [stored.id])
        return standing.get(stored.id)

    def unrenewed(self, stored: StoredDecision) -> Review | None:
        """The last review of an earlier version or reading of its input, until this one has a review of its own."""
        _, lapsed = latest_reviews(self._database, [stored.id])
        if lapsed:
            return lapsed[stored.id]
        query = f"SELECT {FIELDS} FROM unrenewed WHERE later = ? AND kind = ? ORDER BY created DESC, number DESC"
        return next((Review(*row) for row in self._database.rows(query, (stored.input, stored.kind))), None)

    def carry(self, old: StoredDecision, new: StoredDecision) -> None:
        """To a later version of the input. Each keeps its reviewer, its time and the decision that they saw."""
        said = "decision, action, verdict, reviewer, reason, created, search, known"
        with self._database.transaction() as connection:
            if (
                self.standing(old)
                and connection.execute(
                    f"INSERT INTO reviews SELECT NULL, :input, :new, {said} FROM reviews WHERE question = :old"
                    f" AND ({said}) NOT IN (SELECT {said} FROM reviews WHERE question = :new) ORDER BY number",
                    {"input": new.input, "old": old.question, "new": new.question},
                ).rowcount
            ):
                connection.execute("UPDATE latest SET waiting = 0 WHERE question = ?", (new.question,))
                why = "Its file has changed, and its verdict has not"
                trail.note(self._database, "Carried a review over", new.name, why, about=f"decision {new.id}")

    def label_against(self, stored: StoredDecision) -> Label | None:
        """A label that no review gave, and that accepting this verdict would replace."""
        label = self._labels.get(stored.input) if kind_of(stored.kind).names_a_class else None
        differs = label and label.value and class_key(label.value) != class_key(stored.outcome.verdict)
        return label if label and differs and label.source != "review" else None

    def add(
        self,
        stored: StoredDecision,
        reviewer: str,
        reason: str = "",
        override: str | None = None,
        *,
        seen: int | None = None,
        relabel: int = 0,
    ) -> None:
        """Accept the verdict, or override it with another. Saying the same thing twice in a row adds nothing.

        `reviewer` is a typed name, which counts only where nobody is signed in.

        `seen` is the number of the latest review that the reviewer was shown, or 0. If there is a newer one, nothing
        is saved. Nor does accepting replace another label, unless `relabel` is that label's number.
        """
        person = actor().signing(reviewer)
        reviewer, reason = person.name, reason.strip()
        verdict = stored.outcome.verdict if override is None else " ".join(override.split())
        limits.TEXT.check(max(map(len, (reviewer, reason, verdict))), "The review")
        if not reviewer:
            raise GridwhyError("A review needs your name.")
        if override is not None and not (verdict and reason):
            raise GridwhyError("An override needs the right verdict and a reason.")
        action = "accepted" if override is None else "overridden"
        with self._database.transaction() as connection:
            Replacements(self._database).check_current(stored.input)
            last = self.standing(stored)
            if last and (last.decision, last.action, class_key(last.verdict), last.by, last.reason) == (
                *(stored.id, action, class_key(verdict), person.signed, reason),
            ):
                return
            if last and seen is not None and last.number > seen:
                raise ConflictError(
                    f"{last.by} reviewed this as “{last.verdict}” on {when(last.created)}, after you opened it. "
                    "Yours is not saved. Read theirs, then send yours again if it should stand."
                )
            if override is None and (label := self.label_against(stored)) and label.number != relabel:
                raise ConflictError(
                    f"This record is labelled “{label.value}” ({label.whose}), and accepting would label it "
                    f"“{verdict}”. Nothing is saved. Confirm that the label should change, or override."
                )
            if kind_of(stored.kind).names_a_class:
                self._labels.say("label", [(stored.input, verdict)], "review", person.signed)
            said = (action, verdict, reviewer, reason, now(), searchable(reviewer, verdict, reason), person.known)
            connection.execute(
                "INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (stored.input, stored.question, stored.id, *said),
            )
            connection.execute("UPDATE latest SET waiting = 0 WHERE question = ?", (stored.question,))
            what = "Confirmed a verdict" if override is None else "Overrode a verdict"
            detail = ": ".join(filter(None, (f"“{verdict}”", reason)))
            trail.note(self._database, what, stored.name, detail, about=f"decision {stored.id}", typed=reviewer)
