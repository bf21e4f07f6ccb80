"""The long run of a well-mixed population. A state is the number of players of each kind."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import comb, logsumexp

from analytic.core.arrays import Floats, Indices, log
from analytic.core.errors import UnsolvableError
from analytic.evolution.elimination import Moves, sparse_log_stationary
from analytic.evolution.fixation import log_abundance, log_fixation
from analytic.evolution.process import Process

MAX_STATES = 200_000
MAX_LINE = 10**6 + 1  # states of two kinds, which lie on a line and need no elimination
MAX_MOVES = 15_000_000  # about 1 GB while they are listed and sorted
MOST_GROUPED = 10  # kinds whose pairs and triples are tried as cuts


class LongRun(NamedTuple):
    """``meetings[i, j]`` is the chance that a random player is of kind i and its opponent of j.

    With mutation, ``counts[state, kind]`` lists the states and ``log_shares`` has the time in each.
    Under rare mutations there is the ``log_fixation`` that they follow from.
    """

    log_abundance: Floats
    meetings: Floats
    counts: Indices | None = None
    log_shares: Floats | None = None
    log_fixation: Floats | None = None

    @classmethod
    def of_residents(cls, log_chances: Floats) -> "LongRun":
        """Under rare mutations, from the logs of the fixation chances."""
        logs = log_abundance(log_chances)
        return cls(logs, np.diag(np.exp(logs)), log_fixation=log_chances)


def state_count(kinds: int, process: Process) -> int:
    return math.comb(process.size + kinds - 1, kinds - 1) if process.mutation else kinds


def check_states(kinds: int, process: Process) -> None:
    """Refuse a chain that is too large, before any of it is built."""
    states = state_count(kinds, process)
    most = MAX_LINE if kinds == 2 else MAX_STATES
    if kinds > 2:
        most = min(most, MAX_MOVES // (kinds * min(kinds, process.size)))
    if process.mutation and states > most:
        shown = f"{states:,}" if states < 10**15 else f"about 1e{math.log10(states):.0f}"
        raise UnsolvableError(
            f"{kinds:,} kinds at size {process.size:,} make {shown} states, and the limit is "
            f"{most:,}. Use a smaller size, leave out mutation for the limit of rare mutations, "
            "or simulate."
        )


def long_run(payoffs: Floats, process: Process) -> LongRun:
    kinds, size = len(payoffs), process.size
    if not process.mutation:
        return LongRun.of_residents(log_fixation(payoffs, process))
    check_states(kinds, process)
    tails = _tails(size, kinds)
    counts = -np.diff(tails, append=0)
    moves = _moves(payoffs, process, counts, tails)
    if kinds == 2:  # the flows between neighbouring states balance
        rising = moves.targets > moves.sources
        logs = np.append(0, np.cumsum(moves.logs[rising] - moves.logs[~rising]))
        logs -= logsumexp(logs)
    else:
        logs = sparse_log_stationary(moves, _levels(counts))
    weighted = counts.T * np.exp(logs)
    pairs = weighted @ counts
    np.fill_diagonal(pairs, (weighted * (counts.T - 1)).sum(axis=1))
    abundance = logsumexp(logs + log(counts.T / size), axis=1)
    return LongRun(abundance, pairs / (size * (size - 1)), counts, logs)


def _tails(size: int, kinds: int) -> Indices:
    """[state, k]: the players of kinds k and later, in lexicographic order."""
    tails = np.array([[size]])
    for _ in range(kinds - 1):
        choices = tails[:, -1] + 1
        following = np.arange(choices.sum()) - np.repeat(choices.cumsum() - choices, choices)
        tails = np.column_stack([np.repeat(tails, choices, axis=0), following])
    return tails


def _moves(payoffs: Floats, process: Process, counts: Indices, tails: Indices) -> Moves:
    """In each, one player of kind ``old`` becomes one of kind ``new``."""
    kinds, size = len(payoffs), process.size
    sources, old, new = np.nonzero((counts > 0)[:, :, None] & ~np.eye(kinds, dtype=bool))
    # A state's number is the sum over k of C(tail + m - 1, m), with m = kinds - k. A move adds 1
    # to the tails between its two kinds, or takes 1 from them.
    m = kinds - np.arange(kinds)
    steps = np.rint(comb(np.arange(size + 1)[:, None] + m - 1, m - 1) * (m < kinds)).astype(int)
    up = steps[tails, np.arange(kinds)].cumsum(axis=1)
    down = steps[np.maximum(tails - 1, 0), np.arange(kinds)].cumsum(axis=1)
    targets = sources + np.where(
        new > old, up[sources, new] - up[sources, old], down[sources, new] - down[sources, old]
    )
    if not process.birth_death:  # only differences count, and these keep their digits
        payoffs = payoffs - payoffs.min()
    earned = (counts @ payoffs.T - np.diag(payoffs)) / (size - 1)
    if process.birth_death:
        births = counts * process.fitness(earned)
        copied = log(births / births.sum(axis=1, keepdims=True))[sources, new]
    else:
        lead = earned[sources, new] - earned[sources, old]
        copied = log(counts[sources, new] / (size - 1)) + process.log_copying(lead)
    logs = np.log(counts[sources, old] / size) + process.log_adopting(copied, kinds)
    return Moves(sources, targets, logs)


def _levels(counts: Indices) -> Indices:
    """The players in some groups of kinds. A move changes each by at most 1."""
    kinds = counts.shape[1]
    if kinds > MOST_GROUPED:
        return np.hstack([counts, counts.cumsum(axis=1)])
    sizes = range(1, min(kinds // 2, 3) + 1)
    groups = [list(group) for size in sizes for group in combinations(range(kinds), size)]
    return np.column_stack([counts[:, group].sum(axis=1) for group in groups])
