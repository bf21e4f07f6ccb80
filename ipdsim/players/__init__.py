"""Players, as frozen specifications."""

from ipdsim.players.automaton import Automaton
from ipdsim.players.custom import Custom
from ipdsim.players.learner import Learner
from ipdsim.players.parse import PlayerLike, parse_player
from ipdsim.players.player import Player
from ipdsim.players.q_learner import QLearner
from ipdsim.players.rule import Rule, parameter

__all__ = [
    "Automaton",
    "Custom",
    "Learner",
    "Player",
    "PlayerLike",
    "QLearner",
    "Rule",
    "parameter",
    "parse_player",
]
