"""`gridwhy grid`: simulate generator runs, calibrate on healthy ones, locate faults, and find oscillations."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.cli.common import (
    JsonOption,
    SeedOption,
    WorkspaceOption,
    add_reviews,
    check_out,
    chosen_model,
    doubts,
    failure,
    finish_batch,
    marked,
    open_workspace,
    print_json,
    print_table,
    progress_bar,
    say,
    status_words,
)

if TYPE_CHECKING:
    from gridwhy.grid.detect import Detection
    from gridwhy.grid.oscillations.survey import Survey
    from gridwhy.grid.pmu.columns import Mapped
    from gridwhy.grid.runs import Run
    from gridwhy.workspace.folder import Workspace

app = typer.Typer(help="Generator faults: lost power, and oscillations with their source.", no_args_is_help=True)
ColumnsOption = Annotated[
    Path | None,
    typer.Option(metavar="MAP.csv", help="What a PMU export's columns hold: a table of column, point and quantity."),
]


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="The run to write, as .csv or .xlsx.")],
    scenario: Annotated[
        Literal["healthy", "incipient", "abrupt", "oscillation"], typer.Option(help="The kind of fault.")
    ] = "incipient",
    generators: Annotated[
        str | None, typer.Option(help="The faulty generators. Default: G1,G10; for an oscillation, G1.")
    ] = None,
    onset: Annotated[float, typer.Option(help="When the fault begins, in seconds. The paper's begins at 0.")] = 0.0,
    amplitude: Annotated[float, typer.Option(help="The fault's size, as a multiple of the paper's.")] = 1.0,
    noise: Annotated[float, typer.Option(help="Sensor noise, as a multiple of the usual; 0 for none.")] = 1.0,
    load_changes: Annotated[bool, typer.Option(help="Whether loads wander, and one steps.")] = True,
    start: Annotated[Literal["paper", "random"], typer.Option(help="The starting angles and speeds.")] = "paper",
    duration: Annotated[
        float | None, typer.Option(help="Seconds, at 100 samples a second. Default: 20; for an oscillation, 40.")
    ] = None,
    frequency: Annotated[float, typer.Option(help="A forced oscillation's, in Hz.")] = 1.0,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Simulate the ten generators of the IEEE 39-bus system."""
    from gridwhy.grid import demo, simulation
    from gridwhy.grid.runs import write_run

    usual = demo.OSCILLATION if scenario == "oscillation" else simulation.Scenario()
    names = usual.generators if generators is None else tuple(generators.replace(",", " ").split())
    duration = usual.duration if duration is None else duration
    chosen = simulation.Scenario(
        scenario, names, onset, amplitude, noise, load_changes, start, duration, seed, frequency
    )
    run = simulation.simulate(chosen)
    write_run(run, out)
    if as_json:
        print_json(
            {
                "file": str(out),
                "simulated": True,
                "samples": len(run.time),
                "faulty": chosen.faulty,
                "scenario": asdict(chosen),
            }
        )
    else:
        say(f"{out}: {chosen.title}; {duration:g} s.")


@app.command()
def calibrate(
    healthy: Annotated[list[Path], typer.Argument(metavar="HEALTHY.csv...", help="Healthy runs of one grid.")],
    out: Annotated[Path, typer.Option(help="The baseline file to write.")],
    power_unit: Annotated[str, typer.Option(help="The unit of the power columns, such as MW, for sentences.")] = "",
    use: Annotated[bool, typer.Option("--use", help="Also make it the workspace's baseline in use.")] = False,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Learn each generator's healthy behaviour."""
    from gridwhy.files import bundles
    from gridwhy.grid import calibration
    from gridwhy.grid.reading import all_read, read_runs
    from gridwhy.grid.scales import power_scale

    check_out(out, *healthy)
    store = open_workspace(workspace)
    mapped = _mapping(store, columns)
    with progress_bar() as progress:
        runs = [run for path in healthy for run in all_read(read_runs(path, mapped))]
        baseline = calibration.calibrate(runs, power_unit=power_unit, progress=progress)
    bundles.save(out, "baseline", baseline)
    if use:
        models = store.models
        models.approve("baseline", models.adopt("baseline", out.stem, baseline))
    for doubt in baseline.doubts:
        say(f"Warning: {doubt} Every verdict with this baseline will need review.")
    unit = baseline.units.get("power")
    if as_json:
        spreads = [{"generator": one.name, "spread": one.spread} for one in baseline.generators]
        told = {name: getattr(baseline, name) for name in ("runs", "seconds", "rate", "simulated", "doubts")}
        print_json({"file": str(out), "power_unit": unit, "generators": spreads, **told})
    else:
        scale = power_scale(runs[0], unit or "")
        rows = [(one.name, scale.said(one.power), scale.said(one.spread)) for one in baseline.generators]
        print_table(("Generator", "Healthy output", "Healthy scatter of its gap"), rows)
        say(f"{out}: learned from {baseline.seconds:.0f} s of {'simulated ' * baseline.simulated}healthy running.")


@app.command()
def detect(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN.csv...", help="The runs to judge.")],
    baseline: Annotated[Path | None, typer.Option(help="From `grid calibrate`. Default: the one in use.")] = None,
    model: Annotated[Path | None, typer.Option(help="A locator's rule base. Default: the one in use.")] = None,
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Name the faulty generators, with when and how large: lost power, and the sources of oscillations."""
    from gridwhy.workspace.grid_runs import judge_run

    store = open_workspace(workspace)
    versions = chosen_model(store, "baseline", baseline), chosen_model(store, "locator", model)
    _judge_all(store, runs, columns, lambda run, file: judge_run(store, run, file, *versions), as_json)


@app.command()
def oscillations(
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="PMU exports or runs. A folder or a zip may hold one.")
    ],
    columns: ColumnsOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Find sustained oscillations and their source, and ring-downs with their damping. It needs no baseline."""
    from gridwhy.workspace.grid_runs import survey_run

    store = open_workspace(workspace)
    _judge_all(store, recordings, columns, lambda run, file: survey_run(store, run, file), as_json)


def _mapping(store: "Workspace", columns: Path | None) -> "Mapped":
    from gridwhy.grid.pmu.mapping import read_mapping
    from gridwhy.workspace.grid_runs import mapped_columns

    return mapped_columns(store) | (read_mapping(columns) if columns else {})


def _judge_all(
    store: "Workspace",
    paths: list[Path],
    columns: Path | None,
    judge: "Callable[[Run, str], tuple[str, Detection | Survey]]",
    as_json: bool,
) -> None:
    from gridwhy.grid.reading import Unread, read_runs
    from gridwhy.workspace.answers import run_findings

    mapped, results = _mapping(store, columns), list[dict[str, Any]]()
    with progress_bar() as progress:
        for done, path in enumerate(paths):
            progress(done / len(paths), path.name)
            for run in read_runs(path, mapped):
                file = str(path if run.name == path.name else path / run.name.removeprefix(f"{path.name}/"))
                try:
                    if isinstance(run, Unread):
                        raise run.error
                    decision_id, decision = judge(run, file)
                except GridwhyError as error:
                    results.append(failure(file, str(error), error.code))
                    continue
                results.append({"file": file, **run_findings(decision), "decision_id": decision_id})
    add_reviews(store, results)
    headings = "File", "Verdict", "What happened", "How sure", "What to do", "Decision"
    finish_batch(results, as_json, headings, lambda result: _row(store, result))


def _row(store: "Workspace", result: dict[str, Any]) -> list[str]:
    verdict = marked(store.decisions.get(result["decision_id"]).outcome.headline, result["simulated"])
    sure = " ".join([f"{status_words(result)}.", result["how_sure"], *doubts(result)])
    return [
        result["file"],
        verdict,
        result["sentence"],
        " ".join(sure.split()),
        result["advice"] or "",
        result["decision_id"],
    ]
