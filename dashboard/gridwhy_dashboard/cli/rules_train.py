"""`gridwhy rules train`: draft rules from a table, or fit the expert's to it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gridwhy_dashboard.cli.common import (
    JsonOption,
    SeedOption,
    TableArgument,
    WorkspaceOption,
    check_out,
    open_workspace,
    print_json,
    print_table,
    progress_bar,
    say,
)


def train(
    table: TableArgument,
    target: Annotated[str, typer.Option(help="The column to learn: numbers, or class names.")],
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    rules: Annotated[Path | None, typer.Option(help="The expert table. Without it, rules are drafted.")] = None,
    freedom: Annotated[float, typer.Option(help="How far a belief may move from the expert's, 0 to 1.")] = 0.3,
    reference_freedom: Annotated[
        float | None, typer.Option(help="How far reference values may move; 0 holds them. Default: the freedom.")
    ] = None,
    mode: Annotated[
        Literal["adaptive", "fixed", "unconstrained"],
        typer.Option(help="The search domain; unconstrained drops bounds and shape."),
    ] = "adaptive",
    generations: Annotated[int | None, typer.Option(help="Default: 500.")] = None,
    smoothing: Annotated[
        float | None, typer.Option(help="The cost of steps between neighbouring rules. Default: 0.2.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="A table of other cases, to measure the error on.")] = None,
    attributes: Annotated[str, typer.Option(help="For a draft: the input columns, with commas between.")] = "",
    references: Annotated[int | None, typer.Option(help="For a draft: reference values for each input.")] = None,
    pairs: Annotated[
        int | None, typer.Option(help="For a draft: rule bases on two inputs. Default: as earned.")
    ] = None,
    ratios: Annotated[bool, typer.Option(help="For a draft: whether to try ratios and shares of inputs.")] = True,
    kind: Annotated[
        Literal["auto", "classes", "quantity"], typer.Option(help="For a draft: what a target of numbers holds.")
    ] = "auto",
    weight: Annotated[str, typer.Option(help="A column that says how much each row counts.")] = "",
    balanced: Annotated[bool, typer.Option("--balanced", help="Let each class count alike, however rare.")] = False,
    skip_incomplete: Annotated[bool, typer.Option("--skip-incomplete", help="Leave out rows with a gap.")] = False,
    compare: Annotated[bool, typer.Option("--compare", help="Also train in the other two modes.")] = False,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Draft small rule bases from a table, or fit the expert's rules to it within their bounds."""
    from dataclasses import asdict, replace

    from gridwhy.errors import GridwhyError
    from gridwhy.files import bundles
    from gridwhy.files.tables import read_table
    from gridwhy.progress import part
    from gridwhy.rules import comparison, learning, training
    from gridwhy.rules.dataset import prepare
    from gridwhy.rules.expert_table.reading import read_model
    from gridwhy.rules.history import TABLE_SETTINGS
    from gridwhy.rules.sets.drafting import Drafting
    from gridwhy_dashboard.features.rules.training.words import checked_on, promise

    check_out(out, table, rules, test)
    given: dict[str, Any] = {"mode": mode, "seed": seed, "generations": generations, "smoothing": smoothing}
    settings = replace(TABLE_SETTINGS, **{name: value for name, value in given.items() if value is not None})
    dataset = prepare(
        read_table(table, expect=(target,)),
        target,
        read_model(rules) if rules else None,
        attributes=[name.strip() for name in attributes.split(",") if name.strip()],
        kind=kind,
        test=read_table(test, expect=(target,)) if test else None,
        skip_incomplete=skip_incomplete,
        weight=weight,
        balanced=balanced,
    )
    with progress_bar() as progress:
        if (start := dataset.model) is None:
            model = dataset.draft(Drafting(references, pairs, ratios, seed), progress)
            model = replace(model, constraints=model.constraints.with_freedom(freedom, reference_freedom))
        else:
            constraints = start.constraints.with_freedom(freedom, reference_freedom)
            try:
                training.check_trainable(start.expert, dataset.cases, settings)
            except GridwhyError as error:
                raise error.about((rules or table).name) from None
            first = part(progress, 0, 0.6 if compare else 1)
            model = learning.train_model(start, dataset.cases, settings, constraints, in_order=True, progress=first)
        if compare and model.history:
            model = comparison.with_rivals(model, part(progress, 0.6, 1))
        elif compare:
            say("Small rule bases are fitted in one way only, so there are no other modes to compare.")
    bundles.save(out, "rules", model)
    version = open_workspace(workspace).models.adopt("rules", out.stem, model, f"Trained on {table.name}")

    standings = {name: comparison.standing(model, base) for name, base in comparison.contenders(model).items()}
    notes = [*dataset.notes, *[f"No expert table: drafted {model.base.size}."] * (dataset.model is None)]
    for note in notes:
        say(note)
    if as_json:
        summary = {
            "model": str(out),
            "rules": len(model.base),
            "rule_bases": [lattice.name for lattice in model.base.lattices if lattice.axes],
            "confident_from": model.confidence and model.confidence.threshold,
            "error_bound": model.confidence and model.confidence.bound,
            "margin": model.margin and model.margin.width,
            "cases": len(dataset.cases),
            "drafted": model.drafted,
            "settings": asdict(settings)
            | {"freedom": freedom, "reference_freedom": model.constraints.reference_freedom},
            "training_error": dataset.cases.error(model.base),
            "test_error": model.held_out.error(model.base) if model.held_out else None,
            "runs": {name: asdict(result) for name, result in standings.items()},
            "notes": notes,
        }
        print_json(summary)
        return
    error_name = f"{'Test' if test else 'Training'} {'MSE' if model.base.ordered else 'Brier score'}"
    rows = [
        (
            "draft" if name == "expert" and model.drafted else name,
            f"{s.error:.4g}",
            f"{s.accuracy:.1%}",
            f"{s.drift:.1%}",
            s.dips,
        )
        for name, s in standings.items()
    ]
    print_table(("Rules", error_name, "Right verdicts", "Belief moved", "Rules that contradict themselves"), rows)
    say(" ".join(filter(None, (checked_on(model), promise(model)))))
    say(f"Wrote {out}. The dashboard shows it at /rules?model={version.id}.")
