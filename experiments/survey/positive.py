"""The long run of two learners in a 2x2 game, by a scheme that shares nothing with the solver.

Each lead is rounded at random to the two nearest nodes, which makes a true Markov chain. Wells are
the attractors of the mean dynamics. Mass is run forward from each, in logarithms, and what reaches
another well is counted and put back. The rounding adds spread, so the rates converge only in
proportion to the spacing: the scheme tells which wells share the long run, not its sixth digit.
On deep wells it does not converge at any affordable spacing, and gives no bounds: see ``escapes``.
"""

import math

import numba
import numpy as np
from scipy.special import log_expit, logsumexp, softmax

from experiments.survey.dynamics import alphas_of, attractors_of, chances_of, pushes_of

SPACINGS = 1.0, 0.5  # at a lead of 0, unless that would leave fewer than LEAST_NODES
LEAST_NODES = 40
MOST_CHANGE = 0.15  # of a log rate between them, past which its error is no longer in proportion
SHORTEST_STAY = 300  # rounds: putting mass back distorts an attractor that is left sooner


def bounds(match):
    """The least and greatest long-run frequencies that the scheme allows, if it applies."""
    wells = attractors_of(match)
    if len(wells) < 2:
        return None
    (coarse, _), (fine, frequencies) = (_solve(match, wells, spacing) for spacing in SPACINGS)
    if np.sort(fine.max(axis=1))[1] > -np.log(SHORTEST_STAY):
        return None
    leaving = np.array([coarse, fine]).max(axis=2)
    if not (np.abs(leaving[1] / leaving[0] - 1) < MOST_CHANGE).all():
        return None
    coarse, fine = _log_shares(coarse), _log_shares(fine)
    shares, doubt = 2 * fine - coarse, 2 * np.abs(fine - coarse) + 0.05
    favours = 2 * np.eye(len(wells)) - 1
    extremes = softmax(shares + np.vstack([favours, -favours]) * doubt, axis=1) @ frequencies
    # The frequencies inside a well have a first-order error of their own.
    return extremes.min(axis=0) - 0.02, extremes.max(axis=0) + 0.02


def _core(match, grids, well, wells):
    """For each seat, the nodes next to the well or within 1.5 standard deviations of it."""
    alphas, pushes, chances = alphas_of(match), pushes_of(match), chances_of(match, well[None])[0]
    variances = (pushes - (pushes @ chances)[:, None]) ** 2 @ chances
    radii = 1.5 * alphas * np.sqrt(variances / (1 - alphas**2))
    # That spread ignores how a mixed strategy corrects itself, and could reach the next well.
    radii = np.minimum(radii, np.sort(np.abs(wells - well).max(axis=1))[1] / 5)
    for grid, lead, radius in zip(grids, well, radii, strict=True):
        low, high = np.searchsorted(grid, [lead - radius, lead + radius])
        yield slice(max(low - 1, 0), high + 1)


def _solve(match, wells, spacing):
    """The log rates [from, to] between the wells, and their outcome frequencies."""
    grids = [
        _nodes(*seat, spacing) for seat in zip(alphas_of(match), pushes_of(match), strict=True)
    ]
    log_chances, matrix = _chain(match, grids)
    labels = np.full([len(grid) for grid in grids], -1)
    for label, well in enumerate(wells):
        labels[tuple(_core(match, grids, well, wells))] = label
    rounds = int(8 / (1 - alphas_of(match).max())) + 60
    rates, frequencies = [], []
    for label in range(len(wells)):
        mass, flows = _follow(*matrix, labels.ravel(), label, len(wells), rounds)
        rates.append(flows)
        frequencies.append(np.exp(logsumexp(log_chances + mass, axis=1) - logsumexp(mass)))
    return np.array(rates), np.array(frequencies)


def _nodes(alpha, pushes, spacing):
    ends = alpha / (1 - alpha) * np.array([min(pushes.min(), 0), max(pushes.max(), 0)])
    low, high = 8 * np.arcsinh(ends / 8)
    count = int(max(high - low, LEAST_NODES * SPACINGS[0]) / spacing)
    return 8 * np.sinh(np.linspace(low, high, count) / 8)


def _chain(match, grids):
    """Log chances [outcome, state], and for each state its sources with their log weights."""
    policies, moves = [], []
    for grid, alpha, pushes in zip(grids, alphas_of(match), pushes_of(match), strict=True):
        chosen = log_expit([grid, -grid])
        policies.append(
            logsumexp([chosen, chosen[::-1]], 0, [[[1 - match.noise]], [[match.noise]]])
        )
        place = np.interp(alpha * (grid + pushes[:, None]), grid, np.arange(len(grid)))
        below = np.minimum(place.astype(int), len(grid) - 2)
        moves.append([(below, 1 - place + below), (below + 1, place - below)])
    log_chances = (policies[0][:, None, :, None] + policies[1][:, None, :]).reshape(4, -1)
    targets, logs = [], []
    for row, row_weight in moves[0]:
        for column, column_weight in moves[1]:
            targets.append((row[:, :, None] * len(grids[1]) + column[:, None]).ravel())
            weights = (row_weight[:, :, None] * column_weight[:, None]).reshape(4, -1)
            with np.errstate(divide="ignore"):
                logs.append((log_chances + np.log(weights)).ravel())
    targets, size = np.concatenate(targets), log_chances.shape[1]
    order = np.argsort(targets, kind="stable")
    starts = np.searchsorted(targets[order], np.arange(size + 1))
    return log_chances, (starts, order % size, np.concatenate(logs)[order])


def _follow(starts, sources, logs, labels, own, count, rounds):
    """The log mass that was last in well ``own``, and the log rate at which it reaches each."""
    home = labels == own
    mass = np.where(home, -np.log(home.sum()), -np.inf)
    cores = [np.flatnonzero(labels == label) for label in range(count)]
    for _ in range(rounds):
        before, mass = mass, np.empty(len(mass))
        _round(starts, sources, logs, before, mass)
        flows = np.array([np.logaddexp.reduce(mass[core]) for core in cores])
        flows[own] = mass[(labels >= 0) & ~home] = -np.inf
        mass[home] = np.logaddexp(mass[home], np.logaddexp.reduce(flows) - np.log(home.sum()))
    return mass, flows


@numba.njit
def _round(starts, sources, logs, mass, following):
    """Whole arrays are left to the caller, as they are slow to compile."""
    for state in range(len(mass)):
        top, total = -math.inf, 0.0
        for entry in range(starts[state], starts[state + 1]):
            top = max(top, logs[entry] + mass[sources[entry]])
        for entry in range(starts[state], starts[state + 1]):
            term = logs[entry] + mass[sources[entry]]
            if term > top - 12:
                total += math.exp(term - top)
        following[state] = top + math.log(total) if total else top


def _log_shares(rates):
    """By the tree theorem, on a few wells. A rate that no path gave is put far below the rest."""
    rates = np.maximum(rates, len(rates) * rates[rates > -np.inf].min(initial=0) - 100)
    shares = np.full(len(rates), -np.inf)
    wells = np.arange(len(rates))
    for parents in np.ndindex(*[len(rates)] * len(rates)):
        ends = wells
        for _ in wells:
            ends = np.take(parents, ends)
        root = ends[0]
        if (ends == root).all() and parents[root] == root:
            shares[root] = np.logaddexp(shares[root], np.delete(rates[wells, parents], root).sum())
    return shares - logsumexp(shares)
