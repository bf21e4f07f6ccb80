"""Named strategies beside the Axelrod library: the same noisy matches, and a tournament.

pip install -e ".[benchmark]" && python -m experiments.benchmarks.strategies
"""

import axelrod
import numpy as np

import ipdsim
from experiments.benchmarks.timing import best_seconds, one_core, print_table

GAME, NOISE = "R=3,S=0,T=5,P=1", 0.01
# Too many states for the quick form of the compiled automaton. Axelrod lists a player's own two
# moves first, where ipdsim lists the older round first.
TABLE = tuple(np.linspace(0.95, 0.05, 16).tolist())
OURS = {"memory-two": ipdsim.Strategy("memory-n", table=np.reshape(TABLE, (2,) * 4).swapaxes(1, 2))}
THEIRS = {
    "tft": axelrod.TitForTat,
    "pavlov": axelrod.WinStayLoseShift,
    "gtft": axelrod.GTFT,
    "extort": axelrod.ZDExtort2,
    "tf2t": axelrod.TitFor2Tats,
    "memory-two": lambda: axelrod.MemoryTwoPlayer(TABLE),
    "allc": axelrod.Cooperator,
    "alld": axelrod.Defector,
}
MATCHES = [
    "tft tft",
    "pavlov gtft",
    "extort tf2t",
    "allc alld",
    "memory-two tft",
    "memory-two memory-two",
]


def match_row(row: str, column: str) -> list[str]:
    """Each side's payoff shows that the two play the same match."""
    match = ipdsim.Match(OURS.get(row, row), OURS.get(column, column), game=GAME, noise=NOISE)
    run = {"rounds": 500_000, "replicates": 64, "seed": 1, "threads": 1, "progress": False}
    ours = run["rounds"] * run["replicates"] / best_seconds(lambda: ipdsim.simulate(match, **run))
    home = axelrod.Match((THEIRS[row](), THEIRS[column]()), turns=20_000, noise=NOISE, seed=1)
    theirs = home.turns / best_seconds(home.play)
    payoffs = ipdsim.simulate(match, **run).payoffs[0], home.final_score_per_turn()[0]
    return [
        f"{row} against {column}",
        f"{ours / 1e6:.0f}",
        f"{theirs / 1e6:.3f}",
        f"{ours / theirs:,.0f}",
        "{:.2f}, {:.2f}".format(*payoffs),
    ]


def tournament_rows() -> list[list[str]]:
    vectors = np.random.default_rng(1).random((100, 4)).tolist()
    texts = ["memory-one:cc={},cd={},dc={},dd={}".format(*vector) for vector in vectors]

    def theirs() -> None:
        players = [axelrod.MemoryOnePlayer(vector) for vector in vectors[:10]]
        tournament = axelrod.Tournament(players, turns=200, repetitions=10, noise=NOISE, seed=1)
        tournament.play(progress_bar=False)

    def ours(**horizon: float) -> float:
        settings = {"game": GAME, "noise": NOISE, "progress": False} | horizon
        return best_seconds(lambda: ipdsim.tournament(texts, **settings).ranking)

    baseline = best_seconds(theirs)
    seconds = {
        "Axelrod: 10 players, 200 rounds, 10 repetitions": baseline,
        "exact: 100 players, 200 rounds": ours(rounds=200),
        "exact: 100 players, continuation 0.995": ours(continuation=0.995),
        "exact: 100 players, long run": ours(),
    }
    return [[name, f"{time:.3f}", f"{baseline / time:.1f}"] for name, time in seconds.items()]


def main() -> None:
    with one_core():
        header = [f"match at noise {NOISE}", "compiled, million rounds/s", "Axelrod", "ratio"]
        print_table([*header, "row's payoff in each"], [match_row(*m.split()) for m in MATCHES])
        print_table(["memory-one tournament", "seconds", "times faster"], tournament_rows())


if __name__ == "__main__":
    main()
