"""How each class's training records looked to the record analysis. A class is never accepted against that."""

from dataclasses import dataclass

import numpy as np

from gridwhy.arrays import Array
from gridwhy.evidence.confidence import event_shares
from gridwhy.lines.features.finding import NO_FAULT, SHORT_CIRCUIT, STANDING, grave
from gridwhy.lines.model.training_index import TrainingIndex

FEWEST_EVENTS = 2
LEAST_SHARE = 0.1  # of a class's events, or else most of those that looked so: the analysis's slips excuse nothing
LEAST_SHARE_OF_NO_FAULT = 0.8  # a class that holds real faults too must not take in the switching that resembles them

# A model of format 1 holds no findings. The first of these measures that it has, at this value, stands in for each.
_STAND_INS = {
    STANDING: {"course.held": 1.0, "u0.end_share": 75.0, "i0.end_share": 75.0},
    SHORT_CIRCUIT: {"i.most": 300.0},
}


@dataclass(frozen=True, eq=False)
class Looks:
    findings: Array
    labels: Array
    groups: Array
    whole: bool  # whether every kind of finding is known, or only the grave ones

    def allows(self, finding: str, label: int) -> bool:
        if not finding or not (self.whole or grave(finding)):
            return True
        own, alike, shares = self.labels == label, self.findings == finding, event_shares(self.groups)
        if len(np.unique(self.groups[own & alike])) < FEWEST_EVENTS:
            return False
        of_class, of_finding = (shares[own & alike].sum() / shares[rows].sum() for rows in (own, alike))
        if finding.startswith(NO_FAULT):
            return bool(of_class >= LEAST_SHARE_OF_NO_FAULT)
        return bool(of_class >= LEAST_SHARE or of_finding > 0.5)

    @property
    def faultless(self) -> Array:
        """Which training records look like no fault, in a class that is one."""
        return np.char.startswith(self.findings, NO_FAULT) & ~self.allows_own(self.labels)

    def allows_own(self, verdicts: Array) -> Array:
        """For each training record, whether its finding allows this class."""
        pairs = list(zip(self.findings.tolist(), verdicts.tolist(), strict=True))
        allowed = {pair: self.allows(*pair) for pair in set(pairs)}
        return np.array([allowed[pair] for pair in pairs])


def looks(index: TrainingIndex, measures: tuple[str, ...]) -> Looks:
    if index.findings:
        return Looks(np.array(index.findings), index.labels, index.groups, whole=True)
    findings = np.full(len(index.names), "")
    for finding, levels in _STAND_INS.items():
        for id_ in [one for one in levels if one in measures][:1]:
            findings = np.where(index.measures[:, measures.index(id_)] >= levels[id_], finding, findings)
    return Looks(findings, index.labels, index.groups, whole=False)
