"""The columns of a match, whether it is simulated or solved."""

from typing import TYPE_CHECKING

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core import options
from ipdsim.games import Game
from ipdsim.specifications.match import Horizon
from ipdsim.verbs.method import Grid, Method, Row

if TYPE_CHECKING:
    from ipdsim import Simulation, Solution

SEAT_MEASURES = "row_cooperation", "column_cooperation", "row_payoff", "column_payoff"
MATCH_MEASURES = "cooperation", *SEAT_MEASURES


class MatchMethod(Method):
    def measures(self, grid: Grid) -> list[str]:
        if grid.renamed:  # no outcome is a column throughout
            return list(MATCH_MEASURES)
        horizons = [Horizon(order=order) for order in sorted({1, *grid.values(options.ORDER)})]
        labels = (label for one in horizons for game in grid.games for label in one.labels(game))
        return [*labels, *MATCH_MEASURES]

    def plotted(self, grid: Grid) -> str:
        """Mutual cooperation, if that is one column throughout."""
        mutual = {g.outcomes[g.cooperative[0] * g.shape[1] + g.cooperative[1]] for g in grid.games}
        return mutual.pop() if len(mutual) == 1 and not grid.renamed else "cooperation"


def match_row(result: "Simulation | Solution") -> Row:
    frequencies, payoffs = np.array([[*result.frequencies.values()]]), np.array([result.payoffs])
    columns = match_columns(result.match.game, result.horizon, frequencies, payoffs)
    return {name: float(column[0]) for name, column in columns.items()} | {
        "horizon": str(result.horizon)
    }


def match_columns(
    game: Game, horizon: Horizon, frequencies: Floats, payoffs: Floats
) -> dict[str, Floats]:
    """From ``frequencies[cell, sequence]`` and ``payoffs[cell, seat]``, in games like this one.

    With ``order``, an outcome's frequency is that of the sequences which it begins.
    """
    table = frequencies.reshape(len(frequencies), *game.shape, -1).sum(axis=3)
    row, column = game.cooperative
    seats = table[:, row].sum(axis=1), table[:, :, column].sum(axis=1)
    columns = dict(zip(game.outcomes, table.reshape(len(table), -1).T, strict=True))
    columns.update(zip(MATCH_MEASURES, (sum(seats) / 2, *seats, *payoffs.T), strict=True))
    return columns | dict(zip(horizon.labels(game), frequencies.T, strict=True))
