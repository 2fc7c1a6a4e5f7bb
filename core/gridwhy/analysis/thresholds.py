"""The limits by which a record is cut into disturbances and timed. The criteria's own limits are in their rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Threshold:
    name: str
    value: float
    unit: str
    reason: str


THRESHOLDS: list[Threshold] = []


def _set(name: str, value: float, unit: str, reason: str) -> float:
    THRESHOLDS.append(Threshold(name, value, unit, reason))
    return value


SUDDEN = _set(
    "Sudden change", 4, "× the cycle before", "Noise, drift and ringing change a waveform alike from cycle to cycle."
)
LEAST_VOLTAGE = _set(
    "Least voltage change", 0.004, "of the phase voltage", "Less is within a class 0.5 transformer's error."
)
LEAST_CURRENT = _set("Least current change", 0.02, "of the load", "Load wanders by about this much in a cycle.")
LEAST_RESIDUAL = _set(
    "Least residual change", 0.004, "of the load", "The sum of three class 0.5 transformers is no better."
)
NOTABLE = _set(
    "Notable", 5, "× the least change", "Taps and ordinary load move voltage by 2% and current by 10% all day."
)
CREEP = _set("Creeping U0", 0.04, "of the phase voltage", "A healthy network's U0 wanders by less within one record.")
DEAD = _set("Dead", 0.15, "of the level before", "Coupling leaves some voltage and current on a conductor that is off.")
NEUTRAL_SHIFT = _set(
    "Neutral shift",
    0.25,
    "ΔV2 / ΔU0",
    "The ratio is Z1 / Z0, which is a third or more where the network is effectively earthed.",
)
FED = _set(
    "Fed through the bay", 0.5, "rise over the load", "Load alone does not draw this much more as voltage falls."
)
PULSE_FLOOR = _set(
    "Pulse floor", 0.25, "of its peak", "A fully offset sine stays under it for only a third of a cycle."
)
PULSE_GAP = _set("Pulse gap", 0.6, "cycles", "A current that still flows peaks again within half a cycle.")
GONE = _set("Fault gone", 0.35, "of its level", "Load and recovery leave a change behind, but a much smaller one.")
GONE_SURELY = _set(
    "Fault current gone",
    0.12,
    "of its level",
    "Until then it may only have lost the far end's infeed or a parallel path.",
)
POLE_SPREAD = _set("Pole spread", 0.55, "cycles", "The poles of one breaker interrupt within half a cycle.")
ABRUPT = _set(
    "Abrupt end", 2, "cycles", "An interruption passes through a one-cycle window in this time; a decay does not."
)
PASSING = _set("Passing", 3, "s", "Back-up protection clears a short circuit within this time.")
STRIKE = _set("Strike", 0.2, "of the sharpest", "A restrike discharges the same capacitance from a similar voltage.")
RESTRIKE = _set("Restrike", 0.8, "cycles apart", "A steady arc takes up its current again in every half cycle.")
SPIKY = _set("Spiky", 0.45, "median over RMS", "A sine's median is its RMS, and a steady arc's is not much less.")
GLIDING = _set(
    "Gliding",
    0.45,
    "of the first cycle's change, in each later one",
    "Rotors have inertia, so a swing builds up over many cycles.",
)
UNSETTLED = _set(
    "Unsettled before",
    0.2,
    "of the fault's own change",
    "Such an error in the cycle before turns an angle by over 10°.",
)
EVOLVED = _set(
    "Evolved", 0.3, "change in I2 / I1 or I0 / I1", "Another phase, or earth, changes these by a half or more."
)
BALANCED = _set(
    "Balanced", 0.3, "negative over positive sequence", "Any fault but a three-phase one gives a half or more."
)
BUS_DIP = _set("Bus dip", 0.6, "of the voltage", "A short circuit on the bus leaves only its arc's voltage.")
FOLLOWS = _set(
    "Load follows", 0.35, "ΔI / ΔV", "Real load answers a dip by this much or more; to a failed VT it does not."
)
PASSIVE = _set("Passive load", 2.5, "ΔI / ΔV", "Load answers a dip by less; a bay that feeds the fault, by more.")
SWINGING = _set("Swinging", 0.45, "of the highest current", "Load does not rise and fall by this much within a record.")
WEAKER_FAULT = _set(
    "Weaker fault", 2.5, "× the load", "Load that comes back on draws as much only in all three phases."
)
SAME_ANGLE = _set(
    "Same impedance angle", 10, "°", "A feeder's impedance angle is further than this from a transformer's."
)
RECOVERY = _set("Recovery", 0.08, "of the phase voltage", "Switching moves a voltage by less; a fault's end, by more.")
RAPID_CHANGE = _set(
    "Rapid change", 0.03, "of the phase voltage", "Networks are planned so that switching one load moves it by less."
)
REJECTION = _set(
    "Load rejection", 0.25, "of the phase voltage", "The loss of a whole load can raise a weak bus by up to this."
)
LOAD_ANGLE = _set("Load angle", 45, "°", "A load's power factor is above 0.7.")
LINE_ANGLE = _set("Line angle", 60, "°", "A short circuit on an overhead line lags by this or more.")
REACTOR_ANGLE = _set("Reactor angle", 88, "°", "A shunt reactor has so few losses that it lags by more than any line.")
SLOW_BREAKER = _set("Slow breaker", 5.5, "cycles from the trip", "Breakers are rated to interrupt in 2 to 5 cycles.")
RECLAIM = _set("Reclose watched", 1, "s", "A fault that was never gone is back as soon as the voltage is.")
SURE = _set("Sure", 0.75, "belief", "One clear criterion reaches it, or two fair ones; one fair one does not.")
DISSENT = _set("Dissent", 0.55, "belief", "A witness this sure of another answer is not merely vague.")
LIKELY = _set("Likely", 0.2, "belief", "Below it the record can't tell, and no answer is given.")
