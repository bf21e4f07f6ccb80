"""``ipdsim validate``."""

import ipdsim
from ipdsim.cli import DISAGREES, DONE
from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import (
    DEFAULT_RUN,
    Column,
    GameText,
    Level,
    Noise,
    Order,
    Row,
    Run,
    ShiftLength,
)
from ipdsim.core.options import DEFAULT_GAME, DEFAULT_K, DEFAULT_LEVEL


def command(
    row: Row,
    column: Column = None,
    /,
    *,
    game: GameText = DEFAULT_GAME,
    noise: Noise = 0,
    run: Run = DEFAULT_RUN,
    order: Order = 1,
    k: ShiftLength = DEFAULT_K,
    level: Level = DEFAULT_LEVEL,
    output: Output = DEFAULT_OUTPUT,
) -> int:
    match = ipdsim.Match(row, column, game=game, noise=noise)
    validation = ipdsim.validate(match, order=order, k=k, level=level, **vars(run))
    output.emit(validation)
    return DONE if validation.agrees else DISAGREES
