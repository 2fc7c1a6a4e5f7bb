"""How the record analysis did on real records, misses included."""

from typing import Any

from dash import html

from gridwhy.analysis.track_record import Scoring, scoring
from gridwhy.words import counted
from gridwhy_dashboard.ui.layout import card, details, headline, headlines, note
from gridwhy_dashboard.ui.table import table


def track_record_card() -> html.Section:
    real = scoring(simulated=False, unseen=True)
    typed, doubted = real.measures["Type"], real.records - real.confident
    caught = real.wrong - real.confident_wrong
    numbers = headlines(
        headline(_of(*typed), "Right about what happened", "whether there was a fault, and on which phases"),
        headline(_of(real.confident, real.records), "Confident", f"it sent the other {doubted} to an engineer"),
        headline(_of(real.confident_wrong, real.confident), "Confident and wrong", "in type, feeder or direction"),
    )
    flagged = "each" if caught == real.wrong else caught
    misses = f"It gave {counted(real.wrong, 'wrong answer')}, and had sent {flagged} of them to an engineer."
    caution = "That is too few records to promise as much of yours: try it on some whose answers you know."
    return card(
        numbers,
        html.P(f"{misses} {caution}"),
        details("All the measured figures", *_figures()),
        title="How it did on real records",
        lead=f"{real.records} real records, neither the demo's nor yours, kept unseen until the method was complete.",
    )


def _figures() -> list[Any]:
    unseen, whole = (scoring(simulated=False, unseen=unseen) for unseen in (True, False))
    columns = [_counts(unseen), _counts(whole)]
    rows = [[name, *(column.get(name, "") for column in columns)] for name in columns[1]]
    headings = ["Real records", f"The {unseen.records} set aside", f"All {whole.records}"]
    said = (
        f"The first column was measured on an early build of gridwhy {unseen.version}. The method has been worked on "
        f"since with all the records in view, so the second, of gridwhy {whole.version}, leans high. Some answers are "
        "the devices' or their owners'; the rest are computed from the waveforms (model-labelled)."
    )
    return [table(headings, rows, label="Results on real records", numeric=(1, 2)), note(said)]


def _counts(one: Scoring) -> dict[str, str]:
    sure = {"Confident": [one.confident, one.records], "Confident and wrong": [one.confident_wrong, one.confident]}
    return {name: _of(*pair) for name, pair in ({"Type": one.measures["Type"]} | sure | one.measures).items()}


def _of(count: int, whole: int) -> str:
    return f"{count} of {whole}"
