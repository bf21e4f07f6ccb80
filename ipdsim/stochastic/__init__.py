"""Stochastic games: ``solve`` them, ``evaluate`` policies, and let Q-learners ``learn`` them."""

from analytic.stochastic import CycleError
from ipdsim.games.stochastic import StochasticGame, load, soccer
from ipdsim.specifications.stochastic.rules import (
    FriendQ,
    IndependentQ,
    MinimaxQ,
    NashQ,
    Stationary,
)
from ipdsim.specifications.stochastic.training import Training
from ipdsim.stochastic.evaluation import Evaluation, evaluate
from ipdsim.stochastic.learning import Learning, learn
from ipdsim.stochastic.solution import StochasticSolution, solve

__all__ = [
    "CycleError",
    "Evaluation",
    "FriendQ",
    "IndependentQ",
    "Learning",
    "MinimaxQ",
    "NashQ",
    "Stationary",
    "StochasticGame",
    "StochasticSolution",
    "Training",
    "evaluate",
    "learn",
    "load",
    "soccer",
    "solve",
]
