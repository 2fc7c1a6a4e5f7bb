"""All the wiring checks of one record, in the order in which each needs the others."""

from collections.abc import Sequence

from gridwhy.records.corrections import correction
from gridwhy.records.wiring.measured import Measured
from gridwhy.records.wiring.phases import check_order, check_phases
from gridwhy.records.wiring.residual import check_residual

Pair = tuple[Measured | None, Measured | None]  # a bay's currents and voltages


def check_wiring(pairs: Sequence[Pair]) -> None:
    """Leaves each set with its findings, its waveforms put right, and its order of rotation."""
    currents = [found for found, _ in pairs if found]
    voltages = list(dict.fromkeys(found for _, found in pairs if found))
    for found in currents:
        if found.live:
            check_phases(found)
            check_residual(found)
    for found in voltages:
        check_phases(found, [its for its, other in pairs if its and its.live and other is found])
        check_residual(found)

    seen = {found: found.rotation() for found in (*voltages, *currents)}
    usual = next(filter(None, seen.values()), "ABC")
    led = {its: other for its, other in pairs if its and other and seen[other]}
    for found in seen:
        if found not in led:
            found.order = _order(found, seen[found], usual)
    for its, other in led.items():
        its.order = other.order
        if seen[its] not in ("", seen[other]) and len(its.phase_rows) == len(other.phase_rows) == 3:
            check_order(its, other)


def _order(found: Measured, seen: str, usual: str) -> str:
    rows = [row for role, row in found.rows.items() if role != found.residual_role]
    settled = [told for told in found.recording.corrections if set(told["channels"]) & set(rows)]
    if any(told["action"] == "acb" for told in settled):
        return "ACB"
    if seen == "ACB":
        return seen if found.report("The phases rotate A-C-B.", True, correction("rotation", "acb", rows)) else "ABC"
    return seen or usual
