"""The automaton in lanes.

Its store has, for each state, the policy and then a successor for each [own action, other's]. A
state is named by the store row at which it begins. Its own rows are the state and its policy.
"""

import numpy as np

from ipdsim.games import Game
from ipdsim.kernels.compiler import inlined
from ipdsim.kernels.lanes import Family, Reals, Seat, Words, actions_of
from ipdsim.players import Automaton

STATE, POLICY = range(2)


def start(automaton: Automaton, game: Game, seat: int) -> tuple[Reals, Reals]:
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


AUTOMATON = Family(start, choose, update_store=move)
