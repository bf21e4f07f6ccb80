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
    """Learns Q(state, own action), as if the other player were part of the world. V = max Q.

    Parameters
    ----------
    epsilon : float, optional
        The chance of a uniformly random legal action: by default 0.2, or 0 with a temperature.
    temperature : float, default 0
        Above 0, actions are chosen by the softmax of their values over this, not greedily.
    exploration_decay : float, default 1
        The factor on ``epsilon`` and ``temperature`` after each step, from 0.1 to 1.
    rate : float, optional
        The share of the error that the first update corrects, from 0 to 1. The default is 1.
    rate_decay : float, default 1
        The factor on the rate after each step, from 0.1 to 1.
    rate_power : float, optional
        An entry's n-th update has the rate over n to this power, from 0 to 1. The default is 0.6,
        or 0 if ``rate`` or ``rate_decay`` is set.
    initial : float, default 0
        Every entry of the table before learning.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> players = stochastic.IndependentQ(epsilon=0.5), "random"
    >>> run = stochastic.learn("pd", players, discount=0.5, steps=500, seed=1, engine="mesa")
    >>> run.evaluation.policy("DD")[0]
    {'C': 0.0, 'D': 1.0}
    """

    keyword = "q-learner"


@dataclass(frozen=True, kw_only=True)
class MinimaxQ(Rule):
    """Learns Q(state, both actions). V is what a mixed strategy guarantees against any action.

    Parameters
    ----------
    epsilon : float, optional
        The chance of a uniformly random legal action: by default 0.2, or 0 with a temperature.
    temperature : float, default 0
        Above 0, actions are chosen by the softmax of their values over this, not greedily.
    exploration_decay : float, default 1
        The factor on ``epsilon`` and ``temperature`` after each step, from 0.1 to 1.
    rate : float, optional
        The share of the error that the first update corrects, from 0 to 1. The default is 1.
    rate_decay : float, default 1
        The factor on the rate after each step, from 0.1 to 1.
    rate_power : float, optional
        An entry's n-th update has the rate over n to this power, from 0 to 1. The default is 0.6,
        or 0 if ``rate`` or ``rate_decay`` is set.
    initial : float, default 0
        Every entry of the table before learning.

    Examples
    --------
    Defection guarantees 1 a round, and so 2 in all:

    >>> from ipdsim import stochastic
    >>> player = stochastic.MinimaxQ(rate=1, epsilon=1)
    >>> run = stochastic.learn("pd", player, discount=0.5, steps=500, seed=1, engine="mesa")
    >>> round(run.estimates[0].max().item(), 3)
    2.0
    """

    keyword = "minimax-q"


@dataclass(frozen=True, kw_only=True)
class FriendQ(Rule):
    """Learns Q(state, both actions). V is its largest entry, as if the other player would help.

    Parameters
    ----------
    epsilon : float, optional
        The chance of a uniformly random legal action: by default 0.2, or 0 with a temperature.
    temperature : float, default 0
        Above 0, actions are chosen by the softmax of their values over this, not greedily.
    exploration_decay : float, default 1
        The factor on ``epsilon`` and ``temperature`` after each step, from 0.1 to 1.
    rate : float, optional
        The share of the error that the first update corrects, from 0 to 1. The default is 1.
    rate_decay : float, default 1
        The factor on the rate after each step, from 0.1 to 1.
    rate_power : float, optional
        An entry's n-th update has the rate over n to this power, from 0 to 1. The default is 0.6,
        or 0 if ``rate`` or ``rate_decay`` is set.
    initial : float, default 0
        Every entry of the table before learning.

    Examples
    --------
    It counts on the best payoff, 5, in every round:

    >>> from ipdsim import stochastic
    >>> player = stochastic.FriendQ(rate=1, epsilon=1)
    >>> run = stochastic.learn("pd", player, discount=0.5, steps=500, seed=1, engine="mesa")
    >>> round(run.estimates[0].max().item(), 3)
    10.0
    """

    keyword = "friend-q"


@dataclass(frozen=True, kw_only=True)
class NashQ(Rule):
    """Learns both players' Q(state, both actions). V is their payoffs in one Nash equilibrium.

    Parameters
    ----------
    epsilon : float, optional
        The chance of a uniformly random legal action: by default 0.2, or 0 with a temperature.
    temperature : float, default 0
        Above 0, actions are chosen by the softmax of their values over this, not greedily.
    exploration_decay : float, default 1
        The factor on ``epsilon`` and ``temperature`` after each step, from 0.1 to 1.
    rate : float, optional
        The share of the error that the first update corrects, from 0 to 1. The default is 1.
    rate_decay : float, default 1
        The factor on the rate after each step, from 0.1 to 1.
    rate_power : float, optional
        An entry's n-th update has the rate over n to this power, from 0 to 1. The default is 0.6,
        or 0 if ``rate`` or ``rate_decay`` is set.
    initial : float, default 0
        Every entry of the table before learning.
    selection : {"welfare", "row", "column", "own", "first"}, default "welfare"
        Which equilibrium: the best in total, for the row, for the column or for the learner itself,
        or the first, which has the smallest supports.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> player = stochastic.NashQ(selection="first", rate=1, epsilon=1)
    >>> run = stochastic.learn("pd", player, discount=0.5, steps=500, seed=1, engine="mesa")
    >>> run.evaluation.policy("CC")[0]
    {'C': 0.0, 'D': 1.0}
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
    """Follows one policy, in any form that ``evaluate`` takes, and never learns.

    Parameters
    ----------
    policy : array [state, action], mapping or "random", default "random"
        A mapping goes from the names of states to an action, or to the chances of actions.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> player = stochastic.Stationary({"play": {"left": 0.25, "right": 0.75}})
    >>> player.table(stochastic.load("big-match"), seat=1)[0].tolist()
    [0.25, 0.75, 0.0]
    """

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
