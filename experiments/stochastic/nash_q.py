"""Nash-Q over many seeds: it finds equilibria in the grid games, and never in nosde.

python -m experiments.stochastic.nash_q
"""

from collections import Counter

import numpy as np

from experiments.benchmarks.timing import print_table
from ipdsim import stochastic

SEEDS = range(1, 101)
SELECTIONS = ("welfare", "first", "row", "own")
NEARLY = 0.01  # exploitability that counts as an equilibrium, where a goal pays 100


def grid_row(name, selection):
    game, ends = stochastic.load(name), Counter()
    player, solution = stochastic.NashQ(selection=selection), stochastic.solve(game)
    for seed in SEEDS:
        run = stochastic.learn(game, player, steps=100_000, seed=seed, points=1, exact=solution)
        if run.exploitability < NEARLY:
            ends["({:.2f}, {:.2f})".format(*run.evaluation.start_values)] += 1
    reached = ", ".join(f"{values} in {count}" for values, count in ends.most_common())
    return [name, selection, ends.total(), reached]


def nosde_rows():
    sends = {"1": {"keep": 1 / 3, "send": 2 / 3}}, {"2": {"keep": 7 / 12, "send": 5 / 12}}
    equilibrium = stochastic.evaluate("nosde", *sends)
    runs = [
        stochastic.learn("nosde", seed=seed, points=4, exact=equilibrium).to_frame()
        for seed in SEEDS[:20]
    ]
    for step in runs[0].index:
        distances, gains = np.transpose(
            [run.loc[step, ["largest_distance", "largest_gain"]] for run in runs]
        )
        yield [f"{step:,}", *(f"{f.min():.2f} to {f.max():.2f}" for f in (distances, gains))]


def main():
    rows = [grid_row(name, selection) for name in ("grid-1", "grid-2") for selection in SELECTIONS]
    print_table(["game", "selection", "runs at an equilibrium", "its values"], rows)
    header = ["step", "largest distance from the equilibrium", "largest gain of a best reply"]
    print_table(header, list(nosde_rows()))


if __name__ == "__main__":
    main()
