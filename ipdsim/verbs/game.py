"""``analyse``, as the command ``game``."""

from typing import Any

import ipdsim
from ipdsim.core.errors import InputError
from ipdsim.core.options import CONTINUATION, Option
from ipdsim.core.results import Result
from ipdsim.verbs.verb import GAME, Argument, Verb

TARGET = Option(
    "target",
    "Payoffs ROW,COLUMN, such as 2.5,3: show trigger strategies that sustain them.",
    signed=True,
)
MARK = Option(
    "mark",
    "Show this player's payoffs against itself or, given twice, against another.",
    repeated=True,
)


def _call(text: str, *, mark: list[str] | None, **keywords: Any) -> Result:
    if mark and len(mark) > 2:
        raise InputError(f"mark names the one or two players of a match, got {len(mark)}.")
    game = ipdsim.parse_game(text)
    return ipdsim.analyse(game, marks=[ipdsim.Match(*mark, game=game)] if mark else [], **keywords)


VERB = Verb(_call, [Argument("G", GAME.help, default=GAME.default)], (CONTINUATION, TARGET, MARK))
