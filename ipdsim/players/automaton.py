"""The finite stochastic automaton, to which every named strategy reduces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.frozen import settle
from ipdsim.games import Game
from ipdsim.players.player import Player

MAX_ENTRIES = 1_000_000  # states times outcomes
SUM_TOLERANCE = 1e-9  # leaves room for probabilities that were typed to ten digits


@dataclass(frozen=True, init=False)
class Automaton(Player):
    """A player with finitely many states, given as arrays. ``StateTable`` takes names instead.

    It draws its action from ``policy[state]``, then moves to ``transitions[state][own][other]``.
    Actions are numbered in the game's order, and the state follows the actions carried out.

    Parameters
    ----------
    policy : array [state, action]
        The chance of each action. Each row adds up to 1.
    transitions : array [state, own action, other's action]
        The number of the next state.
    start : int, default 0
        The state in round 1.
    name : str, optional
        What results call the player.
    states : sequence of str, optional
        The states' names, for reports. The default is their numbers.

    Examples
    --------
    >>> from ipdsim import Automaton, Match, solve
    >>> copier = Automaton([[1, 0], [0, 1]], [[[0, 1], [0, 1]]] * 2)
    >>> round(solve(Match(copier, "alld"), rounds=10).frequencies["DD"], 6)
    0.9
    """

    keyword = "automaton"
    family = "automaton"

    policy: tuple[tuple[float, ...], ...]
    transitions: tuple[tuple[tuple[int, ...], ...], ...]
    start: int = 0
    name: str = field(default="", compare=False)
    states: tuple[str, ...] = field(default=(), compare=False)

    def __init__(
        self,
        policy: ArrayLike,
        transitions: ArrayLike,
        start: int = 0,
        name: str = "",
        states: Sequence[str] = (),
    ) -> None:
        chances = _table(policy, "policy[state][action]", 2)
        successors = _table(transitions, "transitions[state][own][other]", 3)
        count = len(chances)
        names = tuple(map(str, states if len(states) else range(count)))
        if len(set(names)) != count or len(names) != count:
            raise InputError(f"states must be {count} different names, got {list(names)}.")
        if successors.shape[:2] != chances.shape:
            raise InputError(
                f"transitions must cover the policy's {count} states and {chances.shape[1]} "
                f"actions, got the shape {successors.shape}."
            )
        totals = chances.sum(axis=1)
        for state in np.flatnonzero(~((abs(totals - 1) < SUM_TOLERANCE) & (chances >= 0).all(1))):
            raise InputError(
                f"the policy of state {state} must be probabilities that add up to 1, "
                f"got {chances[state].tolist()}."
            )
        for place, given in (("transitions", successors), ("start", _table(start, "start", 0))):
            for state in given[~((given >= 0) & (given < count) & (given == np.floor(given)))]:
                raise InputError(f"{place} must name states 0 to {count - 1}, got {state:g}.")
        settle(
            self,
            policy=tuple(map(tuple, chances.tolist())),
            transitions=tuple(tuple(map(tuple, rows)) for rows in successors.astype(int).tolist()),
            start=int(float(start)),
            name=str(name),
            states=names,
        )

    @cached_property
    def tables(self) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """``policy`` and ``transitions`` as read-only arrays."""
        policy, transitions = np.array(self.policy), np.array(self.transitions, np.intp)
        policy /= policy.sum(axis=1, keepdims=True)
        policy.flags.writeable = transitions.flags.writeable = False
        return policy, transitions

    def seated(self, game: Game, seat: int) -> "Automaton":
        super().seated(game, seat)
        made_for, given = self.tables[1].shape[1:], game.own_payoffs(seat).shape
        if made_for != given:
            raise InputError(
                f"{self} is made for {made_for[0]} actions against {made_for[1]}, "
                f"but its seat has {given[0]} against {given[1]}."
            )
        return self

    def __str__(self) -> str:
        return (
            self.name or f"an automaton of {len(self.policy)} state{'s' * (len(self.policy) > 1)}"
        )


def _table(values: Any, name: str, dimensions: int) -> NDArray[np.float64]:
    try:
        table = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        table = np.zeros(0)
    if table.ndim != dimensions or not table.size:
        raise InputError(f"an automaton's {name} must be filled with numbers, in that shape.")
    check_size(table.size, name)
    return table


def check_size(entries: int, name: str) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(f"{name} may have {MAX_ENTRIES:,} entries, got {entries:,}.")
