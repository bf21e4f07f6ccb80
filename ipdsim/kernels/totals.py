"""Very many runs of one match, where only their totals are wanted.

One block of lanes plays again and again, with its generators running on. That spares the engine's
setting up of each replicate, which costs far more than a short match does.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.streams import generator_state
from ipdsim.kernels.engine import Memo, Start, aligned, aligned_zeros, width_for
from ipdsim.kernels.factory import match_kernel
from ipdsim.kernels.lanes import ACTION, COUNTS, FAULT, IMPOSED, WIDTH
from ipdsim.specifications.jobs import FREE, Job
from ipdsim.specifications.match import Match


def total_counts(
    match: Match, seed: int, burn_in: int, lengths: Sequence[int], careful: bool = False
) -> NDArray[np.int64]:
    """[lane, outcome], after each of ``WIDTH`` lanes has played one run of every length."""
    job = Job(match, seed, np.zeros((WIDTH, 1), np.int64))
    start = Start(job, width := width_for(job), careful, Memo())
    play = match_kernel(start.families, *start.seats, 1)
    first = [aligned(np.tile(start.reals, (width, 1)).T)]
    first += [start.laid_out(i, np.tile(one, (width, 1))) for i, one in enumerate(start.stores)]
    tables, outcomes = [aligned(one) for one in first], len(match.game.outcomes)
    resets = [pair for pair in zip(tables, first, strict=True) if pair[0].size]
    seated = zip(start.seats, start.families, strict=True)
    fallible = [(seat, family.explain) for seat, family in seated if family.explain]
    faults = [tables[0][seat.rows + FAULT] for seat, _ in fallible]
    found = []
    for generators in generator_state(job.words).view(np.int64).reshape(-1, width, ACTION):
        words = aligned_zeros((COUNTS + outcomes) * width, np.int64).reshape(-1, width)
        words[:ACTION], words[IMPOSED:COUNTS] = generators.T, FREE
        block = words.ravel(), *(table.ravel() for table in tables)
        latest, counts = words[ACTION:IMPOSED], words[COUNTS:]
        for rounds in lengths:
            latest.fill(0)
            for table, fresh in resets:
                table[...] = fresh
            if burn_in:
                counted = counts.copy()
                play(*block, width, 0, burn_in, False)
                counts[...] = counted
            play(*block, width, burn_in, burn_in + rounds, False)
            for place, flags in enumerate(faults):
                if np.count_nonzero(flags):
                    if not careful:
                        return total_counts(match, seed, burn_in, lengths, careful=True)
                    seat, explain = fallible[place]
                    column = tables[0][seat.rows :, np.flatnonzero(flags)[0]]
                    raise explain(match.seated[seat.number], seat, column)
        found.append(counts.T)
    return np.concatenate(found)
