"""``simulate``: play a match many times and count the outcomes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from ipdsim.core import options
from ipdsim.core.cores import available_cores
from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike
from ipdsim.core.streams import random_lengths
from ipdsim.simulation.driver import Engine, drive
from ipdsim.simulation.learned import Learned, worth_keeping
from ipdsim.simulation.plan import Plan, check_recorded
from ipdsim.simulation.probes import Probes, Search, probe_all
from ipdsim.simulation.result import Simulation, Trajectory, needs_probes
from ipdsim.simulation.support import Support, support_of
from ipdsim.specifications.jobs import Job, Record
from ipdsim.specifications.match import Match, check_match
from ipdsim.specifications.run import DEFAULT_RUN, Run
from ipdsim.specifications.tape import Tape

# With 64 runs of a million rounds these weigh as much as 9,000 evenly spaced samples, which fills
# a histogram of the two cooperation probabilities.
PICTURE_POINTS = 1000
PICTURE_NUMBERS = 2_000_000  # 16 MB
TAPE_COST = 100  # of a recorded round against a counted one, for the progress bar

Play = Callable[[Sequence[Job]], Sequence[Record]]
PlayProbes = Callable[[Sequence[Job]], Sequence[Record | None]]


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
    trajectory: int | Literal["auto"] = 0,
    record: bool | PathLike = False,
    record_rounds: tuple[int | None, int | None] | range | str | None = None,
    progress: bool = True,
) -> Simulation:
    """Play a match many times and count its outcomes.

    The counts depend on the seed, and never on the engine or the threads. If runs end at random,
    frequencies are total counts over total rounds.

    Parameters
    ----------
    match : Match
        The two players, the game and the noise.
    rounds : int, optional
        Counted rounds in each run: a million, unless this or ``continuation`` is given.
    replicates : int, optional
        Independent runs. The default is 64, or more if they end at random.
    burn_in : int, default 0
        Uncounted rounds before the counted ones.
    continuation : float, optional
        In place of ``rounds``, the chance that another round follows: at least 0 and below 1.
    order : int, default 1
        Count sequences of this many consecutive outcomes, from 1 to 8.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    engine : {"auto", "compiled", "mesa"}, default "auto"
        What plays. ``"auto"`` compiles, unless a player can only run as a Mesa agent.
    threads : int, optional
        Threads of the compiled engine. The default is all cores.
    trajectory : int or "auto", default 0
        Also keep the state of the runs at up to this many rounds, evenly spaced on a log scale.
        ``"auto"`` keeps as many as the picture needs.
    record : bool or path, default False
        True keeps every counted round in ``result.record``. A path that ends in .parquet or .csv
        writes them there.
    record_rounds : (first, last), range or str, optional
        Record these rounds only, as in ``(901, 1000)``. The burn-in's are numbered too.
    progress : bool, default True
        Whether a terminal shows the progress of long work.

    Returns
    -------
    Simulation
        Its ``frequencies`` and ``payoffs``, with 95% intervals. Print it for a table.

    Examples
    --------
    >>> from ipdsim import Match, simulate
    >>> result = simulate(Match("learner:alpha=0.5,beta=1"), rounds=10_000, seed=1)
    >>> round(result.frequencies["CC"], 3), round(result.stderr["CC"], 4)
    (0.142, 0.0008)
    >>> result = simulate(Match("tft", "alld"), rounds=3, replicates=1, record=True, engine="mesa")
    >>> result.record.query("seat == 'row'")["action"].tolist()
    ['C', 'D', 'D']
    """
    run = Run.of(locals())
    plan = replace(plan_match(match, run, trajectory), keeps=True)
    if record is False or record is None:
        if record_rounds is not None:
            raise InputError("record_rounds needs a record. Add record, with a file or True.")
        return simulate_all([plan], run)[0]
    from ipdsim.simulation.recording import Recording  # Arrow is slow to import

    recording = Recording(_job(plan), plan.horizon, record, record_rounds)
    with recording.taping() as tape:
        (simulation,) = drive([plan], run, partial(_play, tape=tape))
    return replace(simulation, recording=recording)


def plan_match(match: Match, run: Run, trajectory: int | Literal["auto"] = 0) -> Plan[Match]:
    """``auto`` records fewer points if the runs are many, and none if they end at random."""
    check_match(match)
    plan = Plan.of(match, run)
    width = len(plan.horizon.labels(match.game))
    if trajectory == "auto":
        affordable = PICTURE_NUMBERS // (plan.replicates * width)
        trajectory = min(PICTURE_POINTS, affordable) if plan.horizon.rounds else 0
    points = options.TRAJECTORY(trajectory)
    check_recorded(plan.replicates * (points + 3) * (width + 3), "a thinner trajectory")
    return replace(plan, trajectory=points) if points else plan


def simulate_all(plans: Sequence[Plan[Match]], run: Run = DEFAULT_RUN) -> list[Simulation]:
    """What ``simulate`` gives for each plan, with the lanes filled across plans."""
    return drive(plans, run, _play)


def _play(
    plans: Sequence[Plan[Match]], engine: Engine, tape: Tape | None = None
) -> list[Simulation]:
    """A ``tape`` is for a lone plan."""
    play, play_probes = _players(engine)
    jobs = [_job(plan) for plan in plans]
    for index, plan in enumerate(plans):
        if plan.keeps:
            jobs[index] = replace(jobs[index], keep=worth_keeping(jobs[index], engine.name))
    records = play(jobs) if tape is None else [_play_taped(jobs[0], engine, tape)]
    supports = [support_of(plan.subject, plan.horizon) for plan in plans]
    searches = {
        index: Search(plan.subject, plan.horizon, plan.seed, supports[index])
        for index, plan in enumerate(plans)
        if needs_probes(plan.replicates, supports[index])
    }
    found = dict(zip(searches, probe_all([*searches.values()], play_probes), strict=True))
    return [
        _summarise(plan, jobs[i], engine, records[i], supports[i], found.get(i))
        for i, plan in enumerate(plans)
    ]


def _players(engine: Engine) -> tuple[Play, PlayProbes]:
    """How an engine plays replicates, and probes. Each engine is slow to import."""
    if engine.name == "mesa":
        from ipdsim.agents import engine as mesa

        return lambda jobs: mesa.play(jobs, engine.advance), mesa.play_probes
    from ipdsim.kernels.engine import Memo, play

    threads, memo = engine.threads or available_cores(), Memo()
    return (
        lambda jobs: play(jobs, engine.advance, threads, memo),
        lambda jobs: play(jobs, lambda rounds: None, threads, memo),
    )


def _play_taped(job: Job, engine: Engine, tape: Tape) -> Record:
    if engine.name == "mesa":
        from ipdsim.agents.engine import play_job

        return play_job(job, engine.advance, tape)
    from ipdsim.kernels.recording import record

    # Writing takes nearly all the time, unless the window is short. So the bar follows both.
    taped = float(np.maximum(tape.ends - tape.skipped, 0).sum(dtype=float))
    share = job.work / (job.work + TAPE_COST * taped)
    play, _ = _players(engine._replace(advance=lambda rounds: engine.advance(share * rounds)))
    (counted,) = play([job])
    record(job, tape, lambda rounds: engine.advance(share * TAPE_COST * rounds))
    return counted


def _job(plan: Plan[Match]) -> Job:
    """Marks are the end of the burn-in, the trajectory's points and the end."""
    horizon = plan.horizon
    if horizon.rounds is None:
        lengths = random_lengths(plan.seed, plan.replicates, horizon.continuation or 0)
        marks = np.column_stack([0 * lengths, lengths])
    else:
        points = _trajectory_rounds(horizon.rounds, plan.trajectory)
        marks = np.array([[0, *points, horizon.rounds]]).repeat(plan.replicates, axis=0)
    # An engine counts a sequence in the round that ends it.
    return Job(
        plan.subject, plan.seed, marks + (horizon.burn_in + horizon.order - 1), horizon.order
    )


def _trajectory_rounds(rounds: int, points: int) -> list[int]:
    return sorted({round(rounds ** (1 - i / max(points - 1, 1))) for i in range(points)})


def _summarise(
    plan: Plan[Match],
    job: Job,
    engine: Engine,
    record: Record,
    support: Support,
    probes: Probes | None,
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
    again = partial(_play_again, engine.name, engine.threads)
    learned = Learned(plan, counts, record.finals, again, batched=engine.name != "mesa")
    found = counts, trajectory, support, probes
    return Simulation(plan.subject, plan.horizon, job.seed, engine.name, *found, ending=learned)


def _play_again(engine: str, threads: int | None, job: Job) -> Record:
    play, _ = _players(Engine(engine, threads, lambda rounds: None))
    return play([job])[0]
