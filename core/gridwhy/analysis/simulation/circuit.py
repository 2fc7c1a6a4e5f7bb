"""The network as a linear circuit with switches, solved exactly between one switching and the next.

The state holds every node's voltage, every inductive branch's current, and the sources as oscillators.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gridwhy.arrays import Array

BLOCK = 256  # steps solved at a time, before the processes look at them
ORDERS = (1, 5)  # of the source's harmonics
COMMON = np.ones((3, 3)) / 3  # picks out the zero sequence
BALANCED = np.eye(3) - COMMON  # and the other two


def by_sequence(positive: complex, zero: complex) -> Array:
    """The matrix between the phases of a transposed element."""
    return positive * BALANCED + zero * COMMON


class Circuit:
    """Built element by element. An element with a switch is there only while that switch is closed."""

    def __init__(self, omega: float) -> None:
        self.omega, self.size = omega, 2 * len(ORDERS)
        self._capacitances: list[tuple[Array, Array]] = []
        self._conductances: list[tuple[str, Array, Array | None, Array]] = []
        self._terms: list[tuple[str, Array, Array, Array]] = []

    def states(self, count: int) -> Array:
        self.size += count
        return np.arange(self.size - count, self.size)

    def node(self, capacitance: Array) -> Array:
        """Three phases with this capacitance, which may be added to."""
        node = self.states(3)
        self.capacitor(node, capacitance)
        return node

    def capacitor(self, node: Array, capacitance: Array) -> None:
        self._capacitances.append((node, capacitance))

    def conductance(self, node: Array, other: Array | None, siemens: Array, switch: str = "") -> None:
        """To another node, or with None to earth."""
        self._conductances.append((switch, node, other, siemens))

    def branch(self, node: Array, other: Array | None, ohms: Array, per_henry: Array, switch: str = "") -> Array:
        """Resistance and inductance in series, from a node to another or to earth. Gives its currents' states."""
        current = self.states(3)
        self._terms += [("", node, current, -np.eye(3))]
        self.drive(current, node, per_henry, switch)
        self.drive(current, current, -per_henry @ ohms, switch)
        if other is not None:
            self._terms += [("", other, current, np.eye(3))]
            self.drive(current, other, -per_henry, switch)
        return current

    def drive(self, states: Array, by: Array, matrix: Array, switch: str = "") -> None:
        """Add matrix × `by` to the rate of change of `states`."""
        self._terms.append((switch, states, by, matrix))

    def source(self, current: Array, per_henry: Array, peaks: tuple[complex, ...], switch: str = "") -> None:
        """An EMF in a branch to earth, with phase A's complex peak for each of ORDERS."""
        for at, (order, peak) in enumerate(zip(ORDERS, peaks, strict=True)):
            emf = peak * np.exp(-2j * np.pi / 3 * order * np.arange(3))
            self.drive(current, 2 * at + np.arange(2), -per_henry @ np.column_stack([emf.real, -emf.imag]), switch)

    def matrix(self, closed: frozenset[str]) -> Array:
        """A in dx/dt = A x."""
        rates, inertia = np.zeros((self.size, self.size)), np.eye(self.size)
        for node, _ in self._capacitances:
            inertia[node, node] = 0
        for node, capacitance in self._capacitances:
            inertia[_block(node, node)] += capacitance
        for at, order in enumerate(ORDERS):
            rates[2 * at, 2 * at + 1], rates[2 * at + 1, 2 * at] = -order * self.omega, order * self.omega
        for switch, rows, columns, matrix in self._terms:
            if not switch or switch in closed:
                rates[_block(rows, columns)] += matrix
        for switch, node, other, siemens in self._conductances:
            if not switch or switch in closed:
                rates[_block(node, node)] -= siemens
                if other is not None:
                    rates[_block(other, other)] -= siemens
                    rates[_block(node, other)] += siemens
                    rates[_block(other, node)] += siemens
        return np.linalg.solve(inertia, rates)

    def steady(self, closed: frozenset[str]) -> Array:
        """The state at time 0, after running so for ever."""
        rates, own = self.matrix(closed), 2 * len(ORDERS)
        state = np.zeros(self.size)
        state[:own:2] = 1
        for at, order in enumerate(ORDERS):
            forcing = rates[own:, 2 * at] - 1j * rates[own:, 2 * at + 1]
            state[own:] += np.linalg.solve(
                1j * order * self.omega * np.eye(self.size - own) - rates[own:, own:], forcing
            ).real
        return state


def _block(rows: Array, columns: Array) -> tuple[slice, slice]:
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


Test: TypeAlias = Callable[[Array], Array]
"""Of states (steps, size): at which steps the awaited thing has happened."""
Process: TypeAlias = Generator[float | Test, None, None]
"""It yields a time, or a test, and is resumed then."""


@dataclass
class _Waiting:
    process: Process
    until: float | Test


class Run:
    """Steps a circuit through time, while processes open and close its switches."""

    def __init__(self, circuit: Circuit, closed: set[str], step: float, steps: int) -> None:
        self.circuit, self.closed, self.step, self.now = circuit, closed, step, 0
        self.states = np.empty((steps + 1, circuit.size))
        self.states[0] = circuit.steady(frozenset(closed))
        self.history: list[tuple[int, frozenset[str]]] = []  # the switches that are closed after each of these steps
        self._waiting: list[_Waiting] = []
        self._powers: dict[frozenset[str], list[Array]] = {}

    @property
    def time(self) -> float:
        return self.now * self.step

    def start(self, process: Process) -> None:
        until = next(process, None)
        if until is not None:
            self._waiting.append(_Waiting(process, until))

    def was_closed(self, switch: str) -> Array:
        """For each step."""
        closed = np.full(len(self.states), switch in self.history[0][1])
        for step, switches in self.history:
            closed[step + 1 :] = switch in switches
        return closed

    def finish(self) -> None:
        last = len(self.states) - 1
        while self.now < last:
            timed = [round(each.until / self.step) for each in self._waiting if not callable(each.until)]
            watching = len(timed) < len(self._waiting)
            end = min([last, *(max(step, self.now) for step in timed), *[self.now + BLOCK] * watching])
            block = self._solve(end)
            due = [(self._due(each.until, block), each) for each in self._waiting]
            self.now = min([end, *(step for step, _ in due)])
            self._waiting = [each for step, each in due if step > self.now]
            for step, each in due:
                if step <= self.now:
                    self.start(each.process)

    def _due(self, until: float | Test, block: Array) -> int:
        if not callable(until):
            return max(round(until / self.step), self.now)
        happened = until(block)[1:]
        return self.now + 1 + int(happened.argmax()) if happened.any() else len(self.states)

    def _solve(self, end: int) -> Array:
        """The states from now to `end`. Each product with a power of the step's matrix doubles those known."""
        from scipy.linalg import expm

        closed, block = frozenset(self.closed), self.states[self.now : end + 1]
        if not self.history or self.history[-1][1] != closed:
            self.history.append((self.now, closed))
        if closed not in self._powers:
            self._powers[closed] = [expm(self.circuit.matrix(closed) * self.step).T]
        powers, known = self._powers[closed], 1
        for doubling in range((len(block) - 1).bit_length()):
            if doubling == len(powers):
                powers.append(powers[-1] @ powers[-1])
            more = min(known, len(block) - known)
            np.matmul(block[:more], powers[doubling], out=block[known : known + more])
            known += more
        return block


def zero_of(signal: Callable[[Array], Array]) -> Test:
    def crossed(states: Array) -> Array:
        values = signal(states)
        return values * values[0] <= 0

    return crossed
