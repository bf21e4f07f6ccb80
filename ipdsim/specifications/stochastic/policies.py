"""Stationary policies: as arrays [state, action], and by the names of states and actions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError, unknown
from ipdsim.core.options import Real
from ipdsim.games.game import SEATS
from ipdsim.games.stochastic.game import StochasticGame, numbers, tolerance_of

PolicyLike = ArrayLike | Mapping[str, str | Mapping[str, float]]


def policy_table(game: StochasticGame, seat: int, policy: PolicyLike) -> Floats:
    """The checked array for an array, for ``"random"`` or for a mapping from states.

    A mapping gives an action or the chances of actions, and may leave out states without a choice.
    """
    legal, what = game.legal[seat], f"the {SEATS[seat]} player's policy"
    if isinstance(policy, str):
        if policy.lower() != "random":
            raise unknown("policy", policy, ["random"])
        table = legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)
    elif isinstance(policy, Mapping):
        table = _from_names(game, seat, policy)
    else:
        table = numbers(policy, f"{what} [state, action]", legal.shape)
    table = np.where(game.terminal[:, None], 0, table)
    for state, action in np.argwhere(~legal & (table != 0)):
        raise InputError(
            f"{what} plays {game.actions[seat][action]!r} in state {game.states[state]!r}, "
            "where it is not legal."
        )
    totals = table.sum(axis=1) + game.terminal
    valid = (table >= 0).all(axis=1) & (np.abs(totals - 1) <= tolerance_of(policy))
    for state in np.flatnonzero(~valid):
        raise InputError(
            f"{what} in state {game.states[state]!r} must be chances that add up to 1, "
            f"got {table[state, legal[state]].tolist()}."
        )
    return np.asarray(table / totals[:, None])


def policy_names(game: StochasticGame, seat: int, table: Floats) -> dict[str, dict[str, float]]:
    """For each state, the actions that are played and their chances."""
    return {
        state: {action: p for action, p in zip(game.actions[seat], chances, strict=True) if p}
        for state, chances in zip(game.states, table.tolist(), strict=True)
    }


def _from_names(game: StochasticGame, seat: int, policy: Mapping[str, Any]) -> Floats:
    legal, actions = game.legal[seat], game.actions[seat]
    table: Floats = 1.0 * (legal & (legal.sum(axis=1, keepdims=True) == 1))
    for name, choice in policy.items():
        state = game.number(str(name))
        table[state] = 0
        for action, chance in (choice if isinstance(choice, Mapping) else {str(choice): 1}).items():
            if action not in actions:
                raise unknown(f"{SEATS[seat]} action", action, actions)
            what = f"the chance of {action!r} in state {name!r}"
            table[state, actions.index(action)] = Real(what, "", 0, 1)(chance)
    return table
