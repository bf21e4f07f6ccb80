"""The compiled population: a lane is an agent, and a family's own steps choose and learn for it.

Agents of one layout fill blocks of lanes, and the blocks of one family make a crew. A player that
learns from earnings meets one opponent with one action, whose payoffs are each round's means.
"""

from collections.abc import Callable
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.kernels.arithmetic import uniform
from ipdsim.kernels.compiler import inlined, kernel
from ipdsim.kernels.engine import WIDTH
from ipdsim.kernels.factory import carry_out
from ipdsim.kernels.lanes import ACTION, Family, Reals, Seat, Words, actions_of

Numbers = NDArray[np.uint32]  # unsigned indices need no wrap-around test
Crew = tuple[Family, Seat]

# Columns of ``blocks``. A block ends where the next begins.
SLOT, REALS, STORE = range(3)


class World(NamedTuple):
    """The memory of one replicate."""

    crews: Words  # the first block of each
    blocks: Words
    agents: Numbers  # by slot: block after block, lane after lane
    reals: Reals
    store: Reals
    words: Words  # of whichever block is learning
    generator: Words
    draws: Reals
    seats: Numbers  # empty unless the pairing is random
    offsets: Numbers  # where an agent's neighbours begin; empty if they are all the others
    neighbours: Numbers
    weights: Reals  # of the link to each of ``neighbours``; empty if all count alike
    kinds: Numbers
    payoffs: Reals
    actions: NDArray[np.uint8]
    totals: Words  # agents by latest action
    held: NDArray[np.uint8]  # the actions of a prelude; empty in free play
    met: Words | Reals  # one agent's neighbours, or their weights, by latest action
    plays: Words
    meetings: Words | Reals


Phase = Callable[[World, int], None]


@inlined
def _shuffle(world: World) -> None:
    seats = world.seats
    for seat in range(len(seats) - 1, 0, -1):
        other = np.uint64(uniform(world.generator, 0, 1) * (seat + 1))
        seats[seat], seats[other] = seats[other], seats[seat]
    for seat in range(len(seats)):
        world.neighbours[seats[seat]] = seats[seat ^ 1]


@inlined
def _count_neighbours(world: World, agent: int, actions: int) -> int:
    """Fill ``met``, and return the number of neighbours."""
    if not len(world.offsets):
        for action in range(actions):
            world.met[action] = world.totals[action] - (action == world.actions[agent])
        return len(world.actions) - 1
    first, last = world.offsets[agent], world.offsets[agent + 1]
    degree = rest = int(last - first)
    for action in range(1, actions):
        count = 0
        for link in range(first, last):
            count += world.actions[world.neighbours[link]] == action
        world.met[action] = count
        rest -= count
    world.met[0] = rest
    return degree


@inlined
def _weigh_neighbours(world: World, agent: int, actions: int) -> float:
    """Fill ``met``, and return the weight of all neighbours."""
    degree = 0.0
    for action in range(actions):
        weight = 0.0
        for link in range(world.offsets[agent], world.offsets[agent + 1]):
            weight += world.weights[link] * (world.actions[world.neighbours[link]] == action)
        world.met[action] = weight
        degree += weight
    return degree


@inlined
def _hold(world: World, played: int) -> None:
    for agent in range(len(world.held)):
        world.actions[agent] = world.held[agent]


@inlined
def _meet(world: World, means: Reals, seat: Seat, lane: int, agent: int, degree: float) -> None:
    """Leave what an agent learns from in its lane: both actions, or its own and the means."""
    actions, own, other = seat.actions, world.actions[agent], 0
    for action in range(actions):
        world.meetings[np.uint64((agent * actions + own) * actions + action)] += world.met[action]
        if seat.other_actions > 1:
            other = action if world.met[action] else other
            continue
        total = 0.0
        for reply in range(actions):
            total += world.met[reply] * world.payoffs[action * actions + reply]
        means[action * WIDTH + lane] = total / degree
    world.words[ACTION * WIDTH + lane] = own
    world.words[(ACTION + 1) * WIDTH + lane] = other


def _phases(number: int, family: Family, seat: Seat, weighted: bool) -> tuple[Phase, Phase]:
    """How the agents of one crew act, and how they then learn."""
    choose, update, update_store = family.steps
    payoffs = (seat.rows + family.payoffs) * WIDTH
    survey = _weigh_neighbours if weighted else _count_neighbours

    @inlined
    def act(world: World, played: int) -> None:
        for block in range(world.crews[number], world.crews[number + 1]):
            here, after = world.blocks[block], world.blocks[block + 1]
            agents, reals = world.agents[here[SLOT] : after[SLOT]], world.reals[here[REALS] :]
            for lane in range(min(len(agents), WIDTH)):
                choose(reals, seat, lane)
            for lane in range(len(agents)):
                agent = agents[lane]
                action = carry_out(reals, seat, lane, world.draws[agent])
                world.actions[agent] = action
                world.totals[np.uint64(action)] += 1
                world.plays[np.uint64(world.kinds[agent] * seat.actions + action)] += 1

    @inlined
    def learn(world: World, played: int) -> None:
        for block in range(world.crews[number], world.crews[number + 1]):
            here, after = world.blocks[block], world.blocks[block + 1]
            agents, reals = world.agents[here[SLOT] : after[SLOT]], world.reals[here[REALS] :]
            lanes, store = min(len(agents), WIDTH), world.store[here[STORE] : after[STORE]]
            for lane in range(lanes):
                degree = survey(world, agents[lane], seat.actions)
                _meet(world, reals[payoffs:], seat, lane, agents[lane], degree)
            for lane in range(lanes):
                own, other = actions_of(world.words, seat, lane)
                update(reals, seat, lane, own, other)
            update_store(world.words, reals, store, seat, lanes, played)

    return act, learn


def _in_turn(first: Phase, second: Phase) -> Phase:
    @inlined
    def both(world: World, played: int) -> None:
        first(world, played)
        second(world, played)

    return both


@cache
def population_kernel(crews: tuple[Crew, ...], weighted: bool) -> Callable[[World, int, int], None]:
    """A function that plays rounds ``first`` to ``last``, and can be called again."""
    phases = (_phases(number, *crew, weighted) for number, crew in enumerate(crews))
    acting, learning = zip(*phases, strict=True)
    play_round = reduce(_in_turn, (*acting, _hold, *learning))

    def play(world: World, first: int, last: int) -> None:
        for played in range(first, last):
            _shuffle(world)
            for agent in range(len(world.draws)):
                world.draws[agent] = uniform(world.generator, 0, 1)
            for action in range(len(world.totals)):
                world.totals[action] = 0
            play_round(world, played)

    return kernel(play, ([(family.name, seat) for family, seat in crews], weighted))
