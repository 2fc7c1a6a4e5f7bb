"""Corrections to a device's wiring, as plain data that can be stored for the device."""

import math
from collections.abc import Iterable, Sequence
from typing import TypedDict

from gridwhy.errors import GridwhyError
from gridwhy.files.waveforms import Channel
from gridwhy.words import listed, significant

ACTIONS = ("scale", "swap", "ignore", "acb", "keep")


class Correction(TypedDict):
    """`scale` multiplies each channel by its factor, `swap` exchanges two, and `ignore` leaves them unread.
    `acb` says that they rotate A-C-B, and `keep` that they are right as recorded, whatever the check `code` finds.
    """

    code: str  # of the finding that it answers; empty if a person made it unasked
    action: str
    channels: list[int]
    factors: list[float]


def correction(code: str, action: str, channels: Iterable[int], factors: Iterable[float] = ()) -> Correction:
    return Correction(code=code, action=action, channels=[*map(int, channels)], factors=[*map(float, factors)])


def check_corrections(corrections: Iterable[Correction], channels: int, name: str) -> None:
    for found in corrections:
        action, rows, factors = found["action"], found["channels"], found["factors"]
        if action not in ACTIONS:
            raise GridwhyError(f"{name}: {action!r} is no correction. Use {listed(ACTIONS, 'or')}.")
        if not rows or not all(0 <= row < channels for row in rows) or (action == "swap" and len(set(rows)) != 2):
            raise GridwhyError(f"{name}: a correction doesn't fit its {channels} channels. Choose ones that it has.")
        if action == "scale" and (len(factors) != len(rows) or not all(1e-9 < abs(f) < math.inf for f in factors)):
            raise GridwhyError(f"{name}: a channel can't be multiplied by that. Give a number other than 0.")


def rewiring(corrections: Iterable[Correction]) -> dict[int, tuple[int, float]]:
    """For each channel that they change, the recorded channel to read and its factor: 0 if it is ignored."""
    wired: dict[int, tuple[int, float]] = {}
    for found in corrections:
        rows = found["channels"]
        now = [wired.get(row, (row, 1.0)) for row in rows]
        if found["action"] == "swap":
            wired |= dict(zip(rows, reversed(now), strict=True))
        elif found["action"] in ("scale", "ignore"):
            factors = found["factors"] if found["action"] == "scale" else [0.0] * len(rows)
            wired |= {row: (source, old * new) for row, (source, old), new in zip(rows, now, factors, strict=True)}
    return wired


def describe(found: Correction, channels: Sequence[Channel]) -> str:
    """As an order, to stand on a button or in a list."""
    names = [channels[row].name for row in found["channels"]]
    if found["code"] == "rotation":
        return f"Take the rotation as {'A-C-B' if found['action'] == 'acb' else 'A-B-C'}"
    if found["action"] != "scale":
        wording = {"swap": "Swap {}", "ignore": "Ignore {}", "acb": "Take {} as rotating A-C-B"}
        return wording.get(found["action"], "Take {} as recorded").format(listed(names))
    factors = found["factors"]
    if set(factors) == {-1}:
        return f"Reverse {listed(names)}"
    if len(set(factors)) == 1:
        return f"Multiply {listed(names)} by {significant(factors[0])}"
    return f"Multiply {listed([f'{name} by {significant(f)}' for name, f in zip(names, factors, strict=True)])}"
