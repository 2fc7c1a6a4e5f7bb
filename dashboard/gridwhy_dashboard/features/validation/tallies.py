"""How often gridwhy is wrong, in headline numbers; and the record analysis's own track record."""

from typing import Any

from dash import html

from gridwhy.studies.track_record import Tally, of_analysis
from gridwhy.words import percent
from gridwhy_dashboard.ui.layout import card, headline, headlines, note, row, simulated_badge
from gridwhy_dashboard.ui.view import View


def tally_numbers(tally: Tally, *, all_known: bool = True) -> html.Dl:
    """Unless every case has a known answer, those that are not found wrong can't be called right."""
    right, doubted = tally.cases - tally.wrong, tally.cases - tally.confident
    slipped = f"of {tally.confident:,} confident verdicts"
    return headlines(
        headline(percent(right / tally.cases), "Right", f"{right:,} of {tally.cases:,}")
        if all_known
        else headline(f"{tally.wrong:,}", "Found wrong", f"of {tally.cases:,}"),
        headline(percent(doubted / tally.cases), "Sent for review", f"{doubted:,} of {tally.cases:,}"),
        headline(f"{tally.slips:,}", "Confident, yet wrong", slipped, tone="warning" if tally.slips else "plain"),
    )


def tab(_: View) -> list[Any]:
    record = of_analysis()
    lead = "The record analysis says what happened in a relay record. This is how it did where the answer is known."
    return [
        html.P(lead, className="sentence"),
        *(
            card(row(html.H2(one.name), simulated_badge(one.simulated)), tally_numbers(one, all_known=False))
            for one in record.tests
        ),
        note(record.source),
    ]
