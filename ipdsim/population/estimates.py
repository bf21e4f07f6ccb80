"""Cooperation and its standard error, from what the replicates of a population counted.

Neighbours sway each other and rounds are correlated, so only replicates count as independent.
They also draw their own placement and random graph, so the error covers those. Where play settles,
it also allows for one fate that no replicate showed: that of a pair of agents, or of a whole
replicate if the population can tip.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ipdsim.match import Horizon
from ipdsim.players import Automaton, Player
from ipdsim.population.networks import RandomPairing
from ipdsim.population.specification import Population, is_unconditional
from ipdsim.uncertainty import standard_errors

# A population can tip as a whole if its runs are ever this far apart, as a share of the agents,
TIPPING_GAP = 1 / 3
# or if it amplifies chance: its runs then differ by this many times the standard deviation of as
# many coin tosses (which independent pairs can exceed 1.4-fold), and by a share that matters.
AMPLIFICATION = 2
LEAST_DEVIATION = 0.03
# A game with rival conventions is known to amplify, so there undamped chance is sign enough.
AMPLIFICATION_WITH_CONVENTIONS = 1


@dataclass(frozen=True)
class Estimate:
    """A share of cooperative moves. The error is None if the runs cannot support one."""

    cooperation: float
    stderr: float | None
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Tallies:
    """The counts of a simulation.

    - ``counts[replicate, kind, action]`` covers the counted rounds, and ``late`` their second half.
    - ``outcomes[replicate, kind, own, other]`` divides each counted move among the neighbours.
    - ``spans[replicate, point, kind, action]`` covers the rounds after the point before, up to
      round ``points[point]``. These rounds are numbered from the start, with the burn-in.
    """

    population: Population
    horizon: Horizon
    counts: NDArray[np.int64]
    late: NDArray[np.int64]
    outcomes: NDArray[np.float64]
    points: NDArray[np.int64]
    spans: NDArray[np.int64]

    def counted(self, kinds: Sequence[int]) -> Estimate:
        """Cooperation among these kinds over the counted rounds."""
        return self._estimate(self.counts, self.late, kinds, len(self.points))

    def between(self, first: int, last: int, kinds: Sequence[int]) -> Estimate:
        """Cooperation among these kinds over the spans from ``first`` up to, not with, ``last``."""
        counts = self.spans[:, first:last].sum(axis=1)
        return self._estimate(counts, counts, kinds, last)

    def _estimate(
        self, counts: NDArray[np.int64], late: NDArray[np.int64], kinds: Sequence[int], spans: int
    ) -> Estimate:
        """``spans`` is how many had been played by the end of ``counts``."""
        action, sizes = self.population.game.cooperative[0], self.population.sizes
        totals = counts[:, kinds].sum(axis=(0, 1), dtype=float)
        if not totals.any():
            return Estimate(np.nan, None)
        cooperation = float(totals[action] / totals.sum())
        # Agents that chance cannot move add no error, and would hide that the others settle.
        moving = [kind for kind in kinds if sizes[kind] and not self._certain[kind]]
        if not moving:
            return Estimate(cooperation, 0.0)
        agents = sum(sizes[kind] for kind in moving)
        amplified = self._amplified[:spans].any()
        errors, notes = standard_errors(
            _cooperative_or_not(counts[:, moving], action),
            # Runs that amplify chance count as settled, though noise may hide that they are.
            _cooperative_or_not(late[:, moving], action) * (not amplified),
            certain=np.zeros(2, bool),
            reach=1.0 if amplified or self._far_apart else min(2 / agents, 1.0),
        )
        error = float(errors[0]) * agents / sum(sizes[kind] for kind in kinds)
        return Estimate(cooperation, None if np.isnan(error) else error, notes)

    @cached_property
    def _certain(self) -> list[bool]:
        """For each kind, whether its share of cooperative moves is the same in every run."""
        population = self.population
        return [not population.noise and self._is_scripted(kind) for kind in population.seated]

    def _is_scripted(self, player: Player) -> bool:
        if not (isinstance(player, Automaton) and is_unconditional(player)):
            return False
        policy = player.tables[0]
        steady = self.horizon.rounds is not None or (policy == policy[0]).all()
        return bool(steady and (policy.max(axis=1) == 1).all())

    @cached_property
    def _shares(self) -> NDArray[np.float64]:
        """[replicate, point, action], among the agents that chance can move."""
        plays = self.spans[:, :, ~np.array(self._certain)].sum(axis=2)
        return np.asarray(plays / plays.sum(axis=2, keepdims=True))

    @cached_property
    def _far_apart(self) -> bool:
        """Taken to hold of runs that end at random, which cannot be compared round by round."""
        return not len(self.points) or bool(np.ptp(self._shares, axis=0).max() >= TIPPING_GAP)

    @cached_property
    def _amplified(self) -> NDArray[np.bool_]:
        """[point]: whether the runs differ by more than independent agents or pairs would."""
        population, chance = self.population, self._shares.mean(axis=0)
        agents = np.dot(population.sizes, ~np.array(self._certain))
        factor = AMPLIFICATION_WITH_CONVENTIONS if _has_conventions(population) else AMPLIFICATION
        bound = np.maximum(factor * np.sqrt(chance * (1 - chance) / agents), LEAST_DEVIATION)
        return np.asarray((self._shares.std(axis=0) > bound).any(axis=1))


def _has_conventions(population: Population) -> bool:
    """Whether several actions are best replies to themselves, and can spread beyond a pair."""
    payoffs, network = population.game.payoffs[0], population.network
    spreading = isinstance(network, RandomPairing) or not network.is_paired
    return spreading and bool(np.sum(payoffs.diagonal() == payoffs.max(axis=0)) > 1)


def _cooperative_or_not(counts: NDArray[np.int64], action: int) -> NDArray[np.int64]:
    """[replicate, 2], from [replicate, kind, action]."""
    cooperative = counts[..., action].sum(axis=1)
    return np.column_stack([cooperative, counts.sum(axis=(1, 2)) - cooperative])
