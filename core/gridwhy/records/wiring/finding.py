"""What a wiring check found, and the channels that it looks at."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gridwhy.arrays import Array
from gridwhy.records.corrections import Correction, rewiring
from gridwhy.records.phasors import FORTESCUE
from gridwhy.records.recording import Recording
from gridwhy.records.sampling import Grid

_STEADY = 0.12  # change from one cycle to the next, as a share: a frequency 1 Hz off turns a phasor by this much
_ENERGISED = 0.3  # of the record's highest voltage


@dataclass(frozen=True)
class Finding:
    code: str  # rotation, swapped, reversed, polarity, ratio or dead; those of a residual channel begin "residual-"
    sentence: str
    certain: bool  # then it has been allowed for; else the record is read as it is, and needs review
    correction: Correction
    bay: str = ""  # empty for voltages, which bays share


@dataclass(eq=False)
class Measured:
    """One set of transformers' waveforms in primary values, put right as the checks go on."""

    recording: Recording
    grid: Grid
    name: str
    quantity: str  # I or V
    rows: dict[str, int]  # role -> channel, for those that are still believed
    waves: dict[int, Array]
    phasors: dict[int, Array]  # cycle by cycle
    findings: list[Finding] = field(default_factory=list)

    @property
    def phase_rows(self) -> list[int]:
        return [self.rows[role] for phase in "abc" if (role := self.quantity + phase) in self.rows]

    @property
    def residual_role(self) -> str:
        return "I0" if self.quantity == "I" else "U0"

    @property
    def noun(self) -> str:
        return "current" if self.quantity == "I" else "voltage"

    @cached_property
    def phases(self) -> Array:
        """(phases, cycles)"""
        return np.array([self.phasors[row] for row in self.phase_rows])

    @cached_property
    def level(self) -> Array:
        """The largest phase in each cycle."""
        return np.abs(self.phases).max(axis=0)

    @cached_property
    def steady(self) -> Array:
        """The cycles that the next one repeats."""
        level = self.level[:-1]
        calm = np.abs(self.phases[:, 1:] - self.phases[:, :-1]).max(axis=0) < _STEADY * level
        return np.flatnonzero(calm & (level > _ENERGISED * self.level.max()) if self.quantity == "V" else calm)

    @cached_property
    def sequences(self) -> Array:
        """(3, steady cycles): the sizes of the zero, positive and negative sequence, taken as rotating A-B-C."""
        return np.abs(FORTESCUE @ self.phases[:, self.steady])

    def named(self, row: int) -> str:
        return self.recording.channels[row].name.strip()

    def report(self, sentence: str, certain: bool, correction: Correction) -> bool:
        """Note a finding, unless a person has settled it, and allow for it if it is certain. Says whether it did."""
        for settled in self.recording.corrections:
            same = settled["code"] == correction["code"] and set(settled["channels"]) & set(correction["channels"])
            if same and settled["action"] in ("keep", "acb"):
                return False
        bay = self.name if self.quantity == "I" else ""
        self.findings.append(Finding(correction["code"], sentence, certain, correction, bay))
        if certain:
            for row, (_, factor) in rewiring([correction]).items():
                self.scale(row, factor)
        return certain

    def scale(self, row: int, factor: float) -> None:
        if factor:
            self.waves[row], self.phasors[row] = factor * self.waves[row], factor * self.phasors[row]
        else:
            self.rows = {role: other for role, other in self.rows.items() if other != row}
        for name in ("phases", "level", "steady", "sequences"):
            vars(self).pop(name, None)
