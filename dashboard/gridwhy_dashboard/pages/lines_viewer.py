"""The record viewer: lanes on one time axis, two cursors, and what is measured at them."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.files.export import table_bytes
from gridwhy.files.waveforms import Side
from gridwhy.lines.channels import CURRENTS, VOLTAGES, recognise
from gridwhy.lines.phasors import Cycle, check_sampling
from gridwhy.lines.recording import Recording
from gridwhy.lines.viewing import Display, by_number, by_role, changing_status
from gridwhy.workspace.inbox import Inbox, Item
from gridwhy_dashboard.components.chart import chart, charts
from gridwhy_dashboard.components.controls import download_link, link, number_field, segments, select
from gridwhy_dashboard.components.layout import card, columns, empty, facts, note, row, simulated_badge
from gridwhy_dashboard.components.table import table
from gridwhy_dashboard.components.view import File, View, download, region
from gridwhy_dashboard.figures.record import harmonics_chart, lanes_chart, phasor_chart
from gridwhy_dashboard.query import typed_number

_ANALOG_AT_ONCE, _STATUS_AT_ONCE = 8, 16
_SIDES: dict[str, Side] = {"primary": "primary", "secondary": "secondary"}


@dataclass(frozen=True)
class _Choice:
    """What the address asks to see."""

    item: Item
    display: Display  # instantaneous values
    sets: dict[str, str]  # the sets of analog channels on offer, and their names
    chosen_set: str
    side: Side


def recording_of(view: View, item: Item) -> Recording:
    if item.decision:
        return view.workspace.decisions.case(item.decision).input
    return Inbox(view.workspace).recording(item)


def model_window(view: View, item: Item, display: Display) -> tuple[float, float] | None:
    if not item.decision:
        return None
    window = view.workspace.decisions.case(item.decision).decision.window
    return float(display.milliseconds(window.start)), float(display.milliseconds(window.end))


@region
def viewer(view: View, record_id: str) -> Any:
    choice = _choice(view, record_id)
    display, recording = choice.display, choice.display.recording
    no_rms = _why_no_rms(recording)
    rms = view.choice("v.values", ("instant", "rms")) == "rms" and not no_rms
    convertible = any(trace.channel.ratio and trace.channel.side != "unstated" for trace in display.traces)
    status_sets, status_set, status_rows = _status(view, recording)
    shown, moving, cursors = _zoom(view, display), view.choice("v.cursor", ("a", "b")), _cursors(view, choice)
    at = {name: float(display.times[sample]) for name, sample in cursors.items()}
    lanes = lanes_chart(
        display.as_rms() if rms else display,
        title="RMS over the last cycle" if rms else "Instantaneous values",
        status_rows=status_rows,
        shown=shown,
        window=model_window(view, choice.item, display),
        cursors={name.upper(): time for name, time in at.items()},
        lane_pixels=72 if len(display.traces) > 2 else 130,
        click=f"v.{moving}",
        zoom="v.zoom",
    )
    greyed = [f"RMS is not offered: {no_rms}" * bool(no_rms)]
    greyed.append("The file gives no transformer ratios, so values are as recorded." * (not convertible))
    apart = at["b"] - at["a"]
    cycles = f" = {apart * recording.frequency / 1000:.2f} cycles" if recording.frequency else ""
    controls = card(
        row(
            _switch("v.values", {"instant": "Instantaneous", "rms": "RMS"}, "rms" if rms else "instant", not no_rms),
            _switch("v.side", {"primary": "Primary", "secondary": "Secondary"}, choice.side, convertible),
            select(
                "v.set", "Analog channels", choice.sets, choice.chosen_set, bare=True, width=200, also={"v.of": None}
            )
            if len(choice.sets) > 1
            else None,
            select("v.status", "Status channels", status_sets, status_set, bare=True, width=200)
            if status_sets
            else None,
            link("Whole record", None, {"v.zoom": None}, look="small") if shown else None,
            download_link("Export CSV", samples_csv, look="small", record=record_id),
            simulated_badge(recording.simulated),
        ),
        row(
            segments("v.cursor", {"a": "Cursor A", "b": "Cursor B"}, moving, label="The cursor to move and measure at"),
            *(_cursor_field(name, time) for name, time in at.items()),
            facts({"B − A": f"{apart:,.3f} ms{cycles}"}),
        ),
        note(" ".join(filter(None, greyed))) if any(greyed) else None,
    )
    return [controls, chart(lanes), *(_measurements(view, display, cursors, moving) if display.traces else [])]


@download
def samples_csv(view: View) -> File:
    """Every sample of the channels and the stretch in view."""
    choice = _choice(view, view.text("record"))
    display, recording = choice.display, choice.display.recording
    rms = view.text("v.values") == "rms" and not _why_no_rms(recording)
    span = display.between(*shown) if (shown := _zoom(view, display)) else slice(None)
    named = [("time (ms)", display.times)]
    named += [
        (f"{t.channel.name}{' RMS' * rms} ({t.unit})", t.values) for t in (display.as_rms() if rms else display).traces
    ]
    named += [(recording.status_names[row], recording.status[row]) for row in _status(view, recording)[2]]
    table_columns: dict[str, Any] = {}
    for place, (name, values) in enumerate(named):
        table_columns[f"{name} {place}" if name in table_columns else name] = values[span].tolist()
    return File(
        f"{PurePosixPath(recording.name).stem}{'-simulated' * recording.simulated}.csv",
        table_bytes(table_columns, "csv"),
    )


def _choice(view: View, record_id: str) -> _Choice:
    item = Inbox(view.workspace).get(record_id)
    recording, side = recording_of(view, item), _SIDES[view.choice("v.side", _SIDES)]
    bays = {f"bay{n}": bay for n, bay in enumerate(recognise(recording.channels).bays) if bay.roles != recording.roles}
    pages = _pages(len(recording.channels), _ANALOG_AT_ONCE)
    sets = {"roles": "Mapped channels"} if recording.roles else {}
    sets |= {key: f"Bay: {bay.name}" for key, bay in bays.items()}
    if len(recording.channels) > len(recording.roles):
        sets |= {key: f"Channels {rows.start + 1}–{rows.stop}" for key, rows in pages.items()}
    chosen = view.choice("v.set", sets or ("",))
    if chosen == "roles" or chosen in bays:
        display = by_role(recording, side, bays[chosen].roles if chosen in bays else None)
    else:
        display = by_number(recording, side, pages.get(chosen, range(0)))
    return _Choice(item, display, sets, chosen, side)


def _pages(count: int, size: int) -> dict[str, range]:
    return {str(start + 1): range(start, min(start + size, count)) for start in range(0, count, size)}


def _status(view: View, recording: Recording) -> tuple[dict[str, str], str, list[int]]:
    """The sets of status channels on offer, the chosen one, and its channels."""
    changing = changing_status(recording)
    pages = _pages(len(changing), _STATUS_AT_ONCE)
    rows = {f"changing{key}": changing[page.start : page.stop] for key, page in pages.items()}
    names = {
        f"changing{key}": f"Status that changes, {key}–{page.stop} of {len(changing)}" for key, page in pages.items()
    }
    if not recording.status_names:
        return {}, "", []
    if recording.channels:
        rows["none"], names["none"] = [], "No status channels" if changing else "No status channel changes"
    for key, page in _pages(len(recording.status_names), _STATUS_AT_ONCE).items():
        rows[key], names[key] = list(page), f"Status channels {key}–{page.stop}"
    chosen = view.choice("v.status", names)
    return names, chosen, rows[chosen]


def _zoom(view: View, display: Display) -> tuple[float, float] | None:
    ends = sorted(typed_number(end, "The zoom") for end in view.text("v.zoom").split(",") if end)
    times = display.times
    inside = len(ends) == 2 and max(ends[0], times[0]) < min(ends[1], times[-1])
    return (max(ends[0], float(times[0])), min(ends[1], float(times[-1]))) if inside else None


def _cursors(view: View, choice: _Choice) -> dict[str, int]:
    """Each cursor's sample. At first A is a cycle and a half into what the model read, and B two cycles on."""
    display = choice.display
    cycle = 1000 / (display.recording.frequency or 50)
    start = (model_window(view, choice.item, display) or (0.0,))[0] + 1.5 * cycle
    usual = {"a": start, "b": start + 2 * cycle}
    typed = {name: view.text(f"v.{name}") for name in usual}
    return {
        name: display.sample_at(typed_number(text, f"Cursor {name.upper()}") if text else usual[name])
        for name, text in typed.items()
    }


def _cursor_field(name: str, time: float) -> Any:
    return number_field(f"v.{name}", f"Cursor {name.upper()}", f"{time:.3f}", unit="ms", width=130, lazy=True)


def _switch(name: str, options: dict[str, str], chosen: str, offered: bool) -> Any:
    label = " or ".join(options.values())
    if offered:
        return segments(name, options, chosen, label=label)
    return select(name, label, {"": label}, bare=True, disabled=True, width=190)


def _why_no_rms(recording: Recording) -> str:
    try:
        check_sampling(recording.frequency, recording.rate)
    except GridwhyError as error:
        return str(error)[0].lower() + str(error)[1:]
    return ""


def _measurements(view: View, display: Display, cursors: dict[str, int], moving: str) -> list[Any]:
    cursor = moving.upper()
    headings = ["Channel", "Unit", "At A", "At B"]
    rows = [[t.channel.name, t.unit, *(_number(t.values[at]) for at in cursors.values())] for t in display.traces]
    try:
        cycle = display.cycle(cursors[moving])
    except GridwhyError as error:
        values = card(table(headings, rows, label="Values at the cursors", numeric=[2, 3]), title="At the cursors")
        return [values, empty("No phasors, sequence components or harmonics here", note(str(error)))]
    for cells, rms, phasor, distortion in zip(rows, cycle.rms, cycle.phasors, cycle.distortion, strict=True):
        cells += [_number(rms), *_polar(phasor), f"{distortion:.1%}" if np.isfinite(distortion) else "–"]
    names = {str(place): trace.channel.name for place, trace in enumerate(display.traces)}
    usual = next((place for place, trace in enumerate(display.traces) if trace.role == "I0"), 0)
    of = int(view.choice("v.of", names, str(usual)))
    return [
        card(
            table(
                [*headings, "RMS", "Fundamental", "Angle", "THD"],
                rows,
                label="Values at the cursors",
                numeric=range(2, 8),
            ),
            title="At the cursors",
            lead=f"RMS, phasors and harmonics are of the cycle that ends at cursor {cursor}.",
            tools=select("v.of", "Harmonics of", names, of),
        ),
        charts(
            phasor_chart(display, cycle), harmonics_chart(display.traces[of], cycle.harmonics[of], cycle.distortion[of])
        ),
        columns(_sequences(display, cycle, "Current", CURRENTS), _sequences(display, cycle, "Voltage", VOLTAGES)),
    ]


def _sequences(display: Display, cycle: Cycle, quantity: str, phases: tuple[str, ...]) -> Any:
    title = f"{quantity} sequence components"
    try:
        components, unit = display.sequences(cycle, phases)
    except GridwhyError as error:
        return empty(f"No {title.lower()}", note(str(error)))
    rows = [(name, *_polar(part)) for name, part in zip(("Zero", "Positive", "Negative"), components, strict=True)]
    return card(table(("Sequence", f"RMS ({unit})", "Angle"), rows, label=title, numeric=[1, 2]), title=title)


def _polar(phasor: complex) -> tuple[str, str]:
    return _number(abs(phasor)), f"{round(np.degrees(np.angle(phasor)), 1) + 0:.1f}°" if abs(phasor) > 1e-9 else "–"


def _number(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e4 else f"{round(value, 9) + 0:,.4g}"
