"""The rise of win-stay, lose-shift among random memory-one mutants, under noise.

python -m experiments.evolution.pavlov [PICTURE]

Nowak and Sigmund began with a coin-tossing population, and drew mutants mostly near 0 and 1.
"""

import sys

import numpy as np

import ipdsim
from experiments.benchmarks.timing import print_table
from ipdsim.core.uncertainty import Sample, estimate
from ipdsim.plots.style import PALETTE, panels, save

GAMES = "R=3,S=0,T=5,P=1", "donation:b=3,c=1"
MUTANTS = [10**power for power in range(1, 6)]
NOISES = 0, 0.001, 0.01, 0.05, 0.1, 0.2
KINDS = {"CDDC (pavlov)": "o-", "CDDD (grim)": "s--", "DDDD (alld)": "^-.", "CDCD (tft)": "v:"}


def rise(game):
    keywords = {"game": game, "noise": 0.01, "mutants": "arcsine-memory-one", "seed": 1}
    return [ipdsim.evolve(["random"], steps=steps, replicates=256, **keywords) for steps in MUTANTS]


def share_of(result, kind):
    """Its share in runs of this length, with a 95% interval that allows for any further run."""
    chains, possible = result.chains, np.array([[0.0], [1.0]])
    totals = chains.counts[:, [result.players.index(kind)]].astype(float)
    found = estimate(Sample(totals, np.full(len(totals), chains.steps), possible, possible))
    return found.mean[0], *found.interval[0]


def draw(runs):
    title = "Random memory-one mutants among 100 players, selection 1, noise 0.01"
    with panels(title, len(runs)) as (figure, axes):
        for ax, (game, results) in zip(axes, runs.items(), strict=True):
            for (kind, look), colour in zip(KINDS.items(), PALETTE, strict=False):
                shares, low, high = np.transpose([share_of(result, kind) for result in results])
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
        shares = ("{:.2f} ({:.2f} to {:.2f})".format(*share_of(results[-1], one)) for one in KINDS)
        rows.append([game, *shares])
    print_table(["game", *KINDS], rows)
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
