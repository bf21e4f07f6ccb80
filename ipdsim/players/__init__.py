"""Players, as frozen specifications."""

from ipdsim.players.automaton import Automaton
from ipdsim.players.custom import Custom
from ipdsim.players.learner import Learner
from ipdsim.players.parse import PlayerLike, parse_player
from ipdsim.players.player import Player

__all__ = ["Automaton", "Custom", "Learner", "Player", "PlayerLike", "parse_player"]
