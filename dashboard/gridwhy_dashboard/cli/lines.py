"""`gridwhy lines`: look at line records, bring them into the inbox, and diagnose them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.cli import common, lines_train
from gridwhy_dashboard.cli.common import JsonOption, WorkspaceOption, marked, say
from gridwhy_dashboard.cli.lines_analyse import analyse
from gridwhy_dashboard.cli.lines_map import map_channels
from gridwhy_dashboard.cli.lines_options import (
    LinesOption,
    Records,
    Scheduler,
    Workers,
    in_words,
    reads_records,
    take_lines,
    with_remedy,
)
from gridwhy_dashboard.cli.lines_simulate import simulate

if TYPE_CHECKING:
    from gridwhy.records.finding import Layout
    from gridwhy.records.recording import Recording

app = typer.Typer(help="Line faults: analyse, train on and diagnose relay records.", no_args_is_help=True)

Model = Annotated[Path | None, typer.Option(help="A model file. Default: the one in use in the workspace.")]
_REPEATS_NAMED = 20


app.command()(analyse)


@app.command()
@reads_records
def info(
    given: "Layout",
    records: Records,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show what records hold, and how their channels were understood."""
    from gridwhy.records.finding import find_records
    from gridwhy.workspace.inbox.devices import Devices
    from gridwhy.workspace.inbox.layouts import Layouts

    opened = common.open_workspace(workspace, reading=True)
    settled, layouts = Devices(opened.database).settled(), Layouts.of(opened.remembered)
    results: list[dict[str, Any]] = []
    for found in find_records(records)[0]:
        try:
            recording = settled(layouts.read(found, given))
        except GridwhyError as error:
            results.append(common.failure(found.path, str(error), error.code))
            continue
        results.append({"file": found.path} | _described(recording))
        for remark in filter(None, (*recording.doubts, *recording.notes, recording.question)):
            say(f"{recording.name}: {remark}")
    if len(results) == 1 and results[0].get("analog") and not as_json:
        common.print_table(("No.", "Channel", "Unit", "Role", "First", "Peak"), _channel_rows(results[0]["analog"]))
        typer.echo()
    common.finish_batch(
        results,
        as_json,
        ("File", "Station", "Samples", "Seconds", "Rate (Hz)", "Analog", "Status", "Recognised"),
        lambda r: (
            *(r["file"], marked(r["station"], r["simulated"]), r["samples"]),
            *(f"{r['duration_s']:.6g}", f"{r['rate_hz']:.6g}", len(r["analog"]), r["status_channels"]),
            " ".join(channel["role"] for channel in r["analog"] if channel["role"]),
        ),
    )


@app.command("import")
@reads_records
def import_records(
    given: "Layout",
    records: Records,
    model: Model = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    lines: LinesOption = None,
    replace_labels: Annotated[
        bool, typer.Option("--replace-labels", help="Let a labels file replace labels set by hand; never a review.")
    ] = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Bring records, and any labels file among them, into the dashboard's inbox."""
    from dataclasses import asdict

    from gridwhy.workspace.inbox.intake import Intake
    from gridwhy.workspace.inbox.records import Inbox

    opened = common.open_workspace(workspace)
    version = opened.models.import_file("lines", model) if model else None
    take_lines(opened, lines)
    with common.progress_bar() as progress:
        intake = Intake(opened, version, given, progress, workers or -1, scheduler, overrule_labels=replace_labels)
        intake.files(records)
    summary = intake.summary
    problems = summary.problems + summary.label_problems
    for problem in problems + summary.kept_labels:
        say(common.with_remedy(problem.reason, problem.code))
    for repeat in summary.repeats[:_REPEATS_NAMED]:
        known = f"already in the inbox{', hidden,' * repeat.hidden} as {repeat.first_file}"
        say(f"{repeat.file}: {known}. {repeat.change}".rstrip())
    if summary.repeated > _REPEATS_NAMED:
        say(f"So are {summary.repeated - _REPEATS_NAMED:,} more, which --json lists.")
    for _, name, question, _ in Inbox(opened).device_list():
        if question:
            say(f"{name}: {question} Confirm its channels once, with `gridwhy lines map RECORD`.")
    if as_json:
        common.print_json(asdict(summary))
    else:
        typer.echo(f"{summary.sentence}. {summary.detail}".strip())
    raise typer.Exit(1 if problems else 0)


@app.command()
@reads_records
def diagnose(
    given: "Layout",
    records: Records,
    model: Model = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Name each record's fault, say whether it needs review, and record the decision."""
    from gridwhy.words import percent
    from gridwhy.workspace.answers import record_answer
    from gridwhy.workspace.inbox.intake import Intake

    opened = common.open_workspace(workspace)
    version = common.chosen_model(opened, "lines", model)
    with common.progress_bar() as progress:
        results = Intake(opened, version, given, progress, workers or -1, scheduler, only="lines").files(records)
    common.add_reviews(opened, told := [with_remedy(record_answer(result, "lines")) for result in results])
    common.finish_batch(
        told,
        as_json,
        ("File", "Verdict", "Probability", "Conflict", "Status", "Decision", "What happened, and what to do"),
        lambda r: (
            marked(r["file"], r["simulated"]),
            opened.decisions.get(r["decision_id"]).outcome.headline,
            percent(r["probability"]),
            f"{r['conflict']:.2f}",
            common.status_words(r),
            r["decision_id"],
            in_words(r),
        ),
    )


app.command()(lines_train.train)
app.command()(lines_train.evaluate)
app.command()(simulate)
app.command("map")(map_channels)


def _described(recording: "Recording") -> dict[str, Any]:
    import numpy as np

    roles = {row: role for role, row in recording.roles.items()}
    return {
        "station": recording.station,
        "device": recording.device,
        "started": recording.started or None,
        "samples": recording.samples,
        "duration_s": recording.duration,
        "rate_hz": recording.rate,
        "frequency_hz": recording.frequency or None,
        "trigger_s": recording.trigger,
        "simulated": recording.simulated,
        "status_channels": len(recording.status_names),
        "analog": [
            {
                "name": channel.name,
                "unit": channel.unit,
                "first": float(wave[0]),
                "peak": float(np.fmax.reduce(np.abs(wave))),
                "side": channel.side,
                "ratio": channel.ratio,
                "role": roles.get(row),
            }
            for row, (channel, wave) in enumerate(zip(recording.channels, recording.analog, strict=True))
        ],
        "warnings": [*recording.doubts, *recording.notes],
        "question": recording.question or None,
    }


def _channel_rows(analog: list[dict[str, Any]]) -> list[tuple[object, ...]]:
    return [
        (number, c["name"], c["unit"], c["role"] or "", f"{c['first']:.6g}", f"{c['peak']:.6g}")
        for number, c in enumerate(analog, 1)
    ]
