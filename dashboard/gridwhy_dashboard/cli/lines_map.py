"""`gridwhy lines map`: say once which of a device's channels is which."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.cli import common
from gridwhy_dashboard.cli.common import JsonOption, WorkspaceOption, say
from gridwhy_dashboard.cli.lines_options import reads_records

if TYPE_CHECKING:
    from gridwhy.records.finding import Layout


@reads_records
def map_channels(
    given: "Layout",
    record: Annotated[Path, typer.Argument(help="Any one record of the device.")],
    roles: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ROLE=CHANNEL]...", help="Ia, Ib, Ic, I0, Va, Vb, Vc or U0, and a name or a number."),
    ] = None,
    bay: Annotated[int | None, typer.Option(min=1, help="Take this bay's channels, from the list.")] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Remember which channels to read in every record of a device. With no choice, list its bays."""
    from gridwhy.lines.reading import read_recording
    from gridwhy.records.channels import misfits, named_roles, recognise
    from gridwhy.workspace.inbox.devices import Device
    from gridwhy.workspace.inbox.intake import Intake
    from gridwhy.workspace.inbox.records import Inbox

    recording = read_recording(record, given)
    opened, bays = common.open_workspace(workspace), recognise(recording.channels).bays
    inbox, key = Inbox(opened), recording.device_key
    if bay and bay > len(bays):
        raise GridwhyError(f"{recording.name}: it has {len(bays)} bays, not {bay}. Leave --bay out to list them.")
    if bay or roles:
        chosen = (bays[bay - 1].roles if bay else {}) | named_roles(roles or [], recording.channels, recording.name)
        with opened.database.transaction():
            inbox.devices.note([Device.of(recording)])
            inbox.devices.confirm(key, chosen)
        for misfit in misfits(chosen, recording.channels):
            say(misfit)
        say(f"Remembered for every record of {inbox.devices.get(key).name}.")
        if held := inbox.of_device(key):
            with common.progress_bar() as progress:
                Intake(opened, progress=progress, workers=-1).again(held)
            say(f"Its records in the inbox ({len(held):,}) were diagnosed again.")

    recording = inbox.devices.settled()(recording)
    in_use = {role: recording.channels[row].name for role, row in recording.roles.items()}
    names = [found.sets[0].listing(recording.channels) for found in bays]
    if as_json:
        common.print_json({"device": key, "roles": in_use, "bays": names, "question": recording.question or None})
        return
    common.print_table(("Role", "Channel"), in_use.items())
    if len(bays) > 1 and not (bay or roles):
        typer.echo()
        common.print_table(("Bay", "Channels"), enumerate(names, 1))
    if recording.question:
        say(f"{recording.question} Choose with --bay 1, or as in I0=4 U0=8.")
