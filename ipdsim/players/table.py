"""An automaton written as plain data, with named states and actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.frozen import settle
from ipdsim.core.options import Real
from ipdsim.games import Game
from ipdsim.players.automaton import SUM_TOLERANCE, Automaton, check_size
from ipdsim.players.player import Player

ANY = "*"


@dataclass(frozen=True)
class State:
    name: str
    play: tuple[tuple[str, float], ...]
    next: tuple[tuple[str, str], ...]


@dataclass(frozen=True, init=False)
class StateTable(Player):
    """An automaton of your own, with named states and actions.

    Actions have the game's names. Where a seat has two actions and neither is so named, C is the
    cooperative one and D the other.

    Parameters
    ----------
    states : mapping
        For each state's name, a mapping with ``play`` and perhaps ``next``. ``play`` is an action,
        or a chance for each of some actions. ``next`` is a state, or a state for each of some
        events. An event is the other's action, ``own/other``, ``own/*`` or ``*``, and the most
        specific one applies. After any other event the state stays.
    start : str, optional
        The state in round 1. The default is the first.
    name : str, default "automaton"
        What results call the player.

    Examples
    --------
    >>> from ipdsim import Match, StateTable, solve
    >>> calm, angry = {"play": "C", "next": {"D": "angry"}}, {"play": "D", "next": "calm"}
    >>> sulker = StateTable({"calm": calm, "angry": angry})
    >>> round(solve(Match(sulker, "alld")).frequencies["DD"], 6)
    0.5
    """

    keyword = "automaton"

    states: tuple[State, ...]
    start: str
    name: str = field(compare=False)

    def __init__(
        self, states: Mapping[str, Any], start: str | None = None, name: str = "automaton"
    ) -> None:
        try:
            if not (isinstance(states, Mapping) and states):
                raise InputError(f"states must be a table of one or more states, got {states!r}.")
            names = dict.fromkeys(map(str, states))
            read = tuple(_state(str(key), entry, names) for key, entry in states.items())
            if start is not None and str(start) not in names:
                raise unknown("start state", start, names)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        settle(self, states=read, start=read[0].name if start is None else str(start))
        settle(self, name=str(name))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], name: str = "automaton") -> Self:
        """From a table with ``states``, and perhaps ``start`` and ``name``.

        Parameters
        ----------
        data : mapping
            The keywords of ``StateTable``, as a TOML or JSON file holds them.
        name : str, default "automaton"
            The player's name, if ``data`` has none.

        Examples
        --------
        >>> from ipdsim import StateTable
        >>> StateTable.from_dict({"states": {"calm": {"play": "C"}}}).start
        'calm'
        """
        if not isinstance(data, Mapping):
            raise InputError(f"{name} must be a table with the key states, got {data!r}.")
        for key in data.keys() - {"states", "start", "name"}:
            raise unknown(f"key of {name}", key, ("states", "start", "name"))
        return cls(data.get("states", {}), data.get("start"), data.get("name", name))

    def to_dict(self) -> dict[str, Any]:
        """What ``from_dict`` reads."""
        states = {
            state.name: {"play": dict(state.play), "next": dict(state.next)}
            for state in self.states
        }
        return {"name": self.name, "start": self.start, "states": states}

    @property
    def parameters(self) -> dict[str, Any]:
        return {"start": self.start}

    def with_parameters(self, **changes: Any) -> Self:
        for name in changes.keys() - self.parameters.keys():
            raise unknown(f"{self.name} parameter", name, self.parameters)
        return self.from_dict(self.to_dict() | changes)

    def seated(self, game: Game, seat: int) -> Automaton:
        own, other = _action_numbers(game, seat), _action_numbers(game, 1 - seat)
        numbers = {state.name: number for number, state in enumerate(self.states)}
        shape = game.own_payoffs(seat).shape
        check_size(len(numbers) * shape[0] * shape[1], self.name)
        policy, transitions = np.zeros((len(numbers), shape[0])), np.zeros((len(numbers), *shape))
        for number, state in enumerate(self.states):
            try:
                for action, chance in state.play:
                    if action not in own:
                        raise unknown("action", action, own)
                    policy[number, own[action]] += chance
                transitions[number] = number
                _follow(transitions[number], state.next, numbers, own, other)
            except InputError as error:
                raise InputError(f"{self.name}, state {state.name}: {error}") from None
        return Automaton(policy, transitions, numbers[self.start], self.name, list(numbers))

    def __str__(self) -> str:
        return self.name


def _state(name: str, entry: Any, names: Mapping[str, None]) -> State:
    if not (isinstance(entry, Mapping) and "play" in entry):
        raise InputError(f'state {name} must be a table such as {{play = "C"}}, got {entry!r}.')
    for key in entry.keys() - {"play", "next"}:
        raise unknown(f"key of state {name}", key, ("play", "next"))
    play, following = entry["play"], entry.get("next", {})
    chances = play if isinstance(play, Mapping) else {play: 1} if np.isscalar(play) else {}
    chance = Real(f"a chance in state {name}", "", 0, 1)
    policy = sorted((str(action), chance(value)) for action, value in chances.items())
    if abs(sum(value for _, value in policy) - 1) >= SUM_TOLERANCE:
        raise InputError(
            f"state {name} must play an action, or actions with chances that add up to 1, "
            f"got {play!r}."
        )
    events = following if isinstance(following, Mapping) else {ANY: following}
    for successor in events.values():
        if str(successor) not in names:
            raise unknown(f"state after {name}", successor, names)
    successors = sorted((str(event), str(successor)) for event, successor in events.items())
    return State(name, tuple(policy), tuple(successors))


def _action_numbers(game: Game, seat: int) -> dict[str, int]:
    numbers = {name: number for number, name in enumerate(game.actions[seat])}
    if len(numbers) == 2 and not numbers.keys() & {"C", "D"}:
        numbers |= {"C": game.cooperative[seat], "D": 1 - game.cooperative[seat]}
    return numbers


def _follow(
    transitions: NDArray[np.float64],
    events: Sequence[tuple[str, str]],
    states: Mapping[str, int],
    own: Mapping[str, int],
    other: Mapping[str, int],
) -> None:
    """Write one state's successors into ``transitions[own, other]``."""
    claims: dict[tuple[int, int], dict[int, set[int]]] = {}
    for event, successor in events:
        first, second = _event(event, own, other)
        rows = range(len(transitions)) if first is None else [first]
        columns = range(transitions.shape[1]) if second is None else [second]
        rank = (first is not None) + (second is not None)
        for cell in ((i, j) for i in rows for j in columns):
            claims.setdefault(cell, {}).setdefault(rank, set()).add(states[successor])
    for (i, j), ranked in claims.items():
        chosen, *rivals = ranked[max(ranked)]
        if rivals:
            outcome = f"{list(own)[i]}/{list(other)[j]}"
            raise InputError(f"two events lead from {outcome} to different states. Give it one.")
        transitions[i, j] = chosen


def _event(
    event: str, own: Mapping[str, int], other: Mapping[str, int]
) -> tuple[int | None, int | None]:
    """The own and the other's action that an event names, None standing for any."""
    if event in other or event == ANY:
        return None, other.get(event)
    for first in (*own, ANY):
        second = event.removeprefix(first).removeprefix("/")
        if event.startswith(first) and (second in other or second == ANY):
            return own.get(first), other.get(second)
    raise InputError(
        f"an event must be the other's action ({', '.join(other)}), own/other, own/* or *, "
        f"got {event!r}."
    )
