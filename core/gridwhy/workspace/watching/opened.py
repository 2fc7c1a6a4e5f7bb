"""A watched file whose contents are being stored: one record, an archive's many, or runs."""

from dataclasses import dataclass, field

from gridwhy.files.archives import Entry
from gridwhy.records.finding import Found, RecordFile
from gridwhy.workspace.watching.ledger import File


@dataclass(eq=False)
class Opened:
    file: File
    content: str  # its hash
    size: int = 0  # in bytes, if it is a table
    shorter: list[str] = field(default_factory=list)  # the records or runs that it gave before it had grown so far
    stale: str = ""  # the ending of the half of its pair that may be an earlier record's
    records: list[Found | RecordFile] = field(default_factory=list)
    labels: list[Entry] = field(default_factory=list)
    has_runs: bool = False
    run_tables: set[str] = field(default_factory=set)  # of an archive, by their paths as the inbox shows them
    stored: int = 0  # how many of its records have been dealt with. Its runs, which come last, count as one more
    problems: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        """The hash without its headers': for a pair, the .cfg's and then the .dat's."""
        return self.content.partition(" ")[0]
