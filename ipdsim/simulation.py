"""``simulate``: play a match many times and count the outcomes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ipdsim import options
from ipdsim.errors import InputError, UnsolvableError
from ipdsim.frozen import settle
from ipdsim.match import Horizon, Match, check_match
from ipdsim.players import Custom, Player
from ipdsim.progress import progress_bar
from ipdsim.results import Result, Table, show
from ipdsim.runs import Job, Record
from ipdsim.streams import random_lengths, resolve_seed
from ipdsim.support import certain_counts
from ipdsim.text import write_count
from ipdsim.uncertainty import standard_errors

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_RECORDED = 250_000_000  # numbers kept for one simulation: 2 GB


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

    A standard error is None where the runs cannot support one, and ``notes`` says why.
    """

    match: Match
    horizon: Horizon
    seed: int
    engine: str
    counts: NDArray[np.int64]
    frequencies: dict[str, float]
    stderr: dict[str, float | None]
    payoffs: tuple[float, float]
    notes: tuple[str, ...]
    trajectory: Trajectory | None

    @property
    def replicates(self) -> int:
        return len(self.counts)

    @property
    def heading(self) -> str:
        return run_heading(self.match, self.replicates, self.horizon, self.seed, self.engine)

    def report(self) -> Sequence[str | Table]:
        finest = min(filter(None, self.stderr.values()), default=None)
        rows = [
            [label, show(frequency, finest), show(self.stderr[label], finest)]
            for label, frequency in self.frequencies.items()
        ]
        return [
            self.heading,
            Table(["outcome", "frequency", "standard error"], rows),
            "Payoffs per round: row {:.6g}, column {:.6g}.".format(*self.payoffs),
            *self.notes,
        ]

    def to_dict(self) -> dict[str, Any]:
        names = "replicates", "seed", "engine", "frequencies", "stderr", "payoffs", "notes"
        own = {name: getattr(self, name) for name in names}
        return self.match.to_dict() | self.horizon.to_dict() | own

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"frequency": self.frequencies, "stderr": self.stderr}
        return pd.DataFrame(columns, dtype=float).rename_axis("outcome")

    def plot(self) -> "Figure":
        from ipdsim.plots.simulation import plot_simulation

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
) -> list[Simulation]:
    """What ``simulate`` gives for each plan, with the lanes filled across plans."""
    threads = available_cores() if threads is None else options.THREADS(threads)
    engines = [engine_for(plan.match.seated, options.ENGINE(engine)) for plan in plans]
    jobs = [_job(plan) for plan in plans]
    records = {}
    with progress_bar("Simulating", sum(job.work for job in jobs), shown=progress) as advance:
        if "compiled" in engines:
            from ipdsim.kernels.engine import play as play_compiled

            chosen = [job for job, name in zip(jobs, engines, strict=True) if name == "compiled"]
            records["compiled"] = iter(play_compiled(chosen, advance, threads))
        if "mesa" in engines:
            from ipdsim.agents.engine import play as play_mesa

            chosen = [job for job, name in zip(jobs, engines, strict=True) if name == "mesa"]
            records["mesa"] = iter(play_mesa(chosen, advance))
    return [
        _summarise(plan, job, name, next(records[name]))
        for plan, job, name in zip(plans, jobs, engines, strict=True)
    ]


def run_heading(subject: object, replicates: int, horizon: Horizon, seed: int, engine: str) -> str:
    """Two lines that say what was run, and how."""
    runs = write_count(replicates, "replicate")
    return f"{subject}\n{runs} of {horizon}, seed {seed}, {engine} engine"


def available_cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def engine_for(seated: Sequence[Player], engine: str) -> str:
    """The engine that plays these players when ``engine`` is asked for."""
    custom = [player for player in seated if isinstance(player, Custom)]
    if custom and engine == "compiled":
        raise InputError(f"{custom[0]} is a Mesa agent, so it needs engine mesa or auto.")
    return "mesa" if custom or engine == "mesa" else "compiled"


def _default(horizon: Horizon) -> int:
    """The default replicates: more of them where runs end at random, up to the usual work."""
    if horizon.continuation is None:
        return options.DEFAULT_REPLICATES
    affordable = options.DEFAULT_REPLICATES * options.DEFAULT_ROUNDS * (1 - horizon.continuation)
    return min(max(round(affordable), options.DEFAULT_REPLICATES), options.DEFAULT_SHORT_REPLICATES)


def _job(plan: Plan) -> Job:
    """Marks are the end of the burn-in, the trajectory's points, the half way and the end."""
    horizon = plan.horizon
    if horizon.rounds is None:
        lengths = random_lengths(plan.seed, plan.replicates, horizon.continuation or 0)
        marks = np.column_stack([0 * lengths, lengths // 2, lengths])
    else:
        points = _trajectory_rounds(horizon.rounds, plan.trajectory)
        marks = np.tile([0, *points, horizon.rounds // 2, horizon.rounds], (plan.replicates, 1))
    # An engine counts a sequence in the round that ends it.
    return Job(plan.match, plan.seed, marks + horizon.burn_in + horizon.order - 1, horizon.order)


def _trajectory_rounds(rounds: int, points: int) -> list[int]:
    return sorted({round(rounds ** (1 - i / max(points - 1, 1))) for i in range(points)})


def _summarise(plan: Plan, job: Job, engine: str, record: Record) -> Simulation:
    game = plan.match.game
    labels = plan.horizon.labels(game)
    counted = record.counts - record.counts[:, :1]
    counts = counted[:, -1].copy()
    counts.flags.writeable = False
    totals = counts.sum(axis=0, dtype=float)
    frequencies = totals / totals.sum()
    certain = certain_counts(plan.match, plan.horizon)
    errors, notes = standard_errors(counts, counts - counted[:, -2], certain=certain)
    trajectory = None
    if plan.trajectory:
        trajectory = Trajectory(
            job.marks[0, 1:-2] - job.marks[0, 0],
            counted[:, 1:-2].swapaxes(0, 1),
            record.cooperation[:, 1:-2].swapaxes(0, 1),
        )
    stderr = [None if np.isnan(error) else error for error in errors.tolist()]
    return Simulation(
        match=plan.match,
        horizon=plan.horizon,
        seed=job.seed,
        engine=engine,
        counts=counts,
        frequencies=dict(zip(labels, frequencies.tolist(), strict=True)),
        stderr=dict(zip(labels, stderr, strict=True)),
        payoffs=game.mean_payoffs(frequencies),
        notes=tuple(notes),
        trajectory=trajectory,
    )
