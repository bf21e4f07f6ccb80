"""``ipdsim simulate``."""

import ipdsim
from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import DEFAULT_RUN, Column, GameText, Noise, Order, Row, Run
from ipdsim.core.options import DEFAULT_GAME


def command(
    row: Row,
    column: Column = None,
    /,
    *,
    game: GameText = DEFAULT_GAME,
    noise: Noise = 0,
    run: Run = DEFAULT_RUN,
    order: Order = 1,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    from ipdsim.simulation.simulating import Plan, simulate_all
    from ipdsim.simulation.thinning import with_trajectory

    match = ipdsim.Match(row, column, game=game, noise=noise)
    horizon = ipdsim.Horizon.of_run(run.rounds, run.burn_in, run.continuation, order)
    plan = Plan(match, horizon, run.replicates, run.seed)
    plan = with_trajectory(plan) if output.plot else plan
    output.emit(*simulate_all([plan], engine=run.engine, threads=run.threads))
