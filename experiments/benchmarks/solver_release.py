"""The solver against the release, in processor time. It needs the project's git history.

python -m experiments.benchmarks.solver_release [diagram survey cases validate] [--seed 11] [--all]

Each version runs in a process of its own, and the two take each task in turn. The release is timed
on a systematic sample of the cells and draws, unless --all is given.
"""

import argparse
import io
import os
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
DRAWS, SLOWEST = 300, 3
CASES = [
    "solve learner:alpha=0.97,beta=1",
    "solve learner:alpha=0.999,beta=1 --rounds 10",
    "solve learner:alpha=1,beta=1e-9",  # between the two, as the solver keeps its latest match
    "solve learner:alpha=0.999,beta=1",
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


@contextmanager
def timer(tree: Path) -> Iterator[Timer]:
    settings = os.environ | {"PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WORKER], cwd=tree, env=settings, **pipes) as child:

        def timed(expression: str) -> np.ndarray:
            print(expression, file=child.stdin, flush=True)
            seconds, answered = child.stdout.readline().split()
            return np.array([seconds, answered], float)

        timed("row(0.5, [0.1])")  # imports
        yield timed


def compared(task: str, before: float, now: float) -> list[str]:
    return [task, f"{before:.2f} s", f"{now:.2f} s", f"{before / now:.1f}"]


def diagram(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    sample = slice(None) if given.all else slice(1, None, 3)
    alphas, betas = ALPHAS[sample], BETAS[sample]
    times = [
        [release(f"row({alpha}, {betas})")[0], current(f"row({alpha}, {betas}, tolerance=1e-4)")[0]]
        for alpha in alphas
    ]
    yield compared(f"diagram, {len(alphas) * len(betas)} cells", *np.sum(times, axis=0))
    if not given.all:
        whole = sum(current(f"row({alpha}, {BETAS}, tolerance=1e-4)")[0] for alpha in ALPHAS)
        yield ["diagram, 441 cells", "", f"{whole:.2f} s", ""]


def survey(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    """Every fifth draw meets all six kinds of game. The draws that are slowest now are added."""
    sample = range(0, given.draws, 1 if given.all else 5)
    now, before = [], {}
    for index in range(given.draws):
        now.append(current(f"solve({given.seed}, {index})"))
        if index in sample:
            before[index] = release(f"solve({given.seed}, {index})")
    seconds = np.array(now)[:, 0]
    total = sum(time for time, _ in before.values())
    yield compared(f"survey, {len(sample)} draws", total, seconds[sample].sum())
    yield [f"survey, {given.draws} draws", "", f"{seconds.sum():.2f} s", ""]
    for index in set(seconds.argsort()[-SLOWEST:].tolist()) - set(before):
        before[index] = release(f"solve({given.seed}, {index})")
    yield compared("survey, slowest draw", max(time for time, _ in before.values()), seconds.max())
    print(f"The slowest draws are now {seconds.argsort()[-SLOWEST:].tolist()}.")
    lost = [index for index, (_, answered) in before.items() if answered > now[index][1]]
    print(f"Draws that only the release answers, of the {len(before)} that it was given: {lost}")


def cases(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    for line in CASES:
        yield compared(
            f"`{line}`", *(side(f"main({line.split()})")[0] for side in (release, current))
        )


def validate(release: Timer, current: Timer, given: argparse.Namespace) -> Iterator[list[str]]:
    """Its baseline is the release's engine, timed on a fifth of the rounds, before and after."""
    release("simulate(64)")
    current(
        "main('validate learner:alpha=0.5,beta=1 --noise 0.05 --rounds 10'.split())"
    )  # compiles
    earlier = release("simulate(300_000_000)")[0]
    now = current(f"main({VALIDATE.split()})")[0]
    simulated = 5 * (earlier + release("simulate(300_000_000)")[0])
    yield compared(f"`{VALIDATE}`, against simulating 3e9 rounds", simulated, now)


def main() -> None:
    parts = {part.__name__: part for part in (diagram, survey, cases, validate)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=11)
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
