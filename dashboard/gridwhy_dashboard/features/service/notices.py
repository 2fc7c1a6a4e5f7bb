"""Setting up notices, and what became of each."""

import re
from typing import Any

from dash import html

from gridwhy.errors import GridwhyError
from gridwhy.words import capital
from gridwhy.workspace.notices import outbox
from gridwhy.workspace.notices.addresses import SECURITIES, mail_address
from gridwhy.workspace.notices.destinations import NEVER, USUAL_LEAST, Destination, Destinations, choices
from gridwhy.workspace.notices.outbox import Outbox, Posted
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.service.times import ago
from gridwhy_dashboard.ui.controls import button, checkbox, form, password_field, segments, select, submit, text_field
from gridwhy_dashboard.ui.layout import Tone, badge, card, facts, notice, row
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.table import table
from gridwhy_dashboard.ui.view import Go, View, action, go, region

_WAYS = {"mail": "E-mail", "web": "Webhook or other service"}
_STATES: dict[str, tuple[str, Tone]] = {
    "waiting": ("Waiting", "info"),
    "sent": ("Sent", "good"),
    "held": ("Held for a summary", "plain"),
    "summed": ("In a summary", "plain"),
}
_LATEST = 10


def notices_section(view: View) -> list[Any]:
    destinations = Destinations(view.workspace.database).all()
    return [*(_destination_card(view, one) for one in destinations), _adding(view, len(destinations)), _latest(view)]


def _destination_card(view: View, destination: Destination) -> Any:
    choosing = row(*_choices(destination.least, destination.generators), submit("Save", look="button"))
    tools = [
        button("Send a test", send_test, look="small", destination=destination.id),
        button("Remove", remove, look="small", destination=destination.id),
    ]
    saving = form(choose, choosing, destination=destination.id)
    return card(_standing(view, destination.id), saving, title=destination.name, tools=tools)


@region
def _standing(view: View, number: int) -> Any:
    view.follow("clock")
    database = view.workspace.database
    standing = Outbox(database, Destinations(database).get(number)).standing()
    numbers = {"Sent": f"{standing.sent:,}", "Waiting": f"{standing.waiting:,}"}
    said = html.Span(f"Sending fails, and is tried again by itself. {standing.reason}")
    failing = notice(row(said, button("Try now", try_now, look="small", destination=number)), "warning")
    return [failing if standing.reason else None, facts(numbers | {"Last sent": ago(standing.last_sent) or "None yet"})]


@region
def _adding(view: View, count: int) -> Any:
    way = view.choice("way", _WAYS)
    if way == "mail":
        fields = [
            row(
                text_field("to", "To", placeholder="duty@example.org", required=True, width=420),
                text_field("sender", "From", placeholder="gridwhy@example.org", required=True, width=260),
            ),
            row(
                text_field("server", "Mail server", placeholder="mail.example.org:587", required=True, width=260),
                select("security", "Encryption", SECURITIES, "starttls", width=148),
                text_field("user", "User, if it needs one", width=200),
                password_field("password", "Password", width=200),
            ),
        ]
    else:
        hint = "A webhook's https://… address is sent JSON. Any address that the Apprise library knows works too."
        fields = [text_field("address", "Address", placeholder="https://example.org/hook", required=True, hint=hint)]
    last = row(*_choices(USUAL_LEAST, True), submit("Add the destination"))
    return card(
        segments("way", _WAYS, way, label="How notices are sent"),
        form(add, *fields, last, way=way, count=count),
        title="Send notices",
        lead="One notice goes out for each event from now on, with what happened and a link."
        + " None is sent until you add a destination." * (not count),
    )


def _choices(least: int, generators: bool) -> list[Any]:
    options = {value: capital(words) for value, words in choices().items()}
    return [
        select("least", "Line events to tell of", options, int(least), width=260),
        checkbox("generators", "Generator alarms and oscillations", generators),
    ]


@region
def _latest(view: View) -> Any:
    view.follow("clock")
    rows = [
        (_state(one), html.A(one.title, href=f"./{one.page}"), one.destination, ago(one.created))
        for one in outbox.latest(view.workspace.database, _LATEST)
    ]
    listed = table(("Status", "Notice", "To", "When"), rows, label="Latest notices")
    return card(listed, title="Latest notices") if rows else None


def _state(posted: Posted) -> html.Span:
    failing = posted.state == "waiting" and posted.failures
    return badge(f"Failed {posted.failures}×", "warning") if failing else badge(*_STATES[posted.state])


def _chosen(fields: Query) -> tuple[int, bool]:
    return fields.integer("least", USUAL_LEAST, 0, NEVER), fields.flag("generators")


def _outbox(view: View, fields: Query) -> Outbox:
    database = view.workspace.database
    return Outbox(database, Destinations(database).get(fields.integer("destination", 0)))


@action(Role.ADMINISTRATOR)
def add(view: View, fields: Query) -> Go:
    """Each person is a destination of their own, so that one full mailbox makes no other get a notice twice."""
    addresses = [fields.text("address")]
    if fields.choice("way", _WAYS) == "mail":
        server = fields.text("server"), fields.choice("security", SECURITIES), fields.text("sender")
        login = fields.text("user"), fields.get("password") or ""
        addresses = [mail_address(*server, to, *login) for to in re.findall(r"[^\s,;]+", fields.text("to"))]
    if not addresses:
        raise GridwhyError("Say whom the notices go to.")
    with view.workspace.database.transaction():
        for address in addresses:
            Destinations(view.workspace.database).add(address, *_chosen(fields))
    return go(say="Added. Send a test to check that it arrives.")


@action(Role.ADMINISTRATOR)
def choose(view: View, fields: Query) -> Go:
    changed = Destinations(view.workspace.database).choose(fields.integer("destination", 0), *_chosen(fields))
    return go(say=f"Saved. {changed.told_of}")


@action(Role.ADMINISTRATOR)
def remove(view: View, fields: Query) -> Go:
    return go(say=f"Removed: {Destinations(view.workspace.database).remove(fields.integer('destination', 0)).name}.")


@action(Role.ADMINISTRATOR)
def send_test(view: View, fields: Query) -> Go:
    _outbox(view, fields).send_test()
    return go(say="The test was sent.")


@action(Role.ADMINISTRATOR)
def try_now(view: View, fields: Query) -> None:
    _outbox(view, fields).retry()
