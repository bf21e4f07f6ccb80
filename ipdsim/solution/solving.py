"""``solve`` and its three methods."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import RoundingError, ToleranceError, UnresolvedError
from analytic.learners.closure import learners_closure
from analytic.learners.scores import ScoreLearner
from analytic.solver.pair import Pair
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.players import Learner
from ipdsim.players.purity import code_of
from ipdsim.solution.lottery import by_lot
from ipdsim.solution.result import Root, Solution
from ipdsim.solution.slowness import Slowness, locked_states
from ipdsim.solution.translation import listed_rounds, seated_player, solving, span_of
from ipdsim.specifications.match import Horizon, Match, check_match


def solve(
    match: Match,
    *,
    method: str = "exact",
    k: float | str | None = None,
    rounds: int | None = None,
    burn_in: int = 0,
    continuation: float | None = None,
    order: int = 1,
    tolerance: float | None = None,
    progress: bool = True,
) -> Solution:
    """The expected frequency of each outcome, with an estimate of its numerical error.

    With no ``rounds`` or ``continuation`` it is the long-run average of play from round 1.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    method : {"exact", "shift", "closure"}, default "exact"
        ``"shift"`` gives the stationary vector of the paper's k-shift, and ``"closure"`` solves its
        infinity-shift equation. Both approximate the long run.
    k : int or inf, optional
        Rounds that the k-shift looks ahead. The default is 12.
    rounds : int, optional
        Average over this many rounds.
    burn_in : int, default 0
        Uncounted rounds before the counted ones.
    continuation : float, optional
        In place of ``rounds``, the chance g that another round follows: at least 0 and below 1. The
        frequencies are then (1 - g) times the discounted sums.
    order : int, default 1
        Count sequences of this many consecutive outcomes, from 1 to 8.
    tolerance : float, optional
        The error of a frequency that is good enough, above 0 and below 1. The default is 1e-10, or
        5e-7 if that is costly.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Returns
    -------
    Solution
        Its ``frequencies``, ``payoffs`` and ``error``. Print it for a table.

    Raises
    ------
    UnsolvableError
        If the problem is too large, or convergence cannot be shown.

    Examples
    --------
    >>> from ipdsim import Match, solve
    >>> result = solve(Match("learner:alpha=0.5,beta=1"))
    >>> {outcome: round(share, 4) for outcome, share in result.frequencies.items()}
    {'CC': 0.1415, 'CD': 0.2065, 'DC': 0.2065, 'DD': 0.4456}
    >>> round(solve(Match("tft", "alld"), rounds=10).frequencies["DD"], 6)
    0.9
    """
    method, horizon = options.METHOD(method), Horizon(rounds, burn_in, continuation, order)
    tolerance = None if tolerance is None else options.TOLERANCE(tolerance)
    if k is not None and method != "shift":
        raise InputError(f"k {k} belongs to method shift, got method {method}.")
    if method != "exact" and horizon != Horizon():
        raise InputError(
            f"method {method} approximates single outcomes in the long run, so it cannot cover "
            f"{horizon}. Use the exact method."
        )
    check_match(match)
    alike = partial(solve, **vars(horizon), tolerance=tolerance, progress=progress)
    if method == "exact" and (mean := by_lot(match, alike)):
        return mean
    with solving(match, horizon, progress=progress) as pair:
        if method == "closure":
            return _closure(match, tolerance)
        if method == "shift":
            return _shift(match, pair, options.DEFAULT_K if k is None else k, tolerance)
        return _exact(match, pair, horizon, tolerance, progress)


def _exact(
    match: Match, pair: Pair, horizon: Horizon, tolerance: float | None, progress: bool
) -> Solution:
    labels = horizon.labels(match.game)
    try:
        estimate = pair.frequencies(span_of(horizon), horizon.order, tolerance)
    except UnresolvedError as refusal:
        raise _explained(refusal, match, pair, horizon) from None
    return Solution(
        match,
        "exact",
        horizon,
        _labelled(labels, estimate.value),
        estimate.error,
        Slowness(match, horizon, code_of(match.seated), progress=progress),
        chain_size=estimate.size,
        dropped_mass=estimate.dropped,
        solved_by=estimate.method,
    )


def _explained(
    refusal: UnresolvedError, match: Match, pair: Pair, horizon: Horizon
) -> UnsolvableError:
    """The refusal, with what is known in spite of it and the option that would work."""
    states = locked_states(match.game, pair.sketch)
    known = "; ".join(map(str, states))
    locks = f" Play locks into one of {len(states)} states: {known}." if states else ""
    if isinstance(refusal, RoundingError):
        return UnsolvableError(f"{refusal}{locks}")
    if listed_rounds(pair) is not None:
        return UnresolvedError(f"{refusal}{locks}")  # to which ``solving`` adds the remedy
    remedy = "Give rounds" if horizon.is_long_run else "Ask for fewer rounds"
    return UnsolvableError(f"{refusal}{locks} {remedy}, or use simulate.")


def _shift(match: Match, pair: Pair, k: float | str, tolerance: float | None) -> Solution:
    length = options.shift_length(k)
    try:
        estimate = pair.shift(None if length == math.inf else int(length), tolerance)
    except RoundingError as refusal:
        raise UnsolvableError(f"for the k-shift, {refusal}") from None
    except UnresolvedError as refusal:
        rounds = listed_rounds(pair)
        remedy = (
            f"A k up to {rounds - 1} is solved for any rule" if rounds else "Use the exact method"
        )
        raise UnsolvableError(f"for the k-shift, {refusal} {remedy}.") from None
    frequencies = _labelled(match.game.outcomes, estimate.value)
    return Solution(
        match,
        "shift",
        Horizon(),
        frequencies,
        estimate.error,
        chain_size=estimate.size,
        dropped_mass=estimate.dropped,
        solved_by=estimate.method,
        k=length,
    )


def _closure(match: Match, tolerance: float | None) -> Solution:
    _check_closure(match)
    players = (seated_player(match, seat) for seat in (0, 1))
    row, column = (player for player in players if isinstance(player, ScoreLearner))
    closure, labels = learners_closure(row, column), match.game.outcomes
    if tolerance is not None and closure.error > tolerance:
        raise ToleranceError(tolerance, closure.error)
    roots = tuple(Root(_labelled(labels, root.distribution), root.stable) for root in closure.roots)
    frequencies = _labelled(labels, closure.reached)
    return Solution(match, "closure", Horizon(), frequencies, closure.error, roots=roots)


def _check_closure(match: Match) -> None:
    rule = (
        "the closure is defined for the paper's learners, with equal alphas, unbounded memory and "
        "no noise"
    )
    row, column = match.seated
    if not (isinstance(row, Learner) and isinstance(column, Learner)):
        raise InputError(f"{rule}, got {match.row} against {match.column}. Use the exact method.")
    faults = {
        f"alphas {row.alpha:g} and {column.alpha:g}": row.alpha != column.alpha,
        f"memory {row.memory or column.memory}": row.memory or column.memory,
        f"noise {max(match.noises):g}": any(match.noises),
        f"foregone {row.foregone or column.foregone:g}": row.foregone or column.foregone,
        "initial scores": np.any(row.initial) or np.any(column.initial),
    }
    if found := ", ".join(text for text, holds in faults.items() if holds):
        raise InputError(f"{rule}, got {found}. Use the exact method.")


def _labelled(labels: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(labels, values.tolist(), strict=True))
