"""How often two standard errors of a population cover the truth, in ordinary and hard cases.

The truth is the mean of many more replicates. Run with ``python -m experiments.population_errors``.
"""

import numpy as np

from experiments.benchmarks.timing import print_table
from ipdsim import Population, simulate_population

DEFAULT, CLASSIC, COORDINATION = "R=1,S=-2,T=2,P=0", "R=3,S=0,T=5,P=1", "R=1,S=0,T=0,P=1"
ROUNDS, REPLICATES, SEEDS, TRUTH_REPLICATES = 200, 16, 100, 2000

TIPS = "learner:alpha=0.9,beta=1,foregone=1,initial="
CASES = {
    "mixes, on a random graph": ("learner:alpha=0.8,beta=1", "scale-free:100", DEFAULT, 0),
    "locks in agent by agent": ("learner:alpha=0.9,beta=1", "lattice:10", CLASSIC, 0),
    "coordinates in patches": (f"{TIPS}0", "lattice:16", COORDINATION, 0),
    "all come to defect": ("learner:alpha=0.95,beta=3,foregone=1", "lattice:20", CLASSIC, 0),
    "a few runs tip, 40 agents": (f"{TIPS}0.3", "complete:40", COORDINATION, 0),
    "a few runs tip, 64 agents, noise": (f"{TIPS}0.25", "complete:64", COORDINATION, 0.02),
    "a few runs tip, 100 agents": (f"{TIPS}0.2", "complete:100", COORDINATION, 0),
    "a few runs tip, 400 agents, noise": (f"{TIPS}0.12", "random-pairing:400", COORDINATION, 0.05),
}


def measure(player: str, network: str, game: str, noise: float) -> list[str]:
    population = Population(player, network=network, game=game, noise=noise)
    truth, *runs = (
        simulate_population(population, rounds=ROUNDS, replicates=count, seed=seed, progress=False)
        for seed, count in enumerate([TRUTH_REPLICATES, *[REPLICATES] * SEEDS])
    )
    misses = np.array([run.cooperation - truth.cooperation for run in runs])
    errors = np.array([run.stderr for run in runs], float)
    ratio = np.median(errors) / np.sqrt(np.mean(misses**2))
    return [f"{np.mean(abs(misses) < 2 * errors):.0%}", f"{ratio:.1f}"]


if __name__ == "__main__":
    rows = [[name, *measure(*case)] for name, case in CASES.items()]
    print_table(["population", "covered", "median stated error over the true one"], rows)
