"""Open-ended evolution: chains of mutants that are drawn from ranges, and their time averages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from analytic.core.arrays import Floats
from ipdsim.core.streams import generator_state, stream_words
from ipdsim.evolution.averages import REMEMBERING_LEVEL, UNSETTLED, Averages, Sums
from ipdsim.evolution.chains import FEWEST_CHAINS, POINTS, Chains, Path, play
from ipdsim.evolution.mutants import CHANCES, Mutants, Values
from ipdsim.evolution.setting import Setting
from ipdsim.kernels import mutants as compiled
from ipdsim.kernels.mutants import PARAMETERS
from ipdsim.specifications.run import Run

CALL_TERMS = 20_000_000  # of fixation sums in one call, at the very most

# A probe has not met the chains if it is off by this many of their standard deviations, and by this
# share of the possible range besides, which one long-lived resident can add to a rare kind.
APART_DEVIATIONS, APART_SHARE = 4, 0.1
# Of the chains' averages in the warm-up with those that count: a memory as long as the run.
HELD_CORRELATION = 0.7
# Of the chains, that keep one resident through the second half of the warm-up. Residents that last
# so long are slow to arrive as well, and the averages creep towards them.
LASTING_SHARE = 1 / 3
ROUNDING = 1e-12  # which is no change, and no difference


class Payoffs(NamedTuple):
    """A kernel, and what makes one chain's own copy of the matches that it reads."""

    mutate: compiled.Mutate
    matches: Callable[[], object]


class MutantChain:
    """A ``RunningChain`` without invasions. It notes its state at each step where it pauses."""

    invasions: NDArray[np.int64]

    def __init__(
        self, world: compiled.World, payoffs: Payoffs, seed: int, number: int, start: Floats
    ) -> None:
        words = generator_state(stream_words(seed, 1, first=number)[0]).view(np.int64)
        self.totals, self._done = np.zeros(len(world.totals)), 0
        self._world = world._replace(
            generator=words,
            resident=start.copy(),
            takeovers=np.zeros(1, np.int64),
            totals=self.totals,
        )
        self._mutate, self._matches = payoffs.mutate, payoffs.matches()
        self.residents, self.takeovers = {0: start}, {0: 0}

    def advance(self, last: int) -> int:
        mutants = min(last - self._done, 1 + CALL_TERMS // max(self._world.size, 100))
        self._mutate(self._world, self._matches, mutants)
        self._done += mutants
        if self._done == last:
            self.residents[last] = self._world.resident.copy()
            self.takeovers[last] = int(self._world.takeovers[0])
        return self._done


class Played(NamedTuple):
    """``means`` is [chain, quantity], and ``residents`` is a sample, [resident, parameter]."""

    chains: Chains
    means: Floats
    residents: Floats


@dataclass(frozen=True, eq=False)
class OpenEnded:
    """Chains begin with each of the ``starts`` in turn, and probes at the ends of the ranges."""

    mutants: Mutants
    setting: Setting
    starts: Sequence[Sequence[float]]
    run: Run

    @cached_property
    def parameters(self) -> list[Values]:
        """Those that the kernel draws."""
        given = list(self.mutants.drawn.values())
        return given + [Values((0.0,))] * (PARAMETERS - len(given))

    @cached_property
    def ends(self) -> Floats:
        """[end, parameter]."""
        return np.array([[end(own.values) for own in self.parameters] for end in (min, max)], float)

    @property
    def replicates(self) -> int:
        return self.run.replicates or FEWEST_CHAINS

    @cached_property
    def possible(self) -> Floats:
        """[end, quantity]: the shares of the time, cooperation, payoff and the traits."""
        shares = np.outer([0.0, 1.0], np.ones(self._shares + 1))
        payoffs = self.setting.game.payoffs
        return np.column_stack([shares, [payoffs.min(), payoffs.max()], self.ends[:, self._traits]])

    @property
    def means(self) -> slice:
        """The quantities other than the shares of the time."""
        return slice(self._shares, None)

    def play(self, payoffs: Payoffs, steps: int) -> Played:
        count = self.replicates
        sums, path, chains = self._chains(payoffs, steps, count, self.corners(count * steps))
        early, warm_up, _ = sums.marks
        # No draw brings a first resident back, so it is no part of the long run.
        lingers = any(not chain.takeovers[warm_up] for chain in chains[:count])
        kept = sum(chain.takeovers[early] == chain.takeovers[warm_up] for chain in chains[:count])
        lasting = kept > LASTING_SHARE * count
        means = sums.means(2)[:count]
        counts = np.rint(means[:, : self._shares] * steps).astype(np.int64)
        averages = self._averages(sums, lingers, lasting)
        found = Chains(self._seed, count, steps, warm_up, "compiled", averages, counts, path)
        residents = [chain.residents[mark] for chain in chains for mark in sums.marks[1:]]
        return Played(found, means, np.array(residents))

    def replay(self, payoffs: Payoffs, steps: int, count: int) -> Floats:
        """[chain, quantity]: the first chains again, with the same mutants and the same draws."""
        return self._chains(payoffs, steps, count, [], quiet=True)[0].means(2)

    def corners(self, draws: float) -> list[list[float]]:
        """As near to each corner of the ranges as this many draws are likely to get."""
        memory_one = self.mutants.is_memory_one
        ranges = sum(own.ranged for own in self.parameters[: len(CHANCES) if memory_one else None])
        inward = min(draws ** (-1 / max(ranges, 1)), 0.5)
        inward = np.sin(inward * np.pi / 2) ** 2 if self.mutants.is_arcsine else inward
        shares = np.array([inward, 1 - inward])
        ends = [
            sorted({*(own.at(shares).tolist() if own.ranged else limits)})
            for own, limits in zip(self.parameters, self.ends.T.tolist(), strict=True)
        ]
        if memory_one:  # each opens as it would after mutual cooperation
            return [[*one, ends[4][-1 if one[0] > 0.5 else 0]] for one in product(*ends[:4])]
        return list(map(list, product(*ends)))

    @property
    def _seed(self) -> int:
        assert self.run.seed is not None
        return self.run.seed

    @property
    def _shares(self) -> int:
        return int(self._world.parts.prod())

    @cached_property
    def _traits(self) -> list[int]:
        return [list(self.mutants.drawn).index(key) for key in self.mutants.traits]

    @cached_property
    def _world(self) -> compiled.World:
        ranged = compiled.ARCSINE if self.mutants.is_arcsine else compiled.UNIFORM
        choices = [
            (compiled.WHOLE if own.whole else ranged) if own.ranged else len(own.values)
            for own in self.parameters
        ]
        cuts = self.mutants.cuts
        cuts += [[]] * (PARAMETERS - len(cuts))
        parts = np.array([len(own) + 1 for own in cuts], np.int64)
        process = self.setting.finite
        return compiled.World(
            np.zeros(4, np.int64),
            np.zeros(PARAMETERS),
            np.zeros(1, np.int64),
            np.array(choices, np.int64),
            np.array([np.resize(own.values, max(*choices, 2)) for own in self.parameters], float),
            parts,
            np.array([np.resize(own, parts.max()) for own in cuts], float),
            process.size,
            float(process.selection),
            process.birth_death,
            np.zeros(parts.prod() + 2 + PARAMETERS),
        )

    def _chains(
        self,
        payoffs: Payoffs,
        steps: int,
        count: int,
        probes: list[list[float]],
        *,
        quiet: bool = False,
    ) -> tuple[Sums, Path, list[MutantChain]]:
        starts = [*(self.starts[number % len(self.starts)] for number in range(count)), *probes]
        # The first long-lived resident can take long to arrive, so the warm-up is a long one.
        warm_up = -(-steps // 2)
        marks = warm_up // 2, warm_up, warm_up + steps
        chains = [
            MutantChain(self._world, payoffs, self._seed, number, np.array(start, float))
            for number, start in enumerate(starts)
        ]
        run = replace(self.run, replicates=len(starts), progress=self.run.progress and not quiet)
        sums, path = play(chains.__getitem__, marks, run, points=1 if quiet else POINTS)
        kept = [*range(self._shares + 2), *(self._shares + 2 + place for place in self._traits)]
        sums = replace(sums, totals=sums.totals[..., kept])
        return sums, Path(path.times, path.values[:, kept]), chains

    def _averages(self, sums: Sums, lingers: bool, lasting: bool) -> Averages:
        """The chains after the first ``replicates`` are probes, and no part of the mean."""
        count, possible = self.replicates, self.possible
        found = Averages.of(sums.sample(possible, slice(count)))
        means, spans = sums.means(2), possible[1] - possible[0]
        own, probes = means[:count], means[count:]
        allowed = APART_DEVIATIONS * own.std(axis=0) + APART_SHARE * spans
        apart = (abs(probes - found.values) > allowed + ROUNDING * abs(found.values)).any()
        early, late = sums.means(1)[:count, self.means], own[:, self.means]
        held = lasting or _are_held(early, late, spans[self.means])
        if not (lingers or apart or held or _drifts(late - early)):
            return found
        reached = np.vstack([found.ends, (means if held else probes).clip(*possible)])
        interval = np.array([reached.min(axis=0), reached.max(axis=0)])
        missing = np.full(len(allowed), np.nan)
        return replace(found, stderr=missing, interval=interval, notes=(UNSETTLED,))


def _drifts(changes: Floats) -> bool:
    """Whether Student's test tells the averages of the warm-up from those that count."""
    if (count := len(changes)) < 2:
        return False
    errors = changes.std(axis=0, ddof=1) / np.sqrt(count) + ROUNDING
    chances = 2 * stdtr(count - 1, -abs(changes.mean(axis=0)) / errors)
    return bool(chances.min() * len(chances) < REMEMBERING_LEVEL)


def _are_held(early: Floats, late: Floats, spans: Floats) -> bool:
    """Whether chains that parted in the warm-up stay apart, as around two stable strategies.

    Chance then decided how many are at each, and the long run did not.
    """
    early, late = early - early.mean(axis=0), late - late.mean(axis=0)
    least = (ROUNDING * (1 + spans)) ** 2
    correlation = (
        (early * late).mean(axis=0) / (early.std(axis=0) * late.std(axis=0) + least)
    ).max()
    # Between independent averages it has a standard deviation of about 1 / root of the chains.
    return bool(correlation > max(HELD_CORRELATION, min(3 / np.sqrt(len(late)), 0.95)))
