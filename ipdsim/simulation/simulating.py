"""``simulate``: play a match many times and count the outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ipdsim.core import options
from ipdsim.core.cores import available_cores
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.frozen import settle
from ipdsim.core.progress import Advance, progress_bar
from ipdsim.core.results import Result, Table, show
from ipdsim.core.streams import random_lengths, resolve_seed
from ipdsim.core.text import write_count
from ipdsim.core.uncertainty import MIN_REPLICATES, Estimates, Floats, Sample, estimate
from ipdsim.players import Custom, Player
from ipdsim.simulation.probes import Probes, Search, probe_all
from ipdsim.simulation.support import Support, support_of
from ipdsim.specifications.jobs import Job, Record
from ipdsim.specifications.match import Horizon, Match, check_match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_RECORDED = 250_000_000  # numbers kept for one simulation: 2 GB
UNPROBED = (
    "The intervals allow for any play, as no probes could be played. An agent of your own must "
    "accept moves that it did not choose, and more rounds than the run has."
)


@dataclass(frozen=True)
class Trajectory:
    """The replicates at some of the counted ``rounds``.

    ``counts[point, replicate, outcome]`` are cumulative. ``cooperation[point, replicate, seat]``
    is the probability, before noise, with which the seat chose to cooperate in that round.
    """

    rounds: NDArray[np.int64]
    counts: NDArray[np.int64]
    cooperation: NDArray[np.float64]


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Outcome frequencies over all counted rounds, and ``counts[replicate, outcome]``.

    Each frequency, and each seat's payoff per round, has a 95% interval and a standard error. The
    error is None where the runs cannot support one, and ``notes`` says why. All are worked out from
    the counts and the ``probes`` when first asked for.
    """

    match: Match
    horizon: Horizon
    seed: int
    engine: str
    counts: NDArray[np.int64]
    trajectory: Trajectory | None
    support: Support
    probes: Probes | None

    @cached_property
    def frequencies(self) -> dict[str, float]:
        return dict(zip(self._labels, self._shares.tolist(), strict=True))

    @cached_property
    def stderr(self) -> dict[str, float | None]:
        return dict(zip(self._labels, self._of_frequencies.stderr, strict=True))

    @cached_property
    def interval(self) -> dict[str, tuple[float, float]]:
        return dict(zip(self._labels, self._of_frequencies.interval, strict=True))

    @cached_property
    def payoffs(self) -> tuple[float, float]:
        row, column = self._of_payoffs.mean
        return row, column

    @property
    def payoff_stderr(self) -> tuple[float | None, ...]:
        return self._of_payoffs.stderr

    @property
    def payoff_interval(self) -> tuple[tuple[float, float], ...]:
        return self._of_payoffs.interval

    @property
    def payoff_sample(self) -> Sample:
        """The ``sample`` of the two seats' payoffs."""
        return self.sample(self.match.game.payoffs.reshape(2, -1).T)

    @property
    def notes(self) -> tuple[str, ...]:
        unprobed = self.probes is None and needs_probes(self.replicates, self.support)
        return (self._of_frequencies.notes or self._of_payoffs.notes) + (
            (UNPROBED,) if unprobed else ()
        )

    def estimate(self, weights: ArrayLike) -> Estimates:
        """The mean per round of any function of the outcome, with its error and its interval.

        Parameters
        ----------
        weights : array [outcome] or [outcome, quantity]
            The function's value at each outcome or, with ``order``, at each outcome or sequence.

        Examples
        --------
        How often the row player cooperates:

        >>> result = simulate(Match("tft", "alld"), rounds=10, engine="mesa")
        >>> result.estimate([1, 1, 0, 0]).interval
        ((0.1, 0.1),)
        """
        return estimate(self.sample(weights))

    def sample(self, weights: ArrayLike) -> Sample:
        """What ``estimate`` rests on. Those of matches with one seed and horizon can be added."""
        table, sequences = np.asarray(weights, float), self.counts.shape[1]
        outcomes = len(self.match.game.outcomes)
        if table.ndim not in (1, 2) or len(table) not in (outcomes, sequences):
            raise InputError(
                f"weights needs a row for each of {outcomes} outcomes, got the shape {table.shape}."
            )
        table = table.reshape(len(table), -1).repeat(sequences // len(table), axis=0)
        reachable = table[self.support.sequences]
        possible = np.array([reachable.min(axis=0), reachable.max(axis=0)])
        return self._sample(lambda counts: counts @ table, possible)

    def _sample(self, measure: Callable[[Floats], Floats], possible: Floats) -> Sample:
        """``measure`` is linear, and ``possible`` is its range over single rounds."""
        counts, probes = self.counts.astype(float), self.probes
        totals, lengths = measure(counts), counts.sum(axis=1)
        mean = np.clip(totals.sum(axis=0) / lengths.sum(), *possible)
        if self.support.fixed:
            possible = np.array([mean, mean])
        if probes is None:
            return Sample(totals, lengths, possible, possible)
        untried = probes.untried * (possible - mean)
        reached = np.vstack([measure(probes.runs), mean + measure(probes.effects), mean + untried])
        return Sample(totals, lengths, possible, reached, probes.rounds)

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return self.horizon.labels(self.match.game)

    @cached_property
    def _shares(self) -> Floats:
        totals = self.counts.sum(axis=0, dtype=float)
        return np.asarray(totals / totals.sum())

    @cached_property
    def _of_frequencies(self) -> Estimates:
        possible = np.outer([0.0, 1.0], self.support.sequences)
        return estimate(self._sample(lambda counts: counts, possible))

    @cached_property
    def _of_payoffs(self) -> Estimates:
        return estimate(self.payoff_sample)

    @property
    def replicates(self) -> int:
        return len(self.counts)

    @property
    def heading(self) -> str:
        return run_heading(self.match, self.replicates, self.horizon, self.seed, self.engine)

    def report(self) -> Sequence[str | Table]:
        outcomes = zip(
            self.frequencies.values(), self.interval.values(), self.stderr.values(), strict=True
        )
        seats = zip(self.payoffs, self.payoff_interval, self.payoff_stderr, strict=True)
        return [
            self.heading,
            _table("outcome", "frequency", dict(zip(self.frequencies, outcomes, strict=True))),
            _table("seat", "payoff per round", dict(zip(("row", "column"), seats, strict=True))),
            *self.notes,
        ]

    def to_dict(self) -> dict[str, Any]:
        names = (
            *("replicates", "seed", "engine", "frequencies", "stderr", "interval"),
            *("payoffs", "payoff_stderr", "payoff_interval", "notes"),
        )
        own = {name: getattr(self, name) for name in names}
        return self.match.to_dict() | self.horizon.to_dict() | own

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        low, high = zip(*self.interval.values(), strict=True)
        columns = {"frequency": self.frequencies.values(), "stderr": self.stderr.values()}
        table = {name: list(values) for name, values in columns.items()}
        index = pd.Index(list(self.frequencies), name="outcome")
        return pd.DataFrame(table | {"low": low, "high": high}, index, dtype=float)

    def plot(self) -> "Figure":
        from ipdsim.simulation.picture import plot_simulation

        return plot_simulation(self)


@dataclass(frozen=True, init=False)
class Plan:
    """A checked request for a simulation. ``simulate_all`` runs many side by side."""

    match: Match
    horizon: Horizon
    replicates: int
    seed: int
    trajectory: int

    def __init__(
        self,
        match: Match,
        horizon: Horizon,
        replicates: int | None = None,
        seed: int | None = None,
        trajectory: int = 0,
    ) -> None:
        check_match(match)
        settle(
            self,
            match=match,
            horizon=horizon,
            replicates=options.REPLICATES(_default(horizon) if replicates is None else replicates),
            seed=resolve_seed(seed),
            trajectory=options.TRAJECTORY(trajectory),
        )
        if horizon.is_long_run:
            raise InputError("a simulation needs rounds or a continuation.")
        if self.trajectory and horizon.rounds is None:
            raise InputError("a trajectory needs rounds, as runs that end at random do not align.")
        size = self.replicates * (self.trajectory + 3) * (len(horizon.labels(match.game)) + 3)
        if size > MAX_RECORDED:
            raise UnsolvableError(
                f"this simulation would record {size:,} numbers, and the limit is "
                f"{MAX_RECORDED:,}. Use fewer replicates or a thinner trajectory."
            )


def simulate(
    match: Match,
    *,
    rounds: int | None = None,
    replicates: int | None = None,
    burn_in: int = 0,
    continuation: float | None = None,
    order: int = 1,
    seed: int | None = None,
    engine: str = "auto",
    threads: int | None = None,
    trajectory: int = 0,
    progress: bool = True,
) -> Simulation:
    """Play ``replicates`` independent runs of ``rounds`` counted rounds (a million by default).

    With ``continuation`` each run draws its own length, and frequencies are total over total.
    ``order=m`` counts sequences of m outcomes. ``trajectory=n`` also records the runs at up to n
    rounds, evenly spaced on a log scale. The counts never depend on the engine or the threads.
    """
    horizon = Horizon.of_run(rounds, burn_in, continuation, order)
    plan = Plan(match, horizon, replicates, seed, trajectory)
    return simulate_all([plan], engine=engine, threads=threads, progress=progress)[0]


def simulate_all(
    plans: Sequence[Plan],
    *,
    engine: str = "auto",
    threads: int | None = None,
    progress: bool = True,
    probe: bool = True,
) -> list[Simulation]:
    """What ``simulate`` gives for each plan, with the lanes filled across plans.

    ``probe=False`` is for callers that need only the counts: intervals then allow for any play.
    """
    threads = available_cores() if threads is None else options.THREADS(threads)
    engines = [engine_for(plan.match.seated, options.ENGINE(engine)) for plan in plans]
    jobs, results = [_job(plan) for plan in plans], {}
    with progress_bar("Simulating", sum(job.work for job in jobs), shown=progress) as advance:
        for name in sorted(set(engines)):
            chosen = [index for index, other in enumerate(engines) if other == name]
            play, play_probes = _players(name, advance, threads)
            records = play([jobs[index] for index in chosen])
            supports = {i: support_of(plans[i].match, plans[i].horizon) for i in chosen}
            searches = {
                i: Search(plans[i].match, plans[i].horizon, plans[i].seed, supports[i])
                for i in chosen
                if probe and needs_probes(plans[i].replicates, supports[i])
            }
            found = dict(zip(searches, probe_all([*searches.values()], play_probes), strict=True))
            for i, record in zip(chosen, records, strict=True):
                results[i] = _summarise(plans[i], jobs[i], name, record, supports[i], found.get(i))
    return [results[index] for index in range(len(plans))]


def needs_probes(replicates: int, support: Support) -> bool:
    return replicates >= MIN_REPLICATES and not support.fixed


def _players(
    engine: str, advance: Advance, threads: int
) -> tuple[
    Callable[[Sequence[Job]], Sequence[Record]], Callable[[Sequence[Job]], Sequence[Record | None]]
]:
    """How an engine plays replicates, and probes. Each engine is slow to import."""
    if engine == "mesa":
        from ipdsim.agents import engine as mesa

        return lambda jobs: mesa.play(jobs, advance), mesa.play_probes
    from ipdsim.kernels.engine import play

    return (
        lambda jobs: play(jobs, advance, threads),
        lambda jobs: play(jobs, lambda rounds: None, threads),
    )


def run_heading(subject: object, replicates: int, horizon: Horizon, seed: int, engine: str) -> str:
    """Two lines that say what was run, and how."""
    runs = write_count(replicates, "replicate")
    return f"{subject}\n{runs} of {horizon}, seed {seed}, {engine} engine"


def engine_for(seated: Sequence[Player], engine: str) -> str:
    """The engine that plays these players when ``engine`` is asked for."""
    custom = [player for player in seated if isinstance(player, Custom)]
    if custom and engine == "compiled":
        raise InputError(f"{custom[0]} is a Mesa agent, so it needs engine mesa or auto.")
    return "mesa" if custom or engine == "mesa" else "compiled"


def show_estimate(value: float, interval: tuple[float, float], stderr: float | None) -> list[str]:
    """Table cells for a value, its interval and its error, to the digits that mean something."""
    # An interval may be far wider on one side, which must not cost a small value its digits.
    quarter = (interval[1] - interval[0]) / 4
    error = stderr or min(quarter, max(abs(value) / 10 or quarter, quarter / 1000))
    shown = show(max(abs(value), 10 * error), error)
    if error and "e" not in shown:  # then a number near 0 keeps the notation of its neighbours
        decimals = len(shown.partition(".")[2])
        middle, low, high = (f"{number:z.{decimals}f}" for number in (value, *interval))
    else:
        middle, low, high = (show(number, error) for number in (value, *interval))
    return [middle, f"{low} to {high}", show(stderr, error)]


def _table(
    label: str, quantity: str, rows: Mapping[str, tuple[float, tuple[float, float], float | None]]
) -> Table:
    header = [label, quantity, "95% interval", "standard error"]
    return Table(header, [[name, *show_estimate(*row)] for name, row in rows.items()])


def _default(horizon: Horizon) -> int:
    """The default replicates: more of them where runs end at random, up to the usual work."""
    if horizon.continuation is None:
        return options.DEFAULT_REPLICATES
    affordable = options.DEFAULT_REPLICATES * options.DEFAULT_ROUNDS * (1 - horizon.continuation)
    return min(max(round(affordable), options.DEFAULT_REPLICATES), options.DEFAULT_SHORT_REPLICATES)


def _job(plan: Plan) -> Job:
    """Marks are the end of the burn-in, the trajectory's points and the end."""
    horizon = plan.horizon
    if horizon.rounds is None:
        lengths = random_lengths(plan.seed, plan.replicates, horizon.continuation or 0)
        marks = np.column_stack([0 * lengths, lengths])
    else:
        points = _trajectory_rounds(horizon.rounds, plan.trajectory)
        marks = np.tile([0, *points, horizon.rounds], (plan.replicates, 1))
    # An engine counts a sequence in the round that ends it.
    return Job(plan.match, plan.seed, marks + horizon.burn_in + horizon.order - 1, horizon.order)


def _trajectory_rounds(rounds: int, points: int) -> list[int]:
    return sorted({round(rounds ** (1 - i / max(points - 1, 1))) for i in range(points)})


def _summarise(
    plan: Plan, job: Job, engine: str, record: Record, support: Support, probes: Probes | None
) -> Simulation:
    counted = record.counts - record.counts[:, :1]
    counts = counted[:, -1].copy()
    counts.flags.writeable = False
    trajectory = None
    if plan.trajectory:
        trajectory = Trajectory(
            job.marks[0, 1:-1] - job.marks[0, 0],
            counted[:, 1:-1].swapaxes(0, 1),
            record.cooperation[:, 1:-1].swapaxes(0, 1),
        )
    return Simulation(
        plan.match, plan.horizon, job.seed, engine, counts, trajectory, support, probes
    )
