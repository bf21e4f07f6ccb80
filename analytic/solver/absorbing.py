"""Lock-in where some wells are never left, or where log chances cannot be interpolated.

The rates between wells are read off one round of the chain, which is good to 1e-14 at best. Whether
a well can be left at all is asked of the rule. What the rates' errors leave open is in the error.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, log
from analytic.core.errors import UnresolvedError
from analytic.markov.chain import Chain, Span
from analytic.markov.crossings import Crossings
from analytic.markov.ladder import MAX_COST, Ladder
from analytic.markov.models import Direct, Locked
from analytic.markov.wells import Wells
from analytic.rules.exits import absorbs, ways_out
from analytic.rules.ladder import RuleLadder
from analytic.rules.product import Product
from analytic.solver.lock_in import STATES_AIM, LockIn, States, followed
from analytic.solver.refinement import error_of
from analytic.solver.well_ladder import WellLadder

ROUNDING = 1e-14  # of a rate
SLOWEST = 1e-200  # stands for a rate that is only known not to be 0
SMOOTH = 1e-3  # the misfit up to which rates on different rungs can be taken to converge
LISTING = 6  # rungs that are spent on a list of states, unless they give none
KNOWN = 0.25  # the relative error up to which a rate gives a dwell time, and not a bound


@dataclass(frozen=True, eq=False)
class _Rung:
    chain: Chain
    wells: Wells
    ways: NDArray[np.bool_]  # [from, to], false on the diagonal
    rates: Floats
    errors: Floats

    def model(self, change: Floats | float = 0, doubt: float = 0) -> Locked:
        """With each rate changed by this multiple of its error."""
        rates = np.clip(self.rates + change * self.errors, SLOWEST, 0.5 / len(self.wells))
        crossings = Crossings(log(np.eye(len(rates))), log(rates * self.ways), 0 * rates, 1)
        return Locked(self.chain, self.wells, crossings, doubt)

    def doubt(self, span: Span | None) -> float:
        """How far the shares move if the rates' errors favour each well in turn, or all others."""
        model, favours = self.model(), 1 - 2 * np.eye(len(self.wells))[:, :, None]
        reached = model.first_reached
        others = [self.model(sign * f).shares(span, reached) for f in favours for sign in (1, -1)]
        return float(np.abs(others - model.shares(span, reached)).sum(axis=1).max())


class Absorbing:
    def __init__(self, ladder: Ladder) -> None:
        self._wells = WellLadder(ladder)
        self._ways: dict[int, NDArray[np.bool_]] = {}

    def models(self, span: Span | None, tolerance: float | None = None) -> Iterator[Direct]:
        return followed((rung.model(doubt=rung.doubt(span)) for rung in self._rungs()), span)

    def states(self) -> States | None:
        """Those that play can reach, if there are several."""
        history: list[_Rung] = []
        states = None
        for rung in islice(self._rungs(), LISTING - 2):  # no rung is lost to diverging crossings
            history = [old for old in history[-2:] if len(old.wells) == len(rung.wells)] + [rung]
            if len(history) > 1:
                states = _states(history)
                if states is None or _is_legible(states) or _is_large(rung.chain):
                    break
        if states is None or not states.errors.min() < 0.1:
            return None
        return states.widened(history[-1].chain.memory)

    def _rungs(self) -> Iterator[_Rung]:
        history: list[Floats] = []
        for chain, _, wells in self._wells.rungs():
            try:
                history.append(rates := _rates(chain, wells))
                if len(wells) not in self._ways:
                    self._ways[len(wells)] = ways_out(chain, wells)
            except (UnresolvedError, np.linalg.LinAlgError):
                continue
            errors = np.minimum(error_of(history), 1) + np.maximum(-rates, 0) + ROUNDING
            if isinstance(chain, Product) and chain.misfit > SMOOTH:
                errors = errors + np.abs(rates)
            # The walks may miss a way that is common enough to be measured.
            ways = self._ways[len(wells)] | (rates > 10 * errors + 1e-9)
            ways &= ~np.eye(len(wells), dtype=bool)
            yield _Rung(chain, wells, ways, rates * ways, errors * ways)


class RuleLockIn:
    """Lock-in by the logarithms of the chances where they are finite and smooth, else by rates."""

    def __init__(self, ladder: RuleLadder) -> None:
        self.ladder = ladder

    def models(
        self, span: Span | None, tolerance: float | None = None, order: int | None = None
    ) -> Iterator[Direct]:
        # A jagged fit has false slow modes, which take long to sort out and settle nothing.
        return iter(()) if self.ladder.is_jagged() else self._method.models(span, tolerance)

    def states(self) -> States | None:
        if self.ladder.is_jagged():
            return None
        if isinstance(self._method, Absorbing):
            return self._method.states()
        return LockIn(_Smooth(self.ladder, LISTING)).states() or self._method.states()

    @cached_property
    def _method(self) -> LockIn | Absorbing:
        for _, chain in self.ladder.rungs():
            if chain.dimension == 1 and not absorbs(chain):
                return LockIn(_Smooth(self.ladder))
            break
        return Absorbing(self.ladder)


class _Smooth(Ladder):
    """The rungs on which the players' chances are well fitted, or the first ``count`` of them."""

    def __init__(self, ladder: RuleLadder, count: int | None = None) -> None:
        self.ladder, self.actions, self.count = ladder, ladder.actions, count

    def rungs(
        self, rounds: float = math.inf, most: float = MAX_COST
    ) -> Iterator[tuple[float, Chain]]:
        smooth = (rung for rung in self.ladder.rungs(rounds, most) if rung[1].misfit < SMOOTH)
        return islice(smooth, self.count)


def _rates(chain: Chain, wells: Wells) -> Floats:
    """[from, to]. Weighing by the wells' distributions squares the memberships' own error."""
    changes = np.array([chain.backward(each) - each for each in wells.memberships])
    overlaps = wells.distributions @ wells.memberships.T
    return np.asarray(np.linalg.solve(overlaps, wells.distributions @ changes.T))


def _is_legible(states: States) -> bool:
    return bool(states.errors.max() < STATES_AIM and states.log_dwell_errors.max() < KNOWN)


def _is_large(chain: Chain) -> bool:
    return not isinstance(chain, Product) or chain.size > 10_000


def _states(history: list[_Rung]) -> States | None:
    last, models = history[-1], [rung.model() for rung in history]
    errors = error_of([np.column_stack([m.frequencies, m.first_reached]) for m in models])
    model, errors = models[-1], errors.max(axis=1).clip(max=1)
    reached = model.first_reached > 1e-9
    for _ in reached:
        reached = reached | last.ways[reached].any(axis=0)
    if reached.sum() < 2:
        return None
    leaving, slack = last.rates.clip(0).sum(axis=1), last.errors.sum(axis=1)
    known, closed = slack <= KNOWN * leaving, last.ways.sum(axis=1) == 0
    time = model.crossings.relaxation_time() if known.all() and closed.sum() < 2 else None
    return States(
        frequencies=model.frequencies.clip(0, 1)[reached],
        first_reached=model.first_reached.clip(0, 1)[reached],
        errors=errors[reached],
        log_dwell_times=-log(np.where(known, leaving, leaving + slack))[reached],
        log_dwell_errors=np.where(known, slack / (leaving + SLOWEST), 2 * KNOWN)[reached],
        relaxation_time=math.inf if closed[reached].sum() > 1 else time,
    )
