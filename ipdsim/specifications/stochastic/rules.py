"""The players of a stochastic game, as frozen specifications.

Every learner moves an entry of its table towards reward + discount * V(next state). The rules
differ in what the table covers, and in how it gives the value V and the greedy policy.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError, unknown
from ipdsim.core.frozen import settle
from ipdsim.core.text import read_settings, split_name
from ipdsim.games import Game
from ipdsim.games.stochastic.game import StochasticGame
from ipdsim.players.player import Player
from ipdsim.players.tabular import Tabular
from ipdsim.specifications.stochastic.options import DEFAULT_SELECTION, SELECTION, WEIGHTS
from ipdsim.specifications.stochastic.policies import PolicyLike, policy_table

MAX_NASH_ACTIONS = 10  # in a state: 184,755 pairs of supports, a fraction of a second


@dataclass(frozen=True, kw_only=True)
class Rule(Tabular):
    """By default epsilon is 0.2, and the n-th update of an entry has the rate 1 / n^0.6."""

    usual_epsilon = 0.2
    usual_rate = 1.0
    usual_rate_power = 0.6

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters in force, with the usual values filled in."""
        return self.parameters | self.schedule._asdict()

    def seated(self, game: Game, seat: int) -> Player:
        raise InputError(f"{self} plays stochastic games. In a match, use q-learner.")


@dataclass(frozen=True, kw_only=True)
class IndependentQ(Rule):
    """Learns Q(state, own action), as if the other player were part of the world. V = max Q."""

    keyword = "q-learner"


@dataclass(frozen=True, kw_only=True)
class MinimaxQ(Rule):
    """Learns Q(state, both actions). V is what a mixed strategy guarantees against any action."""

    keyword = "minimax-q"


@dataclass(frozen=True, kw_only=True)
class FriendQ(Rule):
    """Learns Q(state, both actions). V is its largest entry, as if the other player would help."""

    keyword = "friend-q"


@dataclass(frozen=True, kw_only=True)
class NashQ(Rule):
    """Learns both players' Q(state, both actions). V is their payoffs in one Nash equilibrium.

    ``selection`` picks it: the best in total (``welfare``), for the ``row``, for the ``column``
    or for the learner itself (``own``), or the ``first``, which has the smallest supports.
    """

    keyword = "nash-q"

    selection: str = DEFAULT_SELECTION

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, selection=replace(SELECTION, choices=(*WEIGHTS, "own"))(self.selection))

    def weights(self, seat: int) -> tuple[float, float]:
        return WEIGHTS[("row", "column")[seat] if self.selection == "own" else self.selection]


@dataclass(frozen=True, eq=False)
class Stationary:
    """Follows one policy, in any form that ``evaluate`` takes, and never learns."""

    policy: PolicyLike = "random"

    def table(self, game: StochasticGame, seat: int) -> Floats:
        return policy_table(game, seat, self.policy)

    def __str__(self) -> str:
        return self.policy if isinstance(self.policy, str) else "a stationary policy"


RULES: dict[str, type[Rule]] = {
    **{rule.keyword: rule for rule in (IndependentQ, MinimaxQ, NashQ, FriendQ)},
    **dict.fromkeys(("q", "independent-q"), IndependentQ),
}


def parse_rule(player: Any) -> Rule | Stationary:
    """The player for a text form, such as ``nash-q:selection=first`` or ``random``, or a policy."""
    if isinstance(player, Rule | Stationary):
        return player
    if isinstance(player, np.ndarray | dict):
        return Stationary(player)
    if not isinstance(player, str):
        raise InputError(f"a player must be one of {', '.join(RULES)}, or a policy, got {player}.")
    name, settings = split_name(player)
    if name == "random":
        return Stationary(**read_settings(settings, name, ()))
    if name not in RULES:
        raise unknown("stochastic-game player", name, [*RULES, "random"])
    return RULES[name].from_text(settings)
