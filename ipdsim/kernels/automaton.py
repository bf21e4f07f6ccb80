"""The automaton in lanes.

Its store has, for each state, the policy and then a successor for each [own action, other's]. A
state is named by the store row at which it begins. Its own rows are the state and its policy.

Looking up the store goes lane by lane, so a small automaton has none. Its rows are the state, then
for each outcome the successors of all states as the digits of one number, then each state's policy.
"""

import numpy as np

from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.lanes import FEW, Family, Reals, Seat, Sitting, Words, actions_of
from ipdsim.players import Automaton

STATE, POLICY = range(2)
SUCCESSORS = 1
FEW_STATES = 5  # a memory-one player with its opening; each costs every small automaton a select
DIGIT = 3  # bits


def family(automaton: Automaton, sitting: Sitting) -> Family:
    transitions = automaton.tables[1]
    return SMALL if len(transitions) <= FEW_STATES and transitions[0].size <= FEW else AUTOMATON


def start(automaton: Automaton, sitting: Sitting) -> tuple[Reals, Reals]:
    policy, transitions = automaton.tables
    stride = policy[0].size + transitions[0].size
    store = np.hstack([policy, stride * transitions.reshape(len(policy), -1)])
    return np.append(stride * automaton.start, policy[automaton.start]), store.ravel()


@inlined
def choose(reals: Reals, seat: Seat, lane: int) -> None:
    for action in range(seat.actions):
        chance = reals[(seat.rows + POLICY + action) * seat.width + lane]
        reals[(seat.weights + action) * seat.width + lane] = chance


@inlined
def move(words: Words, reals: Reals, store: Reals, seat: Seat, lanes: int, played: int) -> None:
    width = seat.width
    for lane in range(lanes):
        own, other = actions_of(words, seat, lane)
        state = (seat.rows + STATE) * width + lane
        entry = int(reals[state]) + seat.actions + own * seat.other_actions + other
        reals[state] = store[np.uint64(entry * width + lane)]  # unsigned: no wrap-around test
        for action in range(seat.actions):
            chance = store[np.uint64((int(reals[state]) + action) * width + lane)]
            reals[(seat.rows + POLICY + action) * width + lane] = chance


def start_small(automaton: Automaton, sitting: Sitting) -> tuple[Reals, Reals]:
    policy, transitions = automaton.tables
    successors = np.tensordot(1 << DIGIT * np.arange(len(policy)), transitions, 1)
    padded = np.resize(policy, (FEW_STATES, policy.shape[1]))
    return np.concatenate([[automaton.start], successors.ravel(), padded.ravel()]), np.zeros(0)


@inlined
def choose_small(reals: Reals, seat: Seat, lane: int) -> None:
    state = reals[(seat.rows + STATE) * seat.width + lane]
    policies = seat.rows + SUCCESSORS + seat.actions * seat.other_actions
    for action in range(seat.actions):
        chance = reals[(policies + action) * seat.width + lane]
        for candidate in range(1, FEW_STATES):
            other = reals[(policies + candidate * seat.actions + action) * seat.width + lane]
            chance = other if state == candidate else chance
        reals[(seat.weights + action) * seat.width + lane] = chance


@inlined
def move_small(reals: Reals, seat: Seat, lane: int, own: int, other: int) -> None:
    digits = reals[(seat.rows + SUCCESSORS) * seat.width + lane]
    for outcome in range(1, seat.actions * seat.other_actions):
        candidate = reals[(seat.rows + SUCCESSORS + outcome) * seat.width + lane]
        digits = candidate if outcome == own * seat.other_actions + other else digits
    state = (seat.rows + STATE) * seat.width + lane
    # 32 bits, as processors without AVX-512 cannot convert a vector of floats to longer integers.
    shifted = np.int32(digits) >> DIGIT * np.int32(reals[state])
    reals[state] = np.int32(shifted & (2**DIGIT - 1))


AUTOMATON = Family(start, choose, update_store=move)
SMALL = Family(start_small, choose_small, move_small)
