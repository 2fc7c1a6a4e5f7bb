"""Labels files that come with an import. One can only name records of that same import, so it reads nothing itself."""

import posixpath
from collections.abc import Mapping, Sequence

from gridwhy.errors import Code, GridwhyError
from gridwhy.files.archives import Entry
from gridwhy.files.cells import class_key
from gridwhy.files.tables import parse_table
from gridwhy.lines.labels import COLUMNS, LabelRow, label_rows, match_rows
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.summary import Problem, Summary
from gridwhy.workspace.store.labels import Field

_FIELDS: dict[Field, str] = {"label": "label", "event": "group"}  # and their columns


def take_labels(
    workspace: Workspace, files: Sequence[Entry], record_ids: Mapping[str, str], summary: Summary, overrule: bool
) -> None:
    """`record_ids` go by the imported paths; that of a file which could not be read is empty."""
    said: dict[str, tuple[str, LabelRow]] = {}
    disputed = set()
    for file in files:
        for record_id, row in _rows(file, record_ids, summary):
            first = said.setdefault(record_id, (file.name, row))[1]
            if class_key(first.label) != class_key(row.label):
                disputed.add(record_id)
                reason = (
                    f"{row.place}: {row.file} is labelled “{row.label}”, but {first.place} labels the same samples "
                    f"“{first.label}”, as {first.file}. Neither was taken. Keep one."
                )
                summary.label_problems.append(Problem(file.name, reason, record_id))
    with workspace.database.transaction():
        for file in files:
            rows = {key: row for key, (name, row) in said.items() if name == file.name and key not in disputed}
            origin = posixpath.basename(file.name)
            for field, given in _FIELDS.items():
                values = {key: value for key, row in rows.items() if (value := getattr(row, given))}
                kept = workspace.labels.say(field, values.items(), "file", origin, overrule)
                summary.labelled += (len(values) - len(kept)) * (field == "label")
                for key, label in kept.items():
                    held = f"the {given} “{label.value}”" if label.value else f"no {given}"
                    reason = f"{rows[key].file} keeps {held} ({label.whose}), though {origin} says “{values[key]}”."
                    code = Code.INPUT if label.source == "review" else Code.HAND_LABELS
                    summary.kept_labels.append(Problem(rows[key].file, reason, key, code))


def _rows(file: Entry, record_ids: Mapping[str, str], summary: Summary) -> list[tuple[str, LabelRow]]:
    name = posixpath.basename(file.name)
    try:
        rows = label_rows(parse_table(file.read(), name, expect=COLUMNS))
    except GridwhyError as error:
        summary.label_problems.append(Problem(file.name, str(error)))
        return []
    matched = list(zip(rows, match_rows(rows, file.name, list(record_ids)), strict=True))
    found = [(record_ids[path], row) for row, path in matched if path and record_ids[path]]
    strays = [row for row, path in matched if path is None]
    if strays:
        more = f", nor are {len(strays) - 1:,} more" if len(strays) > 1 else ""
        reason = f"{strays[0].place}: {strays[0].file} is not among the imported files{more}. Import them together."
        summary.label_problems.append(Problem(file.name, reason))
    return found
