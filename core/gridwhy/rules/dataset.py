"""A user's table as inputs to score, or as cases to train on."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from gridwhy import limits
from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files import cells
from gridwhy.files.tables import Table, fold
from gridwhy.progress import Progress, silent
from gridwhy.rules import learning
from gridwhy.rules.base import RuleBase
from gridwhy.rules.cases import Cases
from gridwhy.rules.categories import UNKNOWN, category_codes, is_blank
from gridwhy.rules.folds import blocks_of, deal
from gridwhy.rules.learning import columns_of
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.drafting import Answers, Drafting
from gridwhy.rules.sets.inputs import Column, categories_of
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.words import listed

GROUP_COLUMNS = ("group", "run", "event")
ASSET_COLUMNS = ("asset", "device", "equipment", "machine", "transformer", "breaker", "motor", "turbine", "unit")
NOT_INPUTS = (*GROUP_COLUMNS, "id", "index", "row", "no", "time", "timestamp", "date", "fold", "split", "unnamed:0")
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uid|uuid|nr|serial|no\.?|#)$|^id[\W_]|^serial[\W_]?n)|[a-z]I[Dd]$")
GIVES_AWAY = "it gives the target away"
FEWEST_ROWS = 20
FEWEST_ASSETS = 10
MOST_CODES = 10  # a target of so few whole numbers, with no unit, holds the codes of classes
NOTED_SUM = 0.98  # beliefs that sum to less were not merely rounded

Kind: TypeAlias = Literal["auto", "classes", "quantity"]
ROWS_A_CODE = 4  # rows that each pairing with the target must have on average, to be no coincidence
SLIPS = 0.2  # of the mistakes that guessing makes: a column that leaves fewer is the target again
SAME_QUANTITY = 0.999  # correlation with the target, of a copy that was converted or rounded
ROWS_A_CATEGORY = 2  # on average: with fewer, the words are names and no categories
ROWS_A_CLASS = 3  # on average: with fewer, whole numbers are a quantity
HELD_OUT_PARTS = 4  # of a table, one of which is held out


@dataclass(frozen=True, eq=False)
class Dataset:
    cases: Cases  # those to train on
    held_out: Cases | None
    target: str
    columns: tuple[Column, ...]
    answers: Answers
    model: RuleModel | None  # the expert's, untrained, with the cases attached; None where rules are to be drafted
    notes: tuple[str, ...]  # what was assumed or left out

    def draft(self, choices: Drafting, progress: Progress = silent) -> RuleModel:
        drafted = learning.draft_model(
            self.cases, self.columns, self.answers, choices, target=self.target, in_order=True, progress=progress
        )
        return replace(drafted, held_out=self.held_out)


def read_inputs(table: Table, base: RuleBase) -> Array:
    """The rule base's inputs, by column name; NaN where one is missing."""
    return _read(table, columns_of(base))


def _read(table: Table, columns: Sequence[Column]) -> Array:
    for column in columns:
        unit = table.unit(column.name)
        if unit and column.unit and cells.tidy(unit).replace(" ", "") != cells.tidy(column.unit).replace(" ", ""):
            raise GridwhyError(f"{table.name}, column {column.name!r}: it is in {unit}, not {column.unit}. Convert it.")
    return np.column_stack([c.codes(table.texts(c.name)) if c.categories else table.numbers(c.name) for c in columns])


def incomplete_notes(base: RuleBase) -> tuple[str, ...]:
    """A warning of rules whose beliefs sum to less than 1: they are allowed, but may be a slip."""
    sums = base.beliefs.sum(axis=1)
    silent = np.flatnonzero((sums == 0) & (bool(base.written) or isinstance(base, RuleSet))).tolist()
    short = sorted(set(np.flatnonzero(sums < NOTED_SUM).tolist()) - set(silent))
    notes: tuple[str, ...] = ()
    if isinstance(base, RuleSet):
        if unsaid := [rule for rule in silent if rule]:
            notes = (f"No rule says anything of {len(unsaid):,} combinations, such as {base.condition(unsaid[0])}.",)
    elif silent:
        notes = (
            f"No rule covers {len(silent):,} of the {len(base):,} combinations of reference values, "
            f"such as {base.condition(silent[0])}. A row there needs review.",
        )
    if not short:
        return notes
    others = f" So do {len(short) - 1} other rules." if len(short) > 1 else ""
    first = f"The rule “{base.rule_name(short[0])}”"
    total = sums[short[0]]
    return (*notes, f"{first} has beliefs that sum to {total:.3g}, not 1, and leaves the rest unassigned.{others}")


def prepare(
    table: Table,
    target: str,
    expert: RuleModel | None = None,
    *,
    attributes: Sequence[str] = (),
    kind: Kind = "auto",
    test: Table | None = None,
    hold_out: bool = False,
    skip_incomplete: bool = False,
    weight: str = "",
    balanced: bool = False,
) -> Dataset:
    """Cases from a table, for the expert's rules or for a draft.

    The held-out cases are those of `test`; failing that, with `hold_out`, whole groups or stretches of the table.
    `weight` names a column that says how much each row counts; `balanced` makes each class count alike.
    """
    column, notes = table.require(target), list[str]()
    columns = columns_of(expert.base) if expert else _draft_columns(table, column, attributes, weight, notes)
    if column in (table.require(each.name) for each in columns):
        raise GridwhyError(f"{table.name}: {column!r} is an input of the rules. Choose another column as the target.")
    classes = () if expert else _classes(table, column, kind, notes)
    takes_gaps = (expert is None or isinstance(expert.base, RuleSet)) and not skip_incomplete

    def cases_of(source: Table, weight: str) -> Cases:
        values = np.column_stack([_read(source, columns), _targets(source, _bare(column), expert, classes)])
        gaps = np.isnan(values)
        gaps[:, :-1] &= not takes_gaps
        whole = ~gaps.any(axis=1)
        if not whole.all() and not (skip_incomplete and whole.any()):
            row, at = np.argwhere(gaps)[0]
            raise GridwhyError(
                f"{source.place(row)}, column {[*(each.name for each in columns), column][at]!r}: no finite value. "
                "Fill it in, or skip incomplete rows.",
                Code.INCOMPLETE_ROWS,
            )
        if not whole.all():
            notes.append(f"{source.name}: left out {(~whole).sum():,} of {len(whole):,} rows, each missing a value.")
        weights = _weights(source, weight) if weight else None
        whole &= True if weights is None else weights > 0
        groups = groups_of(source, column)
        found = Cases(values[whole, :-1], values[whole, -1], None, None if groups is None else groups[whole])
        return found if weights is None else found.weighted(weights[whole])

    cases, held_out = cases_of(table, weight), None
    if np.ptp(cases.targets) == 0:
        remedy = "Add rows with other outcomes."
        raise GridwhyError(f"{table.name}, column {column!r}: every training row has the same value. {remedy}")
    base = expert.base if expert else None
    answers = Answers(base.grades, base.utilities, base.ordered) if base else None
    answers = answers or learning.answers_for(cases.targets, classes, _bare(column))
    labelled = not answers.ordered or len(np.unique(cases.targets)) == 2
    if cases.groups is not None and (test is not None or not hold_out):
        notes.append(f"Rows with the same {_group_column(table, column)!r} count as one case in the checks.")
    if test is not None:
        held_out = cases_of(test, "")
        if repeated := _repeats(cases, held_out, test.name):
            if hold_out:
                raise GridwhyError(f"{repeated} Give a table of other cases.")
            held_out = None
            notes.append(f"{repeated} It was not used.")
    elif hold_out:
        cases, held_out, how = _split(table, cases, labelled, _group_column(table, column))
        notes.append(how)
    if balanced:
        if not labelled:
            raise GridwhyError(
                f"{table.name}, column {column!r}: it holds a quantity, so it has no classes to balance."
            )
        _, label = np.unique(cases.targets, return_inverse=True)
        cases = cases.weighted(1 / np.bincount(label, cases.weights)[label])
    if expert is None and (coded := np.isnan(cases.without_codes().inputs) & ~np.isnan(cases.inputs)).any():
        named = [repr(each.name) for each, own in zip(columns, coded.T, strict=True) if own.any()]
        notes.append(f"Read codes such as {cases.inputs[coded][0]:g} in {listed(named)} as missing readings.")
    for each, (low, high) in zip(columns, cases.ranges, strict=True):
        if low == high and (len(columns) == 1 or (expert and not isinstance(base, RuleSet))):
            remedy = "Leave it out, or check its sensor."
            raise GridwhyError(f"{table.name}, column {each.name!r}: every training row has the same value. {remedy}")
    model = expert and _with_cases(expert, _bare(column), cases, held_out)
    if model:
        notes += [*incomplete_notes(model.expert), *_reach_notes(model.expert, cases)]
    return Dataset(cases, held_out, _bare(column), columns, answers, model, tuple(notes))


def _with_cases(model: RuleModel, target: str, cases: Cases, held_out: Cases | None) -> RuleModel:
    base, levels = model.start, np.unique(cases.targets)
    model = replace(model, cross_check=None, confidence=None, margin=None, earned=None, tuned=False)
    if model.threshold is None and base.ordered and tuple(levels) == (base.utilities[0], base.utilities[-1]):
        names = learning.two_verdicts(target, levels) if model.drafted else (base.grades[0], base.grades[-1])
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


def _restates(table: Table, column: str, target: str) -> bool:
    """Whether it is the target under other names or in another unit, but for a few slips: as a fault's code is, or
    the action that was taken on it."""
    if len(table) < FEWEST_ROWS or len(table.columns) < 3:
        return False
    many = [table.has_more_values(each, limits.CATEGORIES.most) for each in (column, target)]
    if any(many):
        return all(many) and _in_proportion(table, column, target)
    pairs: Counter[tuple[str, str]] = Counter()
    for (own, answer), count in Counter(zip(table.texts(column), table.texts(target), strict=True)).items():
        if not is_blank(answer):
            pairs["" if is_blank(own) else fold(own) or own, fold(answer)] += count
    if len(pairs) > len(table) / ROWS_A_CODE:
        return False
    return _tells(pairs) and _tells(Counter({pair[::-1]: count for pair, count in pairs.items()}))


def _tells(pairs: Counter[tuple[str, str]]) -> bool:
    """Whether the first of a pair gives the second, far better than always guessing the commonest does."""
    best: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    for (first, second), count in pairs.items():
        best[first] = max(best[first], count)
        seconds[second] += count
    return pairs.total() - best.total() < SLIPS * (pairs.total() - max(seconds.values(), default=0))


def _in_proportion(table: Table, column: str, target: str) -> bool:
    try:
        both = np.array([table.numbers(each) for each in (column, target) if table.is_numeric(each)])
    except GridwhyError:
        return False
    if len(both) < 2 or (both := both[:, np.isfinite(both).all(axis=0)]).shape[1] < FEWEST_ROWS:
        return False
    return bool(np.ptp(both, axis=1).all() and abs(np.corrcoef(both)[0, 1]) > SAME_QUANTITY)


def why_unused(table: Table, column: str, target: str) -> str:
    """Why a draft leaves a column out unless it is told otherwise; empty if it reads it."""
    name = _bare(column)
    if fold(name) in NOT_INPUTS or _IDENTIFIER.search(name) or fold(name) in ("datetime", "timestamps"):
        return "it labels the rows"
    if _restates(table, column, target):
        return GIVES_AWAY
    if not table.is_numeric(column):
        count = len({fold(text) for text in set(table.texts(column)) if not is_blank(text)})
        if count > min(limits.CATEGORIES.most, len(table) / ROWS_A_CATEGORY):
            return "it holds too many different words to be categories"
        return "" if count > 1 else "it never changes"
    try:
        values = table.numbers(column)
    except GridwhyError:
        return ""  # the stray word is named when the column is read
    if not np.fmax.reduce(values) > np.fmin.reduce(values):
        return "it never changes"
    counts = len(table.columns) > 2 and len(values) >= FEWEST_ROWS and not table.unit(column)
    return "it counts the rows" if counts and (np.diff(values) == 1).all() else ""


def _draft_columns(
    table: Table, target: str, chosen: Sequence[str], weight: str, notes: list[str]
) -> tuple[Column, ...]:
    names = list(dict.fromkeys(map(table.require, chosen)))
    if not chosen:
        others = [column for column in table.columns if column not in (target, weight and table.require(weight))]
        reasons = {column: why_unused(table, column, target) for column in others}
        if all(reasons.values()):
            reasons = {column: "" if why == GIVES_AWAY else why for column, why in reasons.items()}
        names = [column for column in others if not reasons[column]]
        for reason in dict.fromkeys(filter(None, reasons.values())):
            left = [repr(column) for column in others if reasons[column] == reason]
            notes.append(f"Left out {listed(left if len(left) < 8 else [*left[:6], 'others'])}: {reason}.")
    if not names:
        raise GridwhyError(f"{table.name}: no column of measurements besides the target. Add some.")
    worded = [name for name in names if not table.is_numeric(name)]
    if worded:
        notes.append(f"Read {listed(list(map(repr, worded)))} as categories.")
    categories = {name: categories_of(table.texts(name), f"{table.name}, column {name!r}") for name in worded}
    return tuple(Column(_bare(name), table.unit(name), categories.get(name, ())) for name in names)


def _classes(table: Table, column: str, kind: Kind, notes: list[str]) -> tuple[str, ...]:
    """The class names, each as first spelt; none for a quantity, nor for two numbers, which are two grades."""
    if not table.is_numeric(column):
        if kind == "quantity":
            raise GridwhyError(f"{table.name}, column {column!r}: it holds words, which are classes and no quantity.")
        return categories_of(table.texts(column), f"{table.name}, column {column!r}")
    values = table.numbers(column)
    levels = np.unique(values[~np.isnan(values)])
    coded = (
        len(levels) <= min(MOST_CODES, len(table) / ROWS_A_CLASS) and (levels % 1 == 0).all() and not table.unit(column)
    )
    if len(levels) < 3 or kind == "quantity" or not (coded or kind == "classes"):
        return ()
    limits.GRADES.check(len(levels), f"{table.name}, column {column!r}")
    names = tuple(f"{level:.12g}" for level in levels)
    if kind == "auto":
        notes.append(f"Read {column!r} as the classes {listed(names)}, not as a quantity.")
    return names


def _targets(table: Table, column: str, expert: RuleModel | None, classes: Sequence[str]) -> Array:
    known: dict[str, float] = {name: index for index, name in enumerate(classes)}
    numeric = table.is_numeric(column)
    if expert and not (expert.base.ordered and numeric):
        utilities = expert.base.utilities
        known = dict(zip(expert.base.grades, utilities, strict=True))
        if expert.threshold is not None:
            known |= {expert.verdicts[0]: utilities[0], expert.verdicts[1]: utilities[-1]}
    if not known:
        return table.numbers(column)
    texts = table.texts(column)
    codes = category_codes(list(known), texts)
    if numeric and (codes == UNKNOWN).any() and all(map(cells.is_number, known)):  # 1.0 is the class 1
        codes = category_codes(list(known), [f"{value:.12g}" for value in table.numbers(column).tolist()])
    for row in np.flatnonzero(codes == UNKNOWN).tolist():
        raise GridwhyError(
            f"{table.place(row)}, column {column!r}: {texts[row][:40]!r} is unknown. Use one of: {', '.join(known)}."
        )
    return np.array([*known.values(), np.nan])[np.nan_to_num(codes, nan=-1).astype(int)]


def _weights(table: Table, column: str) -> Array:
    weights = table.complete(column)
    if weights.min() < 0 or not weights.any():
        raise GridwhyError(
            f"{table.place(int(weights.argmin()))}, column {column!r}: give weights of 0 or more, not all 0."
        )
    return weights


def _group_column(table: Table, target: str) -> str | None:
    """One that is named as such; else an identifier that repeats, as a transformer's does in each of its samples."""
    if named := next((found for found in map(table.find, GROUP_COLUMNS) if found not in (None, target)), None):
        return named
    counts = {
        column: len(set(names)) + len(table) - len(names)
        for column in table.columns
        if column != target and (_IDENTIFIER.search(_bare(column)) or fold(_bare(column)) in ASSET_COLUMNS)
        for names in [[text for text in table.texts(column) if not is_blank(text)]]
    }
    repeating = [column for column, count in counts.items() if FEWEST_ASSETS <= count < len(table)]
    return min(repeating, key=counts.__getitem__, default=None)


def groups_of(table: Table, target: str) -> Array | None:
    """A row with no group is a group by itself."""
    if (column := _group_column(table, target)) is None:
        return None
    names = [f"\0{row}" if is_blank(text) else text for row, text in enumerate(table.texts(column))]
    numbers = {name: at for at, name in enumerate(dict.fromkeys(names))}
    return np.array([numbers[name] for name in names]) if len(numbers) > 1 else None


def _repeats(cases: Cases, held_out: Cases, name: str) -> str:
    """Says so if the held-out rows are the training rows again. A table of few distinct rows repeats by nature."""
    seen = {row.tobytes() for row in cases.inputs}
    shared = sum(row.tobytes() in seen for row in held_out.inputs)
    same = cases.inputs.tobytes() == held_out.inputs.tobytes()
    if same or (2 * shared > len(held_out) and len(seen) > 0.9 * len(cases)):
        return f"{name}: {shared:,} of its {len(held_out):,} rows are training rows, so it would test nothing."
    return ""


def _split(table: Table, cases: Cases, labelled: bool, group: str | None) -> tuple[Cases, Cases, str]:
    """Neighbouring rows are near copies of each other, so rows are never held out one by one."""
    if len(cases) < FEWEST_ROWS:
        raise GridwhyError(
            f"{table.name}: {len(cases)} rows are too few to train and to test on. Give {FEWEST_ROWS} or more."
        )
    classes = cases.targets if labelled else np.zeros(len(cases))
    blocks = blocks_of(cases, classes, in_order=True)
    folds = deal(classes, blocks, HELD_OUT_PARTS, seed=0)
    whole = [fold for fold in np.unique(folds)[::-1] if set(classes[folds != fold]) == set(classes)]
    if not whole:
        raise GridwhyError(f"{table.name}: no rows can be held out without losing a class. Give a held-out table.")
    held = folds == whole[0]
    how = f"whole groups of column {group!r}" if blocks is cases.groups else "stretches of consecutive rows"
    return cases.take(~held), cases.take(held), f"Held out {held.sum():,} of {len(cases):,} rows, in {how}."
