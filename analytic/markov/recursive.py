"""Recursive Markov processes (Hidaka's Definition 6 and Corollary 1).

One map f gives the conditionals of every order. If q is the distribution of the next state after
some history, column j of f(q) is that of the state after it, once j has happened.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from analytic.core.arrays import Floats, log
from analytic.core.errors import UnsolvableError
from analytic.markov.checks import distributions, sequences, whole
from analytic.markov.closure import Closure, LogMap, closure
from analytic.markov.higher_order import shift_by_recursion

CHUNK = 2**12  # histories at a time, so that temporaries stay small
MAX_CALLS = 4**10  # of a plain function, which takes some microseconds each time
LOG_FLOOR = -690  # a plain function neither sees nor gives a smaller chance: e^-745 would be 0
LARGEST_LOG = 1e6  # beside which a float holds a chance's other factors to 1e-10


@dataclass(frozen=True, eq=False)
class RecursiveProcess:
    """Made by ``recursive_process`` from a plain f, or directly from f in logarithms.

    Parameters
    ----------
    log_map : callable
        From log q [..., N] to log f(q) [..., N, N].
    opening : array [state]
        The distribution of the first state.
    radius : float, default 30
        The log-ratios up to which the closure's roots are sought.
    plain : bool, default False
        Whether the map wraps a plain f, which is slower and so is called less often.

    Examples
    --------
    >>> from analytic import paper
    >>> process = paper.Learners(alpha=0.8, beta=1).recursive()
    >>> round(float(process.closure().reached[0]), 4)
    0.7458
    """

    log_map: LogMap  # log q[..., N] -> log f(q)[..., N, N]
    opening: Floats  # the distribution of the first state
    radius: float = 30  # the log-ratios up to which the closure's roots are sought
    plain: bool = False

    def tuples(self, k: int) -> list[Floats]:
        """The conditionals of the orders 1 to k."""
        states = len(self.opening)
        sequences(states, whole("k", k, 1) + 1)
        if self.plain:
            sequences(states, k - 1, MAX_CALLS)
        logs, tuples = np.maximum(log(self.opening), LOG_FLOOR)[None], []
        for _ in range(k):
            following = np.empty((len(logs), states, states))
            for first in range(0, len(logs), CHUNK):
                rows = slice(first, first + CHUNK)
                following[rows] = self.log_map(logs[rows]).swapaxes(1, 2)
            logs = following.reshape(-1, states)
            if (size := -logs.min(where=logs > -np.inf, initial=0)) > LARGEST_LOG:
                raise UnsolvableError(
                    f"a chance falls to e^-{size:.0e}, and past e^-{LARGEST_LOG:.0e} the recursion "
                    "loses its digits. For learners, lower beta or use conditionals."
                )
            tuples.append(logs.T)
        # Last, so that a chance too small for a float can still grow back.
        return [np.exp(tuple_, out=tuple_) for tuple_ in tuples]

    def shift(self, k: int) -> Floats:
        """The k-shift matrix. ``stationary_vector`` gives its omega_k."""
        return shift_by_recursion(self.tuples(k))

    def closure(self) -> Closure:
        """The roots of w = f(w) w. They are the limit of omega_k if f(w) w is affine in w."""
        found = closure(self.log_map, len(self.opening), self.radius)
        if not self.plain:
            return found
        # A root near the floor is one on the edge, which the floor has moved inside.
        roots = (root for root in found.roots if log(root.distribution.min()) > 0.8 * LOG_FLOOR)
        return replace(found, roots=tuple(roots))


def recursive_process(
    f: Callable[[Floats], ArrayLike], states: int, opening: ArrayLike | None = None
) -> RecursiveProcess:
    """The recursive process of Definition 6, from its map.

    Parameters
    ----------
    f : callable
        It takes the distribution of the next state to a matrix, whose column j is the distribution
        of the state after that, once j has happened. Every value is checked.
    states : int
        The number of states N, at least 2.
    opening : array [state], optional
        The distribution of the first state. The default is uniform.

    Examples
    --------
    >>> from analytic import paper
    >>> process = paper.recursive_process(lambda q: [[0.9, 0.4], [0.1, 0.6]], states=2)
    >>> paper.stationary_vector(process.shift(3)).round(6).tolist()
    [0.8, 0.2]
    """
    sequences(states, 2)
    first = distributions("opening", np.full(states, 1 / states) if opening is None else opening, 1)
    if len(first) != states:
        raise ValueError(f"opening must have {states} entries, got {len(first)}.")

    def value(point: Floats) -> Floats:
        if np.shape(matrix := f(point)) != (states, states):
            raise ValueError(f"f must return a {states}x{states} matrix, got {np.shape(matrix)}.")
        return np.array(matrix)

    def log_map(logs: Floats) -> Floats:
        if not logs.size:  # Newton's method has given up on all its points
            return np.empty((*logs.shape, states))
        points = np.exp(np.maximum(logs, LOG_FLOOR)).reshape(-1, states)
        matrices = [value(point.copy()) for point in points]
        try:
            columns = distributions("f(q)", np.hstack(matrices), 2)
        except ValueError:
            for point, matrix in zip(points, matrices, strict=True):
                distributions(f"f({point.tolist()})", matrix, 2)
            raise
        stack = columns.reshape(states, -1, states).swapaxes(0, 1)
        return np.maximum(log(stack), LOG_FLOOR).reshape(*logs.shape, states)

    log_map(log(first))  # a faulty f is refused at once
    return RecursiveProcess(log_map, first, plain=True)
