"""Both papers' claims, and the studies that they rest on."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from gridwhy.studies import generator_paper, line_paper
from gridwhy.studies.claims import Finding, Paper, Study, examine

PAPERS = {paper.key: paper for paper in (generator_paper.PAPER, line_paper.PAPER)}

Results: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]
"""Each study's measurements, by its name: one mapping for each seed."""


def studies(papers: Sequence[Paper]) -> dict[str, Study]:
    return {claim.study.__name__: claim.study for paper in papers for claim in paper.claims if claim.study}


def findings(paper: Paper, results: Results) -> list[Finding]:
    return [examine(claim, results[claim.study.__name__] if claim.study else ()) for claim in paper.claims]


def summary(paper: Paper, finding: Finding) -> dict[str, Any]:
    """A finding as plain data, with every seed's measurement."""
    claim = finding.claim
    measures = [
        {"name": measure.label, "unit": measure.unit, "paper": measure.paper, **vars(found)}
        for measure, found in zip(claim.measures, finding.estimates, strict=True)
    ]
    return {
        "paper": paper.key,
        "key": claim.key,
        "title": claim.title,
        "claim": claim.says,
        "where": claim.where,
        "verdict": finding.judgement.verdict,
        "finding": finding.judgement.sentence,
        "measures": measures,
        "assumptions": claim.assumptions,
    }
