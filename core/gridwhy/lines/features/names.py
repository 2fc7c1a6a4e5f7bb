"""What each physical measure is called.

Models store the ids. A name may be reworded at will, but a measure keeps its definition for as long as it keeps its id.
"""

from gridwhy.lines.features.window import PHASE_CURRENTS, PHASE_VOLTAGES, RESIDUAL_CURRENT, RESIDUAL_VOLTAGE
from gridwhy.words import significant

KEYS = {RESIDUAL_CURRENT: "i0", RESIDUAL_VOLTAGE: "u0", PHASE_VOLTAGES: "v", PHASE_CURRENTS: "i"}

# @ stands for a lane.
_NAMES = {
    "@.peak": "peak of @",
    "@.rms_most": "largest half-cycle RMS of @",
    "@.rms_least": "least half-cycle RMS of @",
    "@.end": "amplitude of @'s fundamental at the end",
    "@.dip": "least half-cycle RMS of @, against its largest",
    "@.end_share": "fundamental of @ at the end, against its largest",
    "@.first_half": "first half-cycle RMS of @, against its largest",
    "@.first_eighth": "reach of @ in the first eighth of a cycle, against its peak",
    "@.crest": "peak of @, against its RMS",
    "@.offset": "largest offset of @, against its peak",
    "@.slip": "drift of @ from the system frequency at the end",
    "@.swing": "spread of @'s half-cycle RMS, against its mean",
    "@.unrepeated": "change in @ from cycle to cycle, against its RMS",
    "@.asymmetry": "difference between @'s half cycles, against its RMS",
    "@.near_zero": "share of the time that @ is under 15% of its peak",
    "@.pause": "longest time that @ is under 15% of its peak",
    "@.slope": "steepest slope of @, against a sine's",
    "@.h2": "2nd harmonic in @",
    "@.h3": "3rd harmonic in @",
    "@.h5": "5th harmonic in @",
    "@.h7_15": "odd harmonics from the 7th to the 15th in @",
    "@.sudden_rise": "fastest rise of @ in a sample or a 96th of a cycle, against its fastest fall",
    "@.sudden_jump": "half-cyclic jump of @ in a sample or a 96th of a cycle, against its size",
    "@.sudden_jump_noise": "half-cyclic jump of @ in a sample or a 96th of a cycle, against its noise",
    "@.quick_rise": "fastest rise of @ in a 32nd of a cycle, against its fastest fall",
    "@.quick_jump": "half-cyclic jump of @ in a 32nd of a cycle, against its size",
    "@.quick_jump_noise": "half-cyclic jump of @ in a 32nd of a cycle, against its noise",
    "@.bursts": "number of high-frequency bursts in @",
    "@.burst_span": "time from the first high-frequency burst in @ to the last",
    "@.sharpest": "sharpest moment of @, against the peak",
    "@.noise": "usual sharpness of @, against the sharpest moment",
    "@.second": "second sharpest moment of @, against the sharpest",
    "@.second_noise": "second sharpest moment of @, against the usual sharpness",
    "@.change_most": "largest cycle-to-cycle change in @",
    "@.change_usual": "median cycle-to-cycle change in @",
    "@.change_end": "cycle-to-cycle change in @ at the end",
    "@.changing": "time for which @ differ from the cycle before",
    "@.change_span": "time from the first cycle-to-cycle change in @ to the last",
    "v.start": "voltage at the start, against its highest",
    "v.final": "voltage at the end, against its highest",
    "v.lowest": "lowest phase voltage",
    "v.highest": "highest phase voltage",
    "v.step_most": "largest change in the size of a phase voltage",
    "v.step_end": "change in the size of a phase voltage that is left at the end",
    "v.step_share": "share of the change in voltage that is left at the end",
    "v.spread_end": "spread of the phase voltages at the end, each against its first cycle",
    "v.sag_time": "time for which a phase voltage is over 10% from its first cycle",
    "v.shift_most": "largest shift of U0 from its first cycle",
    "v.shift_end": "shift of U0 that is left at the end",
    "v.shifts": "number of times that U0 shifts by over 5%, and over half its largest shift",
    "i.start": "current at the start, against the larger of start and end",
    "i.final": "current at the end, against the larger of start and end",
    "i.most": "largest phase current, against that at the start or end",
    "i.spike": "peak phase current, against that at the start or end",
    "i.over_time": "time for which a current is 50% above both its start and its end",
    "event.duration": "time from the first sudden edge to the last, or to the end if the voltages are not returning",
    "event.edges": "number of sudden edges",
    "event.span": "time from the first sudden edge to the last",
    "event.left": "departure of the voltages from their first cycle, at the end",
    "event.least": "least departure of the voltages from their first cycle, once they have moved",
    "event.left_share": "departure of the voltages at the end, against their largest or 3%",
    "event.usual_share": "median departure of the voltages once they have moved, against their largest or 3%",
    "event.least_share": "least departure of the voltages once they have moved, against their largest or 3%",
    "event.back_longest": "longest time that the voltages are back within 3%, or 15% of their largest departure",
    "event.back_time": "total time that the voltages are back within 3%, or 15% of their largest departure",
    "event.dip": "deepest fall of the positive-sequence voltage",
    "event.dip_mean": "mean fall of the positive-sequence voltage",
    "event.dip_time": "time for which the positive-sequence voltage is over 10% down",
    "event.unrest_usual": "median movement of the voltage phasors in a cycle",
    "event.unrest_least": "least movement of the voltage phasors in a cycle, once they have moved",
    "event.unrest_end": "largest movement of the voltage phasors in a cycle, in the last three",
    "event.unrest_share": "median movement of the voltage phasors in a cycle, against their largest or 3%",
    "event.unrest_late": "largest movement of the voltage phasors in the second half, against their largest or 3%",
    # Only models of format 1 read these.
    "course.span": "time from the first burst to the last, or to the end if the voltages stay 15% out",
    "course.calm_longest": "longest time that the voltages are near their first cycle, after the event",
    "course.calm_time": "time that the voltages are near their first cycle, after the event",
    "course.least": "nearest return of the voltages to their first cycle",
    "course.usual": "median departure of the voltages after the event, against the largest",
    "course.held": "departure of the voltages at the end, counted only if over 15% and steady",
}
NAMES = {
    id_.replace("@", key): name.replace("@", f"the {lane}" if " " in lane else lane)
    for id_, name in _NAMES.items()
    for lane, key in KEYS.items()
}


def quantity(value: float, unit: str, digits: int = 3) -> str:
    if unit == "%" and value >= 200:
        return f"{quantity(value / 100, '', digits)}×"
    number = significant(value, digits) if abs(value) > 1e-6 else "0"
    return (
        f"{number}{unit}"
        if unit == "%"
        else f"{number} {'cycle' if (number, unit) == ('1', 'cycles') else unit}".rstrip()
    )


def stated(id_: str, value: float, unit: str) -> str:
    """A measure's value, as a clause."""
    name = NAMES[id_]
    return f"the {name}{',' * (',' in name)} is {quantity(value, unit)}"
