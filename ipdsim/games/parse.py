"""A game from the text that ``--game`` takes."""

from typing import Any

from ipdsim.errors import InputError
from ipdsim.games.game import Game
from ipdsim.text import read_settings


def parse_game(game: Game | str) -> Game:
    """The game that ``R=3,S=0,T=5,P=1`` describes. A Game is returned as it is."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str) or "=" not in game:
        raise InputError(f"game must be a Game or text such as R=3,S=0,T=5,P=1, got {game!r}.")
    payoffs: dict[str, Any] = read_settings(game, "game", "RSTP", required="RSTP")
    return Game.symmetric(**payoffs)
