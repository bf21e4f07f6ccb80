"""``ipdsim equilibrium``."""

from typing import Annotated

import ipdsim
from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import Column, Continuation, GameText, Noise, Row, checked
from ipdsim.core import options

KnownRounds = Annotated[
    int | None, checked(options.ROUNDS, "Rounds in the match, a number that both players know.")
]


def command(
    row: Row,
    column: Column = None,
    /,
    *,
    game: GameText = options.DEFAULT_GAME,
    noise: Noise = 0,
    continuation: Continuation = None,
    rounds: KnownRounds = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    from ipdsim.repeated.equilibrium import equilibrium

    match = ipdsim.Match(row, column, game=game, noise=noise)
    output.emit(equilibrium(match, continuation=continuation, rounds=rounds))
