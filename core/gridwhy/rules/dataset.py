"""A user's table as inputs to score, or as cases to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files import cells
from gridwhy.files.tables import Table, fold
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.drafting import draft
from gridwhy.rules.model import RuleModel

GROUP_COLUMNS = ("group", "run", "event")
NOT_INPUTS = (*GROUP_COLUMNS, "id", "index", "row", "no", "time", "timestamp", "date")
BLOCKS = 20  # with no groups, the stretches of consecutive rows that stand in for them
HELD_OUT_SHARE = 0.25
NOTED_SUM = 0.98  # beliefs that sum to less were not merely rounded


@dataclass(frozen=True, eq=False)
class Dataset:
    model: RuleModel  # untrained, with the cases attached
    cases: Cases  # those to train on
    notes: tuple[str, ...]  # what was assumed or left out


def read_inputs(table: Table, base: RuleBase) -> Array:
    """The rule base's inputs, by column name; NaN where one is missing."""
    for attribute in base.attributes:
        unit = table.unit(attribute.name)
        if unit and attribute.unit and cells.tidy(unit).replace(" ", "") != cells.tidy(attribute.unit).replace(" ", ""):
            raise GridwhyError(
                f"{table.name}, column {attribute.name!r}: it is in {unit}, not {attribute.unit}. Convert it."
            )
    return np.column_stack([table.numbers(attribute.name) for attribute in base.attributes])


def incomplete_notes(base: RuleBase) -> tuple[str, ...]:
    """A warning of rules whose beliefs sum to less than 1: they are allowed, but may be a slip."""
    sums = base.beliefs.sum(axis=1)
    silent = np.flatnonzero((sums == 0) & bool(base.written)).tolist()
    short = sorted(set(np.flatnonzero(sums < NOTED_SUM).tolist()) - set(silent))
    notes: tuple[str, ...] = ()
    if silent:
        notes = (
            f"No rule covers {len(silent):,} of the {len(base):,} combinations of reference values, "
            f"such as {base.condition(silent[0])}. A row there needs review.",
        )
    if not short:
        return notes
    others = f" So do {len(short) - 1} other rules." if len(short) > 1 else ""
    first = f"Rule R{short[0] + 1} ({base.condition(short[0])})"
    total = sums[short[0]]
    return (*notes, f"{first} has beliefs that sum to {total:.3g}, not 1, and leaves the rest unassigned.{others}")


def prepare(
    table: Table,
    target: str,
    expert: RuleModel | None = None,
    *,
    attributes: Sequence[str] = (),
    references: int | None = None,
    test: Table | None = None,
    hold_out: bool = False,
    skip_incomplete: bool = False,
) -> Dataset:
    """Cases from a table, with the expert's rules or else a draft.

    The held-out cases are those of `test`; failing that, with `hold_out`, whole groups or stretches of the table.
    """
    column = table.require(target)
    names = _input_names(table, column, expert, attributes)
    classes = () if expert else _classes(table, column)
    notes: list[str] = []

    def cases_of(source: Table) -> tuple[Cases, Array]:
        values = read_inputs(source, expert.base) if expert else np.column_stack([source.numbers(n) for n in names])
        values = np.column_stack([values, _targets(source, _bare(column), expert, classes)])
        gaps = np.isnan(values)
        whole = ~gaps.any(axis=1)
        if not whole.all() and not (skip_incomplete and whole.any()):
            row, at = np.argwhere(gaps)[0]
            raise GridwhyError(
                f"{source.place(row)}, column {[*names, column][at]!r}: no finite value. "
                "Fill it in, or skip incomplete rows.",
                Code.INCOMPLETE_ROWS,
            )
        if not whole.all():
            notes.append(f"{source.name}: left out {(~whole).sum():,} of {len(whole):,} rows, each missing a value.")
        return Cases(values[whole, :-1], values[whole, -1]), whole

    cases, kept = cases_of(table)
    held_out = None if test is None else cases_of(test)[0]
    if held_out is None and hold_out:
        cases, held_out, how = _split(table, cases, kept)
        notes.append(how)
    for name, values in zip([*names, column], [*cases.inputs.T, cases.targets], strict=True):
        if np.ptp(values) == 0:
            remedy = "Add rows with other outcomes." if name == column else "Leave it out, or check its sensor."
            raise GridwhyError(f"{table.name}, column {name!r}: every training row has the same value. {remedy}")

    if expert is None:
        base = draft(cases, names, classes=classes, units=[table.unit(name) for name in names], references=references)
        expert = RuleModel(base, base, drafted=True)
        notes.append(f"No expert table: drafted {len(base)} rules from the data, on {', '.join(names)}.")
    model = _with_cases(expert, _bare(column), cases, held_out)
    return Dataset(model, cases, (*notes, *incomplete_notes(model.expert), *_reach_notes(model.expert, cases)))


def _with_cases(model: RuleModel, target: str, cases: Cases, held_out: Cases | None) -> RuleModel:
    base, levels = model.expert, np.unique(cases.targets)
    if model.threshold is None and base.ordered and tuple(levels) == (base.utilities[0], base.utilities[-1]):
        names = [f"{target} {level:g}" for level in levels] if model.drafted else (base.grades[0], base.grades[-1])
        model = replace(model, threshold=float(levels.mean()), verdicts=(names[0], names[1]))
    return replace(
        model,
        base=base,
        target=target if model.threshold is None else "the score",
        simulated=False,
        training=cases,
        held_out=held_out,
        fired=base.fire_counts(cases.inputs),
        ranges=cases.ranges,
        history=None,
        rivals={},
    )


def _reach_notes(base: RuleBase, cases: Cases) -> tuple[str, ...]:
    beyond = np.count_nonzero((cases.targets < base.utilities[0]) | (cases.targets > base.utilities[-1]))
    reach = f"{base.utilities[0]:g} to {base.utilities[-1]:g}"
    return (
        (f"{beyond:,} targets lie outside the grades' utilities ({reach}), where no score can go.",) if beyond else ()
    )


def _bare(column: str) -> str:
    return cells.split_unit(column)[0]


def _is_numeric(table: Table, column: str) -> bool:
    """Whether most of its first cells are numbers, so that a stray word is an error and not a class."""
    filled = [text for text in table.texts(column)[:200] if text not in cells.MISSING]
    return 2 * sum(map(cells.is_number, filled)) >= len(filled)


def input_columns(table: Table, target: str) -> list[str]:
    """The columns that a draft reads unless it is told otherwise: all numbers, but for times and identifiers."""
    columns = [column for column in table.columns if column != target and fold(_bare(column)) not in NOT_INPUTS]
    return [column for column in columns if _is_numeric(table, column)]


def _input_names(table: Table, target: str, expert: RuleModel | None, chosen: Sequence[str]) -> list[str]:
    if expert:
        columns = [table.require(attribute.name) for attribute in expert.base.attributes]
    elif chosen:
        columns = list(dict.fromkeys(table.require(name) for name in chosen))
    else:
        columns = input_columns(table, target)
    if target in columns:
        raise GridwhyError(f"{table.name}: {target!r} is an input of the rules. Choose another column as the target.")
    if not columns:
        raise GridwhyError(f"{table.name}: no column of numbers besides the target. Add the measurements.")
    limits.ATTRIBUTES.check(len(columns), table.name)
    return [_bare(column) for column in columns]


def _classes(table: Table, column: str) -> tuple[str, ...]:
    """The class names of a column of words, each as first spelt; none for a column of numbers."""
    if _is_numeric(table, column):
        return ()
    spelt = {fold(text): text for text in reversed(table.texts(column)) if text}
    limits.GRADES.check(len(spelt), f"{table.name}, column {column!r}")
    return tuple(spelt[key] for key in sorted(spelt))


def _targets(table: Table, column: str, expert: RuleModel | None, classes: Sequence[str]) -> Array:
    known: dict[str, float] = {name: index for index, name in enumerate(classes)}
    if expert and not (expert.base.ordered and _is_numeric(table, column)):
        utilities = expert.base.utilities
        known = dict(zip(expert.base.grades, utilities, strict=True))
        if expert.threshold is not None:
            known |= {expert.verdicts[0]: utilities[0], expert.verdicts[1]: utilities[-1]}
    if not known:
        return table.numbers(column)
    values, texts = {fold(name): value for name, value in known.items()} | {"": np.nan}, table.texts(column)
    for text in dict.fromkeys(texts):
        if fold(text) not in values:
            place = table.place(texts.index(text))
            raise GridwhyError(f"{place}, column {column!r}: {text[:40]!r} is unknown. Use one of: {', '.join(known)}.")
    return np.array([values[fold(text)] for text in texts])


def _split(table: Table, cases: Cases, kept: Array) -> tuple[Cases, Cases, str]:
    """Neighbouring rows are near copies of each other, so rows are never held out one by one."""
    column = next(filter(None, map(table.find, GROUP_COLUMNS)), None)
    groups = np.unique(np.array(table.texts(column))[kept], return_inverse=True)[1] if column else np.zeros(1, int)
    how = f"whole groups of column {column!r}"
    if not groups.any():
        groups, how = np.arange(len(cases)) * BLOCKS // len(cases), "stretches of consecutive rows"
    if len(cases) < BLOCKS:
        raise GridwhyError(
            f"{table.name}: {len(cases)} rows are too few to train and to test on. Give {BLOCKS} or more."
        )
    count = groups.max() + 1
    held = np.isin(groups, np.random.default_rng(0).permutation(count)[: max(1, round(count * HELD_OUT_SHARE))])
    return cases.take(~held), cases.take(held), f"Held out {held.sum():,} of {len(cases):,} rows, in {how}."
