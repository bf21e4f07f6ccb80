"""Exact answers as arrays in row-major order, for validation, tournaments and plots."""

from collections.abc import Sequence
from dataclasses import dataclass

from analytic.core.arrays import Floats
from analytic.core.effort import Meter, watched
from analytic.solver.cooperation import cooperation_histogram
from ipdsim.core import options
from ipdsim.core.errors import InputError
from ipdsim.solution.translation import solving, span_of
from ipdsim.specifications.match import Horizon, Match

BINS = options.Count("bins", "Equal parts into which a probability's range is cut.", 1, 1000)


@dataclass(frozen=True, eq=False)
class RunMoments:
    """The mean and variance of one run's frequencies, by outcome, with their absolute errors.

    Attributes
    ----------
    mean, variance : array [outcome]
        In the order of ``game.outcomes``.
    error, variance_error
        Of any mean, and of each variance.
    relaxation_time : float or None
        A rough value of that in ``Solution``.

    Examples
    --------
    >>> from ipdsim import Horizon, Match
    >>> from ipdsim.solution import run_moments
    >>> run_moments(Match("random"), Horizon(rounds=1)).mean.round(6).tolist()
    [0.25, 0.25, 0.25, 0.25]
    """

    mean: Floats
    variance: Floats
    error: float
    variance_error: Floats
    relaxation_time: float | None


def expected_frequencies(
    match: Match, horizon: Horizon, tolerance: float | None = None
) -> tuple[Floats, float]:
    """The frequencies of ``solve`` and their error, without its diagnostics.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    horizon : Horizon
        The rounds that are counted.
    tolerance : float, optional
        The error of a frequency that is good enough, above 0 and below 1. The default is 1e-10, or
        5e-7 if that is costly.

    Returns
    -------
    frequencies : array [outcome]
        In the order of ``match.game.outcomes``.
    error : float
        The largest numerical error in any of them.

    Examples
    --------
    >>> from ipdsim import Horizon, Match
    >>> from ipdsim.solution import expected_frequencies
    >>> frequencies, error = expected_frequencies(Match("tft", "alld"), Horizon(rounds=10))
    >>> frequencies.round(6).tolist()
    [0.0, 0.1, 0.0, 0.9]
    """
    tolerance = None if tolerance is None else options.TOLERANCE(tolerance)
    with solving(match, horizon) as pair:
        horizon.labels(match.game)  # refuses too many sequences
        estimate = pair.frequencies(span_of(horizon), horizon.order, tolerance)
    return estimate.value, estimate.error


def run_moments(match: Match, horizon: Horizon) -> RunMoments:
    """The exact mean and variance of one run's frequencies, however slowly the match settles.

    Where a run's length L is random, the variance is that of (count - mean * L) / E[L], so that
    total over total of n runs has 1/n of it.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    horizon : Horizon
        The run, which needs ``rounds`` or a ``continuation``.

    Examples
    --------
    >>> from ipdsim import Horizon, Match
    >>> from ipdsim.solution import run_moments
    >>> run_moments(Match("random"), Horizon(rounds=100)).variance.round(6).tolist()
    [0.001875, 0.001875, 0.001875, 0.001875]
    """
    return metered_moments(match, horizon)[0]


def metered_moments(match: Match, horizon: Horizon) -> tuple[RunMoments, float]:
    """The same, and the transitions followed for the mean and the variance alone."""
    if (span := span_of(horizon)) is None:
        raise InputError("a run needs rounds or a continuation: the long run has no variance.")
    with solving(match, horizon) as pair:
        horizon.labels(match.game)  # refuses too many sequences
        with watched(meter := Meter()):
            variance, variance_error = pair.variance(span, horizon.order)  # first, as it may refuse
            mean = pair.frequencies(span, horizon.order)
        moments = RunMoments(mean.value, variance, mean.error, variance_error, pair.sketch_time)
    return moments, meter.spent


def expected_path(
    match: Match, rounds: Sequence[int], *, burn_in: int = 0, running: bool = True
) -> Floats:
    """The expected frequencies of the outcomes as a match goes on, as an array [time, outcome].

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    rounds : sequence of int
        The times t, counted from 1.
    burn_in : int, default 0
        Uncounted rounds before the counted ones.
    running : bool, default True
        Whether to average over the first t counted rounds, or to take round t alone.

    Examples
    --------
    >>> from ipdsim import Match
    >>> from ipdsim.solution import expected_path
    >>> expected_path(Match("tft", "alld"), [1, 2, 10])[:, 3].round(6).tolist()  # DD
    [0.0, 0.5, 0.9]
    """
    times = [options.ROUNDS(time) for time in rounds]
    if not times:
        raise InputError("rounds must list at least one round.")
    horizon = Horizon(max(times), burn_in)
    with solving(match, horizon) as pair:
        return pair.path(times, horizon.burn_in, running).value


def cooperation_distribution(
    match: Match, bins: int = 40, *, rounds: int | None = None, burn_in: int = 0
) -> Floats:
    """The share of rounds with each pair of chances to cooperate: [row's bin, column's bin].

    The chances are those before noise. It is meant for pictures: detail finer than the solver's
    grid, a few hundredths of probability, is lost.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    bins : int, default 40
        The equal parts into which [0, 1] is cut, from 1 to 1,000.
    rounds : int, optional
        The counted rounds. Without them it is the stationary distribution.
    burn_in : int, default 0
        Uncounted rounds before the counted ones.

    Examples
    --------
    >>> from ipdsim import Match
    >>> from ipdsim.solution import cooperation_distribution
    >>> cooperation_distribution(Match("tft", "alld"), bins=2, rounds=10).round(6).tolist()
    [[0.9, 0.0], [0.1, 0.0]]
    """
    horizon = Horizon(rounds, burn_in)
    with solving(match, horizon) as pair:
        span = span_of(horizon)
        return cooperation_histogram(pair, span, match.game.cooperative, match.noises, BINS(bins))
