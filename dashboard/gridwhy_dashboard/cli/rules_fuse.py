"""`gridwhy rules fuse`: fuse the user's own classifiers."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gridwhy_dashboard.cli.common import (
    JsonOption,
    OutOption,
    WorkspaceOption,
    check_out,
    print_json,
    print_table,
    say,
)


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
