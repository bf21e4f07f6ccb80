"""Does a lattice help score learners cooperate, compared with pairs and with random pairing?

The complete graph is a control: it averages payoffs over neighbours as the lattice does, but has
no locality. Run with ``python -m experiments.lattice [picture.png]``.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import ipdsim
from experiments.benchmarks.timing import print_table
from ipdsim.plots.style import panels, save

GAMES = "R=1,S=-2,T=2,P=0", "R=3,S=0,T=5,P=1"
NETWORKS = "pairs:1024", "lattice:32", "random-pairing:1024", "complete:1024"
ALPHAS = 0.3, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.875, 0.9, 0.95
TABULATED = 0.5, 0.7, 0.85, 0.95
HORIZON = {"burn_in": 500, "rounds": 500}
REPLICATES = 64
EXACT = "pairs, exact"


def measure(game: str, alpha: float, seed: int) -> list[tuple[object, ...]]:
    learner = ipdsim.Learner(alpha=alpha, beta=1)
    exact = ipdsim.solve(ipdsim.Match(learner, game=game), **HORIZON).frequencies
    rows = [(game, alpha, EXACT, exact["CC"] + exact["CD"], np.nan, np.nan)]
    for network in NETWORKS:
        population = ipdsim.Population(learner, network=network, game=game)
        run = ipdsim.simulate_population(
            population, replicates=REPLICATES, seed=seed, progress=False, **HORIZON
        )
        rows.append((game, alpha, network, run.cooperation, *run.interval))
    return rows


def draw(results: pd.DataFrame) -> Figure:
    title = "Cooperation of learners with beta 1 in rounds 501 to 1,000, with 95% intervals"
    with panels(title, len(GAMES)) as (figure, all_axes):
        for axes, game in zip(all_axes, GAMES, strict=True):
            for network, marker in zip(NETWORKS, "os^v", strict=True):
                curve = results.loc[game, :, network]
                reach = abs(curve[["low", "high"]].T - curve["cooperation"])
                axes.errorbar(
                    ALPHAS, curve["cooperation"], reach, marker=marker, markersize=4, label=network
                )
            exact = results.loc[game, :, EXACT]["cooperation"]
            axes.plot(ALPHAS, exact, "o", color="0.2", fillstyle="none", markersize=9, label=EXACT)
            axes.set(title=game, xlabel="alpha", ylabel="share of moves", ylim=(-0.03, 1))
        all_axes[0].legend(loc="upper left")
    return figure


def main() -> None:
    cells = [(game, alpha) for game in GAMES for alpha in ALPHAS]
    rows = [row for seed, cell in enumerate(cells) for row in measure(*cell, seed)]
    columns = ["game", "alpha", "network", "cooperation", "low", "high"]
    results = pd.DataFrame(rows, columns=columns).set_index(columns[:3]).sort_index()
    shares, low, high = (results[name].unstack() for name in columns[3:])
    table = [
        [f"`{game}`", alpha, *(f"{shares.loc[(game, alpha), name]:.3f}" for name in NETWORKS)]
        for game, alpha in cells
        if alpha in TABULATED
    ]
    print_table(["game", "alpha", *(f"`{name}`" for name in NETWORKS)], table)
    covered = shares[EXACT].between(low[NETWORKS[0]], high[NETWORKS[0]])
    widest = (high - low).loc[:, list(TABULATED), :].max(axis=None)
    print(f"The table's widest interval spans {widest:.3f}.")
    print(f"The intervals of pairs hold solve's value at {covered.sum()} of {len(covered)} points.")
    save(lambda: draw(results), Path(sys.argv[1] if sys.argv[1:] else "lattice.png"))


if __name__ == "__main__":
    main()
