"""Solving smooth learning rules beside simulating them, by processor time on one thread.

python -m experiments.benchmarks.rule_solver
"""

import time

import ipdsim
from experiments.benchmarks.timing import print_table
from experiments.rule_survey.rules import Satisficer

MILD, TEXTBOOK = "R=3,S=0,T=4,P=1", "R=3,S=0,T=5,P=1"
BUSH = "bush-mosteller:rate=0.5,aspiration="
SIMULATED = 64 * 200_000  # rounds that are timed
# The rounds to compare with, the error to reach, and for each case its players, game and noise.
ONE_COORDINATE = 3e7, 1e-8
TWO_COORDINATES = 1e9, 1e-6
CASES = {
    "bush-mosteller": (ONE_COORDINATE, [BUSH + "2"], MILD, 0.01),
    "two different ones": (
        ONE_COORDINATE,
        [
            "bush-mosteller:rate=0.4,aspiration=1.5",
            "bush-mosteller:rate=0.7,aspiration=2.5,opening=0.8",
        ],
        MILD,
        0.02,
    ),
    "with one absorbing end": (ONE_COORDINATE, [BUSH + "2"], MILD, 0),
    "with two": (ONE_COORDINATE, [BUSH + "0.5"], MILD, 0),
    "against tft": (ONE_COORDINATE, [BUSH + "2", "tft"], TEXTBOOK, 0.01),
    "against a learner": (
        ONE_COORDINATE,
        [BUSH + "2", "learner:alpha=0.6,beta=0.5"],
        TEXTBOOK,
        0.01,
    ),
    "satisficer": (ONE_COORDINATE, [Satisficer(rate=0.3, aspiration=2)], TEXTBOOK, 0.02),
    "roth-erev": (
        TWO_COORDINATES,
        [
            "roth-erev:forgetting=0.2,experimentation=0.2",
            "roth-erev:forgetting=0.3,experimentation=0.1",
        ],
        TEXTBOOK,
        0,
    ),
    "ewa": (
        TWO_COORDINATES,
        [
            "ewa:phi=0.8,delta=0.5,kappa=0.25,sensitivity=1",
            "ewa:phi=0.6,delta=0.2,kappa=0.5,sensitivity=0.8",
        ],
        TEXTBOOK,
        0,
    ),
    "q-learner": (
        TWO_COORDINATES,
        [
            "q-learner:memory=0,discount=0,rate=0.3,temperature=1",
            "q-learner:memory=0,discount=0,rate=0.5,temperature=1.5",
        ],
        TEXTBOOK,
        0,
    ),
}


def timed(work):
    begun = time.process_time()
    result = work()
    return time.process_time() - begun, result


def compare(match, rounds, tolerance):
    def simulation(length):
        return ipdsim.simulate(
            match, rounds=length, replicates=64, seed=1, threads=1, progress=False
        )

    def solution():
        ipdsim.solve(ipdsim.Match("learner:alpha=0.1,beta=1"))  # the latest match is kept
        return timed(lambda: ipdsim.solve(match, tolerance=tolerance))

    simulation(10)  # which compiles
    baseline = timed(lambda: simulation(SIMULATED // 64))[0] * rounds / SIMULATED
    seconds, found = min((solution() for _ in range(3 if rounds < 1e8 else 1)), key=lambda p: p[0])
    figures = f"{found.error:.0e}", f"{seconds:.2f} s", f"{rounds:.0e}", f"{baseline:.2f} s"
    return [*figures, f"{baseline / seconds:.2g}"]


def main() -> None:
    rows = [
        [name, *compare(ipdsim.Match(*players, game=game, noise=noise), *target)]
        for name, (target, players, game, noise) in CASES.items()
    ]
    print_table(["long run of", "error", "time", "rounds", "simulating them", "times faster"], rows)


if __name__ == "__main__":
    main()
