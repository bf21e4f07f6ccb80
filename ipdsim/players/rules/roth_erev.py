"""Roth and Erev's reinforcement (1995), with forgetting and experimentation.

The state is the seat's least payoff, the sum of the propensities, then each one's share of it.
Shares stay defined when a run of least payoffs fades every propensity to nothing.
"""

from ipdsim.players.rule import Rule, parameter
from ipdsim.players.steps import Seat

LEAST, TOTAL, SHARES = range(3)


class RothErev(Rule):
    """Picks in proportion to the payoffs that each action has gathered."""

    forgetting: float = parameter(0, 1, "Share of every propensity that is lost in a round.")
    experimentation: float = parameter(0, 1, "Share of a reward that goes to the other actions.")
    strength: float = parameter(0, 1e15, "Each action's propensity before round 1.", default=1.0)

    def start(self, seat: Seat) -> list[float]:
        least = min(map(min, seat.payoffs))
        return [least, self.strength * seat.actions, *[1 / seat.actions] * seat.actions]

    def weight(self, state: list[float], action: int) -> float:
        return state[SHARES + action]

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        reward = max(earnings[own] - state[LEAST], 0.0)  # a mean of payoffs may round below it
        state[TOTAL] = (1 - self.forgetting) * state[TOTAL] + reward
        step = reward / state[TOTAL] if reward > 0 else 0.0
        spilt = self.experimentation / (len(earnings) - 1)
        for action in range(len(earnings)):
            part = 1 - self.experimentation if action == own else spilt
            state[SHARES + action] = (1 - step) * state[SHARES + action] + step * part
