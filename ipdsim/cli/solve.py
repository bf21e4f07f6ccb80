"""``ipdsim solve``."""

import ipdsim
from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import (
    BurnIn,
    Column,
    Continuation,
    GameText,
    Method,
    Noise,
    Order,
    Rounds,
    Row,
    ShiftLength,
)
from ipdsim.core.options import DEFAULT_GAME


def command(
    row: Row,
    column: Column = None,
    /,
    *,
    game: GameText = DEFAULT_GAME,
    noise: Noise = 0,
    rounds: Rounds = None,
    burn_in: BurnIn = 0,
    continuation: Continuation = None,
    order: Order = 1,
    method: Method = "exact",
    k: ShiftLength = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    match = ipdsim.Match(row, column, game=game, noise=noise)
    output.emit(
        ipdsim.solve(
            match,
            method=method,
            k=k,
            rounds=rounds,
            burn_in=burn_in,
            continuation=continuation,
            order=order,
        )
    )
