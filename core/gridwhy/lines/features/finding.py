"""What the record analysis, which learns from no label, finds in a record. Models store these ids."""

from gridwhy.analysis import analyse
from gridwhy.errors import GridwhyError
from gridwhy.records.recording import Recording

NO_FAULT, SHORT_CIRCUIT, STANDING, LASTING = "none", "short", "standing", "lasting"
INTERMITTENT = "intermittent"
UNSURE = f"{NO_FAULT}:"  # whether there was a fault at all


def finding(recording: Recording) -> str:
    """`none:` and the cause, `short`, or the nature of an earth fault: `lasting` if it clears itself, but only after
    more than a cycle. Empty where the analysis can't tell."""
    try:
        analysis = analyse(recording)
    except GridwhyError:
        return ""
    if analysis.cause:
        return f"{NO_FAULT}:{analysis.cause}"
    if not analysis.faults:
        return ""
    if analysis.answers["fault"].doubt:
        return UNSURE
    if directions := {fault.direction for fault in analysis.faults if fault.short_circuit}:
        return f"{NO_FAULT}:a short circuit elsewhere" if directions == {"reverse"} else SHORT_CIRCUIT
    last = analysis.faults[-1]
    if last.nature == "self-clearing" and last.onset is not None and last.cleared is not None:
        return LASTING if (last.cleared - last.onset) * recording.frequency > 1 else last.nature
    return last.nature or ""


def grave(found: str) -> bool:
    """Whether this counts against a class even where nothing is known of how its training records looked."""
    return found.partition(":")[0] in (NO_FAULT, SHORT_CIRCUIT, STANDING, LASTING)


def told(found: str) -> str:
    if found == UNSURE:
        return "no clear sign of a fault"
    kind, _, cause = found.partition(":")
    words = {
        NO_FAULT: f"no fault on this line ({cause})",
        SHORT_CIRCUIT: "a short circuit",
        STANDING: "an earth fault that stands",
        LASTING: "an earth fault that lasts over a cycle before it clears",
    }
    return words.get(kind, f"an earth fault that is {kind}")
