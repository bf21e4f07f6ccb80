"""The exact solver beside simulation and beside enumerating histories, on one core.

python -m experiments.benchmarks.solver [--skip-memory]
"""

import itertools
import sys
import time

import numpy as np

import ipdsim
from experiments.benchmarks.timing import best_seconds, one_core, peak_megabytes, print_table

HEADLINE = ipdsim.Match("learner:alpha=0.8,beta=1")

NUDGES = itertools.count()


def unseen(alpha: float) -> ipdsim.Match:
    """A match that differs in its last digits from all before, as the solver keeps the latest."""
    return ipdsim.Match(ipdsim.Learner(alpha, 1 + 1e-15 * next(NUDGES)))


def enumerated_shift(k: int, alpha: float = 0.8) -> np.ndarray:
    """The headline k-shift from all 4^k histories, a first outcome at a time."""
    pushes = np.array([[1.0, -2, -2, 0], [1, -2, -2, 0]])  # to score C - score D, for each seat
    columns = []
    for first in range(4):
        leads, weights = alpha * pushes[:, first, None], np.ones(1)
        for remaining in reversed(range(k)):
            row, column = 1 / (1 + np.exp(-leads))
            cooperates, defects = weights * row, weights * (1 - row)
            joint = np.stack([w * p for w in (cooperates, defects) for p in (column, 1 - column)])
            if remaining:
                leads = (alpha * (leads[:, None] + pushes[:, :, None])).reshape(2, -1)
                weights = joint.ravel()
        columns.append(joint.sum(axis=1))
    return np.linalg.matrix_power(np.array(columns).T, 256)[:, 0]


def compare(task: str, work, baseline: str, seconds: float) -> list[str]:
    own = best_seconds(work, repeats=15)
    times = [f"{own * 1e3:.1f} ms", baseline, f"{seconds * 1e3:.1f} ms", f"{seconds / own:.3g}"]
    return [task, f"{work().error:.0e}", *times]


def main() -> None:
    def simulation():
        return ipdsim.simulate(HEADLINE, rounds=312_500, replicates=64, seed=1, threads=1)

    def shift(k: int, alpha: float = 0.8):
        return lambda: ipdsim.solve(unseen(alpha), method="shift", k=k)

    assert np.allclose(enumerated_shift(8), list(shift(8)().frequencies.values()), atol=1e-10)
    with one_core():
        rows = [
            compare(
                "long run, alpha 0.8",
                lambda: ipdsim.solve(unseen(0.8)),
                "simulating 2e7 rounds",
                best_seconds(simulation),
            ),
            compare(
                "12-shift, alpha 0.8",
                shift(12),
                "enumerating histories in NumPy",
                best_seconds(lambda: enumerated_shift(12)),
            ),
            compare(
                "1,000,000-shift, alpha 0.9",
                shift(10**6, 0.9),
                "the 1,000-shift",
                best_seconds(shift(1000, 0.9)),
            ),
        ]
    print_table(["task", "error", "time", "baseline", "its time", "times faster"], rows)
    if "--skip-memory" not in sys.argv:
        begun = time.perf_counter()
        peak = peak_megabytes(
            "import ipdsim; ipdsim.solve(ipdsim.Match('learner:alpha=0.8,beta=1,memory=12'))"
        )
        row = ["long run, memory 12", f"{time.perf_counter() - begun:.0f} s", f"{peak:,.0f} MB"]
        print_table(["task", "time", "peak memory"], [row])


if __name__ == "__main__":
    main()
