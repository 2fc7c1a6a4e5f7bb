"""A fusion in words, and the what-if that an address asks of it."""

from gridwhy.evidence.fusion import Fusion
from gridwhy.words import agreeing, listed, percent
from gridwhy_dashboard.ui.query import Query, typed_number

TRUST = "trust."  # in the URL, "trust.0" is the first source's what-if reliability; "trust.on0=0" switches it off


def asked_trust(query: Query, fusion: Fusion, prefix: str = TRUST) -> dict[str, float]:
    """The reliabilities that the URL puts in place of the fusion's own, for `with_reliabilities`."""
    typed, changes = query.prefixed(prefix), {}
    for number, name in enumerate(fusion.sources):
        if str(number) in typed:
            changes[name] = typed_number(typed[str(number)], f"The reliability of {name}", 0, 1)
        if typed.get(f"on{number}") == "0":
            changes[name] = 0.0
    return changes


def edits(original: Fusion, edited: Fusion) -> dict[str, str]:
    return {
        f"Reliability of {name}": f"{before:.3g} → {f'{after:.3g}' if after else 'off'}"
        for name, before, after in zip(original.sources, original.reliabilities, edited.reliabilities, strict=True)
        if before != after
    }


def fusion_sentence(fusion: Fusion) -> str:
    """Who said what, and what came of it. A reader knows the witnesses as methods."""
    votes = fusion.votes
    if not votes:
        return "No method has anything to say, so no answer is likelier than another."
    sides = {label: [f"“{name}”" for name, own in votes.items() if own == label] for label in votes.values()}
    said = {label: f"{listed(names)} {'point' if names[1:] else 'points'} to {label}" for label, names in sides.items()}
    if not fusion.combinable:
        return f"{'; '.join(said.values())}. They contradict each other outright, so gridwhy cannot combine them."
    agreed = agreeing(len(sides.get(fusion.label, ())), len(votes), "method")
    result = f"{fusion.label} is {percent(fusion.probability)} likely"
    if others := [words for label, words in said.items() if label != fusion.label]:
        return f"{agreed}; {'; '.join(others)}. Taken together, {result}."
    return f"{agreed}: {result}."
