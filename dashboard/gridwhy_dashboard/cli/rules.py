"""`gridwhy rules`: belief rule bases on any table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridwhy_dashboard.cli.common import (
    JsonOption,
    OutOption,
    TableArgument,
    WorkspaceOption,
    add_reviews,
    check_out,
    chosen_model,
    doubts,
    open_workspace,
    print_json,
    print_table,
    say,
    status_words,
)
from gridwhy_dashboard.cli.rules_fuse import fuse
from gridwhy_dashboard.cli.rules_train import train

if TYPE_CHECKING:
    from gridwhy.workspace.folder import Workspace
    from gridwhy.workspace.store.models import ModelVersion

app = typer.Typer(
    help="Train belief rule bases on tables, and score rows.", no_args_is_help=True, rich_markup_mode=None
)

ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model file or an expert table. Default: the rule base in use.")
]


def _in_use(workspace: "Workspace") -> "ModelVersion":
    """The rule base approved for tables; at first, the demo's fault locator."""
    return workspace.models.in_use("rules") or chosen_model(workspace, "locator", None)


app.command()(train)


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
    from gridwhy.rules.wording import track_record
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
    if (as_json or out) and not (judge.confidence or judge.margin):  # the table below says so itself
        say(track_record(judge))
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
            "sentence": outcome.sentence,
            "advice": outcome.advice,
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
            o.headline,
            status_words(result),
            key,
            " ".join([o.sentence, *doubts(result)]),
        )
        for row, ((key, o), result) in enumerate(zip(decided, results, strict=True), start=1)
    )
    print_table(("Row", "Score", "Verdict", "Status", "Decision", "Why"), rows)
    say(f"How sure: {track_record(judge) or promise(judge)}")
    for status, advice in dict.fromkeys((status_words(one), one["advice"]) for one in results if one["advice"]):
        say(f"What to do ({status.lower()}): {advice}")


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


app.command()(fuse)
