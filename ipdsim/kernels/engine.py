"""The compiled engine: it packs the runs of many matches into lanes, and plays the blocks."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ipdsim.core.progress import Advance
from ipdsim.kernels import blocks
from ipdsim.kernels.blocks import NEVER, VECTOR, Block, Place, Readings, Schedule
from ipdsim.kernels.factory import match_kernel
from ipdsim.kernels.lanes import COUNTS, FAULT
from ipdsim.kernels.seeding import generator_states
from ipdsim.kernels.starts import Layout, Starts, starts_of
from ipdsim.kernels.states import Keeper
from ipdsim.kernels.threads import Pacer, run_on_threads
from ipdsim.specifications.jobs import (
    FREE,
    SCRAMBLED,
    SCRAMBLING_NOISE,
    Job,
    Record,
    imposed_actions,
)

ALIGNMENT = 64  # bytes; a vector that straddles two cache lines costs twice
FIRST_CHUNK = 2**15  # rounds times outcomes; a few milliseconds for any family
FEW_ROUNDS = 2**17  # of all lanes, which take about as long as it takes to start threads
SHARES = 16  # of the blocks for each thread, so that all finish at about the same time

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


class _Part(NamedTuple):
    """The matches of a job that have one layout."""

    number: int
    job: Job
    starts: Starts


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
            groups[recorded].append(_Part(index, job, starts))
    found = defaultdict(list)
    for parts in groups.values():
        records = _Batch(parts, advance, careful).play(threads)
        for part, record in zip(parts, records, strict=True):
            found[part.number].append((part.starts.members, record))
    return [_joined(found[index]) for index in range(len(jobs))]


def _joined(parts: Sequence[tuple[list[int], Record]]) -> Record:
    """One record from those of a job's members."""
    if len(parts) == 1:
        return parts[0][1]
    places = np.concatenate([members for members, _ in parts]).argsort()
    tables = zip(*((one.counts, one.cooperation, one.failed) for _, one in parts), strict=True)
    counts, cooperation, failed = (np.concatenate(table)[places] for table in tables)
    return Record(counts, cooperation, failed)


class _Batch:
    """Parts of one layout, whose lanes can share a block."""

    def __init__(self, parts: Sequence[_Part], advance: Advance, careful: bool) -> None:
        self.parts, self.advance = parts, advance
        job, self.layout = parts[0].job, parts[0].starts.layout
        families, seats = self.layout.families, self.layout.seats
        self.width, self.sequences = seats[0].width, len(job.match.game.outcomes) ** job.order
        self.strict = careful and job.preludes is None
        self.address = blocks.address_of(match_kernel(families, *seats, job.order))
        self.keepers = [
            Keeper(job, *pair) for pair in zip(seats, families, strict=True) if job.keep
        ]

    def play(self, threads: int) -> list[Record]:
        job, parts = self.parts[0].job, self.parts
        work = sum(
            part.job.work * len(part.starts.members) / len(part.job.matches) for part in parts
        )
        threads = threads if work > FEW_ROUNDS else 1
        self.schedule = _schedule(parts, self.width, threads, self.strict)
        marks, lanes = job.marks.shape[1], len(self.schedule.runs)
        self.read = Readings(
            np.zeros((marks, self.sequences, lanes), np.int64),
            np.zeros((0 if job.preludes else marks, 2, lanes)),
            np.zeros(len(self.schedule.reals), bool),
        )
        count = len(self.schedule.bounds) - 1
        shares = count if self.keepers else min(count, 1 if threads == 1 else SHARES * threads)
        edges = (share * count // shares for share in range(shares + 1))
        run_on_threads(self._play_blocks, pairwise(edges), min(threads, shares))
        finals, records, lane, match = tuple(keeper.final for keeper in self.keepers), [], 0, 0
        for part in parts:
            shape = len(part.starts.members), len(part.job.marks)
            own = slice(lane, lane := lane + shape[0] * shape[1])
            counts, cooperation = (
                table[..., own].reshape(*table.shape[:2], *shape).transpose(2, 3, 0, 1)
                for table in self.read[:2]
            )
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
            if self.strict:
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


def _schedule(parts: Sequence[_Part], width: int, threads: int, strict: bool) -> Schedule:
    """Lanes are numbered by part, match and run."""
    jobs, starts = [part.job for part in parts], [part.starts for part in parts]
    turns = max(job.preludes.outcomes.shape[1] if job.preludes else 1 for job in jobs)
    tables, counted = [], (0, 0, 0)
    for part in parts:
        tables.append(table := _tables(part, turns, *counted))
        sizes = len(part.starts.members), len(part.job.marks), len(table[4])
        counted = counted[0] + sizes[0], counted[1] + sizes[1], counted[2] + sizes[2]
    wanted, matches, runs, sources, generators, marks, preludes, actions, noises = map(
        _stacked, zip(*tables, strict=True)
    )
    layout, (lanes,) = starts[0].layout, wanted.nonzero()
    size = min(width, -(-len(lanes) // (threads * VECTOR)) * VECTOR)
    releases, meet = preludes, bool(jobs[0].preludes and jobs[0].preludes.relative)
    if meet := meet and _can_meet(layout):
        # A control and its probes are released together, and so take the same numbers in step.
        (controls,) = (preludes == 0).nonzero()
        kin = np.diff(controls, append=len(preludes))
        if meet := bool(kin.max() <= width):
            releases = np.maximum.reduceat(preludes, controls).repeat(kin)
            size = max(size, int(kin.max()))
    # A block runs until its longest lane ends, so lanes of like length go together.
    order = lanes[(-releases - marks[:, -1])[runs[lanes]].argsort(kind="stable")]
    if meet:
        bounds = _whole_groups((preludes[runs[order]] == 0).nonzero()[0].tolist(), len(order), size)
    else:
        bounds = [*range(0, len(order), size), len(order)]
    reals = _stacked([one.reals for one in starts])
    stores = _stacked([one.stores[0] for one in starts]), _stacked([o.stores[1] for o in starts])
    return Schedule(
        *(order, np.array(bounds), matches, runs, sources, generators, reals, stores),
        *(marks, releases, preludes, actions, noises, _places(layout), meet, strict),
    )


def _tables(part: _Part, turns: int, match: int, run: int, source: int) -> tuple[NDArray[Any], ...]:
    """A part's share of a ``Schedule``, if its matches, runs and generators count from these."""
    job, members = part.job, part.starts.members
    count, runs = len(members), np.arange(len(job.marks))
    if job.preludes is None:
        first, streams, wanted = job.first, runs, np.ones(count * len(runs), bool)
        rounds, actions = np.zeros_like(runs), np.full((len(runs), turns, 2), FREE)
        noises = np.zeros(len(runs))
    else:
        first = int(job.preludes.streams.min())
        streams, wanted = job.preludes.streams - first, job.preludes.wanted[members].ravel()
        outcomes = job.preludes.outcomes.take(np.arange(turns), axis=1, mode="clip")
        rounds = job.preludes.rounds
        actions = imposed_actions(outcomes, job.match.game.shape[1]).transpose(1, 2, 0)
        noises = SCRAMBLING_NOISE * (outcomes[:, 0] == SCRAMBLED)
    seeds, each = [job.seeds[member] for member in members], int(streams.max()) + 1
    generators = generator_states(seeds, each, first).reshape(count * each, -1)
    matches = np.arange(match, match + count).repeat(len(runs))
    sources = (np.arange(source, source + count * each, each)[:, None] + streams).ravel()
    numbers = (run + runs)[None].repeat(count, axis=0).ravel()
    return wanted, matches, numbers, sources, generators, job.marks, rounds, actions, noises


def _stacked(tables: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return np.ascontiguousarray(np.concatenate(tables) if len(tables) > 1 else tables[0])


def _can_meet(layout: Layout) -> bool:
    """Whether equal rows mean equal play from then on, in which no fault is left to find."""
    return not (any(layout.sizes) or any(family.explain for family in layout.families))


def _whole_groups(firsts: list[int], lanes: int, size: int) -> list[int]:
    """The bounds of blocks of at most ``size`` lanes, each of which begins at one of ``firsts``."""
    bounds = [0]
    while bounds[-1] + size < lanes:
        bounds.append(firsts[bisect_right(firsts, bounds[-1] + size) - 1])
    return [*bounds, lanes]


def _places(layout: Layout) -> tuple[Place, Place]:
    places = []
    for family, seat, action, size in zip(*layout, strict=True):
        steps = (size, 1) if family.by_lane else (1, seat.width)
        fallible = family.explain is not None
        places.append(Place(seat.weights, seat.weights + action, seat.rows, *steps, fallible))
    return places[0], places[1]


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
