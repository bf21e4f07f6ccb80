"""``ipdsim simulate``."""

import ipdsim
from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import DEFAULT_RUN, Column, GameText, Noise, Row, Run
from ipdsim.options import DEFAULT_GAME


def command(
    row: Row,
    column: Column = None,
    /,
    *,
    game: GameText = DEFAULT_GAME,
    noise: Noise = 0,
    run: Run = DEFAULT_RUN,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    from ipdsim.simulation import simulate
    from ipdsim.thinning import points_to_plot

    match = ipdsim.Match(row, column, game=game, noise=noise)
    points = points_to_plot(match, run.replicates) if output.plot else 0
    output.emit(simulate(match, trajectory=points, **vars(run)))
