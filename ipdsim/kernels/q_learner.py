"""The Q-learner in lanes.

Its rows are the schedule, the discount, how many histories are shorter than its memory and how
many are full, the state, that state's action values, and the payoffs [own, other's]. Its store
has, for each [state, action], the value and the number of its updates.
"""

import numpy as np

from ipdsim.games.histories import count_histories
from ipdsim.kernels.arithmetic import LOG2_E, power_of_two
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.lanes import Family, Reals, Seat, Sitting, Words, actions_of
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
from ipdsim.players.q_learner import QLearner

DISCOUNT, SHORT, FULL, STATE, VALUES = range(RATE_POWER + 1, RATE_POWER + 6)


def family(learner: QLearner, sitting: Sitting) -> Family:
    return Family(
        start, choose_softly if learner.temperature else choose_greedily, update_store=learn
    )


def start(learner: QLearner, sitting: Sitting) -> tuple[Reals, Reals]:
    outcomes, actions = sitting.payoffs.size, len(sitting.payoffs)
    short, full = count_histories(outcomes, learner.memory - 1), outcomes**learner.memory
    rows = [*learner.schedule, learner.discount, short, full, 0, *[learner.initial] * actions]
    store = np.tile([learner.initial, 0.0], (short + full) * actions)
    return np.append(rows, sitting.payoffs), store


@inlined
def choose_greedily(reals: Reals, seat: Seat, lane: int) -> None:
    top = _top(reals, seat, lane)
    for action in range(seat.actions):
        value = reals[(seat.rows + VALUES + action) * seat.width + lane]
        reals[(seat.weights + action) * seat.width + lane] = 1.0 if value == top else 0.0
    _explore(reals, seat, lane)


@inlined
def choose_softly(reals: Reals, seat: Seat, lane: int) -> None:
    top = _top(reals, seat, lane)
    beta = LOG2_E / reals[(seat.rows + TEMPERATURE) * seat.width + lane]
    for action in range(seat.actions):
        value = reals[(seat.rows + VALUES + action) * seat.width + lane]
        above, below = power_of_two(beta * (value - top))
        reals[(seat.weights + action) * seat.width + lane] = above / below
    _explore(reals, seat, lane)


@inlined
def _top(reals: Reals, seat: Seat, lane: int) -> float:
    top: float = reals[(seat.rows + VALUES) * seat.width + lane]
    for action in range(1, seat.actions):
        value = reals[(seat.rows + VALUES + action) * seat.width + lane]
        top = value if value > top else top
    return top


@inlined
def _explore(reals: Reals, seat: Seat, lane: int) -> None:
    """Spread the share epsilon of the weights evenly, and let exploration decay."""
    width, rows = seat.width, seat.rows * seat.width + lane
    weights, total = seat.weights * width + lane, 0.0
    for action in range(seat.actions):
        total += reals[weights + action * width]
    epsilon, decay = reals[rows + EPSILON * width], reals[rows + EXPLORATION_DECAY * width]
    for action in range(seat.actions):
        kept = (1 - epsilon) * reals[weights + action * width]
        reals[weights + action * width] = kept + epsilon * total * (1 / seat.actions)
    reals[rows + EPSILON * width] = faded(epsilon, decay)
    reals[rows + TEMPERATURE * width] = faded(reals[rows + TEMPERATURE * width], decay)


@inlined
def learn(words: Words, reals: Reals, store: Reals, seat: Seat, lanes: int, played: int) -> None:
    width, outcomes = seat.width, seat.actions * seat.other_actions
    for lane in range(lanes):
        own, other = actions_of(words, seat, lane)
        rows, outcome = seat.rows * width + lane, own * seat.other_actions + other
        state, short = int(reals[rows + STATE * width]), int(reals[rows + SHORT * width])
        following = _following(state, outcome, outcomes, short, int(reals[rows + FULL * width]))
        best = store[_entry(seat, following, 0, lane)]
        for action in range(1, seat.actions):
            value = store[_entry(seat, following, action, lane)]
            best = value if value > best else best
        entry, rate = _entry(seat, state, own, lane), reals[rows + RATE * width]
        updates = store[entry + np.uint64(width)] = store[entry + np.uint64(width)] + 1
        payoff = reals[np.uint64(rows + (VALUES + seat.actions + outcome) * width)]
        share = rate_for(rate, updates, reals[rows + RATE_POWER * width])
        store[entry] = learned(store[entry], share, payoff, reals[rows + DISCOUNT * width], best)
        reals[rows + RATE * width] = faded(rate, reals[rows + RATE_DECAY * width])
        reals[rows + STATE * width] = following
        for action in range(seat.actions):
            reals[rows + (VALUES + action) * width] = store[_entry(seat, following, action, lane)]


@inlined
def _following(state: int, outcome: int, outcomes: int, short: int, full: int) -> int:
    if state < short:
        return state * outcomes + outcome + 1
    return short + int(np.uint32((state - short) * outcomes + outcome) % np.uint32(full))


@inlined
def _entry(seat: Seat, state: int, action: int, lane: int) -> np.uint64:
    """Unsigned, as such an index needs no wrap-around test."""
    return np.uint64(2 * (state * seat.actions + action) * seat.width + lane)
