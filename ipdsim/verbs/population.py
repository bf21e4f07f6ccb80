"""``simulate_population``, as a command and as the method ``simulate`` on a network."""

from dataclasses import replace
from typing import Any

import ipdsim
from ipdsim.core import options
from ipdsim.core.options import NOISE, Option, Parsed
from ipdsim.core.results import Result
from ipdsim.specifications import population_options as own
from ipdsim.specifications.canonical import derived_seed
from ipdsim.specifications.run import ENDING, EXECUTION, Run
from ipdsim.verbs.method import Cell, Grid, Method, Row, uncertainty
from ipdsim.verbs.simulate import Simulate
from ipdsim.verbs.verb import GAME, Argument, Verb, noting

KINDS = Argument(
    "A [B ...]", "The kinds of agent, such as learner:alpha=0.8,beta=1 and alld.", many=True
)
NETWORK = Option(
    "network",
    "lattice:SIDE, or ring, small-world, scale-free, complete, pairs or random-pairing "
    "with :SIZE, or a file, with any settings as in links.csv:source=u,target=v,weight=w.",
    default=own.DEFAULT_NETWORK,
)
SHARES = Option("shares", "Each kind's share of the agents, such as 0.9,0.1. Equal if not given.")
PLACEMENT = Parsed(  # in Python it may list each agent's kind, which the population checks
    "placement",
    own.PLACEMENT.help,
    lambda given: own.PLACEMENT(given) if isinstance(given, str) else given,
    default=own.PLACEMENT.default,
)
SAMPLING = (
    noting(options.ROUNDS, f"The default is {own.DEFAULT_ROUNDS:,}."),
    *ENDING[1:],
    replace(
        options.REPLICATES,
        help=f"Independent runs. The default is {own.MOST_REPLICATES}, down to "
        f"{own.FEWEST_REPLICATES} for large populations, and more if they end at random.",
    ),
)
POPULATION = NETWORK, SHARES, PLACEMENT, GAME, NOISE


class SimulatePopulation(Method):
    name, diagnostics, look = Simulate.name, Simulate.diagnostics, Simulate.look
    options = SHARES, PLACEMENT, NOISE, *SAMPLING
    seated, network, sampled = False, True, True

    def measures(self, grid: Grid) -> list[str]:
        suffixes = ["", *(f"_{kind + 1}" for kind in range(len(grid.base.players)))]
        return [name + suffix for suffix in suffixes for name in ("cooperation", "payoff")]

    def row(self, cell: Cell, run: Run) -> Row:
        population = cell.population()
        ending = {name: value for name, value in cell.keywords(ENDING).items() if value is not None}
        keywords = cell.keywords(SAMPLING)
        keywords.update(engine=run.engine, threads=run.threads)
        seed = derived_seed(run.seed, population, ending)
        result = ipdsim.simulate_population(population, seed=seed, progress=False, **keywords)
        row = {"replicates": result.replicates, "seed": seed, "horizon": str(result.horizon)}
        groups: list[Any] = [result, *result.kinds]
        for number, group in enumerate(groups):
            suffix = f"_{number}" if number else ""
            row |= {f"cooperation{suffix}": group.cooperation, f"payoff{suffix}": group.payoff}
            row |= uncertainty(f"cooperation{suffix}", group.stderr, group.interval)
            row |= uncertainty(f"payoff{suffix}", group.payoff_stderr, group.payoff_interval)
        return row | {"notes": " ".join(result.notes) or None}

    def completed(self, base: Cell) -> Cell:
        population = base.population()
        placed = {"shares": population.shares, "placement": population.placement}
        return replace(base, settings={**base.settings, **placed})

    def check(self, cell: Cell) -> None:
        Run.of(cell.settings).horizon(own.DEFAULT_ROUNDS)


def _call(*players: str, **keywords: Any) -> Result:
    parts = {option.name: keywords.pop(option.name) for option in POPULATION}
    return ipdsim.simulate_population(ipdsim.Population(players, **parts), **keywords)


VERB = Verb(_call, [KINDS], (*POPULATION, *SAMPLING, *EXECUTION), [SimulatePopulation()])
