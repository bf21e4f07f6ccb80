"""Two-player games."""

from ipdsim.games.game import Game
from ipdsim.games.parse import parse_game

__all__ = ["Game", "parse_game"]
