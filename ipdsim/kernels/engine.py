"""The compiled engine: it packs the replicates of many jobs into lanes, and plays the blocks."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ipdsim.core.errors import UnsolvableError
from ipdsim.core.progress import Advance
from ipdsim.core.streams import generator_state
from ipdsim.kernels.factory import family_of, match_kernel
from ipdsim.kernels.lanes import (
    ACTION,
    COUNTS,
    FAULT,
    FIRST_SEAT,
    IMPOSED,
    NOISE,
    WIDTH,
    Reals,
    Seat,
    Sitting,
)
from ipdsim.kernels.states import Keeper
from ipdsim.kernels.threads import Pacer, run_on_threads
from ipdsim.specifications.jobs import (
    FREE,
    SCRAMBLED,
    SCRAMBLING_NOISE,
    Job,
    Record,
    imposed_actions,
    table_entries,
)
from ipdsim.specifications.match import Match

NARROW, MANY_ENTRIES = 16, 2000  # 64 lanes of so many entries take 1 MB
VECTOR = 8  # lanes in the widest SIMD register
ALIGNMENT = 64  # bytes; a vector that straddles two cache lines costs twice
MAX_STORE = 3_500_000  # numbers per lane and seat, as in the largest Q-table: 1.8 GB for a block
FIRST_CHUNK = 2**15  # rounds times outcomes; a few milliseconds for any family

Memo = dict[Any, Any]


def play(
    jobs: Sequence[Job], advance: Advance, threads: int, memo: Memo | None = None
) -> list[Any]:
    """A ``Record`` for each job, or None for one of probes in which a rule fails.

    A rule need not be ready for a prelude, whose moves it may never make. Calls for one run
    can share a ``memo``, and then set each match up once.
    """
    records = _play(jobs, advance, threads, False, {} if memo is None else memo)
    flagged = [job for job, record in zip(jobs, records, strict=True) if record is None]
    again = iter(_play(flagged, advance, threads, True, {}))
    return [record or next(again) for record in records]


def _play(
    jobs: Sequence[Job], advance: Advance, threads: int, careful: bool, memo: Memo
) -> list[Record | None]:
    groups = defaultdict(list)
    for index, job in enumerate(jobs):
        start = Start(
            job, width_for(job) if len(jobs) > 1 or len(job.marks) > 1 else 1, careful, memo
        )
        groups[start.layout].append((index, start))
    records: dict[int, Record | None] = {}
    for members in groups.values():
        indices, starts = zip(*members, strict=True)
        records.update(zip(indices, _Batch(starts, advance, careful).play(threads), strict=True))
    return [records[index] for index in range(len(jobs))]


def width_for(job: Job) -> int:
    """Large Q-tables are played in narrow blocks, which stay in the second-level cache."""
    return NARROW if table_entries(job.match) > MANY_ENTRIES else WIDTH


class Start:
    """The column that each lane of a job starts from."""

    def __init__(self, job: Job, width: int, careful: bool, memo: Memo) -> None:
        self.job, match = job, job.match
        key = id(match), width
        if key not in memo:  # which keeps the match alive, so that no other gets its id
            memo[key] = match, *_column(match, width, careful, memo)
        _, self.families, self.seats, self.reals, self.stores = memo[key]
        sizes = tuple(map(len, self.stores))
        if max(sizes) > MAX_STORE:
            raise UnsolvableError(
                f"a player's memory takes {max(sizes):,} numbers, and the compiled engine holds "
                f"{MAX_STORE:,}. Shorten the memory, or use the mesa engine."
            )
        recorded = job.marks.shape[1], job.order, match.game.cooperative
        self.layout: tuple[Any, ...] = self.families, self.seats, len(self.reals), sizes, recorded
        if job.keep:  # such a job has its batch to itself
            self.layout += (id(job),)

    def laid_out(self, seat: int, stores: Reals) -> Reals:
        """A block's store, from ``stores[lane, row]``."""
        return aligned(stores if self.families[seat].by_lane else stores.T)


def _column(match: Match, width: int, careful: bool, memo: Memo) -> tuple[Any, ...]:
    """Both families, both seats, the rows of ``reals``, and both stores."""
    families, seats, stores, parts, height = [], [], [], [], 0
    for number, player in enumerate(match.seated):
        sitting = Sitting(match.game, number, width, careful=careful, memo=memo)
        families.append(family_of(player, sitting))
        rows, store = families[-1].start(player, sitting)
        (actions, others), weights = sitting.payoffs.shape, height + FIRST_SEAT
        seats.append(Seat(number, actions, others, width, weights, weights + actions))
        parts += [np.array([match.noises[number], *[1.0] * actions]), rows]
        stores.append(store)
        height = weights + actions + len(rows)
    return tuple(families), tuple(seats), np.concatenate(parts), stores


class _Batch:
    """Jobs of one layout, whose replicates can share a block."""

    def __init__(self, starts: Sequence[Start], advance: Advance, careful: bool) -> None:
        self.advance, self.careful = advance, careful
        self.sizes = [len(start.job.marks) for start in starts]
        self.job_of = np.repeat(np.arange(len(starts)), self.sizes)
        self.marks = np.concatenate([start.job.marks for start in starts])
        self.imposed, self.preludes = _preludes([start.job for start in starts])
        self.generators = generator_state(np.concatenate([start.job.words for start in starts]))
        self.reals = np.array([start.reals for start in starts])
        self.stores = [np.array([start.stores[seat] for start in starts]) for seat in (0, 1)]
        self.game = starts[0].job.match.game
        self.seats, self.width = starts[0].seats, starts[0].seats[0].width
        self.jobs, self.failed = [start.job for start in starts], set[int]()
        self.fallible = [
            (seat, family.explain)
            for seat, family in zip(self.seats, starts[0].families, strict=True)
            if family.explain
        ]
        self.start = start = starts[0]
        seated = zip(start.seats, start.families, strict=True)
        self.keepers = [Keeper(start.job, *pair) for pair in seated if start.job.keep]
        order = starts[0].job.order
        self.kernel = match_kernel(starts[0].families, *self.seats, order)
        self.counts = np.zeros((*self.marks.shape, len(self.game.outcomes) ** order), np.int64)
        self.cooperation = np.zeros((*self.marks.shape, 2))

    def play(self, threads: int) -> list[Record | None]:
        # A block runs until its longest lane ends, so lanes of like length go together.
        by_length = np.argsort(-self.marks[:, -1] - self.preludes, kind="stable")
        size = min(max(self.width, VECTOR), _whole_vectors(-(-len(by_length) // threads)))
        blocks = [by_length[first : first + size] for first in range(0, len(by_length), size)]
        run_on_threads(self._play_block, blocks, min(threads, len(blocks)))
        spans = starmap(slice, pairwise(accumulate(self.sizes, initial=0)))
        records = enumerate((self.counts[span], self.cooperation[span]) for span in spans)
        finals = tuple(keeper.final for keeper in self.keepers)
        return [None if job in self.failed else Record(*record, finals) for job, record in records]

    def _play_block(self, replicates: NDArray[np.intp], pacer: Pacer) -> None:
        filled = replicates.take(np.arange(self.width), mode="wrap")  # spare lanes go unread
        jobs, outcomes = self.job_of[filled], self.counts.shape[-1]
        words = aligned_zeros((COUNTS + outcomes) * self.width, np.int64).reshape(-1, self.width)
        words[:ACTION] = self.generators[filled].view(np.int64).T
        reals = aligned(self.reals[jobs].T)
        stores = [self.start.laid_out(seat, store[jobs]) for seat, store in enumerate(self.stores)]
        block = words.ravel(), reals.ravel(), stores[0].ravel(), stores[1].ravel()
        imposed, preludes = self.imposed[filled], self.preludes[filled]
        actions = imposed_actions(imposed, self.game.shape[1])
        words[IMPOSED:COUNTS] = actions[..., 0]
        noises = np.array([[seat.weights + NOISE] for seat in self.seats])
        reals[noises, (actions[..., 0] != FREE).any(axis=0)] = 0
        reals[noises, imposed[:, 0] == SCRAMBLED] = SCRAMBLING_NOISE
        turns = range(1, min(imposed.shape[1], preludes.max()))
        marks = self.marks[replicates] + self.preludes[replicates, None]
        lanes, played, releases = _whole_vectors(len(replicates)), 0, set(preludes.tolist()) - {0}
        for mark in sorted(releases.union(turns, np.unique(marks).tolist())):
            running = (marks[:, -1] >= mark).nonzero()[0]
            imposing = mark <= max(releases, default=-1)
            for first, last in pacer.chunks(played, mark, max(FIRST_CHUNK // outcomes, 1)):
                self.kernel(*block, lanes, first, last, imposing)
                self._check(reals, running, jobs)
                if self.failed and self.failed.issuperset(jobs[running].tolist()):
                    return
                self.advance(len(running) * (last - first))
            played = mark
            if mark in turns:
                words[IMPOSED:COUNTS, preludes > mark] = actions[:, preludes > mark, mark]
            if mark in releases:
                freed = preludes == mark
                words[:ACTION, freed] = self.generators[filled[freed]].view(np.int64).T
                words[IMPOSED:COUNTS, freed], words[COUNTS:, freed] = FREE, 0
                reals[noises, freed] = self.reals[jobs[freed], noises]
            due, index = (marks == mark).nonzero()
            self.counts[replicates[due], index] = words[COUNTS:, due].T
            if not releases:  # nothing reads a probe's
                self.cooperation[replicates[due], index] = self._cooperation(reals)[due]
            if self.keepers and len(ended := np.flatnonzero(marks[:, -1] == mark)):
                for keeper, store in zip(self.keepers, stores, strict=True):
                    keeper.take(reals, store, ended, replicates[ended])

    def _check(self, reals: Reals, running: NDArray[np.intp], jobs: NDArray[np.intp]) -> None:
        """Look for faults. A lane that plays on past its own end may have any."""
        for seat, explain in self.fallible:
            for lane in running[reals[seat.rows + FAULT, running] != 0]:
                job = self.jobs[jobs[lane]]
                if self.careful and job.preludes is None:
                    raise explain(job.match.seated[seat.number], seat, reals[seat.rows :, lane])
                self.failed.add(int(jobs[lane]))

    def _cooperation(self, reals: Reals) -> Reals:
        shares = []
        for seat, action in zip(self.seats, self.game.cooperative, strict=True):
            weights = reals[seat.weights : seat.rows]
            with np.errstate(all="ignore"):  # in a lane with a fault, which goes unread
                shares.append(weights[action] / weights.sum(axis=0))
        return np.transpose(shares)


def _preludes(jobs: Sequence[Job]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The imposed outcomes [replicate, round], padded to one length, and each prelude's rounds."""
    turns = np.arange(max(job.preludes.outcomes.shape[1] if job.preludes else 1 for job in jobs))
    outcomes, rounds = [], []
    for job in jobs:
        if job.preludes is None:
            outcomes.append(np.full((len(job.marks), len(turns)), FREE))
            rounds.append(np.zeros(len(job.marks), np.int64))
        else:
            outcomes.append(job.preludes.outcomes.take(turns, axis=1, mode="clip"))
            rounds.append(job.preludes.rounds)
    return np.concatenate(outcomes), np.concatenate(rounds)


def _whole_vectors(lanes: int) -> int:
    return -(-lanes // VECTOR) * VECTOR


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line."""
    itemsize = np.dtype(dtype).itemsize
    buffer = np.zeros(size + ALIGNMENT // itemsize, dtype)
    skip = -buffer.ctypes.data % ALIGNMENT // itemsize
    return buffer[skip : skip + size]


def aligned(table: NDArray[np.generic]) -> NDArray[Any]:
    """A contiguous copy that starts on a cache line."""
    copy = aligned_zeros(table.size, table.dtype).reshape(table.shape)
    copy[...] = table
    return copy
