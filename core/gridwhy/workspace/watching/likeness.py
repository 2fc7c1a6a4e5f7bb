"""Whether two records that one file gave are two versions of one happening."""

from dataclasses import dataclass

import numpy as np

from gridwhy.analysis.signature import UNSET_CLOCKS
from gridwhy.records.recording import Recording

# The correlation of two copies of one wave: of which one was mended, and of which one was only scaled.
_ALIKE, _SAME = 0.999, 0.999_999


@dataclass(frozen=True)
class Likeness:
    at_once: bool  # they begin at one instant, on a clock that was set
    same: bool  # every wave is, as far as both go
    alike: bool  # most are
    added: int  # samples that the later one has more

    @property
    def one_happening(self) -> bool:
        """A clock may stand still, and a small fault leaves most waves as they always are: neither is enough alone."""
        return self.same or (self.at_once and self.alike)


def compare(old: Recording, new: Recording) -> Likeness:
    at_once = bool(old.started and old.started == new.started and not old.started.startswith(UNSET_CLOCKS))
    shared, added = max(min(old.samples, new.samples) - 1, 1), new.samples - old.samples  # it may end inside a number
    ours, theirs = ([wave for wave in np.nan_to_num(each.analog[:, :shared]) if np.ptp(wave)] for each in (old, new))
    if not (ours and theirs):
        return Likeness(at_once, False, True, added)
    best = np.abs(np.corrcoef(ours, theirs)[: len(ours), len(ours) :]).max(axis=1)
    return Likeness(at_once, bool(best.min() > _SAME), bool(np.median(best) > _ALIKE), added)


def continues(old: Recording, new: Recording) -> bool:
    return np.array_equal(old.analog[:, :-1], new.analog[:, : old.samples - 1], equal_nan=True)
