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

    @property
    def status(self) -> Status:
        return "review" if self.reasons else "accepted"
