"""How every Q-learner explores and how fast it learns, in repeated and stochastic games alike.

In step t = 0, 1, ... a learner takes a uniformly random legal action with probability
epsilon * exploration_decay^t. Otherwise it follows its greedy policy or, given a temperature, the
softmax of its action values over temperature * exploration_decay^t. The n-th update of an entry
moves it towards its target by the share rate * rate_decay^t / n^rate_power.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ipdsim.core.frozen import settle
from ipdsim.core.options import Real
from ipdsim.players.player import Player

# Decay stops here, where it no longer matters, as subnormal numbers are a hundred times slower.
NEGLIGIBLE = 1e-100

PARAMETERS = (
    Real("epsilon", "Chance of a uniformly random action.", 0, 1),
    Real("temperature", "Softness of the softmax choice. At 0 the choice is greedy.", 0, 1e15),
    Real("exploration_decay", "Factor on epsilon and temperature after each step.", 0.1, 1),
    Real("rate", "Share of the error that the first update corrects.", 0, 1),
    Real("rate_decay", "Factor on the rate after each step.", 0.1, 1),
    Real("rate_power", "The rate is divided by an entry's updates to this power.", 0, 1),
)
INITIAL = Real("initial", "Every entry of the table before learning.", -1e15, 1e15)


class Schedule(NamedTuple):
    """A learner's exploration and learning rate, with every default filled in."""

    epsilon: float
    temperature: float
    exploration_decay: float
    rate: float
    rate_decay: float
    rate_power: float


@dataclass(frozen=True, kw_only=True)
class Tabular(Player):
    """The parameters that all Q-learners share.

    The usual epsilon holds only without a temperature, and the usual ``rate_power`` only without a
    ``rate`` or a ``rate_decay``: a schedule that is asked for is never mixed with another.
    """

    usual_epsilon: ClassVar[float]
    usual_rate: ClassVar[float]
    usual_rate_power: ClassVar[float]

    epsilon: float | None = None
    temperature: float = 0.0
    exploration_decay: float = 1.0
    rate: float | None = None
    rate_decay: float = 1.0
    rate_power: float | None = None
    initial: float = 0.0

    def __post_init__(self) -> None:
        for option in PARAMETERS:
            given = getattr(self, option.name)
            if given is not None or getattr(Tabular, option.name) is not None:
                settle(self, **{option.name: option(given)})
        settle(self, initial=self._checked_initial())

    def _checked_initial(self) -> Any:
        return INITIAL(self.initial)

    @property
    def schedule(self) -> Schedule:
        epsilon = 0.0 if self.temperature else self.usual_epsilon
        power = self.usual_rate_power if self.rate is None and self.rate_decay == 1 else 0.0
        return Schedule(
            epsilon if self.epsilon is None else self.epsilon,
            self.temperature and max(self.temperature, NEGLIGIBLE),
            self.exploration_decay,
            self.usual_rate if self.rate is None else self.rate,
            self.rate_decay,
            power if self.rate_power is None else self.rate_power,
        )
