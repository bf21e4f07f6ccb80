"""The Mesa engine: one model per replicate, stepped from mark to mark."""

from collections.abc import Sequence

import numpy as np

from ipdsim.agents.model import MatchModel
from ipdsim.progress import Advance
from ipdsim.runs import Job, Record

ROUNDS_PER_REPORT = 1000


def play(jobs: Sequence[Job], advance: Advance) -> list[Record]:
    return [_play_job(job, advance) for job in jobs]


def _play_job(job: Job, advance: Advance) -> Record:
    counts = np.zeros((*job.marks.shape, len(job.match.game.outcomes)), np.int64)
    cooperation = np.zeros((*job.marks.shape, 2))
    for replicate, marks in enumerate(job.marks):
        model = MatchModel(job.match, job.seed, replicate)
        played = 0
        for index in np.argsort(marks):
            while rounds := min(ROUNDS_PER_REPORT, int(marks[index]) - played):
                for _ in range(rounds):
                    model.step()
                played += rounds
                advance(rounds)
            counts[replicate, index] = list(model.counts.values())
            cooperation[replicate, index] = model.row.cooperation, model.column.cooperation
        # Mesa 3.3 never frees a model, so the agents and their memories are taken off it.
        model.remove_all_agents()
        del model.row, model.column
    return Record(counts, cooperation)
