"""`gridwhy rules`: belief rule bases on any table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gridwhy_dashboard.cli.common import (
    JsonOption,
    SeedOption,
    WorkspaceOption,
    add_reviews,
    check_out,
    chosen_model,
    open_workspace,
    print_json,
    print_table,
    progress_bar,
    say,
)

if TYPE_CHECKING:
    from gridwhy.workspace.folder import Workspace
    from gridwhy.workspace.store.models import ModelVersion

app = typer.Typer(
    help="Train belief rule bases on tables, and score rows.", no_args_is_help=True, rich_markup_mode=None
)

TableArgument = Annotated[
    Path, typer.Argument(metavar="TABLE", help="CSV, TSV or xlsx, with one column for each input.")
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model file or an expert table. Default: the rule base in use.")
]


OutOption = Annotated[Path | None, typer.Option(help="Write the table with its verdicts here: .csv or .xlsx.")]


def _in_use(workspace: "Workspace") -> "ModelVersion":
    """The rule base approved for tables; at first, the demo's fault locator."""
    return workspace.models.in_use("rules") or chosen_model(workspace, "locator", None)


@app.command()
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
    print_table(("Rules", error_name, "Right verdicts", "Belief moved", "Rules with a dip"), rows)
    say(" ".join(filter(None, (checked_on(model), promise(model)))))
    say(f"Wrote {out}. The dashboard shows it at /rules?model={version.id}.")


@app.command()
def predict(
    table: TableArgument,
    model: ModelOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Score each row, and record each verdict as a decision."""
    from gridwhy.files.export import form_of
    from gridwhy.files.tables import read_table
    from gridwhy.files.text import write_atomic
    from gridwhy.rules.dataset import incomplete_notes, read_inputs
    from gridwhy.rules.expert_table.reading import read_model
    from gridwhy.rules.scoring import returned
    from gridwhy.workspace.rule_rows import added_columns, decide_rows
    from gridwhy.workspace.store.decisions import Batch
    from gridwhy_dashboard.features.rules.training.words import promise

    if out:
        check_out(out, table, model)
    space = open_workspace(workspace)
    judge = read_model(model) if model else space.models.load(_in_use(space))
    source = read_table(table, expect=[attribute.name for attribute in judge.base.attributes])
    inputs = read_inputs(source, judge.base)
    version = space.models.adopt("rules", model.stem, judge, f"From {model.name}") if model else _in_use(space)
    batches = decide_rows(space, version, source, inputs, Batch(), str(table))
    for note in [*incomplete_notes(judge.base), *[promise(judge)] * (judge.earned is not None)]:
        say(note)
    kept = list(batches) if as_json or not out else None
    if out:
        write_atomic(out, returned(source, (added_columns(judge, each) for each in kept or batches), form_of(out)))
        say(f"Wrote {len(source):,} rows with their verdicts to {out}.")
    if kept is None:
        return
    decided = [row for batch in kept for row in batch]
    keys = {grade: f"belief in {grade}" for grade in judge.base.grades}
    results: list[dict[str, Any]] = [
        {
            "score": outcome.numbers.get("score"),
            "beliefs": {grade: outcome.numbers[key] for grade, key in keys.items()} if outcome.numbers else None,
            "interval": [outcome.numbers[end] for end in ("low", "high")] if "low" in outcome.numbers else None,
            "verdict": outcome.verdict,
            "status": outcome.status,
            "reasons": outcome.reasons,
            "decision_id": decision_id,
        }
        for decision_id, outcome in decided
    ]
    add_reviews(space, results)
    if as_json:
        print_json(results)
        return
    rows = (
        (
            row,
            f"{o.numbers['score']:.4g}" if "score" in o.numbers else "",
            o.verdict,
            o.status,
            key,
            " ".join(o.reasons),
        )
        for row, (key, o) in enumerate(decided, start=1)
    )
    print_table(("Row", "Score", "Verdict", "Status", "Decision", "Reasons"), rows)


@app.command()
def export(
    out: Annotated[Path, typer.Option(help="The expert table to write: .csv or .xlsx.")],
    model: ModelOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a model's rules as an expert table, to edit in a spreadsheet."""
    from gridwhy.files.export import form_of
    from gridwhy.files.text import write_atomic
    from gridwhy.rules.expert_table.reading import read_model
    from gridwhy.rules.expert_table.writing import to_table

    check_out(out, model)
    space = open_workspace(workspace)
    rules = read_model(model) if model else space.models.load(_in_use(space))
    write_atomic(out, to_table(rules, form_of(out)))
    say(f"Wrote {rules.base.size} to {out}.")


@app.command()
def fuse(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="True classes, and probabilities in columns such as 'svm: arcing'.")
    ],
    target: Annotated[str, typer.Option(help="The column of true classes. Default: 'truth', or the like.")] = "",
    row: Annotated[int | None, typer.Option(min=1, help="Also show how this row's verdict comes about.")] = None,
    out: OutOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Fuse your own classifiers: learn their reliabilities, and compare Dempster's, Yager's and Murphy's rules."""
    from dataclasses import asdict

    from gridwhy.errors import GridwhyError
    from gridwhy.files.export import form_of
    from gridwhy.files.tables import read_table
    from gridwhy.files.text import write_atomic
    from gridwhy.rules.scoring import returned
    from gridwhy.studies.classifier_fusion import fuse_table

    if out:
        check_out(out, table)
    source = read_table(table, expect=(target,) if target else ())
    if row and row > len(source):
        raise GridwhyError(f"{source.name}: it has {len(source):,} rows, so there is no row {row:,}.")
    fused = fuse_table(source, target)
    if out:
        write_atomic(out, returned(source, [fused.verdict_columns()], form_of(out)))
        say(f"Wrote {len(source):,} rows with their verdicts to {out}.")
    fusion = fused.explain(row - 1) if row else None
    masses = dict(zip(fusion.sources, fusion.source_masses, strict=True)) if fusion else {}
    masses |= {f"{rule}'s rule": own for rule, own in fusion.by_rule.items()} if fusion else {}
    if as_json:
        summary: dict[str, Any] = {"classes": fused.classes, "standings": list(map(asdict, fused.standings))}
        summary["reliabilities"] = dict(zip(fused.sources, fused.reliabilities.tolist(), strict=True))
        if fusion:
            named = {name: own.tolist() for name, own in masses.items()}
            summary["row"] = {"label": fusion.label, "conflict": fusion.conflict, "masses": named}
        print_json(summary)
        return
    rows = [
        (
            each.name,
            f"{each.accuracy:.1%}",
            f"{each.log_loss:.3f}",
            "" if (r := each.reliability) is None else f"{r:.2f}",
        )
        for each in fused.standings
    ]
    print_table(("Verdicts of", "Accuracy", "Log-loss", "Reliability"), rows)
    if fusion:
        shown = [(name, *(f"{mass:.3f}" for mass in own)) for name, own in masses.items()]
        print_table((f"Row {row}", *fused.classes, "Ignorance"), shown)
        say(f"Row {row} is {fusion.label}, with a conflict of {fusion.conflict:.2f}.")
