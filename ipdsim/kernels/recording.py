"""The compiled engine's record: replicates that have been counted are played again, and watched.

The match kernel is called for one round at a time, so it has no code for recording. Replicates
share a block only if all their rounds fit in one piece, which keeps the pieces in order.
"""

from collections.abc import Iterator

import numpy as np

from ipdsim.core.progress import Advance
from ipdsim.kernels.addresses import address_of, play_at
from ipdsim.kernels.alignment import aligned
from ipdsim.kernels.compiler import kernel
from ipdsim.kernels.engine import FIRST_CHUNK
from ipdsim.kernels.factory import match_kernel
from ipdsim.kernels.lanes import ACTION, COUNTS, Reals, Words
from ipdsim.kernels.seeding import generator_states
from ipdsim.kernels.starts import starts_of
from ipdsim.kernels.states import state_rows
from ipdsim.kernels.threads import Pacer, run_on_threads
from ipdsim.specifications.jobs import Job
from ipdsim.specifications.tape import Piece, Tape


def record(job: Job, tape: Tape, advance: Advance) -> None:
    """Write the tape of a job that has been played without a fault."""
    recorder = _Recorder(job, tape, advance)
    run_on_threads(recorder.play, _blocks(tape, recorder.width), 1)


def _blocks(tape: Tape, width: int) -> Iterator[Words]:
    recorded = np.flatnonzero(tape.ends > tape.skipped)
    lengths, first = tape.ends[recorded] - tape.skipped, 0
    while first < len(recorded):
        count = max(int((lengths[first : first + width].cumsum() <= tape.capacity).sum()), 1)
        yield recorded[first : first + count]
        first += count


class _Recorder:
    def __init__(self, job: Job, tape: Tape, advance: Advance) -> None:
        self.job, self.tape, self.advance = job, tape, advance
        shortest = (tape.ends - tape.skipped).min()
        lone = len(job.marks) == 1 or 2 * shortest > tape.capacity
        (self.start,) = starts_of(job.matches, lone, True, {})
        families, seats = self.start.layout.families, self.start.layout.seats
        self.generators = generator_states(job.seeds, len(job.marks), job.first)[0]
        self.width, self.kernel = seats[0].width, match_kernel(families, *seats, 1)
        # Each pair is a row of a piece's cells, and the row of the block that it copies.
        actions, weights, states = (list[tuple[int, int]]() for _ in range(3))
        self.scales, self.height = dict[int, int](), 0
        for seat, family in zip(seats, families, strict=True):
            state = state_rows(job.match, seat, family)
            actions.append((self.height, ACTION + seat.number))
            weights += enumerate(range(seat.weights, seat.rows), self.height + 1)
            self.height += 1 + seat.actions
            states += enumerate(state.rows, self.height)
            if state.scale != 1:
                self.scales[self.height] = state.scale
            self.height += len(state.rows)
        self.copies = [np.array(p, np.int64).reshape(-1, 2) for p in (actions, weights, states)]

    def play(self, replicates: Words, pacer: Pacer) -> None:
        tape, lanes, outcomes = self.tape, len(replicates), len(self.job.match.game.outcomes)
        address, width = address_of(self.kernel), self.width
        words = aligned(np.zeros((COUNTS + outcomes, width), np.int64))
        words[:ACTION, :lanes] = self.generators[replicates].T
        reals = aligned(self.start.reals.T.repeat(width, 1))
        stores = [
            aligned(store.repeat(width, 0) if family.by_lane else store.T.repeat(width, 1))
            for family, store in zip(self.start.layout.families, self.start.stores, strict=True)
        ]
        block = words.ravel(), reals.ravel(), stores[0].ravel(), stores[1].ravel()
        for first, last in pacer.chunks(0, tape.skipped, max(FIRST_CHUNK // outcomes, 1)):
            self.kernel(*block, lanes, first, last, False)
        ends = tape.ends[replicates]
        for first in range(tape.skipped, int(ends.max()), tape.capacity):
            pacer.check()
            lengths = np.minimum(ends - first, tape.capacity)
            places = lengths.cumsum() - lengths
            cells = np.empty((self.height, lengths.sum()))
            _watch(address, block, width, first, lengths, places, cells, *self.copies)
            for row, scale in self.scales.items():
                cells[row] /= scale
            rounds = np.arange(cells.shape[1]) + (first + 1 - places).repeat(lengths)
            tape.write(Piece(replicates.repeat(lengths), rounds, cells))
            self.advance(len(rounds))


@kernel
def _watch(
    address: int,
    block: tuple[Words, Reals, Reals, Reals],
    width: int,
    first: int,
    lengths: Words,
    places: Words,
    cells: Reals,
    actions: Words,
    weights: Words,
    states: Words,
) -> None:
    """Copy each lane's next ``lengths`` rounds to ``cells``, from its place on."""
    words, reals, lanes, longest = block[0], block[1], len(lengths), 0
    for lane in range(lanes):
        longest = max(longest, lengths[lane])
    for step in range(longest):
        for lane in range(lanes):
            for i in range(len(states) if step < lengths[lane] else 0):
                cells[states[i, 0], places[lane] + step] = reals[states[i, 1] * width + lane]
        play_at(address, (*block, lanes, first + step, first + step + 1, False))
        for lane in range(lanes):
            if step < lengths[lane]:
                place = places[lane] + step
                for i in range(len(actions)):
                    cells[actions[i, 0], place] = words[actions[i, 1] * width + lane]
                for i in range(len(weights)):
                    cells[weights[i, 0], place] = reals[weights[i, 1] * width + lane]
