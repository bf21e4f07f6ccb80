"""``ipdsim tournament``."""

from typing import Annotated

from cyclopts import Parameter

from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import (
    BurnIn,
    Continuation,
    Engine,
    GameText,
    Noise,
    Replicates,
    Rounds,
    Seed,
    Threads,
)
from ipdsim.core.options import DEFAULT_GAME


def command(
    *players: Annotated[str, Parameter(help="Two or more players, such as tft alld pavlov.")],
    game: GameText = DEFAULT_GAME,
    noise: Noise = 0,
    rounds: Rounds = None,
    continuation: Continuation = None,
    burn_in: BurnIn = 0,
    self_play: Annotated[bool, Parameter(help="Count each player's match against itself.")] = False,
    simulate: Annotated[bool, Parameter(help="Play the matches instead of solving them.")] = False,
    replicates: Replicates = None,
    seed: Seed = None,
    engine: Engine = "auto",
    threads: Threads = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    from ipdsim.repeated.tournament import tournament

    result = tournament(
        players,
        game=game,
        noise=noise,
        rounds=rounds,
        continuation=continuation,
        burn_in=burn_in,
        self_play=self_play,
        simulate=simulate,
        replicates=replicates,
        seed=seed,
        engine=engine,
        threads=threads,
    )
    output.emit(result)
