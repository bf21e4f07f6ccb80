"""The models of learners with alpha = 1: chains of counts, and grids that never forget."""

import math

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import UnresolvedError
from analytic.learners.counts import Counts
from analytic.learners.fates import Drifts
from analytic.learners.transfer import Transfer
from analytic.markov.averages import advance, occupation
from analytic.markov.chain import Span, cost
from analytic.markov.finite import FiniteChain
from analytic.markov.models import Direct
from analytic.markov.orbit import is_dense

MAX_COST = 1.5e9  # transitions that are followed round by round, at some 4 ns each
WINDOWS = 6


class Counted(Direct):
    """The chain of counts, with the mass that it drops in this many rounds."""

    dropped: float

    def __init__(self, counts: Counts, rounds: int) -> None:
        chain = counts.chain(rounds)
        waves = chain.memory
        staying = chain.successors == np.arange(chain.size)
        waits = (chain.chances * staying).sum(axis=0)[~(staying | (chain.chances == 0)).all(axis=0)]
        # Waits that grow without end make too many slow modes for an orbit.
        chain.memory = min(waves / 4, rounds) if waits.max(initial=0) < 0.99 else rounds
        if not is_dense(chain) and cost(chain) > MAX_COST:
            raise UnresolvedError("too many rounds")
        starts = chain.start() + sum(map(chain.after, range(chain.outcomes)))
        lost = advance(chain, starts / starts.sum(), rounds)[-1] * starts.sum()
        self.dropped = abs(float(lost))
        super().__init__(chain, self.dropped + counts.doubt(waves), exact=True)


class Restarted(Direct):
    """The stationary distribution of a chain of counts in which dropped mass starts again."""

    def occupation(self, span: Span | None, start: Floats | None = None) -> Floats:
        from scipy import sparse
        from scipy.sparse.linalg import splu

        chain = self.chain
        assert isinstance(chain, FiniteChain)
        sources = np.tile(np.arange(chain.size), chain.outcomes)
        targets = chain.successors.ravel() % (chain.size - 1)
        moves = sparse.csc_array((chain.chances.ravel(), (targets, sources)), (chain.size,) * 2)
        # Inverse iteration: each solve shrinks all other modes by 1e-10 times their lifetimes.
        factors = splu(sparse.eye_array(chain.size, format="csc") * (1 + 1e-10) - moves)
        weights = factors.solve(factors.solve(factors.solve(chain.start())))
        return np.asarray(weights / weights.sum())


class Averaged(Direct):
    """The stationary distribution on a grid, by averaging over time several times.

    Sums of steps can keep to a lattice, which a grid slowly forgets, so the chain is not followed
    to its own limit. They can also leave a lattice very slowly. So play is started again from a sum
    of a billion steps that nearly cancel, and the difference counts as error.
    """

    def __init__(self, chain: Transfer, drifts: Drifts) -> None:
        super().__init__(chain)
        self._distribution = self._averaged(chain.start())
        cancelling = np.linalg.svd(drifts.pushes.T)[2][2:]
        shifts = np.rint([6e8, 8e8] @ cancelling) @ drifts.pushes + drifts.pushes[0]
        row, column = (
            axis.grid.weights(axis.opening + shift)
            for axis, shift in zip(chain.leads, shifts, strict=True)
        )
        other = (row[:, None] * column).ravel()
        change = chain.chances @ (self._averaged(other) - self._distribution)
        self.doubt = 10 * float(np.abs(change).max())

    def occupation(self, span: Span | None, start: Floats | None = None) -> Floats:
        return self._distribution

    def _averaged(self, distribution: Floats) -> Floats:
        for _ in range(WINDOWS):
            window = Span(math.ceil(self.chain.memory / WINDOWS))
            distribution = occupation(self.chain, window, distribution)
        return distribution
