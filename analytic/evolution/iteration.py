"""The stationary distribution of a chain that is too closely linked for elimination.

A state's traffic is the number of times that it is left in a unit of time, and a move's flow is the
number of times that it is made. A sweep passes each state's traffic on along its moves. That soon
settles a basin, the states whose largest flows lead to one peak, but it would take ages to shift
traffic between basins. So the basins are weighed as the states of a smaller chain, and so on down
to one that is solved by elimination: multilevel aggregation, with Anderson's extrapolation.

Nothing here proves that it converges. ``balance_error`` bounds the error of whatever comes out.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from analytic.core.arrays import Floats, Indices, log
from analytic.evolution.balance import balance_error
from analytic.evolution.elimination import Moves, dense_log_stationary

EPSILON = float(np.finfo(float).eps)
# The largest traffic is put near the top of the floats, which leaves 580 powers of ten below it.
MOST_TRAFFIC, LEAST_TRAFFIC = 1e290, 1e-290
LEAST_FLOW = 1e-305  # between basins, which must stay linked
DENSE_STATES = 128  # solved by elimination in a few milliseconds
FIRST_SWEEPS = 100  # which carry the start to every state
# Sweeps before the basins are weighed, and again after. On a long one-way loop too few of them make
# the weights swing for ever, so each round that does not come near adds as many again.
SWEEPS, MOST_SWEEPS = 8, 64
KEPT = 0.15  # of its traffic by a state in a sweep, or a periodic chain would never settle
CYCLES = 25  # of sweeping and weighing in a round, after which the basins are drawn again
ROUNDS = 20  # a minute or two for 100,000 states. Most chains take under five
NEAR = 0.03  # the change in a log below which a cycle is about linear, and can be extrapolated
FAR_CYCLES = 8  # with larger changes, which also end a round
# The work ends at a change of some hundreds of roundings, or a small one that no longer falls.
SETTLED, SMALL = 2e-13, 1e-11


class Basins(NamedTuple):
    """Each state's basin, the moves that cross to another, and the link that each belongs to."""

    labels: Indices
    crossing: Indices
    sources: Indices
    links: Indices
    pattern: csr_array  # [basin, basin], with an entry for each link


def iterated_log_stationary(moves: Moves, start: Floats) -> tuple[Floats, float]:
    """The log of each state's share but for a constant, and a bound on the error of any log odds.

    ``start`` is a guess at the traffic, from 0 to 1. The bound is infinite where there is none.
    """
    count = len(start)
    ends = moves.sources.astype(np.int32), moves.targets.astype(np.int32)
    jumps, leaving = _jumps(csr_array((np.exp(moves.logs), ends), (count, count)))
    traffic, last = _swept(jumps, start * MOST_TRAFFIC, FIRST_SWEEPS), np.inf
    sweeps = SWEEPS
    for _ in range(ROUNDS):
        traffic, change = _round(jumps, traffic, sweeps)
        if change < SETTLED or last / 10 < change < SMALL:
            break
        last = change
        if change > NEAR:
            sweeps = min(sweeps + SWEEPS, MOST_SWEEPS)
    # Two roundings part a flow from a share times a rate, and each enters a product once a state.
    error = balance_error(_with_entries(jumps, _flows(jumps, traffic))) + 2 * count * EPSILON
    return _log_ratio(traffic, leaving), error


def _with_entries(pattern: csr_array, entries: Floats) -> csr_array:
    return csr_array((entries, pattern.indices, pattern.indptr), pattern.shape)


def _sources(matrix: csr_array) -> Indices:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def _flows(jumps: csr_array, traffic: Floats) -> Floats:
    return np.asarray(jumps.data * traffic[_sources(jumps)])


def _jumps(rates: csr_array) -> tuple[csr_array, Floats]:
    """The chance of each move given that one is made, and the rate of making one."""
    leaving = rates.sum(axis=1)
    return _with_entries(rates, rates.data / leaving[_sources(rates)]), leaving


def _swept(jumps: csr_array, traffic: Floats, sweeps: int) -> Floats:
    arrivals = jumps.T
    for _ in range(sweeps):
        traffic = KEPT * traffic + (1 - KEPT) * (arrivals @ traffic)
    return np.maximum(traffic, LEAST_TRAFFIC)


def _times(traffic: Floats, logs: Floats) -> Floats:
    """Multiplied by e^logs, and by the constant that keeps the largest in its place."""
    sizes = np.log(traffic) - np.log(MOST_TRAFFIC)
    root = np.exp((logs - (sizes + logs).max()) / 2)
    return np.asarray(np.maximum(traffic * root * root, LEAST_TRAFFIC))


def _between(jumps: csr_array, traffic: Floats, basins: Basins) -> tuple[csr_array, Floats]:
    """The jumps and the traffic of the chain of basins."""
    flows = np.maximum(jumps.data[basins.crossing] * traffic[basins.sources], LEAST_FLOW)
    return _jumps(_with_entries(basins.pattern, np.bincount(basins.links, flows).astype(float)))


def _levels(jumps: csr_array, traffic: Floats) -> list[Basins]:
    """Join each state to the one with which it has its largest flow, and then the basins too."""
    if len(traffic) <= DENSE_STATES:
        return []
    flows, sources = _with_entries(jumps, _flows(jumps, traffic)), _sources(jumps)
    states, partners = np.arange(len(traffic)), (flows + flows.T).argmax(axis=1)
    joined = csr_array((np.ones(len(states)), (states, partners)), jumps.shape)
    count, labels = connected_components(joined, directed=False)
    if count == 1:
        return []
    left, entered = labels[sources].astype(np.intp), labels[jumps.indices]
    crossing = np.flatnonzero(left != entered)
    cells, links = np.unique((left * count + entered)[crossing], return_inverse=True)
    pattern = csr_array((np.ones(len(cells)), np.divmod(cells, count)), (count, count))
    basins = Basins(labels, crossing, sources[crossing], links, pattern)
    return [basins, *_levels(*_between(jumps, traffic, basins))]


def _cycled(jumps: csr_array, traffic: Floats, levels: list[Basins], sweeps: int) -> Floats:
    if len(traffic) <= DENSE_STATES:
        logs = dense_log_stationary(log(jumps.toarray()))
        return _times(np.ones(len(logs)), logs)
    traffic = _swept(jumps, traffic, sweeps)
    if levels:
        coarse, before = _between(jumps, traffic, levels[0])
        after = _cycled(coarse, before, levels[1:], sweeps)
        traffic = _times(traffic, _log_ratio(after, before)[levels[0].labels])
    return _swept(jumps, traffic, sweeps)


def _log_ratio(after: Floats, before: Floats) -> Floats:
    """But for a constant. Large logs would round away the digits of a ratio that is near 1."""
    (first, high), (second, low) = np.frexp(after), np.frexp(before)
    powers = high - low
    return np.asarray(np.log(first / second) + np.log(2) * (powers - powers[after.argmax()]))


def _round(jumps: csr_array, traffic: Floats, sweeps: int) -> tuple[Floats, float]:
    """The traffic after some cycles with the same basins, and how much the last changed it."""
    levels, base, far = _levels(jumps, traffic), traffic, 0
    steps: list[Floats] = []
    results: list[Floats] = []
    for _ in range(CYCLES):
        after = _cycled(jumps, traffic, levels, sweeps)
        step = _log_ratio(after, traffic)
        change = float(np.ptp(step))
        far += change > NEAR
        if change < SETTLED or far == FAR_CYCLES:
            break
        if change > NEAR:
            base, traffic, steps, results = after, after, [], []
            continue
        result = _log_ratio(after, base)
        steps.append(step - step.mean())
        results.append(result - result.mean())
        # Go to the mixture of the results whose steps most nearly cancel, but by e at most.
        weights = np.linalg.lstsq(np.diff(steps, axis=0).T, steps[-1])[0]
        traffic = _times(after, np.clip(-weights @ np.diff(results, axis=0), -1, 1))
    return after, change
