"""The compiled population beside Mesa's, its memory, and how its time grows with the links.

Run with ``python -m experiments.benchmarks.population``.
"""

from unittest import mock

import numpy as np

from experiments.benchmarks.timing import (
    Burst,
    best_rates,
    least_seconds,
    one_core,
    peak_megabytes,
    print_table,
)
from ipdsim import Match, Population, simulate, simulate_population
from ipdsim.population import Graph

LEARNER = "learner:alpha=0.8,beta=1"


def replicate(population: Population, rounds: int, engine: str = "compiled") -> Burst:
    """The agents' steps in one whole replicate, with building the network and summing up."""
    options = {"rounds": rounds, "replicates": 1, "seed": 1, "engine": engine, "progress": False}
    return population.network.agents * rounds, lambda: simulate_population(population, **options)


def speeds() -> None:
    rows, run = [], {"rounds": 500_000, "replicates": 64, "threads": 1, "progress": False}
    match = 2 * 64 * 500_000, lambda: simulate(Match(LEARNER), **run)
    for network in "lattice:32", "small-world:1024", "scale-free:1024", "random-pairing:1024":
        population = Population(LEARNER, network=network)
        bursts = {"ours": replicate(population, 20_000), "mesa": replicate(population, 20, "mesa")}
        ours, mesa, paired = best_rates(bursts | {"match": match}, 3).values()
        rows.append(
            [f"`{network}`", f"{ours / 1e6:.0f}", f"{ours / mesa:.0f}", f"{paired / ours:.1f}"]
        )
    print_table(
        ["network", "million agent-steps/s", "times Mesa", "a step, in steps of a match"], rows
    )


def extras() -> None:
    """What weights add to one replicate, and what probes add to the default 64."""
    links = Population(LEARNER).network.links(np.random.default_rng(0))
    graphs = [
        Graph(range(1024), links, weights=given) for given in (None, 1 + np.arange(len(links)))
    ]
    plain, weighted = (replicate(Population(LEARNER, network=graph), 10_000)[1] for graph in graphs)

    def probed() -> str:
        return str(simulate_population(Population(LEARNER), seed=1, threads=1, progress=False))

    def bare() -> str:
        with mock.patch("ipdsim.population.simulation.plan_probes", return_value=[]):
            return probed()

    works = {"plain": plain, "weighted": weighted, "probed": probed, "bare": bare}
    spent = least_seconds(works, 3)
    ratios = {
        "weights": spent["weighted"] / spent["plain"],
        "probes": spent["probed"] / spent["bare"],
    }
    rows = [[name, f"{ratio:.2f}"] for name, ratio in ratios.items()]
    print_table(["on `lattice:32`", "time, over that without"], rows)


def growth() -> None:
    rows = []
    for network in (
        *(f"lattice:{side}" for side in (32, 100, 316, 1000)),
        *(f"ring:10000,neighbours={neighbours}" for neighbours in (4, 40, 400)),
    ):
        population = Population(LEARNER, network=network)
        links = population.network.link_count
        rounds = max(50_000_000 // links, 100)
        each = least_seconds({network: replicate(population, rounds)[1]}, 2)[network] / rounds
        rows.append(
            [f"`{network}`", f"{links:,}", f"{each * 1e3:.3g}", f"{each / links * 1e9:.1f}"]
        )
    print_table(["network", "links", "ms a round", "ns a link"], rows)


def memory() -> None:
    rows = []
    for player, network in (
        (LEARNER, "lattice:1000"),
        (f"{LEARNER},memory=10", "lattice:1000"),
        (LEARNER, "small-world:1000000"),
        (LEARNER, "scale-free:1000000"),
    ):
        arguments = ["population", player, "--network", network, "--rounds=10", "--replicates=4"]
        peak = peak_megabytes(f"from ipdsim.cli import main; assert not main({arguments})")
        rows.append([f"`{player}`", f"`{network}`", f"{peak:.0f}"])
    print_table(["player", "a million agents, all cores", "peak MB of the process"], rows)


if __name__ == "__main__":
    with one_core():
        speeds()
        extras()
        growth()
    memory()
