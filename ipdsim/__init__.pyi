from . import stochastic
from .agents import AutomatonAgent, LearnerAgent, MatchModel, PlayerAgent
from .agents.evolution import EvolutionModel
from .agents.population import PopulationModel
from .agents.q_learner import QLearnerAgent
from .core.errors import InputError, UnsolvableError
from .evolution.evolving import evolve
from .evolution.result import Evolution
from .fitting import Fit, FittedModel, Mixture, fit
from .games import Game, parse_game
from .games.stochastic import StochasticGame
from .mean_dynamics.analysis import dynamics
from .mean_dynamics.result import Dynamics, RestPoint
from .players import Automaton, Custom, Learner, QLearner, Rule, parameter
from .players.axelrod import Axelrod
from .players.strategies import Strategy
from .players.table import StateTable
from .population import Population, PopulationSimulation, simulate_population
from .repeated.analysis import GameAnalysis, analyse
from .repeated.deviation import Deviation, deviation
from .repeated.equilibrium import Equilibrium, equilibrium
from .repeated.folk import folk_theorem
from .repeated.regions import FolkTheorem
from .repeated.replies import BestReply
from .repeated.tournament import Tournament, tournament
from .repeated.trigger import Trigger, trigger
from .simulation.result import Simulation
from .simulation.simulating import simulate
from .solution import LockedState, Root, Solution, solve
from .specifications.match import Horizon, Match
from .studies import Study, Sweep, load_sweep, sweep
from .validation import Validation, judge, validate

__all__ = [
    "Automaton",
    "AutomatonAgent",
    "Axelrod",
    "BestReply",
    "Custom",
    "Deviation",
    "Dynamics",
    "Equilibrium",
    "Evolution",
    "EvolutionModel",
    "Fit",
    "FittedModel",
    "FolkTheorem",
    "Game",
    "GameAnalysis",
    "Horizon",
    "InputError",
    "Learner",
    "LearnerAgent",
    "LockedState",
    "Match",
    "MatchModel",
    "Mixture",
    "PlayerAgent",
    "Population",
    "PopulationModel",
    "PopulationSimulation",
    "QLearner",
    "QLearnerAgent",
    "RestPoint",
    "Root",
    "Rule",
    "Simulation",
    "Solution",
    "StateTable",
    "StochasticGame",
    "Strategy",
    "Study",
    "Sweep",
    "Tournament",
    "Trigger",
    "UnsolvableError",
    "Validation",
    "analyse",
    "deviation",
    "dynamics",
    "equilibrium",
    "evolve",
    "fit",
    "folk_theorem",
    "judge",
    "load_sweep",
    "parameter",
    "parse_game",
    "simulate",
    "simulate_population",
    "solve",
    "stochastic",
    "sweep",
    "tournament",
    "trigger",
    "validate",
]
