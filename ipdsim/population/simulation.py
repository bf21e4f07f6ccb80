"""``simulate_population``: play a population many times and count what its agents do."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np
from numpy.typing import NDArray

from ipdsim import options
from ipdsim.errors import InputError, UnsolvableError
from ipdsim.kernels.threads import Pacer, run_on_threads
from ipdsim.match import Horizon
from ipdsim.population import options as defaults
from ipdsim.population.estimates import Tallies
from ipdsim.population.replicate import Replicate, Run
from ipdsim.population.result import PopulationSimulation, Snapshot
from ipdsim.population.specification import Population
from ipdsim.progress import Advance, progress_bar
from ipdsim.simulation import MAX_RECORDED, available_cores, engine_for
from ipdsim.streams import random_lengths, resolve_seed

POINTS_PER_DECADE = 10
SHARED_BYTES = 600 * 10**6  # unless told, no more replicates run at once than fit in this
FIRST_CHUNK = 2**19  # moves; a few milliseconds in the compiled engine

Start = Callable[[int], AbstractContextManager[Run]]


def simulate_population(
    population: Population,
    *,
    rounds: int | None = None,
    replicates: int | None = None,
    burn_in: int = 0,
    continuation: float | None = None,
    seed: int | None = None,
    engine: str = "auto",
    threads: int | None = None,
    progress: bool = True,
) -> PopulationSimulation:
    """Play independent runs of ``rounds`` counted rounds (1,000 by default).

    The default replicates are 64, and down to 8 for large populations. With ``continuation`` each
    run draws one length for all its agents. No count depends on the engine or the threads.
    """
    if not isinstance(population, Population):
        raise InputError(f"population must be a Population, got {population!r}.")
    if rounds is None and continuation is None:
        rounds = defaults.DEFAULT_ROUNDS
    horizon, seed = Horizon(rounds, burn_in, continuation), resolve_seed(seed)
    count = options.REPLICATES(_default(population, horizon) if replicates is None else replicates)
    engine = engine_for(population.seated, options.ENGINE(engine))
    threads = None if threads is None else options.THREADS(threads)
    recorder = _Recorder(population, horizon, count, seed)
    if engine == "mesa":
        start, threads, chunk = _mesa(population, seed), 1, 1
    else:
        start, size = _compiled(population, seed)
        threads = threads or min(available_cores(), max(SHARED_BYTES // size, 1))
        chunk = max(FIRST_CHUNK // population.network.agents, 1)
    with progress_bar("Simulating", recorder.work, shown=progress) as advance:

        def play(replicate: int, pacer: Pacer) -> None:
            with start(replicate) as run:
                recorder.follow(replicate, run, pacer, chunk, advance)

        run_on_threads(play, range(count), min(threads, count))
    return PopulationSimulation.of(recorder.tallies(), seed, engine, recorder.snapshot)


def _default(population: Population, horizon: Horizon) -> int:
    length = horizon.burn_in + (horizon.rounds or 1 / (1 - (horizon.continuation or 0)))
    affordable = round(defaults.DEFAULT_MOVES / (population.network.agents * length))
    most = defaults.MOST_REPLICATES if horizon.rounds else defaults.MOST_SHORT_REPLICATES
    return min(max(affordable, defaults.FEWEST_REPLICATES), most)


def _compiled(population: Population, seed: int) -> tuple[Start, int]:
    """How to start a replicate, and the bytes that it takes."""
    from ipdsim.kernels.population_engine import CompiledRun, Template

    template = Template(population)

    def start(replicate: int) -> AbstractContextManager[Run]:
        return nullcontext(CompiledRun(template, Replicate(population, seed, replicate)))

    return start, template.bytes


def _mesa(population: Population, seed: int) -> Start:
    from ipdsim.agents.population import PopulationModel

    @contextmanager
    def start(replicate: int) -> Iterator[Run]:
        model = PopulationModel(population, seed, replicate)
        yield model
        model.__dict__.clear()  # Mesa 3.3 never frees a model, so leave it an empty one

    return start


class _Recorder:
    """Stops each replicate at its marks: the burn-in's end, half way, the end, then the points."""

    snapshot: Snapshot

    def __init__(self, population: Population, horizon: Horizon, count: int, seed: int) -> None:
        self.population, self.horizon = population, horizon
        self.points = _points(horizon.burn_in + horizon.rounds) if horizon.rounds else []
        kinds, actions = len(population.players), len(population.game.row)
        size = count * kinds * actions * (3 + len(self.points) + actions)
        if size > MAX_RECORDED:
            raise UnsolvableError(
                f"this simulation would record {size:,} numbers, and the limit is "
                f"{MAX_RECORDED:,}. Use fewer replicates or fewer kinds."
            )
        if horizon.rounds is None:
            lengths = random_lengths(seed, count, horizon.continuation or 0)
        else:
            lengths = np.full(count, horizon.rounds)
        self.ends = horizon.burn_in + np.column_stack([0 * lengths, lengths // 2, lengths])
        self.work = float(self.ends[:, -1].sum(dtype=float))
        self.plays = np.zeros((count, 3 + len(self.points), kinds, actions), np.int64)
        self.outcomes = np.zeros((count, kinds, actions, actions))

    def follow(self, replicate: int, run: Run, pacer: Pacer, chunk: int, advance: Advance) -> None:
        marks, played = [*self.ends[replicate].tolist(), *self.points], 0
        for index in sorted(range(len(marks)), key=marks.__getitem__):
            for first, last in pacer.chunks(played, marks[index], chunk):
                run.play(first, last)
                advance(last - first)
            played = marks[index]
            self.plays[replicate, index] = run.plays
            if index == 0:
                run.forget_meetings()
        meetings = run.meetings
        totals, kinds = meetings.sum(axis=(1, 2)), len(self.population.players)
        for own, other in np.ndindex(meetings.shape[1:]):
            shares = np.bincount(run.kinds, meetings[:, own, other] / totals, kinds)
            self.outcomes[replicate, :, own, other] = shares * (marks[2] - marks[0])
        if replicate == 0:
            cooperation = meetings[:, self.population.game.cooperative[0]].sum(axis=1) / totals
            self.snapshot = Snapshot(run.kinds.copy(), run.actions.astype(np.uint8), cooperation)

    def tallies(self) -> Tallies:
        opening, middle, end = self.plays[:, :3].swapaxes(0, 1)
        spans: NDArray[np.int64] = np.diff(self.plays[:, 3:], axis=1, prepend=0)
        points = np.array(self.points, np.int64)
        return Tallies(
            self.population, self.horizon, end - opening, end - middle, self.outcomes, points, spans
        )


def _points(rounds: int) -> list[int]:
    """Rounds that are evenly spaced on a log scale, with the powers of ten and the last."""
    steps = range(POINTS_PER_DECADE * len(str(rounds)) + 1)
    return sorted({min(round(10 ** (step / POINTS_PER_DECADE)), rounds) for step in steps})
