"""The Mesa engine: one model per replicate, stepped from mark to mark."""

from collections.abc import Sequence

import numpy as np

from ipdsim.agents.luck import Streak
from ipdsim.agents.model import MatchModel
from ipdsim.agents.recording import Recorder, keep_final
from ipdsim.core.progress import Advance
from ipdsim.specifications.jobs import SCRAMBLED, Final, Job, Record
from ipdsim.specifications.tape import Tape

ROUNDS_PER_REPORT = 1000


def play(jobs: Sequence[Job], advance: Advance) -> list[Record]:
    return [play_job(job, advance) for job in jobs]


def play_job(job: Job, advance: Advance, tape: Tape | None = None) -> Record:
    """An agent's error is raised, or among probes fails its match.

    A user's agent need not be ready for a prelude, whose moves it may never make, or for more
    rounds than the run has. That must not cost the user the replicates, which have been played.
    """
    shape = len(job.matches), *job.marks.shape
    record = Record(
        np.zeros((*shape, len(job.match.game.outcomes) ** job.order), np.int64),
        np.zeros((*shape, 2)),
        np.zeros(len(job.matches), bool),
        tuple(Final.empty(job, seat) for seat in (0, 1) if job.keep),
    )
    recorder = Recorder(tape) if tape else None
    for member in range(len(job.matches)):
        try:
            for run in range(len(job.marks)):
                if job.preludes is None or job.preludes.wanted[member, run]:
                    _play_run(job, member, run, record, advance, recorder)
        except Exception:
            if job.preludes is None:
                raise
            record.failed[member] = True
    if recorder:
        recorder.flush()
    return record


def _model(job: Job, member: int, run: int) -> MatchModel:
    match, seed = job.matches[member], job.seeds[member]
    if job.preludes is None:
        return MatchModel(match, seed, job.first + run)
    stream, outcomes = int(job.preludes.streams[run]), job.preludes.outcomes[run]
    streak = Streak(stream) if outcomes[0] == SCRAMBLED else None
    model = MatchModel(match, seed, stream, _streak=streak)
    model.play_prelude(outcomes.tolist(), int(job.preludes.rounds[run]))
    return model


def _play_run(
    job: Job, member: int, run: int, record: Record, advance: Advance, recorder: Recorder | None
) -> None:
    model, sequences = _model(job, member, run), record.counts.shape[-1]
    numbers = {label: number for number, label in enumerate(model.game.outcomes)}
    played, sequence, tally = 0, 0, [0] * sequences
    for index, mark in enumerate(job.marks[run].tolist()):
        while rounds := min(ROUNDS_PER_REPORT, mark - played):
            for before in range(played, played + rounds):
                if recorder:
                    recorder.step(model, run, before)
                else:
                    model.step()
                sequence = (sequence * len(numbers) + numbers[str(model.outcome)]) % sequences
                tally[sequence] += 1
            played += rounds
            advance(rounds)
        record.counts[member, run, index] = tally
        record.cooperation[member, run, index] = model.row.cooperation, model.column.cooperation
    for seat, final in enumerate(record.finals):
        keep_final(model, seat, final, run)
