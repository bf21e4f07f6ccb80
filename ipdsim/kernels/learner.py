"""The score learner in lanes.

Its rows are alpha, beta / ln 2, foregone, each action's score, and the payoffs [own, other's].
"""

from functools import cache

import numpy as np

from ipdsim.kernels.arithmetic import LOG2_E, power_of_two
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.lanes import FEW, Family, Reals, Seat, Sitting, Words, actions_of
from ipdsim.players import Learner

ALPHA, BETA, FOREGONE, SCORES = range(4)


def family(learner: Learner, sitting: Sitting) -> Family:
    return _family(len(sitting.payoffs), learner.memory is not None)


@cache
def _family(actions: int, has_window: bool) -> Family:
    chooser = Family(start, choose, payoffs=SCORES + actions, lead=lead if actions == 2 else None)
    if has_window:
        return chooser._replace(update_store=update_window)
    return chooser._replace(update=update)


def start(learner: Learner, sitting: Sitting) -> tuple[Reals, Reals]:
    scores = learner.initial_scores(sitting.game, sitting.seat)
    parameters = learner.alpha, learner.beta * LOG2_E, learner.foregone
    rows = np.concatenate([parameters, scores, sitting.payoffs.ravel()])
    if learner.memory is None:
        return rows, np.zeros(0)
    spans = np.zeros((len(scores), learner.memory + 2))
    spans[:, 1:-1] = scores[:, None]  # the tails of the span before round 1
    return rows, np.append(1.0, spans)


@inlined
def lead(reals: Reals, seat: Seat, lane: int) -> float:
    scores = (seat.rows + SCORES) * seat.width + lane
    beta = reals[(seat.rows + BETA) * seat.width + lane]
    found: float = beta * (reals[scores + seat.width] - reals[scores])
    return found


@inlined
def choose(reals: Reals, seat: Seat, lane: int) -> None:
    width = seat.width
    weights, scores = seat.weights * width + lane, (seat.rows + SCORES) * width + lane
    if seat.actions == 2:  # one exponential gives the odds
        reals[weights + width], reals[weights] = power_of_two(lead(reals, seat, lane))
        return
    beta, top = reals[(seat.rows + BETA) * width + lane], reals[scores]
    for action in range(1, seat.actions):
        top = max(top, reals[scores + action * width])
    for action in range(seat.actions):
        above, below = power_of_two(beta * (reals[scores + action * width] - top))
        reals[weights + action * width] = above / below


@inlined
def credit(reals: Reals, seat: Seat, lane: int, action: int, own: int, other: int) -> float:
    """What the latest round adds to the score of ``action``."""
    first = (seat.rows + SCORES + seat.actions + action * seat.other_actions) * seat.width + lane
    if seat.other_actions > FEW:
        payoff: float = reals[first + other * seat.width]
    else:
        payoff = reals[first]
        for reply in range(1, seat.other_actions):
            candidate = reals[first + reply * seat.width]
            payoff = candidate if reply == other else payoff
    foregone: float = reals[(seat.rows + FOREGONE) * seat.width + lane]
    return payoff if action == own else foregone * payoff


@inlined
def update(reals: Reals, seat: Seat, lane: int, own: int, other: int) -> None:
    alpha = reals[(seat.rows + ALPHA) * seat.width + lane]
    for action in range(seat.actions):
        score = (seat.rows + SCORES + action) * seat.width + lane
        reals[score] = alpha * (reals[score] + credit(reals, seat, lane, action, own, other))


@inlined
def update_window(
    words: Words, reals: Reals, store: Reals, seat: Seat, lanes: int, played: int
) -> None:
    """Scores over the last k rounds, at a constant cost and with no subtraction to drift by.

    Rounds are taken in spans of k. A score is the current span's sum, plus a faded tail of the
    span before. The store holds that fading, then per action the current sum and k + 1 slots:
    a slot has the tail from its position on, until the current span's credit takes its place.
    """
    width = seat.width
    stride = (len(store) - width) // seat.actions
    memory = stride // width - 2
    position = played % memory
    alphas = (seat.rows + ALPHA) * width
    for lane in range(lanes):
        store[lane] *= reals[alphas + lane]
    for action in range(seat.actions):
        sums = np.uint64(width + action * stride)  # unsigned indices need no wrap-around test
        slots = sums + np.uint64((1 + position) * width)
        for lane in range(lanes):
            own, other = actions_of(words, seat, lane)
            here, gain = np.uint64(lane), credit(reals, seat, lane, action, own, other)
            store[slots + here] = gain
            store[sums + here] = reals[alphas + lane] * (store[sums + here] + gain)
            tail = store[lane] * store[slots + np.uint64(width) + here]
            reals[(seat.rows + SCORES + action) * width + lane] = store[sums + here] + tail
        if position == memory - 1:
            _close_span(store, width + action * stride, memory, reals, alphas, width, lanes)
    if position == memory - 1:
        for lane in range(lanes):
            store[lane] = 1.0


@inlined
def _close_span(
    store: Reals, sums: int, memory: int, reals: Reals, alphas: int, width: int, lanes: int
) -> None:
    """Turn a span's credits into its tails, newest first. The sum's row serves as alpha's power."""
    for lane in range(lanes):
        store[np.uint64(sums + lane)] = 1.0
    for slot in range(sums + memory * width, sums, -width):
        for lane in range(lanes):
            power, here = np.uint64(sums + lane), np.uint64(slot + lane)
            store[power] *= reals[alphas + lane]
            store[here] = store[power] * store[here] + store[here + np.uint64(width)]
    for lane in range(lanes):
        store[np.uint64(sums + lane)] = 0.0
