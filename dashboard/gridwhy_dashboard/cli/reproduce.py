"""`gridwhy reproduce`: the papers' claims beside what we measure."""

import textwrap
from collections import Counter
from typing import Annotated

import typer

from gridwhy_dashboard.cli import common
from gridwhy_dashboard.cli.common import JsonOption, SeedOption, WorkspaceOption

_WIDTH = 110


def reproduce(
    seed: SeedOption = 0,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds to run, counting up from --seed.")] = 10,
    paper: Annotated[str | None, typer.Option(metavar="generators|lines", help="One paper. Default: both.")] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Measure the papers' claims on simulated data. It takes a few minutes, once; a stopped run carries on."""
    from gridwhy.studies.reproduction import PAPERS, findings, summary
    from gridwhy.workspace import reproduction

    work = reproduction.work(seed, seeds, [paper] if paper else list(PAPERS))
    jobs = common.open_workspace(workspace).jobs
    with common.progress_bar() as progress:
        results = jobs.do(work, progress).studies
    found = {key: findings(PAPERS[key], results) for key in work.settings["papers"]}
    if as_json:
        claims = [summary(PAPERS[key], finding) for key in found for finding in found[key]]
        common.print_json({"seeds": list(range(seed, seed + seeds)), "simulated": True, "claims": claims})
        return
    typer.echo(f"Simulated data, seeds {seed} to {seed + seeds - 1}. Figures are means, with 95% intervals.")
    for key, own in found.items():
        tally = Counter(finding.judgement.verdict for finding in own)
        typer.echo(f"\n{PAPERS[key].title}\n" + "; ".join(f"{verdict}: {n}" for verdict, n in tally.most_common()))
        for finding in own:
            claim = finding.claim
            typer.echo(f"\n{claim.title}: {finding.judgement.verdict.upper()}")
            _paragraph("Paper:", f"{claim.says} ({claim.where})")
            _paragraph("Here:", finding.judgement.sentence)
            for measure, measured in zip(claim.measures, finding.estimates, strict=True):
                printed = "" if measure.paper is None else f"; paper {measure.paper:g}"
                _paragraph("", f"{measure.label}: {measured.text(measure.digits, measure.unit)}{printed}")
        typer.echo("\nAssumptions")
        for assumption in dict.fromkeys(text for finding in own for text in finding.claim.assumptions):
            resting = [finding.claim.key for finding in own if assumption in finding.claim.assumptions]
            _paragraph("-", f"{assumption} [{', '.join(resting)}]")


def _paragraph(label: str, text: str) -> None:
    typer.echo(textwrap.fill(text, _WIDTH, initial_indent=f"  {label:7}", subsequent_indent=" " * 9))
