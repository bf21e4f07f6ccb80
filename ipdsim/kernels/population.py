"""The compiled population: a lane is an agent, and a family's own steps choose and learn for it.

Agents of one layout fill blocks of lanes, and the blocks of one family make a crew. A player that
learns from earnings meets one opponent with one action, whose payoffs are each round's means.
"""

from collections.abc import Callable
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.kernels.arithmetic import Word, as_uniform, stepped, uniform
from ipdsim.kernels.compiler import inlined, kernel, opaque
from ipdsim.kernels.factory import carry_out
from ipdsim.kernels.lanes import (
    ACTION,
    FEW,
    WIDTH,
    Family,
    Reals,
    Seat,
    Words,
    actions_of,
    assume_lane,
)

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
    places: Numbers  # each agent's [block, lane]
    turns: Words  # [block, lane]: the round's random word, and then the action that came of it
    seats: Numbers  # empty unless the pairing is random
    offsets: Numbers  # where an agent's neighbours begin; empty if they are all the others
    neighbours: Numbers
    weights: Reals  # of the link to each of ``neighbours``; empty if all count alike
    kinds: Numbers
    payoffs: Reals
    actions: NDArray[np.uint8]
    totals: Words  # agents by latest action, if all are neighbours
    held: NDArray[np.uint8]  # the actions of a prelude; empty in free play
    counted: NDArray[np.int32]  # ``met`` on its way, without the first action
    met: Reals  # [action, lane]: neighbours, or their weights, by latest action; then all of them
    moves: Words  # [block, action, lane], until the kernel returns and adds them to ``plays``
    plays: Words  # [kind, action]
    meetings: Reals  # [block, own action, neighbour's, lane]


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
def _draw(world: World) -> None:
    """A word for each agent. The generator stays in registers, if the loop is not unrolled."""
    state = world.generator
    a, b, c, counter = Word(state[0]), Word(state[1]), Word(state[2]), Word(state[3])
    agent = Word(0)
    while agent < Word(len(world.places)):
        world.turns[world.places[agent]], a, b, c, counter = stepped(a, b, c, counter)
        agent = opaque(agent + Word(1))
    state[0], state[1], state[2], state[3] = a, b, c, counter


@inlined
def _show(world: World, played: int) -> None:
    """Settle the actions that neighbours see."""
    for agent in range(len(world.held)):
        world.actions[agent] = world.held[agent]
    for agent in range(min(len(world.held), len(world.places))):
        world.turns[world.places[agent]] = world.held[agent]
    if not len(world.offsets):
        for action in range(len(world.totals)):
            world.totals[action] = 0
        for agent in range(len(world.actions)):
            world.totals[world.actions[agent]] += 1


@inlined
def _count_neighbours(world: World, agents: Numbers, seat: Seat) -> None:
    """Fill ``met``."""
    counted, actions, everyone = world.counted, seat.actions, seat.actions * WIDTH
    lanes = min(len(agents), WIDTH)
    if len(world.offsets):
        for lane in range(lanes):
            assume_lane(lane)
            first, last = Word(world.offsets[agents[lane]]), Word(world.offsets[agents[lane] + 1])
            counted[everyone + lane] = last - first
            for action in range(1, actions):
                counted[action * WIDTH + lane] = _count(world, first, last, action, seat)
    else:
        for lane in range(lanes):
            assume_lane(lane)
            counted[everyone + lane] = len(world.actions) - 1
            for action in range(1, actions):
                own = action == world.words[ACTION * WIDTH + lane]
                counted[action * WIDTH + lane] = world.totals[action] - own
    for lane in range(lanes):
        assume_lane(lane)
        world.met[everyone + lane] = rest = float(counted[everyone + lane])
        for action in range(1, actions):
            world.met[action * WIDTH + lane] = count = float(counted[action * WIDTH + lane])
            rest -= count
        world.met[lane] = rest


@inlined
def _count(world: World, link: Word, last: Word, action: int, seat: Seat) -> int:
    """Unrolled by hand, as the compiler would prepare for long lists, and most are short."""
    count = 0
    while link + Word(4) <= last:
        for step in range(4):
            count += _shows(world, link + Word(step), action, seat)
        link = opaque(link + Word(4))
    for _ in range(3):
        if link == last:
            break
        count += _shows(world, link, action, seat)
        link += Word(1)
    return count


@inlined
def _shows(world: World, link: Word, action: int, seat: Seat) -> int:
    """1 if the neighbour along this link took the action, which is not the first. Otherwise 0."""
    shown = np.int64(world.actions[world.neighbours[link]])
    return int(shown if seat.actions == 2 else np.int64(shown == action))


@inlined
def _weigh_neighbours(world: World, agents: Numbers, seat: Seat) -> None:
    """Fill ``met``."""
    for lane in range(len(agents)):
        agent, degree = agents[lane], 0.0
        for action in range(seat.actions):
            weight = 0.0
            for link in range(world.offsets[agent], world.offsets[agent + 1]):
                weight += world.weights[link] * (world.actions[world.neighbours[link]] == action)
            world.met[action * WIDTH + lane] = weight
            degree += weight
        world.met[seat.actions * WIDTH + lane] = degree


@inlined
def _note_meetings(world: World, meetings: Reals, seat: Seat, lanes: int) -> None:
    actions, met = seat.actions, world.met
    for lane in range(lanes):
        assume_lane(lane)
        own = world.words[ACTION * WIDTH + lane]
        for other in range(actions):
            weight = met[other * WIDTH + lane]
            if actions * actions > FEW:
                meetings[Word((own * actions + other) * WIDTH + lane)] += weight
                continue
            for action in range(actions):
                meetings[(action * actions + other) * WIDTH + lane] += weight * (action == own)


@inlined
def _meet(world: World, means: Reals, seat: Seat, lanes: int) -> None:
    """Leave what agents learn from in their lanes: the other's action, or the means."""
    actions, met = seat.actions, world.met
    for lane in range(lanes):
        assume_lane(lane)
        other = 0
        for action in range(1, seat.other_actions):
            other = action if met[action * WIDTH + lane] else other
        world.words[(ACTION + 1) * WIDTH + lane] = other
    for action in range(actions if seat.other_actions == 1 else 0):
        for lane in range(lanes):
            assume_lane(lane)
            total = 0.0
            for reply in range(actions):
                total += met[reply * WIDTH + lane] * world.payoffs[action * actions + reply]
            means[action * WIDTH + lane] = total / met[actions * WIDTH + lane]


@inlined
def _add_moves(world: World) -> None:
    actions = len(world.totals)
    for block in range(len(world.blocks) - 1):
        agents = world.agents[world.blocks[block, SLOT] : world.blocks[block + 1, SLOT]]
        for action in range(actions):
            moves = world.moves[(block * actions + action) * WIDTH :]
            for lane in range(len(agents)):
                world.plays[Word(world.kinds[agents[lane]] * actions + action)] += moves[lane]
                moves[lane] = 0


def _phases(number: int, family: Family, seat: Seat, weighted: bool) -> tuple[Phase, Phase]:
    """How the agents of one crew act, and how they then learn.

    What goes agent by agent has loops of its own, so that the others vectorise.
    """
    choose, update, update_store = family.steps
    payoffs, actions = (seat.rows + family.payoffs) * WIDTH, seat.actions
    survey = _weigh_neighbours if weighted else _count_neighbours

    @inlined
    def act(world: World, played: int) -> None:
        for block in range(world.crews[number], world.crews[number + 1]):
            here, after = world.blocks[block], world.blocks[block + 1]
            agents, reals = world.agents[here[SLOT] : after[SLOT]], world.reals[here[REALS] :]
            lanes, moves = min(len(agents), WIDTH), world.moves[block * actions * WIDTH :]
            turns = world.turns[block * WIDTH :]
            for lane in range(lanes):
                assume_lane(lane)
                choose(reals, seat, lane)
            for lane in range(lanes):
                assume_lane(lane)
                own = carry_out(reals, seat, lane, as_uniform(Word(turns[lane])))
                turns[lane] = own
                for action in range(actions):
                    moves[action * WIDTH + lane] += action == own
            for lane in range(lanes):
                assume_lane(lane)
                world.actions[agents[lane]] = turns[lane]

    @inlined
    def learn(world: World, played: int) -> None:
        for block in range(world.crews[number], world.crews[number + 1]):
            here, after = world.blocks[block], world.blocks[block + 1]
            agents, reals = world.agents[here[SLOT] : after[SLOT]], world.reals[here[REALS] :]
            lanes, store = min(len(agents), WIDTH), world.store[here[STORE] : after[STORE]]
            for lane in range(lanes):
                assume_lane(lane)
                world.words[ACTION * WIDTH + lane] = world.turns[Word(block * WIDTH + lane)]
            survey(world, agents, seat)
            _note_meetings(world, world.meetings[block * actions * actions * WIDTH :], seat, lanes)
            _meet(world, reals[payoffs:], seat, lanes)
            for lane in range(lanes):
                assume_lane(lane)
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
    play_round = reduce(_in_turn, (*acting, _show, *learning))

    def play(world: World, first: int, last: int) -> None:
        for played in range(first, last):
            _shuffle(world)
            _draw(world)
            play_round(world, played)
        _add_moves(world)

    return kernel(play, ([(family.name, seat) for family, seat in crews], weighted))
