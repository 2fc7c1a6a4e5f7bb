"""What every kind of decision comes down to: the part that is recorded, listed and replayed."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Status: TypeAlias = Literal["accepted", "review"]
STATUS_WORDS = {"accepted": "Confident", "review": "Needs review"}  # as people read a status


@dataclass(frozen=True)
class Outcome:
    verdict: str  # a few words: "G3, G7 faulty", "arcing"
    sentence: str  # the reason, in engineering units
    reasons: tuple[str, ...]  # why it needs review; none when it is accepted
    numbers: dict[str, float]  # the finite figures behind the verdict, by name; a replay compares them
    simulated: bool = False  # whether the input is simulated
    advice: str = ""  # what to do about it; where it needs review, what to check first
    heading: str = ""  # the kind's own words for `headline`, where it has any

    @property
    def headline(self) -> str:
        """The verdict as people read it. In doubt, it says what is known, and offers the rest as a possibility."""
        return self.heading or (f"Not sure, possibly “{self.verdict}”" if self.reasons else self.verdict)

    def as_it_stands(self, *, reviewed: bool) -> str:
        """Once a person has confirmed or overridden it, there is no doubt left to tell of."""
        return self.verdict if reviewed and self.reasons else self.headline

    @property
    def status(self) -> Status:
        return "review" if self.reasons else "accepted"
