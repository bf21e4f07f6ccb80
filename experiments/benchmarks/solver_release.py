"""The solver against the release, in processor time. It needs the project's git history.

python -m experiments.benchmarks.solver_release [diagram survey cases validate] [--seed 31] [--all]

Each version runs in a process of its own. The release is timed on a systematic sample of the cells
and draws, which takes about four minutes in all, unless --all is given.
"""

import argparse
import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from experiments.benchmarks.timing import print_table

RELEASE, ROOT = "47e0ae8", Path(__file__).parents[2]
ALPHAS, BETAS = np.linspace(0.5, 0.98, 21).tolist(), np.linspace(0.1, 2, 21).tolist()
DRAWS, SLOWEST, EVERY = 200, 2, 18
CASES = [
    "solve learner:alpha=0.97,beta=1",
    "solve learner:alpha=0.999,beta=1 --rounds 10",
    "solve learner:alpha=1,beta=1e-9",
    "tournament learner:alpha=0.95,beta=1 learner:alpha=0.9,beta=2 tft alld --rounds 200 --json",
]
VALIDATE = "validate learner:alpha=0.99,beta=0.3 --noise 0.05 --rounds 1e4 --seed 1"

WORKER = """
import contextlib, io, sys, time
import ipdsim
from experiments.survey.draws import draw
from ipdsim.cli import main

def row(alpha, betas, **more):
    player = ipdsim.Learner(alpha, 1)
    study = ipdsim.Study(players=player, game="pd", methods=["exact"], axes={"beta": betas}, **more)
    assert (ipdsim.sweep(study, workers=1, progress=False).to_frame().status == "ok").all()

def solve(seed, index):
    return ipdsim.solve(draw(seed, index)).to_json()  # with the states, as the release has them

def simulate(rounds):
    match = ipdsim.Match("learner:alpha=0.8,beta=1")
    ipdsim.simulate(match, rounds=rounds // 64, replicates=64, seed=1, threads=1)

for line in sys.stdin:
    begun, answered = time.process_time(), 1
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            eval(line)
        except ipdsim.UnsolvableError:
            answered = 0
    print(time.process_time() - begun, answered, flush=True)
"""

Timer = Callable[[str], np.ndarray]  # from an expression to its seconds, and 1 if it was answered


def started(tree: Path, *arguments: str) -> subprocess.Popen:
    settings = os.environ | {"PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *arguments], cwd=tree, env=settings, **pipes)


@contextmanager
def timer(tree: Path) -> Iterator[Timer]:
    with started(tree, "-c", WORKER) as child:

        def timed(expression: str) -> np.ndarray:
            print(expression, file=child.stdin, flush=True)
            seconds, answered = child.stdout.readline().split()
            return np.array([seconds, answered], float)

        timed("row(0.9, [1])")  # imports, and the compiler
        yield timed


def command_seconds(line: str) -> float:
    """Of the whole command, from the start of Python."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with started(ROOT, "-m", "ipdsim", *line.split()) as child:
        child.communicate()
    assert child.returncode == 0
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compared(task: str, before: float, now: float) -> list[str]:
    return [task, f"{before:.2f} s", f"{now:.2f} s", f"{before / now:.1f}"]


def diagram(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    """The sample is two Fibonacci lattices, each of which meets every alpha and beta once.

    Each alpha is a study of its own, so what a study of one trivial cell takes is deducted.
    """
    lattice = [[BETAS[(8 * i + shift) % 21] for shift in (0, 10)] for i in range(len(ALPHAS))]
    rows = [BETAS] * len(ALPHAS) if given.all else lattice
    times = [
        [release(f"row({alpha}, {betas})")[0], current(f"row({alpha}, {betas}, tolerance=1e-4)")[0]]
        for alpha, betas in zip(ALPHAS, rows, strict=True)
    ]
    fixed = [min(side("row(0, [1])")[0] for _ in range(3)) for side in (release, current)]
    yield compared(f"diagram, {sum(map(len, rows))} cells", *np.subtract(times, fixed).sum(axis=0))
    if not given.all:
        whole = sum(current(f"row({alpha}, {BETAS}, tolerance=1e-4)")[0] for alpha in ALPHAS)
        yield ["diagram, 441 cells", "", f"{whole:.2f} s", ""]


def survey(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    """Every draw is timed now. The release takes the slowest, and a sample of the others by rank.

    The release's own slowest draw may be one that it was not given, so that ratio is a lower bound.
    """
    seconds, answered = np.array(
        [current(f"solve({given.seed}, {i})") for i in range(given.draws)]
    ).T
    slowest, others = np.split(np.argsort(-seconds), [SLOWEST])
    sample = others if given.all else others[EVERY // 2 :: EVERY]
    before, was_answered = np.zeros((2, given.draws))
    for index in *slowest, *sample:
        before[index], was_answered[index] = release(f"solve({given.seed}, {index})")
    ratio = before[sample].sum() / seconds[sample].sum()
    total = before[slowest].sum() + ratio * seconds[others].sum()
    timed = len(slowest) + len(sample)
    yield compared(f"survey, {given.draws} draws; the release from {timed}", total, seconds.sum())
    yield compared("survey, slowest draw", before.max(), seconds.max())
    for index in slowest:
        yield compared(f"draw {index} of seed {given.seed}", before[index], seconds[index])
    lost = np.flatnonzero(was_answered > answered).tolist()
    print(f"Refused now: {np.flatnonzero(answered == 0).tolist()}.")
    print(f"Draws that only the release answers, of the {timed} that it was given: {lost}")


def cases(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    for line in CASES:
        yield compared(
            f"`{line}`", *(side(f"main({line.split()})")[0] for side in (release, current))
        )


def validate(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    """Its baseline is today's engine, on a tenth of the rounds. Each takes its best of three."""
    current("simulate(64)")  # compiles, as the first command may
    turns = [
        (10 * current("simulate(300_000_000)")[0], command_seconds(VALIDATE)) for _ in range(3)
    ]
    simulated, whole = np.min(turns, axis=0)
    yield compared(f"`{VALIDATE}`, against simulating 3e9 rounds now", simulated, whole)
    start = min(command_seconds(VALIDATE.replace("0.99", "0.5")) for _ in range(2))
    yield ["the same at alpha 0.5, which is nearly all start-up", "", f"{start:.2f} s", ""]


def main() -> None:
    parts = {part.__name__: part for part in (diagram, survey, cases, validate)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=31)
    parser.add_argument("--draws", type=int, default=DRAWS)
    parser.add_argument("--all", action="store_true")
    given = parser.parse_args()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        with timer(Path(folder)) as release, timer(ROOT) as current:
            rows = [row for part in given.parts for row in parts[part](release, current, given)]
    print_table(["task", "release", "now", "times faster"], rows)


if __name__ == "__main__":
    main()
