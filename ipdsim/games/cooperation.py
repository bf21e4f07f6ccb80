"""Which action is the cooperative one, in a game whose author did not say."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.games.game import Actions, Cooperative, Game, named_cooperative

Outcome = tuple[int, int]


def with_cooperation(
    row: ArrayLike,
    column: ArrayLike | None,
    actions: Actions | None,
    cooperative: Cooperative | None,
    name: str = "",
) -> Game:
    """The game whose cooperative actions are those given, or named so, or shown by the payoffs.

    Failing all three they are the first. Unnamed actions of a 2x2 game become C and D to match.
    """
    game = Game(row, column, actions=actions, cooperative=cooperative, name=name)
    chosen = game.cooperative
    if cooperative is None:
        named = named_cooperative(game.actions) if actions else [None, None]
        first, second = (
            fallback if index is None else index
            for index, fallback in zip(named, by_payoffs(game) or chosen, strict=True)
        )
        chosen = first, second
    names: Actions = game.actions
    if actions is None and game.shape == (2, 2):
        names = [("D", "C") if index else ("C", "D") for index in chosen]
    return Game(game.row, game.column, actions=names, cooperative=chosen, name=name)


def by_payoffs(game: Game) -> Outcome | None:
    """The outcome that the payoffs single out as mutual cooperation, if they do.

    In order: the action that is best for both when both take it; the outcome that is best for
    both; the actions that do most for the other player whatever that player does, if together
    they pay both more than the actions that do least.
    """
    kindest, harshest = _kindest(game.payoffs), _kindest(-game.payoffs)
    everything = [(i, j) for i in range(game.shape[0]) for j in range(game.shape[1])]
    if best := _best_for_both(game, _diagonal(game)) or _best_for_both(game, everything):
        # They disagree in Deadlock, whose "cooperation" helps the other but is worse for both.
        return None if game.shape == (2, 2) and kindest not in (None, best) else best
    if kindest and harshest and all(own[kindest] > own[harshest] for own in game.payoffs):
        return kindest
    return None


def _diagonal(game: Game) -> list[Outcome]:
    """The outcomes in which both do the same."""
    rows, columns = game.actions
    if game.is_symmetric:
        return [(i, i) for i in range(len(rows))]
    # Numbers that merely count the actions do not make two of them the same.
    if set(rows) == set(columns) and not all(map(str.isdigit, rows)):
        return [(i, columns.index(name)) for i, name in enumerate(rows)]
    return []


def _best_for_both(game: Game, outcomes: Sequence[Outcome]) -> Outcome | None:
    if not outcomes:
        return None
    index = _dominant(np.array([game.payoffs[:, i, j] for i, j in outcomes]))
    return None if index is None else outcomes[index]


def _kindest(payoffs: NDArray[np.float64]) -> Outcome | None:
    i, j = _dominant(payoffs[1]), _dominant(payoffs[0].T)
    return None if i is None or j is None else (i, j)


def _dominant(values: NDArray[np.float64]) -> int | None:
    """The one row that is nowhere below another."""
    (best,) = np.nonzero((values == values.max(axis=0)).all(axis=1))
    return int(best[0]) if len(best) == 1 else None
