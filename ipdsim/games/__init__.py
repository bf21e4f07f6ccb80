"""Two-player games."""

from ipdsim.games.game import Game
from ipdsim.games.parse import GameLike, parse_game

__all__ = ["Game", "GameLike", "parse_game"]
