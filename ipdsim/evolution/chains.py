"""Independent chains of the process, on either engine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from ipdsim.core.cores import available_cores
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.progress import progress_bar
from ipdsim.core.uncertainty import Sample
from ipdsim.evolution.averages import UNSETTLED, Averages, Sums, long_run_averages
from ipdsim.evolution.kinds import COOPERATION, PAYOFF, Kinds
from ipdsim.kernels.threads import Pacer, run_on_threads
from ipdsim.simulation.plan import check_recorded
from ipdsim.specifications.evolution import EvolvingPopulation, RunningChain
from ipdsim.specifications.run import Run

FEWEST_CHAINS = 32
DEFAULT_UPDATES = 1_000_000  # of one chain. All of them then take a second or two
DEFAULT_GENERATIONS = 1000  # updates for each player, if that is more
FEWEST_MUTANTS = 100
MESA_SHARE = 1000  # Mesa's default steps are this many times fewer
MAX_MESA_LINKS = 500_000  # its agents hold each neighbour, some 200 MB
MAX_LINKS = 10_000_000  # a chain holds about 1 GB
LONGER = 4  # times the default steps, for one more try if the chains have not settled
POINTS = 300  # of the first chain's path
# Tables drawn for each rerun, and Student's 97.5% quantile for that many.
RERUNS, RERUN_QUANTILE = 8, 2.306

RERUN_NOTE = (
    "The intervals include the error of the simulated payoffs, found by running the chains again "
    "with other payoffs. That is too rough for standard errors."
)


class Path(NamedTuple):
    """``values[point, quantity]`` at these ``times``. Each is the mean since the time before."""

    times: Floats
    values: Floats


class Interpolation(NamedTuple):
    """The mutants whose matches stand for all, the matches worked out, and each average's error.

    The error is a standard deviation. It is part of the standard errors and the intervals.
    """

    anchors: int
    solved: int
    simulated: int
    match_replicates: int | None
    errors: Floats


@dataclass(frozen=True, eq=False)
class Chains:
    """What the chains found. ``counts[chain, kind]`` sums its players over the counted steps.

    Under rare mutations, further chains of trials give ``fixation``, whose quantities are the pairs
    [resident, mutant] row by row, from ``invasions[died out or fixed, resident, mutant]``.
    """

    seed: int
    replicates: int
    steps: int
    warm_up: int
    engine: str
    averages: Averages
    counts: NDArray[np.int64]
    path: Path
    fixation: Averages | None = None
    invasions: NDArray[np.int64] | None = None
    interpolation: Interpolation | None = None


def run_chains(kinds: Kinds, population: EvolvingPopulation, steps: int | None, run: Run) -> Chains:
    """``run`` has the seed."""
    engine = "mesa" if run.engine == "mesa" else "compiled"
    starts, count = population.starts, len(kinds.names)
    replicates = run.replicates or starts * max(2, math.ceil(FEWEST_CHAINS / starts))
    check_recorded(replicates * count * (3 if population.process.mutation else 2 * count), "kinds")
    threads = 1 if engine == "mesa" else run.threads
    run = replace(run, replicates=replicates, engine=engine, threads=threads)
    trials = steps or _default_steps(population, engine)
    found = _run(kinds, population, trials, run)
    if steps is None and UNSETTLED in found.averages.notes:
        found = _run(kinds, population, LONGER * trials, run)
    found = _with_trials(found, population, trials, run)
    if not kinds.sampled:
        return found
    drawn = (
        replace(population, payoffs=tables[PAYOFF], cooperation=tables[COOPERATION])
        for tables in kinds.drawn(RERUNS)
    )
    reruns = [
        _with_trials(_run(kinds, other, found.steps, run), other, trials, run) for other in drawn
    ]
    averages = _widened(found.averages, [rerun.averages for rerun in reruns], len(kinds.names) + 1)
    others = [rerun.fixation for rerun in reruns if rerun.fixation]
    fixation = found.fixation and _widened(found.fixation, others, len(found.fixation.values))
    return replace(found, averages=averages, fixation=fixation)


def _widened(found: Averages, reruns: Sequence[Averages], shares: int) -> Averages:
    """The first ``shares`` quantities lie between 0 and 1."""
    spread = np.sqrt(np.mean([(rerun.values - found.values) ** 2 for rerun in reruns], axis=0))
    interval = found.widened(RERUN_QUANTILE * spread)
    interval[:, :shares] = interval[:, :shares].clip(0, 1)
    notes = *found.notes, RERUN_NOTE
    return replace(found, stderr=np.full(len(spread), np.nan), interval=interval, notes=notes)


def _run(kinds: Kinds, population: EvolvingPopulation, steps: int, run: Run) -> Chains:
    assert run.seed is not None
    seed, size, count = run.seed, population.process.size, len(kinds.names)
    begin = _engine(population, run.engine)
    warm_up = -(-steps // 3)
    marks = warm_up // 4, warm_up, warm_up + steps
    sums, path = play(lambda number: begin(population, seed, number, False), marks, run)
    counts = np.rint(sums.totals[:, 2, :count] - sums.totals[:, 1, :count]).astype(np.int64)
    scale = np.append(np.full(count, size), [1, 1])
    sums = replace(sums, totals=kinds.with_traits(sums.totals / scale))
    averages = long_run_averages(sums, population.starts, kinds.possible)
    path = Path(path.times, kinds.with_traits(path.values / scale))
    return Chains(seed, len(counts), steps, warm_up, run.engine, averages, counts, path)


def _with_trials(found: Chains, population: EvolvingPopulation, steps: int, run: Run) -> Chains:
    """Under rare mutations, as many chains again that try every pair of kinds in turn."""
    if population.process.mutation:
        return found
    seed, replicates, count = found.seed, found.replicates, len(population.payoffs)
    begin, size = _engine(population, run.engine), population.process.size
    invasions = np.zeros((replicates, 2, count, count), np.int64)
    trials = max(steps, count * (count - 1))  # so that every chain tries every pair

    def trial(number: int, pacer: Pacer) -> None:
        chain = begin(population, seed, replicates + number, True)
        _play_to(chain, 0, trials, pacer, advance)
        invasions[number] = chain.invasions

    with progress_bar("Trying mutants", replicates * trials, shown=run.progress) as advance:
        run_on_threads(trial, range(replicates), run.threads or available_cores())
    return replace(found, fixation=_fixation(invasions, size), invasions=invasions.sum(axis=0))


def play(
    begin: Callable[[int], RunningChain],
    marks: tuple[int, int, int],
    run: Run,
    points: int = POINTS,
) -> tuple[Sums, Path]:
    """The sums of ``run.replicates`` chains, and the path of the first."""
    assert run.replicates
    times = np.unique(np.linspace(0, marks[-1], points + 1).astype(np.int64)).tolist()
    totals: dict[int, dict[int, Floats]] = {}

    def work(number: int, pacer: Pacer) -> None:
        chain, done, seen = begin(number), 0, {}
        for mark in sorted({*marks, *(() if number else times)}):
            _play_to(chain, done, mark, pacer, advance)
            done, seen[mark] = mark, chain.totals.copy()
        totals[number] = seen

    with progress_bar("Evolving", run.replicates * marks[-1], shown=run.progress) as advance:
        run_on_threads(work, range(run.replicates), run.threads or available_cores())
    table = np.array([[totals[number][mark] for mark in marks] for number in range(run.replicates)])
    means = np.diff([totals[0][time] for time in times], axis=0) / np.diff(times)[:, None]
    return Sums(marks, table), Path(np.array(times[1:], float), means)


def _play_to(
    chain: RunningChain, done: int, last: int, pacer: Pacer, advance: Callable[[float], None]
) -> None:
    while done < last:
        for _ in pacer.chunks(0, 1, 1):  # which raises once another thread has stopped
            before, done = done, chain.advance(last)
            advance(done - before)


def _engine(
    population: EvolvingPopulation, engine: str
) -> Callable[[EvolvingPopulation, int, int, bool], RunningChain]:
    size, network = population.process.size, population.network
    if engine == "mesa":
        from ipdsim.agents.evolution import EvolutionModel

        if (links := network.link_count if network else math.comb(size, 2)) > MAX_MESA_LINKS:
            raise UnsolvableError(
                f"this population has {links:,} pairs that meet, and the mesa engine holds "
                f"{MAX_MESA_LINKS:,}. Use the compiled engine."
            )
        return EvolutionModel
    from ipdsim.kernels.evolution import CompiledChain

    if network and network.link_count > MAX_LINKS:
        raise UnsolvableError(
            f"{network} has {network.link_count:,} links, and evolve holds {MAX_LINKS:,}. "
            "Use fewer players or fewer neighbours."
        )
    return CompiledChain


def _default_steps(population: EvolvingPopulation, engine: str) -> int:
    size = population.process.size
    updates = max(DEFAULT_UPDATES, DEFAULT_GENERATIONS * size)
    updates //= MESA_SHARE if engine == "mesa" else 1
    if population.process.mutation:
        return updates
    # A neutral mutant lasts about 2 N log N updates.
    return max(round(updates / (2 * size * math.log(size))), FEWEST_MUTANTS)


def _fixation(invasions: NDArray[np.int64], size: int) -> Averages:
    """From ``invasions[chain, died out or fixed, resident, mutant]``. The diagonal is neutral."""
    count, possible = invasions.shape[-1], np.array([[0.0], [1.0]])
    figures = np.zeros((4, count, count))
    figures[[0, 2, 3]] = 1 / size
    for resident, mutant in np.argwhere(~np.eye(count, dtype=bool)):
        own = invasions[:, :, resident, mutant].astype(float)
        # Trials are independent, so no chain can stray further than chance takes it: no probes.
        usual = np.array([[own[:, 1].sum() / own.sum()]])
        found = Averages.of(Sample(own[:, 1:], own.sum(axis=1), possible, usual))
        figures[:, resident, mutant] = np.append(np.array([found.values, found.stderr]), found.ends)
    flat = figures.reshape(4, -1)
    return Averages(flat[0], None, flat[1], flat[2:])
