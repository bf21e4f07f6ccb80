"""Further ordinary runs of a small population, which bound how often a probe's play comes about.

A probe shows what a rare event would do, but not how rare it is: the replicates alone cannot put
its chance below a few in their own number. Five learners on a ring keep cooperating for a while if
all begin so, and almost never do. Where runs are cheap, scouts show that. They enter no mean.
"""

from dataclasses import replace

import numpy as np

from ipdsim.core.errors import InputError
from ipdsim.core.uncertainty import Floats
from ipdsim.population.estimates import Tallies
from ipdsim.simulation.driver import engine_for
from ipdsim.simulation.probes import FIRST_STREAM
from ipdsim.specifications.networks.graph import Graph
from ipdsim.specifications.networks.named import RandomPairing
from ipdsim.specifications.population import Population
from ipdsim.specifications.replicate import Replicate

FEWEST, MOST = 2, 32  # for each replicate; fewer would narrow too little
MOST_MOVES = 3_000_000  # about a thirtieth of a second
SETTING_UP = 100  # rounds that take as long as placing an agent
DRAWING = 20_000  # moves that take as long as drawing a small random graph
FAR = 4  # standard deviations; a nearer probe costs an interval of 64 runs under a tenth


def scouted(tallies: Tallies, seed: int) -> Tallies:
    """The tallies with scouts, if a probe lies far from the replicates and runs are cheap."""
    population, horizon = tallies.population, tallies.horizon
    network, replicates = population.network, len(tallies.replicates.moves)
    if horizon.rounds is None or not tallies.plan or isinstance(network, RandomPairing):
        return tallies
    moves = max(network.agents, network.link_count) * (
        horizon.burn_in + horizon.rounds + SETTING_UP
    )
    count = min(MOST * replicates, MOST_MOVES // (moves + DRAWING * network.is_random))
    if count < FEWEST * replicates or engine_for(population.seated, "auto") != "compiled":
        return tallies
    runs, probes = tallies.replicates.frequencies, tallies.probed_frequencies
    if (abs(probes - runs.mean(axis=0)) <= FAR * runs.std(axis=0) + np.finfo(float).eps).all():
        return tallies
    try:
        scouts = _play(population, horizon.burn_in, horizon.rounds, count, seed)
    except InputError:  # a user's rule that does not compile, or fails in a rare state
        return tallies
    return replace(tallies, scouts=scouts)


def _play(population: Population, burn_in: int, rounds: int, count: int, seed: int) -> Floats:
    """[run, kind, own, other]: frequencies, and 0 for a kind without agents.

    They are compiled whichever engine played the replicates, so intervals do not depend on it.
    """
    from ipdsim.kernels.population_engine import CompiledRun, Template

    copies = _side_by_side(population, count, np.random.default_rng([seed, FIRST_STREAM]))
    run = CompiledRun(Template(copies), Replicate(copies, seed, FIRST_STREAM))
    run.play(0, burn_in)
    run.forget_meetings()
    run.play(burn_in, burn_in + rounds)
    meetings, sizes = run.meetings, np.maximum(population.sizes, 1)
    totals = np.zeros((count, len(sizes), *meetings.shape[1:]))
    places = np.arange(count).repeat(population.network.agents), run.kinds
    np.add.at(totals, places, meetings / meetings.sum(axis=(1, 2), keepdims=True))
    return np.asarray(totals / sizes[:, None, None])


def _side_by_side(population: Population, count: int, rng: np.random.Generator) -> Population:
    """Unlinked copies, each with its own placement and random graph. They fill the lanes."""
    network = population.network
    links = np.array([network.links(rng) for _ in range(count if network.is_random else 1)])
    graph = Graph(
        range(count * network.agents),
        links + network.agents * np.arange(count)[:, None, None],
        weights=None if network.weights is None else np.tile(network.weights, count),
    )
    kinds = np.concatenate([population.kinds(rng) for _ in range(count)])
    game, noise = population.game, population.noise
    return Population(population.players, network=graph, game=game, noise=noise, placement=kinds)
