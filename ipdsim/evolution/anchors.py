"""Open-ended evolution among any players, whose payoffs are interpolated between anchors.

A match costs far too much to work out for each of millions of mutants. So the matches among some
of them, the anchors, are worked out, and a ``Spline`` gives all others. Then, in turns:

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
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.evolution.averages import UNSETTLED
from ipdsim.evolution.chains import RERUN_QUANTILE, RERUNS, Chains, Interpolation
from ipdsim.evolution.kinds import COOPERATION, PAYOFF
from ipdsim.evolution.meetings import Meetings
from ipdsim.evolution.mutants import Mutants
from ipdsim.evolution.open_ended import OpenEnded, Payoffs, Played
from ipdsim.evolution.setting import Setting
from ipdsim.evolution.spline import Spline
from ipdsim.kernels import interpolated as compiled
from ipdsim.kernels.mutants import PARAMETERS
from ipdsim.players import Player
from ipdsim.repeated.slow_starts import slow_start_notes
from ipdsim.specifications.run import Run

TAKEOVERS = 1000  # that a chain's default mutants make without selection
DEFAULT_MUTANTS = 20_000, 1_000_000  # the fewest and the most that this comes to
PILOT_SHARE = 0.2  # of the default mutants, in chains that only guide the anchors
LONGER = 8  # times the default mutants, for one more try if the chains have not settled
RERUN_CHAINS = 8
GROWTH = math.sqrt(2)  # of the anchors in each turn, which doubles the matches
KEPT = 0.75  # of the other anchors than the corners, by a rival
# An end of a range is never drawn, and play may be unlike there. So anchors stay this far inside.
INWARD = 1e-3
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


QUICK, COSTLY = Effort(24, 96, 192, 64), Effort(12, 34, 48, 24)  # the second where rules are solved


@dataclass(frozen=True, eq=False)
class Surface:
    """``found`` is [value or its error, payoff or cooperation, own anchor, other's]."""

    spline: Spline
    found: Floats
    limits: tuple[float, float]  # of the game's payoffs

    def payoffs(self, tables: Floats) -> Payoffs:
        spline = self.spline
        arrays = spline.origin, spline.scales, spline.placed(spline.anchors).T, spline.weights
        shared = [np.ascontiguousarray(one) for one in (*arrays, *tables)]
        shape = compiled.ROWS, len(spline.weights)
        return Payoffs(
            compiled.mutate,
            lambda: compiled.Matches._make((*shared, *self.limits, np.zeros(shape))),
        )

    def between(self, points: Floats, tables: Floats) -> Floats:
        """[..., payoff or cooperation, own point, other's]."""
        weights = self.spline.at(points)
        least, most = np.transpose([self.limits, (0, 1)])[..., None, None]
        return np.asarray((weights @ tables @ weights.T).clip(least, most))

    def rivals(self, rng: np.random.Generator, corners: int, *, solved: bool) -> Floats:
        """[rival, table, own, other]: how their values at the anchors differ from the matches'.

        All keep the ``corners``, which come first, as the spline never has to reach beyond those.
        Simulated matches bring their noise with them. Solved ones are moved by their errors.
        """
        anchors, (tables, errors) = self.spline.anchors, self.found
        changes = []
        for _ in range(RERUNS):
            inside = rng.permutation(np.arange(corners, len(anchors)))
            kept = np.append(np.arange(corners), inside[: int(KEPT * len(inside))])
            weights = replace(self.spline, anchors=anchors[kept]).at(anchors)
            change = weights @ tables[:, kept][:, :, kept] @ weights.T - tables
            changes.append(change + solved * errors * rng.choice([-1, 1], (len(anchors), 1)))
        return np.array(changes)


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
        effort = COSTLY if self.meetings.is_rule and not self.meetings.simulates else QUICK
        if (given := self.chains.setting.anchors) is None:
            return effort
        return effort._replace(first=min(effort.first, given), usual=given, most=given)

    @cached_property
    def limits(self) -> tuple[float, float]:
        payoffs = self.chains.setting.game.payoffs
        return float(payoffs.min()), float(payoffs.max())

    @cached_property
    def corners(self) -> Floats:
        ranges = sum(own.ranged for own in self.chains.parameters)
        return self._rounded(np.array(self.chains.corners(INWARD**-ranges)))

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
            error, sure = self._errors(surface, check.factor * rivals, played)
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
                return self._result(surface, played.chains, check, error)

    def _first(self) -> Surface:
        traits, corners = len(self.chains.mutants.traits), self.corners
        count = max(self.effort.first - len(corners), 2 * traits)
        shares = np.sin(qmc.Halton(PARAMETERS, seed=self.rng).random(count) * np.pi / 2) ** 2
        # The corners come first and alone: if any mutants are refused, it is likely to be they.
        found = self.meetings.among(corners, np.ones((len(corners),) * 2, bool))
        inside = self._drawn(shares.clip(INWARD, 1 - INWARD))
        return self._surface(corners, found, _fresh(inside, corners))

    def _drawn(self, shares: Floats) -> Floats:
        values = [
            own.at(column) for own, column in zip(self.chains.parameters, shares.T, strict=True)
        ]
        return self._rounded(np.column_stack(values))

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
        spline = Spline.fitted(anchors, self.chains.ends, found[0, PAYOFF], noisy=noisy)
        return Surface(spline, found, self.limits)

    def _check(self, surface: Surface, rivals: Floats, played: Played) -> Check:
        """Residents, and as many random mutants, each meet themselves and one of the residents."""
        rng, anchors = self.rng, surface.spline.anchors
        count = max(self.effort.checks, len(anchors))
        residents = self._rounded(rng.permutation(played.residents)[: count // 2])
        drawn = self._drawn(rng.random((count - len(residents), PARAMETERS)))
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
        excess = (missed - NOISE_MARGIN * weights**2 * np.array(noise)).mean(axis=1)
        ratios = excess / (differed.mean(axis=1) + (1e-7 * span) ** 2)  # the spline's rounding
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

    def _errors(self, surface: Surface, rivals: Floats, played: Played) -> tuple[Floats, Floats]:
        """How far the rivals move each quantity, and how much of that is surely no chance.

        The second is of the means alone, as shares of their ranges.
        """
        chains, count = self.chains, min(RERUN_CHAINS, len(played.means))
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
    misses = (
        check.misses / (check.misses.max() or 1) + 1e-3
    )  # where none is missed, distance decides
    while len(chosen) < count and nearest.any():
        chosen.append(best := int((misses * nearest).argmax()))
        nearest = np.minimum(nearest, spline.distances(points, points[[best]])[:, 0])
    return points[chosen]


def _fresh(points: Floats, known: Floats) -> Floats:
    """Whole numbers and lists can repeat a point."""
    new = dict.fromkeys(map(tuple, points.tolist())).keys() - set(map(tuple, known.tolist()))
    return np.array(sorted(new))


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
    meetings = Meetings(mutants, setting, rng, run.progress)
    return Anchoring(OpenEnded(mutants, setting, points, run), meetings, rng).run()
