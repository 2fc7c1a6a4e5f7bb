"""Every bay of a record, as an analysis reads it: evenly sampled, in primary values, with its wiring checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridwhy.arrays import Array
from gridwhy.errors import Code, GridwhyError
from gridwhy.files.waveforms import Channel
from gridwhy.records.channels import CURRENTS, OWN, VOLTAGES, Circuit, Transformers, dispute, recognise
from gridwhy.records.contacts import Contact, contacts
from gridwhy.records.excerpt import Excerpt
from gridwhy.records.filtering import LAG, is_filtered
from gridwhy.records.names import is_relative, is_winding, place_of
from gridwhy.records.quality import flaw, gaps, wrong_frequency
from gridwhy.records.recording import Recording
from gridwhy.records.sampling import Sampled, even_grid
from gridwhy.records.wiring.checks import check_wiring
from gridwhy.records.wiring.finding import Finding
from gridwhy.records.wiring.measured import Measured, measure

_LOST_CYCLES = 5  # a gap shorter than this is lost samples; recorders leave longer ones on purpose
_LOWEST_SUPPLY = 85.0  # V to earth: no network runs below 100 V, and a VT gives 58 to 70 V
_SURELY_AMPERES = 100.0  # RMS: less, with no unit, may be a simulator's kiloamperes, or a CT's secondary current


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
    primary: bool = True  # False where the currents are per unit, or secondary values of an unknown ratio
    contacts: tuple[Contact, ...] = ()
    findings: tuple[Finding, ...] = ()  # of its currents and its voltages
    doubts: tuple[str, ...] = ()  # about which channel is which


@dataclass(frozen=True, eq=False)
class Bays(Sampled):
    recording: Recording
    times: Array  # seconds from the record's first sample
    stretches: tuple[slice, ...]  # the waveforms hold these end to end, and `times` jumps between them
    bays: tuple[Bay, ...]
    far_end: tuple[Bay, ...]  # what a differential relay is sent from the line's other ends
    spare: tuple[str, ...]  # bays that carry no current
    filtered: bool
    excerpt: Excerpt  # the record's samples that the waveforms come from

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
        return (*found, *self.excerpt.doubts)

    @property
    def unread(self) -> tuple[str, ...]:
        """The sentence that says how much of a very long record was passed over, if any was."""
        seconds, why = self.excerpt.left_out, "change least" if self.excerpt.doubts else "are steady"
        said = f"Of its {self.recording.duration:,.0f} s, {seconds:,.0f} s that {why} were scanned but not analysed."
        return (said,) if seconds else ()

    def doubts_for(self, bay: Bay) -> tuple[str, ...]:
        """The record's doubts, and those about this bay's wiring and channels."""
        found = [*self.doubts, *bay.doubts, *(finding.sentence for finding in bay.findings if not finding.certain)]
        recording = self.recording
        fast = np.searchsorted(recording.times, self.times[[0, self.stretches[0].stop - 1]])
        cycle = (fast[1] - fast[0]) / self.stretches[0].stop * self.cycle
        for role, row in bay.roles.items():
            checked = {"I0": bay.currents, "U0": bay.voltages}.get(role) is not None  # against its phases
            wave = recording.analog[row]
            wave = self.excerpt.of(wave) if self.excerpt.left_out else wave[fast[0] : fast[1] + 1]
            if not checked and (problem := flaw(wave, cycle)):
                found.append(f"Channel {recording.channels[row].name} {problem}.")
        return tuple(found)


_Voltages = tuple[Array | None, Array | None, tuple[str, ...]]  # the phases, U0, and the roles that were formed


def read_bays(recording: Recording) -> Bays:
    """As recognised, but for the bay whose roles a person gave, or that only the waveforms told."""
    known = recognise(recording.channels).bays
    rows = {row for circuit in known for found in circuit.sets for row in found.rows}
    assumed = recording.question and rows.issuperset(recording.roles.values())
    if assumed or not recording.roles or any(circuit.roles == recording.roles for circuit in known):
        return _read(recording, known)
    mapped = _mapped(recording, known)
    others = [
        replace(
            circuit, voltages=tuple(next(_overlapping(mapped.voltages, found), found) for found in circuit.voltages)
        )
        for circuit in known
        if circuit.currents and mapped.currents and not any(_overlapping(mapped.sets, circuit.currents))
    ]
    return _read(recording, [mapped, *others], guessed=recording.question)


def mapped_bay(recording: Recording) -> Bay:
    """The one bay that the recording's roles give."""
    known = recognise(recording.channels).bays
    return _read(recording, [_mapped(recording, known)] if recording.roles else []).bays[0]


def _overlapping(sets: Sequence[Transformers], other: Transformers) -> Iterator[Transformers]:
    return (found for found in sets if not set(found.rows).isdisjoint(other.rows))


def _mapped(recording: Recording, known: Sequence[Circuit]) -> Circuit:
    """The recording's roles as a bay, under the names of the recognised sets that they come from."""
    sets, given = [found for circuit in known for found in circuit.sets], []
    for letters in ("I", "VU"):
        own = Transformers("", {role: row for role, row in recording.roles.items() if role[0] in letters})
        like = next(_overlapping(sets, own), own)
        given.append(replace(like, disputed=()) if like.roles == own.roles else replace(own, name=like.name))
    currents, voltages = given
    return Circuit(
        currents if currents.roles else None, (voltages,) * bool(voltages.roles), (OWN,) * bool(voltages.roles)
    )


def _read(recording: Recording, circuits: Sequence[Circuit], guessed: str = "") -> Bays:
    if not circuits:
        raise GridwhyError(
            f"{recording.name}: no channel is known to be a current or a voltage. "
            "Name the channels, or map them once for the device.",
            Code.CHANNELS,
        )
    grid = even_grid(recording)
    sets = list(dict.fromkeys(found for circuit in circuits for found in circuit.sets))
    measured = dict(zip(sets, measure(recording, grid, sets), strict=True))
    live = [circuit for circuit in circuits if measured[circuit.sets[0]].live]
    local = [circuit for circuit in circuits if not circuit.sets[0].far_end] or [circuits[0]]
    chosen = [circuit for circuit in local if circuit in live] or local[:1]
    spare = tuple(circuit.name for circuit in local if circuit not in chosen)
    far = [circuit for circuit in live if circuit not in local]

    pairs = [(measured[c.currents] if c.currents else None, _voltages_for(c, measured)) for c in (*chosen, *far)]
    check_wiring(pairs)
    voltages = {found: _voltages(found) for found in {found for _, found in pairs if found}}
    bays = [_bay(its, other, voltages[other] if other else (None, None, ())) for its, other in pairs]

    names = [circuit.name for circuit in chosen]
    loaded = [_loaded(measured[circuit.sets[0]]) for circuit in chosen]
    for place, (circuit, its) in enumerate(zip(chosen, contacts(recording, (*names, *spare), loaded), strict=True)):
        bay, other = bays[place], pairs[place][1]
        doubts = (*bay.doubts, *[guessed] * bool(guessed), *(_borrowed(circuit, other.source, chosen) if other else ()))
        unclear = len(chosen) > 1 and bay.channels and (not bay.name or names.count(bay.name) > 1)
        bays[place] = replace(bay, name=bay.channels[0] if unclear else bay.name, contacts=its, doubts=doubts)
    ours, theirs = tuple(bays[: len(chosen)]), tuple(bays[len(chosen) :])
    filtered = is_filtered(recording)
    return Bays(
        grid.rate, grid.frequency, recording, grid.times, grid.stretches, ours, theirs, spare, filtered, grid.excerpt
    )


def _loaded(found: Measured) -> bool:
    """Whether it is in service at the first sample."""
    return not found.phase_rows or bool((found.steady[:1] < 2).any() and found.level[0] > 1e-3 * found.size)


def _voltages_for(circuit: Circuit, measured: dict[Transformers, Measured]) -> Measured | None:
    """By name. Where that leaves several: a three-phase set, and one that moves with the currents, if one does."""
    if circuit.currents is None:
        return measured[circuit.voltages[0]]
    scored = [
        (score, measured[v]) for score, v in zip(circuit.likeness, circuit.voltages, strict=True) if measured[v].live
    ]
    tied = [found for score, found in scored if score == scored[0][0]]
    if len(tied) > 1:
        tied = [found for found in tied if found.rotation()] or tied[:1]
    currents = measured[circuit.currents]
    if len(tied) < 2 or not currents.live or (own := currents.channels).shape[1] < 3:
        return tied[0] if tied else None
    changes = np.abs(own[:, 2:] - own[:, :-2]).max(axis=0)
    at = int(np.argmax(changes >= 0.5 * changes.max()))
    moves = [np.abs(found.channels[:, at + 2] - found.channels[:, at]).max() / found.size for found in tied]
    return tied[int(np.argmax(moves))] if max(moves) > max(2 * moves[0], 0.05) else tied[0]


def _borrowed(circuit: Circuit, voltages: Transformers, circuits: Sequence[Circuit]) -> list[str]:
    """The doubt, where a bay has only another line's voltages, or another winding's."""
    if circuit.likeness_of(voltages) >= OWN or (place_of(voltages.name) == "bus" and not is_winding(voltages.name)):
        return []
    owners = [other.name for other in circuits if other.likeness_of(voltages) >= OWN]
    return [
        f"The voltages read for {circuit.name} are those of {owner}, and may not be its own." for owner in owners[:1]
    ]


def _turned(phases: Array, order: str) -> Array:
    return phases if order == "ABC" else phases[[0, 2, 1]]


def _voltages(found: Measured) -> _Voltages:
    u0 = found.waves[found.rows["U0"]] if "U0" in found.rows else None
    if len(found.phase_rows) == 3:
        phases = _turned(np.array([found.waves[row] for row in found.phase_rows]), found.order)
        return (phases, phases.mean(axis=0), ("U0",)) if u0 is None else (phases, u0, ())
    between = found.completed(found.waves)
    if between is None:
        return None, u0, ()
    return _turned((between - between[[2, 0, 1]]) / 3 + (0 if u0 is None else u0), found.order), u0, VOLTAGES


def _currents(found: Measured) -> tuple[Array | None, Array | None, tuple[str, ...]]:
    phases, residual = found.completed(found.waves), found.waves[found.rows["I0"]] if "I0" in found.rows else None
    if phases is None:
        return None, residual, ()
    missing = tuple(role for role in CURRENTS if role not in found.rows)
    if residual is None and not missing:
        residual, missing = phases.sum(axis=0), ("I0",)
    return _turned(phases, found.order), residual, missing


def _is_primary(first: Measured, voltages: Measured | None) -> bool:
    """By the units, the file's word and the size of the voltages. COMTRADE demands a side even of what has none."""
    own, phases = (_phase_channels(found) if found else [] for found in (first, voltages))
    if any(is_relative(channel) for channel in (*own, *phases)):
        return False
    if any(c.ratio is None and (c.side == "secondary" or "sec" in c.unit.lower()) for c in own):
        return False
    bare = first is not voltages and not any(channel.unit or channel.side != "unstated" for channel in own)
    if bare and first.size < _SURELY_AMPERES:
        return False
    if voltages is None or not (voltages.live and voltages.phase_rows) or not voltages.steady.size:
        return not any(channel.side == "secondary" and channel.ratio == 1 for channel in own)
    if all(map(_is_converted, (*own, *phases))):
        return True
    usual = np.median(np.abs(voltages.phases[:, voltages.steady[0]]))
    return not (usual < _LOWEST_SUPPLY and voltages.size < 2 * _LOWEST_SUPPLY)


def _phase_channels(found: Measured) -> list[Channel]:
    return [found.recording.channels[row] for row in found.phase_rows or found.rows.values()]


def _is_converted(channel: Channel) -> bool:
    """Whether the file's word on its side can be taken. A ratio of 1 is what a device writes until it is given one."""
    return channel.ratio != 1 and (channel.side == "primary" or (channel.side == "secondary" and bool(channel.ratio)))


def _bay(currents: Measured | None, voltages: Measured | None, made: _Voltages) -> Bay:
    sets = [found for found in (currents, voltages) if found]
    first, channels = sets[0], sets[0].recording.channels
    phase_currents, residual, formed = _currents(currents) if currents else (None, None, ())
    phase_voltages, u0, formed_voltages = made
    doubts = [dispute(channels[row]) for found in sets for row in found.source.disputed[:1]]
    if phase_currents is not None and residual is None and u0 is None:
        doubts.append("With two CTs, no residual current and no U0, a fault to earth reads as one between phases.")
    return Bay(
        name=first.name,
        channels=tuple(channels[row].name for row in (*first.source.rows, *first.source.others)) if currents else (),
        roles={role: row for found in sets for role, row in found.rows.items()},
        phases=first.order,
        currents=phase_currents,
        residual=residual,
        voltages=phase_voltages,
        u0=u0,
        formed=(*formed, *formed_voltages),
        between_phases="Va" in formed_voltages,
        primary=_is_primary(first, voltages),
        findings=tuple(finding for found in sets for finding in found.findings),
        doubts=tuple(doubts),
    )
