"""Every bay of a record, as an analysis reads it: evenly sampled, in primary values, with its wiring checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.records.channels import BETWEEN, CURRENTS, VOLTAGES, Circuit, Transformers, dispute, recognise
from gridwhy.records.contacts import Contact, contacts
from gridwhy.records.corrections import correction, rewiring
from gridwhy.records.filtering import LAG, is_filtered, true_scale
from gridwhy.records.names import base_unit, is_backwards, is_spare, is_tripled_voltage, place_of, words
from gridwhy.records.quality import flaw, gaps, wrong_frequency
from gridwhy.records.recording import Recording
from gridwhy.records.sampling import Grid, even_grid
from gridwhy.records.wiring.finding import Finding, Measured
from gridwhy.records.wiring.phases import check_order, check_phases, rotation
from gridwhy.records.wiring.residual import check_residual

_CROSSTALK = 0.003  # of the record's largest current or voltage: an unused input picks up about a tenth of this
_LOST_CYCLES = 5  # a gap shorter than this is lost samples; recorders leave longer ones on purpose


@dataclass(frozen=True, eq=False)
class Bay:
    name: str  # its channels' circuit field, else their common name
    channels: tuple[str, ...]  # the names of its current channels
    roles: dict[str, int]  # role -> the channel that is read for it
    phases: str  # ABC or ACB. The rows below are in order of rotation, and this names them
    currents: Array | None  # (3, samples) amperes
    residual: Array | None  # 3I0
    voltages: Array | None  # (3, samples) volts to earth
    u0: Array | None
    formed: tuple[str, ...] = ()  # the roles that were computed from others
    between_phases: bool = False  # the voltages come from those between phases, so hold U0 only if that is measured
    voltage_of: str = ""  # line or bus, where the names say
    primary: bool = True  # False where the currents are secondary values of an unknown ratio
    contacts: tuple[Contact, ...] = ()
    findings: tuple[Finding, ...] = ()  # of its currents and its voltages
    doubts: tuple[str, ...] = ()  # about which channel is which


@dataclass(frozen=True, eq=False)
class Bays:
    recording: Recording
    rate: float  # Hz
    times: Array  # seconds from the record's first sample
    stretches: tuple[slice, ...]  # the waveforms hold these end to end, and `times` jumps between them
    bays: tuple[Bay, ...]
    far_end: tuple[Bay, ...]  # what a differential relay is sent from the line's other ends
    spare: tuple[str, ...]  # bays that carry no current
    filtered: bool

    @property
    def frequency(self) -> float:
        return self.recording.frequency

    @property
    def cycle(self) -> float:
        """Samples in a cycle."""
        return self.rate / self.frequency

    @property
    def lag(self) -> float:
        """Seconds by which the waveforms lag the network. A step takes twice this to come through."""
        return LAG / self.frequency if self.filtered else 0.0

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple({id(finding): finding for bay in self.bays for finding in bay.findings}.values())

    @property
    def doubts(self) -> tuple[str, ...]:
        """Reasons not to trust any verdict on this record."""
        found, times = list(self.recording.doubts), self.recording.times
        lost = [before for before in gaps(times) if times[before + 1] - times[before] < _LOST_CYCLES / self.frequency]
        for before in [] if found else lost[:1]:
            start, end = 1000 * times[before : before + 2]
            found.append(f"The record has no samples from {start:,.1f} ms to {end:,.1f} ms after its start.")
        first = self.bays[0]
        phases = first.currents if first.voltages is None else first.voltages
        if phases is not None:
            found += wrong_frequency(phases[0, self.stretches[0]], self.rate, self.frequency)
        return tuple(found)

    def doubts_for(self, bay: Bay) -> tuple[str, ...]:
        """The record's doubts, and those about this bay's wiring and channels."""
        found = [*self.doubts, *bay.doubts, *(finding.sentence for finding in bay.findings if not finding.certain)]
        recording = self.recording
        fast = np.searchsorted(recording.times, self.times[[0, self.stretches[0].stop - 1]])
        cycle = (fast[1] - fast[0]) / self.stretches[0].stop * self.cycle
        for role, row in bay.roles.items():
            checked = {"I0": bay.currents, "U0": bay.voltages}.get(role) is not None  # against its phases
            if not checked and (problem := flaw(recording.analog[row, fast[0] : fast[1] + 1], cycle)):
                found.append(f"Channel {recording.channels[row].name} {problem}.")
        return tuple(found)


def read_bays(recording: Recording) -> Bays:
    circuits = _circuits(recording)
    if not circuits:
        raise GridwhyError(
            f"{recording.name}: no channel is known to be a current or a voltage. "
            "Name the channels, or map them once for the device.",
            Code.CHANNELS,
        )
    grid, scale = even_grid(recording), true_scale(recording)
    sets = {id(found): found for circuit in circuits for found in (circuit.currents, *circuit.voltages) if found}
    measured = dict(zip(sets, _measure(recording, grid, scale, list(sets.values())), strict=True))
    live = {
        key for quantity in "IV" for key in _in_service({k: m for k, m in measured.items() if m.quantity == quantity})
    }

    def serves(circuit: Circuit) -> bool:
        return id(circuit.currents or circuit.voltages[0]) in live

    local = [circuit for circuit in circuits if not (circuit.currents and circuit.currents.far_end)]
    chosen = [circuit for circuit in local if serves(circuit)] or local[:1] or circuits[:1]
    spare = [circuit for circuit in local if not any(circuit is other for other in chosen)]
    far = [
        circuit for circuit in circuits if serves(circuit) and not any(circuit is other for other in (*local, *chosen))
    ]
    pairs = [(circuit.currents, _voltages_for(circuit, measured, live)) for circuit in (*chosen, *far)]
    order = _check(pairs, measured, live)
    voltages = {id(found): _voltages(measured[id(found)], order[id(found)]) for _, found in pairs if found}
    bays = [_bay(currents, found, measured, order, voltages) for currents, found in pairs]

    names = tuple(circuit.name for circuit in (*chosen, *spare))
    loaded = [_loaded(measured[id(circuit.currents or circuit.voltages[0])]) for circuit in chosen]
    own = [replace(bay, contacts=its) for bay, its in zip(bays, contacts(recording, names, loaded), strict=False)]
    if len(own) > 1:
        own = _told_apart(own)
    return Bays(
        recording,
        grid.rate,
        grid.times,
        grid.stretches,
        tuple(own),
        tuple(bays[len(own) :]),
        names[len(own) :],
        scale != 1 and is_filtered(recording),
    )


def _circuits(recording: Recording) -> list[Circuit]:
    """As recognised, but for the bay whose roles a person or a reader gave."""
    found, roles = list(recognise(recording.channels).bays), recording.roles
    if recording.question or not roles or any(circuit.roles == roles for circuit in found):
        return found
    sets = {id(s): s for circuit in found for s in (circuit.currents, *circuit.voltages) if s}.values()
    given = []
    for quantity in ("I", "VU"):
        own = {role: row for role, row in roles.items() if role[0] in quantity}
        name = next((s.name for s in sets if not set(s.rows).isdisjoint(own.values())), "")
        given.append(Transformers(name, own) if own else None)
    currents, voltages = given

    def taken(other: Transformers) -> bool:
        return not set(other.rows).isdisjoint(roles.values())

    kept = [
        replace(circuit, voltages=tuple(voltages if voltages and taken(v) else v for v in circuit.voltages))
        for circuit in found
        if circuit.currents and currents and not taken(circuit.currents)
    ]
    return [Circuit(currents, (voltages,), (1.0,)) if voltages else Circuit(currents), *kept]


def _measure(recording: Recording, grid: Grid, scale: float, sets: Sequence[Transformers]) -> list[Measured]:
    """Each set in primary values, with the corrections that a person confirmed."""
    wired = rewiring(recording.corrections)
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
    return [
        Measured(
            recording,
            grid,
            found.name,
            "I" if next(iter(found.roles))[0] == "I" else "V",
            {role: row for role, row in found.roles.items() if row not in ignored},
            waves,
            phasors,
        )
        for found in sets
    ]


def _in_service(measured: dict[int, Measured]) -> list[int]:
    """The sets that alternate, by more than an unused input picks up from its neighbours."""
    sizes = {key: np.abs([found.phasors[row] for row in found.rows.values()]) for key, found in measured.items()}
    largest = max((size.max(initial=0) for size in sizes.values()), default=0.0)
    live = []
    for key, found in measured.items():
        if not sizes[key].size:
            continue
        size, wave = sizes[key].max(), found.waves[list(found.rows.values())[sizes[key].max(axis=1).argmax()]]
        if len(found.rows) == 1 and found.residual_role in found.rows:  # a healthy feeder's residual is all noise
            serves = bool(np.ptp(wave)) and not (is_spare(found.name) and size < 10 * _CROSSTALK * largest)
        elif size > _CROSSTALK * largest * (10 if is_spare(found.name) else 1):
            lag = max(round(found.grid.cycle / 16), 1)  # over which noise changes wholly, and a power wave by 0.4
            serves = size > (wave[lag::lag] - wave[:-lag:lag]).std() or bool(_rotation(found))
        else:
            serves = bool(rotation(found)) and not is_spare(found.name)
        live += [key] * bool(serves)
    return live


def _loaded(found: Measured) -> bool:
    """Whether it is in service at the first sample."""
    return not found.phase_rows or bool(
        found.steady.size and found.steady[0] < 2 and found.level[0] > 1e-3 * found.level.max()
    )


def _voltages_for(circuit: Circuit, measured: dict[int, Measured], live: set[int]) -> Transformers | None:
    """By name. Where that leaves several: a three-phase set, and one that moves with the currents, if one does."""
    if circuit.currents is None:
        return circuit.voltages[0]
    scored = [pair for pair in zip(circuit.likeness, circuit.voltages, strict=True) if id(pair[1]) in live]
    tied = [found for score, found in scored if score == scored[0][0]]
    if len(tied) > 1:
        tied = [found for found in tied if rotation(measured[id(found)])] or tied[:1]
    currents = measured[id(circuit.currents)]
    if (
        len(tied) > 1
        and currents.rows
        and (own := np.array([currents.phasors[r] for r in currents.rows.values()])).shape[1] > 2
    ):
        changes = np.abs(own[:, 2:] - own[:, :-2]).max(axis=0)
        at = int(np.argmax(changes >= 0.5 * changes.max()))
        sets = [measured[id(found)] for found in tied]
        moves = [np.abs(v.phases[:, at + 2] - v.phases[:, at]).max() / v.level.max() for v in sets]
        return tied[int(np.argmax(moves))] if max(moves) > max(2 * moves[0], 0.05) else tied[0]
    return tied[0] if tied else None


_Pair = tuple[Transformers | None, Transformers | None]


def _check(pairs: Sequence[_Pair], measured: dict[int, Measured], live: set[int]) -> dict[int, str]:
    """Run the wiring checks, and give each set's rotation."""
    currents = {id(found): found for found, _ in pairs if found}
    voltages = {id(found): found for _, found in pairs if found}
    for key in currents.keys() & live:
        check_phases(measured[key])
    for key, found in voltages.items():
        check_phases(
            measured[key], [measured[id(its)] for its, other in pairs if its and other is found and id(its) in live]
        )
        check_residual(measured[key], found.others)
    seen = {key: _rotation(measured[key]) for key in (*voltages, *currents)}
    usual = next((found for found in seen.values() if found), "")
    told = {
        row for c in measured[next(iter(seen))].recording.corrections if c["action"] == "acb" for row in c["channels"]
    }
    order = {
        key: "ACB" if told.intersection(measured[key].rows.values()) else seen[key] or usual or "ABC" for key in seen
    }
    leading = set(voltages)
    for its, other in pairs:
        if its and id(its) in live:
            check_residual(measured[id(its)], its.others)
        if its and other and seen[id(other)]:
            if seen[id(its)] not in ("", seen[id(other)]) and len(measured[id(its)].phase_rows) == 3 == len(
                measured[id(other)].phase_rows
            ):
                check_order(measured[id(its)], measured[id(other)])
            order[id(its)] = order[id(other)]
        elif its:
            leading.add(id(its))
    for key in (key for key in seen if key in leading and seen[key] == "ACB"):
        rows = [row for role, row in measured[key].rows.items() if not role.endswith("0")]
        if not measured[key].report("The phases rotate A-C-B.", True, correction("rotation", "acb", rows)):
            order[key] = "ACB" if told else "ABC"
    return order


def _rotation(found: Measured) -> str:
    """Also from two CTs, or from the voltages between phases: the third is what balances the two."""
    if len(found.phase_rows) == 3:
        return rotation(found)
    three = _completed(found.rows, found.phasors, CURRENTS if found.quantity == "I" else BETWEEN)
    if three is None:
        return ""
    rows = {found.quantity + phase: place for place, phase in enumerate("abc")}
    return rotation(replace(found, rows=rows, phasors=dict(enumerate(three))))


def _completed(rows: dict[str, int], values: dict[int, Array], roles: Sequence[str]) -> Array | None:
    """Three that sum to the residual current, or else to nothing, from any two of them."""
    known = [values[rows[role]] for role in roles if role in rows]
    if len(known) < 2:
        return None
    total = values[rows["I0"]] if "I0" in rows else 0
    return np.array([values[rows[role]] if role in rows else total - known[0] - known[1] for role in roles])


def _in_order(roles: Sequence[str], order: str) -> list[str]:
    return [roles["ABC".index(phase)] for phase in order]


def _voltages(found: Measured, order: str) -> tuple[Array | None, Array | None, tuple[str, ...]]:
    """The phases, U0, and the roles that were formed."""
    u0 = found.waves[found.rows["U0"]] if "U0" in found.rows else None
    if len(found.phase_rows) == 3:
        phases = np.array([found.waves[found.rows[role]] for role in _in_order(VOLTAGES, order)])
        return (phases, phases.mean(axis=0), ("U0",)) if u0 is None else (phases, u0, ())
    between = _completed(found.rows, found.waves, BETWEEN)
    if between is None:
        return None, u0, ()
    phases = (between - between[[2, 0, 1]]) / 3 + (0 if u0 is None else u0)
    return phases[["ABC".index(phase) for phase in order]], u0, VOLTAGES


def _bay(
    currents: Transformers | None,
    voltages: Transformers | None,
    measured: dict[int, Measured],
    order: dict[int, str],
    made: dict[int, tuple[Array | None, Array | None, tuple[str, ...]]],
) -> Bay:
    sets = [found for found in (currents, voltages) if found]
    first = measured[id(sets[0])]
    channels, phases = first.recording.channels, order[id(sets[0])]
    phase_voltages, u0, formed = made[id(voltages)] if voltages else (None, None, ())
    phase_currents = residual = None
    if currents:
        phase_currents = _completed(first.rows, first.waves, _in_order(CURRENTS, phases))
        missing = tuple(role for role in CURRENTS if role not in first.rows)
        if "I0" in first.rows:
            residual = first.waves[first.rows["I0"]]
        elif phase_currents is not None and not missing:
            residual, missing = phase_currents.sum(axis=0), ("I0",)
        formed = (*(() if phase_currents is None else missing), *formed)
    read = [channels[row] for role, row in first.rows.items() if role != "I0" or len(first.rows) == 1]
    return Bay(
        name=first.name,
        channels=tuple(channels[row].name for row in (*currents.rows, *currents.others)) if currents else (),
        roles={role: row for found in sets for role, row in measured[id(found)].rows.items()},
        phases=phases,
        currents=phase_currents,
        residual=residual,
        voltages=phase_voltages,
        u0=u0,
        formed=formed,
        between_phases="Va" in formed,
        voltage_of=_place(voltages, currents, channels[voltages.rows[0]].name) if voltages else "",
        primary=not any(channel.side == "secondary" and channel.ratio is None for channel in read),
        findings=tuple(finding for found in sets for finding in measured[id(found)].findings),
        doubts=tuple(dispute(channels[row]) for found in sets for row in found.disputed[:1]),
    )


def _place(voltages: Transformers, currents: Transformers | None, channel: str) -> str:
    named_alike = bool(currents and voltages.name and words(voltages.name) == words(currents.name))
    return place_of(f"{voltages.name} {channel}") or ("line" if named_alike else "")


def _told_apart(bays: Iterable[Bay]) -> list[Bay]:
    """A bay with no name, or with another's, goes by its first channel."""
    bays = list(bays)
    names = [bay.name for bay in bays]
    return [bay if bay.name and names.count(bay.name) == 1 else replace(bay, name=_first_channel(bay)) for bay in bays]


def _first_channel(bay: Bay) -> str:
    return bay.channels[0] if bay.channels else bay.name
