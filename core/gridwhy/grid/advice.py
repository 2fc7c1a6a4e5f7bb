"""What to do about a generator run's verdict."""

from collections.abc import Sequence

from gridwhy.grid.oscillations.result import Oscillation, RingDown
from gridwhy.grid.oscillations.wording import POOR_DAMPING
from gridwhy.grid.scores import Alarm
from gridwhy.grid.wording import MOST_DESCRIBED, listing

RECALIBRATE = "Calibrate on healthy runs like this one, then judge it again."


def on_alarms(alarms: Sequence[Alarm], *, in_doubt: bool) -> str:
    who, its = listing([alarm.generator for alarm in alarms]), "their" if alarms[1:] else "its"
    if in_doubt:
        return f"Before acting, have an engineer compare the readings of {who} with the plant's own meters and log."
    lost = any(alarm.size is not None and alarm.size < 0 and alarm.cleared is None for alarm in alarms)
    return (
        f"Ask the operators of {who} whether a set-point was changed. If not, have {its} turbine and governor checked."
        + " Cover the lost power from reserve meanwhile." * lost
    )


def on_oscillations(oscillations: Sequence[Oscillation], *, in_doubt: bool) -> str:
    return " ".join(dict.fromkeys(_on_oscillation(one, in_doubt) for one in oscillations[:MOST_DESCRIBED]))


def _on_oscillation(one: Oscillation, in_doubt: bool) -> str:
    if one.unit is None:
        where = f"beyond {one.beyond}" if one.beyond else f"at {one.source}" if one.source else "that is not measured"
        return f"Have an engineer look for a cycling unit or load {where}, and check the grid's damping."
    if in_doubt:
        return f"Before acting, have an engineer check {one.source}'s own records for this swing."
    part = {"exciter": "exciter and stabiliser", "governor": "governor"}.get(one.control or "", "governor and exciter")
    if one.swing.episode.end is not None:
        return f"It has stopped, but may return. Have {one.source}'s {part} checked."
    return (
        f"Call {one.source}'s operators now, and have its {part} checked. If the swing goes on, "
        "have them take manual control or lower its output."
    )


def on_quiet(ringdowns: Sequence[RingDown], flawed: Sequence[str], *, in_doubt: bool) -> str:
    """`flawed` are the places whose readings can't be trusted."""
    if in_doubt and flawed:
        return f"This is no all-clear. Have the sensors and the data link of {listing(flawed)} checked."
    if in_doubt:
        return "This is no all-clear. Have an engineer look into the doubts, with a longer recording if there is one."
    if any(one.episode.damping < POOR_DAMPING for one in ringdowns):
        return "Nothing is urgent, but a swing died away slowly. Have the stabilisers' settings reviewed."
    return "No action is needed."
