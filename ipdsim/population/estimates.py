"""A population's cooperation, payoffs and frequencies, from what its runs counted.

Neighbours sway each other and rounds are correlated, so only replicates count as independent.
They also draw their own placement and random graph, so the intervals cover those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.uncertainty import Estimates, Floats, Sample, estimate
from ipdsim.population.probes import Probe, few_of_cluster, twin
from ipdsim.population.support import Support
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.networks.named import Complete, RandomPairing
from ipdsim.specifications.population import Population

# Lengths are counted in rounds of one pair, as the estimator lets any run stray for a few of those.
PAIR = 2
SELDOM = 20  # times that an agent of one kind is expected beside another, in all replicates


@dataclass(frozen=True, eq=False)
class Counts:
    """What some runs counted.

    - ``moves[run, kind, action]`` covers the counted rounds.
    - ``outcomes[run, kind, own, other]`` divides each counted move among the neighbours.
    - ``history[run, point, kind]`` has the cooperative moves up to each point, with the burn-in.
    """

    moves: NDArray[np.int64]
    outcomes: Floats
    history: NDArray[np.int64]

    @property
    def frequencies(self) -> Floats:
        """[run, kind, own, other], and 0 for a kind without agents."""
        return np.asarray(self.outcomes / np.maximum(self.moves.sum(axis=2), 1)[..., None, None])


@dataclass(frozen=True, eq=False)
class Tallies:
    """The counts of a simulation. ``points`` are the rounds of their history, from 0 on.

    ``scouts[run, kind, own, other]`` are the frequencies of further ordinary runs, if any.
    """

    population: Population
    horizon: Horizon
    points: NDArray[np.int64]
    replicates: Counts
    probes: Counts
    plan: Sequence[Probe]
    scouts: Floats | None = None

    def counted(self, kinds: Sequence[int]) -> Estimates:
        """Among these kinds: cooperation, the payoff, then the frequency of each outcome."""
        game, sizes = self.population.game, self._sizes[kinds]
        if not sizes.any():
            return _unknown(2 + len(game.outcomes))
        payoffs, shares = game.payoffs[0].ravel(), sizes / sizes.sum()
        moves = self.replicates.moves[:, kinds]
        outcomes = self.replicates.outcomes[:, kinds].sum(axis=1).reshape(len(moves), -1)
        totals = np.column_stack([moves[..., self._action].sum(1), outcomes @ payoffs, outcomes])
        lengths = moves.sum(axis=(1, 2), dtype=float)

        allowed = self._support.outcomes[kinds].reshape(len(kinds), -1)
        paid, alone = np.where(allowed, payoffs, np.nan), allowed.sum(axis=1, keepdims=True) == 1
        least = np.column_stack([np.nanmin(paid, axis=1), allowed & alone])
        most = np.column_stack([np.nanmax(paid, axis=1), allowed])
        cooperation = self._cooperation_range(kinds, moves[0, :, self._action], moves[0].sum(1))
        possible = np.column_stack([cooperation / lengths[0], shares @ np.array([least, most])])

        def measured(frequencies: Floats) -> Floats:
            means = np.einsum("k,pkab->pab", shares, frequencies[:, kinds])
            flat = means.reshape(-1, len(payoffs))
            return np.column_stack([means[:, self._action].sum(axis=1), flat @ payoffs, flat])

        probe_moves = float(self.probes.moves[:1, kinds].sum())
        probes = measured(self.probed_frequencies)
        sample = self._sample(kinds, totals, lengths, possible, probes, probe_moves)
        return estimate(sample if self.scouts is None else sample.scouted(measured(self.scouts)))

    def between(self, cuts: Sequence[int], kinds: Sequence[int]) -> Estimates:
        """Cooperation among these kinds, from each of the points ``cuts`` to the next."""
        sizes, rounds = self._sizes[kinds], np.diff(self.points[cuts])
        if not (sizes.any() and len(rounds)):
            return _unknown(len(rounds))
        history, moves = self.replicates.history[:, :, kinds], sizes.sum() * rounds
        totals, twins = np.diff(history[:, cuts].sum(axis=2)), history[self._twins]
        effects = self.probes.history[:, :, kinds] - twins
        probed = (twins + effects * self._credence[:, None, kinds]).sum(axis=2)
        # In any span, too, a few agents may fall into what a probe begins with.
        early = np.searchsorted(self.points, rounds)
        fallen = effects[:, early] @ few_of_cluster(sizes) * rounds / self.points[early]
        tables = np.diff(probed[:, cuts]), totals.mean(axis=0) + fallen
        probes = np.vstack([self._pooled(table) for table in tables]) / moves
        seen = np.diff(history[0, cuts], axis=0)
        samples = [
            self._sample(
                kinds,
                totals[:, [span]].astype(float),
                np.full(len(totals), float(count)),
                self._cooperation_range(kinds, seen[span], rounds[span] * sizes)[:, None] / count,
                probes[:, [span]],
            )
            for span, count in enumerate(moves)
        ]
        spans = [estimate(sample) for sample in samples]
        return Estimates(
            tuple(span.mean[0] for span in spans),
            tuple(span.stderr[0] for span in spans),
            tuple(span.interval[0] for span in spans),
            tuple(dict.fromkeys(note for span in spans for note in span.notes)),
        )

    def _sample(
        self,
        kinds: Sequence[int],
        totals: Floats,
        moves: Floats,
        possible: Floats,
        probes: Floats,
        probed: float = 0,
    ) -> Sample:
        """``probed`` is the number of moves in a probe, if it is not that of a replicate."""
        if self._support.fixed:
            possible = np.array([totals[0] / moves[0]] * 2)
        probes = probes if len(probes) else possible
        if self._seldom_placed[kinds].any():
            # What is played along one such link can be anything, and a probe shows one case only.
            network = self.population.network
            link = network.agents / (network.link_count * self._sizes[kinds].sum())
            reach = link * np.ptp(possible, axis=0) * [[-1], [1]]
            probes = np.vstack([probes, totals.sum(axis=0) / moves.sum() + reach])
        return Sample(totals / PAIR, moves / PAIR, possible, probes, probed / PAIR or None)

    def _pooled(self, probed: Floats) -> Floats:
        """Means over each probe's repeats, as an event moves a mean by its average effect."""
        repeats = [[other == probe for other in self.plan] for probe in dict.fromkeys(self.plan)]
        return np.array([probed[rows].mean(axis=0) for rows in repeats]) if repeats else probed

    @cached_property
    def _seldom_placed(self) -> NDArray[np.bool_]:
        """[kind]: whether there is a kind that the replicates seldom place beside it."""
        network, sizes = self.population.network, self._sizes
        if self.population.placement != "random" or isinstance(network, Complete | RandomPairing):
            return np.zeros(len(sizes), bool)
        scarcest = sizes[sizes > 0].min()
        others = np.where((sizes == scarcest) & (sizes > 1), sizes - 1, scarcest)
        chance = sizes * others / (network.agents * (network.agents - 1))
        meetings = 2 * network.link_count * len(self.replicates.moves) * chance
        return np.asarray((sizes > 0) & (sizes < network.agents) & (meetings < SELDOM))

    @cached_property
    def _effects(self) -> Floats:
        """[probe, kind, own, other]: how a probe's frequencies differ from its twin's."""
        return self.probes.frequencies - self.replicates.frequencies[self._twins]

    @cached_property
    def _credence(self) -> Floats:
        """[probe, kind]: the part of a probe's effect that chance might bring about."""
        changed = abs(self._effects).sum(axis=(2, 3)) / 2
        parts = [
            p.credence(share, self._sizes) for p, share in zip(self.plan, changed, strict=True)
        ]
        return np.reshape(parts, changed.shape)

    @cached_property
    def probed_frequencies(self) -> Floats:
        """[probe, kind, own, other]: what chance might bring about, with the repeats pooled."""
        discount = (1 - self._credence[..., None, None]) * self._effects
        return self._pooled(self.probes.frequencies - discount)

    def _cooperation_range(
        self, kinds: Sequence[int], seen: NDArray[np.int64], moves: NDArray[np.int64]
    ) -> Floats:
        """The fewest and most cooperative ones among each kind's ``moves``, given one run's."""
        actions = np.asarray(self._support.outcomes[kinds].any(axis=2))
        most = actions[:, self._action]
        ends = moves * np.array([most & (actions.sum(axis=1) == 1), most])
        return np.asarray(np.where(self._support.scripted[kinds], seen, ends).sum(axis=1), float)

    @cached_property
    def _sizes(self) -> NDArray[np.int64]:
        return np.array(self.population.sizes)

    @property
    def _twins(self) -> list[int]:
        return [twin(probe) for probe in range(len(self.plan))]

    @property
    def _action(self) -> int:
        return self.population.game.cooperative[0]

    @cached_property
    def _support(self) -> Support:
        return Support(self.population, self.horizon)


def _unknown(count: int) -> Estimates:
    return Estimates((np.nan,) * count, (None,) * count, ((np.nan, np.nan),) * count, ())
