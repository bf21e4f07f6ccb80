"""Extra runs of a population, which show how far a rare turn of play could move its results.

In a probe, a cluster of neighbours starts as if one outcome had been played for ever, and all the
other agents start as usual. Where play mixes, that soon makes no difference. Where agents lock in,
the cluster stays apart, and where the population can tip, it takes the others along.

Chance moves about sqrt(n) of n agents at once, so the cluster has several times that many of each
kind. Starting a large population wholly at one extreme would show what no run ever meets.

A random placement can be rare too: a scarce kind may live on a hub, or beside its like. So further
probes gather a few agents of each kind around the best connected place.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from ipdsim.core.uncertainty import MIN_REPLICATES, Floats
from ipdsim.players import Learner
from ipdsim.specifications.networks.named import Complete, RandomPairing
from ipdsim.specifications.population import Population
from ipdsim.specifications.replicate import Replicate, RunningPopulation

# A count of n coin tosses has a standard deviation of sqrt(n) / 2, so this is eight of them. It
# takes in all agents of a kind that has up to 16.
CLUSTER_ROOTS = 4
FEW = 4  # agents
LASTING = 1 / 3  # of the cluster's outcomes, over the whole run
LONGEST_PRELUDE = 2000  # rounds, which nearly fill a memory that keeps 99.9% a round
REPEATED_AGENTS = 256  # in all the probes of one outcome
MOST_MIXED_OUTCOMES = 6  # all those of three actions
GATHERED = 4  # agents of each kind
RARE = 0.001  # a kind that is this likely to miss a place in every run is scarce

Agents = NDArray[np.intp]


@dataclass(frozen=True)
class Probe:
    """A run that starts from an ``outcome``, or with a few agents of each kind gathered.

    Those stand either ``"kind by kind"`` or ``"mingled"``.
    """

    outcome: tuple[int, int] | None = None
    gathering: str | None = None

    def arrange(self, setting: Replicate, length: int) -> "Prelude | None":
        """Move the agents of a replicate that will last this long, and say what they rehearse."""
        if self.gathering:
            setting.kinds = _gathered(setting, mingled=self.gathering == "mingled")
        return Prelude.of(setting, self.outcome, length) if self.outcome else None

    def credence(self, changed: Floats, sizes: NDArray[np.int64]) -> Floats:
        """[kind]: the part of its effect that counts, if it changed this share of the outcomes.

        An effect that lasts or spreads counts in full. One that soon wears off does so agent by
        agent, and chance would give it to only a few of them at once.
        """
        if self.outcome is None:
            return np.ones(len(sizes))
        lasting = changed / (LASTING * cluster_share(sizes))
        # Squared, or the ten rounds that it takes to forget a prelude would count in a short run.
        return np.asarray(np.clip(lasting**2, few_of_cluster(sizes), 1))


def cluster_share(sizes: NDArray[np.int64]) -> Floats:
    """[kind]: the share of its agents that are in the cluster."""
    return np.asarray(np.minimum(CLUSTER_ROOTS / np.sqrt(np.maximum(sizes, 1)), 1))


def few_of_cluster(sizes: NDArray[np.int64]) -> Floats:
    """[kind]: the share of the cluster that a few agents are."""
    return np.asarray(FEW / np.maximum(sizes * cluster_share(sizes), FEW))


def plan_probes(population: Population, replicates: int) -> list[Probe]:
    """None if the replicates are so few that their intervals allow for any play."""
    if replicates < MIN_REPLICATES:
        return []
    network, actions = population.network, range(len(population.game.row))
    sizes = [size for size in population.sizes if size]
    small = network.agents <= CLUSTER_ROOTS**2
    mixed = [(first, second) for first, second in product(actions, actions) if first != second]
    if len(sizes) == 1:  # the two sides are alike, and many agents that mingle cannot keep to them
        mixed = [outcome for outcome in mixed if outcome[0] < outcome[1]]
        mixed = mixed if small or network.is_paired else []
    outcomes = [(action, action) for action in actions] + mixed[:MOST_MIXED_OUTCOMES]
    # A few agents may leave their state early by luck, so they try it on several random streams.
    repeats = min(max(REPEATED_AGENTS // network.agents, 1), MIN_REPLICATES)
    probes = [Probe(outcome) for outcome in outcomes for _ in range(repeats)]
    scattered = population.placement == "random" and len(sizes) > 1
    absent = (1 - min(sizes) / network.agents) ** replicates  # from some one place, in all runs
    if scattered and not isinstance(network, Complete | RandomPairing) and (small or absent > RARE):
        probes += [Probe(gathering="kind by kind"), Probe(gathering="mingled")]
    return probes


def twin(probe: int) -> int:
    """The replicate whose random numbers a probe shares."""
    return probe % MIN_REPLICATES


@dataclass(frozen=True)
class Prelude:
    """Rounds in which ``agents`` carry out ``own`` against ``other``, and learn as usual."""

    agents: Agents
    own: Agents
    other: Agents
    rounds: Agents

    @classmethod
    def of(cls, setting: Replicate, outcome: tuple[int, int], length: int) -> "Prelude":
        """No prelude is longer than the run, whose ``length`` bounds what an agent can have met."""
        agents, sides = _cluster(setting)
        # A whole number of windows leaves a learner at the same place in its window.
        windows = np.array(
            [
                (player.memory or 1) if isinstance(player, Learner) else 1
                for player in setting.population.seated
            ]
        )[setting.kinds[agents]]
        rounds = -(-min(length, LONGEST_PRELUDE) // windows) * windows
        return cls(agents, np.take(outcome, sides), np.take(outcome, 1 - sides), rounds)

    def perform(self, run: RunningPopulation, played: int) -> None:
        """Put the prelude after round ``played`` of a run."""
        for rounds in np.unique(self.rounds).tolist():
            who = self.rounds == rounds
            run.rehearse(self.agents[who], self.own[who], self.other[who], played, rounds)


def _cluster(setting: Replicate) -> tuple[Agents, Agents]:
    """The agents of each kind that are nearest to one place, and the side, 0 or 1, of each."""
    population, kinds = setting.population, setting.kinds
    network = population.network
    if isinstance(network, Complete | RandomPairing):
        order = np.arange(network.agents)
        depths = order
    else:
        order, depths = _outwards(setting)
    sizes = np.array(population.sizes)
    agents = order[_ranks(kinds[order], sizes) < (sizes * cluster_share(sizes))[kinds[order]]]
    if network.is_paired and not isinstance(network, RandomPairing):
        pairs = setting.links[np.isin(setting.links, agents).any(axis=1)].astype(np.intp)
        pairs = np.take_along_axis(pairs, np.argsort(kinds[pairs], axis=1, kind="stable"), axis=1)
        return pairs.ravel(), np.arange(pairs.size) % 2
    return agents, (kinds if np.count_nonzero(sizes) > 1 else depths)[agents].astype(np.intp) % 2


def _gathered(setting: Replicate, mingled: bool) -> NDArray[np.int32]:
    """A placement with a few of each kind around a hub, and the rarest kind at its centre."""
    order, _ = _outwards(setting)
    kinds, sizes = setting.kinds[order], np.array(setting.population.sizes)
    ranks = _ranks(kinds, sizes)
    chosen = np.flatnonzero(ranks < GATHERED)
    keys: list[NDArray[np.integer]] = [ranks, kinds, sizes[kinds]]
    chosen = chosen[np.lexsort([key[chosen] for key in ([*keys, ranks] if mingled else keys)])]
    # They swap with whoever lives there, so that all the others keep their places.
    centre = np.arange(len(chosen))
    moved = kinds.copy()
    moved[np.setdiff1d(chosen, centre)] = kinds[np.setdiff1d(centre, chosen)]
    moved[centre] = kinds[chosen]
    return moved[np.argsort(order)]


def _ranks(kinds: NDArray[np.int32], sizes: Agents) -> Agents:
    """For each agent of a list of all, how many of its kind come before it."""
    ranks = np.empty(len(kinds), np.intp)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    ranks[np.argsort(kinds, kind="stable")] = np.arange(len(kinds)) - starts
    return ranks


def _outwards(setting: Replicate) -> tuple[Agents, Agents]:
    """Agents by component (largest first) and by distance from its hub, and those distances."""
    agents, links = setting.population.network.agents, setting.links
    matrix = coo_array((np.ones(len(links)), tuple(links.T)), shape=(agents, agents)).tocsr()
    _, components = connected_components(matrix, directed=False)
    by_degree = np.argsort(-np.bincount(links.ravel()), kind="stable")
    hubs = by_degree[np.unique(components[by_degree], return_index=True)[1]]
    depths = dijkstra(matrix, directed=False, indices=hubs, min_only=True).astype(np.intp)
    return np.lexsort((depths, components, -np.bincount(components)[components])), depths
