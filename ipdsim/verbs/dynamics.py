"""``dynamics``, as a command and as the method of studies that draws bifurcation diagrams."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

import ipdsim
from ipdsim.core import options
from ipdsim.games import Game
from ipdsim.specifications.run import SEAT_NOISE, Run
from ipdsim.verbs.method import Cell, Columns, Grid, Row
from ipdsim.verbs.outcomes import SEAT_MEASURES, MatchMethod
from ipdsim.verbs.verb import MATCH, PAIR, Verb, on_match

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from analytic.core.arrays import Floats

ROUNDS = replace(
    options.ROUNDS, help="The length of the orbit. By default, until its ending is clear."
)
DILEMMA = "CC", "CD", "DC", "DD"
LISTED = *DILEMMA, *SEAT_MEASURES
ORBIT_POINTS = 100  # the last rounds of an orbit that is not at rest


class MeanDynamics(MatchMethod):
    name = "dynamics"
    options = SEAT_NOISE, ROUNDS
    approximate = True
    diagnostics: ClassVar[Columns] = {
        "attractor": str,
        "lyapunov": float,
        "rest_points": int,
        "stable_points": int,
        **{f"rest_{name}": list for name in (*LISTED, "stable", "radius")},
        **{f"orbit_{name}": list for name in LISTED},
    }

    def row(self, cell: Cell, run: Run) -> Row:
        match = cell.match()
        result = ipdsim.dynamics(match, **cell.keywords([ROUNDS]))
        points, ending = result.rest_points, _measures(cell.game, [result.frequencies.values()])
        row: Row = {name: ending[name][0] for name in SEAT_MEASURES} | result.frequencies
        row |= {
            "cooperation": (row["row_cooperation"] + row["column_cooperation"]) / 2,
            "attractor": result.attractor,
            "lyapunov": result.lyapunov,
            "rest_points": len(points),
            "stable_points": sum(point.stable for point in points),
            "rest_stable": [float(point.stable) for point in points],
            "rest_radius": [point.radius for point in points],
            "horizon": "the end of the orbit",
            "notes": " ".join(result.cautions) or None,
        }
        last = result.nudged or result
        count = 0 if last.attractor == "rest" else min(last.period or ORBIT_POINTS, ORBIT_POINTS)
        played = [
            _carried_out(chances[len(chances) - count :], noise)
            for chances, noise in zip(last.orbit, match.noises, strict=True)
        ]
        lists = {
            "rest": [point.frequencies.values() for point in points],
            "orbit": [np.outer(*pair).ravel() for pair in zip(*played, strict=True)],
        }
        for kind, tables in lists.items():
            row |= {f"{kind}_{name}": one for name, one in _measures(cell.game, tables).items()}
        return row

    def plotted(self, grid: Grid) -> str:
        return "CC" if super().plotted(grid) == "CC" else "row_cooperation"

    def plot(self, sweep: "ipdsim.Sweep", column: str, ax: "Axes | None" = None) -> "Figure | None":
        from ipdsim.mean_dynamics.bifurcation import plot_branches

        if column not in sweep.table.column_names:
            return None
        return plot_branches(sweep.to_frame(), list(sweep.axes), sweep.title, column, ax)


def _carried_out(chosen: "Floats", noise: float) -> "Floats":
    return np.asarray(chosen * (1 - noise) + (1 - chosen) * noise / (chosen.shape[1] - 1))


def _measures(game: Game, frequencies: list[Any]) -> dict[str, list[float]]:
    """Each of ``LISTED`` that the game has, at each of these distributions of outcomes."""
    flat = np.array([list(one) for one in frequencies]).reshape(-1, len(game.outcomes))
    tables, (row, column) = flat.reshape(-1, *game.shape), game.cooperative
    payoffs = [flat @ matrix.ravel() for matrix in game.payoffs]
    seats = tables[:, row].sum(axis=1), tables[:, :, column].sum(axis=1), *payoffs
    found = dict(zip((*game.outcomes, *SEAT_MEASURES), (*flat.T, *seats), strict=True))
    return {name: found[name].tolist() for name in LISTED if name in found}


ROW = replace(
    PAIR[0], help="The row player: a learner or a rule, such as learner:alpha=0.8,beta=1."
)

VERB = Verb(on_match("dynamics"), (ROW, PAIR[1]), (*MATCH, ROUNDS), [MeanDynamics()])
