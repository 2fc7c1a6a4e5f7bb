"""/lines: import records, work through the inbox, and look into one record."""

from typing import Any

import dash

from gridwhy.workspace.inbox.records import Inbox
from gridwhy_dashboard.features.inbox.intake import import_buttons, import_report
from gridwhy_dashboard.features.inbox.listing import inbox_card, inbox_sentence, open_questions, training_card
from gridwhy_dashboard.features.inbox.record import first_record, record_page
from gridwhy_dashboard.features.inbox.removing import hidden_notice
from gridwhy_dashboard.features.records.channels import channel_form
from gridwhy_dashboard.ui.jobs import demo_panel
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import View, region


@region
def layout(view: View) -> Any:
    records = Inbox(view.workspace)
    if device := view.text("map"):
        return channel_form(view, device)
    if record := view.text("record"):
        return record_page(view, record)
    if decision := view.text("decision"):
        return record_page(view, records.holding(decision))
    if not records.count() and not view.text("job") and (waiting := demo_panel(view, "lines")):
        return [
            heading("Line faults", "Relay records, and a verdict on each that you can check.", *import_buttons()),
            *waiting,
        ]
    if job := view.text("job"):
        view.job(job)  # everything below changes when it ends
    return [
        heading("Line faults", inbox_sentence(records), *import_buttons()),
        hidden_notice(view, view.text("hidden")),
        import_report(view, job) if job else None,
        *open_questions(view),
        inbox_card(view),
        training_card(records),
        first_record(view),
    ]


dash.register_page(__name__, path="/lines", name="Lines", order=30)
