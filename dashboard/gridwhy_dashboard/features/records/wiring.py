"""The wiring checks' findings, and the corrections that are kept for a device."""

import json
from collections.abc import Sequence
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.records.channels import recognise
from gridwhy.records.corrections import Correction, check_corrections, correction, describe
from gridwhy.records.recording import Recording
from gridwhy.records.wiring.finding import Finding
from gridwhy.workspace.inbox.devices import Device
from gridwhy.workspace.inbox.intake import Intake, afresh
from gridwhy.workspace.inbox.records import Inbox, Selection
from gridwhy.workspace.people import Role
from gridwhy.workspace.store.database import digest
from gridwhy_dashboard.ui.controls import button, form, link, number_field, select, submit
from gridwhy_dashboard.ui.layout import badge, card, details, note, row, stack
from gridwhy_dashboard.ui.query import Query, typed_number
from gridwhy_dashboard.ui.view import Go, View, action, go


def wiring_card(view: View, recording: Recording, findings: Sequence[Finding], tab: str) -> Any:
    """`tab` is the record's tab to come back to."""
    inbox = Inbox(view.workspace)
    item = next(iter(inbox.held([recording.identity]).values()), None)
    current = item is not None and tuple(inbox.devices.get(item.device).corrections) == recording.corrections
    known: dict[str, Any] = {"record": recording.identity, "seen": _seen(recording.corrections), "tab": tab}
    sent = known if current else None
    parts = [_finding(finding, recording, sent) for finding in findings]
    for number, kept in enumerate(recording.corrections):
        undoing = button("Undo", undo, look="small", number=number, **sent) if sent else None
        parts.append(row(badge("✓ Confirmed", "good"), html.Span(f"{describe(kept, recording.channels)}."), undoing))
    if item and not current:
        parts.append(
            row(note("The device's corrections have changed since."), link("Open the record", "/lines", record=item.id))
        )
    return card(
        None if findings or recording.corrections else html.P("The checks found nothing wrong in this record."),
        *parts,
        _by_hand(recording, sent) if sent else None,
        title="Wiring checks",
        lead="A correction is kept for the device, and applies to all its records." if findings else None,
    )


def _finding(finding: Finding, recording: Recording, sent: dict[str, Any] | None) -> Any:
    mark = badge("Allowed for", "info") if finding.certain else badge("! To check", "warning")
    said = html.P([mark, " ", finding.sentence])
    if sent is None:
        return said
    fix = finding.correction
    choices = (fix, correction(fix["code"], "keep", fix["channels"]))
    buttons = [
        button(describe(one, recording.channels), correct, look="small", **_fields(one), **sent) for one in choices
    ]
    return stack(said, row(*buttons))


def _by_hand(recording: Recording, sent: dict[str, Any]) -> Any:
    """For what no record can show: all three CTs reversed, or all on another ratio."""
    sets = dict.fromkeys(found for bay in recognise(recording.channels).bays for found in bay.sets)
    groups = [found.rows for found in sets if len(found.rows) > 1]
    singles = dict.fromkeys([*recording.roles.values(), *(row for found in sets for row in found.rows)])
    options = {
        _joined(rows): ", ".join(recording.channels[row].name for row in rows)
        for rows in (*groups, *([row] for row in singles))
    }
    fields = row(
        select("channels", "Channels", options, next(iter(options), ""), width=260),
        number_field("factors", "Multiply by", "-1", width=110),
        submit("Keep for this device", look="button"),
    )
    hint = note(
        "−1 reverses a polarity; any other number corrects a ratio. No check can see either in all three phases."
    )
    return details("Correct a polarity or a ratio", form(correct, fields, hint, how="scale", **sent))


def _joined(numbers: Sequence[float]) -> str:
    return " ".join(map(str, numbers))


def _fields(fix: Correction) -> dict[str, Any]:
    return {
        "code": fix["code"],
        "how": fix["action"],
        "channels": _joined(fix["channels"]),
        "factors": _joined(fix["factors"]),
    }


def _seen(corrections: Sequence[Correction]) -> str:
    return digest(json.dumps(list(corrections), sort_keys=True).encode())[:12]


def _device(view: View, fields: Query) -> Device:
    """As it was shown: a reversal that is sent twice must not undo itself."""
    inbox = Inbox(view.workspace)
    device = inbox.devices.get(inbox.get(fields.text("record")).device)
    if _seen(device.corrections) != fields.text("seen"):
        raise GridwhyError(f"The corrections of {device.name} have just changed. Look at them, and choose again.")
    return device


@action(Role.REVIEWER)
def correct(view: View, fields: Query) -> Go:
    device, how = _device(view, fields), fields.text("how")
    rows = [int(typed_number(row, "The channel")) for row in fields.text("channels").split()]
    factors = [typed_number(factor, "The factor") for factor in fields.text("factors").split()]
    fix = correction(fields.text("code"), how, rows, factors * len(rows) if len(factors) == 1 else factors)
    check_corrections([fix], len(device.channels), device.name)
    Inbox(view.workspace).devices.correct(device.key, [*device.corrections, fix])
    said = f"{describe(fix, device.channels)}: kept for {device.name}."
    return read_again(view, device, fields.text("record"), said, tab=fields.text("tab"))


@action(Role.REVIEWER)
def undo(view: View, fields: Query) -> Go:
    device = _device(view, fields)
    number = fields.integer("number", 0, 0, len(device.corrections) - 1)
    kept = [one for place, one in enumerate(device.corrections) if place != number]
    Inbox(view.workspace).devices.correct(device.key, kept)
    return read_again(view, device, fields.text("record"), "The correction was taken back.", tab=fields.text("tab"))


def read_again(view: View, device: Device, record_id: str, say: str, tab: str | None = None) -> Go:
    """Decide on this record at once, and go to it. The device's other records follow in a job."""
    inbox = Inbox(view.workspace)
    items = list(inbox.held([record_id]).values())
    Intake(view.workspace).again(items)
    if inbox.count(Selection(device=device.key)) > len(items):
        afresh(view.workspace)
        say += " Its other records are being read again."
    unfolded = {"show.limits": 1 if tab == "happened" else None}  # the wiring stays in view, with its Undo
    return go("/lines", unfolded, record=record_id or None, tab=tab or None, say=say)
