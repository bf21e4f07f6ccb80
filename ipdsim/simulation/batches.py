"""Plans that differ only in their players, payoffs, noise and seed are played as one ``Batch``.

Its counts, probes and estimates are arrays over its matches, so a match costs little beside its
rounds. One simulation is a batch of one.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ipdsim.core.cores import available_cores
from ipdsim.core.streams import random_lengths
from ipdsim.players import Automaton, Learner, QLearner
from ipdsim.simulation.driver import Engine
from ipdsim.simulation.evidence import Evidence
from ipdsim.simulation.learned import TOGETHER, Learned, worth_keeping
from ipdsim.simulation.plan import Plan
from ipdsim.simulation.probes import MAX_IMPOSED, Probes, Scripts, Search, probe_all
from ipdsim.simulation.result import Simulation, Trajectory, needs_probes
from ipdsim.simulation.support import Support, support_of
from ipdsim.specifications.jobs import Job, Record, table_entries
from ipdsim.specifications.match import Match
from ipdsim.specifications.tape import Tape

MANY_HELD = 2**23  # numbers in the memories of all players: 64 MB, of which there are a few copies
TAPE_COST = 100  # of a recorded round against a counted one, for the progress bar

Play = Callable[[Sequence[Job]], Sequence[Record]]


class Batch:
    """What was played for some ``plans``. Its ``evidence`` has a row for each."""

    def __init__(
        self,
        plans: Sequence[Plan[Match]],
        engine: Engine,
        record: Record,
        support: Support,
        probes: Probes | None,
    ) -> None:
        self.plans, self._engine, self._record = plans, engine, record
        counts = np.ascontiguousarray(record.counts[:, :, -1] - record.counts[:, :, 0])
        counts.flags.writeable = False
        unprobed = probes is None or probes.failed.all()
        self.evidence = Evidence(counts, support, None if unprobed else probes)
        self.failed = np.zeros(len(plans), bool) if probes is None else probes.failed

    def simulation(self, member: int) -> Simulation:
        plan, record, engine = self.plans[member], self._record, self._engine
        (counts, support, probes), trajectory = self.evidence, None
        if plan.trajectory:
            marked = record.counts[member].swapaxes(0, 1)
            trajectory = Trajectory(
                np.array(_trajectory_rounds(plan)),
                marked[1:-1] - marked[0],
                record.cooperation[member, :, 1:-1].swapaxes(0, 1),
            )
        again = partial(_play_again, engine.name, engine.threads)
        learned = Learned(plan, counts[member], record.finals, again, engine.name != "mesa")
        found = counts[member], trajectory, support, probes and probes.of(member)
        return Simulation(
            plan.subject, plan.horizon, plan.seed, engine.name, *found, ending=learned
        )


class _Group(NamedTuple):
    """Plans that can be a batch. They have no ``scripts`` if they need no probes."""

    plans: list[Plan[Match]]
    support: Support
    scripts: Scripts | None


def play_batches(
    plans: Sequence[Plan[Match]], engine: Engine, tape: Tape | None = None
) -> list[Batch]:
    """For each plan, the batch that it is in. A ``tape`` is for a lone plan."""
    return [batch for some in _portions(plans) for batch in _play_together(some, engine, tape)]


def _portions(plans: Sequence[Plan[Match]]) -> Iterator[Sequence[Plan[Match]]]:
    """An engine holds the first state of every match at once, which long memories make large."""
    first, held, lanes = 0, 0, 0
    for place, plan in enumerate(plans):
        if held > MANY_HELD and lanes >= TOGETHER:
            yield plans[first:place]
            first, held, lanes = place, 0, 0
        lanes += plan.replicates
        for seat, player in enumerate(plan.subject.seated):
            if isinstance(player, QLearner):
                held += table_entries(plan.subject)
            elif isinstance(player, Learner) and player.memory:
                held += player.memory * plan.subject.game.shape[seat]
    yield plans[first:]


def _play_together(plans: Sequence[Plan[Match]], engine: Engine, tape: Tape | None) -> list[Batch]:
    play, play_probes = _players(engine)
    numbers, groups = _grouped(plans)
    jobs = [job_for(alike) for alike, _, _ in groups]
    for index, (alike, _, _) in enumerate(groups):
        if alike[0].keeps:
            jobs[index] = replace(jobs[index], keep=worth_keeping(jobs[index], engine.name))
    records = play(jobs) if tape is None else [_play_taped(jobs[0], engine, tape)]
    searches = [
        scripts and Search(job, alike[0].horizon, scripts)
        for job, (alike, _, scripts) in zip(jobs, groups, strict=True)
    ]
    probe_all([search for search in searches if search], play_probes)
    batches = [
        Batch(alike, engine, record, support, search.found if search else None)
        for (alike, support, _), record, search in zip(groups, records, searches, strict=True)
    ]
    return [batches[number] for number in numbers]


def _grouped(plans: Sequence[Plan[Match]]) -> tuple[list[int], list[_Group]]:
    """The number of each plan's group, and the groups."""
    numbers, groups = [], list[_Group]()
    by_looks: dict[Hashable, int] = {}
    by_traits: dict[Hashable, int] = {}
    for place, plan in enumerate(plans):
        match, horizon = plan.subject, plan.horizon
        # Runs that end at random have lengths of their own.
        alone = place if plan.keeps or horizon.rounds is None else None
        game = match.game
        shared = horizon, plan.replicates, plan.trajectory, game.actions, game.cooperative, alone
        # Support and scripts depend on nothing else, unless on an automaton or a large game.
        row, column = match.seated
        scripted = isinstance(row, Automaton) or isinstance(column, Automaton)
        looks = shared, place if scripted or len(game.outcomes) > MAX_IMPOSED else None
        if (number := by_looks.get(looks)) is None:
            support = support_of(match, horizon)
            probed = needs_probes(plan.replicates, support)
            scripts = Scripts.of(match, horizon, support) if probed else None
            traits = shared, support.outcomes.tobytes(), support.fixed, scripts
            number = by_looks[looks] = by_traits.setdefault(traits, len(groups))
            if number == len(groups):
                groups.append(_Group([], support, scripts))
        groups[number].plans.append(plan)
        numbers.append(number)
    return numbers, groups


def job_for(plans: Sequence[Plan[Match]]) -> Job:
    """Marks are the end of the burn-in, the trajectory's points and the end."""
    plan, horizon = plans[0], plans[0].horizon
    if horizon.rounds is None:
        lengths = random_lengths(plan.seed, plan.replicates, horizon.continuation or 0)
        marks = np.column_stack([0 * lengths, lengths])
    else:
        marks = np.array([[0, *_trajectory_rounds(plan), horizon.rounds]]).repeat(
            plan.replicates, 0
        )
    marks += horizon.burn_in + horizon.order - 1  # a sequence counts in the round that ends it
    return Job([one.subject for one in plans], [one.seed for one in plans], marks, horizon.order)


def _trajectory_rounds(plan: Plan[Match]) -> list[int]:
    rounds, points = plan.horizon.rounds or 0, plan.trajectory
    return sorted({round(rounds ** (1 - i / max(points - 1, 1))) for i in range(points)})


def _players(engine: Engine) -> tuple[Play, Play]:
    """How an engine plays replicates, and probes. Each engine is slow to import."""
    if engine.name == "mesa":
        from ipdsim.agents import engine as mesa

        return partial(mesa.play, advance=engine.advance), partial(mesa.play, advance=_ignore)
    from ipdsim.kernels.engine import Memo, play

    compiled = partial(play, threads=engine.threads or available_cores(), memo=Memo())
    return partial(compiled, advance=engine.advance), partial(compiled, advance=_ignore)


def _ignore(rounds: float) -> None:
    """In place of a progress bar."""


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


def _play_again(engine: str, threads: int | None, job: Job) -> Record:
    play, _ = _players(Engine(engine, threads, _ignore))
    return play([job])[0]
