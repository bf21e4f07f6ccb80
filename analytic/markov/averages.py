"""Where a chain is after some rounds, where it is on average, and how fast it forgets."""

import math
from collections.abc import Sequence

import numpy as np

from analytic.arrays import Floats, log
from analytic.markov.chain import Chain, Span
from analytic.markov.finite import FiniteChain
from analytic.markov.gth import long_run_average
from analytic.markov.orbit import (
    backward_orbit,
    first_stride,
    forward_orbit,
    is_dense,
    repeat,
    with_stride,
)

ELIMINATED_STATES = 600  # elimination takes up to a second here, and grows as the cube
ORBIT_STEPS = 30  # what a typical orbit costs, so fewer steps are taken one by one


def is_short(chain: Chain, rounds: int) -> bool:
    """Whether playing these rounds one by one is cheaper than finding an orbit."""
    return rounds <= (1 if is_dense(chain) else ORBIT_STEPS * first_stride(chain))


def is_eliminated(chain: Chain) -> bool:
    """Whether the chain's long run is found by elimination, which is right however slow it is."""
    return isinstance(chain, FiniteChain) and chain.size <= ELIMINATED_STATES


def advance(chain: Chain, distribution: Floats, rounds: int) -> Floats:
    """The distribution of the state this many rounds later."""
    if is_short(chain, rounds):
        return repeat(chain.forward, distribution, rounds)

    def leap(stride: int) -> Floats:
        orbit = forward_orbit(chain, distribution, stride)
        steps, rest = divmod(rounds, stride)
        return repeat(chain.forward, orbit.at(steps) @ orbit.basis, rest)

    return with_stride(chain, leap)


def occupation(chain: Chain, span: Span | None, start: Floats | None = None) -> Floats:
    """The distribution of the state, averaged over the span or else over the long run."""
    opening = chain.start() if start is None else start
    if span is None:
        return _long_run(chain, opening)
    opening = advance(chain, opening, span.burn_in)
    if is_short(chain, span.rounds):
        return _summed(chain, opening, span.rounds, span.discount) / span.weight

    def leap(stride: int) -> Floats:
        orbit = forward_orbit(chain, opening, stride)
        steps, rest = divmod(span.rounds, stride)
        strides = orbit.total(steps, span.discount**stride) @ orbit.basis
        total = _summed(chain, strides, stride, span.discount)
        if rest:
            last = span.discount ** (steps * stride) * orbit.at(steps) @ orbit.basis
            total += _summed(chain, last, rest, span.discount)
        return total / span.weight

    return with_stride(chain, leap)


def path(chain: Chain, start: Floats, rounds: Sequence[int], running: bool) -> Floats:
    """[time, outcome]: the distribution of round t >= 1, or the mean of rounds 1 to t."""
    times = np.asarray(rounds) - 1
    if is_short(chain, max(rounds)):
        seen = _observed(chain, start, max(rounds))
        means = seen.cumsum(axis=0) / np.arange(1, len(seen) + 1)[:, None]
        return np.asarray((means if running else seen)[times])

    def leap(stride: int) -> Floats:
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

    return with_stride(chain, leap)


def relaxation_time(chain: Chain) -> float:
    """-1 / ln |second eigenvalue|, in rounds: infinite if the chain never forgets its start.

    It is found backward, from all states at once, so it sees a trap that play would take an age to
    find. Beyond about 1e13 rounds it cannot be told from infinity.
    """
    if isinstance(chain, FiniteChain) and is_eliminated(chain):
        return _time_of(np.sort(np.abs(np.linalg.eigvals(np.exp(chain.log_matrix))))[:-1], 1)
    # Irrational weights, so that no symmetry between the outcomes hides a mode.
    signal = chain.backward(np.ones(chain.size), np.sqrt(np.arange(chain.outcomes) + 0.5) % 1)

    def slowest(stride: int) -> float:
        orbit = backward_orbit(chain, signal, stride, residual=1e-7)
        return _time_of(np.abs(np.linalg.eigvals(orbit.matrix[1:, 1:])), stride)

    return with_stride(chain, slowest)


def _time_of(moduli: Floats, stride: int) -> float:
    largest = moduli.max(initial=0)
    if largest > 1 - 1e-13:
        return math.inf
    return -stride / math.log(largest) if largest > 1e-13 else 0.0


def _long_run(chain: Chain, start: Floats) -> Floats:
    if isinstance(chain, FiniteChain) and is_eliminated(chain):
        visits = log(np.eye(chain.size))
        return np.asarray(long_run_average(chain.log_matrix, visits, start[None])[0])

    def limit(stride: int) -> Floats:
        orbit = forward_orbit(chain, start, stride)
        return orbit.limit() @ orbit.basis

    return with_stride(chain, limit)


def _summed(chain: Chain, distribution: Floats, rounds: int, discount: float) -> Floats:
    total = distribution.copy()
    for time in range(1, rounds):
        distribution = chain.forward(distribution)
        total += discount**time * distribution
    return total


def _observed(chain: Chain, distribution: Floats, rounds: int) -> Floats:
    seen = [chain.observe(distribution)]
    for _ in range(1, rounds):
        distribution = chain.forward(distribution)
        seen.append(chain.observe(distribution))
    return np.array(seen)
