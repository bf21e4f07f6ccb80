"""The ladder of two players given as callables: polynomials of ever higher degree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from analytic.core.arrays import Indices
from analytic.core.errors import UnresolvedError
from analytic.markov.chain import Chain
from analytic.markov.finite import FiniteChain
from analytic.markov.ladder import DENSITIES, MAX_COST, Ladder
from analytic.rules.adaptive import Table
from analytic.rules.axes import Axis, ExactAxis, FittedAxis
from analytic.rules.chart import Chart
from analytic.rules.enumeration import MAX_FINITE, finite_states
from analytic.rules.play import Tables, played
from analytic.rules.product import Product
from analytic.rules.reach import LONGEST, Reach, UnboundedError

MAX_COORDINATES = 2
# Polynomials on each rung, by dimension. The degree grows by a fifth or more.
COUNTS = {
    1: (8, 12, 16, 21, 28, 37, 49, 64, 84, 110, 145, 190, 250, 330),
    2: (21, 32, 50, 75, 112, 170, 255, 380),
}
ROUGH = (
    1e-2  # a misfit of a player's chances above which a rung is skipped, if a later one is under
)
LATEST_FIRST = 115  # polynomials
JAGGED, JAGGED_SHARE = 3e-2, 0.03  # a misfit that finer rungs seldom mend, and the work left to it
PLAIN = 30  # up to this many polynomials, finding where play goes costs more than it gains
PLAYED = 3000  # rounds that show where play goes
MAX_WORK = 1.5e10  # as ``Product.work`` measures it: some ten seconds for one question


class FiniteLadder(Ladder):
    is_exact, learns = True, False

    def __init__(self, chain: FiniteChain, actions: tuple[int, int]) -> None:
        self.chain, self.actions = chain, actions

    def rungs(
        self, rounds: float = math.inf, most: float = MAX_COST
    ) -> Iterator[tuple[float, Chain]]:
        return ((density, self.chain) for density in DENSITIES)


class Seat:
    """What one player's states are like. ``finite`` says that it is a machine."""

    def __init__(self, table: Table, finite: bool = False) -> None:
        self.table, self._finite = table, finite

    @cached_property
    def reach(self) -> Reach | UnboundedError | ValueError:
        """For ever, or else why not: a rule may be undefined after more rounds than are played."""
        try:
            return Reach(self.table)
        except (UnboundedError, ValueError) as error:
            return error

    @cached_property
    def states(self) -> list[int] | None:
        """All of them, if they are few enough."""
        if self._finite or (isinstance(self.reach, Reach) and self.reach.is_abrupt):
            try:
                return finite_states(self.table)
            except ValueError as error:
                self.reach = error
        return None

    def within(self, rounds: float) -> Reach:
        if self._finite:
            raise UnresolvedError(f"a rule is solved against up to {MAX_FINITE:,} states.")
        if not isinstance(reach := self.reach, Reach):
            if rounds > LONGEST:
                raise reach
            reach = Reach(self.table, rounds)
        if not reach.hull.dimension:
            raise UnresolvedError(f"{self.table.player.name} moves by no more than rounding does.")
        if (count := reach.hull.dimension) > MAX_COORDINATES:
            names = ", ".join(f"state[{index}]" for index in reach.hull.moving[:5])
            raise UnresolvedError(
                f"{self.table.player.name} has {count} moving coordinates "
                f"({names}{', ...' * (count > 5)}), and the limit is {MAX_COORDINATES}."
            )
        table, known = self.table, [n for n, age in reach.ages.items() if age < reach.depth]
        places = table.player.rare(table.array(known), table.usual, reach.depth)
        reach.rare = [known[place] for place in places]
        return reach


class RuleLadder(Ladder):
    def __init__(self, row: Seat, column: Seat) -> None:
        self.seats = row, column
        self.tables = row.table, column.table
        self.actions = row.table.actions, column.table.actions
        self._fits: dict[float, _Fits] = {}

    @property
    def is_bounded(self) -> bool:
        return all(seat.states or isinstance(seat.reach, Reach) for seat in self.seats)

    def rungs(
        self, rounds: float = math.inf, most: float = MAX_COST
    ) -> Iterator[tuple[float, Product]]:
        fits = self._fits_for(rounds)
        for rung, density in enumerate(DENSITIES):
            if (chain := fits.chain(rung, MAX_WORK * most / MAX_COST)) is None:
                return
            yield density, chain

    def is_jagged(self, rounds: float = math.inf) -> bool:
        return self._fits_for(rounds).is_jagged

    def _fits_for(self, rounds: float) -> "_Fits":
        rounds = math.inf if self.is_bounded else rounds
        if rounds not in self._fits:
            sources = [seat.states or seat.within(rounds) for seat in self.seats]
            self._fits = {rounds: _Fits(self.tables, sources, rounds)}
        return self._fits[rounds]


@dataclass(eq=False)
class _Fits:
    """The axes and chains of one match, built as they are asked for."""

    tables: Tables
    sources: list[Reach | list[int]]
    rounds: float

    def __post_init__(self) -> None:
        self._axis, self._chart = cache(self._new_axis), cache(Chart.best)
        self._first = cache(self._first_level)
        self._chains: dict[int, Product] = {}
        self._reaches = [source for source in self.sources if isinstance(source, Reach)]

    def chain(self, rung: int, most: float) -> Product | None:
        levels, counts = list[int](), list[int]()
        for seat, source in enumerate(self.sources):
            if isinstance(source, Reach):
                levels.append(self._first(seat) + rung)
                counts += COUNTS[source.hull.dimension][levels[-1] :][:1]
            else:
                levels.append(0)
                counts.append(len(source))
        memory = max(reach.memory for reach in self._reaches)
        most *= JAGGED_SHARE if self.is_jagged else 1
        if len(counts) < 2 or Product.work_of(counts, self.tables[0].outcomes, memory) > most:
            return None
        if rung not in self._chains:
            row, column = map(self._axis, (0, 1), levels)
            self._chains[rung] = Product(row, column, self.rounds)
        return self._chains[rung]

    @cached_property
    def is_jagged(self) -> bool:
        """Whether a player has two coordinates, and chances that no early rung comes near."""
        last = sum(count <= LATEST_FIRST for count in COUNTS[2]) - 1
        return any(
            all(self._axis(seat, level).misfit > JAGGED for level in range(last + 1))
            for seat, source in enumerate(self.sources)
            if isinstance(source, Reach) and source.hull.dimension == 2
        )

    def _first_level(self, seat: int) -> int:
        reach = self.sources[seat]
        assert isinstance(reach, Reach)
        counts = [count for count in COUNTS[reach.hull.dimension] if count <= LATEST_FIRST]
        fine = (level for level in range(len(counts)) if self._axis(seat, level).misfit < ROUGH)
        return min(next(fine, len(counts) // 2), len(COUNTS[reach.hull.dimension]) - 6)

    def _new_axis(self, seat: int, level: int) -> Axis:
        source = self.sources[seat]
        if not isinstance(source, Reach):
            return ExactAxis(self.tables[seat], source)
        count = COUNTS[source.hull.dimension][level]
        visited = self._visited[seat] if count > PLAIN or self.rounds < math.inf else None
        if visited is not None:
            source.add(visited)
        coarser = self._axis(seat, level - 1) if level else None
        assert coarser is None or isinstance(coarser, FittedAxis)
        return FittedAxis(source, self._chart(source), count, coarser, visited)

    @cached_property
    def _visited(self) -> Indices:
        """[seat, round, run]."""
        memory = max(reach.memory for reach in self._reaches)
        length = int(self.rounds if self.rounds < math.inf else np.clip(20 * memory, 100, 1000))
        starts = [(0, 0)] * max(PLAYED // length, 8)
        if self.rounds == math.inf:  # play may seldom come to an extreme, and then stay long
            row, column = (s.ends if isinstance(s, Reach) else {} for s in self.sources)
            starts += [(row.get(x, 0), column.get(x, 0)) for x in row or column]
        return played(self.tables, starts, length, seed=0)
