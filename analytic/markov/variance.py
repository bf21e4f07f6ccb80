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
from analytic.markov.leaps import is_symmetric, leap
from analytic.markov.orbit import Orbit, backward_orbit, forward_orbit, propagate, with_stride

TOGETHER = 4e5  # states times rewards, whose orbits then take 400 MB at most


def run_variance(chain: Walk, span: Span, outcomes: Sequence[int]) -> Floats:
    """For each of these outcomes, E[S^2] over the square of the expected number of rounds.

    Without discount that is the variance of the run's frequency. With it, n matches' total over
    total has 1/n of this variance, for large n.
    """
    if {1, 2} <= {*outcomes} and is_symmetric(chain, chain.start()):
        # The two outcomes in which the seats differ are each other's images.
        others = [outcome for outcome in outcomes if outcome != 2]
        found = run_variance(chain, span, others)
        return found[[others.index(1 if outcome == 2 else outcome) for outcome in outcomes]]
    start = advance(chain, chain.start(), span.burn_in)
    mean = chain.chances @ occupation(chain, replace(span, burn_in=0), start)
    rewards = (np.eye(chain.outcomes) - mean[:, None])[list(outcomes)]
    if is_short(chain, span.rounds):
        squares = [start @ _moments(chain, r, span.rounds, span.discount)[1] for r in rewards]
        return np.array(squares) / span.weight**2

    def strided(stride: int) -> Floats:
        orbit = forward_orbit(chain, advance(chain, start, span.rounds % stride), stride)
        # Rewards that are followed together share work, but each holds an orbit meanwhile.
        groups = np.array_split(
            rewards, 1 if chain.size * len(rewards) < TOGETHER else len(rewards)
        )
        return np.concatenate([_squares(chain, span, stride, start, orbit, g) for g in groups])

    return with_stride(chain, strided) / span.weight**2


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


def _squares(
    chain: Walk, span: Span, stride: int, start: Floats, ahead: Orbit, rewards: Floats
) -> Floats:
    """E[S^2] for each. The rounds that fill no stride come first, and ``ahead`` follows them."""
    steps, rest = divmod(span.rounds, stride)
    discount = span.discount**stride
    firsts, seconds = zip(
        *(_moments(chain, r, stride, span.discount) for r in rewards), strict=True
    )
    # The variance sets the width of an interval, and needs fewer digits than a mean.
    orbits = [backward_orbit(chain, first, stride, residual=1e-10) for first in firsts]
    couplings: list[list[Floats]] = [[] for _ in rewards]
    for row in ahead.basis:
        earned = _earned(chain, rewards, row, stride, span.discount)
        for coupling, behind, each in zip(couplings, orbits, earned, strict=True):
            coupling.append(behind.basis @ each)
    earned, squares = _earned(chain, rewards, start, rest, span.discount), []
    for index, behind in enumerate(orbits):
        square = ahead.basis @ seconds[index]
        late = second_moment(ahead, behind, np.array(couplings[index]), square, steps, discount)
        early = start @ _moments(chain, rewards[index], rest, span.discount)[1]
        early += 2 * earned[index] @ (behind.total(steps, discount) @ behind.basis)
        squares.append(early + span.discount**rest * late)
    return np.array(squares)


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
    chain: Walk, rewards: Floats, distribution: Floats, rounds: int, discount: float
) -> Floats:
    """[reward, state]: E[S so far, with play still going and in each state], so many rounds on."""
    earned, play = np.zeros((len(rewards), chain.size)), leap(chain, distribution, forward=True)
    # What most outcomes earn alike is added at the end, so a round need only follow the others.
    usual = rewards.min(axis=1, keepdims=True)
    earnings = [leap(chain, distribution, forward=True, weights=each) for each in rewards - usual]
    # A total keeps a symmetry of the distribution unless its reward tells the seats apart.
    carries = [leap(chain, None, forward=True) if np.ptp(r[1:3]) else play for r in rewards]
    for time in range(rounds):
        for total, earn, carry in zip(earned, earnings, carries, strict=True):
            if time:
                total[:] = carry(total, 1)
            total += earn(distribution, 1)
        distribution = play(distribution, 1)
    return np.asarray(discount**rounds * (earned + rounds * usual * distribution))
