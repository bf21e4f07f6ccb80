from .agents import AutomatonAgent, LearnerAgent, MatchModel, PlayerAgent
from .errors import InputError, UnsolvableError
from .games import Game
from .match import Horizon, Match
from .players import Automaton, Custom, Learner
from .simulation import Simulation, simulate
from .solution import Root, Solution, solve
from .validation import Validation, judge, validate

__all__ = [
    "Automaton",
    "AutomatonAgent",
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
