"""How often the intervals of ``simulate`` hold the exact value for the same horizon.

    python -m experiments.coverage [--seed 2028] [--draws 200] [--seeds 200] [--only GROUP]

Prints a Markdown table and the worst cases, and exits with 1 if a target is missed. The seed fixes
the survey's draws, the random automata and the runs. The estimator was tuned on 1, 2026 and 2027.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from experiments.benchmarks.timing import print_table
from experiments.survey.draws import draw
from ipdsim import Automaton, Match
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.uncertainty import Sample, estimate
from ipdsim.simulation.plan import Plan
from ipdsim.simulation.result import Simulation
from ipdsim.simulation.simulating import simulate_all
from ipdsim.solution import expected_frequencies
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.run import Run

REPLICATES = (4, 16, 64)
HORIZONS = (Horizon(100), Horizon(1000), Horizon(10_000))
OTHER_HORIZONS = (Horizon(100, burn_in=1000), Horizon(continuation=0.99), Horizon(300, order=2))
LEAST_COVERAGE, FAR, MOST_FAR, WIDEST = 0.9, 8, 1e-3, 1.3
NEAR_NORMAL = 0.5  # play mixes if the skewness and excess kurtosis of a run's mean are below this
ROUNDING = 1e-12

HARD = [
    Match("learner:alpha=0.99,beta=0.3", noise=0.05),
    Match("learner:alpha=0.9,beta=1,initial=4", "tft", game="pd", noise=0.01),
    Match("learner:alpha=0.9,beta=1,initial=-3", game="pd", noise=0.01),
    Match("learner:alpha=0.9,beta=1", game="pd"),
    Match("learner:alpha=0.95,beta=1"),
    Match("learner:alpha=0.8,beta=1"),
]
PAIRS = [
    *(("grim", "grim"), ("tft", "tft"), ("tft", "stft"), ("pavlov", "alld"), ("tf2t", "grim")),
    *(("gtft", "extort"), ("grim", "random:p=0.999"), ("allc", "allc")),
]
NOISES = (1e-5, 1e-3, 0.05)


@dataclass(frozen=True)
class Row:
    """One case at one number of replicates. Arrays have a value for each frequency and payoff."""

    group: str
    case: str
    replicates: int
    coverage: np.ndarray
    given: int  # standard errors
    far: int  # of those, how many are more than FAR of themselves from the exact value
    asked: int
    widths: np.ndarray  # median over ideal; empty unless play mixes


def random_automaton(generator: np.random.Generator) -> Automaton:
    """Up to six states, whose chances are often near 0 or 1, so that some are seldom reached."""
    states = generator.integers(2, 7)
    rare = 10 ** generator.uniform(-5, 0, states)
    chance = np.where(generator.random(states) < 0.5, rare, 1 - rare)
    transitions = generator.integers(states, size=(states, 2, 2))
    return Automaton(np.column_stack([chance, 1 - chance]), transitions)


def cases(seed: int, draws: int) -> Iterator[tuple[str, str, Match, tuple[Horizon, ...]]]:
    """Group, name, match and horizons."""
    generator = np.random.default_rng(seed)
    for match in HARD:
        yield "hard cases", str(match), match, HORIZONS + OTHER_HORIZONS
    for pair in PAIRS:
        for noise in NOISES:
            match = Match(*pair, game="pd", noise=noise)
            yield "automata", str(match), match, HORIZONS
    for index in range(draws // 10):
        match = Match(random_automaton(generator), random_automaton(generator), game="pd")
        yield "automata", f"random pair {index}", match, HORIZONS + OTHER_HORIZONS
    for index in range(draws):
        others = (OTHER_HORIZONS[index // 6 % len(OTHER_HORIZONS)],) if index % 5 == 0 else ()
        yield "survey", f"draw {index}", draw(seed, index), HORIZONS + others


def play(match: Match, horizon: Horizon, seeds: range) -> list[Simulation]:
    plans = [Plan(match, horizon, max(REPLICATES), seed) for seed in seeds]
    return simulate_all(plans, Run(threads=1, progress=False))


def weights_of(match: Match, horizon: Horizon) -> np.ndarray:
    """[sequence, quantity]: every frequency, then the two payoffs."""
    sequences, payoffs = len(horizon.labels(match.game)), match.game.payoffs.reshape(2, -1).T
    return np.hstack([np.eye(sequences), payoffs.repeat(sequences // len(payoffs), axis=0)])


def estimates(samples: list[Sample]) -> np.ndarray:
    """[mean, error, low or high; seed; quantity]. Like lengths share one call, which is quicker."""
    first, seeds = samples[0], len(samples)
    if all(np.array_equal(sample.lengths, first.lengths) for sample in samples):
        totals = np.hstack([sample.totals for sample in samples])
        possible = np.hstack([sample.possible for sample in samples])
        probes = np.hstack([[sample.probes.min(0), sample.probes.max(0)] for sample in samples])
        samples = [replace(first, totals=totals, possible=possible, probes=probes)]
    parts = [[one.mean, one.stderr, *np.transpose(one.interval)] for one in map(estimate, samples)]
    return np.array(parts, float).swapaxes(0, 1).reshape(4, seeds, -1)


def measure(group: str, case: str, results: list[Simulation]) -> Iterator[Row]:
    match, horizon = results[0].match, results[0].horizon
    weights = weights_of(match, horizon)
    try:
        frequencies, error = expected_frequencies(match, horizon)
    except UnsolvableError:
        print(f"No exact value to hold against: {case}, {horizon}")
        return
    exact, slack = frequencies @ weights, (error + ROUNDING) * abs(weights).sum(axis=0)
    counts = np.vstack([result.counts for result in results])
    lengths = counts.sum(axis=1, keepdims=True)
    residuals = (counts @ weights - lengths * exact) / lengths.mean()
    deviation = residuals.std(axis=0)
    mixes = deviation > slack
    shape = stats.skew(residuals[:, mixes]), stats.kurtosis(residuals[:, mixes])
    mixes[mixes] = (np.abs(shape) < NEAR_NORMAL).all(axis=0)
    for replicates in REPLICATES:
        # Neither a replicate nor a probe depends on how many replicates there are.
        runs = [replace(result, counts=result.counts[:replicates]) for result in results]
        means, errors, low, high = estimates([run.sample(weights) for run in runs])
        distances = abs(means - exact) - slack
        ideal = 2 * 1.96 * deviation / np.sqrt(replicates)
        yield Row(
            group,
            f"{case}, {horizon}",
            replicates,
            ((low - slack <= exact) & (exact <= high + slack)).mean(axis=0),
            int(np.isfinite(errors).sum()),
            int((distances > FAR * errors).sum()),
            errors.size,
            np.median(high - low, axis=0)[mixes] / ideal[mixes],
        )


def report(rows: list[Row]) -> bool:
    """Print the table and the worst cases, and say whether the targets are met."""
    table, met = [], True
    for group in dict.fromkeys(row.group for row in rows):
        for replicates in REPLICATES:
            part = [row for row in rows if (row.group, row.replicates) == (group, replicates)]
            coverage = np.concatenate([row.coverage for row in part])
            width = np.median(np.concatenate([row.widths for row in part]))
            given, far = sum(row.given for row in part), sum(row.far for row in part)
            met &= coverage.min() >= LEAST_COVERAGE
            met &= replicates < 16 or far <= MOST_FAR * given
            met &= replicates < 64 or width <= WIDEST
            shares = coverage.min(), coverage.mean(), given / sum(row.asked for row in part)
            cells = *(f"{share:.1%}" for share in shares), f"{far:,} of {given:,}", f"{width:.2f}"
            table.append([group, len(part), replicates, *cells])
    header = "group", "cases", "replicates", "least coverage", "mean coverage", "errors given"
    print_table([*header, f"over {FAR} errors off", "width"], table)
    for row in sorted(rows, key=lambda row: row.coverage.min())[:5]:
        print(f"Covers {row.coverage.min():.1%}: {row.case}, {row.replicates} replicates")
    for row in sorted(rows, key=lambda row: -row.far * (row.replicates >= 16))[:5]:
        print(f"{row.far} of {row.given} far off: {row.case}, {row.replicates} replicates")
    return bool(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2030)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--only", choices=["hard cases", "automata", "survey"])
    arguments = parser.parse_args()
    rows: list[Row] = []
    first = arguments.seed * 10**6
    for group, name, match, horizons in cases(arguments.seed, arguments.draws):
        for horizon in horizons:
            seeds = range(first, first := first + arguments.seeds)
            if arguments.only in (None, group):
                print(f"{name}, {horizon}", file=sys.stderr)
                rows += measure(group, name, play(match, horizon, seeds))
    return 0 if report(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
