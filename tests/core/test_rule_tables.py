from dataclasses import replace

import numpy as np
import pytest

import gridwhy
from gridwhy.errors import GridwhyError
from gridwhy.files.tables import read_table
from gridwhy.rules import editing
from gridwhy.rules.attribute import Attribute
from gridwhy.rules.cases import Cases
from gridwhy.rules.constraints import Constraints, RuleBounds
from gridwhy.rules.dataset import prepare
from gridwhy.rules.editing import RuleEdit
from gridwhy.rules.expert_table.adopting import adopt
from gridwhy.rules.expert_table.reading import read_model
from gridwhy.rules.expert_table.writing import to_table
from gridwhy.rules.model import RuleModel
from gridwhy.rules.sets.drafting import Drafting
from rule_examples import WORKED_TABLE, ramp_cases, worked

HEADER, *RULES = WORKED_TABLE.splitlines()


@pytest.fixture
def written(tmp_path):
    def write(content, name="rules.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        WORKED_TABLE,
        WORKED_TABLE.replace(",", ";").replace(".", ","),
        WORKED_TABLE.replace(",", "\t").encode("utf-16"),
        "Leak rules, revision 3\n\n" + WORKED_TABLE.replace("\n", "\r\n"),
        "\n".join([HEADER.upper().replace("=", " = "), *reversed(RULES), ""]),
        "\n".join([f"Rule,{HEADER},Remarks", *(f"{at},{rule},checked" for at, rule in enumerate(RULES)), ""]),
        WORKED_TABLE.replace("1,1,1,0,0,1", "1,1,1,,,1"),
    ],
)
def test_tables_as_people_save_them_give_the_worked_score(written, content):
    assert gridwhy.read_rules(written(content)).predict([[0.25, 0.6]]) == pytest.approx([0.314149], abs=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WORKED_TABLE + RULES[1], "line 6.*a 0 and b 1 is repeated"),
        (WORKED_TABLE.replace("0.2,0.8", "0.4,0.8"), "line 3.*sum to 1.2"),
        (WORKED_TABLE.replace("0.2,0.8", "-0.2,0.8"), "line 3.*negative"),
        (WORKED_TABLE.replace("0.2,0.8", ",0.8"), "line 3.*missing"),
        (WORKED_TABLE.replace("1,0.8,", "1,0,"), "line 3.*weight"),
        (WORKED_TABLE.replace("high=1", "high=most"), "high=most"),
        (WORKED_TABLE.replace("high=1", "high=0.5"), "utilities"),
        (WORKED_TABLE.replace("=", ""), "NAME=UTILITY"),
        ("\n".join([HEADER, *RULES[:2], ""]), "two or more reference values"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(written, content, message):
    with pytest.raises(GridwhyError, match=f"rules.csv.*{message}"):
        read_model(written(content))


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("ordered", [True, False])
def test_export_and_import_keep_everything(written, form, ordered):
    attributes = (Attribute("=flow", (-1.5, 2), ("<b>low", "=high"), "m³/s"), Attribute("b", (0, 1e-3), weight=0.5))
    base = replace(
        worked((0.2, 0.5, 0)), attributes=attributes, ordered=ordered, utilities=(0, 1, 2), grades=("-a", "b", "c")
    )
    constraints = Constraints(locked=(2,), bounds=(RuleBounds(1, (0.1, 0.4, 0), (0.3, 0.6, 0.2)),))
    model = RuleModel(base, base, constraints, threshold=0.7 if ordered else None)
    read = read_model(written(to_table(model, form), f"rules.{form}"))
    assert (editing.differences(model, read), read.constraints, read.base.ordered) == ([], constraints, ordered)
    assert [(a.name, a.labels) for a in read.base.attributes] == [(a.name, a.labels) for a in attributes]


def test_an_imported_table_keeps_the_models_cases_and_must_fit_it(written):
    model = RuleModel(worked(), worked(), threshold=0.5, training=ramp_cases(0))
    adopted = adopt(model, read_model(written(WORKED_TABLE.replace("0.2,0.8", "0.3,0.7"))))
    assert (adopted.training, adopted.threshold, adopted.expert.beliefs[1, 0]) == (model.training, 0.5, 0.3)
    with pytest.raises(GridwhyError, match="other inputs"):
        adopt(model, read_model(written(WORKED_TABLE.replace("a,", "c,"))))


def test_groups_are_held_out_whole(written):
    rows = "\n".join(f"{row % 8},{row % 8 + row / 1000},{row % 3}" for row in range(80))
    dataset = prepare(read_table(written(f"run,a,y\n{rows}\n")), "y", hold_out=True)
    assert [column.name for column in dataset.columns] == ["a"] and len(dataset.held_out) == 20
    assert not set(dataset.cases.inputs.astype(int).ravel()) & set(dataset.held_out.inputs.astype(int).ravel())


def test_words_are_classes_whatever_their_case(written):
    dataset = prepare(read_table(written("a,kind\n1,Arc\n2,arc \n8,Tree\n9,TREE\n")), "kind")
    model = dataset.draft(Drafting())
    assert (model.base.grades, dataset.cases.targets.tolist()) == (("Arc", "Tree"), [0, 0, 1, 1])
    assert model.drafted and not model.base.ordered


@pytest.mark.parametrize(
    ("edit", "failing"),
    [
        (RuleEdit(0, (0.6, 0.4, 0), 1), []),
        (RuleEdit(0, (0.333, 0.333, 0.333), 1), []),
        (RuleEdit(0, (0.6, 0.6, 0), 1), ["Sum"]),
        (RuleEdit(0, (0.6, 0.1, 0), 1), ["Sum"]),
        (RuleEdit(0, (0.6, 0.1, 0), 1, incomplete=True), []),
        (RuleEdit(0, (0.5, 0.1, 0.4), 1), ["Shape"]),
        (RuleEdit(0, (0.6, 0.4, 0), 1, low=(0.7, 0, 0), high=(1, 1, 1)), ["Bounds"]),
        (RuleEdit(0, (1.2, 0, -0.2), 0), ["Bounds", "Weight"]),
    ],
)
def test_an_edit_is_made_only_when_every_check_passes(edit, failing):
    model = RuleModel(worked(), worked())
    assert [check.name for check in editing.check(model, edit) if not check.passed] == failing
    if failing:
        with pytest.raises(GridwhyError, match="If a is 0 and b is 0"):
            editing.edit_rule(model, edit)
    else:
        edited = editing.edit_rule(model, edit)
        assert edited.base.beliefs[0] == pytest.approx(edit.beliefs, abs=1e-3) == edited.expert.beliefs[0]


def test_an_edit_names_the_cases_it_fixes_and_breaks():
    cases = Cases(np.array([[0, 0], [0, 0], [1, 1]]), [1, 0, 1])
    model = RuleModel(worked(), worked(), threshold=0.5, held_out=cases)
    edited = editing.edit_rule(model, RuleEdit(0, (0, 0, 1), 1, locked=True))
    effect = editing.effect(model, edited)
    assert (effect.fixed.tolist(), effect.broken.tolist()) == ([0], [1])
    assert editing.differences(model, edited) == [
        ("If a is 0 and b is 0: beliefs", "1, 0, 0", "0, 0, 1"),
        ("If a is 0 and b is 0: lock", "none", "locked"),
    ]
