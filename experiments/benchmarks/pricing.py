"""Q-learners in the 15 x 15 pricing game, against a scalar loop that keeps each best action.

python -m experiments.benchmarks.pricing
"""

import math
import time

import numba
import numpy as np

import ipdsim
from experiments.benchmarks.timing import one_core, print_table

RATE, DISCOUNT, DECAY = 0.15, 0.95, math.exp(-4e-6)
ROUNDS, RUNS = 2_000_000, 64
SCALAR_RUNS = 16  # they are played one after another


@numba.njit
def scalar_run(profits, rounds, seed):
    """One run, as a researcher would write it. A best action is sought only if it may change."""
    np.random.seed(seed)  # noqa: NPY002
    n = len(profits)
    q, best = np.empty((2, n * n, n)), np.empty((2, n * n), np.int64)
    q[:] = profits.sum(axis=1) / n / (1 - DISCOUNT)
    best[:] = q[0, 0].argmax()
    state, epsilon, actions, counts = 0, 1.0, np.zeros(2, np.int64), np.zeros(n * n, np.int64)
    for _ in range(rounds):
        for firm in range(2):
            explores = np.random.random() < epsilon  # noqa: NPY002
            actions[firm] = np.random.randint(n) if explores else best[firm, state]  # noqa: NPY002
        following = actions[0] * n + actions[1]
        for firm in range(2):
            own, old = actions[firm], q[firm, state, actions[firm]]
            ahead = q[firm, following, best[firm, following]]
            new = old + RATE * (profits[own, actions[1 - firm]] + DISCOUNT * ahead - old)
            q[firm, state, own] = new
            if own != best[firm, state]:
                if new > q[firm, state, best[firm, state]]:
                    best[firm, state] = own
            elif new < old:
                for action in range(n):
                    if q[firm, state, action] > q[firm, state, best[firm, state]]:
                        best[firm, state] = action
        counts[following] += 1
        state, epsilon = following, epsilon * DECAY
    return counts


def nanoseconds(work, runs):
    """Processor time for a round, after a short call that compiles."""
    work(10)
    begun = time.process_time()
    work(ROUNDS)
    return 1e9 * (time.process_time() - begun) / (runs * ROUNDS)


def main():
    learner = ipdsim.QLearner(
        epsilon=1, exploration_decay=DECAY, rate=RATE, discount=DISCOUNT, initial="average"
    )
    match = ipdsim.Match(learner, game="bertrand")
    profits = np.array(match.game.row)

    def scalar(rounds):
        return [scalar_run(profits, rounds, seed) for seed in range(SCALAR_RUNS)]

    def simulated(rounds):
        return ipdsim.simulate(match, rounds=rounds, replicates=RUNS, seed=1, progress=False)

    with one_core():
        plain, ours = nanoseconds(scalar, SCALAR_RUNS), nanoseconds(simulated, RUNS)
    rows = [["scalar loop", f"{plain:.1f}", 1], ["simulate", f"{ours:.1f}", f"{plain / ours:.2f}"]]
    print_table(["2e6 rounds a run, one core", "ns a round", "times the scalar loop"], rows)


if __name__ == "__main__":
    main()
