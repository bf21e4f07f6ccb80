"""The familiar classes of games.

A 2x2 game is classed by each player's R, S, T and P, as counted from its cooperative action. If
mutual cooperation pays less than mutual defection the actions are exchanged first. Only deadlock
is told from harmony by which action is called cooperation.
"""

from typing import NamedTuple

import numpy as np

from analytic.stage.nash import rational
from ipdsim.games.game import Game


class GameClass(NamedTuple):
    """A class's name, and the conditions that put a game in it."""

    name: str
    conditions: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.conditions})" if self.conditions else self.name


def classify(game: Game) -> GameClass:
    row, column = game.payoffs
    if not np.ptp(row) and not np.ptp(column):
        return GameClass("trivial", "no action changes any payoff")
    sums = {rational(a) + rational(b) for a, b in game.payoffs.reshape(2, -1).T.tolist()}
    if len(sums) == 1:
        total = float(*sums)
        name = "constant-sum" if total else "zero-sum"
        return GameClass(name, f"the payoffs always add up to {total:.15g}")
    if game.shape == (2, 2) and (found := _two_by_two(game)):
        return found
    if np.array_equal(row, column):
        return GameClass("common interest", "both always receive the same")
    return GameClass("general-sum")


def _two_by_two(game: Game) -> GameClass | None:
    if game.is_symmetric:
        first = game.cooperative[0]
        (R, S), (T, P) = game.payoffs[0][:: 1 - 2 * first, :: 1 - 2 * first].tolist()
        return _symmetric(R, S, T, P)
    first_view, second_view = game.dilemma_payoffs(0), game.dilemma_payoffs(1)
    one, other = _symmetric(**first_view), _symmetric(**second_view)
    if first_view == second_view:
        return one
    if one == other and one.name not in ("borderline", "anti-coordination"):
        return GameClass(f"asymmetric {one.name}", f"for each player, {one.conditions}")
    row, column = game.payoffs
    strict = (row > row[::-1]) & (column > column[:, ::-1])
    if strict.sum() == 2 and np.diff(row[strict]) * np.diff(column[strict]) < 0:
        return GameClass("battle of the sexes", "two strict equilibria, and each prefers another")
    if strict.sum() == 2:
        return GameClass("coordination", "two strict equilibria")
    return None


def _symmetric(R: float, S: float, T: float, P: float) -> GameClass:
    if T > P > R > S:
        return GameClass("deadlock", "T > P > R > S")
    if R < P:
        found = _symmetric(R=P, S=T, T=S, P=R)
        return GameClass(found.name, f"with the actions exchanged, {found.conditions}")
    if T > R > P > S:
        if 2 * rational(R) > rational(T) + rational(S):
            return GameClass("prisoner's dilemma", "T > R > P > S and 2R > T + S")
        return GameClass(
            "alternating dilemma", "T > R > P > S, but 2R <= T + S: taking turns pays no less"
        )
    if R > T and P > S:
        if R > P and T > S:
            return GameClass("stag hunt", "R > T > S and R > P > S")
        return GameClass("coordination", "R > T and P > S")
    if T > R and S > P:
        if R > S:
            return GameClass("snowdrift", "T > R > S > P, also called chicken or hawk-dove")
        return GameClass("anti-coordination", "T > R and S > P")
    if R > T and S > P:
        return GameClass("harmony", "R > T and S > P")
    ties = {"T = R": T == R, "S = P": S == P, "R = P": R == P}
    return GameClass("borderline", " and ".join(tie for tie, holds in ties.items() if holds))
