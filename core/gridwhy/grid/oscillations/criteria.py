"""The criteria for an oscillation. Each measures something, and a small rule base turns that into beliefs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gridwhy.analysis.criteria.table import ANY, Criterion, Measured, Named, criterion, scale
from gridwhy.grid.oscillations.episodes import Episode
from gridwhy.grid.oscillations.flows import Flow

QUESTIONS = {"lasting": "Is it sustained?", "source": "Which unit drives it?", "control": "Governor or exciter?"}
SUSTAINED, PASSING = "sustained", "passing"
UNIT, NO_UNIT = "this unit", "no measured unit"
GOVERNOR, EXCITER = "governor", "exciter"
FREQUENCY_DELAY_S = 0.05  # a PMU's frequency may lag its phasors by this much
MOVING, LEADING = 0.38, 5  # a field's swing that is plainly its own; the degrees by which a driving rotor leads
LONG_S, RANDOM = 22, 0.35  # a steady sine holds for this long; a mode that loads stir scatters this much

NO_UNITS = "The recording measures no generator."
ONLY_WITHOUT_VOLTAGE = "It serves only where reactive power is measured, and voltage is not."
NO_REACTIVE = "The recording lacks reactive power or voltage."


@dataclass(frozen=True, eq=False)
class Swing:
    """What the criteria read: one episode, and every place's part in it."""

    episode: Episode
    flows: tuple[Flow, ...]
    source: Flow | None = None  # once it is known

    @cached_property
    def units(self) -> list[Flow]:
        return [flow for flow in self.flows if flow.is_unit]

    def share(self, flow: Flow, figure: str) -> float:
        """Of all that the units give and take. Where lines carry more than that, most of it is another's."""
        sizes = np.array([abs(getattr(one, figure) or 0.0) for one in self.flows])
        of_units = np.array([one.is_unit for one in self.flows])
        whole = max(sizes[of_units].sum(), 2 * sizes[~of_units].max(initial=0))
        return float((getattr(flow, figure) or 0.0) / whole) if whole else 0.0

    def lead(self, figure: str) -> float:
        """The leading unit's share, less what all but the next one give out. Resistance in the network can make many
        units seem to give out a little, and two sources are rare enough."""
        shares = sorted((self.share(flow, figure) for flow in self.units), reverse=True)
        return shares[0] - sum(share for share in shares[2:] if share > 0)

    def leader(self, figure: str) -> Flow | None:
        measured = [flow for flow in self.units if getattr(flow, figure) is not None]
        return max(measured, key=lambda flow: getattr(flow, figure), default=None)

    def margin(self, flow: Flow, figure: str) -> float:
        """The phase, in degrees, by which its readings would have to be wrong for it to give out nothing."""
        doubt = 360 * self.episode.hertz * FREQUENCY_DELAY_S if flow.by_frequency else 0
        return max(float(np.degrees(np.arctan2(getattr(flow, figure), abs(flow.stored)))) - doubt, 0.0)


_HOLD = scale("time that it holds", "s", brief=8, long=14)
_SHARE = scale("share of the energy", none=0.06, some=0.12, most=0.25)
_MARGIN = scale("phase margin", "°", nil=0, slight=2, clear=5)
_LASTING, _SOURCE, _CONTROL = (SUSTAINED, PASSING), (UNIT, NO_UNIT), (GOVERNOR, EXCITER)


@criterion(
    "line",
    "A sharp line that holds",
    "lasting",
    "spectrum",
    (_HOLD, scale("height over the spectrum beside it", "×", low=8, fair=25, high=50)),
    _LASTING,
    ("brief", ANY, {PASSING: 0.98}),
    ("long", "low", {PASSING: 0.9}),
    ("long", "fair", {PASSING: 0.7}),
    ("long", "high", {SUSTAINED: 0.95}),
)
def line(swing: Swing) -> Measured:
    """A natural mode loses a tenth of its amplitude within seconds, even at 1% damping. Loads keep it stirring, but as
    a hump in the spectrum. Only forcing, or a mode with no damping left, makes a sharp line."""
    return swing.episode.hold, swing.episode.prominence


@criterion(
    "steadiness",
    "A steady sine",
    "lasting",
    "envelope",
    (scale("time that it holds", "s", brief=12, long=LONG_S), scale("scatter", steady=0.05, loose=0.15, random=RANDOM)),
    _LASTING,
    ("long", "steady", {SUSTAINED: 0.92}),
    (ANY, "random", {PASSING: 0.4}),
)
def steadiness(swing: Swing) -> Measured:
    """Forcing keeps its amplitude and its phase. A mode that loads stir forgets both within its decay time."""
    return swing.episode.hold, swing.episode.wander


@criterion(
    "fading",
    "It fades",
    "lasting",
    "envelope",
    (scale("time that it holds", "s", brief=15, long=25), scale("share of its life", small=0.4, large=0.7)),
    _LASTING,
    ("brief", "small", {PASSING: 0.8}),
)
def fading(swing: Swing) -> Measured:
    """A ring-down is largest at first, and spends most of its life shrinking."""
    return swing.episode.hold, swing.episode.hold / swing.episode.life


@criterion(
    "driven",
    "One unit drives it",
    "lasting",
    "energy",
    (_HOLD, scale("the leading unit's share", some=0.2, most=0.4)),
    _LASTING,
    ("long", "most", {SUSTAINED: 0.7}),
)
def driven(swing: Swing) -> Measured:
    """In a natural swing nearly every unit takes in energy. A forced one has a unit that gives out what they take."""
    return (swing.episode.hold, swing.lead("energy")) if swing.units else NO_UNITS


@criterion(
    "energy",
    "Energy flow",
    "source",
    "energy",
    (_SHARE, _MARGIN),
    _SOURCE,
    ("none", ANY, {NO_UNIT: 0.6}),
    ("some", "slight", {UNIT: 0.3}),
    ("some", "clear", {UNIT: 0.5}),
    ("most", "nil", {UNIT: 0.3}),
    ("most", "slight", {UNIT: 0.7}),
    ("most", "clear", {UNIT: 0.92}),
)
def energy(swing: Swing) -> Measured:
    """The source gives out the energy that all the others damp, however little it swings itself. A healthy unit with
    poor damping gives out a little too, but at a phase so slight that a meter's error could explain it."""
    if not (leader := swing.leader("energy")):
        return NO_UNITS
    return Named((swing.lead("energy"), swing.margin(leader, "energy")), (leader.point, NO_UNIT))


@criterion(
    "active-energy",
    "Energy in active power alone",
    "source",
    "energy",
    (_SHARE, _MARGIN),
    _SOURCE,
    ("most", "slight", {UNIT: 0.5}),
    ("most", "clear", {UNIT: 0.75}),
)
def active_energy(swing: Swing) -> Measured:
    """A governor's energy leaves as active power. The reactive part can hide it, where the network has resistance."""
    if not (leader := swing.leader("active_energy")):
        return NO_UNITS
    values = swing.lead("active_energy"), swing.margin(leader, "active_energy")
    return Named(values, (leader.point, NO_UNIT))


@criterion(
    "voltage",
    "Reactive power in step with voltage",
    "source",
    "voltage",
    (
        scale("share of the push", some=0.3, most=0.6),
        scale("reactive swing in step", "× its active swing", slight=0.15, clear=0.25, vast=1),
        scale("swing of its field", "× that of its power", still=0.27, moving=MOVING),
        scale("lead of its power over its rotor", "°", lagging=-7, level=-3),
    ),
    _SOURCE,
    ("most", "vast", "moving", ANY, {UNIT: 0.95}),
    ("most", "clear", "moving", "lagging", {UNIT: 0.92}),
    ("most", "clear", "moving", "level", {UNIT: 0.4}),
)
def voltage(swing: Swing) -> Measured:
    """A healthy machine resists a change of voltage: as that rises, its reactive power falls. A faulty exciter raises
    both at once. This finds a slow exciter oscillation, whose energy flow may point the wrong way. A healthy
    stabiliser pushes too, but less, and without making its rotor lag."""
    leader = swing.leader("support")
    if not leader or leader.excitation is None or leader.field is None or leader.rotor is None:
        return NO_REACTIVE if swing.units else NO_UNITS
    values = swing.share(leader, "support"), leader.excitation, leader.field, leader.rotor
    return Named(values, (leader.point, NO_UNIT))


_RATIO = scale("reactive swing", "× its active swing", slight=0.2, fair=0.7, large=1.2)


@criterion(
    "reactive-size",
    "The largest reactive swing",
    "source",
    "voltage",
    (scale("lead over the next unit", "×", none=1, clear=2), _RATIO),
    _SOURCE,
    ("clear", "large", {UNIT: 0.7}),
)
def reactive_size(swing: Swing) -> Measured:
    """With no voltage to compare it with, an exciter shows only as a reactive swing that is larger than any other."""
    units = sorted(swing.units, key=lambda flow: -(flow.reactive_swing or 0))
    if len(units) < 2 or not units[0].reactive_swing or units[0].support is not None:
        return ONLY_WITHOUT_VOLTAGE
    most = units[0].reactive_swing
    lead, ratio = (most / max(other, 1e-3 * most) for other in (units[1].reactive_swing or 0, units[0].swing))
    return Named((lead, ratio), (units[0].point, NO_UNIT))


@criterion(
    "size",
    "The largest swing",
    "source",
    "size",
    (
        scale("lead over the next unit", "×", slight=2, clear=4, alone=10),
        scale("phase by which it takes in energy", "°", slight=2, clear=5),
    ),
    _SOURCE,
    ("clear", "slight", {UNIT: 0.4}),
    ("alone", "slight", {UNIT: 0.75}),
)
def size(swing: Swing) -> Measured:
    """Near a natural mode, any unit may swing most. Size tells only when one unit swings far more than all others,
    and does not plainly damp the swing."""
    if len(swing.units) < 2:
        return "It takes two generators to compare."
    first, second = sorted(swing.units, key=lambda flow: -flow.swing)[:2]
    carried = max((flow.swing for flow in swing.flows if not flow.is_unit), default=0.0)
    lead = first.swing / max(second.swing, carried, 1e-3 * first.swing) if first.swing else 0.0
    return Named((lead, float(np.degrees(np.arctan2(-first.energy, abs(first.stored))))), (first.point, NO_UNIT))


@criterion(
    "reactive",
    "Reactive against active swing",
    "control",
    "reactive power",
    (scale("reactive swing in step", "× its active swing", slight=0.16, some=0.25, fair=0.35, large=0.6, vast=1.3),),
    _CONTROL,
    ("slight", {GOVERNOR: 0.95}),
    ("large", {EXCITER: 0.55}),
    ("vast", {EXCITER: 0.95}),
)
def reactive(swing: Swing) -> Measured:
    """An exciter moves reactive power in step with voltage. A rotor that a governor swings does so too, but by no more
    than a third of its active swing, unless a stabiliser answers it."""
    return NO_REACTIVE if not swing.source or swing.source.excitation is None else (swing.source.excitation,)


@criterion(
    "ratio",
    "Reactive against active swing, by size alone",
    "control",
    "reactive power",
    (_RATIO,),
    _CONTROL,
    ("slight", {GOVERNOR: 0.8}),
    ("large", {EXCITER: 0.7}),
)
def ratio(swing: Swing) -> Measured:
    """A governor moves mostly active power and an exciter reactive power, but near a natural mode either moves both."""
    unit = swing.source
    if not unit or unit.reactive_swing is None or not unit.swing or unit.support is not None:
        return ONLY_WITHOUT_VOLTAGE
    return (unit.reactive_swing / unit.swing,)


@criterion(
    "field",
    "The field and the rotor",
    "control",
    "field",
    (
        scale("swing of its field", "× that of its power", still=0.12, slight=0.27, moving=MOVING),
        scale("lead of its power over its rotor", "°", lagging=-1, leading=LEADING),
    ),
    _CONTROL,
    ("still", ANY, {GOVERNOR: 0.9}),
    ("slight", "leading", {GOVERNOR: 0.85}),
    ("moving", "leading", {GOVERNOR: 0.35}),
    ("moving", "lagging", {EXCITER: 0.9}),
)
def field(swing: Swing) -> Measured:
    """Behind its reactance, a machine's voltage holds still unless the exciter moves it, and its rotor gives out
    energy only if the turbine drives it. A stabiliser moves the field with the rotor, and then neither can be told."""
    unit = swing.source
    return NO_REACTIVE if not unit or unit.field is None or unit.rotor is None else (unit.field, unit.rotor)


CRITERIA = {one.id: one for one in list(globals().values()) if isinstance(one, Criterion)}
