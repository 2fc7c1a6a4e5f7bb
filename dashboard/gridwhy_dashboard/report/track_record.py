"""How often the judge of a decision is wrong. A trained model carries its own figures."""

from functools import lru_cache
from typing import Any

from gridwhy.lines.model.fused import LineModel
from gridwhy.rules.model import RuleModel
from gridwhy.studies.track_record import Tally, TrackRecord, of_analysis, of_pmu_runs
from gridwhy.studies.validation import Trial, trial
from gridwhy.workspace.kinds.base import Case
from gridwhy.workspace.store.decisions import StoredDecision

trial_of = lru_cache(maxsize=4)(trial)
_UNMEASURED = "How often these rules are wrong has not been measured: they have met no cases with known answers."
_EDITED = " Some checks were edited here, and how often those are wrong has not been measured."


def track_record(case: Case[Any, Any, Any], stored: StoredDecision) -> TrackRecord:
    if case.kind == "analysis":
        own = of_analysis()
        return TrackRecord(own.tests, own.source + _EDITED * bool(stored.versions))
    if stored.model is None:
        return of_pmu_runs()
    model = case.model.for_sampling(case.decision.window.cycle) if case.kind == "lines" else case.model
    own = _of_model(model, stored.model.title, stored.model.simulated, "single moment" if case.kind == "grid" else "")
    if case.kind == "grid" and case.decision.survey:
        return TrackRecord(of_pmu_runs().tests + own.tests, f"{of_pmu_runs().source} {own.source}")
    return own


def _of_model(model: LineModel | RuleModel, title: str, simulated: bool, noun: str) -> TrackRecord:
    if (tried := trial_of(model)) is None:
        return TrackRecord((), _UNMEASURED)
    moments = "A wrong moment is not a wrong alarm, which needs many in a row." * bool(noun)
    unreal = "It learned from simulated data, and how often it is wrong on real data has not been measured." * simulated
    said = (
        f"Source of the {'last row' if noun else 'figures'}: the test of “{title}” when it was trained.",
        moments,
        caveat(model, tried),
        unreal,
    )
    return TrackRecord((tally(model, tried, simulated, noun),), " ".join(filter(None, said)))


def tally(model: LineModel | RuleModel, tried: Trial, simulated: bool, noun: str = "") -> Tally:
    noun = noun or ("record" if isinstance(model, LineModel) else "case")
    name = f"{noun.capitalize()}s that it {'had not seen' if tried.held_out else 'learned from'}"
    wrong, confident = ~tried.right, tried.accepted
    return Tally(name, simulated, len(wrong), int(wrong.sum()), int(confident.sum()), int((wrong & confident).sum()))


def caveat(model: LineModel | RuleModel, tried: Trial) -> str:
    """Why its figures may flatter it."""
    if not tried.held_out:
        return "No cases were kept back for a test, so expect worse on new ones."
    if isinstance(model, LineModel) or model.held_out is None:
        return "The same test set how sure it must be to be confident, so these figures lean a little high."
    return ""
