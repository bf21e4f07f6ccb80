"""A discounted stochastic game of two players.

There are S states, m row actions and n column actions, of which each state allows some. The cell
(s, i, j) has the number (s * m + i) * n + j. A state that allows no action is terminal.
"""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from analytic.core.arrays import Floats
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_count
from ipdsim.games.game import MAX_ACTIONS, SEATS, Game
from ipdsim.games.histories import DISCOUNT

MAX_CELLS = 10_000_000
SUM_TOLERANCE = 1e-9  # leaves room for probabilities that were typed to ten digits
SINGLE_TOLERANCE = 1e-6  # and for those that were computed in single precision

Mask = NDArray[np.bool_]
Names = tuple[str, ...]


@dataclass(frozen=True, init=False, eq=False, repr=False)
class StochasticGame:
    """A game in which two players' actions decide their rewards and the next state.

    Parameters
    ----------
    row : array [state, row action, column action]
        The row player's rewards.
    column : array of the same shape, optional
        The column player's rewards. Without them the game is zero-sum.
    transitions : array [state, row action, column action, next state]
        The chances of the next state. A sparse matrix has the first three indices as its row.
    discount : float
        The weight of the next step against this one: at least 0 and below 1.
    start : int, str, mapping or array, default 0
        A state's number or name, a mapping from names to chances, or a chance for each state.
    legal : pair of masks [state, action], optional
        The actions that each seat may take, by default all. A state with none ends play. Whatever
        the arrays hold for an illegal action is ignored.
    states : sequence of str, optional
        The states' names.
    actions : pair of sequences of str, optional
        The names of the row's actions and of the column's.
    name : str, optional
        What results call the game.

    Examples
    --------
    >>> import numpy as np
    >>> from ipdsim import StochasticGame, stochastic
    >>> stay = np.ones((1, 2, 2, 1))
    >>> game = StochasticGame([[[3, 0], [0, 1]]], transitions=stay, discount=0.9)
    >>> round(stochastic.solve(game).start_values[0], 6)
    7.5
    """

    rewards: Floats  # [seat, s, i, j]
    transitions: sparse.csr_array
    legal: tuple[Mask, Mask]
    discount: float
    start: Floats
    states: Names
    actions: tuple[Names, Names]
    name: str

    def __init__(
        self,
        row: ArrayLike,
        column: ArrayLike | None = None,
        *,
        transitions: Any,
        discount: float,
        start: Any = 0,
        legal: Sequence[ArrayLike] | None = None,
        states: Sequence[str] | None = None,
        actions: Sequence[Sequence[str]] | None = None,
        name: str = "",
    ) -> None:
        first = numbers(row, "the row player's rewards [state, row action, column action]", 3)
        size, m, n = first.shape
        check_size(size, m, n)
        second = -first if column is None else numbers(column, "the column's rewards", first.shape)
        named = _pair(actions, "actions")
        settle(
            self,
            name=name,
            discount=DISCOUNT(discount),
            states=_names(states, size, "states"),
            actions=(_names(named[0], m, "row actions"), _names(named[1], n, "column actions")),
        )
        settle(self, legal=self._checked_legal(_pair(legal, "legal")))
        settle(
            self,
            rewards=self._checked_rewards(np.array([first, second])),
            transitions=self._checked_transitions(transitions),
            start=self._checked_start(start),
        )
        for array in (self.rewards, self.transitions.data, self.start, *self.legal):
            array.flags.writeable = False

    @classmethod
    def repeated(cls, game: Game | str, *, memory: int = 1, discount: float) -> "StochasticGame":
        """The repeated game whose state is its last ``memory`` outcomes, or all so far.

        Parameters
        ----------
        game : Game, str or path
            A game, or anything that ``parse_game`` reads, such as ``"pd"`` or a file.
        memory : int, default 1
            The latest outcomes that make up the state.
        discount : float
            The weight of the next round against this one: at least 0 and below 1.

        Examples
        --------
        >>> from ipdsim import StochasticGame
        >>> StochasticGame.repeated("pd", discount=0.9).states
        ('start', 'CC', 'CD', 'DC', 'DD')
        """
        from ipdsim.games.stochastic.repeated import repeated

        return repeated(game, memory, discount)

    def with_discount(self, discount: float) -> "StochasticGame":
        changed = copy.copy(self)
        settle(changed, discount=DISCOUNT(discount))
        return changed

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.states), len(self.actions[0]), len(self.actions[1])

    @cached_property
    def cells(self) -> Mask:
        """Which [s, i, j] are legal."""
        return self.legal[0][:, :, None] & self.legal[1][:, None, :]

    @cached_property
    def terminal(self) -> Mask:
        return np.asarray(~self.legal[0].any(axis=1))

    @cached_property
    def reachable(self) -> Mask:
        """The states to which some play leads from the start."""
        starts = np.flatnonzero(self.start)
        return np.asarray(np.isfinite(dijkstra(self._graph, indices=starts, min_only=True)))

    @cached_property
    def absorbing(self) -> Mask:
        """The states that no action leaves, while play could also be elsewhere."""
        stays = (np.diff(self._graph.indptr) == 1) & (self._graph.diagonal() > 0)
        return np.asarray(stays & (self.start < 1))

    @cached_property
    def constant_sum(self) -> float | None:
        """What the two rewards add up to in every step, if that never varies."""
        sums = self.rewards.sum(axis=0)[self.cells]
        rounding = 2 * np.finfo(float).eps * np.abs(self.rewards).sum(axis=0)[self.cells]
        total = 0.0 if self.terminal.any() else float(sums[rounding.argmin()])
        return total if (np.abs(sums - total) <= rounding).all() else None

    def successors(self, state: int, row: int, column: int) -> tuple[list[int], list[float]]:
        """The states that can follow these actions, and their chances."""
        cell = (state * self.shape[1] + row) * self.shape[2] + column
        span = slice(*self.transitions.indptr[cell : cell + 2])
        return self.transitions.indices[span].tolist(), self.transitions.data[span].tolist()

    def number(self, state: object) -> int:
        """The number of the state with this name."""
        if state not in self._numbers:
            raise unknown_state(state, self.states)
        return self._numbers[state]

    def __str__(self) -> str:
        size = len(self.states)
        name = self.name or "a stochastic game"
        return f"{name} ({write_count(size, 'state')}, discount {self.discount:.15g})"

    __repr__ = __str__

    @cached_property
    def _numbers(self) -> dict[object, int]:
        return {name: number for number, name in enumerate(self.states)}

    @cached_property
    def _graph(self) -> sparse.csr_array:
        size, m, n = self.shape
        moves = self.transitions.tocoo()
        ends = (moves.row // (m * n)).astype(np.int32), moves.col.astype(np.int32)
        return sparse.csr_array((moves.data, ends), shape=(size, size))

    def _place(self, cell: Any) -> str:
        state, i, j = np.unravel_index(cell, self.shape)
        return place(self.states[state], self.actions[0][i], self.actions[1][j])

    def _checked_legal(self, given: Sequence[Any]) -> tuple[Mask, ...]:
        masks = []
        for seat, mask, count in zip(SEATS, given, self.shape[1:], strict=True):
            shape, what = (self.shape[0], count), f"the {seat} player's legal [state, action]"
            flags = np.ones(shape) if mask is None else numbers(mask, what, shape)
            for flag in flags[(flags != 0) & (flags != 1)]:
                raise InputError(f"{what} must hold True or False, got {flag:g}.")
            masks.append(flags == 1)
        for state in np.flatnonzero(masks[0].any(axis=1) != masks[1].any(axis=1)):
            raise InputError(
                f"in state {self.states[state]!r} only one player has a legal action. Give the "
                "other one action, or give both none to end play."
            )
        return tuple(masks)

    def _checked_rewards(self, rewards: Floats) -> Floats:
        rewards = np.where(self.cells, rewards, 0) + 0.0
        for seat, table in zip(SEATS, rewards, strict=True):
            for cell in np.flatnonzero(~(np.abs(table) <= options.PAYOFF.high)):
                raise InputError(
                    f"{self._place(cell)}: the {seat} player's reward must be a number of size "
                    f"at most {options.PAYOFF.high:g}, got {table.flat[cell]:g}."
                )
        return rewards

    def _checked_transitions(self, given: Any) -> sparse.csr_array:
        size, legal = self.shape[0], self.cells.ravel()
        allowed = tolerance_of(given)
        if not sparse.issparse(given):
            what = "transitions [state, row action, column action, next state]"
            given = numbers(given, what, (*self.shape, size)).reshape(-1, size)
        elif given.shape != (len(legal), size):
            raise InputError(
                f"sparse transitions need a row for each state and pair of actions, so the shape "
                f"{(len(legal), size)}, got {given.shape}."
            )
        moves = sparse.coo_array(given, dtype=float)
        kept = legal[moves.row] & (moves.data != 0)
        chances, cells, ends = moves.data[kept], moves.row[kept], moves.col[kept]
        for entry in np.flatnonzero(~(chances > 0)):
            raise InputError(
                f"{self._place(cells[entry])}: the chance of state {self.states[ends[entry]]!r} "
                f"must be between 0 and 1, got {chances[entry]:g}."
            )
        totals = np.bincount(cells, chances, len(legal))
        for cell in np.flatnonzero(legal & ~(np.abs(totals - 1) <= allowed)):
            raise InputError(
                f"{self._place(cell)}: the chances of the next states must add up to 1, "
                f"got {totals[cell]:.12g}."
            )
        return sparse.csr_array((chances / totals[cells], (cells, ends)), shape=moves.shape)

    def _checked_start(self, given: Any) -> Floats:
        chances = np.zeros(len(self.states))
        if isinstance(given, int | np.integer):
            given = self.states[options.Count("start", "", 0, len(chances) - 1)(given)]
        if isinstance(given, str):
            given = {given: 1}
        if isinstance(given, Mapping):
            chances[list(map(self.number, given))] = numbers(list(given.values()), "start", 1)
        else:
            chances[:] = numbers(given, "start", chances.shape)
        if not (chances.min() >= 0 and abs(chances.sum() - 1) <= tolerance_of(given)):
            raise InputError(
                f"start must be chances that add up to 1, got a total of {chances.sum():.12g} "
                f"and a least of {chances.min():g}."
            )
        for state in np.flatnonzero(self.terminal & (chances > 0)):
            raise InputError(f"play cannot start in the terminal state {self.states[state]!r}.")
        return np.asarray(chances / chances.sum())


def place(state: str, row: str, column: str) -> str:
    """How an error names a cell."""
    return f"state {state!r}, actions {row!r} and {column!r}"


def unknown_state(name: object, states: Names) -> InputError:
    listed = ", ".join(map(repr, states[:8])) + ", ..." * (len(states) > 8)
    return InputError(f"there is no state {name!r}. The states are {listed}.")


def check_size(states: int, m: int, n: int) -> None:
    if states * m * n > MAX_CELLS or max(m, n) > MAX_ACTIONS:
        raise UnsolvableError(
            f"a stochastic game may have {MAX_ACTIONS} different actions a player, and "
            f"{MAX_CELLS:,} states times pairs of actions, got {states:,} states of {m}x{n}."
        )


def tolerance_of(chances: Any) -> float:
    """How far from 1 these chances may add up."""
    return SINGLE_TOLERANCE if getattr(chances, "dtype", None) == np.float32 else SUM_TOLERANCE


def numbers(given: Any, what: str, shape: int | tuple[int, ...]) -> Floats:
    """The array of this shape, or of this many dimensions."""
    try:
        array = np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be numbers, in rows of one length.") from None
    if not array.size or shape not in (array.ndim, array.shape):
        rule = f"{shape} dimensions" if isinstance(shape, int) else f"the shape {shape}"
        raise InputError(f"{what} must have {rule}, got the shape {array.shape}.")
    return array


def _pair(given: Any, what: str) -> Sequence[Any]:
    pair = (None, None) if given is None else list(given) if np.iterable(given) else ()
    if len(pair) != 2:
        raise InputError(f"{what} must be a pair: the row player's, then the column player's.")
    return pair


def _names(given: Any, count: int, what: str) -> Names:
    if given is not None and (isinstance(given, str) or not np.iterable(given)):
        raise InputError(f"the names of the {what} must be a list, got {given!r}.")
    names = tuple(map(str, range(count) if given is None else given))
    if len(names) != count:
        raise InputError(f"the {count:,} {what} need {count:,} names, got {len(names):,}.")
    for name in (name for name, uses in Counter(names).items() if uses > 1):
        raise InputError(f"two {what} have the name {name!r}. Rename one.")
    return names
