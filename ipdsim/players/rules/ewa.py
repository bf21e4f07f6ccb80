"""Camerer and Ho's experience-weighted attraction learning (1999).

The state is the experience, then by how much each further action's attraction leads the first's.
"""

from ipdsim.players.rule import Rule, parameter
from ipdsim.players.steps import Seat

EXPERIENCE = 0


class EWA(Rule):
    """Picks by softmax of attractions that mix earned and foregone payoffs."""

    phi: float = parameter(0, 1, "Share of the past that is kept from round to round.")
    delta: float = parameter(0, 1, "Weight of what the actions not played would have earned.")
    kappa: float = parameter(0, 1, "0 averages the payoffs, and 1 adds them up.")
    sensitivity: float = parameter(0, 1e15, "Sensitivity of the softmax to the attractions.")
    experience: float = parameter(0, 1e15, "Rounds that the start counts for.", default=1.0)

    def start(self, seat: Seat) -> list[float]:
        return [self.experience] + [0.0] * (seat.actions - 1)

    def logit(self, state: list[float], action: int) -> float:
        return self.sensitivity * state[action] if action else 0.0

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        past = self.phi * state[EXPERIENCE]
        state[EXPERIENCE] = (1 - self.kappa) * past + 1
        first = earnings[0] * (1.0 if own == 0 else self.delta)
        for action in range(1, len(earnings)):
            credit = earnings[action] * (1.0 if own == action else self.delta)
            state[action] = (past * state[action] + credit - first) / state[EXPERIENCE]
