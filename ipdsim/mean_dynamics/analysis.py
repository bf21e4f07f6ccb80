"""``dynamics``, from a match to its result."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from analytic.dynamics import logit
from analytic.dynamics.coordinates import Coordinates
from analytic.dynamics.maps import MeanMap
from analytic.dynamics.orbit import Orbit, UndefinedError, follow, has_jump, nudged
from analytic.dynamics.rest import Rest, Search
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.mean_dynamics.result import Dynamics, RestPoint
from ipdsim.mean_dynamics.translation import Seated, logit_tables, mean_map
from ipdsim.players.purity import pure
from ipdsim.specifications.match import Match, check_match

MOST_NUMBERS = 5 * 10**7  # that an orbit holds
MOST_WORK = 3e10  # operations: a few minutes


def dynamics(match: Match, *, rounds: int | None = None) -> Dynamics:
    """The mean dynamics of a match, in which each round's learning is replaced by its expectation.

    Parameters
    ----------
    match
        Two learners or rules, or one of them and a player whose chances never change.
    rounds
        The length of the orbit. By default it is followed until its ending is clear, within a few
        seconds' work.

    Returns
    -------
    Dynamics
        The orbit from round 1 and where it ends, the rest points, and the exact noisy answer.

    Examples
    --------
    >>> import ipdsim
    >>> result = ipdsim.dynamics(ipdsim.Match("learner:alpha=0.8,beta=1"))
    >>> result.attractor, round(result.frequencies["CC"], 3)
    ('rest', 0.019)
    >>> round(result.exact.frequencies["CC"], 3)
    0.111
    """
    check_match(match)
    rounds = None if rounds is None else options.ROUNDS(rounds)
    seats = [Seated.of(match, seat) for seat in (0, 1)]
    for seat in seats:
        seat.check(seat.opening, seat.payoffs.shape[1] if seat.payoffs.size <= 100 else 1)
    mean = mean_map(seats)
    most = int(min(MOST_NUMBERS / (mean.size + 2 * mean.actions), MOST_WORK / mean.cost))
    if rounds is not None and rounds > most:
        raise InputError(f"rounds may be {most:,} at most for this orbit, got {rounds:,}.")
    try:
        # A state without an image is marked by NaN.
        with pure(match.seated, match.game), np.errstate(all="ignore"):
            return _analysed(match, mean, rounds)
    except UndefinedError as error:
        cause = "a weight is negative, or a number is not finite"
        try:
            for seat, part in zip(seats, mean.seat_states, strict=True):
                seat.check(error.state[part], seat.payoffs.shape[1])
        except InputError as fault:
            cause = str(fault).removesuffix(".")
        raise UnsolvableError(f"{str(error).removesuffix('.')}: {cause}.") from None


def _analysed(match: Match, mean: MeanMap, rounds: int | None) -> Dynamics:
    search = Search(Coordinates.of(mean))
    orbit = follow(search, mean.opening, rounds)
    last = orbit.last[None]
    if not (search.space.holds(last) and search.space.describes(last)):  # a rule changes late
        search = Search(Coordinates.of(mean, last))
        orbit = follow(search, mean.opening, rounds)
    ending, other = orbit.ending, None
    if ending.is_unstable:
        other = follow(search, nudged(search.space, orbit.last), rounds)
    if not (complete := _enclose(match, search) or not search.space.dimension):
        search.explore()
    bounded = all(one.ending.kind != "unbounded" for one in (orbit, other) if one)
    rests = sorted(search.found, key=lambda rest: _order(match, mean, rest))
    result = Dynamics(
        match=match,
        rounds=rounds,
        rest_points=tuple(_rest_point(match, search.space, r, r is ending.rest) for r in rests),
        complete=complete,
        notes=tuple(_notes(search, complete, bounded)),
        **_ending(match, mean, orbit),
    )
    if other is None:
        return result
    return replace(result, nudged=replace(result, **_ending(match, mean, other)))


def _enclose(match: Match, search: Search) -> bool:
    """Add what a search of all logits finds, and say whether that is every rest point."""
    if (found := logit_tables(match)) is None:
        return False
    tables, betas = found
    logits, complete = logit.enclose(tables, search.space.map.sides)
    points = search.space.points(logits / betas)
    if not complete:
        search.add(points)
        return False
    return all(search.add(point[None]) for point in points)


def _ending(match: Match, mean: MeanMap, orbit: Orbit) -> dict[str, Any]:
    ending, chances = orbit.ending, orbit.chances.clip(0, 1)
    chances.flags.writeable = False
    growing = None
    if ending.growing is not None:
        growing = "row" if ending.growing < len(mean.sides[0].opening) else "column"
    return {
        "attractor": ending.kind,
        "frequencies": _labelled(match, ending.frequencies),
        "orbit_frequencies": _labelled(match, mean.frequencies(chances)),
        "lyapunov": ending.lyapunov,
        "lyapunov_error": ending.error,
        "period": ending.period,
        "growing": growing,
        "stuck": ending.is_stuck,
        "orbit": tuple(chances[:, part] for part in mean.seat_actions),
        "last_state": tuple(orbit.last.tolist()),
    }


def _order(match: Match, mean: MeanMap, rest: Rest) -> tuple[float, ...]:
    row, column = match.game.cooperative
    mutual = mean.frequencies(rest.chances).reshape(match.game.shape)[row, column]
    return float(f"{mutual:.8g}"), *rest.chances


def _rest_point(match: Match, space: Coordinates, rest: Rest, reached: bool) -> RestPoint:
    row, column = (tuple(rest.chances[part].tolist()) for part in space.map.seat_actions)
    return RestPoint(
        frequencies=_labelled(match, space.map.frequencies(rest.chances)),
        chances=(row, column),
        stable=rest.is_stable,
        radius=rest.radius,
        eigenvalues=tuple(rest.eigenvalues.tolist()),
        marginal=rest.is_marginal,
        one_sided=rest.at_kink,
        reached=reached,
    )


def _labelled(match: Match, frequencies: Floats) -> dict[str, float]:
    return dict(zip(match.game.outcomes, frequencies.tolist(), strict=True))


def _notes(search: Search, complete: bool, bounded: bool) -> Iterator[str]:
    """The indices of the rest points need not add up to 1 unless orbits are ``bounded``."""
    if search.has_continuum:
        yield "The rest points seem to fill a curve or a region. Only a few of those are listed."
    elif not complete and bounded and search.misses_one:
        yield (
            "The list of rest points is probably incomplete: the signs of det(I - J) should add up "
            f"to 1, and add up to {sum(rest.index for rest in search.found)}."
        )
    elif not complete and search.is_exhausted:
        yield "The list of rest points is probably incomplete: new ones were still turning up."
    elif not complete:
        yield "The list of rest points may be incomplete: it comes from a search, with no proof."
    if any(rest.at_kink for rest in search.found):
        yield (
            "A rest point lies on a kink of a rule, so its eigenvalues are one-sided. Those of the "
            "least stable side that was tried are given, and do not settle its stability."
        )
    if any(rest.is_marginal for rest in search.found):
        yield "Where the radius is 1, the eigenvalues do not settle stability."
    if has_jump(search.space):
        yield (
            "A rule jumps between nearby states. Eigenvalues and the Lyapunov exponent describe "
            "only its smooth pieces, and a point where play chatters across a jump is not listed."
        )
