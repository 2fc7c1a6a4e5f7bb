"""What training did to the expert's rules, in words."""

from gridwhy.rules.comparison import at_bound, standing
from gridwhy.rules.model import RuleModel
from gridwhy.words import counted


def cases_named(model: RuleModel) -> str:
    return f"{len(model.evidence or ()):,} {'held-out' if model.held_out else 'training'} cases"


def gain(model: RuleModel) -> str:
    """How well the rules do, beside those they started from."""
    if model.evidence is None:
        return f"These {len(model.base):,} rules have not been trained or tested on any cases."
    before, after = standing(model, model.expert), standing(model, model.base)
    if model.history is None:
        return f"Untrained, these {len(model.base):,} rules are right on {after.accuracy:.1%} of {cases_named(model)}."
    cause = "training and later edits" if model.edited else "training"
    return (
        f"On {cases_named(model)}, {cause} took the {'drafted' if model.drafted else 'expert’s'} rules from "
        f"{before.accuracy:.1%} to {after.accuracy:.1%} right, "
        f"and their error from {before.error:.3g} to {after.error:.3g}."
    )


def fidelity(model: RuleModel) -> str:
    """How far the trained rules kept to the expert's, beside the unconstrained ones."""
    if model.history is None or model.evidence is None:
        return ""
    own, free = standing(model, model.base), model.rivals.get("unconstrained")
    if model.history.settings.mode == "unconstrained":
        return f"Without constraints, it moved {own.drift:.0%} of the belief, and left a dip in {_rules(own.dips)}."
    shape = " and kept one peak" if model.base.ordered else ""
    text = f"Every rule stayed within its bounds{shape}, and {own.drift:.0%} of the belief moved"
    if free is None:
        return f"{text}."
    other = standing(model, free)
    dips = f", and left a dip in {_rules(other.dips)}" if model.base.ordered else ""
    return f"{text}; unconstrained training moved {other.drift:.0%}{dips}."


def to_check(model: RuleModel) -> str:
    """The rules that an expert should look at before approving."""
    idle = 0 if model.fired is None else int((model.fired == 0).sum())
    return (
        f"At a bound, where the data asks for more than is allowed: {_rules(int(at_bound(model).sum()))}. "
        f"Never fired, and so left as they were: {_rules(idle)}."
    )


def _rules(count: int) -> str:
    return counted(count, "rule") if count else "no rules"
