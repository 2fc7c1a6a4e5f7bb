"""`gridwhy grid`: simulate generator runs, calibrate on healthy ones, and locate faults."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gridwhy.errors import GridwhyError
from gridwhy_dashboard.cli.common import (
    JsonOption,
    SeedOption,
    WorkspaceOption,
    check_out,
    chosen_model,
    failure,
    finish_batch,
    open_workspace,
    print_json,
    print_table,
    progress_bar,
    say,
)

app = typer.Typer(help="Generator faults: simulate, calibrate and detect.", no_args_is_help=True)


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="The run to write, as .csv or .xlsx.")],
    scenario: Annotated[
        Literal["healthy", "incipient", "abrupt"], typer.Option(help="The kind of fault.")
    ] = "incipient",
    generators: Annotated[str, typer.Option(help="The faulty generators, from G1 to G10.")] = "G1,G10",
    onset: Annotated[float, typer.Option(help="When the fault begins, in seconds. The paper's begins at 0.")] = 0.0,
    amplitude: Annotated[float, typer.Option(help="The fault's size, as a multiple of the paper's.")] = 1.0,
    noise: Annotated[float, typer.Option(help="Sensor noise, as a multiple of the usual; 0 for none.")] = 1.0,
    load_changes: Annotated[bool, typer.Option(help="Whether loads wander, and one steps.")] = True,
    start: Annotated[Literal["paper", "random"], typer.Option(help="The starting angles and speeds.")] = "paper",
    duration: Annotated[float, typer.Option(help="Seconds, at 100 samples a second.")] = 20.0,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Simulate the ten generators of the IEEE 39-bus system."""
    from gridwhy.grid import simulation
    from gridwhy.grid.runs import write_run

    names = tuple(generators.replace(",", " ").split())
    chosen = simulation.Scenario(scenario, names, onset, amplitude, noise, load_changes, start, duration, seed)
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
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Learn each generator's healthy behaviour."""
    from gridwhy.files import bundles
    from gridwhy.grid import calibration
    from gridwhy.grid.runs import read_run
    from gridwhy.grid.wording import UNKNOWN_UNIT, amount

    check_out(out, *healthy)
    with progress_bar() as progress:
        baseline = calibration.calibrate([read_run(path) for path in healthy], power_unit=power_unit, progress=progress)
    bundles.save(out, "baseline", baseline)
    if use:
        models = open_workspace(workspace).models
        models.approve("baseline", models.adopt("baseline", out.stem, baseline))
    for doubt in baseline.doubts:
        say(f"Warning: {doubt} Every verdict with this baseline will need review.")
    unit = baseline.units.get("power")
    if as_json:
        spreads = [{"generator": one.name, "spread": one.spread} for one in baseline.generators]
        told = {name: getattr(baseline, name) for name in ("runs", "seconds", "rate", "simulated", "doubts")}
        print_json({"file": str(out), "power_unit": unit, "generators": spreads, **told})
    else:
        rows = [(one.name, amount(one.power), amount(one.spread)) for one in baseline.generators]
        print_table(("Generator", f"Healthy power ({unit or UNKNOWN_UNIT})", "Spread of its mismatch (σ)"), rows)
        say(f"{out}: learned from {baseline.seconds:.0f} s of {'simulated ' * baseline.simulated}healthy running.")


@app.command()
def detect(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN.csv...", help="The runs to judge.")],
    baseline: Annotated[Path | None, typer.Option(help="From `grid calibrate`. Default: the one in use.")] = None,
    model: Annotated[Path | None, typer.Option(help="A locator's rule base. Default: the one in use.")] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Name the faulty generators, with when each alarm began and how large the fault is."""
    from gridwhy.workspace.grid_runs import judge_file

    store = open_workspace(workspace)
    known, locator = chosen_model(store, "baseline", baseline), chosen_model(store, "locator", model)
    results: list[dict[str, Any]] = []
    with progress_bar() as progress:
        for done, path in enumerate(runs):
            progress(done / len(runs), path.name)
            try:
                decision_id, detection = judge_file(store, path, known, locator)
            except GridwhyError as error:
                results.append(failure(str(path), str(error), error.code))
                continue
            outcome = detection.outcome
            results.append(
                {
                    "file": str(path),
                    "alarms": [asdict(alarm) for alarm in detection.alarms],
                    "power_unit": detection.power_unit,
                    **{
                        name: getattr(outcome, name)
                        for name in ("verdict", "sentence", "status", "reasons", "simulated")
                    },
                    "decision_id": decision_id,
                }
            )
    finish_batch(results, as_json, ("File", "Verdict", "Status", "Decision", "Why"), _row)


def _row(result: dict[str, Any]) -> list[str]:
    verdict = result["verdict"] + " (simulated)" * result["simulated"]
    why = " ".join([result["sentence"], *result["reasons"]])
    return [result["file"], verdict, result["status"], result["decision_id"], why]
