"""Processes whose next state depends only on how often each has occurred (Hidaka's section 8)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import UnsolvableError
from analytic.markov.checks import distributions, sequences, whole

States = NDArray[np.int64]  # [coordinate, state]

MAX_WAVE = 2e7  # coordinates at once
MAX_WORK = 1e9  # coordinates in all, at some 30 ns each
NEGLIGIBLE = 1e-20  # so the most counts that MAX_WORK allows drop under 1e-9 between them


@dataclass(frozen=True, eq=False)
class CountDistribution:
    counts: States  # [state, case]: how often each state has occurred
    chances: Floats  # [case]
    following: Floats  # [state]: the distribution of the next state
    dropped: float  # the chance of the cases that were left out


def count_distribution(
    conditionals: Callable[[States], ArrayLike], states: int, rounds: int
) -> CountDistribution:
    """Equation (12): the distribution of how often each state has occurred, from an empty history.

    Parameters
    ----------
    conditionals : callable
        It takes counts [state, case] to the chances of the next state, in the same shape.
    states : int
        The number of states N, at least 2.
    rounds : int
        The rounds to carry it forward.

    Returns
    -------
    CountDistribution
        The ``counts[state, case]`` and their ``chances``, the distribution of the ``following``
        state, and the chance of the cases ``dropped`` as negligible.

    Examples
    --------
    In Polya's urn every count is equally likely:

    >>> from analytic import paper
    >>> found = paper.count_distribution(lambda n: (n + 1) / (n + 1).sum(axis=0), 2, rounds=3)
    >>> found.chances.round(6).tolist()
    [0.25, 0.25, 0.25, 0.25]
    """
    sequences(states, 2)
    counts, chances = np.zeros((states, 1), np.int64), np.ones(1)
    dropped, work = 0.0, 0.0
    for done in range(whole("rounds", rounds, 0) + 1):
        following = distributions("conditionals(counts)", conditionals(counts.copy()), 2)
        if following.shape != counts.shape:
            raise ValueError(
                f"conditionals must return shape {counts.shape}, got {following.shape}."
            )
        if done == rounds:
            break
        wave = counts.size * states + 3000  # with NumPy's overhead
        work += wave
        if wave > MAX_WAVE or work + wave * (rounds - done) / 2 > MAX_WORK:
            raise UnsolvableError(
                f"after {done:,} rounds there are {len(chances):,} likely counts, too many to "
                f"follow for {rounds:,}. Ask for fewer rounds."
            )
        moved = (counts[:, None] + np.eye(states, dtype=np.int64)[..., None]).reshape(states, -1)
        counts, chances = merged(moved, (following * chances).ravel())
        likely = chances > NEGLIGIBLE
        dropped += float(chances[~likely].sum())
        counts, chances = counts[:, likely], chances[likely]
    return CountDistribution(counts, chances, following @ chances, dropped)


def keys_of(states: States) -> NDArray[np.uint64]:
    """One number to sort each state by. Two of a million share one with chance 3e-8."""
    keys = np.zeros(states.shape[1], np.uint64)
    for coordinate in states.view(np.uint64):
        keys ^= coordinate
        for _ in range(2):
            keys += np.uint64(0x2545F4914F6CDD1D)
            keys ^= keys >> np.uint64(32)
            keys *= np.uint64(0x9E3779B97F4A7C15)
    return keys


def merged(states: States, masses: Floats) -> tuple[States, Floats]:
    """The distinct states in the order of their keys, each with its total mass."""
    keys = keys_of(states)
    order: Indices = keys.argsort()
    keys = keys[order]
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    return states.take(order[firsts], axis=1), np.add.reduceat(masses[order], firsts)
