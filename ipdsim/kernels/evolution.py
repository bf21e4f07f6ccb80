"""The compiled evolving population. It makes the moves of ``agents.evolution``.

Sums over the steps are brought up to date only when a player changes its kind. Under birth-death a
tree of sums picks the parent: its leaves are the kinds or, on a network, the players.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, Indices
from analytic.evolution.process import LEAST_FITNESS
from ipdsim.core.streams import generator_state, stream_words
from ipdsim.kernels.arithmetic import uniform
from ipdsim.kernels.compiler import exact, inlined, kernel
from ipdsim.specifications.evolution import EvolvingPopulation, Neighbours

CALL_WORK = 4_000_000  # neighbours or kinds looked at in one call: some hundredths of a second

_signed = cast(Callable[[Any], int], np.int64)  # numba's int leaves an unsigned number unsigned

# Entries of ``clock``. MUTANT is -1 between two rare mutants.
STEPS, UPDATES, TALLIED, RESIDENT, MUTANT = range(5)


class World(NamedTuple):
    """The memory of one chain."""

    generator: NDArray[np.int64]
    clock: NDArray[np.int64]
    kinds: NDArray[np.uint16]
    cooperation: Floats
    payoffs: Floats
    selection: float
    mutation: float
    first_trial: int  # -1 unless it is a chain of trials
    offsets: NDArray[np.uint32]  # unsigned indices need no wrap-around test
    nodes: NDArray[np.uint32]
    chances: Floats
    returns: Floats
    tree: Floats  # node n is the sum of 2n and 2n + 1
    levels: Floats  # now: each kind's players, then the mean cooperation and payoff
    totals: Floats
    invasions: NDArray[np.int64]


@inlined
def _below(world: World, count: int) -> int:
    return int(uniform(world.generator, 0, 1) * count)


@inlined
def _other_kind(world: World, kind: int) -> int:
    drawn = _below(world, len(world.payoffs) - 1)
    return drawn + (drawn >= kind)


@inlined
def _mutates(world: World) -> bool:
    return world.mutation > 0 and uniform(world.generator, 0, 1) < world.mutation


@inlined
def _neighbour(world: World, player: int, linked: bool) -> int:
    if not linked:
        drawn = _below(world, len(world.kinds) - 1)
        return drawn + (drawn >= player)
    left, running = uniform(world.generator, 0, 1), 0.0
    link = _signed(world.offsets[player])
    for passed in range(link, _signed(world.offsets[player + 1]) - 1):
        running += world.chances[passed]
        link += running <= left
    return _signed(world.nodes[link])


@inlined
def _kind_mean(world: World, table: Floats, kind: int) -> float:
    total = -table[kind, kind]
    for other in range(len(table)):
        total += world.levels[other] * table[kind, other]
    return float(total / (len(world.kinds) - 1))


@inlined
def _mean(world: World, table: Floats, player: int, linked: bool) -> float:
    kind = world.kinds[player]
    if not linked:
        return _kind_mean(world, table, kind)
    total = 0.0
    for link in range(world.offsets[player], world.offsets[player + 1]):
        total += world.chances[link] * table[kind, world.kinds[world.nodes[link]]]
    return total


@inlined
def _set_leaf(world: World, leaf: int, players: float, payoff: float) -> None:
    tree, node = world.tree, len(world.tree) // 2 + leaf
    tree[node] = players * max(1 + world.selection * payoff, LEAST_FITNESS)
    while node > 1:
        node //= 2
        tree[node] = tree[2 * node] + tree[2 * node + 1]


@inlined
def _parent(world: World) -> int:
    tree, node = world.tree, 1
    left = uniform(world.generator, 0, 1) * tree[1]
    while node < len(tree) // 2:
        node *= 2
        if left >= tree[node] and tree[node + 1] > 0:
            left -= tree[node]
            node += 1
    return node - len(tree) // 2


@exact
def _set_fitness(world: World, player: int, linked: bool) -> None:
    """Of the player and its neighbours, or of all kinds."""
    if not linked:
        for kind in range(len(world.payoffs)):
            _set_leaf(world, kind, world.levels[kind], _kind_mean(world, world.payoffs, kind))
        return
    _set_leaf(world, player, 1.0, _mean(world, world.payoffs, player, True))
    for link in range(world.offsets[player], world.offsets[player + 1]):
        other = _signed(world.nodes[link])
        _set_leaf(world, other, 1.0, _mean(world, world.payoffs, other, True))


@inlined
def _tally(world: World, steps: int) -> None:
    """Count the present state for every step up to this one."""
    for quantity in range(len(world.levels)):
        world.totals[quantity] += (steps - world.clock[TALLIED]) * world.levels[quantity]
    world.clock[TALLIED] = steps


@inlined
def _shift(world: World, table: Floats, player: int, old: int, new: int, linked: bool) -> float:
    """What the table's mean gains by this change. The levels leave the player out."""
    total, size = 0.0, len(world.kinds)
    if not linked:
        for kind in range(len(table)):
            gain = table[new, kind] - table[old, kind] + table[kind, new] - table[kind, old]
            total += world.levels[kind] * gain
        return total / (size * (size - 1))
    for link in range(world.offsets[player], world.offsets[player + 1]):
        kind = world.kinds[world.nodes[link]]
        total += world.chances[link] * (table[new, kind] - table[old, kind])
        total += world.returns[link] * (table[kind, new] - table[kind, old])
    return total / size


@inlined
def _change(world: World, player: int, new: int, linked: bool, birth_death: bool) -> None:
    old, levels, kinds = world.kinds[player], world.levels, len(world.payoffs)
    if world.mutation > 0:
        _tally(world, world.clock[STEPS])
    levels[old] -= 1
    if world.mutation > 0:
        levels[kinds] += _shift(world, world.cooperation, player, old, new, linked)
        levels[kinds + 1] += _shift(world, world.payoffs, player, old, new, linked)
    levels[new] += 1
    world.kinds[player] = new
    if birth_death:
        _set_fitness(world, player, linked)


@inlined
def _update(world: World, linked: bool, birth_death: bool) -> None:
    kinds = world.kinds
    if birth_death:
        parent = _parent(world)
        player = _neighbour(world, parent, True) if linked else _below(world, len(kinds))
        new = _signed(kinds[parent]) if linked else parent
        if _mutates(world):
            new = _other_kind(world, new)
    else:
        player = _below(world, len(kinds))
        if _mutates(world):
            new = _other_kind(world, kinds[player])
        else:
            other = _neighbour(world, player, linked)
            new = _signed(kinds[other])
            if new == kinds[player]:
                return
            own = _mean(world, world.payoffs, player, linked)
            lead = world.selection * (_mean(world, world.payoffs, other, linked) - own)
            # Kernels assume finite numbers, and no draw can tell e^-700 from 0.
            if uniform(world.generator, 0, 1) * (1 + math.exp(min(-lead, 700.0))) >= 1:
                return
    if new != kinds[player]:
        _change(world, player, new, linked, birth_death)


@exact
def _recount(world: World, linked: bool, birth_death: bool) -> None:
    """Work out the players of each kind and the tree, from the kinds alone."""
    for kind in range(len(world.payoffs)):
        world.levels[kind] = 0
    for kind in world.kinds:
        world.levels[kind] += 1
    if birth_death and linked:
        for player in range(len(world.kinds)):
            _set_leaf(world, player, 1.0, _mean(world, world.payoffs, player, True))
    elif birth_death:
        _set_fitness(world, 0, False)


@exact
def _add_mutant(world: World, linked: bool, birth_death: bool) -> None:
    kinds = len(world.payoffs)
    if world.first_trial >= 0:
        pair = (world.first_trial + world.clock[STEPS]) % (kinds * (kinds - 1))
        resident, mutant = divmod(pair, kinds - 1)
        mutant += mutant >= resident
        for player in range(len(world.kinds)):
            world.kinds[player] = resident
        _recount(world, linked, birth_death)
    else:
        resident = _signed(world.kinds[0])
        mutant = _other_kind(world, resident)
    player = _below(world, len(world.kinds))
    if birth_death and linked:
        player = _neighbour(world, player, True)
    _change(world, player, mutant, linked, birth_death)
    world.clock[RESIDENT], world.clock[MUTANT] = resident, mutant


@inlined
def _end_invasion(world: World) -> None:
    clock, kind, kinds = world.clock, world.kinds[0], len(world.payoffs)
    world.invasions[int(kind == clock[MUTANT]), clock[RESIDENT], clock[MUTANT]] += 1
    world.levels[kinds] = world.cooperation[kind, kind]
    world.levels[kinds + 1] = world.payoffs[kind, kind]
    clock[STEPS] += 1
    clock[MUTANT] = -1
    _tally(world, clock[STEPS])


@cache
def _compiled(linked: bool, birth_death: bool) -> Callable[[World, int, int], None]:
    def evolve(world: World, last: int, updates: int) -> None:
        clock, rare = world.clock, world.mutation == 0
        if clock[UPDATES] == 0:
            _recount(world, linked, birth_death)
        while updates and clock[STEPS] < last:
            if rare and clock[MUTANT] < 0:
                _add_mutant(world, linked, birth_death)
            _update(world, linked, birth_death)
            updates -= 1
            clock[UPDATES] += 1
            if not rare:
                clock[STEPS] += 1
            elif world.levels[world.kinds[0]] == len(world.kinds):
                _end_invasion(world)
        _tally(world, clock[STEPS])

    return kernel(evolve, (linked, birth_death))


class CompiledChain:
    """A ``RunningChain``."""

    def __init__(
        self, population: EvolvingPopulation, seed: int, replicate: int, trials: bool = False
    ) -> None:
        process, count = population.process, len(population.payoffs)
        kinds, links = population.first_kinds(replicate), population.neighbours(seed, replicate)
        self._population, self._kernel = population, _compiled(bool(links), process.birth_death)
        tables = [
            np.array(one, float, order="C") for one in (population.cooperation, population.payoffs)
        ]
        levels = np.append(np.zeros(count), [_first_mean(one, kinds, links) for one in tables])
        leaves = (process.size if links else count) if process.birth_death else 1
        width = int(np.diff(links.offsets).max()) if links else count
        self._updates = 1 + CALL_WORK // (count + width ** (1 + process.birth_death))
        offsets, nodes, chances, returns = links or np.zeros((4, 0))
        self.totals = np.zeros(count + 2)
        self.invasions = np.zeros((2, count, count), np.int64)
        self._world = World(
            generator_state(stream_words(seed, 1, first=replicate)[0]).view(np.int64),
            np.array([0, 0, 0, 0, -1], np.int64),
            kinds.astype(np.uint16),
            tables[0],
            tables[1],
            float(process.selection),
            float(process.mutation),
            replicate if trials else -1,
            offsets.astype(np.uint32),
            nodes.astype(np.uint32),
            chances,
            returns,
            np.zeros(2 << (leaves - 1).bit_length()),
            levels,
            self.totals,
            self.invasions,
        )

    def advance(self, last: int) -> int:
        self._kernel(self._world, last, self._updates)
        steps, updates = self._world.clock[[STEPS, UPDATES]].tolist()
        self._population.check_patience(updates, steps)
        return int(steps)


def _first_mean(table: Floats, kinds: Indices, links: Neighbours | None) -> float:
    size = len(kinds)
    if links:
        own = np.repeat(kinds, np.diff(links.offsets))
        return float(links.chances @ table[own, kinds[links.nodes]] / size)
    counts = np.bincount(kinds, minlength=len(table))
    return float((counts @ table @ counts - counts @ np.diag(table)) / (size * (size - 1)))
