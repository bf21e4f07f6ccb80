"""Open-ended evolution among any players, whose payoffs are interpolated between anchors.

A match costs far too much to work out for each of millions of mutants. So the matches among some
of them, the anchors, are worked out, and a ``Spline`` gives all others. It is cut wherever a
``Scanner`` finds that play jumps. Then, in turns:

1. Chains run on those payoffs.
2. Fresh matches, between their residents and new mutants, check the spline.
3. Some chains run again on rival splines, which each lack a quarter of the anchors. If the rivals
   differ from the spline by less than the fresh matches do, their differences are scaled up.
4. How far the averages move is the error of interpolating. While it is large, the worst checked
   mutants become anchors.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.evolution.averages import UNSETTLED
from ipdsim.evolution.chains import RERUN_QUANTILE, Chains, Interpolation
from ipdsim.evolution.jumps import Scanned, Scanner
from ipdsim.evolution.kinds import COOPERATION, PAYOFF
from ipdsim.evolution.meetings import Meetings
from ipdsim.evolution.mutants import Mutants, values_at
from ipdsim.evolution.open_ended import OpenEnded, Played
from ipdsim.evolution.setting import Setting
from ipdsim.evolution.spline import Spline
from ipdsim.evolution.surface import Surface
from ipdsim.kernels.mutants import PARAMETERS
from ipdsim.players import Player
from ipdsim.repeated.slow_starts import slow_start_notes
from ipdsim.specifications.run import Run

TAKEOVERS = 1000  # that a chain's default mutants make without selection
DEFAULT_MUTANTS = 20_000, 1_000_000  # the fewest and the most that this comes to
PILOT_SHARE = 0.2  # of the default mutants, in chains that only guide the anchors
LONGER = 8  # times the default mutants, for one more try if the chains have not settled
RERUN_CHAINS = 8  # or half as many, if they are longer than usual
GROWTH = math.sqrt(2)  # of the anchors in each turn, which doubles the matches
# An end of a range is never drawn, and play may be unlike there. So anchors stay this far inside.
INWARD = 1e-3
# Where simulated matches stand in for the long run, some are solved: at the corners, though this
# far inside, as a rate near 0 is too slow for the solver; and among the residents.
CONFIRMED_INWARD, CONFIRMED_CORNERS, CONFIRMED_RESIDENTS = 0.02, 8, 3
EDGES = 4  # pairs of anchors that face each other across a jump
# The error that is aimed at in each average, and that which is refused, as shares of its range.
AIM, USELESS = 0.004, 0.04
# If fresh matches miss by this many times what the rivals do, they have met something new. Past the
# second figure the rivals say nothing of it.
SURPRISE, BLIND = 3, 100
NOISE_MARGIN = 2  # times the fresh matches' own variance, which is no fault of the spline
LIKELY = 3  # a mutant counts for half in a check, if its barrier cuts its chance by e to this power


class Effort(NamedTuple):
    """Anchors at first, at most for the aim, and before a refusal; and the fewest checks."""

    first: int
    usual: int
    most: int
    checks: int


SIMULATED, SOLVED, SOLVED_RULES = (
    Effort(24, 96, 192, 256),
    Effort(24, 96, 192, 64),
    Effort(12, 34, 48, 24),
)


class Check(NamedTuple):
    """``factor`` is the misses of the fresh matches over those of the rivals, and at least 1."""

    points: Floats
    misses: Floats  # [point]
    factor: float
    payoff_error: float


@dataclass(frozen=True, eq=False)
class Anchoring:
    chains: OpenEnded
    meetings: Meetings
    rng: np.random.Generator

    @property
    def effort(self) -> Effort:
        meetings = self.meetings
        effort = SIMULATED if meetings.simulates else SOLVED_RULES if meetings.is_rule else SOLVED
        if (given := self.chains.setting.anchors) is None:
            return effort
        return effort._replace(first=min(effort.first, given), usual=given, most=given)

    @cached_property
    def limits(self) -> tuple[float, float]:
        payoffs = self.chains.setting.game.payoffs
        return float(payoffs.min()), float(payoffs.max())

    @cached_property
    def scanned(self) -> Scanned:
        seed = int(self.rng.integers(2**63))
        return Scanner(self.meetings, self.chains.parameters, INWARD, seed).scan()

    @cached_property
    def cuts(self) -> Floats:
        """As the spline takes them."""
        jumps = self.scanned.jumps
        cuts = np.tile(self.chains.ends[1], (max(map(len, jumps)), 1))
        for place, own in enumerate(jumps):
            cuts[: len(own), place] = own
        return cuts

    @cached_property
    def corners(self) -> Floats:
        """Of the ranges, and of the pieces into which jumps cut them."""
        points = corners = self._corners(INWARD)
        for place, jumps in enumerate(self.scanned.jumps):
            low, high = self.chains.ends[:, place]
            face = corners[corners[:, place] == corners[0, place]]
            for jump, side in product(jumps, (-1, 1)):
                edge = self.rng.permutation(face)[:EDGES]
                edge[:, place] = jump + side * INWARD * (high - low) / 2
                points = np.vstack([points, _fresh(self._rounded(edge), points)])
        return points

    @cached_property
    def evenly(self) -> qmc.Halton:
        """Shares of the ranges, each in a gap that those before have left."""
        return qmc.Halton(PARAMETERS, seed=self.rng)

    def run(self) -> Chains:
        setting = self.chains.setting
        usual = int(np.clip(TAKEOVERS * setting.size, *DEFAULT_MUTANTS))
        wanted = setting.steps or usual
        steps, surface = min(wanted, round(PILOT_SHARE * usual)), self._first()
        while True:
            count, effort = len(surface.spline.anchors), self.effort
            played = self.chains.play(surface.payoffs(surface.found[0]), steps)
            if steps == usual and not setting.steps and UNSETTLED in played.chains.averages.notes:
                steps = wanted = LONGER * usual
                continue
            rivals = surface.rivals(self.rng, len(self.corners), solved=not self.meetings.simulated)
            check = self._check(surface, rivals, played)
            reruns = RERUN_CHAINS // (1 + (steps > usual))
            error, sure = self._errors(surface, check.factor * rivals, played, reruns)
            worst = np.inf if check.factor > BLIND else sure.max()
            short = worst > AIM or check.factor > SURPRISE or setting.anchors
            goal = effort.most if worst > USELESS else effort.usual if short else 0
            goal = min(goal, effort.usual) if count < effort.usual else goal
            more = _missed_most(surface.spline, check, min(round(GROWTH * count), goal) - count)
            if len(more):
                surface = self._surface(surface.spline.anchors, surface.found, more)
            elif worst > USELESS:
                raise self._unresolved(count, check, sure)
            elif steps < wanted:
                steps = wanted
            else:
                if self.meetings.stands_in:
                    self._confirm(surface, played.residents)
                return self._result(surface, played.chains, check, error)

    def _first(self) -> Surface:
        # The corners come first and alone: if any mutants are refused, it is likely to be they.
        if self.meetings.stands_in:
            points = self.rng.permutation(self._corners(CONFIRMED_INWARD))[:CONFIRMED_CORNERS]
            self.meetings.confirm(points, np.eye(len(points), dtype=bool))
        elif not self.meetings.simulates:  # a refusal need not wait for the scan
            self.meetings.among(self._corners(INWARD)[:1], np.ones((1, 1), bool))
        traits, corners = len(self.chains.mutants.traits), self.corners
        found = self.meetings.among(corners, np.ones((len(corners),) * 2, bool))
        count = max(self.effort.first - len(corners), 2 * traits)
        shares = np.sin(self.evenly.random(count) * np.pi / 2) ** 2
        steep = self._rounded(self.rng.permutation(self.scanned.steep)[: self.effort.first])
        inside = np.vstack([self._drawn(shares.clip(INWARD, 1 - INWARD)), steep])
        return self._surface(corners, found, _fresh(inside, corners))

    def _confirm(self, surface: Surface, residents: Floats) -> None:
        """Some residents, and the anchors whose runs differ most, as they do if play locks in."""
        chosen = self._rounded(self.rng.permutation(residents)[:CONFIRMED_RESIDENTS])
        inner, anchors = self._corners(CONFIRMED_INWARD), surface.spline.anchors
        inside = ((inner.min(axis=0) <= anchors) & (anchors <= inner.max(axis=0))).all(axis=1)
        spread = surface.found[1, COOPERATION] * np.outer(inside, inside)
        pair = anchors[list(np.unravel_index(spread.argmax(), spread.shape))]
        points = np.vstack([chosen, pair.clip(inner.min(axis=0), inner.max(axis=0))])
        wanted = np.diag(np.arange(len(points)) < len(chosen))
        wanted[0, 1] = wanted[-2, -1] = True
        self.meetings.confirm(points, wanted)

    def _corners(self, inward: float) -> Floats:
        ranges = sum(own.ranged for own in self.chains.parameters)
        return self._rounded(np.array(self.chains.corners(inward**-ranges)))

    def _drawn(self, shares: Floats) -> Floats:
        return self._rounded(values_at(self.chains.parameters, shares))

    def _rounded(self, points: Floats) -> Floats:
        """To a millionth of each range or so, which keeps the players' names short."""
        points = points.copy()
        for place, own in enumerate(self.chains.parameters):
            if own.ranged:
                digits = 6 - math.floor(math.log10(own.values[1] - own.values[0]))
                points[:, place] = [round(value, digits) for value in points[:, place].tolist()]
        return np.asarray(points.clip(*self.chains.ends))

    def _surface(self, anchors: Floats, known: Floats, more: Floats) -> Surface:
        old, anchors = len(anchors), np.vstack([anchors, more])
        wanted = np.ones((len(anchors),) * 2, bool)
        wanted[:old, :old] = False
        found = self.meetings.among(anchors, wanted)
        found[..., :old, :old] = known
        noisy = bool(self.meetings.simulated)
        spline = Spline.fitted(anchors, self.chains.ends, self.cuts, found[0, PAYOFF], noisy=noisy)
        return Surface(spline, found, self.limits)

    def _check(self, surface: Surface, rivals: Floats, played: Played) -> Check:
        """Residents and new mutants each meet themselves and one of the residents."""
        rng, anchors = self.rng, surface.spline.anchors
        count = max(self.effort.checks, len(anchors))
        residents = self._rounded(rng.permutation(played.residents)[: count // 2])
        drawn = self._drawn(self.evenly.random(count - len(residents)))
        points = np.vstack([residents, drawn])
        m = np.arange(count)
        r = (m + 1) % len(residents)
        wanted = np.eye(count, dtype=bool)
        wanted[r, m] = True
        values, errors = self.meetings.among(points, wanted)
        span = np.ptp(self.limits) or 1.0

        def figures(tables: Floats) -> Floats:
            """[..., figure, point]: a mutant's lead when rare and when common, and its own play."""
            paid, cooperating = tables[..., PAYOFF, :, :], tables[..., COOPERATION, :, :]
            leads = paid[..., m, r] - paid[..., r, r], paid[..., m, m] - paid[..., r, m]
            return np.stack([*leads, paid[..., m, m], span * cooperating[..., m, m]], axis=-2)

        tables = surface.found[0]
        true, given = figures(values), figures(surface.between(points, tables))
        rivalled = figures(surface.between(points, tables + rivals))
        weights = np.maximum(self._relevance(true), self._relevance(given))
        missed, differed = (
            (weights * (true - given)) ** 2,
            ((weights * (rivalled - given)) ** 2).mean(axis=0),
        )
        paid, cooperating = errors**2
        noise = (
            paid[m, r] + paid[r, r],
            paid[m, m] + paid[r, m],
            paid[m, m],
            span**2 * cooperating[m, m],
        )
        excess = missed - NOISE_MARGIN * weights**2 * np.array(noise)
        expected = differed + (1e-7 * span) ** 2  # the spline's rounding
        groups = slice(len(residents)), slice(None)  # the many new mutants must not hide residents
        ratios = np.array([excess[:, own].sum(1) / expected[:, own].sum(1) for own in groups])
        usual = np.sqrt(np.average((true - given)[0] ** 2, weights=weights**2))
        misses = np.sqrt((missed + differed).sum(axis=0))
        return Check(points, misses, float(np.sqrt(max(ratios.max(), 1))), float(usual))

    def _relevance(self, figures: Floats) -> Floats:
        """[point]: near 1 for a mutant that may fix, and falling with the barrier that it faces."""
        setting, (rare, common) = self.chains.setting, figures[:2]
        shares = np.linspace(0, 1, 9)[:, None]
        barrier = (-shares * (rare + (common - rare) * shares / 2)).max(axis=0)
        strength = setting.selection
        if setting.finite.birth_death:  # then payoffs count in proportion to the fitness
            strength /= 1 + strength * max(self.limits[1], 0)
        return np.asarray(1 / (1 + strength * setting.size * barrier / LIKELY))

    def _errors(
        self, surface: Surface, rivals: Floats, played: Played, count: int
    ) -> tuple[Floats, Floats]:
        """How far the rivals move each quantity, and how much of that is surely no chance.

        The second is of the means alone, as shares of their ranges.
        """
        chains, count = self.chains, min(count, len(played.means))
        replays = [
            chains.replay(surface.payoffs(surface.found[0] + rival), played.chains.steps, count)
            for rival in rivals
        ]
        moves = np.array(replays) - played.means[:count]
        squares = (moves.mean(axis=1) ** 2).mean(axis=0)
        chance = moves.var(axis=1).mean(axis=0) / (count - 1) if count > 1 else squares
        spans = np.ptp(chains.possible, axis=0)
        sure = np.sqrt((squares - chance).clip(0)) / np.where(spans > 0, spans, 1)
        return np.sqrt(squares), sure[chains.means]

    def _unresolved(self, count: int, check: Check, sure: Floats) -> UnsolvableError:
        mutants = self.chains.mutants
        name = ["cooperation", "the payoff", *(f"the mean {key}" for key in mutants.traits)]
        effect = f"could move {name[sure.argmax()]} by {sure.max():.0%} of its range"
        effect = "has no known effect" if check.factor > BLIND else effect
        runs = "more match_replicates, " if self.meetings.simulated else ""
        return UnsolvableError(
            f"the payoffs among {mutants} are not resolved by {count} anchors: their error of "
            f"{check.payoff_error:.1g} {effect}. Use narrower ranges, a lower selection or size, "
            f"more anchors, {runs}or a grid."
        )

    def _result(self, surface: Surface, found: Chains, check: Check, error: Floats) -> Chains:
        meetings, anchors, averages = self.meetings, surface.spline.anchors, found.averages
        assert averages.stderr is not None
        schedule, paid = meetings.schedule(anchors), surface.found[0, PAYOFF]
        names = tuple(map(str, schedule.players))
        slow = slow_start_notes(schedule, np.array([paid, paid.T]), names)
        averages = replace(
            averages,
            stderr=np.hypot(averages.stderr, error),
            interval=averages.widened(RERUN_QUANTILE * error).clip(*self.chains.possible),
            notes=(*meetings.notes, *slow, *averages.notes),
        )
        runs = meetings.runs if meetings.simulated else None
        counts = len(anchors), meetings.solved, meetings.simulated, runs
        return replace(found, averages=averages, interpolation=Interpolation(*counts, error))


def _missed_most(spline: Spline, check: Check, count: int) -> Floats:
    """Up to this many of the checked mutants, none of them near an anchor or each other."""
    points, chosen = check.points, list[int]()
    nearest = spline.distances(points, spline.anchors).min(axis=1)
    misses = check.misses / (check.misses.max() or 1) + 1e-3  # if none is missed, distance decides
    while len(chosen) < count and nearest.any():
        chosen.append(best := int((misses * nearest).argmax()))
        nearest = np.minimum(nearest, spline.distances(points, points[[best]])[:, 0])
    return points[chosen]


def _fresh(points: Floats, known: Floats) -> Floats:
    """Whole numbers and lists can repeat a point."""
    new = dict.fromkeys(map(tuple, points.tolist())).keys() - set(map(tuple, known.tolist()))
    return np.reshape(sorted(new), (-1, PARAMETERS))


def run_anchored(mutants: Mutants, setting: Setting, starts: Sequence[Player], run: Run) -> Chains:
    assert run.seed is not None
    if len(mutants.traits) > PARAMETERS:
        raise UnsolvableError(
            f"these mutants differ in {len(mutants.traits)} parameters, and the limit with ranges "
            f"is {PARAMETERS}. Fix some of them."
        )
    points = []
    for player in starts:
        if (traits := mutants.traits_of(player)) is None:
            raise InputError(
                f"a first resident must be one of the mutants {mutants}, got {player}. "
                "Leave it out, as the long run is the same from any."
            )
        points.append(traits + [0.0] * (PARAMETERS - len(traits)))
    rng = np.random.default_rng([run.seed, 1])  # apart from the chains' own streams
    meetings = Meetings(mutants, setting, rng, run)
    return Anchoring(OpenEnded(mutants, setting, points, run), meetings, rng).run()
