"""Bush and Mosteller's reinforcement, in the form of Macy and Flache (2002).

The state is the aspiration, the seat's least and greatest payoff, then each action's chance.
"""

from ipdsim.players.rule import Rule, parameter
from ipdsim.players.steps import Seat

ASPIRATION, LEAST, GREATEST, CHANCES = range(4)


class BushMosteller(Rule):
    """Repeats what paid more than it aspired to, and avoids what paid less."""

    rate: float = parameter(0, 1, "Size of the step after the most surprising payoff.")
    aspiration: float = parameter(-1e15, 1e15, "The payoff that neither pleases nor disappoints.")
    habituation: float = parameter(0, 1, "How far the aspiration follows a payoff.", default=0.0)
    opening: float | None = parameter(0, 1, "Chance of cooperating in round 1.", default=None)

    def start(self, seat: Seat) -> list[float]:
        opening = 1 / seat.actions if self.opening is None else self.opening
        chances = [(1 - opening) / (seat.actions - 1)] * seat.actions
        chances[seat.cooperative] = opening
        payoffs = [payoff for row in seat.payoffs for payoff in row]
        return [self.aspiration, min(payoffs), max(payoffs), *chances]

    def weight(self, state: list[float], action: int) -> float:
        return state[CHANCES + action]

    def learn(self, state: list[float], own: int, other: int, earnings: list[float]) -> None:
        surprise = earnings[own] - state[ASPIRATION]
        scale = max(state[GREATEST] - state[ASPIRATION], state[ASPIRATION] - state[LEAST])
        stimulus = self.rate * max(-1.0, min(surprise / scale, 1.0)) if scale > 0 else 0.0
        played, rest = state[CHANCES + own], 0.0
        for action in range(len(earnings)):
            rest += 0.0 if action == own else state[CHANCES + action]
        played += stimulus * (1 - played if stimulus >= 0 else played)
        for action in range(len(earnings)):
            share = state[CHANCES + action] / rest if rest > 0 else 1 / (len(earnings) - 1)
            state[CHANCES + action] = played if action == own else (1 - played) * share
        state[ASPIRATION] += self.habituation * surprise
