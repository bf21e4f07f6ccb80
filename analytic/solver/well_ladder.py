"""The wells on each rung of a ladder.

What happens inside a well converges much sooner than the rates of crossing between wells. So the
first costly rung on which the wells are clear becomes the *guide*. Crossings on all finer grids
start from its wells, and all finer wells take over its anchors. From there the wells and the
crossings can each be refined without the other.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from analytic.core.effort import afford
from analytic.core.errors import UnresolvedError
from analytic.markov.chain import Chain, Gridded, cost
from analytic.markov.ladder import Ladder
from analytic.markov.leaps import Planar
from analytic.markov.wells import Wells, find_wells, has_several_wells
from analytic.solver.refinement import error_of

MAX_COST = 3e7  # finding m wells takes 2m orbits
# Transitions followed on one rung, at 1 to 5 ns each. The whole ladder takes twice its last rung.
MAX_SEARCH_WORK = 1.2e9
LABORIOUS = MAX_SEARCH_WORK / 4  # a search after which two more rungs fit at most
COSTLY = 3e5  # from here the wells of one rung take a twentieth of a second or more
# The errors up to which wells are clear: of their frequencies, and of the chance to fall into each.
CLEAR_INSIDE, CLEAR_DIVIDE = 0.05, 0.1


class Rung(NamedTuple):
    chain: Chain
    density: float
    wells: Wells


class WellLadder:
    def __init__(self, ladder: Ladder) -> None:
        self.ladder = ladder
        self._wells: dict[float, Wells | None] = {}

    def grids(self) -> Iterator[tuple[Chain, float]]:
        """The chains that are small enough to search, each with its density."""
        for density, chain in self.ladder.rungs(most=MAX_COST):
            if cost(chain) > MAX_COST:
                return
            if isinstance(chain, Planar):
                chain.is_hard = True
            yield chain, density

    def has_several(self) -> bool:
        """Whether there are several wells, on the first rung that can tell."""
        for _, (chain, density) in zip(range(3), self.grids(), strict=False):
            if (wells := self._wells.get(self._key(density))) is not None:
                return len(wells) > 1
            with suppress(UnresolvedError, np.linalg.LinAlgError):
                return has_several_wells(chain)
        return False

    def rungs(self) -> Iterator[Rung]:
        previous: Rung | None = None
        failures = 0
        for index, (chain, density) in enumerate(self.grids()):
            work = search_work(previous, chain) if previous else 0
            # Two rungs give no estimate that is fine enough, so the third is always tried.
            if failures > 2 or (index > 2 and work > MAX_SEARCH_WORK):
                return
            if (key := self._key(density)) not in self._wells:
                afford(work)
                try:
                    self._wells[key] = _matched(chain, find_wells(chain), previous)
                except (UnresolvedError, np.linalg.LinAlgError):
                    self._wells[key] = None
            if (wells := self._wells[key]) is None:
                failures += 1
            else:
                yield (previous := Rung(chain, density, wells))

    def _key(self, density: float) -> float:
        return 0 if self.ladder.is_exact else density  # an exact chain is on every rung


class Ascent:
    """One way up. If ``apart``, the wells wait on the guide until ``step`` asks for finer ones."""

    def __init__(self, ladder: WellLadder, apart: bool) -> None:
        self._ladder, self._rungs, self._apart = ladder, ladder.rungs(), apart
        self.alike: list[Rung] = []  # the latest rungs, as far back as they have the same wells
        self.guide: Rung | None = None

    @property
    def last(self) -> Rung:
        return self.alike[-1]

    @property
    def waits(self) -> bool:
        return self._apart and self.guide is not None

    def grids(self) -> Iterator[tuple[Chain, float]]:
        """Ever finer grids for the crossings. Unless the wells wait, they are on the same."""
        for chain, density in self._ladder.grids():
            while not (self.waits or (self.alike and self.last.density >= density)):
                if not self.step():
                    return
            if self.last.density <= density:
                yield self.last.chain if self.last.density == density else chain, density

    def step(self) -> bool:
        """Finds the wells of the next rung, if there is one."""
        if (rung := next(self._rungs, None)) is None:
            return False
        alike = self._like_the_last(rung) if self.alike else None
        if alike is None:
            self.alike, self.guide = [], None
        self.alike.append(alike or rung)
        if self.guide is None and _can_guide(self.alike):
            self.guide = rung
        return True

    def _like_the_last(self, rung: Rung) -> Rung | None:
        """The rung with the guide's anchors, if there is one. None if it has other wells."""
        if len(rung.wells) != len(self.last.wells):
            return None
        if self.guide is None:
            return rung
        assert isinstance(rung.chain, Gridded)
        places = rung.chain.places(self.guide.chain, self.guide.wells.anchors)
        if not ((rung.wells.memberships * places).sum(axis=1) > 0.5).all():
            return None
        return rung._replace(wells=rung.wells.anchored(places))


def search_work(rung: Rung, finer: Chain) -> float:
    """About what it takes to find the wells again."""
    return rung.wells.work * finer.size / rung.chain.size


def _can_guide(alike: list[Rung]) -> bool:
    chain, _, wells = alike[-1]
    if len(alike) < 3 or len(wells) < 2 or not isinstance(chain, Gridded) or cost(chain) < COSTLY:
        return False
    inside = error_of([w.distributions @ c.chances.T for c, _, w in alike[-3:]], together=True)
    divide = error_of([w.memberships @ c.start() for c, _, w in alike[-3:]], together=True)
    return bool(inside < CLEAR_INSIDE and divide < CLEAR_DIVIDE)


def _matched(chain: Chain, wells: Wells, previous: Rung | None) -> Wells:
    """The wells in the order of the most alike on the rung before."""
    if previous is None or len(previous.wells) != len(wells):
        return wells
    before = previous.wells.distributions @ previous.chain.chances.T
    now = wells.distributions @ chain.chances.T
    distances = np.nan_to_num(np.abs(before[:, None] - now).sum(axis=2), posinf=4)
    if len(set(nearest := distances.argmin(axis=1))) == len(wells):
        return wells.reordered(nearest)
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    return wells.reordered(linear_sum_assignment(distances)[1])
