"""Two learners in a stochastic game: the compiled form of ``ipdsim.agents.stochastic``.

Only legal actions are stored. A state with m and n of them owns m * n cells from its offset on,
and an action is named by its place among the legal ones. A state's policy and values are kept
until an update changes its table, so a step solves at most one stage game a learner.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.streams import generator_state, stream_words
from ipdsim.games.stochastic import StochasticGame
from ipdsim.kernels.arithmetic import uniform
from ipdsim.kernels.compiler import exact, kernel
from ipdsim.kernels.lanes import Reals, Words
from ipdsim.kernels.minimax import share_among, solve_minimax
from ipdsim.kernels.nash import solve_nash
from ipdsim.kernels.stage import Workspace
from ipdsim.kernels.tabular import (
    EPSILON,
    EXPLORATION_DECAY,
    RATE,
    RATE_DECAY,
    RATE_POWER,
    TEMPERATURE,
    faded,
    learned,
    rate_for,
)
from ipdsim.specifications.stochastic.rules import (
    FriendQ,
    IndependentQ,
    MinimaxQ,
    NashQ,
    Rule,
    Stationary,
)
from ipdsim.specifications.stochastic.training import Training

STATIONARY, INDEPENDENT, MINIMAX, NASH, FRIEND = range(5)
CODES = {IndependentQ: INDEPENDENT, MinimaxQ: MINIMAX, NashQ: NASH, FriendQ: FRIEND}


class Board(NamedTuple):
    """The game. The start is stored as the transitions of one more cell, the last."""

    counts: Words  # [state, seat]
    offsets: Words
    rewards: Reals  # [seat, cell]
    spans: Words  # of each cell, in ``successors`` and ``chances``
    successors: Words
    chances: Reals
    absorbing: NDArray[np.bool_]
    discount: float
    restart: float


class Mind(NamedTuple):
    """One seat. The second axis of ``values`` and the first of ``q`` say whose they are."""

    rule: int
    weights: tuple[float, float]
    schedule: Reals
    q: Reals
    updates: Reals
    values: Reals
    policy: Reals  # [state, action]
    prospects: Reals  # [state, action], for softmax exploration


class CompiledRun:
    """Has the methods of ``StochasticModel`` that ``learn`` uses."""

    def __init__(self, training: Training) -> None:
        self.game = game = training.game
        self.board = _board(game, training.restart)
        self.minds = tuple(_mind(game, self.board, training.players[i], i) for i in (0, 1))
        self.words = generator_state(stream_words(training.seed, 1)[0]).view(np.int64)
        self.state, self.workspace = -1, Workspace.empty()

    def play(self, steps: int) -> None:
        self.state = _play(self.board, self.minds, self.workspace, self.words, self.state, steps)

    def greedy_policy(self, seat: int) -> Reals:
        policy = np.zeros(self.game.legal[seat].shape)
        policy[self.game.legal[seat]] = self.minds[seat].policy[_packed(self.game, seat)]
        return policy

    def estimates(self, seat: int) -> Reals:
        return self.minds[seat].values[:, seat].copy()


def _packed(game: StochasticGame, seat: int) -> NDArray[np.bool_]:
    """The legal masks with the legal actions moved to the front."""
    return np.sort(game.legal[seat], axis=1)[:, ::-1]


def _board(game: StochasticGame, restart: float) -> Board:
    counts = np.column_stack([legal.sum(axis=1, dtype=np.int64) for legal in game.legal])
    moves, starts = game.transitions[np.flatnonzero(game.cells)], np.flatnonzero(game.start)
    return Board(
        counts,
        np.append(0, counts.prod(axis=1).cumsum()),
        np.ascontiguousarray(game.rewards[:, game.cells]),
        np.append(moves.indptr, moves.nnz + len(starts)).astype(np.int64),
        np.append(moves.indices, starts).astype(np.int64),
        np.append(moves.data, game.start[starts]),
        game.absorbing,
        game.discount,
        restart,
    )


def _mind(game: StochasticGame, board: Board, player: Rule | Stationary, seat: int) -> Mind:
    packed = _packed(game, seat)
    policy, prospects = np.zeros((2, *packed.shape))
    values = np.zeros((len(packed), 2))
    if isinstance(player, Stationary):
        policy[packed] = player.table(game, seat)[game.legal[seat]]
        nothing = np.zeros((2, 0)), np.zeros(0)
        return Mind(STATIONARY, (0.0, 0.0), np.zeros(6), *nothing, values, policy, prospects)
    policy[packed] = Stationary().table(game, seat)[game.legal[seat]]
    values[~game.terminal] = player.initial
    q = np.full(board.rewards.shape, player.initial)
    weights = player.weights(seat) if isinstance(player, NashQ) else (0.0, 0.0)
    schedule, updates = np.array(player.schedule), np.zeros_like(q[0])
    return Mind(CODES[type(player)], weights, schedule, q, updates, values, policy, prospects)


@kernel
def _play(
    board: Board, minds: tuple[Mind, ...], room: Workspace, words: Words, state: int, steps: int
) -> int:
    """Take steps from ``state``, or from the start if it is negative, and return the last state."""
    start = len(board.spans) - 2
    if state < 0:
        state = _follow(board, start, uniform(words, 0, 1))
    for _ in range(steps):
        m, n = board.counts[state, 0], board.counts[state, 1]
        i = _act(minds[0], state, m, room.tableau, uniform(words, 0, 1))
        j = _act(minds[1], state, n, room.tableau, uniform(words, 0, 1))
        following = _follow(board, board.offsets[state] + i * n + j, uniform(words, 0, 1))
        for seat in range(2):
            mind = minds[seat]
            if mind.rule != STATIONARY and _update(board, mind, seat, state, i, j, following):
                _solve(mind, room, seat, state, board.offsets[state], m, n)
        restarts = uniform(words, 0, 1) < board.restart
        if restarts or board.absorbing[state] or board.counts[following, 0] == 0:
            following = _follow(board, start, uniform(words, 0, 1))
        state = following
    return state


@exact
def _pick(chances: Reals, first: int, last: int, draw: float) -> int:
    """The first possible entry whose cumulative chance exceeds the draw, or else the last."""
    picked, cumulative = first, 0.0
    for entry in range(first, last):
        if chances[entry] > 0:
            picked, cumulative = entry, cumulative + chances[entry]
            if draw < cumulative:
                break
    return picked


@exact
def _follow(board: Board, cell: int, draw: float) -> int:
    return int(
        board.successors[_pick(board.chances, board.spans[cell], board.spans[cell + 1], draw)]
    )


@exact
def _act(mind: Mind, state: int, count: int, chances: Reals, draw: float) -> int:
    epsilon, temperature = mind.schedule[EPSILON], mind.schedule[TEMPERATURE]
    top, total = -np.inf, 0.0 if temperature else 1.0
    for action in range(count):
        chances[action] = mind.policy[state, action]
        top = max(top, mind.prospects[state, action])
    if temperature:
        for action in range(count):
            chances[action] = math.exp(1 / temperature * (mind.prospects[state, action] - top))
            total += chances[action]
    for action in range(count):
        chances[action] = (1 - epsilon) * (chances[action] / total) + epsilon / count
    mind.schedule[EPSILON] = faded(epsilon, mind.schedule[EXPLORATION_DECAY])
    mind.schedule[TEMPERATURE] = faded(temperature, mind.schedule[EXPLORATION_DECAY])
    return _pick(chances, 0, count, draw)


@exact
def _update(
    board: Board, mind: Mind, seat: int, state: int, i: int, j: int, following: int
) -> bool:
    """Learn from one step, and say whether a table has changed."""
    cell = board.offsets[state] + i * board.counts[state, 1] + j
    entry = board.offsets[state] + (j if seat else i) if mind.rule == INDEPENDENT else cell
    mind.updates[entry] += 1
    rate = rate_for(mind.schedule[RATE], mind.updates[entry], mind.schedule[RATE_POWER])
    mind.schedule[RATE] = faded(mind.schedule[RATE], mind.schedule[RATE_DECAY])
    changed = False
    for whose in range(2):
        if whose == seat or mind.rule == NASH:
            old, reward = mind.q[whose, entry], board.rewards[whose, cell]
            new = learned(old, rate, reward, board.discount, mind.values[following, whose])
            mind.q[whose, entry] = new
            changed |= new != old
    return changed


@exact
def _solve(mind: Mind, room: Workspace, seat: int, state: int, first: int, m: int, n: int) -> None:
    """Set the state's values, policy and prospects from its table."""
    table, policy = mind.q[seat][first:], mind.policy[state]
    own, other = (n, m) if seat else (m, n)
    step, other_step = (1, n) if seat else (n, 1)
    forecast, turned = room.forecast, room.turned
    if mind.rule == INDEPENDENT:
        top = table[0]
        for action in range(own):
            policy[action] = mind.prospects[state, action] = table[action]
            top = max(top, table[action])
        share_among(policy, own, top)
        mind.values[state, seat] = top
        return
    x, y = (forecast, policy) if seat else (policy, forecast)
    if mind.rule == MINIMAX:
        for i in range(own):
            for j in range(other):
                turned[i * other + j] = table[i * step + j * other_step]
        value = solve_minimax(turned, own, other, policy, forecast, room.tableau, room.labels)
        mind.values[state, seat] = value
    elif mind.rule == NASH:
        tables = mind.q[0][first:], mind.q[1][first:]
        payoffs = solve_nash(tables[0], tables[1], m, n, mind.weights, x, y, room.xs, room.ys)
        mind.values[state, 0], mind.values[state, 1] = payoffs
    else:
        mind.values[state, seat] = _solve_jointly(table, m, n, x, y)
    if mind.schedule[TEMPERATURE]:
        for i in range(own):
            mind.prospects[state, i] = 0.0
            for j in range(other):
                mind.prospects[state, i] += table[i * step + j * other_step] * forecast[j]


@exact
def _solve_jointly(table: Reals, m: int, n: int, x: Reals, y: Reals) -> float:
    best, constant = 0, True
    for cell in range(m * n):
        best = cell if table[cell] > table[best] else best
        constant &= table[cell] == table[0]
    for i in range(m):
        x[i] = 1 / m if constant else 1.0 * (i == best // n)
    for j in range(n):
        y[j] = 1 / n if constant else 1.0 * (j == best % n)
    value: float = table[best]
    return value
