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


def play_probes(jobs: Sequence[Job]) -> list[Record | None]:
    """None for a job in which an agent fails.

    A user's agent need not be ready for a prelude, whose moves it may never make, or for more
    rounds than the run has. That must not cost the user the replicates, which have been played.
    """
    records: list[Record | None] = []
    for job in jobs:
        try:
            records.append(play_job(job, lambda rounds: None))
        except Exception:
            records.append(None)
    return records


def _model(job: Job, replicate: int) -> MatchModel:
    if job.preludes is None:
        return MatchModel(job.match, job.seed, job.first + replicate)
    stream, outcomes = int(job.preludes.streams[replicate]), job.preludes.outcomes[replicate]
    streak = Streak(stream) if outcomes[0] == SCRAMBLED else None
    model = MatchModel(job.match, job.seed, stream, _streak=streak)
    model.play_prelude(outcomes.tolist(), int(job.preludes.rounds[replicate]))
    return model


def play_job(job: Job, advance: Advance, tape: Tape | None = None) -> Record:
    recorder = tape and Recorder(tape)
    numbers = {label: number for number, label in enumerate(job.match.game.outcomes)}
    sequences = len(numbers) ** job.order
    counts = np.zeros((*job.marks.shape, sequences), np.int64)
    cooperation = np.zeros((*job.marks.shape, 2))
    finals = tuple(Final.empty(job, seat) for seat in (0, 1) if job.keep)
    for replicate, marks in enumerate(job.marks):
        model = _model(job, replicate)
        played, sequence, tally = 0, 0, [0] * sequences
        for index in np.argsort(marks):
            while rounds := min(ROUNDS_PER_REPORT, int(marks[index]) - played):
                for before in range(played, played + rounds):
                    if recorder:
                        recorder.step(model, replicate, before)
                    else:
                        model.step()
                    sequence = (sequence * len(numbers) + numbers[str(model.outcome)]) % sequences
                    tally[sequence] += 1
                played += rounds
                advance(rounds)
            counts[replicate, index] = tally
            cooperation[replicate, index] = model.row.cooperation, model.column.cooperation
        for seat, final in enumerate(finals):
            keep_final(model, seat, final, replicate)
    if recorder:
        recorder.flush()
    return Record(counts, cooperation, finals)
