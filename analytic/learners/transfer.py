"""The transfer operator of a match in which a learner's memory is unbounded.

Each lead of such a learner is an axis with nodes on it; a machine's states are one axis. The state
of the match is a point of the tensor of all axes, the row player's first. Outcome x has its chance
at each point and then moves every axis separately, a lead by interpolation at where it lands:

    K_x = diag(chances[x]) kron(move of axis 1, move of axis 2, ...).

The Kronecker product is applied one axis at a time and never formed.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING

import numpy as np

from analytic.core.arrays import Floats, Indices, unit
from analytic.learners.grid import STENCIL, Grid
from analytic.learners.moves import Banded, Gather, Move, Scatter
from analytic.learners.scores import ScoreLearner
from analytic.markov.chain import Chain, Gridded, Step
from analytic.markov.finite import Machine
from analytic.markov.leaps import Planar, plane_of

if TYPE_CHECKING:
    from analytic.markov.plane import Plane

# A grid that stops short of the whole interval misplaces the nodes that leave it. Play does not get
# there, but stencils do, and this much room lets their tails die.
MARGIN = 1.3, 6.0  # a factor and a distance
UNDAMPED_STENCIL = 30  # at alpha 1 nothing fades the errors of past rounds
PLANE_MACHINE = 128  # states, up to which a machine's move is as quick by a product as by look-up


@dataclass(frozen=True, eq=False)
class LeadAxis:
    grid: Grid
    alpha: float
    pushes: Floats  # [outcome]
    opening: float

    @property
    def count(self) -> int:
        return self.grid.count

    @cached_property
    def matrices(self) -> Floats:
        """[outcome, node, node where it lands]."""
        return self.grid.weights(self.alpha * (self.grid.nodes + self.pushes[:, None]))

    @cached_property
    def backward(self) -> Move:
        return Banded(self.matrices)

    @cached_property
    def forward(self) -> Move:
        return Banded(self.matrices.transpose(0, 2, 1))

    @cached_property
    def openings(self) -> Floats:
        """[1 + outcome, node]: the start, then where each outcome of round 1 leads."""
        leads = [self.opening, *self.alpha * (self.opening + self.pushes)]
        return self.grid.weights(np.array(leads))

    def opened(self, outcome: int | None) -> Floats:
        return np.asarray(self.openings[0 if outcome is None else 1 + outcome])

    def is_image(self, other: "LeadAxis", outcomes: list[int]) -> bool:
        """Whether it moves as the other does, with the outcomes in this order."""
        alike = (self.grid, self.alpha) == (other.grid, other.alpha)
        return alike and np.array_equal(self.pushes, other.pushes[outcomes])

    def with_stencil(self, stencil: int) -> "LeadAxis":
        return replace(self, grid=replace(self.grid, stencil=stencil))

    def probe(self, generator: np.random.Generator) -> Floats:
        """Smooth, since only smooth functions mean anything between the nodes."""
        return np.asarray(np.polyval(generator.uniform(-1, 1, 4), self.grid.cosines))


@dataclass(frozen=True, eq=False)
class MachineAxis:
    machine: Machine

    @property
    def count(self) -> int:
        return len(self.machine.successors)

    @property
    def matrices(self) -> Floats:
        return np.eye(self.count)[self.machine.successors.T]

    @cached_property
    def backward(self) -> Move:
        return Gather(self.machine.successors)

    @cached_property
    def forward(self) -> Move:
        return Scatter(self.machine.successors)

    def opened(self, outcome: int | None) -> Floats:
        start = self.machine.start
        state = start if outcome is None else self.machine.successors[start, outcome]
        return unit(self.count, state)

    def with_stencil(self, stencil: int) -> "MachineAxis":
        return self

    def probe(self, generator: np.random.Generator) -> Floats:
        return generator.uniform(-1, 1, self.count)


Axis = LeadAxis | MachineAxis


def _reading(source: Axis, target: Axis, stencil: int) -> Floats:
    """[target's node, source's node], for one axis on two grids."""
    if isinstance(source, LeadAxis) and isinstance(target, LeadAxis):
        return source.with_stencil(stencil).grid.weights(target.grid.nodes)
    return np.eye(source.count)


def axes_of(
    player: ScoreLearner | Machine, density: float, rounds: float, bound: float
) -> list[Axis]:
    """A player's axes, with grids that cover what this many rounds can reach, up to +-bound."""
    if isinstance(player, Machine):
        return [MachineAxis(player)]
    axes: list[Axis] = []
    for pushes, opening in zip(player.pushes.T, player.opening.tolist(), strict=True):
        low, high = _interval(player, pushes.tolist(), opening, rounds)
        near_low, near_high = MARGIN[0] * low - MARGIN[1], MARGIN[0] * high + MARGIN[1]
        if player.alpha < 1:
            low, high = _interval(player, pushes.tolist(), opening, math.inf)
        cut = player.alpha == 1 or near_high - near_low < (high - low) / 2
        grid = (
            Grid.covering(max(near_low, -bound), min(near_high, bound), density, local=True)
            if cut
            else Grid.covering(low, high, density)
        )
        if player.alpha == 1 and grid.count > 2 * UNDAMPED_STENCIL:
            grid = replace(grid, stencil=UNDAMPED_STENCIL)
        axes.append(LeadAxis(grid, player.alpha, pushes, opening))
    return axes


def _interval(
    rule: ScoreLearner, pushes: list[float], opening: float, rounds: float
) -> tuple[float, float]:
    reach = rule.alpha * rule.memory(rounds)
    kept = opening * rule.alpha**rounds
    ends = [0, opening, *(kept + reach * push for push in pushes)]
    return min(ends), max(ends)


class Transfer(Planar, Gridded):
    """The chain of two players on the tensor of their axes. Its tables are built on first use."""

    def __init__(
        self,
        row: ScoreLearner | Machine,
        column: ScoreLearner | Machine,
        density: float,
        rounds: float = math.inf,
        bound: float = math.inf,
    ) -> None:
        self.players, self.density, self.rounds, self.bound = (row, column), density, rounds, bound
        self.seats = axes_of(row, density, rounds, bound), axes_of(column, density, rounds, bound)
        self.axes = [*self.seats[0], *self.seats[1]]
        self.leads = [axis for axis in self.axes if isinstance(axis, LeadAxis)]
        self.shape = tuple(axis.count for axis in self.axes)
        self.size = math.prod(self.shape)
        self.outcomes = (
            len(row.credits) if isinstance(row, ScoreLearner) else row.successors.shape[1]
        )
        self.memory = max(
            player.memory(rounds) if isinstance(player, ScoreLearner) else player.memory
            for player in self.players
        )

    def log_policy(self, seat: int) -> Floats:
        """[the seat's own state, action]."""
        player = self.players[seat]
        if isinstance(player, Machine):
            return player.log_policy
        nodes = [axis.grid.nodes for axis in self.seats[seat] if isinstance(axis, LeadAxis)]
        leads = np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1)
        return player.log_policy(leads.reshape(-1, len(nodes)))

    @cached_property
    def chances(self) -> Floats:
        return self._joint(np.multiply, np.exp(self.log_policy(0)), np.exp(self.log_policy(1)))

    @property
    def log_chances(self) -> Floats:
        return self._joint(np.add, self.log_policy(0), self.log_policy(1))

    def start(self) -> Floats:
        return self._opened(None)

    def after(self, outcome: int) -> Floats:
        return self._opened(outcome)

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        if plane := plane_of(self):
            return plane.step(distribution, True, weights)
        stack = self.chances * distribution
        for axis in self.axes:
            stack = axis.forward(stack.reshape(self.outcomes, axis.count, -1))
        return self._combined(stack, weights)

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        if plane := plane_of(self):
            return plane.step(values, False, weights)
        stack = self._landed(self.axes, values)
        stack *= self.chances
        return self._combined(stack, weights)

    def landing(self, stencil: int) -> Step:
        return partial(self._landed, [axis.with_stencil(stencil) for axis in self.axes])

    def probe(self, generator: np.random.Generator) -> Floats:
        factors = (1 + axis.probe(generator) / 2 for axis in self.axes)
        return np.asarray(reduce(np.multiply.outer, factors)).ravel()

    def spread(self, coarser: Chain, values: Floats) -> Floats:
        assert isinstance(coarser, Transfer)
        tensor = values.reshape(-1, *coarser.shape)
        for source, target in zip(coarser.axes, self.axes, strict=True):
            tensor = np.tensordot(tensor, _reading(source, target, 2), (1, 1))
        return tensor.reshape(len(values), self.size)

    def places(self, coarser: Chain, states: Indices) -> Floats:
        assert isinstance(coarser, Transfer)
        axes = zip(self.axes, coarser.axes, np.unravel_index(states, coarser.shape), strict=True)
        factors = [_reading(source, target, STENCIL)[nodes] for source, target, nodes in axes]
        return np.array([reduce(np.multiply.outer, f).ravel() for f in zip(*factors, strict=True)])

    def plane(self) -> "Plane | None":
        return self._plane

    @cached_property
    def _plane(self) -> "Plane | None":
        machines = [axis.count for axis in self.axes if isinstance(axis, MachineAxis)]
        if any(p.actions != 2 for p in self.players) or max(machines, default=0) > PLANE_MACHINE:
            return None
        from analytic.markov.plane import Plane

        row, column = self.log_policy(0).T[[0, 0, 1, 1]], self.log_policy(1).T[[0, 1, 0, 1]]
        swapped = [0, 2, 1, 3]
        symmetric = (
            not machines
            and self.leads[0].is_image(self.leads[1], swapped)
            and np.array_equal(row, column[swapped])
        )
        axes = self.axes[:1] if symmetric else self.axes

        def moves(stencil: int | None) -> list[Floats]:
            found = [(axis.with_stencil(stencil) if stencil else axis).matrices for axis in axes]
            return [found[0], found[0][swapped]] if symmetric else found

        return Plane(moves, (row, column), symmetric)

    def _joint(self, combine: np.ufunc, row: Floats, column: Floats) -> Floats:
        joint = combine(row.T[:, None, :, None], column.T[None, :, None, :], order="C")
        return np.asarray(joint.reshape(self.outcomes, self.size))

    def _landed(self, axes: list[Axis], values: Floats) -> Floats:
        stack = values[None]
        for axis in axes:
            stack = axis.backward(stack.reshape(len(stack), axis.count, -1))
        return stack.reshape(self.outcomes, self.size)

    def _opened(self, outcome: int | None) -> Floats:
        factors = (axis.opened(outcome) for axis in self.axes)
        return np.asarray(reduce(np.multiply.outer, factors)).ravel()

    @cached_property
    def _equally(self) -> Floats:
        return np.ones(self.outcomes)

    def _combined(self, stack: Floats, weights: Floats | None) -> Floats:
        return (self._equally if weights is None else weights) @ stack.reshape(self.outcomes, -1)
