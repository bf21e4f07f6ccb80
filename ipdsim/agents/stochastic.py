"""Learners in a stochastic game, as Mesa agents. The compiled engine makes the same moves.

An action is named by its place among the legal actions of the state.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import mesa
import numpy as np

from analytic.core.arrays import Floats
from ipdsim.agents.player import hold_weakly
from ipdsim.agents.tabular import RunningSchedule, greedy
from ipdsim.core.streams import SPARE, generator, stream_words
from ipdsim.kernels.stage import Workspace
from ipdsim.specifications.stochastic.rules import (
    FriendQ,
    IndependentQ,
    MinimaxQ,
    NashQ,
    Stationary,
)
from ipdsim.specifications.stochastic.training import Training


class Step(NamedTuple):
    """What both players see of a step.

    Attributes
    ----------
    state : int
        The number of the state in which they acted.
    actions : pair of int
        The row's action and the column's, each as its place among the state's legal actions.
    rewards : array [seat]
        What each received.
    following : int
        The number of the next state.

    Examples
    --------
    >>> import numpy as np
    >>> from ipdsim.agents.stochastic import Step
    >>> Step(state=0, actions=(0, 1), rewards=np.array([1.0, -1.0]), following=2).actions
    (0, 1)
    """

    state: int
    actions: tuple[int, int]
    rewards: Floats
    following: int


class Outlook(NamedTuple):
    """What a learner makes of a state's table.

    Attributes
    ----------
    values : sequence of float
        The worth V of the state, for each table that it keeps.
    policy : sequence of float
        Its greedy chance of each legal action.
    forecast : sequence of float
        The strategy that it expects of the other player.

    Examples
    --------
    >>> import numpy as np
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import StochasticModel
    >>> agent = StochasticModel(stochastic.Training("big-match", "minimax-q")).players[0]
    >>> outlook = agent.outlook(np.array([[[3.0, 0.0], [0.0, 1.0]]]))
    >>> np.round(outlook.policy, 6).tolist()
    [0.25, 0.75]
    """

    values: Any  # V for each of its tables
    policy: Sequence[float]
    forecast: Sequence[float]  # the strategy that it expects of the other


class StationaryAgent(mesa.Agent):  # type: ignore[misc]
    """The Mesa agent that follows a fixed policy.

    Parameters
    ----------
    model : StochasticModel
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    player : Stationary
        The policy.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import StochasticModel
    >>> model = StochasticModel(stochastic.Training("big-match", ["minimax-q", "random"]))
    >>> [float(chance) for chance in model.players[1].policy(0)]
    [0.5, 0.5]
    """

    def __init__(self, model: Any, seat: int, player: Stationary) -> None:
        super().__init__(model)
        self.table, self.legal = player.table(model.game, seat), model.game.legal[seat]

    def policy(self, state: int) -> Sequence[float]:
        return list(self.table[state, self.legal[state]])

    behaviour = policy

    def learn(self, step: Step) -> None:
        pass


class QAgent(mesa.Agent):  # type: ignore[misc]
    """The base of the learners, which differ in ``outlook``.

    Parameters
    ----------
    model : StochasticModel
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    player : IndependentQ, MinimaxQ, NashQ or FriendQ
        How it explores, and how fast it learns.

    Attributes
    ----------
    q : list of arrays
        ``q[state]`` has a table [row action, column action] for each seat in ``tracked``.

    Examples
    --------
    >>> import numpy as np
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import Step, StochasticModel
    >>> agent = StochasticModel(stochastic.Training("big-match", "minimax-q")).players[0]
    >>> agent.learn(Step(state=0, actions=(0, 0), rewards=np.array([1.0, -1.0]), following=0))
    >>> agent.q[0].tolist()
    [[[1.0, 0.0], [0.0, 0.0]]]
    """

    def __init__(self, model: Any, seat: int, player: Any) -> None:
        super().__init__(model)
        self.seat, self.player, self.schedule = seat, player, RunningSchedule(player.schedule)
        self.q = [
            np.full((len(self.tracked), *self.shape(len(rows), len(columns))), player.initial)
            for rows, columns in model.legal
        ]

    @property
    def tracked(self) -> list[int]:
        return [self.seat]

    def shape(self, m: int, n: int) -> tuple[int, int]:
        return m, n

    def entry(self, actions: tuple[int, int]) -> tuple[int, int]:
        return actions

    def outlook(self, tables: Floats) -> Outlook:
        raise NotImplementedError

    def learn(self, step: Step) -> None:
        game, entry = self.model.game, self.entry(step.actions)
        future = (
            0.0 if game.terminal[step.following] else self.outlook(self.q[step.following]).values
        )
        target = step.rewards[self.tracked] + game.discount * np.asarray(future)
        values = self.q[step.state][:, *entry]
        values += self.schedule.rate_for((step.state, entry)) * (target - values)
        self.schedule.advance()

    def policy(self, state: int) -> Sequence[float]:
        """The greedy policy, without exploration."""
        return self.outlook(self.q[state]).policy

    def behaviour(self, state: int) -> Sequence[float]:
        """The policy with exploration. An action's value is its mean against the forecast."""
        _, policy, forecast = self.outlook(self.q[state])
        table = self.own_first(self.q[state][self.tracked.index(self.seat)])
        values = sum(column * chance for column, chance in zip(table.T, forecast, strict=True))
        return self.schedule.explore(policy, np.asarray(values).tolist())

    def estimate(self, state: int) -> float:
        return float(self.outlook(self.q[state]).values[self.tracked.index(self.seat)])

    def own_first(self, table: Floats) -> Floats:
        return table.T if self.seat else table


class IndependentQAgent(QAgent):
    """The Mesa agent of ``IndependentQ``. It sees the other player as having a single action.

    Parameters
    ----------
    model : StochasticModel
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    player : IndependentQ
        How it explores, and how fast it learns.

    Examples
    --------
    >>> import numpy as np
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import StochasticModel
    >>> agent = StochasticModel(stochastic.Training("big-match", "q-learner")).players[0]
    >>> agent.outlook(np.array([[[1.0], [3.0]]])).policy
    [0.0, 1.0]
    """

    def shape(self, m: int, n: int) -> tuple[int, int]:
        return (1, n) if self.seat else (m, 1)

    def entry(self, actions: tuple[int, int]) -> tuple[int, int]:
        return (0, actions[1]) if self.seat else (actions[0], 0)

    def outlook(self, tables: Floats) -> Outlook:
        return Outlook([tables.max()], greedy(tables.ravel().tolist()), [1.0])


class MinimaxQAgent(QAgent):
    """The Mesa agent of ``MinimaxQ``. A state is worth what it can guarantee itself there.

    Parameters
    ----------
    model : StochasticModel
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    player : MinimaxQ
        How it explores, and how fast it learns.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import StochasticModel
    >>> agent = StochasticModel(stochastic.Training("big-match", "minimax-q")).players[0]
    >>> agent.q[0][0] = [[3, 0], [0, 1]]
    >>> round(agent.estimate(0), 6)
    0.75
    """

    def outlook(self, tables: Floats) -> Outlook:
        value, policy, forecast = self.model.solver.minimax(self.own_first(tables[0]))
        return Outlook([value], policy.tolist(), forecast.tolist())


class NashQAgent(QAgent):
    """The Mesa agent of ``NashQ``. It keeps both seats' tables, and plays an equilibrium of them.

    Parameters
    ----------
    model : StochasticModel
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    player : NashQ
        How it explores, how fast it learns, and which equilibrium it picks.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import StochasticModel
    >>> agent = StochasticModel(stochastic.Training("pd", "nash-q")).players[0]
    >>> agent.q[0][:] = [[3, 0], [5, 1]], [[3, 5], [0, 1]]
    >>> round(agent.estimate(0), 6)
    1.0
    """

    @property
    def tracked(self) -> list[int]:
        return [0, 1]

    def outlook(self, tables: Floats) -> Outlook:
        values, *strategies = self.model.solver.nash(*tables, self.player.weights(self.seat))
        return Outlook(values, strategies[self.seat].tolist(), strategies[1 - self.seat].tolist())


class FriendQAgent(QAgent):
    """The Mesa agent of ``FriendQ``.

    It aims at the first of the best cells, so that two friends with one table aim alike.

    Parameters
    ----------
    model : StochasticModel
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    player : FriendQ
        How it explores, and how fast it learns.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import StochasticModel
    >>> agent = StochasticModel(stochastic.Training("pd", "friend-q")).players[0]
    >>> agent.q[0][0] = [[3, 0], [5, 1]]
    >>> agent.estimate(0)
    5.0
    """

    def outlook(self, tables: Floats) -> Outlook:
        (table,) = tables
        aim = np.arange(table.size).reshape(table.shape) == table.argmax()
        if table.min() == table.max():
            aim[:] = True
        strategies = [greedy(aim.any(axis=axis).tolist()) for axis in (1, 0)]
        return Outlook([table.max()], strategies[self.seat], strategies[1 - self.seat])


AGENTS = {
    Stationary: StationaryAgent,
    IndependentQ: IndependentQAgent,
    MinimaxQ: MinimaxQAgent,
    NashQ: NashQAgent,
    FriendQ: FriendQAgent,
}


class StochasticModel(mesa.Model):  # type: ignore[misc]
    """A stochastic game as a Mesa model. Its steps are those of ``learn`` with the same seed.

    Parameters
    ----------
    training : Training
        The game, the players and the seed.

    Attributes
    ----------
    players : list
        The row's agent and the column's.
    state : int
        The number of the present state.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> from ipdsim.agents.stochastic import StochasticModel
    >>> model = StochasticModel(stochastic.Training("pd", "q-learner", seed=1))
    >>> model.play(200)
    >>> model.estimates(seat=0).round(1).tolist()
    [3.0, 16.4, 20.0, 20.7, 21.4]
    """

    def __init__(self, training: Training) -> None:
        (words,) = stream_words(training.seed, 1)
        super().__init__(rng=int(words[SPARE]))
        hold_weakly(self)
        self.game, self.restart = training.game, training.restart
        self.draws, self.solver = generator(words), Workspace.empty()
        self.legal = [
            tuple(map(np.flatnonzero, pair)) for pair in zip(*self.game.legal, strict=True)
        ]
        self.players: list[Any] = [
            AGENTS[type(player)](self, seat, player) for seat, player in enumerate(training.players)
        ]
        self.state = self._pick(self.game.start.tolist())

    def step(self) -> None:
        game, state = self.game, self.state
        i, j = (self._pick(player.behaviour(state)) for player in self.players)
        row, column = self.legal[state][0][i], self.legal[state][1][j]
        successors, chances = game.successors(state, row, column)
        self.state = successors[self._pick(chances)]
        self.agents.do(
            "learn", Step(state, (i, j), game.rewards[:, state, row, column], self.state)
        )
        if self.draws.random() < self.restart or game.absorbing[state] or game.terminal[self.state]:
            self.state = self._pick(game.start.tolist())

    def play(self, steps: int) -> None:
        for _ in range(steps):
            self.step()

    def greedy_policy(self, seat: int) -> Floats:
        """The seat's policy [state, action], in the game's numbering of actions."""
        policy = np.zeros(self.game.legal[seat].shape)
        for state in np.flatnonzero(~self.game.terminal):
            policy[state, self.legal[state][seat]] = self.players[seat].policy(state)
        return policy

    def estimates(self, seat: int) -> Floats:
        """What the learner in that seat takes each state to be worth."""
        ends = enumerate(self.game.terminal)
        return np.array([0 if end else self.players[seat].estimate(state) for state, end in ends])

    def _pick(self, chances: Sequence[float]) -> int:
        """The first possible entry whose cumulative chance exceeds a draw, or else the last."""
        draw = self.draws.random()
        passed = sum(draw >= cumulative for cumulative in accumulate(chances))
        return int(passed if passed < len(chances) else np.flatnonzero(chances)[-1])
