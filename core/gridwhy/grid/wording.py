"""Generator decisions in plain sentences."""

from collections.abc import Sequence

from gridwhy.grid.scores import Alarm
from gridwhy.words import listed, significant

MOST_NAMED = 10
MOST_DESCRIBED = 3
UNKNOWN_UNIT = "power units"


def listing(names: Sequence[str]) -> str:
    many = len(names) > MOST_NAMED
    return listed([*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"] if many else names)


def amount(value: float, unit: str = "") -> str:
    return f"{significant(value)} {unit}".rstrip()


def imbalance(mismatch: float, unit: str) -> str:
    return f"{amount(abs(mismatch), unit)} {'less' if mismatch < 0 else 'more'} than its own motion accounts for"


def verdict(alarms: Sequence[Alarm], in_doubt: bool) -> str:
    faulty = [alarm.generator for alarm in alarms if not alarm.standing]
    offset = [alarm.generator for alarm in alarms if alarm.standing]
    parts = [f"{listing(names)} {what}" for names, what in ((faulty, "faulty"), (offset, "off balance")) if names]
    return "; ".join(parts) or ("no alarm, but in doubt" if in_doubt else "healthy")


def alarm_sentence(alarm: Alarm, unit: str) -> str:
    ending = "" if alarm.cleared is None else f" It cleared at {alarm.cleared:.2f} s."
    if alarm.size is None:
        return f"{alarm.generator} alarmed at {alarm.time:.2f} s: its angle and speed look like a fault's.{ending}"
    since = "from the start" if alarm.onset is None else f"from about {alarm.onset:.1f} s"
    return (
        f"{alarm.generator} alarmed at {alarm.time:.2f} s: {since} it delivers {imbalance(alarm.size, unit)}.{ending}"
    )


def run_sentence(alarms: Sequence[Alarm], unit: str) -> str:
    most = MOST_DESCRIBED if alarms and alarms[0].size is not None else 1  # with no sizes, all would read alike
    described = [alarm_sentence(alarm, unit) for alarm in alarms[:most]]
    if others := [alarm.generator for alarm in alarms[most:]]:
        described.append(f"{listing(others)} alarmed too.")
    return " ".join(described)
