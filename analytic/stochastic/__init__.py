"""Discounted stochastic games of two players: values, best replies and equilibria."""

from analytic.stochastic.evaluation import Appraisal, appraise, best_reply, policy_values
from analytic.stochastic.model import Model, Policies
from analytic.stochastic.nash import CycleError, nash_iteration
from analytic.stochastic.shapley import Solved, shapley_iteration

__all__ = [
    "Appraisal",
    "CycleError",
    "Model",
    "Policies",
    "Solved",
    "appraise",
    "best_reply",
    "nash_iteration",
    "policy_values",
    "shapley_iteration",
]
