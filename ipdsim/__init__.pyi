from .agents import LearnerAgent, MatchModel, PlayerAgent
from .errors import InputError, UnsolvableError
from .games import Game
from .match import Horizon, Match
from .players import Custom, Learner
from .simulation import Simulation, simulate
from .solution import Root, Solution, solve
from .validation import Validation, judge, validate

__all__ = [
    "Custom",
    "Game",
    "Horizon",
    "InputError",
    "Learner",
    "LearnerAgent",
    "Match",
    "MatchModel",
    "PlayerAgent",
    "Root",
    "Simulation",
    "Solution",
    "UnsolvableError",
    "Validation",
    "judge",
    "simulate",
    "solve",
    "validate",
]
