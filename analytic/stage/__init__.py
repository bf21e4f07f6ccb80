"""Games that are played once: Nash equilibria, and the value of a zero-sum game."""

from analytic.stage.nash import Equilibria, Equilibrium, equilibria, regret
from analytic.stage.zero_sum import Minimax, solve_zero_sum

__all__ = ["Equilibria", "Equilibrium", "Minimax", "equilibria", "regret", "solve_zero_sum"]
