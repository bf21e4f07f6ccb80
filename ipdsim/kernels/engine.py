"""The compiled engine: it packs the runs of many matches into lanes, and plays the blocks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.progress import Advance
from ipdsim.kernels import blocks
from ipdsim.kernels.addresses import address_of
from ipdsim.kernels.alignment import aligned_zeros
from ipdsim.kernels.blocks import NEVER, Block, Readings
from ipdsim.kernels.factory import match_kernel
from ipdsim.kernels.lanes import COUNTS, FAULT
from ipdsim.kernels.schedule import Part, schedule_of
from ipdsim.kernels.starts import starts_of
from ipdsim.kernels.states import Keeper
from ipdsim.kernels.threads import Pacer, run_on_threads
from ipdsim.specifications.jobs import Job, Record

FIRST_CHUNK = 2**15  # rounds times outcomes; a few milliseconds for any family
SHARES = 16  # of the blocks for each thread, so that all finish at about the same time
MOST_FILLED = 2**22  # numbers of the stores in a share, as Ctrl-C must wait for their filling

Memo = dict[Any, Any]


def play(
    jobs: Sequence[Job], advance: Advance, threads: int, memo: Memo | None = None
) -> list[Record]:
    """A ``Record`` for each job. A rule's fault is an error, or among probes fails its match.

    A rule need not be ready for a prelude, whose moves it may never make. Calls for one run
    can share a ``memo``, and then set the same ``matches`` up once.
    """
    records = _play(jobs, advance, threads, False, {} if memo is None else memo)
    flagged = [index for index, record in enumerate(records) if record.failed.any()]
    doubts = [np.flatnonzero(records[index].failed) for index in flagged]
    again = [jobs[index].of(members) for index, members in zip(flagged, doubts, strict=True)]
    redone = _play(again, advance, threads, True, {})
    for index, members, careful in zip(flagged, doubts, redone, strict=True):
        record = records[index] = replace(records[index], finals=careful.finals)
        record.counts[members], record.failed[members] = careful.counts, careful.failed
        record.cooperation[members] = careful.cooperation
    return records


def _play(
    jobs: Sequence[Job], advance: Advance, threads: int, careful: bool, memo: Memo
) -> list[Record]:
    groups = defaultdict(list)
    lone = sum(len(job.matches) * len(job.marks) for job in jobs) == 1
    for index, job in enumerate(jobs):
        key = id(job.matches), lone
        if key not in memo:  # which keeps the matches alive, so that no others get their id
            memo[key] = job.matches, starts_of(job.matches, lone, careful, memo)
        # A job that keeps its last states has its blocks to itself.
        kind = job.preludes and job.preludes.relative, job.keep and index + 1
        for starts in memo[key][1]:
            recorded = starts.layout, starts.reals.shape[1], job.marks.shape[1], job.order, kind
            groups[recorded].append((index, Part(job, starts)))
    found = defaultdict(list)
    for group in groups.values():
        records = _Lanes([part for _, part in group], advance, careful, threads).play()
        for (index, part), record in zip(group, records, strict=True):
            found[index].append((part.starts.members, record))
    return [_joined(found[index]) for index in range(len(jobs))]


def _joined(parts: Sequence[tuple[list[int], Record]]) -> Record:
    """One record from those of a job's members."""
    if len(parts) == 1:
        return parts[0][1]
    places = np.concatenate([members for members, _ in parts]).argsort()
    tables = zip(*((one.counts, one.cooperation, one.failed) for _, one in parts), strict=True)
    counts, cooperation, failed = (np.concatenate(table)[places] for table in tables)
    return Record(counts, cooperation, failed)


class _Lanes:
    """Those of parts with one layout, which can share a block."""

    def __init__(
        self, parts: Sequence[Part], advance: Advance, careful: bool, threads: int
    ) -> None:
        self.parts, self.advance = parts, advance
        job, self.layout = parts[0].job, parts[0].starts.layout
        families, seats = self.layout.families, self.layout.seats
        self.width, self.sequences = seats[0].width, len(job.match.game.outcomes) ** job.order
        self.address = address_of(match_kernel(families, *seats, job.order))
        self.keepers = [
            Keeper(job, *pair) for pair in zip(seats, families, strict=True) if job.keep
        ]
        self.schedule, self.threads = schedule_of(parts, threads, careful and not job.preludes)
        marks, lanes = job.marks.shape[1], len(self.schedule.runs)
        self.read = Readings(
            np.zeros((marks, self.sequences, lanes), np.int64),
            np.zeros((0 if job.preludes else marks, 2, lanes)),
            np.zeros(len(self.schedule.reals), bool),
        )

    def play(self) -> list[Record]:
        count, threads = len(self.schedule.bounds) - 1, self.threads
        filled = count * self.width * sum(self.layout.sizes)
        shares = max(1 if threads == 1 else SHARES * threads, filled // MOST_FILLED)
        shares = count if self.keepers else min(count, shares)
        edges = (share * count // shares for share in range(shares + 1))
        run_on_threads(self._play_blocks, pairwise(edges), threads)
        finals, records, lane, match = tuple(keeper.final for keeper in self.keepers), [], 0, 0
        for part in self.parts:
            shape = len(part.starts.members), len(part.job.marks)
            own = slice(lane, lane := lane + shape[0] * shape[1])
            counts = _by_match(self.read.counts[..., own], shape)
            cooperation = _by_match(self.read.cooperation[..., own], shape)
            failed = self.read.failed[match : (match := match + shape[0])]
            records.append(Record(counts, cooperation, failed, finals))
        return records

    def _play_blocks(self, span: tuple[int, int], pacer: Pacer) -> None:
        schedule, width = self.schedule, self.width
        row, column = (aligned_zeros(size * width, float) for size in self.layout.sizes)
        block = Block(
            aligned_zeros((COUNTS + self.sequences) * width, np.int64),
            aligned_zeros(schedule.reals.shape[1] * width, float),
            (row, column),
            np.zeros(width, np.int64),
            np.full(width, NEVER),
            np.zeros(width, np.int64),
            np.array([*span, 0]),
        )
        if not self.keepers:
            self._play_on(block, NEVER, pacer)
            return
        # One block, which pauses wherever lanes end.
        lanes = schedule.order[schedule.bounds[span[0]] : schedule.bounds[span[1]]]
        ends, reals = schedule.marks[lanes, -1], block.reals.reshape(-1, width)
        for played, end in pairwise([0, *sorted(set(ends.tolist()))]):
            self._play_on(block, end - played, pacer)
            if self.read.failed.any():
                return
            (ended,) = (ends == end).nonzero()
            for keeper, store in zip(self.keepers, block.stores, strict=True):
                keeper.take(reals, store.reshape(width, -1), ended, lanes[ended])

    def _play_on(self, block: Block, rounds: int, pacer: Pacer) -> None:
        """So many rounds, or until the last of the clock's blocks has ended."""
        for first, last in pacer.chunks(0, rounds, max(FIRST_CHUNK // self.sequences, 1)):
            played = blocks.play_on(self.address, self.schedule, self.read, block, last - first)
            if self.schedule.strict:
                self._explain(block)
            self.advance(played)
            if block.clock[blocks.BLOCK] == block.clock[blocks.LAST_BLOCK]:
                return

    def _explain(self, block: Block) -> None:
        """Raise the error of the first running lane with a fault."""
        reals, schedule = block.reals.reshape(-1, self.width), self.schedule
        for seat, family in zip(self.layout.seats, self.layout.families, strict=True):
            if family.explain is None:
                continue
            for slot in np.flatnonzero((block.due != NEVER) & (reals[seat.rows + FAULT] != 0)):
                matches = [part.job.matches[i] for part in self.parts for i in part.starts.members]
                player = matches[schedule.matches[block.lanes[slot]]].seated[seat.number]
                raise family.explain(player, seat, reals[seat.rows :, slot])


def _by_match(table: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    """[mark, column, lane] as [match, run, mark, column]."""
    return table.reshape(*table.shape[:2], *shape).transpose(2, 3, 0, 1)
