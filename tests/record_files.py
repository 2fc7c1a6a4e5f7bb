"""Small record files for the tests, written without the product's own writer."""

import struct
from pathlib import Path

import numpy as np

RAW = np.array([[10, -20], [300, 40], [-500, 60], [70, -800], [9, 1]])  # five samples of two channels
STATUS = [[0, 1], [0, 1], [1, 1], [1, 0], [1, 0]]
VALUES = (RAW * [0.5, 2.0] + [1.0, 0.0]).T
CONFIG = {
    "head": "North yard,Relay 7,1999",
    "counts": "4,2A,2D",
    "current": "1,IA,A,Feeder 1,A,0.5,1.0,0,-32767,32767,400,5,S",
    "voltage": "2,VA,A,Feeder 1,kV,2.0,0,0,-32767,32767,100,1,P",
    "status": "1,Trip,,,0\n2,Closed,,,1",
    "frequency": "50",
    "rates": "1\n1000,5",
    "started": "03/02/2021,10:00:00.000000",
    "triggered": "03/02/2021,10:00:00.002000",
    "format": "ASCII",
    "multiplier": "1",
}
STAMPS = (0, 1000, 2000, 3000, 4000)


def config(**changed: str) -> bytes:
    return ("\n".join((CONFIG | changed).values()) + "\n").replace("\n", "\r\n").encode()


def text_rows(raw=RAW, stamps=STAMPS) -> bytes:
    rows = [[n + 1, stamp, *row, *STATUS[n % 5]] for n, (row, stamp) in enumerate(zip(raw, stamps, strict=True))]
    return "".join(",".join(map(str, row)) + "\r\n" for row in rows).encode()


def binary_rows(code="h", raw=RAW, stamps=STAMPS) -> bytes:
    return b"".join(
        struct.pack(f"<II2{code}H", n + 1, stamp, *row, STATUS[n % 5][0] + 2 * STATUS[n % 5][1])
        for n, (row, stamp) in enumerate(zip(raw, stamps, strict=True))
    )


def ground_fault(rate=4000.0, frequency=50.0, onset=0.06, length=0.2, dividers=(1.0, 1.0, 1.0), sag=0.8):
    """Three phases on an isolated network whose phase A is earthed at `onset`: the times, and the waves by role."""
    times = np.arange(round(length * rate)) / rate
    angle = 2 * np.pi * frequency * times
    faulted = times >= onset
    shift = -sag * np.cos(angle) * faulted
    waves = {}
    for phase, turn in zip("abc", (0, -2 * np.pi / 3, 2 * np.pi / 3), strict=True):
        waves[f"I{phase}"] = 100 * np.cos(angle + turn - 0.3) + (phase == "a") * 30 * np.cos(angle) * faulted
    for phase, turn, divider in zip("abc", (0, -2 * np.pi / 3, 2 * np.pi / 3), dividers, strict=True):
        waves[f"V{phase}"] = 8000 * divider * (np.cos(angle + turn) + shift)
    return times, waves


def write_record(path: Path, channels: dict[str, np.ndarray], device="Relay 7", rate=4000.0, trigger=0.06) -> Path:
    """An ASCII record in secondary values, ratio 100. A channel whose name holds an I is a current."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count = len(next(iter(channels.values())))
    described = [
        f"{n},{name},,,{'A' if 'I' in name else 'V'},0.0001,0,0,-9999999,9999999,100,1,S"
        for n, name in enumerate(channels, 1)
    ]
    lines = [f"North yard,{device},1999", f"{len(channels) + 1},{len(channels)}A,1D", *described, "1,Trip,,,0"]
    lines += [
        "50",
        "1",
        f"{rate},{count}",
        "03/02/2021,10:00:00.000000",
        f"03/02/2021,10:00:{trigger:09.6f}",
        "ASCII",
        "1",
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    index = np.arange(count)
    table = [index + 1, index * 1e6 / rate, *(wave * 100 for wave in channels.values()), index > 0.7 * count]
    np.savetxt(path.with_suffix(".dat"), np.round(table).T, fmt="%d", delimiter=",")
    return path


def two_bays(onset=0.06):
    """A healthy feeder, a faulted one, and their bus."""
    healthy, faulted = ground_fault(onset=9)[1], ground_fault(onset=onset)[1]
    feeders = {f"F{n} I{phase}": waves[f"I{phase}"] for n, waves in ((1, healthy), (2, faulted)) for phase in "abc"}
    return feeders | {f"U{phase}": faulted[f"V{phase}"] for phase in "abc"}
