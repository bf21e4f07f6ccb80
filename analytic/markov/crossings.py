"""The rates at which play crosses between wells, however small.

Let P_t[j, i] be the chance of being in well i, t rounds after the anchor of well j. Once the fast
modes have died, P_{t+n} = T^n P_t, where T is the chain of the wells. Its stationary vector w
therefore solves w (P_{t+n} - P_t) = 0, which elimination does without subtracting.

P can be e^-50000, and it changes by many orders from one node to the next, so no interpolation of
it could keep even its sign. Its logarithm V is smooth, and that is what is interpolated:

    V <- log sum over x of exp(log chance of x + V where x leads).

Every chance is then positive by construction, and has relative accuracy. A first pass with linear
interpolation, which is monotone, finds the chance of having hit each well: a slope, where the well
alone is a step. The high-order pass starts from an exaggeration of that slope, since V in another
well can rise but never falls.

V has a kink where a direct way out overtakes the level of the well, and there interpolation
converges slowly: two grids can agree by chance. But its error grows with t, while true rates do not
depend on t. So they are measured again from t + n, and the change is a second gauge of the error.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from analytic.core.arrays import Floats, log, unit
from analytic.core.errors import UnresolvedError
from analytic.markov.chain import Chain, Gridded
from analytic.markov.gth import log_stationary
from analytic.markov.leaps import each_once, log_leap
from analytic.markov.wells import Wells

EXAGGERATION = 1.5
DEEP = -30  # the log chance of leaving below which it no longer matters where a well's anchor is


@dataclass(frozen=True, eq=False)
class Crossings:
    log_chances: Floats  # [from, to]: log P_t
    log_gains: Floats  # [from, to]: log (P_{t+n} - P_t), and -inf on the diagonal
    slack: Floats  # [from, to]: how far a log gain may be off because it could not be measured
    interval: int  # n
    rounds: int = 0  # t
    later: "Crossings | None" = None  # the same from t + n

    @property
    def drift_factor(self) -> float:
        """From a change between t and t + n to an error: twice what would pile up in t rounds."""
        return 2 * self.rounds / self.interval

    def log_shares(self, start: Floats) -> Floats:
        """The log of each well's share of the long run."""
        return log_stationary(self.log_gains, np.maximum(start, 0))

    def greatest_log_shares(self, start: Floats) -> Floats:
        """The same with all slack spent, for each well in turn, in its favour."""
        favours = 1 - 2 * np.eye(len(start))[:, :, None]
        shares = [log_stationary(self.log_gains + f * self.slack, start.clip(0)) for f in favours]
        return np.diag(np.array(shares))

    def rounding_error(self, start: Floats) -> float:
        """What the rounding of huge logarithms may do to the wells' shares of the long run.

        A log share is a ratio of sums of products, each with one gain from every well but one.
        """
        sizes = np.abs(self.log_gains, where=self.log_gains > -np.inf, out=0 * self.slack)
        # Every round rounds the logarithms afresh, and an error counts for one share or against it.
        slip = 2 * 2**-52 * (self.rounds + self.interval) * sizes.max(axis=1).sum()
        lesser = np.sort(self.log_shares(start))[:-1]
        return float((np.exp(np.minimum(lesser + slip, 0)) * min(slip, 1)).sum())

    @cached_property
    def generator(self) -> Floats:
        """T - 1. Rates that underflow are 0, as they are to any horizon that can be asked for."""
        gains, identity = np.exp(self.log_gains), np.eye(len(self.log_gains))
        chances = _with_row_sums(np.exp(self.log_chances), 1)
        if not np.linalg.cond(chances) < 1e4:
            raise UnresolvedError("the locked states run into each other.")
        change = _with_row_sums(gains, 0) @ np.linalg.inv(chances)
        if not np.abs(change).sum(axis=1).max() < 0.7:
            raise UnresolvedError("a locked state is left too quickly to be one.")
        # The binomial series of the n-th root keeps tiny entries, as an eigenvector method cannot.
        term, root = identity, 0 * identity
        for power in range(100):
            term = term @ change * (1 / self.interval - power) / (power + 1)
            root += term
            if (np.abs(term) <= 1e-18 * np.abs(root)).all():
                break
        return _with_row_sums(root, 0)

    @cached_property
    def log_dwell_times(self) -> Floats:
        """The log of the mean number of rounds from entering each well to leaving it."""
        leaving = -np.diag(self.generator)
        roughly = np.logaddexp.reduce(self.log_gains, axis=1) - math.log(self.interval)
        return -np.where(leaving > 1e-250, log(np.abs(leaving)), roughly)

    def relaxation_time(self) -> float:
        """Of the chain of wells: the largest eigenvalue of its deviation matrix.

        That matrix comes from mean passage times, whose ratios no eigenvalue routine could span.
        """
        count = len(self.log_gains)
        leaving = np.logaddexp.reduce(self.log_gains, axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            shift = np.nan_to_num(-self.log_dwell_times[:, None] - leaving, posinf=0, neginf=0)
        # A well that is never entered gets a rate too small to matter, so that it can be reached.
        log_rates = self.log_gains + shift
        log_rates = np.maximum(
            log_rates, count * log_rates[log_rates > -np.inf].min(initial=0) - 800
        )
        shares = log_stationary(log_rates, np.ones(count))
        passages = np.full((count, count), -np.inf)
        for source, target in np.argwhere(1 - np.eye(count)):
            returning = log_rates.copy()
            returning[target] = log(unit(count, source))
            cycle = log_stationary(returning, unit(count, source))
            elsewhere = np.logaddexp.reduce(np.delete(cycle, target))
            passages[source, target] = elsewhere - cycle[target] + shares[target]
        scale = passages.max()
        weighted = np.exp(passages - scale)
        deviation = np.exp(shares) @ weighted - weighted
        log_time = scale + math.log(np.abs(np.linalg.eigvals(deviation)).max())
        return math.exp(log_time) if log_time < 700 else math.inf


def crossing_rounds(chain: Chain, wells: Wells, digits: float) -> tuple[int, int, int]:
    """The rounds of the first pass, t and n, if fast modes are to fall to about e^-digits."""
    digits = min(digits, 26)
    # A slow mode that is no well is waited for only as the accuracy asked for grows.
    time = min(wells.fast_time, chain.memory * digits / 3)
    return int(6 * chain.memory + 30), int(4 * chain.memory + digits * time + 10), int(2 * time + 2)


def find_crossings(
    chain: Chain, wells: Wells, digits: float, coarser: Chain | None = None
) -> Crossings:
    """The wells are those of the chain, or else of the ``coarser`` one."""
    if len(wells) == 1:
        return Crossings(np.zeros((1, 1)), np.full((1, 1), -np.inf), np.zeros((1, 1)), 1)
    first_pass, rounds, interval = crossing_rounds(chain, wells, digits)
    if coarser is None:
        memberships, masses = wells.memberships, wells.distributions
        anchors = np.array([unit(chain.size, anchor) for anchor in wells.anchors])
    else:
        assert isinstance(chain, Gridded)
        memberships = chain.spread(coarser, wells.memberships)
        masses = chain.spread(coarser, wells.distributions.clip(0))
        anchors = chain.places(coarser, wells.anchors)
    log_chances = chain.log_chances
    # Lower than any way across can be, where -inf could not be interpolated.
    floor = 10 * chain.memory * log_chances[log_chances > -np.inf].min() - 100
    # Only states sure of their fate start inside: a node beyond the divide may be e^100 too near.
    cores = memberships > 0.99

    def sloped(outside: Floats) -> Floats:
        return log_leap(chain, outside, 2, kept=outside)(floor * outside, first_pass)

    def followed(row: Floats) -> Floats:
        # A wide stencil is unstable on a grid that is too coarse for the slope.
        play = log_leap(chain, row, 8 if digits < 22 else 12)
        return np.array([*accumulate((rounds, interval, interval), play, initial=row)][1:])

    logs = EXAGGERATION * each_once(chain, sloped, (~cores).astype(float))
    logs -= np.logaddexp.reduce(logs, axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        times = each_once(chain, followed, logs).swapaxes(0, 1)
        read = [_read(times, well, anchors[well], masses[well]) for well in range(len(wells))]
    return _measured(np.stack(read, axis=1), rounds, interval, floor)


def _read(logs: Floats, well: int, anchor: Floats, mass: Floats) -> Floats:
    """[time, to] from [time, to, state]. In a deep well, half a node outward is a head start."""
    near, nearest = np.flatnonzero(anchor), anchor.argmax()
    leaving = np.delete(logs[1], well, axis=0).max(axis=0)
    if leaving[nearest] > DEEP:
        return np.asarray(logs[:, :, near] @ anchor[near])
    return logs[:, :, np.where(mass > mass[nearest] / 100, leaving, np.inf).argmin()]


def _measured(logs: Floats, rounds: int, interval: int, floor: float) -> Crossings:
    """From log P [time, from, to] at the times t, t + n and t + 2n."""
    before, after, later = logs
    # On a grid too coarse for its slope the iteration diverges, and the chances do not add up.
    totals = np.logaddexp.reduce(after, axis=1) if np.isfinite(logs).all() else math.inf
    if np.abs(totals).max() > 0.5:
        raise UnresolvedError("the chances of crossing between locked states diverge.")
    steady = interval / rounds  # how much P would grow if it had grown evenly from the start
    growth = np.expm1(np.minimum(after - before, 100))
    # Where the growth is lost in the interpolation error, P itself still gives its order of size.
    unclear = (growth < steady / 10) | (growth > 20 * steady)
    log_gains = before + log(np.where(unclear, steady, growth))
    slack = np.where(unclear, 5 + 0.02 * np.abs(before) + np.abs(after - before) / steady, 0)
    never = (before < floor) | np.eye(len(before), dtype=bool)
    first = Crossings(
        np.minimum(before, 0),
        np.where(never, -np.inf, log_gains),
        np.where(never, 0, slack),
        interval,
        rounds,
    )
    next_growth = np.maximum(np.expm1(np.minimum(later - after, 100)), steady / 100)
    second = replace(
        first,
        log_chances=np.minimum(after, 0),
        log_gains=np.where(never | unclear, first.log_gains, after + log(next_growth)),
    )
    return replace(first, later=second)


def _with_row_sums(matrix: Floats, total: float) -> Floats:
    """The matrix with the diagonal that gives its rows this sum."""
    others = matrix - np.diag(np.diag(matrix))
    return np.asarray(others + np.diag(total - others.sum(axis=1)))
