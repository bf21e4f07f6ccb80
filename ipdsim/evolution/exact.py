"""The long run without simulating the process, and what the payoffs' errors do to it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from analytic.core.arrays import Floats
from analytic.evolution import network as on_network
from analytic.evolution import stationary
from analytic.evolution.fixation import log_fixation
from analytic.evolution.process import Process
from analytic.evolution.stationary import LongRun
from ipdsim.core.errors import UnsolvableError
from ipdsim.evolution.averages import Averages
from ipdsim.evolution.kinds import PAYOFF, Kinds
from ipdsim.specifications.evolution import Neighbours

EPSILON = float(np.finfo(float).eps)
SOLVER_ERROR = 1e-12  # relative, as nothing is subtracted: a few thousand roundings
GOOD_BOUND = 1e-5  # of an abundance. A looser bound is replaced by solving with other payoffs
USELESS_ERROR = 0.01  # of an abundance, which then has under two digits
# The work of one solve is counted in states. These take a few seconds, and about a minute.
QUICK_WORK, LONG_WORK = 200_000, 3_000_000
ITERATED_WORK = 4  # of one state, where the chain is solved by iteration
# Of 39, 199 and 999 draws, the 1st, 5th and 25th from each end leave out 2.5%.
DRAWS = 999, 199, 39

UNSUPPORTED = "Standard errors are left out, as a simulated match has none. The intervals hold."


@dataclass(frozen=True, eq=False)
class Exact:
    """``log_fixation`` is [resident, mutant], with each entry within ``log_fixation_error``.

    With simulated payoffs it has an interval in its place, as [end, resident, mutant].
    """

    averages: Averages
    long_run: LongRun
    log_fixation: Floats | None
    log_fixation_error: float | None
    log_fixation_interval: Floats | None = None


def solve_evolution(kinds: Kinds, process: Process, links: Neighbours | None) -> Exact:
    """For a well-mixed population, or one on these links of a small network."""
    count, chances = len(kinds.names), links and _matrix(links)
    if chances is None:
        stationary.check_states(count, process)
        states = stationary.state_count(count, process)
        work = states + (0 if process.mutation else count**2 * process.size // 500)
    else:
        work = states = count**process.size if process.mutation else count**2 * 2**process.size

    def long_run(payoffs: Floats) -> LongRun:
        if chances is None:
            return stationary.long_run(payoffs, process)
        if process.mutation:
            return on_network.long_run(payoffs, process, chances)
        return LongRun.of_residents(on_network.log_fixation(payoffs, process, chances))

    def averages(tables: Floats) -> Floats:
        return kinds.averages(long_run(tables[PAYOFF]).meetings, tables)

    found = long_run(kinds.payoffs)
    logs, solver_error = found.log_fixation, SOLVER_ERROR + found.error
    if logs is None and chances is None:
        logs = log_fixation(kinds.payoffs, process)
    values = np.clip(kinds.averages(found.meetings), *kinds.possible)
    errors = _payoff_errors(kinds, process)
    shift = _log_move_error(kinds.payoffs, errors, process)
    if kinds.sampled:
        ends = None
        if chances is None and logs is not None:
            draws = kinds.drawn(_draws(count**2 * process.size // 500))[:, PAYOFF]
            ends = _central(np.array([log_fixation(one, process) for one in draws]), logs)
        drawn = _through_draws(kinds, values, averages, work, solver_error)
        return Exact(drawn, found, logs, None, ends)
    # By the Markov chain tree theorem a share is a ratio of sums of products of moves, one from
    # each state. A fixation chance is such a ratio too.
    per_fixation = shift * (process.size - 1 if chances is None else 2**process.size)
    rare = chances is None and not process.mutation
    reach = 2 * (count - 1) * per_fixation if rare else 2 * states * shift
    if found.log_shares is not None:  # long sums of large logarithms round
        reach += EPSILON * np.sqrt(states) * -found.log_shares.min()
    reach = min(reach, 700) + solver_error
    bound = _bound(kinds, values, reach)
    loosest = bound[:count].max()
    iterated = chances is None and stationary.is_iterated(count, process)
    if iterated and loosest <= USELESS_ERROR:  # the bound will do, unless a better one is quick
        work *= ITERATED_WORK
    if loosest > GOOD_BOUND and count * work <= LONG_WORK:
        tried = _through_shifts(kinds, values, errors, averages, count**2 * work <= QUICK_WORK)
        bound = np.minimum(bound, tried + _bound(kinds, values, solver_error))
    if (worst := bound[:count].max()) > USELESS_ERROR:
        raise UnsolvableError(
            f"selection is so strong that the payoffs' errors, of up to {errors.max():.0e}, could "
            f"move an abundance by {worst:.1g}. Lower selection, size or tolerance."
        )
    bound[count : count + 2] += (kinds.errors[::-1] * found.meetings).sum(axis=(1, 2))
    if process.birth_death and per_fixation > GOOD_BOUND and chances is None and logs is not None:
        per_fixation = min(per_fixation, _fixation_error(kinds, process, logs, errors.max()))
    return Exact(Averages(values, bound), found, logs, per_fixation + SOLVER_ERROR)


def _fixation_error(kinds: Kinds, process: Process, logs: Floats, error: float) -> float:
    """Of the chances above 0, which rise with the mutants' payoffs and fall with the residents'."""
    counted = np.isfinite(logs) & ~np.eye(len(logs), dtype=bool)
    ends = np.array([log_fixation(kinds.payoffs, process, favour) for favour in (-error, error)])
    return float(abs(ends[:, counted] - logs[counted]).max(initial=0))


def _matrix(links: Neighbours) -> Floats:
    size = len(links.offsets) - 1
    chances = np.zeros((size, size))
    chances[np.repeat(np.arange(size), np.diff(links.offsets)), links.nodes] = links.chances
    return chances


def _payoff_errors(kinds: Kinds, process: Process) -> Floats:
    """With the rounding of the means that are taken of them."""
    size = abs(kinds.payoffs).max() if process.birth_death else np.ptp(kinds.payoffs)
    return np.asarray(kinds.errors[PAYOFF] + 4 * EPSILON * size)


def _log_move_error(payoffs: Floats, errors: Floats, process: Process) -> float:
    """How far the payoffs' errors can move the log of the chance of any move."""
    least = process.fitness(payoffs - errors).min() if process.birth_death else 1
    return float(2 * process.selection * errors.max() / least)


def _bound(kinds: Kinds, values: Floats, reach: float) -> Floats:
    """If the odds of any set of states are within a factor e^reach."""
    low, high = kinds.possible
    span = np.where(high > low, high - low, 1)
    place = (values - low) / span
    shifted = expit(logit(place.clip(np.finfo(float).tiny, 1 - EPSILON)) + reach * np.c_[[-1, 1]])
    return np.asarray((high - low) * abs(shifted - place).max(axis=0) + SOLVER_ERROR * abs(values))


def _through_shifts(
    kinds: Kinds, values: Floats, errors: Floats, averages: Callable[[Floats], Floats], each: bool
) -> Floats:
    """Move ``each`` payoff by its error, or else each kind's together, and add up the effects.

    The sum is doubled for what is not linear and, within a kind, for effects that cancel.
    """
    count, total = len(errors), np.zeros(len(values))
    for place in np.ndindex(*[count] * (1 + each)):
        tables = kinds.tables.copy()
        tables[PAYOFF][place] += errors[place]
        total += abs(averages(tables) - values)
    return 2 * total


def _draws(work: int) -> int:
    return next((count for count in DRAWS if count * work <= QUICK_WORK), DRAWS[-1])


def _central(draws: Floats, values: Floats) -> Floats:
    """[end, ...]: the range of the central 95% of ``draws[draw, ...]``, and of the values."""
    ordered, outer = np.sort(draws, axis=0), (len(draws) + 1) // 40
    return np.array([np.minimum(ordered[outer - 1], values), np.maximum(ordered[-outer], values)])


def _through_draws(
    kinds: Kinds, values: Floats, averages: Callable[[Floats], Floats], work: int, error: float
) -> Averages:
    """Solve again with tables drawn from the uncertainty of the simulated matches."""
    assert kinds.sampled
    count = _draws(work)
    interval = _central(np.array([averages(tables) for tables in kinds.drawn(count)]), values)
    interval += np.outer([-error, error], abs(values))
    shares = len(kinds.names) + 1
    interval[:, :shares] = interval[:, :shares].clip(0, 1)
    if np.isnan(kinds.sampled.stderr).any():
        return Averages(values, None, np.full(len(values), np.nan), interval, (UNSUPPORTED,))
    spread = np.std([averages(tables) for tables in kinds.drawn(count, by_stderr=True)], axis=0)
    return Averages(values, None, spread, interval)
