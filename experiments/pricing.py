"""Q-learners that set prices, after Calvano, Calzolari, Denicolo and Pastorello (2020).

python -m experiments.pricing [RUNS]
"""

import math
import sys

import numpy as np

import ipdsim
from ipdsim.games.bertrand import Market

DISCOUNT, ROUNDS = 0.95, 2_500_000
LEARNER = ipdsim.QLearner(
    epsilon=1, exploration_decay=math.exp(-4e-6), rate=0.15, discount=DISCOUNT, initial="average"
)
QUIET = 100_000  # rounds without a change, after which the authors call a policy settled
APPROACH = 226  # rounds: as many as there are states, so play is on its cycle by then
SHOWN = 1, 2, 3, 4, 5, 10, 15


def examine(match):
    """One run's figures. Each is a mean over both seats, and over the rounds of the cycle."""
    solution = ipdsim.solve(match)
    cycle = sum(share > 1e-9 for share in solution.frequencies.values())
    responses = [
        ipdsim.deviation(match, seat=seat, burn_in=APPROACH + step, continuation=DISCOUNT)
        for seat in ("row", "column")
        for step in range(cycle)
    ]
    verdict = ipdsim.equilibrium(match, continuation=DISCOUNT)
    figures = {
        "profit gain": Market().profit_gain(solution.payoffs).mean(),
        "price on the cycle": np.mean([one.levels(one.baseline)[0] for one in responses]),
        "no one-round deviation pays": all(max(one.gains.values()) < 1e-9 for one in responses),
        "no best reply gains": verdict.nash,
        "gain of a best reply, as a share": np.mean(np.divide(verdict.gain, verdict.payoffs)),
    }
    prices = [one.levels(one.response)[:, [one.seat, 1 - one.seat]] for one in responses]
    return figures, np.mean(prices, axis=0)


def report(result):
    settled = np.max(result.settled, axis=0)
    runs, prices = zip(*map(examine, result.learned), strict=True)
    columns = {"last change of a policy": settled, "settled": settled <= ROUNDS - QUIET}
    columns |= {name: [run[name] for run in runs] for name in runs[0]}
    print(f"{result.heading}\n\n| quantity | mean | standard error |\n| --- | --- | --- |")
    for name, values in columns.items():
        error = np.std(values, ddof=1) / math.sqrt(len(values))
        print(f"| {name} | {np.mean(values):.4g} | {error:.2g} |")
    print("\n| round | deviator's price | rival's price |\n| --- | --- | --- |")
    for number in SHOWN:
        print("| {} | {:.3f} | {:.3f} |".format(number, *np.mean(prices, axis=0)[number - 1]))


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    market = ipdsim.Match(LEARNER, game="bertrand")
    report(ipdsim.simulate(market, rounds=ROUNDS, replicates=count, seed=1))
