"""The ladder of a match that locks in: wells and crossings on each rung, and what they leave open.

Agreement between rungs is not enough here. If one well outweighs another by e^30 on one rung and by
e^18 on the next, both give the same frequencies, and the next may reverse them. So the logarithms
of the wells' shares and dwell times get error estimates of their own, and whatever those leave
possible is added to the error of the answer.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import LOOSEST, RoundingError, UnresolvedError
from analytic.markov.chain import Chain, Span, cost
from analytic.markov.crossings import Crossings, crossing_rounds, find_crossings
from analytic.markov.ladder import Ladder
from analytic.markov.leaps import Planar
from analytic.markov.models import Direct, Locked, rounding
from analytic.markov.wells import Wells, find_wells, has_several_wells
from analytic.solver.refinement import CHEAP, MODEST_AIM, aim_at, change, error_of

MAX_COST = 3e7  # finding m wells takes 2m orbits
# Transitions followed on one rung, at 1 to 5 ns each. The whole ladder takes twice its last rung.
MAX_SEARCH_WORK = MAX_CROSSING_WORK = 1.2e9
LINEAR = 0.1  # an error of a logarithm up to this shows in proportion in the answer
STATES_AIM, DWELL_AIM = 5e-4, 0.05
LONGEST_DWELL = 1e15  # no run is longer, so past this a lower bound will do


@dataclass(frozen=True, eq=False)
class States:
    """The states that play locks into."""

    frequencies: Floats  # [state, outcome]
    first_reached: Floats
    errors: Floats  # of those two, for each state
    log_dwell_times: Floats
    log_dwell_errors: Floats
    relaxation_time: float | None


class Reduction(Protocol):
    """Reduces a ladder's chains to their wells."""

    def models(self, span: Span | None, tolerance: float | None = None) -> Iterator[Direct]: ...

    def states(self) -> States | None: ...


class LockIn:
    def __init__(self, ladder: Ladder) -> None:
        self.ladder = ladder
        self._wells: dict[float, Wells | None] = {}
        self._crossings: dict[float, Crossings | None] = {}

    def models(self, span: Span | None, tolerance: float | None = None) -> Iterator[Direct]:
        """Ever finer models for questions about this span."""
        return followed(self._reduced(span, tolerance), span)

    def has_states(self) -> bool:
        """Whether there are several wells, on the first rung that can tell."""
        for rung, (density, chain) in enumerate(self.ladder.rungs(most=MAX_COST)):
            if cost(chain) > MAX_COST or rung > 2:
                break
            if (wells := self._wells.get(self._key(density))) is not None:
                return len(wells) > 1
            with suppress(UnresolvedError, np.linalg.LinAlgError):
                return has_several_wells(_hard(chain))
        return False

    def states(self, rough: bool = False) -> States | None:
        """None if there is only one well, or if they cannot be resolved."""
        history: list[Locked] = []
        states = None
        for chain, density, wells in self.rungs():
            if not _is_affordable(chain, density, wells):
                break
            if (model := self._measured(chain, density, wells)) is None:
                continue
            history.append(model)
            if len(history) > 1 and len(wells) == len(history[-2].wells):
                if len(wells) == 1:
                    return None
                states = _states(history)
                laborious = len(history) > 2 and wells.work > MAX_SEARCH_WORK / 4
                if laborious or _is_legible(states, math.inf if rough else model.cost):
                    break
        # One rough state among sharp ones is still worth listing, with its own error.
        return states if states is not None and states.errors.min() < 0.1 else None

    def _reduced(self, span: Span | None, tolerance: float | None) -> Iterator[Locked]:
        """Once the crossings are good enough for the span, later rungs keep them."""
        history: list[Locked] = []
        for chain, density, wells in self.rungs():
            if history and len(history[-1].wells) != len(wells):
                history = []
            doubt = sum(_doubts(history, span))
            aim = aim_at(history[-1].cost, tolerance) if history else 0
            if len(history) == 2:  # which can agree to a few digits by chance
                aim = min(aim, aim_at(history[-1].cost))
            settled = doubt < aim / 2
            if settled or not _is_affordable(chain, density, wells):
                if not doubt < max(MODEST_AIM, aim_at(0, tolerance)):
                    return
                yield Locked(chain, wells, history[-1].crossings, doubt)
            elif model := self._measured(chain, density, wells):
                history.append(model)
                yield Locked(chain, wells, model.crossings, _doubts(history, span)[0])

    def rungs(self) -> Iterator[tuple[Chain, float, Wells]]:
        previous: tuple[Chain, Wells] | None = None
        failures = 0
        for rung, (density, chain) in enumerate(self.ladder.rungs(most=MAX_COST)):
            work = previous[1].work * chain.size / previous[0].size if previous else 0
            # Two rungs give no estimate that is fine enough, so the third is always tried.
            if cost(chain) > MAX_COST or failures > 2 or (rung > 2 and work > MAX_SEARCH_WORK):
                return
            key, chain = self._key(density), _hard(chain)
            if key not in self._wells:
                try:
                    self._wells[key] = _matched(chain, find_wells(chain), previous)
                except (UnresolvedError, np.linalg.LinAlgError):
                    self._wells[key] = None
            if (wells := self._wells[key]) is None:
                failures += 1
            else:
                previous = chain, wells
                yield chain, density, wells

    def _key(self, density: float) -> float:
        return 0 if self.ladder.is_exact else density  # an exact chain is on every rung

    def _measured(self, chain: Chain, density: float, wells: Wells) -> Locked | None:
        """The model with this rung's own crossings, unless the grid is too coarse for them."""
        if density not in self._crossings:
            try:
                model = Locked(chain, wells, find_crossings(chain, wells, density))
                _later(model)  # which may fail too
                self._crossings[density] = model.crossings
            except UnresolvedError:
                self._crossings[density] = None
        found = self._crossings[density]
        return None if found is None else Locked(chain, wells, found)


def followed(reduced: Iterable[Locked], span: Span | None) -> Iterator[Direct]:
    """Those of these models that can follow play through the span."""
    for model in reduced:
        try:
            cycling = span is not None and not model.unsettled() < 1e-3
        except UnresolvedError:
            continue
        if not cycling:
            yield model
        elif span is not None and len(model.wells) == 1:
            # The wells know nothing of a cycle's phase. With one well, nothing else is slow.
            yield Direct(model.chain, rounding(model.wells.settling + span.end / span.weight))


def _hard(chain: Chain) -> Chain:
    if isinstance(chain, Planar):
        chain.is_hard = True
    return chain


def _is_affordable(chain: Chain, density: float, wells: Wells) -> bool:
    rounds = sum(crossing_rounds(chain, wells, density)) if len(wells) > 1 else 0
    return rounds * len(wells) * chain.size * chain.outcomes <= MAX_CROSSING_WORK


def _is_legible(states: States, cost: float) -> bool:
    """The list is read by eye, so a costly rung is not spent on its third digit."""
    leeway = min(max(1, cost / CHEAP / 2), 40)
    measured = states.log_dwell_times - states.log_dwell_errors < math.log(LONGEST_DWELL)
    dwell_error = states.log_dwell_errors[measured].max(initial=0)
    return bool(states.errors.max() < leeway * STATES_AIM and dwell_error < leeway**0.5 * DWELL_AIM)


def _matched(chain: Chain, wells: Wells, previous: tuple[Chain, Wells] | None) -> Wells:
    """The wells in the order of the most alike on the rung before."""
    if previous is None or len(previous[1]) != len(wells):
        return wells
    before, now = (w.distributions @ c.chances.T for c, w in (previous, (chain, wells)))
    distances = np.nan_to_num(np.abs(before[:, None] - now).sum(axis=2), posinf=4)
    if len(set(nearest := distances.argmin(axis=1))) == len(wells):
        return wells.reordered(nearest)
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    return wells.reordered(linear_sum_assignment(distances)[1])


def _later(model: Locked) -> Locked:
    """The model with its crossings measured one interval later, which should change nothing."""
    return Locked(model.chain, model.wells, model.crossings.later or model.crossings)


def _doubts(history: list[Locked], span: Span | None) -> tuple[float, float]:
    """The error that the crossings cause: the part that rungs hide, and the part they show."""
    if len(history) < 2:
        return math.inf, math.inf
    last = history[-1]
    reached, crossings = last.first_reached, last.crossings
    models = [*history[-3:], _later(last)]
    *shares, later_shares = (model.shares(span, reached) for model in models)
    if span is None:
        *logs, later_logs = (model.crossings.log_shares(reached) for model in models)
        greatest = crossings.greatest_log_shares(reached)
        if (rounded := crossings.rounding_error(reached)) > LOOSEST:
            raise RoundingError("decides which state lasts longest")
    else:
        *logs, later_logs = (math.log(span.end) - m.crossings.log_dwell_times for m in models)
        most = np.logaddexp.reduce(crossings.log_gains + crossings.slack, axis=1)
        measured = np.logaddexp.reduce(crossings.log_gains, axis=1)
        with np.errstate(invalid="ignore"):
            greatest, rounded = logs[-1] + np.nan_to_num(most - measured), 0
    possible = logs[-1] > -np.inf
    errors = np.maximum(error_of(logs), crossings.drift_factor * change(logs[-1], later_logs))
    greatest = (greatest + np.nan_to_num(errors, posinf=1e300))[possible]
    hidden = np.exp(np.minimum(greatest, 0))[greatest - logs[-1][possible] > LINEAR].sum()
    drift = crossings.drift_factor * np.abs(later_shares - shares[-1]).sum() / 2
    shown = float(error_of(shares, together=True)) * len(reached) / 2
    return float(max(hidden, drift) + rounded), shown


def _states(history: list[Locked]) -> States:
    last = history[-1]
    alike = [model for model in history[-3:] if len(model.wells) == len(last.wells)]
    tables = [np.column_stack([model.frequencies, model.first_reached]) for model in alike]
    dwell = [model.crossings.log_dwell_times for model in alike]
    fastest = last.crossings.log_gains.argmax(axis=1)
    slack = last.crossings.slack[np.arange(len(fastest)), fastest]
    drift = last.crossings.drift_factor * change(dwell[-1], _later(last).crossings.log_dwell_times)
    return States(
        frequencies=last.frequencies.clip(0, 1),
        first_reached=last.first_reached.clip(0, 1),
        errors=error_of(tables).max(axis=1).clip(max=1),
        log_dwell_times=dwell[-1],
        log_dwell_errors=np.maximum(error_of(dwell), drift) + slack,
        relaxation_time=last.crossings.relaxation_time(),
    )
