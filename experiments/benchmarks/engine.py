"""Rounds a second of the compiled engine, beside other ways to play the same match.

pip install -e ".[benchmark]" && python -m experiments.benchmarks.engine
"""

import math

import mesa
import numba
import numpy as np

import ipdsim
from experiments.benchmarks import headline
from experiments.benchmarks.timing import (
    Burst,
    best_rates,
    best_seconds,
    one_core,
    peak_megabytes,
    print_table,
)

ALPHA, BETA = 0.8, 1.0
MATCH = ipdsim.Match(ipdsim.Learner(alpha=ALPHA, beta=BETA))
PAYOFFS = MATCH.game.own_payoffs(0).copy()
STEPS = BETA * PAYOFFS * [[1], [-1]]  # what [own, other] adds to beta * (score C - score D)


def compiled(replicates: int, rounds: int, threads: int = 1) -> Burst:
    options = {"rounds": rounds, "replicates": replicates, "threads": threads, "progress": False}
    return replicates * rounds, lambda: ipdsim.simulate(MATCH, **options)


@numba.njit(fastmath=True)
def scalar_loop(rounds: int, generator: np.random.Generator) -> np.ndarray:
    counts, row, column = np.zeros(4, np.int64), 0.0, 0.0
    for _ in range(rounds):
        i = int(generator.random() >= 1 / (1 + math.exp(-row)))
        j = int(generator.random() >= 1 / (1 + math.exp(-column)))
        counts[2 * i + j] += 1
        row, column = ALPHA * (row + STEPS[i, j]), ALPHA * (column + STEPS[j, i])
    return counts


def scalar(rounds: int = 5 * 10**6) -> Burst:
    generator = np.random.Generator(np.random.SFC64(1))
    return rounds, lambda: scalar_loop(rounds, generator)


def jax_scan(replicates: int = 4096, rounds: int = 4000) -> Burst:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    steps = jnp.asarray(STEPS)

    def play(state, key):
        row, column, counts = state
        draws = jax.random.uniform(key, (2, replicates), jnp.float64)
        i = (draws[0] >= jax.nn.sigmoid(row)).astype(int)
        j = (draws[1] >= jax.nn.sigmoid(column)).astype(int)
        counts += 2 * i + j == jnp.arange(4)[:, None]
        return (ALPHA * (row + steps[i, j]), ALPHA * (column + steps[j, i]), counts), None

    start = jnp.zeros(replicates), jnp.zeros(replicates), jnp.zeros((4, replicates), int)
    run = jax.jit(lambda keys: jax.lax.scan(play, start, keys)[0][2])
    keys = jax.random.split(jax.random.key(1), rounds)
    return replicates * rounds, lambda: run(keys).block_until_ready()


class PlainAgent(mesa.Agent):
    """The rule as it is usually typed, with NumPy."""

    def __init__(self, model: mesa.Model) -> None:
        super().__init__(model)
        self.scores = np.zeros(2)

    def choose(self) -> None:
        weights = np.exp(BETA * self.scores)
        self.action = int(self.random.random() >= weights[0] / weights.sum())

    def learn(self) -> None:
        self.scores[self.action] += self.model.payoffs[self.action][self.other.action]
        self.scores *= ALPHA


class LeanAgent(mesa.Agent):
    """The same on Python floats, which is faster."""

    def __init__(self, model: mesa.Model) -> None:
        super().__init__(model)
        self.scores = [0.0, 0.0]

    def choose(self) -> None:
        weights = [math.exp(BETA * score) for score in self.scores]
        self.action = int(self.random.random() >= weights[0] / sum(weights))

    def learn(self) -> None:
        self.scores[self.action] += self.model.payoffs[self.action][self.other.action]
        self.scores = [ALPHA * score for score in self.scores]


class PlainModel(mesa.Model):
    def __init__(self, agent: type) -> None:
        super().__init__(rng=1)
        self.row, self.column = agent(self), agent(self)
        self.row.other, self.column.other = self.column, self.row
        self.payoffs, self.counts = PAYOFFS.tolist(), [0] * 4

    def step(self) -> None:
        self.agents.do("choose")
        self.agents.do("learn")
        self.counts[2 * self.row.action + self.column.action] += 1


def plain_mesa(agent: type, rounds: int = 20_000) -> Burst:
    model = PlainModel(agent)
    return rounds, lambda: [model.step() for _ in range(rounds)]


@numba.njit
def draw_in_lanes(state: np.ndarray, totals: np.ndarray, rounds: int) -> None:
    for _ in range(2 * rounds):
        for lane in range(len(totals)):
            a, b, c, counter = state[lane], state[64 + lane], state[128 + lane], state[192 + lane]
            word = a + b + counter
            state[lane], state[64 + lane] = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3))
            state[128 + lane] = (c << np.uint64(24) | c >> np.uint64(40)) + word
            state[192 + lane] = counter + np.uint64(1)
            totals[lane] += (word >> np.uint64(11) << np.uint64(11)) * 2.0**-64


def random_numbers(rounds: int = 10**6) -> Burst:
    state, totals = np.random.PCG64(1).random_raw(256), np.zeros(64)
    return 64 * rounds, lambda: draw_in_lanes(state, totals, rounds)


def main() -> None:
    rounds, on_two_threads = compiled(64, 4 * 10**6, threads=2)
    two_threads = rounds / best_seconds(on_two_threads)
    with one_core():
        bursts = {
            "compiled engine, 64 replicates": compiled(64, 2 * 10**6),
            "compiled engine, one long run": compiled(1, 5 * 10**6),
            "its random numbers alone (SFC64 in 64 lanes)": random_numbers(),
            "JAX `scan` over 4,096 replicates, float64": jax_scan(),
            "scalar numba loop": scalar(),
            "plain Mesa model, scores in NumPy": plain_mesa(PlainAgent),
            "lean Mesa model, scores in Python floats": plain_mesa(LeanAgent),
        }
        rates = best_rates(bursts)
    engine = rates["compiled engine, 64 replicates"]
    rates["the engine on two threads and two cores, by the wall clock"] = two_threads
    print_table(
        ["way", "million rounds a second", "the engine is this many times as fast"],
        [[name, f"{rate / 1e6:.3g}", f"{engine / rate:,.2f}"] for name, rate in rates.items()],
    )
    headline.report()
    run = "import ipdsim; ipdsim.simulate(ipdsim.Match('{}'), rounds={})"
    print_table(
        ["rounds, 64 replicates", "peak memory, MB"],
        [[f"{n:,}", round(peak_megabytes(run.format(MATCH.row, n)))] for n in (10**4, 10**7)],
    )


if __name__ == "__main__":
    main()
