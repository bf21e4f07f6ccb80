"""The speed of rules in the compiled engine, as shares of the built-in learner's.

python -m experiments.benchmarks.rules
"""

import math
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import ipdsim
from experiments.benchmarks.timing import print_table

RUN = {"rounds": 1_000_000, "replicates": 64, "seed": 1, "threads": 1, "progress": False}
REPEATS = 3


class Paper(ipdsim.Rule):
    """The built-in learner, as a user would write it."""

    alpha: float = 0.8
    beta: float = 1.0

    def start(self, seat):
        return [0.0] * seat.actions

    def logit(self, state, action):
        return self.beta * state[action]

    def learn(self, state, own, other, earnings):
        state[own] += earnings[own]
        for action in range(len(state)):
            state[action] *= self.alpha


class Exponential(ipdsim.Rule):
    """The same, with its softmax written out."""

    alpha: float = 0.8
    beta: float = 1.0
    start, learn = Paper.start, Paper.learn

    def weight(self, state, action):
        return math.exp(self.beta * state[action])


class Saturating(ipdsim.Rule):
    """Satisficing, with a stimulus that levels off."""

    rate: float = 0.3
    aspiration: float = 0.5

    def start(self, seat):
        return [0.5]

    def weight(self, state, action):
        return state[0] if action == 0 else 1 - state[0]

    def learn(self, state, own, other, earnings):
        stimulus = math.tanh(earnings[own] - self.aspiration)
        target = 1.0 if (stimulus > 0) == (own == 0) else 0.0
        state[0] += self.rate * abs(stimulus) * (target - state[0])


class Logarithmic(Paper):
    """The learner, with a diminishing value of payoffs."""

    def learn(self, state, own, other, earnings):
        state[own] += math.log(1 + earnings[own] / 3)
        for action in range(len(state)):
            state[action] *= self.alpha


PLAYERS = {
    "built-in learner": "learner:alpha=0.8,beta=1",
    "the learner as a rule": Paper(),
    "with `math.exp` for each action": Exponential(),
    "with `math.tanh`": Saturating(),
    "with `math.log`": Logarithmic(),
    "bush-mosteller": "bush-mosteller:rate=0.5,aspiration=0.5",
    "roth-erev": "roth-erev:forgetting=0.2,experimentation=0.2",
    "ewa": "ewa:phi=0.8,delta=0.5,kappa=0.25,sensitivity=1",
}
FIRST_USE = """
import time, ipdsim, ipdsim.kernels.engine
begun = time.process_time()
ipdsim.simulate(ipdsim.Match("bush-mosteller:rate=0.5,aspiration=0.5"), rounds=10, progress=False)
print(time.process_time() - begun)
"""


def speeds() -> None:
    """Processor time, with the players taking turns so that a busy machine slows all alike."""
    seconds, counts = dict.fromkeys(PLAYERS, math.inf), {}
    for _ in range(1 + REPEATS):
        for name, player in PLAYERS.items():
            begun = time.process_time()
            counts[name] = ipdsim.simulate(ipdsim.Match(player, noise=0.01), **RUN).counts
            seconds[name] = min(seconds[name], time.process_time() - begun)
    base, work = "built-in learner", RUN["rounds"] * RUN["replicates"]
    rows = [
        [
            name,
            f"{work / spent:.2g}",
            f"{seconds[base] / spent:.2f}",
            np.array_equal(counts[name], counts[base]),
        ]
        for name, spent in seconds.items()
    ]
    print_table(["both players", "rounds a second", "share", "the learner's counts"], rows)


def first_use() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command, settings = (
            [sys.executable, "-c", FIRST_USE],
            os.environ | {"NUMBA_CACHE_DIR": folder},
        )
        rows = [
            [name, f"{float(subprocess.check_output(command, env=settings)):.1f}"]
            for name in ("first use", "a later process")
        ]
    print_table(["bush-mosteller", "seconds"], rows)


if __name__ == "__main__":
    speeds()
    first_use()
