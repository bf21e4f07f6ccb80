"""The tabular Q-learner as a player of a repeated game.

Its state is the last ``memory`` outcomes, or all so far while there are fewer. With M outcomes,
the histories are numbered by length and then as numbers in base M, the oldest outcome first.
"""

from dataclasses import dataclass, replace
from typing import Any

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.frozen import settle
from ipdsim.games import Game
from ipdsim.games.histories import (
    DEFAULT_DISCOUNT,
    DEFAULT_MEMORY,
    DISCOUNT,
    MEMORY,
    count_histories,
)
from ipdsim.players.learner import read_initial
from ipdsim.players.tabular import Tabular

MAX_ENTRIES = 1_000_000  # states times actions
AVERAGE = "average"


@dataclass(frozen=True, kw_only=True)
class QLearner(Tabular):
    """Learns Q(state, action) towards payoff + discount * max Q(next state), ties shared equally.

    Parameters
    ----------
    epsilon : float, optional
        The chance of a uniformly random action: by default 0.1, or 0 with a temperature.
    temperature : float, default 0
        Above 0, actions are chosen by the softmax of their values over this, not greedily.
    exploration_decay : float, default 1
        The factor on ``epsilon`` and ``temperature`` after each step, from 0.1 to 1.
    rate : float, optional
        The share of the error that an update corrects, from 0 to 1. The default is 0.1.
    rate_decay : float, default 1
        The factor on the rate after each step, from 0.1 to 1.
    rate_power : float, optional
        An entry's n-th update has the rate over n to this power, from 0 to 1. The default is 0.
    initial : float, sequence of float or "average", default 0
        Every entry of the table before learning, or one for each action (in text, ``2;0``).
        ``"average"`` gives each action its mean payoff against a uniformly random opponent, over 1
        - discount.
    discount : float, default 0.95
        The weight of the next round against this one: at least 0 and below 1.
    memory : int, default 1
        The latest outcomes that make up the state, up to 20. At 0 there is a single state.

    Examples
    --------
    Against a defector it learns to defect, and cooperates only when it explores:

    >>> from ipdsim import Match, QLearner, simulate
    >>> match = Match(QLearner(epsilon=0.2, discount=0.5), "alld")
    >>> result = simulate(match, rounds=1000, replicates=1, seed=1, engine="mesa")
    >>> round(result.frequencies["DD"], 1)
    0.9
    """

    keyword = "q-learner"
    family = "q_learner"
    usual_epsilon = 0.1
    usual_rate = 0.1
    usual_rate_power = 0.0

    initial: Any = 0.0
    discount: float = DEFAULT_DISCOUNT
    memory: int = DEFAULT_MEMORY

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, discount=DISCOUNT(self.discount), memory=MEMORY(self.memory))

    def _checked_initial(self) -> Any:
        if isinstance(self.initial, str) and self.initial.strip().lower() == AVERAGE:
            return AVERAGE
        return read_initial(self.initial)

    def seated(self, game: Game, seat: int) -> "QLearner":
        super().seated(game, seat)
        entries = count_histories(len(game.outcomes), self.memory) * game.shape[seat]
        if entries > MAX_ENTRIES:
            raise UnsolvableError(
                f"memory {self.memory} gives a Q-table of {entries:,} entries in this game, and "
                f"the limit is {MAX_ENTRIES:,}. Shorten the memory."
            )
        if self.initial == AVERAGE:
            return replace(self, initial=game.own_payoffs(seat).mean(axis=1) / (1 - self.discount))
        if isinstance(self.initial, tuple) and len(self.initial) != game.shape[seat]:
            raise InputError(
                f"initial needs a value for each of {game.shape[seat]} actions, got "
                f"{len(self.initial)}."
            )
        return self
