"""How often the intervals of small populations cover the truth, and how wide they are.

Run with ``python -m experiments.population_coverage [FIRST_SEED [SEEDS [CASE ...]]]``. The probes
and scouts were designed on seeds below 4,000.

For pairs the truth comes from ``solve``. For other networks it is the mean over many disjoint
copies, in one long simulation. Each case is judged by its worst quantity: cooperation, the payoff
and the four frequencies, of all agents and of each kind.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np

from experiments.benchmarks.timing import print_table
from ipdsim import Match, Population, simulate_population, solve
from ipdsim.population import Graph
from ipdsim.population.estimates import Counts
from ipdsim.population.scouts import scouted
from ipdsim.specifications.networks.named import Pairs

DEFAULT, CLASSIC, COORDINATION = "R=1,S=-2,T=2,P=0", "R=3,S=0,T=5,P=1", "R=1,S=0,T=0,P=1"
HORIZONS, REPLICATES = (100, 1000, 10_000), (4, 16, 64)
TRUTH_SEED, TRUTH_BATCHES = 999_999, 32
# Copies in a batch. Their mean's error is at most a fourteenth of that of 64 replicates.
COPIES = {100: 4000, 1000: 1000, 10_000: 400}
SPREAD_REPLICATES = 4000  # which give a standard deviation to about 1%
FAR_OFF = 8  # standard errors
ROUNDING = 1e-9


@dataclass(frozen=True)
class Case:
    players: str
    network: str
    game: str = DEFAULT
    noise: float = 0
    shares: str | None = None
    mixes: bool = False

    @property
    def population(self) -> Population:
        options = {name: getattr(self, name) for name in ("network", "game", "noise", "shares")}
        return Population(self.players.split(), **options)


CASES = {
    "pair, no lock-in": Case("learner:alpha=0.6,beta=1", "pairs:2", mixes=True),
    "ring, no lock-in": Case("learner:alpha=0.8,beta=1", "ring:5", mixes=True),
    "pair locks in": Case("learner:alpha=0.9,beta=1,initial=-3", "pairs:2", CLASSIC, 0.01),
    "four lock in": Case("learner:alpha=0.95,beta=1", "complete:4", noise=0.05),
    "a convention tips": Case(
        "learner:alpha=0.9,beta=1,foregone=1,initial=0.8", "complete:6", COORDINATION, 0.02
    ),
    "grim is provoked": Case("grim", "pairs:4", CLASSIC, 1e-4),
    "two of a kind meet": Case("tft alld", "pairs:20", CLASSIC, 0.01, "0.1,0.9"),
    "one pair of four tips": Case("learner:alpha=0.99,beta=0.3", "pairs:8", noise=0.05),
}


def exact_frequencies(population: Population, rounds: int) -> np.ndarray:
    """[kind, outcome] on pairs, where an agent's partner is any of the others with equal chance."""
    players, sizes = population.players, np.array(population.sizes)
    partners = (sizes - np.eye(len(sizes))) / (sizes.sum() - 1)
    options = {"game": population.game, "noise": population.noise}
    matches = [[Match(own, other, **options) for other in players] for own in players]
    table = [[[*solve(m, rounds=rounds).frequencies.values()] for m in row] for row in matches]
    return np.einsum("ij,ijk->ik", partners, table)


def simulated_frequencies(population: Population, rounds: int) -> np.ndarray:
    """[1, outcome], for one kind on a fixed network."""
    agents, copies = population.network.agents, COPIES[rounds]
    links = population.network.links(np.random.default_rng(0))
    network = Graph(range(agents * copies), links + agents * np.arange(copies)[:, None, None])
    result = simulate_population(
        replace(population, network=network),
        rounds=rounds,
        replicates=TRUTH_BATCHES,
        seed=TRUTH_SEED,
        threads=1,
        progress=False,
    )
    return np.array([[*result.frequencies.values()]])


def truth_of(population: Population, rounds: int) -> np.ndarray:
    """[group, quantity]: all agents and then each kind, in the order of ``Tallies.counted``."""
    method = exact_frequencies if isinstance(population.network, Pairs) else simulated_frequencies
    kinds = method(population, rounds)
    whole = np.average(kinds, axis=0, weights=population.sizes)
    return quantities(population, np.vstack([whole, kinds]))


def ideal_widths(population: Population, rounds: int) -> np.ndarray:
    """[quantity]: those of a normal interval with the true spread, for a single kind."""
    options = {"rounds": rounds, "seed": TRUTH_SEED, "threads": 1, "progress": False}
    runs = simulate_population(
        population, replicates=SPREAD_REPLICATES, **options
    ).tallies.replicates
    spread = quantities(population, runs.frequencies.reshape(SPREAD_REPLICATES, -1)).std(axis=0)
    return 2 * 1.96 * spread / np.sqrt(max(REPLICATES))


def quantities(population: Population, shares: np.ndarray) -> np.ndarray:
    """Cooperation, the payoff and the frequencies, from each row of frequencies."""
    payoffs = shares @ population.game.payoffs[0].ravel()
    return np.column_stack([shares[:, :2].sum(axis=1), payoffs, shares])


def estimates_of(population: Population, rounds: int, seed: int) -> list[list[np.ndarray]]:
    """[replicates, group, (mean, stderr, low, high), quantity].

    Fewer replicates are the first of the many, with the same probes, so one simulation serves all.
    Each number of them has its own scouts.
    """
    options = {"rounds": rounds, "seed": seed, "threads": 1, "progress": False}
    tallies = simulate_population(population, replicates=max(REPLICATES), **options).tallies
    kinds = list(range(len(population.players)))
    table = []
    for count in REPLICATES:
        first = Counts(*(array[:count] for array in vars(tallies.replicates).values()))
        fewer = tallies
        if count < max(REPLICATES):
            fewer = scouted(replace(tallies, replicates=first, scouts=None), seed)
        groups = [fewer.counted(group) for group in (kinds, *([kind] for kind in kinds))]
        table.append(
            [np.array([g.mean, g.stderr, *np.transpose(g.interval)], float) for g in groups]
        )
    return table


def measure(case: Case, rounds: int, seeds: range) -> list[str]:
    population = case.population
    truth = truth_of(population, rounds)
    found = np.array([estimates_of(population, rounds, seed) for seed in seeds])
    mean, stderr, low, high = np.moveaxis(found, 3, 0)  # each [seed, replicates, group, quantity]
    covered = ((low - ROUNDING <= truth) & (truth <= high + ROUNDING)).mean(axis=0).min(axis=(1, 2))
    far = (abs(mean - truth) > FAR_OFF * stderr + ROUNDING)[:, 1:].any(axis=(2, 3))
    given = np.isfinite(stderr[:, -1, 0, 0]).mean()
    width = ""
    if case.mixes:
        widths = np.median((high - low)[:, -1, 0], axis=0) / ideal_widths(population, rounds)
        width = f"{widths[0]:.2f}, {widths.max():.2f}"
    return [
        *(f"{share:.1%}" for share in covered),
        f"{given:.0%}",
        f"{far.sum()} of {far.size}",
        width,
    ]


def main(first: str = "4000", count: str = "200", *names: str) -> None:
    seeds, rows = range(int(first), int(first) + int(count)), []
    for name in names or CASES:
        for rounds in HORIZONS:
            rows.append([name, f"{rounds:,}", *measure(CASES[name], rounds, seeds)])
            print(*rows[-1], sep="  ", file=sys.stderr, flush=True)
    covered = [f"covered at {count}" for count in REPLICATES]
    header = [
        "case",
        "rounds",
        *covered,
        "stderr given at 64",
        "far off",
        "width: cooperation, worst",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
