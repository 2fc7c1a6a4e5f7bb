"""`gridwhy lines simulate`: simulated records, with their labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.cli import common
from gridwhy_dashboard.cli.common import JsonOption, SeedOption, WorkspaceOption
from gridwhy_dashboard.cli.lines_options import reads_records

if TYPE_CHECKING:
    from gridwhy.records.finding import Layout


@reads_records
def simulate(
    given: "Layout",
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the records and labels.csv go.")],
    count: Annotated[int, typer.Option(min=1, help="How many records; the kinds take turns.")] = 212,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind. Repeat it for several.")] = None,
    non_faults: Annotated[bool, typer.Option("--non-faults", help="Events that are no ground fault.")] = False,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Simulate ground faults on a 10 kV feeder, and write them as COMTRADE records with a labels.csv."""
    from gridwhy.files.comtrade_writer import write_comtrade
    from gridwhy.files.export import table_bytes
    from gridwhy.files.text import write_atomic
    from gridwhy.lines.simulate import CLASSES, NON_FAULTS, stream
    from gridwhy.words import counted

    kinds = [name.strip().lower().replace("-", " ") for name in kind or ()]
    records = stream(count, seed, [*kinds, *(NON_FAULTS if non_faults else ())] or CLASSES)
    labels = out / "labels.csv"
    _require_replaceable(labels)
    if given.channels or given.rate or given.frequency:
        common.say("Simulated records are 3I0 and U0, at 25,600 Hz on a 50 Hz system, and say so themselves.")
    out.mkdir(parents=True, exist_ok=True)
    written: dict[str, str] = {}
    with common.progress_bar() as progress:
        for recording, label in records:
            progress(len(written) / count, f"Record {len(written) + 1:,} of {count:,}")
            write_comtrade(recording, out / f"{recording.name}.cfg")
            written[f"{recording.name}.cfg"] = label
    columns = {"file": list(written), "label": list(written.values()), "group": [Path(file).stem for file in written]}
    write_atomic(labels, table_bytes(columns))
    if as_json:
        common.print_json({"labels": str(labels), "records": count, "seed": seed, "simulated": True})
    else:
        common.say(f"Wrote {counted(count, 'simulated record')}, listed in {labels}.")


def _require_replaceable(labels: Path) -> None:
    """Someone's own labels are never overwritten."""
    from gridwhy.lines.simulate import NAME_PREFIXES

    if labels.parent.is_file():
        raise GridwhyError(f"{labels.parent}: it is a file. Give a folder for --out.")
    if labels.exists():
        rows = labels.read_bytes().decode(errors="replace").splitlines()[1:]
        if not all(row.startswith(NAME_PREFIXES) for row in rows):
            raise GridwhyError(f"{labels}: it lists records that were not simulated. Choose another folder.")
