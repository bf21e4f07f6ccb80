"""The exact variance of one run's outcome frequencies, at any length.

For one outcome let r_t be its indicator in round t minus its mean frequency, S the sum of r_t over
the run, and R = sum over x of r(x) K_x. With n rounds to go, h = E[S] and q = E[S^2] as functions
of the state obey

    h <- R 1 + g L h,        q <- (sum of r(x)^2 K_x) 1 + 2 g R h + g L q,

where g is the chance that another round follows. A long run is cut into strides. The orbit of the
distribution and the orbit of one stride's h make the same recursion a small triangular matrix,
whose powers cost nothing. Centring r first avoids taking a mean squared from a second moment.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytic.core.arrays import Floats
from analytic.markov.averages import advance, is_short, occupation
from analytic.markov.chain import Span, Walk
from analytic.markov.orbit import Orbit, backward_orbit, forward_orbit, propagate, with_stride


def run_variance(chain: Walk, span: Span, outcomes: Sequence[int]) -> Floats:
    """For each of these outcomes, E[S^2] over the square of the expected number of rounds.

    Without discount that is the variance of the run's frequency. With it, n matches' total over
    total has 1/n of this variance, for large n.
    """
    start = advance(chain, chain.start(), span.burn_in)
    mean = chain.chances @ occupation(chain, replace(span, burn_in=0), start)
    rewards = (np.eye(chain.outcomes) - mean[:, None])[list(outcomes)]
    if is_short(chain, span.rounds):
        squares = [start @ _moments(chain, r, span.rounds, span.discount)[1] for r in rewards]
        return np.array(squares) / span.weight**2

    def leap(stride: int) -> Floats:
        orbit = forward_orbit(chain, advance(chain, start, span.rounds % stride), stride)
        return np.array([_square(chain, span, stride, start, orbit, r) for r in rewards])

    return with_stride(chain, leap) / span.weight**2


def second_moment(
    ahead: Orbit, behind: Orbit, coupling: Floats, square: Floats, steps: int, discount: float
) -> float:
    """E[S^2] over this many steps, where ``behind`` is the orbit of one step's h.

    For each basis vector of ``ahead``, ``square`` is one step's q, and ``coupling`` what one step
    earns, on the basis of ``behind``.
    """
    size = len(ahead.matrix)
    matrix = np.eye(size + len(behind.matrix) + 1)
    matrix[:size] = np.column_stack([discount * ahead.matrix, 2 * coupling, square])
    matrix[size:-1, size:] = np.column_stack([discount * behind.matrix.T, behind.coordinates])
    conserved = np.zeros(matrix.shape, bool)
    conserved[:size, :size] = ahead.conserved
    conserved[size:-1, size:-1] = behind.conserved.T
    vector = np.concatenate([ahead.coordinates, np.zeros(len(matrix) - size)])
    return float(propagate(vector, matrix, steps, conserved, discount)[-1])


def _square(
    chain: Walk, span: Span, stride: int, start: Floats, ahead: Orbit, reward: Floats
) -> float:
    """E[S^2]. The rounds that fill no stride come first, and ``ahead`` starts after them."""
    steps, rest = divmod(span.rounds, stride)
    discount = span.discount**stride
    first, second = _moments(chain, reward, stride, span.discount)
    # The variance sets the width of an interval, and needs fewer digits than a mean.
    behind = backward_orbit(chain, first, stride, residual=1e-10)
    coupling = np.array(
        [behind.basis @ _earned(chain, reward, row, stride, span.discount) for row in ahead.basis]
    )
    late = second_moment(ahead, behind, coupling, ahead.basis @ second, steps, discount)
    early = start @ _moments(chain, reward, rest, span.discount)[1]
    if rest:
        to_come = behind.total(steps, discount) @ behind.basis
        early += 2 * _earned(chain, reward, start, rest, span.discount) @ to_come
    return float(early + span.discount**rest * late)


def _moments(chain: Walk, reward: Floats, rounds: int, discount: float) -> tuple[Floats, Floats]:
    """h and q with this many rounds to go."""
    ones = np.ones(chain.size)
    mean, square = chain.backward(ones, reward), chain.backward(ones, reward**2)
    first, second = np.zeros(chain.size), np.zeros(chain.size)
    for _ in range(rounds):
        second = square + discount * (chain.backward(first, 2 * reward) + chain.backward(second))
        first = mean + discount * chain.backward(first)
    return first, second


def _earned(
    chain: Walk, reward: Floats, distribution: Floats, rounds: int, discount: float
) -> Floats:
    """E[S so far, with play still going and in each state], this many rounds later."""
    earned = np.zeros(chain.size)
    for time in range(rounds):
        if time:
            distribution, earned = chain.forward(distribution), chain.forward(earned)
        earned += chain.forward(distribution, reward)
    return discount**rounds * earned
