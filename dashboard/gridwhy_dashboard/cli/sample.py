"""`gridwhy sample`: simulated files to try gridwhy on, in the forms that real ones come in."""

from pathlib import Path
from typing import Annotated

import typer

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.cli.common import check_out, say

app = typer.Typer(help="Write simulated files to try gridwhy on.", no_args_is_help=True)


@app.command()
def records(out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder.")]) -> None:
    """Write a fortnight of simulated relay records as COMTRADE, with their line register."""
    from gridwhy.analysis.register import register_bytes
    from gridwhy.analysis.simulation import demo_records
    from gridwhy.files.comtrade_writer import write_comtrade
    from gridwhy.files.text import write_atomic

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise GridwhyError(f"{out}: it is a file, or a folder that is not empty. Give a new folder.")
    recordings, lines = demo_records()
    folder, register = out / "records", out / "lines.csv"
    folder.mkdir(parents=True)
    for recording in recordings:
        write_comtrade(recording, folder / f"{recording.name}.cfg")
    write_atomic(register, register_bytes(lines))
    say(f"Wrote {len(recordings)} simulated records to {folder}, and their line register to {register}.")


@app.command()
def pmu(out: Annotated[Path, typer.Option(help="The export to write, as .csv or .xlsx.")]) -> None:
    """Write a simulated PMU export of ten generators, one of which forces an oscillation."""
    from gridwhy.files.export import form_of, table_bytes
    from gridwhy.files.text import write_atomic
    from gridwhy.grid.sample_export import SCENARIO, sample_export

    check_out(out)
    write_atomic(out, table_bytes(sample_export(), form_of(out)))
    say(f"Wrote a simulated PMU export to {out}. It holds a {SCENARIO.words} on {SCENARIO.faulty[0]}.")
