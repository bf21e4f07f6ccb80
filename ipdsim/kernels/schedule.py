"""From jobs to a ``Schedule``: the tables of their lanes, and which lanes share a block."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.kernels.blocks import Place, Schedule
from ipdsim.kernels.lanes import VECTOR, Reals, Words
from ipdsim.kernels.seeding import generator_states
from ipdsim.kernels.starts import Layout, Starts
from ipdsim.specifications.jobs import FREE, SCRAMBLED, SCRAMBLING_NOISE, Job, imposed_actions

FEW_ROUNDS = 2**17  # of all lanes, which take about as long as it takes to start threads


class Part(NamedTuple):
    """The matches of a job that have one layout."""

    job: Job
    starts: Starts


class _Tables(NamedTuple):
    """As in a ``Schedule``. A lane is played if it is ``wanted``."""

    wanted: NDArray[np.bool_]
    matches: Words
    runs: Words
    sources: Words
    generators: Words
    reals: Reals
    row_store: Reals
    column_store: Reals
    marks: Words
    preludes: Words
    actions: Words
    noises: Reals


def schedule_of(parts: Sequence[Part], threads: int, strict: bool) -> tuple[Schedule, int]:
    """The schedule, with lanes numbered by part, match and run, and the threads worth using."""
    tables, layout, probes = _joined(parts), parts[0].starts.layout, parts[0].job.preludes
    width, preludes = layout.seats[0].width, tables.preludes
    releases, least, meet = preludes, 1, False
    if probes and probes.relative and _can_meet(layout):
        # A control and its probes are released together, and so take the same numbers in step.
        (controls,) = (preludes == 0).nonzero()
        sizes = np.diff(controls, append=len(preludes))
        if meet := bool(sizes.max() <= width):
            releases, least = np.maximum.reduceat(preludes, controls).repeat(sizes), sizes.max()
    # A block runs until its longest lane ends, so lanes of like length go together.
    (lanes,) = tables.wanted.nonzero()
    lengths = (releases + tables.marks[:, -1])[tables.runs[lanes]]
    order = lanes[(-lengths).argsort(kind="stable")]
    threads = threads if lengths.sum(dtype=float) > FEW_ROUNDS else 1
    size = min(max(-(-len(order) // (threads * VECTOR)) * VECTOR, int(least)), width)
    if meet:
        bounds = _whole_streams((preludes[tables.runs[order]] == 0).nonzero()[0], len(order), size)
    else:
        bounds = [*range(0, len(order), size), len(order)]
    shared = {name: table for name, table in tables._asdict().items() if name in Schedule._fields}
    schedule = Schedule(
        order=order,
        bounds=np.array(bounds),
        stores=(tables.row_store, tables.column_store),
        releases=releases,
        places=_places(layout),
        meet=meet,
        strict=strict,
        **shared,
    )
    return schedule, min(threads, len(bounds) - 1)


def _joined(parts: Sequence[Part]) -> _Tables:
    turns = max(job.preludes.outcomes.shape[1] if job.preludes else 1 for job, _ in parts)
    tables, match, run, source = [], 0, 0, 0
    for part in parts:
        tables.append(own := _tables(part, turns, match, run, source))
        match += len(own.reals)
        run += len(own.marks)
        source += len(own.generators)
    joined: Any = tables[0] if len(tables) == 1 else map(np.concatenate, zip(*tables, strict=True))
    return _Tables(*map(np.ascontiguousarray, joined))


def _tables(part: Part, turns: int, match: int, run: int, source: int) -> _Tables:
    """Those of one part, if its matches, runs and generators count from these numbers."""
    job, (_, members, reals, stores) = part
    count, runs = len(members), np.arange(len(job.marks))
    if job.preludes is None:
        first, streams, wanted = job.first, runs, np.ones(count * len(runs), bool)
        preludes, actions = 0 * runs, np.full((len(runs), turns, 2), FREE)
        noises = np.zeros(len(runs))
    else:
        first = int(job.preludes.streams.min())
        streams, wanted = job.preludes.streams - first, job.preludes.wanted[members].ravel()
        outcomes = job.preludes.outcomes.take(np.arange(turns), axis=1, mode="clip")
        preludes = job.preludes.rounds
        actions = imposed_actions(outcomes, job.match.game.shape[1]).transpose(1, 2, 0)
        noises = SCRAMBLING_NOISE * (outcomes[:, 0] == SCRAMBLED)
    seeds, each = [job.seeds[member] for member in members], int(streams.max()) + 1
    return _Tables(
        wanted,
        np.arange(match, match + count).repeat(len(runs)),
        (run + runs)[None].repeat(count, axis=0).ravel(),
        (np.arange(source, source + count * each, each)[:, None] + streams).ravel(),
        generator_states(seeds, each, first).reshape(count * each, -1),
        reals,
        *stores,
        job.marks,
        preludes,
        actions,
        noises,
    )


def _can_meet(layout: Layout) -> bool:
    """Whether equal rows mean equal play from then on, in which no fault is left to find.

    Only a family with a store reads the number of the round, which a control's wait shifts.
    """
    return not (any(layout.sizes) or any(family.explain for family in layout.families))


def _whole_streams(controls: NDArray[np.intp], lanes: int, size: int) -> list[int]:
    """The bounds of blocks of at most ``size`` lanes, each of which begins with a control."""
    bounds, firsts = [0], controls.tolist()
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
