"""Mapping a device's channels to their roles, once."""

from pathlib import PurePosixPath
from typing import Any

from gridwhy.errors import ConflictError, GridwhyError
from gridwhy.records.channels import ALL_ROLES, BETWEEN, CURRENTS, ROLE_NAMES, ROLES, VOLTAGES, misfits, recognise
from gridwhy.records.recording import Recording
from gridwhy.records.viewing import by_number, by_role
from gridwhy.words import capital
from gridwhy.workspace.inbox.devices import Device
from gridwhy.workspace.inbox.records import Inbox, Selection
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.records.figures import lanes_chart
from gridwhy_dashboard.features.records.viewer import recording_of
from gridwhy_dashboard.features.records.wiring import read_again
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import button, link, number_field, select
from gridwhy_dashboard.ui.layout import card, columns, details, heading, note, notice, row
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.view import Go, View, action, region


@region
def channel_form(view: View, key: str) -> Any:
    inbox = Inbox(view.workspace)
    device = inbox.devices.get(key)
    bays = {str(number): bay for number, bay in enumerate(recognise(device.channels).bays, 1)}
    bay = view.choice("bay", ("", *bays))
    roles = _chosen(view, "role.", bays[bay].roles if bay else device.roles, len(device.channels))
    opened = [item for item in inbox.held([view.text("record")]).values() if item.device == key]
    item = next(iter(opened or inbox.items(Selection(device=key), limit=1)), None)
    example = item and recording_of(view, item)

    names = {"": "None"} | {
        str(row): f"{row + 1}. {channel.name} ({channel.unit})".removesuffix(" ()")
        for row, channel in enumerate(device.channels)
    }
    currents, voltages, between = (
        columns(*(select(f"role.{role}", capital(ROLE_NAMES[role]), names, roles.get(role, "")) for role in group))
        for group in ((*CURRENTS, "I0"), (*VOLTAGES, "U0"), BETWEEN)
    )
    choices = {"": "Choose a bay…"} | {number: found.sets[0].listing(device.channels) for number, found in bays.items()}
    unstated = bool(device.frequency or (example and not example.frequency))
    frequency = view.text("role.hz", f"{device.frequency:g}" if device.frequency else "")
    twice, wrong = len(set(roles.values())) < len(roles), misfits(roles, device.channels)
    values: dict[str, Any] = {role: roles.get(role, "") for role in ALL_ROLES}
    values |= {"device": key, "record": item.id if item else "", "anyway": int(bool(wrong)), "seen": _seen(device)}
    values |= {"hz": frequency} if unstated else {}
    words = "Save all the same" if wrong else "Save for this device"
    save = button(words, save_roles, look="button" if wrong else "primary", disabled=twice or not roles, **values)
    lead = f"Say once which channel is which, and every record of “{device.name}” is read that way."
    hertz = number_field("role.hz", "System frequency", frequency, unit="Hz", width=160, hint="Its records state none.")
    return [
        heading("Map channels", lead, link("Cancel", None, {"role.*": None}, map=None, bay=None, look="button"), save),
        notice(device.question, "warning") if device.question else None,
        card(
            row(hertz) if unstated else None,
            row(select("bay", "Start from a bay", choices, bay, also={"role.*": None})) if len(bays) > 1 else None,
            currents,
            voltages,
            details("Its voltages are measured between phases", between, opened=not roles.keys().isdisjoint(BETWEEN)),
            note("Leave 3I0 or U0 at None to have it formed from the three phases."),
            notice("One channel is given two roles.", "error") if twice else None,
            notice(" ".join(wrong), "warning") if wrong else None,
        ),
        _preview(example, roles) if example and device.channels and not twice else None,
    ]


def _preview(recording: Recording, roles: dict[str, int]) -> Any:
    """Until a role is given, the first channels, so that they can be told apart by their shape."""
    first = range(min(len(recording.channels), len(ROLES)))
    display = by_role(recording, "primary", roles) if roles else by_number(recording, "primary", first)
    title = f"{PurePosixPath(recording.name).name}, {'read this way' if roles else 'channel by channel'}"
    found = [note(finding.sentence) for finding in display.findings]
    return card(chart(lanes_chart(display, title=title, lane_pixels=64)), *found)


@action(Role.REVIEWER)
def save_roles(view: View, fields: Query) -> Go:
    devices = Inbox(view.workspace).devices
    device = devices.get(fields.text("device"))
    if fields.get("seen") not in (None, _seen(device)):
        raise ConflictError(
            f"Someone has just mapped {device.name}. Look at their choice, and save again if yours should stand."
        )
    roles, typed = _chosen(fields, "", {}, len(device.channels)), fields.get("hz")
    if (wrong := misfits(roles, device.channels)) and not fields.flag("anyway"):
        raise GridwhyError(f"{wrong[0]} Choose another channel.")
    devices.confirm(device.key, roles, None if typed is None else typed_number(typed, "The system frequency"))
    return read_again(view, device, fields.text("record"), f"Remembered for {device.name}.")


def _seen(device: Device) -> str:
    return repr((sorted(device.roles.items()), device.frequency)) if device.confirmed else ""


def _chosen(values: Query, prefix: str, usual: dict[str, int], channels: int) -> dict[str, int]:
    """Each role's channel: the usual one where nothing is said, and none where it is blank."""
    said = {role: values.get(prefix + role) for role in ALL_ROLES}
    kept = [role for role in ALL_ROLES if said[role] or (said[role] is None and role in usual)]
    return {role: values.integer(prefix + role, usual.get(role, 0), 0, channels - 1) for role in kept}
