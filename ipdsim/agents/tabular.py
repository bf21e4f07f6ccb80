"""The exploration and the learning rate of a Q-learning agent, as they change over a run."""

from collections import Counter
from collections.abc import Hashable, Sequence

from ipdsim.agents.player import softmax
from ipdsim.players.tabular import NEGLIGIBLE, Schedule


class RunningSchedule:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.epsilon, self.temperature = schedule.epsilon, schedule.temperature
        self.rate = schedule.rate
        self.updates: Counter[Hashable] = Counter()

    def explore(self, policy: Sequence[float], values: Sequence[float]) -> list[float]:
        """The chance of each legal action, given the greedy policy and the actions' values."""
        if self.temperature:
            policy = softmax(values, 1 / self.temperature)
        return [(1 - self.epsilon) * chance + self.epsilon / len(policy) for chance in policy]

    def rate_for(self, entry: Hashable) -> float:
        """Count an update of this entry of the table, and give its learning rate."""
        self.updates[entry] += 1
        return float(self.rate / self.updates[entry] ** self.schedule.rate_power)

    def advance(self) -> None:
        """End a step."""
        self.epsilon = _faded(self.epsilon, self.schedule.exploration_decay)
        self.temperature = _faded(self.temperature, self.schedule.exploration_decay)
        self.rate = _faded(self.rate, self.schedule.rate_decay)


def greedy(values: Sequence[float]) -> list[float]:
    """Equal chances for the actions of the highest value."""
    top = max(values)
    ties = values.count(top)
    return [(value == top) / ties for value in values]


def _faded(value: float, decay: float) -> float:
    return value * decay if value > NEGLIGIBLE else value
