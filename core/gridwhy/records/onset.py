"""When a disturbance begins: the first departure from what the cycle before would have repeated."""

from collections.abc import Iterable

import numpy as np

from gridwhy.arrays import Array

_OPENING = 0.2  # cycles at the start that are taken to be undisturbed
_LEAST_CONTRAST = 6.0  # the departure over the noise, below which there is no event
_CLEAR_CONTRAST = 20.0  # and above which it counts even if another channel is far clearer later on
_FEWEST_STEPS = 16  # of the converter: a channel that spans fewer holds only its flicker
_SHARE_OF_PEAK = 0.2  # a departure this large is the event, and is followed back to where it left the noise


def find_onset(waves: Iterable[Array], cycle: float) -> int | None:
    """The sample where the clearest channels first depart, or None where none does. `cycle` is in samples."""
    events = [event for wave in waves if (event := _event(wave, cycle))]
    if not events:
        return None
    clearest = max(contrast for contrast, _ in events)
    return min(start for contrast, start in events if contrast >= min(0.5 * clearest, _CLEAR_CONTRAST))


def _event(wave: Array, cycle: float) -> tuple[float, int] | None:
    """How far one channel's departure stands above its noise, and where it starts."""
    block, whole = max(2, round(_OPENING * cycle)), int(np.ceil(cycle))
    if wave.size < 2 * block:
        return None
    if _is_flicker(wave):
        return None
    steps = np.arange(wave.size)
    departure = np.abs(wave - np.interp(steps - cycle, steps, wave))
    # A steady wave fills over half its swing in any opening. One that doesn't was disturbed inside its first cycle,
    # where there is no cycle before to compare with.
    early = np.abs(wave[:block]).max() < 0.35 * np.abs(wave[: whole + block]).max()
    first = 0 if early else whole
    departure[:whole] = np.abs(wave[:whole] - wave[:block].mean()) if early else 0.0
    if wave.size < first + block:
        return None
    peak = departure.max()
    noise = max(departure[first : first + block].max(), 0.005 * np.abs(wave).max())
    if peak <= _LEAST_CONTRAST * noise:
        return None
    crossing = int(np.argmax(departure > max(_SHARE_OF_PEAK * peak, 3 * noise)))
    since = max(0, crossing - whole // 2)
    calm = np.flatnonzero(departure[since:crossing] <= 1.5 * noise)
    return peak / noise, since + int(calm[-1]) + 1 if calm.size else crossing


def _is_flicker(wave: Array) -> bool:
    """Whether it only hops about among a converter's lowest few steps, as an unconnected input does."""
    return bool(np.diff(wave).std() > wave.std() and np.unique(wave).size <= _FEWEST_STEPS)
