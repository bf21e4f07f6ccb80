"""Littman's soccer table, with games won computed exactly and exploitability added.

python -m experiments.stochastic.soccer

The published figures are from Littman (1994), Markov games as a framework for multi-agent
reinforcement learning.
"""

import numpy as np

from experiments.benchmarks.timing import print_table
from ipdsim import stochastic

SEEDS = range(1, 10)
SCHEDULE = {"epsilon": 0.2, "rate": 1, "rate_decay": 0.9999954, "initial": 1}
MINIMAX, Q = stochastic.MinimaxQ(**SCHEDULE), stochastic.IndependentQ(**SCHEDULE)
TRAININGS = {
    "minimax-Q on random": ((MINIMAX, "random"), 99.3, 35.0),
    "minimax-Q on itself": ((MINIMAX, MINIMAX), 99.3, 37.5),
    "Q on random": ((Q, "random"), 99.4, 0.0),
    "Q on itself": ((Q, Q), 99.5, 0.0),
}

SOCCER = stochastic.load("soccer")
SOLUTION = stochastic.solve(SOCCER)
# No pair of actions can lead to a goal for both, so each one's reward above 0 counts its goals.
GOALS = stochastic.StochasticGame(
    *np.maximum(SOCCER.rewards, 0),
    transitions=SOCCER.transitions,
    discount=SOCCER.discount,
    start=SOCCER.start,
)


def percent_won(row, column):
    """Of the games that are decided, if each step ends in a draw with chance 1 - discount.

    Every goal is followed by the same kickoff, so the first goals are in the ratio of all
    discounted goals.
    """
    won, lost = stochastic.evaluate(GOALS, row, column).start_values
    return 100 * max(won, 0) / (won + lost) if won + lost > 1e-9 else np.nan


def train(players, seed):
    run = stochastic.learn(SOCCER, players, seed=seed, restart=0, points=1, exact=SOLUTION)
    return run.policies


def measure(policy, seed):
    challenger = train((policy, Q), seed + 1000)[1]
    worst = stochastic.evaluate(SOCCER, policy, "random")
    opponents = "random", challenger, worst.best_replies[1]
    # The game is worth 0 from the start, so all that a best reply earns is exploitation.
    return [
        *(percent_won(policy, other) for other in opponents),
        worst.best_values[1] @ SOCCER.start,
    ]


def summary(figures, decimals):
    low, middle, high = np.nanpercentile(figures, [0, 50, 100]).round(decimals) + 0.0
    return f"{middle:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def main():
    rows = []
    for name, (players, on_random, on_challenger) in TRAININGS.items():
        runs = np.transpose([measure(train(players, seed)[0], seed) for seed in SEEDS])
        random, challenger, best = (summary(figures, 1) for figures in runs[:3])
        rows.append([name, random, on_random, challenger, on_challenger, best, summary(runs[3], 3)])
    random, challenger, best, loss = measure(SOLUTION.policies[0], 0)
    exact = f"{random:.1f}", "", f"{challenger:.1f}", "", f"{best:.1f}", f"{abs(loss):.3f}"
    header = ["against random", "published", "against a Q-learner", "published"]
    print_table(
        ["policy", *header, "against a best reply", "exploitability"],
        [*rows, ["Shapley's", *exact]],
    )


if __name__ == "__main__":
    main()
