"""What an import found, as its report tells it."""

import posixpath
from dataclasses import dataclass, field, replace

from gridwhy.errors import Code
from gridwhy.words import capital

MOST_LISTED = 500  # of each list, in a job's result


@dataclass(frozen=True)
class Problem:
    file: str
    reason: str
    record_id: str = ""  # set where it is in the inbox, and can be viewed
    code: Code = Code.INPUT


@dataclass(frozen=True)
class Repeat:
    """A file whose samples the inbox had already."""

    file: str
    record_id: str
    first_file: str
    hidden: bool = False
    change: str = ""  # in words, where this reading gave it another verdict


@dataclass
class Summary:
    found: int = 0
    read: int = 0  # and given a verdict
    review: int = 0  # of those read
    repeated: int = 0  # of those found
    labelled: int = 0  # records, however many files each came in
    lines: int = 0  # in a line register that came with them
    problems: list[Problem] = field(default_factory=list)
    label_problems: list[Problem] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    kept_labels: list[Problem] = field(default_factory=list)  # where a person's word stood against a labels file

    @property
    def sentence(self) -> str:
        left = self.found - self.read
        return f"{self.found:,} found, {self.read:,} read, {left:,} need{'s' if left == 1 else ''} attention"

    @property
    def detail(self) -> str:
        counts = {"Verdicts to review": self.review, "Already in the inbox": self.repeated, "Labelled": self.labelled}
        counts["Lines in its register"] = self.lines
        return " ".join(f"{what}: {count:,}." for what, count in counts.items() if count)

    def shortened(self) -> "Summary":
        return replace(self, problems=self.problems[:MOST_LISTED], repeats=self.repeats[:MOST_LISTED])


def without_name(reason: str, file: str) -> str:
    """An error as it reads beside its file's name."""
    rest = reason.removeprefix(file).removeprefix(posixpath.basename(file)).removeprefix(" (data)").lstrip(":, ")
    return capital(rest)
