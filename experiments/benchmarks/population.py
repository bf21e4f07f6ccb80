"""The compiled population beside Mesa's, its memory, and how its time grows with the links.

Run with ``python -m experiments.benchmarks.population``.
"""

from unittest import mock

import numpy as np

from experiments.benchmarks.timing import best_seconds, one_core, peak_megabytes, print_table
from ipdsim import Population, simulate_population
from ipdsim.population import Graph

LEARNER = "learner:alpha=0.8,beta=1"


def seconds(population: Population, rounds: int, engine: str = "compiled") -> float:
    """The time of one whole replicate, with building the network and summing up."""
    options = {"replicates": 1, "seed": 1, "engine": engine, "progress": False}
    return best_seconds(lambda: simulate_population(population, rounds=rounds, **options))


def speeds() -> None:
    rows = []
    for network in "lattice:32", "small-world:1024", "scale-free:1024", "random-pairing:1024":
        population = Population(LEARNER, network=network)
        mesa, compiled = (
            population.network.agents * rounds / seconds(population, rounds, engine) / 1e6
            for engine, rounds in (("mesa", 200), ("compiled", 50_000))
        )
        rows.append([f"`{network}`", f"{mesa:.3f}", f"{compiled:.0f}", f"{compiled / mesa:.0f}"])
    print_table(["network", "Mesa, million agent-steps/s", "compiled", "ratio"], rows)


def extras() -> None:
    """What weights add to one replicate, and what probes add to the default 64."""
    links = Population(LEARNER).network.links(np.random.default_rng(0))
    plain, weighted = (
        seconds(Population(LEARNER, network=Graph(range(1024), links, weights=weights)), 10_000)
        for weights in (None, 1 + np.arange(len(links)))
    )

    def report() -> str:
        return str(simulate_population(Population(LEARNER), seed=1, threads=1, progress=False))

    probed = best_seconds(report)
    with mock.patch("ipdsim.population.simulation.plan_probes", return_value=[]):
        bare = best_seconds(report)
    rows = [["weights", f"{weighted / plain:.2f}"], ["probes", f"{probed / bare:.2f}"]]
    print_table(["on `lattice:32`", "time, over that without"], rows)


def growth() -> None:
    rows = []
    for network in (
        *(f"lattice:{side}" for side in (32, 100, 316, 1000)),
        *(f"ring:10000,neighbours={neighbours}" for neighbours in (4, 40, 400)),
    ):
        population = Population(LEARNER, network=network)
        links = population.network.link_count
        rounds = max(200_000_000 // links, 200)
        each = seconds(population, rounds) / rounds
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
