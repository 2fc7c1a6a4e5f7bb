"""Taking an edited table back into the model that it came from."""

from dataclasses import replace

from gridwhy.errors import GridwhyError
from gridwhy.files.tables import fold
from gridwhy.rules.assurance import as_edited, rechecked
from gridwhy.rules.carrying import with_confidence_of, with_grades, with_rules
from gridwhy.rules.model import RuleModel


def adopt(model: RuleModel, table: RuleModel) -> RuleModel:
    """The table's rules in place of a model's, keeping its verdicts and the cases that test it."""
    old, base = model.base, table.base
    known = {fold(attribute.name): attribute for attribute in old.attributes}
    if list(known) != [fold(attribute.name) for attribute in base.attributes] or old.ordered != base.ordered:
        wanted = ", ".join(attribute.name for attribute in old.attributes)
        raise GridwhyError(f"These rules are about other inputs. This rule base needs, in order: {wanted}.")
    attributes = tuple(
        replace(new, name=was.name, unit=new.unit or was.unit)
        for was, new in zip(old.attributes, base.attributes, strict=True)
    )
    base, constraints = replace(base, attributes=attributes), table.constraints
    if not base.ordered:  # classes keep their places and their spelling, whatever the order of the columns
        places = {fold(grade): at for at, grade in enumerate(old.grades)}
        order = sorted(range(len(base.grades)), key=lambda at: places.get(fold(base.grades[at]), len(places)))
        spelt = [old.grades[places[fold(grade)]] if fold(grade) in places else grade for grade in base.grades]
        base, constraints = with_grades(replace(base, grades=tuple(spelt)), constraints, order)
    constraints = replace(model.constraints, locked=constraints.locked, bounds=constraints.bounds)
    adopted = with_rules(
        model, base, base, constraints, model.threshold if table.threshold is None else table.threshold
    )
    adopted = replace(adopted, drafted=table.drafted, tuned=False)
    own = table.earned is None or as_edited(model).earned is None  # whether the table's confidence is the better guide
    if own and as_edited(table).earned is not None and set(table.judge.names) == set(adopted.judge.names):
        adopted = replace(with_confidence_of(adopted, table), margin=table.margin, earned=table.earned)
        return adopted if table.earned is None else rechecked(adopted, replace(model, earned=table.earned))
    return rechecked(adopted, model)
