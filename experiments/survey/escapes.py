"""How long play stays with an attractor, from the likeliest sequence of outcomes that leaves it.

A sequence costs minus the log of its chance, and Dijkstra's method finds the cheapest that ends in
the basin of another attractor. Cells only decide which sequences are pursued: each keeps the exact
leads of its cheapest arrival. So the sequence is real, and no rounding can shorten the way out.

If it has n rounds and costs c, the log of the stay is at most about c. It is at least about
c - n ln 4, as there are 4^n sequences of that length. The deeper the well, the less that matters.
"""

import heapq
import math

import numba
import numpy as np

from experiments.survey.dynamics import alphas_of, pushes_of

CELLS = 250, 500  # along each lead
ONWARD = 3  # minus the log of a low chance that play goes on from the edge of the other basin


def log_stay(match, attractors, own):
    """The least and greatest log of the mean stay with ``attractors[own]``, among these."""
    alphas, pushes = alphas_of(match), pushes_of(match)
    reach = alphas / (1 - alphas) * np.abs(pushes).max(axis=1) + 1e-9
    gaps = np.abs(attractors - attractors[own]).sum(axis=1)
    given = alphas, pushes, float(match.noise), attractors, own, reach, gaps[gaps > 0].min() / 10
    (coarse, _), (cost, rounds) = (
        _cheapest(*given, cells, np.full(cells**2, np.inf), np.zeros(cells**2, bool))
        for cells in CELLS
    )
    if cost == math.inf:
        return 0.0, math.inf
    attempt = math.log(rounds + 1 / (1 - alphas.max()))  # the rounds from one try to the next
    return cost - rounds * math.log(4) - abs(coarse - cost), cost + attempt + ONWARD


@numba.njit
def _cheapest(alphas, pushes, noise, attractors, own, reach, near, cells, best, closed):
    """The cost and the rounds of the cheapest way out. Whole arrays would be slow to compile."""
    queue = [(0.0, 0, attractors[own, 0], attractors[own, 1])]
    while queue:
        cost, rounds, x, y = heapq.heappop(queue)
        here = _cell(x / reach[0], y / reach[1], cells)
        if closed[here]:
            continue
        closed[here] = True
        basin = _basin(alphas, pushes, noise, attractors, near, x, y)
        if basin >= 0 and basin != own:
            return cost, rounds
        for outcome in range(4):
            total, u, v = cost, x, y
            # An outcome whose step is smaller than a cell is repeated.
            for repeats in range(1, 200):
                total += _cost(-u if outcome // 2 else u, noise)
                total += _cost(-v if outcome % 2 else v, noise)
                u, v = alphas[0] * (u + pushes[0, outcome]), alphas[1] * (v + pushes[1, outcome])
                there = _cell(u / reach[0], v / reach[1], cells)
                if there != here:
                    if total < best[there]:
                        best[there] = total
                        heapq.heappush(queue, (total, rounds + repeats, u, v))
                    break
    return np.inf, 0


@numba.njit
def _cell(x, y, cells):
    """Of a point in [-1, 1]^2. Cells are ten times finer near 0, where the choice turns."""
    row, column = (math.asinh(10 * x) + 3) / 6, (math.asinh(10 * y) + 3) / 6
    return int(row * cells) * cells + int(column * cells)


@numba.njit
def _cost(margin, noise):
    """Minus the log chance that an action which leads by this margin is carried out."""
    if noise:
        return -math.log(_chance(margin, noise))
    return max(-margin, 0) + math.log1p(math.exp(-abs(margin)))


@numba.njit
def _chance(margin, noise):
    return noise + (1 - 2 * noise) / (1 + math.exp(-margin))


@numba.njit
def _basin(alphas, pushes, noise, attractors, near, x, y):
    """The attractor to which the mean dynamics lead, or -1 for none of these."""
    for _ in range(int(40 / (1 - max(alphas[0], alphas[1])))):
        for index in range(len(attractors)):
            if abs(x - attractors[index, 0]) + abs(y - attractors[index, 1]) < near:
                return index
        p, q = _chance(x, noise), _chance(y, noise)
        u, v = x, y
        for outcome, chance in enumerate((p * q, p * (1 - q), (1 - p) * q, (1 - p) * (1 - q))):
            u, v = u + chance * pushes[0, outcome], v + chance * pushes[1, outcome]
        # Half steps, or a mixed strategy's correction could overshoot for ever.
        x, y = (x + alphas[0] * u) / 2, (y + alphas[1] * v) / 2
    return -1
