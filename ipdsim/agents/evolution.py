"""An evolving population as a Mesa model: the readable definition of the process."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, permutations

import mesa
import numpy as np
from scipy.special import expit

from analytic.core.arrays import Floats
from ipdsim.core.streams import SPARE, generator, resolve_seed, stream_words
from ipdsim.specifications.evolution import EvolvingPopulation


class Member(mesa.Agent):  # type: ignore[misc]
    """A player of some kind. ``neighbours`` has the chance of meeting each."""

    model: "EvolutionModel"

    def __init__(self, model: "EvolutionModel", kind: int) -> None:
        super().__init__(model)
        self.kind = kind
        self.neighbours: dict[Member, float] = {}

    def mean(self, table: Floats) -> float:
        """The mean of ``table[own kind, other's kind]`` over the neighbours."""
        row = table[self.kind].tolist()
        return float(sum(chance * row[other.kind] for other, chance in self.neighbours.items()))

    @property
    def payoff(self) -> float:
        return self.mean(self.model.population.payoffs)

    def random_neighbour(self) -> "Member":
        return self.model.choose(list(self.neighbours), list(self.neighbours.values()))

    def imitate(self) -> None:
        model = self.model
        if model.mutates():
            self.kind = model.other_kind(self.kind)
        elif (other := self.random_neighbour()).kind != self.kind:
            copying = expit(model.process.selection * (other.payoff - self.payoff))
            if model.draws.random() < copying:
                self.kind = other.kind

    def breed(self) -> None:
        model = self.model
        replaced = self.random_neighbour() if model.population.network else model.random_member()
        replaced.kind = model.other_kind(self.kind) if model.mutates() else self.kind


class EvolutionModel(mesa.Model):  # type: ignore[misc]
    """An evolving population as a Mesa model. It makes the moves of ``evolve`` with that seed.

    A step updates one player or, under rare mutations, follows one mutant until it has fixed or
    died out. ``counts`` has the players of each kind. A ``datacollector``, if one is set, collects
    after every step.

    Parameters
    ----------
    population : EvolvingPopulation
        As in the ``population`` of a result of ``evolve``.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    replicate : int, default 0
        Which of the seed's runs to play.
    trials : bool, default False
        Whether each rare mutant meets fresh residents, with every pair of kinds in turn.

    Examples
    --------
    >>> from ipdsim import EvolutionModel, evolve
    >>> model = EvolutionModel(evolve([[3, 0], [5, 1]], size=10).population, seed=1)
    >>> for _ in range(50):
    ...     model.step()
    >>> model.counts
    [0, 10]
    """

    def __init__(
        self,
        population: EvolvingPopulation,
        seed: int | None = None,
        replicate: int = 0,
        trials: bool = False,
    ) -> None:
        seed = resolve_seed(seed)
        (words,) = stream_words(seed, 1, first=replicate)
        super().__init__(rng=int(words[SPARE]))
        self.population, self.process, self.draws = population, population.process, generator(words)
        self.replicate, self.trials, self.kinds = replicate, trials, len(population.payoffs)
        self.members = [Member(self, kind) for kind in population.first_kinds(replicate).tolist()]
        links = population.neighbours(seed, replicate)
        for place, member in enumerate(self.members):
            if links is None:
                others = [other for other in self.members if other is not member]
                member.neighbours = dict.fromkeys(others, 1 / len(others))
            else:
                own = range(*links.offsets[place : place + 2])
                member.neighbours = {self.members[links.nodes[i]]: links.chances[i] for i in own}
        self.completed = self.updates = 0
        self.totals = np.zeros(self.kinds + 2)
        self.invasions = np.zeros((2, self.kinds, self.kinds), np.int64)
        self.datacollector: mesa.DataCollector | None = None

    @property
    def counts(self) -> list[int]:
        kinds = [member.kind for member in self.members]
        return [kinds.count(kind) for kind in range(self.kinds)]

    def step(self) -> None:
        if self.process.mutation:
            self.update()
        else:
            self.invade()
        self.completed += 1
        tables = self.population.cooperation, self.population.payoffs
        means = [sum(one.mean(table) for one in self.members) for table in tables]
        self.totals += [*self.counts, *(mean / len(self.members) for mean in means)]
        if self.datacollector is not None:
            self.datacollector.collect(self)

    def update(self) -> None:
        if not self.process.birth_death:
            self.random_member().imitate()
            return
        # Where all meet all, only the parent's kind matters, and the draw runs kind by kind.
        parents = sorted(self.members, key=lambda one: 0 if self.population.network else one.kind)
        fitness = self.process.fitness(np.array([parent.payoff for parent in parents]))
        self.choose(parents, fitness.tolist()).breed()

    def invade(self) -> None:
        if self.trials:
            pairs = list(permutations(range(self.kinds), 2))
            resident, mutant = pairs[(self.replicate + self.completed) % len(pairs)]
            self.agents.set("kind", resident)
        else:
            resident = self.members[0].kind
            mutant = self.other_kind(resident)
        first = self.random_member()
        if self.process.birth_death and self.population.network:
            first = first.random_neighbour()
        first.kind = mutant
        while 0 < self.counts[mutant] < len(self.members):
            self.population.check_patience(self.updates, self.completed)
            self.update()
            self.updates += 1
        self.invasions[int(first.kind == mutant), resident, mutant] += 1

    def advance(self, last: int) -> int:
        for _ in range(min(last - self.completed, 100)):
            self.step()
        return self.completed

    def mutates(self) -> bool:
        return bool(self.process.mutation and self.draws.random() < self.process.mutation)

    def other_kind(self, kind: int) -> int:
        drawn = int(self.draws.random() * (self.kinds - 1))
        return drawn + (drawn >= kind)

    def random_member(self) -> Member:
        return self.members[int(self.draws.random() * len(self.members))]

    def choose(self, members: Sequence[Member], weights: Sequence[float]) -> Member:
        running = list(accumulate(weights))
        return members[
            bisect_right(running, self.draws.random() * running[-1], hi=len(running) - 1)
        ]
