"""Where a chain is after some rounds, where it is on average, and how fast it forgets."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytic.core.arrays import Floats
from analytic.markov.chain import Chain, Span, Walk
from analytic.markov.finite import FiniteChain
from analytic.markov.gth import log_stationary
from analytic.markov.leaps import leap
from analytic.markov.orbit import (
    backward_orbit,
    first_stride,
    forward_orbit,
    is_dense,
    rates_of,
    with_stride,
)

ELIMINATED_STATES = 600  # elimination takes up to a second here, and grows as the cube
ORBIT_STEPS = 30  # what a typical orbit costs, so fewer steps are taken one by one


def is_short(chain: Walk, rounds: int) -> bool:
    """Whether playing these rounds one by one is cheaper than finding an orbit."""
    return rounds <= (1 if is_dense(chain) else ORBIT_STEPS * first_stride(chain))


def is_eliminated(chain: Walk) -> bool:
    """Whether the chain's long run is found by elimination, which is right however slow it is."""
    return is_dense(chain) or (isinstance(chain, FiniteChain) and chain.size <= ELIMINATED_STATES)


def advance(chain: Walk, distribution: Floats, rounds: int) -> Floats:
    """The distribution of the state this many rounds later."""
    if not rounds:
        return distribution
    if is_short(chain, rounds):
        return leap(chain, distribution, forward=True)(distribution, rounds)

    def strided(stride: int) -> Floats:
        orbit = forward_orbit(chain, distribution, stride)
        steps, rest = divmod(rounds, stride)
        return leap(chain, distribution, forward=True)(orbit.at(steps) @ orbit.basis, rest)

    return with_stride(chain, strided)


def occupation(chain: Walk, span: Span | None, start: Floats | None = None) -> Floats:
    """The distribution of the state, averaged over the span or else over the long run."""
    opening = chain.start() if start is None else start
    if span is None:
        return _long_run(chain, opening)
    opening = advance(chain, opening, span.burn_in)
    if is_short(chain, span.rounds):
        return _summed(chain, opening, span.rounds, span.discount) / span.weight

    def strided(stride: int) -> Floats:
        orbit = forward_orbit(chain, opening, stride)
        steps, rest = divmod(span.rounds, stride)
        strides = orbit.total(steps, span.discount**stride) @ orbit.basis
        last = span.discount ** (steps * stride) * orbit.at(steps) @ orbit.basis
        del orbit  # for the longest windows its basis is half of all the memory in use
        total = _summed(chain, strides, stride, span.discount)
        if rest:
            total += _summed(chain, last, rest, span.discount)
        return total / span.weight

    return with_stride(chain, strided)


def path(chain: Walk, start: Floats, rounds: Sequence[int], running: bool) -> Floats:
    """[time, outcome]: the distribution of round t >= 1, or the mean of rounds 1 to t."""
    times = np.asarray(rounds) - 1
    if is_short(chain, max(rounds)):
        seen = _observed(chain, start, max(rounds))
        means = seen.cumsum(axis=0) / np.arange(1, len(seen) + 1)[:, None]
        return np.asarray((means if running else seen)[times])

    def strided(stride: int) -> Floats:
        orbit = forward_orbit(chain, start, stride)
        seen = np.stack([_observed(chain, vector, stride) for vector in orbit.basis], axis=1)
        sums = seen.cumsum(axis=0)
        rows = []
        for time in times:
            steps, rest = divmod(int(time), stride)
            if running:
                total = orbit.total(steps) @ sums[-1] + orbit.at(steps) @ sums[rest]
                rows.append(total / (time + 1))
            else:
                rows.append(orbit.at(steps) @ seen[rest])
        return np.array(rows)

    return with_stride(chain, strided)


def accumulated(chain: Walk, values: Floats, rounds: int) -> Floats:
    """From each state, the expected sum of a function over about this many rounds."""

    def strided(stride: int) -> Floats:
        total = values
        for _ in range(1, stride):
            total = values + chain.backward(total)
        orbit = backward_orbit(chain, total, stride, residual=1e-10)
        unpinned = replace(orbit, conserved=np.zeros_like(orbit.conserved))
        return unpinned.total(rounds // stride) @ orbit.basis

    return with_stride(chain, strided)


def relaxation_time(chain: Chain) -> float:
    """-1 / ln |second eigenvalue|, in rounds: infinite if the chain never forgets its start."""
    return time_of(slowest_rate(chain))


def time_of(rate: float) -> float:
    """Beyond about 1e13 rounds it cannot be told from infinity."""
    return 1 / rate if rate > 1e-13 else math.inf


def slowest_rate(chain: Chain) -> float:
    """-ln |second eigenvalue|, which on a coarse grid may be negative.

    It is found backward, from all states at once, so it sees a trap that play would take an age to
    find.
    """
    if isinstance(chain, FiniteChain) and is_eliminated(chain):
        every = np.linalg.eigvals(np.exp(chain.log_matrix))
        rates = rates_of(np.delete(every, np.abs(every - 1).argmin()))
    else:
        probe = chain.probe(np.random.default_rng(0))
        rates = with_stride(chain, lambda n: backward_orbit(chain, probe, n, 1e-7).decay_rates(n))
    return float(rates.real.min(initial=math.inf))


def _long_run(chain: Walk, start: Floats) -> Floats:
    if isinstance(chain, FiniteChain) and is_eliminated(chain):
        return np.exp(log_stationary(chain.split_matrix(), start))

    def limit(stride: int) -> Floats:
        orbit = forward_orbit(chain, start, stride)
        limit = orbit.limit() @ orbit.basis
        # A cycle that fits the stride looks like rest, unless the rounds between are averaged too.
        return _summed(chain, limit, stride, 1) / stride

    return with_stride(chain, limit)


def _summed(chain: Walk, distribution: Floats, rounds: int, discount: float) -> Floats:
    total, play = distribution.copy(), leap(chain, distribution, forward=True)
    for time in range(1, rounds):
        distribution = play(distribution, 1)
        total += discount**time * distribution
    return total


def _observed(chain: Walk, distribution: Floats, rounds: int) -> Floats:
    seen, play = [chain.chances @ distribution], leap(chain, distribution, forward=True)
    for _ in range(1, rounds):
        distribution = play(distribution, 1)
        seen.append(chain.chances @ distribution)
    return np.array(seen)
