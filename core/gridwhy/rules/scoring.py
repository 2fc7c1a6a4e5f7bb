"""A scored table: the user's own rows, each with its verdict beside it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from gridwhy.files.cells import fold
from gridwhy.files.export import Form, table_pieces
from gridwhy.files.tables import Table
from gridwhy.outcome import Outcome
from gridwhy.rules.model import RuleModel

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")


def verdict_columns(model: RuleModel, outcomes: Sequence[Outcome]) -> dict[str, list[Any]]:
    numbers = ["score", *(("low", "high") if model.margin else ()), *(f"belief in {g}" for g in model.base.grades)]
    return {
        "verdict": [outcome.verdict for outcome in outcomes],
        **{name: [outcome.numbers.get(name) for outcome in outcomes] for name in numbers},
        "status": [outcome.status for outcome in outcomes],
        "reasons": [" ".join(outcome.reasons) for outcome in outcomes],
    }


def returned(table: Table, batches: Iterable[Mapping[str, Sequence[Any]]], form: Form) -> Iterator[bytes]:
    """The table, row for row, with the added columns of each batch of rows beside it."""
    added = iter(batches)
    first, own = next(added), table.text_rows()
    taken, headings = set(map(fold, table.columns)), list(table.columns)
    for heading in first:
        while fold(heading) in taken:
            heading = f"gridwhy {heading}"
        headings.append(heading)
    cells = (map(_typed, row) for row in own) if form == "xlsx" else own
    values = chain.from_iterable(zip(*batch.values(), strict=True) for batch in chain([first], added))
    return table_pieces(headings, ([*row, *more] for more, row in zip(values, cells, strict=True)), form)


def _typed(cell: str) -> str | float:
    """A workbook keeps a number as a number, unless that would lose a leading zero or a digit."""
    return float(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell
