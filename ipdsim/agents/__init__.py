"""Mesa agents and models: the readable definition of play."""

from ipdsim.agents.automaton import AutomatonAgent
from ipdsim.agents.learner import LearnerAgent
from ipdsim.agents.model import MatchModel
from ipdsim.agents.player import PlayerAgent

__all__ = ["AutomatonAgent", "LearnerAgent", "MatchModel", "PlayerAgent"]
