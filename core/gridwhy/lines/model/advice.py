"""What to do about a class. Users name their own classes, so how urgent it is comes from the record analysis."""

from gridwhy.analysis.advice import DANGER
from gridwhy.lines.features.finding import INTERMITTENT, NO_FAULT, SHORT_CIRCUIT, STANDING, UNSURE
from gridwhy.words import capital

# The paper's classes, which are all earth faults, and what usually causes each.
_USUAL_CAUSES = {
    "low resistance": "a conductor that touches earthed metal, or a failed cable",
    "high resistance": "a tree on the line, or a fallen conductor",
    "arcing": "a cracked insulator or a damaged cable",
    "intermittent arcing": "a failing cable joint or a cracked insulator",
}
_URGENT = (STANDING, INTERMITTENT)


def class_words(label: str) -> str:
    """ "Low resistance" alone sounds harmless."""
    return label + ", a kind of earth fault" * (label.casefold() in _USUAL_CAUSES)


def sure_heading(label: str) -> str:
    return f"Earth fault: {label}" if label.casefold() in _USUAL_CAUSES else ""


def doubtful_heading(label: str | None, finding: str, *, fits: bool, flawed: bool) -> str:
    """What the record analysis finds, then the class as a possibility. `flawed` is whether the record itself is."""
    if not finding:
        known = "not sure"
    elif finding.startswith(NO_FAULT):
        known = "no clear fault"
    else:
        known = "signs of " * flawed + ("a short circuit" if finding == SHORT_CIRCUIT else "an earth fault")
    if label is None:
        return f"{capital(known)}; no class fits"
    return f"{capital(known)}, possibly {label}" if fits else f"{capital(known)}; no class fits well (nearest: {label})"


def is_fault(label: str, finding: str) -> bool:
    """Whether anything says that this class is a fault: a user's own may be a harmless event."""
    return label.casefold() in _USUAL_CAUSES or bool(finding and not finding.startswith(NO_FAULT))


def advice(label: str, finding: str, confident: bool) -> str:
    """`finding` is the record analysis's; it is empty where that can't tell."""
    causes = _USUAL_CAUSES.get(label.casefold())
    urgent = finding in _URGENT or bool(causes and finding in ("", UNSURE))
    if not confident:
        check = "Have an engineer check the waveforms, and confirm or correct the class."
        return f"{check} Warn the control room meanwhile: {DANGER}." if urgent else check
    search = f"Look for {causes}." if causes else f"Follow your practice for “{label}”."
    if urgent:
        return f"Tell the control room now, unless it is known to be cleared: {DANGER}. {search}"
    return f"Confirm that protection cleared the short circuit. {search}" if finding == SHORT_CIRCUIT else search
