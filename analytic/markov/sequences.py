"""Sequences of m consecutive outcomes, numbered in base N with the oldest outcome first."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from analytic.core.arrays import Floats, Indices
from analytic.markov.chain import Walk
from analytic.markov.finite import FiniteChain


def sequence_chances(walk: Walk, distribution: Floats, order: int) -> Floats:
    """The chance of each sequence, if it begins in this distribution of the state."""
    if order == 1:
        return walk.chances @ distribution
    branches = (walk.forward(distribution, outcome) for outcome in np.eye(walk.outcomes))
    return np.concatenate([sequence_chances(walk, branch, order - 1) for branch in branches])


def watching(walk: Walk, pattern: Sequence[int]) -> Walk:
    """The walk that emits an extra outcome, numbered N, in place of one that ends the pattern.

    Its state is [how many of the pattern's outcomes were just seen, the walk's own state].
    """
    progress = _progress(tuple(pattern), walk.outcomes)
    if not isinstance(walk, FiniteChain):
        return _Watched(walk, progress, pattern[-1])
    successors = np.hstack([row[:, None] * walk.size + walk.successors for row in progress])
    successors = np.vstack([successors, successors[pattern[-1]]])
    log_chances = _relabelled(walk.log_chances, len(pattern), pattern[-1], -np.inf)
    return FiniteChain(log_chances, successors, walk.memory + len(pattern))


def _progress(pattern: tuple[int, ...], outcomes: int) -> Indices:
    """[seen, outcome]: the longest proper beginning of the pattern with which play now ends."""

    def longest(played: tuple[int, ...]) -> int:
        lengths = range(min(len(played), len(pattern) - 1) + 1)
        return max(n for n in lengths if played[len(played) - n :] == pattern[:n])

    lengths = range(len(pattern))
    return np.array([[longest((*pattern[:seen], x)) for x in range(outcomes)] for seen in lengths])


def _relabelled(chances: Floats, length: int, last: int, never: float) -> Floats:
    size = chances.shape[1]
    table = np.vstack([np.tile(chances, length), np.full(length * size, never)])
    table[[last, -1], -size:] = table[[-1, last], -size:]
    return table


class _Watched:
    def __init__(self, walk: Walk, progress: Indices, last: int) -> None:
        self.walk, self.progress, self.last = walk, progress, last
        self.size, self.outcomes = len(progress) * walk.size, walk.outcomes + 1
        self.memory = walk.memory
        self.steps = [(seen, then) for seen, row in enumerate(progress) for then in np.unique(row)]

    @cached_property
    def chances(self) -> Floats:
        return _relabelled(self.walk.chances, len(self.progress), self.last, 0)

    def start(self) -> Floats:
        return np.pad(self.walk.start(), (0, self.size - self.walk.size))

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        layers = distribution.reshape(len(self.progress), -1)
        following = np.zeros(layers.shape)
        for seen, then in self.steps:
            following[then] += self.walk.forward(layers[seen], self._weights(seen, then, weights))
        return following.ravel()

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        layers = values.reshape(len(self.progress), -1)
        expected = np.zeros(layers.shape)
        for seen, then in self.steps:
            expected[seen] += self.walk.backward(layers[then], self._weights(seen, then, weights))
        return expected.ravel()

    def _weights(self, seen: int, then: int, weights: Floats | None) -> Floats:
        own = np.ones(self.outcomes) if weights is None else weights.copy()
        if seen == len(self.progress) - 1:
            own[self.last] = own[-1]
        return np.asarray(own[:-1] * (self.progress[seen] == then))
