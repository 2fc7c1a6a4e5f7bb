"""`gridwhy lines train` and `evaluate`: learn from labelled records, and test a method on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gridwhy.errors import GridwhyError
from gridwhy.progress import Progress, part
from gridwhy_dashboard.cli import common
from gridwhy_dashboard.cli.common import JsonOption, SeedOption, WorkspaceOption
from gridwhy_dashboard.cli.lines_options import reads_records

if TYPE_CHECKING:
    from gridwhy.lines.labels import Labelled
    from gridwhy.records.finding import Layout
    from gridwhy.studies.line_evaluation import Evaluation

_PANEL = "The sources"
_READING = 0.1  # its share of the progress bar

Labels = Annotated[Path, typer.Argument(help="A table with the columns file, label and, optionally, group.")]
Method = Annotated[Literal["best", "paper"], typer.Option(help="best reads every channel; paper is as published.")]
GroupColumn = Annotated[str, typer.Option(help="The column that joins the records of one event.")]
Kernel = Annotated[Literal["rbf", "linear"], typer.Option(help="The SVM's kernel.", rich_help_panel=_PANEL)]
Layers = Annotated[
    str, typer.Option(help="The DBN's layers. Default: 128,64,32; for paper, 1000,600,200.", rich_help_panel=_PANEL)
]
Pretrain = Annotated[bool, typer.Option(help="Pre-train the DBN's layers as RBMs.", rich_help_panel=_PANEL)]
Select = Annotated[
    int | None, typer.Option(help="Keep this many features, by ANOVA, for the SVM and the DBN.", rich_help_panel=_PANEL)
]


@reads_records
def train(
    given: "Layout",
    labels: Labels,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    method: Method = "best",
    group_column: GroupColumn = "group",
    use: Annotated[bool, typer.Option("--use", help="Also make it the workspace's model in use.")] = False,
    kernel: Kernel = "rbf",
    layers: Layers = "",
    pretrain: Pretrain = True,
    select: Select = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Train a line-fault model on labelled records."""
    from gridwhy.lines import training
    from gridwhy.lines.model.fused import KIND
    from gridwhy.lines.model.settings import Settings, parse_layers
    from gridwhy.studies.line_evaluation import held_out, slower_relays

    settings = Settings(method, seed, kernel, parse_layers(layers), pretrain, select)
    common.check_out(out, labels)
    with common.progress_bar() as progress:
        read = _read(labels, given, group_column, workspace, progress)
        with _blaming(labels):
            model = training.train(read.recordings, read.labels, read.groups, settings, part(progress, _READING, 1))
    model.save(out)
    if use:
        models = common.open_workspace(workspace).models
        models.approve("lines", models.adopt(KIND, out.stem, model, f"Trained on {labels.name}"))
    more = {
        "model": str(out),
        "method": method,
        "signals": model.framing.lanes,
        "threshold": model.acceptance.threshold,
        "error_bound": model.acceptance.bound,
        "events": model.acceptance.events,
        "samples_a_cycle": [one.framing.cycle for one in (model, *model.slower)],
        "reliabilities": {source.name: source.reliability for source in model.sources},
    }
    _report(held_out(model), more, as_json)
    if not as_json:
        typer.echo("\n".join(["", model.acceptance.promise(), *slower_relays(model)]))
    common.say(f"Saved {out}. These out-of-fold figures also set its weights; `lines evaluate` is the stricter test.")


@reads_records
def evaluate(
    given: "Layout",
    labels: Labels,
    method: Method = "best",
    group_column: GroupColumn = "group",
    folds: Annotated[int, typer.Option(min=2, max=50, help="How many folds.")] = 5,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="How many times to split anew.")] = 3,
    workers: Annotated[int | None, typer.Option(min=1, max=256, help="Processes. Default: up to one a core.")] = None,
    kernel: Kernel = "rbf",
    layers: Layers = "",
    pretrain: Pretrain = True,
    select: Select = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Cross-validate a method by group, repeating the whole of training inside each fold."""
    from gridwhy.lines.model.settings import Settings, parse_layers
    from gridwhy.studies import line_evaluation
    from gridwhy.workspace.jobs.worker import tethered

    settings = Settings(method, seed, kernel, parse_layers(layers), pretrain, select)
    with common.progress_bar() as progress:
        read = _read(labels, given, group_column, workspace, progress)
        with _blaming(labels), tethered():
            evaluation = line_evaluation.evaluate(
                *(read.recordings, read.labels, read.groups, settings),
                folds=folds,
                repeats=repeats,
                workers=workers or -1,
                progress=part(progress, _READING, 1),
            )
    more = {"method": method, "group_column": group_column, "groups": len(set(read.groups)), "repeats": repeats}
    _report(evaluation, more | {"accuracy_by_repeat": evaluation.right.mean(axis=1)}, as_json)


def _read(labels: Path, given: "Layout", group_column: str, workspace: Path | None, progress: Progress) -> "Labelled":
    from dataclasses import replace

    from gridwhy.files.cells import class_key
    from gridwhy.lines.labels import read_labelled, same_spelling
    from gridwhy.workspace.inbox.records import Inbox

    inbox = Inbox(common.open_workspace(workspace))
    read = read_labelled(labels, given, group_column, part(progress, 0, _READING), inbox.devices.settled())
    if read.sampling:
        common.say(read.sampling)
    classes = list(read.labels)
    for at, recording in enumerate(read.recordings):
        if (review := inbox.reviewed_class(recording)) and class_key(review.value) != class_key(classes[at]):
            common.say(
                f"{recording.name}: taken as “{review.value}”, {review.whose}, though the file says “{classes[at]}”."
            )
            classes[at] = review.value
    return replace(read, labels=tuple(same_spelling(classes)))


@contextmanager
def _blaming(labels: Path) -> Iterator[None]:
    """Training sees records and not their labels file, so its complaints get the file's name here."""
    try:
        yield
    except GridwhyError as error:
        raise error.about(labels.name) from error


def _report(evaluation: "Evaluation", more: dict[str, Any], as_json: bool) -> None:
    for warning in evaluation.warnings:
        common.say(f"Warning: {warning}")
    if as_json:
        common.print_json(
            asdict(evaluation.scores)
            | {
                "accepted_share": evaluation.accepted_share,
                "accepted_accuracy": evaluation.accepted_accuracy,
                "sources": {name: asdict(scores) for name, scores in evaluation.sources.items()},
                "witnesses": {name: asdict(scores) for name, scores in evaluation.witnesses.items()},
                "records": len(evaluation.names),
                "classes": evaluation.classes,
                "confusion": evaluation.confusion,
                "simulated": evaluation.simulated,
                "warnings": evaluation.warnings,
            }
            | more
        )
        return
    typer.echo(f"{evaluation.sentence}\n")
    common.print_table(
        ("Source", "Accuracy", "Macro-F1", "Log-loss"),
        (
            (name, f"{scores.accuracy:.1%}", f"{scores.macro_f1:.3f}", f"{scores.log_loss:.3f}")
            for name, scores in (evaluation.sources | evaluation.witnesses | {"Fused": evaluation.scores}).items()
        ),
    )
    typer.echo()
    counts = evaluation.confusion / len(evaluation.probabilities)
    common.print_table(
        ("True class, called:", *evaluation.classes),
        (
            (name, *(f"{round(count, 1):g}" for count in row))
            for name, row in zip(evaluation.classes, counts, strict=True)
        ),
    )
