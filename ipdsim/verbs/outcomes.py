"""The columns of a match, whether it is simulated or solved."""

from typing import TYPE_CHECKING

import numpy as np

from ipdsim.core import options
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
    """With ``order``, an outcome's frequency is that of the sequences which it begins."""
    game = result.match.game
    table = np.array([*result.frequencies.values()]).reshape(*game.shape, -1).sum(axis=2)
    seats = float(table[game.cooperative[0]].sum()), float(table[:, game.cooperative[1]].sum())
    row: Row = dict(zip(game.outcomes, table.ravel().tolist(), strict=True))
    row.update(zip(MATCH_MEASURES, (sum(seats) / 2, *seats, *result.payoffs), strict=True))
    return row | result.frequencies | {"horizon": str(result.horizon)}
