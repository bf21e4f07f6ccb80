"""What only a process of its own can show."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ipdsim
from ipdsim.cli import COMMANDS

ROOT = Path(ipdsim.__file__).parents[1]
SOLVE = ["-m", "ipdsim", "solve", "learner:alpha=0.5,beta=0.5"]


def python(*arguments, **settings):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, text=True, **streams | settings)


@pytest.mark.parametrize(
    ("lines", "unwanted"),
    [
        (["--help", *(f"{name} --help" for name in COMMANDS)], {"numba", "mesa", "seaborn"}),
        (["solve learner:alpha=0.5,beta=0.5"], {"mesa", "seaborn", "pandas"}),
    ],
)
def test_slow_libraries_are_imported_only_when_needed(lines, unwanted):
    finished = python(
        "-c",
        f"import sys, ipdsim.cli; assert not any(ipdsim.cli.main(l.split()) for l in {lines}); "
        "print(*sys.modules, file=sys.stderr)",
    )
    assert finished.returncode == 0, finished.stderr
    assert not unwanted & set(finished.stderr.split())


def test_a_terminal_that_knows_only_ascii():
    finished = python(*SOLVE, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (finished.returncode, finished.stderr) == (0, "")
    assert "0.173613" in finished.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="pipes break in another way")
def test_a_reader_that_has_left():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        finished = python(*SOLVE, stdout=pipe)
    assert (finished.returncode, finished.stderr) == (141, "")
