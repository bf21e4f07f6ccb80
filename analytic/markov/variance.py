"""The exact variance of one run's outcome frequencies, at any length.

For one outcome let r_t be its indicator in round t minus its mean frequency, S the sum of r_t over
the run, and R = sum over x of r(x) K_x. With n rounds to go, h = E[S] and q = E[S^2] as functions
of the state obey

    h <- R 1 + g L h,        q <- (sum of r(x)^2 K_x) 1 + 2 g R h + g L q,

where g is the chance that another round follows. A long run is cut into strides. The orbit of the
distribution and the orbit of one stride's h make the same recursion a small triangular matrix,
whose powers cost nothing. Centring r first avoids taking a mean squared from a second moment.
"""

import numpy as np

from analytic.arrays import Floats
from analytic.markov.averages import advance, is_short
from analytic.markov.chain import Chain, Span
from analytic.markov.orbit import Orbit, backward_orbit, forward_orbit, propagate, with_stride


def run_variance(chain: Chain, span: Span, mean: Floats) -> Floats:
    """For each outcome, E[S^2] over the square of the expected number of rounds.

    ``mean`` holds the run's mean frequencies. Without discount the result is the variance of the
    run's frequency. With it, n matches' total over total has 1/n of this variance, for large n.
    """
    start = advance(chain, chain.start(), span.burn_in)
    rewards = np.eye(chain.outcomes) - mean[:, None]
    if is_short(chain, span.rounds):
        squares = [start @ _moments(chain, r, span.rounds, span.discount)[1] for r in rewards]
        return np.array(squares) / span.weight**2

    def leap(stride: int) -> Floats:
        later = span.discount ** (span.rounds % stride)
        orbit = forward_orbit(chain, advance(chain, start, span.rounds % stride), stride)
        return np.array([_square(chain, span, stride, start, orbit, later, r) for r in rewards])

    return with_stride(chain, leap) / span.weight**2


def _square(
    chain: Chain, span: Span, stride: int, start: Floats, ahead: Orbit, later: float, reward: Floats
) -> float:
    """E[S^2]. The odd rounds come first; ``ahead`` starts after them, with weight ``later``."""
    steps, rest = divmod(span.rounds, stride)
    discount = span.discount**stride
    first, second = _moments(chain, reward, stride, span.discount)
    # The variance sets the width of an interval, and needs fewer digits than a mean.
    behind = backward_orbit(chain, first, stride, residual=1e-9)

    def coupling(distribution: Floats, rounds: int) -> Floats:
        return 2 * behind.basis @ _earned(chain, reward, distribution, rounds, span.discount)

    size = len(ahead.matrix)
    matrix = np.eye(size + len(behind.matrix) + 1)
    matrix[:size, :size] = discount * ahead.matrix
    matrix[:size, size:-1] = [coupling(vector, stride) for vector in ahead.basis]
    matrix[:size, -1] = ahead.basis @ second
    matrix[size:-1, size:-1] = discount * behind.matrix.T
    matrix[size:-1, -1] = behind.coordinates
    conserved = np.zeros(matrix.shape, bool)
    conserved[:size, :size] = ahead.conserved
    conserved[size:-1, size:-1] = behind.conserved.T
    so_far = start @ _moments(chain, reward, rest, span.discount)[1]
    vector = np.concatenate([later * ahead.coordinates, coupling(start, rest), [so_far]])
    return float(propagate(vector, matrix, steps, conserved, discount)[-1])


def _moments(chain: Chain, reward: Floats, rounds: int, discount: float) -> tuple[Floats, Floats]:
    """h and q with this many rounds to go."""
    ones = np.ones(chain.size)
    mean, square = chain.backward(ones, reward), chain.backward(ones, reward**2)
    first, second = np.zeros(chain.size), np.zeros(chain.size)
    for _ in range(rounds):
        second = square + discount * (chain.backward(first, 2 * reward) + chain.backward(second))
        first = mean + discount * chain.backward(first)
    return first, second


def _earned(
    chain: Chain, reward: Floats, distribution: Floats, rounds: int, discount: float
) -> Floats:
    """E[S so far, with play still going and in each state], this many rounds later."""
    earned = np.zeros(chain.size)
    for time in range(rounds):
        if time:
            distribution, earned = chain.forward(distribution), chain.forward(earned)
        earned += chain.forward(distribution, reward)
    return discount**rounds * earned
