"""The checked options of ``evolve``, and which of them go together."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from analytic.evolution.process import Process
from ipdsim.core import options
from ipdsim.core.errors import InputError
from ipdsim.core.options import Option
from ipdsim.core.text import write_value
from ipdsim.evolution.mutants import Mutants
from ipdsim.games import Game
from ipdsim.specifications import evolution_options as own
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.networks.graph import Graph
from ipdsim.specifications.networks.named import Network, RandomPairing
from ipdsim.specifications.networks.parse import parse_network
from ipdsim.specifications.run import ENDING, Run

OF_MATCHES = options.NOISE, *ENDING, own.PAYOFF_METHOD, options.TOLERANCE, own.MATCH_REPLICATES
OF_CHAINS = own.STEPS, own.CHAINS
OF_PROCESS = own.SIZE, own.SELECTION, own.MUTATION, own.PROCESS, own.ANCHORS, own.GRID, own.SIMULATE

OPENING = (
    "Every mutant opens with C, so none is quite alld. To let the opening evolve too, give the "
    "mutants opening=0|1 or opening=0..1."
)
GRID = (
    "The listed values stand for the mutants' ranges, and errors and intervals are for those "
    "values. Without a grid, mutants are drawn from the ranges themselves."
)


@dataclass(frozen=True)
class Setting:
    """A ``mutation`` of 0 is the limit of rare ones. ``simulated`` tells whether chains are run."""

    game: Game
    noise: float
    horizon: Horizon
    has_matches: bool
    size: float
    selection: float
    mutation: float
    process: str
    network: Network | None
    mutants: Mutants | None
    anchors: int | None
    grid: int | None
    simulated: bool
    steps: int | None
    payoff_method: str
    tolerance: float | None
    match_replicates: int | None

    @classmethod
    def of(cls, game: Game, keywords: Mapping[str, Any], *, has_players: bool) -> "Setting":
        """From the keywords of ``evolve``. One that would change nothing is refused."""
        if not game.is_symmetric or game.cooperative[0] != game.cooperative[1]:
            raise InputError(
                f"evolve needs a symmetric game, as its players have no seats, got {game}. "
                "Give both players the same payoffs and the same cooperative action."
            )
        given: dict[str, Any] = {}
        for option in (*OF_MATCHES, *OF_CHAINS, *OF_PROCESS):
            value = keywords.get(option.name)
            given[option.name] = option.default if value is None else option(value)

        def refuse(unused: tuple[Option, ...], reason: str) -> None:
            for option in unused:
                if given[option.name] != option.default:
                    raise InputError(f"{option.name} {write_value(given[option.name])} {reason}.")

        network = None if keywords["network"] is None else parse_network(keywords["network"])
        mutants = None if keywords["mutants"] is None else Mutants.read(keywords["mutants"])
        continuous = bool(mutants and mutants.is_continuous(given["grid"]))
        if mutants:
            refuse((own.MUTATION,), "does not go with mutants, which come one at a time. Drop one")
            if mutants.steps:
                refuse((own.STEPS,), "and a number of mutants say the same. Give one of them")
            if has_players and not continuous:
                raise InputError(
                    f"the long run among the mutants {mutants} is the same from any first "
                    "resident. Leave out the players."
                )
        else:
            refuse((own.GRID,), "belongs to mutants with ranges. Add mutants, or remove grid")
        if mutants and continuous and mutants.is_memory_one:
            unused = own.ANCHORS, *OF_MATCHES[-3:]
            refuse(unused, "changes nothing: memory-one mutants have exact payoffs")
        if not continuous:
            refuse((own.ANCHORS,), "belongs to mutants that are drawn from ranges, with no grid")
        elif network:
            raise InputError("on a network the mutants must be listed kinds. Add a grid.")
        if not (has_players or mutants):
            refuse(
                OF_MATCHES, "belongs to matches, and the game's own actions play none. Add players"
            )
        if given["payoff_method"] == "simulate":
            refuse((options.TOLERANCE,), "belongs to exact payoffs, got payoff_method simulate")
        simulated = given["simulate"] or continuous or network is not None
        if not simulated:
            refuse(OF_CHAINS, "belongs to a simulated process: add simulate")
        size = given["size"] or (network.agents if network else own.DEFAULT_SIZE)
        if network:
            _check_network(network, size, bool(given["mutation"]))
        if size == math.inf and (
            simulated or mutants or given["mutation"] or not given["selection"]
        ):
            raise InputError(
                "size inf gives the replicator dynamics, which need a selection above 0 and have "
                "no mutation, mutants or simulate. Leave those out, or give a finite size."
            )
        return cls(
            game=game,
            horizon=Run.of(given).horizon(),
            has_matches=bool(has_players or mutants),
            size=size,
            mutation=given["mutation"] or 0.0,
            network=network,
            mutants=mutants,
            simulated=simulated,
            steps=given["steps"] or (mutants.steps if mutants else None),
            **{name: given[name] for name in ("noise", "selection", "process", "anchors", "grid")},
            **{option.name: given[option.name] for option in OF_MATCHES[-3:]},
        )

    @property
    def finite(self) -> Process:
        return Process(int(self.size), self.selection, self.mutation, self.process == "birth-death")

    @property
    def opening_counts(self) -> bool:
        """Noise makes a memory-one match forget its first round, but only in the long run."""
        return not (self.horizon.is_long_run and 0 < self.noise < 1)

    @property
    def notes(self) -> tuple[str, ...]:
        opening = self.mutants and self.mutants.open_with_c and self.opening_counts
        return tuple(note for note, holds in ((OPENING, opening), (GRID, self.grid)) if holds)

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.game.to_dict(),
            "noise": self.noise,
            **self.horizon.to_dict(),
            "size": "inf" if self.size == math.inf else self.size,
            "selection": self.selection,
            "mutation": self.mutation or None,
            "process": self.process,
            "network": self.network and self.network.to_dict(),
            "mutants": self.mutants and str(self.mutants),
        }

    def __str__(self) -> str:
        noise = f", noise {write_value(self.noise)}" if self.noise else ""
        matches = f"{noise}, over {self.horizon}" if self.has_matches else ""
        if self.size == math.inf:
            return f"Replicator dynamics in {self.game}{matches}"
        where = f" on {self.network}" if self.network else ""
        mutation = f"mutation {write_value(self.mutation)}" if self.mutation else "rare mutations"
        return (
            f"Evolution in {self.game}{matches}\n{self.process.capitalize()} among {self.size:,} "
            f"players{where}, selection {write_value(self.selection)}, {mutation}"
        )


def _check_network(network: Network, size: float, mutation: bool) -> None:
    if size != network.agents:
        raise InputError(
            f"size {write_value(size)} differs from the {network.agents:,} players of {network}. "
            "Leave out size."
        )
    if isinstance(network, RandomPairing):
        raise InputError(f"{network} has no lasting links. Leave it out, and give size {size}.")
    if mutation or not (isinstance(network, Graph) or network.is_paired):
        return
    links = network.links(np.random.default_rng(0))
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(network.agents,) * 2)
    if (parts := connected_components(graph, directed=False)[0]) > 1:
        raise InputError(
            f"{network} falls into {parts:,} parts, so no mutant can take it over. Give a mutation."
        )
