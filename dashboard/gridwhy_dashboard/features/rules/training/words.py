"""What training did to the expert's rules, in words."""

import numpy as np

from gridwhy.rules.comparison import at_bound, outside_bounds, standing
from gridwhy.rules.model import RuleModel
from gridwhy.words import counted, percent

UNTRIED = "There are no cases to try the change on, so every verdict needs review."


def cases_named(model: RuleModel) -> str:
    return f"{len(model.evidence or ()):,} {'held-out' if model.held_out else 'training'} cases"


def gain(model: RuleModel) -> str:
    """How well the rules do, beside those they started from."""
    size = model.base.size
    if model.evidence is None:
        return f"These {size} have not been trained or tested on any cases here."
    before, after = standing(model, model.expert), standing(model, model.base)
    if model.tuned and np.array_equal(model.base.beliefs, model.expert.beliefs):
        if model.held_out is None and model.cross_check is not None:
            return f"It has {size}. {checked_on(model)}"
        if model.base.ordered and model.threshold is None:
            return f"It has {size}. On {cases_named(model)}, its root mean square error is {after.error**0.5:.3g}."
        return f"It has {size}, and is right on {after.accuracy:.1%} of {cases_named(model)}."
    if not model.trained:
        return f"Untrained, these {size} are right on {after.accuracy:.1%} of {cases_named(model)}."
    cause, whose = (
        "Training and later edits" if model.edited else "Training",
        "drafted" if model.drafted else "expert’s",
    )
    cases = f"{len(model.evidence):,} cases {'kept out of' if model.held_out else 'used in'} training"
    was, now = f"{before.accuracy:.1%}", f"{after.accuracy:.1%}"
    change = after.error / before.error - 1 if before.error else 0.0
    error = f"mean squared error {'rose' if change > 0 else 'fell'} by {abs(change):.0%}"
    if was == now:
        firmer = f" The scores moved nearer the truth: their {error}." * (change <= -0.005)
        return f"{cause} left the {whose} rules right on {now} of {cases}, as they were before.{firmer}"
    return f"{cause} took the {whose} rules from {was} to {now} right, on {cases}. Their {error}."


def checked_on(model: RuleModel) -> str:
    """What the same training came to on training cases that it had not seen."""
    if (check := model.cross_check) is None or model.training is None:
        return ""
    judge, count = model.judge, f"{len(check.rows):,} cases"
    if model.margin is not None:
        return f"Cross-validated on {count}, it explains {max(model.margin.explained, 0):.0%} of the variance."
    right = np.mean(judge.verdicts_of(check.beliefs) == judge.expected(model.training.targets[check.rows]))
    return f"Cross-validated on {count}, it is right on {right:.1%}."


def promise(model: RuleModel) -> str:
    """How far its verdicts can be trusted."""
    if model.earned is not None:
        return _since_edited(model)
    if model.margin is not None:
        return f"In nine of ten held-out cases, the truth lay within {model.margin.width:.3g} of the score."
    if (sure := model.confidence) is None:
        return ""
    opening = "" if sure.threshold is None else f"A verdict is confident from a belief of {percent(sure.threshold)}. "
    return opening + sure.promise("case")


def _since_edited(model: RuleModel) -> str:
    said = "The rules have been edited since they were checked on held-out cases, so no error rate is promised."
    if model.judge.untried:
        return f"{said} {UNTRIED} Train them on a table, or import them as their model's next version."
    if (sure := model.confidence) is not None and sure.threshold is None:
        said += " Every verdict needs review."
    elif sure is not None:
        said += f" A verdict is confident from a belief of {percent(sure.threshold or 1)}."
    return f"{said} Train them on a table to check them again."


def cost_of_change(before: RuleModel, after: RuleModel) -> list[str]:
    """What a new version loses, besides verdicts: its cases, or its confidence."""
    said = []
    had, has = (len(each.training or ()) + len(each.held_out or ()) for each in (before, after))
    if has < had and (not has or after.earned is not None):
        said.append(
            f"These rules lose {f'{had - has:,} of the' if has else 'all'} {had:,} stored cases, which don't fit them. "
            "The earlier version keeps its cases, and training on a table gives this one its own."
        )
    if after.earned is None:
        return said
    was, now = (each.confidence and each.confidence.threshold for each in (before, after))
    if not after.earned.tried:
        said.append(UNTRIED)
    elif was and after.confidence is not None and now is None:
        said.append("These rules are too often sure and wrong on the stored cases, so every verdict will need review.")
    elif was and now and now > was + 0.01:
        said.append(f"A verdict will be confident from a belief of {percent(now)}, not {percent(was)}.")
    return said


def fidelity(model: RuleModel) -> str:
    """How far the trained rules kept to the expert's, beside the unconstrained ones."""
    if not model.trained or model.evidence is None or np.array_equal(model.base.beliefs, model.expert.beliefs):
        return ""
    own, free = standing(model, model.base), model.rivals.get("unconstrained")
    if model.history and model.history.settings.mode == "unconstrained":
        return "It was trained without the expert's limits." + f" {_contradictions(own.dips)}." * bool(own.dips)
    if outside := int(outside_bounds(model).sum()):
        return (
            f"The limits have been narrowed since training, which leaves {_rules(outside)} outside them. "
            "Train again to bring every rule within its limits."
        )
    dips = standing(model, free).dips if free else 0
    return "Every rule stayed within its limits." + f" Without the limits, {_contradictions(dips)}." * bool(dips)


def _contradictions(count: int) -> str:
    return f"{_rules(count)} {'ends up contradicting itself' if count == 1 else 'end up contradicting themselves'}"


def to_check(model: RuleModel) -> str:
    """The rules that an expert should look at before approving."""
    idle = 0 if model.fired is None else int((model.fired == 0).sum())
    pressed = f"At a limit, where the data asks for more than is allowed: {_rules(int(at_bound(model).sum()))}."
    return pressed + f" Never applied to a case, and so left as they were: {_rules(idle)}." * bool(idle)


def _rules(count: int) -> str:
    return counted(count, "rule") if count else "no rules"
