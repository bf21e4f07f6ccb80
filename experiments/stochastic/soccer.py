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


def until_first_goal(game):
    """The game with a terminal state in place of the kickoff that follows a goal.

    No pair of actions can lead to a goal for both, so a reward's size is the chance of a goal.
    """
    goals = np.abs(game.rewards[0]).reshape(*game.shape, 1)
    moves = game.transitions.toarray().reshape(*game.shape, -1) - goals * game.start
    return stochastic.StochasticGame(
        with_end(game.rewards[0]),
        transitions=with_end(np.concatenate([moves, goals], axis=-1)),
        legal=list(map(with_end, game.legal)),
        discount=game.discount,
        start=with_end(game.start),
    )


def with_end(table):
    """With zeros for the terminal state."""
    return np.concatenate([table, np.zeros_like(table[:1])])


# The table counts single games, so challengers train for those. One that looked past a goal would
# risk conceding to get the ball sooner, and would lose games that it can be sure not to lose.
SINGLE = until_first_goal(SOCCER)
SINGLE_SOLUTION = stochastic.solve(SINGLE)
GOALS = stochastic.StochasticGame(
    *np.maximum(SINGLE.rewards, 0),
    transitions=SINGLE.transitions,
    legal=SINGLE.legal,
    discount=SINGLE.discount,
    start=SINGLE.start,
)


def percent_won(row, column):
    """Of the games that are decided, if each step ends in a draw with chance 1 - discount."""
    won, lost = stochastic.evaluate(GOALS, row, column).start_values
    return 100 * max(won, 0) / (won + lost) if won + lost > 1e-9 else np.nan


def train(solution, players, seed):
    run = stochastic.learn(solution.game, players, seed=seed, restart=0, points=1, exact=solution)
    return run.policies


def measure(policy, seed):
    single = with_end(policy)
    challenger = train(SINGLE_SOLUTION, (single, Q), seed + 1000)[1]
    best_reply = stochastic.evaluate(SINGLE, single, "random").best_replies[1]
    # Soccer is worth 0 from the start, so all that a best reply earns there is exploitation.
    return [
        *(percent_won(single, other) for other in ("random", challenger, best_reply)),
        stochastic.evaluate(SOCCER, policy, "random").best_values[1] @ SOCCER.start,
    ]


def summary(figures, decimals):
    low, middle, high = np.nanpercentile(figures, [0, 50, 100]).round(decimals) + 0.0
    return f"{middle:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def main():
    rows = []
    for name, (players, on_random, on_challenger) in TRAININGS.items():
        runs = np.transpose([measure(train(SOLUTION, players, seed)[0], seed) for seed in SEEDS])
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
