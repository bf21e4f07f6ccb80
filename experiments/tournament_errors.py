"""How often the 95% intervals of simulated scores hold the exact scores of the same horizon."""

import numpy as np

from ipdsim import tournament

SEEDS = range(7000, 7200)
CASES = {
    "grim random alld": {"rounds": 200},
    "tft pavlov gtft": {"noise": 0.05, "continuation": 0.95, "self_play": True},
    "grim allc tft": {"noise": 0.0005, "rounds": 100},
    "learner:alpha=0.9,beta=1,initial=4 tft alld": {"noise": 0.01, "rounds": 2000},
}


def main():
    print("| players | replicates | least coverage of a score |\n|---|--:|--:|")
    for line, settings in CASES.items():
        players, settings = line.split(), settings | {"game": "pd", "progress": False}
        exact = {row.player: row.score for row in tournament(players, **settings).ranking}
        for replicates in (4, 16, 64):
            covered = []
            for seed in SEEDS:
                run = tournament(
                    players, simulate=True, replicates=replicates, seed=seed, **settings
                )
                ends = {row.player: row.interval for row in run.ranking}
                covered.append([ends[name][0] <= s <= ends[name][1] for name, s in exact.items()])
            print(f"| `{line}` | {replicates} | {np.mean(covered, axis=0).min():.1%} |", flush=True)


if __name__ == "__main__":
    main()
