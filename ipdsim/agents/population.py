"""A population as a Mesa model, on Mesa's grid and network spaces."""

from functools import cache
from typing import Any, cast

import mesa
import networkx as nx
import numpy as np
from mesa import discrete_space
from numpy.typing import NDArray

from ipdsim.agents.model import agent_for
from ipdsim.agents.player import PlayerAgent
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.streams import SPARE, generator, resolve_seed
from ipdsim.specifications.networks.named import Lattice, RandomPairing
from ipdsim.specifications.population import Population
from ipdsim.specifications.replicate import Replicate

MAX_LINKS = 2_500_000  # a lattice of a million agents, for which Mesa takes some 4 GB

Places = NDArray[np.intp]


class Resident(discrete_space.CellAgent, PlayerAgent):  # type: ignore[misc]
    """What a player's agent gains by living in a cell. Its policy and learning stay its own."""

    def move_in(self, kind: int, cell: Any) -> None:
        self.kind, self.cell = kind, cell
        self.meetings: list[list[float]] = [[0] * len(self.payoffs) for _ in self.payoffs]

    def meet_neighbours(self) -> None:
        """Play this round's action against every neighbour, and learn from the mean payoff."""
        met = [0.0] * len(self.payoffs)
        for cell, weight in self.model.neighbourhoods[self.cell].items():
            for neighbour in cell.agents:
                met[neighbour.action] += weight
        for other, weight in enumerate(met):
            self.meetings[self.action][other] += weight
        self._learn_from(met)

    def rehearse(self, own: int, other: int, rounds: int) -> None:
        """Learn as if it had carried out ``own``, and its neighbours ``other``, in every round."""
        met = [float(action == other) for action in range(len(self.payoffs))]
        for _ in range(rounds):
            self.policy()  # some agents change when they are asked
            self.action = own
            self._learn_from(met)

    def _learn_from(self, met: list[float]) -> None:
        """``met`` has the weight of the neighbours that took each action."""
        if self.model.population.network.is_paired:
            self.meet(met.index(1))
            return
        # The neighbourhood is one opponent with one action, against which each pays its mean.
        self.payoffs = [
            [sum(weight * payoff for weight, payoff in zip(met, row, strict=True)) / sum(met)]
            for row in self.model.game.row
        ]
        self.meet(0)


@cache
def _resident(agent: type) -> type[Resident]:
    return type(agent.__name__, (Resident, agent), {})


def check_size(population: Population) -> None:
    """Refuse a network that is too large for Mesa, before any of it is built."""
    if (links := population.network.link_count) > MAX_LINKS:
        raise UnsolvableError(
            f"{population.network} has {links:,} links, and the mesa engine holds "
            f"{MAX_LINKS:,}. Use the compiled engine."
        )


class PopulationModel(mesa.Model):  # type: ignore[misc]
    """A population as a Mesa model, in which a step is a round.

    It makes the moves of that replicate of ``simulate_population`` with that seed.

    Parameters
    ----------
    population : Population
        The kinds of agent, their network and the game.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    replicate : int, default 0
        Which of the seed's runs to play.

    Attributes
    ----------
    grid
        The Mesa space in which the agents live.
    cooperation : float
        The share of the agents that cooperated in the latest round.
    datacollector : mesa.DataCollector or None
        If you set one, it collects after every round.

    Examples
    --------
    >>> from ipdsim import Population, PopulationModel
    >>> population = Population(["allc", "alld"], network="ring:10", shares=[0.7, 0.3])
    >>> model = PopulationModel(population, seed=1)
    >>> model.step()
    >>> model.cooperation
    0.7
    """

    def __init__(
        self, population: Population, seed: int | None = None, replicate: int | Replicate = 0
    ) -> None:
        check_size(population)
        seed = resolve_seed(seed)
        setting = (
            replicate
            if isinstance(replicate, Replicate)
            else Replicate(population, seed, replicate)
        )
        super().__init__(rng=int(setting.words[SPARE]))
        self.population, self.game, self.noise = population, population.game, population.noise
        self.seed, self.setting, self.kinds = seed, setting, setting.kinds
        self.draws = generator(setting.words)
        self.grid = self._space(setting)
        self.neighbourhoods = self._neighbourhoods(setting)
        self.seats: list[Resident] = []
        for kind, cell in zip(self.kinds.tolist(), self.grid.all_cells, strict=True):
            agent, keywords = agent_for(population.seated[kind])
            self.seats.append(_resident(cast(type, agent))(self, 0, **keywords))
            self.seats[-1].move_in(kind, cell)
        self.plays = np.zeros((len(population.players), len(self.game.row)), np.int64)
        self.datacollector: mesa.DataCollector | None = None

    def _space(self, setting: Replicate) -> Any:
        network = self.population.network
        if isinstance(network, Lattice):
            grids = {
                4: discrete_space.OrthogonalVonNeumannGrid,
                8: discrete_space.OrthogonalMooreGrid,
            }
            return grids[network.neighbours]((network.side,) * 2, torus=True, random=self.random)
        # Filled afterwards, as Mesa 3.5 would spend seconds on a layout for a given graph.
        space = discrete_space.Network(nx.Graph(), random=self.random)
        for node in range(network.agents):
            space.add_cell(discrete_space.Cell(node, random=self.random))
        for first, second in setting.links.tolist():
            space.add_connection(space[first], space[second])
        return space

    def _neighbourhoods(self, setting: Replicate) -> dict[Any, dict[Any, float]]:
        """Each cell's neighbours in ascending order, with weights of which the greatest is 1."""
        cells, weights = list(self.grid.all_cells), self.population.network.weights
        if weights is None:
            return {cell: dict.fromkeys(cell.connections.values(), 1.0) for cell in cells}
        graph = nx.Graph()
        graph.add_weighted_edges_from(zip(*setting.links.T.tolist(), weights.tolist(), strict=True))
        neighbourhoods = {}
        for node, links in graph.adjacency():
            greatest = max(link["weight"] for link in links.values())
            neighbourhoods[cells[node]] = {
                cells[other]: links[other]["weight"] / greatest for other in sorted(links)
            }
        return neighbourhoods

    def step(self) -> None:
        if isinstance(self.population.network, RandomPairing):
            self._shuffle()
        self.agents.do("act")
        self.agents.do("meet_neighbours")
        np.add.at(self.plays, (self.kinds, self.actions), 1)
        if self.datacollector is not None:
            self.datacollector.collect(self)

    def _shuffle(self) -> None:
        seats = self.seats
        for seat in range(len(seats) - 1, 0, -1):
            other = int(self.draws.random() * (seat + 1))
            seats[seat], seats[other] = seats[other], seats[seat]
        for agent, cell in zip(seats, self.grid.all_cells, strict=True):
            agent.move_to(cell)

    def play(self, first: int, last: int) -> None:
        for _ in range(first, last):
            self.step()

    def rehearse(
        self, agents: Places, own: Places, other: Places, played: int, rounds: int
    ) -> None:
        residents = list(self.agents)
        for agent, *outcome in np.column_stack([agents, own, other]).tolist():
            residents[agent].rehearse(*outcome, rounds)

    @property
    def actions(self) -> NDArray[np.int64]:
        """What each agent carried out in the latest round, and -1 before the first."""
        return np.array([agent.action for agent in self.agents])

    @property
    def cooperation(self) -> float:
        return float(np.mean(self.actions == self.game.cooperative[0]))

    @property
    def meetings(self) -> NDArray[np.float64]:
        return np.array([agent.meetings for agent in self.agents])

    def forget_meetings(self) -> None:
        for agent in self.agents:
            agent.meetings = np.zeros_like(agent.meetings).tolist()
