"""Rules, and how far their verdicts can be trusted, in plain sentences."""

from collections.abc import Iterable

from gridwhy.outcome import Outcome
from gridwhy.rules.base import RuleBase
from gridwhy.rules.model import RuleModel
from gridwhy.words import counted, listed, percent

LEAST_SAID = 0.005  # a smaller belief would read as 0%


def rule_sentence(base: RuleBase, rule: int) -> str:
    """As in "If mismatch is high and swing is usual, then likely fault (64%) or fault (36%)", with no full stop."""
    return f"{base.rule_name(rule)}, then {conclusion(base, base.beliefs[rule])}"


def conclusion(base: RuleBase, beliefs: Iterable[float]) -> str:
    """A rule's "then" part, the strongest belief first."""
    ranked = sorted(zip(base.grades, beliefs, strict=True), key=lambda pair: -pair[1])
    said = [f"{grade} ({belief:.0%})" for grade, belief in ranked if belief >= LEAST_SAID]
    return listed(said, "or") if said else "nothing is said"


def how_sure(model: RuleModel, outcome: Outcome) -> str:
    """How clear this verdict is, and how often such verdicts were right."""
    return " ".join(filter(None, (_clearness(model, outcome), track_record(model))))


def _clearness(model: RuleModel, outcome: Outcome) -> str:
    numbers = outcome.numbers
    if model.threshold is not None and "score" in numbers:
        score = model.judge.score_text(numbers["score"])
        return f"The rules score it {score}, and “{model.verdicts[1]}” begins at {model.threshold:g}."
    if not model.base.ordered and (share := numbers.get(f"belief in {outcome.verdict}")):
        return f"The rules give this answer {percent(min(share, 0.9999))} of their weight."
    return ""


def track_record(model: RuleModel) -> str:
    """Only what was measured on cases that training had not seen."""
    if model.earned is not None:
        return "The rules have been edited since they were tested, so no error rate is promised."
    if (sure := model.confidence) is not None and sure.bound is not None:
        return (
            f"By a test on {counted(sure.events, 'unseen case')}, expect at most {percent(sure.bound)} of their "
            "confident verdicts on such cases to be wrong."
        )
    if model.margin is not None:
        return f"In nine of ten unseen cases, the truth lay within {model.margin.width:.3g} of their estimate."
    if (cases := model.held_out) is not None:
        right = model.judge.classify(cases.inputs) == model.judge.expected(cases.targets)
        unseen = counted(len(cases), f"unseen {'simulated ' * model.simulated}case")
        return f"They were right on {right.sum():,} of {unseen}."
    return "" if sure else "They have not been tested on unseen cases, so no error rate is known."
