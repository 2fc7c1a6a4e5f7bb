"""Mapping a device's channels to their roles, once."""

from pathlib import PurePosixPath
from typing import Any

from gridwhy.records.channels import CURRENTS, ROLE_NAMES, ROLES, VOLTAGES, recognise
from gridwhy.records.recording import Recording
from gridwhy.records.viewing import by_number, by_role
from gridwhy.words import capital
from gridwhy.workspace.inbox.intake import afresh
from gridwhy.workspace.inbox.records import Inbox, Selection
from gridwhy_dashboard.features.records.figures import lanes_chart
from gridwhy_dashboard.features.records.viewer import recording_of
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import button, link, select
from gridwhy_dashboard.ui.layout import card, columns, heading, note, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region


@region
def channel_form(view: View, key: str) -> Any:
    inbox = Inbox(view.workspace)
    device = inbox.devices.get(key)
    bays = {str(number): bay for number, bay in enumerate(recognise(device.channels).bays, 1)}
    bay = view.choice("bay", ("", *bays))
    roles = _chosen(view, "role.", bays[bay].roles if bay else device.roles, len(device.channels))

    names = {"": "None"} | {
        str(row): f"{row + 1}. {channel.name} ({channel.unit})".removesuffix(" ()")
        for row, channel in enumerate(device.channels)
    }
    lines = [
        columns(*(select(f"role.{role}", capital(ROLE_NAMES[role]), names, roles.get(role, "")) for role in group))
        for group in ((*CURRENTS, "I0"), (*VOLTAGES, "U0"))
    ]
    choices = {"": "Choose a bay…"} | {number: found.name for number, found in bays.items()}
    twice = len(set(roles.values())) < len(roles)
    values = {role: roles.get(role, "") for role in ROLES}
    save = button("Save for this device", save_roles, look="primary", disabled=twice or not roles, device=key, **values)
    lead = f"Say once which channel is which, and every record of “{device.name}” is read that way."
    example = inbox.items(Selection(device=key), limit=1)
    return [
        heading("Map channels", lead, link("Cancel", None, {"role.*": None}, map=None, bay=None, look="button"), save),
        notice(device.question, "warning") if device.question else None,
        card(
            row(select("bay", "Start from a bay", choices, bay, also={"role.*": None})) if len(bays) > 1 else None,
            *lines,
            note("Leave 3I0 or U0 at None to have it formed from the three phases."),
            notice("One channel is given two roles.", "error") if twice else None,
        ),
        _preview(recording_of(view, example[0]), roles) if example and device.channels and not twice else None,
    ]


def _preview(recording: Recording, roles: dict[str, int]) -> Any:
    """Until a role is given, the first channels, so that they can be told apart by their shape."""
    first = range(min(len(recording.channels), len(ROLES)))
    display = by_role(recording, "primary", roles) if roles else by_number(recording, "primary", first)
    title = f"{PurePosixPath(recording.name).name}, {'read this way' if roles else 'channel by channel'}"
    return card(chart(lanes_chart(display, title=title, lane_pixels=64)))


@action
def save_roles(view: View, fields: Query) -> Go:
    devices = Inbox(view.workspace).devices
    device = devices.get(fields.text("device"))
    devices.confirm(device.key, _chosen(fields, "", {}, len(device.channels)))
    return go("/lines", job=afresh(view.workspace, device.key), say=f"Remembered for {device.name}.")


def _chosen(values: Query, prefix: str, usual: dict[str, int], channels: int) -> dict[str, int]:
    """Each role's channel: the usual one where nothing is said, and none where it is blank."""
    said = {role: values.get(prefix + role) for role in ROLES}
    kept = [role for role in ROLES if said[role] or (said[role] is None and role in usual)]
    return {role: values.integer(prefix + role, usual.get(role, 0), 0, channels - 1) for role in kept}
