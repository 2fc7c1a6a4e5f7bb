"""A clause in plain words for each physical measure."""

from collections.abc import Sequence

from gridwhy.lines.features.window import PHASE_CURRENTS, PHASE_VOLTAGES, RESIDUAL_CURRENT, RESIDUAL_VOLTAGE

_SIGNALS = {
    RESIDUAL_CURRENT: "the earth current",
    RESIDUAL_VOLTAGE: "the neutral voltage",
    PHASE_VOLTAGES: "the line voltage",
    PHASE_CURRENTS: "the line current",
}
# By a measure's name. @ stands for a signal; a percentage before "times" is told as a ratio.
_TEMPLATES = {
    "@ peak": "@ peaks at {}",
    "@ largest half-cycle RMS": "@ reaches {} RMS",
    "@ least half-cycle RMS": "@ is {} RMS in its weakest half cycle",
    "@ fundamental at the end": "@ ends at {}",
    "@ least half cycle against the largest": "@ dips to {} of its strongest",
    "@ fundamental left at the end": "@ ends at {} of its strongest",
    "@ first half cycle against the largest": "@ starts at {} of its strongest",
    "@ first eighth of a cycle against the peak": "@ reaches {} of its peak at once",
    "@ peak against the RMS": "@ peaks at {} times its RMS",
    "@ largest offset against the peak": "@ is offset by up to {} of its peak",
    "@ frequency slip at the end": "@ ends {} off the system frequency",
    "@ swing of the half-cycle RMS": "@ swings in strength by {}",
    "@ change from cycle to cycle": "@ changes by {} from one cycle to the next",
    "@ difference between half cycles": "@ differs by {} between its half cycles",
    "@ time near zero": "@ is near zero for {} of the time",
    "@ longest pause": "@ pauses for up to {}",
    "@ steepest slope against a sine's": "@ has edges {} times as steep as a sine's",
    **{f"@ {order} harmonic": f"@ holds {{}} of {order} harmonic" for order in ("2nd", "3rd", "5th", "7th to 15th")},
    **{
        f"@ {speed} {name}": template
        for speed in ("sudden", "quick")
        for name, template in {
            f"rise against its {speed} fall": "@ comes back {} times as fast as it fades",
            "jump in each half cycle against its size": "@ jumps by {} each half cycle",
            "jump in each half cycle against the noise": "@ jumps by {} times the noise each half cycle",
        }.items()
    },
    "number of strikes in the @": "@ shows {}",
    "span of the strikes in the @": "the strikes in @ go on for {}",
    "strongest strike in the @ against the peak": "the sharpest strike in @ is {} of its peak",
    "noise in the @ against the strongest strike": "the noise in @ is {} of its sharpest strike",
    "second strike in the @ against the strongest": "@ has further spikes of up to {} of its sharpest",
    "second strike in the @ against the noise": "@ has further spikes of up to {} times the noise",
    "largest cycle-to-cycle change in the @": "@ changes by up to {} from one cycle to the next",
    "usual cycle-to-cycle change in the @": "@ mostly changes by {} from one cycle to the next",
    "final cycle-to-cycle change in the @": "@ is still changing by {} a cycle at the end",
    "time for which the @ are disturbed": "@ is disturbed for {}",
    "span of the disturbance in the @": "the disturbance of @ spans {}",
    "voltage at the start": "the line starts at {} of its full voltage",
    "voltage at the end": "the line ends at {} of its full voltage",
    "lowest phase voltage": "the lowest phase voltage is {}",
    "highest phase voltage": "the highest phase voltage is {}",
    "largest voltage change": "the voltage changes by up to {}",
    "voltage change left at the end": "the voltage ends {} from where it began",
    "share of the voltage change that lasts": "{} of the voltage's change lasts to the end",
    "voltage unbalance at the end": "the phase voltages end {} apart",
    "time of sag or swell": "the voltage sags or swells for {}",
    "largest rise of U0": "the neutral voltage rises by up to {}",
    "rise of U0 left at the end": "the neutral voltage ends {} from where it began",
    "number of rises of U0": "the neutral voltage shows {}",
    "load current at the start": "the load starts at {} of its full value",
    "load current at the end": "the load ends at {} of its full value",
    "largest phase current against the load": "the line current reaches {} times the load",
    "phase current peak against the load": "the line current peaks at {} times the load",
    "time of overcurrent": "the overcurrent lasts {}",
    "duration of the fault": "the fault lasts {}",
    "longest return to normal": "the voltages return to normal for {} at a stretch",
    "time at normal after the onset": "the voltages are back at normal for {} in all",
    "least departure from normal after the onset": "the voltages come back to within {} of normal",
    "usual departure from normal against the largest": "the voltages mostly keep {} of their worst disturbance",
    "departure from normal that is held to the end": "the voltages are held {} from normal to the end",
}
CLAUSES = {
    name.replace("@", lane): template.replace("@", words)
    for name, template in _TEMPLATES.items()
    for lane, words in _SIGNALS.items()
}


def joined(clauses: Sequence[str]) -> str:
    """With "and", and a shared subject named once."""
    for signal in _SIGNALS.values():
        if all(one.startswith(signal) for one in clauses):
            return signal + " and".join(one.removeprefix(signal) for one in clauses)
    return ", and ".join(clauses)
