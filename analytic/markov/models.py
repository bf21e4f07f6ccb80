"""A chain ready for questions: followed directly, or reduced to its wells after the opening."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np

from analytic.core.arrays import Floats
from analytic.markov import averages
from analytic.markov.chain import Chain, Span, Walk, cost
from analytic.markov.crossings import Crossings
from analytic.markov.leaps import PACE, repeat
from analytic.markov.orbit import Orbit
from analytic.markov.sequences import watching
from analytic.markov.variance import run_variance, second_moment
from analytic.markov.wells import Wells


def rounding(rounds: float) -> float:
    """The error of an answer in which rounding and the orbits' residuals pile up for so long."""
    return 1e-12 + 4e-15 * rounds


class Direct:
    """Follows the chain itself. Rounding and interpolation blur its rates below about 1e-13."""

    dropped: float | None = None  # the part of its doubt that is mass left out
    discretisation: float | None = None  # its error, if the models before it cannot show that

    def __init__(self, chain: Chain, doubt: float = 0, *, exact: bool = False) -> None:
        self.chain = self.finest = chain
        self.exact = exact  # whether no finer model exists
        self.doubt = doubt  # an error of its frequencies that a finer model would not reveal
        self.cost = cost(chain)

    def occupation(self, span: Span | None, start: Floats | None = None) -> Floats:
        """The distribution of the state, averaged over the span or else over the long run."""
        return averages.occupation(self.chain, span, start)

    def path(self, rounds: Sequence[int], burn_in: int, running: bool) -> Floats:
        """[time, outcome]: the distribution of counted round t >= 1, or the mean of the first t."""
        start = averages.advance(self.chain, self.chain.start(), burn_in)
        return averages.path(self.chain, start, rounds, running)

    def variance(self, span: Span, order: int = 1) -> Floats:
        """Of one run's frequency of each sequence of ``order`` outcomes."""
        outcomes = range(self.chain.outcomes)
        if order == 1:
            return self._variance(self.chain, span, outcomes)
        # A sequence is seen in its last round.
        late = replace(span, burn_in=span.burn_in + order - 1)
        walks = (watching(self.chain, pattern) for pattern in product(outcomes, repeat=order))
        return np.concatenate([self._variance(walk, late, [len(outcomes)]) for walk in walks])

    def variance_doubt(self, span: Span) -> float:
        """A relative error of the variance that a finer model would not reveal."""
        return 0

    def _variance(self, walk: Walk, span: Span, outcomes: Sequence[int]) -> Floats:
        return run_variance(walk, span, outcomes)


class Locked(Direct):
    """Follows the chain while the fast modes die, and from then on the chain of its wells.

    The crossings may be from a finer chain, the ``finest``.
    """

    def __init__(
        self,
        chain: Chain,
        wells: Wells,
        crossings: Crossings,
        doubt: float = 0,
        finest: Chain | None = None,
    ) -> None:
        super().__init__(chain, doubt + rounding(wells.settling))
        self.wells, self.crossings, self.finest = wells, crossings, finest or chain
        # The orbits that find the wells, and the crossings.
        self.cost = cost(self.finest) * (3 * len(wells) + 1)
        self.moves = np.eye(len(wells)) + crossings.generator

    @cached_property
    def first_reached(self) -> Floats:
        """The chance that each well is the first that play falls into."""
        return self.wells.memberships @ self.chain.start()

    @cached_property
    def distributions(self) -> Floats:
        """[well, state], with what leaked from each well while it settled put back."""
        lazy = np.eye(len(self.wells)) + PACE * self.crossings.generator
        leak = np.linalg.matrix_power(lazy, self.wells.settling)
        return np.asarray(np.linalg.solve(leak, self.wells.distributions))

    @cached_property
    def frequencies(self) -> Floats:
        """[well, outcome]."""
        return self.distributions @ self.chain.chances.T

    def unsettled(self) -> float:
        """The mass that the wells fail to explain once they should: that of a lasting cycle."""
        late = Span(1, self.wells.settling)
        return float(np.abs(super().occupation(late) - self.occupation(late)).sum())

    def shares(self, span: Span | None, reached: Floats) -> Floats:
        """Each well's share of the span, if play were in the wells from round 1."""
        if span is None:
            return np.exp(self.crossings.log_shares(reached))
        if not span.rounds:
            return 0 * reached
        return self._orbit(span, reached).total(span.rounds, span.discount) / span.weight

    def occupation(self, span: Span | None, start: Floats | None = None) -> Floats:
        reached = self.first_reached if start is None else self.wells.memberships @ start
        if span is None:
            return self.shares(None, reached) @ self.wells.distributions
        occupation = self.shares(span, reached) @ self.distributions
        head = span.before(self.wells.settling)
        if head.rounds:
            missed = (
                super().occupation(head, start) - self.shares(head, reached) @ self.distributions
            )
            occupation += head.weight / span.weight * missed
        return occupation

    def path(self, rounds: Sequence[int], burn_in: int, running: bool) -> Floats:
        def reduced(time: int) -> Floats:
            span = Span(time, burn_in) if running else Span(1, burn_in + time - 1)
            return self.shares(span, self.first_reached) @ self.frequencies

        path = np.array([reduced(time) for time in rounds])
        if burn_in < self.wells.settling:
            heads = [min(time, self.wells.settling - burn_in) for time in rounds]
            missed = super().path(heads, burn_in, running) - [reduced(time) for time in heads]
            path += missed * (np.divide(heads, rounds)[:, None] if running else 1)
        return path

    def variance_doubt(self, span: Span) -> float:
        """The reduced chain jumps between wells, where play takes some fast times on the way."""
        shortest = np.exp(min(self.crossings.log_dwell_times.min(), np.log(span.weight)))
        return float(6 * self.wells.fast_time / shortest)

    def _orbit(self, span: Span, reached: Floats) -> Orbit:
        orbit = Orbit.whole(self.moves, reached)
        return replace(orbit, coordinates=orbit.at(span.burn_in))

    def _variance(self, walk: Walk, span: Span, outcomes: Sequence[int]) -> Floats:
        inside = [self._inside(walk, outcome) for outcome in outcomes]
        counts = np.array([self._count_variance(span, *moments) for moments in inside])
        head = span.before(self.wells.settling)
        if head.rounds:
            counts += head.weight**2 * run_variance(walk, head, outcomes)
            counts -= [self._count_variance(head, *moments) for moments in inside]
            if span.discount < 1:
                # What the opening adds to the mean is charged for every round of a random length.
                added = walk.chances @ averages.occupation(walk, head)
                shares = self.shares(head, self.first_reached)
                offsets = added[list(outcomes)] - [shares @ means for means, _ in inside]
                counts += (head.weight * offsets) ** 2
        return np.asarray(counts / span.weight**2)

    def _count_variance(self, span: Span, means: Floats, variances: Floats) -> float:
        """In the chain of wells, when a round in each adds this mean and variance to the count."""
        excess = means - self.shares(span, self.first_reached) @ means
        ahead, behind = self._orbit(span, self.first_reached), Orbit.whole(self.moves.T, excess)
        coupling, square = span.discount * excess[:, None] * self.moves, excess**2 + variances
        return second_moment(ahead, behind, coupling, square, span.rounds, span.discount)

    def _inside(self, walk: Walk, outcome: int) -> tuple[Floats, Floats]:
        """For each well, the outcome's frequency, and rounds times its variance while play stays.

        A walk that watches for a sequence has one copy of the chain's states for each of its steps.
        """
        copies = walk.size // self.chain.size
        padded = np.pad(self.distributions, ((0, 0), (0, walk.size - self.chain.size)))
        distributions = np.array([repeat(walk.forward, row, copies - 1) for row in padded])
        means = distributions @ walk.chances[outcome]
        # The slow part of the outcome's chance belongs to the chain of wells.
        fast = walk.chances[outcome] - np.tile(means @ self.wells.memberships, copies)
        to_come = averages.accumulated(walk, fast, self.wells.settling)
        pairs = zip(distributions, np.eye(walk.outcomes)[outcome] - means[:, None], strict=True)
        covariances = np.array([walk.forward(*pair) @ to_come for pair in pairs])
        return means, means * (1 - means) + 2 * covariances
