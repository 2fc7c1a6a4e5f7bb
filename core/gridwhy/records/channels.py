"""Which channels belong together: each bay's currents, and the voltages that go with them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from gridwhy.errors import GridwhyError
from gridwhy.files.cells import fold
from gridwhy.files.waveforms import Channel
from gridwhy.records.names import (
    Reading,
    base_unit,
    common_name,
    is_far_end,
    is_measured,
    is_metering,
    place_of,
    read_channels,
    words,
)

CURRENTS = ("Ia", "Ib", "Ic")
VOLTAGES = ("Va", "Vb", "Vc")
BETWEEN = ("Vab", "Vbc", "Vca")
ROLES = (*CURRENTS, "I0", *VOLTAGES, "U0")
ALL_ROLES = (*ROLES, *BETWEEN)
ROLE_NAMES = {
    **{role: f"phase {role[1].upper()} current" for role in CURRENTS},
    "I0": "zero-sequence current 3I0",
    **{role: f"phase {role[1].upper()} voltage" for role in VOLTAGES},
    "U0": "zero-sequence voltage U0",
    **{role: f"voltage from {role[1].upper()} to {role[2].upper()}" for role in BETWEEN},
}

OWN = 2.0  # the likeness from which a set of voltages is named for a bay

_Set = dict[str, Reading]  # by phase


@dataclass(frozen=True, eq=False)
class Transformers:
    """One set of current or voltage transformers."""

    name: str
    roles: dict[str, int]  # role -> channel
    others: tuple[int, ...] = ()  # further channels that may be its residual
    far_end: bool = False  # measured at the line's other end, and sent over
    disputed: tuple[int, ...] = ()  # channels whose name and phase field disagree

    @property
    def rows(self) -> list[int]:
        return list(self.roles.values())

    def listing(self, channels: Sequence[Channel]) -> str:
        return ", ".join(channels[row].name for row in self.rows)


@dataclass(frozen=True, eq=False)
class Circuit:
    """A bay as its channels' descriptions give it."""

    currents: Transformers | None
    voltages: tuple[Transformers, ...] = ()  # the likeliest first
    likeness: tuple[float, ...] = ()  # of each one's name to the currents'

    @property
    def name(self) -> str:
        return self.sets[0].name

    @property
    def sets(self) -> tuple[Transformers, ...]:
        return (self.currents, *self.voltages) if self.currents else self.voltages

    def likeness_of(self, voltages: Transformers) -> float:
        return self.likeness[self.voltages.index(voltages)] if voltages in self.voltages else 0.0

    @property
    def roles(self) -> dict[str, int]:
        return (self.currents.roles if self.currents else {}) | (self.voltages[0].roles if self.voltages else {})


@dataclass(frozen=True)
class Recognition:
    bays: tuple[Circuit, ...]  # the likeliest first
    channels: tuple[Channel, ...] = field(repr=False)

    @property
    def roles(self) -> dict[str, int]:
        return self.bays[0].roles if self.bays else {}

    @property
    def question(self) -> str:
        """What only the user can settle about the one bay that a classifier reads; empty when its roles are sure."""
        if not self.bays:
            return "No channel was recognised as a phase or zero-sequence current or voltage."
        first, local = self.bays[0], sum(not bay.sets[0].far_end for bay in self.bays)
        if local > 1:
            assumed = self.channels[next(iter(first.roles.values()))].name
            kind = "currents" if first.currents else "voltages"
            return f"It holds {local} sets of {kind}; the one with {assumed} was assumed."
        if len(first.voltages) > 1 and first.likeness[0] == first.likeness[1]:
            return f"It holds {len(first.voltages)} sets of voltages; the first was assumed."
        disputed = [row for found in (first.currents, *first.voltages[:1]) if found for row in found.disputed]
        return dispute(self.channels[disputed[0]]) if disputed else ""


def dispute(channel: Channel) -> str:
    return f"The name of channel {channel.name} and its phase field disagree; the name was followed."


@lru_cache(maxsize=256)
def recognise(channels: tuple[Channel, ...]) -> Recognition:
    readings = read_channels(channels)
    currents, voltages = (_transformers([r for r in readings if r.quantity == quantity], channels) for quantity in "IV")
    currents = sorted(_without_copies(currents), key=lambda found: found.far_end)
    return Recognition(_paired(currents, voltages), channels)


def _paired(currents: Sequence[Transformers], voltages: Sequence[Transformers]) -> tuple[Circuit, ...]:
    """Each set of currents with its voltages; with no currents, each set of voltages alone."""
    bays = []
    for found in currents:
        scored = [(_likeness(found, other), other) for other in voltages if other.far_end == found.far_end]
        before = [other for _, other in scored if min(other.rows) < min(found.rows)]
        between = bool(before) and any(
            min(before[0].rows) < min(other.rows) < min(before[-1].rows) for other in currents
        )
        # Where voltages and currents take turns in the file, a bay follows its bus.
        scored.sort(key=lambda pair: (-pair[0], not (between and pair[1] is before[-1])))
        bays.append(Circuit(found, tuple(other for _, other in scored), tuple(score for score, _ in scored)))
    return tuple(bays or (Circuit(None, (found,), (OWN,)) for found in voltages if not found.far_end))


def misfits(roles: Mapping[str, int], channels: Sequence[Channel]) -> list[str]:
    """Where a channel's own description contradicts the role that it is given."""
    read, found = {reading.row: reading.quantity for reading in read_channels(channels)}, []
    for role, row in roles.items():
        channel, wanted = channels[row], "I" if role[0] == "I" else "V"
        own = base_unit(channel)[0] or read.get(row, wanted)
        if own != wanted:
            found.append(
                f"{channel.name} is a {'current' if own == 'I' else 'voltage'}, so it is no {ROLE_NAMES[role]}."
            )
        elif not is_measured(channel):
            found.append(f"{channel.name} seems to be a computed value, and not the {ROLE_NAMES[role]}.")
    return found


def named_roles(choices: Sequence[str], channels: Sequence[Channel], record: str) -> dict[str, int]:
    """Roles from choices typed as ROLE=CHANNEL, where the channel is a name or a number from 1."""
    names = [fold(channel.name) for channel in channels]
    roles = {}
    for choice in choices:
        typed, _, channel = (fold(part) for part in choice.partition("="))
        role = next((role for role in ALL_ROLES if typed.removeprefix("3") == role.lower()), None)
        if role is None:
            raise GridwhyError(f"{choice!r} names no role. Write it as I0=4, with one of {', '.join(ROLES)}.")
        if names.count(channel) != 1 and not channel.isdecimal():
            raise GridwhyError(f"{record}: {choice!r} names no single channel. Give its number, from `lines info`.")
        roles[role] = int(channel) - 1 if channel.isdecimal() else names.index(channel)
    return roles


def _transformers(readings: Sequence[Reading], channels: Sequence[Channel]) -> list[Transformers]:
    """One quantity's channels as sets, in the file's order."""
    sets = _phase_sets([reading for reading in readings if len(reading.phase) == 1 and reading.phase != "0"])
    for found in _runs([reading for reading in readings if len(reading.phase) == 2]):
        stem = next(iter(found.values())).stem
        repeated = any(len(other) == 3 and next(iter(other.values())).stem == stem for other in sets)
        if len(found) > 1 and not repeated:
            sets = [other for other in sets if len(other) > 1] + [found]
    sets.sort(key=_first_row)
    taken = {reading.row for found in sets for reading in found.values()}
    stems = {reading.stem for found in sets for reading in found.values()}
    # An R that is no phase, after A, B and C, is their residual.
    readings = [
        replace(r, phase="0") if r.letter == "r" and r.row not in taken and r.stem in stems else r for r in readings
    ]
    names = [common_name(list(found.values())) for found in sets]
    residuals: list[list[Reading]] = [[] for _ in sets]
    for lone in _share_out([reading for reading in readings if reading.phase == "0"], sets, names, residuals):
        sets.append({})
        names.append(common_name([lone]))
        residuals.append([lone])
    made = []
    for found, name, own in zip(sets, names, residuals, strict=True):
        members = [*sorted(found.items()), *(("0", reading) for reading in own[:1])]
        first = channels[members[0][1].row]
        made.append(
            Transformers(
                name,
                {_role(reading.quantity, phase): reading.row for phase, reading in members},
                tuple(reading.row for reading in own[1:]),
                is_far_end(f"{first.name} {first.circuit}"),
                tuple(reading.row for _, reading in members if reading.disputed),
            )
        )
    return made


def _phase_sets(readings: Sequence[Reading]) -> list[_Set]:
    """By a shared stem, else as they follow on."""
    by_stem = defaultdict(list)
    for reading in readings:
        by_stem[reading.stem].append(reading)
    sets = [found for group in by_stem.values() for found in _runs(group) if len(found) == 3]
    taken = {reading.row for found in sets for reading in found.values()}
    for found in _runs([reading for reading in readings if reading.row not in taken]):
        letters = {reading.letter for reading in found.values()}
        two_of_three = found.keys() == {"a", "c"} and "?" not in letters and found["a"].stem == found["c"].stem
        if len(found) == 3 or two_of_three or (letters == {""} and (len(found) == 2 or not sets)):
            sets.append(found)
    return sets


def _runs(readings: Sequence[Reading]) -> list[_Set]:
    """Split wherever a phase comes round again."""
    runs: list[_Set] = []
    for reading in readings:
        letters = [one.letter for one in runs[-1].values()] if runs else []
        # Red, yellow or white, blue; and Brazil's azul, branco, vermelho.
        third = (letters[1:], reading.letter or reading.phase) in ((["y"], "b"), (["w"], "b"), ([""], "v"))
        phase = "c" if third else "b" if (letters, reading.letter) == (["r"], "w") else reading.phase
        if not runs or phase in runs[-1]:
            runs.append({})
        runs[-1][phase] = replace(reading, disputed=False) if third else reading
    return runs


def _share_out(
    residuals: Sequence[Reading], sets: Sequence[_Set], names: Sequence[str], own: list[list[Reading]]
) -> list[Reading]:
    """Put each residual channel with its phases. Those left are feeders with a core-balance transformer alone."""
    labels = [words(name) for name in names]
    left = []
    for reading in residuals:
        matching = [place for place, label in enumerate(labels) if label == words(common_name([reading]))]
        if matching:
            own[_nearest(reading, matching, sets)].append(reading)
        else:
            left.append(reading)
    if not sets:
        feeders = [reading for reading in left if not reading.star_point]
        return feeders or left
    named = [r for r in left if r.quantity == "I" and words(common_name([r])) and not r.star_point]
    lacking = sum(not found for found in own)
    circuits = {reading.circuit for found in sets for reading in found.values()}
    feeders = [r for r in named if len(named) > lacking + 1 or (r.circuit not in circuits and len(named) > lacking)]
    for reading in sorted(left, key=lambda reading: reading.star_point):
        if reading not in feeders:
            free = [place for place, found in enumerate(own) if not found]
            own[_nearest(reading, free if len(left) >= lacking and free else range(len(sets)), sets)].append(reading)
    return feeders


def _nearest(reading: Reading, places: Sequence[int], sets: Sequence[_Set]) -> int:
    """The last of these sets before the channel, else the first."""
    earlier = [place for place in places if _first_row(sets[place]) < reading.row]
    return earlier[-1] if earlier else places[0]


def _without_copies(currents: Sequence[Transformers]) -> list[Transformers]:
    """SEL's line differential relays repeat IA as IAL, and add the far ends' IAX and IAY and their total, IAT.

    Other relays record one bay's protection and metering cores.
    """
    if len(currents) == 2 and is_metering(currents[0].name) != is_metering(currents[1].name):
        return [found for found in currents if not is_metering(found.name)]
    if not {"", "L", "X"} <= {found.name for found in currents}:
        return list(currents)
    return [replace(found, far_end=found.name in ("X", "Y")) for found in currents if found.name not in ("L", "T")]


def _first_row(found: _Set) -> int:
    return min(reading.row for reading in found.values())


def _likeness(currents: Transformers, voltages: Transformers) -> float:
    """The bay's own voltages come first, then a bus that it names, any bus, and last another bay's."""
    ours, theirs = set(words(currents.name)), set(words(voltages.name))
    whole = 0.0 if len(voltages.roles.keys() - {"U0"}) > 1 else -4.0
    if theirs and ours == theirs:
        return whole + OWN + 1
    if theirs and ours and (theirs < ours or ours < theirs):
        return whole + OWN
    shared = len(ours & theirs) / max(len(ours | theirs), 1)
    return whole + shared + (0.9 if place_of(voltages.name) == "bus" or not theirs else 0)


def _role(quantity: str, phase: str) -> str:
    return "U0" if (quantity, phase) == ("V", "0") else quantity + phase
