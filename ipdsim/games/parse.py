"""A game from whatever ``--game`` or a ``game=`` keyword is given."""

import os
import re
from collections.abc import Mapping
from typing import Any

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.files import PathLike, locate
from ipdsim.core.frozen import settle
from ipdsim.core.text import read_settings
from ipdsim.games.game import Cooperative, Game
from ipdsim.games.named import GAMES, full_name, named_game

GameLike = Game | PathLike | Mapping[str, Any]

FILE_SETTINGS = ("cooperative", "cells", "decimal", "sheet", "separator", "hidden")
PAYOFFS = re.compile(r"[RSTP] *=.*, *[RSTP] *=", re.IGNORECASE)
FILE = re.compile(r"(?P<path>.*?\.[a-z]\w*)(:(?P<settings>[^\\/=]*=.*))?", re.IGNORECASE)


def parse_game(game: GameLike, folder: PathLike | None = None) -> Game:
    """The game that a name, payoffs, a file, a DataFrame or the data of a game file describe.

    Parameters
    ----------
    game : str, path, mapping, DataFrame or Game
        Text is a name such as ``pd``, ``stag-hunt`` or ``donation:b=3,c=1``, payoffs such as
        ``R=3,S=0,T=5,P=1``, or a file: ``arms.csv`` or, with settings,
        ``arms.csv:cooperative=Hold``.
    folder : path, optional
        Where a relative path is looked up. The default is the working directory.

    Examples
    --------
    >>> from ipdsim import parse_game
    >>> parse_game("donation:b=3,c=1").row
    ((2.0, -1.0), (3.0, 0.0))
    """
    if isinstance(game, Game):
        return game
    if isinstance(game, str):
        return _from_text(game.strip(), folder)
    if isinstance(game, os.PathLike):
        return Game.from_file(locate(game, folder))
    if isinstance(game, Mapping):
        from ipdsim.games.readers.data import game_from_data

        return game_from_data(game)
    if hasattr(game, "columns"):
        return Game.from_frame(game)
    raise InputError(
        "game must be a Game, a name, a file or text such as R=3,S=0,T=5,P=1, "
        f"got {type(game).__name__}. For payoff matrices, use ipdsim.Game(row, column)."
    )


def _from_text(text: str, folder: PathLike | None) -> Game:
    head, _, settings = text.partition(":")
    if name := full_name(head):
        return _named(name, settings)
    path = locate(text, folder)
    if text and os.path.exists(path):
        return Game.from_file(path)
    if not PAYOFFS.match(text) and (parts := FILE.fullmatch(text)):
        given = read_settings(parts["settings"] or "", "game file", FILE_SETTINGS)
        cooperative = _cooperative(given.pop("cooperative", None))
        return Game.from_file(locate(parts["path"], folder), cooperative=cooperative, **given)
    if "=" in head:
        payoffs: dict[str, Any] = read_settings(text, "game", "RSTP", required="RSTP")
        return Game.symmetric(**payoffs)
    raise InputError(f"{unknown('game', head, GAMES)} Or give a file, or R=3,S=0,T=5,P=1.")


def _named(name: str, settings: str) -> Game:
    game = named_game(name)
    given = read_settings(settings, name, [*game.parameters, "cooperative"])
    cooperative = _cooperative(given.pop("cooperative", None))
    game = game.with_parameters(**given)
    if cooperative is None:
        return game
    chosen = Game(game.row, game.column, actions=game.actions, cooperative=cooperative)
    settle(chosen, name=f"{name}:{settings.strip()}", recipe=game.recipe)
    return chosen


def _cooperative(text: str | None) -> Cooperative | None:
    """One action's name, or one for each seat with a semicolon between."""
    return [name.strip() for name in text.split(";")] if text and ";" in text else text
