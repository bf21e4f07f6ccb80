"""The rise of win-stay, lose-shift among random memory-one mutants, under noise.

python -m experiments.evolution.pavlov [PICTURE]

Nowak and Sigmund began with a coin-tossing population, and drew mutants mostly near 0 and 1.
"""

import sys

import numpy as np

import ipdsim
from experiments.benchmarks.timing import print_table
from ipdsim.plots.style import PALETTE, panels, save

GAMES = "R=3,S=0,T=5,P=1", "donation:b=3,c=1"
MUTANTS = [10**power for power in range(1, 7)]
NOISES = 0, 0.001, 0.01, 0.05, 0.1, 0.2
KINDS = {"CDDC (pavlov)": "o-", "CDDD (grim)": "s--", "DDDD (alld)": "^-.", "CDCD (tft)": "v:"}


def rise(game):
    keywords = {"game": game, "noise": 0.01, "mutants": "arcsine-memory-one", "seed": 1}
    return [ipdsim.evolve(["random"], steps=steps, replicates=64, **keywords) for steps in MUTANTS]


def with_interval(result, place):
    return "{:.2f} ({:.2f} to {:.2f})".format(
        result.averages.values[place], *result.averages.interval[:, place]
    )


def draw(runs):
    title = "Random memory-one mutants among 100 players, selection 1, noise 0.01"
    with panels(title, len(runs)) as (figure, axes):
        for ax, (game, results) in zip(axes, runs.items(), strict=True):
            for (kind, look), colour in zip(KINDS.items(), PALETTE, strict=False):
                rows = [result.to_frame().loc[kind] for result in results]
                shares, low, high = np.transpose(
                    [row[["abundance", "low", "high"]] for row in rows]
                )
                ax.plot(MUTANTS, shares, look, color=colour, label=f"nearest to {kind}")
                ax.fill_between(MUTANTS, low, high, color=colour, alpha=0.2, linewidth=0)
            ax.set(title=game, xscale="log", xlabel="counted mutants", ylim=(0, 1))
        axes[0].set_ylabel("share of the time, with 95% interval")
        axes[0].legend()
    return figure


def main(picture=None):
    runs = {game: rise(game) for game in GAMES}
    rows = []
    for game, results in runs.items():
        last = results[-1]
        places = [*map(last.players.index, KINDS), len(last.players)]
        rows.append([game, *(with_interval(last, place) for place in places)])
    print_table(["game", *KINDS, "cooperation"], rows)
    rows = []
    for game in GAMES:
        exact = (ipdsim.evolve(mutants="pure-memory-one", game=game, noise=one) for one in NOISES)
        shares = (result.to_frame().loc["CDDC (pavlov)", "abundance"] for result in exact)
        rows.append([game, *(f"{share:.3f}" for share in shares)])
    print_table(["pavlov among the pure 16, at noise", *map(str, NOISES)], rows)
    if picture:
        save(lambda: draw(runs), picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
