"""The ladder of score learners and machines: one exact chain, or ever finer grids."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from analytic.core.errors import UnsolvableError
from analytic.learners.scores import ScoreLearner
from analytic.learners.transfer import Transfer
from analytic.learners.window import SharedWindow, histories, window_machine
from analytic.markov.averages import ELIMINATED_STATES
from analytic.markov.chain import Chain, cost
from analytic.markov.finite import MAX_TRANSITIONS, FiniteChain, Machine
from analytic.markov.ladder import DENSITIES, MAX_COST, Ladder

Player = ScoreLearner | Machine

TINY = 2000  # states, below which a rung costs hardly less than the next
MAX_GRID_TRANSITIONS = 2e7  # a step holds four arrays of this many numbers
MAX_NODES = 2500  # on one axis, whose moves are built as dense matrices
FEW_HISTORIES = 4**9
MAX_PUSH = 100
MAX_OPENING = 1e6  # it fades in 14 memories, well within the time that wells get to settle
MAX_WINDOW_TRANSITIONS = 4**13  # 12 rounds of a 2x2 game, whose long run takes under 2 GB


class LearnerLadder(Ladder):
    def __init__(self, row: Player, column: Player) -> None:
        self.players = row, column
        self.actions = row.actions, column.actions
        learners = [player for player in self.players if isinstance(player, ScoreLearner)]
        self.unbounded = [learner for learner in learners if learner.window is None]
        self.is_exact = not self.unbounded
        self.is_exchangeable = {learner.alpha for learner in self.unbounded} == {1}
        self.learns = bool(learners)
        self.forgets = len(learners) == 2 and not self.is_exchangeable
        self._windows: dict[bool, SharedWindow] = {}

    def in_decimals(self) -> "LearnerLadder | None":
        players = tuple(p.in_decimals() if isinstance(p, ScoreLearner) else p for p in self.players)
        return None if players == self.players else LearnerLadder(*players)

    def machines(self, rounds: int) -> list[tuple[Machine, Machine]]:
        if not are_few(math.prod(self.actions), rounds):
            return []

        def machine(player: Player) -> Machine:
            if isinstance(player, Machine):
                return player
            return window_machine(player, min(player.window or 0, rounds - 1))

        ladder = LearnerLadder(*(_over(player, rounds) for player in self.players))
        readings = (each.players for each in (ladder, ladder.in_decimals()) if each)
        return [(machine(row), machine(column)) for row, column in readings]

    def restarts(self) -> "list[LearnerLadder]":
        if not self.is_exchangeable:
            return []
        row, column = self.parts
        outcomes = range(math.prod(self.actions))
        return [LearnerLadder(_after(row, x), _after(column, x)) for x in outcomes]

    def release(self) -> None:
        """Free the tables of a long window."""
        self._windows = {}

    def exact(self, long_run: bool = False) -> Chain:
        """The chain of two players who both have finitely many states."""
        row, column = self.players
        if isinstance(row, ScoreLearner) and isinstance(column, ScoreLearner):
            outcomes, window = len(row.credits), max(row.window or 0, column.window or 0)
            _check_window(outcomes, window, MAX_WINDOW_TRANSITIONS)
            if histories(outcomes, window) > ELIMINATED_STATES:
                # Leaving out the opening pays only where memory is short, as it makes two chains.
                settled = long_run and outcomes ** (window + 1) > MAX_WINDOW_TRANSITIONS / 4
                if settled not in self._windows:  # one at a time, for they may take 700 MB
                    self._windows = {settled: SharedWindow(row, column, window, settled=settled)}
                return self._windows[settled]
        return self._finite

    def rungs(
        self, rounds: float = math.inf, most: float = MAX_COST
    ) -> Iterator[tuple[float, Chain]]:
        if self.is_exact:
            yield from ((density, self.exact()) for density in DENSITIES)
            return
        self._check_grids(rounds)
        sizes = ((i, self._grids(DENSITIES[i], rounds).size) for i in (4, 3, 2, 1))
        first = next((i for i, size in sizes if size <= TINY), 0)
        for density in DENSITIES[first:]:
            chain = self._grids(density, rounds)
            if not fits(chain, most):
                return
            yield density, chain

    def has_rungs(self, rounds: int) -> bool:
        """Whether these rounds are within the limits of its grids, or of its windows."""
        windows = [p.window or 0 for p in self.players if isinstance(p, ScoreLearner)]
        if max(windows, default=0) > max(rounds, 8):
            return False
        if self.is_exact or self.is_exchangeable:
            return True
        try:
            self._check_grids(rounds)
        except UnsolvableError:
            return False
        return True

    @cached_property
    def _finite(self) -> FiniteChain:
        row, column = (player for player in self.parts if isinstance(player, Machine))
        return FiniteChain.of(row, column)

    @cached_property
    def parts(self) -> tuple[Player, Player]:
        return machine_if_finite(self.players[0]), machine_if_finite(self.players[1])

    def _grids(self, density: float, rounds: float) -> Transfer:
        row, column = self.parts
        return Transfer(row, column, density, rounds)

    def _check_grids(self, rounds: float) -> None:
        if rounds == math.inf and any(rule.alpha == 1 for rule in self.unbounded):
            raise UnsolvableError(
                "with alpha 1 and unbounded memory the scores grow without bound, so the long run "
                "cannot be computed. Give rounds or a memory, or use simulate."
            )
        if abrupt := [rule for rule in self.unbounded if is_abrupt(rule)]:
            push = max(np.abs(rule.pushes).max() for rule in abrupt)
            raise UnsolvableError(
                f"beta times a payoff reaches {push:.3g}, and past {MAX_PUSH} the choice is too "
                "abrupt to solve with unbounded memory. Lower beta, give a memory, or use simulate."
            )
        if (lead := max(np.abs(rule.opening).max() for rule in self.unbounded)) > MAX_OPENING:
            raise UnsolvableError(
                f"beta times the initial scores reaches {lead:.3g}, and the limit for solving is "
                f"{MAX_OPENING:g}. Lower them, or use simulate."
            )
        second = self._grids(DENSITIES[1], rounds)
        if not fits(second, MAX_COST):
            digits = sum(map(math.log10, second.shape))
            raise UnsolvableError(
                f"this match needs about 1e{digits:.0f} states in {len(second.shape)} dimensions, "
                f"each followed for {second.memory:.3g} rounds of memory, which is too large to "
                "solve. Give the learners a short memory or a lower alpha, or use simulate."
            )


def is_abrupt(rule: ScoreLearner) -> bool:
    """Whether no grid follows its choice. With alpha near 0, little of a push is kept."""
    push = np.abs(rule.pushes).max()
    return bool(push > MAX_PUSH and rule.alpha * push > MAX_PUSH / 10)


def fits(chain: Transfer, most: float) -> bool:
    nodes = max(axis.count for axis in chain.leads)
    transitions = chain.size * chain.outcomes
    return transitions <= MAX_GRID_TRANSITIONS and nodes <= MAX_NODES and cost(chain) <= most


def are_few(outcomes: int, rounds: int) -> bool:
    """Whether every sequence of so many rounds can be listed."""
    return rounds * math.log(outcomes) <= math.log(FEW_HISTORIES + 0.5)


def _over(player: Player, rounds: int) -> Player:
    """With a window that makes no difference in these rounds."""
    if isinstance(player, Machine) or (player.window is not None and player.window <= rounds):
        return player
    return replace(player, window=rounds)


def _after(player: Player, outcome: int) -> Player:
    if isinstance(player, ScoreLearner):
        return replace(player, first=outcome)
    return replace(player, start=int(player.successors[player.start, outcome]))


def machine_if_finite(player: Player) -> Player:
    if isinstance(player, Machine) or player.window is None:
        return player
    _check_window(len(player.credits), player.window, MAX_TRANSITIONS)
    return window_machine(player, player.window)


def _check_window(outcomes: int, window: int, transitions: int) -> None:
    longest = int(math.log(transitions + 0.5, outcomes)) - 1
    if window > longest:
        shorten = (
            f"can be solved up to memory {longest}. Shorten it, or" if longest else "is too large:"
        )
        raise UnsolvableError(
            f"memory {window} makes {outcomes}^{window} states, and this match {shorten} "
            "use simulate. Unbounded memory is cheaper than a long one."
        )
