"""The compiled engine beside a C loop that can play one match only, with and without AVX-512.

python -m experiments.benchmarks.headline
"""

import ctypes
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from llvmlite.binding import get_host_cpu_features

import ipdsim
from experiments.benchmarks.timing import least_seconds, print_table
from ipdsim.core.streams import stream_words

MATCH = ipdsim.Match(ipdsim.Learner(alpha=0.8, beta=1))
LANES, ROUNDS, SEED = 64, 1_000_000, 1
# gcc leaves a loop with a comparison of floats scalar while that may trap.
FLAGS = "-O3", "-march=native", "-fopenmp-simd", "-fno-trapping-math", "-shared", "-fPIC"
COMPILER = shutil.which("gcc") or shutil.which("cc")


def c_loop(flags: list[str]):
    """A function that gives the counts [replicate, outcome]."""
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "headline.so"), Path(__file__).with_suffix(".c")
        subprocess.run([COMPILER, *FLAGS, *flags, source, "-o", library], check=True)
        loop = ctypes.CDLL(library).play
    table = np.ctypeslib.ndpointer(flags="C_CONTIGUOUS")
    loop.argtypes, loop.restype = (table, table, ctypes.c_double, ctypes.c_int64, table), None
    state = stream_words(SEED, LANES).T.copy()
    steps = MATCH.game.own_payoffs(0) * [[-1], [1]] * MATCH.row.beta / math.log(2)

    def play() -> np.ndarray:
        counts = np.zeros((4, LANES), np.int64)
        loop(state, steps, MATCH.row.alpha, ROUNDS, counts)
        return counts.T

    return play


def engine() -> np.ndarray:
    run = {"rounds": ROUNDS, "replicates": LANES, "seed": SEED, "threads": 1, "progress": False}
    return ipdsim.simulate(MATCH, **run).counts


def compare(flags: list[str]) -> None:
    """Print the two rates and their ratio."""
    loop = c_loop(flags)
    assert np.array_equal(loop(), engine()), "the C loop plays another match"
    ours, theirs = (LANES * ROUNDS / s for s in least_seconds({"": engine, "C": loop}).values())
    print(f"{ours / 1e6:.0f} {theirs / 1e6:.0f} {ours / theirs:.2f}")


def report() -> None:
    """Each comparison has its own process, as numba reads the processor's features once."""
    if COMPILER is None:
        print("The C loop is skipped, as there is no C compiler.\n")
        return
    features, cases = get_host_cpu_features(), {"all that the processor has": ([], {})}
    if features.get("avx512f"):
        narrow = {"NUMBA_CPU_FEATURES": features.flatten().replace("+avx512", "-avx512")}
        cases = {
            "AVX-512": (["-mprefer-vector-width=512"], {}),
            "AVX2": (["-mno-avx512f"], narrow),
        }
    rows = []
    for name, (flags, settings) in cases.items():
        code = f"from {__spec__.name} import compare; compare({flags})"
        printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | settings)
        rows.append([name, *printed.decode().split()])
    print_table(["instructions", "engine, million rounds a second", "C loop", "share"], rows)


if __name__ == "__main__":
    report()
