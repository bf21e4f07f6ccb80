"""The ladder of a match that locks in: wells and crossings on each rung, and what they leave open.

Agreement between rungs is not enough here. If one well outweighs another by e^30 on one rung and by
e^18 on the next, both give the same frequencies, and the next may reverse them. So the logarithms
of the wells' shares and dwell times get error estimates of their own, and whatever those leave
possible is added to the error of the answer.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.effort import afford
from analytic.core.errors import LOOSEST, RoundingError, UnresolvedError
from analytic.markov.chain import Chain, Span
from analytic.markov.crossings import Crossings, crossing_rounds, find_crossings
from analytic.markov.ladder import Ladder
from analytic.markov.leaps import plane_of
from analytic.markov.models import Direct, Locked, rounding
from analytic.markov.wells import Wells
from analytic.solver.refinement import CHEAP, MODEST_AIM, aim_at, change, error_of
from analytic.solver.well_ladder import LABORIOUS, MAX_SEARCH_WORK, Ascent, WellLadder, search_work

MAX_CROSSING_WORK = MAX_SEARCH_WORK
WELLS_PART = 1 / 8  # of an error: about what one more rung would leave of the crossings' part
USABLE = 1e-4  # an error at which, unasked, the crossings stop where the wells would have to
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

    def widened(self, memory: float) -> "States":
        """With the error that no grid shows: a well that is soon left has no sharp bounds.

        It looks different from each of its nodes, by what leaves it while play settles. That may
        even make a frequency negative, and what was clipped then shows in their sum.
        """
        leak = math.exp(min(math.log(memory) - self.log_dwell_times.min(), 0))
        clipped = np.abs(self.frequencies.sum(axis=1) - 1)
        return replace(self, errors=np.maximum(self.errors, leak + clipped).clip(max=1))


class Reduction(Protocol):
    """Reduces a ladder's chains to their wells."""

    def models(
        self, span: Span | None, tolerance: float | None = None, order: int | None = None
    ) -> Iterator[Direct]:
        """For questions about this span, or only for its frequencies of this ``order``."""

    def states(self) -> States | None: ...


class LockIn:
    def __init__(self, ladder: Ladder) -> None:
        self.wells = WellLadder(ladder)
        self._crossings: dict[tuple[float, float], Crossings | None] = {}

    def models(
        self, span: Span | None, tolerance: float | None = None, order: int | None = None
    ) -> Iterator[Direct]:
        # Any other answer takes more from a grid than what the wells' error is gauged by.
        ascent = Ascent(self.wells, apart=span is None and order == 1)
        return followed(self._reduced(ascent, span, tolerance), span)

    def states(self, rough: bool = False) -> States | None:
        """None if there is only one well, or if they cannot be resolved."""
        ascent, states = Ascent(self.wells, apart=True), None
        history: list[Locked] = []

        def leeway(model: Locked) -> float:
            """The list is read by eye, so a costly rung is not spent on its third digit."""
            return 40 if rough else min(max(1, model.cost / CHEAP / 2), 40)

        for chain, density in ascent.grids():
            if not _is_affordable(chain, density, ascent.last.wells):
                break
            if (model := self._measured(ascent, chain, density)) is None:
                continue
            history.append(model)
            if len(history) == 1 or len(model.wells) != len(history[-2].wells):
                continue
            if len(model.wells) == 1:
                return None
            errors = None
            if _is_past_guide(ascent, density):
                aim = STATES_AIM * leeway(Locked(ascent.last.chain, model.wells, model.crossings))
                if (errors := _caught_up(ascent, model.crossings, density, _table, aim)) is None:
                    continue
                history = _on_latest_wells(ascent, history, chain)
            states = _states(history, errors)
            laborious = len(history) > 2 and _labour(ascent, chain) > LABORIOUS
            if laborious or _is_legible(states, leeway(model)):
                break
        # One rough state among sharp ones is still worth listing, with its own error.
        if states is None or not states.errors.min() < 0.1:
            return None
        return states.widened(ascent.last.chain.memory)

    def _reduced(
        self, ascent: Ascent, span: Span | None, tolerance: float | None
    ) -> Iterator[Locked]:
        """Once the crossings are good enough for the span, later rungs keep them."""
        history: list[Locked] = []
        for chain, density in ascent.grids():
            if history and len(history[-1].wells) != len(ascent.last.wells):
                history = []
            doubt = sum(_doubts(history, span))
            aim = aim_at(history[-1].cost, tolerance) if history else 0
            if len(history) == 2:  # which can agree to a few digits by chance
                aim = min(aim, aim_at(history[-1].cost))
            settled = doubt < aim / 2
            usable = ascent.waits and tolerance is None and doubt < USABLE
            if usable and not settled and _labour(ascent, chain) > MAX_SEARCH_WORK:
                return
            if settled or not _is_affordable(chain, density, ascent.last.wells):
                if not doubt < max(MODEST_AIM, aim_at(0, tolerance)):
                    return
                if not _is_past_guide(ascent, density):
                    yield Locked(chain, ascent.last.wells, history[-1].crossings, doubt)
                elif ascent.last.density < density and not ascent.step():
                    return
                elif model := _long_run(ascent, history, density, tolerance):
                    yield model
            elif model := self._measured(ascent, chain, density):
                history.append(model)
                if not _is_past_guide(ascent, density):
                    yield Locked(chain, model.wells, model.crossings, _doubts(history, span)[0])
                elif model := _long_run(ascent, history, density, tolerance):
                    yield model

    def _measured(self, ascent: Ascent, chain: Chain, density: float) -> Locked | None:
        """The latest wells with this grid's crossings, unless it is too coarse for them."""
        last, start = ascent.last, ascent.guide or ascent.last
        if (key := (density, start.density)) not in self._crossings:
            coarser = start.chain if start.density < density else None
            afford(_crossing_work(chain, density, start.wells))
            try:
                crossings = find_crossings(chain, start.wells, density, coarser)
                _later(Locked(last.chain, last.wells, crossings))  # either may fail
                self._crossings[key] = crossings
            except UnresolvedError:
                self._crossings[key] = None
        found = self._crossings[key]
        return None if found is None else Locked(last.chain, last.wells, found, finest=chain)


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


def _is_past_guide(ascent: Ascent, density: float) -> bool:
    """Whether the wells and the crossings may be from different grids, each with its own error."""
    return ascent.waits and ascent.guide is not None and ascent.guide.density < density


def _caught_up(
    ascent: Ascent,
    crossings: Crossings,
    density: float,
    answer: Callable[[Locked], Floats],
    aim: float,
) -> Floats | None:
    """Refines the wells until their part of the answer's error is within the aim, and gives it.

    They go no further than this density. It is None if other wells turn up on the way.
    """
    while ascent.waits:
        models = (Locked(rung.chain, rung.wells, crossings) for rung in ascent.alike[-3:])
        errors = error_of([answer(model) for model in models])
        if errors.max() <= aim or ascent.last.density >= density or not ascent.step():
            return errors
    return None


def _on_latest_wells(ascent: Ascent, history: list[Locked], finest: Chain) -> list[Locked]:
    chain, _, wells = ascent.last
    alike = (model for model in history[-3:] if len(model.wells) == len(wells))
    return [Locked(chain, wells, model.crossings, finest=finest) for model in alike]


def _long_run(
    ascent: Ascent, history: list[Locked], density: float, tolerance: float | None
) -> Locked | None:
    """The model for the long run's frequencies, with wells as fine as its crossings deserve."""

    def frequencies(model: Locked) -> Floats:
        return model.chain.chances @ model.occupation(None)

    if not ascent.waits:
        return None
    latest = history[-1]
    models = _on_latest_wells(ascent, history, latest.finest)
    hidden, shown = _doubts(models, None)[0], error_of([*map(frequencies, models)], together=True)
    error, aim = hidden + float(shown), aim_at(latest.cost, tolerance)
    left = min(aim - error, WELLS_PART * aim) if error < aim else WELLS_PART * error
    if (errors := _caught_up(ascent, latest.crossings, density, frequencies, left)) is None:
        return None
    finest = max(latest.finest, ascent.last.chain, key=lambda chain: chain.size)
    model = Locked(ascent.last.chain, ascent.last.wells, latest.crossings, hidden, finest)
    model.discretisation = float(shown + errors.max())
    return model


def _labour(ascent: Ascent, chain: Chain) -> float:
    """Of finding the wells on this grid. Compiled orbits add a third in products of vectors."""
    return search_work(ascent.last, chain) * (4 / 3 if plane_of(ascent.last.chain) else 1)


def _crossing_work(chain: Chain, density: float, wells: Wells) -> float:
    rounds = sum(crossing_rounds(chain, wells, density)) if len(wells) > 1 else 0
    return rounds * len(wells) * chain.size * chain.outcomes


def _is_affordable(chain: Chain, density: float, wells: Wells) -> bool:
    return _crossing_work(chain, density, wells) <= MAX_CROSSING_WORK


def _is_legible(states: States, leeway: float) -> bool:
    measured = states.log_dwell_times - states.log_dwell_errors < math.log(LONGEST_DWELL)
    dwell_error = states.log_dwell_errors[measured].max(initial=0)
    return bool(states.errors.max() < leeway * STATES_AIM and dwell_error < leeway**0.5 * DWELL_AIM)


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
    room = greatest - logs[-1][possible]
    # Twice what a share may gain, but no more than all that it may come to.
    gains = np.exp(np.minimum(greatest, 0)) * np.minimum(-2 * np.expm1(-room), 1)
    hidden = gains[room > LINEAR].sum()
    drift = crossings.drift_factor * np.abs(later_shares - shares[-1]).sum() / 2
    shown = float(error_of(shares, together=True)) * len(reached) / 2
    return float(max(hidden, drift) + rounded), shown


def _table(model: Locked) -> Floats:
    return np.column_stack([model.frequencies, model.first_reached])


def _states(history: list[Locked], of_wells: Floats | None) -> States:
    """``of_wells`` is the wells' own part of the errors, if they are the same in every model."""
    last = history[-1]
    alike = [model for model in history[-3:] if len(model.wells) == len(last.wells)]
    errors = error_of([*map(_table, alike)]) + (0 if of_wells is None else of_wells)
    dwell = [model.crossings.log_dwell_times for model in alike]
    fastest = last.crossings.log_gains.argmax(axis=1)
    slack = last.crossings.slack[np.arange(len(fastest)), fastest]
    drift = last.crossings.drift_factor * change(dwell[-1], _later(last).crossings.log_dwell_times)
    return States(
        frequencies=last.frequencies.clip(0, 1),
        first_reached=last.first_reached.clip(0, 1),
        errors=errors.max(axis=1).clip(max=1),
        log_dwell_times=dwell[-1],
        log_dwell_errors=np.maximum(error_of(dwell), drift) + slack,
        relaxation_time=last.crossings.relaxation_time(),
    )
