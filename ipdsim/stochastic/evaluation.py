"""``evaluate``: the exact worth of two stationary policies, and of the best replies to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.core.arrays import Floats
from analytic.stochastic import Model, Policies, appraise
from analytic.stochastic.evaluation import stakes
from ipdsim.core.results import Result, Table, show
from ipdsim.games.game import SEATS
from ipdsim.games.stochastic import StochasticGame, StochasticGameLike, load
from ipdsim.specifications.stochastic.policies import PolicyLike, policy_names, policy_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LISTED_STATES = 12
SHOWN_DIGITS = 12  # of a value, counted from its largest term; what lies below is rounding


@dataclass(frozen=True, repr=False, eq=False)
class Play(Result):
    """``policies[seat][state, action]`` and their discounted totals, ``values[seat, state]``."""

    game: StochasticGame
    policies: Policies
    values: Floats

    @property
    def start_values(self) -> tuple[float, float]:
        return at_start(self.game, self.values)

    def value(self, state: str) -> tuple[float, float]:
        """Both players' values in the state with this name."""
        row, column = self.values[:, self.game.number(state)].tolist()
        return row, column

    def policy(self, state: str) -> tuple[dict[str, float], ...]:
        """Each player's chances of its legal actions in the state with this name."""
        number = self.game.number(state)
        return tuple(
            {
                names[action]: float(table[number, action])
                for action in np.flatnonzero(legal[number])
            }
            for names, table, legal in zip(
                self.game.actions, self.policies, self.game.legal, strict=True
            )
        )

    @property
    def listed(self) -> list[int]:
        """The states that a table has room for: all, or else where play starts."""
        few = len(self.game.states) <= LISTED_STATES
        return np.flatnonzero(~self.game.terminal if few else self.game.start).tolist()[
            :LISTED_STATES
        ]

    def show(self, value: float, state: int | None = None) -> str:
        """A figure of this state, or of the start, with 0 for what is only rounding."""
        scale = self._stakes @ self.game.start if state is None else self._stakes[state]
        return show(0.0 if abs(value) <= scale / 10**SHOWN_DIGITS else value)

    @cached_property
    def _stakes(self) -> Floats:
        """The sizes of the rewards count, since in a fair game every value is rounding."""
        return np.asarray(stakes(model_of(self.game), self.policies).max(axis=0))

    def state_table(self) -> list[str | Table]:
        names = {state: self.game.states[state] for state in self.listed}
        rows = [
            [s, *map(_strategy, self.policy(s)), *(self.show(v, state) for v in self.value(s))]
            for state, s in names.items()
        ]
        header = ["state", "row plays", "column plays", "row's value", "column's value"]
        rest = int((~self.game.terminal).sum()) - len(rows)
        note = f"The other {rest:,} states are in --json and in to_frame()."
        return [Table(header, rows, labels=3), *[note] * (rest > 0)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.game.name,
            "discount": self.game.discount,
            "start_values": self.start_values,
            "states": self.game.states,
            "values": self.values,
            "policies": [policy_names(self.game, seat, self.policies[seat]) for seat in (0, 1)],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state: both values, and the chance of every action (NaN if illegal)."""
        import pandas as pd

        columns = {f"{name}_value": self.values[seat] for seat, name in enumerate(SEATS)}
        for seat, name in enumerate(SEATS):
            chances = np.where(self.game.legal[seat], self.policies[seat], np.nan).T
            labels = (f"{name}:{action}" for action in self.game.actions[seat])
            columns.update(zip(labels, chances, strict=True))
        return pd.DataFrame(columns, index=pd.Index(self.game.states, name="state"))

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.stochastic.pictures import plot_play

        return plot_play(self, ax)


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Play):
    """What ``evaluate`` returns: the worth of two policies, and of the best replies to them.

    The replies are best in every state, and among all strategies, stationary or not.

    Attributes
    ----------
    game : StochasticGame
        The game.
    policies, best_replies : pair of arrays [state, action]
        Each seat's policy, and its best reply to the other's.
    values, best_values : array [seat, state]
        The discounted totals that the policies earn, and that the best replies earn.
    start_values, gains : pair of float
        What each seat earns from the start, and what its best reply would add.
    exploitability : float
        The two gains together: 0 at a Nash equilibrium.
    largest_gain : float
        The most that a seat gains in a reachable state: 0 at a Markov perfect equilibrium.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> found = stochastic.evaluate("pd", "random", "random", discount=0.5)
    >>> [round(gain, 6) for gain in found.gains]
    [1.5, 1.5]
    """

    best_replies: Policies
    best_values: Floats

    @property
    def gains(self) -> tuple[float, float]:
        """What each seat would gain from the start by its best reply."""
        return at_start(self.game, self.best_values - self.values)

    @property
    def exploitability(self) -> float:
        """The two gains together: 0 if and only if the policies are a Nash equilibrium."""
        return sum(self.gains)

    @property
    def largest_gain(self) -> float:
        """The most that a seat gains in a reachable state: 0 at a Markov perfect equilibrium."""
        return float((self.best_values - self.values)[:, self.game.reachable].max())

    def report(self) -> Sequence[str | Table]:
        figures = self.start_values, at_start(self.game, self.best_values), self.gains
        rows = [[SEATS[seat], *(self.show(pair[seat]) for pair in figures)] for seat in (0, 1)]
        return [
            f"Two stationary policies in {self.game}",
            Table(["player", "start value", "with a best reply", "gain"], rows),
            f"Exploitability: {self.show(self.exploitability)} from the start. "
            f"The largest gain in any state is {self.show(self.largest_gain)}.",
            *self.state_table(),
        ]

    def to_dict(self) -> dict[str, Any]:
        names = "gains", "exploitability", "largest_gain", "best_values"
        replies = [policy_names(self.game, seat, self.best_replies[seat]) for seat in (0, 1)]
        own = {name: getattr(self, name) for name in names} | {"best_replies": replies}
        return super().to_dict() | own


def evaluate(
    game: StochasticGameLike, row: PolicyLike, column: PolicyLike, *, discount: float | None = None
) -> Evaluation:
    """The exact values of two policies, the best replies to them, and their exploitability.

    Parameters
    ----------
    game : StochasticGame, Game, str or path
        A stochastic game, or anything that ``load`` reads, such as ``"soccer"``.
    row, column : array [state, action], mapping or "random"
        Each seat's policy. A mapping goes from the names of states to an action, or to the chances
        of actions.
    discount : float, optional
        Replaces the game's own weight of the next step: at least 0 and below 1.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> found = stochastic.evaluate("big-match", {"play": "top"}, "random")
    >>> round(found.start_values[0], 6), round(found.exploitability, 6)
    (5.0, 5.0)
    """
    game = load(game, discount=discount)
    policies = policy_table(game, 0, row), policy_table(game, 1, column)
    found = appraise(model_of(game), policies)
    return Evaluation(game, policies, found.values + 0.0, found.replies, found.best_values + 0.0)


def model_of(game: StochasticGame) -> Model:
    return Model(game.rewards, game.transitions, game.legal, game.discount)


def at_start(game: StochasticGame, values: Floats) -> tuple[float, float]:
    """Each seat's mean over the start distribution."""
    row, column = (values @ game.start).tolist()
    return row, column


def _strategy(chances: dict[str, float]) -> str:
    played = {action: chance for action, chance in chances.items() if chance > 10**-SHOWN_DIGITS}
    if len(played) == 1:
        return next(iter(played))
    return ", ".join(f"{action} {chance:.6g}" for action, chance in played.items())
