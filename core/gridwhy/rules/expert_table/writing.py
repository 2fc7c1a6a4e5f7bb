"""From a model to an expert table."""

from collections import Counter
from dataclasses import replace
from typing import Any, TypeAlias

from gridwhy.files.export import Form, table_bytes
from gridwhy.files.tables import fold
from gridwhy.rules import sparse, table_settings
from gridwhy.rules.base import RuleBase
from gridwhy.rules.constraints import Constraints, RuleBounds
from gridwhy.rules.expert_table.headings import CLASS, FIRED, FREE, INPUT, other_columns
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets import table as set_table
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.rules.written import WrittenRule, decided

_Marks: TypeAlias = tuple[bool, tuple[float | None, ...], tuple[float | None, ...]]  # a lock, lower and upper bounds


def to_table(model: RuleModel, form: Form = "csv") -> bytes:
    """The rules that decide, with their names, locks, bounds and settings, as `from_table` reads them."""
    base, constraints, settings = model.base, _holding(model), table_settings.rows_of(model)
    rules, marks = _marked_rules(base, constraints)
    about: dict[str, list[Any]]
    if isinstance(base, RuleSet):
        columns, about, settings = set_table.condition_columns(base), {}, set_table.input_rows(base) + settings
    else:
        columns, about = _condition_columns(base, rules)
    columns["weight"] = [rule.weight for rule in rules]
    for at, (grade, utility) in enumerate(zip(base.grades, base.utilities, strict=True)):
        heading = f"{grade}={str(utility).removesuffix('.0') if base.ordered else CLASS}"
        columns[heading] = [rule.beliefs[at] for rule in rules]
    columns |= about
    if constraints.locked:
        columns["locked"] = ["yes" * locked for locked, _, _ in marks]
    for at, grade in enumerate(base.grades if constraints.bounds else ()):
        for side, end in enumerate(("min", "max")):
            given = [own[side][at : at + 1] for _, *own in marks]
            columns[f"{grade} {end}"] = [(FREE if own[0] is None else own[0]) if own else None for own in given]
    if model.threshold is not None:
        columns["threshold"] = [model.threshold] * len(rules)
    if model.drafted and model.fired is not None and not base.written:
        columns[FIRED] = model.fired.tolist()
    columns |= dict(zip(table_settings.COLUMNS, map(list, zip(*settings, strict=True)), strict=False))
    length = max(map(len, columns.values()))
    return table_bytes({name: own + [None] * (length - len(own)) for name, own in columns.items()}, form)


def _holding(model: RuleModel) -> Constraints:
    """The model's constraints, with each bound widened to hold the belief that is written beside it."""

    def widened(ends: tuple[float | None, ...], rule: int, further: Any) -> tuple[float | None, ...]:
        pairs = zip(ends, model.base.beliefs[rule].tolist(), strict=True)
        return tuple(None if end is None else further(end, belief) for end, belief in pairs)

    bounds = model.constraints.bounds
    held = (RuleBounds(b.rule, widened(b.low, b.rule, min), widened(b.high, b.rule, max)) for b in bounds)
    return replace(model.constraints, bounds=tuple(held))


def _condition_columns(base: RuleBase, rules: list[WrittenRule]) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
    """Each input's column; and the columns with its names, its weight and its reference values."""
    columns: dict[str, list[Any]] = {}
    about: dict[str, list[Any]] = {}
    taken = other_columns([attribute.name for attribute in base.attributes], base.grades)
    for at, attribute in enumerate(base.attributes):
        name, spans = attribute.name, [rule.spans[at] for rule in rules]
        name = f"{INPUT} {name}" if {fold(name), fold(name.replace(".", ""))} & taken or "=" in name else name
        conditions = [sparse.condition_of(span, attribute) for span in spans]
        columns[replace(attribute, name=name).title] = [sparse.cell_of(each) for each in conditions]
        if base.written and (attribute.labels or sparse.references_for(conditions) != attribute.references):
            about[f"{name} references"] = list(attribute.references)
            if attribute.labels:
                about[f"{name} label"] = list(attribute.labels)
        elif attribute.labels:
            about[f"{name} label"] = [attribute.labels[span.first] for span in spans]
        if attribute.weight != 1:
            about[f"{name} weight"] = [attribute.weight] * len(rules)
    return columns, about


def _marked_rules(base: RuleBase, constraints: Constraints) -> tuple[list[WrittenRule], list[_Marks]]:
    """The rows to write, each with its lock and bounds. A combination with marks of its own gets a row of its own."""
    locked, bounds = set(constraints.locked), {own.rule: (own.low, own.high) for own in constraints.bounds}

    def marks(rule: int) -> _Marks:
        return (rule in locked, *bounds.get(rule, ((), ())))

    if not base.written:
        return [sparse.single_rule(base, rule) for rule in range(len(base))], list(map(marks, range(len(base))))
    shared = Counter(rule for own in base.decided for rule in own.tolist())
    apart = {
        rule
        for own in base.decided
        for mixed in [len(set(map(marks, own.tolist()))) > 1]
        for rule in own.tolist()
        if mixed or shared[rule] > 1
    }
    marked = locked | set(bounds)
    rules = sparse.as_written(base, marked & apart | (marked - set(shared)))
    return rules, [marks(int(own[0])) if len(own) else (False, (), ()) for own in decided(rules, base.shape)]
