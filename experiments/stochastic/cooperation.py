"""How often two Q-learners with one round of memory come to cooperate in the dilemma.

python -m experiments.stochastic.cooperation
"""

import ipdsim
from experiments.benchmarks.timing import print_table

DISCOUNTS = (0.3, 0.6, 0.8, 0.9, 0.95, 0.99)
EXPLORATIONS = {
    "epsilon 0.01": {"epsilon": 0.01},
    "epsilon 0.05": {"epsilon": 0.05},
    "epsilon 0.2": {"epsilon": 0.2},
    "epsilon from 1, times 0.99998 a round": {"epsilon": 1, "exploration_decay": 0.99998},
    "temperature from 5, times 0.99998 a round": {"temperature": 5, "exploration_decay": 0.99998},
}


def percent_cooperating(discount, exploration):
    """Runs in which most of the last rounds are mutual cooperation."""
    match = ipdsim.Match(ipdsim.QLearner(discount=discount, **exploration), game="R=3,S=0,T=5,P=1")
    run = ipdsim.simulate(match, burn_in=490_000, rounds=10_000, replicates=256, seed=1)
    return round(100 * (run.counts[:, 0] > run.counts.sum(axis=1) / 2).mean())


def main():
    rows = [
        [name, *(percent_cooperating(discount, exploration) for discount in DISCOUNTS)]
        for name, exploration in EXPLORATIONS.items()
    ]
    print_table(["exploration", f"discount {DISCOUNTS[0]}", *map(str, DISCOUNTS[1:])], rows)


if __name__ == "__main__":
    main()
