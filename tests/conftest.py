"""Fixtures for all tests."""

import gc
import json
import os
import shlex
import sys
from dataclasses import dataclass

import pytest

from ipdsim.cli import main

os.environ["MPLBACKEND"] = "agg"  # no test opens a window
gc.set_threshold(100_000)  # numba makes many objects, and compiles a seventh faster so


@dataclass(frozen=True)
class Finished:
    status: int
    out: str
    err: str

    @property
    def data(self):
        """Standard output, read as strict JSON."""
        return json.loads(self.out, parse_constant=pytest.fail)

    def refusal(self, status=2):
        """The one line with which the command was refused."""
        assert (self.status, self.out, len(self.err.splitlines())) == (status, "", 1), self
        return self.err


@pytest.fixture
def cli(capsys):
    """Run ``ipdsim`` in this process: ``cli("solve tft --json", "--game", path)``.

    The first argument is split as a shell would; the others are passed as they are.
    """

    def run(line, *more):
        capsys.readouterr()
        status = main([*shlex.split(line, comments=True), *map(str, more)])
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
