"""The long run on a small network. A state is the kind at every node.

``chances[node, neighbour]`` has rows that add up to 1. They weigh a player's payoffs, and choose
the neighbour that it copies, or that its offspring replaces.
"""

from itertools import permutations

import numpy as np
from scipy.special import logsumexp

from analytic.core.arrays import Floats, Indices, log
from analytic.evolution.elimination import Moves, sparse_log_stationary
from analytic.evolution.process import LEAST_FITNESS, Process
from analytic.evolution.stationary import LongRun

MAX_STATES = 4096  # about a second


def is_small(kinds: int, process: Process) -> bool:
    """Whether the chain, or the chains of all pairs together, are within the limit."""
    if process.size > np.log2(MAX_STATES):
        return False
    if process.mutation:
        return bool(kinds**process.size <= MAX_STATES)
    return bool(kinds * (kinds - 1) // 2 * 2**process.size <= 3 * MAX_STATES)


def long_run(payoffs: Floats, process: Process, chances: Floats) -> LongRun:
    """With mutation."""
    holds, moves = _chain(payoffs, process, chances)
    logs = sparse_log_stationary(moves, holds.sum(axis=1))
    meetings = np.einsum("s,sai,saj->ij", np.exp(logs), holds, chances @ holds) / process.size
    return LongRun(logsumexp(logs[:, None] + log(holds.mean(axis=1)), axis=0), meetings)


def log_fixation(payoffs: Floats, process: Process, chances: Floats) -> Floats:
    """[resident, mutant] on a connected network, for a mutant that arises as a mutation would.

    Both pure states are sent on at once to a state with one mutant, so that the time in each is in
    proportion to the chance of ending there.
    """
    size = process.size
    arising = log(chances.mean(axis=0) if process.birth_death else np.full(size, 1 / size))
    singles, last = 2 ** np.arange(size), 2**size - 1
    logs = np.full(payoffs.shape, -np.log(size))
    for resident, mutant in permutations(range(len(payoffs)), 2):
        own = payoffs[np.ix_([resident, mutant], [resident, mutant])]
        holds, moves = _chain(own, process, chances)
        restarts = np.repeat([0, last], size), np.tile(singles, 2), np.tile(arising, 2)
        again = Moves._make(map(np.concatenate, zip(moves, restarts, strict=True)))
        shares = sparse_log_stationary(again, _with_ends(holds[:, :, 1].sum(axis=1)))
        logs[resident, mutant] = shares[last] - np.logaddexp(shares[0], shares[last])
    barren = process.birth_death & (process.fitness(payoffs.T) == LEAST_FITNESS)
    return np.where(barren & (logs < np.log(LEAST_FITNESS) / 2), -np.inf, logs)


def _with_ends(mutants: Indices) -> Indices:
    """Levels for the chain that restarts. Its ends meet, so the count is folded in half."""
    return np.asarray(np.minimum(mutants, mutants.max() + 1 - mutants)[:, None])


def _chain(payoffs: Floats, process: Process, chances: Floats) -> tuple[Indices, Moves]:
    """Whether [state, node] holds each kind, and the moves."""
    kinds, size = len(payoffs), process.size
    digits = kinds ** np.arange(size)
    states = np.arange(kinds**size)[:, None] // digits % kinds
    holds = np.eye(kinds, dtype=np.intp)[states]
    earned = (payoffs[states] * (chances @ holds)).sum(axis=2)
    if process.birth_death:
        fitness = process.fitness(earned)
        births = log(fitness / fitness.sum(axis=1, keepdims=True))[:, None, :] + log(chances.T)
        chosen = logsumexp(births, axis=2, keepdims=True)  # [state, node]: that it is replaced
        models = births - chosen
    else:
        chosen = np.full((*states.shape, 1), -np.log(size))
        models = log(chances) + process.log_copying(earned[:, None, :] - earned[:, :, None])
    copied = np.logaddexp.reduce(models[..., None] + log(holds.astype(float))[:, None], axis=2)
    logs = chosen + process.log_adopting(copied, kinds)
    sources, node, new = np.nonzero((holds == 0) & (logs > -np.inf))
    targets = sources + (new - states[sources, node]) * digits[node]
    return holds, Moves(sources, targets, logs[sources, node, new])
