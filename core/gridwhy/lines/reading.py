"""Reading one record from Python."""

from pathlib import Path

from gridwhy.errors import GridwhyError
from gridwhy.records.finding import NOTHING_SAID, Listing, find_records
from gridwhy.records.recording import Recording
from gridwhy.records.sample_table import Layout


def read_recording(path: Path | str, layout: Layout = NOTHING_SAID, *, beside: Listing | None = None) -> Recording:
    """Read one record: COMTRADE, a SEL event report, or a table of samples."""
    found = find_records([Path(path)], beside=beside)[0]
    if len(found) != 1:
        raise GridwhyError(f"{path}: it holds {len(found)} records. Give one record.")
    return found[0].read(layout)
