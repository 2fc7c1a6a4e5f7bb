"""`gridwhy lines analyse`: what happened in each record, with no model."""

from typing import TYPE_CHECKING

from gridwhy_dashboard.cli import common
from gridwhy_dashboard.cli.common import JsonOption, WorkspaceOption, marked, say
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

if TYPE_CHECKING:
    from gridwhy.records.finding import Layout


@reads_records
def analyse(
    given: "Layout",
    records: Records,
    lines: LinesOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say what happened in each record, and record the decision. It needs no model and no labels."""
    from gridwhy.workspace.answers import analyses
    from gridwhy.workspace.inbox.events import Events
    from gridwhy.workspace.inbox.intake import Intake

    opened = common.open_workspace(workspace)
    take_lines(opened, lines)
    with common.progress_bar() as progress:
        intake = Intake(opened, None, given, progress, workers or -1, scheduler, only="analysis")
        results = intake.files(records)
    told, events = [with_remedy(answer) for answer in analyses(opened, results)], Events(opened)
    for run in dict.fromkeys(filter(None, (answer.get("recurring") for answer in told))):
        warning = events.recurrence(events.get(run))
        say(f"Early warning: {warning.sentence} {warning.advice}")
    common.add_reviews(opened, told)
    common.finish_batch(
        told,
        as_json,
        ("File", "Status", "Decision", "Event", "What happened, and what to do"),
        lambda r: (
            marked(r["file"], r["simulated"]),
            common.status_words(r),
            r["decision_id"],
            r["event"],
            in_words(r),
        ),
    )
