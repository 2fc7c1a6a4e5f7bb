"""One set of instrument transformers' waveforms in primary values, which the checks look at and put right."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gridwhy.arrays import Array
from gridwhy.records.channels import BETWEEN, CURRENTS, Transformers
from gridwhy.records.corrections import Correction, rewiring
from gridwhy.records.filtering import true_scale
from gridwhy.records.names import base_unit, is_backwards, is_spare, is_tripled_voltage
from gridwhy.records.phasors import FORTESCUE
from gridwhy.records.recording import Recording
from gridwhy.records.sampling import Grid
from gridwhy.records.wiring.finding import Finding

_STEADY = 0.12  # change from one cycle to the next, as a share: a frequency 1 Hz off turns a phasor by this much
_ENERGISED = 0.3  # of the record's highest voltage
_ROTATING = 0.35  # one sequence over the other, below which the rotation is plain; one reversed phase gives 0.5
_CROSSTALK = 0.003  # of the record's largest current or voltage: an unused input picks up about a tenth of this


@dataclass(eq=False)
class Measured:
    recording: Recording
    grid: Grid
    source: Transformers
    quantity: str  # I or V
    rows: dict[str, int]  # role -> channel, for those that are still believed
    waves: dict[int, Array]
    phasors: dict[int, Array]  # cycle by cycle
    findings: list[Finding] = field(default_factory=list)
    live: bool = True  # False for a spare or a disconnected one
    order: str = "ABC"  # of rotation, once the checks have run

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def channels(self) -> Array:
        """(channels, cycles)"""
        return np.array([self.phasors[row] for row in self.rows.values()])

    @cached_property
    def size(self) -> float:
        """The largest RMS value of any of its channels."""
        return float(np.abs(self.channels).max(initial=0))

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

    def rotation(self) -> str:
        """ABC or ACB; empty where these channels don't show it."""
        if len(self.phase_rows) < 3:
            three = self.completed(self.phasors)
            rows = {self.quantity + phase: place for place, phase in enumerate("abc")}
            return "" if three is None else replace(self, rows=rows, phasors=dict(enumerate(three))).rotation()
        _, positive, negative = self.sequences
        forwards, backwards = (negative < _ROTATING * positive).sum(), (positive < _ROTATING * negative).sum()
        if forwards == backwards and self.quantity == "V" and not self.findings:
            forwards, backwards = (2.5 * negative < positive).sum(), (2.5 * positive < negative).sum()  # in a fault
        if (
            forwards == backwards
            and self.quantity == "V"
            and not self.findings
            and self.level[0] > _ENERGISED * self.size
        ):
            _, positive, negative = np.abs(
                FORTESCUE @ self.phases[:, 0]
            )  # no cycle repeats, but the first may be sound
            forwards, backwards = negative < _ROTATING * positive, positive < _ROTATING * negative
        return "" if forwards == backwards else "ABC" if forwards > backwards else "ACB"

    def completed(self, values: dict[int, Array]) -> Array | None:
        """The three currents, or voltages between phases, from any two: they sum to the residual, or to nothing."""
        roles = CURRENTS if self.quantity == "I" else BETWEEN
        known = [values[self.rows[role]] for role in roles if role in self.rows]
        if len(known) < 2:
            return None
        total = values[self.rows["I0"]] if "I0" in self.rows else 0
        return np.array(
            [values[self.rows[role]] if role in self.rows else total - known[0] - known[1] for role in roles]
        )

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


def measure(recording: Recording, grid: Grid, sets: Sequence[Transformers]) -> list[Measured]:
    """With the corrections that a person confirmed."""
    wired, scale = rewiring(recording.corrections), true_scale(recording)
    roles = {row: role for found in sets for role, row in found.roles.items()}
    roles |= {row: "0" for found in sets for row in found.others if row not in roles}
    sources, factors = [], []
    for row, role in roles.items():
        source, factor = wired.get(row, (row, 1.0))
        channel = recording.channels[source]
        factor *= scale * channel.factor("primary") * base_unit(channel)[1]
        if role in ("U0", "0") and is_tripled_voltage(channel):
            factor /= 3
        sources.append(source)
        factors.append(-factor if role in BETWEEN and is_backwards(channel) else factor)
    matrix = grid.sampled(recording, sources)
    matrix *= np.array(factors)[:, None]
    waves, phasors = dict(zip(roles, matrix, strict=True)), dict(zip(roles, grid.phasors(matrix), strict=True))
    ignored = {row for row, (_, factor) in wired.items() if not factor}
    made = []
    for found in sets:
        rows = {role: row for role, row in found.roles.items() if row not in ignored}
        made.append(
            Measured(recording, grid, found, "I" if next(iter(found.roles))[0] == "I" else "V", rows, waves, phasors)
        )
    largest = {quantity: max((m.size for m in made if m.quantity == quantity), default=0.0) for quantity in "IV"}
    for one in made:
        one.live = _in_service(one, largest[one.quantity])
    return made


def _in_service(found: Measured, largest: float) -> bool:
    """Whether it alternates, by more than an unused input picks up from its neighbours."""
    if not found.rows:
        return False
    wave = found.waves[list(found.rows.values())[np.abs(found.channels).max(axis=1).argmax()]]
    spare = is_spare(found.name)
    faint = found.size <= _CROSSTALK * largest * (10 if spare else 1)
    if list(found.rows) == [found.residual_role]:  # a healthy feeder's residual is mostly noise
        return bool(np.ptp(wave)) and not (spare and faint)
    if faint:
        return not spare and bool(found.rotation())
    lag = max(round(found.grid.cycle / 16), 1)  # over which noise changes wholly, and a power wave by 0.4
    return bool(found.size > (wave[lag::lag] - wave[:-lag:lag]).std() or found.rotation())
