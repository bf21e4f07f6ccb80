"""A stochastic game as arrays.

There are S states, m row actions and n column actions. The cell (s, i, j) has the number
(s * m + i) * n + j. A policy is indexed [state, action], and is 0 on illegal actions. A terminal
state has no legal action, and is worth 0. Values are discounted totals, indexed [seat, state].
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError

Mask = NDArray[np.bool_]
Policies = tuple[Floats, Floats]

EPSILON = float(np.finfo(float).eps)
MAX_DISCOUNT = 0.999999  # rounding is amplified by 1 / (1 - discount), and this leaves 8 digits


@dataclass(frozen=True)
class Model:
    rewards: Floats  # [seat, s, i, j]
    transitions: csr_array  # [cell, next state]
    legal: tuple[Mask, Mask]  # for each seat, [s, action]
    discount: float

    def __post_init__(self) -> None:
        if self.discount > MAX_DISCOUNT:
            raise UnsolvableError(
                f"exact values need a discount of at most {MAX_DISCOUNT}, got "
                f"{self.discount:.15g}: rounding would leave too few digits. Lower the discount."
            )

    @property
    def states(self) -> int:
        return len(self.legal[0])

    def stage_games(self, seat: int, values: Floats) -> Floats:
        """The seat's payoffs [s, i, j] if the next state is worth ``values``."""
        rewards: Floats = self.rewards[seat]
        following: Floats = (self.transitions @ values).reshape(rewards.shape)
        return rewards + self.discount * following

    def scale(self, seat: int, policies: Policies, values: Floats) -> float:
        """The size of the terms that make up the values, to which rounding is proportional."""
        rewards = expected(np.abs(self.rewards[seat]), policies)
        return float(rewards.max() + np.abs(values).max())


def expected(tables: Floats, policies: Policies) -> Floats:
    """The mean of ``tables[s, i, j]`` in each state."""
    return np.asarray(np.einsum("si,sij,sj->s", policies[0], tables, policies[1]))
