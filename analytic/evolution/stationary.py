"""The long run of a well-mixed population. A state is the number of players of each kind."""

import math
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from analytic.core.arrays import Floats, Indices, log
from analytic.core.errors import UnsolvableError
from analytic.evolution.elimination import Moves, sparse_log_stationary
from analytic.evolution.fixation import log_abundance, log_fixation
from analytic.evolution.iteration import EPSILON, iterated_log_stationary
from analytic.evolution.process import Process

MAX_STATES = 200_000
MAX_LINE = 10**6 + 1  # states of two kinds, which lie on a line and need no elimination
MAX_MOVES = 15_000_000  # about 1 GB while they are listed and sorted
MAX_COUNTS = 50_000_000  # states times kinds: 400 MB a table
# Elimination keeps more digits, and up to either of these it is about as quick as iteration.
FEW_KINDS, FEW_STATES = 4, 3000
MAX_ERROR = 1e-6  # of the log odds from iteration. Once it has settled they are within about 1e-8
LEAST_MUTATION = 1e-250  # for iteration, where a move that underflows must be nothing beside it
MOST_GROUPED = 10  # kinds whose pairs and triples are tried as cuts


class LongRun(NamedTuple):
    """``meetings[i, j]`` is the chance that a random player is of kind i and its opponent of j.

    With mutation, ``counts[state, kind]`` lists the states and ``log_shares`` has the time in each.
    Under rare mutations there is the ``log_fixation`` that they follow from. If the shares come
    from iteration, the log odds of any set of states are within ``error``.
    """

    log_abundance: Floats
    meetings: Floats
    counts: Indices | None = None
    log_shares: Floats | None = None
    log_fixation: Floats | None = None
    error: float = 0.0

    @classmethod
    def of_residents(cls, log_chances: Floats) -> "LongRun":
        """Under rare mutations, from the logs of the fixation chances."""
        logs = log_abundance(log_chances)
        return cls(logs, np.diag(np.exp(logs)), log_fixation=log_chances)


def state_count(kinds: int, process: Process) -> int:
    return math.comb(process.size + kinds - 1, kinds - 1) if process.mutation else kinds


def is_iterated(kinds: int, process: Process) -> bool:
    return bool(process.mutation) and kinds > FEW_KINDS and state_count(kinds, process) > FEW_STATES


def check_states(kinds: int, process: Process) -> None:
    """Refuse a chain that is too large, before any of it is built."""
    states = state_count(kinds, process)
    most = MAX_LINE if kinds == 2 else min(MAX_STATES, MAX_COUNTS // kinds)
    if kinds > 2 and _copying(kinds, process) <= 0:
        most = min(most, _most_listed(kinds, process))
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
    counts, error = _counts(size, kinds), 0.0
    if kinds == 2:  # the flows between neighbouring states balance
        moves = _moves(payoffs, process, counts)
        rising = moves.targets > moves.sources
        logs = np.append(0, np.cumsum(moves.logs[rising] - moves.logs[~rising]))
        logs -= logsumexp(logs)
    elif is_iterated(kinds, process):
        logs, error = _iterated(payoffs, process, counts)
    else:
        logs = _eliminated(payoffs, process, counts)
    weighted = counts.T * np.exp(logs)
    pairs = weighted @ counts
    np.fill_diagonal(pairs, np.einsum("ks,sk->k", weighted, counts - 1))
    holding = _holding(counts)
    own = np.take_along_axis(counts, holding, axis=0)
    abundance = logsumexp(logs[holding] + np.log(own / size), axis=0)
    return LongRun(abundance, pairs / (size * (size - 1)), counts, logs, error=error)


def _eliminated(payoffs: Floats, process: Process, counts: Indices) -> Floats:
    return sparse_log_stationary(_moves(payoffs, process, counts), _levels(counts))


def _iterated(payoffs: Floats, process: Process, counts: Indices) -> tuple[Floats, float]:
    """The logs of the shares, and their error. If that cannot be bounded, elimination is tried."""
    states, kinds = counts.shape
    if process.mutation >= LEAST_MUTATION:
        moves = _moves(payoffs, process, counts, vacancies=_copying(kinds, process) > 0)
        start = np.zeros(moves.targets.max() + 1)
        start[counts.argmax(axis=0)] = 1
        logs, error = iterated_log_stationary(moves, start)
        if error <= MAX_ERROR:
            # The chances came from logs, and none that counts is less than a mutation's.
            error += 4 * len(start) * EPSILON * -np.log(process.mutation / kinds / process.size)
            return logs[:states] - logsumexp(logs[:states]), error
        del moves
    if states <= _most_listed(kinds, process):
        with suppress(UnsolvableError):
            return _eliminated(payoffs, process, counts), 0.0
    raise UnsolvableError(
        f"with mutation {process.mutation:g}, the shares of these {states:,} states cannot be "
        f"shown to be right to {MAX_ERROR:g} within 4 GB. Use a smaller size or fewer kinds, or "
        "leave out mutation for the limit of rare mutations."
    )


def _most_listed(kinds: int, process: Process) -> int:
    """The most states whose moves can be listed one by one."""
    return MAX_MOVES // (kinds * min(kinds, process.size))


def _counts(size: int, kinds: int) -> Indices:
    """[state, kind], in falling lexicographic order."""
    later, steps = np.array([size]), []  # the players that are left for the later kinds
    for _ in range(kinds - 1):
        parents = np.repeat(np.arange(len(later)), later + 1)
        left = np.arange(len(parents)) - np.searchsorted(parents, parents)
        steps.append((parents, later[parents] - left))
        later = left
    counts, rows = np.empty((kinds, len(later)), np.intp), np.arange(len(later))
    counts[-1] = later
    for kind, (parents, own) in reversed(list(enumerate(steps))):
        counts[kind], rows = own[rows], parents[rows]
    return counts.T


def _holding(counts: Indices) -> Indices:
    """[vacancy, kind]: the state in which that kind fills it.

    A vacancy is a population with one player missing. Adding the same player to each keeps their
    order, so they are in the order of the states that hold the kind.
    """
    return np.column_stack([np.flatnonzero(own) for own in counts.T])


def _copying(kinds: int, process: Process) -> float:
    """The chance of adopting a kind is mutation / (kinds - 1), plus this times that of copying."""
    return 1 - process.mutation * (kinds / (kinds - 1) if process.birth_death else 1)


def _moves(payoffs: Floats, process: Process, counts: Indices, vacancies: bool = False) -> Moves:
    """In each, one player of kind ``old`` becomes one of kind ``new``.

    With many kinds most moves are mutations. With ``vacancies`` those pass through further states:
    the player leaves, and any kind takes its place. The odds of the real states stay as they are.
    """
    kinds, size, holding = len(payoffs), process.size, _holding(counts)
    others = counts[holding[:, 0]] - (np.arange(kinds) == 0)
    vacancy, new = np.nonzero(others if vacancies else np.ones_like(others))
    pair, old = np.nonzero(new[:, None] != np.arange(kinds))
    vacancy, new = vacancy[pair], new[pair]
    sources, targets = holding[vacancy, old], holding[vacancy, new]
    if not process.birth_death:  # only differences count, and these keep their digits
        payoffs = payoffs - payoffs.min()
    earned = (counts @ payoffs.T - np.diag(payoffs)) / (size - 1)
    if process.birth_death:
        births = counts * process.fitness(earned)
        copied = log(births[sources, new] / births.sum(axis=1)[sources])
    else:
        lead = earned[sources, new] - earned[sources, old]
        copied = log(counts[sources, new] / (size - 1)) + process.log_copying(lead)
    chosen = np.log(counts[sources, old] / size)
    if not vacancies:
        return Moves(sources, targets, chosen + process.log_adopting(copied, kinds))
    copies = sources, targets, chosen + copied + np.log(_copying(kinds, process))
    filled, vacant = holding.ravel(), len(counts) + np.arange(holding.size) // kinds
    mutating = np.log((others.ravel() + 1) / size * kinds / (kinds - 1)) + np.log(process.mutation)
    leaving, filling = (
        (filled, vacant, mutating),
        (vacant, filled, np.full(len(filled), -np.log(kinds))),
    )
    return Moves._make(map(np.concatenate, zip(copies, leaving, filling, strict=True)))


def _levels(counts: Indices) -> Indices:
    """The players in some groups of kinds. A move changes each by at most 1."""
    kinds = counts.shape[1]
    if kinds > MOST_GROUPED:
        return np.hstack([counts, counts.cumsum(axis=1)])
    sizes = range(1, min(kinds // 2, 3) + 1)
    groups = [list(group) for size in sizes for group in combinations(range(kinds), size)]
    return np.column_stack([counts[:, group].sum(axis=1) for group in groups])
