"""What an expert table says besides its rules: three columns, with a setting in each row."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from gridwhy.errors import GridwhyError
from gridwhy.evidence.confidence import Confidence
from gridwhy.files import cells
from gridwhy.files.export import plain_text
from gridwhy.files.tables import Table, fold
from gridwhy.rules.assurance import as_edited, numbers_of
from gridwhy.rules.decision import Margin
from gridwhy.rules.model import RuleModel

COLUMNS = ("setting", "setting of", "setting value")
SETTINGS = (
    *("target", "verdict below", "verdict above", "drafted", "simulated", "freedom", "lowest case", "highest case"),
    *("confident from", "proven", "held out", "most clash", "edited", "check sum"),
    *("input", "top", "bottom", "category", "scale", "reference value", "name"),
)
_WORDS = {"scale": ("log", "linear")} | dict.fromkeys(("drafted", "simulated", "proven", "edited"), ("yes", "no"))
Row: TypeAlias = tuple[str, str, Any]


class Listed:
    """The settings of a table; none, where it lacks the columns."""

    def __init__(self, table: Table) -> None:
        self.table = table
        columns = [map(plain_text, table.texts(name)) for name in COLUMNS] if has_settings(table) else []
        self.rows: dict[str, list[tuple[int, str, str]]] = {}
        for row, (setting, of, value) in enumerate(zip(*columns, strict=True)):
            if setting and fold(setting) not in map(fold, SETTINGS):
                raise GridwhyError(
                    f"{table.place(row)}: there is no setting {setting[:40]!r}. Correct it, or clear it."
                )
            if (words := _WORDS.get(fold(setting))) and fold(value) not in words:
                raise GridwhyError(f"{table.place(row)}: {setting} is {value[:40]!r}. Write {' or '.join(words)}.")
            self.rows.setdefault(fold(setting), []).append((row, of, value))
        self.marks = cells.decimal_marks(text for column in table.columns for text in set(table.texts(column)))

    def subjects(self, setting: str) -> list[str]:
        return list(dict.fromkeys(of for _, of, _ in self.rows.get(fold(setting), ())))

    def texts(self, setting: str, of: str = "") -> list[str]:
        return [value for _, own, value in self.rows.get(fold(setting), ()) if own == of]

    def text(self, setting: str, of: str = "", default: str = "") -> str:
        return next(iter(self.texts(setting, of)), default)

    def numbers(self, setting: str, of: str = "") -> list[float]:
        return [self.read(value, row) for row, own, value in self.rows.get(fold(setting), ()) if own == of]

    def number(self, setting: str, of: str = "") -> float | None:
        return next(iter(self.numbers(setting, of)), None)

    def read(self, text: str, row: int) -> float:
        try:
            value = cells.number(text, self.marks)
        except ValueError as why:
            raise GridwhyError(f"{self.table.place(row)}: {text[:40]!r} {why}.") from None
        if not np.isfinite(value):
            raise GridwhyError(f"{self.table.place(row)}: a number is missing. Fill it in.")
        return value


def has_settings(table: Table) -> bool:
    return all(map(table.find, COLUMNS))


def rows_of(model: RuleModel) -> list[Row]:
    """All that decides a verdict or its status, besides the rules; nothing for a plain expert's table."""
    plain, rows = RuleModel(model.base, model.base), list[Row]()
    if model.target != plain.target:
        rows.append(("target", "", model.target))
    if model.verdicts != plain.verdicts:
        rows += [("verdict below", "", model.verdicts[0]), ("verdict above", "", model.verdicts[1])]
    rows += [(name, "", "yes") for name, own in (("drafted", model.drafted), ("simulated", model.simulated)) if own]
    if model.constraints.freedom != plain.constraints.freedom:
        rows.append(("freedom", "", model.constraints.freedom))
    for attribute, ends in zip(model.base.attributes, [] if model.ranges is None else model.ranges, strict=False):
        rows += [("lowest case", attribute.name, ends[0]), ("highest case", attribute.name, ends[1])]
    if (sure := model.confidence) is not None:
        rows += [("confident from", "", sure.threshold)] * (sure.threshold is not None)
        rows += [("proven", name, "yes") for name, proven in zip(model.judge.names, sure.proven, strict=True) if proven]
        counts = {"cases": sure.events, "confident": sure.confident, "confident and wrong": sure.wrong}
        rows += [("held out", name, count) for name, count in counts.items()]
    if model.most_clash is not None:
        rows.append(("most clash", "", model.most_clash))
    if model.margin is not None:
        rows += [("held out", "margin", model.margin.width), ("held out", "explained", model.margin.explained)]
    rows += [("edited", "", "yes")] * (model.earned is not None)
    if (model.confidence or model.margin) and (model.earned is None or model.earned.tried):
        rows.append(("check sum", "", _check_sum(model)))
    return rows


def _check_sum(model: RuleModel) -> float:
    """Of the rules, and of the settings that say when to trust them.

    Beliefs are multiplied, so a tiny one that is rounded to 0 can turn a verdict. Hence their logarithms count too.
    """
    base, sure, margin = model.base, model.confidence, model.margin
    order = np.argsort(base.grades)
    trust = [model.most_clash or 0, *model.known_range.ravel(), *((margin.width, margin.explained) if margin else ())]
    if sure:
        trust += [
            sure.threshold or 0,
            *(proven for _, proven in sorted(zip(model.judge.names, sure.proven, strict=True))),
        ]
    sizes = 1e-4 * np.log(np.maximum(base.beliefs[:, order].ravel(), 1e-300))
    numbers = np.r_[np.arcsinh(np.r_[numbers_of(model), np.nan_to_num(trust)]), sizes]
    return round(float(numbers @ (2 + np.sin(np.arange(len(numbers))))), 6)


def applied(model: RuleModel, listed: Listed) -> RuleModel:
    """A table whose rules have been changed since its export keeps its settings, but has yet to be tried on cases."""
    model, stated = _with_settings(model, listed), listed.number("check sum")
    unchanged = stated is not None and abs(stated - _check_sum(model)) < 1e-4
    return model if unchanged and fold(listed.text("edited")) != "yes" else as_edited(model, tried=unchanged)


def _with_settings(model: RuleModel, listed: Listed) -> RuleModel:
    ends = [
        [listed.number(f"{end} case", each.name) for end in ("lowest", "highest")] for each in model.base.attributes
    ]
    ranges = np.array(ends, dtype=float)
    freedom, width = listed.number("freedom"), listed.number("held out", "margin")
    model = replace(
        model,
        constraints=model.constraints if freedom is None else replace(model.constraints, freedom=freedom),
        target=listed.text("target", default=model.target),
        verdicts=(listed.text("verdict below") or model.verdicts[0], listed.text("verdict above") or model.verdicts[1]),
        drafted=fold(listed.text("drafted")) == "yes",
        simulated=fold(listed.text("simulated")) == "yes",
        ranges=None if np.isnan(ranges).all() else np.where(np.isnan(ranges), model.known_range, ranges),
        most_clash=listed.number("most clash"),
        margin=None if width is None else Margin(width, listed.number("held out", "explained") or 0.0),
    )
    if (events := listed.number("held out", "cases")) is None:
        return model
    confident, wrong = (listed.number("held out", name) or 0.0 for name in ("confident", "confident and wrong"))
    proven = tuple(fold(listed.text("proven", name)) == "yes" for name in model.judge.names)
    return replace(model, confidence=Confidence(listed.number("confident from"), proven, int(events), confident, wrong))
