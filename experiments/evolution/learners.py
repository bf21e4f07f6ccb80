"""Which alpha and beta evolution picks for the paper's learners, in matches of 20 rounds.

python -m experiments.evolution.learners [PICTURE]
"""

import sys
import time

import ipdsim
from experiments.benchmarks.timing import print_table
from ipdsim.evolution.averages import UNSETTLED
from ipdsim.plots.style import panels, save

MUTANTS = "learner:alpha=0..1,beta=0..2"
GAMES = "R=1,S=-2,T=2,P=0", "R=3,S=0,T=5,P=1"
SELECTIONS = 0, 0.1, 1


def draw(results):
    title = "Learners among 100 players, in matches of 20 rounds, selection 0.1"
    with panels(title, len(GAMES)) as (figure, axes):
        for ax, game in zip(axes, GAMES, strict=True):
            results[game, 0.1].plot("traits", ax=ax)
            ax.set_title(f"{game} (dot: the mean)")
    return figure


def main(picture=None):
    results, rows = {}, []
    for game in GAMES:
        for selection in SELECTIONS:
            begun = time.process_time()
            result = results[game, selection] = ipdsim.evolve(
                mutants=MUTANTS, game=game, rounds=20, selection=selection, seed=1, threads=1
            )
            found = result.averages
            means = [
                f"{found.values[i]:.3f} ({found.ends[0, i]:.3f} to {found.ends[1, i]:.3f})"
                for i in (-2, -1, -4, -3)
            ]
            work = result.chains.interpolation.anchors, f"{time.process_time() - begun:.0f}"
            rows.append(
                [game, selection, *means, *work, "no" if UNSETTLED in result.notes else "yes"]
            )
    header = ["game", "selection", "alpha", "beta", "cooperation", "payoff", "anchors", "seconds"]
    print_table([*header, "settled"], rows)
    if picture:
        save(lambda: draw(results), picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
