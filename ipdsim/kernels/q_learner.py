"""The Q-learner in lanes.

Its rows are the schedule, the discount, how many histories are shorter than its memory and how
many are full, the latest round that changed its greedy policy, when it copies its state's values,
the terms of one update, its state's head, the state, its values, and the payoffs [own, other's].

Lanes are in different states, so its store is [lane, row], and a state's numbers lie together. Its
head is the best action (or ``TIED``), its value and a bound on the others. The values follow. While
an update leaves the best action above that bound, no other value need be read. Counts of the
updates of each [state, action] follow, if the rate depends on them.
"""

import numpy as np
from numpy.typing import NDArray

from ipdsim.games.histories import count_histories
from ipdsim.kernels.arithmetic import LOG2_E, power_of_two
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.lanes import ACTION, Family, Reals, Seat, Sitting, Words, assume_lane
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

DISCOUNT, SHORT, FULL, SETTLED, COPIED_BELOW = range(RATE_POWER + 1, RATE_POWER + 6)
# Places in a lane's store, then the outcome, and the terms of the update.
HERE, ENTRY, THERE, OUTCOME, SHARE, PAYOFF, AHEAD, OLD, NEW = range(
    COPIED_BELOW + 1, COPIED_BELOW + 10
)
BEST, TOP, BOUND, STATE, VALUES = range(NEW + 1, NEW + 6)
ITS_BEST, ITS_TOP, ITS_BOUND, ITS_VALUES = range(4)  # of a state in the store
TIED = -1
FEW_ACTIONS = 3
LOWEST = -1e300  # kernels assume that no number is infinite


def family(learner: QLearner, sitting: Sitting) -> Family:
    choose = choose_softly if learner.temperature else choose_greedily
    step = learn_by_counts if learner.schedule.rate_power else learn
    return Family(start, choose, locate, step, by_lane=True)


def start(learner: QLearner, sitting: Sitting) -> tuple[Reals, Reals]:
    outcomes, actions = sitting.payoffs.size, len(sitting.payoffs)
    short, full = count_histories(outcomes, learner.memory - 1), outcomes**learner.memory
    values = np.broadcast_to(learner.initial, actions)
    bound, top = np.sort(values)[-2:]
    best = TIED if bound == top or actions <= FEW_ACTIONS else values.argmax()
    # The values are copied to the rows in a tie, or always for a softmax or a (careful) record.
    copied_below = actions if learner.temperature or sitting.careful else 0
    rows = [*learner.schedule, learner.discount, short, full, 0, copied_below]
    rows += [0] * (BEST - HERE) + [best, top, bound, 0]
    table = np.tile([best, top, bound, *values], short + full)
    updates = np.zeros((short + full) * actions if learner.schedule.rate_power else 0)
    return np.concatenate([rows, values, sitting.payoffs.ravel()]), np.append(table, updates)


def greedy_actions(store: Reals, states: int, actions: int) -> NDArray[np.bool_]:
    """[lane, state, action]: whether it has the top value."""
    table = store[:, : states * (ITS_VALUES + actions)].reshape(len(store), states, -1)
    values = table[..., ITS_VALUES:]
    return np.asarray(values == values.max(axis=2, keepdims=True))


@inlined
def choose_greedily(reals: Reals, seat: Seat, lane: int) -> None:
    rows = seat.rows * seat.width + lane
    best, top = reals[rows + BEST * seat.width], _top(reals, seat, lane)
    for action in range(seat.actions):
        value = reals[rows + (VALUES + action) * seat.width]  # stale, unless there is a tie
        greedy = (best == action) | ((best == TIED) & (value == top))
        reals[(seat.weights + action) * seat.width + lane] = 1.0 if greedy else 0.0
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
    rows = seat.rows * seat.width + lane
    top: float = reals[rows + (TOP if seat.actions > FEW_ACTIONS else VALUES) * seat.width]
    for action in range(1, seat.actions if seat.actions <= FEW_ACTIONS else 0):
        top = max(top, reals[rows + (VALUES + action) * seat.width])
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
def locate(reals: Reals, seat: Seat, lane: int, own: int, other: int) -> None:
    """Go to the following state, in arithmetic that vectorises: floats hold these numbers."""
    width, rows = seat.width, seat.rows * seat.width + lane
    outcomes, stride = seat.actions * seat.other_actions, ITS_VALUES + seat.actions
    short, full = reals[rows + SHORT * width], reals[rows + FULL * width]
    outcome, state = float(own * seat.other_actions + other), reals[rows + STATE * width]
    shifted = (state - short) * outcomes + outcome
    following = short + shifted - np.floor(shifted / full) * full
    following = state * outcomes + outcome + 1 if state < short else following
    reals[rows + STATE * width] = following
    reals[rows + HERE * width] = state * stride
    reals[rows + ENTRY * width] = state * stride + (ITS_VALUES + own)
    reals[rows + THERE * width] = following * stride
    reals[rows + OUTCOME * width] = outcome
    rate = reals[rows + RATE * width]
    reals[rows + SHARE * width] = rate
    reals[rows + RATE * width] = faded(rate, reals[rows + RATE_DECAY * width])


@inlined
def learn_by_counts(
    words: Words, reals: Reals, store: Reals, seat: Seat, lanes: int, played: int
) -> None:
    width, size, stride = seat.width, len(store) // seat.width, ITS_VALUES + seat.actions
    for lane in range(lanes):
        rows, own = seat.rows * width + lane, words[(ACTION + seat.number) * width + lane]
        table = int(reals[rows + SHORT * width] + reals[rows + FULL * width]) * stride
        state = int(reals[rows + HERE * width]) // stride
        updates = _at(lane * size + table + state * seat.actions + own)
        store[updates] += 1
        rate, power = reals[rows + SHARE * width], reals[rows + RATE_POWER * width]
        reals[rows + SHARE * width] = rate_for(rate, store[updates], power)
    learn(words, reals, store, seat, lanes, played)


@inlined
def learn(words: Words, reals: Reals, store: Reals, seat: Seat, lanes: int, played: int) -> None:
    """In three loops, so that the lanes' reads overlap and the arithmetic vectorises."""
    size = len(store) // seat.width
    if seat.actions <= FEW_ACTIONS:
        for lane in range(lanes):
            assume_lane(lane)
            _learn_directly(reals, store, seat, lane, lane * size)
        for lane in range(lanes):
            assume_lane(lane)
            _note_change(words, reals, seat, lane, played)
        for lane in range(lanes):
            assume_lane(lane)
            _copy_values(reals, store, seat, lane, lane * size)
        return
    for lane in range(lanes):
        _fetch(reals, store, seat, lane, lane * size)
    for lane in range(lanes):
        _revise(words, reals, seat, lane)
    for lane in range(lanes):
        _put(reals, store, seat, lane, lane * size, played)


@inlined
def _learn_directly(reals: Reals, store: Reals, seat: Seat, lane: int, first: int) -> None:
    """Few values are read sooner than a head is kept, so every state is treated as a tie."""
    width, rows = seat.width, seat.rows * seat.width + lane
    entry = first + int(reals[rows + ENTRY * width])
    there = first + int(reals[rows + THERE * width]) + ITS_VALUES
    paid = VALUES + seat.actions + int(reals[rows + OUTCOME * width])
    ahead = store[_at(there)]
    for action in range(1, seat.actions):
        ahead = max(ahead, store[_at(there + action)])
    old, payoff = store[_at(entry)], reals[_at(rows + paid * width)]
    new = learned(old, reals[rows + SHARE * width], payoff, reals[rows + DISCOUNT * width], ahead)
    store[_at(entry)] = new
    reals[rows + OLD * width], reals[rows + NEW * width] = old, new


@inlined
def _copy_values(reals: Reals, store: Reals, seat: Seat, lane: int, first: int) -> None:
    width, rows = seat.width, seat.rows * seat.width + lane
    there = first + int(reals[rows + THERE * width]) + ITS_VALUES
    for action in range(seat.actions):
        reals[rows + (VALUES + action) * width] = store[_at(there + action)]


@inlined
def _note_change(words: Words, reals: Reals, seat: Seat, lane: int, played: int) -> None:
    """From the rows' values, which are still those of the state that was left."""
    width, rows = seat.width, seat.rows * seat.width + lane
    own, others = words[(ACTION + seat.number) * width + lane], LOWEST
    for action in range(seat.actions):
        others = max(others, LOWEST if action == own else reals[rows + (VALUES + action) * width])
    changed = _changes_greedy(reals[rows + OLD * width], reals[rows + NEW * width], others)
    reals[rows + SETTLED * width] = played + 1.0 if changed else reals[rows + SETTLED * width]


@inlined
def _changes_greedy(old: float, new: float, others: float) -> bool:
    """Whether an action's new value stands otherwise than its old one to the best of the others."""
    return ((old > others) != (new > others)) | ((old < others) != (new < others))


@inlined
def _fetch(reals: Reals, store: Reals, seat: Seat, lane: int, first: int) -> None:
    width, rows = seat.width, seat.rows * seat.width + lane
    entry, there = int(reals[rows + ENTRY * width]), int(reals[rows + THERE * width])
    paid = VALUES + seat.actions + int(reals[rows + OUTCOME * width])
    reals[rows + OLD * width] = store[_at(first + entry)]
    reals[rows + AHEAD * width] = store[_at(first + there + ITS_TOP)]
    reals[rows + PAYOFF * width] = reals[_at(rows + paid * width)]


@inlined
def _revise(words: Words, reals: Reals, seat: Seat, lane: int) -> None:
    """The action's new value, and the state's top and bound if its best action stays so."""
    width, rows = seat.width, seat.rows * seat.width + lane
    old, share = reals[rows + OLD * width], reals[rows + SHARE * width]
    payoff, discount = reals[rows + PAYOFF * width], reals[rows + DISCOUNT * width]
    new = learned(old, share, payoff, discount, reals[rows + AHEAD * width])
    top, bound = reals[rows + TOP * width], reals[rows + BOUND * width]
    is_best = reals[rows + BEST * width] == words[(ACTION + seat.number) * width + lane]
    raised = new if new > bound else bound
    reals[rows + NEW * width] = new
    reals[rows + TOP * width] = new if is_best else top
    reals[rows + BOUND * width] = bound if is_best else raised


@inlined
def _put(reals: Reals, store: Reals, seat: Seat, lane: int, first: int, played: int) -> None:
    """Store the update, and read the head of the following state."""
    width, rows = seat.width, seat.rows * seat.width + lane
    here, there = first + int(reals[rows + HERE * width]), first + int(reals[rows + THERE * width])
    top, bound = reals[rows + TOP * width], reals[rows + BOUND * width]
    new = reals[rows + NEW * width]
    store[_at(first + int(reals[rows + ENTRY * width]))] = new
    store[_at(here + ITS_TOP)] = top
    store[_at(here + ITS_BOUND)] = bound
    if bound >= top:
        changed = _rank(store, seat, here, reals[rows + OLD * width], new)
        settled = float(changed * (played + 1))
        reals[rows + SETTLED * width] = max(reals[rows + SETTLED * width], settled)
    best = store[_at(there + ITS_BEST)]
    reals[rows + BEST * width] = best
    reals[rows + TOP * width] = store[_at(there + ITS_TOP)]
    reals[rows + BOUND * width] = store[_at(there + ITS_BOUND)]
    if best < reals[rows + COPIED_BELOW * width]:
        _copy_values(reals, store, seat, lane, first)


@inlined
def _rank(store: Reals, seat: Seat, state: int, old: float, new: float) -> bool:
    """Head a state afresh, and say whether the update has changed its greedy actions."""
    best, top, second = 0, LOWEST, LOWEST
    for action in range(seat.actions):
        value = store[_at(state + ITS_VALUES + action)]
        lesser = value if value < top else top
        second = lesser if lesser > second else second
        top = value if value > top else top
    for action in range(seat.actions):  # a sum, as a branch here could not be predicted
        best += action * (store[_at(state + ITS_VALUES + action)] == top)
    others = second if new == top else top
    store[_at(state + ITS_BEST)] = TIED if second == top else best
    store[_at(state + ITS_TOP)], store[_at(state + ITS_BOUND)] = top, second
    return _changes_greedy(old, new, others)


@inlined
def _at(index: int) -> np.uint64:
    """Unsigned, as such an index needs no wrap-around test."""
    return np.uint64(index)
