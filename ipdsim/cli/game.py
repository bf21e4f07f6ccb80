"""``ipdsim game``."""

from typing import Annotated

from cyclopts import Parameter

import ipdsim
from ipdsim.cli.output import DEFAULT_OUTPUT, Output
from ipdsim.cli.parameters import Continuation, GameText
from ipdsim.core.errors import InputError
from ipdsim.core.options import DEFAULT_GAME

Target = Annotated[
    str | None,
    Parameter(
        help="Payoffs ROW,COLUMN, such as 2.5,3: show trigger strategies that sustain them.",
        allow_leading_hyphen=True,
    ),
]
Marks = Annotated[
    list[str] | None,
    Parameter(help="Show this player's payoffs against itself or, given twice, against another."),
]


def command(
    game: Annotated[GameText, Parameter(name="G")] = DEFAULT_GAME,
    /,
    *,
    continuation: Continuation = None,
    target: Target = None,
    mark: Marks = None,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    from ipdsim.games import parse_game
    from ipdsim.repeated.analysis import analyse

    if mark and len(mark) > 2:
        raise InputError(f"mark names the one or two players of a match, got {len(mark)}.")
    read = parse_game(game)
    marks = [ipdsim.Match(*mark, game=read)] if mark else []
    output.emit(analyse(read, continuation, target=target, marks=marks))
