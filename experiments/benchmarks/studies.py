"""What a sweep keeps of the kernel's peak rate, how it scales, and the kernel in a 3x3 game.

python -m experiments.benchmarks.studies
"""

import math
import tempfile

import numba
import numpy as np

import ipdsim
from experiments.benchmarks.timing import best_seconds, one_core, peak_megabytes, print_table

ALPHA, BETA = 0.8, 1.0
LEARNER = ipdsim.Learner(alpha=ALPHA, beta=BETA)
ROCK_PAPER_SCISSORS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
SIDE, REPLICATES = 41, 4


def kernel_rate(match: ipdsim.Match, rounds: int) -> float:
    run = {"rounds": rounds, "replicates": 64, "threads": 1, "progress": False}
    return 64 * rounds / best_seconds(lambda: ipdsim.simulate(match, **run), 5)


def run_sweep(alphas: int, rounds: int, workers: int = 1, stored: bool = False) -> None:
    """From reading the study to the finished table or, if ``stored``, the files and picture."""
    axes = {
        "alpha": {"from": 0.1, "to": 0.9, "count": alphas},
        "beta": {"from": 0.1, "to": 2.1, "count": SIDE},
    }
    study = ipdsim.Study(LEARNER, axes=axes, rounds=rounds, replicates=REPLICATES, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        result = ipdsim.sweep(study, folder if stored else None, workers=workers, progress=False)
    assert result.computed == alphas * SIDE


def sweep_rate(rounds: int, workers: int = 1, stored: bool = False) -> float:
    seconds = best_seconds(
        lambda: run_sweep(SIDE, rounds, workers, stored), 1 + 2 * (rounds < 10**6)
    )
    return SIDE**2 * REPLICATES * rounds / seconds


@numba.njit(fastmath=True)
def scalar_choice(scores: np.ndarray, draw: float) -> int:
    second, third = (
        math.exp(BETA * (scores[1] - scores[0])),
        math.exp(BETA * (scores[2] - scores[0])),
    )
    draw *= 1 + second + third
    return int(draw >= 1) + int(draw >= 1 + second)


@numba.njit(fastmath=True)
def scalar_loop(rounds: int, generator: np.random.Generator) -> np.ndarray:
    counts, row, column = np.zeros(9, np.int64), np.zeros(3), np.zeros(3)
    for _ in range(rounds):
        i, j = scalar_choice(row, generator.random()), scalar_choice(column, generator.random())
        counts[3 * i + j] += 1
        row[i] += ROCK_PAPER_SCISSORS[i, j]
        column[j] += ROCK_PAPER_SCISSORS[j, i]
        for action in range(3):
            row[action] *= ALPHA
            column[action] *= ALPHA
    return counts


def report_rates() -> None:
    both = sweep_rate(10**6, workers=2, stored=True)
    with one_core():
        peak = kernel_rate(ipdsim.Match(LEARNER), 4 * 10**6)
        rates = {
            "the kernel's peak: one match, 64 replicates": peak,
            "1,000,000 rounds, with files and picture": sweep_rate(10**6, stored=True),
            "100,000 rounds, with files and picture": sweep_rate(10**5, stored=True),
            "100,000 rounds, table only": sweep_rate(10**5),
            "10,000 rounds, table only": sweep_rate(10**4),
            "1,000,000 rounds, with files and picture, two workers on two cores": both,
        }
    print_table(
        [f"{SIDE}x{SIDE} cells of {REPLICATES} replicates", "million rounds a second", "of peak"],
        [[name, f"{rate / 1e6:.0f}", f"{rate / peak:.0%}"] for name, rate in rates.items()],
    )


def report_scaling(rounds: int = 10**5) -> None:
    rows = []
    for alphas in (SIDE, 10 * SIDE):
        with one_core():
            seconds = best_seconds(lambda n=alphas: run_sweep(n, rounds, stored=True), 1)
        code = f"from {__spec__.name} import run_sweep; run_sweep({alphas}, {rounds}, stored=True)"
        rows.append([f"{alphas * SIDE:,}", f"{seconds:.1f}", round(peak_megabytes(code))])
    print_table([f"cells of {REPLICATES} x {rounds:,} rounds", "seconds", "peak memory, MB"], rows)


def report_three_actions(rounds: int = 5 * 10**6) -> None:
    generator = np.random.Generator(np.random.SFC64(1))
    with one_core():
        engine = kernel_rate(ipdsim.Match(LEARNER, game=ipdsim.Game(ROCK_PAPER_SCISSORS)), 10**6)
        scalar = rounds / best_seconds(lambda: scalar_loop(rounds, generator))
    rates = {"compiled engine, 64 replicates": engine, "scalar numba loop": scalar}
    print_table(
        ["rock-paper-scissors", "million rounds a second", "the engine is this many times as fast"],
        [[name, f"{rate / 1e6:.3g}", f"{engine / rate:.1f}"] for name, rate in rates.items()],
    )


if __name__ == "__main__":
    report_rates()
    report_scaling()
    report_three_actions()
