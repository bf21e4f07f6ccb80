"""Games with states."""

from ipdsim.games.stochastic.game import StochasticGame
from ipdsim.games.stochastic.named import NAMED, soccer
from ipdsim.games.stochastic.parse import StochasticGameLike, load

__all__ = ["NAMED", "StochasticGame", "StochasticGameLike", "load", "soccer"]
