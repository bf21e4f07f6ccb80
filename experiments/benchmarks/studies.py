"""What a sweep keeps of the kernel's peak rate, how it scales, and the kernel in a 3x3 game.

python -m experiments.benchmarks.studies
"""

import math
import tempfile
import time
from functools import partial
from unittest import mock

import numba
import numpy as np

import ipdsim
from experiments.benchmarks.timing import Burst, best_rates, one_core, peak_megabytes, print_table
from ipdsim.kernels import blocks

ALPHA, BETA = 0.8, 1.0
LEARNER = ipdsim.Learner(alpha=ALPHA, beta=BETA)
ROCK_PAPER_SCISSORS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
SIDE, REPLICATES = 41, 4


def kernel(match: ipdsim.Match, rounds: int) -> Burst:
    run = {"rounds": rounds, "replicates": 64, "threads": 1, "progress": False}
    return 64 * rounds, lambda: ipdsim.simulate(match, **run)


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


def sweep(rounds: int, stored: bool = False) -> Burst:
    return SIDE**2 * REPLICATES * rounds, partial(run_sweep, SIDE, rounds, stored=stored)


def rounds_played(work) -> float:
    """Those of the replicates, and of the probes with their preludes."""
    play_on, played = blocks.play_on, []

    def counting(*arguments):
        played.append(play_on(*arguments))
        return played[-1]

    with mock.patch.object(blocks, "play_on", counting):
        work()
    return sum(played)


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
    sweeps = {
        "100,000 rounds, with files and picture": sweep(10**5, stored=True),
        "100,000 rounds, table only": sweep(10**5),
        "10,000 rounds, table only": sweep(10**4),
    }
    with one_core():
        rates = best_rates({"peak": kernel(ipdsim.Match(LEARNER), 2 * 10**6)} | sweeps, 2)
        peak, rows = rates["peak"], []
        for name, (counted, work) in sweeps.items():
            share = rates[name] / peak
            rows.append([name, f"{share:.0%}", f"{share * rounds_played(work) / counted:.0%}"])
    print(f"The peak is {peak / 1e6:.0f} million rounds a second.\n")
    header = f"{SIDE}x{SIDE} cells of {REPLICATES} replicates"
    print_table([header, "share of the peak", "counting the probes' rounds"], rows)
    begun = time.perf_counter()
    run_sweep(SIDE, 10**6, workers=2, stored=True)
    share = sweep(10**6)[0] / (time.perf_counter() - begun) / peak
    print(f"1,000,000 rounds on two workers, with files, by the wall clock: {share:.0%}.\n")


def report_scaling(rounds: int = 10**4) -> None:
    rows = []
    for alphas in (SIDE, 10 * SIDE):
        begun = time.process_time()
        with one_core():
            run_sweep(alphas, rounds, stored=True)
        seconds = time.process_time() - begun
        code = f"from {__spec__.name} import run_sweep; run_sweep({alphas}, {rounds}, stored=True)"
        rows.append([f"{alphas * SIDE:,}", f"{seconds:.1f}", round(peak_megabytes(code))])
    print_table([f"cells of {REPLICATES} x {rounds:,} rounds", "seconds", "peak memory, MB"], rows)


def report_three_actions(rounds: int = 2 * 10**6) -> None:
    generator = np.random.Generator(np.random.SFC64(1))
    with one_core():
        match = ipdsim.Match(LEARNER, game=ipdsim.Game(ROCK_PAPER_SCISSORS))
        scalar = rounds, lambda: scalar_loop(rounds, generator)
        rates = best_rates({"compiled engine": kernel(match, 500_000), "scalar numba loop": scalar})
    ours = rates["compiled engine"]
    print_table(
        ["rock-paper-scissors", "million rounds a second", "the engine is this many times as fast"],
        [[name, f"{rate / 1e6:.3g}", f"{ours / rate:.1f}"] for name, rate in rates.items()],
    )


if __name__ == "__main__":
    report_rates()
    report_scaling()
    report_three_actions()
