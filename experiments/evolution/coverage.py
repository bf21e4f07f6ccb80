"""How often the 95% intervals of ``evolve`` cover the exact answer.

python -m experiments.evolution.coverage [SEED]

Every run draws a new game. Chains are kept short, so that many of them have not settled.
"""

import sys

import numpy as np

import ipdsim
from experiments.benchmarks.timing import print_table
from ipdsim.evolution.averages import Averages

RUNS = 100
PLAYERS = ["allc", "alld", "tft", "pavlov", "grim", "gtft:forgiveness=0.3", "random"]


def simulated(rng, selection, mutation, steps, **where):
    kinds = rng.integers(2, 4 if "network" in where else 5)
    # Every kind resists invasion, so at strong selection its residents last very long.
    payoffs = rng.uniform(0, 1, (kinds, kinds))
    np.fill_diagonal(payoffs, payoffs.max(axis=0) + rng.uniform(0, 0.3, kinds))
    strength = np.exp(rng.uniform(*np.log(selection)))
    keywords = {"selection": strength, "mutation": mutation, "steps": steps, **where}
    return ipdsim.evolve(payoffs, simulate=True, seed=rng.integers(2**32), threads=1, **keywords)


def chains(*arguments, **where):
    result = simulated(*arguments, **where)
    return result.averages, result.exact.averages


def part(averages, chosen):
    return Averages(
        averages.values[chosen], None, averages.stderr[chosen], averages.interval[:, chosen]
    )


def trials(rng):
    result = simulated(rng, (0.1, 5), None, 100, size=12)
    pairs = ~np.eye(len(result.players), dtype=bool).ravel()
    return part(result.chains.fixation, pairs), Averages(result.fixation.ravel()[pairs])


def simulated_payoffs(rng):
    players = rng.choice(PLAYERS, 3, replace=False).tolist()
    keywords = {"game": "pd", "noise": 0.05, "rounds": 10, "size": 20}
    keywords["selection"] = np.exp(rng.uniform(-2, 1))
    sampling = {"payoff_method": "simulate", "match_replicates": 100, "seed": rng.integers(2**32)}
    found = ipdsim.evolve(players, **keywords, **sampling, threads=1)
    return found.averages, ipdsim.evolve(players, **keywords).averages


def mutants(rng, selection):
    """In the long run the opening is forgotten, so its range leaves the 16 pure strategies."""
    keywords = {"game": f"donation:b={rng.uniform(1.5, 4)},c=1", "noise": 0.01, "size": 20}
    keywords["selection"] = np.exp(rng.uniform(*np.log(selection)))
    sampling = {"steps": 10_000, "seed": rng.integers(2**32), "threads": 1}
    found = ipdsim.evolve(mutants="pure-memory-one:opening=0..1", **keywords, **sampling).averages
    exact = ipdsim.evolve(mutants="pure-memory-one", **keywords).averages
    return part(found, slice(-1)), exact


CASES = {
    "mutation 0.02, selection 0.1 to 1": lambda rng: chains(rng, (0.1, 1), 0.02, 30_000, size=12),
    "mutation 0.02, selection 1 to 30": lambda rng: chains(rng, (1, 30), 0.02, 30_000, size=12),
    "rare mutations, selection 0.1 to 1": lambda rng: chains(rng, (0.1, 1), None, 600, size=12),
    "rare mutations, selection 1 to 10": lambda rng: chains(rng, (1, 10), None, 600, size=12),
    "birth-death on a ring of 6": lambda rng: chains(
        rng, (1, 100), 0.01, 10_000, network="ring:6", process="birth-death"
    ),
    "random mutants, selection 0.1 to 1": lambda rng: mutants(rng, (0.1, 1)),
    "random mutants, selection 1 to 30": lambda rng: mutants(rng, (1, 30)),
    "simulated payoffs": simulated_payoffs,
    "fixation chances from trials": trials,
}


def main(seed):
    rows = []
    for number, (name, case) in enumerate(CASES.items()):
        rng, covered, withheld, widths = np.random.default_rng([seed, number]), [], [], []
        for _ in range(RUNS):
            found, exact = case(rng)
            (low, high), (least, most) = found.interval, exact.ends
            covered.append(np.mean((low <= most) & (least <= high)))
            withheld.append(np.isnan(found.stderr).any())
            if not withheld[-1]:
                widths.append(np.median((high - low) / np.maximum(3.92 * found.stderr, 1e-300)))
        given = np.array(covered)[~np.array(withheld)]
        shares = [f"{np.mean(one):.1%}" for one in (covered, np.logical_not(withheld), given)]
        rows.append([name, *shares, f"{np.median(widths):.2f}"])
    header = ["case", "covered", "runs with standard errors", "covered in those", "width / 3.92 se"]
    print_table(header, rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
