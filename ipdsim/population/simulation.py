"""``simulate_population``: play a population many times and count what its agents do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ipdsim.core.cores import available_cores
from ipdsim.core.errors import InputError
from ipdsim.core.progress import Advance
from ipdsim.core.streams import random_lengths
from ipdsim.kernels.threads import Pacer, run_on_threads
from ipdsim.population.estimates import Counts, Tallies
from ipdsim.population.probes import plan_probes, twin
from ipdsim.population.result import PopulationSimulation, Snapshot
from ipdsim.simulation.driver import Engine, drive
from ipdsim.simulation.plan import Budget, Plan, check_recorded
from ipdsim.specifications import population_options as defaults
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.population import Population
from ipdsim.specifications.replicate import Replicate, RunningPopulation
from ipdsim.specifications.run import Run

POINTS_PER_DECADE = 10
SHARED_BYTES = 600 * 10**6  # unless told, no more replicates run at once than fit in this
FIRST_CHUNK = 2**19  # moves; a few milliseconds in the compiled engine
PROBE_LENGTHS = 3  # mean lengths, which one in twenty of the runs that end at random exceed
BUDGET = Budget(
    defaults.DEFAULT_ROUNDS,
    defaults.DEFAULT_MOVES,
    defaults.FEWEST_REPLICATES,
    defaults.MOST_REPLICATES,
    defaults.MOST_SHORT_REPLICATES,
    burn_in_share=1,
)

Start = Callable[[Replicate], RunningPopulation]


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
    """Play a population many times and count what its agents do.

    The counts depend on the seed, and never on the engine or the threads.

    Parameters
    ----------
    population : Population
        The kinds of agent, their network and the game.
    rounds : int, optional
        Counted rounds in each run: 1,000, unless this or ``continuation`` is given.
    replicates : int, optional
        Independent runs. The default is 64, down to 8 for large populations, and more if they end
        at random.
    burn_in : int, default 0
        Uncounted rounds before the counted ones.
    continuation : float, optional
        In place of ``rounds``, the chance that another round follows: at least 0 and below 1. Each
        run draws one length for all its agents.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    engine : {"auto", "compiled", "mesa"}, default "auto"
        What plays. ``"auto"`` compiles, unless a player can only run as a Mesa agent.
    threads : int, optional
        Threads of the compiled engine. The default is all cores.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Examples
    --------
    >>> from ipdsim import Population, simulate_population
    >>> coins = Population("random:p=0.3", network="ring:10")
    >>> round(simulate_population(coins, rounds=10, seed=1, engine="mesa").cooperation, 1)
    0.3
    """
    run = Run.of(locals())
    if not isinstance(population, Population):
        raise InputError(f"population must be a Population, got {population!r}.")
    plan = Plan.of(population, run, replace(BUDGET, agents=population.network.agents))
    return drive([plan], run, lambda plans, chosen: [_play(plan, chosen)])[0]


def _play(plan: Plan[Population], engine: Engine) -> PopulationSimulation:
    population = plan.subject
    recorder = _Recorder(population, plan.horizon, plan.replicates, plan.seed)
    if engine.name == "mesa":
        start, threads, chunk = _mesa(population, plan.seed), 1, 1
    else:
        start, size = _compiled(population)
        threads = engine.threads or min(available_cores(), max(SHARED_BYTES // size, 1))
        chunk = max(FIRST_CHUNK // population.network.agents, 1)
    share = plan.work / recorder.work  # which has the probes in it

    def play(number: int, pacer: Pacer) -> None:
        try:
            recorder.follow(number, start, pacer, chunk, lambda done: engine.advance(share * done))
        except Exception as error:
            # A user's agent or rule need not be ready for a prelude, which must not cost the runs.
            if number < plan.replicates or not (
                engine.name == "mesa" or isinstance(error, InputError)
            ):
                raise
            recorder.probed = False

    run_on_threads(play, range(recorder.runs), min(threads, recorder.runs))
    return PopulationSimulation.of(recorder.tallies(), plan.seed, engine.name, recorder.snapshot)


def _compiled(population: Population) -> tuple[Start, int]:
    """How to start a replicate, and the bytes that it takes."""
    from ipdsim.kernels.population_engine import CompiledRun, Template

    template = Template(population)
    return partial(CompiledRun, template), template.bytes


def _mesa(population: Population, seed: int) -> Start:
    from ipdsim.agents.population import PopulationModel, check_size

    check_size(population)
    return partial(PopulationModel, population, seed)


class _Recorder:
    """Plays the replicates and then the probes, which are numbered on from them."""

    snapshot: Snapshot

    def __init__(self, population: Population, horizon: Horizon, count: int, seed: int) -> None:
        self.population, self.horizon, self.count, self.seed = population, horizon, count, seed
        self.points = _points(horizon.burn_in + horizon.rounds) if horizon.rounds else [0]
        self.probes = plan_probes(population, count)
        self.probed = True
        self.runs = count + len(self.probes)
        kinds, actions = len(population.players), len(population.game.row)
        size = self.runs * kinds * (len(self.points) + actions + actions**2)
        check_recorded(size, "fewer kinds")
        if horizon.rounds is None:
            continuation = horizon.continuation or 0
            probed = [round(PROBE_LENGTHS / (1 - continuation)) if continuation else 1]
            lengths = np.array(
                [*random_lengths(seed, count, continuation), *probed * len(self.probes)]
            )
        else:
            lengths = np.full(self.runs, horizon.rounds)
        self.ends = horizon.burn_in + lengths
        self.work = float(self.ends.sum(dtype=float))
        self.moves = np.zeros((self.runs, kinds, actions), np.int64)
        self.outcomes = np.zeros((self.runs, kinds, actions, actions))
        self.history = np.zeros((self.runs, len(self.points), kinds), np.int64)

    def follow(self, number: int, start: Start, pacer: Pacer, chunk: int, advance: Advance) -> None:
        """A probe's prelude comes before the first round, and again before the first counted."""
        burn_in, end = self.horizon.burn_in, int(self.ends[number])
        probe = number - self.count
        setting = Replicate(self.population, self.seed, number if probe < 0 else twin(probe))
        prelude = None if probe < 0 else self.probes[probe].arrange(setting, end)
        run, played = start(setting), 0
        action = self.population.game.cooperative[0]
        points = {point: index for index, point in enumerate(self.points)}
        for mark in sorted({burn_in, end, *points}):
            for first, last in pacer.chunks(played, mark, chunk):
                run.play(first, last)
                advance(last - first)
            played = mark
            if mark in points:
                self.history[number, points[mark]] = run.plays[:, action]
            if mark == burn_in:
                self.moves[number] -= run.plays
                run.forget_meetings()
            if prelude and mark in (0, burn_in):
                prelude.perform(run, played)
        self.moves[number] += run.plays
        meetings = run.meetings
        totals, kinds = meetings.sum(axis=(1, 2)), len(self.population.players)
        for own, other in np.ndindex(meetings.shape[1:]):
            shares = np.bincount(run.kinds, meetings[:, own, other] / totals, kinds)
            self.outcomes[number, :, own, other] = shares * (end - burn_in)
        if number == 0:
            cooperation = meetings[:, action].sum(axis=1) / totals
            self.snapshot = Snapshot(run.kinds.copy(), run.actions.astype(np.uint8), cooperation)

    def tallies(self) -> Tallies:
        replicates, probes = (
            Counts(self.moves[runs], self.outcomes[runs], self.history[runs])
            for runs in (slice(self.count), slice(self.count, None if self.probed else 0))
        )
        points, plan = np.array(self.points), self.probes if self.probed else []
        return Tallies(self.population, self.horizon, points, replicates, probes, plan)


def _points(rounds: int) -> list[int]:
    """Rounds that are evenly spaced on a log scale, with 0, the powers of ten and the last."""
    steps = range(POINTS_PER_DECADE * len(str(rounds)) + 1)
    return sorted({0, *(min(round(10 ** (step / POINTS_PER_DECADE)), rounds) for step in steps)})
