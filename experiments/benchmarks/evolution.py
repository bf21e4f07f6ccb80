"""``evolve`` beside EGTtools on one core, and its largest chains.

python -m experiments.benchmarks.evolution
"""

import math
import os
import time
from itertools import product

import egttools
import numpy as np
from threadpoolctl import threadpool_limits

import ipdsim
from experiments.benchmarks.timing import one_core, peak_megabytes, print_table

DONATION = {"game": "donation:b=3,c=1", "noise": 0.01}
FOUR = ["allc", "alld", "tft", "pavlov"]
SIXTEEN = [f"memory-one:cc={a},cd={b},dc={c},dd={d}" for a, b, c, d in product((0, 1), repeat=4)]
STEPS = 3_000_000
# Kinds and sizes that make about 100,000 states.
LARGEST = (3, 446), (4, 83), (5, 37), (6, 23), (7, 17), (10, 10), (18, 6), (83, 3)
# What a kind earns more against itself, selection and mutation.
REGIMES = {"mild": (0, 0.1, 0.01), "every kind stable": (3, 10, 1e-8)}


def timed(work, repeats=3):
    """The least processor time of some calls, and what the last returned."""
    times = []
    for _ in range(repeats):
        begun, found = time.process_time(), work()
        times.append(time.process_time() - begun)
    return min(times), found


def peer_game(players):
    payoffs = ipdsim.tournament(players, **DONATION).payoffs
    return payoffs, egttools.games.Matrix2PlayerGameHolder(len(payoffs), payoffs)


def rare_mutations():
    payoffs, game = peer_game(SIXTEEN)

    def theirs():
        process = egttools.analytical.PairwiseComparison(100, game)
        matrix, _ = process.calculate_transition_and_fixation_matrix_sml(0.1)
        return egttools.utils.calculate_stationary_distribution(matrix.T)

    return theirs, lambda: ipdsim.evolve(payoffs, size=100, selection=0.1).abundance


def stationary():
    payoffs, game = peer_game(FOUR)
    states = np.array([egttools.sample_simplex(state, 20, 4) for state in range(1771)])

    def theirs():
        matrix = egttools.analytical.PairwiseComparison(20, game).calculate_transition_matrix(
            1, 0.01
        )
        return egttools.utils.calculate_stationary_distribution(matrix.T) @ states / 20

    return theirs, lambda: ipdsim.evolve(payoffs, size=20, mutation=0.01).abundance


def simulation():
    """Both make 4 x STEPS steps. Ours includes the exact answer that it is held against."""
    payoffs, game = peer_game(FOUR)

    def theirs():
        process = egttools.numerical.PairwiseComparisonNumerical(20, game, 1_000_000)
        return process.estimate_strategy_distribution(1, 4 * STEPS, STEPS, 1.0, 0.01)

    keywords = {"size": 20, "mutation": 0.01, "steps": 3 * STEPS // 10, "replicates": 10}
    return theirs, lambda: ipdsim.evolve(payoffs, simulate=True, threads=1, **keywords).abundance


def largest(kinds, size, bonus, selection, mutation):
    """The processor time, with start-up, and the peak memory, for payoffs drawn from 0 to 3."""
    code = (
        "import ipdsim, numpy as np\n"
        f"payoffs = np.random.default_rng(0).uniform(0, 3, ({kinds}, {kinds}))\n"
        f"ipdsim.evolve(payoffs + {bonus} * np.eye({kinds}), {size=}, {selection=}, {mutation=})"
    )
    begun, megabytes = sum(os.times()[2:4]), peak_megabytes(code)
    return f"{sum(os.times()[2:4]) - begun:.1f} s", f"{megabytes:,.0f} MB"


def main():
    tasks = {
        "rare mutations, 16 kinds, size 100": rare_mutations,
        "stationary distribution, 1,771 states": stationary,
        f"{4 * STEPS:,} simulated steps, 4 kinds, size 20": simulation,
    }
    rows = []
    for name, task in tasks.items():
        (theirs, expected), (ours, found) = map(timed, task(), (1, 4))
        gap = abs(found - expected).max()
        rows.append(
            [name, f"{theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:.0f}", f"{gap:.0e}"]
        )
    print_table(["task", "EGTtools", "ipdsim", "ratio", "largest difference"], rows)

    # 16 chains and 16 probes, each with a warm-up half as long, make 4.8 million mutants.
    keywords = {"steps": 100_000, "replicates": 16, "threads": 1, **DONATION}
    seconds, _ = timed(lambda: ipdsim.evolve(mutants="memory-one", **keywords))
    print(f"Memory-one mutants at size 100: {4.8 / seconds:.1f} million a second.\n")

    rows = []
    for kinds, size in LARGEST:
        costs = [cost for regime in REGIMES.values() for cost in largest(kinds, size, *regime)]
        rows.append([kinds, size, f"{math.comb(size + kinds - 1, size):,}", *costs])
    columns = [column for name in REGIMES for column in (name, "peak memory")]
    print_table(["kinds", "size", "states", *columns], rows)


if __name__ == "__main__":
    with one_core(), threadpool_limits(1):
        main()
