"""The games that have names. Each is a function whose keywords are the game's own parameters."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ipdsim.core import options
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_settings
from ipdsim.games.bertrand import bertrand
from ipdsim.games.game import Game


def _donation(b: float = 3, c: float = 1) -> Game:
    """A cooperator pays c so that the other receives b."""
    return Game.symmetric(R=b - c, S=-c, T=b, P=0)


def _snowdrift(b: float = 4, c: float = 2) -> Game:
    """Both receive b if anyone digs, and those who dig share the cost c."""
    return Game.symmetric(R=b - c / 2, S=b - c, T=b, P=0)


def _hawk_dove(v: float = 2, c: float = 4) -> Game:
    """Doves (C) share a prize v. Hawks (D) take it from doves, and fight each other at cost c."""
    return Game.symmetric(R=v / 2, S=0, T=v, P=(v - c) / 2)


def _rock_paper_scissors(win: float = 1, loss: float = 1) -> Game:
    payoffs = [[0, -loss, win], [win, 0, -loss], [-loss, win, 0]]
    return Game(payoffs, actions=("rock", "paper", "scissors"))


GAMES: dict[str, Callable[..., Game]] = {
    "paper": lambda: Game.symmetric(R=1, S=-2, T=2, P=0),
    "prisoners-dilemma": lambda: Game.symmetric(R=3, S=0, T=5, P=1),
    "donation": _donation,
    "stag-hunt": lambda: Game.symmetric(R=4, S=0, T=3, P=3),
    "snowdrift": _snowdrift,
    "chicken": lambda: Game.symmetric(R=3, S=1, T=4, P=0),
    "hawk-dove": _hawk_dove,
    "battle-of-the-sexes": lambda: Game(
        [[3, 0], [0, 2]], [[2, 0], [0, 3]], actions=("opera", "football")
    ),
    "matching-pennies": lambda: Game(
        [[1, -1], [-1, 1]], [[-1, 1], [1, -1]], actions=("heads", "tails")
    ),
    "rock-paper-scissors": _rock_paper_scissors,
    "bertrand": bertrand,
}
SHORT_NAMES = {
    "pd": "prisoners-dilemma",
    "textbook": "prisoners-dilemma",
    "bos": "battle-of-the-sexes",
    "rps": "rock-paper-scissors",
}


def full_name(text: str) -> str | None:
    """The key of GAMES that the text spells, whatever its case and punctuation."""
    letters = partial(re.sub, r"[\s_'\u2019-]", "")
    spellings = {letters(name): name for name in GAMES} | SHORT_NAMES
    return spellings.get(letters(text.lower()))


def named_game(name: str, /, **given: Any) -> Game:
    own = inspect.signature(GAMES[name]).parameters
    values = {
        key: replace(options.PAYOFF, name=f"{name} parameter {key}")(given.get(key, item.default))
        for key, item in own.items()
    }
    game = GAMES[name](**values)
    title = f"{name}:{write_settings(values)}" if values else name
    settle(game, name=title, recipe=partial(named_game, name, **values))
    return game
