"""``ipdsim population``."""

from typing import Annotated

from cyclopts import Parameter

from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import (
    BurnIn,
    Continuation,
    Engine,
    GameText,
    Noise,
    Seed,
    Threads,
    checked,
    parameter,
)
from ipdsim.core import options
from ipdsim.specifications import population_options as own

Players = Annotated[
    str,
    Parameter(
        name="A [B ...]", help="The kinds of agent, such as learner:alpha=0.8,beta=1 and alld."
    ),
]
NetworkText = Annotated[
    str,
    Parameter(
        help="lattice:SIDE, or ring, small-world, scale-free, complete, pairs or random-pairing "
        "with :SIZE, or a file, with any settings as in links.csv:source=u,target=v,weight=w."
    ),
]
Shares = Annotated[
    str | None,
    Parameter(help="Each kind's share of the agents, such as 0.9,0.1. Equal if not given."),
]
Rounds = Annotated[
    int | None,
    checked(
        options.ROUNDS, "Counted rounds in one run.", show_default=lambda _: own.DEFAULT_ROUNDS
    ),
]
Replicates = Annotated[
    int | None,
    checked(
        options.REPLICATES,
        f"Independent runs. The default is {own.MOST_REPLICATES}, down to "
        f"{own.FEWEST_REPLICATES} for large populations, and more if they end at random.",
    ),
]


def command(
    *players: Players,
    network: NetworkText = own.DEFAULT_NETWORK,
    shares: Shares = None,
    placement: Annotated[str, parameter(own.PLACEMENT)] = "random",
    game: GameText = options.DEFAULT_GAME,
    noise: Noise = 0,
    rounds: Rounds = None,
    replicates: Replicates = None,
    burn_in: BurnIn = 0,
    continuation: Continuation = None,
    seed: Seed = None,
    engine: Engine = "auto",
    threads: Threads = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    from ipdsim.population import simulate_population
    from ipdsim.specifications.population import Population

    population = Population(
        players, network=network, game=game, noise=noise, shares=shares, placement=placement
    )
    simulation = simulate_population(
        population,
        rounds=rounds,
        replicates=replicates,
        burn_in=burn_in,
        continuation=continuation,
        seed=seed,
        engine=engine,
        threads=threads,
    )
    output.emit(simulation)
