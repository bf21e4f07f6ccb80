"""Exact answers as arrays in row-major order, for validation, tournaments and plots."""

from collections.abc import Sequence
from dataclasses import dataclass

from analytic.core.arrays import Floats
from analytic.solver.cooperation import cooperation_histogram
from ipdsim.core import options
from ipdsim.core.errors import InputError
from ipdsim.solution.translation import solving, span_of
from ipdsim.specifications.match import Horizon, Match

BINS = options.Count("bins", "Equal parts into which a probability's range is cut.", 1, 1000)


@dataclass(frozen=True, eq=False)
class RunMoments:
    """The mean and variance of one run's frequencies, by outcome, with their absolute errors."""

    mean: Floats
    variance: Floats
    error: float
    variance_error: Floats
    relaxation_time: float | None


def expected_frequencies(
    match: Match, horizon: Horizon, tolerance: float | None = None
) -> tuple[Floats, float]:
    """The frequencies of ``solve`` and their error, without its diagnostics."""
    tolerance = None if tolerance is None else options.TOLERANCE(tolerance)
    with solving(match, horizon) as pair:
        horizon.labels(match.game)  # refuses too many sequences
        estimate = pair.frequencies(span_of(horizon), horizon.order, tolerance)
    return estimate.value, estimate.error


def run_moments(match: Match, horizon: Horizon) -> RunMoments:
    """The exact moments of one finite run from the opening, however slowly the match mixes.

    Where a run's length L is random, the variance is that of (count - mean * L) / E[L], so that
    total over total of n runs has 1/n of it.
    """
    if (span := span_of(horizon)) is None:
        raise InputError("a run needs rounds or a continuation: the long run has no variance.")
    with solving(match, horizon) as pair:
        horizon.labels(match.game)  # refuses too many sequences
        variance, variance_error = pair.variance(span, horizon.order)  # first, as it may refuse
        mean = pair.frequencies(span, horizon.order)
        return RunMoments(mean.value, variance, mean.error, variance_error, pair.sketch_time)


def expected_path(
    match: Match, rounds: Sequence[int], *, burn_in: int = 0, running: bool = True
) -> Floats:
    """[time, outcome]: the expected average of the first t counted rounds, for t in ``rounds``.

    If not ``running``, the distribution of the outcome of counted round t alone.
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
    """[row's bin, column's bin]: the share of rounds with such chances of choosing to cooperate.

    The bins are equal parts of [0, 1], and the chances are those before noise. Without ``rounds``
    it is the stationary distribution. It is meant for pictures: detail finer than the solver's
    grid, a few hundredths of probability, is blurred.
    """
    horizon = Horizon(rounds, burn_in)
    with solving(match, horizon) as pair:
        span = span_of(horizon)
        return cooperation_histogram(pair, span, match.game.cooperative, match.noises, BINS(bins))
