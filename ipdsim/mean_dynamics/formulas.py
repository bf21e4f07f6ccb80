"""The mean map of two traced rules, written out as one tape.

The mean is taken over the other's action and then over the player's own. Each time it is moved
inside every sum, and past every factor and condition that does not depend on that action. For the
usual rules a round then costs a few operations per outcome, and not per outcome and coordinate.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from analytic.core.arrays import Floats, Indices
from analytic.dynamics.maps import SLACK, STRAY, MeanMap, Side
from ipdsim.mean_dynamics import tape
from ipdsim.players.tracing.graph import Node, Term, in_order, node
from ipdsim.players.tracing.program import Program

OWN, OTHER = 0, 1  # the axes of an array of registers, each of length 1 where nothing depends on it
LINEAR = "add", "subtract", "negate", "same"


@dataclass(frozen=True, eq=False)
class Traced:
    program: Program
    parameters: Mapping[str, Any]
    payoffs: Floats  # [own, other]

    @property
    def fits_tape(self) -> bool:
        used = {item.operation for item in in_order([*self.program.values, *self.program.learned])}
        return used <= {*tape.OPERATIONS, "input", "same"}


class TapedMap(MeanMap):
    def __init__(self, sides: Sequence[Side], rules: Sequence[Traced]) -> None:
        super().__init__(sides)
        inputs = np.arange(self.size + 1 + self.actions).reshape(-1, 1, 1)
        writer = _Writer(len(inputs))
        states, holds, held = inputs[: self.size], inputs[self.size], inputs[self.size + 1 :]
        seats = [_Seat(writer, rules[i], states[self.seat_states[i]]) for i in (0, 1)]
        played = []
        for seat, side, part in zip(seats, sides, self.seat_actions, strict=True):
            kept, slip = writer.constant(1 - side.noise - side.slip), writer.constant(side.slip)
            free = writer.write("fma", seat.chosen, kept, slip)
            is_held = holds if len(side.opening) else writer.constant(0)
            played.append(writer.write("select", is_held, held[part, 0], free))
        after = [seat.means(played[i], played[1 - i].T) for i, seat in enumerate(seats)]
        outputs = [*after[0], *after[1], *(s.chosen for s in seats), *(s.values for s in seats)]
        self._outputs = np.concatenate([part.ravel() for part in outputs])
        self._code, self._values = writer.finish()
        self.cost = len(self._code) + self.size**2 / 4 + 100

    def images(
        self, states: Floats, directions: Floats | None = None, held: Floats | None = None
    ) -> tuple[Floats, Floats]:
        directions = np.zeros((self.size, 0)) if directions is None else directions
        inputs = np.zeros((len(states), self.size + 1 + self.actions))
        inputs[:, : self.size] = states
        if held is not None:
            inputs[:, self.size], inputs[:, self.size + 1 :] = 1, held
        images = np.empty((len(states), len(self._outputs)))
        derivatives = np.empty((*images.shape, directions.shape[1]))
        if len(states):
            tape.evaluate(*self._machine(directions), inputs, images, derivatives)
        return images, derivatives

    def run(
        self,
        state: Floats,
        tangent: Floats,
        rounds: int,
        hull: Floats,
        visible: Floats,
        held: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        *_, values, slopes = machine = self._machine(tangent[:, None])
        values[: self.size] = state
        if held is not None:
            values[self.size : self.size + 1 + self.actions] = 1, *held[0]
        images, stretches = np.empty((rounds, len(self._outputs))), np.empty(rounds)
        limits, scratch = (SLACK, STRAY), np.empty(self.size)
        tape.iterate(*machine, self.opening, hull, visible, limits, scratch, images, stretches)
        tangent[:] = slopes[: self.size, 0]
        return images, stretches

    def _machine(self, directions: Floats) -> tuple[Indices, Indices, Floats, Floats]:
        slopes = np.zeros((len(self._values), directions.shape[1]))
        slopes[: self.size] = directions
        return self._code, self._outputs, self._values.copy(), slopes


class _Writer:
    """Writes an operation for each element of arrays of registers, which broadcast."""

    def __init__(self, inputs: int) -> None:
        self.count = inputs
        self._constants: list[tuple[Indices, Floats]] = []
        self._lines: list[Indices] = []
        self._moves = np.arange(1024 + inputs) < inputs  # whether a register depends on an input
        self._zero = self.constant(0)

    def constant(self, value: Any) -> Indices:
        values = np.atleast_2d(np.asarray(value, float))
        self._constants.append((registers := self._fresh(values.shape), values))
        return registers

    def write(self, operation: str, *operands: Indices) -> Indices:
        lines = np.empty((*np.broadcast_shapes(*(one.shape for one in operands)), 5), np.intp)
        registers = self._fresh(lines.shape[:2])
        lines[..., 0] = tape.OPERATIONS[operation]
        for place, column in enumerate([registers, *operands, self._zero, self._zero][:4], 1):
            lines[..., place] = column
        self._moves[registers] = self._moves[lines[..., 2:]].any(axis=2)
        self._lines.append(lines.reshape(-1, 5))
        return registers

    def total(self, weights: Indices, terms: Indices, axis: int) -> Indices:
        """The weighted sum along an axis. Each partial sum reads the one written just before."""
        weights, terms = np.broadcast_arrays(weights, terms)
        if axis == OWN:
            return self.total(weights.T, terms.T, OTHER).T
        before = self.count - 1 + np.arange(terms.size).reshape(terms.shape)
        before[:, 0] = self._zero.item()
        sums = self.write("weigh", weights, terms, before)
        self._moves[sums] = True
        return sums[:, -1:]

    def finish(self) -> tuple[Indices, Floats]:
        """The lines that depend on an input, and the registers once the others have been run."""
        code, values = np.concatenate(self._lines), np.zeros(self.count)
        for registers, constants in self._constants:
            values[registers] = constants
        moves = self._moves[code[:, 1]]
        tape.sweep(code[~moves], values, np.zeros((self.count, 0)))
        return code[moves], values

    def _fresh(self, shape: tuple[int, ...]) -> Indices:
        registers = self.count + np.arange(shape[0] * shape[1]).reshape(shape)
        self.count += registers.size
        if self.count > len(self._moves):
            self._moves = np.append(self._moves, np.zeros(self.count, bool))
        return registers


class _Seat:
    """One rule's formulas. ``values`` and ``chosen`` are registers [own, 1]."""

    def __init__(self, writer: _Writer, rule: Traced, state: Indices) -> None:
        self._writer, self._rule, self._state = writer, rule, state
        self._registers: dict[Node, Indices] = {}
        self._chances: Sequence[Indices] = ()
        weights = self.values = np.vstack([self._place(term) for term in rule.program.values])
        if rule.program.by_logit:
            top = reduce(lambda a, b: writer.write("top", a, b), self.values[:, None])
            weights = writer.write("exp", writer.write("subtract", self.values, top))
        total = writer.total(writer.constant(1), weights, OWN)
        self.chosen = writer.write("divide", weights, total)

    def means(self, own: Indices, other: Indices) -> list[Indices]:
        """The next state, under these chances [own, 1] and [1, other]."""
        self._chances = own, other
        terms = _averaged(_averaged(self._rule.program.learned, OTHER), OWN)
        return [self._place(term) for term in terms]

    def _place(self, term: Term) -> Indices:
        if not isinstance(term, Node):
            return self._writer.constant(term)
        if term not in self._registers:
            for item in in_order([term], self._registers):
                self._registers[item] = self._written(item)
        return self._registers[term]

    def _written(self, item: Node) -> Indices:
        if item.operation == "input":
            return self._input(*item.terms[0])
        if item.operation == "mean":
            term, axis = item.terms
            return self._writer.total(self._chances[axis], self._place(term), axis)
        operands = [self._place(term) for term in item.terms]
        if item.operation == "same":
            return operands[0]
        return self._writer.write(item.operation, *operands)

    def _input(self, role: str, key: Any) -> Indices:
        if role == "state":
            return np.asarray(self._state[key])
        if role == "parameter":
            return self._writer.constant(self._rule.parameters[key])
        if role == "earnings":
            return self._writer.constant(self._rule.payoffs[key])
        own, other = map(np.arange, self._rule.payoffs.shape)
        return self._writer.constant(own[:, None] if key == "own" else other)


def _averaged(terms: Sequence[Term], axis: int) -> list[Term]:
    """Formulas for the means over one action. The new operation ``mean`` is the plain sum."""
    means: dict[Any, Term] = {}  # of the nodes that depend on that action
    for item in in_order(terms):
        varies = [isinstance(term, Node) and term in means for term in item.terms]
        if not any(varies) and not (item.operation == "input" and _axis(*item.terms[0]) == axis):
            continue
        is_linear = {
            "multiply": not all(varies),
            "divide": not varies[-1],
            "select": not varies[0] and item.kind is not bool,
        }.get(item.operation, item.operation in LINEAR)
        if is_linear:
            parts = (means[t] if v else t for t, v in zip(item.terms, varies, strict=True))
            means[item] = node(item.operation, *parts)
        else:
            means[item] = node("mean", item, axis)
    return [means.get(term, term) for term in terms]


def _axis(role: str, key: Any) -> int | None:
    if role == "action":
        return OWN if key == "own" else OTHER
    return OTHER if role == "earnings" else None
