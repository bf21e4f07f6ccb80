from .agents import AutomatonAgent, LearnerAgent, MatchModel, PlayerAgent
from .agents.population import PopulationModel
from .agents.q_learner import QLearnerAgent
from .errors import InputError, UnsolvableError
from .games import Game, parse_game
from .games.analysis import GameAnalysis, analyse
from .match import Horizon, Match
from .players import Automaton, Custom, Learner, QLearner
from .players.strategies import Strategy
from .players.table import StateTable
from .population import Population, PopulationSimulation, simulate_population
from .simulation import Simulation, simulate
from .solution import Root, Solution, solve
from .validation import Validation, judge, validate

__all__ = [
    "Automaton",
    "AutomatonAgent",
    "Custom",
    "Game",
    "GameAnalysis",
    "Horizon",
    "InputError",
    "Learner",
    "LearnerAgent",
    "Match",
    "MatchModel",
    "PlayerAgent",
    "Population",
    "PopulationModel",
    "PopulationSimulation",
    "QLearner",
    "QLearnerAgent",
    "Root",
    "Simulation",
    "Solution",
    "StateTable",
    "Strategy",
    "UnsolvableError",
    "Validation",
    "analyse",
    "judge",
    "parse_game",
    "simulate",
    "simulate_population",
    "solve",
    "validate",
]
