"""The record viewer: lanes on one time axis, and two cursors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from dash import html

from gridwhy.analysis import Analysis
from gridwhy.arrays import pieces
from gridwhy.errors import GridwhyError
from gridwhy.files.export import table_pieces
from gridwhy.files.waveforms import Side
from gridwhy.records.channels import recognise
from gridwhy.records.filtering import true_scale
from gridwhy.records.phasors import Cycle, check_sampling
from gridwhy.records.quality import shortest_step
from gridwhy.records.recording import Recording
from gridwhy.records.viewing import Display, by_number, by_role, changing_status
from gridwhy.workspace.inbox.records import Inbox, Item
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.records.cursors import measurements, reading
from gridwhy_dashboard.features.records.figures import lanes_chart, surroundings
from gridwhy_dashboard.features.records.wiring import wiring_card
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import download_link, link, number_field, segments, select
from gridwhy_dashboard.ui.layout import card, facts, note, notice, row, simulated_badge
from gridwhy_dashboard.ui.query import typed_number
from gridwhy_dashboard.ui.view import File, View, download, region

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
    if item.analysis:
        return view.workspace.decisions.case(item.analysis).input
    return view.workspace.decisions.opened.kept(item.reading, item.name, lambda: Inbox(view.workspace).recording(item))


def _analysis(view: View, item: Item) -> Analysis | None:
    return view.workspace.decisions.case(item.analysis).decision if item.analysis else None


def model_window(view: View, item: Item, display: Display) -> tuple[float, float] | None:
    if not item.decision:
        return None
    window = view.workspace.decisions.case(item.decision).decision.window
    return float(display.milliseconds(window.start)), float(display.milliseconds(window.end))


@region
def viewer(view: View, record_id: str) -> Any:
    choice = _choice(view, record_id)
    display, recording = choice.display, choice.display.recording
    rms, shown, moving = _in_rms(view, recording), _zoom(view, display), view.choice("v.cursor", ("a", "b"))
    cursors, mistakes = _cursors(view, choice)
    at = {name: display.time_of(sample) for name, sample in cursors.items()}
    lanes = lanes_chart(
        display.as_rms() if rms else display,
        title="RMS over the last cycle" if rms else "Instantaneous values",
        status_rows=_status(view, recording)[2],
        shown=shown,
        window=model_window(view, choice.item, display),
        cursors={name.upper(): time for name, time in at.items()},
        lane_pixels=72 if len(display.traces) > 3 else 130,
        click=f"v.{moving}",
        zoom="v.zoom",
    )
    apart = at["b"] - at["a"]
    cycles = f" = {apart * recording.frequency / 1000:.2f} cycles" if recording.frequency else ""
    placing = row(
        segments("v.cursor", {"a": "Cursor A", "b": "Cursor B"}, moving, label="The cursor to move and measure at"),
        *(_cursor_field(name, time) for name, time in at.items()),
        facts({"B − A": f"{apart:,.3f} ms{cycles}"}),
        *_zoom_links(view, choice, at[moving]),
    )
    try:
        cycle: Cycle | GridwhyError = display.cycle(cursors[moving])
    except GridwhyError as error:
        cycle = error
    sentence = html.P(_sentence(display, cycle, moving, at[moving]), className="sentence")
    top = card(sentence, *_switches(view, choice), placing, chart(lanes), *(notice(m, "error") for m in mistakes))
    measured = measurements(view, display, cycle, cursors, moving) if display.traces else []
    asking = row(
        html.Span("The record states no system frequency."), link("Give it", map=choice.item.device, look="small")
    )
    return [
        notice(asking, "warning") if recording.channels and not recording.frequency else None,
        top,
        *measured,
        wiring_card(view, recording, display.findings, "viewer") if recording.roles else None,
    ]


def _sentence(display: Display, cycle: Cycle | GridwhyError, cursor: str, at: float) -> str:
    opening = f"In the cycle that ends at cursor {cursor.upper()} ({at:,.1f} ms)"
    if isinstance(cycle, GridwhyError):
        return f"{opening} nothing can be measured. {cycle}"
    measured = list(zip(display.traces, cycle.rms, strict=True))
    told = [pair for pair in measured if pair[0].role in ("I0", "U0")] or measured[:2]
    sizes = [f"{trace.channel.name} is {reading(rms)} {trace.channel.unit}".rstrip() for trace, rms in told]
    sides = " and ".join(dict.fromkeys(trace.unit.rpartition(", ")[2] for trace, _ in told))
    return f"{opening}, {' and '.join(sizes)} (RMS, {sides})."


def _switches(view: View, choice: _Choice) -> list[Any]:
    """What to show. A switch that the record can't serve is greyed, with the reason."""
    display, recording = choice.display, choice.display.recording
    no_rms, values = _why_no_rms(recording), "rms" if _in_rms(view, recording) else "instant"
    convertible = any(trace.channel.ratio and trace.channel.side != "unstated" for trace in display.traces)
    status_sets, status_set, _ = _status(view, recording)
    analog = select(
        "v.set", "Analog channels", choice.sets, choice.chosen_set, bare=True, width=200, also={"v.of": None}
    )
    switches = row(
        _switch("v.values", {"instant": "Instantaneous", "rms": "RMS"}, values, not no_rms),
        _switch("v.side", {"primary": "Primary", "secondary": "Secondary"}, choice.side, convertible),
        analog if len(choice.sets) > 1 else None,
        select("v.status", "Status channels", status_sets, status_set, bare=True, width=240) if status_sets else None,
        download_link("Export CSV", samples_csv, record=choice.item.id),
        simulated_badge(recording.simulated),
    )
    greyed = [f"RMS is not offered: {no_rms}"] if no_rms else []
    greyed += [] if convertible else ["The file gives no transformer ratios, so values can't be converted."]
    if true_scale(recording) != 1:
        greyed.append("The relay stores values whose peak is the RMS; they are shown times √2, at their true size.")
    return [switches, note(" ".join(greyed)) if greyed else None]


def _in_rms(view: View, recording: Recording) -> bool:
    return view.choice("v.values", ("instant", "rms")) == "rms" and not _why_no_rms(recording)


@download("lines-viewer-samples_csv", Role.VIEWER)
def samples_csv(view: View) -> File:
    """Every sample of the channels and the stretch in view."""
    choice = _choice(view, view.text("record"))
    display, recording = choice.display, choice.display.recording
    rms = _in_rms(view, recording)
    span = display.between(*shown) if (shown := _zoom(view, display)) else display.whole
    traces, status = (display.as_rms() if rms else display).traces, _status(view, recording)[2]
    names = ["time (ms)", *(f"{t.channel.name}{' RMS' * rms} ({t.unit})" for t in traces)]
    names += [recording.status_names[row] for row in status]
    header = [f"{name} {place}" if name in names[:place] else name for place, name in enumerate(names)]

    def rows() -> Iterator[Sequence[Any]]:
        for part in pieces(span):
            columns = [display.times(part), *(trace.read(part) for trace in traces), *recording.status[status, part]]
            yield from zip(*(column.tolist() for column in columns), strict=True)

    return File(
        f"{PurePosixPath(recording.name).stem}{'-simulated' * recording.simulated}.csv", table_pieces(header, rows())
    )


def _choice(view: View, record_id: str) -> _Choice:
    item = Inbox(view.workspace).get(record_id)
    recording, side = recording_of(view, item), _SIDES[view.choice("v.side", _SIDES)]
    bays = {f"bay{n}": bay for n, bay in enumerate(recognise(recording.channels).bays) if bay.roles != recording.roles}
    pages = _pages(len(recording.channels), _ANALOG_AT_ONCE)
    own = next((bay.name for bay in recognise(recording.channels).bays if bay.roles == recording.roles), "")
    sets = {"roles": f"Bay: {own}" if own and bays else "Mapped channels"} if recording.roles else {}
    sets |= {key: f"Bay: {bay.name or bay.sets[0].listing(recording.channels)}" for key, bay in bays.items()}
    if len(recording.channels) > len(recording.roles):
        sets |= {key: f"Channels {rows.start + 1}–{rows.stop}" for key, rows in pages.items()}
    subject = analysis.subject.roles if (analysis := _analysis(view, item)) else {}
    faulted = [key for key, bay in bays.items() if bay.sets[0].rows[0] in subject.values()]
    chosen = view.choice("v.set", sets or ("",), next(iter(faulted), None))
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
    names = {f"changing{key}": f"Changing status {key}–{page.stop} of {len(changing)}" for key, page in pages.items()}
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
    first, last = display.ends
    inside = len(ends) == 2 and max(ends[0], first) < min(ends[1], last)
    return (max(ends[0], first), min(ends[1], last)) if inside else None


def _zoom_links(view: View, choice: _Choice, cursor: float) -> list[Any]:
    """The keyboard's way to what dragging on the chart does."""
    display, zoom = choice.display, _zoom(view, choice.display)
    start, end = zoom or display.ends
    reach, window = (end - start) / 6, model_window(view, choice.item, display)
    spans = {"Zoom in on the cursor": (cursor - reach, cursor + reach)}
    if (analysis := _analysis(view, choice.item)) and analysis.moments:
        first, cycle = analysis.moments[0].time, 1 / analysis.bays.frequency
        last = analysis.fault.cleared if analysis.fault and analysis.fault.cleared else first + 8 * cycle
        spans["The event"] = (
            float(display.milliseconds(first - 3 * cycle)),
            float(display.milliseconds(last + 4 * cycle)),
        )
    if window and (near := surroundings(display, window)):
        spans["What the model read"] = near
    links = [link(text, None, {"v.zoom": f"{a:.10g},{b:.10g}"}, look="button") for text, (a, b) in spans.items()]
    return [*links, link("Whole record", None, {"v.zoom": None}, look="button") if zoom else None]


def _cursors(view: View, choice: _Choice) -> tuple[dict[str, int], list[str]]:
    """Each cursor's sample, and what is wrong with any that was mistyped. At first they stand early in the fault."""
    display = choice.display
    cycle = 1000 / (display.recording.frequency or 50)
    onset = 0.0
    analysis = _analysis(view, choice.item)
    if analysis and analysis.moments:
        onset = float(display.milliseconds(analysis.moments[0].time + 2 * analysis.bays.lag))
    elif choice.item.decision:
        window = view.workspace.decisions.case(choice.item.decision).decision.window
        onset = float(display.milliseconds(window.start + window.onset / window.rate))
    times, mistakes = {"a": onset + 1.25 * cycle, "b": onset + 2.25 * cycle}, []
    for name in times:
        try:
            if typed := view.text(f"v.{name}"):
                times[name] = typed_number(typed, f"Cursor {name.upper()}")
        except GridwhyError as error:
            mistakes.append(f"{error} It was put back at its first place.")
    return {name: display.sample_at(time) for name, time in times.items()}, mistakes


def _cursor_field(name: str, time: float) -> Any:
    return number_field(f"v.{name}", f"Cursor {name.upper()}", f"{time:.3f}", unit="ms", width=130, lazy=True)


def _switch(name: str, options: dict[str, str], chosen: str, offered: bool) -> Any:
    label = " or ".join(options.values())
    if offered:
        return segments(name, options, chosen, label=label)
    return select(name, label, {"": label}, bare=True, disabled=True, width=190)


def _why_no_rms(recording: Recording) -> str:
    try:
        check_sampling(recording.frequency, 1 / shortest_step(recording.times))
    except GridwhyError as error:
        return str(error)[0].lower() + str(error)[1:]
    return ""
