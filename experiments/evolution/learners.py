"""Which alpha and beta evolution picks for the paper's learners, in matches of 20 rounds.

python -m experiments.evolution.learners [PICTURE]
"""

import sys

import ipdsim
from experiments.benchmarks.timing import print_table
from ipdsim.plots.style import panels, save

MUTANTS = "learner:alpha=0..1,beta=0..2"
GAMES = "R=1,S=-2,T=2,P=0", "R=3,S=0,T=5,P=1"
SELECTIONS = 0, 0.1, 1


def draw(results):
    title = "Learners among 100 players, in matches of 20 rounds, selection 0.1"
    with panels(title, len(GAMES)) as (figure, axes):
        for ax, game in zip(axes, GAMES, strict=True):
            results[game, 0.1].plot("traits", ax=ax)
            ax.set_title(game)
    return figure


def main(picture=None):
    results, rows = {}, []
    for game in GAMES:
        for selection in SELECTIONS:
            result = results[game, selection] = ipdsim.evolve(
                mutants=MUTANTS, game=game, rounds=20, selection=selection, payoff_method="exact"
            )
            top = f"{result.players[result.abundance.argmax()]} ({result.abundance.max():.2f})"
            means = (
                f"{x:.3f}" for x in (*result.means.values(), result.cooperation, result.payoff)
            )
            rows.append(
                [game, selection, *means, top if selection else "", f"{result.error.max():.0e}"]
            )
    header = ["game", "selection", "alpha", "beta", "cooperation", "payoff", "commonest", "error"]
    print_table(header, rows)
    if picture:
        save(lambda: draw(results), picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
