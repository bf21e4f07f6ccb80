"""The arithmetic of all compiled Q-learners.

A greedy choice hangs on exact ties, so each operation is rounded just as the Mesa agents round it.
"""

from ipdsim.kernels.compiler import exact
from ipdsim.players.tabular import NEGLIGIBLE

# Positions of the fields of a ``Schedule``.
EPSILON, TEMPERATURE, EXPLORATION_DECAY, RATE, RATE_DECAY, RATE_POWER = range(6)


@exact
def faded(value: float, decay: float) -> float:
    return value * decay if value > NEGLIGIBLE else value


@exact
def rate_for(rate: float, updates: float, power: float) -> float:
    return rate / updates**power if power else rate


@exact
def learned(value: float, rate: float, reward: float, discount: float, following: float) -> float:
    return value + rate * (reward + discount * following - value)
