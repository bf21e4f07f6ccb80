"""The compiled engine of a population: it lays out the memory of each replicate."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from ipdsim.core.errors import UnsolvableError
from ipdsim.core.streams import generator_state
from ipdsim.kernels.alignment import aligned_zeros
from ipdsim.kernels.arithmetic import GENERATOR_ROWS
from ipdsim.kernels.factory import family_of
from ipdsim.kernels.lanes import (
    FAULT,
    FIRST_SEAT,
    SEQUENCE,
    WIDTH,
    Reals,
    Seat,
    Sitting,
    Words,
)
from ipdsim.kernels.population import (
    REALS,
    SLOT,
    STORE,
    Crew,
    Numbers,
    World,
    population_kernel,
)
from ipdsim.specifications.networks.named import Complete, Links, Network, RandomPairing
from ipdsim.specifications.population import Population
from ipdsim.specifications.replicate import Replicate

REPLAYED_MOVES = 2**22  # at a time, so that Ctrl-C is soon noticed
MAX_BYTES = 4 * 10**9  # for one replicate

Adjacency = tuple[Numbers, Numbers, Reals]
Places = NDArray[np.intp]


class Template:
    """What all replicates of a population share: the kernel, first columns and fixed links."""

    def __init__(self, population: Population, careful: bool = False) -> None:
        self.population, self.is_careful = population, careful
        layouts, self.columns, memo = defaultdict(list), [], dict[Any, Any]()
        for kind in range(len(population.seated)):
            crew, reals, store = self._start(kind, memo)
            self.columns.append((reals, store))
            layouts[crew, len(store)].append(kind)
        self.crews = tuple(
            sorted({crew for crew, _ in layouts}, key=lambda crew: (crew[0].name, repr(crew[1])))
        )
        self.layouts = [
            [kinds for (owner, _), kinds in layouts.items() if owner == crew] for crew in self.crews
        ]
        self.bytes = self._bytes()
        if self.bytes > MAX_BYTES:
            raise UnsolvableError(
                f"one replicate of this population takes {self.bytes / 1e9:,.1f} GB, and the limit "
                f"is {MAX_BYTES / 1e9:g} GB. Use fewer agents or a shorter memory."
            )
        network = population.network
        self.kernel = population_kernel(self.crews, network.weights is not None)
        self.adjacency = None
        if isinstance(network, Complete):
            self.adjacency = np.zeros(0, np.uint32), np.zeros(0, np.uint32), np.zeros(0)
        elif not (network.is_random or isinstance(network, RandomPairing)):
            self.adjacency = _adjacency(network, network.links(np.random.default_rng(0)))

    @cached_property
    def careful(self) -> "Template":
        return Template(self.population, careful=True)

    def _start(self, kind: int, memo: dict[Any, Any]) -> tuple[Crew, Reals, Reals]:
        player, game = self.population.seated[kind], self.population.game
        # Between two agents the means are the payoffs themselves, so this serves pairs too.
        sitting = Sitting(game, 0, WIDTH, player.learns_from_earnings(game), self.is_careful, memo)
        family, (actions, others) = family_of(player, sitting), sitting.payoffs.shape
        rows, store = family.start(player, sitting)
        seat = Seat(0, actions, others, WIDTH, FIRST_SEAT, FIRST_SEAT + actions)
        return (
            (family, seat),
            np.concatenate([[self.population.noise], np.ones(actions), rows]),
            store,
        )

    def _bytes(self) -> int:
        population, network = self.population, self.population.network
        actions = len(population.game.row)
        numbers = network.agents * (actions * actions + actions + 4)
        for kinds in (kinds for layouts in self.layouts for kinds in layouts):
            lanes = _whole_blocks(sum(population.sizes[kind] for kind in kinds))
            numbers += lanes * sum(map(len, self.columns[kinds[0]]))
        return 8 * (numbers + 5 * network.link_count * network.is_random)

    def blocks(self, kinds: Numbers) -> tuple[Words, Words, Numbers, Reals, Reals]:
        """The first fields of a ``World`` whose agents are of these kinds."""
        crews, sizes, members, parts = [0], [(0, 0, 0)], [], []
        for (family, _), layouts in zip(self.crews, self.layouts, strict=True):
            for layout in layouts:
                agents = np.flatnonzero(np.isin(kinds, layout)).astype(np.uint32)
                places = np.zeros(_whole_blocks(len(agents)), np.intp)
                places[: len(agents)] = np.searchsorted(layout, kinds[agents])
                tables = [np.array([self.columns[kind][i] for kind in layout]) for i in (0, 1)]
                rows = [table.shape[1] * WIDTH for table in tables]
                left = range(len(agents), 0, -WIDTH)
                sizes += [(min(lanes, WIDTH), rows[0], rows[1]) for lanes in left]
                members.append(agents)
                parts.append((tables, places.reshape(-1, WIDTH), (False, family.by_lane)))
            crews.append(len(sizes) - 1)
        blocks = np.cumsum(sizes, axis=0)
        reals, store = (
            _in_lanes([(tables[i], places, by_lane[i]) for tables, places, by_lane in parts], size)
            for i, size in enumerate(blocks[-1, REALS:])
        )
        return np.array(crews), blocks, np.concatenate(members), reals, store


class CompiledRun:
    """One replicate in the compiled engine."""

    def __init__(self, template: Template, setting: Replicate) -> None:
        self._setting, self.kinds = setting, setting.kinds
        self._played = self._forgot = 0
        self._rehearsals: list[tuple[Places, Places, Places, int, int]] = []
        self._begin(template)

    def _begin(self, template: Template) -> None:
        self._template, setting = template, self._setting
        network = template.population.network
        adjacency = template.adjacency or _adjacency(network, setting.links)
        world = _world(template, setting.kinds, adjacency)._replace(
            generator=generator_state(setting.words).view(np.int64)
        )
        if isinstance(network, RandomPairing):
            world = world._replace(seats=np.arange(network.agents, dtype=np.uint32))
        self._world, self.actions = world, world.actions
        self.plays = world.plays.reshape(-1, len(world.totals))

    @property
    def meetings(self) -> Reals:
        """[agent, own action, neighbour's]"""
        world, actions = self._world, len(self._world.totals)
        blocks, lanes = np.divmod(world.places, WIDTH)
        return world.meetings.reshape(-1, actions, actions, WIDTH)[blocks, :, :, lanes]

    def play(self, first: int, last: int) -> None:
        self._template.kernel(self._world, first, last)
        self._played = last
        self._check()

    def _check(self) -> None:
        """Begin again carefully if an agent has a fault, and raise its error if it has one then."""
        world, template = self._world, self._template
        for number, (family, seat) in enumerate(template.crews):
            if family.explain is None:
                continue
            blocks = world.blocks[world.crews[number] : world.crews[number + 1] + 1]
            faults = world.reals[
                blocks[:-1, REALS, None] + (seat.rows + FAULT) * WIDTH + np.arange(WIDTH)
            ]
            if faults.any() and not template.is_careful:
                self._play_again()
                return
            for block, lane in np.argwhere(faults)[:1]:
                here, after = blocks[block], blocks[block + 1]
                rows = world.reals[here[REALS] + lane : after[REALS] : WIDTH][seat.rows :]
                kind = world.kinds[world.agents[here[SLOT] + lane]]
                raise family.explain(template.population.seated[kind], seat, rows)

    def _play_again(self) -> None:
        rehearsals, last, forgot = self._rehearsals, self._played, self._forgot
        self._rehearsals, self._played = [], 0
        self._begin(self._template.careful)
        for mark in sorted({forgot, last, *(rehearsal[3] for rehearsal in rehearsals)}):
            step = max(REPLAYED_MOVES // len(self.kinds), 1)
            for first in range(self._played, mark, step):
                self.play(first, min(first + step, mark))
            if mark == forgot:
                self.forget_meetings()
            for rehearsal in rehearsals:
                if rehearsal[3] == mark:
                    self.rehearse(*rehearsal)

    def rehearse(
        self, agents: Places, own: Places, other: Places, played: int, rounds: int
    ) -> None:
        """The agents visit a small world, where each faces a stand-in that only shows an action."""
        count = len(agents)
        offsets = np.arange(count + 1, dtype=np.uint32)
        adjacency = offsets, count + offsets[:-1], np.ones(count)
        held = np.append(own, other).astype(np.uint8)
        stage = _world(self._template, self.kinds[agents], adjacency)
        stage = stage._replace(held=held, actions=held.copy())
        self._copy_lanes(self._world, agents, stage, np.arange(count))
        self._template.kernel(stage, played, played + rounds)
        self._copy_lanes(stage, np.arange(count), self._world, agents)
        self._rehearsals.append((agents, own, other, played, rounds))
        self._check()

    def _copy_lanes(self, source: World, agents: Places, target: World, places: Places) -> None:
        """Give the agents at ``places`` of the target the memories of the source's ``agents``."""
        by_lane = np.array([family.by_lane for family, _ in self._template.crews])
        for name, column, turned in ("reals", REALS, by_lane & False), ("store", STORE, by_lane):
            memories = getattr(source, name)[_lanes(source, agents, column, turned)]
            getattr(target, name)[_lanes(target, places, column, turned)] = memories

    def forget_meetings(self) -> None:
        self._world.meetings[:], self._forgot = 0, self._played


def _world(template: Template, kinds: NDArray[np.int32], adjacency: Adjacency) -> World:
    """Agents of these kinds before their first round, with fixed links and a blank generator."""
    population, (offsets, neighbours, weights) = template.population, adjacency
    agents, actions = len(kinds), len(population.game.row)
    crews, blocks, members, reals, store = template.blocks(kinds.view(np.uint32))
    lanes, places = (len(blocks) - 1) * WIDTH, np.empty(agents, np.uint32)
    places[members] = np.flatnonzero(np.arange(WIDTH) < np.diff(blocks[:, SLOT])[:, None])
    return World(
        crews,
        blocks,
        members,
        reals,
        store,
        words=aligned_zeros(SEQUENCE * WIDTH, np.int64),
        generator=np.zeros(GENERATOR_ROWS, np.int64),
        places=places,
        turns=aligned_zeros(lanes, np.int64),
        seats=np.zeros(0, np.uint32),
        offsets=offsets,
        neighbours=neighbours,
        weights=weights,
        kinds=kinds.view(np.uint32),
        payoffs=population.game.payoffs[0].flatten(),
        actions=np.zeros(agents, np.uint8),
        totals=np.zeros(actions, np.int64),
        held=np.zeros(0, np.uint8),
        counted=aligned_zeros((actions + 1) * WIDTH, np.int32),
        met=aligned_zeros((actions + 1) * WIDTH, np.float64),
        moves=aligned_zeros(lanes * actions, np.int64),
        plays=np.zeros(len(population.players) * actions, np.int64),
        meetings=aligned_zeros(lanes * actions * actions, np.float64),
    )


def _lanes(world: World, agents: Places, column: int, by_lane: NDArray[np.bool_]) -> Places:
    """Where these agents' rows are in ``reals`` or in ``store``, agent after agent.

    ``by_lane`` says of each crew whether its blocks are [lane, row].
    """
    blocks, lanes = np.divmod(world.places[agents].astype(np.intp), WIDTH)
    rows = np.diff(world.blocks[:, column])[blocks] // WIDTH
    turned = np.repeat(by_lane, np.diff(world.crews))[blocks]
    firsts = world.blocks[blocks, column] + lanes * np.where(turned, rows, 1)
    within = np.arange(rows.sum()) - np.repeat(np.cumsum(rows) - rows, rows)
    return np.asarray(
        np.repeat(firsts, rows) + np.repeat(np.where(turned, 1, WIDTH), rows) * within
    )


def _whole_blocks(lanes: int) -> int:
    return -(-lanes // WIDTH) * WIDTH


def _in_lanes(parts: list[tuple[Reals, Places, bool]], size: int) -> Reals:
    """Blocks of the table's rows that ``places[block, lane]`` name, end to end."""
    memory, filled = aligned_zeros(size, np.float64), 0
    for table, places, by_lane in parts:
        blocks = memory[filled : filled + places.size * table.shape[1]]
        filled += len(blocks)
        view = blocks.reshape(len(places), WIDTH, table.shape[1])
        if not by_lane:
            view = blocks.reshape(len(places), table.shape[1], WIDTH).swapaxes(1, 2)
        step = max(1, 1000 // max(1, table.shape[1]))  # so that the copy on the way stays small
        for first in range(0, len(places), step):
            view[first : first + step] = table[places[first : first + step]]
    return memory


def _adjacency(network: Network, links: Links) -> Adjacency:
    """Where each agent's neighbours begin, the neighbours in ascending order, and their weights.

    An agent's weights are divided by its greatest, so no sum overflows and equal ones are all 1.
    """
    ends, given = (links.ravel(), links[:, ::-1].ravel()), network.weights
    entries = np.ones(links.size, bool) if given is None else np.repeat(given, 2)
    matrix = coo_array((entries, ends), shape=(network.agents,) * 2).tocsr()
    weights = np.zeros(0)
    if given is not None:
        greatest = np.maximum.reduceat(matrix.data, matrix.indptr[:-1])
        weights = matrix.data / np.repeat(greatest, np.diff(matrix.indptr))
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), weights
