"""Which wells of a chain can be left at all. No rate can tell 1e-30 from never, but the rule can.

A chance that fades to 0, as Bush and Mosteller's does, ends as rounding error. It counts as 0 if
moving the state by a rounding error would double it. A softmax of e^-100 does not.
"""

import math
import random
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from analytic.markov.chain import Chain
from analytic.markov.finite import FiniteChain
from analytic.markov.wells import Wells
from analytic.rules.adaptive import Table
from analytic.rules.play import Joint, played
from analytic.rules.product import Product

NUDGE = 1e-11  # of the way back to the start
WALKS = 12  # from each well, besides those that repeat one outcome
STRETCH = 50  # rounds of settling, after which play may be seen to have absorbed
LONGEST = 4000  # rounds in which play settles into a well, or walks out


def possible(table: Table, number: int) -> list[bool]:
    """[own action]: whether its chance is more than the rounding of 0."""
    logs = table.log_policy(number)
    if table.player.noise or all(log > math.log(NUDGE) or log == -math.inf for log in logs):
        return [log > -math.inf for log in logs]
    state, start = table.array([number, 0])
    try:
        nudged = table.player.log_policy(tuple((state + NUDGE * (start - state)).tolist()))
    except ValueError:  # the rule is defined only in the states that it reaches
        nudged = logs
    return [log > other - math.log(2) for log, other in zip(logs, nudged, strict=True)]


def absorbs(chain: Product) -> bool:
    """Whether repeating an outcome makes an action of a fitted player impossible."""
    fitted = (axis for axis in chain.axes if axis.dimension)
    return not all(all(possible(a.table, end)) for a in fitted for end in a.ends.values())


def ways_out(chain: Chain, wells: Wells) -> NDArray[np.bool_]:
    """[from, to]: whether play can get there, however rarely."""
    ways = np.eye(len(wells), dtype=bool)
    for well, anchor in enumerate(wells.anchors.tolist()):
        if isinstance(chain, FiniteChain):
            ways[well] = np.isin(wells.anchors, _descendants(chain, anchor))
        else:
            assert isinstance(chain, Product)
            ways[well] |= _walked(chain, wells, anchor)
    return ways


def _descendants(chain: FiniteChain, state: int) -> list[int]:
    seen, frontier = np.zeros(chain.size, bool), np.array([state])
    while len(frontier):
        seen[frontier] = True
        frontier = np.unique(
            chain.successors[:, frontier][chain.log_chances[:, frontier] > -np.inf]
        )
        frontier = frontier[~seen[frontier]]
    return np.flatnonzero(seen).tolist()


def _walked(chain: Product, wells: Wells, anchor: int) -> NDArray[np.bool_]:
    """The wells that possible outcomes lead to, once play has settled in this one."""
    row, column = tables = chain.axes[0].table, chain.axes[1].table

    @cache
    def options(pair: Joint) -> list[int]:
        both = product(possible(row, pair[0]), possible(column, pair[1]))
        return [outcome for outcome, each in enumerate(both) if all(each)]

    first, second = divmod(anchor, chain.shape[1])
    settled = chain.axes[0].nodes[first], chain.axes[1].nodes[second]
    for seed in range(min(4 * wells.settling, LONGEST) // STRETCH + 1):
        if len(options(settled)) > 1:
            settled = tuple(played(tables, [settled], STRETCH, seed)[:, -1, 0].tolist())
    generator, outcomes, passed = random.Random(0), range(chain.outcomes), set()
    likings = [[1.0 if x == liked else 1e-9 for x in outcomes] for liked in outcomes]
    likings += [[generator.random() ** 3 + 1e-9 for _ in outcomes] for _ in range(WALKS)]
    for liking in likings:
        pair = settled
        for time in range(1, min(int(12 * chain.memory) + 20, LONGEST)):
            (outcome,) = generator.choices(options(pair), [liking[x] for x in options(pair)])
            pair = row.step(pair[0], outcome), column.step(pair[1], outcome)
            if time % int(2 * chain.memory + 4) == 0:
                passed.add(pair)
    return np.asarray(np.any([wells.memberships @ chain.at(*pair) > 0.25 for pair in passed], 0))
