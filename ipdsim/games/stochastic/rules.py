"""A stochastic game from rules that speak of states and actions by name."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from ipdsim.core.errors import InputError
from ipdsim.games.stochastic.game import StochasticGame, check_size, place, unknown_state


class Move(NamedTuple):
    """What a pair of actions does in a state: the expected rewards, and the next states."""

    state: str
    row: str
    column: str
    rewards: Sequence[float]
    following: Mapping[str, float]


def from_moves(states: Sequence[str], moves: Iterable[Move], **keywords: Any) -> StochasticGame:
    """Actions are numbered as they first appear, and a state without a move is terminal."""
    numbers = {state: number for number, state in enumerate(states)}
    rows: dict[str, int] = {}
    columns: dict[str, int] = {}
    places, pairs, entries, ends, chances = [], [], [], [], []
    for entry, move in enumerate(moves):
        i, j = rows.setdefault(move.row, len(rows)), columns.setdefault(move.column, len(columns))
        places.append((numbers[move.state], i, j))
        pairs.append(move.rewards)
        for following, chance in move.following.items():
            if following not in numbers:
                raise InputError(f"{place(*move[:3])}: {unknown_state(following, tuple(states))}")
            entries.append(entry)
            ends.append(numbers[following])
            chances.append(chance)
    if not places:
        raise InputError("every state is terminal. Give one of them actions.")
    shape = len(states), len(rows), len(columns)
    check_size(*shape)
    cells = np.ravel_multi_index(tuple(np.transpose(places)), shape)
    rewards, legal = np.zeros((2, *shape)), np.zeros(shape, bool)
    rewards.reshape(2, -1)[:, cells], legal.flat[cells] = np.transpose(pairs), True
    return StochasticGame(
        *rewards,
        transitions=coo_array((chances, (cells[entries], ends)), shape=(legal.size, len(states))),
        legal=(legal.any(axis=2), legal.any(axis=1)),
        states=states,
        actions=(list(rows), list(columns)),
        **keywords,
    )
